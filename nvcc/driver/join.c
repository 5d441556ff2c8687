/* Joining the objects of a file's two passes into one, with binutils. Both define most of the same names, and
 * a linker must never take one's function for the other's. So:
 *
 *   1. Each symbol that the device's object defines gets a suffix.
 *   2. `ld -r` drops its constructors, and all that no kernel or device variable reaches.
 *   3. A generated C file lists the kernels and variables as a ferry_cuda_module_, and registers it at
 *      start-up. The symbols that it names are global for the time being.
 *   4. `ld -r` joins the three objects, and then those symbols are made local again. So are all of the
 *      device's, unless -rdc lets other files use them. */
#include "driver/build.h"

#include "base/file.h"
#include "driver/pairing.h"

#define DEVICE_SUFFIX ".device"

/** ld collects no garbage without a root, and a file may have no kernel. */
#define ROOT "ferry_cuda_root_"
#define ROOT_DEFINITION (ROOT "=.text:0,global")

/** Functions that mean something else in device code, and the runtime's versions of them. */
static const char *const redirected[][2] = {
    {"malloc", "ferry_cuda_malloc_"},
    {"_Znwm", "ferry_cuda_new_"},
    {"_Znam", "ferry_cuda_new_array_"},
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
};

/** The files that the steps read. Each list of symbols is in objcopy's form. */
typedef enum {
    RENAMES,
    DEVICE_GLOBALS,
    HOST_GLOBALS,
    LOCALS,
    TRIM_SCRIPT,
    JOIN_SCRIPT,
    TABLE,
    FILE_COUNT
} file_id;

static const char *const file_names[FILE_COUNT] = {"renames", "device-globals", "host-globals", "locals",
                                                   "trim.ld", "join.ld",        "module.c"};

typedef struct {
    const build *in;
    paired_objects objects;
    text files[FILE_COUNT];
    text declarations; /* of the symbols that the table names */
    size_t declared_count;
} joining;

static void joining_free(joining *gone)
{
    paired_objects_free(&gone->objects);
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
    for (size_t i = 0; i < COUNT_OF(redirected); i++)
        if (strcmp(each->name, redirected[i][0]) == 0)
            text_add(&plan->files[RENAMES], "%s %s\n", each->name, redirected[i][1]);
    if (strcmp(each->name, "__ubsan_handle_float_cast_overflow") == 0)
        text_add(&plan->files[RENAMES], "%s ferry_cuda_undefined_cast_%s_\n", each->name,
                 is_clang ? "clang" : "gcc");
}

static void expose_host_symbol(joining *plan, const symbol *which)
{
    if (which->binding != STB_LOCAL)
        return;
    text_add(&plan->files[HOST_GLOBALS], "%s\n", which->name);
    text_add(&plan->files[LOCALS], "%s\n", which->name);
}

static void expose_device_symbol(joining *plan, const symbol *which)
{
    text_add(&plan->files[DEVICE_GLOBALS], "%s" DEVICE_SUFFIX "\n", which->name);
    text_add(&plan->files[TRIM_SCRIPT], "EXTERN(\"%s" DEVICE_SUFFIX "\")\n", which->name);
}

static void add_address(joining *plan, const symbol *which, bool is_on_device)
{
    if (!which) {
        text_add(&plan->files[TABLE], "0, ");
        return;
    }
    if (is_on_device)
        expose_device_symbol(plan, which);
    else
        expose_host_symbol(plan, which);
    text_add(&plan->declarations, "extern char symbol%zu[] __asm__(\"%s%s\");\n", plan->declared_count,
             which->name, is_on_device ? DEVICE_SUFFIX : "");
    text_add(&plan->files[TABLE], "(void *)symbol%zu, ", plan->declared_count++);
}

