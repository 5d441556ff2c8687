/* Cutting C source into logical lines, and those into identifiers. */
#include "array/user_kernel/source_reader.h"

#include "base/ascii.h"

static size_t newline_length(const char *at)
{
    if (at[0] == '\r' && at[1] == '\n')
        return 2;
    return *at == '\r' || *at == '\n';
}

const char *source_find_line(const char *contents, int line)
{
    if (strncmp(contents, "\xEF\xBB\xBF", 3) == 0)
        contents += 3;
    while (--line > 0 && *contents) {
        contents += strcspn(contents, "\r\n");
        contents += newline_length(contents);
    }
    return contents;
}

source_reader source_lines(const char *contents, int first, int last)
{
    return (source_reader){.next = source_find_line(contents, first),
                           .end = source_find_line(contents, last),
                           .next_line = first};
}

/* The length of the string or character constant at `at`. One that is not closed ends with its line. */
static size_t literal_length(const char *at)
{
    size_t length = 1;
    while (at[length] && at[length] != *at && !newline_length(at + length))
        length += at[length] == '\\' && at[length + 1] && !newline_length(at + length + 1) ? 2 : 1;
    return length + (at[length] == *at);
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

/* Move past a newline, if one comes next. */
static bool pass_newline(source_reader *reader)
{
    size_t length = newline_length(reader->next);
    reader->next += length;
    reader->next_line += length > 0;
    return length > 0;
}

static void pass_block_comment(source_reader *reader)
{
    reader->next += 2;
    while (*reader->next && strncmp(reader->next, "*/", 2) != 0)
        if (!pass_newline(reader))
            reader->next++;
    reader->next += strnlen(reader->next, 2);
}

bool source_next_line(text *line, source_reader *reader)
{
    text_clear(line);
    reader->line = reader->next_line;
    if (reader->next >= reader->end)
        return false;
    while (*reader->next && !pass_newline(reader)) {
        const char *at = reader->next;
        if (*at == '\\' && newline_length(at + 1)) {
            reader->next++;
            pass_newline(reader);
        } else if (strncmp(at, "/*", 2) == 0) {
            pass_block_comment(reader);
            text_add_bytes(line, " ", 1);
        } else if (strncmp(at, "//", 2) == 0) {
            reader->next += strcspn(at, "\r\n");
        } else {
            reader->next += is_quote(*at) ? literal_length(at) : 1;
            text_add_bytes(line, at, (size_t)(reader->next - at));
        }
    }
    return true;
}

static bool is_in_word(char c)
{
    return ascii_is_alphanumeric(c) || c == '_';
}

source_word source_next_word(const char **rest)
{
    while (**rest) {
        const char *start = *rest;
        if (!is_in_word(*start)) {
            *rest += is_quote(*start) ? literal_length(start) : 1;
            continue;
        }
        bool is_number = *start >= '0' && *start <= '9';
        while (is_in_word(**rest) || (is_number && (**rest == '.' || **rest == '\'')))
            ++*rest;
        if (!is_number)
            return (source_word){.start = start, .length = (int)(*rest - start)};
    }
    return (source_word){.start = *rest};
}

source_word source_directive(const char **rest)
{
    return (*rest)[strspn(*rest, " \t")] == '#' ? source_next_word(rest) : (source_word){.start = *rest};
}

source_word source_next_argument(const char **rest)
{
    const char *start = *rest + strspn(*rest, " "), *at = start;
    for (int depth = 0; *at && (depth > 0 || *at != ',');) {
        depth += (*at == '(') - (*at == ')');
        at += is_quote(*at) ? literal_length(at) : 1;
    }
    *rest = *at ? at + 1 : NULL;
    while (at > start && at[-1] == ' ')
        at--;
    return (source_word){.start = start, .length = (int)(at - start)};
}
