/* Letter case and character classes of ASCII. <ctype.h> and strcasecmp follow the program's locale, and in a
 * Turkish one "I" is not the capital of "i". */
#ifndef BASE_ASCII_H
#define BASE_ASCII_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool ascii_is_upper(int c)
{
    return c >= 'A' && c <= 'Z';
}

static inline int ascii_lower(int c)
{
    return ascii_is_upper(c) ? c - 'A' + 'a' : c;
}

static inline bool ascii_is_alphanumeric(int c)
{
    return ascii_is_upper(c) || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

/** Whether two strings are equal in their first `length` bytes, in any letter case. */
static inline bool ascii_same_prefix(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length && (a[i] || b[i]); i++)
        if (ascii_lower(a[i]) != ascii_lower(b[i]))
            return false;
    return true;
}

/** Whether two strings are equal, in any letter case. */
static inline bool ascii_same(const char *a, const char *b)
{
    return ascii_same_prefix(a, b, SIZE_MAX);
}

#endif
