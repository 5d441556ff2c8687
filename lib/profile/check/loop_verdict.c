/* A loop is judged by rates: what the run does for each step, against what the budget allows for each. Both
 * are turned into totals for a run of a fixed length, and then settled like any other section (balance.h).
 * Only the sums for each kind count, so names, lines and threads play no part. */
#include "profile/check/loop_verdict.h"

#include "profile/check/balance.h"
#include "profile/check/blame.h"

#include <inttypes.h>
#include <math.h>

/** The length of that run. Every period up to 16 divides it. */
enum { COMMON_STEPS = 720720 };

/** A mean may be so many times as high in a run of another length. */
enum { MEAN_HEADROOM = 2 };

/** Outside loops, a run fails if it adds more than the budget has there, plus these. */
enum { SMALL_COUNT = 32, SMALL_BYTES = 1 << 20 };

/** How a section of the run compares with the recorded one. */
typedef struct {
    double length;       /* in recorded steps; 1 outside loops */
    double run_factor;   /* from the run's steps to those */
    bool is_same_length; /* so a mean must not have grown at all */
    /* What had a period on one side is only a mean on the other, as when output moves to a thread. The
     * periods that the run began are then compared, and not their rates. */
    bool compares_totals;
} scaling;

typedef struct {
    comparison lines;
    scaling scale;
    budget converted; /* one section, whose lines are all totals */
    balance sum;
    amount found[LIMITED_KIND_COUNT], allowed[LIMITED_KIND_COUNT];
    double unit; /* of those totals, for each step */
} judgement;

typedef struct {
    const budget *limits;
    run_lines run;
    LIST(judgement) judgements; /* by the run's section */
    double main_ratio;          /* the main loop's length, over the recorded one */
} trial;

static void trial_free(trial *in)
{
    for (judgement *each = in->judgements.items; each < LIST_END(&in->judgements); each++) {
        free(each->lines.found.items);
        free(each->lines.allowed.items);
        free(each->sum.rows.items);
        budget_free(&each->converted);
    }
    free(in->judgements.items);
    run_lines_free(&in->run);
}

static size_t count_means(const path_lines *lines)
{
    size_t count = 0;
    for (const path_line *line = lines->items; line < LIST_END(lines); line++)
        count += line->limit.count_varies;
    return count;
}

static scaling scaling_of(const run_section *section)
{
    const found_loop *found = section->loop;
    const budget_section *limits = section->limits;
    if (!found)
        return (scaling){.length = 1, .run_factor = 1, .is_same_length = true};
    scaling scale = {.length = section->length};
    scale.run_factor = (double)found->steps / scale.length;
    scale.is_same_length = limits && scale.length == (double)limits->size.steps;
    scale.compares_totals =
        limits && (scale.run_factor != 1 || count_means(&section->lines) != count_means(&limits->paths));
    return scale;
}

static double figure_of(uint64_t limit)
{
    return limit == NO_LIMIT ? INFINITY : (double)limit;
}

static amount amount_times(traffic limit, double factor)
{
    return (amount){.count = figure_of(limit.count) * factor, .bytes = figure_of(limit.bytes) * factor};
}

static amount allowed_by(const allowance *line, const scaling *scale)
{
    double period = line->basis == EVERY_PERIOD ? (double)line->period : 1;
    bool is_exact = !line->count_varies && line->basis == EVERY_PERIOD;
    if (is_exact && period > 1 && scale->compares_totals)
        period = scale->length / ceil(scale->length / period);
    if (is_exact && period > scale->length) /* a short run may still do it in its first step and its last */
        period = fmax(1, scale->length - 1);
    amount allowed = amount_times(line->limit, 1 / period);
    allowed.count *= line->count_varies && !scale->is_same_length ? MEAN_HEADROOM : 1;
    allowed.bytes *= line->bytes_vary && !scale->is_same_length ? MEAN_HEADROOM : 1;
    return allowed;
}

static amount wanted_by(const path_line *line, const scaling *scale)
{
    const allowance *limit = &line->limit;
    double factor = limit->basis == EVERY_PERIOD ? 1 / (double)limit->period : 1;
    if (limit->covers.kinds != KIND_POLL)
        factor *= scale->run_factor;
    if (scale->compares_totals && limit->period > 1 && limit->limit.count != NO_LIMIT)
        factor = fmin(factor, (double)line->at->entry.count / (double)limit->limit.count / scale->length);
    amount wanted = amount_times(limit->limit, factor);
    return (amount){.count = isinf(wanted.count) ? 0 : wanted.count,
                    .bytes = isinf(wanted.bytes) ? 0 : wanted.bytes};
}

