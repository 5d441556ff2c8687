/* Launching the user kernels that <ferry/kernel.h> declares, and checking that backends agree on them. */
#ifndef FERRY_LAUNCH_H
#define FERRY_LAUNCH_H

#include <ferry/array.h>

/** Where a kernel runs, and for which items. Make one with the functions below; then any field may be
 * changed.
 */
typedef struct {
    size_t size; /**< sizeof(ferry_items) */
    ferry_context *ctx;
    int64_t count;
    const ferry_array *rows; /**< in place of `ctx` and `count`: this array's context and live rows */
    uint32_t block[3];   /**< threads of a CUDA block, at most 1024, and 64 in z; zeros mean 256 by 1 by 1 */
    uint32_t grid[3];    /**< for a FERRY_PAIR: its blocks; zeros mean enough for a thread per item */
    size_t shared_bytes; /**< for a FERRY_PAIR: dynamic shared memory, at most 227 KiB */
    const ferry_array *elements; /**< in place of `ctx` and `count`: this array's context and elements */
    int64_t margin;              /**< how many of `elements` to leave out at each end of each axis */
    int ndim;                    /**< if not 0, in place of `count`: the number of these ranges */
    int64_t first[3], last[3];   /**< each index runs from `first` to `last` - 1 */
} ferry_items;

/** The items 0 to count - 1. */
static inline ferry_items ferry_each(ferry_context *ctx, int64_t count)
{
    ferry_items items = {sizeof(ferry_items), ctx,      count, NULL, {0, 0, 0}, {0, 0, 0}, 0, NULL, 0, 0,
                         {0, 0, 0},           {0, 0, 0}};
    return items;
}

/** An item for each row of an array. With a counted view, the device reads the count. */
static inline ferry_items ferry_each_row(const ferry_array *rows)
{
    ferry_items items = ferry_each(NULL, 0);
    items.rows = rows;
    return items;
}

/** An item for each element of an array, or of its live rows. The kernel has an index for each axis, or one
 *  index that numbers the elements in row-major order. */
static inline ferry_items ferry_each_element(const ferry_array *array)
{
    ferry_items items = ferry_each(NULL, 0);
    items.elements = array;
    return items;
}

/** An item for each element that lies at least `margin` from both ends of every axis, such as a grid without
 *  its ghost cells. The kernel has an index for each axis. */
static inline ferry_items ferry_each_interior(const ferry_array *array, int64_t margin)
{
    ferry_items items = ferry_each_element(array);
    items.margin = margin;
    return items;
}

/** For a kernel of `ndim` indices, 1 to 3: index d runs from first[d], which may be negative, to last[d] - 1.
 */
static inline ferry_items ferry_each_index(ferry_context *ctx, int ndim, const int64_t *first,
                                           const int64_t *last)
{
    ferry_items items = ferry_each(ctx, 0);
    items.ndim = ndim;
    for (int d = 0; d < ndim && d < 3; d++) {
        items.first[d] = first[d];
        items.last[d] = last[d];
    }
    return items;
}

/** For a FERRY_PAIR: a grid in one dimension. */
static inline ferry_items ferry_blocks(ferry_context *ctx, uint32_t blocks, uint32_t threads,
                                       size_t shared_bytes)
{
    ferry_items items = ferry_each(ctx, blocks);
    items.block[0] = threads;
    items.grid[0] = blocks;
    items.block[1] = items.block[2] = items.grid[1] = items.grid[2] = 1;
    items.shared_bytes = shared_bytes;
    return items;
}

/** ferry_launch(kernel, items, arguments...) queues a kernel as the region "ferry.kernel.<name>". The
 * compiler checks the values' types, and the call checks the arrays' types and axes. Values are copied. A
 * strided array that is passed as a pointer is packed, and unpacked afterwards. An input that overlaps an
 * output is copied first. Only outputs that are pointers may overlap each other. Without items, only
 * reductions write anything. No ledger entry. */
#define ferry_launch(kernel, ...) \
    ferry_launch_##kernel##_(FERRY_SITE, ferry_check_of_(false, NULL, NULL), __VA_ARGS__)

