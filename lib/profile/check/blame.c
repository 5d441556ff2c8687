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

#include "profile/check/culprits.h"

#include <math.h>

/* Less than this share of a figure is rounding. */
static const double ROUNDING = 1e-9;

typedef struct {
    run_lines *run;
    culprit_list culprits;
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
            if (share->left.items[k] == share->wanted.items[i]) /* it may have been rewritten altogether */
                likeness += 0.5;
            if (likeness > best)
                best = likeness, wanted = &share->wanted.items[i], left = &share->left.items[k];
        }
    if (wanted)
        use_up(wanted, left);
    return wanted != NULL;
}

static culprit *culprit_for(const inquiry *in, const path_line *line)
{
    for (culprit *each = in->culprits.items; each < LIST_END(&in->culprits); each++)
        if (each->line == line)
            return each;
    return NULL;
}

/* A blocking copy that is new has no claim to an old wait. */
static bool is_new_copy(const inquiry *in, const weighed_line *found, ferry_kinds kind)
{
    const culprit *known = kind == FERRY_WAIT ? culprit_for(in, found->line) : NULL;
    return known && known->kind != kind && known->extra.count >= found->amount.count;
}

static ferry_status share_out(sharing *share, const inquiry *so_far, const comparison *in, ferry_kinds kind,
                              bool is_bytes)
{
    enum { MAX_ROUNDS = 256 }; /* each compares every line that is left with every other */
    for (const weighed_line *each = in->found.items; each < LIST_END(&in->found); each++)
        if (counts_as(&each->line->limit, kind) && !is_new_copy(so_far, each, kind))
            REQUIRE_MEMORY(LIST_ADD(&share->pairs, (line_pair){.line = each->line}) &&
                           LIST_ADD(&share->wanted, is_bytes ? each->amount.bytes : each->amount.count));
    for (const weighed_line *each = in->allowed.items; each < LIST_END(&in->allowed); each++)
        if (counts_as(&each->line->limit, kind))
            REQUIRE_MEMORY(LIST_ADD(&share->old, each->line) &&
                           LIST_ADD(&share->left, is_bytes ? each->amount.bytes : each->amount.count));
    TRY(lines_match(&share->pairs, &share->old));
    for (size_t i = 0; i < share->pairs.count; i++)
        for (size_t k = 0; k < share->old.count; k++)
            if (share->old.items[k] == share->pairs.items[i].partner)
                use_up(&share->wanted.items[i], &share->left.items[k]);
    for (int round = 0; round < MAX_ROUNDS && use_most_alike(share); round++)
        continue;
    return FERRY_OK;
}

static ferry_status find_culprits(inquiry *in, const comparison *over, ferry_kinds kind, bool is_bytes)
{
    SCOPED(sharing_free) sharing share = {0};
    TRY(share_out(&share, in, over, kind, is_bytes));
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

/* Such a launch shares the cause of an excess, as a diagnostic's kernel does with its download. */
static bool is_launched_more_often(const line_pair *pair, const run_section *section)
{
    enum { CLEARLY_PERCENT = 125 }; /* the first and the last period may be cut short */
    const allowance *before = &pair->partner->limit;
    if (before->covers.kinds != KIND_LAUNCH || !before->period || !section->loop)
        return false;
    uint64_t period = pair->line->limit.period;
    if ((period || before->period == 1) && (double)section->loop->steps == section->length)
        return period > 0 && period < before->period;
    return 100 * (double)pair->line->at->entry.count * (double)before->period >
           CLEARLY_PERCENT * section->length;
}

static bool is_on_path_of_culprit(const inquiry *in, const path_line *line)
{
    for (const culprit *each = in->culprits.items; each < LIST_END(&in->culprits); each++)
        if (each->line->at->entry.callers == line->at->entry.callers)
            return true;
    return false;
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
    TRY(lines_match(&all.pairs, &all.old));
    const run_section *section = run->sections.items;
    size_t left = section->lines.count; /* the pairs are in the order of the sections */
    for (const line_pair *pair = all.pairs.items; pair < LIST_END(&all.pairs); pair++, left--) {
        while (left == 0)
            left = (++section)->lines.count;
        culprit *blamed = culprit_for(in, pair->line);
        if (blamed && pair->partner && pair->partner->path->count == pair->line->path->count)
            blamed->before = pair->partner;
        if (!is_on_path_of_culprit(in, pair->line) && pair->partner && !is_launched_more_often(pair, section))
            REQUIRE_MEMORY(LIST_ADD(&in->old_stacks, pair->line->at->entry.callers));
    }
    return FERRY_OK;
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
        if (a->function != b->function && blamed->extra.count > 0)
            return -1;
        if (a->text != b->text && edited < 0 && !is_on_old_path(in, stack->frames[i]))
            edited = i;
    }
    return edited;
}

