/* The extension's type for arrays. It has what a time step does most often: operators, element-wise functions
 * and slices. The class ferry.Array adds the rest in Python. */
#ifndef BINDINGS_PYTHON_ARRAY_H
#define BINDINGS_PYTHON_ARRAY_H

#include "usage.h"

enum { MAX_AXES = 8 };

/** A ferry_dtype, or BOOL_TYPE: a FERRY_U8 that holds 0 or 1. The codes after that are the types that only
 * NumPy's scalars have. */
typedef int type_code;
#define PLUS_ONE(...) +1 // NOLINT(bugprone-macro-parentheses): a term of a sum
enum { NO_TYPE = -1, BOOL_TYPE = FERRY_ELEMENT_TYPES_(PLUS_ONE, 0) };

/** In the order in which one kind promotes to another. */
typedef enum { KIND_BOOL, KIND_INTEGER, KIND_REAL, KIND_COMPLEX } number_kind;

typedef struct {
    char letter; /* NumPy's, for the kind: b, i, u, f or c */
    int bytes;
    number_kind kind;
    int bits; /* of an integer's magnitude, or of a float's significand */
    bool is_signed;
    char name[16];
} type_info;
extern type_info types[];

/** Complete `types`, and give the module those that arrays can have, as TYPES. */
int add_types(PyObject *module);

/** The narrowest real or complex type whose significand has this many bits, or else the widest. */
type_code float_type(number_kind kind, int bits);

/** The type that two types give together. */
type_code promoted_type(type_code a, type_code b);

/** The type of a NumPy scalar, or NO_TYPE for a number without one. False with an exception set. */
bool read_scalar_type(type_code *out, PyObject *object);

typedef struct {
    PyObject_HEAD ferry_array *array;
    PyObject *context; /* the ferry.Context */
    type_code type;
    bool is_read_only; /* and so are its views */
} array_object;

/** The C type ArrayBase, and its subclass ferry.Array, of which every array is an instance. */
extern PyTypeObject *array_base_type, *array_class;

static inline bool is_array(PyObject *object)
{
    return PyObject_TypeCheck(object, array_base_type);
}

static inline void clear_array(array_object **object)
{
    Py_XDECREF((PyObject *)*object);
}

/** OWNED_OBJECT, for an array. */
#define OWNED_ARRAY __attribute__((cleanup(clear_array))) array_object *

/** On the host an operation on a large array takes long, so other threads may run meanwhile. */
#define WITHOUT_GIL_IF_LARGE(object, call) \
    (ferry_array_size((object)->array) < 1 << 15 ? (call) : WITHOUT_GIL(call))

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

/** function(a, b), with `b` NULL for a function of one input, into `out` or else a new array. At least one
 * input is an array. Gives NotImplemented if the other is no number. */
PyObject *array_apply(ferry_function function, array_object *out, PyObject *a, PyObject *b);

/** out[...] = value, for an array of any type or a number. */
bool array_assign(array_object *out, PyObject *value);

PyObject *array_get_item(PyObject *self, PyObject *key);
int array_set_item(PyObject *self, PyObject *key, PyObject *value);

extern PyMethodDef array_methods[], dlpack_methods[], elementwise_methods[];
int add_array_type(PyObject *module);

#endif
