/* Finding which call paths caused an excess, and which line of each to name.
 *
 * Each of the run's paths uses up the limit of the budget's path that is most like it, and then what others
 * have left. Whatever still lacks room is the excess. So code that was renamed or moved finds its old limit,
 * and what is left over is what resembles nothing.
 *
 * The line to name is where such a path, read from the outermost call inwards, leaves all the paths that the
 * budget knows, those of launches included. Every line before that was there already, and every line after it
 * is reached only because of it, however many wrappers follow. */
#include "profile/check/blame.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_LINES_SHOWN = 20 };

/* Less than this share of a figure is rounding. */
static const double ROUNDING = 1e-9;

typedef struct {
    const comparison *in;
    const path_line *line;
    const path_line *before; /* the budget's line for the same path, if it has one */
    amount extra;
    ferry_kinds kind;       /* of the extra */
    const ferry_site *site; /* to name */
} culprit;

typedef struct {
    run_lines *run;
    const char *repository;
    LIST(culprit) culprits;
    LIST(const call_stack *) old_stacks;
} inquiry;

static void inquiry_free(inquiry *in)
{
    free(in->culprits.items);
    free(in->old_stacks.items);
}

/** One figure of one kind, while the run's lines use up the budget's. */
typedef struct {
    line_pairs pairs;
    line_pointers old;
    LIST(double) wanted, left; /* by pair, and by old line */
} sharing;

static void sharing_free(sharing *share)
{
    free(share->pairs.items);
    free(share->old.items);
    free(share->wanted.items);
    free(share->left.items);
}

static void use_up(double *wanted, double *left)
{
    double taken = fmin(*wanted, *left);
    *wanted = *wanted - taken <= ROUNDING * *wanted ? 0 : *wanted - taken;
    *left -= taken;
}

/* Returns false when no line that wants more can get any. */
static bool use_most_alike(sharing *share)
{
    double best = -1, *wanted = NULL, *left = NULL;
    for (size_t i = 0; i < share->pairs.count; i++)
        for (size_t k = 0; share->wanted.items[i] > 0 && k < share->old.count; k++) {
            double likeness = share->left.items[k] > 0 ? call_path_likeness(share->pairs.items[i].line->path,
                                                                            share->old.items[k]->path)
                                                       : -1;
            if (likeness > best)
                best = likeness, wanted = &share->wanted.items[i], left = &share->left.items[k];
        }
    if (wanted)
        use_up(wanted, left);
    return wanted != NULL;
}

static ferry_status share_out(sharing *share, const comparison *in, ferry_kinds kind, bool is_bytes)
{
    enum { MAX_ROUNDS = 256 }; /* each compares every line that is left with every other */
    for (const weighed_line *each = in->found.items; each < LIST_END(&in->found); each++)
        if (counts_as(&each->line->limit, kind))
            REQUIRE_MEMORY(LIST_ADD(&share->pairs, (line_pair){.line = each->line}) &&
                           LIST_ADD(&share->wanted, is_bytes ? each->amount.bytes : each->amount.count));
    for (const weighed_line *each = in->allowed.items; each < LIST_END(&in->allowed); each++)
        if (counts_as(&each->line->limit, kind))
            REQUIRE_MEMORY(LIST_ADD(&share->old, each->line) &&
                           LIST_ADD(&share->left, is_bytes ? each->amount.bytes : each->amount.count));
    TRY(lines_match(&share->pairs, &share->old, false));
    for (size_t i = 0; i < share->pairs.count; i++)
        for (size_t k = 0; k < share->old.count; k++)
            if (share->old.items[k] == share->pairs.items[i].partner)
                use_up(&share->wanted.items[i], &share->left.items[k]);
    for (int round = 0; round < MAX_ROUNDS && use_most_alike(share); round++)
        continue;
    return FERRY_OK;
}

static culprit *culprit_for(const inquiry *in, const path_line *line)
{
    for (culprit *each = in->culprits.items; each < LIST_END(&in->culprits); each++)
        if (each->line == line)
            return each;
    return NULL;
}

static ferry_status find_culprits(inquiry *in, const comparison *over, ferry_kinds kind, bool is_bytes)
{
    SCOPED(sharing_free) sharing share = {0};
    TRY(share_out(&share, over, kind, is_bytes));
    for (size_t i = 0; i < share.pairs.count; i++) {
        const path_line *line = share.pairs.items[i].line;
        if (share.wanted.items[i] <= 0)
            continue;
        if (!culprit_for(in, line))
            REQUIRE_MEMORY(LIST_ADD(&in->culprits, ((culprit){.in = over, .line = line, .kind = kind})));
        culprit *found = culprit_for(in, line);
        if (found->kind == kind)
            *(is_bytes ? &found->extra.bytes : &found->extra.count) = share.wanted.items[i];
    }
    return FERRY_OK;
}

