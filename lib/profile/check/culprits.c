/* A sentence for each line that a failure names, with its call path. Copies come first, since a new copy
 * often brings waits with it. */
#include "profile/check/culprits.h"

#include "base/short_name.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_LINES_SHOWN = 20, MAX_PATHS_SHOWN = 3 };

static bool is_copy(const culprit *blamed)
{
    return blamed->kind & FERRY_ALL_COPIES;
}

static int most_telling_first(const void *left, const void *right)
{
    const culprit *a = left, *b = right;
    ORDER_BY(a->in, b->in);
    ORDER_BY(is_copy(b), is_copy(a));
    ORDER_BY(a->before != NULL, b->before != NULL);
    ORDER_BY(b->extra.count, a->extra.count);
    ORDER_BY(b->extra.bytes, a->extra.bytes);
    ORDER_BY(a->line, b->line);
    return 0;
}

void amount_print(text *out, ferry_kinds kind, amount figures)
{
    if (figures.count >= 100)
        text_add(out, "%" PRIu64 " %s", (uint64_t)fmin(figures.count + 0.5, 0x1p63), kind_name(kind));
    else
        text_add(out, "%s %s", label_number(figures.count, 3).string, kind_name(kind));
    if (!(kind & FERRY_ALL_COPIES) || isinf(figures.bytes))
        return;
    if (figures.bytes < 100)
        text_add(out, " (%s B)", label_number(figures.bytes, 3).string);
    else
        text_add(out, " (%s)", label_bytes((uint64_t)fmin(figures.bytes + 0.5, 0x1p63)).string);
}

/* " in every 10 steps". A periodic line is told by its own period, and any other for each step. */
static void rate_print(text *out, ferry_kinds kind, amount for_each_step, const allowance *limit,
                       const found_loop *around)
{
    const char *unit = around && around->parent ? "iteration" : "step";
    double steps = around && !limit->count_varies ? (double)limit->period : 1;
    amount_print(out, kind,
                 (amount){.count = for_each_step.count * steps, .bytes = for_each_step.bytes * steps});
    if (!around)
        text_add(out, " outside loops");
    else if (steps > 1)
        text_add(out, " in every %" PRIu64 " %ss", limit->period, unit);
    else
        text_add(out, " in every %s%s", unit, limit->count_varies ? " on average" : "");
}

static const weighed_line *weighed_in(const weighed_lines *all, const path_line *line)
{
    for (const weighed_line *each = all->items; each < LIST_END(all); each++)
        if (each->line == line)
            return each;
    return NULL;
}

/** All that one site adds of its first culprit's kind. */
typedef struct {
    amount now, before;
    ferry_kinds other_kinds; /* that it adds too */
    bool is_first;
} site_sum;

static void add_amount(amount *sum, const weighed_line *added)
{
    sum->count += added ? added->amount.count : 0;
    sum->bytes += added ? added->amount.bytes : 0;
}

static site_sum sum_for(const culprit_list *all, const culprit *lead)
{
    site_sum sum = {.is_first = true};
    for (const culprit *each = all->items; each < LIST_END(all); each++) {
        if (each->site != lead->site)
            continue;
        sum.is_first &= each >= lead;
        if (each->in != lead->in || each->kind != lead->kind) {
            sum.other_kinds |= each->kind & ~lead->kind;
            continue;
        }
        add_amount(&sum.now, weighed_in(&each->in->found, each->line));
        add_amount(&sum.before, weighed_in(&each->in->allowed, each->before));
    }
    return sum;
}

