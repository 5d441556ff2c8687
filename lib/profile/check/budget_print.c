/* Writing a budget's limits and names as its file has them. */
#include "profile/check/budget.h"

#include <inttypes.h>

static void figure_print(text *out, const char *key, uint64_t figure, bool varies)
{
    if (figure != NO_LIMIT)
        text_add(out, " %s %s%" PRIu64, key, varies ? "about " : "", figure);
}

static void selector_print(text *out, selector covers, bool blocks)
{
    bool is_any_kind = (covers.kinds & ALL_KINDS) == ALL_KINDS;
    text_add(out, is_any_kind ? "allow any" : "allow");
    for (ferry_kinds kind = is_any_kind ? KIND_ALLOCATION : 1; kind <= covers.kinds; kind <<= 1)
        if (covers.kinds & kind)
            text_add(out, " %s", kind_name(kind));
    if (blocks)
        text_add(out, " blocking");
    for (ferry_reasons reason = 1; covers.reasons != ALL_REASONS && reason <= covers.reasons; reason <<= 1)
        if (covers.reasons & reason)
            text_add(out, " reason %s", reason_name(reason));
    figure_print(out, "each", covers.each, false);
}

static void period_print(text *out, uint64_t period, section_kind kind)
{
    const char *unit = kind == SECTION_INNER_LOOP ? "iteration" : "step";
    if (period == 1)
        text_add(out, " every %s", unit);
    else if (period > 1)
        text_add(out, " every %" PRIu64 " %ss", period, unit);
}

void allowance_print(text *out, const allowance *line, section_kind kind)
{
    if (line->covers.kinds == KIND_LAUNCH) {
        text_add(out, "launch");
        period_print(out, line->period, kind);
        return;
    }
    selector_print(out, line->covers, line->blocks);
    figure_print(out, "count", line->limit.count, line->count_varies);
    figure_print(out, "bytes", line->limit.bytes, line->bytes_vary);
    if ((line->limit.count == NO_LIMIT && line->limit.bytes == NO_LIMIT) || line->covers.kinds == KIND_POLL)
        return;
    if (line->basis == IN_TOTAL)
        text_add(out, " in total");
    else if (line->basis == EVERY_PERIOD)
        period_print(out, line->period, kind);
    if (line->after)
        figure_print(out, "after", line->after, false);
}

uint32_t allowance_checksum(const allowance *line)
{
    SCOPED_TEXT(printed);
    allowance_print(&printed, line, SECTION_LOOP);
    return (uint32_t)hash_string(0, text_string(&printed)) % CHECKSUM_VALUES;
}

void name_print(text *out, const char *name)
{
    SCOPED_TEXT(escaped);
    for (const char *c = name; *c; c++)
        if (strncmp(c, "\xC2\xA0", 2) == 0) /* a no-break space, which would be read as a blank */
            text_add(&escaped, "\\xC2\\x%X", (unsigned char)*++c);
        else
            text_add(&escaped, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    SCOPED_TEXT(shown);
    text_add_terminal(&shown, text_string(&escaped));
    bool plain = strcmp(text_string(&shown), name) == 0 && !strchr(name, '#') && *name != ' ' &&
                 name[strlen(name) - 1] != ' ';
    text_add(out, plain ? "%s" : "\"%s\"", text_string(&shown));
    out->failed |= escaped.failed || shown.failed;
}
