/* The Python extension's regions, NVTX ranges and timed regions. Region is a C type, so that a disabled
 * region runs no Python code. A Region has no per-call state, and is created once for each name and tag. */
#include "module.h"

typedef struct {
    PyObject ob_base;
    ferry_region handle;
    PyObject *key;      /* in `regions` */
    PyObject *bound[2]; /* __enter__ and __exit__ */
} region_object;

/* A descriptor that replaces Region.__enter__ or Region.__exit__ and caches the bound method. `with` would
 * otherwise bind both methods at every use, which costs more than the rest of the region. */
typedef struct {
    PyObject ob_base;
    PyObject *method;
    int index;
} binder_object;

static PyObject *region_type, *regions; /* `regions` is a dict of Regions, keyed by name or by (name, tag) */

static PyObject *enter(PyObject *self, __attribute__((unused)) PyObject *nothing)
{
    return scope_enter(self, ((region_object *)self)->handle) ? Py_NewRef(self) : NULL;
}

static PyObject *leave(PyObject *self, PyObject *const *exception, Py_ssize_t count)
{
    (void)exception, (void)count;
    return scope_leave(self, ((region_object *)self)->handle);
}

/* A handle holds for one process, so a pickle has the name and tag. */
static PyObject *reduce(PyObject *self, __attribute__((unused)) PyObject *nothing)
{
    PyObject *key = ((region_object *)self)->key, *module = PyImport_ImportModule("ferry._ferry");
    PyObject *function = module ? PyObject_GetAttrString(module, "region") : NULL;
    Py_XDECREF(module);
    return function ? Py_BuildValue(PyTuple_Check(key) ? "NO" : "N(O)", function, key) : NULL;
}

static PyObject *bind_once(PyObject *self, PyObject *instance, __attribute__((unused)) PyObject *type)
{
    binder_object *binder = (binder_object *)self;
    if (!instance || Py_TYPE(instance) != (PyTypeObject *)region_type)
        return Py_NewRef(binder->method);
    PyObject **bound = &((region_object *)instance)->bound[binder->index];
    if (!*bound) /* this makes a reference cycle, which is harmless: a Region is never freed */
        *bound = PyObject_CallMethod(binder->method, "__get__", "O", instance);
    return Py_XNewRef(*bound);
}

static bool install_binder(PyObject *binder_type, const char *name, int index)
{
    OWNED_OBJECT made = PyType_GenericAlloc((PyTypeObject *)binder_type, 0);
    binder_object *binder = (binder_object *)made;
    if (!binder || !(binder->method = PyObject_GetAttrString(region_type, name)))
        return false;
    binder->index = index;
    return PyObject_SetAttrString(region_type, name, made) == 0;
}