/* A program may copy to a device variable that is const. */
static void add_variable(joining *plan, const variable_pair *pair)
{
    const section *on_device = &plan->objects.device.sections.items[pair->device->section];
    const section *on_host = pair->host ? &plan->objects.host.sections.items[pair->host->section] : NULL;
    bool needs_clearing = on_host && !on_host->is_constant && !on_host->starts_as_zeros;
    text_add(&plan->files[TABLE], "{");
    add_address(plan, pair->host, false);
    add_address(plan, pair->device, true);
    text_add(&plan->files[TABLE], "%zu, %zu, %d},\n", pair->device->bytes,
             needs_clearing ? pair->host->bytes : 0, on_device->starts_as_zeros);
    if (on_device->is_constant)
        text_add(&plan->files[TRIM_SCRIPT], "SECTIONS { .data.device 0 : { *(\"%s\") } }\n", on_device->name);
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
        add_address(plan, each->stub, false);
        add_address(plan, each->host, false);
        add_address(plan, each->device, true);
        text_add(table, "%zu},\n", each->static_shared_bytes);
    }
    text_add(table, "{0}};\nstatic const ferry_cuda_variable_entry_ variables[] = {\n");
    for (const variable_pair *each = objects->variables.items; each < LIST_END(&objects->variables); each++)
        add_variable(plan, each);
    text_add(
        table,
        "{0}};\nconst ferry_cuda_module_ ferry_cuda_this_module_ = {%d, %zu, %zu, kernels, variables, %d};\n"
        "__attribute__((constructor(101))) static void load(void)\n"
        "{ ferry_cuda_register_module_(&ferry_cuda_this_module_); }\n"
        "__attribute__((destructor(101))) static void unload(void)\n"
        "{ ferry_cuda_unregister_module_(&ferry_cuda_this_module_); }\n",
        plan->in->given->architecture, objects->kernels.count, objects->variables.count, may_spin(objects));
    text_add(&plan->files[LOCALS], "ferry_cuda_this_module_\n" ROOT "\n");
}

/* A linker script's assignment overrides the object's own definition. */
static void plan_shared_variables(joining *plan)
{
    const variable_pairs *shared = &plan->objects.shared_variables;
    for (const variable_pair *each = shared->items; each < LIST_END(shared); each++) {
        object_refer_by_symbol(&plan->objects.device, each->device);
        expose_host_symbol(plan, each->host);
        expose_device_symbol(plan, each->device);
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
    return object_save(&plan->objects.device);
}

/* The words end with NULL. */
static ferry_status run_tool(const build *in, const char *const *words)
{
    SCOPED(list_free) word_list command = {0};
    words_add_each(&command, words);
    return command_run(in->given, &command);
}

static ferry_status run_steps(const build *in, const char *host, const char *device, const char *output)
{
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
    TRY(run_tool(in, STRINGS("ld", "-r", "--gc-sections", "--force-group-allocation", "-u", ROOT, "-T",
                             paths[TRIM_SCRIPT], device, "-o", trimmed)));
    TRY(run_tool(in, STRINGS("objcopy", "--globalize-symbols", paths[HOST_GLOBALS], host)));
    TRY(run_tool(in, STRINGS("ld", "-r", "-T", paths[JOIN_SCRIPT], host, trimmed, table, "-o", joined)));
    return run_tool(in, STRINGS("objcopy", "--localize-symbols", paths[LOCALS], joined, output));
}

ferry_status objects_join(const build *in, const compiled_passes *passes, const char *output)
{
    SCOPED(joining_free) joining plan = {.in = in};
    TRY(objects_pair(&plan.objects, passes->host, passes->device, passes->source, in->given->is_relocatable));
    text_add(&plan.files[TRIM_SCRIPT], "SECTIONS { /DISCARD/ : { *(.init_array* .fini_array*) } }\n");
    const object_file *device = &plan.objects.device;
    for (const symbol *each = device->symbols.items; each < LIST_END(&device->symbols); each++) {
        if (!*each->name || each->type == STT_FILE || each->type == STT_SECTION)
            continue;
        if (each->section)
            plan_defined_symbol(&plan, each);
        else
            plan_undefined_symbol(&plan, each, passes->is_by_clang);
    }
    plan_table(&plan);
    plan_shared_variables(&plan);
    place_managed_variables(&plan.files[JOIN_SCRIPT], &plan.files[TABLE], &plan.files[LOCALS], &plan.objects);
    TRY(write_files(&plan));
    return run_steps(in, passes->host, passes->device, output);
}
