/* --help and the man page, both generated from the subcommands' tables of flags. */
#include "command.h"

#include <string.h>

static const char exit_statuses[] =
    "`ferry run` exits as its program does, or with 3 if that succeeded and failed a budget, a guard or "
    "a comparison of dumps, or Ferry could not check it. `ferry diff` exits with 1 "
    "if something got worse beyond its threshold. A wrong flag or an unreadable file gives 2.";

static void add_flag(text *out, const setting *row)
{
    if (row->letter)
        text_add(out, "-%c, ", row->letter);
    text_add(out, "--%s%s%s%s", row->flag, row->placeholder ? " " : "",
             row->placeholder ? row->placeholder : "", row->separator ? " (repeats)" : "");
}

static void add_usage(text *out, const subcommand *of)
{
    text_add(out, "ferry %s%s%s%s", of->name, of->flag_count ? " [FLAG...]" : "", *of->operands ? " " : "",
             of->operands);
}

void print_help(text *out, const subcommand *const *commands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? "\n       " : "Usage: ");
        add_usage(out, commands[i]);
    }
    text_add(out, count > 1 ? "\n       ferry --help | --man | --version\n" : "\n");
    for (size_t i = 0; i < count; i++) {
        text_add(out, "\nferry %s\n", commands[i]->name);
        text_add_wrapped(out, 2, commands[i]->help);
        for (size_t k = 0; k < commands[i]->flag_count; k++) {
            const setting *row = &commands[i]->flags[k];
            SCOPED_TEXT(flag);
            add_flag(&flag, row);
            text_add(out, row->variable ? "  %-50s %s\n" : "  %s%s\n", text_string(&flag),
                     row->variable ? row->variable : "");
            text_add_wrapped(out, 8, row->help);
        }
    }
    text_add(out, "\n");
    text_add_wrapped(out, 0, exit_statuses);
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
            add_roff(out, "", row->help, "");
        }
    }
    add_roff(out, ".SH EXIT STATUS\n", exit_statuses, "");
}
