/* Recording a transfer in the process's totals and in every running counter, and the calls of
 * <ferry/ledger.h> that read counters. */
#include "profile/transfer/counters.h"

#include "base/clock.h"
#include "base/versioned_struct.h"
#include "profile/analysis/timeline.h"
#include "profile/analysis/waste.h"
#include "profile/check/budget_check.h"
#include "profile/ledger/forked.h"
#include "profile/ledger/live_blocks.h"
#include "profile/ledger/state.h"
#include "profile/ledger/wrappers.h"
#include "profile/region/registry.h"
#include "profile/transfer/call_history.h"

#include <stdlib.h>

struct ferry_counter {
    ferry_counter *next; /* among the running ones */
    ferry_counter_options options;
    uint64_t thread;
    uint64_t counts[KIND_COUNT + 1], bytes[KIND_COUNT + 1]; /* with KIND_ALLOCATION */
    uint64_t unlisted;
    tally totals;
};

static ferry_counter process; /* always running, and the head of the list */

static row_number count_everywhere(const ledger_entry *entry)
{
    int kind = __builtin_ctz(entry->kind);
    if (finds_waste)
        waste_count(entry);
    if (is_forked_child && profile_is_recording())
        forked_record(entry);
    for (ferry_counter *counter = profile_is_recording() ? &process : process.next; counter;
         counter = counter->next) {
        if ((counter->thread && counter->thread != ledger_thread()) ||
            is_exempt(entry, &counter->options.exempt) ||
            ((entry->kind == KIND_ALLOCATION || entry->reason == FERRY_REASON_PINNED) && counter != &process))
            continue;
        counter->counts[kind]++;
        counter->bytes[kind] += entry->bytes;
        counter->unlisted += !tally_add(&counter->totals, entry);
    }
    return profile_is_recording() && process.totals.latest ? process.totals.latest->number : 0;
}

row_number ledger_record(const ledger_entry *entry)
{
    history_note_transfer(entry, false);
    LOCKED(&ledger_lock);
    budget_charge(entry);
    return count_everywhere(entry);
}

void ledger_record_late(const ledger_entry *entry)
{
    history_note_transfer(entry, true);
    LOCKED(&ledger_lock);
    budget_charge_outside(entry);
    (void)count_everywhere(entry);
}

ferry_status ledger_take_snapshot(ledger_snapshot *out, const ferry_counter *counter)
{
    counter = counter ? counter : &process;
    LOCKED(&ledger_lock);
    *out = (ledger_snapshot){
        .unlisted = counter->unlisted,
        .host_only = ledger_saw_backend() &&
                     (!ledger_saw_device() || counter->counts[__builtin_ctz(FERRY_HOST_COPY)] > 0)};
    for (int i = 0; i < KIND_COUNT; i++)
        out->host_only &= 1U << i == FERRY_HOST_COPY || counter->counts[i] == 0;
    TRY(tally_sorted(&out->stacks, &counter->totals, clock_tick_ns()));
    TRY(transfer_rows_skip_wrappers(&out->stacks));
    if (counter == &process) {
        TRY(live_blocks_count(&out->stacks));
        TRY(lines_add_facts(out));
    }
    out->has_lost_times = counter == &process && timeline_has_times();
    out->has_steps = counter == &process && keeps_history;
    return snapshot_join_callers(out);
}

static void clear(ferry_counter *counter)
{
    if (counter == &process) {
        history_reset();
        timeline_reset();
        live_blocks_forget_rows();
    }
    tally_free(&counter->totals);
    *counter = (ferry_counter){.next = counter->next, .options = counter->options, .thread = counter->thread};
}

void ledger_adopt(const ledger_entry *row)
{
    LOCKED(&ledger_lock);
    process.counts[__builtin_ctz(row->kind)] += row->count;
    process.bytes[__builtin_ctz(row->kind)] += row->bytes;
    process.unlisted += tally_add(&process.totals, row) ? 0 : row->count;
}

void ledger_reset(void)
{
    ferry_counter_reset(&process);
}

void ledger_after_fork(void)
{
    clear(&process);
    history_after_fork();
}

ferry_status ferry_count_transfers_with(ferry_counter **out, const ferry_counter_options *given)
{
    REQUIRE_OUTPUT(out, "counter");
    ferry_counter_options options;
    TRY(versioned_struct_read(&options, sizeof options, given));
    TRY(exemption_check(&options.exempt));
    ferry_counter *counter = malloc(sizeof *counter);
    REQUIRE_MEMORY(counter);
    LOCKED(&ledger_lock);
    *counter = (ferry_counter){
        .next = process.next, .options = options, .thread = options.this_thread ? ledger_thread() : 0};
    *out = process.next = counter;
    return FERRY_OK;
}

ferry_status ferry_count_transfers(ferry_counter **out)
{
    return ferry_count_transfers_with(out, NULL);
}

void ferry_counter_stop(ferry_counter *counter)
{
    LOCKED(&ledger_lock);
    for (ferry_counter *before = &process; counter && before; before = before->next)
        if (before->next == counter)
            before->next = counter->next;
}

void ferry_counter_reset(ferry_counter *counter)
{
    LOCKED(&ledger_lock);
    if (counter)
        clear(counter);
}

void ferry_counter_free(ferry_counter *counter)
{
    if (!counter)
        return;
    ferry_counter_stop(counter);
    tally_free(&counter->totals);
    free(counter);
}

static uint64_t sum_of_kinds(const uint64_t by_kind[KIND_COUNT], ferry_kinds kinds)
{
    uint64_t sum = 0;
    LOCKED(&ledger_lock);
    for (int i = 0; i < KIND_COUNT; i++)
        sum += kinds >> i & 1 ? by_kind[i] : 0;
    return sum;
}

uint64_t ferry_counter_count(const ferry_counter *counter, ferry_kinds kinds)
{
    return counter ? sum_of_kinds(counter->counts, kinds) : 0;
}

uint64_t ferry_counter_bytes(const ferry_counter *counter, ferry_kinds kinds)
{
    return counter ? sum_of_kinds(counter->bytes, kinds) : 0;
}

size_t ferry_counter_rows(const ferry_counter *counter)
{
    LOCKED(&ledger_lock);
    return counter ? counter->totals.rows.count : 0;
}

ferry_status ferry_counter_row(ferry_transfer_row *out, const ferry_counter *counter, size_t index)
{
    REQUIRE(counter, "the counter is NULL");
    double tick = clock_tick_ns();
    LOCKED(&ledger_lock);
    size_t count = counter->totals.rows.count;
    REQUIRE(index < count, "there is no row %zu: the counter has %zu", index, count);
    const ledger_entry *entry = counter->totals.rows.items[index];
    ferry_transfer_row row = {.kind = entry->kind,
                              .reason = entry->reason,
                              .count = entry->count,
                              .bytes = entry->bytes,
                              .waited = (double)entry->waited_ticks * tick * 1e-9,
                              .site = *entry->site,
                              .region = entry->path ? entry->path->region->name : NULL,
                              .may_block = entry->may_block};
    return versioned_struct_write(out, &row, sizeof row);
}
