/* Telling one job's files from another's: by the job's name, or where a launcher gives none, by the date. */
#include "same_job.h"

#include <math.h>
#include <time.h>

/* Allows for a slow start of thousands of ranks, and for their machines' clocks. */
enum { MAX_START_GAP_SECONDS = 300 };

static bool parse_date(time_t *out, const char *date)
{
    struct tm parts = {0};
    const char *end = strptime(date, "%Y-%m-%dT%H:%M:%S%z", &parts);
    long offset = parts.tm_gmtoff; /* which timegm clears */
    *out = timegm(&parts) - offset;
    return end && !*end;
}

static bool started_together(const file_origin *a, const file_origin *b)
{
    time_t first, second;
    return !parse_date(&first, a->started) || !parse_date(&second, b->started) ||
           fabs(difftime(first, second)) <= MAX_START_GAP_SECONDS;
}

/* The commands prove nothing, since one job may run several programs. */
static ferry_status check_same(const char *path, const file_origin *from, const char *other_path,
                               const file_origin *other)
{
    if (*from->job.string && *other->job.string)
        REQUIRE_OR(FERRY_ERR_FORMAT, strcmp(from->job.string, other->job.string) == 0,
                   "%s and %s are of different jobs: \"%s\", started %s, and \"%s\", started %s. "
                   "--force merges them anyway",
                   path, other_path, from->job.string, from->started, other->job.string, other->started);
    else
        REQUIRE_OR(
            FERRY_ERR_FORMAT, started_together(from, other),
            "%s and %s are of different jobs: one started %s, and the other %s. --force merges them anyway",
            path, other_path, from->started, other->started);
    return FERRY_OK;
}

ferry_status job_files_add(job_files *files, const char *path, const file_origin *from)
{
    if (!*from->started && !*from->job.string) {
        files->unknown = files->unknown ? files->unknown : path;
        return FERRY_OK;
    }
    if (files->path && !files->is_forced)
        TRY(check_same(files->path, &files->first, path, from));
    if (!files->path || (!*files->first.job.string && *from->job.string)) {
        files->first = *from;
        files->path = path;
    }
    return FERRY_OK;
}

void job_files_describe(text *out, const job_files *files)
{
    if (!files->path || !files->unknown || files->is_forced)
        return;
    text_add_line(out, "%s does not name its job, as others here do: it may be left from an earlier one.",
                  files->unknown);
}

#ifdef HAVE_JANSSON

static ferry_status read_string(char *out, size_t capacity, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    REQUIRE_OR(FERRY_ERR_FORMAT, !value || json_is_null(value) || json_is_string(value),
               "its \"%s\" is no string", key);
    escape_for_terminal(out, capacity, json_is_string(value) ? json_string_value(value) : "");
    return FERRY_OK;
}

ferry_status origin_read(file_origin *out, const json_t *object)
{
    *out = (file_origin){0};
    time_t started;
    TRY(read_string(out->job.string, sizeof out->job.string, object, "job"));
    TRY(read_string(out->command, sizeof out->command, object, "command"));
    TRY(read_string(out->started, sizeof out->started, object, "started"));
    TRY(read_string(out->machine, sizeof out->machine, object, "machine"));
    REQUIRE_OR(FERRY_ERR_FORMAT, !*out->started || parse_date(&started, out->started),
               "its \"started\" is not a date such as 2025-01-31T23:59:00Z");
    return FERRY_OK;
}

#endif
