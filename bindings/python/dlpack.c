/* The Python extension's side of DLPack: capsules that hold a tensor, in either direction. */
#include "array.h"

#ifdef HAVE_DLPACK

#include <ferry/dlpack_versioned.h>

typedef struct DLManagedTensorVersioned managed_tensor;

/* Libraries older than DLPack 1.0 exchange the unversioned DLManagedTensor, so the code below wraps either
 * kind of tensor as the other. */
static const char *const capsule_names[] = {"dltensor", "dltensor_versioned"};
static const char *const used_names[] = {"used_dltensor", "used_dltensor_versioned"};

enum { DLPACK_BOOL = 6 }; /* newer than some headers */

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
    array_object *array;
    void *stream;
    int has_version;
    PARSE("O!O&p", array_base_type, &array, as_address, &stream, &has_version);
    if (!find_site(&site))
        return NULL;
    managed_tensor *tensor;
    ferry_status status = ferry_to_dlpack_at(site, &tensor, array->array, stream);
    if (status != FERRY_OK)
        return conclude(status);
    if (array->type == BOOL_TYPE)
        tensor->dl_tensor.dtype.code = DLPACK_BOOL;
    DLManagedTensor *old = has_version ? NULL : malloc(sizeof *old);
    if (old)
        *old = (DLManagedTensor){tensor->dl_tensor, tensor, delete_old_export};
    PyObject *capsule = NULL;
    if (has_version || old)
        capsule = PyCapsule_New(old ? (void *)old : tensor, capsule_names[has_version], delete_unused);
    else
        PyErr_NoMemory();
    if (!capsule) {
        tensor->deleter(tensor);
        free(old);
    }
    return capsule;
}

/* The library takes only memory that it may write, and in which no two elements overlap. So a tensor that is
 * just to be copied is given to it as one line over all of its memory, and `*out` is a view of that line.
 * `*line` owns the tensor, if it is not NULL. */
static ferry_status import_for_reading(ferry_site site, ferry_array **out, ferry_array **line,
                                       ferry_context *ctx, managed_tensor *tensor)
{
    const managed_tensor given = *tensor;
    const DLTensor *view = &given.dl_tensor;
    int64_t lowest = 0, length = 1;
    bool is_empty = false;
    for (int d = 0; view->strides && d < view->ndim; d++) {
        int64_t reach = (view->shape[d] - 1) * view->strides[d];
        lowest += reach < 0 ? reach : 0;
        length += llabs(reach);
        is_empty |= view->shape[d] == 0;
    }
    bool is_strided = view->strides && !is_empty;
    tensor->flags &= ~(uint64_t)DLPACK_FLAG_BITMASK_READ_ONLY;
    if (is_strided) {
        tensor->dl_tensor.data = (char *)view->data + lowest * (view->dtype.bits / 8);
        tensor->dl_tensor.ndim = 1;
        tensor->dl_tensor.shape = &length;
        tensor->dl_tensor.strides = NULL;
    }
    ferry_status status = ferry_from_dlpack_at(site, line, ctx, tensor);
    *tensor = given;
    if (status != FERRY_OK)
        return status;
    const int64_t *strides = is_strided ? view->strides : ferry_array_strides(*line);
    return ferry_strided_view(out, *line, view->ndim, view->shape, strides, is_strided ? -lowest : 0);
}

/* With `may_copy`, a tensor that cannot be shared gives an array that is only for reading. */
FUNCTION(from_dlpack)
{
    ferry_site site;
    ferry_context *ctx;
    PyObject *context, *capsule;
    int may_copy;
    PARSE("OO&Op", &context, as_context, &ctx, &capsule, &may_copy);
    int has_version = PyCapsule_IsValid(capsule, capsule_names[1]);
    void *given = PyCapsule_GetPointer(capsule, capsule_names[has_version]);
    if (!given || !find_site(&site))
        return NULL;
    managed_tensor *tensor = has_version ? given : malloc(sizeof *tensor);
    if (!tensor)
        return PyErr_NoMemory();
    if (!has_version)
        *tensor =
            (managed_tensor){{1, 0}, given, delete_old_import, 0, ((DLManagedTensor *)given)->dl_tensor};
    bool is_bool = tensor->dl_tensor.dtype.code == DLPACK_BOOL;
    ferry_array *array, *line = NULL;
    ferry_status status = ferry_from_dlpack_at(site, &array, ctx, tensor);
    bool is_read_only = status == FERRY_ERR_ARGUMENT && may_copy;
    if (is_read_only)
        status = import_for_reading(site, &array, &line, ctx, tensor);
    if (status == FERRY_OK || line)
        PyCapsule_SetName(capsule, used_names[has_version]);
    else if (!has_version)
        free(tensor);
    ferry_release(line);
    if (status != FERRY_OK)
        return conclude(status);
    array_object *made =
        array_adopt(status, &array, context, is_bool ? BOOL_TYPE : (type_code)ferry_array_dtype(array));
    if (made)
        made->is_read_only = is_read_only;
    return (PyObject *)made;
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

PyMethodDef dlpack_methods[] = {METHOD(to_dlpack), METHOD(from_dlpack), {0}};
