/* Giving a file's __managed__ variables pages of their own, which the runtime can protect. Large ones that
 * start as zeros stay apart from the others, so that they take no room in the file. */
#include "driver/pairing.h"

#include "runtime/managed_layout.h"

/* The linker may replace a weak one, an inline variable or a template's, by another file's. */
static bool is_placed(const paired_objects *objects, const symbol *variable, bool starts_as_zeros)
{
    bool takes_no_room =
        objects->host.sections.items[variable->section].starts_as_zeros && variable->bytes > PIECE_BYTES;
    return (variable->binding == STB_LOCAL || variable->binding == STB_GLOBAL) && variable->section &&
           takes_no_room == starts_as_zeros;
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

static void place(text *script, text *source, text *locals, const paired_objects *objects,
                  bool starts_as_zeros)
{
    const variable_pairs *shared = &objects->shared_variables;
    const char *name = starts_as_zeros ? "ferry_cuda_managed_zeros" : "ferry_cuda_managed_values";
    SCOPED_TEXT(sections);
    SCOPED_TEXT(entries);
    for (size_t i = 0; i < shared->count; i++) {
        const symbol *each = shared->items[i].host;
        if (!is_placed(objects, each, starts_as_zeros))
            continue;
        text_add(&sections, "*(\"%s\") ", objects->host.sections.items[each->section].name);
        text_add(source, "extern char managed%zu[] __asm__(\"%s\");\n", i, each->name);
        text_add(&entries, "{managed%zu, %zu}, ", i, each->bytes);
    }
    source->failed |= sections.failed || entries.failed;
    if (entries.bytes.count == 0)
        return;
    text_add(script, "SECTIONS { %s.%s 0 : ALIGN(%d) {", starts_as_zeros ? ".bss" : ".data", name,
             PIECE_BYTES);
    text_add(script, " %s_start = .; %s %s_end = .; . = ALIGN(%d); } }\n", name, text_string(&sections), name,
             PIECE_BYTES);
    text_add(locals, "%s_start\n%s_end\n", name, name);
    add_registration(source, name, &entries);
}

void place_managed_variables(text *script, text *source, text *locals, const paired_objects *objects)
{
    place(script, source, locals, objects, false);
    place(script, source, locals, objects, true);
}
