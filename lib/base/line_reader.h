/* Reading a text file line by line, for the parsers of budgets, matrices and traces. */
#ifndef BASE_LINE_READER_H
#define BASE_LINE_READER_H

#include "base/file.h"

/** Lines may end in LF, CRLF or CR. All zero is a closed reader. */
typedef struct {
    text_file source;
    const char *path;
    uint64_t number; /* of the line read last, from 1 */
    char *line;
} line_reader;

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

#endif
