/* Finding conflicts in the shadow, as FastTrack does with epochs. A cell keeps its latest store. Of its loads
 * and its atomics it keeps the earliest that is not ordered before the others: threads run in turn, so what
 * races with a later one nearly always races with that one too.
 *
 * Many threads may store the same value. The call comes before the store, so a store with conflicts waits
 * until the next one, and is then judged by whether its bytes have changed. */
#include "checks/races.h"

#include "checks/report.h"

static void add_conflict(checker *in, conflict added)
{
    uint64_t key = (added.earlier % MAX_SITES * MAX_SITES + added.later % MAX_SITES) << CHAR_BIT | added.how;
    if (HASH_MAP_FIND_NUMBER(&in->conflicts, key))
        return;
    conflict *kept = HASH_MAP_ADD_NUMBER(&in->conflicts, key);
    if (kept)
        *kept = added;
    else
        lack_memory(in);
}

/* Two strong accesses are no data race. Volatile ones may still lack a barrier. */
static inline bool may_conflict(const checker *in, const present_access *access, access_record earlier)
{
    return earlier >= access->oldest && !is_plainly_ordered(in, earlier, access->rank) &&
           (earlier & access->record & (RECORD_STRONG | RECORD_VOLATILE)) != RECORD_STRONG;
}

static conflict conflict_with(checker *in, const present_access *access, access_record earlier)
{
    conflict found = {.earlier = earlier,
                      .later = access->record,
                      .how = relation_to(in, earlier, access->rank),
                      .is_in_shared_memory = access->shadow->space == SPACE_SHARED};
    if (found.how != ORDERED && (earlier & (RECORD_STRONG | RECORD_VOLATILE)) == RECORD_STRONG &&
        follows_atomic(in, earlier, access->rank, !is_load(access->site->does)))
        found.how = ORDERED;
    if (found.how != ORDERED)
        (void)line_of_site(in, access->site, true);
    return found;
}

__attribute__((noinline)) static void check_load(checker *in, const present_access *access,
                                                 access_record store)
{
    conflict found = conflict_with(in, access, store);
    if (found.how != ORDERED)
        add_conflict(in, found);
}

/* A plain load before the same thread's atomic, as in a loop over atomicCAS, only gives that a first guess.
 */
static void note_if_guess(const checker *in, const present_access *access, access_record load)
{
    if (load < access->oldest || load & RECORD_STRONG)
        return;
    access_site *site = site_of(in, load);
    if (site->latest_address == access->range.start && rank_of(site->latest_load) == access->rank &&
        time_of(site->latest_load) >= max_of(in->block.began, in->block.barrier))
        site->precedes_atomic = true;
}

/* Among loads, a plain one can conflict with more than a strong one. */
static inline bool replaces(const checker *in, const present_access *access, access_record kept)
{
    if (kept < access->oldest)
        return true;
    if ((kept ^ access->record) & RECORD_STRONG)
        return kept & RECORD_STRONG;
    if (is_plainly_ordered(in, kept, access->rank))
        return true;
    bool may_be_ordered = time_of(kept) < in->now && (time_of(kept) >= in->block.began ||
                                                      in->block.latest_acquire || in->block.grid_barrier);
    return may_be_ordered && relation_to(in, kept, access->rank) == ORDERED;
}

bool races_load(checker *in, const present_access *access)
{
    const span *shadow = access->shadow;
    access_record *loads = shadow->planes[PLANE_LOADS];
    size_t first = cell_of(shadow, access->range.start),
           end = first + (access->range.bytes >> shadow->cell_shift);
    bool is_written = false;
    for (plane_id plane = PLANE_STORES; plane < PLANES; plane++)
        for (size_t i = first; shadow->planes[plane] && i < end; i++) {
            is_written |= shadow->planes[plane][i] >= access->oldest;
            if (may_conflict(in, access, shadow->planes[plane][i]))
                check_load(in, access, shadow->planes[plane][i]);
        }
    for (size_t i = first; i < end; i++)
        if (replaces(in, access, loads[i]))
            loads[i] = access->record;
    access->site->latest_address = access->range.start;
    access->site->latest_load = access->record;
    return is_written;
}

