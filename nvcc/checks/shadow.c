/* The shadow is made of spans, which a hash table finds by the aligned KiB that they lie in. A span begins
 * with cells of 8 bytes, and splits them at its first narrower access, so that every record is exact to the
 * byte. It all comes from large blocks that the next launch uses again, since fresh pages cost more than the
 * checks.
 */
#include "checks/shadow.h"

enum {
    BLOCK_BYTES = 1 << 20,
    MAX_SPARE_BLOCKS = 256,
    BYTES_PER_ACCESS = 256 /* that take as long to clear */
};

struct shadow_block {
    shadow_block *next;
    size_t used;
    _Alignas(max_align_t) char bytes[BLOCK_BYTES];
};

static shadow_block *spare_blocks; /* under checks_lock */
static size_t spare_count;

static shadow_block *take_block(void)
{
    LOCKED(&checks_lock);
    shadow_block *taken = spare_blocks;
    if (!taken)
        return malloc(sizeof *taken);
    spare_blocks = taken->next;
    spare_count--;
    return taken;
}

void *shadow_allocate(checker *in, size_t bytes)
{
    bytes = (bytes + sizeof(max_align_t) - 1) / sizeof(max_align_t) * sizeof(max_align_t);
    if (!in->shadow_memory || in->shadow_memory->used + bytes > BLOCK_BYTES) {
        shadow_block *added = take_block();
        if (!added) {
            lack_memory(in);
            return NULL;
        }
        added->next = in->shadow_memory;
        added->used = 0;
        in->shadow_memory = added;
    }
    in->allowance -= (int64_t)(bytes / BYTES_PER_ACCESS);
    in->shadow_memory->used += bytes;
    return memset(in->shadow_memory->bytes + in->shadow_memory->used - bytes, 0, bytes);
}

void shadow_free(checker *in)
{
    hash_index_free(&in->span_index);
    list_free(&in->spans);
    LOCKED(&checks_lock);
    for (shadow_block *each; (each = in->shadow_memory);) {
        in->shadow_memory = each->next;
        if (spare_count == MAX_SPARE_BLOCKS) {
            free(each);
        } else {
            each->next = spare_blocks;
            spare_blocks = each;
            spare_count++;
        }
    }
}

static uint64_t hash_of(const char *address)
{
    return hash_mix(0, (uintptr_t)address / SPAN_BYTES);
}

static bool span_holds(const void *item, const void *address)
{
    return range_holds(((const span *)item)->range, address);
}

span *span_find(const checker *in, const char *address)
{
    return hash_index_find(&in->span_index, hash_of(address), span_holds, address);
}

span *span_add(checker *in, const char *address, const span *whole)
{
    size_t before = min_of((uintptr_t)address % SPAN_BYTES, (size_t)(address - whole->range.start));
    size_t after = min_of(SPAN_BYTES - (uintptr_t)address % SPAN_BYTES,
                          (size_t)(whole->range.start + whole->range.bytes - address));
    span *added = shadow_allocate(in, sizeof *added);
    if (!added || !hash_index_add(&in->span_index, hash_of(address), added) ||
        (whole->space != SPACE_PRIVATE && !LIST_ADD(&in->spans, added))) {
        lack_memory(in);
        return NULL;
    }
    *added = *whole;
    added->range = (byte_range){.start = address - before, .bytes = before + after};
    added->cell_shift = (unsigned)__builtin_ctz(WIDEST_CELL);
    added->written = whole->allocation_written;
    if (added->written == WRITTEN_SOME)
        added->written = allocations_written(added->range.start, added->range.bytes);
    return added;
}

bool span_prepare(checker *in, span *which, plane_id plane, unsigned shift)
{
    span split = *which;
    split.cell_shift = (unsigned)min_of(shift, which->cell_shift);
    unsigned finer = which->cell_shift - split.cell_shift;
    for (plane_id each = 0; each < PLANES; each++) {
        const access_record *old = which->planes[each];
        if (old ? finer == 0 : each != plane)
            continue;
        if (!(split.planes[each] = shadow_allocate(in, cell_count(&split) * sizeof(access_record))))
            return false;
        for (size_t i = 0; old && i < cell_count(&split); i++)
            split.planes[each][i] = old[i >> finer];
    }
    *which = split;
    return true;
}

static int compare_spans(const void *first, const void *second)
{
    const span *a = *(const span *const *)first, *b = *(const span *const *)second;
    ORDER_BY((uintptr_t)a->range.start, (uintptr_t)b->range.start);
    return 0;
}

static access_type type_of(const access_site *site)
{
    if (site->bits & RECORD_STRONG || site->precedes_atomic)
        return ACCESS_ATOMIC;
    return is_load(site->does) ? ACCESS_READ : ACCESS_WRITE;
}

/* A flag is volatile, or stored or polled atomically. A counter that is only added to is none. */
static bool is_flag(const checker *in, const access_site *site)
{
    return site->bits & RECORD_VOLATILE || site->does == ATOMIC_STORE ||
           (site->bits & RECORD_STRONG && in->polls);
}

static void add_runs(footprint *out, checker *in, const span *of, plane_id plane)
{
    const access_record *cells = of->planes[plane];
    const char *origin = of->range.start - (uintptr_t)of->range.start % WIDEST_CELL;
    for (size_t first = 0, end, count = cell_count(of); first < count; first = end) {
        end = first + 1;
        if (!cells[first])
            continue;
        while (end < count && cells[end] && (cells[end] ^ cells[first]) % MAX_SITES == 0)
            end++;
        const access_site *site = site_of(in, cells[first]);
        touched_range run = {.start = origin + (first << of->cell_shift),
                             .bytes = (end - first) << of->cell_shift,
                             .access = type_of(site),
                             .memory = of->kind};
        footprint_add(out, run);
        out->may_poll |= in->polls && site->bits & RECORD_STRONG;
        out->talks_to_host |= of->kind != MEMORY_DEVICE && is_flag(in, site);
        if (plane != PLANE_LOADS && of->written != WRITTEN_ALL)
            allocations_mark_written(run.start, run.bytes);
    }
}

void shadow_add_footprint(footprint *out, checker *in)
{
    LIST_SORT(&in->spans, compare_spans);
    for (plane_id plane = 0; plane < PLANES; plane++)
        for (span **each = in->spans.items; each < LIST_END(&in->spans); each++) {
            out->is_complete &= (*each)->space != SPACE_HEAP;
            if ((*each)->space == SPACE_GLOBAL && (*each)->planes[plane])
                add_runs(out, in, *each, plane);
        }
}
