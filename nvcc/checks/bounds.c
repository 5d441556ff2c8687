/* Finding the allocation or variable behind an address, and naming what is wrong if there is none.
 *
 * A GPU often lets a stray access pass, so the kernel goes on wherever the bytes are unused: between the
 * allocations of device memory, in the gaps around variables, and on the last page of pinned or managed
 * memory. Anywhere else it faults, as on a GPU. */
#include "checks/bounds.h"

#include "checks/heap.h"
#include "checks/report.h"
#include "checks/shadow.h"
#include "runtime/block.h"
#include "runtime/module.h"

#include <dlfcn.h>
#include <unistd.h>

enum { NEAR_BYTES = 1 << 20 };

#define RANGE_OF(variable) ((byte_range){.start = (const char *)&(variable), .bytes = sizeof(variable)})

/* The kernel's arguments, and the runtime's state that the headers use. */
static byte_range runtime_data_at(const checker *in, const char *address)
{
    const byte_range known[] = {RANGE_OF(threadIdx),
                                RANGE_OF(ferry_cuda_this_block_),
                                RANGE_OF(ferry_cuda_this_thread_),
                                RANGE_OF(blockIdx),
                                RANGE_OF(blockDim),
                                RANGE_OF(gridDim),
                                {.start = (const char *)in->launch, .bytes = in->launch->bytes}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (range_holds(known[i], address))
            return known[i];
    return (byte_range){0};
}

static span private_memory(byte_range range)
{
    return (span){.range = range, .space = SPACE_PRIVATE, .allocation_written = WRITTEN_ALL};
}

static span global_memory(const void *start, size_t bytes, memory_kind kind, written_share written)
{
    return (span){
        .range = {start, bytes}, .space = SPACE_GLOBAL, .kind = kind, .allocation_written = written};
}

static span shared_memory(byte_range range)
{
    return (span){.range = range, .space = SPACE_SHARED, .allocation_written = WRITTEN_NONE};
}

static span span_of_module_data(module_data data)
{
    switch (data.kind) {
    case DATA_SHARED: return shared_memory((byte_range){data.start, data.bytes});
    case DATA_VARIABLE: return global_memory(data.start, data.bytes, MEMORY_DEVICE, WRITTEN_ALL);
    case DATA_MANAGED: return global_memory(data.start, data.bytes, MEMORY_PAGEABLE, WRITTEN_ALL);
    default: return private_memory((byte_range){data.start, data.bytes});
    }
}

/* The result may only be near the address, or empty. */
static span find_whole(const checker *in, const char *address)
{
    const kernel_launch *launch = in->launch;
    known_allocation found = allocations_find(address, launch->allocation_time);
    if (found.start)
        return global_memory(found.start, found.bytes, found.kind, found.written);
    const char *dynamic = launch->threads ? ferry_cuda_dynamic_shared_() : NULL;
    if (dynamic &&
        range_holds((byte_range){dynamic - SHARED_MARGIN, SHARED_MARGIN + MAX_SHARED_BYTES}, address))
        return shared_memory((byte_range){dynamic, launch->shared_bytes});
    span on_heap = private_memory(heap_find(address));
    if (on_heap.range.start && !launch->is_of_library)
        on_heap.space = SPACE_HEAP;
    if (on_heap.range.start)
        return on_heap;
    module_data data = module_find_data(address);
    return data.start ? span_of_module_data(data) : (span){0};
}

static void add_distance(text *out, const char *address, byte_range from)
{
    const char *end = from.start + from.bytes;
    if ((uintptr_t)address < (uintptr_t)from.start)
        text_add(out, " memory %s before ", label_bytes((uint64_t)(from.start - address)).string);
    else if (address == end)
        text_add(out, " memory just past the end of ");
    else
        text_add(out, " memory %s past the end of ", label_bytes((uint64_t)(address - end)).string);
}

static void add_overrun_variable(text *out, const char *address, const span *variable)
{
    add_distance(out, address, variable->range);
    label size = label_bytes(variable->range.bytes);
    if (variable->space == SPACE_GLOBAL)
        text_add(out, "a device variable of %s", size.string);
    else if (variable->range.start == ferry_cuda_dynamic_shared_())
        text_add(out, "the launch's %s of dynamic shared memory", size.string);
    else
        text_add(out, "a __shared__ variable of %s", size.string);
}

static bool is_on_last_page(const char *address, const known_allocation *of)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    return !of->is_freed && (uintptr_t)address / page == ((uintptr_t)of->start + of->bytes - 1) / page;
}

