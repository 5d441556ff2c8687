/* Joining the objects of a file's two passes into one, with binutils. Both define most of the same names, and
 * a linker must never take one's function for the other's. So:
 *
 *   1. Each symbol that the device's object defines gets a suffix. Those of its plain copy get another,
 * unless they are to be replaced (plain_copy.c).
 *   2. `ld -r` links the two, and drops their constructors and all that no kernel or device variable reaches.
 *      It leaves a gap around each variable, so that an overrun can be told from a use of the next.
 *   3. A generated C file lists the kernels and variables as a ferry_cuda_module_, and registers it at
 *      start-up. The symbols that it names are global for the time being.
 *   4. `ld -r` joins the three objects, and then those symbols are made local again. So are all of the
 *      device's, unless -rdc lets other files use them. */
#include "driver/build.h"

#include "base/file.h"
#include "driver/plain_copy.h"

#define DEVICE_SUFFIX ".device"
#define PLAIN_SUFFIX ".plain"

enum { GAP_BYTES = 128 };

/** ld collects no garbage without a root, and a file may have no kernel. */
#define ROOT "ferry_cuda_root_"
#define ROOT_DEFINITION (ROOT "=.text:0,global")

/** Functions that mean something else in device code, and the runtime's versions of them. */
static const char *const redirected[][2] = {
    {"malloc", "ferry_cuda_malloc_"},
    {"_Znwm", "ferry_cuda_new_"},
    {"_Znam", "ferry_cuda_new_array_"},
    {"_ZnwmRKSt9nothrow_t", "ferry_cuda_nothrow_new_"},
    {"_ZnwmSt11align_val_t", "ferry_cuda_aligned_new_"},
    {"_ZnamSt11align_val_t", "ferry_cuda_aligned_new_array_"},
    {"_ZdlPvSt11align_val_t", "ferry_cuda_aligned_delete_"},
    {"_ZdaPvSt11align_val_t", "ferry_cuda_aligned_delete_array_"},
    {"_ZdlPvmSt11align_val_t", "ferry_cuda_sized_aligned_delete_"},
    {"free", "ferry_cuda_free_"},
    {"_ZdlPv", "ferry_cuda_delete_"},
    {"_ZdaPv", "ferry_cuda_delete_array_"},
    {"_ZdlPvm", "ferry_cuda_sized_delete_"},
    {"_ZdaPvm", "ferry_cuda_sized_delete_array_"},
    {"jn", "ferry_cuda_jn_"},
    {"yn", "ferry_cuda_yn_"},
    {"jnf", "ferry_cuda_jnf_"},
    {"ynf", "ferry_cuda_ynf_"},
    {"clock", "ferry_cuda_clock_"},
    {"__ubsan_handle_shift_out_of_bounds", "ferry_cuda_undefined_shift_"},
    {"__ubsan_handle_builtin_unreachable", "ferry_cuda_trap_"},
    {"__ubsan_handle_divrem_overflow", "ferry_cuda_undefined_division_"},
    {"__ubsan_handle_type_mismatch_v1", "ferry_cuda_misaligned_"},
};

/** The files that the steps read. Each list of symbols is in objcopy's form. */
typedef enum {
    RENAMES,
    PLAIN_RENAMES,
    DEVICE_GLOBALS,
    HOST_GLOBALS,
    LOCALS,
    TRIM_SCRIPT,
    JOIN_SCRIPT,
    TABLE,
    FILE_COUNT
} file_id;

static const char *const file_names[FILE_COUNT] = {
    "renames", "plain-renames", "device-globals", "host-globals", "locals", "trim.ld", "join.ld", "module.c"};

typedef struct {
    const build *in;
    paired_objects objects;
    plain_copy plain;
    text files[FILE_COUNT];
    text declarations; /* of the symbols that the table names */
    size_t declared_count;
} joining;

static void joining_free(joining *gone)
{
    paired_objects_free(&gone->objects);
    plain_copy_close(&gone->plain);
    for (size_t i = 0; i < FILE_COUNT; i++)
        text_free(&gone->files[i]);
    text_free(&gone->declarations);
}

