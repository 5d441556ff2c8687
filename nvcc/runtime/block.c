/* The scheduler of a block's threads: barriers, the exchanges of a warp, and spinning. A warp runs until all
 * of its lanes wait, before the next one does. A thread that has returned counts as having arrived
 * everywhere.
 *
 * Scheduling is cooperative, and starts lazily. A block's threads run as a plain loop on one fiber until one
 * of them must wait. That thread keeps the fiber, and the next one takes an idle fiber, so a kernel with no
 * barrier never switches stacks between its threads.
 *
 * A thread that waits calls here to have the next one chosen, and then switches to it by itself. Nearly
 * always that is the lane above, which takes a few instructions and branches that the processor predicts. */
#include "runtime/block.h"

#include "checks/checks.h"
#include "runtime/warp.h"

#include <fenv.h>
#include <limits.h>
#include <sys/mman.h>

enum { MAX_WARPS = MAX_BLOCK_THREADS / WARP_SIZE, PAUSE_AFTER_NS = 64000, PREFETCHED_LINES = 4 };

/** A block's rounds of spinning since it last let other blocks run. */
typedef struct {
    uint64_t gpu_ns;
    unsigned shortest_ns; /* of the turns in this round */
    int threads;          /* that spun in the last round */
    bool has_changed;
} spin_rounds;

/** What one of the host's threads keeps for running blocks. */
typedef struct {
    team_member *member; /* NULL outside a grid */
    const kernel_launch *launch;
    bool is_reversed; /* a block's threads run from the last to the first */
    uint64_t phase, grid_barrier_phase;
    int warp_count;
    spin_rounds spun;
    uint32_t votes;
    uint3 indexed_for; /* the block's size for which the threads have their indices */
    warp warps[MAX_WARPS];
    _Alignas(CACHE_LINE) thread threads[MAX_BLOCK_THREADS + 2]; /* prefetching looks two ahead */
    lane_operands operands[MAX_BLOCK_THREADS];
    fiber home, fibers[MAX_BLOCK_THREADS], *idle[MAX_BLOCK_THREADS];
    fiber *plain; /* which runs the block's threads until one of them waits */
    size_t fiber_count, idle_count;
    lane_stores stores;
    _Alignas(1024) char margin[SHARED_MARGIN], shared[MAX_SHARED_BYTES];
} worker;

static _Thread_local worker *self __attribute__((tls_model("initial-exec")));
static pthread_key_t worker_key;

/** The running thread, once its block's threads are scheduled. Until then it is all zero. */
static _Thread_local struct {
    thread *thread;
    warp *warp;
    uint32_t bit;
    bool may_step; /* to the lane above, with nothing more to do */
} current __attribute__((tls_model("initial-exec")));

static void free_worker(void *state)
{
    worker *gone = state;
    for (size_t i = 0; i < MAX_BLOCK_THREADS && gone->fibers[i].stack; i++)
        fiber_free(&gone->fibers[i]);
    allow_only(gone, sizeof *gone, sizeof *gone);
    (void)munmap(gone, sizeof *gone);
    self = NULL;
}

static void create_key(void)
{
    (void)pthread_key_create(&worker_key, free_worker);
}

static _Noreturn void end_without_memory(void)
{
    end_program(&(ferry_site){.file = "ferry-nvcc"}, "the host has no memory for a kernel's threads.");
}

