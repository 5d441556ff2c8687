/* Runs the analysis of loops and costs on made-up events, for tests/profile/analysis/values.c. The clock is
 * never started, so a tick is a nanosecond. Each argument is one event:
 *
 *   cupti, ferry                  that timer is in use
 *   "kernel START END LAUNCHED"
 *   "call ROW START END [BEFORE AFTER]"   with the times that Ferry itself spent around it
 *   "copy START END"              on the device, of the latest call
 *   "order EVENTS TIMES"          so many times these events: a letter is a kernel, and a digit a row
 *
 * The rows 1 and 2 are downloads, 3 is an upload and 4 a wait. For each it prints "ROW: lost NS", and
 * "ROW: STEPS of LOOP_STEPS, for copies COUNT". */
#include "profile/analysis/order.h"
#include "profile/analysis/timeline.h"

#include <inttypes.h>
#include <stdio.h>

enum { ROWS = 4, COPY_BYTES = 8 };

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
    uint64_t numbers[5];
    char *rest = strchrnul(event, ' ');
    if (strncmp(event, "order", 5) == 0)
        add_order(rest + 1, strtoull(strrchr(event, ' '), NULL, 10));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = strtoull(rest, &rest, 10);
    if (strcmp(event, "cupti") == 0 || strcmp(event, "ferry") == 0)
        timeline_start(*event == 'c' ? TIMED_BY_CUPTI : TIMED_BY_FERRY);
    if (strncmp(event, "kernel", 6) == 0)
        timeline_add_kernel((kernel_span){.start = numbers[0], .end = numbers[1], .launched = numbers[2]});
    if (strncmp(event, "copy", 4) == 0)
        timeline_add_copy((copy_id){.bytes = COPY_BYTES}, numbers[0], numbers[1]);
    if (strncmp(event, "call", 4) == 0) {
        rows[numbers[0] - 1].count++;
        rows[numbers[0] - 1].waited_ns += numbers[2] - numbers[1];
        timeline_add_call((transfer_span){.row = (row_number)numbers[0],
                                          .start = numbers[1],
                                          .end = numbers[2],
                                          .own_before = (uint32_t)numbers[3],
                                          .own_after = (uint32_t)numbers[4]},
                          COPY_BYTES);
    }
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
        printf("%d: lost %" PRIu64 "\n%d: %" PRIu64 " of %" PRIu64 ", for copies %" PRIu64 "\n", i + 1,
               facts->lost_ns, i + 1, facts->steps, facts->loop_steps, facts->for_copies);
    }
    return 0;
}