static bool is_close(double a, double b)
{
    return fabs(a - b) <= fmin(a, b) / COMMON_STEPS;
}

static uint64_t whole(double figure)
{
    return figure < 0x1p63 ? (uint64_t)figure : NO_LIMIT;
}

static void add_to_kinds(amount by_kind[LIMITED_KIND_COUNT], const allowance *line, amount added)
{
    for (int kind = 0; kind < LIMITED_KIND_COUNT; kind++)
        if (counts_as(line, 1U << kind)) {
            by_kind[kind].count += isinf(added.count) && !isinf(added.bytes) ? 0 : added.count;
            by_kind[kind].bytes += added.bytes;
        }
}

static ferry_status allow_amount(judgement *out, const allowance *line, amount each)
{
    add_to_kinds(out->allowed, line, each);
    traffic total = {.count = whole(ceil(each.count * out->unit)),
                     .bytes = whole(ceil(each.bytes * out->unit))};
    return budget_allow(out->converted.sections.items[0],
                        (allowance){.covers = line->covers, .limit = total, .basis = IN_TOTAL});
}

/* Add a section's limits, each `factor` times. */
static ferry_status allow(judgement *out, const budget_section *limits, double factor)
{
    factor *= 1 + limits->tolerance;
    for (const allowance *line = limits->allowances.items; line < LIST_END(&limits->allowances); line++) {
        amount each = allowed_by(line, &out->scale);
        TRY(allow_amount(out, line, (amount){.count = each.count * factor, .bytes = each.bytes * factor}));
    }
    for (const path_line *line = limits->paths.items; line < LIST_END(&limits->paths); line++) {
        amount each = allowed_by(&line->limit, &out->scale);
        weighed_line weighed = {.line = line,
                                .amount = {.count = each.count * factor, .bytes = each.bytes * factor}};
        if (line->limit.limit.count == NO_LIMIT && line->limit.covers.reasons != ALL_REASONS)
            weighed.amount = (amount){.bytes = isinf(each.bytes) ? 0 : weighed.amount.bytes};
        REQUIRE_MEMORY(LIST_ADD(&out->lines.allowed, weighed));
    }
    return FERRY_OK;
}

static bool is_matched(const trial *in, const budget_section *limits)
{
    for (size_t i = 0; i < in->run.sections.count; i++)
        if (in->run.sections.items[i].limits == limits)
            return true;
    return false;
}

/* A loop that the run does not show, as when a solver converges at once, leaves its limits to the code around
 * it. */
static ferry_status allow_unseen_loops(judgement *out, const trial *in, const budget_section *around)
{
    for (size_t i = 0; i < in->limits->sections.count; i++) {
        const budget_section *inner = in->limits->sections.items[i];
        if (inner->outer == around && !is_matched(in, inner))
            TRY(allow(out, inner,
                      around->size.steps ? fmax(1, (double)inner->size.steps / (double)around->size.steps)
                                         : 1));
    }
    return FERRY_OK;
}

/* A solver that tests in every tenth iteration tests only once if it converges sooner. That is then part of
 * the step, so what the inner loop has not used of such a limit goes to the loop around it. */
static ferry_status allow_unused_tests(judgement *out, const judgement *inner)
{
    const budget_section *limits = inner->lines.section->limits;
    double iterations = inner->scale.length / out->scale.length;
    for (const allowance *line = limits->allowances.items; line < LIST_END(&limits->allowances); line++) {
        int kind = __builtin_ctz(line->covers.kinds);
        double unused = (inner->allowed[kind].count - inner->found[kind].count) * (double)line->period;
        if (line->period < 2 || line->count_varies || !(unused > (double)line->limit.count - 0.5))
            continue;
        amount each = amount_times(line->limit, fmax(1, iterations / (double)line->period));
        TRY(allow_amount(out, line, each));
    }
    return FERRY_OK;
}

