/* Transfer assertions: a counter that runs over a block of a test, and is then compared with a limit. */
#include "base/versioned_struct.h"
#include "device/context/context.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/print.h"
#include "profile/transfer/counters.h"

#include <ferry/assertion.h>
#include <ferry/profile.h>
#include <inttypes.h>
#include <stdlib.h>

struct ferry_assertion {
    ferry_transfer_limit limit;
    ferry_counter *counter;
    uint64_t blind_spots_before;
};

ferry_status ferry_assertion_begin(ferry_assertion **out, const ferry_context *ctx,
                                   const ferry_transfer_limit *given)
{
    REQUIRE_OUTPUT(out, "assertion");
    REQUIRE(ctx, "the context is NULL");
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, ctx->backend->is_device,
               "the host backend has no transfers, so this assertion would prove nothing: run with "
               "FERRY_BACKEND=sim");
    ferry_transfer_limit limit;
    TRY(versioned_struct_read(&limit, sizeof limit, given));
    REQUIRE(!(limit.kinds & ~(ferry_kinds)ALL_KINDS), "%#x is not one or more kinds of transfer",
            limit.kinds);
    limit.kinds = limit.kinds ? limit.kinds : FERRY_ALL_COPIES;
    if (ctx->backend->is_gpu && !(limit.exempt.reasons & FERRY_REASON_FOREIGN))
        REQUIRE_OR(FERRY_ERR_UNAVAILABLE, ferry_watch_foreign() == FERRY_OK,
                   "this assertion would miss the copies that bypass Ferry, unless its limit exempts "
                   "FERRY_REASON_FOREIGN: %s",
                   ferry_last_error());
    ferry_counter *counter;
    TRY(ferry_count_transfers_with(&counter, &(ferry_counter_options){.size = sizeof(ferry_counter_options),
                                                                      .this_thread = limit.this_thread,
                                                                      .exempt = limit.exempt}));
    *out = malloc(sizeof **out);
    if (!*out) {
        ferry_counter_free(counter);
        return OUT_OF_MEMORY();
    }
    **out = (ferry_assertion){.limit = limit, .counter = counter, .blind_spots_before = blind_spot_calls()};
    return FERRY_OK;
}

/* Drop the rows of other kinds. */
static void keep_rows(transfer_rows *rows, ferry_kinds kinds)
{
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].kind & kinds)
            rows->items[kept++] = rows->items[i];
    rows->count = kept;
}

static void describe_limit(text *out, const ferry_transfer_limit *limit)
{
    text_add(out, limit->max_count || limit->max_bytes ? "at most " : "none");
    if (limit->max_count)
        text_add(out, "%" PRIu64 "%s", limit->max_count, limit->max_bytes ? " and " : "");
    if (limit->max_bytes)
        text_add(out, "%" PRIu64 " bytes", limit->max_bytes);
}

static ferry_status judge(const ferry_transfer_limit *limit, const ferry_counter *counter)
{
    uint64_t count = ferry_counter_count(counter, limit->kinds),
             bytes = ferry_counter_bytes(counter, limit->kinds);
    bool counts = limit->max_count || !limit->max_bytes;
    if (!(counts && count > limit->max_count) && !(limit->max_bytes && bytes > limit->max_bytes))
        return FERRY_OK;
    SCOPED(ledger_snapshot_free) ledger_snapshot snapshot = {0};
    TRY(ledger_take_snapshot(&snapshot, counter));
    keep_rows(&snapshot.rows, limit->kinds);
    SCOPED_TEXT(verdict);
    text_add(&verdict, "%" PRIu64 " transfer%s of %" PRIu64 " bytes, where the assertion allows ", count,
             plural(count), bytes);
    describe_limit(&verdict, limit);
    SCOPED_TEXT(report);
    text_add(&report, "ferry: %s:\n", text_string(&verdict));
    transfer_rows_print(&report, &snapshot.rows, SIZE_MAX);
    (void)text_write(&report, stderr);
    if (snapshot.rows.count > 0)
        text_add(&verdict, "; the largest is at %s:%d", snapshot.rows.items[0].site->file,
                 snapshot.rows.items[0].site->line);
    return FAIL(FERRY_ERR_FORBIDDEN, "%s", text_string(&verdict));
}

static ferry_status fail_as_unchecked(void)
{
    SCOPED_TEXT(unseen);
    describe_blind_spots(&unseen);
    (void)text_write(&unseen, stderr);
    return FAIL(FERRY_ERR_UNAVAILABLE,
                "the assertion could not be checked: Ferry did not see all of its block");
}

ferry_status ferry_assertion_end(ferry_assertion *assertion)
{
    REQUIRE(assertion,
            "the assertion never began; on the host backend it cannot, so run with FERRY_BACKEND=sim");
    ferry_counter_stop(assertion->counter);
    ferry_status status = judge(&assertion->limit, assertion->counter);
    if (status == FERRY_OK && blind_spot_calls() > assertion->blind_spots_before)
        status = fail_as_unchecked();
    ferry_counter_free(assertion->counter);
    free(assertion);
    return status;
}
