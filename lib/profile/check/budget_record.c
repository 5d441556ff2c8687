/* Recording: finding the run's loops, writing the file, and telling the user what was taken for a step. */
#include "profile/check/budget_record.h"

#include "base/file.h"
#include "base/job.h"
#include "base/short_name.h"
#include "profile/check/budget_records.h"
#include "profile/check/budget_write.h"

enum { MAX_FILES_NAMED = 3 };

static void say_what_lacks_lines(const run_loops *found)
{
    const char *named[MAX_FILES_NAMED];
    size_t count = 0;
    for (size_t i = 0; i < found->places.count && count < MAX_FILES_NAMED; i++) {
        const ferry_site *site = found->places.items[i]->entry.callers->without_lines;
        bool is_new = site && found->places.items[i]->depth > 0;
        for (size_t k = 0; k < count && is_new; k++)
            is_new = strcmp(named[k], site->file) != 0;
        if (!is_new)
            continue;
        named[count++] = site->file;
        print_message("note: a failure cannot name the lines of %s: compile %s with -g",
                      short_name(site->function).string, site->file);
    }
}

static void say_what_was_written(const char *path, run_lines *run)
{
    SCOPED_TEXT(step);
    say_what_lacks_lines(&run->found);
    if (!run->found.main) {
        print_message("wrote the budget %s. The run has no loop, so it is limited in total", path);
        return;
    }
    step_print(&step, &run->sources, run->found.main);
    print_message("wrote the budget %s. The time loop ran %s%s", path, text_string(&step),
                  run->found.main->name ? "" : " (see --step)");
}

/* An editor's or git's line endings stay, or the diff would have every line. */
static ferry_status keep_line_endings(text *contents, const char *path)
{
    SCOPED_TEXT(before);
    SCOPED_TEXT(converted);
    TRY(file_read(&before, path, SIZE_MAX));
    if (!strstr(text_string(&before), "\r\n"))
        return FERRY_OK;
    for (const char *line = text_string(contents), *end; (end = strchr(line, '\n')); line = end + 1)
        text_add(&converted, "%.*s\r\n", (int)(end - line), line);
    text swapped = *contents;
    *contents = converted;
    converted = swapped;
    return FERRY_OK;
}

ferry_status budget_record(const char *path, const journal *shared)
{
    SCOPED(budget_free) budget previous = {0};
    SCOPED(run_lines_free) run_lines run = {0};
    SCOPED_TEXT(contents);
    TRY(budget_read_previous(&previous, path)); /* again, since the run may have been long */
    TRY(run_lines_make(&run, shared, &previous, true));
    const char *step = setting_text(SETTING_STEP);
    REQUIRE(!step || (run.found.main && run.found.main->name),
            "--step names \"%.200s\", but no region or function of that name ran in a loop", step);
    uint64_t conditions_of_run[CONDITION_COUNT];
    for (condition_id id = 0; id < CONDITION_COUNT; id++)
        conditions_of_run[id] = condition_of_run(shared, id);
    size_t kept_edits = 0;
    TRY(budget_write(&contents, &kept_edits, &run, conditions_of_run, &previous));
    if (previous.lines.count > 0)
        TRY(keep_line_endings(&contents, path));
    TRY(file_replace(path, &contents));
    if (job_position_get().rank != 0)
        return FERRY_OK;
    if (kept_edits > 0)
        print_message(
            "note: kept %zu limit%s that had been edited. To have one recorded anew, delete its line",
            kept_edits, plural(kept_edits));
    say_what_was_written(path, &run);
    return FERRY_OK;
}
