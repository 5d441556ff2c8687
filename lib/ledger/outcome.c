/* Passing each process's result to `ferry run` through a temporary folder, and giving the verdict on a
 * budget. */
#include "ledger/outcome.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/job.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The folder holds an empty file for each mark that is set, and from each process a budget file that lists
 * the regions it saw. */
static const struct {
    const char *name;
    check_id check;
} marks[MARK_COUNT] = {{"over-budget", CHECK_BUDGET},
                       {"device", CHECK_BUDGET},
                       {"dump-failed", CHECK_DUMPS},
                       {"compared", CHECK_DUMPS}};

const char *const outcome_variables[CHECK_COUNT] = {"FERRY_INTERNAL_BUDGET_OUTCOMES",
                                                    "FERRY_INTERNAL_DUMP_OUTCOMES"};

static bool *shared_marks;

bool is_supervised(check_id check)
{
    return getenv(outcome_variables[check]) != NULL;
}

void outcome_free(run_outcome *found)
{
    budget_free(&found->seen);
}

static ferry_status leave_mark(outcome_mark_id mark)
{
    SCOPED_TEXT(path);
    text_add(&path, "%s/%s", getenv(outcome_variables[marks[mark].check]), marks[mark].name);
    return file_replace(text_string(&path), &(text){.failed = path.failed});
}

ferry_status outcome_share(void)
{
    if (!shared_marks)
        shared_marks =
            mmap(NULL, MARK_COUNT * sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE_MEMORY(shared_marks != MAP_FAILED);
    return FERRY_OK;
}

void outcome_mark(outcome_mark_id mark)
{
    if (!__atomic_exchange_n(&shared_marks[mark], true, __ATOMIC_RELAXED) && is_supervised(marks[mark].check))
        (void)leave_mark(mark);
}

bool outcome_is_marked(outcome_mark_id mark)
{
    return shared_marks && __atomic_load_n(&shared_marks[mark], __ATOMIC_RELAXED);
}

ferry_status outcome_leave(const run_outcome *found)
{
    for (int mark = 0; mark < MARK_COUNT; mark++)
        if (found->marks[mark])
            TRY(leave_mark((outcome_mark_id)mark));
    SCOPED_TEXT(path);
    text_add(&path, "%s/%d-%" PRIx64 ".budget", getenv(outcome_variables[CHECK_BUDGET]), (int)getpid(),
             clock_ns());
    REQUIRE_MEMORY(!path.failed);
    return found->seen.regions.count > 0 ? budget_write(&found->seen, text_string(&path)) : FERRY_OK;
}

static ferry_status merge(budget *all, const char *path)
{
    SCOPED(budget_free) budget one = {0};
    TRY(budget_read(&one, path));
    all->mpi = one.mpi ? one.mpi : all->mpi;
    for (size_t i = 0; i < one.regions.count; i++) {
        const budget_region *from = one.regions.items[i];
        budget_region *into;
        TRY(budget_add(&into, all, from->name));
        into->warmup = from->warmup > into->warmup ? from->warmup : into->warmup;
        for (size_t k = 0; k < from->allowances.count; k++)
            TRY(budget_widen(into, from->allowances.items[k]));
    }
    return FERRY_OK;
}

ferry_status outcome_gather(run_outcome *found, const char *folder)
{
    DIR *entries = opendir(folder);
    REQUIRE_OR(FERRY_ERR_IO, entries, "cannot open %s: %s", folder, strerror(errno));
    ferry_status status = FERRY_OK;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        SCOPED_TEXT(path);
        text_add(&path, "%s/%s", folder, entry->d_name);
        const char *extension = strrchr(entry->d_name, '.');
        for (int mark = 0; mark < MARK_COUNT; mark++)
            found->marks[mark] |= strcmp(entry->d_name, marks[mark].name) == 0;
        if (status == FERRY_OK && extension && strcmp(extension, ".budget") == 0)
            status = merge(&found->seen, text_string(&path));
        (void)unlink(text_string(&path));
    }
    (void)closedir(entries);
    (void)rmdir(folder);
    return status;
}

static void describe_unchecked_regions(text *out, const budget *wanted, const budget *seen)
{
    for (size_t i = 0; i < wanted->regions.count; i++) {
        const budget_region *region = wanted->regions.items[i];
        if (budget_find(seen, region->name))
            continue;
        text_add(out, "ferry: the region \"");
        text_add_terminal(out, region->name);
        text_add(out, "\", on line %" PRIu64 " of the budget, never ran%s\n", region->line,
                 region->warmup ? " past its warm-up" : "");
    }
}

static bool write_recorded(const run_outcome *found, const char *path)
{
    size_t count = found->seen.regions.count;
    if (count == 0)
        print_message("%s was not written: no region ran, and a budget is per region (see FERRY_REGION)",
                      path);
    else if (found->marks[MARK_OVER_BUDGET] || budget_write(&found->seen, path) != FERRY_OK)
        print_message("%s was not written%s%s", path, found->marks[MARK_OVER_BUDGET] ? "" : ": ",
                      found->marks[MARK_OVER_BUDGET] ? "" : ferry_last_error());
    else {
        if (job_position_get().rank == 0)
            print_message("wrote the budget of %zu region%s to %s", count, plural(count), path);
        return true;
    }
    return false;
}

bool outcome_conclude(const run_outcome *found, const budget *limits, const char *path)
{
    if (!found->marks[MARK_DEVICE]) {
        print_message(
            "%s was not %s: no process that used a Ferry device ran to its exit. The host backend has no "
            "transfers, so run with --backend sim",
            path, limits ? "checked" : "written");
        return false;
    }
    if (!limits)
        return write_recorded(found, path);
    SCOPED_TEXT(unchecked);
    describe_unchecked_regions(&unchecked, limits, &found->seen);
    if (limits->mpi && found->seen.mpi && limits->mpi != found->seen.mpi)
        text_add(&unchecked,
                 "ferry: the budget is for a %s MPI, and this run's is %s: see --cuda-aware-mpi\n",
                 mpi_kind_names[limits->mpi], mpi_kind_names[found->seen.mpi]);
    (void)text_write(&unchecked, stderr);
    bool holds = !found->marks[MARK_OVER_BUDGET] && !unchecked.failed && unchecked.bytes.count == 0;
    job_position job = job_position_get();
    if (!has_other_ranks(job))
        print_message("the budget %s %s", path, holds ? "holds" : "FAILED");
    else if (!holds || job.rank == 0)
        print_message("the budget %s %s on rank %" PRId64, path, holds ? "holds" : "FAILED", job.rank);
    return holds;
}