static bool install_binders(void)
{
    static PyType_Slot slots[] = {{Py_tp_descr_get, __extension__(void *) bind_once}, {0}};
    static PyType_Spec spec = {"ferry._Binder", sizeof(binder_object), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    OWNED_OBJECT type = PyType_FromSpec(&spec);
    return type && install_binder(type, "__enter__", 0) && install_binder(type, "__exit__", 1);
}

static PyObject *decorate(PyObject *self, PyObject *arguments, __attribute__((unused)) PyObject *keywords)
{
    PyObject *function;
    PARSE("O", &function);
    return call_python(&support_module, "run_inside", self, function);
}

static PyObject *get_handle(PyObject *self, __attribute__((unused)) void *closure)
{
    return PyLong_FromLong(((region_object *)self)->handle);
}

static PyObject *make_region(PyObject *key, PyObject *name, PyObject *tag)
{
    ferry_site site;
    const char *name_text, *tag_text = "app";
    if (!find_site(&site) || !PyArg_Parse(name, "s:region", &name_text) ||
        (tag && !PyArg_Parse(tag, "s:region", &tag_text)))
        return NULL;
    ferry_region handle = ferry_region_register_at(site, name_text, tag_text);
    if (!handle)
        return conclude(FERRY_ERR_ARGUMENT);
    OWNED_OBJECT made = PyType_GenericAlloc((PyTypeObject *)region_type, 0);
    if (!made)
        return NULL;
    ((region_object *)made)->handle = handle;
    ((region_object *)made)->key = Py_NewRef(key);
    return PyDict_SetItem(regions, key, made) == 0 ? Py_NewRef(made) : NULL;
}

static PyObject *region(__attribute__((unused)) PyObject *module, PyObject *const *arguments,
                        Py_ssize_t count, PyObject *keywords)
{
    bool names_tag = keywords && PyTuple_Size(keywords) == 1 &&
                     PyUnicode_CompareWithASCIIString(PyTuple_GetItem(keywords, 0), "tag") == 0;
    if (keywords ? !names_tag || count != 1 : count < 1 || count > 2)
        return PyErr_Format(PyExc_TypeError, "call it as region(name) or region(name, tag)");
    PyObject *tag = count == 2 || keywords ? arguments[1] : NULL;
    PyObject *key = tag ? PyTuple_Pack(2, arguments[0], tag) : Py_NewRef(arguments[0]);
    if (!key)
        return NULL;
    PyObject *known = Py_XNewRef(PyDict_GetItemWithError(regions, key));
    if (!known && !PyErr_Occurred())
        known = make_region(key, arguments[0], tag);
    Py_DECREF(key);
    return known;
}

FUNCTION(pop)
{
    PARSE("");
    return conclude(ferry_region_pop());
}

FUNCTION(end)
{
    int handle;
    PARSE("i", &handle);
    return conclude(ferry_region_end(handle));
}

FUNCTION(nvtx_push)
{
    const char *name;
    unsigned color;
    PARSE("sI", &name, &color);
    ferry_nvtx_push(name, color);
    Py_RETURN_NONE;
}

FUNCTION(nvtx_pop)
{
    PARSE("");
    ferry_nvtx_pop();
    Py_RETURN_NONE;
}

/* Python holds a ferry_site and a running ferry_timing as bytes objects. This fills a struct from one. */
static bool read_struct(void *out, size_t size, PyObject *bytes)
{
    if ((size_t)PyBytes_Size(bytes) != size) {
        PyErr_Format(PyExc_ValueError, "the struct needs %zu bytes", size);
        return false;
    }
    memcpy(out, PyBytes_AsString(bytes), size);
    return true;
}

FUNCTION(timed_begin)
{
    PyObject *site_bytes;
    ferry_site site;
    ferry_context *ctx;
    const char *name;
    ferry_timing timing;
    PARSE("SO&s", &site_bytes, as_context, &ctx, &name);
    if (!read_struct(&site, sizeof site, site_bytes))
        return NULL;
    ferry_status status = WITHOUT_GIL(ferry_timed_region_begin_at(site, &timing, ctx, name, 0));
    return status == FERRY_OK ? PyBytes_FromStringAndSize((const char *)&timing, sizeof timing)
                              : conclude(status);
}

FUNCTION(timed_end)
{
    PyObject *bytes;
    ferry_timing timing;
    PARSE("S", &bytes);
    if (!read_struct(&timing, sizeof timing, bytes))
        return NULL;
    ferry_status status = WITHOUT_GIL(ferry_timed_region_end(&timing));
    return status == FERRY_OK ? Py_BuildValue("dN", timing.elapsed, PyBool_FromLong(timing.synced))
                              : conclude(status);
}

#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))

int add_regions(PyObject *module)
{
    static PyMethodDef own_methods[] = {{"__enter__", enter, METH_NOARGS, NULL},
                                        {"__exit__", AS_METHOD(leave), METH_FASTCALL, NULL},
                                        {"__reduce__", reduce, METH_NOARGS, NULL},
                                        {0}};
    static PyGetSetDef attributes[] = {{"handle", get_handle}, {0}};
    static PyType_Slot slots[] = {{Py_tp_methods, own_methods},
                                  {Py_tp_getset, attributes},
                                  {Py_tp_call, __extension__(void *) decorate},
                                  {0}};
    static PyType_Spec type = {"ferry.Region", sizeof(region_object), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    static PyMethodDef methods[] = {{"region", AS_METHOD(region), METH_FASTCALL | METH_KEYWORDS,
                                     "region(name, /, tag='app')\n--\n\nA region, as a context manager or a "
                                     "decorator. It is timed while its tag is on."},
                                    METHOD(pop),
                                    METHOD(end),
                                    METHOD(nvtx_push),
                                    METHOD(nvtx_pop),
                                    METHOD(timed_begin),
                                    METHOD(timed_end),
                                    {0}};
    regions = PyDict_New();
    region_type = PyType_FromSpec(&type);
    if (!regions || !region_type || !install_binders() ||
        PyModule_AddObjectRef(module, "Region", region_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, methods);
}
