/* The copies and waits of the libraries' calls, as scripts/measure-library found them on an H100 with
 * CUDA 13.0.
 *
 * Some depend on a library's own choice of algorithm, so the table has the least and the most that were seen.
 * sim makes the most, so that its budgets hold on a GPU, and such a budget says so. When it checks any other
 * budget, it makes the least. Every call is still counted, so one that enters a loop fails the check. */
#include "libraries/traffic.h"

#include "base/site.h"
#include "profile/check/budget_check.h"

#include <unistd.h>

typedef struct {
    size_t least, most;
} amount;

typedef struct {
    amount count;
    amount bytes; /* of each, or 0 if the call says */
    bool block;   /* as cudaMemcpy does, in the legacy stream */
} copies;

typedef struct {
    copies uploads, device_copies, downloads;
    amount waits;       /* for the stream */
    amount temporaries; /* blocks of device memory. Freeing one waits for the device */
    bool is_kept;       /* It happens once for each device, whose memory is freed at a reset or at exit. */
} steps;

// clang-format off
#define EXACTLY(number) {number, number}
#define BLOCKING .block = true
static const steps table[TRAFFIC_ROW_COUNT] = {
    [TRAFFIC_CUBLAS_RESULT]             = {.downloads.count = EXACTLY(1), .waits = EXACTLY(1)},
    [TRAFFIC_CUBLAS_DESTROY]            = {.temporaries = EXACTLY(7)},
    [TRAFFIC_CURAND_SEED]               = {.waits = EXACTLY(1)},
    [TRAFFIC_CURAND_MAKE_POISSON_TABLE] = {.uploads = {EXACTLY(5), {146, 14000}}, .waits = EXACTLY(1)},
    [TRAFFIC_CURAND_FREE_POISSON_TABLE] = {.temporaries = EXACTLY(4)},
    [TRAFFIC_CURAND_DESTROY]            = {.temporaries = EXACTLY(1)},
    [TRAFFIC_CUFFT_FIRST_FLOAT]         = {.uploads = {EXACTLY(1), EXACTLY(6967984), BLOCKING}, .is_kept = true},
    [TRAFFIC_CUFFT_FIRST_DOUBLE]        = {.uploads = {EXACTLY(1), EXACTLY(4335936), BLOCKING}, .is_kept = true},
    /* These are for each axis. Their ranges also cover 2,979 plans of random shapes. */
    [TRAFFIC_CUFFT_PLAN_UNIT]           = {.uploads = {{0, 1}, EXACTLY(8), BLOCKING}},
    [TRAFFIC_CUFFT_PLAN_PLAIN]          = {.uploads = {EXACTLY(1), EXACTLY(8), BLOCKING}},
    [TRAFFIC_CUFFT_PLAN_COMPOSITE]      = {.uploads = {{1, 10}, EXACTLY(8), BLOCKING}},
    [TRAFFIC_CUFFT_PLAN_PRIME]          = {.uploads = {{2, 16}, EXACTLY(8), BLOCKING}, .waits = {2, 12}},
    [TRAFFIC_CUFFT_DESTROY_PRIME]       = {.temporaries = {2, 4}},
    [TRAFFIC_CUFFT_FREE_WORK_AREA]      = {.temporaries = EXACTLY(1)},
    [TRAFFIC_CUSPARSE_SORT]             = {.device_copies.count = {8, 12}, .downloads = {EXACTLY(2), EXACTLY(4)}, .waits = EXACTLY(2)},
};
// clang-format on

bool traffic_takes_most(void)
{
    uint64_t wanted = budget_wanted_condition(CONDITION_LIBRARY_SETUP, LIBRARY_SETUP_MOST);
    budget_note_condition(CONDITION_LIBRARY_SETUP, wanted);
    return wanted == LIBRARY_SETUP_MOST;
}

static size_t chosen(amount measured)
{
    if (measured.least == measured.most)
        return measured.most;
    bool takes_most = traffic_takes_most();
    note_add("The copies and waits that set up a library vary on a GPU. sim made the %s that were measured.",
             takes_most ? "most" : "least");
    return takes_most ? measured.most : measured.least;
}

static size_t width_of(amount measured)
{
    return measured.most - measured.least;
}

