/* The scheduler of a block's threads: barriers, the exchanges of a warp, and spinning. A warp runs until all
 * of its lanes wait, before the next one does. A thread that has returned counts as having arrived
 * everywhere.
 *
 * Scheduling is cooperative, and starts lazily. A block's threads run as a plain loop on one fiber until one
 * of them must wait. That thread keeps the fiber, and the next one takes an idle fiber, so a kernel with no
 * barrier never switches stacks between its threads. */
#include "runtime/block.h"

#include "runtime/fiber.h"

enum { MAX_WARPS = MAX_BLOCK_THREADS / WARP_SIZE, NO_THREAD = -1 };

// NOLINTBEGIN(bugprone-reserved-identifier)
__thread uint3 threadIdx, blockIdx, blockDim, gridDim;
__thread ferry_cuda_block_ ferry_cuda_this_block_;
// NOLINTEND(bugprone-reserved-identifier)

/** A bit for each lane. One that is live is running, or in one of the other sets. */
typedef struct {
    uint32_t live, ready, at_barrier, spinning;
    uint32_t exchanging; /* waits for the lanes of its mask */
    uint32_t converging; /* waits until no lane of the warp is ready */
} warp;

typedef struct {
    fiber *on; /* NULL until it first waits */
    uint3 index;
    uint32_t mask;
    ferry_cuda_exchange_ kind;
    unsigned source;
    uint64_t value, result;
    const void *place; /* in the code, where it converges */
} thread;

/** What one of the host's threads keeps for running blocks. */
typedef struct {
    block_supply *supply; /* NULL outside a grid */
    block_progress *progress;
    uint64_t next_block, batch_end, phase;
    int current, warp_count, spinner;
    uint32_t votes, barrier_result;
    uint3 indexed_for; /* the block's size for which the threads have their indices */
    warp warps[MAX_WARPS];
    thread threads[MAX_BLOCK_THREADS];
    fiber home, *running, fibers[MAX_BLOCK_THREADS], *idle[MAX_BLOCK_THREADS];
    size_t fiber_count, idle_count;
    _Alignas(1024) char shared[MAX_SHARED_BYTES];
} worker;

static _Thread_local worker *self __attribute__((tls_model("initial-exec")));
static pthread_key_t worker_key;

static void free_worker(void *state)
{
    worker *gone = state;
    for (size_t i = 0; i < MAX_BLOCK_THREADS && gone->fibers[i].stack; i++)
        fiber_free(&gone->fibers[i]);
    free(gone);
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
    if (!(self = aligned_alloc(_Alignof(worker), sizeof *self)))
        end_without_memory();
    memset(self, 0, sizeof *self);
    (void)pthread_setspecific(worker_key, self);
    return self;
}

void *ferry_cuda_dynamic_shared_(void)
{
    return this_worker()->shared;
}

uint64_t block_phase(void)
{
    return self && self->supply ? self->phase : 0;
}

static uint32_t bit_of(int rank)
{
    return 1U << (unsigned)rank % WARP_SIZE;
}

static warp *warp_of(worker *at, int rank)
{
    return &at->warps[(unsigned)rank / WARP_SIZE];
}

/* The threads up to `last` have yet to finish. */
static void begin_scheduling(worker *at, int last)
{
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
        at->warps[i] = (warp){.live = lanes, .ready = lanes};
    }
    at->votes = 0;
    ferry_cuda_this_block_.runs_singly = true;
}

