/* Reading C source as the preprocessor does: by logical lines, without comments. */
#ifndef ARRAY_USER_KERNEL_SOURCE_READER_H
#define ARRAY_USER_KERNEL_SOURCE_READER_H

#include "base/text.h"

typedef struct {
    const char *next, *end;
    int line, next_line; /* the numbers at which the latest logical line and the next one start */
} source_reader;

/** The start of a line, counted from 1, or else the end of the text. A byte-order mark is passed over. */
const char *source_find_line(const char *contents, int line);

/** A reader of the lines from `first` to just before `last`. */
source_reader source_lines(const char *contents, int first, int last);

/** Replace `line` by the next logical line, with a blank for each comment. False at the end. */
bool source_next_line(text *line, source_reader *reader);

typedef struct {
    const char *start;
    int length; /* 0 if there is none */
} source_word;

/** The next identifier of a logical line, outside its strings and numbers. `*rest` moves past it. */
source_word source_next_word(const char **rest);

/** The name of a logical line's directive, such as "define". `*rest` moves past it. */
source_word source_directive(const char **rest);

/** The next item of a list that commas separate, outside parentheses and strings, and without blanks at its
 * ends. `*rest` moves past it, and becomes NULL after the last. */
source_word source_next_argument(const char **rest);

static inline bool source_words_equal(source_word a, source_word b)
{
    return a.length == b.length && memcmp(a.start, b.start, (size_t)a.length) == 0;
}

static inline bool source_word_is(source_word word, const char *expected)
{
    return source_words_equal(word, (source_word){.start = expected, .length = (int)strlen(expected)});
}

#endif
