/* The subcommands of `ferry`. Each takes its own arguments, from its name on, and returns an exit status. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <stdio.h>

enum { EXIT_USAGE = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

int command_run(int argc, char **argv);

/** Replace this process with a program. Returns only on failure, with the status that a shell would give. */
int become(char **program);

/** Run a program, and judge or write its budget. */
int supervise(char **program);

void print_help(FILE *to);

#endif
