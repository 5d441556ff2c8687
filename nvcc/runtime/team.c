/* Sharing a grid's blocks among the host's threads, and the watchdog that ends a program whose block never
 * finishes.
 *
 * The thread that launches runs the first block alone, since a GPU starts that one first and some programs
 * count on it to clear a result. It then takes the others in batches, and calls for helpers once the rest
 * promises to take longer than waking them does. Helpers sleep between grids, where OpenMP's threads would
 * spin and take the cores from those that work.
 *
 * A block keeps its host thread to its end, since its shared memory is thread-local. So a block that waits
 * for a later one needs more threads. One that spins for long is stalled, and hands the rest of its batch
 * back. When every member is stalled the team doubles, up to the number of blocks that a GPU holds at once. A
 * stall counts only in the epoch in which it was last seen, and an epoch ends whenever a stalled block may
 * have been freed.
 */
#include "runtime/team.h"

#include "base/background_thread.h"
#include "base/clock.h"
#include "runtime/device.h"

#include <errno.h>
#include <inttypes.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

enum { IDLE_SECONDS = 1, MAX_BATCH = 256, BATCHES_PER_THREAD = 8 };
enum { WORTH_HELP_NS = 100000, STALL_NS = 100000, CHANGING_STALL_NS = 250000000, BARRIER_PAUSE_NS = 50000 };
enum { CROWDED_SLEEP_NS = 200000, NS_PER_SECOND = 1000000000 };

/* A program may be written for a whole H100, however few multiprocessors the device reports. */
enum { H100_PROCESSORS = 132 };

typedef struct {
    uint64_t first, end;
} block_range;

struct team {
    const kernel_launch *launch;
    void (*run)(team_member *);
    uint64_t block_count, batch, started_ns;
    int usual_size;
    bool may_call_for_help; /* only while the first member is alone */
    /* Atomic. */
    uint64_t taken, barrier_arrivals;
    bool has_stalled;
    /* Under team_lock. */
    team *next;
    team_member *members;
    LIST(block_range) handed_back;
    int active, wanted, stalled, stalled_in_epoch;
    uint64_t epoch, steps_seen, quiet_since_ns;
};

static uint64_t timeout_seconds;

/* Guards the running teams, and the threads that serve them. */
static mutex team_lock = MUTEX_INITIALIZER;
static pthread_cond_t help_is_wanted = PTHREAD_COND_INITIALIZER, team_is_empty = PTHREAD_COND_INITIALIZER;
static team *teams;
static int idle_helpers;
static bool has_watchdog;

static int least(int a, int b)
{
    return a < b ? a : b;
}

static int most_resident_blocks(const kernel_launch *launch)
{
    int threads = (int)(launch->block.x * launch->block.y * launch->block.z);
    int processors = device_properties()->multiProcessorCount;
    if (processors < H100_PROCESSORS)
        processors = H100_PROCESSORS;
    return processors * least(PROCESSOR_BLOCKS, PROCESSOR_THREADS / threads);
}

static uint64_t blocks_left(const team *of)
{
    uint64_t taken = __atomic_load_n(&of->taken, __ATOMIC_RELAXED);
    uint64_t left = taken < of->block_count ? of->block_count - taken : 0;
    for (size_t i = 0; i < of->handed_back.count; i++)
        left += of->handed_back.items[i].end - of->handed_back.items[i].first;
    return left;
}

/* A helper of a checked launch may wait for long before its first block. */
static void watch_member(team_member *member)
{
    uint64_t block = __atomic_load_n(&member->blocks_begun, __ATOMIC_RELAXED);
    member->watched_seconds = block > 0 && block == member->watched_block ? member->watched_seconds + 1 : 0;
    member->watched_block = block;
    if (member->watched_seconds < timeout_seconds)
        return;
    const char *cause = "";
    if (member->is_stalled && blocks_left(member->of) > 0)
        cause =
            " It waits, perhaps for a block that cannot start: the grid has more than a GPU holds at once.";
    else if (member->is_stalled)
        cause = " It waits for something that no other block, nor the host, has done.";
    end_program(member->launch->site,
                "a block of the kernel %s has run for %" PRIu64
                " s, and may never finish.%s --block-timeout sets the limit.",
                member->launch->name, timeout_seconds, cause);
}

/* It counts its own seconds, so a stop in a debugger does not count. It leaves when no kernel runs, so that
 * it keeps no process alive. */
static void *watch(void *unused)
{
    for (;;) {
        (void)sleep(1);
        LOCKED(&team_lock);
        has_watchdog = teams != NULL;
        if (!teams)
            return unused;
        for (const team *each = teams; each; each = each->next)
            for (team_member *member = each->members; member; member = member->next)
                watch_member(member);
    }
}

static bool start_thread(void *(*run)(void *))
{
    pthread_t thread;
    return background_thread_start(&thread, run) == 0 && pthread_detach(thread) == 0;
}

static void join(team *of, team_member *member)
{
    *member = (team_member){.launch = of->launch, .of = of, .next = of->members};
    of->members = member;
    of->active++;
}

