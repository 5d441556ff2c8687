/* Element-wise functions and assignment by the array API's rules, where the C library is strict: types are
 * promoted, Python's numbers take the array's precision, and the result is a new array. */
#include "array.h"

#include <float.h>
#include <math.h>
#include <string.h>

/** An array or a number. */
typedef struct {
    array_object *array; /* borrowed */
    type_code type;      /* NO_TYPE for Python's own numbers, which take that of the other operand */
    number_kind kind;
    double real, imaginary;
    uint64_t integer; /* its low 64 bits */
} operand;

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
    if (other->kind == KIND_INTEGER)
        return FERRY_I64;
    return float_type(other->kind, types[type].kind == KIND_REAL ? types[type].bits : DBL_MANT_DIG);
}

static bool is_wide(type_code type)
{
    enum { NARROW_BITS = 16 }; /* the most of any type that arrays lack */
    return type != NO_TYPE && types[type].bits > NARROW_BITS;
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
           (number->real == limit && types[type].bits > DBL_MANT_DIG && low >> (types[type].bits - 1) == 1);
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
    if (out->type == BOOL_TYPE && in->type != BOOL_TYPE)
        return succeeded(ferry_binary_scalar_at(scope->site, out->array, FERRY_NOT_EQUAL, in->array, 0));
    return succeeded(ferry_convert_at(scope->site, out->array, in->array));
}

/* Make an operand an array of `type`. `*made` gets the temporary, if that takes one. */
static bool make_array(const call_scope *scope, operand *given, type_code type, array_object **made)
{
    const array_object *array = given->array;
    if (array && (array->type == type || (array->type == BOOL_TYPE && type == FERRY_U8)))
        return true;
    if (!array) {
        given->array = *made = array_empty(scope, type, 0, NULL);
        return *made && fill(scope, *made, given);
    }
    *made = array_empty(scope, type, ferry_array_ndim(array->array), ferry_array_shape(array->array));
    given->array = *made = array_counted_like(*made, array);
    return *made && convert(scope, *made, array);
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
    if (a->array)
        return ferry_binary_scalar_at(site, out, function, a->array->array, b->real);
    return ferry_scalar_binary_at(site, out, function, a->real, b->array->array);
}

static bool compute(const call_scope *scope, ferry_function function, array_object *out, const operand *a,
                    const operand *b)
{
    ferry_status status = WITHOUT_GIL_IF_LARGE(out, launch(scope->site, function, out->array, a, b));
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

/* The steps are NumPy's: find the type to compute in, broadcast the shapes, convert each operand that has
 * another type, and run one kernel. An `out` of another type than the result gets it through a temporary. */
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
    type_code result_type = gives_mask(function) ? BOOL_TYPE : type;
    if (function == FERRY_ABS && types[type].kind == KIND_COMPLEX)
        result_type = float_type(KIND_REAL, types[type].bits);
    if (out && types[result_type].kind > types[out->type].kind)
        return PyErr_Format(PyExc_TypeError, "an array of %s cannot hold a result of %s",
                            types[out->type].name, types[result_type].name);

    CALL_SCOPE scope = {0};
    if ((out && !can_write(out, other)) || !call_begin(&scope, one->context, ferry_array_context(one->array)))
        return NULL;
    bool is_in_place = out && out->type == result_type;
    OWNED_ARRAY result = is_in_place ? (array_object *)Py_NewRef((PyObject *)out)
                                     : make_result(&scope, result_type, (array_object *[]){one, other}, 2);
    OWNED_ARRAY first_made = NULL;
    OWNED_ARRAY second_made = NULL;
    if (!result || !prepare(&scope, &first, type, &first_made) ||
        (b && !prepare(&scope, &second, type, &second_made)) ||
        !compute(&scope, function, result, &first, b ? &second : NULL) ||
        (out && !is_in_place && !convert(&scope, out, result)))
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
    if (!given.array)
        return fill(&scope, out, &given);
    return are_same_view(out, given.array) || convert(&scope, out, given.array);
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
    bool are_operands = read_operand(&a, objects[0]) && read_operand(&b, objects[1]);
    if (!are_operands && !PyErr_Occurred())
        PyErr_SetString(PyExc_TypeError, "where chooses between Ferry's arrays or numbers");
    type_code type;
    if (!are_operands || !find_common_type(&type, &a, &b))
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
        out && succeeded(WITHOUT_GIL_IF_LARGE(out, ferry_where_at(scope.site, out->array, mask.array->array,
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
    if (read_operand(&other, object))
        return find_common_type(&type, &(operand){.type = type}, &other) ? PyLong_FromLong(type) : NULL;
    if (!PyErr_Occurred())
        PyErr_Format(PyExc_TypeError, "%R is neither one of Ferry's arrays nor a number", object);
    return NULL;
}

FUNCTION(promote_types)
{
    type_code a, b;
    PARSE("ii", &a, &b);
    return PyLong_FromLong(promoted_type(a, b));
}

PyMethodDef elementwise_methods[] = {
    METHOD(apply), METHOD(where), METHOD(promote), METHOD(promote_types), {0}};
