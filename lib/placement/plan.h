/* Which GPU and cores each of a machine's ranks gets. It only computes, so any topology can be tried. */
#ifndef PLACEMENT_PLAN_H
#define PLACEMENT_PLAN_H

#include <hwloc.h>
#include <stdbool.h>

enum { MAX_GPUS = 64 };

/** What a rank knows of itself. */
typedef struct {
    hwloc_const_cpuset_t cpus; /* that it may run on */
    bool is_bound;             /* the launcher or OMP_PROC_BIND chose them, and they stay */
    int threads;               /* that the user asked for, or 0 */
    int gpu_count;
    const char *gpus[MAX_GPUS]; /* their PCI bus ids, by this rank's numbering */
} rank_facts;

typedef struct {
    int gpu;             /* by this rank's numbering; -1 if it has none */
    int gpu_sharers;     /* the ranks on that GPU, this one included */
    hwloc_cpuset_t cpus; /* the caller's, which is filled in */
    int threads;
    bool is_far;            /* none of its CPUs is near its GPU */
    bool is_oversubscribed; /* it and the ranks whose CPUs it shares have more threads than those */
} rank_plan;

/** Plan for every rank. False when out of memory. */
bool plan_ranks(rank_plan *plans, hwloc_topology_t topology, const rank_facts *ranks, int count);

#endif
