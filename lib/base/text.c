/* Growing strings, word wrapping, and small helpers for parsers. */
#include "base/text.h"

#include <iconv.h>
#include <string.h>

void text_free(text *buffer)
{
    free(buffer->bytes.items);
    *buffer = (text){0};
}

void text_clear(text *buffer)
{
    buffer->bytes.count = 0;
}

const char *text_string(const text *buffer)
{
    return buffer->bytes.count ? buffer->bytes.items : "";
}

void text_add_arguments(text *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *start = length > 0 ? text_extend(buffer, (size_t)length) : NULL;
    if (start)
        (void)vsnprintf(start, (size_t)length + 1, format, arguments);
}

void text_add(text *buffer, const char *format, ...)
{
    TEXT_ADD_VARIADIC(buffer, format);
}

void text_add_converted(text *buffer, const char *encoding, const char *bytes, size_t length)
{
    size_t room = 2 * length;
    char *from = (char *)bytes, *to = text_extend(buffer, room);
    iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
    buffer->failed |= (intptr_t)converter == -1;
    if (!buffer->failed)
        (void)iconv(converter, &from, &length, &to, &room);
    if ((intptr_t)converter != -1)
        (void)iconv_close(converter);
    if (to) {
        *to = '\0';
        buffer->bytes.count -= room;
    }
}

void text_add_wrapped(text *buffer, int indent, const char *words)
{
    for (size_t width = (size_t)(100 - indent), length; *words; words += length + (words[length] == ' ')) {
        length = strlen(words);
        if (length > width) {
            const char *blank = memrchr(words, ' ', width + 1);
            length = blank ? (size_t)(blank - words) : strcspn(words, " ");
        }
        text_add(buffer, "%*s%.*s\n", indent, "", (int)length, words);
    }
}

bool is_among(const char *word, size_t length, const char *spellings)
{
    for (size_t each; *spellings; spellings += each + (spellings[each] == ' ')) {
        each = strcspn(spellings, " ");
        if (each == length && memcmp(spellings, word, length) == 0)
            return true;
    }
    return false;
}

char *trim(char *string)
{
    static const char blanks[] = " \t\r\n";
    string += strspn(string, blanks);
    size_t length = strlen(string);
    while (length > 0 && strchr(blanks, string[length - 1]))
        string[--length] = '\0';
    return string;
}

/* Levenshtein's distance, by dynamic programming with one row of the table at a time. */
size_t edit_distance(const char *a, const char *b)
{
    enum { MAX_LENGTH = 64 };
    size_t row[MAX_LENGTH + 1], columns = strnlen(b, MAX_LENGTH);
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; i < MAX_LENGTH && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= columns; j++) {
            size_t replace = diagonal + (a[i] != b[j - 1]);
            size_t insert = min_of(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = min_of(replace, insert);
        }
    }
    return row[columns];
}
