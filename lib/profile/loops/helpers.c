/* Giving a loop the calls that other threads and processes make for it: an OpenMP team's, an output thread's,
 * a forked writer's. Their order says nothing, so they belong to the loop during which they ran.
 *
 * A thread with a loop of its own is such a helper only if that loop lies within the other. Threads that run
 * the same code side by side are not: each of their loops is judged by itself. */
#include "profile/loops/parts.h"

// The analyser does not follow LIST_RESERVE.
// NOLINTBEGIN(clang-analyzer-core.NullDereference)

/** A helper works during at least one part in so many of the loop, and ends at most that much later. */
enum { SHARE_DIVISOR = 4 };

typedef enum {
    RANK_OTHER,
    RANK_MAIN_THREAD,
    RANK_LAUNCHES,
    RANK_LAUNCHES_ON_MAIN,
    RANK_HAS_REGION
} loop_rank;

typedef struct {
    found_loop *loop;
    loop_rank rank; /* a loop helps only one of a higher rank */
} ranked_loop;

typedef struct {
    const series_list *by_thread;
    LIST(ranked_loop) loops;
    LIST(bool) threads; /* by number: it runs the loop in question, or one beside it */
    LIST(bool) is_own;  /* by the index of a place: it ran on such a thread */
} attachment;

static void attachment_free(attachment *in)
{
    free(in->loops.items);
    free(in->threads.items);
    free(in->is_own.items);
}

static uint64_t overlap_with(const found_loop *lead, uint64_t first, uint64_t last)
{
    first = max_of(first, lead->first);
    last = min_of(last, lead->last);
    return last > first ? last - first : 0;
}

static bool runs_during(const found_loop *lead, uint64_t first, uint64_t last)
{
    return overlap_with(lead, first, last) > (lead->last - lead->first) / SHARE_DIVISOR;
}

static bool helps(const ranked_loop *other, const ranked_loop *lead)
{
    const found_loop *a = other->loop, *b = lead->loop;
    uint64_t margin = (b->last - b->first) / SHARE_DIVISOR;
    bool lies_within = a->first + margin >= b->first && a->last <= b->last + margin;
    return other->rank < lead->rank && (lies_within || !a->launches) && runs_during(b, a->first, a->last) &&
           !loop_is_part_of(b, a);
}

static ferry_status add_shared(found_loop *lead, call_place *at)
{
    at->is_shared = true;
    for (size_t i = 0; i < lead->places.count; i++) /* the lead's own share of the same work */
        lead->places.items[i]->is_shared |=
            places_share_code(at, lead->places.items[i]) &&
            runs_during(lead, lead->places.items[i]->first, lead->places.items[i]->last);
    return loop_add_place(lead, at);
}

static ferry_status take_over(found_loop *lead, found_loop *helper)
{
    for (size_t i = 0; i < helper->places.count; i++) {
        call_place *at = helper->places.items[i];
        at->depth = 0;
        if (runs_during(lead, at->first, at->last))
            TRY(add_shared(lead, at));
    }
    helper->places.count = 0;
    return FERRY_OK;
}

static ferry_status rank_loops(attachment *in, const run_loops *run)
{
    SCOPED(list_free) LIST(bool) is_on_main = {0};
    REQUIRE_MEMORY(LIST_RESERVE(&is_on_main, run->places.count + 1));
    for (const series *each = in->by_thread->items; each < LIST_END(in->by_thread); each++)
        is_on_main.items[each->place->index] |= each->is_main_thread;
    for (size_t i = 0; i < run->loops.count; i++) {
        ranked_loop ranked = {.loop = run->loops.items[i]};
        for (size_t k = 0; k < ranked.loop->places.count; k++) {
            const call_place *at = ranked.loop->places.items[k];
            loop_rank rank = is_on_main.items[at->index] ? RANK_MAIN_THREAD : RANK_OTHER;
            if (ranked.loop->launches)
                rank = rank == RANK_MAIN_THREAD ? RANK_LAUNCHES_ON_MAIN : RANK_LAUNCHES;
            ranked.rank =
                (loop_rank)max_of(ranked.rank, at->entry.kind == KIND_STEP ? RANK_HAS_REGION : rank);
        }
        REQUIRE_MEMORY(LIST_ADD(&in->loops, ranked));
    }
    return FERRY_OK;
}

