/* Opening and closing a Region from a Python frame. ferry/_scopes.py keeps each region with the coroutine or
 * generator that opened it. This file decides when that Python code can be skipped, so that a region that is
 * off stays cheap:
 *
 * - While no suspendable frame holds a scope, an ordinary function's region goes straight to the library.
 * - Otherwise a region that is off is pushed and noted as "pending". If it ends before anything looks at the
 *   thread's stack, the note is dropped. If not, _scopes.py adopts it. */
#include "module.h"

enum { MAX_PENDING = 256 };

typedef struct {
    uint64_t thread;
    PyObject *region; /* borrowed, since a Region is never freed */
    /* NULL once its generator has moved to another thread, and ended the region there. */
    PyFrameObject *frame;
} pending_region;

/* The GIL guards these. A thread's pending regions are the innermost on its stack, outermost first. */
static pending_region pending[MAX_PENDING];
static int pending_count;
static long owned; /* nonzero while _scopes.py has a record of an owned scope */

/* Unlike a pthread_t, this is never reused. */
static uint64_t this_thread(void)
{
    static uint64_t threads;
    static _Thread_local uint64_t number;
    return number ? number : (number = ++threads);
}

static pending_region remove_pending(int i)
{
    pending_region removed = pending[i];
    for (pending_count--; i < pending_count; i++)
        pending[i] = pending[i + 1];
    return removed;
}

bool scopes_settle(PyObject *frame)
{
    if (!owned && pending_count == 0)
        return true;
    OWNED_OBJECT result = call_python(&scopes_module, "settle", frame, NULL);
    return result != NULL;
}

static code_kind kind_of(PyFrameObject *frame)
{
    code_info code;
    return describe_code(&code, frame) ? code.kind : KIND_ERROR;
}

/* A generator that an opener drives is an opener too. */
static code_kind kind_of_suspendable(PyFrameObject *frame)
{
    OWNED_OBJECT caller = PyObject_GetAttr((PyObject *)frame, attribute_names.f_back);
    if (!caller)
        return KIND_ERROR;
    code_kind kind = caller == Py_None ? KIND_ORDINARY : kind_of((PyFrameObject *)caller);
    return kind == KIND_ORDINARY ? KIND_SUSPENDS : kind;
}

static bool is_off(ferry_region handle)
{
    return (uint32_t)handle < FERRY_REGION_LIMIT_ &&
           __atomic_load_n(&ferry_open_regions_.is_off[handle], __ATOMIC_RELAXED);
}

bool scope_enter(PyObject *region, ferry_region handle)
{
    PyFrameObject *frame = PyEval_GetFrame();
    code_kind kind = frame ? kind_of(frame) : KIND_ORDINARY;
    if (kind == KIND_ORDINARY && (!(owned || pending_count) || !frame)) {
        ferry_region_begin(handle);
        return true;
    }
    if (kind == KIND_SUSPENDS)
        kind = kind_of_suspendable(frame);
    if (kind == KIND_ERROR)
        return false;
    if (kind != KIND_OPENER && is_off(handle) && pending_count < MAX_PENDING) {
        Py_INCREF((PyObject *)frame);
        pending[pending_count++] =
            (pending_region){.thread = this_thread(), .region = region, .frame = frame};
        ferry_region_begin(handle);
        return true;
    }
    OWNED_OBJECT result = call_python(&scopes_module, "enter_region", region, (PyObject *)frame);
    return result != NULL;
}

PyObject *scope_leave(PyObject *region, ferry_region handle)
{
    PyFrameObject *frame = owned || pending_count ? PyEval_GetFrame() : NULL;
    if (!frame)
        return conclude(ferry_region_end(handle));
    uint64_t thread = this_thread();
    bool is_innermost = true;
    for (int i = pending_count - 1; i >= 0; i--) {
        bool matches = pending[i].region == region && pending[i].frame == frame;
        if (matches && pending[i].thread == thread && is_innermost) {
            Py_DECREF((PyObject *)remove_pending(i).frame);
            return conclude(ferry_region_end(handle));
        }
        if (matches && pending[i].thread != thread) {
            Py_CLEAR(pending[i].frame);
            Py_RETURN_NONE;
        }
        is_innermost = is_innermost && pending[i].thread != thread;
    }
    return call_python(&scopes_module, "leave_region", region, (PyObject *)frame);
}

/* Hand over the outermost pending region of this thread, or of any, as (region, frame). None if there is
 * none. */
FUNCTION(take_pending)
{
    int of_any_thread;
    PARSE("p", &of_any_thread);
    for (int i = 0; i < pending_count; i++) {
        if (!of_any_thread && pending[i].thread != this_thread())
            continue;
        pending_region first = remove_pending(i);
        return Py_BuildValue("ON", first.region, first.frame ? (PyObject *)first.frame : Py_NewRef(Py_None));
    }
    Py_RETURN_NONE;
}

FUNCTION(track)
{
    int change;
    PARSE("i", &change);
    owned += change;
    Py_RETURN_NONE;
}

FUNCTION(is_on)
{
    int handle;
    PARSE("i", &handle);
    return PyBool_FromLong(!is_off(handle));
}

FUNCTION(is_innermost)
{
    int handle;
    PARSE("i", &handle);
    const uint64_t *top = ferry_open_regions_.top;
    return PyBool_FromLong((ferry_region)(uint32_t)(*top ? *top : top[-1]) == handle);
}

PyMethodDef scope_methods[] = {METHOD(take_pending), METHOD(track), METHOD(is_on), METHOD(is_innermost), {0}};