/* A check prints no notes, and must not pass in silence where it cannot be exact. */
static void warn_of_slack(traffic_row row)
{
    static bool is_said[TRAFFIC_ROW_COUNT];
    const steps *measured = &table[row];
    size_t slack = width_of(measured->uploads.count) + width_of(measured->device_copies.count) +
                   width_of(measured->waits) + width_of(measured->temporaries);
    if (slack == 0 || traffic_takes_most() || __atomic_exchange_n(&is_said[row], true, __ATOMIC_RELAXED))
        return;
    print_message(
        "%s: a GPU makes up to %zu more copies and waits in such a call than sim does, so a GPU's budget "
        "may hide as many new ones. A budget that was recorded on sim is exact.",
        label_site(simulator_callers(NULL)->frames[0]).string, slack);
}

/* Between blocks that the program never sees. The stream's pool frees them with no wait. */
static cudaError_t copy_unseen(enum cudaMemcpyKind kind, size_t bytes, cudaStream_t stream, bool blocks)
{
    char *on_device;
    CUDA_TRY(cudaMallocAsync((void **)&on_device, 2 * bytes, stream));
    char *on_host = calloc(1, bytes);
    cudaError_t error = cudaErrorMemoryAllocation;
    char *to = kind == cudaMemcpyDeviceToHost ? on_host : on_device;
    char *from = kind == cudaMemcpyHostToDevice ? on_host : on_device + bytes;
    if (on_host && blocks)
        error = cudaMemcpy(to, from, bytes, kind);
    else if (on_host)
        error = cudaMemcpyAsync(to, from, bytes, kind, stream);
    free(on_host);
    (void)cudaFreeAsync(on_device, stream);
    return error;
}

static cudaError_t make_copies(const copies *measured, enum cudaMemcpyKind kind, const traffic_call *call)
{
    size_t bytes = measured->bytes.most ? chosen(measured->bytes) : call->bytes;
    for (size_t left = chosen(measured->count); left > 0 && bytes > 0; left--)
        if (call->result)
            CUDA_TRY(
                cudaMemcpyAsync(call->destination, call->result, bytes, cudaMemcpyDefault, call->stream));
        else
            CUDA_TRY(
                copy_unseen(kind, bytes, measured->block ? cudaStreamLegacy : call->stream, measured->block));
    return cudaSuccess;
}

static cudaError_t free_temporary(void)
{
    void *block;
    CUDA_TRY(cudaMalloc(&block, 1));
    return cudaFree(block);
}

/* For the rows that are kept: the life of the device in which each happened, counted from 1. */
static unsigned kept_in_life[MAX_SIM_DEVICES][TRAFFIC_ROW_COUNT];
static pid_t keeping_process;

static unsigned life_of_device(void)
{
    return simulator_resets(default_context()) + 1;
}

static void free_kept(void)
{
    for (int ordinal = 0; ordinal < simulator_device_count() && getpid() == keeping_process; ordinal++)
        for (traffic_row row = 0; row < TRAFFIC_ROW_COUNT; row++)
            if (kept_in_life[ordinal][row] && cudaSetDevice(ordinal) == cudaSuccess &&
                device_ready() == cudaSuccess && kept_in_life[ordinal][row] == life_of_device())
                (void)free_temporary();
}

/** False if it was kept already. */
static bool keep(traffic_row row)
{
    if (!__atomic_exchange_n(&keeping_process, getpid(), __ATOMIC_RELAXED))
        (void)atexit(free_kept);
    unsigned life = life_of_device();
    return __atomic_exchange_n(&kept_in_life[simulator_current_device()][row], life, __ATOMIC_RELAXED) !=
           life;
}

cudaError_t traffic_make(traffic_row row, traffic_call call)
{
    const steps *measured = &table[row];
    CUDA_TRY(device_ready());
    if (measured->is_kept && !keep(row))
        return cudaSuccess;
    warn_of_slack(row);
    CUDA_TRY(make_copies(&measured->uploads, cudaMemcpyHostToDevice, &call));
    CUDA_TRY(make_copies(&measured->device_copies, cudaMemcpyDeviceToDevice, &call));
    CUDA_TRY(make_copies(&measured->downloads, cudaMemcpyDeviceToHost, &call));
    for (size_t left = chosen(measured->waits); left > 0; left--)
        CUDA_TRY(ferry_cuda_library_wait_(call.stream));
    for (size_t left = chosen(measured->temporaries); left > 0; left--)
        CUDA_TRY(free_temporary());
    return cudaSuccess;
}

void traffic_free(traffic_row row, void *block)
{
    if (traffic_make(row, (traffic_call){0}) != cudaSuccess ||
        simulator_find_allocation(block).start != block)
        return;
    (void)simulator_record_free(block, NULL);
    simulator_free(block);
}
