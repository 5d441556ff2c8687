/* Element-wise functions and assignment by the array API's rules, where the C library is strict: types are
 * promoted, Python's numbers take the array's precision, and the result is a new array. */
#include "array.h"

#include <math.h>
#include <string.h>

/* In the order in which one kind promotes to another. */
typedef enum { KIND_BOOL, KIND_INTEGER, KIND_REAL, KIND_COMPLEX } number_kind;

/* Types that NumPy's scalars may have, and no array. */
enum { INT8_TYPE = BOOL_TYPE + 1, INT16_TYPE, UINT16_TYPE, FLOAT16_TYPE, TYPE_COUNT, NO_TYPE = -1 };

static const struct {
    const char *name;
    number_kind kind;
    int bits; /* of a value's magnitude, or of a float's digits */
    bool is_signed;
} types[] = {
    [FERRY_F32] = {"float32", KIND_REAL, 24},        [FERRY_F64] = {"float64", KIND_REAL, 53},
    [FERRY_I32] = {"int32", KIND_INTEGER, 31, true}, [FERRY_I64] = {"int64", KIND_INTEGER, 63, true},
    [FERRY_U32] = {"uint32", KIND_INTEGER, 32},      [FERRY_U64] = {"uint64", KIND_INTEGER, 64},
    [FERRY_U8] = {"uint8", KIND_INTEGER, 8},         [FERRY_C64] = {"complex64", KIND_COMPLEX, 24},
    [FERRY_C128] = {"complex128", KIND_COMPLEX, 53}, [BOOL_TYPE] = {"bool", KIND_BOOL, 1},
    [INT8_TYPE] = {"int8", KIND_INTEGER, 7, true},   [INT16_TYPE] = {"int16", KIND_INTEGER, 15, true},
    [UINT16_TYPE] = {"uint16", KIND_INTEGER, 16},    [FLOAT16_TYPE] = {"float16", KIND_REAL, 11}};

/* Between kinds, where the standard is silent, this is NumPy's choice. */
type_code promoted_type(type_code a, type_code b)
{
    number_kind kind = types[a].kind > types[b].kind ? types[a].kind : types[b].kind;
    type_code wider = types[a].bits > types[b].bits ? a : b;
    if (kind >= KIND_REAL)
        return kind == KIND_REAL         ? (types[wider].bits <= 24 ? FERRY_F32 : FERRY_F64)
               : types[wider].bits <= 24 ? FERRY_C64
                                         : FERRY_C128;
    if (types[wider].is_signed || (!types[a].is_signed && !types[b].is_signed))
        return wider;
    return wider == FERRY_U64 ? FERRY_F64 : FERRY_I64;
}

/** An array or a number. */
typedef struct {
    array_object *array; /* borrowed */
    type_code type;      /* NO_TYPE for Python's own numbers, which take that of the other operand */
    number_kind kind;
    double real, imaginary;
    uint64_t integer; /* its low 64 bits */
} operand;

/* The type of a NumPy scalar, or NO_TYPE for a number without one. It is found once for each class. */
static bool read_scalar_type(type_code *out, PyObject *object)
{
    static PyObject *by_class;
    if (!by_class && !(by_class = PyDict_New()))
        return false;
    PyObject *known = PyDict_GetItem(by_class, (PyObject *)Py_TYPE(object));
    *out = known ? (type_code)PyLong_AsLong(known) : NO_TYPE;
    if (known || !PyObject_HasAttrString(object, "dtype"))
        return true;
    OWNED_OBJECT dtype = PyObject_GetAttrString(object, "dtype");
    OWNED_OBJECT name = dtype ? PyObject_Str(dtype) : NULL;
    for (*out = 0; name && *out < TYPE_COUNT; ++*out)
        if (PyUnicode_CompareWithASCIIString(name, types[*out].name) == 0) {
            OWNED_OBJECT code = PyLong_FromLong(*out);
            return code && PyDict_SetItem(by_class, (PyObject *)Py_TYPE(object), code) == 0;
        }
    return name && PyErr_Format(PyExc_TypeError, "Ferry has no type %U", name);
}

