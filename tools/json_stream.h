/* Reading a JSON file of any size in little memory. The caller steps through the outer brackets, and Jansson
 * parses the values inside them, one at a time. An error for damage names the line. */
#ifndef TOOLS_JSON_STREAM_H
#define TOOLS_JSON_STREAM_H

#include "base/file.h"

#include <jansson.h>

/** All zero is a closed stream. */
typedef struct {
    text_file source;
    text window;   /* the part of the file that is in memory */
    size_t next;   /* in the window, the first byte that has not been taken */
    uint64_t line; /* of that byte, from 1 */
    size_t bytes_read, max_bytes;
    bool is_after_bracket; /* an opening one, so the next item has no comma before it */
} json_stream;

/** Refuses a file of more than `max_bytes`. Close it also after a failure. */
ferry_status json_stream_open(json_stream *stream, const char *path, size_t max_bytes);
void json_stream_close(json_stream *stream);

/** If the next value starts with `bracket`, '{' or '[', step into it. */
ferry_status json_stream_enter(bool *entered, json_stream *stream, char bracket);

/** Step to the next item of the object or list that `bracket` closes, or out of it if there is none. */
ferry_status json_stream_next(bool *has_item, json_stream *stream, char bracket);

/** Take an object's key with its colon, or a whole value. Every number is a real. The caller releases it. */
ferry_status json_stream_key(json_t **out, json_stream *stream);
ferry_status json_stream_value(json_t **out, json_stream *stream);

/** Refuse anything more in the file. */
ferry_status json_stream_end(json_stream *stream);

#endif
