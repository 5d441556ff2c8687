/* Replacing the command with the user's program, on the CPUs that the command was started with. */
#include "command.h"

#include "base/affinity.h"
#include "base/run_events.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static affinity at_start;

static void save_affinity(void)
{
    affinity_save(&at_start);
}

/* This runs before any library's constructor. */
__attribute__((section(".preinit_array"), used)) static void (*const before_openmp)(void) = save_affinity;

void close_inherited(int kept)
{
    enum { MAX_INHERITED = 1024 };
    for (int inherited = 0; inherited < MAX_INHERITED; inherited++)
        if (inherited != STDERR_FILENO && inherited != kept)
            close(inherited);
}

int exec_program(char **program)
{
    affinity_restore(&at_start);
    execvp(*program, program);
    int failure = errno;
    run_event_send(RUN_REPORTED);
    print_message("cannot run %s: %s", *program, strerror(failure));
    return failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
