/* The modules that libdw has opened, and an index of each unit's functions. */
#include "base/list.h"
#include "base/module.h"

#ifdef HAVE_LIBDW

#include "profile/callsite/scopes.h"

#include <ferry/status.h>
#include <limits.h>

libdw dw;

typedef struct {
    uintptr_t bias;
    Dwfl *session;
    Dwfl_Module *module;
} opened;

static LIST(opened) modules;

typedef struct {
    Dwarf_Addr first, end;
    Dwarf_Die function;
} code_range;

/** Where a unit's functions lie. Finding that means reading all of it, which for templates takes a tenth of a
 * second, so it is kept. */
typedef struct {
    const void *unit;
    LIST(code_range) ranges;
    LIST(ferry_site) target_directives;
    Dwarf_Files *files;
} unit_index;

static LIST(unit_index) indices;

/* Separate files are not looked for: libdw would ask a debuginfod server, in the middle of a time step. */
static int no_separate_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                            const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)user, (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)found;
    return -1;
}

Dwfl_Module *open_module(const char *path, uintptr_t bias)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = no_separate_file};
    static bool has_tried, is_loaded;
    if (!has_tried) {
        void *library = dlopen("libdw.so.1", RTLD_NOW);
#define FIND(name) &&FIND_SYMBOL(dw, library, "", name)
        is_loaded = library LIBDW_FUNCTIONS(FIND);
        has_tried = true;
    }
    for (size_t i = 0; i < modules.count; i++)
        if (modules.items[i].bias == bias)
            return modules.items[i].module;
    opened added = {
        .bias = bias,
        .session = is_loaded && LIST_RESERVE(&modules, modules.count + 1) ? dw.dwfl_begin(&callbacks) : NULL};
    if (!added.session)
        return NULL;
    added.module = dw.dwfl_report_elf(added.session, path, path, -1, bias, true);
    (void)dw.dwfl_report_end(added.session, NULL, NULL);
    modules.items[modules.count++] = added;
    return added.module;
}

Dwarf_Word number_of(Dwarf_Die *scope, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word number = 0;
    (void)dw.dwarf_formudata(dw.dwarf_attr(scope, attribute, &found), &number);
    return number;
}

/* clang makes a function of each OpenMP target region, named __omp_offloading_DEVICE_FILE_FUNCTION_lLINE,
 * perhaps with a suffix that has no "_l" in it. */
static void index_if_target(unit_index *index, Dwarf_Die *function)
{
    const char *name = dw.dwarf_diename(function), *last = NULL;
    if (!name || strncmp(name, "__omp_offloading_", strlen("__omp_offloading_")) != 0)
        return;
    while ((name = strstr(name, "_l")))
        last = name += 2;
    /* Not dwarf_decl_file, which in older releases refuses the file 0 of DWARF 5. */
    ferry_site site = {.file =
                           dw.dwarf_filesrc(index->files, number_of(function, DW_AT_decl_file), NULL, NULL),
                       .line = last ? (int)strtol(last, NULL, 10) : 0};
    (void)(site.file && LIST_ADD(&index->target_directives, site));
}

/* A lambda's function lies inside the one that makes it, so functions are searched as well. */
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_SCOPE_DEPTH deep
static void index_functions(unit_index *index, Dwarf_Die *parent, int depth)
{
    Dwarf_Die each;
    for (int end = depth == MAX_SCOPE_DEPTH || dw.dwarf_child(parent, &each); !end;
         end = dw.dwarf_siblingof(&each, &each)) {
        int tag = dw.dwarf_tag(&each);
        code_range range = {.function = each};
        Dwarf_Addr base;
        for (ptrdiff_t next = 0; tag == DW_TAG_subprogram &&
                                 (next = dw.dwarf_ranges(&each, next, &base, &range.first, &range.end)) > 0;)
            (void)LIST_ADD(&index->ranges, range);
        if (tag == DW_TAG_subprogram)
            index_if_target(index, &each);
        if (tag != DW_TAG_inlined_subroutine)
            index_functions(index, &each, depth + 1);
    }
}

/* NULL when out of memory. */
static const unit_index *index_of(Dwarf_Die *unit)
{
    size_t known = 0;
    while (known < indices.count && indices.items[known].unit != unit->addr)
        known++;
    if (known == indices.count) {
        if (!LIST_ADD(&indices, ((unit_index){.unit = unit->addr})))
            return NULL;
        (void)dw.dwarf_getsrcfiles(unit, &indices.items[known].files, NULL);
        index_functions(&indices.items[known], unit, 0);
    }
    return &indices.items[known];
}

int target_directive_from(Dwarf_Die *unit, const char *file, int line)
{
    const unit_index *index = index_of(unit);
    int next = INT_MAX, last = 0;
    for (size_t i = 0; index && i < index->target_directives.count; i++) {
        const ferry_site *each = &index->target_directives.items[i];
        if (strcmp(basename(each->file), basename(file)) != 0)
            continue;
        if (each->line >= line && each->line < next)
            next = each->line;
        last = each->line > last ? each->line : last;
    }
    return next < INT_MAX ? next : last;
}

static const Dwarf_Die *function_at(Dwarf_Die *unit, Dwarf_Addr address)
{
    const unit_index *index = index_of(unit);
    for (size_t i = 0; index && i < index->ranges.count; i++)
        if (index->ranges.items[i].first <= address && address < index->ranges.items[i].end)
            return &index->ranges.items[i].function;
    return NULL;
}

static bool find_child_at(Dwarf_Die *child, Dwarf_Die *parent, Dwarf_Addr address)
{
    int end = dw.dwarf_child(parent, child);
    while (!end && dw.dwarf_haspc(child, address) != 1)
        end = dw.dwarf_siblingof(child, child);
    return !end;
}

/* The units are searched one by one, since clang writes no index of their addresses. */
void scopes_at(scope_list *out, Dwfl_Module *module, Dwarf_Addr address)
{
    out->unit = NULL;
    out->count = 0;
    while ((out->unit = dw.dwfl_module_nextcu(module, out->unit, &out->shift)) &&
           dw.dwarf_haspc(out->unit, address - out->shift) != 1)
        continue;
    const Dwarf_Die *function = out->unit ? function_at(out->unit, address - out->shift) : NULL;
    if (!function)
        return;
    out->items[out->count++] = *function;
    while (out->count < MAX_SCOPE_DEPTH &&
           find_child_at(&out->items[out->count], &out->items[out->count - 1], address - out->shift))
        out->count++;
}

#endif
