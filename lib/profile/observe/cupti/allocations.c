/* The driver's calls that allocate and free memory. */
#include "profile/transfer/allocations.h"

#include "base/clock.h"
#include "profile/observe/cupti/library.h"

#include <string.h>

static const struct {
    const char *name;
    memory_call call;
} functions[] = {
    {"cuMemAlloc_v2", MEMORY_ALLOCATES},
    {"cuMemAllocHost_v2", MEMORY_ALLOCATES},
    {"cuMemHostAlloc", MEMORY_ALLOCATES},
    {"cuMemAllocManaged", MEMORY_ALLOCATES},
    {"cuMemCreate", MEMORY_ALLOCATES},
    {"cuMemAllocAsync", MEMORY_ALLOCATES_FROM_POOL},
    {"cuMemAllocFromPoolAsync", MEMORY_ALLOCATES_FROM_POOL},
    {"cuMemAllocPitch_v2", MEMORY_ALLOCATES_ROWS},
    {"cuArray3DCreate_v2", MEMORY_ALLOCATES_ARRAY},
    {"cuMemFree_v2", MEMORY_FREES},
    {"cuMemFreeHost", MEMORY_FREES},
    {"cuMemFreeAsync", MEMORY_FREES},
    {"cuMemRelease", MEMORY_FREES},
    {"cuArrayDestroy", MEMORY_FREES},
};

memory_call memory_call_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(functions[i].name, name) == 0)
            return functions[i].call;
    return MEMORY_NONE;
}

/* Without padding. The formats for video and compressed images count as bytes. */
static uint64_t bytes_of_array(const CUDA_ARRAY3D_DESCRIPTOR *array)
{
    uint64_t bytes = array->Width * max_of(array->Height, 1) * max_of(array->Depth, 1) * array->NumChannels;
    switch (array->Format) {
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: return 2 * bytes;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT: return 4 * bytes;
    default: return bytes;
    }
}

static uint64_t bytes_of(memory_call call, const parameter *given)
{
    switch (call) {
    case MEMORY_ALLOCATES_ROWS: return given[1].numbers[0] * given[3].number;
    case MEMORY_ALLOCATES_ARRAY: return bytes_of_array(given[1].handle);
    default: return given[1].number;
    }
}

void memory_call_enter(foreign_call *open, memory_call call, const parameter *given)
{
    if (call == MEMORY_FREES) {
        (void)allocation_begin_free(given[0].handle);
        return;
    }
    *open = foreign_call_enter(NULL);
    open->scope.start_ticks = clock_ticks();
}

void memory_call_exit(foreign_call *open, memory_call call, const parameter *given, bool has_succeeded)
{
    if (call == MEMORY_FREES)
        allocation_end_free(&(bool){false});
    else if (open->callers && has_succeeded && bytes_of(call, given) > 0)
        allocation_record(&(allocation_call){
            .site = open->callers->frames[0],
            .callers = open->callers,
            .reason = FERRY_REASON_FOREIGN,
            .address = *(const void *const *)given[0].handle,
            .bytes = bytes_of(call, given),
            .is_from_pool = call == MEMORY_ALLOCATES_FROM_POOL,
            .start_ticks = open->scope.start_ticks,
            .overhead_ticks = (uint32_t)min_of(open->scope.start_ticks - open->entered_ticks, UINT32_MAX)});
    open->callers = NULL;
}
