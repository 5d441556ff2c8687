/* The type ArrayBase: making its objects, their properties, their operators and their reductions. */
#include "array.h"

PyTypeObject *array_base_type;

array_object *array_adopt(ferry_status status, ferry_array *const *made, PyObject *context, type_code type)
{
    if (status != FERRY_OK)
        return (array_object *)conclude(status);
    array_object *self = (array_object *)PyType_GenericAlloc((PyTypeObject *)package.array_class, 0);
    if (!self) {
        ferry_release(*made);
        return NULL;
    }
    self->array = *made;
    self->context = Py_NewRef(context);
    self->type = type;
    return self;
}

array_object *array_adopt_view(ferry_status status, ferry_array *const *made, array_object *base)
{
    note_operand((PyObject *)base);
    array_object *view = array_adopt(status, made, base->context, base->type);
    if (view)
        view->is_read_only = base->is_read_only;
    return view;
}

static void dealloc(PyObject *object)
{
    array_object *self = (array_object *)object;
    PyTypeObject *type = Py_TYPE(object);
    ferry_release(self->array);
    Py_XDECREF(self->context);
    (__extension__(freefunc) PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF((PyObject *)type);
}

static bool call_method(PyObject *object, PyObject **name, const char *spelling)
{
    OWNED_OBJECT result = *name || (*name = PyUnicode_InternFromString(spelling))
                              ? PyObject_CallMethodObjArgs(object, *name, NULL)
                              : NULL;
    return result != NULL;
}

bool call_begin(call_scope *scope, PyObject *context, ferry_context *ctx)
{
    static PyObject *attribute, *acquire;
    *scope = (call_scope){.context = context, .ctx = ctx};
    note_call(ctx);
    if (!find_site(&scope->site) || (!attribute && !(attribute = PyUnicode_InternFromString("_lock"))))
        return false;
    scope->lock = PyObject_GetAttr(context, attribute);
    if (scope->lock && !call_method(scope->lock, &acquire, "acquire"))
        Py_CLEAR(scope->lock);
    return scope->lock != NULL;
}

void call_end(call_scope *scope)
{
    static PyObject *release;
    if (!scope->lock)
        return;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    (void)call_method(scope->lock, &release, "release");
    PyErr_Restore(type, value, traceback);
    Py_DECREF(scope->lock);
}

array_object *array_empty(const call_scope *scope, type_code type, int ndim, const int64_t *shape)
{
    ferry_array *made;
    ferry_dtype dtype = type == BOOL_TYPE ? FERRY_U8 : (ferry_dtype)type;
    return array_adopt(ferry_empty_at(scope->site, &made, scope->ctx, dtype, ndim, shape), &made,
                       scope->context, type);
}

bool array_is_counted(const array_object *a)
{
    ferry_array *count;
    bool has_count = ferry_count_of(&count, a->array) != FERRY_OK || count;
    ferry_release(count);
    return has_count;
}

array_object *array_counted_like(array_object *result, const array_object *source)
{
    if (!result || ferry_array_ndim(result->array) == 0 || ferry_array_ndim(source->array) == 0 ||
        ferry_array_shape(result->array)[0] != ferry_array_shape(source->array)[0])
        return result;
    ferry_array *count, *counted;
    ferry_status status = ferry_count_of(&count, source->array);
    if (status == FERRY_OK && !count)
        return result;
    OWNED_ARRAY whole = result;
    status = status == FERRY_OK ? ferry_counted(&counted, whole->array, count) : status;
    ferry_release(count);
    return array_adopt(status, &counted, whole->context, whole->type);
}

int read_extents(int64_t out[MAX_AXES], PyObject *tuple)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count > MAX_AXES)
        PyErr_Format(PyExc_ValueError, "an array has 0 to %d dimensions, not %zd", MAX_AXES, count);
    for (Py_ssize_t d = 0; d < count && !PyErr_Occurred(); d++)
        out[d] = PyLong_AsLongLong(PyTuple_GetItem(tuple, d));
    return PyErr_Occurred() ? -1 : (int)count;
}

