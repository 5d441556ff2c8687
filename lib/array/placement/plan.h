/* Decides which GPU and cores each of a machine's ranks gets. Planning binds nothing, so it can be tested on
 * any topology. */
#ifndef ARRAY_PLACEMENT_PLAN_H
#define ARRAY_PLACEMENT_PLAN_H

#include <hwloc.h>
#include <stdbool.h>

enum { MAX_GPUS = 64 };

/** What a rank knows of itself. */
typedef struct {
    hwloc_const_cpuset_t cpus; /* that it may run on */
    bool is_bound;             /* the launcher or OMP_PROC_BIND chose `cpus`, and that binding stays */
    int threads;               /* that the user asked for, or 0 */
    int gpu_count;
    const char *gpus[MAX_GPUS]; /* their PCI bus ids, by this rank's numbering */
} rank_facts;

typedef struct {
    int gpu;             /* by this rank's numbering; -1 if it has none */
    int gpu_sharers;     /* the ranks on that GPU, this one included */
    hwloc_cpuset_t cpus; /* allocated by the caller, filled in by plan_ranks */
    int threads;
    bool is_far;            /* none of the rank's CPUs is near its GPU */
    bool is_oversubscribed; /* the ranks that share this rank's CPUs have more threads than CPUs */
} rank_plan;

/** Plan for every rank. False when out of memory. */
bool plan_ranks(rank_plan *plans, hwloc_topology_t topology, const rank_facts *ranks, int count);

#endif