static number_kind kind_of_number(PyObject *object)
{
    if (PyBool_Check(object))
        return KIND_BOOL;
    if (PyIndex_Check(object))
        return KIND_INTEGER;
    return PyComplex_Check(object) ? KIND_COMPLEX : KIND_REAL;
}

/* False, perhaps without an exception, if it is neither. */
static bool read_operand(operand *out, PyObject *object)
{
    *out = (operand){.type = NO_TYPE, .kind = KIND_REAL};
    if (PyFloat_CheckExact(object)) {
        out->real = PyFloat_AsDouble(object);
        return true;
    }
    if (is_array(object)) {
        note_operand(object);
        out->array = (array_object *)object;
        out->type = out->array->type;
        return true;
    }
    if (!PyLong_Check(object) &&
        (!PyNumber_Check(object) || PySequence_Check(object) || !read_scalar_type(&out->type, object)))
        return false;
    out->kind = out->type == NO_TYPE ? kind_of_number(object) : types[out->type].kind;
    if (out->kind == KIND_COMPLEX) {
        OWNED_OBJECT number = PyObject_CallFunctionObjArgs((PyObject *)&PyComplex_Type, object, NULL);
        if (!number)
            return false;
        out->real = PyComplex_RealAsDouble(number);
        out->imaginary = PyComplex_ImagAsDouble(number);
    } else {
        out->real = PyFloat_AsDouble(object);
    }
    if (out->kind == KIND_INTEGER && !PyErr_Occurred())
        out->integer = PyLong_AsUnsignedLongLongMask(object);
    return !PyErr_Occurred();
}

/* A Python number raises a type's kind, and keeps its precision where it can. */
static type_code type_with(type_code type, const operand *other)
{
    if (other->type != NO_TYPE)
        return promoted_type(type, other->type);
    if (other->kind <= types[type].kind)
        return type;
    return other->kind == KIND_INTEGER ? FERRY_I64
           : other->kind == KIND_REAL  ? FERRY_F64
           : type == FERRY_F32         ? FERRY_C64
                                       : FERRY_C128;
}

static bool is_wide(type_code type)
{
    return type != NO_TYPE && types[type].bits > 16;
}

/* The type that NumPy 2 gives two operands together. */
static bool find_common_type(type_code *out, const operand *a, const operand *b)
{
    type_code last = a->type > b->type ? a->type : b->type;
    if (last > BOOL_TYPE && !is_wide(a->type) && !is_wide(b->type))
        return PyErr_Format(
            PyExc_TypeError,
            "with a scalar of %s the result would have a type that Ferry lacks: use its item()",
            types[last].name);
    if (a->type != NO_TYPE)
        *out = type_with(a->type, b);
    else
        *out = type_with(b->type != NO_TYPE ? b->type : type_with(BOOL_TYPE, b), a);
    return true;
}

/* A double rounds a large integer, so near the ends of a 64-bit type its low bits decide. */
static bool fits(const operand *number, type_code type)
{
    if (types[type].kind != KIND_INTEGER || number->kind != KIND_INTEGER)
        return true;
    double limit = ldexp(1, types[type].bits);
    uint64_t low = number->integer;
    if (number->real < 0)
        return types[type].is_signed && number->real >= -limit && (int64_t)low < 0;
    return number->real < limit ||
           (number->real == limit && types[type].bits > 53 && low >> (types[type].bits - 1) == 1);
}

static bool is_one_double(const operand *number, type_code type)
{
    return number->imaginary == 0 && !signbit(number->imaginary) &&
           (types[type].kind != KIND_INTEGER || fabs(number->real) < 0x1p53);
}

static bool succeeded(ferry_status status)
{
    OWNED_OBJECT none = conclude(status);
    return none != NULL;
}

static ferry_status fill_part(ferry_site site, ferry_array *out, __typeof__(ferry_real_part) *part_of,
                              double value)
{
    ferry_array *part;
    ferry_status status = part_of(&part, out);
    status = status == FERRY_OK ? ferry_fill_at(site, part, value) : status;
    ferry_release(part);
    return status;
}

