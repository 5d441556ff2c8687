/* The verdict on a run's loops: which excess fails it, and what the user is told. */
#include "profile/check/loop_verdict.h"

#include "profile/check/loop_balance.h"

#include <inttypes.h>
#include <math.h>

/** Outside loops, a run fails if it adds more than the budget has there, plus these. */
enum { SMALL_COUNT = 32, SMALL_BYTES = 1 << 20 };

static bool is_over(const section_balance *judged)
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
                amounts_add(by_kind, line, amount_times(line->limit, 1));
    }
}

/* What is done after the loop may grow with it, as when a history is downloaded. */
static bool is_large_growth(const loop_balance *in, const section_balance *outside)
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

static void describe_sums(text *out, source_files *sources, const section_balance *judged)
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
static bool moves_less(const section_balance *judged)
{
    amount recorded[LIMITED_KIND_COUNT] = {0};
    scaling exact = {.length = INFINITY, .is_same_length = true};
    for (const weighed_line *each = judged->lines.allowed.items; each < LIST_END(&judged->lines.allowed);
         each++) {
        const allowance *limit = &each->line->limit;
        bool is_comparable = judged->scale.is_same_length ||
                             (limit->period == 1 && !limit->bytes_vary && !limit->count_varies);
        if (is_comparable && !each->line->is_edited && limit->covers.reasons == ALL_REASONS)
            amounts_add(recorded, limit, amount_allowed_by(limit, &exact));
    }
    for (int kind = 0; kind < LIMITED_KIND_COUNT; kind++)
        if (judged->found[kind].count < 0.999 * recorded[kind].count ||
            ((1U << kind & FERRY_ALL_COPIES) && judged->found[kind].bytes < 0.999 * recorded[kind].bytes))
            return true;
    return false;
}

static void describe_room(text *notes, const loop_balance *in)
{
    bool has_room = false;
    for (const section_balance *each = in->sections.items; each < LIST_END(&in->sections); each++)
        has_room |= (each->lines.section->loop || !in->limits->main_loop) && moves_less(each);
    for (size_t i = 0; i < in->limits->sections.count; i++) {
        const budget_section *section = in->limits->sections.items[i];
        if (section->kind == SECTION_LOOP && !loop_balance_has_section(in, section))
            text_add(notes, "ferry: note: the run did not have the loop on line %" PRIu64 " of the budget\n",
                     section->line);
    }
    if (has_room)
        text_add(notes,
                 "ferry: note: the run moves less than the budget allows. To tighten it, record it again\n");
}

static ferry_status describe_failure(budget_failure *found, loop_balance *in)
{
    SCOPED(list_free) LIST(comparison) over = {0};
    SCOPED_TEXT(sums);
    for (const section_balance *each = in->sections.items; each < LIST_END(&in->sections); each++) {
        if (!is_over(each))
            continue;
        if (each->lines.section->loop || !in->limits->main_loop || in->is_in_total ||
            is_large_growth(in, each)) {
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

static uint64_t calls_like(const run_lines *run, const path_line *line)
{
    uint64_t count = 0;
    for (size_t i = 0; i < run->found.places.count; i++) {
        const call_place *at = run->found.places.items[i];
        if ((at->entry.kind & line->limit.covers.kinds) &&
            call_paths_read_alike(run->paths.items[i], line->path))
            count += at->entry.count;
    }
    return count;
}

/* Whether most paths that the loop had in each step ran as often as in two steps, which is as far as a run
 * must get. A library's kernels differ between sim and a GPU, so only one of them may take a few such calls
 * for a loop. */
static bool has_calls_of(const run_lines *run, const budget_section *loop)
{
    size_t paths = 0, made = 0;
    for (const path_line *line = loop->paths.items; line < LIST_END(&loop->paths); line++) {
        if (line->limit.period != 1)
            continue;
        uint64_t in_step = line->limit.limit.count == NO_LIMIT ? 1 : max_of(line->limit.limit.count, 1);
        paths++;
        made += calls_like(run, line) / 2 >= in_step;
    }
    return loop->size.steps > 0 && 2 * made > paths;
}

ferry_status loops_judge(budget_failure *found, text *missed, const budget *limits, const journal *history)
{
    SCOPED(loop_balance_free) loop_balance in = {.limits = limits, .main_ratio = 1};
    TRY(run_lines_make(&in.run, history, limits, false));
    in.is_in_total = limits->main_loop && !loop_balance_has_section(&in, limits->main_loop);
    if (in.is_in_total &&
        !(budget_find(limits, SECTION_OUTSIDE_LOOPS, "") && has_calls_of(&in.run, limits->main_loop))) {
        text_add(missed,
                 "ferry: the run never reached the time loop on line %" PRIu64
                 " of the budget, or left it within "
                 "its first steps\n",
                 limits->main_loop->line);
        return FERRY_OK;
    }
    TRY(loop_balance_settle(&in));
    if (in.is_in_total) {
        text_add(&found->notes,
                 "ferry: note: the run's calls formed no time loop, so it is limited in total\n");
        return describe_failure(found, &in);
    }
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