static void plan_defined_symbol(joining *plan, const symbol *each)
{
    text_add(&plan->files[RENAMES], "%s %s" DEVICE_SUFFIX "\n", each->name, each->name);
    if (each->binding == STB_LOCAL || !plan->in->given->is_relocatable)
        text_add(&plan->files[LOCALS], "%s" DEVICE_SUFFIX "\n", each->name);
    else if (is_device_symbol(each))
        text_add(&plan->files[TRIM_SCRIPT], "EXTERN(\"%s" DEVICE_SUFFIX "\")\n", each->name);
}

static void redirect(text *renames, const char *name, bool is_clang)
{
    for (size_t i = 0; i < COUNT_OF(redirected); i++)
        if (strcmp(name, redirected[i][0]) == 0)
            text_add(renames, "%s %s\n", name, redirected[i][1]);
    if (strcmp(name, "__ubsan_handle_float_cast_overflow") == 0)
        text_add(renames, "%s ferry_cuda_undefined_cast_%s_\n", name, is_clang ? "clang" : "gcc");
}

/* An inline function that only the host calls may use a function that has no device code. */
static void plan_undefined_symbol(joining *plan, const symbol *each, bool is_clang)
{
    paired_objects *objects = &plan->objects;
    if (plan->in->given->is_relocatable && is_device_symbol(each)) {
        text_add(&plan->files[RENAMES], "%s %s" DEVICE_SUFFIX "\n", each->name, each->name);
        if (!is_reached(&objects->needed, &objects->device, each))
            object_make_weak(&objects->device, each);
        return;
    }
    redirect(&plan->files[RENAMES], each->name, is_clang);
    if (instruments_device_code(plan->in->given))
        add_instrumented_rename(&plan->files[RENAMES], each->name);
}

/* Of two global definitions the linker takes the first, which is the instrumented object's. */
static void plan_plain_symbol(joining *plan, const symbol *each, bool is_clang)
{
    text *renames = &plan->files[PLAIN_RENAMES];
    if (is_variable(each) && plan->plain.object.sections.items[each->section].is_replaced) {
        text_add(renames, "%s %s" DEVICE_SUFFIX "\n", each->name, each->name);
        text_add(&plan->files[DEVICE_GLOBALS], "%s" DEVICE_SUFFIX "\n", each->name);
    } else if (each->section) {
        text_add(renames, "%s %s" PLAIN_SUFFIX "\n", each->name, each->name);
        text_add(&plan->files[LOCALS], "%s" PLAIN_SUFFIX "\n", each->name);
    } else if (plan->in->given->is_relocatable && is_device_symbol(each)) {
        text_add(renames, "%s %s" DEVICE_SUFFIX "\n", each->name, each->name);
        object_make_weak(&plan->plain.object, each);
    } else {
        redirect(renames, each->name, is_clang);
    }
}

static void expose_host_symbol(joining *plan, const symbol *which)
{
    if (which->binding != STB_LOCAL)
        return;
    text_add(&plan->files[HOST_GLOBALS], "%s\n", which->name);
    text_add(&plan->files[LOCALS], "%s\n", which->name);
}

static void expose_device_symbol(joining *plan, const symbol *which, const char *suffix)
{
    text_add(&plan->files[DEVICE_GLOBALS], "%s%s\n", which->name, suffix);
    text_add(&plan->files[TRIM_SCRIPT], "EXTERN(\"%s%s\")\n", which->name, suffix);
}

/* Returns the number that ends its name in the table. */
static size_t declare(joining *plan, const char *name, const char *suffix, bool is_thread_local)
{
    text_add(&plan->declarations, "extern %s char symbol%zu[] __asm__(\"%s%s\");\n",
             is_thread_local ? "__thread" : "", plan->declared_count, name, suffix);
    return plan->declared_count++;
}

