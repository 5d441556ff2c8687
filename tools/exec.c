/* Replacing the command with the user's program. */
#include "command.h"

#include "base/run_events.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void close_inherited(int kept)
{
    enum { MAX_INHERITED = 1024 };
    for (int inherited = 0; inherited < MAX_INHERITED; inherited++)
        if (inherited != STDERR_FILENO && inherited != kept)
            close(inherited);
}

int exec_program(char **program)
{
    execvp(*program, program);
    int failure = errno;
    run_event_send(RUN_REPORTED);
    print_message("cannot run %s: %s", *program, strerror(failure));
    return failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
