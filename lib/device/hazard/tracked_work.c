/* Judging each conflict of two pieces of work: ordered by streams, ordered by waits, or a race. */
#include "device/hazard/tracked_work.h"

#include "device/hazard/race_report.h"

typedef struct {
    history_search search; /* first, so that a pointer to it is one to this */
    const tracked_work *work;
    bool only_with_mpi;
} race_search;

typedef struct {
    history_search search; /* first, so that a pointer to it is one to this */
    uint64_t number;
    bool is_found;
} flag_search;

static bool skips_none(history_search *search, timeline_point latest)
{
    (void)search, (void)latest;
    return false;
}

static void note_flag(history_search *search, timeline *on, const work_label *other, access_type its,
                      access_type ours)
{
    (void)on, (void)ours;
    flag_search *asked = (flag_search *)search;
    asked->is_found |= its == ACCESS_ATOMIC && other->number == asked->number;
}

/* Two kernels can order themselves by a flag that one of them polls, and so can a kernel and the host. sim
 * does not follow those. */
static bool may_use_flags(const tracked_work *work, const work_label *other)
{
    if (work->label.kind >= WORK_MPI || other->kind >= WORK_MPI)
        return work->label.talks_to_host || other->talks_to_host;
    if (!work->label.may_poll && !other->may_poll)
        return false;
    flag_search asked = {.search = {.skips = skips_none, .on_conflict = note_flag}, .number = other->number};
    history_find_conflicts(&(access_set){.by[ACCESS_WRITE] = work->accesses.by[ACCESS_ATOMIC]},
                           &asked.search);
    return asked.is_found;
}

/* Returns whether nothing certain orders the two, and then gives what might. The history has dropped the
 * timeline's earlier uses of these bytes, so its latest wait must then stay. */
static bool judge(const wait_line **uncertain, const conflict *found, timeline *earlier_on,
                  uint64_t later_called)
{
    const ordering_waits *waits =
        timeline_find_waits((timeline_point){earlier_on, found->earlier.number}, later_called);
    *uncertain = waits->uncertain;
    if (waits->is_implied)
        return false;
    if (waits->lines.count == 0) {
        const wait_record *latest = timeline_furthest_wait(earlier_on, later_called);
        wait_keep(latest ? latest->line : NULL, &(wait_purpose){.kind = PURPOSE_UNKNOWN});
        return !waits->uncertain || waits->uncertain->kind != WAIT_QUERY;
    }
    waits_keep_one_of(
        &waits->lines,
        &(wait_purpose){.kind = PURPOSE_CONFLICT, .earlier = found->earlier, .later = found->later});
    return false;
}

static bool is_ordered(history_search *search, timeline_point other)
{
    const tracked_work *work = ((race_search *)search)->work;
    if (other.on == work->on || vector_clock_covers(&work->before, other))
        return true;
    return other.number <= other.on->done && timeline_find_waits(other, work->called)->is_implied;
}

/* MPI's own rules for its buffers are not checked, and cudaFree takes memory that no work has used yet. */
static bool is_exempt(work_kind ours, work_kind other)
{
    if (other == WORK_MPI)
        return ours == WORK_MPI || ours >= WORK_HOST_CODE;
    return (other == WORK_ALLOCATION && ours == WORK_HOST_FREE) ||
           (ours == WORK_ALLOCATION && other == WORK_HOST_FREE);
}

/* Work that was queued later has run earlier, so no stream or event orders it after this one. */
static void on_conflict(history_search *search, timeline *on, const work_label *other, access_type its,
                        access_type ours)
{
    const race_search *asked = (race_search *)search;
    const tracked_work *work = asked->work;
    if (is_exempt(work->label.kind, other->kind) || is_ordered(search, (timeline_point){on, other->number}))
        return;
    conflict found = {.earlier = *other, .later = work->label, .earlier_access = its, .later_access = ours};
    uint64_t later_called = work->called;
    if (other->number > work->label.number && work->label.kind < WORK_HOST_CODE) {
        found =
            (conflict){.earlier = work->label, .later = *other, .earlier_access = ours, .later_access = its};
        on = work->on;
        later_called = other->number;
    }
    const wait_line *uncertain;
    if (judge(&uncertain, &found, on, later_called) && (!asked->only_with_mpi || other->kind == WORK_MPI) &&
        !may_use_flags(work, other))
        race_report(&found, uncertain);
}

void work_check(const tracked_work *work, bool only_with_mpi)
{
    race_search asked = {.search = {.skips = is_ordered, .on_conflict = on_conflict},
                         .work = work,
                         .only_with_mpi = only_with_mpi};
    history_find_conflicts(&work->accesses, &asked.search);
}

void work_check_against(const tracked_work *work, const tracked_work *pending)
{
    race_search asked = {.work = work};
    for (access_type ours = 0; ours < ACCESS_TYPES; ours++)
        for (access_type its = 0; its < ACCESS_TYPES; its++)
            if (accesses_conflict(ours, its) &&
                address_ranges_overlap(&work->accesses.by[ours], &pending->accesses.by[its]))
                on_conflict(&asked.search, pending->on, &pending->label, its, ours);
}

typedef struct {
    history_search search; /* first, so that a pointer to it is one to this */
    uint64_t now;
    bool is_in_use;
} host_search;

static bool is_done(history_search *search, timeline_point other)
{
    (void)search;
    return other.number <= other.on->done;
}

static void keep_wait_for_host(history_search *search, timeline *on, const work_label *other, access_type its,
                               access_type ours)
{
    (void)its, (void)ours;
    host_search *asked = (host_search *)search;
    asked->is_in_use |= other->number > on->waited && other->kind != WORK_MPI;
    timeline_keep_wait_for((timeline_point){on, other->number}, asked->now,
                           &(wait_purpose){.kind = PURPOSE_HOST_MEMORY, .earlier = *other});
}

bool work_allow_host(address_range bytes, uint64_t now)
{
    host_search asked = {.search = {.skips = is_done, .on_conflict = keep_wait_for_host}, .now = now};
    history_find_conflicts(&(access_set){.by[ACCESS_WRITE] = {.items = &bytes, .count = 1}}, &asked.search);
    return asked.is_in_use;
}
