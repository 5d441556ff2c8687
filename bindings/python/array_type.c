/* The type ArrayBase: its properties, and the slots that lead Python's operators to elementwise.c and
 * indexing.c. */
#include "array.h"

static void dealloc(PyObject *object)
{
    array_object *self = (array_object *)object;
    PyTypeObject *type = Py_TYPE(object);
    ferry_release(self->array);
    Py_XDECREF(self->context);
    (__extension__(freefunc) PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF((PyObject *)type);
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
