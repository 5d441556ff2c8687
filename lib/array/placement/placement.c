/* Places this process on a GPU and cores: reads the topology with hwloc, gathers each local rank's CPUs and
 * GPUs, has plan.c assign them, and binds the process. Also describes the result for reports and `ferry
 * info`. */
#include "array/placement/placement.h"

#include "array/interop/mpi_interface.h"
#include "array/placement/plan.h"
#include "base/job.h"
#include "base/notes.h"
#include "base/settings.h"
#include "base/site.h"
#include "device/backend/load.h"
#include "device/context/context.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_CPUS = 8192, MASK_WORDS = MAX_CPUS / (8 * sizeof(unsigned long)) };

/** What a rank knows of itself, as plain data that can be sent to the other ranks. */
typedef struct {
    bool has_failed;
    bool is_confined; /* to some of the machine's CPUs */
    bool has_places;  /* OpenMP binds its threads */
    int threads, gpu_count;
    unsigned long cpus[MASK_WORDS];
    char gpus[MAX_GPUS][sizeof((device_info){0}.bus_id)];
} rank_record;

typedef struct {
    hwloc_topology_t topology;
    const backend *on;
    int device; /* the device that the backend's name gives, or else the first in `gpus` */
    int count;
    rank_record *records;
    rank_facts *facts;
    rank_plan *plans;
} placement;

static const char *latest_placement = ""; /* a line for the report; interned */

static void placement_free(placement *all)
{
    for (int rank = 0; all->facts && all->plans && rank < all->count; rank++) {
        hwloc_bitmap_free((hwloc_bitmap_t)all->facts[rank].cpus);
        hwloc_bitmap_free(all->plans[rank].cpus);
    }
    free(all->records);
    free(all->facts);
    free(all->plans);
    if (all->topology)
        hwloc_topology_destroy(all->topology);
}

static void bitmap_free(const hwloc_bitmap_t *set)
{
    hwloc_bitmap_free(*set);
}

#define SCOPED_BITMAP(name) SCOPED(bitmap_free) hwloc_bitmap_t name = hwloc_bitmap_alloc()

/* Without the PCI objects, every GPU would seem near to every core. hwloc's OS devices are left out: to list
 * them, hwloc's plug-ins start drivers and connect to X displays, which can hang. */
static ferry_status load_topology(placement *all)
{
    if (hwloc_topology_init(&all->topology) != 0)
        all->topology = NULL;
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE,
               all->topology &&
                   hwloc_topology_set_io_types_filter(all->topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) == 0 &&
                   hwloc_topology_set_type_filter(all->topology, HWLOC_OBJ_OS_DEVICE,
                                                  HWLOC_TYPE_FILTER_KEEP_NONE) == 0 &&
                   hwloc_topology_load(all->topology) == 0,
               "hwloc cannot read this machine");
    return FERRY_OK;
}

/* Find the CPUs that the process may use. If OpenMP has places, it has already bound this thread to the
 * first, so the union of the places is used in place of the binding. */
static ferry_status read_cpus(rank_record *local, hwloc_topology_t topology)
{
    int ids[MAX_CPUS];
    SCOPED_BITMAP(cpus);
    REQUIRE_MEMORY(cpus);
    hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(topology);
    bool has_places = omp_get_proc_bind() != omp_proc_bind_false && omp_get_num_places() > 0;
    for (int place = 0;
         has_places && place < omp_get_num_places() && omp_get_place_num_procs(place) <= MAX_CPUS; place++) {
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < omp_get_place_num_procs(place); i++)
            hwloc_bitmap_set(cpus, (unsigned)ids[i]);
    }
    if ((!has_places && hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_PROCESS) != 0) ||
        !hwloc_bitmap_intersects(cpus, allowed))
        hwloc_bitmap_copy(cpus, allowed);
    hwloc_bitmap_and(cpus, cpus, allowed);
    local->has_places = has_places;
    local->is_confined = !hwloc_bitmap_isequal(cpus, allowed);
    local->threads = getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : 0;
    hwloc_bitmap_to_ulongs(cpus, MASK_WORDS, local->cpus);
    return FERRY_OK;
}

