/* The Python extension's functions for contexts, arrays and DLPack. Host buffers arrive as integer addresses,
 * which the Python layer takes from NumPy. */
#include "module.h"

enum { MAX_AXES = 8 };

static int as_address(PyObject *object, void *out)
{
    *(void **)out = PyLong_AsVoidPtr(object);
    return !PyErr_Occurred();
}

FUNCTION(open)
{
    const char *backend;
    ferry_context *ctx;
    PARSE("z", &backend);
    return context_object(UNLOCKED(ferry_open(&ctx, backend)), &ctx);
}

FUNCTION(describe_context)
{
    ferry_context *ctx;
    PARSE("O&", as_context, &ctx);
    return Py_BuildValue("siN", ferry_backend_name(ctx), ferry_device_number(ctx),
                         PyLong_FromVoidPtr(ferry_stream(ctx)));
}

FUNCTION(sync)
{
    ferry_site site;
    ferry_context *ctx;
    PARSE(SITE "O&", SITE_PARTS(site), as_context, &ctx);
    return conclude(UNLOCKED(ferry_sync_at(site, ctx)));
}

/* Create an array: a copy of the host data at the given address, or zeros if the address is 0. */
FUNCTION(make)
{
    ferry_site site;
    ferry_context *ctx;
    int dtype;
    PyObject *extents;
    void *data;
    PARSE(SITE "O&iO!O&", SITE_PARTS(site), as_context, &ctx, &dtype, &PyTuple_Type, &extents, as_address,
          &data);
    int64_t shape[MAX_AXES];
    int ndim = (int)PyTuple_Size(extents);
    for (int d = 0; d < ndim && d < MAX_AXES; d++)
        if ((shape[d] = PyLong_AsLongLong(PyTuple_GetItem(extents, d))) == -1 && PyErr_Occurred())
            return NULL;
    ferry_array *array;
    return array_object(
        UNLOCKED(data ? ferry_from_host_at(site, &array, ctx, (ferry_dtype)dtype, ndim, shape, data)
                      : ferry_zeros_at(site, &array, ctx, (ferry_dtype)dtype, ndim, shape)),
        &array);
}

FUNCTION(describe_array)
{
    ferry_array *array;
    PARSE("O&", as_array, &array);
    if (!array)
        return PyErr_Format(PyExc_TypeError, "an array is needed");
    PyObject *shape = PyTuple_New(ferry_array_ndim(array));
    for (int d = 0; shape && d < ferry_array_ndim(array); d++)
        PyTuple_SetItem(shape, d, PyLong_FromLongLong(ferry_array_shape(array)[d]));
    return Py_BuildValue("iN", (int)ferry_array_dtype(array), shape);
}

FUNCTION(to_host)
{
    ferry_site site;
    void *data;
    ferry_array *array;
    Py_ssize_t bytes;
    PARSE(SITE "O&O&n", SITE_PARTS(site), as_address, &data, as_array, &array, &bytes);
    return conclude(UNLOCKED(ferry_to_host_at(site, data, array, (size_t)bytes)));
}

FUNCTION(axpy)
{
    ferry_site site;
    ferry_array *y, *x;
    double alpha;
    PARSE(SITE "O&dO&", SITE_PARTS(site), as_array, &y, &alpha, as_array, &x);
    return conclude(UNLOCKED(ferry_axpy_at(site, y, alpha, x)));
}

FUNCTION(address)
{
    ferry_array *array;
    PARSE("O&", as_array, &array);
    return PyLong_FromVoidPtr(array);
}

#ifdef HAVE_DLPACK

#include "interop/dlpack.h"

/* Libraries older than DLPack 1.0 exchange the unversioned DLManagedTensor, so the code below wraps either
 * kind of tensor as the other. */
static const char *const capsule_names[] = {"dltensor", "dltensor_versioned"}, *const used_names[] = {
                                                                                   "used_dltensor",
                                                                                   "used_dltensor_versioned"};

static void delete_old_export(DLManagedTensor *old)
{
    managed_tensor *tensor = old->manager_ctx;
    tensor->deleter(tensor);
    free(old);
}

static void delete_old_import(managed_tensor *tensor)
{
    DLManagedTensor *old = tensor->manager_ctx;
    if (old->deleter)
        old->deleter(old);
    free(tensor);
}

static void delete_unused(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, capsule_names[0]))
        delete_old_export(PyCapsule_GetPointer(capsule, capsule_names[0]));
    if (PyCapsule_IsValid(capsule, capsule_names[1])) {
        managed_tensor *tensor = PyCapsule_GetPointer(capsule, capsule_names[1]);
        tensor->deleter(tensor);
    }
}

FUNCTION(to_dlpack)
{
    ferry_site site;
    ferry_array *array;
    void *stream;
    int has_version;
    PARSE(SITE "O&O&p", SITE_PARTS(site), as_array, &array, as_address, &stream, &has_version);
    managed_tensor *tensor;
    ferry_status status = ferry_to_dlpack_at(site, &tensor, array, stream);
    if (status != FERRY_OK)
        return conclude(status);
    DLManagedTensor *old = has_version ? NULL : malloc(sizeof *old);
    if (old)
        *old = (DLManagedTensor){tensor->dl_tensor, tensor, delete_old_export};
    PyObject *capsule = has_version || old ? PyCapsule_New(old ? (void *)old : tensor,
                                                           capsule_names[has_version], delete_unused)
                                           : PyErr_NoMemory();
    if (!capsule) {
        tensor->deleter(tensor);
        free(old);
    }
    return capsule;
}

FUNCTION(from_dlpack)
{
    ferry_site site;
    ferry_context *ctx;
    PyObject *capsule;
    PARSE(SITE "O&O", SITE_PARTS(site), as_context, &ctx, &capsule);
    int has_version = PyCapsule_IsValid(capsule, capsule_names[1]);
    void *given = PyCapsule_GetPointer(capsule, capsule_names[has_version]);
    if (!given)
        return NULL;
    managed_tensor *tensor = has_version ? given : malloc(sizeof *tensor);
    if (!tensor)
        return PyErr_NoMemory();
    if (!has_version)
        *tensor =
            (managed_tensor){{1, 0}, given, delete_old_import, 0, ((DLManagedTensor *)given)->dl_tensor};
    ferry_array *array;
    ferry_status status = ferry_from_dlpack_at(site, &array, ctx, tensor);
    if (status == FERRY_OK)
        PyCapsule_SetName(capsule, used_names[has_version]);
    else if (!has_version)
        free(tensor);
    return array_object(status, &array);
}

#else

FUNCTION(to_dlpack)
{
    (void)arguments;
    return conclude(ferry_to_dlpack(NULL, NULL, NULL));
}

FUNCTION(from_dlpack)
{
    return to_dlpack_function(module, arguments);
}

#endif

PyMethodDef array_methods[] = {
    METHOD(open),           METHOD(describe_context), METHOD(sync), METHOD(make),
    METHOD(describe_array), METHOD(to_host),          METHOD(axpy), METHOD(address),
    METHOD(to_dlpack),      METHOD(from_dlpack),      {0}};
