/* An object file's symbols, and which of its sections refer to which. It is for objects that have a section
 * for each function and variable. */
#ifndef DRIVER_OBJECT_H
#define DRIVER_OBJECT_H

#include "base/text.h"

#include <gelf.h>

typedef struct {
    const char *name;
    size_t section; /* 0 if it is undefined */
    size_t bytes;
    unsigned type, binding, visibility; /* ELF's STT_, STB_ and STV_ */
} symbol;

static inline bool is_variable(const symbol *which)
{
    return which->section && (which->type == STT_OBJECT || which->type == STT_TLS);
}

typedef struct {
    const char *name;
    bool is_constant; /* once the program has started */
    bool starts_as_zeros;
    bool is_code, is_loaded;
    bool is_replaced;      /* by another object's, so nothing is reached through it */
    Elf_Data *relocations; /* or NULL */
} section;

/** All zero is a closed one. */
typedef struct {
    Elf *elf;
    int descriptor;
    Elf_Data *symbol_table;
    LIST(symbol) symbols; /* both in the file's order */
    LIST(section) sections;
} object_file;

/** Close it also after a failure. */
ferry_status object_open(object_file *out, const char *path);
void object_close(object_file *object);

/** The sections and the undefined symbols that some symbols refer to, directly or not. */
typedef struct {
    bool *has_section, *has_symbol; /* by index */
    LIST(size_t) sections;
    bool skips_virtual_functions; /* those that only a class's table refers to */
} reached_set;

/** Add a symbol's section, and all that it refers to. */
ferry_status reached_add(reached_set *set, const object_file *object, const symbol *start);
void reached_free(reached_set *set);

static inline bool is_reached(const reached_set *set, const object_file *object, const symbol *which)
{
    if (!set->has_section)
        return false;
    return which->section ? set->has_section[which->section] : set->has_symbol[which - object->symbols.items];
}

/** Whether the section refers to one of the object's functions other than by a call or a jump. */
bool object_takes_function_address(const object_file *object, size_t index);

/* These edit the file, when object_save is called. */

/** An assembler refers to a local variable by its section. Make those references use the variable's symbol,
 * so that a linker can bind them to another definition. */
void object_refer_by_symbol(object_file *object, const symbol *variable);
void object_make_weak(object_file *object, const symbol *undefined);
ferry_status object_save(object_file *object);

#endif