/* The library's scalars are doubles. Any other number is put together on the device, so that it is no upload.
 */
static bool fill(const call_scope *scope, array_object *out, const operand *number)
{
    ferry_site site = scope->site;
    if (!fits(number, out->type))
        return PyErr_Format(PyExc_OverflowError, "the integer is out of bounds for %s",
                            types[out->type].name);
    if (out->type == BOOL_TYPE)
        return succeeded(ferry_fill_at(site, out->array, number->real != 0 || number->imaginary != 0));
    if (number->kind == KIND_COMPLEX && types[out->type].kind != KIND_COMPLEX)
        return PyErr_Format(PyExc_TypeError, "an array of %s cannot hold a complex number",
                            types[out->type].name);
    if (is_one_double(number, out->type) || number->kind == KIND_REAL)
        return succeeded(ferry_fill_at(
            site, out->array, types[out->type].kind == KIND_INTEGER ? trunc(number->real) : number->real));
    if (number->kind == KIND_COMPLEX)
        return succeeded(fill_part(site, out->array, ferry_real_part, number->real)) &&
               succeeded(fill_part(site, out->array, ferry_imaginary_part, number->imaginary));
    uint64_t low = number->integer % 2048, high = number->integer - low; /* a double holds the 53 high bits */
    return succeeded(ferry_fill_at(site, out->array,
                                   types[out->type].is_signed ? (double)(int64_t)high : (double)high)) &&
           succeeded(ferry_binary_scalar_at(site, out->array, FERRY_ADD, out->array, (double)low));
}

static bool convert(const call_scope *scope, array_object *out, const array_object *in)
{
    return succeeded(out->type == BOOL_TYPE && in->type != BOOL_TYPE
                         ? ferry_binary_scalar_at(scope->site, out->array, FERRY_NOT_EQUAL, in->array, 0)
                         : ferry_convert_at(scope->site, out->array, in->array));
}

/* Make an operand an array of `type`. `*made` gets the temporary, if that takes one. */
static bool make_array(const call_scope *scope, operand *given, type_code type, array_object **made)
{
    const array_object *array = given->array;
    if (array && (array->type == type || (array->type == BOOL_TYPE && type == FERRY_U8)))
        return true;
    *made = array ? array_counted_like(array_empty(scope, type, ferry_array_ndim(array->array),
                                                   ferry_array_shape(array->array)),
                                       array)
                  : array_empty(scope, type, 0, NULL);
    if (!*made || !(array ? convert(scope, *made, array) : fill(scope, *made, given)))
        return false;
    given->array = *made;
    return true;
}

/* The same, but a number that a double holds stays one. */
static bool prepare(const call_scope *scope, operand *given, type_code type, array_object **made)
{
    return (!given->array && is_one_double(given, type) && fits(given, type)) ||
           make_array(scope, given, type, made);
}

static bool refuse_shapes(const char *format, array_object *a, array_object *b)
{
    OWNED_OBJECT first = PyObject_GetAttrString((PyObject *)a, "shape");
    OWNED_OBJECT second = first ? PyObject_GetAttrString((PyObject *)b, "shape") : NULL;
    return second && PyErr_Format(PyExc_ValueError, format, first, second);
}

/* The extent of the axis that is `back` from the last, or 1 if there is none. */
static int64_t extent_from_end(const array_object *a, int back)
{
    int ndim = ferry_array_ndim(a->array);
    return back < ndim ? ferry_array_shape(a->array)[ndim - 1 - back] : 1;
}

