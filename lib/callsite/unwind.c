/* Walking the call stack to the first frame that belongs to the user's program, with a cache by return
 * address. */
#include "callsite/unwind.h"

#include "base/ascii.h"
#include "base/hash_map.h"
#include "base/module.h"
#include "callsite/demangle.h"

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

static mutex frames_lock = MUTEX_INITIALIZER; /* guards `frames`, and the modules that dwarf.c has opened */
static HASH_MAP(frame) frames;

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
        return (frame){.address = address, .kind = FRAME_HIDDEN}; /* code made at run time */
    const char *path = *link->l_name ? link->l_name : program_invocation_name, *slash = strrchr(path, '/'),
               *file = slash ? slash + 1 : path;
    frame_kind kind = kind_of_module(file);
    if (kind != FRAME_UNKNOWN)
        return (frame){.address = address, .kind = kind};
    bool is_installed = strstr(path, "-packages/");
    LOCKED(&frames_lock);
    code_place place = is_installed ? (code_place){0}
                                    : code_place_of(*link->l_name ? path : "/proc/self/exe", link->l_addr,
                                                    (uintptr_t)address);
    if (place.site ? strcmp(basename(place.site->file), "ferry.f90") == 0 ||
                         strcmp(basename(place.site->file), "ferry_mpi.f90") == 0
                   : place.symbol && (starts_with(place.symbol, "__ferry_MOD_") ||
                                      starts_with(place.symbol, "__ferry_mpi_MOD_")))
        return (frame){.address = address, .kind = FRAME_HIDDEN};
    if (place.site)
        return (frame){.address = address, .kind = FRAME_SOURCE, .site = place.site};
    const char *symbol = place.symbol ? place.symbol : module.dli_sname;
    if (symbol && starts_with(symbol, "cuda") && ascii_is_upper(symbol[4]))
        return (frame){.address = address, .kind = FRAME_ENTRY};
    return (frame){
        .address = address,
        .kind = FRAME_UNKNOWN,
        .site = site_intern((ferry_site){.file = file, .function = symbol ? demangled(symbol) : NULL})};
}

static bool has_address(const void *item, const void *address)
{
    return ((const frame *)item)->address == address;
}

static frame find_frame(const char *address)
{
    uint64_t hash = hash_mix(0, (uintptr_t)address);
    {
        LOCKED(&frames_lock);
        const frame *known = HASH_MAP_FIND(&frames, hash, has_address, address);
        if (known)
            return *known;
    }
    frame found = describe(address); /* unlocked: dladdr takes the loader's lock */
    LOCKED(&frames_lock);
    frame *known = HASH_MAP_ADD(&frames, hash, 0);
    if (known)
        *known = found;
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
