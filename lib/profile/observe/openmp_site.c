/* The line of an OpenMP construct. clang gives its call into the runtime no line, or a neighbour's, and OMPT
 * does not pass on the call's first argument, which has the right one. So the argument is found from the
 * instruction that loads it. */
#include "profile/observe/openmp_site.h"

#include "base/site.h"
#include "profile/observe/activity_log.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SOURCE = 4096 };

/** LLVM's ident_t. */
typedef struct {
    int32_t reserved[3], length;
    const char *source; /* ";file;function;line;column;;" */
} construct_identity;

typedef struct {
    uintptr_t start;
    size_t bytes;
} span;

static int holds(struct dl_phdr_info *object, size_t size, void *wanted)
{
    const span *part = wanted;
    (void)size;
    for (const ElfW(Phdr) *each = object->dlpi_phdr; each < object->dlpi_phdr + object->dlpi_phnum; each++) {
        uintptr_t offset = part->start - object->dlpi_addr - each->p_vaddr;
        if (each->p_type == PT_LOAD && (each->p_flags & PF_R) && offset < each->p_memsz &&
            part->bytes <= each->p_memsz - offset)
            return 1;
    }
    return 0;
}

static bool read_loaded(void *out, uintptr_t start, size_t bytes)
{
    if (!dl_iterate_phdr(holds, &(span){.start = start, .bytes = bytes}))
        return false;
    memcpy(out, (const void *)start, bytes); // NOLINT(performance-no-int-to-ptr): it comes from machine code
    return true;
}

static bool read_source(char source[MAX_SOURCE], uintptr_t address)
{
    construct_identity identity;
    if (!read_loaded(&identity, address, sizeof identity) || (size_t)identity.length >= MAX_SOURCE ||
        !read_loaded(source, (uintptr_t)identity.source, (size_t)identity.length))
        return false;
    source[identity.length] = '\0';
    return *source == ';';
}

/* Tries the operand of each `lea x(%rip)` just before the return address. Other machines keep the debugger's
 * line. */
static bool find_source(char source[MAX_SOURCE], uintptr_t after_call)
{
#ifdef __x86_64__
    enum { LEA_BYTES = 7 };
    unsigned char code[128];
    bool is_read = read_loaded(code, after_call - sizeof code, sizeof code);
    for (size_t end = sizeof code; is_read && end >= LEA_BYTES; end--) {
        const unsigned char *lea = code + end - LEA_BYTES;
        int32_t distance;
        memcpy(&distance, code + end - sizeof distance, sizeof distance);
        if ((lea[0] & 0xFB) == 0x48 && lea[1] == 0x8D && (lea[2] & 0xC7) == 0x05 &&
            read_source(source, after_call - sizeof code + end + (uintptr_t)(intptr_t)distance))
            return true;
    }
#endif
    (void)source, (void)after_call;
    return false;
}

static const char *last_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static const call_stack *corrected(const call_stack *callers, const void *instruction)
{
    char source[MAX_SOURCE], *rest = source + 1;
    if (!instruction || !find_source(source, (uintptr_t)instruction))
        return callers;
    const char *file = strsep(&rest, ";"), *function = strsep(&rest, ";");
    ferry_site site = *callers->frames[0];
    long line = rest ? strtol(rest, NULL, 10) : 0;
    if (line <= 0 || line > INT32_MAX || strcmp(last_name(file), last_name(site.file)) != 0)
        return callers;
    site.line = (int)line;
    site.function = function;
    call_stack stack = *callers;
    stack.frames[0] = site_intern(site);
    const call_stack *kept = call_stack_intern(&stack);
    return kept ? kept : callers;
}

const call_stack *openmp_callers(const call_stack *callers, const void *instruction)
{
    enum { REMEMBERED = 1021 };
    static struct {
        const void *instruction;
        const call_stack *found, *right;
    } known[REMEMBERED]; /* under observe_lock */
    size_t slot = ((uintptr_t)instruction ^ (uintptr_t)callers) % REMEMBERED;
    LOCKED(&observe_lock);
    if (known[slot].instruction != instruction || known[slot].found != callers) {
        known[slot].instruction = instruction;
        known[slot].found = callers;
        known[slot].right = corrected(callers, instruction);
    }
    return known[slot].right;
}
