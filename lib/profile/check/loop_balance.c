/* A loop is judged by rates: what the run does for each step, against what the budget allows for each. Both
 * are turned into totals for a run of a fixed length, and then settled like any other section (balance.h).
 * Only the sums for each kind count, so names, lines and threads play no part. */
#include "profile/check/loop_balance.h"

#include <math.h>

/** The length of that run. Every period up to 16 divides it. */
enum { COMMON_STEPS = 720720 };

/** A mean may be so many times as high in a run of another length. */
enum { MEAN_HEADROOM = 2 };

void loop_balance_free(loop_balance *in)
{
    for (section_balance *each = in->sections.items; each < LIST_END(&in->sections); each++) {
        free(each->lines.found.items);
        free(each->lines.allowed.items);
        free(each->sum.rows.items);
        budget_free(&each->converted);
    }
    free(in->sections.items);
    run_lines_free(&in->run);
}

static int count_lines(const path_lines *lines, bool are_means)
{
    int count = 0;
    for (const path_line *line = lines->items; line < LIST_END(lines); line++)
        count += (line->limit.covers.kinds & LIMITED_KINDS) && line->limit.period > 1 &&
                 line->limit.count_varies == are_means;
    return count;
}

static bool has_traded_periods_for_means(const path_lines *now, const path_lines *before)
{
    int more_means = count_lines(now, true) - count_lines(before, true),
        more_periods = count_lines(now, false) - count_lines(before, false);
    return (more_means > 0 && more_periods < 0) || (more_means < 0 && more_periods > 0);
}

static void add_means(amount by_kind[LIMITED_KIND_COUNT], const path_lines *lines)
{
    for (const path_line *line = lines->items; line < LIST_END(lines); line++) {
        const allowance *limit = &line->limit;
        if (limit->count_varies || limit->bytes_vary)
            amounts_add(
                by_kind, limit,
                (amount){
                    .count = limit->count_varies ? (double)limit->limit.count / (double)limit->period : 0,
                    .bytes = limit->bytes_vary ? (double)limit->limit.bytes / (double)limit->period : 0});
    }
}

static double unused_share(double now, double before)
{
    return now > 0 && before > 0 ? fmin(1, fmax(0, (MEAN_HEADROOM - now / before) / (MEAN_HEADROOM - 1))) : 0;
}

static void find_unused_room(scaling *scale, const run_section *section)
{
    amount now[LIMITED_KIND_COUNT] = {0}, before[LIMITED_KIND_COUNT] = {0};
    add_means(now, &section->lines);
    add_means(before, &section->limits->paths);
    for (int kind = 0; kind < LIMITED_KIND_COUNT; kind++)
        scale->unused_room[kind] = (amount){.count = unused_share(now[kind].count, before[kind].count),
                                            .bytes = unused_share(now[kind].bytes, before[kind].bytes)};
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
    scale.times_shorter = limits && !found->parent ? (double)limits->size.steps / scale.length : 1;
    scale.compares_totals =
        limits && (scale.run_factor != 1 || has_traded_periods_for_means(&section->lines, &limits->paths));
    if (limits && scale.times_shorter < 1 && !scale.compares_totals)
        find_unused_room(&scale, section);
    return scale;
}

static double figure_of(uint64_t limit)
{
    return limit == NO_LIMIT ? INFINITY : (double)limit;
}

amount amount_times(traffic limit, double factor)
{
    return (amount){.count = figure_of(limit.count) * factor, .bytes = figure_of(limit.bytes) * factor};
}

