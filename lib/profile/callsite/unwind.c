/* Walking the call stack, and keeping the frames that belong to the user's program. What is known of a return
 * address is cached, and so is the result for a whole list of them. */
#include "profile/callsite/unwind.h"

#include "base/ascii.h"
#include "base/hash_map.h"
#include "base/library_names.h"
#include "base/module.h"
#include "base/text.h"
#include "profile/callsite/demangle.h"
#include "profile/callsite/dwarf.h"
#include "profile/callsite/python.h"

#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <string.h>

enum { MAX_FRAMES = 512 };

typedef enum {
    FRAME_HIDDEN,  /* CUDA's, Ferry's or the C library's */
    FRAME_ENTRY,   /* a function of the CUDA runtime, which may be linked into the program */
    FRAME_PYTHON,  /* the interpreter */
    FRAME_UNKNOWN, /* it has no line; `place.lines` holds its module and symbol */
    FRAME_SOURCE,
} frame_kind;

typedef struct {
    frame_kind kind;
    code_place place;
    /* Of a FRAME_UNKNOWN. */
    bool is_of_runtime;
    uintptr_t offset;                /* in its module */
    const ferry_site *without_lines; /* if it is in the program's own code */
} frame;

/** What a list of return addresses stands for. */
typedef struct {
    call_stack lines;
    const call_stack *interned; /* the same lines, unless Python's are to follow, or there are none */
    const ferry_site *nearest;  /* the nearest module and symbol without a line, or NULL */
    const ferry_site *library;  /* the last such frame before the first line, or NULL */
    const char *stub; /* while they are resolved: the name of the latest frame, if that is a stub of nvcc's */
    bool is_from_python;
} native_callers;

typedef struct {
    int count;
    void **addresses;
} return_list;

typedef struct {
    native_callers callers;
    int count;
    void *addresses[];
} known_list;

mutex unwind_lock = MUTEX_INITIALIZER;
bool keeps_callers;
static HASH_MAP(frame) frames;
static HASH_MAP(known_list) lists;

static frame_kind kind_of_module(const char *file)
{
    if (is_library_name(NAME_OF_MODULE, file))
        return FRAME_HIDDEN;
    return starts_with(file, "python") || starts_with(file, "libpython") ? FRAME_PYTHON : FRAME_UNKNOWN;
}

/* Code that is not the system's, and that a compiler could have described. A library's header has lines,
 * which are left out. */
static const ferry_site *site_without_lines(const code_place *place, const char *path, const char *symbol)
{
    if (place->function || !symbol || (*symbol == '_' && symbol[1] != 'Z') || starts_with(path, "/usr/") ||
        starts_with(path, "/lib") || is_library_name(NAME_OF_INSTALLED, path))
        return NULL;
    return site_intern(
        (ferry_site){.file = place->file ? place->file : basename(path), .function = demangled(symbol)});
}

static frame describe(const char *address)
{
    Dl_info module;
    struct link_map *link = NULL;
    frame found = {.kind = FRAME_HIDDEN};
    if (!dladdr1(address, &module, (void **)&link, RTLD_DL_LINKMAP) || !link)
        return found; /* code made at run time */
    const char *path = *link->l_name ? link->l_name : program_invocation_name, *file = basename(path);
    found.kind = kind_of_module(file);
    if (found.kind != FRAME_UNKNOWN)
        return found;
    bool is_installed = is_library_name(NAME_OF_INSTALLED, path);
    LOCKED(&unwind_lock);
    code_place place = {0};
    if (!is_installed)
        place =
            code_place_of(*link->l_name ? path : "/proc/thread-self/exe", link->l_addr, (uintptr_t)address);
    const char *symbol = place.symbol ? place.symbol : module.dli_sname;
    found.place = place;
    if (place.lines.count > 0)
        found.kind = FRAME_SOURCE;
    else if (is_library_name(NAME_OF_FUNCTION, symbol))
        found.kind = FRAME_HIDDEN;
    else if (symbol && starts_with(symbol, "cuda") && ascii_is_upper(symbol[4]))
        found.kind = FRAME_ENTRY;
    else
        call_stack_add(&found.place.lines,
                       site_intern((ferry_site){.file = file, .function = symbol ? demangled(symbol) : NULL}),
                       false);
    found.is_of_runtime = is_library_name(NAME_OF_RUNTIME, file);
    found.offset = (uintptr_t)address - link->l_addr;
    if (found.kind == FRAME_UNKNOWN && !found.is_of_runtime)
        found.without_lines = site_without_lines(&place, path, symbol);
    return found;
}

static frame find_frame(const char *address)
{
    {
        LOCKED(&unwind_lock);
        const frame *known = HASH_MAP_FIND_NUMBER(&frames, address);
        if (known)
            return *known;
    }
    frame found = describe(address); /* unlocked: dladdr takes the loader's lock */
    LOCKED(&unwind_lock);
    frame *known = HASH_MAP_ADD_NUMBER(&frames, address);
    if (known)
        *known = found;
    return found;
}

