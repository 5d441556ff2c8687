/* Reading and setting the variables that make runtimes load Ferry's module. */
#include "base/injection.h"

#include "base/module.h"

#include <link.h>
#include <string.h>

bool injection_is_ferry(const char *variable)
{
    const char *path = getenv(variable), *name = path ? strrchr(path, '/') : NULL;
    return name && strcmp(name + 1, INJECTED_MODULE) == 0;
}

bool injection_is_other(const char *variable)
{
    const char *path = getenv(variable);
    return path && *path && !injection_is_ferry(variable);
}

ferry_status injection_request(const void *inside)
{
    SCOPED_TEXT(path);
    TRY(module_path(&path, inside, INJECTED_MODULE));
    char *absolute = realpath(text_string(&path), NULL);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, absolute, "%s is missing", INJECTED_MODULE);
    /* Kokkos refuses to start if its variable and that variable's older name differ. */
    const char *const variables[] = {CUDA_TOOL_VARIABLE, NVTX_TOOL_VARIABLE, "OMP_TOOL_LIBRARIES",
                                     getenv("KOKKOS_PROFILE_LIBRARY") ? "KOKKOS_PROFILE_LIBRARY"
                                                                      : "KOKKOS_TOOLS_LIBS"};
    bool set = true;
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        set &= injection_is_other(variables[i]) || setenv(variables[i], absolute, 1) == 0;
    free(absolute);
    REQUIRE_MEMORY(set);
    return FERRY_OK;
}

typedef struct {
    ferry_link found;
    bool saw_libc, saw_simulator;
} link_search;

/* The loader lists objects breadth first. What ferry-inject.so needs therefore comes after it, and what
 * libferry-cudart needs comes after both it and the C library, which the program names last. */
static int note_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    link_search *search = data;
    const char *name = basename(object->dlpi_name);
    if (strstr(name, "libferry.so"))
        search->found = LINKS_RUNTIME;
    else if (strstr(name, "libferry-profile.so") && search->found == LINKS_NOTHING)
        search->found = LINKS_PROFILER;
    search->saw_libc |= strstr(name, "libc.so") == name;
    search->saw_simulator |= strstr(name, "libferry-cudart.so") != NULL;
    return strstr(name, INJECTED_MODULE) || (search->saw_libc && search->saw_simulator);
}

ferry_link program_links(void)
{
    link_search search = {0};
    (void)dl_iterate_phdr(note_object, &search);
    return search.found;
}
