/* A window that moves over a JSON file, and grows only for a value that does not fit in it. */
#ifdef HAVE_JANSSON

#include "json_stream.h"

#include <errno.h>
#include <inttypes.h>

enum { BLOCK_BYTES = 1 << 16, MAX_CHARACTER_BYTES = 4, OLD_END_OF_FILE = 0x1A };

#define REQUIRE_JSON(condition, line, ...)                                                            \
    do {                                                                                              \
        if (!(condition)) {                                                                           \
            error_set(__VA_ARGS__);                                                                   \
            return FAIL(FERRY_ERR_FORMAT, "it is damaged, or not JSON: line %" PRIu64 ": %s", (line), \
                        ferry_last_error());                                                          \
        }                                                                                             \
    } while (0)

ferry_status json_stream_open(json_stream *stream, const char *path, size_t max_bytes)
{
    *stream = (json_stream){.line = 1, .max_bytes = max_bytes};
    return text_file_open(&stream->source, path, max_bytes);
}

void json_stream_close(json_stream *stream)
{
    text_file_close(&stream->source);
    text_free(&stream->window);
}

static size_t bytes_ahead(const json_stream *stream)
{
    return stream->window.bytes.count - stream->next;
}

static const char *ahead(const json_stream *stream)
{
    return text_string(&stream->window) + stream->next;
}

/* Drop what has been taken, and at least double the rest, so that a long value is parsed only a few times. */
static ferry_status read_more(json_stream *stream)
{
    size_t kept = bytes_ahead(stream), wanted = kept + BLOCK_BYTES;
    if (kept > 0)
        memmove(stream->window.bytes.items, ahead(stream), kept);
    stream->window.bytes.count = kept;
    stream->next = 0;
    char *room = text_extend(&stream->window, wanted);
    REQUIRE_MEMORY(room);
    size_t length = fread(room, 1, wanted, stream->source.file);
    stream->window.bytes.count = kept + length;
    stream->bytes_read += length;
    REQUIRE_OR(FERRY_ERR_IO, !ferror(stream->source.file), "%s", strerror(errno));
    REQUIRE_OR(FERRY_ERR_FORMAT, stream->bytes_read <= stream->max_bytes,
               "it is larger than %s, the most allowed", label_bytes(stream->max_bytes).string);
    return FERRY_OK;
}

static void take(json_stream *stream, size_t length)
{
    const char *end = ahead(stream) + length;
    for (const char *c = ahead(stream); (c = memchr(c, '\n', (size_t)(end - c))); c++)
        stream->line++;
    stream->next += length;
}

/* Take any white space, and give the byte after it, or EOF. */
static ferry_status peek(int *out, json_stream *stream)
{
    for (;; take(stream, 1)) {
        if (bytes_ahead(stream) == 0)
            TRY(read_more(stream));
        *out = bytes_ahead(stream) > 0 ? (unsigned char)*ahead(stream) : EOF;
        if (*out != ' ' && *out != '\n' && *out != '\r' && *out != '\t')
            return FERRY_OK;
    }
}

static ferry_status take_if(bool *found, json_stream *stream, char mark)
{
    int next;
    TRY(peek(&next, stream));
    *found = next == mark;
    take(stream, *found);
    return FERRY_OK;
}

ferry_status json_stream_enter(bool *entered, json_stream *stream, char bracket)
{
    TRY(take_if(entered, stream, bracket));
    stream->is_after_bracket = *entered;
    return FERRY_OK;
}

ferry_status json_stream_next(bool *has_item, json_stream *stream, char bracket)
{
    bool is_closed, is_separated = stream->is_after_bracket;
    stream->is_after_bracket = false;
    TRY(take_if(&is_closed, stream, bracket));
    if (!is_closed && !is_separated)
        TRY(take_if(&is_separated, stream, ','));
    REQUIRE_JSON(is_closed || is_separated, stream->line, "',' or '%c' expected%s", bracket,
                 bytes_ahead(stream) > 0 ? "" : " near end of file");
    *has_item = !is_closed;
    return FERRY_OK;
}

ferry_status json_stream_value(json_t **out, json_stream *stream)
{
    /* Jansson's integers end at 2^63, and a profile's at 2^64. */
    enum { FLAGS = JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL };
    json_error_t error;
    for (;;) {
        *out = json_loadb(ahead(stream), bytes_ahead(stream), FLAGS, &error);
        /* Where Jansson stops at the window's edge, the edge may have cut a number or a character. */
        if ((size_t)error.position + MAX_CHARACTER_BYTES < bytes_ahead(stream) || feof(stream->source.file))
            break;
        json_decref(*out);
        *out = NULL;
        TRY(read_more(stream));
    }
    REQUIRE_JSON(*out, stream->line + (uint64_t)(error.line > 1 ? error.line - 1 : 0), "%s", error.text);
    take(stream, (size_t)error.position);
    return FERRY_OK;
}

ferry_status json_stream_key(json_t **out, json_stream *stream)
{
    bool has_colon;
    TRY(json_stream_value(out, stream));
    REQUIRE_JSON(json_is_string(*out), stream->line, "a key in quotes expected");
    TRY(take_if(&has_colon, stream, ':'));
    REQUIRE_JSON(has_colon, stream->line, "':' expected");
    return FERRY_OK;
}

ferry_status json_stream_end(json_stream *stream)
{
    int next;
    for (bool found = true; found;)
        TRY(take_if(&found, stream, OLD_END_OF_FILE));
    TRY(peek(&next, stream));
    REQUIRE_JSON(next == EOF, stream->line, "end of file expected");
    return FERRY_OK;
}

#endif
