/* Letting an OpenMP offload program report to Ferry. LLVM's offload library does so only if it can open
 * "libomp.so" by that name. It does not search the program's run path, where some distributions keep that
 * file, so its folder goes into LD_LIBRARY_PATH. */
#include "command.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

/* Ask the dynamic loader, as ldd does. Each line is "NAME => PATH (ADDRESS)". */
static void list_libraries(char *list, size_t room, char *program)
{
    Dl_info loader;
    int ends[2];
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the loader's address as an integer
    if (!dladdr((void *)getauxval(AT_BASE), &loader) || pipe2(ends, O_CLOEXEC) != 0)
        return;
    pid_t child = fork();
    if (child == 0) {
        if (dup2(ends[1], STDOUT_FILENO) >= 0 && dup2(ends[1], STDERR_FILENO) >= 0)
            execl(loader.dli_fname, loader.dli_fname, "--list", program, NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    for (ssize_t got; (got = read(ends[0], list, room - 1)) > 0; list += got)
        room -= (size_t)got;
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
}

void offer_libomp(char *const *words)
{
    enum {
        MAX_WORDS = 16,
        LIST_BYTES = 1 << 16
    }; /* any of the first words may be the program, as after mpirun */
    for (int i = 0; i < MAX_WORDS && words[i]; i++) {
        char list[LIST_BYTES] = "", program[PATH_MAX];
        if (access(words[i], X_OK) == 0 && realpath(words[i], program))
            list_libraries(list, sizeof list, program);
        char *line = strstr(list, "\tlibomp.so"), *name = line ? strstr(line, "/libomp.so") : NULL;
        if (!name || !strstr(list, "\tlibomptarget."))
            continue;
        *name = '\0';
        const char *folder = strchr(line, '/'), *before = getenv("LD_LIBRARY_PATH");
        SCOPED_TEXT(paths);
        if (before && *before)
            text_add(&paths, "%s:", before);
        text_add(&paths, "%s", folder ? folder : "/");
        if (!paths.failed)
            (void)setenv("LD_LIBRARY_PATH", text_string(&paths), 1);
        return;
    }
}
