/* Files and lines from a module's own debugging information, through libdw, which loads on first use. */
#include "callsite/dwarf.h"

#ifdef HAVE_LIBDW

#include "base/list.h"
#include "base/module.h"
#include "callsite/demangle.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define FUNCTIONS(X) \
    X(dwfl_begin) X(dwfl_report_elf) X(dwfl_report_end) X(dwfl_module_addrname) X(dwfl_module_nextcu) X(dwarf_haspc) \
    X(dwarf_getsrc_die) X(dwarf_linesrc) X(dwarf_lineno) X(dwarf_child) X(dwarf_siblingof) X(dwarf_ranges) X(dwarf_tag) \
    X(dwarf_diename) X(dwarf_decl_line) X(dwarf_attr) X(dwarf_formudata) X(dwarf_getsrcfiles) X(dwarf_filesrc)
// clang-format on

#define MEMBER(name) __typeof__(name) *name;
static struct {
    FUNCTIONS(MEMBER)
} dw;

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
} unit_index;

static LIST(unit_index) indices;

enum { MAX_SCOPE_DEPTH = 256 };

/* Separate files are not looked for: libdw would ask a debuginfod server, in the middle of a time step. */
static int no_separate_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                            const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)user, (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)found;
    return -1;
}

static Dwfl_Module *open_module(const char *path, uintptr_t bias)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = no_separate_file};
    static bool has_tried, is_loaded;
    if (!has_tried) {
        void *library = dlopen("libdw.so.1", RTLD_NOW);
#define FIND(name) &&FIND_SYMBOL(dw, library, "", name)
        is_loaded = library FUNCTIONS(FIND);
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

/* Code that a program's maintainer uses but does not change: the headers of the system and the toolkit,
 * portability layers, fetched dependencies, and Ferry's Fortran modules. */
static bool is_library_file(const char *file)
{
    static const char *const in_headers[] = {"/targets/",     "/include/cuda", "/include/thrust/",
                                             "/include/cub/", "/include/c++/", "/include/ferry/",
                                             "/include/cccl/"};
    static const char *const anywhere[] = {"/usr/include/", "/Kokkos_",   "/RAJA/",         "/umpire/",
                                           "/_deps/",       "/ferry.f90", "/ferry_mpi.f90", "/sim-toolkit/"};
    for (size_t i = 0; i < COUNT_OF(in_headers); i++)
        if (strstr(file, in_headers[i]) && strstr(file, "/include/"))
            return true;
    for (size_t i = 0; i < COUNT_OF(anywhere); i++)
        if (strstr(file, anywhere[i]))
            return true;
    return strcmp(file, "ferry.f90") == 0 || strcmp(file, "ferry_mpi.f90") == 0;
}

static Dwarf_Word number_of(Dwarf_Die *scope, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word number = 0;
    (void)dw.dwarf_formudata(dw.dwarf_attr(scope, attribute, &found), &number);
    return number;
}

static void add_line(call_stack *lines, ferry_site site, int function_line)
{
    if (site.file && site.line > 0 && !is_library_file(site.file))
        call_stack_add(lines, site_intern(site),
                       function_line > 0 && abs(site.line - function_line) <= MAX_WRAPPER_LINES);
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
        if (tag != DW_TAG_inlined_subroutine)
            index_functions(index, &each, depth + 1);
    }
}

static const Dwarf_Die *function_at(Dwarf_Die *unit, Dwarf_Addr address)
{
    size_t known = 0;
    while (known < indices.count && indices.items[known].unit != unit->addr)
        known++;
    if (known == indices.count) {
        if (!LIST_ADD(&indices, ((unit_index){.unit = unit->addr})))
            return NULL;
        index_functions(&indices.items[known], unit, 0);
    }
    const unit_index *index = &indices.items[known];
    for (size_t i = 0; i < index->ranges.count; i++)
        if (index->ranges.items[i].first <= address && address < index->ranges.items[i].end)
            return &index->ranges.items[i].function;
    return NULL;
}

/* The function at the address, and then each block and inlined call inside it. Returns how many. */
static int scopes_at(Dwarf_Die scopes[MAX_SCOPE_DEPTH], Dwarf_Die *unit, Dwarf_Addr address)
{
    const Dwarf_Die *function = function_at(unit, address);
    if (!function)
        return 0;
    scopes[0] = *function;
    int count = 1;
    for (; count < MAX_SCOPE_DEPTH && dw.dwarf_child(&scopes[count - 1], &scopes[count]) == 0; count++)
        while (dw.dwarf_haspc(&scopes[count], address) != 1)
            if (dw.dwarf_siblingof(&scopes[count], &scopes[count]) != 0)
                return count;
    return count;
}

/* `site` is the address's own line. Each function that is inlined there adds the line that calls it. */
static void add_lines(call_stack *lines, ferry_site site, Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Die scopes[MAX_SCOPE_DEPTH];
    Dwarf_Files *files = NULL;
    (void)dw.dwarf_getsrcfiles(unit, &files, NULL);
    int function_line = 0;
    for (int i = scopes_at(scopes, unit, address); i-- > 0;) {
        int tag = dw.dwarf_tag(&scopes[i]);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_subprogram)
            continue;
        site.function = dw.dwarf_diename(&scopes[i]);
        function_line = 0;
        (void)dw.dwarf_decl_line(&scopes[i], &function_line);
        if (tag == DW_TAG_subprogram)
            break;
        add_line(lines, site, function_line);
        site.file = dw.dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        site.line = (int)number_of(&scopes[i], DW_AT_call_line);
    }
    add_line(lines, site, function_line);
}

/* The units are searched one by one, since clang writes no index of their addresses. */
code_place code_place_of(const char *path, uintptr_t bias, uintptr_t address)
{
    Dwfl_Module *module = open_module(path, bias);
    if (!module)
        return (code_place){0};
    code_place place = {.symbol = dw.dwfl_module_addrname(module, address)};
    Dwarf_Addr shift = 0;
    Dwarf_Die *unit = NULL;
    while ((unit = dw.dwfl_module_nextcu(module, unit, &shift)) && dw.dwarf_haspc(unit, address - shift) != 1)
        continue;
    Dwarf_Line *line = unit ? dw.dwarf_getsrc_die(unit, address - shift) : NULL;
    if (!line)
        return place;
    ferry_site site = {.file = dw.dwarf_linesrc(line, NULL, NULL),
                       .function = place.symbol ? demangled(place.symbol) : NULL};
    (void)dw.dwarf_lineno(line, &site.line);
    add_lines(&place.lines, site, unit, address - shift);
    return place;
}

#else

code_place code_place_of(const char *path, uintptr_t bias, uintptr_t address)
{
    (void)path, (void)bias, (void)address;
    return (code_place){0};
}

#endif
