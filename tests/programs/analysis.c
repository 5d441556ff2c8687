/* Runs the analysis of loops on made-up events, for tests/profile/analysis/values.c. Each argument is one
 * event:
 *
 *   "order EVENTS TIMES"          so many times these events: a letter is a kernel, and a digit a row
 *
 * The rows 1 and 2 are downloads, 3 is an upload and 4 a wait. For each it prints "ROW: STEPS of LOOP_STEPS,
 * for copies COUNT". */
#include "profile/analysis/order.h"

#include <inttypes.h>
#include <stdio.h>

enum { ROWS = 4 };

static const ferry_site sites[ROWS];
static const char kernels['z' - 'a' + 1];
static ledger_entry rows[ROWS];

static void add_order(const char *events, uint64_t times)
{
    for (uint64_t i = 0; i < times; i++)
        for (const char *event = events; *event != ' '; event++) {
            if (*event >= 'a') {
                order_note_launch(&kernels[*event - 'a']);
            } else {
                order_note_transfer((row_number)(*event - '0'));
                rows[*event - '1'].count++;
            }
        }
}

static void add_event(char *event)
{
    if (strncmp(event, "order", 5) == 0)
        add_order(strchr(event, ' ') + 1, strtoull(strrchr(event, ' '), NULL, 10));
}

int main(int count, char **events)
{
    static const ferry_kinds kinds[ROWS] = {FERRY_TO_HOST, FERRY_TO_HOST, FERRY_TO_DEVICE, FERRY_WAIT};
    for (row_number i = 0; i < ROWS; i++)
        rows[i] =
            (ledger_entry){.site = &sites[i], .kind = kinds[i], .reason = FERRY_REASON_USER, .number = i + 1};
    keeps_order = true;
    for (int i = 1; i < count; i++)
        add_event(events[i]);
    if (lines_add_facts(&(transfer_rows){.items = rows, .count = ROWS}) != FERRY_OK)
        return 1;
    for (int i = 0; i < ROWS; i++) {
        const transfer_facts *facts = &rows[i].facts;
        printf("%d: %" PRIu64 " of %" PRIu64 ", for copies %" PRIu64 "\n", i + 1, facts->steps,
               facts->loop_steps, facts->for_copies);
    }
    return 0;
}
