/* Pairing the lines of a run with those of a budget. Equal paths are paired first, by their hash. The few
 * that are left after a commit are compared each with each, and paired greedily, the most alike first. */
#include "profile/check/run_lines.h"

/** Past so many comparisons, the remaining lines get no partner. */
enum { MAX_COMPARISONS = 1 << 20 };

/* Of a frame: more than a neighbouring line weighs, and less than a name. */
static const double AMOUNT_WEIGHT = 0.1;
/* Of a path. Code that has moved may keep little but its limit. */
static const double SAME_LIMIT_WEIGHT = 0.6;

typedef struct {
    uint32_t pair, old;
    double likeness;
} candidate;

typedef struct {
    line_pairs *pairs;
    const line_pointers *old;
    LIST(bool) is_taken;
    LIST(candidate) candidates;
} matching;

static void matching_free(matching *in)
{
    free(in->is_taken.items);
    free(in->candidates.items);
}

static uint64_t key_of(const path_line *line)
{
    uint64_t limit = hash_mix(hash_mix(line->limit.limit.count, line->limit.period), line->limit.limit.bytes);
    return hash_mix(hash_mix(call_path_hash(line->path), limit), line->limit.covers.kinds);
}

static ferry_status pair_equal_lines(matching *in)
{
    SCOPED(hash_map_free) HASH_MAP(size_t) by_key = {0};
    for (size_t i = 0; i < in->old->count; i++) {
        uint64_t key = key_of(in->old->items[i]);
        while (HASH_MAP_FIND_NUMBER(&by_key, key))
            key++;
        size_t *index = HASH_MAP_ADD_NUMBER(&by_key, key);
        REQUIRE_MEMORY(index);
        *index = i;
    }
    for (line_pair *pair = in->pairs->items; pair < LIST_END(in->pairs); pair++) {
        const size_t *index;
        for (uint64_t key = key_of(pair->line);
             !pair->partner && (index = HASH_MAP_FIND_NUMBER(&by_key, key)); key++)
            if (!in->is_taken.items[*index]) {
                pair->partner = in->old->items[*index];
                in->is_taken.items[*index] = true;
            }
    }
    return FERRY_OK;
}

static double likeness_of(const path_line *a, const path_line *b)
{
    const allowance *first = &a->limit, *second = &b->limit;
    int same = (first->covers.kinds == second->covers.kinds) + (first->limit.bytes == second->limit.bytes) +
               (first->limit.count == second->limit.count && first->period == second->period);
    double frames = (double)max_of((uint64_t)a->path->count, (uint64_t)b->path->count);
    return call_path_likeness(a->path, b->path) +
           (same == 3 ? SAME_LIMIT_WEIGHT : AMOUNT_WEIGHT * same / frames);
}

static int most_alike_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    ORDER_BY(b->likeness, a->likeness);
    ORDER_BY(a->pair, b->pair);
    ORDER_BY(a->old, b->old);
    return 0;
}

static ferry_status add_candidates(matching *in, size_t index)
{
    const path_line *line = in->pairs->items[index].line;
    for (size_t i = 0; i < in->old->count && in->candidates.count < MAX_COMPARISONS; i++) {
        const path_line *old = in->old->items[i];
        if (in->is_taken.items[i] || old->limit.covers.kinds != line->limit.covers.kinds ||
            !call_paths_are_related(old->path, line->path))
            continue;
        candidate pair = {.pair = (uint32_t)index, .old = (uint32_t)i, .likeness = likeness_of(line, old)};
        REQUIRE_MEMORY(LIST_ADD(&in->candidates, pair));
    }
    return FERRY_OK;
}

ferry_status lines_match(line_pairs *pairs, const line_pointers *old)
{
    SCOPED(matching_free) matching in = {.pairs = pairs, .old = old};
    REQUIRE_MEMORY(LIST_RESERVE(&in.is_taken, old->count + 1));
    TRY(pair_equal_lines(&in));
    for (size_t i = 0; i < pairs->count; i++)
        if (!pairs->items[i].partner)
            TRY(add_candidates(&in, i));
    LIST_SORT(&in.candidates, most_alike_first);
    for (const candidate *each = in.candidates.items; each < LIST_END(&in.candidates); each++)
        if (!pairs->items[each->pair].partner && !in.is_taken.items[each->old]) {
            pairs->items[each->pair].partner = old->items[each->old];
            in.is_taken.items[each->old] = true;
        }
    return FERRY_OK;
}
