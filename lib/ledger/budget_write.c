/* Writing a budget as a file. */
#include "ledger/budget.h"

#include "base/file.h"

#include <inttypes.h>

static void figure_print(text *out, const char *key, uint64_t figure)
{
    if (figure != NO_LIMIT)
        text_add(out, " %s %" PRIu64, key, figure);
}

void allowance_print(text *out, const allowance *line)
{
    selector covers = line->covers;
    text_add(out, covers.kinds == ALL_KINDS ? "allow any" : "allow");
    for (ferry_kinds kind = 1; covers.kinds != ALL_KINDS && kind <= covers.kinds; kind <<= 1)
        if (covers.kinds & kind)
            text_add(out, " %s", kind_name(kind));
    for (ferry_reasons reason = 1; covers.reasons != ALL_REASONS && reason <= covers.reasons; reason <<= 1)
        if (covers.reasons & reason)
            text_add(out, " reason %s", reason_name(reason));
    figure_print(out, "each", covers.each);
    figure_print(out, "count", line->limit.count);
    figure_print(out, "bytes", line->limit.bytes);
    if (line->basis == IN_TOTAL)
        text_add(out, " in total");
    if (line->basis == EVERY_PERIOD)
        text_add(out, line->period == 1 ? " every step" : " every %" PRIu64 " steps", line->period);
    if (line->after)
        figure_print(out, "after", line->after);
}

static void name_print(text *out, const char *name)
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

static void section_print(text *out, const budget_section *section)
{
    static const char *const words[] = {
        [SECTION_REGION] = "region ", [SECTION_FUNCTION] = "function ", [SECTION_OUTSIDE] = "outside"};
    text_add(out, "\n%s", words[section->kind]);
    if (section->kind != SECTION_OUTSIDE)
        name_print(out, section->name);
    for (const allowance *line = section->allowances.items; line < LIST_END(&section->allowances); line++) {
        text_add(out, "\n    ");
        allowance_print(out, line);
    }
    text_add(out, "\n");
}

ferry_status budget_write(const budget *limits, const char *path)
{
    SCOPED_TEXT(out);
    text_add(&out,
             "ferry-budget %d\n"
             "# The transfers that a run may make. Anything else fails `ferry run --budget`.\n"
             "# Each counts for the innermost region that is listed here, or else as outside.\n"
             "# Where a count depends on the data, add a line such as `tolerance 10%%` below its heading.\n",
             BUDGET_VERSION);
    if (limits->mpi)
        text_add(&out, "\nmpi %s\n", mpi_kind_names[limits->mpi]);
    if (strcmp(budget_step(limits), DEFAULT_STEP) != 0) {
        text_add(&out, "\nstep ");
        name_print(&out, limits->step);
        text_add(&out, "\n");
    }
    for (size_t i = 0; i < limits->sections.count; i++)
        section_print(&out, limits->sections.items[i]);
    return file_replace(path, &out);
}
