/* Macros and declarations shared by the files of the extension module ferry._ferry. The extension is a thin
 * layer over the public C interface: the package's classes, except Region and the base of Array, are written
 * in Python.
 *
 * A file calls only those before it in this list: support.c, scopes.c, sites.c, usage.c, types.c, array.c,
 * elementwise.c, indexing.c, array_type.c. The files dlpack.c, ledger.c, regions.c and numba.c build on
 * those, and module.c gathers them all. */
#ifndef BINDINGS_PYTHON_MODULE_H
#define BINDINGS_PYTHON_MODULE_H

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <ferry/ferry.h>

static inline void clear_reference(PyObject **object)
{
    Py_XDECREF(*object);
}

/** A variable that gives up its reference at the end of the block. */
#define OWNED_OBJECT __attribute__((cleanup(clear_reference))) PyObject *

/* In support.c. */

/** Attribute names that every operation looks up, as interned strings. */
extern struct attribute_names {
    PyObject *f_back, *lock, *acquire, *release;
} attribute_names;
bool intern_attribute_names(void);

/** A Python module of this package, which is imported at its first call. */
typedef struct {
    const char *name;
    PyObject *object;
} package_module;
extern package_module support_module, scopes_module;

/** Call a function of such a module. `second` may be NULL. */
PyObject *call_python(package_module *module, const char *function, PyObject *first, PyObject *second);

/** See _scopes.kind_of. */
typedef enum { KIND_ERROR = -1, KIND_ORDINARY, KIND_SUSPENDS, KIND_OPENER } code_kind;

/** What the extension needs to know of a frame's code. */
typedef struct {
    PyObject *code;              /* a strong reference, so that the address is not reused */
    const char *file, *function; /* as UTF-8 that lasts until exit */
    bool is_own;                 /* it is part of this package */
    bool is_library;             /* see _sites.is_library */
    code_kind kind;
} code_info;

/** False with an exception set. */
bool describe_code(code_info *out, PyFrameObject *frame);

/** Raise the package's error for a status, and return NULL; or for FERRY_OK return None. */
PyObject *conclude(ferry_status status);

/** Make a call that may block with the GIL released, and evaluate to its status. */
#define WITHOUT_GIL(...)                              \
    __extension__({                                   \
        PyThreadState *thread_ = PyEval_SaveThread(); \
        ferry_status status_ = (__VA_ARGS__);         \
        PyEval_RestoreThread(thread_);                \
        status_;                                      \
    })

/** Python holds each Ferry object in a capsule that frees the object. This defines name_object(status,
 *  pointer), which wraps a newly created object and takes ownership, and the "O&" converter as_name, which
 *  maps None to NULL. */
#define DEFINE_HANDLE(name, release)                                                                      \
    static inline void name##_destroy(PyObject *capsule)                                                  \
    {                                                                                                     \
        release(PyCapsule_GetPointer(capsule, "ferry_" #name));                                           \
    }                                                                                                     \
    static inline PyObject *name##_object(ferry_status status, ferry_##name *const *made)                 \
    {                                                                                                     \
        PyObject *capsule =                                                                               \
            status == FERRY_OK ? PyCapsule_New(*made, "ferry_" #name, name##_destroy) : conclude(status); \
        if (!capsule)                                                                                     \
            release(*made);                                                                               \
        return capsule;                                                                                   \
    }                                                                                                     \
    static inline int as_##name(PyObject *object, void *out)                                              \
    {                                                                                                     \
        *(ferry_##name **)out = object == Py_None ? NULL : PyCapsule_GetPointer(object, "ferry_" #name);  \
        return object == Py_None || *(ferry_##name **)out;                                                \
    }

// clang-format off
DEFINE_HANDLE(context, ferry_close)
DEFINE_HANDLE(counter, ferry_counter_free)
// clang-format on

#define FUNCTION(name) \
    static PyObject *name##_function(__attribute__((unused)) PyObject *module, PyObject *arguments)
#define METHOD(name)                               \
    {                                              \
#name, name##_function, METH_VARARGS, NULL \
    }
#define PARSE(...)                                     \
    do {                                               \
        if (!PyArg_ParseTuple(arguments, __VA_ARGS__)) \
            return NULL;                               \
    } while (0)

static inline int as_address(PyObject *object, void *out)
{
    *(void **)out = PyLong_AsVoidPtr(object);
    return !PyErr_Occurred();
}

/** The package's folder, as bytes with a slash at the end. The package sets it when it is imported. */
extern PyObject *package_folder;

/** The line of the nearest caller outside the package. The next call is to see that caller's scopes. Gives
 * false with an exception set. */
bool find_site(ferry_site *out);

/** Leave just the scopes of `frame` and of its callers open. Gives false with an exception set. */
bool scopes_settle(PyObject *frame);

extern PyMethodDef ledger_methods[], scope_methods[], numba_methods[];

/** Region.__enter__ and __exit__, for the running frame. They give false or NULL with an exception set. */
bool scope_enter(PyObject *region, ferry_region handle);
PyObject *scope_leave(PyObject *region, ferry_region handle);

/** Add the type Region and the region, NVTX and timer functions. Returns 0, or -1 with an exception set. */
int add_regions(PyObject *module);

#endif