/* nvcc launches a kernel through stubs, which a host function of the kernel's own name calls. */
static bool is_part_of_launch(const native_callers *so_far, const ferry_site *site)
{
    if (strstr(site->function, "__device_stub_"))
        return true;
    /* The stub's name has the kernel's, mangled or not. */
    char mangled[128];
    int length = (int)strcspn(site->function, "<(");
    (void)snprintf(mangled, sizeof mangled, "%d%.*s", length, length, site->function);
    const char *plain = so_far->stub ? so_far->stub + strlen("__device_stub_") : NULL;
    return plain && (strstr(plain, mangled) ||
                     (strncmp(plain, site->function, (size_t)length) == 0 && strchr("<(", plain[length])));
}

static void add_all(native_callers *to, const call_stack *lines)
{
    for (int i = 0; i < lines->count; i++) {
        const ferry_site *site = lines->frames[i];
        if (to->lines.count > 0 || !is_part_of_launch(to, site))
            call_stack_add(&to->lines, site, lines->may_wrap >> i & 1);
        to->stub = strstr(site->function, "__device_stub_");
    }
}

/* The functions between a call and the frame inside it have jumped on. */
static void add_tail_calls(native_callers *to, const code_place *call, const void *inner_function)
{
    int count = 0;
    while (count < call->jump_count && call->jumps[count].function != inner_function)
        count++;
    while (count-- > 0)
        add_all(to, &call->jumps[count].lines);
}

/* A frame without a line still tells two paths apart. Those inside CUDA's runtime and other runtimes must
 * not, since they differ between one call and the next. */
static void add_unlisted(call_stack *to, const frame *caller)
{
    if (caller->kind == FRAME_ENTRY || caller->is_of_runtime) {
        to->unlisted = 0;
        to->without_lines = NULL;
        to->is_library_work |= caller->is_of_runtime && to->count == 0;
    } else if (caller->kind == FRAME_UNKNOWN && !caller->place.function) {
        to->unlisted = hash_mix(to->unlisted, caller->offset);
        to->without_lines = to->without_lines ? to->without_lines : caller->without_lines;
    }
}

static native_callers resolve(const return_list *returns)
{
    native_callers found = {0};
    const void *inner_function = NULL;
    for (int i = 0; i < returns->count && !found.is_from_python; i++) {
        frame caller =
            find_frame((const char *)returns->addresses[i] - 1); /* inside the call, not after it */
        found.is_from_python = caller.kind == FRAME_PYTHON;
        if (i > 0) /* the first may be the instruction of a fault */
            add_tail_calls(&found, &caller.place, inner_function);
        inner_function = caller.place.function;
        add_unlisted(&found.lines, &caller);
        if (caller.kind == FRAME_SOURCE)
            add_all(&found, &caller.place.lines);
        if (caller.kind == FRAME_ENTRY || (caller.kind == FRAME_UNKNOWN && !found.nearest))
            found.nearest = caller.place.lines.frames[0];
        if (caller.kind == FRAME_UNKNOWN && found.lines.count == 0)
            found.library = caller.place.lines.frames[0];
    }
    return found;
}

typedef struct {
    const return_list *returns;
    native_callers found;
} resolution;

static void *resolve_on_thread(void *job)
{
    resolution *asked = job;
    asked->found = resolve(asked->returns);
    return NULL;
}

/* A signal's handler may run on a stack that is too small for libdw. */
static native_callers resolve_in_handler(const return_list *returns)
{
    resolution asked = {.returns = returns};
    stack_t stack;
    pthread_t thread;
    if (sigaltstack(NULL, &stack) == 0 && !(stack.ss_flags & SS_ONSTACK))
        return resolve(returns);
    if (pthread_create(&thread, NULL, resolve_on_thread, &asked) == 0)
        pthread_join(thread, NULL);
    return asked.found;
}

static bool same_list(const void *item, const void *key)
{
    const known_list *known = item;
    const return_list *returns = key;
    return known->count == returns->count &&
           memcmp(known->addresses, returns->addresses, (size_t)known->count * sizeof(void *)) == 0;
}

static struct {
    __typeof__(backtrace) *backtrace;
} unwinder;

/* libunwind caches how to step out of each frame, which libgcc works out again at every call. It is opened
 * privately, so that it does not take over the program's C++ exceptions. */
static void choose_unwinder(void)
{
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    if (!library || !FIND_SYMBOL(unwinder, library, "unw_", backtrace))
        unwinder.backtrace = backtrace;
}

/* Drop the handler's frames. A return address lies just past its call, so the instruction is made to look
 * like one. */
static void start_at(return_list *returns, void *instruction)
{
    for (int i = 0; i < returns->count; i++)
        if (returns->addresses[i] == instruction) {
            returns->addresses[i] = (char *)instruction + 1;
            returns->addresses += i;
            returns->count -= i;
            return;
        }
}

