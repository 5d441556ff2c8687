/* Deciding which of a budget's sections limits each loop of a run.
 *
 * Every loop and section is reduced to a set of hashes: of the lines on its call paths, or without sources of
 * the functions. Pairs are then taken greedily, those with most in common first. A time loop needs nothing in
 * common with its section, so renaming everything changes no verdict. It only must not be more like what the
 * budget has outside loops: that is a loop of the set-up, in a run that gave up before its time loop. */
#include "profile/check/run_lines.h"

enum { SET_WORDS = 64, WORD_BITS = 64 };

typedef struct {
    uint64_t launches[SET_WORDS], all[SET_WORDS];
} name_set;

typedef struct {
    size_t loop;
    const budget_section *section;
    double score;
} candidate;

typedef struct {
    const run_lines *run;
    const budget *limits;
    const budget_section **matched;
    LIST(name_set) of_sections; /* by index */
    LIST(bool) is_taken;        /* the same */
    LIST(candidate) candidates;
} matching;

static void matching_free(matching *in)
{
    free(in->of_sections.items);
    free(in->is_taken.items);
    free(in->candidates.items);
}

static void add_hash(name_set *set, uint64_t hash, bool is_launch)
{
    uint64_t bit = UINT64_C(1) << hash % WORD_BITS, word = hash / WORD_BITS % SET_WORDS;
    set->all[word] |= bit;
    set->launches[word] |= is_launch ? bit : 0;
}

static void add_path(name_set *set, const call_path *path, bool is_launch)
{
    for (int i = 0; i < path->count; i++) {
        const path_frame *frame = &path->frames[i];
        add_hash(set, frame->text ? hash_mix(0, frame->text) : hash_string(0, frame->function), is_launch);
    }
}

static ferry_status describe_sections(matching *in)
{
    size_t count = in->limits->sections.count;
    REQUIRE_MEMORY(LIST_RESERVE(&in->of_sections, count + 1) && LIST_RESERVE(&in->is_taken, count + 1));
    for (size_t i = 0; i < count; i++) {
        const path_lines *lines = &in->limits->sections.items[i]->paths;
        for (const budget_section *around = in->limits->sections.items[i]; around; around = around->outer)
            for (const path_line *line = lines->items; line < LIST_END(lines); line++)
                add_path(&in->of_sections.items[around->index], line->path,
                         line->limit.covers.kinds == KIND_LAUNCH);
    }
    return FERRY_OK;
}

static name_set describe_loop(const run_lines *run, const found_loop *found)
{
    name_set set = {0};
    for (size_t i = 0; i < found->places.count; i++) {
        const call_place *at = found->places.items[i];
        if (at->entry.kind != KIND_STEP && at->rates[found->depth].period)
            add_path(&set, run->paths.items[at->index], at->entry.kind == KIND_LAUNCH);
    }
    return set;
}

/* The share of the first set that is in the second. */
static double share_in(const uint64_t *part, const uint64_t *whole)
{
    int all = 0, common = 0;
    for (int i = 0; i < SET_WORDS; i++) {
        all += __builtin_popcountll(part[i]);
        common += __builtin_popcountll(part[i] & whole[i]);
    }
    return all ? (double)common / all : 0;
}

/* Kernels say more about a loop than its transfers do, which are what a commit is suspected of changing. */
static double share_of_loop(const found_loop *found, const name_set *names, const name_set *section)
{
    return found->launches ? share_in(names->launches, section->launches)
                           : share_in(names->all, section->all);
}

/* The share in what the budget has outside loops. */
static double share_elsewhere(const matching *in, const found_loop *found, const name_set *names)
{
    const budget_section *outside = budget_find(in->limits, SECTION_OUTSIDE_LOOPS, "");
    return outside && !found->parent ? share_of_loop(found, names, &in->of_sections.items[outside->index])
                                     : 0;
}

static bool may_pair(const matching *in, const found_loop *found, const name_set *names,
                     const budget_section *section)
{
    double share = share_of_loop(found, names, &in->of_sections.items[section->index]);
    double elsewhere = share_elsewhere(in, found, names);
    bool has_its_launches =
        !found->launches || share_in(in->of_sections.items[section->index].launches, names->launches) > 0.75;
    if (found->is_time_loop && found->name && section->size.is_marked)
        return true;
    if (found->is_time_loop)
        return share > elsewhere || (share == elsewhere && (elsewhere < 1 || has_its_launches));
    if (found->converges)
        return true;
    /* The run is too short, or too regular, for the finder to know this loop for what it is. */
    return share > elsewhere && share > 0.75 && has_its_launches;
}

