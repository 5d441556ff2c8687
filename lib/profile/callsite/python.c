/* Reading a thread's Python frames, through the interpreter that is in the process. Ferry links none.
 *
 * Frames can be read only under the interpreter's lock, the GIL. A thread that has released the GIL may hold
 * a library's lock for which the GIL's present owner is waiting, so it must not wait for the GIL without
 * limit.
 */
#include "profile/callsite/python.h"

#include "base/background_thread.h"
#include "base/library_names.h"
#include "base/module.h"
#include "profile/callsite/dwarf.h"

#include <time.h>

typedef struct python_object object;

static struct {
    int (*_IsInitialized)(void); // NOLINT(bugprone-reserved-identifier): these follow "Py"
    void (*_DecRef)(object *);   // NOLINT(bugprone-reserved-identifier)
    object *(*GILState_GetThisThreadState)(void);
    int (*GILState_Check)(void);
    object *(*ThreadState_GetInterpreter)(object *);
    object *(*InterpreterState_Main)(void);
    object *(*InterpreterState_ThreadHead)(object *);
    object *(*ThreadState_Next)(object *);
    long (*Long_AsLong)(object *);
    int (*GILState_Ensure)(void);
    void (*GILState_Release)(int);
    void (*Err_Fetch)(object **, object **, object **);
    void (*Err_Restore)(object *, object *, object *);
    object *(*ThreadState_GetFrame)(object *);
    object *(*Frame_GetBack)(object *);
    object *(*Frame_GetCode)(object *);
    int (*Frame_GetLineNumber)(object *);
    object *(*Object_GetAttrString)(object *, const char *);
    const char *(*Unicode_AsUTF8AndSize)(object *, long *);
} py;

static void find_interpreter(void)
{
#define FIND(name) FIND_SYMBOL(py, RTLD_DEFAULT, "Py", name)
    (void)(FIND(_IsInitialized) && FIND(_DecRef) && FIND(GILState_GetThisThreadState) &&
           FIND(GILState_Check) && FIND(ThreadState_GetInterpreter) && FIND(InterpreterState_ThreadHead) &&
           FIND(ThreadState_Next) && FIND(Long_AsLong) && FIND(GILState_Ensure) && FIND(GILState_Release) &&
           FIND(Err_Fetch) && FIND(Err_Restore) && FIND(ThreadState_GetFrame) && FIND(Frame_GetBack) &&
           FIND(Frame_GetCode) && FIND(Frame_GetLineNumber) && FIND(Object_GetAttrString) &&
           FIND(InterpreterState_Main) && FIND(Unicode_AsUTF8AndSize));
}

static void drop(object *const *reference)
{
    py._DecRef(*reference);
}

static const ferry_site *site_of(bool *may_wrap, object *frame)
{
    SCOPED(drop) object *code = py.Frame_GetCode(frame);
    SCOPED(drop) object *file = py.Object_GetAttrString(code, "co_filename");
    SCOPED(drop) object *function = file ? py.Object_GetAttrString(code, "co_name") : NULL;
    SCOPED(drop) object *start = function ? py.Object_GetAttrString(code, "co_firstlineno") : NULL;
    int line = py.Frame_GetLineNumber(frame);
    *may_wrap = start && line - py.Long_AsLong(start) <= MAX_WRAPPER_LINES;
    return site_intern((ferry_site){.file = file ? py.Unicode_AsUTF8AndSize(file, NULL) : NULL,
                                    .function = function ? py.Unicode_AsUTF8AndSize(function, NULL) : NULL,
                                    .line = line});
}

