/* Opening text files in UTF-8 or UTF-16, and replacing a file atomically. */
#include "base/file.h"

#include "base/clock.h"

#include <errno.h>
#include <inttypes.h>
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
    const char *utf16 = skip_mark(out->file, "\xFF\xFE")   ? "UTF-16LE"
                        : skip_mark(out->file, "\xFE\xFF") ? "UTF-16BE"
                                                           : NULL;
    if (utf16)
        return convert_utf16(out, utf16, path, max_bytes);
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

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool file_is_stream(const char *path)
{
    static const char *const descriptors[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (strncmp(path, descriptors[i], strlen(descriptors[i])) == 0)
            return true;
    struct stat about;
    return stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode);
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

/* Returns 0 or an errno. */
static int write_file(const char *path, const char *mode, const text *contents, bool regular)
{
    FILE *file = fopen(path, mode);
    if (!file)
        return errno;
    bool written = text_write(contents, file) == FERRY_OK && (!regular || fsync(fileno(file)) == 0);
    int error = written ? 0 : errno;
    return fclose(file) != 0 && written ? errno : error;
}

static int replace_regular(const char *path, const text *contents)
{
    SCOPED_TEXT(temporary);
    text_add(&temporary, "%s.%d-%" PRIx64 ".tmp", path, (int)getpid(), clock_ns());
    if (temporary.failed)
        return ENOMEM;
    int error = write_file(text_string(&temporary), "wxe", contents, true);
    if (!error && rename(text_string(&temporary), path) != 0)
        error = errno;
    if (error)
        unlink(text_string(&temporary));
    return error;
}

ferry_status file_replace(const char *path, const text *contents)
{
    REQUIRE_MEMORY(!contents->failed);
    struct stat existing;
    int error;
    if (lstat(path, &existing) != 0 || S_ISREG(existing.st_mode)) {
        error = replace_regular(path, contents);
    } else if (file_is_stream(path) || stat(path, &existing) != 0 || !S_ISREG(existing.st_mode)) {
        error = write_file(path, "ae", contents, false); /* a pipe, or a device such as /dev/stdout */
    } else {
        char *target = realpath(path, NULL); /* replace a symbolic link's target, not the link */
        error = target ? replace_regular(target, contents) : errno;
        free(target);
    }
    REQUIRE_OR(FERRY_ERR_IO, !error, "cannot write %s: %s", path, strerror(error));
    return FERRY_OK;
}

void text_add_folder_of(text *out, const char *path)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    if (folder)
        text_add(out, "%s/", folder);
    free(folder);
}
