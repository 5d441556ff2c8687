/* Files and lines from a module's own debugging information, and the tail calls that left no frame. */
#include "profile/callsite/dwarf.h"

#ifdef HAVE_LIBDW

#include "base/library_names.h"
#include "profile/callsite/demangle.h"
#include "profile/callsite/scopes.h"
#include "profile/callsite/symbols.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool prefix_has(const char *path, const char *prefix_end, const char *name)
{
    char inside[PATH_MAX];
    return snprintf(inside, sizeof inside, "%.*s/%s", (int)(prefix_end - path), path, name) <
               (int)sizeof inside &&
           access(inside, F_OK) == 0;
}

/* An installed library has its headers in PREFIX/include, beside the files by which build systems find it. */
static bool is_installed_header(const char *path)
{
    static const char *const marks[] = {"lib/cmake", "lib64/cmake", "share/cmake", "lib/pkgconfig",
                                        "lib64/pkgconfig"};
    for (const char *folder = path; *path == '/' && (folder = strstr(folder, "/include/")); folder++)
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            if (prefix_has(path, folder, marks[i]) && !prefix_has(path, folder, ".git"))
                return true;
    return false;
}

static void add_line(call_stack *lines, ferry_site site, int function_line)
{
    if (site.file && site.line > 0 && !is_library_name(NAME_OF_SOURCE, site.file) &&
        !is_library_name(NAME_OF_FUNCTION, site.function) && !is_installed_header(site.file))
        call_stack_add(lines, site_intern(site),
                       function_line > 0 && abs(site.line - function_line) <= MAX_WRAPPER_LINES);
}

/* The compiler gives no line to some code, such as that around the launch of an OpenMP target region. The
 * next address that has one stands for it. */
static Dwarf_Addr first_with_line(const scope_list *scopes, Dwarf_Addr address)
{
    enum { MAX_BYTES_AHEAD = 32 };
    for (Dwarf_Addr next = address; scopes->unit && next <= address + MAX_BYTES_AHEAD; next++) {
        Dwarf_Line *line = dw.dwarf_getsrc_die(scopes->unit, next - scopes->shift);
        int number = 0;
        if (line && dw.dwarf_lineno(line, &number) == 0 && number > 0)
            return next;
    }
    return address;
}

/* The address's own line comes first. Each function that is inlined there adds the line that calls it. */
static call_stack lines_at(Dwfl_Module *module, Dwarf_Addr address, scope_list *scopes, const char *symbol)
{
    call_stack lines = {0};
    Dwarf_Addr described = first_with_line(scopes, address);
    if (described != address)
        scopes_at(scopes, module, described);
    Dwarf_Line *line = scopes->unit ? dw.dwarf_getsrc_die(scopes->unit, described - scopes->shift) : NULL;
    if (!line)
        return lines;
    ferry_site site = {.file = dw.dwarf_linesrc(line, NULL, NULL),
                       .function = symbol ? demangled(symbol) : NULL};
    (void)dw.dwarf_lineno(line, &site.line);
    Dwarf_Files *files = NULL;
    (void)dw.dwarf_getsrcfiles(scopes->unit, &files, NULL);
    int function_line = 0;
    for (int i = scopes->count; i-- > 0;) {
        Dwarf_Die *scope = &scopes->items[i];
        if (i > 0 && dw.dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        site.function = dw.dwarf_diename(scope);
        function_line = 0;
        (void)dw.dwarf_decl_line(scope, &function_line);
        if (i == 0)
            break;
        add_line(&lines, site, function_line);
        site.file = dw.dwarf_filesrc(files, number_of(scope, DW_AT_call_file), NULL, NULL);
        site.line = (int)number_of(scope, DW_AT_call_line);
    }
    add_line(&lines, site, function_line);
    return lines;
}

/* g++ marks a lambda's function in the same way. */
static bool is_implicit_member(const scope_list *scopes, const char *function)
{
    Dwarf_Attribute found;
    for (int i = 0;
         function && i < scopes->count && strncmp(function, "operator()", strlen("operator()")) != 0; i++) {
        Dwarf_Die scope = scopes->items[i];
        const char *name = dw.dwarf_diename(&scope);
        if (name && strcmp(name, function) == 0 && dw.dwarf_attr_integrate(&scope, DW_AT_artificial, &found))
            return true;
    }
    return false;
}

/* DWARF 4 has the attributes of a call under GNU's names. */
static Dwarf_Attribute *either(Dwarf_Die *call, unsigned standard, unsigned older, Dwarf_Attribute *found)
{
    return dw.dwarf_attr(call, standard, found) ? found : dw.dwarf_attr(call, older, found);
}

/** A search of a function's calls, for the one at `wanted` or, if that is 0, for those that are jumps. */
typedef struct {
    Dwarf_Addr wanted, address; /* inside the instruction, as the unit counts */
    Dwarf_Die call;
    int matches;
} call_search;

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_SCOPE_DEPTH deep
static void search_calls(call_search *search, Dwarf_Die *parent, int depth)
{
    Dwarf_Die each;
    Dwarf_Attribute found;
    for (int end = depth == MAX_SCOPE_DEPTH || dw.dwarf_child(parent, &each); !end;
         end = dw.dwarf_siblingof(&each, &each)) {
        int tag = dw.dwarf_tag(&each);
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
            search_calls(search, &each, depth + 1);
        if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site)
            continue;
        Dwarf_Addr address = 0;
        if (dw.dwarf_formaddr(either(&each, DW_AT_call_return_pc, DW_AT_low_pc, &found), &address) == 0)
            address--;
        else
            (void)dw.dwarf_formaddr(dw.dwarf_attr(&each, DW_AT_call_pc, &found), &address);
        if (search->wanted ? address == search->wanted
                           : either(&each, DW_AT_call_tail_call, DW_AT_GNU_tail_call, &found) != NULL)
            *search = (call_search){
                .wanted = search->wanted, .address = address, .call = each, .matches = search->matches + 1};
    }
}

