/* Choosing a race's kind and its sentence. */
#include "device/hazard/race_report.h"

#include "base/hash_map.h"
#include "base/number.h"
#include "profile/ledger/program_error.h"

typedef struct {
    const ferry_site *first, *second; /* by address */
    bool is_certain;
} line_pair;

static HASH_MAP(line_pair) reported;

work_name name_work(const work_label *work)
{
    static const char *const nouns[] = {
        [WORK_KERNEL] = "the kernel at",         [WORK_UPLOAD] = "the upload at",
        [WORK_DOWNLOAD] = "the download at",     [WORK_COPY] = "the copy at",
        [WORK_MEMSET] = "the memset at",         [WORK_HOST_FUNCTION] = "the host function at",
        [WORK_ALLOCATION] = "the allocation at", [WORK_FREE] = "the free at",
        [WORK_MPI] = "the MPI call at",          [WORK_HOST_FREE] = "the free at",
        [WORK_HOST_CODE] = "the host code at",   [WORK_EARLIER_HOST_CODE] = "the host code before"};
    work_name name;
    (void)snprintf(name.string, sizeof name.string, "%s %s", nouns[work->kind],
                   label_site(work->site).string);
    return name;
}

static bool is_same_pair(const void *item, const void *key)
{
    const line_pair *a = item, *b = key;
    return a->first == b->first && a->second == b->second && a->is_certain == b->is_certain;
}

/* In a loop, each of two lines is in turn the earlier one. */
static bool is_new_pair(const ferry_site *a, const ferry_site *b, bool is_certain)
{
    bool swaps = (uintptr_t)a > (uintptr_t)b;
    line_pair pair = {.first = swaps ? b : a, .second = swaps ? a : b, .is_certain = is_certain};
    uint64_t hash = hash_mix(hash_mix(is_certain, (uintptr_t)pair.first), (uintptr_t)pair.second);
    if (HASH_MAP_FIND(&reported, hash, is_same_pair, &pair))
        return false;
    line_pair *added = HASH_MAP_ADD(&reported, hash, 0);
    if (added)
        *added = pair;
    return true;
}

static bool is_host_code(const work_label *work)
{
    return work->kind >= WORK_HOST_CODE;
}

static bool is_free(const work_label *work)
{
    return work->kind == WORK_FREE || work->kind == WORK_HOST_FREE;
}

/* A fault does not tell a read of a protected page from a write. */
static const char *verb_of(const conflict *found)
{
    if (is_free(&found->later))
        return "frees";
    if (found->later_access == ACCESS_READ)
        return is_host_code(&found->later) ? "uses" : "reads";
    return "overwrites";
}

static const char *participle_of(const conflict *found)
{
    if (found->earlier.kind == WORK_ALLOCATION)
        return "allocating";
    if (is_free(&found->earlier))
        return "freeing";
    return found->earlier_access == ACCESS_READ ? "reading" : "writing";
}

static void describe_conflict(text *out, const conflict *found)
{
    if (found->later.kind == WORK_HOST_CODE)
        text_add(out, "%s", label_site(found->later.site).string);
    else if (found->later.kind == WORK_EARLIER_HOST_CODE)
        text_add(out, "Host code before %s", label_site(found->later.site).string);
    else if (is_free(&found->later))
        text_add(out, "The call at %s", label_site(found->later.site).string);
    else
        text_add(out, "T%s", name_work(&found->later).string + 1);
    text_add(out, " %s a buffer that %s may still be %s.", verb_of(found), name_work(&found->earlier).string,
             participle_of(found));
}

/* The sentence before has named both files. */
static site_label label_line(const ferry_site *site, const ferry_site *other)
{
    site_label name = label_site(site);
    if (site->line > 0 && strcmp(site->file, other->file) == 0)
        (void)snprintf(name.string, sizeof name.string, "line %d", site->line);
    return name;
}

static void describe_mend(text *out, const conflict *found)
{
    site_label earlier = label_line(found->earlier.site, found->later.site),
               later = label_line(found->later.site, found->earlier.site);
    if (found->earlier.kind == WORK_MPI)
        text_add(out, " Wait for the request of %s before %s.", earlier.string, later.string);
    else if (found->later.kind >= WORK_MPI)
        text_add(out, " Synchronize with the stream of %s first.", earlier.string);
    else
        text_add(out, " Record an event after %s, and make the stream of %s wait for it.", earlier.string,
                 later.string);
}

static program_error_kind kind_of(const conflict *found)
{
    work_kind earlier = found->earlier.kind, later = found->later.kind;
    if (is_host_code(&found->later))
        return PROGRAM_ERROR_RACE;
    if (is_free(&found->earlier) || is_free(&found->later) || earlier == WORK_ALLOCATION)
        return PROGRAM_ERROR_LIFETIME_RACE;
    return earlier == WORK_MPI || later == WORK_MPI ? PROGRAM_ERROR_MPI_RACE : PROGRAM_ERROR_STREAM_RACE;
}

/* A copy or a set may write the flag that a kernel waits for. */
static bool may_set_flag(const conflict *found)
{
    if (found->earlier.kind != WORK_KERNEL)
        return found->earlier.kind <= WORK_MEMSET && found->later.may_poll &&
               found->later_access == ACCESS_ATOMIC;
    return found->later.kind != WORK_KERNEL && found->later.kind <= WORK_MEMSET && found->earlier.may_poll &&
           found->earlier_access == ACCESS_ATOMIC;
}

void race_report(const conflict *found, const wait_line *uncertain)
{
    bool is_certain = !uncertain && !may_set_flag(found);
    if (!is_new_pair(found->earlier.site, found->later.site, is_certain))
        return;
    SCOPED_TEXT(message);
    describe_conflict(&message, found);
    if (uncertain && uncertain->kind == WAIT_PAGEABLE_COPY)
        text_add(&message, " Only the copy of pageable memory at %s orders them, and it need not block.",
                 label_site(uncertain->site).string);
    else if (uncertain)
        text_add(&message,
                 " They are ordered only if the host waits for a signal from the host function at %s.",
                 label_site(uncertain->site).string);
    else if (!is_certain)
        text_add(&message, " That is harmless if it is a flag that the kernel waits for.");
    describe_mend(&message, found);
    program_error_report(is_certain ? kind_of(found) : PROGRAM_ERROR_UNCERTAIN_ORDER, found->later.site,
                         found->earlier.site, "%s", text_string(&message));
}

void race_report_early_upload(const ferry_site *upload, const ferry_site *host_function)
{
    if (is_new_pair(upload, host_function, false))
        program_error_report(
            PROGRAM_ERROR_EARLY_UPLOAD, upload, host_function,
            "The upload at %s reads pageable memory during its call, when the host function at "
            "%s may not have run.",
            label_site(upload).string, label_site(host_function).string);
}
