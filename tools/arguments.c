/* Reading a subcommand's flags with getopt_long, from the same table that gives its help. */
#include "command.h"

#include <getopt.h>
#include <string.h>

enum { FIRST_LONG_FLAG = 256, OPERAND = 1 };

/** A subcommand's flags for getopt_long, which returns a long flag as FIRST_LONG_FLAG plus its index. */
typedef struct {
    struct option longs[SETTING_COUNT + 1];
    char shorts[3 * SETTING_COUNT + 3];
} getopt_tables;

static void fill_tables(getopt_tables *tables, const subcommand *of)
{
    char *letters = stpcpy(tables->shorts, of->ends_in_program ? "+:" : "-:");
    for (size_t i = 0; i < of->flag_count; i++) {
        const setting *row = &of->flags[i];
        bool is_switch = row->type == VALUE_SWITCH;
        tables->longs[i] = (struct option){.name = row->flag,
                                           .has_arg = is_switch ? optional_argument : required_argument,
                                           .val = FIRST_LONG_FLAG + (int)i};
        if (row->letter)
            letters += sprintf(letters, is_switch ? "%c::" : "%c:", row->letter);
    }
}

static ferry_status refuse_flag(const subcommand *of, const char *word)
{
    size_t best = SIZE_MAX;
    const char *nearest = "help";
    for (const setting *row = of->flags; row && row < of->flags + of->flag_count; row++) {
        size_t distance = edit_distance(word + strspn(word, "-"), row->flag);
        if (distance < best) {
            best = distance;
            nearest = row->flag;
        }
    }
    return FAIL(FERRY_ERR_ARGUMENT, "%.*s is not a flag of `ferry %s`; the nearest is --%s",
                (int)strcspn(word, "="), word, of->name, nearest);
}

/* The flag that getopt_long found in `word`, or NULL. An abbreviation is refused, since a later release's
 * flag could make it ambiguous. */
static const setting *flag_found(const subcommand *of, int code, const char *word)
{
    for (size_t i = 0; i < of->flag_count; i++)
        if (code == FIRST_LONG_FLAG + (int)i ? strcspn(word, "=") == 2 + strlen(of->flags[i].flag)
                                             : code && code == of->flags[i].letter)
            return &of->flags[i];
    return NULL;
}

static ferry_status add_value(arguments *out, size_t id, const setting *row, const char *value)
{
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

ferry_status arguments_read(arguments *out, const subcommand *of, int count, char **words)
{
    *out = (arguments){.operands = words + 1};
    getopt_tables tables = {0};
    fill_tables(&tables, of);
    for (int at = optind, code; (code = getopt_long(count, words, tables.shorts, tables.longs, NULL)) != -1;
         at = optind) {
        if (code == OPERAND) {
            out->operands[out->operand_count++] = optarg;
            continue;
        }
        const setting *row = flag_found(of, code == ':' ? optopt : code, words[at]);
        if (!row)
            return refuse_flag(of, words[at]);
        const char *value = code == ':' ? NULL : "1";
        if (code != ':' && optarg)
            value = optarg + (optarg == words[at] + 2 && *optarg == '='); /* -o=brief */
        TRY(add_value(out, (size_t)(row - of->flags), row, value));
    }
    while (optind < count)
        out->operands[out->operand_count++] = words[optind++];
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