/* Where the function that a call names begins, or 0. One of another unit is known only by its symbol. */
static Dwarf_Addr callee_of(Dwarf_Die *call, Dwfl_Module *module, Dwarf_Addr shift)
{
    Dwarf_Attribute found;
    Dwarf_Die callee;
    Dwarf_Addr base, first, end;
    if (!dw.dwarf_formref_die(either(call, DW_AT_call_origin, DW_AT_abstract_origin, &found), &callee))
        return 0;
    if (dw.dwarf_ranges(&callee, 0, &base, &first, &end) > 0)
        return first + shift;
    const char *name = dw.dwarf_formstring(dw.dwarf_attr_integrate(&callee, DW_AT_linkage_name, &found));
    name = name ? name : dw.dwarf_diename(&callee);
    for (int i = name ? dw.dwfl_module_getsymtab(module) : 0; i-- > 0;) {
        GElf_Sym symbol;
        const char *each = dw.dwfl_module_getsym_info(module, i, &symbol, &first, NULL, NULL, NULL);
        if (each && symbol.st_size > 0 && strcmp(each, name) == 0)
            return first;
    }
    return 0;
}

static const void *function_of(const scope_list *scopes)
{
    return scopes->count > 0 ? scopes->items[0].addr : NULL;
}

/* Where a function has several tail calls, which one was taken is not known, so its first line stands for it.
 */
static void follow_tail_calls(code_place *place, Dwfl_Module *module, Dwarf_Addr address, scope_list *scopes)
{
    call_search search = {.wanted = address - scopes->shift};
    search_calls(&search, &scopes->items[0], 0);
    while (search.matches == 1 && place->jump_count < MAX_TAIL_CALLS) {
        Dwarf_Addr entry = callee_of(&search.call, module, scopes->shift);
        if (!entry)
            return;
        scopes_at(scopes, module, entry);
        search = (call_search){0};
        if (scopes->count > 0)
            search_calls(&search, &scopes->items[0], 0);
        if (search.matches == 0)
            return;
        address = search.matches == 1 ? search.address + scopes->shift : entry;
        scopes_at(scopes, module, address);
        place->jumps[place->jump_count++] =
            (tail_call){.function = function_of(scopes), .lines = lines_at(module, address, scopes, NULL)};
    }
}

code_place code_place_of(const char *path, uintptr_t bias, uintptr_t address)
{
    static scope_list scopes; /* too large for a small stack */
    Dwfl_Module *module = open_module(path, bias);
    if (!module)
        return (code_place){0};
    scopes_at(&scopes, module, address);
    code_place place = {.symbol = dw.dwfl_module_addrname(module, address), .function = function_of(&scopes)};
    Dwarf_Attribute found;
    const char *folder =
        scopes.unit ? dw.dwarf_formstring(dw.dwarf_attr(scopes.unit, DW_AT_comp_dir, &found)) : NULL;
    if (folder)
        source_folder_add(folder);
    if (!scopes.unit && place.symbol && !is_library_name(NAME_OF_FUNCTION, place.symbol))
        place.file = source_file_without_lines(module, address, place.symbol);
    place.lines = lines_at(module, address, &scopes, place.symbol);
    if (place.lines.count > 0)
        place.directive_line =
            target_directive_from(scopes.unit, place.lines.frames[0]->file, place.lines.frames[0]->line);
    place.is_implicit = place.lines.count > 0 && is_implicit_member(&scopes, place.lines.frames[0]->function);
    if (place.function && place.function == function_of(&scopes))
        follow_tail_calls(&place, module, address, &scopes);
    return place;
}

#else

code_place code_place_of(const char *path, uintptr_t bias, uintptr_t address)
{
    (void)path, (void)bias, (void)address;
    return (code_place){0};
}

#endif