static void describe_sum(text *out, const culprit *lead, const site_sum *sum)
{
    const allowance *limit = &lead->line->limit;
    const found_loop *around = lead->in->section->loop;
    bool has_grown = lead->before && (sum->before.count > 0 || sum->before.bytes > 0);
    if (lead->kind == KIND_POLL) {
        text_add(out, "adds a place that polls in the loop");
    } else if (lead->kind != limit->covers.kinds) {
        text_add(out, "adds a wait, since it blocks for its ");
        rate_print(out, limit->covers.kinds, sum->now, limit, around);
    } else {
        text_add(out, has_grown ? "now makes " : "adds ");
        rate_print(out, lead->kind, sum->now, limit, around);
        text_add(out, has_grown ? ", where it had " : "");
        if (has_grown)
            rate_print(out, lead->kind, sum->before, &lead->before->limit, around);
    }
    for (ferry_kinds kind = 1, before = 0; kind <= sum->other_kinds;
         before |= kind & sum->other_kinds, kind <<= 1)
        if (sum->other_kinds & kind)
            text_add(out, "%s %s%s", before ? " and" : ", with", kind_name(kind),
                     kind & FERRY_ALL_COPIES ? " copies" : "s");
}

static void describe_path(text *out, source_files *sources, const culprit *blamed)
{
    const call_stack *stack = blamed->line->at->entry.callers;
    for (int i = 0; stack->count > 1 && i < stack->count; i++)
        text_add_line(out, "    %c %s in %s", stack->frames[i] == blamed->site ? '>' : ' ',
                      label_site(site_for_user(sources, stack->frames[i])).string,
                      blamed->line->path->frames[stack->count - 1 - i].function);
}

static void describe_missing_lines(text *out, const culprit_list *all)
{
    for (const culprit *each = all->items; each < LIST_END(all); each++) {
        const ferry_site *missing = each->line->at->entry.callers->without_lines;
        SCOPED_TEXT(line);
        if (missing)
            text_add_line(&line, "ferry: a path lacks the lines of %s: compile %s with -g",
                          short_name(missing->function).string, missing->file);
        else if (each->site->line <= 0)
            text_add_line(&line,
                          "ferry: a path has no lines: compile the program with -g, and do not strip it");
        if (!strstr(text_string(out), text_string(&line)))
            text_add(out, "%s", text_string(&line));
    }
}

/* Such as the wait of a new array's destructor, which is on the line of a closing brace. */
static bool follows_from_a_copy(const culprit_list *all, const culprit *blamed)
{
    for (const culprit *each = all->items; !is_copy(blamed) && each < LIST_END(all); each++)
        if (is_copy(each) && strcmp(each->site->file, blamed->site->file) == 0 &&
            strcmp(each->site->function, blamed->site->function) == 0)
            return true;
    return false;
}

static ferry_status add_suspect(suspect_lines *suspects, source_files *sources, const culprit *blamed,
                                const char *sentence)
{
    SCOPED_TEXT(where);
    run_section_print(&where, sources, blamed->in->section);
    suspect_line added = {.transfers = blamed->line->at->entry,
                          .where = string_intern(text_string(&where)),
                          .sentence = string_intern(sentence)};
    added.transfers.site = site_for_user(sources, blamed->site);
    REQUIRE_MEMORY(LIST_ADD(suspects, added));
    return FERRY_OK;
}

ferry_status culprits_describe(text *out, suspect_lines *suspects, culprit_list *all, source_files *sources,
                               const char *prefix)
{
    size_t shown = 0;
    LIST_SORT(all, most_telling_first);
    for (const culprit *each = all->items; each < LIST_END(all); each++) {
        site_sum sum = sum_for(all, each);
        if (!sum.is_first)
            continue;
        SCOPED_TEXT(sentence);
        describe_sum(&sentence, each, &sum);
        if (suspects && !follows_from_a_copy(all, each))
            TRY(add_suspect(suspects, sources, each, text_string(&sentence)));
        if (shown++ < MAX_LINES_SHOWN)
            text_add_line(out, "%s%s %s", prefix, label_site(site_for_user(sources, each->site)).string,
                          text_string(&sentence));
        if (suspects && shown <= MAX_PATHS_SHOWN)
            describe_path(out, sources, each);
    }
    if (shown > MAX_LINES_SHOWN)
        text_add(out, "%sand %zu more lines\n", prefix, shown - MAX_LINES_SHOWN);
    if (suspects)
        describe_missing_lines(out, all);
    return FERRY_OK;
}