static bool is_near(const char *address, const known_allocation *to)
{
    if (to->kind == MEMORY_DEVICE)
        return simulator_find_allocation(address).is_unallocated || allocations_is_between(address);
    /* Pinned memory lies in the host's heap, and a __managed__ variable among the host's variables. */
    size_t reach = to->kind == MEMORY_MANAGED && !dladdr(address, &(Dl_info){0}) ? NEAR_BYTES : 0;
    return is_on_last_page(address, to) ||
           range_holds((byte_range){to->start - reach, to->bytes + 2 * reach}, address);
}

/* Add what the address is, for one that is near no variable. */
static program_error_kind describe_stray(text *out, bool *may_go_on, const checker *in, const char *address)
{
    known_allocation nearest = allocations_find_nearest(address, in->launch->allocation_time);
    *may_go_on = allocations_is_between(address) || (nearest.start && is_on_last_page(address, &nearest));
    if (nearest.is_freed) {
        text_add(out, " ");
        add_allocation(out, &nearest);
        text_add(out, " after its free%s%s", nearest.freed_at ? " at " : "",
                 label_site(nearest.freed_at).string);
        return PROGRAM_ERROR_USE_AFTER_FREE;
    }
    if (nearest.start && is_near(address, &nearest)) {
        add_distance(out, address, (byte_range){nearest.start, nearest.bytes});
        add_allocation(out, &nearest);
        return PROGRAM_ERROR_OUT_OF_BOUNDS;
    }
    if (in->launch->threads && ferry_cuda_is_shared_(address)) {
        text_add(out, " shared memory far outside its variable");
        return PROGRAM_ERROR_OUT_OF_BOUNDS;
    }
    if ((uintptr_t)address < NEAR_BYTES)
        text_add(out, " memory through a null pointer");
    else
        text_add(out, " ordinary host memory, or an address that is not allocated");
    return PROGRAM_ERROR_HOST_POINTER;
}

static cudaError_t report_stray(checker *in, access_site *site, const char *address, const span *near)
{
    bool may_go_on = true;
    if (site->has_strayed && (near->range.start || allocations_is_between(address)))
        return cudaSuccess;
    SCOPED_TEXT(what);
    program_error_kind kind = PROGRAM_ERROR_OUT_OF_BOUNDS;
    text_add(&what, "%s", verb_of(site->does));
    if (near->range.start)
        add_overrun_variable(&what, address, near);
    else
        kind = describe_stray(&what, &may_go_on, in, address);
    add_running_thread(&what, in);
    site->has_strayed = true;
    report_hazard(in, kind, line_of_site(in, site, true), NULL, &what);
    return may_go_on ? cudaSuccess : cudaErrorIllegalAddress;
}

cudaError_t bounds_locate(checker *in, access_site *site, byte_range access)
{
    enum { LOOKUP_COST = 16 }; /* in accesses */
    site->shadow = NULL;
    site->range = access;
    if (access.start && access.start == in->launch->misaligned_argument &&
        bounds_report_misaligned(in, site->instruction, access.start, in->launch->needed_alignment))
        return cudaErrorMisalignedAddress;
    span *found = span_find(in, access.start);
    if (!found) {
        if (block_holds(access.start))
            return cudaSuccess;
        span whole = private_memory(runtime_data_at(in, access.start));
        if (!whole.range.start)
            whole = find_whole(in, access.start);
        in->allowance -= LOOKUP_COST;
        if (!range_holds(whole.range, access.start)) {
            site->range.bytes = min_of(access.bytes, FERRY_CUDA_WIDEST_STORE_);
            return report_stray(in, site, access.start, &whole);
        }
        found = span_add(in, access.start, &whole);
    }
    if (found) {
        site->range = found->range;
        site->shadow = found->space == SPACE_PRIVATE ? NULL : found;
    }
    return cudaSuccess;
}

bool bounds_report_misaligned(checker *in, const void *instruction, const char *address, size_t alignment)
{
    if (block_holds(address) || runtime_data_at(in, address).start)
        return false;
    span whole = find_whole(in, address);
    if (whole.space == SPACE_PRIVATE)
        return false;
    SCOPED_TEXT(what);
    text_add(&what,
             "uses a type that is aligned to %zu bytes at an address that is %zu past a multiple of that",
             alignment, (size_t)((uintptr_t)address % alignment));
    add_running_thread(&what, in);
    report_hazard(in, PROGRAM_ERROR_MISALIGNED, line_of_instruction(in, instruction, true), NULL, &what);
    return true;
}
