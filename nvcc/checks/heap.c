/* malloc and new in device code. They take the host's memory, but only as much as cudaLimitMallocHeapSize
 * allows, and past that both give NULL, as on a GPU. driver/join.c binds device code to these names. */
#include "checks/heap.h"

#include "runtime/block.h"

#include <malloc.h>
#include <search.h>

/* Under checks_lock. */
static void *blocks; /* a tsearch tree of their starts */
static size_t used_bytes;

FERRY_CUDA_API_ void *ferry_cuda_malloc_(size_t bytes);
FERRY_CUDA_API_ void *ferry_cuda_aligned_new_(size_t bytes, size_t alignment);
FERRY_CUDA_API_ void ferry_cuda_free_(void *start);

static byte_range range_of(const void *block)
{
    return (byte_range){.start = block, .bytes = malloc_usable_size((void *)block)};
}

static int compare_to_block(const void *address, const void *block)
{
    if (range_holds(range_of(block), address))
        return 0;
    return (uintptr_t)address < (uintptr_t)block ? -1 : 1;
}

byte_range heap_find(const void *address)
{
    LOCKED(&checks_lock);
    void **found = tfind(address, &blocks, compare_to_block);
    return found ? range_of(*found) : (byte_range){0};
}

void *ferry_cuda_aligned_new_(size_t bytes, size_t alignment)
{
    size_t limit = block_launch()->heap_limit;
    void *start = bytes <= limit ? memalign(alignment, max_of(bytes, 1)) : NULL;
    LOCKED(&checks_lock);
    if (start && used_bytes + range_of(start).bytes <= limit && tsearch(start, &blocks, compare_to_block)) {
        used_bytes += range_of(start).bytes;
        return start;
    }
    free(start);
    return NULL;
}

void *ferry_cuda_malloc_(size_t bytes)
{
    return ferry_cuda_aligned_new_(bytes, _Alignof(max_align_t));
}

static bool remove_block(const void *start)
{
    LOCKED(&checks_lock);
    void **found = tfind(start, &blocks, compare_to_block);
    if (!found || *found != start)
        return false;
    used_bytes -= range_of(start).bytes;
    return tdelete(start, &blocks, compare_to_block);
}

/* If another thread of a checked launch got the same bytes, it would seem to race with this one. */
void ferry_cuda_free_(void *start)
{
    enum { BYTES_PER_ACCESS = 16 }; /* so that the launch's allowance limits what is kept */
    checker *in = running_checker;
    if (start && remove_block(start) && in && !in->launch->is_of_library && LIST_ADD(&in->freed, start))
        in->allowance -= (int64_t)(range_of(start).bytes / BYTES_PER_ACCESS);
    else
        free(start);
}

/* objcopy gives no two symbols one name. */
#define ALIAS(name, target) FERRY_CUDA_API_ __typeof__(target)(name) __attribute__((alias(#target)))
ALIAS(ferry_cuda_new_, ferry_cuda_malloc_);
ALIAS(ferry_cuda_new_array_, ferry_cuda_malloc_);
ALIAS(ferry_cuda_nothrow_new_, ferry_cuda_malloc_);
ALIAS(ferry_cuda_aligned_new_array_, ferry_cuda_aligned_new_);
ALIAS(ferry_cuda_delete_, ferry_cuda_free_);
ALIAS(ferry_cuda_delete_array_, ferry_cuda_free_);
ALIAS(ferry_cuda_sized_delete_, ferry_cuda_free_);
ALIAS(ferry_cuda_sized_delete_array_, ferry_cuda_free_);
ALIAS(ferry_cuda_aligned_delete_, ferry_cuda_free_);
ALIAS(ferry_cuda_aligned_delete_array_, ferry_cuda_free_);
ALIAS(ferry_cuda_sized_aligned_delete_, ferry_cuda_free_);