static int running_rank(void)
{
    return (int)((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

static void make_current(worker *at, int rank)
{
    warp_of(at, rank)->ready &= ~bit_of(rank);
    at->current = rank;
    threadIdx = at->threads[rank].index;
}

/* The worker of the running thread, which is about to wait. */
static inline worker *about_to_wait(void)
{
    worker *at = self;
    if (!ferry_cuda_this_block_.runs_singly) {
        if (!at || !at->supply)
            ferry_cuda_refuse_(NULL, 0, "barriers and warp functions outside the program's own kernels");
        begin_scheduling(at, running_rank());
        make_current(at, running_rank());
    }
    return at;
}

/* Give each lane of `group` its result, and let them go on. A lane that is not there reads as 0. */
static void exchange(warp *in, thread *lanes, uint32_t group)
{
    uint32_t ballot = 0;
    for (uint32_t left = group; left; left &= left - 1)
        ballot |= lanes[__builtin_ctz(left)].value ? left & -left : 0;
    for (uint32_t left = group; left; left &= left - 1) {
        thread *each = &lanes[__builtin_ctz(left)];
        each->result = each->kind == FERRY_CUDA_BALLOT_ ? ballot : 0;
        if (each->kind == FERRY_CUDA_SHUFFLE_ && (group >> each->source & 1))
            each->result = lanes[each->source].value;
        for (uint32_t others = each->kind == FERRY_CUDA_MATCH_ ? group : 0; others; others &= others - 1)
            each->result |= lanes[__builtin_ctz(others)].value == each->value ? others & -others : 0;
    }
    in->exchanging &= ~group;
    in->converging &= ~group;
    in->ready |= group;
}

static void exchange_if_complete(warp *in, thread *lanes, uint32_t mask)
{
    uint32_t group = mask & in->live;
    if (group & ~in->exchanging)
        return;
    for (uint32_t left = group; left; left &= left - 1)
        if ((lanes[__builtin_ctz(left)].mask & in->live) != group)
            return;
    exchange(in, lanes, group);
}

/* The lanes that wait at one place in the code are a group. */
static void converge(warp *in, thread *lanes)
{
    while (in->converging) {
        uint32_t group = 0;
        const void *place = lanes[__builtin_ctz(in->converging)].place;
        for (uint32_t left = in->converging; left; left &= left - 1)
            group |= lanes[__builtin_ctz(left)].place == place ? left & -left : 0;
        exchange(in, lanes, group);
    }
}

/* No thread is ready. Returns false if all have finished. */
static bool release_waiting(worker *at)
{
    uint32_t spinning = 0, exchanging = 0, arrived = 0;
    for (const warp *each = at->warps; each < at->warps + at->warp_count; each++) {
        spinning |= each->spinning;
        exchanging |= each->exchanging;
        arrived += (uint32_t)__builtin_popcount(each->at_barrier);
    }
    if (exchanging && !spinning)
        end_program(at->supply->launch->site,
                    "the kernel %s can never finish: in block (%u, %u, %u), a warp function waits for a lane "
                    "of its mask "
                    "that waits elsewhere.",
                    at->supply->launch->name, blockIdx.x, blockIdx.y, blockIdx.z);
    for (warp *each = at->warps; each < at->warps + at->warp_count; each++) {
        uint32_t *released = spinning ? &each->spinning : &each->at_barrier;
        each->ready = *released;
        *released = 0;
    }
    if (!spinning) {
        at->barrier_result = arrived << 16 | at->votes;
        at->votes = 0;
        at->phase++;
    }
    return spinning || arrived;
}

__attribute__((noinline)) static bool search_for_next(worker *at)
{
    bool ascends = at->supply->is_reversed;
    int index = at->current / WARP_SIZE;
    do {
        for (; index >= 0 && index < at->warp_count; index += ascends ? 1 : -1) {
            warp *each = &at->warps[index];
            if (!each->ready && each->converging)
                converge(each, &at->threads[(size_t)index * WARP_SIZE]);
            if (each->ready) {
                int lane = ascends ? __builtin_ctz(each->ready) : WARP_SIZE - 1 - __builtin_clz(each->ready);
                make_current(at, index * WARP_SIZE + lane);
                return true;
            }
        }
        index = ascends ? 0 : at->warp_count - 1;
    } while (release_waiting(at));
    return false;
}

/* Make the next thread current. False if the block has finished. Mostly it is the lane below, and a branch
 * that the processor predicts is much faster than the search, each step of which waits for the last. */
static inline bool choose_next(worker *at)
{
    unsigned lane = (unsigned)at->current % WARP_SIZE;
    if (lane == 0 || warp_of(at, at->current)->ready >> (lane - 1) != 1 || at->supply->is_reversed)
        return search_for_next(at);
    make_current(at, at->current - 1);
    return true;
}

/* Blocks run in the direction of their threads, so that memory is swept one way, which the processor
 * prefetches. */
static bool begin_next_block(worker *at)
{
    block_supply *supply = at->supply;
    bool is_new_batch = at->next_block == at->batch_end;
    if (is_new_batch) {
        at->next_block = __atomic_fetch_add(&supply->taken, supply->batch, __ATOMIC_RELAXED);
        at->batch_end = at->next_block + supply->batch;
    }
    uint64_t turn = at->next_block++,
             index = supply->first + (supply->is_reversed ? turn : supply->count - 1 - turn);
    if (turn >= supply->count || device_failure() != cudaSuccess)
        return false;
    if (is_new_batch || supply->is_reversed || blockIdx.x-- == 0)
        blockIdx = (uint3){(unsigned)(index % gridDim.x), (unsigned)(index / gridDim.x % gridDim.y),
                           (unsigned)(index / gridDim.x / gridDim.y)};
    __atomic_store_n(&at->progress->begun, at->progress->begun + 1, __ATOMIC_RELAXED);
    at->phase = 0;
    at->spinner = NO_THREAD;
    threadIdx = (uint3){blockDim.x - 1, blockDim.y - 1, blockDim.z - 1};
    ferry_cuda_this_block_.runs_singly = false;
    if (supply->is_reversed) {
        begin_scheduling(at, running_rank());
        make_current(at, 0);
    }
    return true;
}

static void go_to(worker *at, fiber *next)
{
    fiber *left = at->running;
    at->running = next;
    if (next != left)
        fiber_switch(left, next);
}

/* The running thread has returned. False if it was its block's last. */
static bool finish_thread(worker *at)
{
    warp *in = warp_of(at, at->current);
    thread *lanes = &at->threads[at->current - at->current % WARP_SIZE];
    at->threads[at->current].on = NULL;
    in->live &= ~bit_of(at->current);
    for (uint32_t left = in->exchanging; left; left &= (left - 1) & in->exchanging)
        exchange_if_complete(in, lanes, lanes[__builtin_ctz(left)].mask);
    return choose_next(at);
}

/* Every fiber runs this. One that has nothing to do becomes idle, and goes on here when a thread needs it. */
static void run_threads(void)
{
    for (worker *at = self;;) {
        at->supply->launch->threads(at->supply->launch->arguments);
        fiber *next = NULL;
        if (ferry_cuda_this_block_.runs_singly && finish_thread(at))
            next = at->threads[at->current].on;
        else if (!begin_next_block(at))
            next = &at->home;
        if (next) {
            at->idle[at->idle_count++] = at->running;
            go_to(at, next);
        }
    }
}

static fiber *take_fiber(worker *at)
{
    if (at->idle_count > 0)
        return at->idle[--at->idle_count];
    if (!fiber_prepare(&at->fibers[at->fiber_count], at->fiber_count, run_threads))
        end_without_memory();
    return &at->fibers[at->fiber_count++];
}

/* The running thread has entered one of its warp's sets. Returns when it is chosen again. */
__attribute__((always_inline)) static inline void wait_for_turn(worker *at)
{
    at->threads[at->current].on = at->running;
    (void)choose_next(at);
    go_to(at, at->threads[at->current].on ? at->threads[at->current].on : take_fiber(at));
}

uint32_t ferry_cuda_barrier_(bool vote)
{
    worker *at = about_to_wait();
    warp_of(at, at->current)->at_barrier |= bit_of(at->current);
    at->votes += vote;
    wait_for_turn(at);
    return at->barrier_result;
}

uint64_t ferry_cuda_warp_(ferry_cuda_exchange_ kind, uint32_t mask, uint64_t value, unsigned source)
{
    if (!mask && (!self || !self->supply)) /* a volatile store in a library's functor */
        return value;
    worker *at = about_to_wait();
    warp *in = warp_of(at, at->current);
    thread *own = &at->threads[at->current];
    own->kind = kind;
    own->mask = mask | bit_of(at->current);
    own->value = value;
    own->source = source % WARP_SIZE;
    own->place = __builtin_return_address(0);
    *(mask ? &in->exchanging : &in->converging) |= bit_of(at->current);
    if (mask)
        exchange_if_complete(in, own - at->current % WARP_SIZE, own->mask);
    wait_for_turn(at);
    return own->result;
}

void ferry_cuda_yield_(void)
{
    worker *at = about_to_wait();
    warp_of(at, at->current)->spinning |= bit_of(at->current);
    wait_for_turn(at);
}

/* Only a thread that comes twice in a row is spinning. Others keep their order. */
void ferry_cuda_spin_(void)
{
    if (!self || !self->supply)
        return;
    int previous = self->spinner;
    self->spinner = running_rank();
    if (previous == self->spinner)
        ferry_cuda_yield_();
}

void block_abandon(cudaError_t error)
{
    worker *at = self;
    if (!at || !at->supply)
        end_program(simulator_callers(NULL)->frames[0], "%s, inside a library's kernel.",
                    cudaGetErrorString(error));
    device_fail(error);
    for (size_t i = 0; i < MAX_BLOCK_THREADS; i++)
        at->threads[i].on = NULL;
    at->fiber_count = at->idle_count = 0; /* each begins anew */
    go_to(at, &at->home);
    __builtin_unreachable();
}

void blocks_run(block_supply *supply, block_progress *progress)
{
    worker *at = this_worker();
    at->supply = supply;
    at->progress = progress;
    at->next_block = at->batch_end = 0;
    at->running = &at->home;
    gridDim = supply->launch->grid;
    blockDim = supply->launch->block;
    allow_only(at->shared, supply->launch->shared_bytes, sizeof at->shared);
    __atomic_store_n(&progress->is_busy, true, __ATOMIC_RELAXED);
    ferry_cuda_this_block_.is_running = true;
    if (begin_next_block(at))
        go_to(at, take_fiber(at));
    ferry_cuda_this_block_.is_running = ferry_cuda_this_block_.runs_singly = false;
    __atomic_store_n(&progress->is_busy, false, __ATOMIC_RELAXED);
    at->supply = NULL;
}