/* A symbol of the host has an empty suffix. */
static void add_address(joining *plan, const symbol *which, const char *suffix)
{
    if (!which) {
        text_add(&plan->files[TABLE], "0, ");
        return;
    }
    if (*suffix)
        expose_device_symbol(plan, which, suffix);
    else
        expose_host_symbol(plan, which);
    text_add(&plan->files[TABLE], "(void *)symbol%zu, ", declare(plan, which->name, suffix, false));
}

static void place_between_gaps(joining *plan, const symbol *variable, const char *output_section)
{
    text_add(&plan->files[TRIM_SCRIPT], "SECTIONS { %s.device 0 : { . += %d; *(\"%s\") . += %d; } }\n",
             output_section, GAP_BYTES, plan->objects.device.sections.items[variable->section].name,
             GAP_BYTES);
}

/* A program may copy to a device variable that is const. */
static void add_variable(joining *plan, const variable_pair *pair)
{
    const section *on_device = &plan->objects.device.sections.items[pair->device->section];
    const section *on_host = pair->host ? &plan->objects.host.sections.items[pair->host->section] : NULL;
    bool needs_clearing = on_host && !on_host->is_constant && !on_host->starts_as_zeros;
    text_add(&plan->files[TABLE], "{");
    add_address(plan, pair->host, "");
    add_address(plan, pair->device, DEVICE_SUFFIX);
    text_add(&plan->files[TABLE], "%zu, %zu, %d},\n", pair->device->bytes,
             needs_clearing ? pair->host->bytes : 0, on_device->starts_as_zeros);
    place_between_gaps(plan, pair->device, on_device->starts_as_zeros ? ".bss" : ".data");
}

/* Our collectives count on the order in which sim runs a block's threads, so their variables are not
 * checked. */
static bool is_programs_shared_memory(const symbol *variable)
{
    return is_static_shared_memory(variable) && !starts_with(variable->name, "_ZZN3cub") &&
           !starts_with(variable->name, "_ZZN18cooperative_groups");
}

/* Returns their number. */
static size_t add_thread_local_variables(joining *plan)
{
    const object_file *device = &plan->objects.device;
    size_t count = 0;
    text_add(&plan->files[TABLE], "static const ferry_cuda_shared_entry_ shared[] = {\n");
    for (const symbol *each = device->symbols.items; each < LIST_END(&device->symbols); each++) {
        if (each->type != STT_TLS || !each->section || !is_reached(&plan->objects.needed, device, each))
            continue;
        expose_device_symbol(plan, each, DEVICE_SUFFIX);
        if (is_programs_shared_memory(each))
            place_between_gaps(plan, each,
                               device->sections.items[each->section].starts_as_zeros ? ".tbss" : ".tdata");
        size_t number = declare(plan, each->name, DEVICE_SUFFIX, true);
        text_add(&plan->declarations, "static void *shared%zu(void) { return symbol%zu; }\n", number, number);
        text_add(&plan->files[TABLE], "{shared%zu, %zu, %d},\n", number, each->bytes,
                 is_programs_shared_memory(each));
        count++;
    }
    text_add(&plan->files[TABLE], "{0}};\n");
    return count;
}

/* After the variables have their places, all other data comes together between symbols. Returns the number of
 * entries. */
static size_t add_other_data(joining *plan)
{
    static const char *const kinds[] = {"rodata", "data", "bss"};
    const variable_pairs *shared = &plan->objects.shared_variables;
    text *table = &plan->files[TABLE];
    text_add(table, "static const ferry_cuda_data_entry_ data[] = {\n");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        text_add(&plan->files[TRIM_SCRIPT],
                 "SECTIONS { .%s.device_code 0 : { ferry_cuda_start_%s = .; *(.%s .%s.*) . += 1; "
                 "ferry_cuda_end_%s = .; } }\n",
                 kinds[i], kinds[i], kinds[i], kinds[i], kinds[i]);
        text_add(&plan->files[LOCALS], "ferry_cuda_start_%s\nferry_cuda_end_%s\n", kinds[i], kinds[i]);
        text_add(table, "{symbol%zu, ", declare(plan, "ferry_cuda_start_", kinds[i], false));
        text_add(table, "symbol%zu, 0},\n", declare(plan, "ferry_cuda_end_", kinds[i], false));
    }
    for (const variable_pair *each = shared->items; each < LIST_END(shared); each++) {
        size_t number = declare(plan, each->host->name, "", false);
        text_add(table, "{symbol%zu, symbol%zu + %zu, 1},\n", number, number, each->host->bytes);
    }
    text_add(table, "};\n");
    return COUNT_OF(kinds) + shared->count;
}

