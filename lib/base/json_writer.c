/* Writing JSON values and the punctuation between them. */
#include "base/json_writer.h"

#include <string.h>

static inline void add(json_writer *json, const char *string)
{
    text_add_bytes(json->out, string, strlen(string));
}

static void begin_value(json_writer *json, const char *key)
{
    if (json->follows_value)
        text_add_bytes(json->out, ", ", json->is_compact || json->line_break ? 1 : 2);
    if (json->line_break)
        add(json, json->line_break);
    if (key) {
        add(json, "\"");
        add(json, key);
        text_add_bytes(json->out, "\": ", json->is_compact ? 2 : 3);
    }
    json->follows_value = true;
    json->line_break = NULL;
}

void json_write_open(json_writer *json, const char *key, char bracket)
{
    begin_value(json, key);
    text_add_bytes(json->out, &bracket, 1);
    json->follows_value = false;
}

void json_write_close(json_writer *json, char bracket)
{
    text_add_bytes(json->out, &bracket, 1);
    json->follows_value = true;
}

void json_write_string(json_writer *json, const char *key, const char *string)
{
    begin_value(json, key);
    text_add_json(json->out, string);
}

/* Not snprintf: with it, the trace's writer keeps up with less than half as many events. */
static void add_decimal(json_writer *json, uint64_t value, int decimals)
{
    char digits[24], *end = digits + sizeof digits, *start = end;
    for (int place = 0; value > 0 || place <= decimals; place++, value /= 10) {
        if (place > 0 && place == decimals)
            *--start = '.';
        *--start = (char)('0' + value % 10);
    }
    text_add_bytes(json->out, start, (size_t)(end - start));
}

void json_write_integer(json_writer *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    add_decimal(json, value, 0);
}

void json_write_thousandths(json_writer *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    add_decimal(json, value, 3);
}

void json_write_bool(json_writer *json, const char *key, bool value)
{
    begin_value(json, key);
    add(json, value ? "true" : "false");
}

void json_write_null(json_writer *json, const char *key)
{
    begin_value(json, key);
    add(json, "null");
}
