/* Turning the places of a run into the lines of a budget. */
#include "profile/check/run_lines.h"

#include <inttypes.h>

// The analyser does not follow LIST_RESERVE.
// NOLINTBEGIN(clang-analyzer-core.NullDereference)

/* Who makes a copy does not matter to its limit: the program, a library for it, or Ferry for MPI. */
enum {
    PROGRAM_REASONS = FERRY_REASON_USER | FERRY_REASON_FOREIGN | FERRY_REASON_MPI | FERRY_REASON_FALLBACK
};

void run_lines_free(run_lines *run)
{
    for (size_t i = 0; i < run->sections.count; i++)
        free(run->sections.items[i].lines.items);
    for (size_t i = 0; i < run->paths.count; i++)
        free(run->paths.items[i]);
    free(run->sections.items);
    free(run->paths.items);
    source_files_free(&run->sources);
    run_loops_free(&run->found);
}

/* How often a solver checks depends on the data, and how many pieces a migration has on the driver. An
 * allocation costs the same whatever its size. */
static allowance allowance_of(const call_place *at, call_rate amount, bool repeats)
{
    const ledger_entry *entry = &at->entry;
    allowance line = {.covers = {.kinds = entry->kind,
                                 .reasons = entry->reason & PROGRAM_REASONS ? ALL_REASONS : entry->reason,
                                 .each = NO_LIMIT},
                      .limit = {.count = amount.count, .bytes = amount.bytes},
                      .basis = repeats ? EVERY_PERIOD : IN_TOTAL,
                      .period = amount.period,
                      .blocks = entry->blocks};
    if (entry->reason & (FERRY_REASON_SOLVER_CHECK | FERRY_REASON_MANAGED))
        line.limit.count = NO_LIMIT;
    if (entry->reason == FERRY_REASON_SOLVER_CHECK || !(entry->kind & FERRY_ALL_COPIES))
        line.limit.bytes = NO_LIMIT;
    if (entry->kind == KIND_LAUNCH)
        return (allowance){
            .covers.kinds = KIND_LAUNCH,
            .period = amount.count_varies || (amount.period == 1 && amount.count > 1) ? 0 : amount.period};
    if (entry->reason == FERRY_REASON_SOLVER_CHECK)
        line.period = repeats;
    line.count_varies = amount.count_varies && line.limit.count != NO_LIMIT;
    line.bytes_vary = amount.bytes_vary && line.limit.bytes != NO_LIMIT;
    return line;
}

static run_section *section_of(const run_lines *run, const found_loop *found)
{
    for (run_section *section = run->sections.items; section < LIST_END(&run->sections); section++)
        if (section->loop == found)
            return section;
    return NULL;
}

typedef struct {
    run_section *section;
    size_t index;
} line_position;

typedef HASH_MAP(line_position) known_lines;

/* Places that a budget cannot tell apart share a line. */
static ferry_status add_line(known_lines *known, run_section *section, path_line added)
{
    const allowance *limit = &added.limit;
    uint64_t key = hash_mix(call_path_hash(added.path), (uintptr_t)section);
    key = hash_mix(hash_mix(key, (uint64_t)limit->covers.kinds << 32 | limit->covers.reasons), limit->period);
    key = hash_mix(key, (uint64_t)added.at->entry.site->line << 3 | (uint64_t)limit->blocks << 2 |
                            (uint64_t)limit->count_varies << 1 | limit->bytes_vary);
    for (int i = 0; i < added.at->entry.callers->count; i++)
        key = hash_mix(key, (uintptr_t)added.at->entry.callers->frames[i]);
    line_position *position = HASH_MAP_FIND_NUMBER(known, key);
    if (position) {
        traffic *sum = &section->lines.items[position->index].limit.limit;
        *sum = traffic_plus(*sum, limit->limit);
        return FERRY_OK;
    }
    REQUIRE_MEMORY((position = HASH_MAP_ADD_NUMBER(known, key)) && LIST_ADD(&section->lines, added));
    position->index = section->lines.count - 1;
    return FERRY_OK;
}