static worker *this_worker(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (self)
        return self;
    pthread_once(&once, create_key);
    /* Only the pages in use take memory, which counts when a thousand blocks wait for each other. */
    self = mmap(NULL, sizeof *self, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (self == MAP_FAILED)
        end_without_memory();
    self->is_reversed = setting_or(SETTING_REVERSE_THREADS, false);
    (void)pthread_setspecific(worker_key, self);
    return self;
}

void *ferry_cuda_dynamic_shared_(void)
{
    return this_worker()->shared;
}

const kernel_launch *block_launch(void)
{
    return self && self->member ? self->member->launch : NULL;
}

unsigned ferry_cuda_dynamic_shared_bytes_(void)
{
    return block_launch() ? (unsigned)block_launch()->shared_bytes : 0;
}

static fiber *running_fiber(void)
{
    return current.thread ? current.thread->on : self->plain;
}

bool ferry_cuda_is_local_(const void *address)
{
    return block_launch() && fiber_holds(running_fiber(), address);
}

/* Between choosing the next thread and switching to it, unoptimised code still uses the stack of the last. */
bool block_holds(const void *address)
{
    return ferry_cuda_is_local_(address) ||
           (block_launch() && !ferry_cuda_is_local_(__builtin_frame_address(0))) ||
           (self && (uintptr_t)address - (uintptr_t)self < offsetof(worker, margin));
}

lane_stores *block_stores(const void *address)
{
    return block_launch() && !fiber_holds(running_fiber(), address) ? &self->stores : NULL;
}

uint64_t block_phase(void)
{
    return self && self->member ? self->phase : 0;
}

static uint32_t bit_of(int rank)
{
    return 1U << (unsigned)rank % WARP_SIZE;
}

static int last_rank(void)
{
    return (int)(blockDim.x * blockDim.y * blockDim.z) - 1;
}

/* The threads from `first` on have yet to finish. */
static void begin_scheduling(worker *at, int first)
{
    int last = last_rank();
    if (memcmp(&at->indexed_for, &blockDim, sizeof blockDim) != 0) {
        thread *next = at->threads;
        for (unsigned z = 0; z < blockDim.z; z++)
            for (unsigned y = 0; y < blockDim.y; y++)
                for (unsigned x = 0; x < blockDim.x; x++)
                    next++->index = (uint3){x, y, z};
        at->indexed_for = blockDim;
    }
    at->warp_count = last / WARP_SIZE + 1;
    for (int i = 0; i < at->warp_count; i++) {
        uint32_t lanes = i + 1 < at->warp_count ? UINT32_MAX : bit_of(last) * 2 - 1;
        if (i <= first / WARP_SIZE)
            lanes &= i < first / WARP_SIZE ? 0 : -bit_of(first);
        at->warps[i] = (warp){.live = lanes,
                              .ready = lanes,
                              .lanes = &at->threads[(size_t)i * WARP_SIZE],
                              .operands = &at->operands[(size_t)i * WARP_SIZE]};
    }
    at->votes = 0;
    at->grid_barrier_phase = 0;
    at->spun = (spin_rounds){.shortest_ns = UINT_MAX};
    ferry_cuda_this_block_.runs_singly = true;
    current.may_step = !at->is_reversed && !fibers_are_sanitized();
}

static void end_scheduling(void)
{
    ferry_cuda_this_block_.runs_singly = false;
    memset(&current, 0, sizeof current);
}

static int running_rank(void)
{
    return (int)((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

bool *ferry_cuda_carry_(void)
{
    return &this_worker()->threads[running_rank()].carry;
}

static void make_current(warp *in, int lane)
{
    current.thread = &in->lanes[lane];
    current.warp = in;
    current.bit = bit_of(lane);
    in->ready &= ~current.bit;
    threadIdx = current.thread->index;
}

/* The running thread is the first of its block to wait. */
__attribute__((noinline)) static void schedule_from_running_thread(void)
{
    if (!block_launch())
        ferry_cuda_refuse_(NULL, 0, "barriers and warp functions outside the program's own kernels");
    int rank = running_rank();
    begin_scheduling(self, rank);
    make_current(&self->warps[rank / WARP_SIZE], rank % WARP_SIZE);
    current.thread->on = self->plain;
}

/* Every thread that could run has spun once more. If that goes on, they wait for another block or the host.
 */
static void end_round_of_spinning(worker *at, int threads)
{
    spin_rounds *spun = &at->spun;
    spun->has_changed |= threads != spun->threads;
    spun->threads = threads;
    spun->gpu_ns += spun->shortest_ns;
    spun->shortest_ns = UINT_MAX;
    if (spun->gpu_ns < PAUSE_AFTER_NS)
        return;
    if (device_failure() != cudaSuccess)
        block_abandon(device_failure());
    OTHER_BLOCKS_MAY_RUN();
    team_pause(at->member, spun->gpu_ns, spun->has_changed);
    spun->gpu_ns = 0;
    spun->has_changed = false;
}

/* No thread is ready. Returns false if all have finished. */
static bool release_waiting(worker *at)
{
    uint32_t exchanging = 0, arrived = 0;
    int spinning = 0;
    for (const warp *each = at->warps; each < at->warps + at->warp_count; each++) {
        spinning += each->spinning ? __builtin_popcount(each->spinning) : 0;
        exchanging |= each->exchanging;
        arrived += (uint32_t)__builtin_popcount(each->at_barrier);
    }
    if (exchanging && !spinning)
        end_program(at->launch->site,
                    "the kernel %s can never finish: in block (%u, %u, %u), a warp function waits for a lane "
                    "of its mask that waits elsewhere.",
                    at->launch->name, blockIdx.x, blockIdx.y, blockIdx.z);
    if (running_checker && arrived && !spinning)
        checker_pass_barrier(at->warps, at->warp_count);
    for (warp *each = at->warps; each < at->warps + at->warp_count; each++) {
        uint32_t *released = spinning ? &each->spinning : &each->at_barrier;
        each->ready = *released;
        *released = 0;
    }
    ferry_cuda_this_block_.stores = 0;
    if (spinning) {
        end_round_of_spinning(at, spinning);
    } else {
        ferry_cuda_this_block_.barrier_result = arrived << 16 | at->votes;
        at->votes = 0;
        at->phase++;
    }
    return spinning || arrived;
}

/* Make the next thread current. False if the block has finished. */
static bool search_for_next(worker *at)
{
    bool ascends = !at->is_reversed;
    warp *each = current.warp, *first = at->warps, *last = at->warps + at->warp_count - 1;
    for (;;) {
        if (!each->ready && each->converging)
            warp_converge(each);
        if (each->ready)
            break;
        if (each != (ascends ? last : first))
            each += ascends ? 1 : -1;
        else if (release_waiting(at))
            each = ascends ? first : last;
        else
            return false;
    }
    make_current(each, ascends ? __builtin_ctz(each->ready) : WARP_SIZE - 1 - __builtin_clz(each->ready));
    return true;
}

/* Make the lane above current, if it is the lowest that is ready. The stacks of a block's threads do not all
 * fit into the nearest cache, so the one after it is fetched meanwhile. */
static inline bool step_to_next_lane(void)
{
    uint32_t bit = current.bit << 1;
    if (!current.may_step || !(current.warp->ready & bit) || current.warp->ready & (bit - 1))
        return false;
    current.warp->ready ^= bit;
    current.bit = bit;
    thread *next = ++current.thread;
    threadIdx = next->index;
    for (size_t line = 0; line < PREFETCHED_LINES; line++)
        __builtin_prefetch((const char *)next[1].waiter.context.stack_pointer + line * CACHE_LINE);
    return true;
}

static bool begin_next_block(worker *at)
{
    team_member *member = at->member;
    bool follows_last = member->blocks_begun > 0 && member->next_block < member->batch_end;
    if (device_failure() != cudaSuccess ||
        (member->next_block == member->batch_end && !team_take_batch(member)))
        return false;
    uint64_t index = member->next_block++;
    if (!follows_last || ++blockIdx.x == gridDim.x)
        blockIdx = (uint3){(unsigned)(index % gridDim.x), (unsigned)(index / gridDim.x % gridDim.y),
                           (unsigned)(index / gridDim.x / gridDim.y)};
    __atomic_store_n(&member->blocks_begun, member->blocks_begun + 1, __ATOMIC_RELAXED);
    if (running_checker)
        checker_begin_block();
    at->phase = 0;
    ferry_cuda_this_block_.stores = 0;
    threadIdx = (uint3){0, 0, 0};
    end_scheduling();
    if (at->is_reversed) {
        begin_scheduling(at, 0);
        make_current(&at->warps[last_rank() / WARP_SIZE], last_rank() % WARP_SIZE);
    }
    return true;
}

/* The running thread has returned. False if it was its block's last. */
static inline bool finish_thread(worker *at)
{
    warp *in = current.warp;
    current.thread->on = NULL;
    in->live &= ~current.bit;
    for (uint32_t left = in->exchanging; left; left &= (left - 1) & in->exchanging)
        warp_exchange_if_complete(in, __builtin_ctz(left));
    return step_to_next_lane() || search_for_next(at);
}

/* The thread or the block that has just become current begins on this fiber. */
static void begin_on(worker *at, fiber *on)
{
    if (current.thread)
        current.thread->on = on;
    else
        at->plain = on;
}

/* The fiber `own` has finished its thread or its block. Returns where to go on, or NULL if the next one is
 * yet to begin. */
static inline ferry_cuda_context_ *context_after_return(worker *at, fiber *own)
{
    if (current.thread && finish_thread(at)) {
        if (!current.thread->on)
            return NULL;
        fiber_announce_switch(own, current.thread->on);
        return &current.thread->waiter.context;
    }
    if (begin_next_block(at))
        return NULL;
    fiber_announce_switch(own, &at->home);
    return &at->home.context;
}

/* Every fiber runs this. One that has nothing to do becomes idle, and goes on here when a thread needs it. */
static void run_threads(void)
{
    for (fiber *own = running_fiber();;) {
        worker *at = self;
        __atomic_load_n(&at->launch->threads, __ATOMIC_RELAXED)(at->launch->arguments);
        ferry_cuda_context_ *next = context_after_return(at, own);
        if (next) {
            at->idle[at->idle_count++] = own;
            (void)ferry_cuda_switch_fiber_((ferry_cuda_switch_){.from = &own->context, .to = next});
        } else {
            begin_on(at, own);
        }
    }
}

__attribute__((noinline)) static void add_idle_fiber(worker *at)
{
    if (!fiber_prepare(&at->fibers[at->fiber_count], at->fiber_count, run_threads))
        end_without_memory();
    at->idle[at->idle_count++] = &at->fibers[at->fiber_count++];
}

/* For the thread or the block that has just become current, in place of the fiber `left`. */
static ferry_cuda_context_ *take_fiber(worker *at, fiber *left)
{
    if (at->idle_count == 0)
        add_idle_fiber(at);
    fiber *taken = at->idle[--at->idle_count];
    begin_on(at, taken);
    fiber_announce_switch(left, taken);
    return &taken->context;
}

__attribute__((noinline)) static ferry_cuda_switch_ switch_to_new_thread(thread *own)
{
    return (ferry_cuda_switch_){.from = &own->waiter.context, .to = take_fiber(self, own->on)};
}

static inline ferry_cuda_switch_ switch_between(thread *own, thread *next)
{
    return (ferry_cuda_switch_){.from = &own->waiter.context, .to = &next->waiter.context};
}

__attribute__((noinline)) static ferry_cuda_switch_ switch_after_search(thread *own)
{
    (void)search_for_next(self);
    if (!current.thread->on)
        return switch_to_new_thread(own);
    fiber_announce_switch(own->on, current.thread->on);
    return switch_between(own, current.thread);
}

/* The running thread has entered one of its warp's sets. */
__attribute__((always_inline)) static inline ferry_cuda_switch_ switch_to_next(void)
{
    thread *own = current.thread;
    if (!step_to_next_lane())
        return switch_after_search(own);
    if (!own[1].on)
        return switch_to_new_thread(own);
    return switch_between(own, own + 1);
}

/* A library's functor runs alone, outside any grid. */
static ferry_cuda_switch_ switch_to_itself(uint64_t result)
{
    static _Thread_local ferry_cuda_waiter_ alone;
    alone.result = result;
    return (ferry_cuda_switch_){.from = &alone.context, .to = &alone.context};
}

bool ferry_cuda_lower_lanes_are_done_(void)
{
    if (!current.thread || blockDim.y > 1 || blockDim.z > 1)
        return false;
    bool are_done = !(current.warp->live & ~current.warp->at_barrier & (current.bit - 1));
    if (are_done && running_checker)
        checker_keep_lockstep(threadIdx);
    return are_done;
}

bool ferry_cuda_is_whole_warp_(uint32_t mask)
{
    if (!current.thread)
        schedule_from_running_thread();
    return !(current.warp->live & ~mask);
}

ferry_cuda_switch_ ferry_cuda_barrier_(bool vote)
{
    if (!current.thread)
        schedule_from_running_thread();
    current.warp->at_barrier |= current.bit;
    if (vote)
        self->votes++;
    return switch_to_next();
}

__attribute__((always_inline)) static inline ferry_cuda_switch_ wait_at(const ferry_cuda_position_ *position,
                                                                        uint64_t hash)
{
    lane_operands *own = &current.warp->operands[__builtin_ctz(current.bit)];
    own->position = position;
    own->position_hash = hash;
    current.warp->converging |= current.bit;
    return switch_to_next();
}

/* CUDA leaves this undefined. A GPU mostly goes on with the lanes that are there. */
__attribute__((noinline)) static ferry_cuda_switch_ wait_outside_mask(void)
{
    static const ferry_cuda_position_ nowhere;
    if (running_checker)
        checker_note_wrong_mask();
    return wait_at(&nowhere, 0);
}

__attribute__((always_inline)) static inline ferry_cuda_switch_ wait_for_lanes(uint32_t mask)
{
    if (!(mask & current.bit))
        return wait_outside_mask();
    warp *in = current.warp;
    uint32_t awaited = in->live & mask;
    in->exchanging |= current.bit;
    if (awaited != in->live) {
        in->narrow |= current.bit;
        in->operands[__builtin_ctz(current.bit)].mask = awaited;
    }
    if (!(awaited & ~in->exchanging))
        warp_exchange_if_complete(in, __builtin_ctz(current.bit));
    return switch_to_next();
}

ferry_cuda_switch_ ferry_cuda_sync_warp_(uint32_t mask)
{
    if (!current.thread)
        schedule_from_running_thread();
    return wait_for_lanes(mask);
}

ferry_cuda_switch_ ferry_cuda_converge_(const ferry_cuda_position_ *position, uint64_t hash)
{
    if (!current.thread && !block_launch())
        return switch_to_itself(0);
    if (!current.thread)
        schedule_from_running_thread();
    return wait_at(position, hash);
}

ferry_cuda_switch_ ferry_cuda_warp_(ferry_cuda_exchange_ kind, uint32_t mask, uint64_t value, unsigned source,
                                    const ferry_cuda_position_ *position, uint64_t hash)
{
    if (!current.thread && !mask && !block_launch())
        return switch_to_itself(value);
    if (!current.thread)
        schedule_from_running_thread();
    lane_operands *own = &current.warp->operands[__builtin_ctz(current.bit)];
    own->kind = (uint8_t)kind;
    own->value = value;
    own->source = source % WARP_SIZE;
    current.warp->has_value |= current.bit;
    if (mask)
        return wait_for_lanes(mask);
    return wait_at(position, hash);
}

ferry_cuda_switch_ ferry_cuda_spin_(unsigned gpu_ns)
{
    if (!block_launch())
        return switch_to_itself(0);
    if (!current.thread)
        schedule_from_running_thread();
    current.warp->spinning |= current.bit;
    ferry_cuda_this_block_.polls = true;
    if (gpu_ns < self->spun.shortest_ns)
        self->spun.shortest_ns = gpu_ns;
    return switch_to_next();
}

static _Noreturn void switch_for_good(ferry_cuda_context_ *next)
{
    ferry_cuda_context_ unused;
    (void)ferry_cuda_switch_fiber_((ferry_cuda_switch_){.from = &unused, .to = next});
    __builtin_unreachable();
}

/* The thread's calls are never returned from, so its fiber becomes an idle one that begins anew. */
void ferry_cuda_exit_thread_(void)
{
    if (!block_launch())
        ferry_cuda_refuse_(NULL, 0, "the PTX instruction exit outside the program's own kernels");
    if (!current.thread)
        schedule_from_running_thread();
    worker *at = self;
    fiber *own = running_fiber();
    ferry_cuda_context_ *next = context_after_return(at, own);
    (void)fiber_prepare(own, (size_t)(own - at->fibers), run_threads);
    at->idle[at->idle_count++] = own;
    switch_for_good(next ? next : take_fiber(at, own));
}

bool ferry_cuda_is_cooperative_(void)
{
    return self && self->member && self->launch->is_cooperative;
}

/* The first thread to leave the block's barrier waits for the other blocks, and the rest cannot run
 * meanwhile. */
void ferry_cuda_wait_for_grid_(void)
{
    if (!ferry_cuda_is_cooperative_())
        block_abandon(cudaErrorLaunchFailure);
    worker *at = self;
    if (at->grid_barrier_phase == at->phase)
        return;
    at->grid_barrier_phase = at->phase;
    {
        OTHER_BLOCKS_MAY_RUN();
        team_barrier(at->member);
    }
    if (running_checker)
        checker_pass_grid_barrier();
    if (device_failure() != cudaSuccess)
        block_abandon(device_failure());
}

void block_abandon(cudaError_t error)
{
    worker *at = self;
    if (!at || !at->member)
        end_program(simulator_callers(NULL)->frames[0], "%s, inside a library's kernel.",
                    cudaGetErrorString(error));
    device_fail(error);
    for (size_t i = 0; i < MAX_BLOCK_THREADS; i++)
        at->threads[i].on = NULL;
    at->fiber_count = at->idle_count = 0; /* each begins anew */
    fiber_announce_switch(&(fiber){0}, &at->home);
    switch_for_good(&at->home.context);
}

/* A kernel has a GPU's floating-point settings, whatever traps the program has turned on, and the host does
 * not see its exceptions. */
static void run_fibers(worker *at)
{
    femode_t mode;
    int raised_before = fetestexcept(FE_ALL_EXCEPT);
    (void)fegetmode(&mode);
    (void)fesetmode(FE_DFL_MODE);
    (void)ferry_cuda_switch_fiber_(
        (ferry_cuda_switch_){.from = &at->home.context, .to = take_fiber(at, &at->home)});
    int raised = fetestexcept(FE_ALL_EXCEPT);
    if (raised & ~raised_before)
        (void)feclearexcept(raised & ~raised_before);
    if (raised_before & ~raised)
        (void)fesetexcept(raised_before & ~raised);
    (void)fesetmode(&mode);
}

void blocks_run(team_member *member)
{
    worker *at = this_worker();
    at->member = member;
    at->launch = member->launch;
    gridDim = at->launch->grid;
    blockDim = at->launch->block;
    allow_only(at->shared, at->launch->shared_bytes, sizeof at->shared);
    ferry_cuda_this_block_.is_running = true;
    checker_enter(at->launch);
    if (begin_next_block(at))
        run_fibers(at);
    checker_leave();
    ferry_cuda_this_block_.is_running = false;
    end_scheduling();
    at->member = NULL;
}