static void leave(team_member *member)
{
    team_member **link = &member->of->members;
    while (*link != member)
        link = &(*link)->next;
    *link = member->next;
    if (!member->of->members)
        pthread_cond_broadcast(&team_is_empty);
}

/* Sleeps until some team wants help. False if none did for a while, so that helpers keep no process alive. */
static bool join_any_team(team_member *member)
{
    struct timespec limit;
    (void)clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += IDLE_SECONDS;
    LOCKED(&team_lock);
    for (int error = 0;; error = pthread_cond_timedwait(&help_is_wanted, &team_lock.native, &limit)) {
        team *wanting = teams;
        while (wanting && wanting->wanted == 0)
            wanting = wanting->next;
        if (!wanting && error != ETIMEDOUT)
            continue;
        idle_helpers--;
        if (wanting) {
            wanting->wanted--;
            join(wanting, member);
        }
        return wanting != NULL;
    }
}

/* If OpenMP binds threads, a helper has inherited the one place of the thread that started it. */
static void spread_over_openmp_places(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (int place = 0, ids[CPU_SETSIZE]; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            return;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            CPU_SET((size_t)ids[i], &cpus);
    }
    if (CPU_COUNT(&cpus) > 0)
        (void)sched_setaffinity(0, sizeof cpus, &cpus);
}

static void *help(void *unused)
{
    background_thread_take_faults();
    spread_over_openmp_places();
    for (team_member member; join_any_team(&member);) {
        member.of->run(&member);
        LOCKED(&team_lock);
        leave(&member);
        idle_helpers++;
    }
    return unused;
}

/* Under team_lock. Ask for up to `count` more members. False if the host cannot start them all. */
static bool call_for_help(team *of, int count)
{
    uint64_t left = blocks_left(of);
    int promised = 0;
    for (const team *each = teams; each; each = each->next)
        promised += each->wanted;
    for (int i = 0; i < count && (uint64_t)i < left; i++) {
        if (promised++ < idle_helpers)
            pthread_cond_signal(&help_is_wanted);
        else if (start_thread(help))
            idle_helpers++;
        else
            return false;
        of->wanted++;
    }
    return true;
}

static void call_for_help_if_worthwhile(team *of)
{
    double done = (double)of->taken, left = (double)of->block_count - done;
    if ((double)(clock_ns() - of->started_ns) * left < WORTH_HELP_NS * done)
        return;
    of->may_call_for_help = false;
    LOCKED(&team_lock);
    (void)call_for_help(of, of->usual_size - 1);
}

static bool take_new_blocks(team_member *member, uint64_t count)
{
    uint64_t first = __atomic_fetch_add(&member->of->taken, count, __ATOMIC_RELAXED),
             end = member->of->block_count;
    if (first >= end)
        return false;
    member->next_block = first;
    member->batch_end = first + count < end ? first + count : end;
    return true;
}

/* Under team_lock. The earliest block that has not begun. */
static bool take_one_block(team_member *member)
{
    team *of = member->of;
    if (of->handed_back.count == 0)
        return take_new_blocks(member, 1);
    block_range *earliest = of->handed_back.items;
    for (block_range *each = earliest; each < LIST_END(&of->handed_back); each++)
        if (each->first < earliest->first)
            earliest = each;
    member->next_block = earliest->first++;
    member->batch_end = earliest->first;
    if (earliest->first == earliest->end)
        *earliest = of->handed_back.items[--of->handed_back.count];
    return true;
}

static void begin_epoch(team *of)
{
    of->epoch++;
    of->stalled_in_epoch = 0;
}

/* Once a block has stalled, blocks are taken singly, and members beyond the usual number leave when they can.
 */
bool team_take_batch(team_member *member)
{
    team *of = member->of;
    member->patient_since_ns = 0;
    if (of->may_call_for_help)
        call_for_help_if_worthwhile(of);
    if (!__atomic_load_n(&of->has_stalled, __ATOMIC_RELAXED) && take_new_blocks(member, of->batch))
        return true;
    LOCKED(&team_lock);
    if (member->is_stalled) {
        member->is_stalled = false;
        of->stalled--;
        begin_epoch(of);
    }
    if (of->active - of->stalled <= of->usual_size && take_one_block(member))
        return true;
    of->active--;
    return false;
}

static _Noreturn void end_without_threads(const kernel_launch *launch)
{
    end_program(launch->site,
                "the blocks of the kernel %s wait for each other, and the host cannot run them all.",
                launch->name);
}

/* Under team_lock. If every member is stalled, and for long no block begins, ends or reaches a barrier of the
 * grid, the grid waits for the host or for another stream. */
static void tell_device_if_grid_waits(team *of)
{
    enum { GRID_WAITS_NS = 250000000 };
    uint64_t now = clock_ns();
    uint64_t steps =
        __atomic_load_n(&of->barrier_arrivals, __ATOMIC_RELAXED) - blocks_left(of) - (uint64_t)of->active;
    if (of->stalled < of->active || steps != of->steps_seen || !of->quiet_since_ns) {
        of->steps_seen = steps;
        of->quiet_since_ns = now;
    } else if (now - of->quiet_since_ns > GRID_WAITS_NS) {
        of->quiet_since_ns = now;
        simulator_note_spinning(of->launch);
    }
}