/* `fault` is NULL outside the handler of a fault. */
static native_callers unwind(void *fault)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_unwinder);
    void *addresses[MAX_FRAMES];
    return_list returns = {.count = unwinder.backtrace(addresses, MAX_FRAMES), .addresses = addresses};
    if (fault)
        start_at(&returns, fault);
    uint64_t hash = 0;
    for (int i = 0; i < returns.count; i++)
        hash = hash_mix(hash, (uintptr_t)returns.addresses[i]);
    {
        LOCKED(&unwind_lock);
        const known_list *known = HASH_MAP_FIND(&lists, hash, same_list, &returns);
        if (known)
            return known->callers;
    }
    native_callers found = fault ? resolve_in_handler(&returns) : resolve(&returns);
    found.interned = found.is_from_python ? NULL : call_stack_intern(&found.lines);
    size_t bytes = (size_t)returns.count * sizeof(void *);
    LOCKED(&unwind_lock);
    known_list *known = lists.count < MAX_CALL_STACKS ? HASH_MAP_ADD(&lists, hash, bytes) : NULL;
    if (known) {
        *known = (known_list){.callers = found, .count = returns.count};
        memcpy(known->addresses, returns.addresses, bytes);
    }
    return found;
}

static const ferry_site *nearest_of(const native_callers *callers)
{
    return callers->nearest ? callers->nearest : site_intern((ferry_site){0});
}

static call_stack with_python(native_callers found)
{
    if (found.is_from_python || found.lines.count == 0)
        python_add_callers(&found.lines);
    if (found.lines.count == 0)
        call_stack_add(&found.lines, nearest_of(&found), false);
    return found.lines;
}

call_stack foreign_callers(void)
{
    return with_python(unwind(NULL));
}

const call_stack *interned_callers(const call_stack *stack)
{
    static const ferry_site nowhere = {.file = "?", .function = "?"};
    static const call_stack unknown = {.count = 1, .frames = {&nowhere}};
    const call_stack *known = call_stack_intern(stack);
    known = known ? known : call_stack_of_site(stack->frames[0]);
    return known ? known : &unknown;
}

const call_stack *interned_foreign_callers(const void *instruction)
{
    native_callers found = unwind(NULL);
    if (found.interned)
        return found.interned;
    if (instruction && found.lines.count == 0 && !found.is_from_python)
        return callers_at((const char *)instruction - 1);
    call_stack all = with_python(found);
    return interned_callers(&all);
}

const call_stack *callers_at(const void *instruction)
{
    frame found = find_frame(instruction);
    if (found.place.lines.count == 0) {
        Dl_info module;
        const char *file = dladdr(instruction, &module) ? basename(module.dli_fname) : NULL;
        call_stack_add(&found.place.lines, site_intern((ferry_site){.file = file}), false);
    }
    return interned_callers(&found.place.lines);
}

/* clang gives the call no line, or that of the statement before it. The code just after the call runs the
 * region on the host if the launch fails, and has that line or the directive's own. Either leads to the
 * directive. */
const call_stack *callers_of_target(const call_stack *callers, const void *return_address)
{
    code_place place = return_address ? find_frame(return_address).place : (code_place){0};
    if (!place.directive_line)
        return callers;
    call_stack stack = *callers;
    stack.frames[0] =
        site_find(place.lines.frames[0]->file, place.lines.frames[0]->function, place.directive_line);
    return interned_callers(&stack);
}

call_stack fault_callers(const ferry_site **library, void *instruction)
{
    native_callers found = unwind(instruction);
    *library = found.lines.count > 0 ? found.library : NULL;
    return with_python(found);
}

const call_stack *callers_of(const ferry_site *site)
{
    native_callers native = unwind(NULL);
    if (native.interned && native.interned->frames[0] == site)
        return native.interned;
    call_stack found = with_python(native);
    call_stack stack = {.unlisted = found.unlisted, .without_lines = found.without_lines};
    /* With -g, the first frame is the call itself, perhaps at another line of a call that spans several. */
    bool has_call = strcmp(basename(found.frames[0]->file), basename(site->file)) == 0;
    call_stack_add(&stack, site, has_call && (found.may_wrap & 1));
    int first = has_call;
    while (has_call && first < found.count && found.frames[first]->line == site->line &&
           strcmp(found.frames[first]->file, found.frames[0]->file) == 0)
        first++; /* such as the lambda through which ferry-nvcc launches */
    for (int i = first; i < found.count && found.frames[i]->line > 0; i++)
        call_stack_add(&stack, found.frames[i], found.may_wrap >> i & 1);
    return call_stack_intern(&stack);
}

ferry_site ferry_caller_site(void)
{
    native_callers found = unwind(NULL);
    return *(found.lines.count > 0 ? found.lines.frames[0] : nearest_of(&found));
}