/* A solve that needs more iterations may become a loop, and one that needs fewer may stop being one. */
static ferry_status allow_solver_checks(judgement *out, const budget *limits)
{
    for (size_t i = 0; i < limits->sections.count; i++) {
        const budget_section *section = limits->sections.items[i];
        for (const pool *each = section->pools.items;
             !is_charged_by_name(section) && each < LIST_END(&section->pools); each++)
            if (each->is_unlimited && each->covers.reasons == FERRY_REASON_SOLVER_CHECK)
                TRY(budget_allow(
                    out->converted.sections.items[0],
                    (allowance){.covers = each->covers, .limit = {.count = NO_LIMIT, .bytes = NO_LIMIT}}));
    }
    return FERRY_OK;
}

static ferry_status charge(judgement *out, const path_line *line)
{
    const budget_section *converted = out->converted.sections.items[0];
    amount wanted = wanted_by(line, &out->scale);
    bool is_limited = false;
    for (ferry_kinds kind = 1; kind & LIMITED_KINDS; kind <<= 1) {
        ledger_entry entry = line->at->entry;
        entry.kind = kind;
        entry.bytes = kind & FERRY_ALL_COPIES ? entry.bytes / entry.count : 0;
        pool_choice choice = pools_covering(converted, &entry);
        if (!counts_as(&line->limit, kind) || choice.is_unlimited)
            continue;
        /* What recording leaves unlimited still needs its line. */
        if (line->limit.limit.count == NO_LIMIT && line->limit.limit.bytes == NO_LIMIT)
            wanted = amount_times((traffic){.count = line->at->entry.count, .bytes = line->at->entry.bytes},
                                  1 / out->scale.length);
        entry.count = whole(wanted.count * out->unit);
        entry.bytes = kind & FERRY_ALL_COPIES ? whole(wanted.bytes * out->unit) : 0;
        REQUIRE_MEMORY(LIST_ADD(&out->sum.rows, ((charged_row){.entry = entry, .pools = choice.pools})));
        is_limited = true;
    }
    if (!is_limited)
        return FERRY_OK;
    add_to_kinds(out->found, &line->limit, wanted);
    REQUIRE_MEMORY(LIST_ADD(&out->lines.found, ((weighed_line){.line = line, .amount = wanted})));
    return FERRY_OK;
}

static ferry_status judge(judgement *out, const trial *in, const run_section *section)
{
    budget_section *converted;
    *out = (judgement){
        .lines.section = section, .scale = scaling_of(section), .unit = section->loop ? COMMON_STEPS : 1};
    if (!section->loop && !section->limits) /* a budget without that section does not limit it */
        return FERRY_OK;
    TRY(budget_add(&converted, &out->converted, SECTION_OUTSIDE, ""));
    if (section->limits) {
        TRY(allow(out, section->limits, 1));
        TRY(allow_unseen_loops(out, in, section->limits));
    }
    for (const judgement *inner = out + 1; section->loop && !section->loop->parent &&
                                           inner->lines.section->loop && inner->lines.section->loop->parent;
         inner++)
        TRY(allow_unused_tests(out, inner));
    if (!section->limits || !section->loop)
        TRY(allow_solver_checks(out, in->limits));
    for (const path_line *line = section->lines.items; line < LIST_END(&section->lines); line++)
        TRY(charge(out, line));
    balance_settle(&out->sum, converted, 0, 0);
    for (int kind = 0; kind < LIMITED_KIND_COUNT; kind++) {
        out->lines.over_in_count |= (ferry_kinds)(out->sum.excess[kind].count > 0) << kind;
        out->lines.over_in_bytes |= (ferry_kinds)(out->sum.excess[kind].bytes > 0) << kind;
    }
    return FERRY_OK;
}

/* What the budget has for each step of a loop and the loops inside it, at their recorded lengths. */
static void add_recorded(amount by_kind[LIMITED_KIND_COUNT], const budget *limits,
                         const budget_section *outer)
{
    for (size_t i = 0; i < limits->sections.count; i++) {
        const budget_section *section = limits->sections.items[i];
        double times = (double)section->size.steps / (double)outer->size.steps;
        for (const path_line *line = section->paths.items;
             (section == outer || section->outer == outer) && line < LIST_END(&section->paths); line++)
            if (line->limit.covers.reasons == ALL_REASONS)
                add_to_kinds(by_kind, &line->limit,
                             amount_times(line->limit.limit, times / (double)line->limit.period));
    }
}

/* Inlining can change which calls form an inner loop, as in a recursion. If each step does in all just what
 * it did, that is no excess. `outer` is followed by its inner loops. */