/* A new array with the shape to which `count` inputs broadcast. It is counted if one of them is. */
static array_object *make_result(const call_scope *scope, type_code type, array_object *const *inputs,
                                 int count)
{
    int ndim = 0;
    for (int i = 0; i < count; i++)
        ndim = ferry_array_ndim(inputs[i]->array) > ndim ? ferry_array_ndim(inputs[i]->array) : ndim;
    int64_t shape[MAX_AXES];
    for (int back = 0; back < ndim; back++) {
        array_object *longest = inputs[0];
        for (int i = 1; i < count; i++) {
            int64_t so_far = extent_from_end(longest, back), own = extent_from_end(inputs[i], back);
            if (so_far != own && so_far != 1 && own != 1) {
                refuse_shapes("the shapes %R and %R do not broadcast together", longest, inputs[i]);
                return NULL;
            }
            longest = so_far == 1 ? inputs[i] : longest;
        }
        shape[ndim - 1 - back] = extent_from_end(longest, back);
    }
    array_object *result = array_empty(scope, type, ndim, shape);
    for (int i = 0; i < count; i++)
        if (ferry_array_ndim(inputs[i]->array) == ndim)
            result = array_counted_like(result, inputs[i]);
    return result;
}

static bool can_write(array_object *out, array_object *in)
{
    if (out->is_read_only)
        return PyErr_Format(PyExc_ValueError,
                            "a broadcast view, or the .imag of a real array, is only for reading");
    for (int d = 0; d < ferry_array_ndim(out->array); d++)
        if (ferry_array_strides(out->array)[d] == 0 && ferry_array_shape(out->array)[d] > 1)
            return PyErr_Format(PyExc_ValueError, "a broadcast view is only for reading");
    for (int back = 0; in && back < ferry_array_ndim(in->array); back++)
        if (extent_from_end(in, back) != 1 && extent_from_end(in, back) != extent_from_end(out, back))
            return refuse_shapes("the shape %R does not broadcast to %R", in, out);
    return true;
}

static bool is_comparison(ferry_function function)
{
    return function >= FERRY_EQUAL && function <= FERRY_GREATER_EQUAL;
}

static bool gives_mask(ferry_function function)
{
    return is_comparison(function) || function == FERRY_NOT || function == FERRY_IS_FINITE ||
           (function >= FERRY_IS_NAN && function <= FERRY_SIGN_BIT);
}

/* The type to compute in, where the operands' own is bool or an integer. It may change the function. */
static type_code type_for_integers(ferry_function *function, type_code type)
{
    switch (*function) {
    case FERRY_FLOOR:
    case FERRY_CEIL:
    case FERRY_ROUND:
    case FERRY_TRUNC: *function = FERRY_CONJUGATE; return type;
    case FERRY_ADD: *function = type == BOOL_TYPE ? FERRY_OR : FERRY_ADD; return type;
    case FERRY_DIVIDE: return FERRY_F64;
    case FERRY_MULTIPLY:
    case FERRY_ABS:
    case FERRY_CONJUGATE:
    case FERRY_NOT: return type;
    case FERRY_SUBTRACT:
    case FERRY_NEGATE:
    case FERRY_POWER:
    case FERRY_SIGN: return type == BOOL_TYPE ? FERRY_I32 : type;
    default:
        if (*function >= FERRY_FLOOR_DIVIDE)
            return type == BOOL_TYPE ? FERRY_I32 : type;
        return *function <= FERRY_XOR ? type : FERRY_F64;
    }
}

static ferry_status launch(ferry_site site, ferry_function function, ferry_array *out, const operand *a,
                           const operand *b)
{
    if (!b)
        return ferry_unary_at(site, out, function, a->array->array);
    if (a->array && b->array)
        return ferry_binary_at(site, out, function, a->array->array, b->array->array);
    if (a->array && function == FERRY_POWER && b->real == 2)
        return ferry_binary_at(site, out, FERRY_MULTIPLY, a->array->array, a->array->array);
    return a->array ? ferry_binary_scalar_at(site, out, function, a->array->array, b->real)
                    : ferry_scalar_binary_at(site, out, function, a->real, b->array->array);
}

static bool compute(const call_scope *scope, ferry_function function, array_object *out, const operand *a,
                    const operand *b)
{
    ferry_status status = UNLOCKED_IF_LARGE(out, launch(scope->site, function, out->array, a, b));
    if (status == FERRY_ERR_ARGUMENT && strstr(ferry_last_error(), "does not take"))
        return PyErr_Format(PyExc_TypeError, "%s", ferry_last_error());
    return succeeded(status);
}

