/* Giving a file's __managed__ variables pages of their own, which the runtime can protect. Large ones that
 * start as zeros stay apart from the others, so that they take no room in the file. */
#include "driver/pairing.h"

enum { PIECE_BYTES = 64 << 10 }; /* in which the runtime protects and moves managed memory */

static bool starts_as_zeros(const paired_objects *objects, const symbol *variable)
{
    return objects->host.sections.items[variable->section].starts_as_zeros;
}

/* The linker may replace a weak one, an inline variable or a template's, by another file's. */
static bool is_placed(const paired_objects *objects, const symbol *variable, bool with_large_zeros)
{
    return (variable->binding == STB_LOCAL || variable->binding == STB_GLOBAL) && variable->section &&
           (starts_as_zeros(objects, variable) && variable->bytes > PIECE_BYTES) == with_large_zeros;
}

static void add_registration(text *source, const char *name, const text *entries)
{
    text_add(source, "extern char %s_start[], %s_end[];\n", name, name);
    text_add(source, "static const ferry_cuda_managed_variable_ %s_list[] = {%s{0}};\n", name,
             text_string(entries));
    text_add(source, "static ferry_cuda_managed_pages_ %s = {%s_start, %s_end, %s_list};\n", name, name, name,
             name);
    text_add(source,
             "__attribute__((constructor(101))) static void %s_load(void)\n"
             "{ ferry_cuda_register_managed_(&%s); }\n",
             name, name);
    text_add(source,
             "__attribute__((destructor(101))) static void %s_unload(void)\n"
             "{ ferry_cuda_unregister_managed_(&%s); }\n",
             name, name);
}

/* ld warns if values follow zeros in a section. */
static void place(text *script, text *source, text *locals, const paired_objects *objects,
                  bool are_large_zeros)
{
    const variable_pairs *shared = &objects->shared_variables;
    const char *name = are_large_zeros ? "ferry_cuda_managed_zeros" : "ferry_cuda_managed_values";
    SCOPED_TEXT(values);
    SCOPED_TEXT(zeros);
    SCOPED_TEXT(entries);
    for (size_t i = 0; i < shared->count; i++) {
        const symbol *each = shared->items[i].host;
        if (!is_placed(objects, each, are_large_zeros))
            continue;
        text_add(starts_as_zeros(objects, each) ? &zeros : &values, "*(\"%s\") ",
                 objects->host.sections.items[each->section].name);
        text_add(source, "extern char managed%zu[] __asm__(\"%s\");\n", i, each->name);
        text_add(&entries, "{managed%zu, %zu}, ", i, each->bytes);
    }
    source->failed |= values.failed || zeros.failed || entries.failed;
    if (entries.bytes.count == 0)
        return;
    text_add(script, "SECTIONS { %s.%s 0 : ALIGN(%d) {", values.bytes.count ? ".data" : ".bss", name,
             PIECE_BYTES);
    text_add(script, " %s_start = .; %s%s", name, text_string(&values), text_string(&zeros));
    text_add(script, "%s_end = .; . = ALIGN(%d); } }\n", name, PIECE_BYTES);
    text_add(locals, "%s_start\n%s_end\n", name, name);
    add_registration(source, name, &entries);
}

void place_managed_variables(text *script, text *source, text *locals, const paired_objects *objects)
{
    place(script, source, locals, objects, false);
    place(script, source, locals, objects, true);
}