uint64_t hash_of_bytes(const char *start, size_t bytes)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < bytes; i++)
        hash = hash_mix(hash, (uint8_t)start[i]);
    return hash;
}

/* Returns whether it has any. */
__attribute__((noinline)) static bool find_conflicts(pending_store *out, checker *in,
                                                     const present_access *access, size_t first, size_t end)
{
    const span *shadow = access->shadow;
    *out = (pending_store){
        .site = access->site, .range = access->range, .is_first = shadow->space == SPACE_SHARED};
    for (plane_id plane = 0; plane < PLANES; plane++)
        for (size_t i = first; shadow->planes[plane] && i < end && out->with[plane].how == ORDERED; i++) {
            access_record earlier = shadow->planes[plane][i];
            if (may_conflict(in, access, earlier))
                out->with[plane] = conflict_with(in, access, earlier);
            if (plane != PLANE_LOADS && earlier >= access->oldest) {
                out->is_first = false;
                out->repeats_store |= (earlier ^ access->record) % MAX_SITES == 0;
            }
        }
    out->repeats_store |= out->with[PLANE_STORES].how != ORDERED;
    return out->with[PLANE_LOADS].how || out->with[PLANE_STORES].how || out->with[PLANE_ATOMICS].how;
}

static void defer_if_in_conflict(checker *in, const present_access *access, size_t first, size_t end)
{
    pending_store store;
    if (!find_conflicts(&store, in, access, first, end))
        return;
    store.target = access->range.start;
    store.hash_before = hash_of_bytes(store.target, store.range.bytes);
    if (in->joint_store.stand_in && in->joint_store.address == access->range.start) {
        store.target = in->joint_store.stand_in;
        store.hash_before = in->joint_store.hash_before;
    }
    in->has_deferred_work = true;
    if (!LIST_ADD(&in->pending, store))
        lack_memory(in);
}

void races_store(checker *in, const present_access *access)
{
    const span *shadow = access->shadow;
    size_t first = cell_of(shadow, access->range.start),
           end = first + (access->range.bytes >> shadow->cell_shift);
    bool is_atomic = access->site->does >= ATOMIC_STORE, is_doubtful = false;
    if (is_atomic && shadow->planes[PLANE_LOADS])
        note_if_guess(in, access, shadow->planes[PLANE_LOADS][first]);
    for (plane_id plane = 0; plane < PLANES; plane++)
        for (size_t i = first; shadow->planes[plane] && i < end; i++)
            is_doubtful |= may_conflict(in, access, shadow->planes[plane][i]);
    if (is_doubtful)
        defer_if_in_conflict(in, access, first, end);
    access_record *cells = shadow->planes[is_atomic ? PLANE_ATOMICS : PLANE_STORES];
    for (size_t i = first; cells && i < end; i++)
        if (!is_atomic || replaces(in, access, cells[i]))
            cells[i] = access->record;
}

/* Shared memory holds no value before its block writes it, so the first store always changes it. */
static void settle(checker *in, const pending_store *store)
{
    bool changes = store->is_first || hash_of_bytes(store->target, store->range.bytes) != store->hash_before;
    if (!changes && store->repeats_store) {
        store->site->repeats_value = true;
        return;
    }
    for (plane_id plane = 0; plane < PLANES; plane++) {
        conflict each = store->with[plane];
        if (!changes && each.how >= WITHIN_WARP)
            each.how = SAME_VALUE;
        if (each.how != ORDERED)
            add_conflict(in, each);
    }
}

void races_settle(checker *in)
{
    for (const pending_store *each = in->pending.items; each < LIST_END(&in->pending); each++)
        settle(in, each);
    in->pending.count = 0;
}
