/* Indexing by integers, slices, None and an ellipsis, which gives a view. ferry/_indexing.py has the keys
 * that copy. */
#include "array.h"

typedef struct {
    int ndim;
    int64_t shape[MAX_AXES], strides[MAX_AXES], offset;
} layout;

static bool is_integer(PyObject *entry)
{
    return PyIndex_Check(entry) && !PyBool_Check(entry) && !is_array(entry) &&
           (PyLong_Check(entry) || !PySequence_Check(entry));
}

static bool add_axis(layout *view, int64_t length, int64_t stride)
{
    if (view->ndim == MAX_AXES)
        return PyErr_Format(PyExc_IndexError, "an array has at most %d dimensions", MAX_AXES);
    view->shape[view->ndim] = length;
    view->strides[view->ndim++] = stride;
    return true;
}

static bool apply_entry(layout *view, PyObject *entry, const ferry_array *array, int axis)
{
    Py_ssize_t length = ferry_array_shape(array)[axis], stride = ferry_array_strides(array)[axis], start,
               stop, step;
    if (PySlice_Check(entry)) {
        if (PySlice_Unpack(entry, &start, &stop, &step) < 0)
            return false;
        Py_ssize_t count = PySlice_AdjustIndices(length, &start, &stop, step);
        view->offset += start * stride;
        return add_axis(view, count, count > 1 ? step * stride : stride);
    }
    Py_ssize_t index = PyNumber_AsSsize_t(entry, PyExc_IndexError);
    if (index == -1 && PyErr_Occurred())
        return false;
    if (index < -length || index >= length)
        return PyErr_Format(PyExc_IndexError, "index %zd is out of bounds for axis %d with size %zd", index,
                            axis, length);
    view->offset += (index < 0 ? index + length : index) * stride;
    return true;
}

static PyObject *entry_of(PyObject *key, Py_ssize_t i)
{
    return PyTuple_Check(key) ? PyTuple_GetItem(key, i) : key;
}

/* The view that a key selects. NULL without an exception, if the key is of another kind. */
static array_object *select_view(array_object *self, PyObject *key)
{
    Py_ssize_t count = PyTuple_Check(key) ? PyTuple_Size(key) : 1, indices = 0, ellipses = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *entry = entry_of(key, i);
        ellipses += entry == Py_Ellipsis;
        if (PySlice_Check(entry) || is_integer(entry))
            indices++;
        else if (entry != Py_Ellipsis && entry != Py_None)
            return NULL;
    }
    int ndim = ferry_array_ndim(self->array), axis = 0;
    if (ellipses > 1)
        return (array_object *)PyErr_Format(PyExc_IndexError, "a key has at most one ellipsis");
    if (indices > ndim)
        return (array_object *)PyErr_Format(PyExc_IndexError,
                                            "too many indices for an array of %d dimensions", ndim);
    layout view = {0};
    bool is_valid = true;
    for (Py_ssize_t i = 0; is_valid && i < count + !ellipses; i++) {
        PyObject *entry = i < count ? entry_of(key, i) : Py_Ellipsis;
        if (entry == Py_None)
            is_valid = add_axis(&view, 1, 1);
        else if (entry != Py_Ellipsis)
            is_valid = apply_entry(&view, entry, self->array, axis++);
        for (Py_ssize_t k = 0; is_valid && entry == Py_Ellipsis && k < ndim - indices; k++, axis++)
            is_valid =
                add_axis(&view, ferry_array_shape(self->array)[axis], ferry_array_strides(self->array)[axis]);
    }
    if (!is_valid)
        return NULL;
    ferry_array *made;
    ferry_status status =
        ferry_strided_view(&made, self->array, view.ndim, view.shape, view.strides, view.offset);
    return array_adopt_view(status, &made, self);
}

PyObject *array_get_item(PyObject *self, PyObject *key)
{
    array_object *view = select_view((array_object *)self, key);
    return view || PyErr_Occurred() ? (PyObject *)view : PyObject_CallMethod(self, "_take", "(O)", key);
}

int array_set_item(PyObject *self, PyObject *key, PyObject *value)
{
    if (!value) {
        PyErr_SetString(PyExc_TypeError, "an array's elements cannot be deleted");
        return -1;
    }
    OWNED_ARRAY view = select_view((array_object *)self, key);
    if (view && (is_array(value) || !PySequence_Check(value)))
        return array_assign(view, value) ? 0 : -1;
    OWNED_OBJECT done = PyErr_Occurred() ? NULL : PyObject_CallMethod(self, "_put", "OO", key, value);
    return done ? 0 : -1;
}
