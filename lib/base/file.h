/* Reading text files as people save them, and writing files whole or not at all. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/text.h"

/** Reads lines that end in LF, CRLF or CR, past a byte-order mark, in UTF-8 or UTF-16. */
typedef struct {
    const char *path;
    FILE *file;
    uint64_t number; /* of the line read last, from 1 */
    LIST(char) line;
    enum { ENCODING_BYTES, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG } encoding;
    int ahead[3], ahead_count; /* bytes read while looking for a mark */
    bool after_return;
} line_reader;

enum { MAX_LINE_BYTES = 1 << 20 };

ferry_status lines_open(line_reader *reader, const char *path);
void lines_close(line_reader *reader);

/** The next line without blanks at either end, which the caller may change; NULL at the end of the file. */
ferry_status lines_next(char **line, line_reader *reader);

/** Fail with FERRY_ERR_FORMAT and a message that starts with the reader's path and line. */
#define REQUIRE_AT(reader, condition, ...)                                         \
    do {                                                                           \
        if (!(condition)) {                                                        \
            error_set(__VA_ARGS__);                                                \
            return FAIL(FERRY_ERR_FORMAT, "%s:%llu: %s", (reader)->path,           \
                        (unsigned long long)(reader)->number, ferry_last_error()); \
        }                                                                          \
    } while (0)

/** Cut the next blank-separated word off `*line`; NULL when there is none. */
char *next_word(char **line);

/** Whether there is a word, and it is `expected` in any letter case. */
bool word_is(const char *word, const char *expected);

/** Add all of a file's bytes, or with file_read_text its text as UTF-8, refusing one of more than `most`. */
ferry_status file_read(text *out, const char *path, size_t most);
ferry_status file_read_text(text *out, const char *path, size_t most);

/** Whether both paths lead to one file. */
bool file_is_same(const char *a, const char *b);

/** Whether a path is a pipe, a device or one of the process's own descriptors, and so is only written on to.
 */
bool file_is_stream(const char *path);

/** Create a folder and those above it, with these permissions. */
ferry_status folder_create(const char *path, unsigned mode);

/** Add the working folder and a slash if `path` is relative, so that it still holds after a chdir. */
void text_add_folder_of(text *out, const char *path);

/** Write through a temporary file beside `path`, so that a crash or a full disk leaves the old one. */
ferry_status file_replace(const char *path, const text *contents);

#endif
