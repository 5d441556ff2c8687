/* Making contexts and array objects, and what the calls on an array share: the caller's line and the
 * context's lock. */
#include "array.h"

PyTypeObject *array_base_type, *array_class;

array_object *array_adopt(ferry_status status, ferry_array *const *made, PyObject *context, type_code type)
{
    if (status != FERRY_OK)
        return (array_object *)conclude(status);
    array_object *self = (array_object *)PyType_GenericAlloc(array_class, 0);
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

bool call_begin(call_scope *scope, PyObject *context, ferry_context *ctx)
{
    *scope = (call_scope){.context = context, .ctx = ctx};
    note_call(ctx);
    if (!find_site(&scope->site) || !(scope->lock = PyObject_GetAttr(context, attribute_names.lock)))
        return false;
    OWNED_OBJECT acquired = PyObject_CallMethodObjArgs(scope->lock, attribute_names.acquire, NULL);
    if (!acquired)
        Py_CLEAR(scope->lock);
    return scope->lock != NULL;
}

void call_end(call_scope *scope)
{
    if (!scope->lock)
        return;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_XDECREF(PyObject_CallMethodObjArgs(scope->lock, attribute_names.release, NULL));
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
    if (status == FERRY_OK)
        status = ferry_counted(&counted, whole->array, count);
    ferry_release(count);
    return array_adopt(status, &counted, whole->context, whole->type);
}

/* Read a tuple of at most MAX_AXES integers. Returns their number, or -1. */
static int read_extents(int64_t out[MAX_AXES], PyObject *tuple)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count > MAX_AXES)
        PyErr_Format(PyExc_ValueError, "an array has 0 to %d dimensions, not %zd", MAX_AXES, count);
    for (Py_ssize_t d = 0; d < count && !PyErr_Occurred(); d++)
        out[d] = PyLong_AsLongLong(PyTuple_GetItem(tuple, d));
    return PyErr_Occurred() ? -1 : (int)count;
}

FUNCTION(open)
{
    const char *backend;
    ferry_context *ctx;
    PARSE("z", &backend);
    return context_object(WITHOUT_GIL(ferry_open(&ctx, backend)), &ctx);
}

FUNCTION(describe_context)
{
    ferry_context *ctx;
    PARSE("O&", as_context, &ctx);
    return Py_BuildValue("siNN", ferry_backend_name(ctx), ferry_device_number(ctx),
                         PyLong_FromVoidPtr(ferry_stream(ctx)), PyLong_FromVoidPtr(ctx));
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
    if (ndim < 0 || !call_begin(&scope, context, ctx))
        return NULL;
    return (PyObject *)array_empty(&scope, type, ndim, shape);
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
    if (!out)
        return NULL;
    ferry_status status = WITHOUT_GIL_IF_LARGE(
        of, ferry_reduce_at(scope.site, out->array, (ferry_reduction)reduction, of->array, axis));
    return status == FERRY_OK ? Py_NewRef((PyObject *)out) : conclude(status);
}

PyMethodDef array_methods[] = {
    METHOD(open), METHOD(describe_context), METHOD(adopt),   METHOD(empty),  METHOD(counted_like),
    METHOD(view), METHOD(forbid_writing),   METHOD(reshape), METHOD(reduce), {0}};