/* Integers are compared by their values, whatever their types: x < 300 is true of every uint8. */
static void compare_by_value(operand *number, type_code array_type)
{
    if (number->array || number->kind != KIND_INTEGER || types[array_type].kind > KIND_INTEGER)
        return;
    number->type = NO_TYPE;
    if (!fits(number, type_with(array_type, number)))
        *number = (operand){.type = NO_TYPE, .kind = KIND_REAL, .real = copysign(INFINITY, number->real)};
}

static bool have_types(const operand *a, const operand *b, type_code one, type_code other)
{
    return (a->type == one && b->type == other) || (a->type == other && b->type == one);
}

static bool find_working_type(type_code *out, ferry_function *function, const operand *a, const operand *b)
{
    if (!find_common_type(out, a, b))
        return false;
    if (types[*out].kind >= KIND_REAL)
        return true;
    if (*function == FERRY_POWER && !b->array && b->real < 0)
        return PyErr_Format(PyExc_ValueError, "integers have no negative powers: make one side a float");
    *out = type_for_integers(function, *out);
    return true;
}

PyObject *array_apply(ferry_function function, array_object *out, PyObject *a, PyObject *b)
{
    operand first, second = {.type = NO_TYPE};
    if (!read_operand(&first, a) || (b && !read_operand(&second, b)) || (!first.array && !second.array))
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_NotImplemented);
    array_object *one = first.array ? first.array : second.array,
                 *other = second.array ? second.array : first.array;
    if (recorded_operands && b && one == other && !is_comparison(function))
        note_pair(a, b);
    if (is_comparison(function)) {
        compare_by_value(&first, one->type);
        compare_by_value(&second, one->type);
        if (have_types(&first, &second, FERRY_I64, FERRY_U64))
            return PyObject_CallMethod(a, "_compare_across_signs", "iO", (int)function, b);
    }
    type_code type;
    if (!find_working_type(&type, &function, &first, &second))
        return NULL;
    type_code real_type = types[type].bits <= 24 ? FERRY_F32 : FERRY_F64;
    type_code result_type = gives_mask(function)                                        ? BOOL_TYPE
                            : function == FERRY_ABS && types[type].kind == KIND_COMPLEX ? real_type
                                                                                        : type;
    if (out && types[result_type].kind > types[out->type].kind)
        return PyErr_Format(PyExc_TypeError, "an array of %s cannot hold a result of %s",
                            types[out->type].name, types[result_type].name);

    CALL_SCOPE scope = {0};
    if ((out && !can_write(out, other)) || !call_begin(&scope, one->context, ferry_array_context(one->array)))
        return NULL;
    OWNED_ARRAY result = out && out->type == result_type
                             ? (array_object *)Py_NewRef((PyObject *)out)
                             : make_result(&scope, result_type, (array_object *[]){one, other}, 2);
    OWNED_ARRAY first_made = NULL;
    OWNED_ARRAY second_made = NULL;
    if (!result || !prepare(&scope, &first, type, &first_made) ||
        (b && !prepare(&scope, &second, type, &second_made)) ||
        !compute(&scope, function, result, &first, b ? &second : NULL) ||
        (out && result != out && !convert(&scope, out, result)))
        return NULL;
    return Py_NewRef((PyObject *)(out ? out : result));
}

/* `x[1:] += 1` ends by assigning a view to itself. */
static bool are_same_view(const array_object *a, const array_object *b)
{
    size_t bytes = (size_t)ferry_array_ndim(a->array) * sizeof(int64_t);
    return a->type == b->type && a->context == b->context &&
           ferry_array_ndim(a->array) == ferry_array_ndim(b->array) &&
           memcmp(ferry_array_shape(a->array), ferry_array_shape(b->array), bytes) == 0 &&
           memcmp(ferry_array_strides(a->array), ferry_array_strides(b->array), bytes) == 0 &&
           ferry_array_data(a->array) == ferry_array_data(b->array);
}

