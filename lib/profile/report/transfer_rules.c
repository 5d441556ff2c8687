/* The findings about transfers and allocations. Each judges a line of the program, in whichever regions it
 * ran. */
#include "profile/report/transfer_line.h"

#include "profile/analysis/cost.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LARGE_BYTES = 1 << 20 };

/** So many tiny copies in one step are worth gathering. */
enum { COPIES_TO_GATHER = 4 };

/** A line is costly from a twentieth of the wall time, and frequent from a quarter of the steps. */
enum { COSTLY_DIVISOR = 20, FREQUENT_DIVISOR = 4 };

/* Regions stand in for the steps only in a profile for which the finder of loops has none. */
static const region_row *step_around(const search *in, const region_path *path)
{
    if (in->profile->transfers.step.steps > 0)
        return NULL;
    if (in->loop && path_has(path, in->loop->path))
        return in->loop;
    for (size_t i = 0; i < in->siblings.count; i++)
        if (path_has(path, in->siblings.items[i]->path))
            return in->siblings.items[i];
    return NULL;
}

/* The order of events tells what counts cannot: that all of a line's copies were in a few of the steps. */
static bool is_in_every_call(const line *at)
{
    const transfer_facts *facts = &at->sum.facts;
    uint64_t calls = at->region ? calls_on_a_rank(at->region) * at->ranks : 0;
    return at->region && at->in_region >= nearly_all(calls) &&
           facts->steps >= nearly_all(min_of(calls, facts->loop_steps));
}

static bool is_in_every_found_step(const line *at)
{
    return is_nearly_all(at->sum.facts.steps, at->sum.facts.loop_steps);
}

/* Copies with kernels between them may each decide what comes next, so only those in a row can be gathered.
 * Copies that are in no loop are in a row if the order of events was kept. Counts alone cannot show that. */
static bool is_many_tiny(const search *in, const line *at)
{
    bool is_programs_own =
        (at->sum.reason & (FERRY_REASON_USER | FERRY_REASON_FOREIGN)) && at->kokkos == KOKKOS_NONE;
    if (!crosses(at) || !is_programs_own || count_of(at) < MANY_CALLS || bytes_of_each(at) > TINY_BYTES)
        return false;
    bool is_in_no_loop = in->profile->transfers.has_steps && !at->sum.facts.loop_steps;
    if (is_in_no_loop && !is_in_every_call(at))
        return true;
    if (at->region && !at->sum.facts.loop_steps)
        return count_of(at) / COPIES_TO_GATHER >= calls_on_a_rank(at->region);
    return at->sum.count / COPIES_TO_GATHER >= max_of(at->sum.facts.steps, at->sum.facts.iterations);
}

static bool is_costly(const search *in, const line *at)
{
    return cost_is_measured(&in->profile->transfers, &at->sum) && at->cost_ns >= MIN_FINDING_NS &&
           at->cost_ns >= per_rank(in, in->profile->wall_ns) / COSTLY_DIVISOR;
}

/* Output now and then is what a simulation is for, so it takes a quarter of the steps or a large cost. */
static bool is_repeated(const search *in, const line *at)
{
    const transfer_facts *facts = &at->sum.facts;
    uint64_t all_steps =
        facts->loop_steps || !in->loop ? facts->loop_steps : calls_on_a_rank(in->loop) * at->ranks;
    return (facts->steps / at->ranks >= LOOP_STEPS && facts->steps >= all_steps / FREQUENT_DIVISOR) ||
           (count_of(at) >= LOOP_STEPS && facts->steps / at->ranks > 1 && is_costly(in, at));
}

static finding finding_at(const search *in, const line *at, const char *title, const char *fix)
{
    return (finding){.title = title,
                     .fix = fix,
                     .ns = at->cost_ns * in->profile->ranks, /* finding_add divides by all ranks */
                     .basis =
                         cost_is_measured(&in->profile->transfers, &at->sum) ? TIME_MEASURED : TIME_MODELLED,
                     .site = at->sum.site};
}

static void describe_count(text *out, const search *in, const line *at)
{
    if (at->sum.kind == FERRY_WAIT)
        text_add(out, "%" PRIu64 " waits", count_of(at));
    else
        text_add(out, "%" PRIu64 " %s of %s", count_of(at), crosses(at) ? "copies" : "allocations",
                 label_bytes(bytes_of_each(at)).string);
    const step_summary *step = &in->profile->transfers.step;
    bool is_in_named_step = step->name && is_in_every_found_step(at) &&
                            at->sum.facts.loop_steps / at->ranks == step->steps &&
                            path_is_in(at->sum.path, step->name);
    if (is_in_every_call(at))
        text_add(out, " in %" PRIu64 " calls of \"%s\"", calls_on_a_rank(at->region), name_of(at->region));
    else if (is_in_named_step)
        text_add(out, " in %" PRIu64 " calls of \"%s\"", step->steps, step->name);
    else if (is_in_every_found_step(at))
        text_add(out, " in a loop of %" PRIu64 " steps", at->sum.facts.loop_steps / at->ranks);
    else if (at->sum.facts.loop_steps > 0)
        text_add(out, " in %" PRIu64 " of a loop's %" PRIu64 " steps", at->sum.facts.steps / at->ranks,
                 at->sum.facts.loop_steps / at->ranks);
    if (at->sum.facts.iterations > 0)
        text_add(out, ", inside an inner loop");
    if (!is_in_every_call(at) && !is_in_named_step && at->sum.path)
        text_add(out, ", in \"%.100s\"", short_name(at->sum.path->region->name).string);
    else if (!at->sum.path && in->loop)
        text_add(out, ", outside every region");
    if (at->ranks < in->profile->ranks)
        text_add(out, ", on %" PRIu64 " of %" PRIu64 " ranks", at->ranks, in->profile->ranks);
}

