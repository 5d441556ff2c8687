/* Choosing how a GPU's blocks cover the items of a FERRY_KERNEL: the tiles of a box, the blocks of a
 * reduction, and which deposits get copies in shared memory. */
#include "device/backend/cuda/user_plan.h"

enum { LANE_BITS = 8, WARP_BITS = 5 };

/* A kernel may have 48 KiB of shared memory without asking, and reductions take 4. Up to the second size, it
 * does not limit the blocks that a multiprocessor holds, so replicas fill only that. */
enum { MAX_COPY_BYTES = 43 << 10, FREE_COPY_BYTES = 16 << 10 };

/* The least b, up to `most`, for which 2^b >= count. */
static unsigned bits_for(int64_t count, unsigned most)
{
    unsigned bits = 0;
    while (bits < most && INT64_C(1) << bits < count)
        bits++;
    return bits;
}

/* A launch with a count of 2^31 or more is refused, since it has too many blocks. */
static divisor divisor_of(int64_t count)
{
    unsigned shift = 31 + bits_for(count, 31);
    return (divisor){(unsigned)count, (unsigned)divide_up(INT64_C(1) << shift, max64(count, 1)), shift};
}

/* Tiles are wide, for whole cache lines, and in three dimensions several rows high, so that a stencil finds
 * its neighbours in the block's cache. An interior's tiles start where the array's rows do. */
static int64_t tile_box(box_tiling *tiling, const item_box *items, int multiprocessors)
{
    enum { ALIGNMENT = 16, WIDE = 8 * ALIGNMENT, FULL_MULTIPROCESSOR = 2048 };
    int64_t first = items->first.on[INNER], middle = items->last.on[MIDDLE] - items->first.on[MIDDLE];
    tiling->origin = items->last.on[INNER] - first >= WIDE ? first & -(int64_t)ALIGNMENT : first;
    int64_t inner = items->last.on[INNER] - tiling->origin;
    tiling->inner_bits = bits_for(inner, WARP_BITS + 1);
    tiling->middle_bits = bits_for(middle, LANE_BITS - tiling->inner_bits);
    unsigned outer_bits = bits_for(items->size.rows, LANE_BITS - tiling->inner_bits - tiling->middle_bits);
    tiling->inner_bits = LANE_BITS - tiling->middle_bits - outer_bits;
    bool is_large =
        items->size.rows * items->size.width >= (int64_t)COLUMN_DEPTH * FULL_MULTIPROCESSOR * multiprocessors;
    tiling->depth = is_large && items->size.rows >= COLUMN_DEPTH << outer_bits ? COLUMN_DEPTH : 1;
    int64_t inner_tiles = divide_up(inner, 1 << tiling->inner_bits);
    int64_t middle_tiles = divide_up(middle, 1 << tiling->middle_bits);
    tiling->inner_tiles = divisor_of(inner_tiles);
    tiling->middle_tiles = divisor_of(middle_tiles);
    tiling->planes = (unsigned)tiling->depth << outer_bits;
    return inner_tiles * middle_tiles * divide_up(items->size.rows, tiling->planes);
}

/* Give a place in shared memory, for 2^replica_bits copies, to each deposit that fits. A block must clear and
 * merge all of a copy, which pays only if it has about as many items. Returns the bytes that they take. */
static unsigned place_copies(char *arguments, const ferry_kernel_ *kernel, int64_t items_per_block,
                             unsigned replica_bits)
{
    int64_t used = 0;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &kernel->parameters[i];
        if (parameter->passing != FERRY_DEPOSIT_)
            continue;
        view_argument target = load_view(arguments, parameter);
        int64_t elements = view_elements(&target);
        int64_t bytes = divide_up(elements * deposit_bytes(&target, parameter), 8) * 8;
        bool fits = elements <= 2 * items_per_block && used + bytes <= MAX_COPY_BYTES && bytes > 0;
        target.access.tile = fits ? (int32_t)(used << replica_bits) : -1;
        store_view(arguments, parameter, &target);
        used += fits ? bytes : 0;
    }
    return (unsigned)(used << replica_bits);
}

/* With copies in shared memory, there are only as many blocks as run at once, so that each merges once. */
static cudaError_t plan_deposits(user_plan *plan, int64_t *blocks, char *arguments, const cuda_queue *queue,
                                 const user_call *user)
{
    enum { TYPICAL_RESIDENT = 4, MIN_BLOCK_ITEMS = 2 * LANES };
    int64_t items = user->items.size.rows * user->items.size.width;
    int64_t per_block =
        max64(items / queue->multiprocessors / TYPICAL_RESIDENT, min64(items, MIN_BLOCK_ITEMS));
    unsigned once = place_copies(arguments, user->kernel, per_block, 0);
    if (once == 0)
        return cudaSuccess;
    while (plan->replica_bits < WARP_BITS && once << (plan->replica_bits + 1) <= FREE_COPY_BYTES)
        plan->replica_bits++;
    plan->shared_bytes = place_copies(arguments, user->kernel, per_block, plan->replica_bits);
    int resident = 0;
    CUresult result = driver.OccupancyMaxActiveBlocksPerMultiprocessor(&resident, user->function, LANES,
                                                                       plan->shared_bytes);
    int64_t at_once = max64(resident, 1) * queue->multiprocessors;
    *blocks = min64(*blocks, min64(divide_up(items, MIN_BLOCK_ITEMS), at_once));
    return (cudaError_t)result;
}

cudaError_t plan_user_kernel(user_plan *plan, int64_t *blocks, char *arguments, const cuda_queue *queue,
                             const kernel_call *call)
{
    const user_call *user = &call->user;
    *plan = (user_plan){.items = user->items,
                        .ticket = queue->ticket,
                        .check = {call->faults, user->checks_indices ? user->kernel : NULL}};
    *blocks = user->grid[0];
    bool reduces = kernel_count(user->kernel, FERRY_REDUCE_);
    if (!reduces && !kernel_count(user->kernel, FERRY_DEPOSIT_)) {
        if (user->kernel->indices > 1)
            *blocks = tile_box(&plan->tiling, &user->items, queue->multiprocessors);
        return cudaSuccess;
    }
    if (reduces)
        *blocks = max_item_spans(&user->items);
    cudaError_t error = plan_deposits(plan, blocks, arguments, queue, user);
    plan->step = item_distance(&user->items, reduces ? LANES : *blocks * LANES);
    return error;
}
