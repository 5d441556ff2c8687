/* Finding which places form a loop.
 *
 * A call path runs twice only if there is a loop around it. So take for each place the interval from its
 * first call to its last on a thread: the places of one loop are those whose intervals overlap. These are the
 * strongly connected components of the graph of which call follows which, found by a sweep with no graph.
 * Inner loops are found in the same way, from the intervals within each step of the loop around them.
 *
 * A union-find joins what overlaps on any thread, or in any step. */
#include "profile/loops/parts.h"

// The analyser does not follow LIST_RESERVE.
// NOLINTBEGIN(clang-analyzer-core.NullDereference)

/** By the index of a place. */
typedef struct {
    uint32_t parent; /* from 1; 0 for a root */
    bool repeats;
    size_t last;      /* the position of its last call in the step that is being swept */
    found_loop *loop; /* of a root */
} set_member;

typedef LIST(set_member) place_sets;

static set_member *root_of(place_sets *sets, uint32_t index)
{
    set_member *member = &sets->items[index];
    while (member->parent) {
        set_member *parent = &sets->items[member->parent - 1];
        if (parent->parent)
            member->parent = parent->parent;
        member = parent;
    }
    return member;
}

static void join(place_sets *sets, uint32_t first, uint32_t second)
{
    set_member *a = root_of(sets, first), *b = root_of(sets, second);
    if (a != b)
        b->parent = (uint32_t)(a - sets->items) + 1;
    a->repeats = true;
}

ferry_status loop_add_place(found_loop *found, call_place *at)
{
    REQUIRE_MEMORY(LIST_ADD(&found->places, at));
    at->loops[found->depth] = found;
    at->depth = found->depth + 1;
    found->launches += at->entry.kind == KIND_LAUNCH ? at->entry.count : 0;
    return FERRY_OK;
}

static ferry_status add_to_its_loop(run_loops *run, place_sets *sets, found_loop *outer, call_place *at)
{
    set_member *root = root_of(sets, at->index);
    if (!root->repeats)
        return FERRY_OK;
    if (!root->loop) {
        REQUIRE_MEMORY(LIST_RESERVE(&run->loops, run->loops.count + 1) &&
                       (root->loop = malloc(sizeof(found_loop))));
        *root->loop =
            (found_loop){.parent = outer, .depth = outer ? outer->depth + 1 : 0, .first = UINT64_MAX};
        run->loops.items[run->loops.count++] = root->loop;
    }
    root->loop->first = min_of(root->loop->first, at->first);
    root->loop->last = max_of(root->loop->last, at->last);
    return loop_add_place(root->loop, at);
}

static int by_first_call(const void *left, const void *right)
{
    const call_place *a = *(call_place *const *)left, *b = *(call_place *const *)right;
    ORDER_BY(a->first, b->first);
    return 0;
}

ferry_status cycles_find_outermost(run_loops *run, const series_list *by_thread)
{
    SCOPED(list_free) place_sets sets = {0};
    SCOPED(list_free) place_list in_order = {0};
    REQUIRE_MEMORY(LIST_RESERVE(&sets, run->places.count + 1));
    const series *open = NULL; /* of the intervals so far on this thread, the one that ends last */
    for (const series *next = by_thread->items; next < LIST_END(by_thread); next++) {
        if (!is_ordered(next->place))
            continue;
        bool overlaps = open && open->thread == next->thread && next->first < open->last;
        if (overlaps || next->first < next->last)
            join(&sets, (overlaps ? open : next)->place->index, next->place->index);
        if (!overlaps || next->last > open->last)
            open = next;
    }
    for (size_t i = 0; i < run->places.count; i++)
        REQUIRE_MEMORY(LIST_ADD(&in_order, run->places.items[i]));
    LIST_SORT(&in_order, by_first_call);
    for (size_t i = 0; i < in_order.count; i++)
        TRY(add_to_its_loop(run, &sets, NULL, in_order.items[i]));
    return FERRY_OK;
}

