/* Opening text files in UTF-8 or UTF-16, and finding where a path leads. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static ferry_status add_rest(text *out, FILE *file, const char *path, size_t max_bytes)
{
    char block[1 << 14];
    for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0;) {
        text_add_bytes(out, block, length);
        REQUIRE_MEMORY(!out->failed);
        REQUIRE_OR(FERRY_ERR_FORMAT, out->bytes.count <= max_bytes, "%s is larger than %s, the most allowed",
                   path, label_bytes(max_bytes).string);
    }
    REQUIRE_OR(FERRY_ERR_IO, !ferror(file), "cannot read %s: %s", path, strerror(errno));
    return FERRY_OK;
}

static ferry_status open_bytes(text_file *out, const char *path, size_t max_bytes)
{
    REQUIRE(path, "the path is NULL");
    *out = (text_file){.file = fopen(path, "re")};
    REQUIRE_OR(FERRY_ERR_IO, out->file, "cannot open %s: %s", path, strerror(errno));
    struct stat about;
    REQUIRE_OR(FERRY_ERR_FORMAT, fstat(fileno(out->file), &about) != 0 || (size_t)about.st_size <= max_bytes,
               "%s is larger than %s, the most allowed", path, label_bytes(max_bytes).string);
    return FERRY_OK;
}

/* Convert the rest of the file to UTF-8 in memory, and make `opened` read from there. */
static ferry_status convert_utf16(text_file *opened, const char *encoding, const char *path, size_t max_bytes)
{
    SCOPED_TEXT(rest);
    TRY(add_rest(&rest, opened->file, path, max_bytes));
    text_add_converted(&opened->converted, encoding, text_string(&rest), rest.bytes.count);
    REQUIRE_MEMORY(!opened->converted.failed);
    (void)fclose(opened->file);
    opened->file = fmemopen(opened->converted.bytes.items, opened->converted.bytes.count, "r");
    REQUIRE_MEMORY(opened->file);
    return FERRY_OK;
}

/* Read past `mark` if the file starts with it. glibc's ungetc can push back several bytes, on a pipe too. */
static bool skip_mark(FILE *file, const char *mark)
{
    unsigned char start[3];
    size_t length = fread(start, 1, strlen(mark), file);
    bool matches = length == strlen(mark) && memcmp(start, mark, length) == 0;
    while (!matches && length > 0)
        (void)ungetc(start[--length], file);
    return matches;
}

ferry_status text_file_open(text_file *out, const char *path, size_t max_bytes)
{
    TRY(open_bytes(out, path, max_bytes));
    REQUIRE_OR(FERRY_ERR_FORMAT, !skip_mark(out->file, "\x1F\x8B"),
               "%s is compressed with gzip: unpack it first", path);
    if (skip_mark(out->file, "\xFF\xFE"))
        return convert_utf16(out, "UTF-16LE", path, max_bytes);
    if (skip_mark(out->file, "\xFE\xFF"))
        return convert_utf16(out, "UTF-16BE", path, max_bytes);
    (void)skip_mark(out->file, "\xEF\xBB\xBF");
    return FERRY_OK;
}

void text_file_close(text_file *opened)
{
    if (opened->file)
        (void)fclose(opened->file);
    text_free(&opened->converted);
}

ferry_status file_read(text *out, const char *path, size_t max_bytes)
{
    SCOPED(text_file_close) text_file source = {0};
    TRY(open_bytes(&source, path, max_bytes));
    return add_rest(out, source.file, path, max_bytes);
}

ferry_status text_write(const text *buffer, FILE *to)
{
    REQUIRE(to, "the stream is NULL");
    REQUIRE_MEMORY(!buffer->failed);
    size_t length = buffer->bytes.count;
    REQUIRE_OR(FERRY_ERR_IO, fwrite(text_string(buffer), 1, length, to) == length && fflush(to) == 0,
               "cannot write: %s", strerror(errno));
    return FERRY_OK;
}

/* The descriptor that the name itself stands for, or -1. */
static int descriptor_named(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (!starts_with(path, folders[i]))
            continue;
        const char *digits = path + strlen(folders[i]);
        char *end;
        long number = strtol(digits, &end, 10);
        if (end != digits && !*end && number >= 0 && number <= INT_MAX)
            return (int)number;
    }
    if (strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

void path_add_folder(text *out, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (slash)
        text_add(out, "%.*s", (int)(slash + 1 - path), path);
    else
        text_add(out, "./");
}

void path_follow_links(text *out, const char *path)
{
    enum { MAX_LINKS = 40 };
    char link[PATH_MAX];
    text_add(out, "%s", path);
    for (int i = 0; i < MAX_LINKS && !out->failed && descriptor_named(text_string(out)) < 0; i++) {
        ssize_t length = readlink(text_string(out), link, sizeof link);
        if (length <= 0)
            return;
        text next = {0};
        if (*link != '/')
            path_add_folder(&next, text_string(out));
        text_add(&next, "%.*s", (int)length, link);
        text_free(out);
        *out = next;
    }
}

int path_descriptor(const char *path)
{
    SCOPED_TEXT(target);
    path_follow_links(&target, path);
    return descriptor_named(text_string(&target));
}

static bool is_one_inode(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool file_is_same(const char *a, const char *b)
{
    SCOPED_TEXT(first);
    SCOPED_TEXT(second);
    SCOPED_TEXT(first_folder);
    SCOPED_TEXT(second_folder);
    path_follow_links(&first, a);
    path_follow_links(&second, b);
    path_add_folder(&first_folder, text_string(&first));
    path_add_folder(&second_folder, text_string(&second));
    const char *name = basename(text_string(&first));
    return strcmp(a, b) == 0 || is_one_inode(a, b) ||
           (*name && strcmp(name, basename(text_string(&second))) == 0 &&
            is_one_inode(text_string(&first_folder), text_string(&second_folder)));
}

bool file_is_stream(const char *path)
{
    struct stat about;
    return path_descriptor(path) >= 0 ||
           (stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode));
}

/* A descriptor of a file is shared, so that what the program writes to it later comes after the output, and
 * not over it. A socket cannot be opened by name. A pipe is opened anew, since the program may have made its
 * own end non-blocking. */
int stream_open(const char *path)
{
    struct stat about;
    int descriptor = path_descriptor(path);
    if (descriptor >= 0 && fstat(descriptor, &about) == 0 &&
        (S_ISREG(about.st_mode) || S_ISSOCK(about.st_mode)))
        return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

ferry_status folder_create(const char *path, unsigned mode)
{
    SCOPED_TEXT(copy);
    text_add(&copy, "%s/", path);
    REQUIRE_MEMORY(!copy.failed);
    for (char *slash = copy.bytes.items; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        REQUIRE_OR(FERRY_ERR_IO,
                   access(copy.bytes.items, F_OK) == 0 || mkdir(copy.bytes.items, mode) == 0 ||
                       errno == EEXIST,
                   "cannot create the folder %s: %s", copy.bytes.items, strerror(errno));
    }
    return FERRY_OK;
}

void text_add_folder_of(text *out, const char *path)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    if (folder)
        text_add(out, "%s/", folder);
    free(folder);
}