amount amount_allowed_by(const allowance *line, const scaling *scale)
{
    double period = line->basis == EVERY_PERIOD ? (double)line->period : 1;
    bool is_exact = !line->count_varies && line->basis == EVERY_PERIOD;
    if (is_exact && period > 1 && scale->compares_totals)
        period = scale->length / ceil(scale->length / period);
    /* A short run may do it in its first step or its last, beside those of its period. */
    if (is_exact && period > 1 && scale->times_shorter > 1 && scale->length < 2 * period)
        period = fmax(1, fmin(period, scale->length / (ceil(scale->length / period) + 1) - 0.5));
    amount allowed = amount_times(line->limit, 1 / period);
    /* What is irregular may all happen early, so a short run may do as much of it as the recorded one. */
    int kind = __builtin_ctz(line->covers.kinds);
    amount unused = kind < LIMITED_KIND_COUNT ? scale->unused_room[kind] : (amount){0};
    double room = scale->is_same_length ? 1 : MEAN_HEADROOM;
    if (line->count_varies && line->limit.count < line->period)
        room = fmax(room, scale->times_shorter);
    allowed.count *= line->count_varies ? room - (room - 1) * unused.count : 1;
    allowed.bytes *= line->bytes_vary ? room - (room - 1) * unused.bytes : 1;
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

void amounts_add(amount by_kind[LIMITED_KIND_COUNT], const allowance *line, amount added)
{
    for (int kind = 0; kind < LIMITED_KIND_COUNT; kind++)
        if (counts_as(line, 1U << kind)) {
            by_kind[kind].count += isinf(added.count) && !isinf(added.bytes) ? 0 : added.count;
            by_kind[kind].bytes += added.bytes;
        }
}

static ferry_status allow_amount(section_balance *out, const allowance *line, amount each)
{
    amounts_add(out->allowed, line, each);
    traffic total = {.count = whole(ceil(each.count * out->unit)),
                     .bytes = whole(ceil(each.bytes * out->unit))};
    return budget_allow(out->converted.sections.items[0],
                        (allowance){.covers = line->covers, .limit = total, .basis = IN_TOTAL});
}

/* Add a section's limits, each `factor` times. */
static ferry_status allow(section_balance *out, const budget_section *limits, double factor)
{
    factor *= 1 + limits->tolerance;
    for (const allowance *line = limits->allowances.items; line < LIST_END(&limits->allowances); line++) {
        amount each = amount_allowed_by(line, &out->scale);
        TRY(allow_amount(out, line, (amount){.count = each.count * factor, .bytes = each.bytes * factor}));
    }
    for (const path_line *line = limits->paths.items; line < LIST_END(&limits->paths); line++) {
        amount each = amount_allowed_by(&line->limit, &out->scale);
        weighed_line weighed = {.line = line,
                                .amount = {.count = each.count * factor, .bytes = each.bytes * factor}};
        if (line->limit.limit.count == NO_LIMIT && line->limit.covers.reasons != ALL_REASONS)
            weighed.amount = (amount){.bytes = isinf(each.bytes) ? 0 : weighed.amount.bytes};
        REQUIRE_MEMORY(LIST_ADD(&out->lines.allowed, weighed));
    }
    return FERRY_OK;
}

bool loop_balance_has_section(const loop_balance *in, const budget_section *limits)
{
    for (size_t i = 0; i < in->run.sections.count; i++)
        if (in->run.sections.items[i].limits == limits)
            return true;
    return false;
}

/* A loop that the run does not show, as when a solver converges at once, leaves its limits to the code around
 * it. */
static ferry_status allow_unseen_loops(section_balance *out, const loop_balance *in,
                                       const budget_section *around)
{
    for (size_t i = 0; i < in->limits->sections.count; i++) {
        const budget_section *inner = in->limits->sections.items[i];
        if (inner->outer == around && !loop_balance_has_section(in, inner))
            TRY(allow(out, inner,
                      around->size.steps ? fmax(1, (double)inner->size.steps / (double)around->size.steps)
                                         : 1));
    }
    return FERRY_OK;
}

/* The limits of the main loop and those inside it, for their recorded lengths. */
static ferry_status allow_recorded_loop(section_balance *out, const budget *limits)
{
    for (size_t i = 0; i < limits->sections.count; i++) {
        const budget_section *section = limits->sections.items[i];
        if (section == limits->main_loop || section->outer == limits->main_loop)
            TRY(allow(out, section, (double)section->size.steps));
    }
    return FERRY_OK;
}

/* A solver that tests in every tenth iteration tests only once if it converges sooner. That is then part of
 * the step, so what the inner loop has not used of such a limit goes to the loop around it. */
static ferry_status allow_unused_tests(section_balance *out, const section_balance *inner)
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
static ferry_status allow_solver_checks(section_balance *out, const budget *limits)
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

/* A short recording may not show that a figure varies. A longer run does, and it then gets a mean's room. */
static amount with_room_of_a_mean(amount wanted, const path_line *line, const section_balance *in)
{
    const allowance *now = &line->limit;
    for (const weighed_line *each = in->lines.allowed.items; each < LIST_END(&in->lines.allowed); each++) {
        const allowance *before = &each->line->limit;
        if (before->covers.kinds != now->covers.kinds || !call_paths_read_alike(each->line->path, line->path))
            continue;
        if (now->count_varies && !before->count_varies && wanted.count <= MEAN_HEADROOM * each->amount.count)
            wanted.count = fmin(wanted.count, each->amount.count);
        if (now->bytes_vary && !before->bytes_vary && wanted.bytes <= MEAN_HEADROOM * each->amount.bytes)
            wanted.bytes = fmin(wanted.bytes, each->amount.bytes);
    }
    return wanted;
}

static ferry_status charge(section_balance *out, const path_line *line)
{
    const budget_section *converted = out->converted.sections.items[0];
    amount wanted = wanted_by(line, &out->scale);
    if (!out->scale.is_same_length && (line->limit.count_varies || line->limit.bytes_vary))
        wanted = with_room_of_a_mean(wanted, line, out);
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
    amounts_add(out->found, &line->limit, wanted);
    REQUIRE_MEMORY(LIST_ADD(&out->lines.found, ((weighed_line){.line = line, .amount = wanted})));
    return FERRY_OK;
}

static ferry_status judge(section_balance *out, const loop_balance *in, const run_section *section)
{
    budget_section *converted;
    *out = (section_balance){
        .lines.section = section, .scale = scaling_of(section), .unit = section->loop ? COMMON_STEPS : 1};
    if (!section->loop && !section->limits) /* a budget without that section does not limit it */
        return FERRY_OK;
    TRY(budget_add(&converted, &out->converted, SECTION_OUTSIDE, ""));
    if (!section->loop && in->is_in_total)
        TRY(allow_recorded_loop(out, in->limits));
    if (section->limits) {
        TRY(allow(out, section->limits, 1));
        TRY(allow_unseen_loops(out, in, section->limits));
    }
    for (const section_balance *inner = out + 1;
         section->loop && !section->loop->parent && inner->lines.section->loop &&
         inner->lines.section->loop->parent;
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
                amounts_add(by_kind, &line->limit,
                            amount_times(line->limit.limit, times / (double)line->limit.period));
    }
}

/* Inlining can change which calls form an inner loop, as in a recursion. If each step does in all just what
 * it did, that is no excess. `outer` is followed by its inner loops. */
static void excuse_other_nesting(section_balance *outer, const budget *limits)
{
    amount recorded[LIMITED_KIND_COUNT] = {0}, found[LIMITED_KIND_COUNT] = {0};
    const budget_section *section = outer->lines.section->limits;
    if (!section || !section->size.steps)
        return;
    add_recorded(recorded, limits, section);
    section_balance *end = outer;
    do
        for (const weighed_line *each = end->lines.found.items; each < LIST_END(&end->lines.found); each++) {
            double times = end->scale.length / outer->scale.length;
            amounts_add(found, &each->line->limit,
                        (amount){.count = each->amount.count * times, .bytes = each->amount.bytes * times});
        }
    while ((++end)->lines.section->loop && end->lines.section->loop->parent);
    for (int kind = 0; kind < LIMITED_KIND_COUNT; kind++)
        if (!is_close(found[kind].count, recorded[kind].count) ||
            ((1U << kind & FERRY_ALL_COPIES) && !is_close(found[kind].bytes, recorded[kind].bytes)))
            return;
    for (section_balance *each = outer; each < end; each++)
        each->lines.over_in_count = each->lines.over_in_bytes = 0;
}

ferry_status loop_balance_settle(loop_balance *in)
{
    REQUIRE_MEMORY(LIST_RESERVE(&in->sections, in->run.sections.count));
    in->sections.count = in->run.sections.count;
    for (size_t i = in->sections.count; i-- > 0;) /* the inner loops first */
        TRY(judge(&in->sections.items[i], in, &in->run.sections.items[i]));
    for (section_balance *each = in->sections.items; each < LIST_END(&in->sections); each++)
        if (each->lines.section->loop && !each->lines.section->loop->parent)
            excuse_other_nesting(each, in->limits);
    return FERRY_OK;
}