static void excuse_other_nesting(judgement *outer, const budget *limits)
{
    amount recorded[LIMITED_KIND_COUNT] = {0}, found[LIMITED_KIND_COUNT] = {0};
    const budget_section *section = outer->lines.section->limits;
    if (!section || !section->size.steps)
        return;
    add_recorded(recorded, limits, section);
    judgement *end = outer;
    do
        for (const weighed_line *each = end->lines.found.items; each < LIST_END(&end->lines.found); each++) {
            double times = end->scale.length / outer->scale.length;
            add_to_kinds(found, &each->line->limit,
                         (amount){.count = each->amount.count * times, .bytes = each->amount.bytes * times});
        }
    while ((++end)->lines.section->loop && end->lines.section->loop->parent);
    for (int kind = 0; kind < LIMITED_KIND_COUNT; kind++)
        if (!is_close(found[kind].count, recorded[kind].count) ||
            ((1U << kind & FERRY_ALL_COPIES) && !is_close(found[kind].bytes, recorded[kind].bytes)))
            return;
    for (judgement *each = outer; each < end; each++)
        each->lines.over_in_count = each->lines.over_in_bytes = 0;
}

static bool is_over(const judgement *judged)
{
    return judged->lines.over_in_count || judged->lines.over_in_bytes;
}

/* What a short run does only once is outside its loops, although the budget has it in them. */
static void add_one_period_of_loops(amount by_kind[LIMITED_KIND_COUNT], const budget *limits)
{
    for (size_t i = 0; i < limits->sections.count; i++) {
        const budget_section *section = limits->sections.items[i];
        for (const allowance *line = section->allowances.items; line < LIST_END(&section->allowances); line++)
            if (section->kind == SECTION_LOOP && line->period > 1)
                add_to_kinds(by_kind, line, amount_times(line->limit, 1));
    }
}

/* What is done after the loop may grow with it, as when a history is downloaded. */
static bool is_large_growth(const trial *in, const judgement *outside)
{
    amount periodic[LIMITED_KIND_COUNT] = {0};
    if (in->main_ratio < 1)
        add_one_period_of_loops(periodic, in->limits);
    double factor = 2 * fmax(1, in->main_ratio) - 1, room = SMALL_BYTES, added_bytes = 0;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        const amount *allowed = &outside->allowed[kind];
        if ((double)outside->sum.excess[kind].count >
            factor * allowed->count + periodic[kind].count + SMALL_COUNT)
            return true;
        added_bytes += (double)outside->sum.excess[kind].bytes;
        room += (isinf(allowed->bytes) ? 0 : factor * allowed->bytes) +
                (isinf(periodic[kind].bytes) ? 0 : periodic[kind].bytes);
    }
    return added_bytes > room;
}

static void describe_sums(text *out, source_files *sources, const judgement *judged)
{
    const run_section *section = judged->lines.section;
    const found_loop *found = section->loop;
    SCOPED_TEXT(heading);
    run_section_print(&heading, sources, section);
    text_add(&heading, found && !section->limits ? " is not in the budget" : " went over its budget");
    if (found && found->parent) {
        text_add(&heading, ". For each of its %" PRIu64 " iterations", found->steps);
    } else if (found && judged->scale.run_factor == 1) {
        text_add(&heading, ". For each of its %" PRIu64 " steps", found->steps);
        if (found->name)
            text_add(&heading, ", the calls of \"%s\"", found->name);
    } else if (found) {
        text_add(&heading, ". For each of %s steps like the recorded ones",
                 label_number(judged->scale.length, 9).string);
    }
    text_add_line(out, "ferry: %s:", text_string(&heading));
    for (int kind = 0; kind < LIMITED_KIND_COUNT; kind++) {
        if (!is_any(judged->sum.excess[kind]))
            continue;
        text_add(out, "  found ");
        amount_print(out, 1U << kind, judged->found[kind]);
        text_add(out, 1U << kind == FERRY_WAIT ? ", counting blocking copies; allowed " : "; allowed ");
        if (judged->allowed[kind].count > 0 ||
            (judged->allowed[kind].bytes > 0 && !isinf(judged->allowed[kind].bytes)))
            amount_print(out, 1U << kind, judged->allowed[kind]);
        else
            text_add(out, "none");
        text_add(out, "\n");
    }
}