static ferry_status read_local_rank(rank_record *local, placement *all, const char *name)
{
    TRY(load_topology(all));
    TRY(read_cpus(local, all->topology));
    TRY(backend_choose(&all->on, &all->device, name));
    name = name ? name : setting_text(SETTING_BACKEND);
    bool is_named = name && strchr(name, ':');
    local->gpu_count = all->on->has_numbered_devices;
    if (local->gpu_count && !is_named) {
        all->device = 0;
        TRY(all->on->ops->count_devices(&local->gpu_count));
    }
    for (int gpu = 0; gpu < local->gpu_count; gpu++) {
        device_info info = {0};
        TRY(all->on->ops->describe(&info, all->device + gpu));
        memcpy(local->gpus[gpu], info.bus_id, sizeof info.bus_id);
    }
    return FERRY_OK;
}

static ferry_status plan_all(placement *all)
{
    for (int rank = 0; rank < all->count; rank++) {
        const rank_record *record = &all->records[rank];
        REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !record->has_failed,
                   "the local rank %d could not read its machine or open its backend", rank);
        hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
        all->facts[rank] = (rank_facts){.cpus = cpus,
                                        .is_bound = record->is_confined || record->has_places,
                                        .threads = record->threads,
                                        .gpu_count = record->gpu_count};
        REQUIRE_MEMORY(cpus && (all->plans[rank].cpus = hwloc_bitmap_alloc()) &&
                       hwloc_bitmap_from_ulongs(cpus, MASK_WORDS, record->cpus) == 0);
        for (int gpu = 0; gpu < record->gpu_count; gpu++)
            all->facts[rank].gpus[gpu] = record->gpus[gpu];
    }
    REQUIRE_MEMORY(plan_ranks(all->plans, all->topology, all->facts, all->count));
    return FERRY_OK;
}

/* A rank that fails still takes part in the all-gather, or the others would wait for it. */
static ferry_status find_placement(placement *all, const char *name, const local_ranks *ranks)
{
    all->count = ranks->count;
    all->records = calloc((size_t)ranks->count + 1, sizeof *all->records);
    all->facts = calloc((size_t)ranks->count, sizeof *all->facts);
    all->plans = calloc((size_t)ranks->count, sizeof *all->plans);
    REQUIRE_MEMORY(all->records && all->facts && all->plans);
    rank_record *local = &all->records[ranks->count];
    ferry_status status = read_local_rank(local, all, name);
    local->has_failed = status != FERRY_OK;
    if (ranks->gather)
        TRY(ranks->gather(all->records, local, sizeof *local, ranks->user));
    for (int rank = 0; !ranks->gather && rank < ranks->count; rank++) {
        all->records[rank] = *local;
        /* A confined rank's peers are bound too, to CPUs that are not known here. */
        if (local->is_confined && rank != ranks->rank)
            memset(all->records[rank].cpus, 0, sizeof local->cpus);
    }
    TRY(status);
    return plan_all(all);
}

static void add_set(text *out, const char *what, hwloc_const_bitmap_t set)
{
    char list[256] = "?";
    (void)hwloc_bitmap_list_snprintf(list, sizeof list, set);
    text_add(out, "%s%s %s", what, plural((uint64_t)hwloc_bitmap_weight(set)), list);
}

static void describe_plan(text *out, const placement *all, int rank)
{
    const rank_plan *plan = &all->plans[rank];
    text_add(out, plan->gpu >= 0 ? "%s:%d" : "%s", all->on->name, all->device + plan->gpu);
    if (plan->gpu_sharers > 1)
        text_add(out, " (shared by %d ranks)", plan->gpu_sharers);
    text_add(out, ", %d thread%s on ", plan->threads, plural((uint64_t)plan->threads));
    add_set(out, "CPU", plan->cpus);
    text_add(out, "%s, ", all->facts[rank].is_bound ? " (already bound)" : "");
    SCOPED_BITMAP(nodes);
    if (nodes && hwloc_cpuset_to_nodeset(all->topology, plan->cpus, nodes) == 0)
        add_set(out, "NUMA node", nodes);
}

/* Whether another rank has the same OpenMP places. Each rank's OpenMP fills them from the first and knows
 * nothing of other ranks, so their threads would share cores. */
