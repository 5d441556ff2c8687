#include "callsite/unwind.h"

#include "base/hash_map.h"
#include "base/module.h"

#include <ctype.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FRAMES = 96 };

typedef enum {
    FRAME_HIDDEN,  /* CUDA's, Ferry's or the C library's */
    FRAME_ENTRY,   /* a function of the CUDA runtime, which may be linked into the program */
    FRAME_PYTHON,  /* the interpreter */
    FRAME_UNKNOWN, /* its site is a module and a symbol */
    FRAME_SOURCE,
} frame_kind;

typedef struct {
    const void *address;
    frame_kind kind;
    const ferry_site *site;
} frame;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, names_lock = PTHREAD_MUTEX_INITIALIZER;
static hash_map frames, names;

typedef struct {
    char *readable;
    char symbol[];
} name;

static bool has_symbol(const void *item, const void *symbol)
{
    return strcmp(((const name *)item)->symbol, symbol) == 0;
}

static struct {
    char *(*demangle)(const char *symbol, char *buffer, size_t *length, int *status);
} abi;

static void find_demangler(void)
{
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    (void)(library && FIND_SYMBOL(abi, library, "__cxa_", demangle));
}

const char *demangled(const char *symbol)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (strncmp(symbol, "_Z", 2) != 0)
        return symbol;
    pthread_once(&once, find_demangler);
    uint64_t hash = hash_string(0, symbol);
    LOCKED(&names_lock);
    name *known = hash_map_find(&names, hash, has_symbol, symbol);
    if (!known) {
        known = abi.demangle ? malloc(sizeof *known + strlen(symbol) + 1) : NULL;
        if (!known || !hash_map_add(&names, hash, known)) {
            free(known);
            return symbol;
        }
        stpcpy(known->symbol, symbol);
        int status;
        known->readable = abi.demangle(symbol, NULL, NULL, &status);
    }
    return known->readable ? known->readable : symbol;
}

static bool starts_with(const char *string, const char *start)
{
    return strncmp(string, start, strlen(start)) == 0;
}

static frame_kind kind_of_module(const char *file)
{
    static const char *const hidden[] = {"libcuda.",      "libcupti.",   "libcudart", "libferry.",
                                         "libferry-mpi.", "ferry-cuda.", "libc.",     "libpthread."};
    for (size_t i = 0; i < COUNT_OF(hidden); i++)
        if (starts_with(file, hidden[i]))
            return FRAME_HIDDEN;
    return starts_with(file, "python") || starts_with(file, "libpython") ? FRAME_PYTHON : FRAME_UNKNOWN;
}

static frame describe(const char *address)
{
    Dl_info module;
    struct link_map *link = NULL;
    if (!dladdr1(address, &module, (void **)&link, RTLD_DL_LINKMAP) || !link)
        return (frame){address, FRAME_HIDDEN}; /* code made at run time */
    const char *path = *link->l_name ? link->l_name : program_invocation_name, *slash = strrchr(path, '/'),
               *file = slash ? slash + 1 : path;
    frame_kind kind = kind_of_module(file);
    if (kind != FRAME_UNKNOWN)
        return (frame){address, kind};
    bool is_installed = strstr(path, "-packages/");
    LOCKED(&lock);
    code_place place = is_installed ? (code_place){0}
                                    : code_place_of(*link->l_name ? path : "/proc/self/exe", link->l_addr,
                                                    (uintptr_t)address);
    if (place.site ? strcmp(basename(place.site->file), "ferry.f90") == 0 ||
                         strcmp(basename(place.site->file), "ferry_mpi.f90") == 0
                   : place.symbol && (starts_with(place.symbol, "__ferry_MOD_") ||
                                      starts_with(place.symbol, "__ferry_mpi_MOD_")))
        return (frame){address, FRAME_HIDDEN};
    if (place.site)
        return (frame){address, FRAME_SOURCE, place.site};
    const char *symbol = place.symbol ? place.symbol : module.dli_sname;
    if (symbol && starts_with(symbol, "cuda") && isupper((unsigned char)symbol[4]))
        return (frame){address, FRAME_ENTRY};
    return (frame){address, FRAME_UNKNOWN,
                   site_intern((ferry_site){file, symbol ? demangled(symbol) : NULL})};
}

static bool has_address(const void *item, const void *address)
{
    return ((const frame *)item)->address == address;
}

static frame find_frame(const char *address)
{
    uint64_t hash = hash_mix(0, (uintptr_t)address);
    {
        LOCKED(&lock);
        const frame *known = hash_map_find(&frames, hash, has_address, address);
        if (known)
            return *known;
    }
    frame found = describe(address); /* it asks the loader, whose lock another caller may hold */
    LOCKED(&lock);
    frame *known = malloc(sizeof *known);
    if (known && hash_map_add(&frames, hash, known))
        *known = found;
    else
        free(known);
    return found;
}

const ferry_site *caller_site(bool may_ask_python)
{
    void *returns[MAX_FRAMES];
    const ferry_site *nearest = NULL;
    for (int i = 0, count = backtrace(returns, MAX_FRAMES); i < count; i++) {
        frame caller = find_frame((const char *)returns[i] - 1); /* inside the call, not after it */
        if (caller.kind == FRAME_SOURCE)
            return caller.site;
        if (caller.kind == FRAME_PYTHON)
            break;
        if (caller.kind == FRAME_ENTRY || (caller.kind == FRAME_UNKNOWN && !nearest))
            nearest = caller.site;
    }
    const ferry_site *line = may_ask_python ? python_site() : NULL;
    return line ? line : nearest ? nearest : site_intern((ferry_site){0});
}

ferry_site ferry_caller_site(void)
{
    return *caller_site(false);
}