static bool has_same_inner_frames(const call_stack *a, const call_stack *b)
{
    return memcmp(a->frames, b->frames,
                  min_of((uint64_t)a->count, (uint64_t)b->count) * sizeof(const ferry_site *)) == 0;
}

/* A worker's path is the main thread's, without its outer frames. Both are one place that polls. */
static bool repeats_a_poll(const run_section *section, const call_place *at)
{
    for (const path_line *line = section->lines.items;
         at->entry.kind == KIND_POLL && line < LIST_END(&section->lines); line++)
        if (line->at->entry.kind == KIND_POLL &&
            has_same_inner_frames(line->at->entry.callers, at->entry.callers))
            return true;
    return false;
}

static ferry_status add_place(known_lines *known, const run_lines *run, const call_place *at)
{
    const ledger_entry *entry = &at->entry;
    path_line line = {.path = run->paths.items[at->index], .at = at};
    int depth = entry->reason == FERRY_REASON_SOLVER_CHECK ? at->depth > 0 : at->depth;
    run_section *section = NULL;
    while (!section && depth-- > 0)
        if (at->rates[depth].period || entry->reason == FERRY_REASON_SOLVER_CHECK)
            section = section_of(run, at->loops[depth]);
    call_rate outside = {.count = entry->count, .bytes = entry->bytes};
    if (section && !repeats_a_poll(section, at)) {
        line.limit = allowance_of(at, at->rates[depth], true);
        TRY(add_line(known, section, line));
    }
    if (section)
        outside =
            depth == 0 ? (call_rate){.count = at->extra_count, .bytes = at->extra_bytes} : (call_rate){0};
    if ((!outside.count && !outside.bytes) || (entry->kind & (KIND_ALLOCATION | KIND_POLL)) ||
        (section && entry->kind == KIND_LAUNCH))
        return FERRY_OK;
    line.limit = allowance_of(at, outside, false);
    return add_line(known, section_of(run, NULL), line);
}

static int by_first_call(const void *left, const void *right)
{
    const path_line *a = left, *b = right;
    ORDER_BY(a->at->first, b->at->first);
    ORDER_BY(a->limit.covers.kinds, b->limit.covers.kinds);
    return 0;
}

/* A solver's test comes regularly. What a loop over a mesh's boxes does is better limited for each step. */
static bool has_regular_transfer(const found_loop *found)
{
    for (size_t i = 0; i < found->places.count; i++) {
        const call_place *at = found->places.items[i];
        const call_rate *amount = &at->rates[found->depth];
        if ((at->entry.kind & LIMITED_KINDS) && at->entry.reason != FERRY_REASON_SOLVER_CHECK &&
            amount->period && !amount->count_varies &&
            (amount->period == 1 || (at->entry.kind == FERRY_TO_HOST && !amount->bytes_vary)))
            return true;
    }
    return false;
}

static ferry_status add_loop(run_lines *run, size_t index, const budget_section **matched, bool is_recording)
{
    const run_loops *found = &run->found;
    const found_loop *outer = found->loops.items[index];
    run_section added = {
        .loop = outer, .limits = matched[index], .length = loop_length(run, outer, matched[index])};
    REQUIRE_MEMORY(LIST_ADD(&run->sections, added));
    for (size_t i = index + 1; i < found->loops.count; i++) {
        const found_loop *inner = found->loops.items[i];
        if (outermost_loop(inner) == outer &&
            (is_recording ? inner->converges && has_regular_transfer(inner) : !!matched[i]))
            REQUIRE_MEMORY(
                LIST_ADD(&run->sections, ((run_section){.loop = inner,
                                                        .limits = matched[i],
                                                        .length = loop_length(run, inner, matched[i])})));
    }
    return FERRY_OK;
}