typedef enum {
    FERRY_ARRAY_ARGUMENT = 0,
    FERRY_INTEGER_ARGUMENT = 1,
    FERRY_REAL_ARGUMENT = 2,
    FERRY_COMPLEX_ARGUMENT = 3,
    FERRY_STRUCT_ARGUMENT = 4,
} ferry_argument_kind;

/** An argument of ferry_launch_by_name. Only the fields of its kind are read. */
typedef struct {
    ferry_argument_kind kind;
    const ferry_array *array;
    int64_t integer;
    double real, imaginary;
    const void *data; /**< a struct, and its size */
    size_t bytes;
} ferry_argument;

/** ferry_launch for another language, or a plug-in: find the kernel among those of the program and its loaded
 * libraries, and check the arguments against its parameters. A number becomes its parameter's type, but no
 * real number becomes an integer, and an integer must fit. A name that two different kernels have is refused.
 */
#define ferry_launch_by_name(...) ferry_launch_by_name_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_launch_by_name_at(ferry_site site, const char *name, const ferry_items *items,
                                               const ferry_argument *arguments, int argument_count);

/** Load a shared library until exit, so that its kernels can be launched by name. `path` is as for dlopen. */
FERRY_API ferry_status ferry_load_kernels(const char *path);

/** One element in which two results differ. */
typedef struct {
    const char *array; /**< the parameter's name */
    int64_t index;     /**< in row-major order */
    double value, reference;
    uint64_t reserved[4];
} ferry_difference;

typedef struct {
    size_t size;                   /**< set to sizeof(ferry_agreement) before the call */
    int64_t differing;             /**< the number of elements that do not agree */
    ferry_difference first, worst; /**< set if there are any; the worst is furthest beyond its tolerance */
} ferry_agreement;

/** Elements agree if |value - reference| <= atol + rtol |reference|, or both are NaN. Integers must be equal.
 */
typedef struct {
    size_t size;              /**< sizeof(ferry_agreement_options) */
    ferry_context *reference; /**< the backend to compare with; NULL means the host */
    double rtol, atol;
} ferry_agreement_options;

/** ferry_check_agreement(&result, &options, kernel, items, arguments...) runs a kernel on copies of its
 * arrays, on the items' backend and on the reference, and compares all that it may write. FERRY_ERR_MISMATCH
 * names the first and the worst difference. It waits, changes no array and writes no ledger entry. Either
 * struct may be NULL. */
#define ferry_check_agreement(result, options, kernel, ...) \
    ferry_launch_##kernel##_(FERRY_SITE, ferry_check_of_(true, result, options), __VA_ARGS__)

/** Compile the CUDA code of all the program's kernels, or find it in the disk cache, so that no launch has
 * to. An error is FERRY_ERR_FORMAT, with the file and line. With `architecture` 0, the target is the
 * context's GPU; on `sim` the call only checks the code, if NVRTC is installed, and on the host it does
 * nothing. Any other value, such as 90, names a GPU to compile for on any machine with NVRTC, and `ctx` may
 * be NULL. */
#define ferry_compile_kernels(...) ferry_compile_kernels_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_compile_kernels_at(ferry_site site, ferry_context *ctx, int architecture);

/** Let host-only kernels run on this context's device. Each launch then downloads its arrays and uploads
 * those that it writes, as ledger entries with the reason FERRY_REASON_FALLBACK. */
FERRY_API ferry_status ferry_allow_fallback(ferry_context *ctx, bool allowed);

/** Make this context's deposits into floats repeat bit for bit, whatever the order of the items, the number
 * of threads and the backend. That is slower, and needs 32 bytes of workspace for each element. An element
 * takes 2^32 values in a launch, and more only if they fit: otherwise the next wait fails. The default is
 * FERRY_REPEATABLE_DEPOSITS. */
FERRY_API ferry_status ferry_set_repeatable_deposits(ferry_context *ctx, bool repeatable);

/** The two halves of a routine that a program already has. The CUDA half queues its work on `stream`, a
 *  cudaStream_t, and returns cudaGetLastError(). */