/* Returns the number of the team's members. */
static int note_stall(team_member *member)
{
    team *of = member->of;
    LOCKED(&team_lock);
    __atomic_store_n(&of->has_stalled, true, __ATOMIC_RELAXED);
    if (of->may_call_for_help)
        of->may_call_for_help = false;
    if (member->next_block < member->batch_end &&
        !LIST_ADD(&of->handed_back, (block_range){.first = member->next_block, .end = member->batch_end}))
        end_without_threads(of->launch);
    member->batch_end = member->next_block;
    of->stalled += !member->is_stalled;
    of->stalled_in_epoch += member->stalled_in_epoch != of->epoch;
    member->is_stalled = true;
    member->stalled_in_epoch = of->epoch;
    int more = of->usual_size - of->active;
    if (of->stalled_in_epoch == of->active && more < of->active)
        more = least(of->active, most_resident_blocks(of->launch) - of->active);
    if (more > 0 && of->wanted == 0) {
        if (!call_for_help(of, more) && of->wanted == 0 && of->stalled_in_epoch == of->active)
            end_without_threads(of->launch);
        begin_epoch(of);
    }
    tell_device_if_grid_waits(of);
    return of->active;
}

static bool has_waited_long(team_member *member, uint64_t now, bool has_changed)
{
    if (has_changed || !member->patient_since_ns)
        member->unchanged_since_ns = now;
    if (!member->patient_since_ns)
        member->patient_since_ns = now;
    return (member->is_stalled && !has_changed) || now - member->unchanged_since_ns > STALL_NS ||
           now - member->patient_since_ns > CHANGING_STALL_NS;
}

/* A stalled block spins no faster than on a GPU, so that a wait which gives up after some tries lasts as
 * long. The more members there are, the longer it sleeps, or they would leave no time for those that work.
 * sched_yield would not do: it can put a thread behind all others for milliseconds each. */
void team_pause(team_member *member, uint64_t gpu_ns, bool has_changed)
{
    uint64_t now = clock_ns(), spun_ns = now - member->resumed_ns;
    member->resumed_ns = now;
    if (!has_waited_long(member, now, has_changed))
        return;
    uint64_t ns = (uint64_t)((note_stall(member) - 1) / member->of->usual_size) * CROWDED_SLEEP_NS;
    if (gpu_ns > spun_ns)
        ns += gpu_ns - spun_ns;
    struct timespec rest = {.tv_sec = (time_t)(ns / NS_PER_SECOND), .tv_nsec = (long)(ns % NS_PER_SECOND)};
    if (ns > 0)
        (void)nanosleep(&rest, NULL);
    member->resumed_ns = member->patient_since_ns = clock_ns();
}

void team_barrier(team_member *member)
{
    team *of = member->of;
    uint64_t arrival = __atomic_fetch_add(&of->barrier_arrivals, 1, __ATOMIC_ACQ_REL);
    uint64_t complete = (arrival / of->block_count + 1) * of->block_count;
    while (__atomic_load_n(&of->barrier_arrivals, __ATOMIC_ACQUIRE) < complete &&
           device_failure() == cudaSuccess)
        team_pause(member, BARRIER_PAUSE_NS, false);
}

static void forget_threads_after_fork(void)
{
    team_lock = (mutex)MUTEX_INITIALIZER;
    help_is_wanted = team_is_empty = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    teams = NULL;
    idle_helpers = 0;
    has_watchdog = false;
}

static void start_up(void)
{
    timeout_seconds = setting_or(SETTING_BLOCK_TIMEOUT, DEFAULT_TIMEOUT_SECONDS);
    (void)pthread_atfork(NULL, NULL, forget_threads_after_fork);
}

static void begin_team(team *begun, team_member *first)
{
    LOCKED(&team_lock);
    begun->next = teams;
    teams = begun;
    join(begun, first);
    first->batch_end = begun->taken = 1;
    if (timeout_seconds && !has_watchdog)
        has_watchdog = start_thread(watch);
}

static void end_team(team *ended, team_member *first)
{
    LOCKED(&team_lock);
    leave(first);
    while (ended->members)
        pthread_cond_wait(&team_is_empty, &team_lock.native);
    team **link = &teams;
    while (*link != ended)
        link = &(*link)->next;
    *link = ended->next;
    free(ended->handed_back.items);
}

void team_run(const kernel_launch *launch, void (*run)(team_member *))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_up);
    team own = {.launch = launch,
                .run = run,
                .block_count = (uint64_t)launch->grid.x * launch->grid.y * launch->grid.z,
                .usual_size = omp_get_max_threads(),
                .epoch = 1};
    own.batch = own.block_count / BATCHES_PER_THREAD / (uint64_t)own.usual_size + 1;
    if (own.batch > MAX_BATCH)
        own.batch = MAX_BATCH;
    own.may_call_for_help = own.usual_size > 1 && own.block_count > 2;
    team_member first;
    begin_team(&own, &first);
    if (own.may_call_for_help)
        own.started_ns = clock_ns();
    run(&first);
    end_team(&own, &first);
}
