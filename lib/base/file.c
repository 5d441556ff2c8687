#include "base/file.h"

#include "base/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int next_byte(line_reader *reader)
{
    return reader->ahead_count > 0 ? reader->ahead[--reader->ahead_count] : getc_unlocked(reader->file);
}

ferry_status lines_open(line_reader *reader, const char *path)
{
    REQUIRE(path, "the path is NULL");
    *reader = (line_reader){.path = path, .file = fopen(path, "re")};
    REQUIRE_OR(FERRY_ERR_IO, reader->file, "cannot open %s: %s", path, strerror(errno));
    int *ahead = reader->ahead;
    for (int i = 2; i >= 0; i--)
        ahead[i] = getc_unlocked(reader->file);
    REQUIRE_OR(FERRY_ERR_IO, !ferror(reader->file), "cannot read %s: %s", path, strerror(errno));
    REQUIRE_OR(FERRY_ERR_FORMAT, ahead[2] != 0x1F || ahead[1] != 0x8B,
               "%s is compressed with gzip: unpack it first", path);
    reader->ahead_count = 3;
    if (ahead[2] == 0xEF && ahead[1] == 0xBB && ahead[0] == 0xBF) {
        reader->ahead_count = 0;
    } else if (ahead[2] + ahead[1] == 0xFF + 0xFE) {
        reader->encoding = ahead[2] == 0xFF ? ENCODING_UTF16_LITTLE : ENCODING_UTF16_BIG;
        reader->ahead_count = 1;
    }
    return FERRY_OK;
}

void lines_close(line_reader *reader)
{
    if (reader->file)
        (void)fclose(reader->file);
    free(reader->line.items);
}

/* The next byte, or the next unit of UTF-16, or EOF. */
static int next_unit(line_reader *reader)
{
    int first = next_byte(reader);
    if (reader->encoding == ENCODING_BYTES || first == EOF)
        return first;
    int second = next_byte(reader);
    if (second == EOF)
        return EOF;
    return reader->encoding == ENCODING_UTF16_LITTLE ? first | second << 8 : first << 8 | second;
}

/* Append a unit as UTF-8. There is room for four bytes. */
static void add_unit(line_reader *reader, int unit)
{
    char *out = reader->line.items + reader->line.count;
    if (reader->encoding == ENCODING_BYTES || unit < 0x80) {
        *out = (char)unit;
        reader->line.count++;
        return;
    }
    if (unit >= 0xD800 && unit < 0xDC00)
        unit = 0x10000 + ((unit & 0x3FF) << 10 | (next_unit(reader) & 0x3FF));
    int length = 2 + (unit >= 0x800) + (unit >= 0x10000);
    for (int i = length - 1; i > 0; i--, unit >>= 6)
        out[i] = (char)(0x80 | (unit & 0x3F));
    out[0] = (char)(0xFF00 >> length | unit);
    reader->line.count += (size_t)length;
}

/* Web pages and word processors put no-break spaces where people see spaces. */
static void blank_no_break_spaces(char *line)
{
    while ((line = strstr(line, "\xC2\xA0")))
        line[0] = line[1] = ' ';
}

ferry_status lines_next(char **line, line_reader *reader)
{
    *line = NULL;
    int unit = next_unit(reader);
    if (reader->after_return && unit == '\n')
        unit = next_unit(reader);
    if (unit != EOF)
        reader->number++;
    for (reader->line.count = 0;; unit = next_unit(reader)) {
        REQUIRE_MEMORY(LIST_RESERVE(&reader->line, reader->line.count + 4));
        if (unit == EOF || unit == '\n' || unit == '\r')
            break;
        REQUIRE_AT(reader, unit != 0, "this is not a text file: it has a zero byte");
        REQUIRE_AT(reader, reader->line.count < MAX_LINE_BYTES, "the line is longer than %d bytes",
                   MAX_LINE_BYTES);
        add_unit(reader, unit);
    }
    REQUIRE_OR(FERRY_ERR_IO, unit != EOF || !ferror(reader->file), "cannot read %s: %s", reader->path,
               strerror(errno));
    reader->after_return = unit == '\r';
    if (unit == EOF && reader->line.count == 0)
        return FERRY_OK;
    reader->line.items[reader->line.count] = '\0';
    blank_no_break_spaces(reader->line.items);
    *line = trim(reader->line.items);
    return FERRY_OK;
}

static ferry_status add_rest(text *out, FILE *file, const char *path, size_t most)
{
    char block[1 << 14];
    for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0;) {
        text_add_bytes(out, block, length);
        REQUIRE_MEMORY(!out->failed);
        REQUIRE_OR(FERRY_ERR_FORMAT, out->bytes.count <= most, "%s is larger than %s, the most allowed", path,
                   label_bytes(most).string);
    }
    REQUIRE_OR(FERRY_ERR_IO, !ferror(file), "cannot read %s: %s", path, strerror(errno));
    return FERRY_OK;
}

ferry_status file_read(text *out, const char *path, size_t most)
{
    SCOPED(lines_close) line_reader reader = {.file = fopen(path, "re")};
    REQUIRE_OR(FERRY_ERR_IO, reader.file, "cannot open %s: %s", path, strerror(errno));
    return add_rest(out, reader.file, path, most);
}

ferry_status file_read_text(text *out, const char *path, size_t most)
{
    SCOPED(lines_close) line_reader reader = {0};
    TRY(lines_open(&reader, path));
    struct stat about;
    REQUIRE_OR(FERRY_ERR_FORMAT, fstat(fileno(reader.file), &about) != 0 || (size_t)about.st_size <= most,
               "%s is larger than %s, the most allowed", path, label_bytes(most).string);
    for (int unit; (reader.encoding != ENCODING_BYTES || reader.ahead_count > 0) &&
                   reader.line.count <= most && (unit = next_unit(&reader)) != EOF;) {
        REQUIRE_MEMORY(LIST_RESERVE(&reader.line, reader.line.count + 4));
        add_unit(&reader, unit);
    }
    text_add_bytes(out, reader.line.items, reader.line.count);
    return add_rest(out, reader.file, path, most);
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

char *next_word(char **line)
{
    char *word = *line + strspn(*line, " \t");
    char *end = word + strcspn(word, " \t");
    *line = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

bool word_is(const char *word, const char *expected)
{
    return word && strcasecmp(word, expected) == 0;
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
        char *target = realpath(path, NULL); /* a link, which stays one */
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
