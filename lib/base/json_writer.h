/* The one JSON writer: it adds values to a text, and puts the commas between them.
 *
 * Every value takes a `key`: a literal that needs no escaping inside an object, and NULL anywhere else. */
#ifndef BASE_JSON_WRITER_H
#define BASE_JSON_WRITER_H

#include "base/text.h"

typedef struct {
    text *out;
    bool is_compact;        /* no blank after a comma or a colon */
    bool follows_value;     /* the next value needs a comma before it */
    const char *line_break; /* if set, it goes before the next value: a newline, and any indent */
} json_writer;

/** `bracket` is '{' or '[', and then '}' or ']'. */
void json_write_open(json_writer *json, const char *key, char bracket);
void json_write_close(json_writer *json, char bracket);

void json_write_string(json_writer *json, const char *key, const char *string);
void json_write_integer(json_writer *json, const char *key, uint64_t value);
/** value / 1000, with three decimals. */
void json_write_thousandths(json_writer *json, const char *key, uint64_t value);
void json_write_bool(json_writer *json, const char *key, bool value);
void json_write_null(json_writer *json, const char *key);

#endif