typedef void ferry_host_routine(void *arguments);
typedef int ferry_cuda_routine(void *arguments, void *stream);

/** Call the half for the context's backend, as the region "ferry.kernel.<name>". On `sim` the host half runs
 *  at once, after the queued work, and may touch the device's memory. `cuda` may be NULL in a build without a
 *  GPU. `bytes` is the size of the arguments, of which a graph keeps a copy; outside a capture it may be 0.
 */
#define ferry_run_routine(...) ferry_run_routine_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_run_routine_at(ferry_site site, ferry_context *ctx, const char *name,
                                            ferry_host_routine *host, ferry_cuda_routine *cuda,
                                            void *arguments, size_t bytes);

/* What the macros of <ferry/kernel.h> compile into a program, and so a fixed part of the ABI. */

enum {
    FERRY_IN_ = 1,
    FERRY_OUT_ = 2,
    FERRY_INOUT_ = 3,
    FERRY_VALUE_ = 4,
    FERRY_DEVICE_VALUE_ = 5,
    FERRY_REDUCE_ = 6,
    FERRY_DEPOSIT_ = 7
};
enum { FERRY_BODY_ = 1, FERRY_HOST_ONLY_ = 2, FERRY_SOURCE_ = 3, FERRY_NVCC_ = 4 };

typedef struct {
    const char *name;
    int passing;
    ferry_dtype dtype;    /* FERRY_U8 for a value that is no number */
    size_t offset, bytes; /* in the struct of arguments */
    uint64_t detail;      /* a FERRY_REDUCE_'s reduction; else the axes of a view or a deposit, or 0 */
} ferry_parameter_;

/* `count` items from the one with this row-major number and these indices. */
typedef struct {
    int64_t item, count, index[3];
} ferry_run_;

/* The items that one call of a kernel's loop covers. */
typedef struct {
    int64_t first[3], last[3]; /* the launch's ranges */
    ferry_run_ start;          /* the first item, with a count of 0 */
    int64_t end;               /* the number of the item after the last */
    bool is_plain;             /* nothing is checked or added atomically, and every last stride is 1 */
} ferry_share_;

typedef struct {
    bool is_wanted;
    ferry_agreement *result;
    const ferry_agreement_options *options;
} ferry_agreement_check_;

static inline ferry_agreement_check_ ferry_check_of_(bool is_wanted, ferry_agreement *result,
                                                     const ferry_agreement_options *options)
{
    ferry_agreement_check_ check = {is_wanted, result, options};
    return check;
}

typedef struct {
    const char *name, *file;
    int line;
    const char *unit; /* an address that stands for the translation unit */
    const ferry_parameter_ *parameters;
    size_t parameter_count, argument_bytes;
    int indices;
    /* The loop over a share of the items, or a pair's host function, which gets no share. */
    void (*host)(const void *arguments, const ferry_share_ *share);
    int form;
    const char *entry, *source;
    int (*find_compiled)(void **function);
    struct ferry_kernel_state_ *state;
} ferry_kernel_;

/* What FERRY_KERNELS_BEGIN records. */
typedef struct {
    int first_line;
    const char *options;
    const char *macros, *expansions; /* NDEBUG and the macro's arguments, as written and as expanded */
} ferry_section_;

/* C computes sqrt of a float in double, unlike C++ and <tgmath.h>. `maths_in_double` makes NVRTC do the
 * same. */
FERRY_API void ferry_register_section_(const ferry_section_ *opening, const char *unit, const char *file,
                                       int last_line, const char *contents, bool maths_in_double);
FERRY_API void ferry_register_kernel_(ferry_kernel_ *kernel);
FERRY_API void ferry_unregister_kernel_(const ferry_kernel_ *kernel);
/* In `arguments`, an array parameter starts with the ferry_array pointer, not the address of the data. */
FERRY_API ferry_status ferry_launch_(ferry_site site, const ferry_agreement_check_ *check,
                                     ferry_kernel_ *kernel, const ferry_items *items, const void *arguments);

#endif