static bool add_if_wasted(search *in, const line *at)
{
    uint64_t wasted = min_of(at->sum.facts.repeated + at->sum.facts.returned, at->sum.count);
    if (wasted < (at->sum.count + 1) / 2 ||
        (wasted / at->ranks < LOOP_STEPS && bytes_of_each(at) < LARGE_BYTES))
        return false;
    finding found = finding_at(in, at, "Wasted uploads", "Upload only when the host has changed the data.");
    found.ns = (uint64_t)((double)found.ns * ((double)wasted / (double)at->sum.count));
    finding_add(in, found, "%" PRIu64 " of %" PRIu64 " uploads of %s carried %s.", wasted / at->ranks,
                count_of(at), label_bytes(bytes_of_each(at)).string,
                at->sum.facts.returned > at->sum.facts.repeated ? "bytes that had been downloaded, unchanged"
                                                                : "the same bytes as before");
    return true;
}

static const char *title_in_loop(const line *at, bool is_in_every_step)
{
    if (at->sum.kind == KIND_ALLOCATION)
        return is_in_every_step ? "An allocation in every step" : "Repeated allocations";
    if (at->kokkos == KOKKOS_REDUCTION && at->sum.kind != FERRY_TO_DEVICE)
        return is_in_every_step ? "A reduction to the host in every step" : "Repeated reductions to the host";
    if (at->sum.kind == FERRY_WAIT)
        return is_in_every_step ? "A wait in every step" : "Repeated waits";
    if (at->sum.kind == FERRY_TO_HOST)
        return is_in_every_step ? "A download in every step" : "Repeated downloads";
    return is_in_every_step ? "An upload in every step" : "Repeated uploads";
}

static bool add_if_in_loop(search *in, const line *at)
{
    bool is_in_every_step = is_in_every_call(at) || is_in_every_found_step(at);
    if (!is_in_every_step && !is_repeated(in, at))
        return false;
    if (at->kokkos == KOKKOS_REDUCTION && at->sum.reason == FERRY_REASON_PINNED)
        return true; /* the result, whose wait has the finding */
    const wait_verdict *verdict = verdict_on_wait(in, &at->sum);
    if (verdict && verdict->use == WAIT_IS_NEEDLESS) /* those have a finding of their own */
        return true;
    SCOPED_TEXT(evidence);
    describe_count(&evidence, in, at);
    finding_add(in, finding_at(in, at, title_in_loop(at, is_in_every_step), advice_for(in, at)), "%s.%s%s",
                text_string(&evidence), verdict ? " " : "", verdict ? verdict->why : "");
    return true;
}

static void add_if_pageable(search *in, const line *at)
{
    bool is_slow = at->sum.pageable && bytes_of_each(at) >= LARGE_BYTES && at->cost_ns >= MIN_FINDING_NS;
    if (!crosses(at) || !(is_slow || (at->sum.may_block && count_of(at) >= LOOP_STEPS)))
        return;
    finding found = finding_at(in, at, "Copies of pageable memory",
                               "Use pinned memory, from ferry_malloc_pinned or cudaMallocHost.");
    found.basis = found.basis == TIME_MEASURED ? TIME_AT_MOST : found.basis; /* the copy itself stays */
    finding_add(in, found, "%" PRIu64 " of %s%s.", count_of(at), label_bytes(bytes_of_each(at)).string,
                at->sum.may_block ? ", asked for as asynchronous, which the host waited for"
                                  : ", which the driver stages");
}

/* A program makes its arrays one after another, often on one line, so only those in a loop are judged. */
static void judge_allocation(search *in, const line *at)
{
    const transfer_facts *facts = &at->sum.facts;
    if (at->sum.count == 0 || (facts->loop_steps == 0 && !is_in_every_call(at)))
        return;
    uint64_t steps = facts->loop_steps ? facts->steps : at->in_region;
    if (min_of(steps, facts->unfreed) / at->ranks < LOOP_STEPS || facts->unfreed < steps / 2) {
        (void)add_if_in_loop(in, at);
        return;
    }
    SCOPED_TEXT(evidence);
    describe_count(&evidence, in, at);
    finding_add(in,
                (finding){.title = "A leak in the loop",
                          .fix = "The memory in use grows with the number of steps. Allocate once before the "
                                 "loop, or free it in the step.",
                          .level = FINDING_ERROR,
                          .site = at->sum.site},
                "%s; %" PRIu64 " were never freed.", text_string(&evidence), facts->unfreed / at->ranks);
}