static bool may_spin(const paired_objects *objects)
{
    const object_file *device = &objects->device;
    for (const symbol *each = device->symbols.items; each < LIST_END(&device->symbols); each++)
        if (strcmp(each->name, "ferry_cuda_spin_") == 0)
            return true;
    return false;
}

static void plan_table(joining *plan)
{
    const paired_objects *objects = &plan->objects;
    text *table = &plan->files[TABLE];
    text_add(table, "static const ferry_cuda_kernel_entry_ kernels[] = {\n");
    for (const kernel_pair *each = objects->kernels.items; each < LIST_END(&objects->kernels); each++) {
        text_add(table, "{");
        add_address(plan, each->stub, "");
        add_address(plan, each->host, "");
        add_address(plan, each->device, DEVICE_SUFFIX);
        add_address(
            plan, plan->plain.kernels.count ? plan->plain.kernels.items[each - objects->kernels.items] : NULL,
            PLAIN_SUFFIX);
        text_add(table, "%zu},\n", each->static_shared_bytes);
    }
    text_add(table, "{0}};\nstatic const ferry_cuda_variable_entry_ variables[] = {\n");
    for (const variable_pair *each = objects->variables.items; each < LIST_END(&objects->variables); each++)
        add_variable(plan, each);
    text_add(table, "{0}};\n");
    size_t shared_count = add_thread_local_variables(plan), data_count = add_other_data(plan);
    text_add(table,
             "const ferry_cuda_module_ ferry_cuda_this_module_ =\n"
             "{%d, %zu, %zu, kernels, variables, %d, %d, %zu, %zu, shared, data, %d};\n"
             "__attribute__((constructor(101))) static void load(void)\n"
             "{ ferry_cuda_register_module_(&ferry_cuda_this_module_); }\n"
             "__attribute__((destructor(101))) static void unload(void)\n"
             "{ ferry_cuda_unregister_module_(&ferry_cuda_this_module_); }\n",
             plan->in->given->architecture, objects->kernels.count, objects->variables.count,
             may_spin(objects), instruments_device_code(plan->in->given), shared_count, data_count,
             GAP_BYTES);
    text_add(&plan->files[LOCALS], "ferry_cuda_this_module_\n" ROOT "\n");
}

/* A linker script's assignment overrides the object's own definition. */
static void plan_shared_variables(joining *plan)
{
    const variable_pairs *shared = &plan->objects.shared_variables;
    for (const variable_pair *each = shared->items; each < LIST_END(shared); each++) {
        object_refer_by_symbol(&plan->objects.device, each->device);
        expose_host_symbol(plan, each->host);
        expose_device_symbol(plan, each->device, DEVICE_SUFFIX);
        text_add(&plan->files[JOIN_SCRIPT], "\"%s" DEVICE_SUFFIX "\" = \"%s\";\n", each->device->name,
                 each->host->name);
    }
}

static ferry_status write_files(joining *plan)
{
    SCOPED_TEXT(source);
    text_add(&source, "%s%s", text_string(&plan->declarations), text_string(&plan->files[TABLE]));
    REQUIRE_MEMORY(!plan->declarations.failed && !plan->files[TABLE].failed);
    for (size_t i = 0; i < FILE_COUNT; i++) {
        if (i <= LOCALS)
            text_add(&plan->files[i], "# objcopy refuses an empty list\n");
        TRY(file_replace(temporary_path(plan->in, file_names[i]), i == TABLE ? &source : &plan->files[i]));
    }
    if (plan->plain.object.elf)
        TRY(object_save(&plan->plain.object));
    return object_save(&plan->objects.device);
}

