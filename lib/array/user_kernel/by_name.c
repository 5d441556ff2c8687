/* ferry_launch_by_name: the checks that a compiler makes of ferry_launch's arguments, made at run time. */
#include "array/user_kernel/catalogue.h"
#include "base/float_traps.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

static const char *kind_text(ferry_argument_kind kind)
{
    static const char *const texts[] = {"an array", "an integer", "a real number", "a complex number",
                                        "a struct"};
    return (unsigned)kind < COUNT_OF(texts) ? texts[kind] : "an argument of no known kind";
}

static bool fits(int64_t value, ferry_dtype type)
{
    int bits = 8 * (int)element_bytes(type) - is_signed(type);
    if (value < 0 && !is_signed(type))
        return false;
    return bits >= 63 || value >> bits == 0 || value >> bits == -1;
}

static ferry_status store_number(void *place, const ferry_parameter_ *parameter, const ferry_argument *given)
{
    ferry_dtype type = parameter->dtype;
    ferry_argument_kind widest = is_complex(type) ? FERRY_COMPLEX_ARGUMENT : FERRY_REAL_ARGUMENT;
    if (is_integer(type))
        widest = FERRY_INTEGER_ARGUMENT;
    REQUIRE(given->kind >= FERRY_INTEGER_ARGUMENT && given->kind <= widest,
            "%s is a value of type %s, but got %s", parameter->name, dtype_name(type),
            kind_text(given->kind));
    if (is_integer(type)) {
        REQUIRE(fits(given->integer, type), "%s is a value of type %s, which does not hold %" PRId64,
                parameter->name, dtype_name(type), given->integer);
        store_integer(type, place, 0, (uint64_t)given->integer);
        return FERRY_OK;
    }
    HOLD_FLOAT_TRAPS();
    store_real(part_type(type), place, 0,
               given->kind == FERRY_INTEGER_ARGUMENT ? (double)given->integer : given->real);
    if (is_complex(type))
        store_real(part_type(type), place, 1, given->kind == FERRY_COMPLEX_ARGUMENT ? given->imaginary : 0);
    return FERRY_OK;
}

static ferry_status store_argument(void *place, const ferry_parameter_ *parameter,
                                   const ferry_argument *given)
{
    if (parameter->passing != FERRY_VALUE_) {
        REQUIRE(given->kind == FERRY_ARRAY_ARGUMENT, "%s is an array, but got %s", parameter->name,
                kind_text(given->kind));
        memcpy(place, &given->array, sizeof(ferry_array *));
        return FERRY_OK;
    }
    if (given->kind != FERRY_STRUCT_ARGUMENT && (size_t)element_bytes(parameter->dtype) == parameter->bytes)
        return store_number(place, parameter, given);
    REQUIRE(given->kind == FERRY_STRUCT_ARGUMENT && given->data, "%s is a struct of %zu bytes, but got %s",
            parameter->name, parameter->bytes,
            given->kind == FERRY_STRUCT_ARGUMENT ? "NULL" : kind_text(given->kind));
    REQUIRE(given->bytes == parameter->bytes, "%s has %zu bytes, but got a struct of %zu", parameter->name,
            parameter->bytes, given->bytes);
    memcpy(place, given->data, given->bytes);
    return FERRY_OK;
}

static ferry_status refuse_count(const ferry_kernel_ *kernel, int count)
{
    SCOPED_TEXT(names);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        text_add(&names, "%s%s", i ? ", " : "", kernel->parameters[i].name);
    return FAIL(FERRY_ERR_ARGUMENT, "%s takes %zu argument%s (%s), not %d", kernel->name,
                kernel->parameter_count, plural(kernel->parameter_count), text_string(&names), count);
}

ferry_status ferry_launch_by_name_at(ferry_site site, const char *name, const ferry_items *items,
                                     const ferry_argument *arguments, int argument_count)
{
    REQUIRE(name && items, "the %s NULL", name ? "items are" : "kernel's name is");
    ferry_kernel_ *kernel;
    TRY(catalogue_find(&kernel, name));
    TRY(catalogue_enter(kernel));
    if (!arguments || (size_t)argument_count != kernel->parameter_count)
        return refuse_count(kernel, arguments ? argument_count : 0);
    _Alignas(64) char values[MAX_ARGUMENT_BYTES];
    memset(values, 0, kernel->argument_bytes);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &kernel->parameters[i];
        REQUIRE(store_argument(values + parameter->offset, parameter, &arguments[i]) == FERRY_OK, "%s: %s",
                name, ferry_last_error());
    }
    return ferry_launch_(site, &(ferry_agreement_check_){0}, kernel, items, values);
}

ferry_status ferry_load_kernels(const char *path)
{
    REQUIRE(path, "the path is NULL");
    REQUIRE_OR(FERRY_ERR_IO, dlopen(path, RTLD_NOW), "cannot load the kernels: %s", dlerror());
    return FERRY_OK;
}
