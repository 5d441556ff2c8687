/* Assertions for tests: a block makes no transfers, or no more than so many. */
#ifndef FERRY_ASSERTION_H
#define FERRY_ASSERTION_H

#include <ferry/context.h>
#include <ferry/ledger.h>

/** The transfers that an assertion allows. All zero except `size`, like a NULL limit, means no copies at all,
 * with waits allowed. */
typedef struct {
    size_t size;        /**< sizeof(ferry_transfer_limit) */
    ferry_kinds kinds;  /**< the kinds counted; by default FERRY_ALL_COPIES. Add FERRY_WAIT for waits */
    bool this_thread;   /**< count only the thread that begins the assertion */
    uint64_t max_count; /**< if only one of the two maxima is set, the other is unlimited */
    uint64_t max_bytes;
    ferry_exemption exempt;
} ferry_transfer_limit;

typedef struct ferry_assertion ferry_assertion;

/** Start counting. `ctx` is the context under test: on the host backend, where the assertion could not
 *  fail, the result is FERRY_ERR_UNAVAILABLE, saying to run on `sim`. On a GPU it calls ferry_watch_foreign,
 * and fails if that does, unless the limit exempts FERRY_REASON_FOREIGN. */
FERRY_API ferry_status ferry_assertion_begin(ferry_assertion **out, const ferry_context *ctx,
                                             const ferry_transfer_limit *limit);

/** Check and free the assertion. Over the limit, print the offending rows to stderr and return
 * FERRY_ERR_FORBIDDEN. If the block had traffic that Ferry cannot count, return FERRY_ERR_UNAVAILABLE. NULL,
 * which a failed begin leaves, fails too. */
FERRY_API ferry_status ferry_assertion_end(ferry_assertion *assertion);

/** Declarations that hold the rest of their block to a limit, and fail as FERRY_CHECK does, by exiting. In a
 * test framework, pass the two calls above to the framework's assertions. */
#define FERRY_ASSERT_NO_TRANSFERS(ctx) FERRY_ASSERT_TRANSFERS(ctx, NULL)
#define FERRY_ASSERT_TRANSFERS(...)                                       \
    FERRY_SCOPED_(ferry_assertion_leave_, const ferry_assertion_scope_) = \
        ferry_assertion_enter_(FERRY_SITE, __VA_ARGS__)

typedef struct {
    ferry_site site;
    ferry_assertion *assertion;
} ferry_assertion_scope_;

static inline ferry_assertion_scope_ ferry_assertion_enter_(ferry_site site, const ferry_context *ctx,
                                                            const ferry_transfer_limit *limit)
{
    ferry_assertion_scope_ scope = {site, NULL};
    ferry_check_(site, ferry_assertion_begin(&scope.assertion, ctx, limit));
    return scope;
}

static inline void ferry_assertion_leave_(const ferry_assertion_scope_ *scope)
{
    ferry_check_(scope->site, ferry_assertion_end(scope->assertion));
}

#endif