static bool in_same_step(const ordered_call *a, const ordered_call *b)
{
    return a->pass == b->pass && a->step == b->step;
}

static void sweep_step(place_sets *sets, const ordered_call *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sets->items[calls[i].place].last = i;
    size_t end = 0;
    for (size_t i = 1; i < count; i++) {
        end = max_of(end, sets->items[calls[i - 1].place].last);
        if (i <= end)
            join(sets, calls[i - 1].place, calls[i].place);
    }
}

/* Each step of the outer loop is a pass of an inner one. */
static ferry_status hand_calls_down(const run_loops *run, const found_loop *outer)
{
    uint32_t pass = 0;
    for (const ordered_call *call = outer->calls.items; call < LIST_END(&outer->calls); call++) {
        pass += call == outer->calls.items || !in_same_step(call - 1, call);
        const call_place *at = run->places.items[call->place];
        if (at->depth > outer->depth + 1)
            REQUIRE_MEMORY(
                LIST_ADD(&at->loops[outer->depth + 1]->calls,
                         ((ordered_call){.place = call->place, .pass = pass, .bytes = call->bytes})));
    }
    return FERRY_OK;
}

ferry_status cycles_find_inner(run_loops *run, found_loop *outer)
{
    SCOPED(list_free) place_sets sets = {0};
    REQUIRE_MEMORY(LIST_RESERVE(&sets, run->places.count + 1));
    const call_list *calls = &outer->calls;
    for (size_t first = 0, end = 0; first < calls->count; first = end) {
        while (end < calls->count && in_same_step(&calls->items[first], &calls->items[end]))
            end++;
        sweep_step(&sets, &calls->items[first], end - first);
    }
    for (size_t i = 0; i < outer->places.count; i++)
        TRY(add_to_its_loop(run, &sets, outer, outer->places.items[i]));
    return hand_calls_down(run, outer);
}

/* A compiler may split a function, and inline its first part into some of its callers. */
static call_stack without_split_frames(const call_stack *stack)
{
    call_stack kept = {0};
    for (int i = 0; i < stack->count; i++)
        if (i == 0 || strcmp(stack->frames[i]->function, stack->frames[i - 1]->function) != 0)
            kept.frames[kept.count++] = stack->frames[i];
    return kept;
}

/* Their paths may differ in the frame that enters the code, and in those outside it. */
bool places_share_code(const call_place *a, const call_place *b)
{
    if (a->entry.site != b->entry.site || a->entry.kind != b->entry.kind ||
        (a->process == b->process ? a->kernel != b->kernel : a->variant != b->variant))
        return false;
    call_stack first = without_split_frames(a->entry.callers),
               second = without_split_frames(b->entry.callers);
    int inner =
        (first.count < second.count ? first.count : second.count) - call_stacks_share(&first, &second) - 1;
    return inner < 1 || memcmp(first.frames, second.frames, (size_t)inner * sizeof(const ferry_site *)) == 0;
}

bool loop_is_part_of(const found_loop *part, const found_loop *whole)
{
    for (size_t i = 0; i < part->places.count; i++) {
        const call_place *at = part->places.items[i];
        bool is_found = part->launches && !(at->entry.kind & (KIND_LAUNCH | KIND_STEP));
        is_found |= at->entry.kind == KIND_LAUNCH && at->entry.count * 2 < part->steps;
        for (size_t k = 0; k < whole->places.count && !is_found; k++)
            is_found = places_share_code(at, whole->places.items[k]);
        if (!is_found)
            return false;
    }
    return true;
}

bool loop_has_count(const found_loop *found, uint64_t count)
{
    for (size_t i = 0; i < found->places.count; i++) {
        const ledger_entry *entry = &found->places.items[i]->entry;
        if (entry->count == count && (entry->kind == KIND_LAUNCH || !found->launches))
            return true;
    }
    return false;
}

// NOLINTEND(clang-analyzer-core.NullDereference)
