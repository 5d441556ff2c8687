/* When the library is loaded: making sim the process's device. */
#include "runtime/managed.h"
#include "runtime/system_calls.h"

#include <link.h>
#include <unistd.h>

/* Objects are listed breadth first, so the program's own libraries come before the C library, and ours after
 * it. */
static int find_first(struct dl_phdr_info *object, size_t size, void *is_library)
{
    (void)size;
    *(bool *)is_library = strstr(object->dlpi_name, "libferry.so") != NULL;
    return *(bool *)is_library || strstr(object->dlpi_name, "libc.so");
}

__attribute__((constructor)) static void start(void)
{
    if (strcmp(CORE.version, PACKAGE_VERSION) != 0) {
        (void)fprintf(stderr, "ferry: libferry-cudart is of release %s, and libferry of %s\n",
                      PACKAGE_VERSION, CORE.version);
        _exit(EXIT_FAILURE);
    }
    bool is_linked = false;
    (void)dl_iterate_phdr(find_first, &is_linked);
    takes_ranges = CORE.simulator_starts(is_linked, managed_take_fault);
    system_calls_start();
}
