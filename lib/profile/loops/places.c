/* Reading a history: its places, which are the same in every process that has the same call path, their
 * series, and the calls whose order was kept. */
#include "profile/loops/parts.h"

typedef struct {
    const journal *history;
    run_loops *run;
    HASH_MAP(call_place *) by_record;
    HASH_MAP(series) by_series_record;
} history_reader;

static void reader_free(history_reader *in)
{
    hash_map_free(&in->by_record);
    hash_map_free(&in->by_series_record);
}

static const ferry_site *read_site(const journal *history, record_id id)
{
    const site_record *site = (const site_record *)journal_record(history, id);
    return site ? site_find(site->strings, site->strings + strlen(site->strings) + 1, site->line) : NULL;
}

static const call_stack *read_stack(const journal *history, const place_record *record)
{
    call_stack stack = {.count = record->count,
                        .may_wrap = record->may_wrap,
                        .unlisted = record->unlisted,
                        .is_library_work = record->is_library_work,
                        .without_lines = read_site(history, record->without_lines)};
    for (int i = 0; i < stack.count; i++)
        stack.frames[i] = read_site(history, record->frames[i]);
    const call_stack *interned = call_stack_intern(&stack);
    return interned ? interned : call_stack_of_site(stack.frames[0]);
}

static bool same_place(const void *item, const void *key)
{
    const call_place *a = item, *b = key;
    return entries_share_row(&a->entry, &b->entry) && a->entry.blocks == b->entry.blocks &&
           a->variant == b->variant && a->is_late == b->is_late;
}

static ferry_status read_place(call_place **out, history_reader *in, record_id id)
{
    call_place **known = HASH_MAP_FIND_NUMBER(&in->by_record, id);
    if (known) {
        *out = *known;
        return FERRY_OK;
    }
    const place_record *record = (const place_record *)journal_record(in->history, id);
    const call_stack *callers = read_stack(in->history, record);
    REQUIRE_MEMORY(callers);
    call_place key = {.entry = {.site = callers->frames[0],
                                .callers = callers,
                                .kind = record->kind,
                                .reason = record->reason,
                                .blocks = record->blocks},
                      .kernel = record->kernel,
                      .variant = record->variant,
                      .index = (uint32_t)in->run->places.count,
                      .frees = record->frees,
                      .is_late = record->is_late,
                      .first = UINT64_MAX};
    uint64_t hash = hash_mix(entry_hash(&key.entry), key.variant);
    if (!(*out = HASH_MAP_FIND(&in->run->places, hash, same_place, &key))) {
        REQUIRE_MEMORY(*out = HASH_MAP_ADD(&in->run->places, hash, 0));
        **out = key;
    }
    REQUIRE_MEMORY(known = HASH_MAP_ADD_NUMBER(&in->by_record, id));
    *known = *out;
    return FERRY_OK;
}

static ferry_status read_series(series_list *out, history_reader *in, const series_record *record)
{
    series read = {.thread = record->thread,
                   .is_main_thread = record->is_main_thread,
                   .first = record->first,
                   .last = record->last};
    TRY(read_place(&read.place, in, record->place));
    if (read.place->entry.count == 0)
        read.place->process = record->process;
    read.place->entry.count += record->count;
    read.place->entry.bytes += record->bytes;
    read.place->first = min_of(read.place->first, read.first);
    read.place->last = max_of(read.place->last, read.last);
    series *kept = HASH_MAP_ADD_NUMBER(&in->by_series_record, journal_id(in->history, &record->head));
    REQUIRE_MEMORY(kept && LIST_ADD(out, read));
    *kept = read;
    return FERRY_OK;
}

/* While the calls are sorted, `pass` is the thread and `step` the position in the log. */
static int by_thread_and_position(const void *left, const void *right)
{
    const ordered_call *a = left, *b = right;
    ORDER_BY(a->pass, b->pass);
    ORDER_BY(a->step, b->step);
    return 0;
}

typedef LIST(uint32_t) positions;

static void number_passes(call_list *calls, const positions *pauses)
{
    uint32_t pass = 0, thread = 0;
    size_t pauses_before = 0;
    for (ordered_call *call = calls->items; call < LIST_END(calls); call++) {
        size_t passed = PARTITION_POINT(i, 0, pauses->count, pauses->items[i] <= call->step);
        pass += call->pass != thread || passed != pauses_before;
        thread = call->pass;
        pauses_before = passed;
        call->pass = pass;
    }
}

static ferry_status read_calls(history_reader *in)
{
    SCOPED(list_free) positions pauses = {0};
    const history_header *log = &in->history->history;
    call_list *calls = &in->run->calls;
    bool is_sorted = true;
    for (uint32_t i = 0; i < min_of(log->logged, (uint64_t)LOG_BLOCKS * LOG_BLOCK_CALLS); i++) {
        const logged_call *block =
            (const logged_call *)journal_record(in->history, log->blocks[i / LOG_BLOCK_CALLS]);
        logged_call call = block ? block[i % LOG_BLOCK_CALLS] : (logged_call){0};
        REQUIRE_MEMORY(call.series % 2 == 0 || LIST_ADD(&pauses, i));
        const series *of = HASH_MAP_FIND_NUMBER(&in->by_series_record, call.series & ~1U);
        if (!of)
            continue;
        is_sorted &= calls->count == 0 || calls->items[calls->count - 1].pass <= of->thread;
        ordered_call read = {.place = of->place->index, .pass = of->thread, .bytes = call.bytes, .step = i};
        REQUIRE_MEMORY(LIST_ADD(calls, read));
    }
    if (!is_sorted)
        LIST_SORT(calls, by_thread_and_position);
    number_passes(calls, &pauses);
    return FERRY_OK;
}

static int by_thread_and_first_call(const void *left, const void *right)
{
    const series *a = left, *b = right;
    ORDER_BY(a->thread, b->thread);
    ORDER_BY(a->first, b->first);
    return 0;
}

ferry_status places_read(run_loops *run, series_list *by_thread, const journal *history, uint32_t process)
{
    SCOPED(reader_free) history_reader in = {.history = history, .run = run};
    FOR_RECORDS(series_record, record, history, RECORD_SERIES)
        if (record->count > 0 && (!process || record->process == process))
            TRY(read_series(by_thread, &in, record));
    LIST_SORT(by_thread, by_thread_and_first_call);
    return read_calls(&in);
}
