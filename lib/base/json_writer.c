/* Writing JSON values and the punctuation between them. */
#include "base/json_writer.h"

#include <inttypes.h>
#include <string.h>

static void add(json_writer *json, const char *string)
{
    text_add_bytes(json->out, string, strlen(string));
}

static void begin_value(json_writer *json, const char *key)
{
    if (json->follows_value)
        add(json, json->is_compact || json->line_break ? "," : ", ");
    if (json->line_break)
        add(json, json->line_break);
    if (key) {
        add(json, "\"");
        add(json, key);
        add(json, json->is_compact ? "\":" : "\": ");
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

void json_write_integer(json_writer *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    text_add(json->out, "%" PRIu64, value);
}

void json_write_thousandths(json_writer *json, const char *key, uint64_t value)
{
    char number[24];
    begin_value(json, key);
    (void)snprintf(number, sizeof number, "%" PRIu64 ".%03" PRIu64, value / 1000, value % 1000);
    add(json, number);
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
