/* Checks the predicted savings against a simulated GPU with one stream, for tests/profile/analysis/savings.c.
 *
 * It makes up time steps, and runs each with a timer's overheads to get the timeline. The true saving of a
 * line comes from two more runs without the timer: one with the line and one without. It prints each
 * prediction that is wrong, and then their number. The clock is never started, so a tick is a nanosecond.
 *
 * Usage: savings SEED PROGRAMS STEPS */
#include "profile/analysis/timeline.h"

#include <math.h>
#include <stdio.h>

enum { OPERATIONS = 8, COPY_BYTES = 8 };
enum { CALL_NS = 2500, LATENCY_NS = 5000, GAP_NS = 1000, WAKING_NS = 3000, UNWINDING_NS = 700 };

static const timing_overheads timer = {.launch = 1500,
                                       .copy_call = 1200,
                                       .kernel = 600,
                                       .copy = 900,
                                       .wait = 800,
                                       .copy_wait = 400,
                                       .kernel_gap = GAP_NS};

/* What the timer adds to a wait, beyond what its calibration has found. */
static double unmeasured_ns;

typedef struct {
    enum { KERNEL, HOST_WORK, WAIT, QUEUED_COPY, BLOCKING_COPY, STAGED_UPLOAD, KINDS } kind;
    uint64_t ns;
} operation;

typedef struct {
    bool is_timed;
    uint64_t host, device; /* until when each is busy */
    uint64_t calls;
} machine;

static uint64_t added(const machine *on, double overhead)
{
    return on->is_timed ? (uint64_t)overhead : 0;
}

static device_span queue_work(machine *on, uint64_t ns, double to_call, double to_work)
{
    device_span work = {.launched = on->host};
    on->host += added(on, to_call);
    work.start = on->host + LATENCY_NS > on->device + GAP_NS ? on->host + LATENCY_NS : on->device + GAP_NS;
    on->device = work.end = work.start + ns + added(on, to_work);
    on->host += CALL_NS;
    return work;
}

static void wait_for_device(machine *on, double overhead)
{
    on->host = on->host < on->device ? on->device + added(on, overhead + unmeasured_ns) : on->host;
    on->host += WAKING_NS;
}

static void transfer(machine *on, operation call, row_number row)
{
    on->host += added(on, UNWINDING_NS);
    timeline_span span = {.start = (int64_t)on->host, .own_before = UNWINDING_NS, .row = row};
    device_span copy = {0};
    if (call.kind == STAGED_UPLOAD) {
        on->host += added(on, timer.copy_call);
        on->host = on->host < on->device ? on->device : on->host;
        copy = queue_work(on, call.ns, 0, timer.copy);
        copy.launched = (uint64_t)span.start;
        span.kind = SPAN_STAGING_CALL;
    } else if (call.kind != WAIT) {
        copy = queue_work(on, call.ns, timer.copy_call, timer.copy);
    }
    if (call.kind == WAIT || call.kind == BLOCKING_COPY) {
        wait_for_device(on, call.kind == WAIT ? timer.wait : timer.copy_wait);
        span.kind = SPAN_BLOCKING_CALL;
    }
    if (!on->is_timed)
        return;
    span.end = (int64_t)on->host;
    timeline_note_work(++on->calls);
    timeline_add_call(span, call.kind == WAIT ? 0 : COPY_BYTES);
    if (call.kind != WAIT)
        timeline_add_copy((copy_id){.work = on->calls, .bytes = COPY_BYTES}, copy);
}

/* An operation's row is its place in the step, from 1. The last row is that of the wait after the loop. */
static uint64_t run(const operation *step, int steps, row_number left_out, bool is_timed)
{
    machine on = {.is_timed = is_timed, .host = 1};
    for (int i = 0; i < steps; i++)
        for (row_number row = 1; row <= OPERATIONS; row++) {
            operation next = step[row - 1];
            if (next.kind == HOST_WORK) {
                on.host += next.ns;
            } else if (next.kind == KERNEL) {
                device_span kernel = queue_work(&on, next.ns, timer.launch, timer.kernel);
                if (is_timed)
                    timeline_add_kernel(kernel);
            } else if (row != left_out) {
                transfer(&on, next, row);
            }
        }
    transfer(&on, (operation){.kind = WAIT}, OPERATIONS + 1);
    return on.host;
}

/* Right is within 15%, or for a small saving within 2 us a step. */
static int count_wrong(const operation *step, int steps, int program)
{
    static const ferry_site sites[OPERATIONS + 1];
    ledger_entry rows[OPERATIONS + 1];
    for (row_number i = 0; i <= OPERATIONS; i++)
        rows[i] = (ledger_entry){
            .site = &sites[i], .kind = FERRY_TO_HOST, .number = i + 1, .count = (uint64_t)steps};
    timeline_reset();
    (void)run(step, steps, 0, true);
    if (lines_add_facts(&(ledger_snapshot){.stacks = {.items = rows, .count = OPERATIONS + 1}}) != FERRY_OK)
        return OPERATIONS;
    int wrong = 0;
    for (row_number i = 0; i < OPERATIONS; i++) {
        double saved = (double)(run(step, steps, 0, false) - run(step, steps, i + 1, false)),
               predicted = (double)rows[i].facts.lost_ns;
        if (fabs(predicted - saved) <= fmax(0.15 * saved, 2000.0 * steps))
            continue;
        printf("program %d, operation %u: saves %.0f ns a step, predicted %.0f\n", program, i, saved / steps,
               predicted / steps);
        wrong++;
    }
    return wrong;
}

int main(int count, char **arguments)
{
    if (count != 4)
        return EXIT_FAILURE;
    srand48(strtol(arguments[1], NULL, 10));
    timeline_add_overheads(&timer);
    int wrong = 0;
    for (int program = 0; program < strtol(arguments[2], NULL, 10); program++) {
        operation step[OPERATIONS];
        for (int i = 0; i < OPERATIONS; i++) {
            step[i].kind = i == 0 || lrand48() % 2 ? KERNEL : lrand48() % KINDS;
            step[i].ns = 1000U << lrand48() % 7;
        }
        wrong += count_wrong(step, (int)strtol(arguments[3], NULL, 10), program);
    }
    /* Then only the round trip of an untimed wait tells how much is the timer's. */
    unmeasured_ns = 5000;
    timeline_add_overheads(&(timing_overheads){.round_trip = WAKING_NS + LATENCY_NS - GAP_NS});
    wrong += count_wrong((operation[OPERATIONS]){{KERNEL, 50000}, {WAIT}, {KERNEL, 9000}}, 50, -1);
    printf("%d wrong\n", wrong);
    return EXIT_SUCCESS;
}
