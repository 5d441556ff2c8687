/* The subcommands of `ferry`. Each takes its own arguments, from its name on, and returns an exit status. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <stdio.h>

enum { EXIT_USAGE = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

int command_run(int argc, char **argv);

void print_help(FILE *to);

#endif
