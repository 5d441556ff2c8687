/* Telling a file's kind from its first bytes, since its name says nothing. */
#include "base/output.h"

#include <errno.h>
#include <sys/stat.h>

enum { HEAD_BYTES = 8192 };

static const char *const kind_names[] = {[OUTPUT_PROFILE] = "a profile",
                                         [OUTPUT_TRACE] = "a trace",
                                         [OUTPUT_MERGED_TRACE] = "a merged trace",
                                         [OUTPUT_BUDGET] = "a budget",
                                         [OUTPUT_REPORT] = "a report",
                                         [OUTPUT_ARRAY] = "a .npy file",
                                         [OUTPUT_DUMP_INDEX] = "the index of a dump"};

/* Blanks are left out, so that a file is still known after a formatter has been over it. */
static const struct {
    output_kind kind;
    const char *start, *later;
} signatures[] = {
    {OUTPUT_PROFILE, "{\"format\":\"ferry-profile\"", ""},
    {OUTPUT_TRACE, "[{\"ph\":\"M\"", "\"ferry_trace\":"},
    {OUTPUT_MERGED_TRACE, "[{\"ph\":\"M\"", "\"own_epoch_ns\":"},
    {OUTPUT_BUDGET, "ferry-budget", ""},
    {OUTPUT_REPORT, "<!doctypehtml>", "<title>Ferryprofile</title>"},
    {OUTPUT_REPORT, "region,tag,calls,total_ns,self_ns,", ""},
    {OUTPUT_REPORT, "region,kind,reason,count,bytes,waited_ns,", ""},
    {OUTPUT_REPORT, "name,kind,count,total_ns,min_ns,max_ns", ""},
    {OUTPUT_REPORT, "finding,is_problem,ns,site,", ""},
    {OUTPUT_ARRAY, "\x93NUMPY", ""},
    {OUTPUT_DUMP_INDEX, "ferry-dump", ""},
};

typedef struct {
    size_t length;
    char bytes[HEAD_BYTES + 1];
} file_head;

/* The head stays empty where there is no regular file. */
static ferry_status read_head(file_head *out, const char *path)
{
    struct stat about;
    *out = (file_head){.length = 0};
    if (file_is_stream(path) || stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return FERRY_OK;
    FILE *file = fopen(path, "re");
    if (file)
        out->length = fread(out->bytes, 1, HEAD_BYTES, file);
    int error = file && !ferror(file) ? 0 : errno;
    if (file)
        (void)fclose(file);
    REQUIRE_OR(FERRY_ERR_IO, !error, "will not replace %s, which cannot be read: %s", path, strerror(error));
    return FERRY_OK;
}

/* Its title follows an empty line, which is the first, or follows the line that gives the run's origin. */
static bool is_text_report(const char *head)
{
    const char *second_line = strchrnul(head, '\n'), *date = strstr(head, ", started ");
    return starts_with(head, "\nFerry profile") ||
           (date && date < second_line && starts_with(second_line, "\n\nFerry profile"));
}

static void remove_blanks(char *string)
{
    const char *from = string + (starts_with(string, "\xEF\xBB\xBF") ? 3 : 0); /* a byte-order mark */
    for (; *from; from++)
        if (!strchr(" \t\r\n", *from))
            *string++ = *from;
    *string = '\0';
}

/* False for a file that is not Ferry's. It changes the head. */
static bool find_kind(output_kind *out, file_head *head)
{
    *out = OUTPUT_REPORT;
    if (is_text_report(head->bytes))
        return true;
    remove_blanks(head->bytes);
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (starts_with(head->bytes, signatures[i].start) && strstr(head->bytes, signatures[i].later)) {
            *out = signatures[i].kind;
            return true;
        }
    return false;
}

ferry_status output_check_kind(const char *path, output_kind kind)
{
    struct stat about;
    REQUIRE_OR(FERRY_ERR_IO, stat(path, &about) != 0 || !S_ISBLK(about.st_mode),
               "will not replace %s, which is a disk", path);
    file_head head;
    TRY(read_head(&head, path));
    if (head.length == 0)
        return FERRY_OK;
    output_kind found;
    REQUIRE_OR(FERRY_ERR_IO, find_kind(&found, &head),
               "will not replace %s, which is not %s: choose another name, or remove it", path,
               kind_names[kind]);
    REQUIRE_OR(FERRY_ERR_IO, found == kind,
               "will not replace %s, which is %s and not %s: choose another name, or remove it", path,
               kind_names[found], kind_names[kind]);
    return FERRY_OK;
}

ferry_status output_check(const char *path, output_kind kind)
{
    TRY(output_check_kind(path, kind));
    return file_check_writable(path);
}

ferry_status output_write(const char *path, output_kind kind, const text *contents)
{
    TRY(output_check_kind(path, kind));
    return file_replace(path, contents);
}

bool output_is_of_run(const char *path, const char *run)
{
    file_head head;
    char member[128];
    if (!run || read_head(&head, path) != FERRY_OK)
        return false;
    remove_blanks(head.bytes);
    (void)snprintf(member, sizeof member, "\"run\":\"%s\"", run);
    return strstr(head.bytes, member);
}
