/* The `ferry` command: choosing the subcommand, and the two that only print. */
#include "command.h"

#include "array/process/info.h"
#include "base/module.h"

#include <stdlib.h>
#include <string.h>

static ferry_status show_info(int *status, const arguments *given)
{
    *status = EXIT_SUCCESS;
    REQUIRE(given->operand_count == 0, "info takes no arguments, but got \"%s\"", given->operands[0]);
    SCOPED_TEXT(path);
    TRY(module_path(&path, ferry_version(), RUNTIME_SONAME));
    void *runtime = dlopen(text_string(&path), RTLD_NOW);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, runtime, "%s", dlerror());
    __typeof__(print_info) *print =
        __extension__(__typeof__(print)) dlsym(runtime, PRIVATE_SYMBOL(print_info));
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, print, "%s belongs to another release of Ferry", RUNTIME_SONAME);
    REQUIRE_OR(FERRY_ERR_IO, print(stdout) == FERRY_OK, "cannot print");
    return FERRY_OK;
}

static const subcommand info_command = {
    .name = "info",
    .operands = "",
    .summary = "show the backends, devices and features of this machine",
    .help = "Show the backends, devices, topology, placement and optional features.",
    .run = show_info};

static ferry_status complete(int *status, const arguments *given);

static const subcommand completion_command = {
    .name = "completion",
    .operands = "",
    .summary = "print a script that completes these commands in bash and zsh",
    .help = "Print a script that completes Ferry's commands and flags in bash and zsh.",
    .examples = "eval \"$(ferry completion)\"\n",
    .run = complete};
static const subcommand *const commands[] = {&run_command,   &report_command, &diff_command,
                                             &merge_command, &info_command,   &completion_command};

static ferry_status complete(int *status, const arguments *given)
{
    *status = EXIT_SUCCESS;
    REQUIRE(given->operand_count == 0 ||
                (given->operand_count == 1 &&
                 (strcmp(given->operands[0], "bash") == 0 || strcmp(given->operands[0], "zsh") == 0)),
            "completion is for bash and zsh, but got \"%s\"", given->operands[given->operand_count - 1]);
    SCOPED_TEXT(out);
    print_completion(&out, commands, COUNT_OF(commands));
    return text_write(&out, stdout);
}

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
        bool is_topic = is(words[0], "help") && is(words[1], commands[i]->name);
        if (!is(words[0], commands[i]->name) && !is_topic)
            continue;
        if (is_topic || asks_for_help(words[1])) {
            print_help(&out, commands[i]);
            return text_write(&out, stdout);
        }
        SCOPED(arguments_free) arguments given;
        TRY(arguments_read(&given, commands[i], count, words));
        return commands[i]->run(status, &given);
    }
    if (asks_for_help(words[0]) || is(words[0], "help"))
        print_overview(&out, commands, COUNT_OF(commands));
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
        print_overview(&out, commands, COUNT_OF(commands));
        (void)text_write(&out, stderr);
        return EXIT_USAGE;
    }
    if (dispatch(&status, argc - 1, argv + 1) == FERRY_OK)
        return status;
    print_message("%s", ferry_last_error());
    return EXIT_USAGE;
}
