/* Sorting on the host: a parallel, stable radix sort, least significant digit first (LSD).
 *
 * Each key becomes a record of its code and one value. The OR and the AND of all codes show the range of bits
 * in which they differ, and only that is cut into digits, of equal width. Each digit takes one counting sort:
 * every thread makes a histogram of its part of the records, an exclusive scan over (digit, thread) turns the
 * counts into offsets, and every thread moves its records there in order, which keeps the sort stable. */
#include "host/kernels.h"

#include <string.h>

enum { MAX_DIGIT_BITS = 11, BUCKETS = 1 << MAX_DIGIT_BITS };

typedef struct {
    uint64_t code, value;
} record;

/** The state of one thread's part of the rows. */
typedef struct {
    int64_t offsets[BUCKETS];           /* the histogram, and then the next offset for each digit */
    uint64_t or_of_codes, and_of_codes; /* the OR and the AND of the part's codes */
    bool has_bad_key;
} part_state;

typedef struct {
    const kernel_call *call;
    int64_t length;
    int parts;
    record *from, *to;
    part_state *states;
    int shift, digit_bits;
} sorter;

size_t host_sort_workspace(const sort_call *call)
{
    return 2 * (size_t)call->size.rows * sizeof(record) +
           (size_t)host_threads(call->size.rows) * sizeof(part_state);
}

static void for_each_part(void (*body)(const sorter *, part_state *, range), const sorter *sort)
{
#pragma omp parallel for if (sort->parts > 1)
    for (int part = 0; part < sort->parts; part++)
        body(sort, &sort->states[part], host_share(sort->length, part, sort->parts));
}

BODY void encode_keys(ferry_dtype type, const sorter *sort, part_state *state, range part)
{
    const sort_call call = sort->call->sort;
    record *records = sort->from;
    uint64_t or_of_codes = 0, and_of_codes = UINT64_MAX;
    for (int64_t i = part.first; i < part.last; i++) {
        uint64_t code = key_code(type, &call, i);
        records[i] =
            (record){.code = code,
                     .value = call.payload ? load_integer(call.payload_type, call.payload, i) : (uint64_t)i};
        or_of_codes |= code;
        and_of_codes &= code;
        if (call.limit && code >= call.limit) {
            report_fault(sort->call->faults, FAULT_KEY, is_signed(type), code, call.limit);
            state->has_bad_key = true;
        }
    }
    state->or_of_codes = or_of_codes;
    state->and_of_codes = and_of_codes;
}

static void encode(const sorter *sort, part_state *state, range part)
{
    state->has_bad_key = false;
    FOR_TYPE(NUMBERS, sort->call->type, encode_keys, sort, state, part)
}

static void count_digits(const sorter *sort, part_state *state, range part)
{
    const record *from = sort->from;
    int shift = sort->shift;
    uint64_t mask = (UINT64_C(1) << sort->digit_bits) - 1;
    memset(state->offsets, 0, sizeof(int64_t) << sort->digit_bits);
    for (int64_t i = part.first; i < part.last; i++)
        state->offsets[from[i].code >> shift & mask]++;
}

static void distribute(const sorter *sort, part_state *state, range part)
{
    const record *from = sort->from;
    record *to = sort->to;
    int shift = sort->shift;
    uint64_t mask = (UINT64_C(1) << sort->digit_bits) - 1;
    for (int64_t i = part.first; i < part.last; i++) {
        record *place = &to[state->offsets[from[i].code >> shift & mask]++];
        __builtin_prefetch((char *)place + 64, 1); /* too many streams for the hardware prefetcher */
        *place = from[i];
    }
}

static void sort_by_digit(sorter *sort)
{
    for_each_part(count_digits, sort);
    int64_t place = 0;
    for (int digit = 0; digit < 1 << sort->digit_bits; digit++)
        for (int part = 0; part < sort->parts; part++) {
            int64_t count = sort->states[part].offsets[digit];
            sort->states[part].offsets[digit] = place;
            place += count;
        }
    for_each_part(distribute, sort);
    record *sorted = sort->to;
    sort->to = sort->from;
    sort->from = sorted;
}

BODY void decode_keys(ferry_dtype type, const sorter *sort, range part)
{
    const sort_call call = sort->call->sort;
    const record *records = sort->from;
    for (int64_t i = part.first; i < part.last; i++) {
        store_key(type, &call, i, records[i].code);
        if (call.payload)
            store_integer(call.payload_type, call.payload, i, records[i].value);
        else if (call.order)
            call.order[i] = (int64_t)records[i].value;
    }
}

static void decode(const sorter *sort, part_state *state, range part)
{
    (void)state;
    FOR_TYPE(NUMBERS, sort->call->type, decode_keys, sort, part)
}

void host_sort(const kernel_call *call)
{
    int64_t rows = call->sort.size.rows;
    record *records = call->workspace;
    sorter sort = {.call = call,
                   .length = live_rows(call->sort.size),
                   .from = records,
                   .to = records + rows,
                   .states = (part_state *)(records + 2 * rows)};
    sort.parts = (int)min64(
        host_threads(sort.length),
        (int64_t)((call->workspace_bytes - 2 * (size_t)rows * sizeof(record)) / sizeof(part_state)));
    for_each_part(encode, &sort);
    uint64_t or_of_codes = 0, and_of_codes = UINT64_MAX;
    bool has_bad_key = false;
    for (int part = 0; part < sort.parts; part++) {
        or_of_codes |= sort.states[part].or_of_codes;
        and_of_codes &= sort.states[part].and_of_codes;
        has_bad_key |= sort.states[part].has_bad_key;
    }
    uint64_t differing = has_bad_key ? 0 : or_of_codes & ~and_of_codes;
    if (differing) {
        int first = __builtin_ctzll(differing), last = 64 - __builtin_clzll(differing);
        int max_digit_bits = sort.length < BUCKETS ? 8 : MAX_DIGIT_BITS;
        sort.digit_bits = (int)divide_up(last - first, divide_up(last - first, max_digit_bits));
        for (sort.shift = first; sort.shift < last; sort.shift += sort.digit_bits)
            sort_by_digit(&sort);
    }
    for_each_part(decode, &sort);
    for (int64_t i = sort.length; call->sort.order && i < rows; i++)
        call->sort.order[i] = i;
}