/* The paths that the budget knows, as this run has them. */
static ferry_status find_old_stacks(inquiry *in, const budget *limits)
{
    SCOPED(sharing_free) sharing all = {0};
    const run_lines *run = in->run;
    for (const run_section *section = run->sections.items; section < LIST_END(&run->sections); section++)
        for (const path_line *line = section->lines.items; line < LIST_END(&section->lines); line++)
            REQUIRE_MEMORY(LIST_ADD(&all.pairs, (line_pair){.line = line}));
    for (size_t i = 0; i < limits->sections.count; i++)
        for (size_t k = 0; k < limits->sections.items[i]->paths.count; k++)
            REQUIRE_MEMORY(LIST_ADD(&all.old, &limits->sections.items[i]->paths.items[k]));
    TRY(lines_match(&all.pairs, &all.old, true));
    for (const line_pair *pair = all.pairs.items; pair < LIST_END(&all.pairs); pair++) {
        culprit *blamed = culprit_for(in, pair->line);
        if (blamed && pair->partner && pair->partner->path->count == pair->line->path->count)
            blamed->before = pair->partner;
        REQUIRE_MEMORY(blamed || !pair->partner || LIST_ADD(&in->old_stacks, pair->line->at->entry.callers));
    }
    return FERRY_OK;
}

static bool is_in_repository(const inquiry *in, const ferry_site *site)
{
    const source_file *file = source_file_named(&in->run->sources, site->file);
    return file && file->path && starts_with(file->path, in->repository) &&
           file->path[strlen(in->repository)] == '/';
}

static bool is_on_old_path(const inquiry *in, const ferry_site *frame)
{
    for (size_t i = 0; i < in->old_stacks.count; i++)
        for (int k = 0; k < in->old_stacks.items[i]->count; k++)
            if (in->old_stacks.items[i]->frames[k] == frame)
                return true;
    return false;
}

/* A path that the budget knows has grown. Returns the index of the frame that says why, or -1. */
static int frame_that_grew(const inquiry *in, const culprit *blamed)
{
    const call_stack *stack = blamed->line->at->entry.callers;
    const call_path *now = blamed->line->path, *before = blamed->before->path;
    int edited = -1;
    for (int i = 0; i < stack->count; i++) {
        const path_frame *a = &now->frames[now->count - 1 - i], *b = &before->frames[now->count - 1 - i];
        if (a->function != b->function)
            return -1;
        if (a->text != b->text && edited < 0 && !is_on_old_path(in, stack->frames[i]))
            edited = i;
    }
    for (int i = 0; edited < 0 && blamed->extra.count == 0 && i < stack->count; i++)
        if (!is_on_old_path(in, stack->frames[i])) /* a size is given nearest to the copy */
            return i;
    return edited;
}

static const ferry_site *choose_site(const inquiry *in, const culprit *blamed)
{
    const call_stack *stack = blamed->line->at->entry.callers;
    int chosen = blamed->before ? frame_that_grew(in, blamed) : -1;
    if (chosen < 0) {
        int known = 0;
        for (size_t i = 0; i < in->old_stacks.count; i++)
            known = (int)max_of((uint64_t)known, (uint64_t)call_stacks_share(stack, in->old_stacks.items[i]));
        chosen = known < stack->count ? stack->count - 1 - known : 0;
    }
    for (int i = chosen; i >= 0; i--)
        if (is_in_repository(in, stack->frames[i]))
            return stack->frames[i];
    for (int i = chosen; i < stack->count; i++)
        if (is_in_repository(in, stack->frames[i]))
            return stack->frames[i];
    return stack->frames[chosen];
}