/* A run of another length may just lack a rare transfer, so it says nothing. */
static bool moves_less(const judgement *judged)
{
    amount recorded[LIMITED_KIND_COUNT] = {0};
    scaling exact = {.length = INFINITY, .is_same_length = true};
    for (const weighed_line *each = judged->lines.allowed.items; each < LIST_END(&judged->lines.allowed);
         each++) {
        const allowance *limit = &each->line->limit;
        bool is_comparable = judged->scale.is_same_length ||
                             (limit->period == 1 && !limit->bytes_vary && !limit->count_varies);
        if (is_comparable && !each->line->is_edited && limit->covers.reasons == ALL_REASONS)
            add_to_kinds(recorded, limit, allowed_by(limit, &exact));
    }
    for (int kind = 0; kind < LIMITED_KIND_COUNT; kind++)
        if (judged->found[kind].count < 0.999 * recorded[kind].count ||
            ((1U << kind & FERRY_ALL_COPIES) && judged->found[kind].bytes < 0.999 * recorded[kind].bytes))
            return true;
    return false;
}

static void describe_room(text *notes, const trial *in)
{
    bool has_room = false;
    for (const judgement *each = in->judgements.items; each < LIST_END(&in->judgements); each++)
        has_room |= (each->lines.section->loop || !in->limits->main_loop) && moves_less(each);
    for (size_t i = 0; i < in->limits->sections.count; i++) {
        const budget_section *section = in->limits->sections.items[i];
        if (section->kind == SECTION_LOOP && !is_matched(in, section))
            text_add(notes, "ferry: note: the run did not have the loop on line %" PRIu64 " of the budget\n",
                     section->line);
    }
    if (has_room)
        text_add(notes,
                 "ferry: note: the run moves less than the budget allows. To tighten it, record it again\n");
}

static ferry_status describe_failure(budget_failure *found, trial *in)
{
    SCOPED(list_free) LIST(comparison) over = {0};
    SCOPED_TEXT(sums);
    for (const judgement *each = in->judgements.items; each < LIST_END(&in->judgements); each++) {
        if (!is_over(each))
            continue;
        if (each->lines.section->loop || !in->limits->main_loop || is_large_growth(in, each)) {
            REQUIRE_MEMORY(LIST_ADD(&over, each->lines));
            describe_sums(&sums, &in->run.sources, each);
        } else if (over.count == 0) {
            TRY(blame_lines(&found->notes, NULL, &each->lines, 1, &in->run, in->limits, "ferry: note: "));
        }
    }
    if (over.count > 0)
        TRY(blame_lines(&found->causes, &found->suspects, over.items, over.count, &in->run, in->limits,
                        "ferry: "));
    text_add(&found->causes, "%s", text_string(&sums));
    REQUIRE_MEMORY(!sums.failed);
    return FERRY_OK;
}

ferry_status loops_judge(budget_failure *found, text *missed, const budget *limits, const journal *history)
{
    SCOPED(trial_free) trial in = {.limits = limits, .main_ratio = 1};
    TRY(run_lines_make(&in.run, history, limits, false));
    if (limits->main_loop && !is_matched(&in, limits->main_loop)) {
        text_add(missed,
                 "ferry: the run never reached the time loop on line %" PRIu64
                 " of the budget, or left it within "
                 "its first steps\n",
                 limits->main_loop->line);
        return FERRY_OK;
    }
    REQUIRE_MEMORY(LIST_RESERVE(&in.judgements, in.run.sections.count));
    in.judgements.count = in.run.sections.count;
    for (size_t i = in.judgements.count; i-- > 0;) /* the inner loops first */
        TRY(judge(&in.judgements.items[i], &in, &in.run.sections.items[i]));
    for (judgement *each = in.judgements.items; each < LIST_END(&in.judgements); each++)
        if (each->lines.section->loop && !each->lines.section->loop->parent)
            excuse_other_nesting(each, limits);
    const run_section *main = in.run.sections.items;
    while (limits->main_loop && main->limits != limits->main_loop)
        main++;
    if (limits->main_loop) {
        SCOPED_TEXT(step);
        step_print(&step, &in.run.sources, main->loop);
        text_add_line(&found->notes, "ferry: the time loop ran %s", text_string(&step));
        in.main_ratio = main->limits->size.steps ? main->length / (double)main->limits->size.steps : 1;
    }
    describe_room(&found->notes, &in);
    return describe_failure(found, &in);
}
