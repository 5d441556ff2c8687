/* One escaper for each output format, so that a user's string stays text: terminal, JSON, CSV, Markdown and
 * GitHub's workflow commands. */
#include "base/text.h"

#include <iconv.h>
#include <string.h>

typedef enum { FOR_TERMINAL, FOR_CSV, FOR_JSON } output_format;

typedef struct {
    const char *next;
    output_format format;
    char piece[8]; /* the latest character, escaped */
} escaper;

mutex decoder_lock = MUTEX_INITIALIZER;

/* The length and code point of the next UTF-8 character. 0 if the next byte starts none. */
static size_t decode(uint32_t *code, const escaper *in)
{
    static iconv_t decoder;
    *code = (unsigned char)*in->next;
    if (*code < 0x80)
        return 1;
    LOCKED(&decoder_lock);
    if (!decoder)
        decoder = iconv_open("WCHAR_T", "UTF-8");
    char *from = (char *)in->next, *to = (char *)code;
    size_t from_left = strnlen(from, 4), to_left = sizeof *code;
    if ((intptr_t)decoder != -1)
        (void)iconv(decoder, &from, &from_left, &to, &to_left);
    return to_left == 0 && *code <= 0x10FFFF ? (size_t)(from - in->next) : 0;
}

/* Characters that move the cursor, start an escape sequence or reorder a line. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* Put the next character, escaped, into `piece`. JSON escapes "<" too, so that it can stand in a page's
 * script. */
static void escape_next(escaper *in)
{
    uint32_t code;
    size_t length = decode(&code, in);
    bool is_json = in->format == FOR_JSON, is_hidden = length == 0 || is_control(code);
    if (is_json && (is_hidden || code == '<')) {
        (void)snprintf(in->piece, sizeof in->piece, "\\u%04X", length ? (uint16_t)code : 0xFFFDU);
    } else if (is_hidden) {
        (void)snprintf(in->piece, sizeof in->piece, "\\x%02X", (unsigned char)*in->next);
        length = 1;
    } else {
        bool has_prefix = (code == '"' && in->format != FOR_TERMINAL) || (code == '\\' && is_json);
        in->piece[0] = is_json ? '\\' : '"';
        *(char *)mempcpy(in->piece + has_prefix, in->next, length) = '\0';
    }
    in->next += length ? length : 1;
}

static void add_escaped(text *buffer, const char *string, output_format format)
{
    for (escaper in = {.next = string, .format = format}; *in.next;) {
        escape_next(&in);
        text_add_bytes(buffer, in.piece, strlen(in.piece));
    }
}

void text_add_terminal(text *buffer, const char *string)
{
    add_escaped(buffer, string, FOR_TERMINAL);
}

void text_add_line(text *buffer, const char *format, ...)
{
    SCOPED_TEXT(raw);
    TEXT_ADD_VARIADIC(&raw, format);
    buffer->failed |= raw.failed;
    text_add_terminal(buffer, text_string(&raw));
    text_add(buffer, "\n");
}

void escape_for_terminal(char *out, size_t capacity, const char *string)
{
    enum { MAX_PIECE_BYTES = 4 };
    *out = '\0';
    escaper in = {.next = string, .format = FOR_TERMINAL};
    for (char *end = out; *in.next && (size_t)(end - out) + MAX_PIECE_BYTES < capacity;
         end = stpcpy(end, in.piece))
        escape_next(&in);
}

void text_add_json(text *buffer, const char *string)
{
    text_add_bytes(buffer, "\"", 1);
    add_escaped(buffer, string, FOR_JSON);
    text_add_bytes(buffer, "\"", 1);
}

void text_add_csv(text *buffer, const char *string)
{
    char first = string[strspn(string, " ")];
    text_add(buffer, "\"%s", first && strchr("=+-@", first) ? "'" : "");
    add_escaped(buffer, string, FOR_CSV);
    text_add(buffer, "\"");
}

/* A backslash makes any ASCII punctuation literal. These are the characters that can start markup within a
 * line. */
void text_add_markdown(text *buffer, const char *string)
{
    for (escaper in = {.next = string, .format = FOR_TERMINAL}; *in.next;) {
        escape_next(&in);
        text_add(buffer, "%s%s", strchr("\\`*_[]<>|~&#!$:@", *in.piece) ? "\\" : "", in.piece);
    }
}

void text_add_workflow_value(text *buffer, const char *string, bool is_property)
{
    for (escaper in = {.next = string, .format = FOR_TERMINAL}; *in.next;) {
        if (strchr(is_property ? "%\r\n:," : "%\r\n", *in.next)) {
            text_add(buffer, "%%%02X", *in.next++);
        } else {
            escape_next(&in);
            text_add(buffer, "%s", in.piece);
        }
    }
}

void print_message(const char *format, ...)
{
    char raw[2048], shown[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    escape_for_terminal(shown, sizeof shown, raw);
    (void)fprintf(stderr, "ferry: %s\n", shown);
}
