/* Launching the user kernels that <ferry/kernel.h> declares, and checking that backends agree on them. */
#ifndef FERRY_LAUNCH_H
#define FERRY_LAUNCH_H

#include <ferry/array.h>

/** Where a kernel runs, and for how many items. Make one with the three functions below; then any field may
 *  be changed. */
typedef struct {
    size_t size; /**< sizeof(ferry_items) */
    ferry_context *ctx;
    int64_t count;
    const ferry_array *rows; /**< in place of `ctx` and `count`: this array's context and live rows */
    uint32_t block[3];   /**< threads of a CUDA block, at most 1024, and 64 in z; zeros mean 256 by 1 by 1 */
    uint32_t grid[3];    /**< for a FERRY_PAIR: its blocks; zeros mean enough for a thread per item */
    size_t shared_bytes; /**< for a FERRY_PAIR: dynamic shared memory, at most 227 KiB */
} ferry_items;

/** The items 0 to count - 1. */
static inline ferry_items ferry_each(ferry_context *ctx, int64_t count)
{
    ferry_items items = {sizeof(ferry_items), ctx, count, NULL, {0, 0, 0}, {0, 0, 0}, 0};
    return items;
}

/** An item for each row of an array. With a counted view, the device reads the count. */
static inline ferry_items ferry_each_row(const ferry_array *rows)
{
    ferry_items items = ferry_each(NULL, 0);
    items.rows = rows;
    return items;
}

/** For a FERRY_PAIR: a grid in one dimension. */
static inline ferry_items ferry_blocks(ferry_context *ctx, uint32_t blocks, uint32_t threads,
                                       size_t shared_bytes)
{
    ferry_items items = {sizeof(ferry_items), ctx,         blocks, NULL, {threads, 1, 1},
                         {blocks, 1, 1},      shared_bytes};
    return items;
}

/** ferry_launch(kernel, items, arguments...) queues a kernel as the region "ferry.kernel.<name>". The
 * compiler checks the values' types, and the call checks the arrays' types. Values are copied. A strided
 * array is packed, and unpacked afterwards; if it is written, it may overlap no other array. Without items,
 * nothing is launched. No ledger entry. */
#define ferry_launch(kernel, ...) \
    ferry_launch_##kernel##_(FERRY_SITE, ferry_check_of_(false, NULL, NULL), __VA_ARGS__)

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
 * struct may be NULL. If one array is both an input and an output, it is also a mismatch for an item to read
 * an element that another item writes. */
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

enum { FERRY_IN_ = 1, FERRY_OUT_ = 2, FERRY_INOUT_ = 3, FERRY_VALUE_ = 4 };
enum { FERRY_BODY_ = 1, FERRY_HOST_ONLY_ = 2, FERRY_SOURCE_ = 3, FERRY_NVCC_ = 4 };

typedef struct {
    const char *name;
    int passing;
    ferry_dtype dtype;
    size_t offset, bytes; /* in the struct of arguments */
    uint64_t reserved;
} ferry_parameter_;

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
    size_t size;
    const char *name, *file;
    int line;
    const char *unit; /* an address that stands for the translation unit */
    const ferry_parameter_ *parameters;
    size_t parameter_count, argument_bytes;
    void (*host)(const void *arguments, int64_t first, int64_t last);
    int form;
    const char *entry, *source;
    int (*find_compiled)(void **function);
    struct ferry_kernel_state_ *state;
} ferry_kernel_;

FERRY_API void ferry_add_section_(const char *unit, const char *file, int first_line, int last_line,
                                  const char *contents, const char *options);
FERRY_API void ferry_add_kernel_(ferry_kernel_ *kernel);
/* In `arguments`, an array parameter holds the ferry_array pointer, not the address of the data. */
FERRY_API ferry_status ferry_launch_(ferry_site site, const ferry_agreement_check_ *check,
                                     ferry_kernel_ *kernel, const ferry_items *items, const void *arguments);

#endif
