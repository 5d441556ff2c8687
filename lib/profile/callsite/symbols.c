/* Finding which source file a function without debugging information came from.
 *
 * A table of symbols names each source file, in the order in which they were linked, and follows it by that
 * file's local symbols. A global function is not among those. But code is laid out in the same order, so its
 * file lies between the last one that is known to have code before it and the first that is known to have
 * code after it. */
#include "base/hash_map.h"
#include "base/site.h"
#include "base/text.h"

#ifdef HAVE_LIBDW

#include "profile/callsite/symbols.h"

enum { MAX_NAMED_FILES = 3 };

typedef struct {
    const char *name;
    Dwarf_Addr first, end; /* of its local functions, or of its unit. Both are 0 if it has neither */
    bool has_lines;
} source_file;

typedef struct {
    const Dwfl_Module *module;
    LIST(source_file) files;
} file_table;

static LIST(file_table) tables;

/* Compilers put main, and code that runs at start-up or seldom, before all the rest. */
static bool is_placed_apart(const char *symbol)
{
    return strcmp(symbol, "main") == 0 || starts_with(symbol, "_GLOBAL__") || strstr(symbol, "__sti__") ||
           strstr(symbol, ".cold");
}

static bool is_start_up_file(const char *name)
{
    return !strchr(name, '.') || strstr(name, ".o") || starts_with(name, "crt") ||
           strcmp(name, "init.c") == 0 || strcmp(name, "abi-note.c") == 0 || strcmp(name, "elf-init.c") == 0;
}

static void read_files(file_table *table, Dwfl_Module *module)
{
    source_file *file = NULL;
    for (int i = 0, count = dw.dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        Dwarf_Addr address;
        const char *name = dw.dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || GELF_ST_BIND(symbol.st_info) != STB_LOCAL)
            continue;
        if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
            bool is_added = !is_start_up_file(name) && LIST_ADD(&table->files, (source_file){.name = name});
            file = is_added ? &table->files.items[table->files.count - 1] : NULL;
        } else if (file && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && !is_placed_apart(name)) {
            file->first = file->end ? min_of(file->first, address) : address;
            file->end = max_of(file->end, address + symbol.st_size);
        }
    }
}

/* A name that comes again and again is that of a file which a compiler generates. */
static void drop_generated_files(file_table *table)
{
    enum { MAX_FILES_OF_ONE_NAME = 2 };
    SCOPED(hash_map_free) HASH_MAP(size_t) counts = {0};
    size_t kept = 0;
    for (int is_dropping = 0; is_dropping <= 1; is_dropping++)
        for (const source_file *file = table->files.items; file < LIST_END(&table->files); file++) {
            size_t *count = HASH_MAP_FIND_NUMBER(&counts, hash_string(0, file->name));
            if (!is_dropping && (count || (count = HASH_MAP_ADD_NUMBER(&counts, hash_string(0, file->name)))))
                ++*count;
            if (is_dropping && (!count || *count <= MAX_FILES_OF_ONE_NAME))
                table->files.items[kept++] = *file;
        }
    table->files.count = kept;
}

static void mark_files_with_lines(file_table *table, Dwfl_Module *module)
{
    Dwarf_Addr shift, base, first, end;
    for (Dwarf_Die *unit = NULL; (unit = dw.dwfl_module_nextcu(module, unit, &shift));) {
        const char *name = dw.dwarf_diename(unit);
        for (source_file *file = table->files.items; name && file < LIST_END(&table->files); file++) {
            if (file->has_lines || strcmp(basename(file->name), basename(name)) != 0)
                continue;
            file->has_lines = true;
            if (!file->end && dw.dwarf_ranges(unit, 0, &base, &first, &end) == 1) /* one range, so in order */
                file->first = first + shift, file->end = end + shift;
            break;
        }
    }
}

static const file_table *table_of(Dwfl_Module *module)
{
    for (const file_table *table = tables.items; table < LIST_END(&tables); table++)
        if (table->module == module)
            return table;
    if (!LIST_ADD(&tables, (file_table){.module = module}))
        return NULL;
    file_table *table = &tables.items[tables.count - 1];
    read_files(table, module);
    drop_generated_files(table);
    mark_files_with_lines(table, module);
    return table;
}

static const char *name_candidates(const source_file *first, const source_file *end)
{
    SCOPED_TEXT(names);
    size_t count = 0;
    for (const source_file *file = first; file < end; file++)
        if (!file->has_lines && count++ < MAX_NAMED_FILES)
            text_add(&names, "%s%s", count > 1 ? " or " : "", file->name);
    if (count > MAX_NAMED_FILES)
        text_add(&names, " or %zu more", count - MAX_NAMED_FILES);
    return count > 0 ? string_intern(text_string(&names)) : NULL;
}

const char *source_file_without_lines(Dwfl_Module *module, Dwarf_Addr address, const char *symbol)
{
    const file_table *table = table_of(module);
    if (!table)
        return NULL;
    const source_file *all = table->files.items, *first = all, *end = LIST_END(&table->files);
    for (const source_file *file = all; file < end && !is_placed_apart(symbol); file++) {
        if (file->first <= address && address < file->end)
            return name_candidates(file, file + 1);
        if (file->end && file->end <= address)
            first = file;
        else if (file->end)
            end = file + 1;
    }
    const char *names = name_candidates(first, end);
    return names ? names : name_candidates(all, LIST_END(&table->files));
}

#endif
