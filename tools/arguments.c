#include "command.h"

#include <string.h>

/* The flag that a word names, and the value attached to it, if any. */
static ferry_status find_flag(size_t *out, const char **attached, const subcommand *of, const char *word)
{
    size_t length = strcspn(word, "="), best = SIZE_MAX;
    const char *nearest = "help";
    for (*out = 0; *out < of->flag_count; ++*out) {
        const setting *row = &of->flags[*out];
        if (row->letter && word[1] == row->letter) {
            *attached = word[2] ? word + 2 + (word[2] == '=') : NULL;
            return FERRY_OK;
        }
        if (word[1] == '-' && length == 2 + strlen(row->flag) &&
            strncmp(word + 2, row->flag, length - 2) == 0) {
            *attached = word[length] ? word + length + 1 : NULL;
            return FERRY_OK;
        }
        size_t distance = edit_distance(word + strspn(word, "-"), row->flag);
        if (distance < best) {
            best = distance;
            nearest = row->flag;
        }
    }
    return FAIL(FERRY_ERR_ARGUMENT, "%.*s is not a flag of `ferry %s`; the nearest is --%s", (int)length,
                word, of->name, nearest);
}

/* Moves `*words` past the flag's value. */
static ferry_status read_flag(arguments *out, const subcommand *of, char ***words)
{
    size_t id;
    const char *value;
    TRY(find_flag(&id, &value, of, **words));
    const setting *row = &of->flags[id];
    if (!value)
        value = row->type == VALUE_SWITCH ? "1" : *++*words;
    REQUIRE(value && strcmp(value, "--") != 0, "--%s needs a value: %s", row->flag, row->placeholder);
    REQUIRE(*value || row->separator, "--%s has an empty value", row->flag);
    text *joined = &out->values[id];
    if (out->given[id] && row->separator)
        text_add(joined, "%c", row->separator);
    else
        text_clear(joined);
    text_add(joined, "%s", value);
    REQUIRE_MEMORY(!joined->failed);
    out->given[id] = true;
    REQUIRE(setting_parse(&out->parsed[id], row, text_string(joined)) == FERRY_OK, "--%s: %s", row->flag,
            ferry_last_error());
    return FERRY_OK;
}

ferry_status arguments_read(arguments *out, const subcommand *of, char **words)
{
    *out = (arguments){.operands = words};
    for (bool takes_flags = true; *words; words++) {
        if (takes_flags && strcmp(*words, "--") == 0) {
            takes_flags = false;
        } else if (takes_flags && **words == '-') {
            TRY(read_flag(out, of, &words));
        } else {
            out->operands[out->operand_count++] = *words;
            takes_flags &= !of->ends_in_program;
        }
    }
    out->operands[out->operand_count] = NULL;
    return FERRY_OK;
}

void arguments_free(arguments *given)
{
    for (size_t i = 0; i < COUNT_OF(given->values); i++)
        text_free(&given->values[i]);
}

const char *argument_text(const arguments *given, int flag)
{
    return given->given[flag] ? text_string(&given->values[flag]) : NULL;
}
