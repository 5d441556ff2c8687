/* The `ferry` command: choosing the subcommand, and `ferry info`. */
#include "command.h"

#include "process/private_api.h"
#include <stdlib.h>
#include <string.h>

static ferry_status print_info(int *status, const arguments *given)
{
    *status = EXIT_SUCCESS;
    REQUIRE(given->operand_count == 0, "info takes no arguments, but got \"%s\"", given->operands[0]);
    REQUIRE_OR(FERRY_ERR_IO, ferry_private_.print_info(stdout) == FERRY_OK, "cannot print");
    return FERRY_OK;
}

static const subcommand info_command = {
    .name = "info",
    .operands = "",
    .help = "Show the backends, devices, topology, placement and optional features.",
    .run = print_info};
static const subcommand *const commands[] = {&run_command, &report_command, &diff_command, &merge_command,
                                             &info_command};

static bool is(const char *word, const char *expected)
{
    return word && strcmp(word, expected) == 0;
}

static bool asks_for_help(const char *word)
{
    return is(word, "--help") || is(word, "-h");
}

static ferry_status dispatch(int *status, int count, char **words)
{
    SCOPED_TEXT(out);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!is(words[0], commands[i]->name))
            continue;
        if (asks_for_help(words[1])) {
            print_help(&out, &commands[i], 1);
            return text_write(&out, stdout);
        }
        SCOPED(arguments_free) arguments given;
        TRY(arguments_read(&given, commands[i], count, words));
        return commands[i]->run(status, &given);
    }
    if (asks_for_help(words[0]) || is(words[0], "help"))
        print_help(&out, commands, COUNT_OF(commands));
    else if (is(words[0], "--man"))
        print_man_page(&out, commands, COUNT_OF(commands));
    else if (is(words[0], "--version"))
        text_add(&out, "ferry %s\n", ferry_version());
    REQUIRE(out.bytes.count > 0,
            "\"%s\" is not a command: use run, report, diff, merge or info, or see `ferry --help`", words[0]);
    REQUIRE(!words[1] || !is(words[0], "--version"), "%s takes no arguments, but got \"%s\"", words[0],
            words[1]);
    return text_write(&out, stdout);
}

int main(int argc, char **argv)
{
    int status = EXIT_SUCCESS;
    if (argc < 2) {
        SCOPED_TEXT(out);
        print_help(&out, commands, COUNT_OF(commands));
        (void)text_write(&out, stderr);
        return EXIT_USAGE;
    }
    if (dispatch(&status, argc - 1, argv + 1) == FERRY_OK)
        return status;
    print_message("%s", ferry_last_error());
    return EXIT_USAGE;
}
