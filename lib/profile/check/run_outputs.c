/* Checking a run's outputs before it starts, and after it has ended. */
#include "profile/check/run_outputs.h"

#include "base/dump_folder.h"
#include "base/job.h"
#include "base/output.h"
#include "base/path_pattern.h"
#include "base/settings.h"
#include "profile/check/budget.h"
#include "profile/ledger/forked.h"

#include <sys/stat.h>
#include <unistd.h>

/* The folder for dumps comes first, since the others may lie inside it. */
static const setting_id named[] = {SETTING_DUMP, SETTING_SAVE, SETTING_TRACE, SETTING_WRITE_BUDGET,
                                   SETTING_BUDGET};

typedef struct {
    text paths[COUNT_OF(named)]; /* empty where there is nothing to check */
    bool is_command, writes_budget;
} output_set;

static void output_set_free(output_set *set)
{
    for (size_t i = 0; i < COUNT_OF(named); i++)
        text_free(&set->paths[i]);
}

static label label_setting(const output_set *set, setting_id id)
{
    label name;
    (void)snprintf(name.string, sizeof name.string, "%s%s", set->is_command ? "--" : "",
                   set->is_command ? settings[id].flag : settings[id].variable);
    return name;
}

static ferry_status find_path(text *out, const output_set *set, setting_id id)
{
    const char *pattern = setting_text(id);
    if (!pattern)
        return FERRY_OK;
    if (id == SETTING_BUDGET || id == SETTING_WRITE_BUDGET)
        return budget_path(out, pattern, id == SETTING_BUDGET);
    SCOPED_TEXT(folder);
    path_add_folder(&folder, pattern);
    if (set->is_command && pattern_has(id == SETTING_DUMP ? pattern : text_string(&folder), 'p'))
        return FERRY_OK; /* only the process can find a folder that is named for it */
    if (id != SETTING_DUMP)
        return path_expand(out, pattern);
    bool is_inside;
    return folder_expand(out, &is_inside, pattern);
}

static ferry_status check_apart(const output_set *set, size_t first, size_t second)
{
    const char *a = text_string(&set->paths[first]), *b = text_string(&set->paths[second]);
    if (!*a || !*b || strcmp(a, "/dev/null") == 0)
        return FERRY_OK;
    bool are_streams = file_is_stream(a) && file_is_stream(b); /* stdout and stderr may share a terminal */
    REQUIRE(are_streams ? strcmp(a, b) != 0 : !file_is_same(a, b), "%s and %s cannot both be %s",
            label_setting(set, named[first]).string, label_setting(set, named[second]).string, b);
    return FERRY_OK;
}

static ferry_status check_not_redirected(const char *path)
{
    REQUIRE(file_is_stream(path) ||
                (!file_is_same(path, "/dev/stdout") && !file_is_same(path, "/dev/stderr")),
            "the program's own output goes to %s", path);
    return FERRY_OK;
}

static ferry_status check_one(const output_set *set, setting_id id, const char *path)
{
    if (!*path || id == SETTING_BUDGET || (id == SETTING_WRITE_BUDGET && !set->writes_budget))
        return FERRY_OK;
    if (id == SETTING_DUMP)
        return dump_folder_prepare(path);
    TRY(check_not_redirected(path));
    SCOPED(budget_free) budget previous = {0};
    if (id == SETTING_WRITE_BUDGET)
        return budget_read_previous(&previous, path);
    return output_check(path, id == SETTING_SAVE ? OUTPUT_PROFILE : OUTPUT_TRACE);
}

ferry_status run_outputs_check(bool is_command, bool writes_budget)
{
    SCOPED(output_set_free) output_set set = {.is_command = is_command, .writes_budget = writes_budget};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        TRY(find_path(&set.paths[i], &set, named[i]));
        for (size_t earlier = 0; earlier < i; earlier++)
            TRY(check_apart(&set, earlier, i));
    }
    for (size_t i = 0; i < COUNT_OF(named); i++)
        REQUIRE_OR(FERRY_ERR_IO, check_one(&set, named[i], text_string(&set.paths[i])) == FERRY_OK, "%s: %s",
                   label_setting(&set, named[i]).string, ferry_last_error());
    return FERRY_OK;
}

/* A launcher may have started the ranks on other machines, which do not share the journal. The first rank's
 * file then shows that they ran. */
static bool has_file_of_run(const char *pattern)
{
    SCOPED_TEXT(path);
    if (path_expand(&path, pattern) != FERRY_OK)
        return false;
    if (output_is_of_run(text_string(&path), getenv(RUN_VARIABLE)))
        return true;
    path_add_number(&path, 0);
    return output_is_of_run(text_string(&path), getenv(RUN_VARIABLE));
}

static const char *why_unwritten(const journal *shared, bool program_failed)
{
    if (journal_has(shared, MARK_LOADED) && program_failed)
        return "the program ended before it could report";
    if (journal_has(shared, MARK_LOADED))
        return "the program began no region, used no backend and made no CUDA transfer, or left by _exit";
    return "no process on this machine loaded Ferry or started CUDA. Link Ferry, or run on a GPU. Across "
           "machines, put the launcher in front of `ferry run`";
}

bool run_outputs_conclude(const journal *shared, bool program_failed)
{
    const char *pattern = setting_text(setting_text(SETTING_SAVE) ? SETTING_SAVE : SETTING_TRACE);
    if (journal_has(shared, MARK_OUTPUT_LOST)) {
        if (!program_failed)
            print_message("the run FAILED: one of its processes could not write an output");
        return false;
    }
    pid_t silent = forked_find_unreported(shared);
    if (silent) {
        print_message("no report on process %d, which has not called exit: it crashed, was killed, left by "
                      "_exit or exec, or is still running",
                      (int)silent);
        return false;
    }
    /* A rank may leave the work to the others. */
    if (journal_has(shared, MARK_REPORTED) || has_other_ranks(job_position_get()) || has_file_of_run(pattern))
        return true;
    print_message("%s was not written: %s", pattern, why_unwritten(shared, program_failed));
    return false;
}