static PyObject *tuple_of(const int64_t *extents, int count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int d = 0; tuple && d < count; d++) {
        PyObject *item = PyLong_FromLongLong(extents[d]);
        if (!item || PyTuple_SetItem(tuple, d, item) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* Each call through ctypes asks for it. */
static PyObject *get_address(PyObject *object, __attribute__((unused)) void *none)
{
    ferry_array *array = ((array_object *)object)->array;
    note_operand(object);
    note_call(ferry_array_context(array));
    return PyLong_FromVoidPtr(array);
}

#define GETTER(name, ...)                                                             \
    static PyObject *get_##name(PyObject *object, __attribute__((unused)) void *none) \
    {                                                                                 \
        const array_object *self = (array_object *)object;                            \
        return __VA_ARGS__;                                                           \
    }
// clang-format off
GETTER(shape, tuple_of(ferry_array_shape(self->array), ferry_array_ndim(self->array)))
GETTER(strides, tuple_of(ferry_array_strides(self->array), ferry_array_ndim(self->array)))
GETTER(ndim, PyLong_FromLong(ferry_array_ndim(self->array)))
GETTER(size, PyLong_FromLongLong(ferry_array_size(self->array)))
GETTER(code, PyLong_FromLong(self->type))
GETTER(is_read_only, PyBool_FromLong(self->is_read_only))
GETTER(is_counted, PyBool_FromLong(array_is_counted(self)))
GETTER(context, Py_NewRef(self->context))

static PyGetSetDef properties[] = {
    {"shape", get_shape}, {"ndim", get_ndim}, {"size", get_size}, {"context", get_context},
    {"address", get_address, NULL, "The `ferry_array *`, for a call through ctypes or cffi. It lasts as long as this object."},
    {"_as_parameter_", get_address}, {"_strides", get_strides}, {"_code", get_code},
    {"_is_read_only", get_is_read_only}, {"_is_counted", get_is_counted}, {0}};

/* X(the slot's name, function) */
#define OPERATORS(X) \
    X(add, FERRY_ADD) X(subtract, FERRY_SUBTRACT) X(multiply, FERRY_MULTIPLY) X(true_divide, FERRY_DIVIDE) \
    X(floor_divide, FERRY_FLOOR_DIVIDE) X(remainder, FERRY_REMAINDER) X(and, FERRY_AND) X(or, FERRY_OR) \
    X(xor, FERRY_XOR) X(lshift, FERRY_SHIFT_LEFT) X(rshift, FERRY_SHIFT_RIGHT)
// clang-format on

/* Left to Python, `x == [0, 1]` would be False, and `x * [0, 1]` could repeat the list. */
static PyObject *apply_operator(ferry_function function, array_object *out, PyObject *a, PyObject *b)
{
    PyObject *result = array_apply(function, out, a, b), *other = b;
    if (result != Py_NotImplemented)
        return result;
    if (!is_array(a))
        other = a;
    Py_DECREF(result);
    if ((function == FERRY_EQUAL || function == FERRY_NOT_EQUAL) && (b == Py_None || PyUnicode_Check(b)))
        return PyObject_CallMethod(a, "_filled_mask", "i", function == FERRY_NOT_EQUAL);
    if (PySequence_Check(other) || PyObject_HasAttrString(other, "__dlpack__"))
        return PyErr_Format(PyExc_TypeError,
                            "an operand is one of Ferry's arrays or a number, not %R: asarray uploads others",
                            Py_TYPE(other));
    return Py_NewRef(Py_NotImplemented);
}

#define DEFINE_OPERATOR(name, function)                           \
    static PyObject *name##_operator(PyObject *a, PyObject *b)    \
    {                                                             \
        return apply_operator(function, NULL, a, b);              \
    }                                                             \
    static PyObject *name##_in_place(PyObject *a, PyObject *b)    \
    {                                                             \
        return apply_operator(function, (array_object *)a, a, b); \
    }
OPERATORS(DEFINE_OPERATOR)

static PyObject *power(PyObject *a, PyObject *b, PyObject *modulus)
{
    return modulus == Py_None ? array_apply(FERRY_POWER, NULL, a, b) : Py_NewRef(Py_NotImplemented);
}

static PyObject *power_in_place(PyObject *a, PyObject *b, __attribute__((unused)) PyObject *modulus)
{
    return array_apply(FERRY_POWER, (array_object *)a, a, b);
}

static PyObject *negative(PyObject *a)
{
    return array_apply(FERRY_NEGATE, NULL, a, NULL);
}

static PyObject *absolute(PyObject *a)
{
    return array_apply(FERRY_ABS, NULL, a, NULL);
}

static PyObject *compare(PyObject *a, PyObject *b, int comparison)
{
    static const ferry_function functions[] = {
        [Py_LT] = FERRY_LESS,      [Py_LE] = FERRY_LESS_EQUAL, [Py_EQ] = FERRY_EQUAL,
        [Py_NE] = FERRY_NOT_EQUAL, [Py_GT] = FERRY_GREATER,    [Py_GE] = FERRY_GREATER_EQUAL};
    return apply_operator(functions[comparison], NULL, a, b);
}

#define SLOT(slot, function) {slot, __extension__(void *) function},
#define OPERATOR_SLOTS(name, function) \
    SLOT(Py_nb_##name, name##_operator) SLOT(Py_nb_inplace_##name, name##_in_place)

int add_array_type(PyObject *module)
{
    // clang-format off
    static PyType_Slot slots[] = {
        OPERATORS(OPERATOR_SLOTS) SLOT(Py_nb_power, power) SLOT(Py_nb_inplace_power, power_in_place)
        SLOT(Py_nb_negative, negative) SLOT(Py_nb_absolute, absolute) SLOT(Py_tp_richcompare, compare)
        SLOT(Py_mp_subscript, array_get_item) SLOT(Py_mp_ass_subscript, array_set_item)
        SLOT(Py_tp_dealloc, dealloc) SLOT(Py_tp_getset, properties) {0}};
    // clang-format on
    static PyType_Spec spec = {"ferry._ferry.ArrayBase", sizeof(array_object), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                               slots};
    array_base_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return array_base_type ? PyModule_AddType(module, array_base_type) : -1;
}

/* adopt(context, address, type): an array that owns this `ferry_array *`. */
FUNCTION(adopt)
{
    PyObject *context;
    ferry_array *array;
    type_code type;
    PARSE("OO&i", &context, as_address, &array, &type);
    note_call(ferry_array_context(array));
    return (PyObject *)array_adopt(FERRY_OK, &array, context, type);
}

FUNCTION(empty)
{
    PyObject *context, *extents;
    ferry_context *ctx;
    type_code type;
    PARSE("OO&iO!", &context, as_context, &ctx, &type, &PyTuple_Type, &extents);
    int64_t shape[MAX_AXES];
    int ndim = read_extents(shape, extents);
    CALL_SCOPE scope = {0};
    return ndim >= 0 && call_begin(&scope, context, ctx) ? (PyObject *)array_empty(&scope, type, ndim, shape)
                                                         : NULL;
}

/* counted_like(result, source) */
FUNCTION(counted_like)
{
    array_object *result, *source;
    PARSE("O!O!", array_base_type, &result, array_base_type, &source);
    return (PyObject *)array_counted_like((array_object *)Py_NewRef((PyObject *)result), source);
}

/* view(array, shape, strides, offset) */
FUNCTION(view)
{
    array_object *of;
    PyObject *extents, *distances;
    long long offset;
    PARSE("O!O!O!L", array_base_type, &of, &PyTuple_Type, &extents, &PyTuple_Type, &distances, &offset);
    int64_t shape[MAX_AXES], strides[MAX_AXES] = {0};
    int ndim = read_extents(shape, extents);
    if (ndim < 0 || read_extents(strides, distances) < 0)
        return NULL;
    ferry_array *made;
    return (PyObject *)array_adopt_view(ferry_strided_view(&made, of->array, ndim, shape, strides, offset),
                                        &made, of);
}

/* forbid_writing(array) */
FUNCTION(forbid_writing)
{
    array_object *array;
    PARSE("O!", array_base_type, &array);
    array->is_read_only = true;
    Py_RETURN_NONE;
}

/* reshape(array, shape): a view, or None if there is none. */
FUNCTION(reshape)
{
    array_object *of;
    PyObject *extents;
    PARSE("O!O!", array_base_type, &of, &PyTuple_Type, &extents);
    int64_t shape[MAX_AXES];
    int ndim = read_extents(shape, extents);
    if (ndim < 0)
        return NULL;
    ferry_array *made;
    ferry_status status = ferry_reshape(&made, of->array, ndim, shape);
    return status == FERRY_ERR_ARGUMENT ? Py_NewRef(Py_None)
                                        : (PyObject *)array_adopt_view(status, &made, of);
}

/* reduce(reduction, array, axis, the result's type, its shape) */
FUNCTION(reduce)
{
    int reduction, axis;
    array_object *of;
    type_code type;
    PyObject *extents;
    PARSE("iO!iiO!", &reduction, array_base_type, &of, &axis, &type, &PyTuple_Type, &extents);
    int64_t shape[MAX_AXES];
    int ndim = read_extents(shape, extents);
    CALL_SCOPE scope = {0};
    if (ndim < 0 || !call_begin(&scope, of->context, ferry_array_context(of->array)))
        return NULL;
    note_operand((PyObject *)of);
    OWNED_ARRAY out = array_empty(&scope, type, ndim, shape);
    OWNED_OBJECT done =
        out ? conclude(UNLOCKED_IF_LARGE(
                  of, ferry_reduce_at(scope.site, out->array, (ferry_reduction)reduction, of->array, axis)))
            : NULL;
    return done ? Py_NewRef((PyObject *)out) : NULL;
}

PyMethodDef array_type_methods[] = {
    METHOD(adopt),          METHOD(empty),   METHOD(counted_like), METHOD(view),
    METHOD(forbid_writing), METHOD(reshape), METHOD(reduce),       {0}};
