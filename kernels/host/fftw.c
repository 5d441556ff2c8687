/* Loading FFTW, and keeping its plans. Ferry uses only transforms of one line, and shares the lines among its
 * own threads. That gives the same bits for any number of threads. */
#include "host/fftw.h"

#include "base/file.h"
#include "base/float_traps.h"
#include "base/module.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* FFTW_ESTIMATE: the planner neither times transforms nor touches the arrays. */
enum { PLAN_BY_ESTIMATE = 1 << 6 };

typedef struct fftw_plan_s *library_plan;
typedef void executor(library_plan plan, void *in, void *out);

/* The two precisions are two libraries with the same functions. */
typedef struct {
    library_plan (*plan_dft_1d)(int length, void *in, void *out, int sign, unsigned flags);
    library_plan (*plan_dft_r2c_1d)(int length, void *in, void *out, unsigned flags);
    library_plan (*plan_dft_c2r_1d)(int length, void *in, void *out, unsigned flags);
    executor *execute_dft, *execute_dft_r2c, *execute_dft_c2r;
    int (*alignment_of)(void *data);
    bool is_loaded;
} fftw_library;

struct line_plan {
    const line_plan *next;
    line_kind kind;
    library_plan made;
    executor *run;
};

mutex fftw_lock = MUTEX_INITIALIZER;
static fftw_library in_single, in_double;
static const line_plan *plans; /* a list that only grows, at its head */

static fftw_library *library_for(ferry_dtype type)
{
    return part_type(type) == FERRY_F32 ? &in_single : &in_double;
}

#define FIND_ALL(table, library, prefix)                              \
    ((library) && FIND_SYMBOL(table, library, prefix, plan_dft_1d) && \
     FIND_SYMBOL(table, library, prefix, plan_dft_r2c_1d) &&          \
     FIND_SYMBOL(table, library, prefix, plan_dft_c2r_1d) &&          \
     FIND_SYMBOL(table, library, prefix, execute_dft) &&              \
     FIND_SYMBOL(table, library, prefix, execute_dft_r2c) &&          \
     FIND_SYMBOL(table, library, prefix, execute_dft_c2r) &&          \
     FIND_SYMBOL(table, library, prefix, alignment_of))

/* A sanitizer's runtime ends a program that asks for RTLD_DEEPBIND. */
static int binding_flag(void)
{
    return dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path") ? 0 : RTLD_DEEPBIND;
}

/* Load a second copy of a library, whose calls of its own functions stay inside it. Otherwise FFTW's would
 * reach any library that has its interface, such as MKL or cuFFTW. The program's own use of FFTW would also
 * share its planner, which is not thread-safe, and which fftw_cleanup empties. dlmopen would do the same, but
 * its second C library takes the static thread-local storage that PyTorch needs. */
static void *open_private_copy(const char *name)
{
    struct link_map *installed;
    void *shared = dlopen(name, RTLD_LAZY); /* stays open, so that the program finds this one by name */
    SCOPED_TEXT(image);
    if (!shared || dlinfo(shared, RTLD_DI_LINKMAP, &installed) != 0 ||
        file_read(&image, installed->l_name, INT32_MAX) != FERRY_OK)
        return NULL;
    int copy = memfd_create(name, MFD_CLOEXEC); /* stays open too, for debuggers */
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), copy);
    bool is_written =
        copy >= 0 && write(copy, image.bytes.items, image.bytes.count) == (ssize_t)image.bytes.count;
    void *library = is_written ? dlopen(path, RTLD_NOW | binding_flag()) : NULL;
    if (!library && copy >= 0)
        close(copy);
    return library;
}

static bool load(fftw_library *out, bool is_single)
{
    void *library = open_private_copy(is_single ? "libfftw3f.so.3" : "libfftw3.so.3");
    return is_single ? FIND_ALL(*out, library, "fftwf_") : FIND_ALL(*out, library, "fftw_");
}

const char *fftw_load_for(ferry_dtype type)
{
    fftw_library *library = library_for(type);
    if (__atomic_load_n(&library->is_loaded, __ATOMIC_ACQUIRE))
        return NULL;
    LOCKED(&fftw_lock);
    errno = 0;
    if (library->is_loaded || load(library, library == &in_single)) {
        __atomic_store_n(&library->is_loaded, true, __ATOMIC_RELEASE);
        return NULL;
    }
    if (errno == ENOMEM)
        return "out of memory for loading FFTW";
    return library == &in_single ? "libfftw3f.so.3 could not be loaded: install FFTW (libfftw3-single3)"
                                 : "libfftw3.so.3 could not be loaded: install FFTW (libfftw3-double3)";
}

const line_plan *line_plan_find(line_kind kind)
{
    const line_plan *plan = __atomic_load_n(&plans, __ATOMIC_ACQUIRE);
    while (plan && !(plan->kind.type == kind.type && plan->kind.length == kind.length &&
                     plan->kind.is_inverse == kind.is_inverse))
        plan = plan->next;
    return plan;
}

static line_plan make_plan(line_kind kind)
{
    static _Alignas(LINE_ALIGNMENT) char in[1], out[1]; /* only their alignment counts */
    const fftw_library *fftw = library_for(kind.type);
    int length = (int)kind.length;
    line_plan plan = {.next = plans, .kind = kind};
    HOLD_FLOAT_TRAPS();
    if (is_complex(kind.type)) {
        plan.made = fftw->plan_dft_1d(length, in, out, kind.is_inverse ? 1 : -1, PLAN_BY_ESTIMATE);
        plan.run = fftw->execute_dft;
    } else if (kind.is_inverse) {
        plan.made = fftw->plan_dft_c2r_1d(length, in, out, PLAN_BY_ESTIMATE);
        plan.run = fftw->execute_dft_c2r;
    } else {
        plan.made = fftw->plan_dft_r2c_1d(length, in, out, PLAN_BY_ESTIMATE);
        plan.run = fftw->execute_dft_r2c;
    }
    return plan;
}

const char *line_plan_prepare(line_kind kind)
{
    const char *missing = fftw_load_for(kind.type);
    if (missing || line_plan_find(kind))
        return missing;
    LOCKED(&fftw_lock);
    if (line_plan_find(kind))
        return NULL;
    line_plan *plan = malloc(sizeof *plan);
    if (!plan || !(*plan = make_plan(kind)).made) { /* FFTW can plan any length */
        free(plan);
        return "out of memory for a plan of FFTW";
    }
    __atomic_store_n(&plans, plan, __ATOMIC_RELEASE);
    return NULL;
}

bool line_plan_takes(const line_plan *plan, void *line)
{
    return library_for(plan->kind.type)->alignment_of(line) == 0;
}

void line_plan_run(const line_plan *plan, void *out, void *in)
{
    plan->run(plan->made, in, out);
}
