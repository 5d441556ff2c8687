/* The Python line behind a foreign call, through the stable interface of the interpreter that is in the
 * process. Ferry links none. */
#include "callsite/unwind.h"

#include "base/module.h"

#include <string.h>

typedef struct python_object object;

static struct {
    int (*_IsInitialized)(void); // NOLINT(bugprone-reserved-identifier): these follow "Py"
    void (*_DecRef)(object *);   // NOLINT(bugprone-reserved-identifier)
    object *(*GILState_GetThisThreadState)(void);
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
           FIND(GILState_Ensure) && FIND(GILState_Release) && FIND(Err_Fetch) && FIND(Err_Restore) &&
           FIND(ThreadState_GetFrame) && FIND(Frame_GetBack) && FIND(Frame_GetCode) &&
           FIND(Frame_GetLineNumber) && FIND(Object_GetAttrString) && FIND(Unicode_AsUTF8AndSize));
}

static void drop(object *const *reference)
{
    py._DecRef(*reference);
}

static const ferry_site *site_of(object *frame)
{
    SCOPED(drop) object *code = py.Frame_GetCode(frame);
    SCOPED(drop) object *file = py.Object_GetAttrString(code, "co_filename");
    SCOPED(drop) object *function = file ? py.Object_GetAttrString(code, "co_name") : NULL;
    return site_intern((ferry_site){.file = file ? py.Unicode_AsUTF8AndSize(file, NULL) : NULL,
                                    .function = function ? py.Unicode_AsUTF8AndSize(function, NULL) : NULL,
                                    .line = py.Frame_GetLineNumber(frame)});
}

static const ferry_site *walk(object *frame)
{
    const ferry_site *innermost = NULL;
    while (frame) {
        SCOPED(drop) object *held = frame;
        const ferry_site *site = site_of(frame);
        if (!strstr(site->file, "-packages/") && !strstr(site->file, "/lib/python3") &&
            strncmp(site->file, "<frozen", 7) != 0)
            return site;
        innermost = innermost ? innermost : site;
        frame = py.Frame_GetBack(held);
    }
    return innermost;
}

const ferry_site *python_site(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_interpreter);
    object *thread =
        py.Unicode_AsUTF8AndSize && py._IsInitialized() ? py.GILState_GetThisThreadState() : NULL;
    if (!thread)
        return NULL;
    int held = py.GILState_Ensure();
    object *type, *value, *traceback;
    py.Err_Fetch(&type, &value, &traceback);
    const ferry_site *site = walk(py.ThreadState_GetFrame(thread));
    py.Err_Restore(type, value, traceback);
    py.GILState_Release(held);
    return site;
}