/* A wait for a copy is judged with that copy, and one in a free with the allocation. */
static bool is_part_of_another_line(const line *wait)
{
    return wait->sum.reason == FERRY_REASON_MPI || wait->sum.facts.for_copies > 0 ||
           wait->sum.facts.frees > 0;
}

static void judge_transfer(search *in, const line *at)
{
    bool is_wait = at->sum.kind == FERRY_WAIT;
    if (!(crosses(at) || is_wait) || at->sum.count == 0 || at->sum.reason == FERRY_REASON_SOLVER_CHECK ||
        (is_wait && is_part_of_another_line(at)) || add_if_wasted(in, at))
        return;
    if (is_many_tiny(in, at))
        finding_add(in,
                    finding_at(in, at, "Many tiny copies",
                               "Gather those that follow one another into one array, and copy that."),
                    "%" PRIu64 " copies of %s, each of which costs as much as a large one to start.",
                    count_of(at), label_bytes(bytes_of_each(at)).string);
    else if (!add_if_in_loop(in, at))
        add_if_pageable(in, at);
}

/* The innermost region around a call inside Kokkos is that of its kernel. */
static void note_kokkos(line *at, const search *in, const region_path *path)
{
    const region_row *const *kernel =
        path ? HASH_MAP_FIND_NUMBER(&in->kokkos_kernels, hash_string(0, path->region->name)) : NULL;
    if (kernel && row_has_tag(*kernel, "kokkos.kernel.reduce"))
        at->kokkos = KOKKOS_REDUCTION;
    else if (kernel && at->kokkos == KOKKOS_NONE)
        at->kokkos = KOKKOS_LAUNCH;
}

/* Add up the line whose rows begin at order[*next], and move past them. */
static line next_line(const search *in, const transfer_rows *rows, const size_t *order, size_t *next)
{
    line at = {.sum = rows->items[order[*next]], .ranks = 1};
    at.sum.count = at.sum.bytes = at.sum.waited_ns = 0;
    at.sum.facts = (transfer_facts){0};
    for (uint64_t most = 0; *next < rows->count && is_same_line(&rows->items[order[*next]], &at.sum);
         ++*next) {
        const ledger_entry *row = &rows->items[order[*next]];
        const region_row *step = step_around(in, row->path);
        entry_add(&at.sum, row);
        add_figure_to(&at.cost_ns, cost_ns(&in->profile->transfers, row));
        note_kokkos(&at, in, row->path);
        at.ranks = max_of(at.ranks, row->ranks);
        at.region = at.region ? at.region : step;
        at.in_region += step ? row->count : 0;
        if (row->count > most) {
            most = row->count;
            at.sum.path = row->path;
            at.sum.pageable = row->pageable;
            at.sum.may_block = row->may_block;
        }
    }
    at.cost_ns /= at.ranks;
    return at;
}

static void judge_lines(search *in, const transfer_rows *rows, void (*judge)(search *, const line *))
{
    size_t *order = transfer_rows_by_line(rows);
    in->failed |= !order;
    for (size_t next = 0; order && next < rows->count;) {
        line at = next_line(in, rows, order, &next);
        judge(in, &at);
        if (in->found->count / 2 >= MAX_FINDINGS_KEPT)
            findings_keep_first(in->found, MAX_FINDINGS_KEPT);
    }
    free(order);
}

void transfers_by_line(search *in)
{
    judge_lines(in, &in->profile->transfers.rows, judge_transfer);
    judge_lines(in, &in->profile->transfers.allocations, judge_allocation);
}

/* A GPU's driver reports migrations late and without a line, so they are judged by their totals. */
void managed_back_and_forth(search *in)
{
    const ledger_snapshot *all = &in->profile->transfers;
    ledger_entry up = {0}, down = {0};
    uint64_t ns = 0;
    for (const ledger_entry *row = all->rows.items; row < LIST_END(&all->rows); row++)
        if (row->reason == FERRY_REASON_MANAGED && row->site->line <= 0 &&
            (row->kind & (FERRY_TO_DEVICE | FERRY_TO_HOST))) {
            entry_add(row->kind == FERRY_TO_HOST ? &down : &up, row);
            add_figure_to(&ns, cost_ns(all, row));
        }
    if (per_rank(in, min_of(up.count, down.count)) >= MANY_CALLS)
        finding_add(in,
                    (finding){.title = "Managed memory moves both ways",
                              .fix = "It follows whoever touches it. A run on sim, built by ferry-nvcc, "
                                     "names the host's lines.",
                              .ns = ns,
                              .basis = TIME_MODELLED},
                    "%s moved to the device, and %s to the host.", label_bytes(per_rank(in, up.bytes)).string,
                    label_bytes(per_rank(in, down.bytes)).string);
}