static ferry_status add_sections(run_lines *run, const budget *limits, bool is_recording)
{
    const run_loops *found = &run->found;
    SCOPED(list_free) LIST(const budget_section *) matched = {0};
    REQUIRE_MEMORY(LIST_RESERVE(&matched, found->loops.count + 1));
    TRY(loops_match(matched.items, run, limits));
    for (int is_main = 1; is_main >= 0; is_main--)
        for (size_t i = 0; i < found->loops.count; i++) {
            const found_loop *each = found->loops.items[i];
            if (each->parent || (each == found->main) != is_main)
                continue;
            bool has_section = each->is_time_loop;
            bool was_outside = matched.items[i] && matched.items[i]->kind == SECTION_OUTSIDE_LOOPS;
            matched.items[i] = was_outside ? NULL : matched.items[i];
            if (!is_recording) /* a budget with no loop limits the whole run in total */
                has_section = matched.items[i] || (each->is_time_loop && limits->main_loop && !was_outside);
            if (has_section)
                TRY(add_loop(run, i, matched.items, is_recording));
        }
    REQUIRE_MEMORY(
        LIST_ADD(&run->sections, (run_section){.limits = budget_find(limits, SECTION_OUTSIDE_LOOPS, "")}));
    return FERRY_OK;
}

static ferry_status find_sections(run_lines *out, const budget *limits, loop_options options,
                                  bool is_recording)
{
    TRY(loops_find(&out->found, &out->sources, 0, options));
    REQUIRE_MEMORY(LIST_RESERVE(&out->paths, out->found.places.count + 1));
    for (size_t i = out->paths.count; i < out->found.places.count; i++)
        REQUIRE_MEMORY(out->paths.items[out->paths.count++] =
                           call_path_of(out->found.places.items[i]->entry.callers, &out->sources));
    return add_sections(out, limits, is_recording);
}

/* Where the budget shows that another level of a loop is the recorded step, find the rates again by that. */
static ferry_status adopt_recorded_steps(run_lines *run, const budget *limits, loop_options options)
{
    SCOPED(list_free) LIST(known_length) lengths = {0};
    for (const run_section *section = run->sections.items; section < LIST_END(&run->sections); section++) {
        const found_loop *found = section->loop;
        uint64_t steps = (uint64_t)section->length;
        if (found && !found->parent && steps != found->steps && (double)steps == section->length &&
            loop_has_count(found, steps))
            REQUIRE_MEMORY(LIST_ADD(&lengths, ((known_length){.first = found->first, .steps = steps})));
    }
    if (lengths.count == 0)
        return FERRY_OK;
    options.lengths = lengths.items;
    options.length_count = lengths.count;
    run_loops_free(&run->found);
    run->found = (run_loops){0};
    run->sections.count = 0;
    ferry_status status = find_sections(run, limits, options, false);
    run->found.options.length_count = 0;
    return status;
}

ferry_status run_lines_make(run_lines *out, const journal *history, const budget *limits, bool is_recording)
{
    SCOPED(hash_map_free) known_lines known = {0};
    loop_options options = budget_loop_options(limits);
    out->sources.history = history;
    TRY(find_sections(out, limits, options, is_recording));
    if (!is_recording)
        TRY(adopt_recorded_steps(out, limits, options));
    for (size_t i = out->found.places.count; i-- > 0;) /* the oldest first */
        if (out->found.places.items[i]->entry.kind != KIND_STEP)
            TRY(add_place(&known, out, out->found.places.items[i]));
    for (size_t i = 0; i < out->sections.count; i++)
        LIST_SORT(&out->sections.items[i].lines, by_first_call);
    return FERRY_OK;
}

void run_section_print(text *out, source_files *sources, const run_section *section)
{
    if (section->loop)
        text_add(out, "the %sloop at %s", section->loop->parent ? "inner " : "",
                 label_site(site_for_user(sources, loop_site(section->loop))).string);
    else
        text_add(out, "the code outside loops");
}

void step_print(text *out, source_files *sources, const found_loop *found)
{
    text_add(out, "%" PRIu64 " step%s, each ", found->steps, plural(found->steps));
    if (found->name)
        text_add(out, "a call of \"%s\"", found->name);
    else
        text_add(out, "a pass through %s", label_site(site_for_user(sources, loop_site(found))).string);
}

// NOLINTEND(clang-analyzer-core.NullDereference)