/* Under the GIL. An exception that is being raised is set aside meanwhile. */
static void add_frames(call_stack *stack, object *thread)
{
    object *type, *value, *traceback, *frame;
    const ferry_site *innermost = NULL;
    py.Err_Fetch(&type, &value, &traceback);
    for (frame = py.ThreadState_GetFrame(thread); frame;) {
        SCOPED(drop) object *held = frame;
        bool may_wrap;
        const ferry_site *site = site_of(&may_wrap, frame);
        if (!is_library_name(NAME_OF_SCRIPT, site->file))
            call_stack_add(stack, site, may_wrap);
        innermost = innermost ? innermost : site;
        frame = py.Frame_GetBack(held);
    }
    drop(&frame);
    if (stack->count == 0 && innermost)
        call_stack_add(stack, innermost, false);
    py.Err_Restore(type, value, traceback);
}

/** Another thread takes the GIL and reads the frames of a thread that waits for it, but only for a while. */
static struct {
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    enum { READER_IDLE, READER_WAITING, READER_READING, READER_DONE, READER_ABANDONED } state;
    object *thread; /* NULL for the main one */
    call_stack *stack;
} reader = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

/* Under the GIL. The interpreter lists its threads from the newest to the oldest. */
static object *main_thread(void)
{
    object *thread = py.InterpreterState_ThreadHead(py.InterpreterState_Main());
    while (py.ThreadState_Next(thread))
        thread = py.ThreadState_Next(thread);
    return thread;
}

static void *read_for_another_thread(void *unused)
{
    int held = py.GILState_Ensure();
    pthread_mutex_lock(&reader.lock);
    bool is_wanted = reader.state == READER_WAITING;
    reader.state = is_wanted ? READER_READING : READER_IDLE;
    pthread_mutex_unlock(&reader.lock);
    if (is_wanted)
        add_frames(reader.stack, reader.thread ? reader.thread : main_thread());
    pthread_mutex_lock(&reader.lock);
    reader.state = is_wanted ? READER_DONE : reader.state;
    pthread_cond_broadcast(&reader.changed);
    pthread_mutex_unlock(&reader.lock);
    py.GILState_Release(held);
    return unused;
}

static void add_frames_through_reader(call_stack *stack, object *thread)
{
    enum { TIMEOUT_NS = 100000000 }; /* twenty of the intervals at which Python hands the GIL on */
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + TIMEOUT_NS) / 1000000000;
    deadline.tv_nsec = (deadline.tv_nsec + TIMEOUT_NS) % 1000000000;
    pthread_t helper;
    int error = 0;
    pthread_mutex_lock(&reader.lock);
    while (!error && reader.state != READER_IDLE && reader.state != READER_ABANDONED)
        error = pthread_cond_clockwait(&reader.changed, &reader.lock, CLOCK_MONOTONIC, &deadline);
    if (reader.state == READER_IDLE && background_thread_start(&helper, read_for_another_thread) == 0) {
        pthread_detach(helper);
        reader.state = READER_WAITING, reader.thread = thread, reader.stack = stack;
        while (!error && reader.state == READER_WAITING)
            error = pthread_cond_clockwait(&reader.changed, &reader.lock, CLOCK_MONOTONIC, &deadline);
        while (reader.state == READER_READING)
            pthread_cond_wait(&reader.changed, &reader.lock);
        reader.state = reader.state == READER_DONE ? READER_IDLE : READER_ABANDONED;
        pthread_cond_broadcast(&reader.changed);
    }
    pthread_mutex_unlock(&reader.lock);
}

static bool is_only_python_thread(object *thread)
{
    return py.InterpreterState_ThreadHead(py.ThreadState_GetInterpreter(thread)) == thread &&
           !py.ThreadState_Next(thread);
}

void python_add_callers(call_stack *stack)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_interpreter);
    if (!py.Unicode_AsUTF8AndSize || !py._IsInitialized())
        return;
    /* A library's own thread, such as those that copy for JAX, works for the main thread, which mostly waits
     * for it. */
    object *thread = py.GILState_GetThisThreadState();
    if (!thread || (!py.GILState_Check() && !is_only_python_thread(thread))) {
        add_frames_through_reader(stack, thread);
        return;
    }
    int held = py.GILState_Ensure();
    add_frames(stack, thread);
    py.GILState_Release(held);
}
