/* Building text, with one escaper per output format. Nothing here depends on the locale. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/error.h"
#include "base/list.h"

#include <stdarg.h>
#include <stdio.h>

/** A growing string. All zero is empty. Running out of memory is remembered, and reported on writing. */
typedef struct {
    LIST(char) bytes;
    bool failed;
} text;

#define SCOPED_TEXT(name) SCOPED(text_free) text name = {0}

void text_free(text *buffer);
void text_clear(text *buffer);
const char *text_string(const text *buffer);
void text_add_bytes(text *buffer, const char *bytes, size_t length);
void text_add(text *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_add_arguments(text *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/** Add a user's string with control characters and invalid UTF-8 written as \xHH. */
void text_add_terminal(text *buffer, const char *string);
/** The same into a fixed buffer, cut at a character if it is too long. */
void escape_for_terminal(char *out, size_t capacity, const char *string);
/** Add a user's string as a quoted JSON string, with U+FFFD for invalid UTF-8. */
void text_add_json(text *buffer, const char *string);

/** Add a user's string as a quoted CSV field, escaped as for a terminal. An apostrophe keeps a spreadsheet
 * from taking it for a formula. */
void text_add_csv(text *buffer, const char *string);

/** Add words as indented lines of up to 100 columns. A longer word gets a line of its own. */
void text_add_wrapped(text *buffer, int indent, const char *words);

/** Add a whole number, faster than text_add. */
void text_add_number(text *buffer, uint64_t value);

/** Write and flush the whole text. */
ferry_status text_write(const text *buffer, FILE *to);

/** Print one escaped line, "ferry: ...", to stderr. Only for what a user's setting or call asked for. */
void print_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/** A short string by value, to use as in printf("%s", label_bytes(n).string). */
typedef struct {
    char string[32];
} label;

label label_bytes(uint64_t bytes); /* "8 B", "1.50 MiB" */
label label_duration(uint64_t ns); /* "830 ns", "12.3 ms" */
label label_percent(double share); /* "45.1%" */

/** A number with this many significant digits, and a point in any locale. */
label label_number(double value, int digits);

/** Read such a number, which must be finite and not negative. */
ferry_status parse_number(double *out, const char *string);

/** The "s" of a plural. */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/** Cut blanks off both ends, in place. */
char *trim(char *string);

/** Read a whole number, or with `units` also a size such as "64KiB" or "2G". */
ferry_status parse_amount(uint64_t *out, const char *string, bool units);

/** The number of single-character edits between two short strings, to suggest the word that was meant. */
size_t edit_distance(const char *a, const char *b);

#endif
