/* A launch runs either the instrumented or the plain copy of its kernel, so both must work on the same state.
 * The instrumented object is complete, and has the only storage: a variable of the plain object is replaced
 * by its twin there, which has the same name and size. So are tables of functions, such as a class's.
 *
 * A kernel has no plain copy if that would reach a variable with no twin, or take a function's address, which
 * a later, checked launch might call. It then always runs instrumented, with the checks off if need be. */
#include "driver/plain_copy.h"

#include "base/hash_map.h"

static bool has_name(const void *item, const void *name)
{
    return strcmp(((const symbol *)item)->name, name) == 0;
}

static ferry_status index_variables(hash_index *out, const object_file *object)
{
    for (symbol *each = object->symbols.items; each < LIST_END(&object->symbols); each++)
        if (is_variable(each))
            REQUIRE_MEMORY(hash_index_add(out, hash_string(0, each->name), each));
    return FERRY_OK;
}

static const symbol *find_variable(const hash_index *variables, const char *name)
{
    return hash_index_find(variables, hash_string(0, name), has_name, name);
}

static bool is_device_variable(const paired_objects *paired, const symbol *which)
{
    for (const variable_pair *each = paired->variables.items; each < LIST_END(&paired->variables); each++)
        if (each->device == which)
            return true;
    return false;
}

/* g++ numbers the constants that it makes after a dot, and not alike in both objects. */
static void replace_variables(object_file *plain, const paired_objects *paired, const hash_index *twins,
                              bool *is_unusable)
{
    for (const symbol *each = plain->symbols.items; each < LIST_END(&plain->symbols); each++) {
        if (!is_variable(each) || is_kernel_definition(each->name))
            continue;
        section *holder = &plain->sections.items[each->section];
        bool is_numbered = holder->is_constant && strchr(each->name, '.');
        const symbol *twin = is_numbered ? NULL : find_variable(twins, each->name);
        if (!twin || twin->bytes != each->bytes)
            is_unusable[each->section] |= !holder->is_constant;
        else if (!holder->is_constant || holder->relocations || is_device_variable(paired, twin))
            holder->is_replaced = true;
        if (holder->is_replaced && each->binding == STB_LOCAL)
            object_refer_by_symbol(plain, each);
    }
}

/* A kernel's definition holds the address of its code, which only the runtime gets. */
static ferry_status keep_if_usable(const symbol **kernel, const object_file *plain, const bool *is_unusable)
{
    SCOPED(reached_free) reached_set used = {0};
    TRY(reached_add(&used, plain, *kernel));
    for (size_t i = 1; i < used.sections.count; i++)
        if (is_unusable[used.sections.items[i]])
            *kernel = NULL;
    return FERRY_OK;
}

ferry_status plain_copy_open(plain_copy *out, const char *path, const paired_objects *paired)
{
    object_file *plain = &out->object;
    SCOPED(hash_index_free) hash_index twins = {0};
    SCOPED(hash_index_free) hash_index own = {0};
    SCOPED(list_free) LIST(bool) is_unusable = {0}; /* by section */
    TRY(object_open(plain, path));
    TRY(index_variables(&twins, &paired->device));
    TRY(index_variables(&own, plain));
    REQUIRE_MEMORY(LIST_RESERVE(&is_unusable, plain->sections.count) && is_unusable.items);
    replace_variables(plain, paired, &twins, is_unusable.items);
    for (size_t i = 0; i < plain->sections.count; i++)
        is_unusable.items[i] |= object_takes_function_address(plain, i);
    for (const kernel_pair *each = paired->kernels.items; each < LIST_END(&paired->kernels); each++) {
        const symbol *kernel = each->device ? find_variable(&own, each->device->name) : NULL;
        if (kernel)
            TRY(keep_if_usable(&kernel, plain, is_unusable.items));
        REQUIRE_MEMORY(LIST_ADD(&out->kernels, kernel));
    }
    return FERRY_OK;
}

void plain_copy_close(plain_copy *copy)
{
    object_close(&copy->object);
    list_free(&copy->kernels);
}
