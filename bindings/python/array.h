/* The extension's type for arrays. It has what a time step does most often: operators, element-wise functions
 * and slices. The class ferry.Array adds the rest in Python. */
#ifndef BINDINGS_PYTHON_ARRAY_H
#define BINDINGS_PYTHON_ARRAY_H

#include "usage.h"

enum { MAX_AXES = 8 };

/** A ferry_dtype, or BOOL_TYPE: a FERRY_U8 that holds 0 or 1. */
typedef int type_code;
enum { BOOL_TYPE = FERRY_C128 + 1 };

typedef struct {
    PyObject_HEAD ferry_array *array;
    PyObject *context; /* the ferry.Context */
    type_code type;
    bool is_read_only; /* and so are its views */
} array_object;

extern PyTypeObject *array_base_type;

static inline bool is_array(PyObject *object)
{
    return PyObject_TypeCheck(object, array_base_type);
}

static inline void clear_reference(PyObject **object)
{
    Py_XDECREF(*object);
}

static inline void clear_array(array_object **object)
{
    Py_XDECREF((PyObject *)*object);
}

/** Variables that give up their reference at the end of the block. */
#define OWNED_OBJECT __attribute__((cleanup(clear_reference))) PyObject *
#define OWNED_ARRAY __attribute__((cleanup(clear_array))) array_object *

/** On the host an operation on a large array takes long, so other threads may run meanwhile. */
#define UNLOCKED_IF_LARGE(object, call) \
    (ferry_array_size((object)->array) < 1 << 15 ? (call) : UNLOCKED(call))

/* A function below that returns NULL or false has set an exception. */

/** Wrap `*made`, which a call that returned `status` has created. The wrapper owns it. */
array_object *array_adopt(ferry_status status, ferry_array *const *made, PyObject *context, type_code type);

/** array_adopt for a view of `base`. */
array_object *array_adopt_view(ferry_status status, ferry_array *const *made, array_object *base);

/** What the library's calls for one Python operation share: its line, and the lock of its context. */
typedef struct {
    ferry_site site;
    PyObject *context, *lock;
    ferry_context *ctx;
} call_scope;

bool call_begin(call_scope *scope, PyObject *context, ferry_context *ctx);
void call_end(call_scope *scope);
#define CALL_SCOPE __attribute__((cleanup(call_end))) call_scope

/** A new array from the pool. */
array_object *array_empty(const call_scope *scope, type_code type, int ndim, const int64_t *shape);

bool array_is_counted(const array_object *a);

/** Give a new result the count of `source`, if that is a counted view with the same rows. Takes over
 * `result`, which may be NULL. */
array_object *array_counted_like(array_object *result, const array_object *source);

/** Read a tuple of at most MAX_AXES integers. Returns their number, or -1. */
int read_extents(int64_t out[MAX_AXES], PyObject *tuple);

/** function(a, b), with `b` NULL for a function of one input, into `out` or else a new array. At least one
 * input is an array. Gives NotImplemented if the other is no number. */
PyObject *array_apply(ferry_function function, array_object *out, PyObject *a, PyObject *b);

/** out[...] = value, for an array of any type or a number. */
bool array_assign(array_object *out, PyObject *value);

/** The type that two types give together. */
type_code promoted_type(type_code a, type_code b);

PyObject *array_get_item(PyObject *self, PyObject *key);
int array_set_item(PyObject *self, PyObject *key, PyObject *value);

extern PyMethodDef array_type_methods[], elementwise_methods[];
int add_array_type(PyObject *module);

#endif