static bool runs_on_thread(const attachment *in, const found_loop *found, uint32_t thread)
{
    for (const series *each = in->by_thread->items; each < LIST_END(in->by_thread); each++)
        if (each->thread == thread && each->place->depth > 0 && each->place->loops[0] == found &&
            !each->place->is_shared)
            return true;
    return false;
}

/* Whether the loop's thread also runs one like the lead, as when this is that thread's set-up. */
static bool is_beside_same_loop(const attachment *in, const found_loop *other, const ranked_loop *lead)
{
    const series *own = in->by_thread->items;
    while (own->place != other->places.items[0])
        own++;
    for (const ranked_loop *each = in->loops.items; each < LIST_END(&in->loops); each++)
        if (each->loop != other && each->loop->places.count > 0 &&
            (each->rank >= lead->rank || loop_is_part_of(lead->loop, each->loop)) &&
            runs_on_thread(in, each->loop, own->thread))
            return true;
    return false;
}

static ferry_status attach_loops(const attachment *in)
{
    for (loop_rank rank = RANK_HAS_REGION; rank > RANK_OTHER; rank--)
        for (const ranked_loop *lead = in->loops.items; lead < LIST_END(&in->loops); lead++)
            for (const ranked_loop *other = in->loops.items;
                 lead->rank == rank && lead->loop->places.count && other < LIST_END(&in->loops); other++)
                if (other->loop->places.count && helps(other, lead) &&
                    !is_beside_same_loop(in, other->loop, lead))
                    TRY(take_over(lead->loop, other->loop));
    return FERRY_OK;
}

/* What a thread does before and after its own loop is no help to another's. */
static ferry_status find_own_places(attachment *in, const run_loops *run)
{
    const series_list *all = in->by_thread;
    REQUIRE_MEMORY(LIST_RESERVE(&in->is_own, run->places.count + 1) &&
                   LIST_RESERVE(&in->threads, all->count ? all->items[all->count - 1].thread + 1 : 1));
    for (const series *each = all->items; each < LIST_END(all); each++)
        in->threads.items[each->thread] |= each->place->depth > 0 && !each->place->is_shared;
    for (const series *each = all->items; each < LIST_END(all); each++)
        in->is_own.items[each->place->index] |= in->threads.items[each->thread];
    return FERRY_OK;
}

static found_loop *loop_during(const attachment *in, const call_place *at)
{
    found_loop *best = NULL;
    for (const ranked_loop *each = in->loops.items; each < LIST_END(&in->loops); each++)
        if (each->loop->places.count && runs_during(each->loop, at->first, at->last) &&
            (!best ||
             overlap_with(each->loop, at->first, at->last) > overlap_with(best, at->first, at->last)))
            best = each->loop;
    return best;
}

ferry_status helpers_attach(run_loops *run, const series_list *by_thread)
{
    SCOPED(attachment_free) attachment in = {.by_thread = by_thread};
    TRY(rank_loops(&in, run));
    TRY(attach_loops(&in));
    TRY(find_own_places(&in, run));
    for (size_t i = 0; i < run->places.count; i++) {
        call_place *at = run->places.items[i];
        bool is_free = at->depth == 0 && !at->is_late && (!is_ordered(at) || !in.is_own.items[i]);
        found_loop *lead = is_free ? loop_during(&in, at) : NULL;
        if (lead)
            TRY(add_shared(lead, at));
    }
    return FERRY_OK;
}

// NOLINTEND(clang-analyzer-core.NullDereference)