static const ferry_site *choose_site(const inquiry *in, const culprit *blamed)
{
    const call_stack *stack = blamed->line->at->entry.callers;
    int chosen = blamed->before ? frame_that_grew(in, blamed) : -1;
    for (int i = 0; chosen < 0 && blamed->extra.count == 0 && i < stack->count; i++)
        if (!is_on_old_path(in,
                            stack->frames[i])) /* only its size is new, which is given nearest to the copy */
            chosen = i;
    if (chosen < 0) {
        int known = 0;
        for (size_t i = 0; i < in->old_stacks.count; i++)
            known = (int)max_of((uint64_t)known, (uint64_t)call_stacks_share(stack, in->old_stacks.items[i]));
        chosen = known < stack->count ? stack->count - 1 - known : 0;
    }
    for (int i = chosen; i >= 0; i--)
        if (is_in_repository(&in->run->sources, stack->frames[i]))
            return stack->frames[i];
    for (int i = chosen; i < stack->count; i++)
        if (is_in_repository(&in->run->sources, stack->frames[i]))
            return stack->frames[i];
    return stack->frames[chosen];
}

/* A line that is added to a wrapper, such as a check of errors, makes a new path of each call of that
 * wrapper. So where many new paths end in the same new lines, the outermost of those is named, and not all
 * the calls. */
static void name_common_end(const inquiry *in, culprit *first)
{
    enum { MANY_SITES = 3 };
    const call_stack *stack = first->line->at->entry.callers;
    const ferry_site *sites[MANY_SITES];
    int site_count = 0, common = stack->count;
    for (const culprit *each = first; each < LIST_END(&in->culprits); each++) {
        const call_stack *other = each->line->at->entry.callers;
        int same = 0, known = 0;
        while (same < common && same < other->count && other->frames[same] == stack->frames[same] &&
               other->frames[same] != each->site)
            same++;
        if (same == 0 || each->before)
            continue;
        common = same;
        while (known < site_count && sites[known] != each->site)
            known++;
        if (known == site_count && site_count < MANY_SITES)
            sites[site_count++] = each->site;
    }
    const ferry_site *end = stack->frames[common - 1];
    if (site_count < MANY_SITES || is_on_old_path(in, end) || !is_in_repository(&in->run->sources, end))
        return;
    for (culprit *each = first; each < LIST_END(&in->culprits); each++)
        if (each->line->at->entry.callers->count >= common &&
            each->line->at->entry.callers->frames[common - 1] == end)
            each->site = end;
}

ferry_status blame_lines(text *out, suspect_lines *suspects, const comparison *all, size_t count,
                         run_lines *run, const budget *limits, const char *prefix)
{
    SCOPED(inquiry_free) inquiry in = {.run = run};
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
    for (culprit *each = in.culprits.items; each < LIST_END(&in.culprits); each++)
        name_common_end(&in, each);
    return culprits_describe(out, suspects, &in.culprits, &run->sources, prefix);
}
