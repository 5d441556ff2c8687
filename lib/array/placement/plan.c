/* Assigns GPUs and cores to a machine's ranks. Each rank gets the least loaded GPU, near its CPUs if
 * possible. Ranks with the same pool of CPUs then divide its cores evenly. */
#include "array/placement/plan.h"

#include "base/ascii.h"

#include <strings.h>

typedef struct {
    hwloc_topology_t topology;
    const rank_facts *ranks;
    rank_plan *plans;
    int count;
} machine;

/* A GPU that hwloc does not know is as near to one core as to any other. */
static hwloc_const_cpuset_t cpus_near(const machine *all, int rank, int gpu)
{
    hwloc_obj_t device = NULL;
    if (gpu >= 0)
        device = hwloc_get_pcidev_by_busidstring(all->topology, all->ranks[rank].gpus[gpu]);
    if (!device)
        return hwloc_get_root_obj(all->topology)->cpuset;
    return hwloc_get_non_io_ancestor_obj(all->topology, device)->cpuset;
}

static int ranks_on(const machine *all, const char *bus_id)
{
    int count = 0;
    for (int rank = 0; rank < all->count; rank++)
        count += all->plans[rank].gpu >= 0 && ascii_same(all->ranks[rank].gpus[all->plans[rank].gpu], bus_id);
    return count;
}

/* The least used GPU; with `only_near`, among those near the rank that have less than their fair share. */
static int choose_gpu(const machine *all, int rank, bool only_near)
{
    const rank_facts *local = &all->ranks[rank];
    int best = -1, min_load = all->count;
    if (only_near && local->gpu_count > 0)
        min_load = (all->count + local->gpu_count - 1) / local->gpu_count;
    for (int gpu = 0; gpu < local->gpu_count; gpu++) {
        int load = ranks_on(all, local->gpus[gpu]);
        if (load < min_load &&
            (!only_near || hwloc_bitmap_intersects(local->cpus, cpus_near(all, rank, gpu)))) {
            min_load = load;
            best = gpu;
        }
    }
    return best;
}

/* Find a rank's pool: its CPUs, narrowed to those near its GPU if the rank is unbound and has any there.
 * Ranks with equal pools divide them. */
static bool find_pool(hwloc_cpuset_t pool, const machine *all, int rank)
{
    const rank_facts *local = &all->ranks[rank];
    hwloc_const_cpuset_t near = cpus_near(all, rank, all->plans[rank].gpu);
    bool narrows = !local->is_bound && hwloc_bitmap_intersects(local->cpus, near);
    return hwloc_bitmap_and(pool, local->cpus, narrows ? near : local->cpus) == 0;
}

static hwloc_obj_type_t core_type(const machine *all)
{
    return hwloc_get_nbobjs_by_type(all->topology, HWLOC_OBJ_CORE) > 0 ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU;
}

/* Add to `out` the pool's CPUs on the pool's cores [first, last). Returns the number of cores in the pool. */
static int add_cores(hwloc_cpuset_t out, const machine *all, hwloc_const_cpuset_t pool, int first, int last)
{
    int count = 0;
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_covering_cpuset_by_type(all->topology, pool, core_type(all), core));
         count++)
        if (count >= first && count < last)
            hwloc_bitmap_or(out, out, core->cpuset);
    hwloc_bitmap_and(out, out, pool);
    return count;
}

static bool share_cores(const machine *all, int rank, hwloc_cpuset_t pool, hwloc_cpuset_t other)
{
    rank_plan *plan = &all->plans[rank];
    int before = 0, sharers = 1;
    if (!find_pool(pool, all, rank))
        return false;
    for (int peer = 0; peer < all->count; peer++)
        if (peer != rank && find_pool(other, all, peer) && hwloc_bitmap_isequal(pool, other))
            sharers++, before += peer < rank;
    hwloc_bitmap_zero(plan->cpus);
    int cores = add_cores(plan->cpus, all, pool, 0, 0), first = before * cores / sharers,
        last = (before + 1) * cores / sharers;
    last = last > first ? last : first + 1;
    add_cores(plan->cpus, all, pool, all->ranks[rank].is_bound ? 0 : first,
              all->ranks[rank].is_bound ? cores : last);
    plan->threads = all->ranks[rank].threads ? all->ranks[rank].threads : last - first;
    return true;
}

static void diagnose_plan(const machine *all, int rank, hwloc_cpuset_t shared)
{
    rank_plan *plan = &all->plans[rank];
    int threads = 0;
    hwloc_bitmap_zero(shared);
    for (const rank_plan *peer = all->plans; peer < all->plans + all->count; peer++)
        if (hwloc_bitmap_intersects(peer->cpus, plan->cpus)) {
            threads += peer->threads;
            hwloc_bitmap_or(shared, shared, peer->cpus);
        }
    plan->is_oversubscribed = threads > hwloc_bitmap_weight(shared);
    plan->is_far = plan->gpu >= 0 && !hwloc_bitmap_intersects(plan->cpus, cpus_near(all, rank, plan->gpu));
    plan->gpu_sharers = plan->gpu >= 0 ? ranks_on(all, all->ranks[rank].gpus[plan->gpu]) : 0;
}

bool plan_ranks(rank_plan *plans, hwloc_topology_t topology, const rank_facts *ranks, int count)
{
    const machine all = {.topology = topology, .ranks = ranks, .plans = plans, .count = count};
    for (int rank = 0; rank < count; rank++)
        plans[rank].gpu = -1;
    for (int only_near = 1; only_near >= 0; only_near--)
        for (int rank = 0; rank < count; rank++)
            if (plans[rank].gpu < 0)
                plans[rank].gpu = choose_gpu(&all, rank, only_near);
    hwloc_cpuset_t pool = hwloc_bitmap_alloc(), other = hwloc_bitmap_alloc();
    bool whole = pool && other;
    for (int rank = 0; whole && rank < count; rank++)
        whole = share_cores(&all, rank, pool, other);
    for (int rank = 0; whole && rank < count; rank++)
        diagnose_plan(&all, rank, pool);
    hwloc_bitmap_free(pool);
    hwloc_bitmap_free(other);
    return whole;
}