static int largest_first(const void *left, const void *right)
{
    const culprit *a = left, *b = right;
    ORDER_BY(a->in, b->in);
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

/* "adds 1 to_host (8 B) in every 10 steps". A periodic line is told by its own period. */
static void describe_extra(text *out, const culprit *blamed)
{
    const allowance *limit = &blamed->line->limit;
    const found_loop *around = blamed->in->section->loop;
    double steps = around && !limit->count_varies ? (double)limit->period : 1;
    amount extra = {.count = blamed->extra.count * steps, .bytes = blamed->extra.bytes * steps};
    if (blamed->kind == KIND_POLL) {
        text_add(out, "adds a place that polls in the loop");
        return;
    }
    if (blamed->kind != limit->covers.kinds) {
        text_add(out, "adds a wait, by a blocking %s,", kind_name(limit->covers.kinds));
    } else if (extra.count > 0) {
        if (extra.bytes == 0)
            extra.bytes = extra.count * (double)limit->limit.bytes / (double)limit->limit.count;
        text_add(out, "adds ");
        amount_print(out, blamed->kind, extra);
    } else {
        text_add(out, "adds %s of %s", label_bytes((uint64_t)ceil(extra.bytes)).string,
                 kind_name(blamed->kind));
    }
    const char *unit = around && around->parent ? "iteration" : "step";
    if (!around)
        text_add(out, " outside loops");
    else if (steps > 1)
        text_add(out, " in every %" PRIu64 " %ss", limit->period, unit);
    else
        text_add(out, " in every %s%s", unit, limit->count_varies ? ", on average" : "");
}

static void describe_path(text *out, const culprit *blamed)
{
    const call_stack *stack = blamed->line->at->entry.callers;
    for (int i = 0; stack->count > 1 && i < stack->count; i++)
        text_add_line(out, "    %c %s in %s", stack->frames[i] == blamed->site ? '>' : ' ',
                      label_site(stack->frames[i]).string,
                      blamed->line->path->frames[stack->count - 1 - i].function);
    if (stack->without_lines)
        text_add_line(out, "    This path lacks the lines of %s: compile %s with -g.",
                      stack->without_lines->function, stack->without_lines->file);
    else if (blamed->site->line <= 0)
        text_add_line(out, "    This path has no lines: compile the program with -g, and do not strip it.");
}

static ferry_status add_suspect(suspect_lines *suspects, const inquiry *in, const culprit *blamed,
                                const char *sentence)
{
    SCOPED_TEXT(where);
    run_section_print(&where, blamed->in->section);
    const source_file *file = source_file_named(&in->run->sources, blamed->site->file);
    suspect_line added = {.transfers = blamed->line->at->entry,
                          .where = string_intern(text_string(&where)),
                          .sentence = string_intern(sentence)};
    added.transfers.site = blamed->site;
    if (file && file->path && is_in_repository(in, blamed->site))
        added.transfers.site =
            site_find(file->path + strlen(in->repository) + 1, blamed->site->function, blamed->site->line);
    REQUIRE_MEMORY(LIST_ADD(suspects, added));
    return FERRY_OK;
}

static ferry_status describe_culprits(text *out, suspect_lines *suspects, const inquiry *in,
                                      const char *prefix)
{
    size_t shown = 0;
    for (const culprit *each = in->culprits.items; each < LIST_END(&in->culprits); each++) {
        size_t others = 0;
        const culprit *first = each;
        for (const culprit *other = LIST_END(&in->culprits); other-- > in->culprits.items;)
            if (other->site == each->site)
                first = other, others++;
        if (first != each)
            continue;
        SCOPED_TEXT(sentence);
        describe_extra(&sentence, each);
        if (others > 1)
            text_add(&sentence, ", and more on %zu other call path%s", others - 1, plural(others - 1));
        if (suspects)
            TRY(add_suspect(suspects, in, each, text_string(&sentence)));
        if (shown++ >= MAX_LINES_SHOWN)
            continue;
        text_add_line(out, "%s%s %s", prefix, label_site(each->site).string, text_string(&sentence));
        if (suspects)
            describe_path(out, each);
    }
    if (shown > MAX_LINES_SHOWN)
        text_add(out, "%sand %zu more lines\n", prefix, shown - MAX_LINES_SHOWN);
    return FERRY_OK;
}

ferry_status blame_lines(text *out, suspect_lines *suspects, const comparison *all, size_t count,
                         run_lines *run, const budget *limits, const char *prefix)
{
    SCOPED(inquiry_free) inquiry in = {.run = run, .repository = repository_folder()};
    for (const comparison *over = all; over < all + count; over++)
        for (ferry_kinds kind = 1; kind & LIMITED_KINDS; kind <<= 1) {
            if (over->over_in_count & kind)
                TRY(find_culprits(&in, over, kind, false));
            if (over->over_in_bytes & kind)
                TRY(find_culprits(&in, over, kind, true));
        }
    TRY(find_old_stacks(&in, limits));
    for (culprit *each = in.culprits.items; each < LIST_END(&in.culprits); each++)
        each->site = choose_site(&in, each);
    LIST_SORT(&in.culprits, largest_first);
    return describe_culprits(out, suspects, &in, prefix);
}
