/* Opening a module's debugging information through libdw, which loads on first use, and finding the scopes
 * around an address. Call all of it under unwind_lock. */
#ifndef PROFILE_CALLSITE_SCOPES_H
#define PROFILE_CALLSITE_SCOPES_H

#include <dwarf.h>
#include <elfutils/libdwfl.h>

// clang-format off
#define LIBDW_FUNCTIONS(X) \
    X(dwfl_begin) X(dwfl_report_elf) X(dwfl_report_end) X(dwfl_module_addrname) X(dwfl_module_nextcu) X(dwarf_haspc) \
    X(dwarf_getsrc_die) X(dwarf_linesrc) X(dwarf_lineno) X(dwarf_child) X(dwarf_siblingof) X(dwarf_ranges) X(dwarf_tag) \
    X(dwarf_diename) X(dwarf_decl_line) X(dwarf_attr) X(dwarf_formudata) X(dwarf_getsrcfiles) X(dwarf_filesrc) \
    X(dwarf_formaddr) X(dwarf_formref_die) X(dwarf_formstring) X(dwarf_attr_integrate) \
    X(dwfl_module_getsymtab) X(dwfl_module_getsym_info)
// clang-format on

#define MEMBER(name) __typeof__(name) *name;
typedef struct {
    LIBDW_FUNCTIONS(MEMBER)
} libdw;
#undef MEMBER

/** Set once a module has been opened. */
extern libdw dw;

/** For the file at `path`, loaded at `bias`. NULL if it cannot be read. */
Dwfl_Module *open_module(const char *path, uintptr_t bias);

enum { MAX_SCOPE_DEPTH = 256 };

typedef struct {
    Dwarf_Die *unit;  /* NULL if no unit has the address */
    Dwarf_Addr shift; /* from the unit's addresses to the process's */
    int count;
    Dwarf_Die items[MAX_SCOPE_DEPTH]; /* the function, and then each block and inlined call inside it */
} scope_list;

void scopes_at(scope_list *out, Dwfl_Module *module, Dwarf_Addr address);

/** An attribute that is a whole number, or 0. */
Dwarf_Word number_of(Dwarf_Die *scope, unsigned attribute);

/** The line of the first OpenMP target directive of `file` at or after `line`, or else of the last one. 0 if
 * the unit has none there. */
int target_directive_from(Dwarf_Die *unit, const char *file, int line);

#endif
