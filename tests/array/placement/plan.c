/* Tests the assignment of GPUs and cores to MPI ranks, on synthetic and XML hwloc topologies. The planner is
 * internal to the library, so the suite compiles in lib/array/placement/plan.c. */
#include "support/fixtures.h"

#include "array/placement/plan.h"

enum { MAX_RANKS = 16 };

/* The GPUs' PCI addresses in the XML topology, which has two packages of 4 cores with 2 threads each, and two
 * GPUs per package. Consecutive GPUs are on different packages. */
static const char *const gpus[] = {"0000:1A:00.0", "0000:9A:00.0", "0000:1B:00.0", "0000:9B:00.0"};

static void destroy(void *topology)
{
    hwloc_topology_destroy(topology);
}

static void free_set(void *set)
{
    hwloc_bitmap_free(set);
}

static hwloc_topology_t topology_of(const char *synthetic)
{
    hwloc_topology_t topology;
    CHECK(hwloc_topology_init(&topology) == 0);
    until_end(topology, destroy);
    CHECK(synthetic ? hwloc_topology_set_synthetic(topology, synthetic) == 0
                    : hwloc_topology_set_xml(topology, format("%s/tests/samples/two-packages-four-gpus.xml",
                                                              getenv("SOURCE"))) == 0);
    CHECK(hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) == 0 &&
          hwloc_topology_load(topology) == 0);
    return topology;
}

/* Run the planner. `bound` lists each rank's CPUs, separated by spaces, with "*" for an unbound rank. The
 * result has "gpu:cpus:threads" for each rank, then "F" if the GPU is far from the CPUs and "O" if the CPUs
 * are oversubscribed. */
static const char *planned(hwloc_topology_t topology, int gpu_count, int threads, const char *bound)
{
    rank_facts *ranks = scratch(MAX_RANKS * sizeof *ranks);
    rank_plan plans[MAX_RANKS];
    int count = 0;
    for (char *rest = format("%s", bound); rest; count++) {
        const char *list = strsep(&rest, " ");
        hwloc_bitmap_t cpus = until_end(hwloc_bitmap_dup(hwloc_get_root_obj(topology)->cpuset), free_set);
        CHECK(*list == '*' || hwloc_bitmap_list_sscanf(cpus, list) == 0);
        ranks[count] =
            (rank_facts){cpus, *list != '*', threads, gpu_count, {gpus[0], gpus[1], gpus[2], gpus[3]}};
        plans[count].cpus = until_end(hwloc_bitmap_alloc(), free_set);
    }
    CHECK(plan_ranks(plans, topology, ranks, count));
    char *result = format("%s", ""), cpus[64];
    for (const rank_plan *plan = plans; plan < plans + count; plan++) {
        hwloc_bitmap_list_snprintf(cpus, sizeof cpus, plan->cpus);
        result = format("%s%d:%s:%d%s%s ", result, plan->gpu, cpus, plan->threads, plan->is_far ? "F" : "",
                        plan->is_oversubscribed ? "O" : "");
    }
    return format("[%s]", result);
}

TEST("unbound ranks each get a GPU and their share of the cores beside it")
{
    hwloc_topology_t node = topology_of(NULL);
    CONTAINS(planned(node, 4, 0, "* * * *"), "[0:0-3:2 1:8-11:2 2:4-7:2 3:12-15:2 ]");
    CONTAINS(planned(node, 4, 0, "*"), "[0:0-7:4 ]");
    CONTAINS(planned(node, 2, 0, "* * * * * * * *"),
             "[0:0-1:1 1:8-9:1 0:2-3:1 1:10-11:1 0:4-5:1 1:12-13:1 0:6-7:1 1:14-15:1 ]");
}

TEST("a launcher's binding stays, and each rank gets a GPU near it, or a warning")
{
    hwloc_topology_t node = topology_of(NULL);
    CONTAINS(planned(node, 4, 0, "0-7 0-7 8-15 8-15"), "[0:0-7:2 2:0-7:2 1:8-15:2 3:8-15:2 ]");
    CONTAINS(planned(node, 2, 0, "0-1 2-3 8-9 10-11"), "[0:0-1:1 0:2-3:1 1:8-9:1 1:10-11:1 ]");
    CONTAINS(planned(node, 4, 0, "0-1 2-3 4-5 6-7"), "[0:0-1:1 2:2-3:1 1:4-5:1F 3:6-7:1F ]");
    CONTAINS(planned(node, 4, 3, "0-1 8-15"), "[0:0-1:3O 1:8-15:3 ]");
}

TEST("without GPUs, or where hwloc does not know them, the cores are shared evenly")
{
    CONTAINS(planned(topology_of("package:2 numa:2 core:3 pu:1"), 0, 0, "* * * *"),
             "[-1:0-2:3 -1:3-5:3 -1:6-8:3 -1:9-11:3 ]");
    CONTAINS(planned(topology_of("package:4 core:2 pu:1"), 2, 0, "* *"), "[0:0-3:4 1:4-7:4 ]");
    CONTAINS(planned(topology_of("core:2 pu:1"), 0, 0, "* * *"), "[-1:0:1O -1:0:1O -1:1:1 ]");
}

TEST("ferry info shows a rank's placement, and warns of too many threads")
{
    const char *info = "HWLOC_SYNTHETIC='package:2 numa:1 core:4 pu:1' OMPI_COMM_WORLD_RANK=3 "
                       "OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_RANK=3 "
                       "OMPI_COMM_WORLD_LOCAL_SIZE=4 FERRY_BACKEND=host ferry info";
    const char *shown = SUCCEEDS("unset OMP_NUM_THREADS OMP_PROC_BIND; %s", info).out;
    CONTAINS(shown, "local rank 3 of 4 would get host, 2 threads on CPUs 6-7, NUMA node 1\n");
    LACKS(shown, "warning");
    CONTAINS(SUCCEEDS("OMP_NUM_THREADS=8 %s", info).out, "warning  The cores are oversubscribed");
    CONTAINS(SUCCEEDS("OMP_PROC_BIND=true %s", info).out, "(already bound)");
}
