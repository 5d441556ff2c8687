/* Runs the finder of loops on made-up calls, for tests/profile/analysis/values.c. Each argument is "CALLS
 * TIMES", for so many times these calls: a letter is a kernel, and a digit a row.
 *
 * The rows 1 and 2 are downloads, 3 is an upload and 4 a wait. It prints "steps STEPS", and for each row
 * "ROW: STEPS of LOOP_STEPS, ITERATIONS iterations, for copies COUNT". */
#include "profile/analysis/order.h"

#include <inttypes.h>
#include <stdio.h>

enum { ROWS = 4 };

static ledger_entry rows[ROWS];

static ledger_entry entry_at(int line, ferry_kinds kind)
{
    const ferry_site *site = site_find("made_up.c", "main", line);
    return (ledger_entry){
        .site = site, .callers = call_stack_of_site(site), .kind = kind, .reason = FERRY_REASON_USER};
}

static void add_calls(const char *calls, uint64_t times)
{
    for (uint64_t i = 0; i < times; i++)
        for (const char *call = calls; *call != ' '; call++) {
            if (*call >= 'a') {
                ledger_entry launch = entry_at(*call, KIND_LAUNCH);
                history_add(&launch, (uint64_t)*call, false);
            } else {
                history_add(&rows[*call - '1'], 0, false);
                rows[*call - '1'].count++;
            }
        }
}

int main(int count, char **arguments)
{
    static const ferry_kinds kinds[ROWS] = {FERRY_TO_HOST, FERRY_TO_HOST, FERRY_TO_DEVICE, FERRY_WAIT};
    for (int i = 0; i < ROWS; i++) {
        rows[i] = entry_at(i + 1, kinds[i]);
        rows[i].number = (row_number)i + 1;
    }
    for (int i = 1; i < count; i++)
        add_calls(arguments[i], strtoull(strchr(arguments[i], ' '), NULL, 10));
    ledger_snapshot snapshot = {.stacks = {.items = rows, .count = ROWS}};
    if (lines_add_facts(&snapshot) != FERRY_OK)
        return 1;
    printf("steps %" PRIu64 "\n", snapshot.step.steps);
    for (int i = 0; i < ROWS; i++) {
        const transfer_facts *facts = &rows[i].facts;
        printf("%d: %" PRIu64 " of %" PRIu64 ", %" PRIu64 " iterations, for copies %" PRIu64 "\n", i + 1,
               facts->steps, facts->loop_steps, facts->iterations, facts->for_copies);
    }
    return 0;
}
