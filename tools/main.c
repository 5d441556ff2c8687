#include "command.h"

#include "base/settings.h"
#include "base/text.h"

#include <errno.h>
#include <ferry/profile.h>
#include <stdlib.h>
#include <string.h>

static void print_wrapped(FILE *to, const char *words)
{
    enum { INDENT = 8, WIDTH = 92 };
    while (*words) {
        int length = (int)strlen(words);
        if (length > WIDTH)
            for (length = WIDTH; words[length] != ' ';)
                length--;
        (void)fprintf(to, "%*s%.*s\n", INDENT, "", length, words);
        words += length + (words[length] == ' ');
    }
}

void print_help(FILE *to)
{
    (void)fputs("Usage: ferry run [FLAG...] -- PROGRAM [ARGUMENT...]\n"
                "       ferry info\n"
                "       ferry --help | --version\n\n"
                "  run   Run a program that links Ferry, and report where its time went and which lines\n"
                "        moved data. Its input, output, signals and exit status stay its own.\n"
                "  info  Show the backends, devices, topology and optional features.\n\n"
                "Flags of run. Each sets the variable beside it, which also works without `ferry run`.\n",
                to);
    for (const setting *row = settings; row < settings + SETTING_COUNT; row++) {
        SCOPED_TEXT(flag);
        if (row->letter)
            text_add(&flag, "-%c, ", row->letter);
        text_add(&flag, "--%s %s%s", row->flag, row->placeholder ? row->placeholder : "",
                 row->separator ? " (repeats)" : "");
        (void)fprintf(to, "  %-50s %s\n", text_string(&flag), row->variable);
        print_wrapped(to, row->help);
    }
}

static bool is(const char *argument, const char *word)
{
    return strcmp(argument, word) == 0;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    const char *command = argv[1], *last = argv[argc - 1];
    if (is(command, "run"))
        return command_run(argc - 1, argv + 1);
    if (is(last, "--help") || is(last, "-h") || is(command, "help")) {
        print_help(stdout);
    } else if (!is(command, "--version") && !is(command, "info")) {
        complain("\"%s\" is not a command: use run or info, or see `ferry --help`", command);
        return EXIT_USAGE;
    } else if (argc > 2) {
        complain("%s takes no arguments, but got \"%s\"", command, argv[2]);
        return EXIT_USAGE;
    } else if (is(command, "--version")) {
        printf("ferry %s\n", ferry_version());
    } else if (ferry_print_info(stdout) != FERRY_OK) {
        complain("cannot print: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
