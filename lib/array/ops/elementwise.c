/* The element-wise calls, and ferry_zeros. Arguments are checked against the function's row of the table in
 * kernels/common/elementwise.h. */
#include "array/elementwise.h"

typedef struct {
    built_in_region region;
    int inputs; /* 0 where the function does not take the type */
    bool gives_mask;
} function_row;

typedef double T; /* stands for the call's type, to tell the rows whose output is a mask */
#define LIST_TYPE(dtype, Type, function, name, inputs, Out) \
    [function][dtype] = {KERNEL_REGION(name), inputs, sizeof(Out) == 1},
#define LIST_TYPES(function, name, inputs, types, Out, A, expression) \
    types(LIST_TYPE, function, name, inputs, Out)
static function_row rows[FUNCTION_COUNT][DTYPE_COUNT] = {ELEMENTWISE_FUNCTIONS(LIST_TYPES)};

/** An array, or with `is_scalar` a number. */
typedef struct {
    const ferry_array *array;
    double value;
    bool is_scalar;
} argument;

#define SCALAR(value)     \
    {                     \
        NULL, value, true \
    }

/* Every function takes f64 or i64, so one of those rows has its name and its number of inputs. */
static function_row *row_of(int function)
{
    return &rows[function][rows[function][FERRY_F64].inputs ? FERRY_F64 : FERRY_I64];
}

static ferry_status apply(ferry_site site, int function, ferry_array *out, const argument *arguments,
                          int count)
{
    static const char *const roles[MAX_INPUTS] = {"the first input", "the second input", "the third input"};
    OPERATION_IN(op, site, &row_of(function)->region);
    TRY(operation_uses(&op, out, USE_WRITE | USE_COUNTED, "the output"));
    ferry_dtype type = out->dtype;
    bool type_is_known = !row_of(function)->gives_mask; /* else the first array gives the type */
    for (int k = 0; k < count; k++) {
        const ferry_array *a = arguments[k].array;
        if (arguments[k].is_scalar)
            continue;
        TRY(operation_uses(&op, a, USE_COUNTED, roles[k]));
        if (function == FERRY_ABS && is_complex(a->dtype)) {
            type = a->dtype;
            OP_REQUIRE(&op, out->dtype == part_type(type), "the output must be %s, not %s",
                       dtype_name(part_type(type)), dtype_name(out->dtype));
        }
        type = type_is_known ? type : a->dtype;
        type_is_known = true;
        ferry_dtype needed = function == FUNCTION_WHERE && k == 0 ? FERRY_U8 : type;
        OP_REQUIRE(&op, a->dtype == needed, "%s is %s where %s is needed; ferry_convert changes types",
                   roles[k], dtype_name(a->dtype), dtype_name(needed));
    }
    OP_REQUIRE(&op, rows[function][type].inputs, "it does not take %s", dtype_name(type));
    OP_REQUIRE(&op, !rows[function][type].gives_mask || out->dtype == FERRY_U8,
               "the output must be u8, not %s", dtype_name(out->dtype));
    elementwise_input inputs[MAX_INPUTS];
    for (int k = 0; k < count; k++) {
        inputs[k] = (elementwise_input){.array = arguments[k].array};
        OP_REQUIRE(&op,
                   inputs[k].array ||
                       scalar_from_double(&inputs[k].value, type, arguments[k].value) == FERRY_OK,
                   "%s", ferry_last_error());
    }
    return elementwise_launch(&op, function, type, out, inputs, count);
}

static ferry_status apply_public(ferry_site site, ferry_function function, ferry_array *out,
                                 const argument *arguments, int count)
{
    REQUIRE(function >= FERRY_ADD && (int)function < FUNCTION_FILL, "%d is not a ferry_function",
            (int)function);
    const function_row *row = row_of((int)function);
    REQUIRE(row->inputs == count, "%s takes %d input%s, not %d", row->region.name + sizeof KERNEL_PREFIX - 1,
            row->inputs, plural((uint64_t)row->inputs), count);
    return apply(site, (int)function, out, arguments, count);
}

ferry_status ferry_zeros_at(ferry_site site, ferry_array **out, ferry_context *ctx, ferry_dtype dtype,
                            int ndim, const int64_t *shape)
{
    TRY(array_allocate(site, out, ctx, dtype, ndim, shape));
    ferry_status status;
    {
        OPERATION(op, site, "zeros");
        status = operation_uses(&op, *out, USE_WRITE, "the array");
        if (status == FERRY_OK)
            status = elementwise_zero(&op, *out);
    }
    return release_on_failure(status, out);
}

ferry_status ferry_fill_at(ferry_site site, ferry_array *out, double value)
{
    return apply(site, FUNCTION_FILL, out, (argument[]){SCALAR(value)}, 1);
}

ferry_status ferry_iota_at(ferry_site site, ferry_array *out, double start, double step)
{
    return apply(site, FUNCTION_IOTA, out, (argument[]){SCALAR(start), SCALAR(step)}, 2);
}

ferry_status ferry_add_at(ferry_site site, ferry_array *out, const ferry_array *a, const ferry_array *b)
{
    return apply(site, FERRY_ADD, out, (argument[]){{a}, {b}}, 2);
}

ferry_status ferry_axpy_at(ferry_site site, ferry_array *y, double alpha, const ferry_array *x)
{
    return apply(site, FUNCTION_AXPY, y, (argument[]){{y}, SCALAR(alpha), {x}}, 3);
}

ferry_status ferry_axpy_array_at(ferry_site site, ferry_array *y, const ferry_array *alpha,
                                 const ferry_array *x)
{
    return apply(site, FUNCTION_AXPY, y, (argument[]){{y}, {alpha}, {x}}, 3);
}

ferry_status ferry_unary_at(ferry_site site, ferry_array *out, ferry_function function, const ferry_array *a)
{
    return apply_public(site, function, out, (argument[]){{a}}, 1);
}

ferry_status ferry_binary_at(ferry_site site, ferry_array *out, ferry_function function, const ferry_array *a,
                             const ferry_array *b)
{
    return apply_public(site, function, out, (argument[]){{a}, {b}}, 2);
}

ferry_status ferry_binary_scalar_at(ferry_site site, ferry_array *out, ferry_function function,
                                    const ferry_array *a, double b)
{
    return apply_public(site, function, out, (argument[]){{a}, SCALAR(b)}, 2);
}

ferry_status ferry_scalar_binary_at(ferry_site site, ferry_array *out, ferry_function function, double a,
                                    const ferry_array *b)
{
    return apply_public(site, function, out, (argument[]){SCALAR(a), {b}}, 2);
}

ferry_status ferry_where_at(ferry_site site, ferry_array *out, const ferry_array *mask, const ferry_array *a,
                            const ferry_array *b)
{
    return apply(site, FUNCTION_WHERE, out, (argument[]){{mask}, {a}, {b}}, 3);
}

ferry_status ferry_convert_at(ferry_site site, ferry_array *out, const ferry_array *a)
{
    OPERATION(op, site, "convert");
    TRY(operation_uses(&op, out, USE_WRITE | USE_COUNTED, "the output"));
    TRY(operation_uses(&op, a, USE_COUNTED, "the input"));
    return elementwise_convert(&op, out, a);
}
