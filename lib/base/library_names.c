/* The table of libraries' names. The words of FERRY_LIBRARIES count as part of every row. */
#include "base/library_names.h"

#include "base/number.h"
#include "base/settings.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef enum { MATCH_ANYWHERE, MATCH_START, MATCH_FILE_START, MATCH_WHOLE } match_rule;

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct {
    name_kind kind;
    match_rule rule;
    const char *const *words;
} table[] = {
    {NAME_OF_SOURCE, MATCH_ANYWHERE,
     WORDS("/usr/include/", "/include/c++/", "/include/cuda", "/include/thrust/", "/include/cub/",
           "/include/cccl/", "/include/ferry/", "/include/ferry_cuda/", "/targets/x86_64-linux/",
           "/targets/sbsa-linux/", "/targets/aarch64-linux/", "/targets/ppc64le-linux/", "/sim-toolkit/",
           "/include/desul/", "/desul/src/", "/include/RAJA/", "/RAJA/src/", "/include/camp/", "/camp/src/",
           "/include/umpire/", "/src/umpire/", "/_deps/", "/ferry.f90", "/ferry_mpi.f90")},
    /* Not by their folders, since applications often lie in one that is named for their framework. */
    {NAME_OF_SOURCE, MATCH_FILE_START,
     WORDS("Kokkos_", "KokkosExp_", "KokkosKernels_", "KokkosBlas", "KokkosSparse_", "KokkosBatched_",
           "AMReX_", "AMReX.")},
    {NAME_OF_SOURCE, MATCH_WHOLE, WORDS("ferry.f90", "ferry_mpi.f90")},
    {NAME_OF_FUNCTION, MATCH_START,
     WORDS("__ferry_MOD_", "__ferry_mpi_MOD_", "__omp_offloading_", "libcudart_static_", "__cudart")},
    {NAME_OF_SCRIPT, MATCH_ANYWHERE, WORDS("-packages/", "/lib/python3", "<frozen")},
    {NAME_OF_MODULE, MATCH_START,
     WORDS("libcuda.", "libcupti.", "libcudart", "libc.", "libpthread.", "libunwind.", "libferry.",
           "libferry-profile.", "libferry-mpi.", "libferry-cudart.", "ferry-cuda.")},
    {NAME_OF_RUNTIME, MATCH_START,
     WORDS("libcublas", "libcufft", "libcurand", "libcusparse", "libcusolver", "libcudnn", "libcutensor",
           "libnccl", "libnvshmem", "libmpi", "libopen-pal", "libuc", "libfabric", "mca_")},
    {NAME_OF_INSTALLED, MATCH_ANYWHERE, WORDS("-packages/", "/lib-dynload/")},
    {NAME_OF_NAMESPACE, MATCH_WHOLE,
     WORDS("std", "cuda", "cub", "thrust", "Kokkos", "desul", "RAJA", "camp", "umpire", "amrex", "at", "c10",
           "Eigen", "cutlass", "__gnu_cxx", "__half", "half2", "ferry_cuda_")},
    {NAME_OF_NAMESPACE, MATCH_START, WORDS("__nv_")},
    {NAME_OF_RANGE, MATCH_START, WORDS("cub::", "thrust::", "aten::", "Kokkos::")},
};

/* A report asks for each of its rows, so most words are ruled out by their first letter. */
static bool matches_any(const char *const *words, match_rule rule, const char *name, size_t length)
{
    const char *slash = rule == MATCH_FILE_START ? memrchr(name, '/', length) : NULL;
    if (slash) {
        length -= (size_t)(slash + 1 - name);
        name = slash + 1;
    }
    for (; words && *words; words++) {
        if (rule != MATCH_ANYWHERE && **words != *name)
            continue;
        size_t bytes = strlen(*words), searched = rule == MATCH_ANYWHERE ? length : min_of(length, bytes);
        if (memmem(name, searched, *words, bytes) && (rule != MATCH_WHOLE || bytes == length))
            return true;
    }
    return false;
}

/* Read once, since each Python frame of each transfer asks. */
static const char **added;

static void read_setting(void)
{
    const char *given = setting_text(SETTING_LIBRARIES);
    static char *copy; /* which the words point into */
    if (!given || !(copy = strdup(given)) || !(added = calloc(strlen(given) + 1, sizeof *added)))
        return;
    size_t count = 0;
    for (char *rest = copy, *word; (word = strsep(&rest, ", "));)
        if (*word)
            added[count++] = word;
}

bool is_library_word(name_kind kind, const char *name, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_setting);
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].kind == kind && (matches_any(table[i].words, table[i].rule, name, length) ||
                                      matches_any(added, table[i].rule, name, length)))
            return true;
    return false;
}

bool is_library_name(name_kind kind, const char *name)
{
    return name && is_library_word(kind, name, strlen(name));
}
