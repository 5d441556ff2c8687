/* A failed budget as GitHub Actions takes it: workflow commands on stderr, and Markdown in the file that
 * GITHUB_STEP_SUMMARY names. */
#include "profile/check/github.h"

#include "base/job.h"
#include "profile/ledger/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Within GitHub's limits for a step. */
enum { MAX_ANNOTATIONS = 10, MAX_SUMMARY_ROWS = 100, MAX_QUOTED_BYTES = 1 << 16 };

/* An annotation needs a path from the top of the repository. A compiler gives an absolute one, or one from
 * the folder that it ran in. So take the longest tail of the path that names a file of the workspace. NULL if
 * there is none. */
static const char *tail_in_workspace(const char *path, const char *workspace)
{
    SCOPED_TEXT(whole);
    for (const char *tail = path; tail; tail = strchr(tail, '/')) {
        tail += strspn(tail, "/");
        text_clear(&whole);
        text_add(&whole, "%s/%s", workspace, tail);
        if (*tail && strncmp(tail, "./", 2) != 0 && !strstr(tail, "../") &&
            access(text_string(&whole), F_OK) == 0)
            return tail;
    }
    return NULL;
}

static void add_path_in_repository(text *out, const char *file)
{
    const char *workspace = getenv("GITHUB_WORKSPACE");
    char *from_here = realpath(file, NULL);
    const char *tail = workspace ? tail_in_workspace(from_here ? from_here : file, workspace) : NULL;
    text_add(out, "%s", tail ? tail : file);
    free(from_here);
}

static void add_annotation(text *out, const char *file, int line, const char *message)
{
    SCOPED_TEXT(path);
    add_path_in_repository(&path, file);
    text_add(out, "::error file=");
    text_add_workflow_value(out, text_string(&path), true);
    if (line > 0)
        text_add(out, ",line=%d", line);
    text_add(out, ",title=Transfer budget::");
    text_add_workflow_value(out, message, false);
    text_add(out, "\n");
}

static void annotate(text *out, const char *budget_path, const suspect_line *suspect)
{
    const ledger_entry *row = &suspect->transfers;
    SCOPED_TEXT(message);
    if (suspect->sentence) {
        text_add(&message, "This line %s. That is over the budget %s.", suspect->sentence,
                 basename(budget_path));
    } else {
        text_add(&message, "This line made ");
        transfer_amount_print(&message, row->kind, row->count, row->bytes);
        text_add(&message, " in %s, which went over the budget %s.", suspect->where, basename(budget_path));
    }
    add_annotation(out, row->site->file, row->site->line, text_string(&message));
}

static void add_summary_row(text *out, const suspect_line *suspect)
{
    const ledger_entry *row = &suspect->transfers;
    SCOPED_TEXT(cell);
    add_path_in_repository(&cell, row->site->file);
    if (row->site->line > 0)
        text_add(&cell, ":%d", row->site->line);
    text_add(out, "| ");
    text_add_markdown(out, text_string(&cell));
    text_add(out, " | `%s` | %" PRIu64 " | %s | ", kind_name(row->kind), row->count,
             !(row->kind & FERRY_ALL_COPIES) ? "" : label_bytes(row->bytes).string);
    text_add_markdown(out, suspect->where);
    text_add(out, " |\n");
}

/* An indented block of code, which no line of its own can end. */
static void add_quoted(text *out, const text *lines)
{
    const char *start = text_string(lines);
    for (const char *line = start; *line && line - start < MAX_QUOTED_BYTES; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        text_add(out, "    %.*s\n", length, line);
        line += length;
    }
}

static void append_summary(const char *budget_path, const budget_failure *found)
{
    const suspect_lines *suspects = &found->suspects;
    const char *path = getenv("GITHUB_STEP_SUMMARY");
    FILE *file = path ? fopen(path, "ae") : NULL;
    if (!file)
        return;
    SCOPED_TEXT(out);
    text_add(&out, "\n### The transfer budget ");
    text_add_markdown(&out, basename(budget_path));
    text_add(&out, found->causes.bytes.count ? " failed" : " could not be checked");
    if (has_other_ranks(job_position_get()))
        text_add(&out, " on rank %" PRId64, job_position_get().rank);
    text_add(&out, suspects->count
                       ? "\n\n| line | kind | count | bytes | in |\n| --- | --- | ---: | ---: | --- |\n"
                       : "\n");
    for (size_t i = 0; i < suspects->count && i < MAX_SUMMARY_ROWS; i++)
        add_summary_row(&out, &suspects->items[i]);
    text_add(&out, "\n");
    add_quoted(&out, &found->causes);
    add_quoted(&out, &found->why_not);
    if (suspects->count)
        text_add(&out, "\nRemove the transfer or, if it belongs there, record the budget again with "
                       "`--write-budget`.\n");
    (void)text_write(&out, file);
    (void)fclose(file);
}

void github_report_failure(const char *budget_path, const budget_failure *found)
{
    const char *is_action = getenv("GITHUB_ACTIONS");
    if (!is_action || strcmp(is_action, "true") != 0)
        return;
    SCOPED_TEXT(commands);
    size_t annotations = 0;
    for (size_t i = 0; i < found->errors.count && annotations < MAX_ANNOTATIONS; i++) {
        const program_error *error = &found->errors.items[i];
        const ferry_site *sites[] = {error->site, error->other_site};
        for (size_t k = 0; k < COUNT_OF(sites) && sites[k] && annotations++ < MAX_ANNOTATIONS; k++)
            add_annotation(&commands, sites[k]->file, sites[k]->line, error->message);
    }
    for (size_t i = 0; i < found->suspects.count && annotations++ < MAX_ANNOTATIONS; i++)
        annotate(&commands, budget_path, &found->suspects.items[i]);
    const text *why_not = &found->why_not;
    if (why_not->bytes.count > 0) {
        SCOPED_TEXT(without_last_newline);
        text_add(&without_last_newline, "%.*s", (int)why_not->bytes.count - 1, text_string(why_not));
        add_annotation(&commands, budget_path, 0, text_string(&without_last_newline));
    }
    (void)text_write(&commands, stderr);
    append_summary(budget_path, found);
}
