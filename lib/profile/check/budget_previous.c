/* Deciding what recording may do with the file that it finds. A budget of today's version is updated. One of
 * an earlier version is replaced, but only if the checksum in its comments shows that nobody has edited it.
 */
#include "profile/check/budget.h"

#include "base/output.h"

#include <inttypes.h>
#include <sys/stat.h>

#define CHECKSUM_START "# Recording again replaces this file, unless it was edited. Checksum: "

/* Add the checksum's line for a file that has these bytes before and after it. Carriage returns do not count,
 * since git may add them. */
static void checksum_print(text *out, const char *before, size_t before_length, const char *after)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < before_length; i++)
        if (before[i] != '\r')
            sum = hash_mix(sum, (unsigned char)before[i]);
    for (; *after; after++)
        if (*after != '\r')
            sum = hash_mix(sum, (unsigned char)*after);
    text_add(out, CHECKSUM_START "%016" PRIx64, sum);
}

static ferry_status check_unedited(const char *path)
{
    enum { MAX_BYTES = 1 << 30 };
    SCOPED_TEXT(file);
    SCOPED_TEXT(expected);
    TRY(file_read(&file, path, MAX_BYTES));
    const char *all = text_string(&file), *line = strstr(all, CHECKSUM_START);
    size_t length = line ? strcspn(line, "\r\n") : 0;
    if (line)
        checksum_print(&expected, all, (size_t)(line - all), line + length);
    REQUIRE_MEMORY(!expected.failed);
    REQUIRE_OR(
        FERRY_ERR_IO,
        line && expected.bytes.count == length && memcmp(line, text_string(&expected), length) == 0,
        "will not replace %s, a budget of an earlier version that may hold edits. Remove it, or record "
        "under another name and copy the edits",
        path);
    return FERRY_OK;
}

ferry_status budget_read_previous(budget *previous, const char *path)
{
    struct stat about;
    if (file_is_stream(path) || stat(path, &about) != 0 || about.st_size == 0 || !S_ISREG(about.st_mode))
        return output_check(path, OUTPUT_BUDGET);
    if (budget_read(previous, path) != FERRY_OK) {
        const char *why = string_intern(ferry_last_error());
        TRY(output_check(path, OUTPUT_BUDGET));
        return FAIL(FERRY_ERR_IO, "will not replace a budget that cannot be read: %s", why);
    }
    TRY(file_check_writable(path));
    if (previous->lines.count > 0)
        return FERRY_OK;
    budget_free(previous);
    return check_unedited(path);
}