static ferry_status add_candidates(matching *in, size_t index, const budget_section *outer)
{
    const found_loop *found = in->run->found.loops.items[index];
    name_set names = describe_loop(in->run, found);
    for (size_t i = 0; i < in->limits->sections.count; i++) {
        const budget_section *section = in->limits->sections.items[i];
        if (section->kind != (outer ? SECTION_INNER_LOOP : SECTION_LOOP) || section->outer != outer ||
            !may_pair(in, found, &names, section))
            continue;
        const name_set *its = &in->of_sections.items[i];
        double score =
            share_in(names.all, its->all) + share_in(its->all, names.all) + share_of_loop(found, &names, its);
        /* These decide only where the names do not. */
        score += 0.2 * (found->steps == section->size.steps) +
                 0.2 * (found->is_time_loop || found->converges) +
                 0.1 * (found == in->run->found.main && section == in->limits->main_loop);
        REQUIRE_MEMORY(
            LIST_ADD(&in->candidates, ((candidate){.loop = index, .section = section, .score = score})));
    }
    return FERRY_OK;
}

static int best_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    ORDER_BY(b->score, a->score);
    ORDER_BY(a->loop, b->loop);
    ORDER_BY(a->section->index, b->section->index);
    return 0;
}

static void take_pairs(matching *in)
{
    LIST_SORT(&in->candidates, best_first);
    memset(in->is_taken.items, 0, in->is_taken.capacity * sizeof(bool));
    for (const candidate *pair = in->candidates.items; pair < LIST_END(&in->candidates); pair++)
        if (!in->matched[pair->loop] && !in->is_taken.items[pair->section->index]) {
            in->matched[pair->loop] = pair->section;
            in->is_taken.items[pair->section->index] = true;
        }
    in->candidates.count = 0;
}

/* A loop that runs the same code as another, as on a further thread, has the same limits. */
static void share_sections(const matching *in)
{
    const run_loops *run = &in->run->found;
    for (size_t i = 0; i < run->loops.count; i++)
        for (size_t k = 0; run->loops.items[i]->is_time_loop && !in->matched[i] && k < run->loops.count; k++)
            if (in->matched[k] && loop_is_part_of(run->loops.items[i], run->loops.items[k]) &&
                loop_is_part_of(run->loops.items[k], run->loops.items[i]))
                in->matched[i] = in->matched[k];
}

/* A new loop of the set-up may look like a time loop, and so may an old one in a run of another length. */
static void leave_set_up_outside(const matching *in)
{
    const run_loops *run = &in->run->found;
    for (size_t i = 0; i < run->loops.count; i++) {
        found_loop *each = run->loops.items[i];
        if (!each->is_time_loop || in->matched[i] || each->name)
            continue;
        name_set names = describe_loop(in->run, each);
        if (each->may_be_set_up || share_elsewhere(in, each, &names) == 1)
            in->matched[i] = budget_find(in->limits, SECTION_OUTSIDE_LOOPS, "");
    }
}

ferry_status loops_match(const budget_section **sections, const run_lines *run, const budget *limits)
{
    SCOPED(matching_free) matching in = {.run = run, .limits = limits, .matched = sections};
    const run_loops *found = &run->found;
    TRY(describe_sections(&in));
    for (size_t i = 0; i < found->loops.count; i++)
        if (!found->loops.items[i]->parent)
            TRY(add_candidates(&in, i, NULL));
    take_pairs(&in);
    share_sections(&in);
    for (size_t outer = 0; outer < found->loops.count && !found->loops.items[outer]->parent; outer++) {
        for (size_t i = outer + 1; sections[outer] && i < found->loops.count; i++)
            if (found->loops.items[i]->parent &&
                outermost_loop(found->loops.items[i]) == found->loops.items[outer])
                TRY(add_candidates(&in, i, sections[outer]));
        take_pairs(&in);
    }
    leave_set_up_outside(&in);
    return FERRY_OK;
}