static bool shares_places(const placement *all, int rank)
{
    const rank_record *local = &all->records[rank];
    for (const rank_record *peer = all->records; local->has_places && peer < all->records + all->count;
         peer++)
        if (peer != local && peer->has_places && memcmp(peer->cpus, local->cpus, sizeof local->cpus) == 0)
            return true;
    return false;
}

enum { MAX_WARNINGS = 2 };

static size_t find_warnings(const char *out[MAX_WARNINGS], const placement *all, int rank)
{
    size_t count = 0;
    if (all->plans[rank].is_far)
        out[count++] = "The GPU is far from the rank's CPUs. Bind the rank near it, or start it unbound.";
    if (shares_places(all, rank))
        out[count++] =
            "OpenMP binds several ranks to the same cores. Have the launcher bind each to its own.";
    else if (all->plans[rank].is_oversubscribed)
        out[count++] = "The cores are oversubscribed: there are more threads than CPUs to run them.";
    return count;
}

ferry_status placement_open(ferry_context **out, const char *name, const local_ranks *ranks)
{
    SCOPED(placement_free) placement all = {0};
    TRY(find_placement(&all, name, ranks));
    const rank_plan *plan = &all.plans[ranks->rank];
    if (!all.facts[ranks->rank].is_bound &&
        hwloc_set_cpubind(all.topology, plan->cpus, HWLOC_CPUBIND_PROCESS) != 0)
        note_add("The process could not be bound to its CPUs.");
    omp_set_num_threads(plan->threads);
    const char *warnings[MAX_WARNINGS];
    for (size_t i = 0, count = find_warnings(warnings, &all, ranks->rank); i < count; i++)
        note_add("%s", warnings[i]);
    if (plan->gpu >= 0)
        TRY(all.on->ops->choose_device(all.device + plan->gpu));
    TRY(context_open(out, all.on, all.device + (plan->gpu >= 0 ? plan->gpu : 0), NULL));
    char host[256] = "";
    (void)gethostname(host, sizeof host - 1);
    SCOPED_TEXT(described);
    SCOPED_TEXT(made);
    describe_plan(&described, &all, ranks->rank);
    text_add_line(&made, "Placed on %s: %s.", host, text_string(&described));
    __atomic_store_n(&latest_placement, string_intern(text_string(&made)), __ATOMIC_RELEASE);
    return FERRY_OK;
}

void describe_placement(text *out)
{
    text_add(out, "%s", __atomic_load_n(&latest_placement, __ATOMIC_ACQUIRE));
}

static void describe_machine(text *out, hwloc_topology_t topology)
{
    static const struct {
        hwloc_obj_type_t type;
        const char *name;
    } levels[] = {{HWLOC_OBJ_PACKAGE, "package"},
                  {HWLOC_OBJ_NUMANODE, "NUMA node"},
                  {HWLOC_OBJ_CORE, "core"},
                  {HWLOC_OBJ_PU, "hardware thread"}};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        int count = hwloc_get_nbobjs_by_type(topology, levels[i].type);
        text_add(out, "%s%d %s%s", i ? ", " : "  machine  ", count, levels[i].name, plural((uint64_t)count));
    }
    text_add(out, "\n");
}

void describe_topology(text *out)
{
    enum { MAX_LOCAL_RANKS = 4096 };
    job_position job = job_position_get();
    bool is_known = job.local_rank < job.local_size && job.local_size <= MAX_LOCAL_RANKS;
    local_ranks ranks = {.rank = is_known ? (int)job.local_rank : 0,
                         .count = is_known ? (int)job.local_size : 1};
    SCOPED(placement_free) placement all = {0};
    if (find_placement(&all, NULL, &ranks) != FERRY_OK) {
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not follow the cleanup
        text_add(out, "  unavailable: %s\n", ferry_last_error());
        return;
    }
    describe_machine(out, all.topology);
    text_add(out, "  placing  local rank %d of %d would get ", ranks.rank, ranks.count);
    describe_plan(out, &all, ranks.rank);
    text_add(out, "\n");
    const char *warnings[MAX_WARNINGS];
    for (size_t i = 0, count = find_warnings(warnings, &all, ranks.rank); i < count; i++)
        text_add(out, "  warning  %s\n", warnings[i]);
}
