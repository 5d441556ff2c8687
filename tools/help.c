/* --help and the man page, both generated from the subcommands' tables of flags. */
#include "command.h"

#include <string.h>

enum { HELP_COLUMN = 30 };

static const char exit_statuses[] =
    "`ferry run` exits as its program does, or with 3 if that succeeded and failed a budget, a guard or "
    "a comparison of dumps, or Ferry could not check it. `ferry diff` exits with 1 "
    "if something got worse beyond its threshold. A wrong flag or an unreadable file gives 2.";

static void add_flag(text *out, const setting *row)
{
    if (row->letter)
        text_add(out, "-%c, ", row->letter);
    text_add(out, "--%s%s%s", row->flag, row->placeholder ? " " : "",
             row->placeholder ? row->placeholder : "");
}

static void add_usage(text *out, const subcommand *of)
{
    text_add(out, "ferry %s%s%s%s", of->name, of->flag_count ? " [FLAG...]" : "", *of->operands ? " " : "",
             of->operands);
}

void print_overview(text *out, const subcommand *const *commands, size_t count)
{
    text_add(
        out,
        "Find where a simulation's time goes, and which lines move data.\n\nUsage: ferry COMMAND ...\n\n");
    for (size_t i = 0; i < count; i++)
        text_add(out, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    text_add(
        out,
        "\n`ferry COMMAND --help` has a command's flags and examples, and `ferry --man` the whole man page.\n"
        "To start: ferry run -- ./simulation\n");
}

/* The flag's name takes the place of the first line's indentation, if it fits there. */
static void add_flag_help(text *out, const setting *row)
{
    SCOPED_TEXT(flag);
    SCOPED_TEXT(help);
    add_flag(&flag, row);
    text_add_wrapped(&help, HELP_COLUMN, row->help);
    out->failed |= flag.failed || help.failed;
    if (out->failed)
        return;
    if (flag.bytes.count + 4 <= HELP_COLUMN)
        text_add(out, "  %-*s%s", HELP_COLUMN - 2, text_string(&flag), text_string(&help) + HELP_COLUMN);
    else
        text_add(out, "  %s\n%s", text_string(&flag), text_string(&help));
}

void print_help(text *out, const subcommand *of)
{
    text_add(out, "Usage: ");
    add_usage(out, of);
    text_add(out, "\n\n");
    text_add_wrapped(out, 0, of->help);
    for (size_t k = 0; k < of->flag_count; k++) {
        if (k == 0 || of->flags[k].heading)
            text_add(out, "\n%s:\n", of->flags[k].heading ? of->flags[k].heading : "Flags");
        add_flag_help(out, &of->flags[k]);
    }
    text_add(out, of->examples ? "\nExamples:\n" : "");
    for (const char *line = of->examples; line && *line; line = strchr(line, '\n') + 1)
        text_add(out, "  %.*s\n", (int)strcspn(line, "\n"), line);
}

static void add_roff(text *out, const char *before, const char *words, const char *after)
{
    text_add(out, "%s\\&", before);
    for (; *words; words++)
        if (*words == '\'')
            text_add(out, "\\(aq");
        else
            text_add(out, "%s%c", *words == '-' ? "\\" : "", *words);
    text_add(out, "%s\n", after);
}

void print_man_page(text *out, const subcommand *const *commands, size_t count)
{
    text_add(out,
             ".TH FERRY 1 \"\" \"Ferry %s\"\n.SH NAME\nferry \\- find where a simulation's time goes, and "
             "which lines move data\n.SH SYNOPSIS\n.nf\n",
             PACKAGE_VERSION);
    SCOPED_TEXT(line);
    for (size_t i = 0; i < count; i++, text_clear(&line)) {
        add_usage(&line, commands[i]);
        add_roff(out, "", text_string(&line), "");
    }
    text_add(out, ".fi\n.SH DESCRIPTION\n");
    for (size_t i = 0; i < count; i++) {
        add_roff(out, ".SS ferry ", commands[i]->name, "");
        add_roff(out, "", commands[i]->help, "");
        for (size_t k = 0; k < commands[i]->flag_count; k++, text_clear(&line)) {
            const setting *row = &commands[i]->flags[k];
            add_flag(&line, row);
            text_add(&line, "%s%s", row->variable ? ", " : "", row->variable ? row->variable : "");
            add_roff(out, ".TP\n\\fB", text_string(&line), "\\fR");
            add_roff(out, "", row->help, row->separator ? "; the flag may repeat" : "");
        }
        for (const char *example = commands[i]->examples; example && *example;
             example = strchr(example, '\n') + 1, text_clear(&line)) {
            text_add(&line, "%.*s", (int)strcspn(example, "\n"), example);
            add_roff(out, ".PP\n.nf\n", text_string(&line), "\n.fi");
        }
    }
    add_roff(out, ".SH EXIT STATUS\n", exit_statuses, "");
}
