/* Checking and expanding the patterns that name a process's files. */
#include "base/path_pattern.h"

#include "base/file.h"
#include "base/job.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

bool pattern_has(const char *pattern, char letter)
{
    for (; (pattern = strchr(pattern, '%')) && pattern[1]; pattern += 2)
        if (pattern[1] == letter)
            return true;
    return false;
}

ferry_status pattern_check(const char *pattern)
{
    REQUIRE(pattern && *pattern, "the path is empty");
    for (int letter = 'a'; letter <= 'z'; letter++)
        REQUIRE(letter == 'p' || letter == 'r' || !pattern_has(pattern, (char)letter),
                "%%%c means nothing in a path: %%p is the process id, %%r the rank and %%%% a percent sign",
                letter);
    return FERRY_OK;
}

void path_add_number(text *path, int64_t number)
{
    const char *whole = text_string(path), *name = strrchr(whole, '/'), *dot = strrchr(whole, '.');
    if (!dot || dot <= (name ? name + 1 : whole))
        dot = whole + strlen(whole);
    text numbered = {.failed = path->failed};
    text_add(&numbered, "%.*s.%" PRId64 "%s", (int)(dot - whole), whole, number, dot);
    text_free(path);
    *path = numbered;
}

ferry_status path_expand(text *out, const char *pattern)
{
    REQUIRE(pattern && *pattern, "the path is empty");
    job_position place = job_position_get();
    for (const char *c = pattern; *c; c++) {
        if (*c != '%' || !c[1] || !strchr("pr%", c[1]))
            text_add(out, "%c", *c);
        else if (*++c == '%')
            text_add(out, "%%");
        else
            text_add(out, "%" PRId64, *c == 'p' ? (int64_t)getpid() : place.rank);
    }
    if (has_other_ranks(place) && !pattern_has(pattern, 'p') && !pattern_has(pattern, 'r') &&
        !file_is_stream(text_string(out)))
        path_add_number(out, place.rank);
    REQUIRE_MEMORY(!out->failed);
    return FERRY_OK;
}

void pattern_add_absolute(text *out, const char *pattern)
{
    SCOPED_TEXT(folder);
    text_add_folder_of(&folder, pattern);
    for (const char *c = text_string(&folder); *c; c++)
        text_add(out, "%s%c", *c == '%' ? "%" : "", *c);
    text_add(out, "%s", pattern);
}

ferry_status folder_expand(text *out, bool *is_inside, const char *pattern)
{
    SCOPED_TEXT(absolute);
    pattern_add_absolute(&absolute, pattern);
    *is_inside =
        has_other_ranks(job_position_get()) && !pattern_has(pattern, 'r') && !pattern_has(pattern, 'p');
    if (*is_inside)
        text_add(&absolute, "/%%r");
    REQUIRE_MEMORY(!absolute.failed);
    return path_expand(out, text_string(&absolute));
}
