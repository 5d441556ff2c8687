/* Building text, with one escaper per output format. Nothing here depends on the locale. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/error.h"
#include "base/list.h"
#include "base/lock.h"
#include "base/number.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/** A growing string. All zero is empty. Running out of memory is remembered, and reported on writing. */
typedef struct {
    LIST(char) bytes;
    bool failed;
} text;

#define SCOPED_TEXT(name) SCOPED(text_free) text name = {0}

void text_free(text *buffer);
void text_clear(text *buffer);
const char *text_string(const text *buffer);
void text_add(text *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_add_arguments(text *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/** In a function whose last parameters are `format, ...`: add the text that they make. */
#define TEXT_ADD_VARIADIC(buffer, format)               \
    do {                                                \
        va_list arguments_;                             \
        va_start(arguments_, format);                   \
        text_add_arguments(buffer, format, arguments_); \
        va_end(arguments_);                             \
    } while (0)

/** Add room for `length` bytes, and return where they go. NULL when out of memory. */
static inline char *text_extend(text *buffer, size_t length)
{
    if (!LIST_RESERVE(&buffer->bytes, buffer->bytes.count + length + 1)) {
        buffer->failed = true;
        return NULL;
    }
    char *start = buffer->bytes.items + buffer->bytes.count;
    buffer->bytes.count += length;
    start[length] = '\0';
    return start;
}

/* Inline, since the trace's writer adds a few bytes at a time. */
static inline void text_add_bytes(text *buffer, const char *bytes, size_t length)
{
    char *start = text_extend(buffer, length);
    if (start && length > 0)
        memcpy(start, bytes, length);
}

/** Guards the escapers' UTF-8 decoder. They share one, because opening one takes a lock in glibc that a fork
 * could leave held. */
extern mutex decoder_lock;

/** Add a user's string with control characters and invalid UTF-8 written as \xHH. */
void text_add_terminal(text *buffer, const char *string);
/** The same for formatted text, followed by a newline. */
void text_add_line(text *buffer, const char *format, ...) PRIVATE_EXPORT(text_add_line)
    __attribute__((format(printf, 2, 3)));
/** The same into a fixed buffer, cut at a character if it is too long. */
void escape_for_terminal(char *out, size_t capacity, const char *string);
/** Add a user's string as a quoted JSON string, with U+FFFD for invalid UTF-8. */
void text_add_json(text *buffer, const char *string);

/** Add a user's string as a quoted CSV field, escaped as for a terminal. An apostrophe keeps a spreadsheet
 * from taking it for a formula. */
void text_add_csv(text *buffer, const char *string);

/** Add a user's string as Markdown that shows just that text, escaped as for a terminal. */
void text_add_markdown(text *buffer, const char *string);

/** Add a user's string as the message, or as a property, of a workflow command of GitHub Actions. */
void text_add_workflow_value(text *buffer, const char *string, bool is_property);

/** Add words as indented lines of up to 100 columns. A longer word gets a line of its own. */
void text_add_wrapped(text *buffer, int indent, const char *words);

/** Add text that is in one of iconv's encodings of two or more bytes a character, leaving out invalid units.
 */
void text_add_converted(text *buffer, const char *encoding, const char *bytes, size_t length);

/** Write and flush the whole text. */
ferry_status text_write(const text *buffer, FILE *to);

/** Print one escaped line, "ferry: ...", to stderr. Only for what a user's setting or call asked for. */
void print_message(const char *format, ...) PRIVATE_EXPORT(print_message)
    __attribute__((format(printf, 1, 2)));

/** A list of strings that ends with NULL. */
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline bool starts_with(const char *string, const char *start)
{
    return strncmp(string, start, strlen(start)) == 0;
}

/** Whether the `length` bytes at `word` are one of these spellings, which blanks separate. */
bool is_among(const char *word, size_t length, const char *spellings);

/** Cut blanks off both ends, in place. */
char *trim(char *string);

/** The number of single-character edits between two short strings, to suggest the word that was meant. */
size_t edit_distance(const char *a, const char *b);

#endif