bool array_assign(array_object *out, PyObject *value)
{
    operand given;
    if (!read_operand(&given, value))
        return !PyErr_Occurred() && PyErr_Format(PyExc_TypeError, "an array cannot hold %R", value);
    /* This also stops each function of ferry.xp that would copy a counted view into an ordinary result. */
    if (given.array && array_is_counted(given.array) && !array_is_counted(out))
        return PyErr_Format(
            PyExc_ValueError,
            "this would copy a counted view into an array that is not counted, whose other rows would stay "
            "unset: use ferry.particles, or slice the whole array by int(count)");
    if (given.array && types[given.array->type].kind == KIND_COMPLEX &&
        types[out->type].kind != KIND_COMPLEX && out->type != BOOL_TYPE)
        return PyErr_Format(PyExc_TypeError,
                            "an array of %s cannot hold complex numbers: take their .real, or abs()",
                            types[out->type].name);
    CALL_SCOPE scope = {0};
    if (!can_write(out, given.array) || !call_begin(&scope, out->context, ferry_array_context(out->array)))
        return false;
    return given.array ? are_same_view(out, given.array) || convert(&scope, out, given.array)
                       : fill(&scope, out, &given);
}

/* apply(function, a) or apply(function, a, b) */
FUNCTION(apply)
{
    int function;
    PyObject *a, *b = NULL;
    PARSE("iO|O", &function, &a, &b);
    PyObject *result = array_apply((ferry_function)function, NULL, a, b);
    if (result != Py_NotImplemented)
        return result;
    Py_DECREF(result);
    return PyErr_Format(
        PyExc_TypeError,
        "the arguments must be Ferry's arrays or numbers, and one an array: asarray uploads others");
}

/* where(mask, a, b) */
FUNCTION(where)
{
    PyObject *objects[2];
    operand mask = {0}, a, b;
    PARSE("O!OO", array_base_type, &mask.array, &objects[0], &objects[1]);
    note_operand((PyObject *)mask.array);
    if (!read_operand(&a, objects[0]) || !read_operand(&b, objects[1]))
        return PyErr_Occurred()
                   ? NULL
                   : PyErr_Format(PyExc_TypeError, "where chooses between Ferry's arrays or numbers");
    type_code type;
    if (!find_common_type(&type, &a, &b))
        return NULL;
    CALL_SCOPE scope = {0};
    OWNED_ARRAY mask_made = NULL;
    OWNED_ARRAY a_made = NULL;
    OWNED_ARRAY b_made = NULL;
    if (!call_begin(&scope, mask.array->context, ferry_array_context(mask.array->array)) ||
        !make_array(&scope, &mask, BOOL_TYPE, &mask_made) || !make_array(&scope, &a, type, &a_made) ||
        !make_array(&scope, &b, type, &b_made))
        return NULL;
    OWNED_ARRAY out = make_result(&scope, type, (array_object *[]){mask.array, a.array, b.array}, 3);
    bool is_done =
        out && succeeded(UNLOCKED_IF_LARGE(out, ferry_where_at(scope.site, out->array, mask.array->array,
                                                               a.array->array, b.array->array)));
    return is_done ? Py_NewRef((PyObject *)out) : NULL;
}

/* promote(type, other): the type that an array of `type` gives with an array, or with a number. */
FUNCTION(promote)
{
    type_code type;
    PyObject *object;
    operand other;
    PARSE("iO", &type, &object);
    if (!read_operand(&other, object))
        return PyErr_Occurred() ? NULL
                                : PyErr_Format(PyExc_TypeError,
                                               "%R is neither one of Ferry's arrays nor a number", object);
    return find_common_type(&type, &(operand){.type = type}, &other) ? PyLong_FromLong(type) : NULL;
}

FUNCTION(promote_types)
{
    type_code a, b;
    PARSE("ii", &a, &b);
    return PyLong_FromLong(promoted_type(a, b));
}

PyMethodDef elementwise_methods[] = {
    METHOD(apply), METHOD(where), METHOD(promote), METHOD(promote_types), {0}};
