/* The subcommands of `ferry`, and their flags. --help, the man page and the completion come from the same
 * definitions. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include "base/settings.h"
#include "base/text.h"
#include "profile/ledger/check_journals.h"

enum { EXIT_USAGE = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/** A command line, read. */
typedef struct {
    text values[SETTING_COUNT]; /* by flag; those of one that repeats are joined */
    bool given[SETTING_COUNT];
    uint64_t parsed[SETTING_COUNT]; /* as setting_parse gives them */
    char **operands;                /* ends with NULL */
    int operand_count;
} arguments;

typedef struct {
    const char *name, *operands;
    const char *summary; /* one line, for the list of subcommands */
    const char *help;
    const char *examples; /* command lines, each ending in a newline; or NULL */
    const setting *flags;
    size_t flag_count;
    bool ends_in_program; /* flags stop at the first operand */
    /** Sets the exit status, unless it fails, which is EXIT_USAGE with the error printed. */
    ferry_status (*run)(int *status, const arguments *given);
} subcommand;

extern const subcommand run_command, report_command, diff_command, merge_command;

/** Read a subcommand's words, of which the first is its name. They are reordered. */
ferry_status arguments_read(arguments *out, const subcommand *of, int count, char **words);
void arguments_free(arguments *given);

/** The flag's value, or NULL. */
const char *argument_text(const arguments *given, int flag);

void print_overview(text *out, const subcommand *const *commands, size_t count);
void print_help(text *out, const subcommand *of);
void print_completion(text *out, const subcommand *const *commands, size_t count);
void print_man_page(text *out, const subcommand *const *commands, size_t count);

/** Replace this process with a program. Returns only on failure, with the status that a shell would give. */
int exec_program(char **program);

/** Let the OpenMP runtime of an offload program report to Ferry. The words end with NULL. */
void offer_libomp(char *const *words);

/** Before exec_program: have a message printed at the program's end, if Ferry gave no report on it. */
void watch_for_report(const char *name);

/** Run a program as a child, passing signals on, until it and the processes that it left have ended.
 * `*leftover` is one of those that is still running a few seconds after it, or 0. Unless `keeps_files`, this
 * process then has only stderr open, so that a reader sees the end of a pipe when the program closes it. */
ferry_status run_as_child(int *wait_status, pid_t *leftover, char **program, bool keeps_files);

/** Close what this process inherited, but for stderr and `kept`. */
void close_inherited(int kept);

/** Run a program, and give the verdict of these checks on all its processes. */
int supervise(char **program, const bool judges[CHECK_COUNT]);

#endif
