/* The mapping is a guard, the open pages, and a guard that takes up the rest. The part of the open
 * pages that the copy leaves free holds a pattern, which reads as NaN or -1, and shows a write. */
#include "device/backend/sim/guarded_copy.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PATTERN = 0xFF };

static size_t whole_pages(size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
}

static bool map_anew(guarded_copy *out, size_t open_bytes, size_t guard_bytes)
{
    if (out->mapping)
        munmap(out->mapping, out->mapping_bytes);
    *out = (guarded_copy){.mapping_bytes = open_bytes + 2 * guard_bytes, .guard_bytes = guard_bytes};
    void *mapping =
        mmap(NULL, out->mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    out->mapping = mapping == MAP_FAILED ? NULL : mapping;
    return out->mapping != NULL;
}

static bool resize(guarded_copy *out, size_t open_bytes)
{
    char *open = out->mapping + out->guard_bytes;
    int failed = 0;
    if (open_bytes > out->open_bytes)
        failed = mprotect(open, open_bytes, PROT_READ | PROT_WRITE);
    if (open_bytes < out->open_bytes)
        failed = mprotect(open + open_bytes, out->open_bytes - open_bytes, PROT_NONE);
    if (!failed)
        out->open_bytes = open_bytes;
    return !failed;
}

bool guarded_copy_fill(guarded_copy *out, const void *from, size_t bytes, size_t reach, bool guards_end)
{
    size_t open_bytes = whole_pages(bytes), guard_bytes = whole_pages(reach);
    bool fits = out->mapping && !out->stray && out->guard_bytes >= guard_bytes &&
                out->mapping_bytes >= open_bytes + 2 * out->guard_bytes;
    if (!(fits || map_anew(out, open_bytes, guard_bytes)) || !resize(out, open_bytes))
        return false;
    char *open = out->mapping + out->guard_bytes;
    out->data = guards_end ? open + open_bytes - bytes : open;
    out->bytes = bytes;
    memset(guards_end ? open : open + bytes, PATTERN, open_bytes - bytes);
    if (bytes > 0)
        memcpy(out->data, from, bytes);
    return true;
}

const char *guarded_copy_overrun(const guarded_copy *guarded)
{
    const char *open = guarded->mapping + guarded->guard_bytes;
    for (const char *byte = guarded->data; byte > open; byte--)
        if ((unsigned char)byte[-1] != PATTERN)
            return byte - 1;
    for (const char *byte = guarded->data + guarded->bytes; byte < open + guarded->open_bytes; byte++)
        if ((unsigned char)*byte != PATTERN)
            return byte;
    return guarded->stray;
}

bool guarded_copy_take_fault(guarded_copy *guarded, void *address)
{
    char *touched = address, *none = NULL;
    if (!guarded->mapping || touched < guarded->mapping ||
        touched >= guarded->mapping + guarded->mapping_bytes)
        return false;
    __atomic_compare_exchange_n(&guarded->stray, &none, touched, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return mprotect(guarded->mapping, guarded->mapping_bytes, PROT_READ | PROT_WRITE) == 0;
}