/* The words end with NULL. */
static ferry_status run_tool(const build *in, const char *const *words)
{
    SCOPED(list_free) word_list command = {0};
    words_add_each(&command, words);
    return command_run(in->given, &command);
}

static ferry_status run_steps(const build *in, const compiled_passes *passes, const char *output)
{
    const char *host = passes->host, *device = passes->device, *plain = passes->plain;
    const char *paths[FILE_COUNT], *trimmed = temporary_path(in, "trimmed.o");
    const char *table = temporary_path(in, "module.o"), *joined = temporary_path(in, "joined.o");
    for (size_t i = 0; i < FILE_COUNT; i++)
        paths[i] = temporary_path(in, file_names[i]);
    SCOPED(list_free) word_list compile = host_command(in->given);
    words_add(&compile, "-xc");
    words_add(&compile, "-fPIC");
    words_add(&compile, "-include%s/include/ferry_cuda/module.h", in->toolkit);
    TRY(command_run_on(in, &compile, "-c", paths[TABLE], table));
    TRY(run_tool(in, STRINGS("objcopy", "--redefine-syms", paths[RENAMES], "--globalize-symbols",
                             paths[DEVICE_GLOBALS], "--add-symbol", ROOT_DEFINITION, device)));
    if (plain)
        TRY(run_tool(in, STRINGS("objcopy", "--redefine-syms", paths[PLAIN_RENAMES], "--globalize-symbols",
                                 paths[DEVICE_GLOBALS], plain)));
    TRY(run_tool(in, STRINGS("ld", "-r", "--gc-sections", "--force-group-allocation",
                             "--allow-multiple-definition", "-u", ROOT, "-T", paths[TRIM_SCRIPT], "-o",
                             trimmed, device, plain)));
    TRY(run_tool(in, STRINGS("objcopy", "--globalize-symbols", paths[HOST_GLOBALS], host)));
    TRY(run_tool(in, STRINGS("ld", "-r", "-T", paths[JOIN_SCRIPT], host, trimmed, table, "-o", joined)));
    return run_tool(in, STRINGS("objcopy", "--localize-symbols", paths[LOCALS], joined, output));
}

static bool is_linked_by_name(const symbol *which)
{
    return *which->name && which->type != STT_FILE && which->type != STT_SECTION;
}

static ferry_status plan_plain_copy(joining *plan, const compiled_passes *passes)
{
    const object_file *plain = &plan->plain.object;
    TRY(plain_copy_open(&plan->plain, passes->plain, &plan->objects));
    for (const symbol *each = plain->symbols.items; each < LIST_END(&plain->symbols); each++)
        if (is_linked_by_name(each))
            plan_plain_symbol(plan, each, passes->is_by_clang);
    return FERRY_OK;
}

ferry_status objects_join(const build *in, const compiled_passes *passes, const char *output)
{
    SCOPED(joining_free) joining plan = {.in = in};
    TRY(objects_pair(&plan.objects, passes->host, passes->device, passes->source, in->given->is_relocatable));
    text_add(&plan.files[TRIM_SCRIPT], "SECTIONS { /DISCARD/ : { *(.init_array* .fini_array*) } }\n");
    const object_file *device = &plan.objects.device;
    for (const symbol *each = device->symbols.items; each < LIST_END(&device->symbols); each++) {
        if (!is_linked_by_name(each))
            continue;
        if (each->section)
            plan_defined_symbol(&plan, each);
        else
            plan_undefined_symbol(&plan, each, passes->is_by_clang);
    }
    if (passes->plain)
        TRY(plan_plain_copy(&plan, passes));
    plan_table(&plan);
    plan_shared_variables(&plan);
    place_managed_variables(&plan.files[JOIN_SCRIPT], &plan.files[TABLE], &plan.files[LOCALS], &plan.objects);
    TRY(write_files(&plan));
    return run_steps(in, passes, output);
}
