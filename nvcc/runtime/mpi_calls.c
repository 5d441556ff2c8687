/* The program's imports of MPI's calls are redirected, under both their names, so that Fortran's bindings and
 * a tool on MPI's profiling interface keep working. A wrapper passes on as many words as the longest call
 * has. Any other call just goes to MPI. */
#include "runtime/mpi_calls.h"

#include "profile/process/imports.h"
#include "runtime/mpi_requests.h"

#include <dlfcn.h>

enum { MAX_ARGUMENTS = 12 };

typedef int mpi_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                         uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/** Which of a call's requests it completes or starts. The numbers are those of arguments, from 1. */
typedef struct {
    int count, handles;       /* without a count there is one */
    int flag;                 /* if there is one, it must be set */
    int index_count, indices; /* without indices, all of them; without their count, there is one */
    bool is_by_value, frees;
} request_arguments;

typedef struct mpi_call {
    const char *name; /* of its profiling entry, which is the other name with a P before it */
    int (*follow)(const struct mpi_call *call, mpi_function *next, const mpi_word *words);
    call_arguments buffers;
    int request; /* the number of the argument in which it gives one, or 0 */
    request_arguments requests;
} mpi_call;

_Thread_local bool is_in_mpi_call;

static int pass_on(const mpi_call *call, mpi_function *next, const mpi_word *words)
{
    (void)call;
    return next(words[1].bits, words[2].bits, words[3].bits, words[4].bits, words[5].bits, words[6].bits,
                words[7].bits, words[8].bits, words[9].bits, words[10].bits, words[11].bits, words[12].bits);
}

static void note_unfollowed(const mpi_call *call)
{
    simulator_keep_waits(true);
    note_add(
        "Ferry does not know which bytes %s touches, so its races with kernels and copies are not found.",
        call->name + 1);
}

static footprint footprint_of(const mpi_call *call, const mpi_word *words)
{
    footprint touches = {.is_complete = true};
    mpi_add_buffers(&touches, &call->buffers, words);
    if (!touches.is_complete)
        note_unfollowed(call);
    return touches;
}

static int transfer(const mpi_call *call, mpi_function *next, const mpi_word *words)
{
    SCOPED(footprint_free) footprint touches = footprint_of(call, words);
    void *begun = touches.ranges.count > 0 ? simulator_begin_request(&touches) : NULL;
    int code = pass_on(call, next, words);
    if (begun && call->request && code == 0)
        mpi_requests_add(words[call->request].pointer, begun);
    else
        simulator_end_request(begun);
    return code;
}

static int prepare(const mpi_call *call, mpi_function *next, const mpi_word *words)
{
    footprint touches = footprint_of(call, words);
    int code = pass_on(call, next, words);
    if (code == 0 && touches.ranges.count > 0)
        mpi_requests_add_persistent(words[call->request].pointer, touches);
    else
        footprint_free(&touches);
    return code;
}

static int count_requests(const request_arguments *which, const mpi_word *words)
{
    if (!words[which->handles].bits)
        return 0;
    return which->count ? words[which->count].number : 1;
}

static int start(const mpi_call *call, mpi_function *next, const mpi_word *words)
{
    for (int i = 0; i < count_requests(&call->requests, words); i++)
        mpi_requests_start(mpi_handle_at(words[call->requests.handles].pointer, i));
    return pass_on(call, next, words);
}

static int output_at(const mpi_word *words, int argument, int index)
{
    return ((const int *)words[argument].pointer)[index];
}

/* MPI clears the handles of the requests that complete, so they are read first. After an error, all count as
 * complete. */
static int complete(const mpi_call *call, mpi_function *next, const mpi_word *words)
{
    const request_arguments *which = &call->requests;
    const char *places = words[which->handles].pointer;
    SCOPED(list_free) LIST(uintptr_t) handles = {0};
    for (int i = 0, count = mpi_has_requests() ? count_requests(which, words) : 0; i < count; i++)
        (void)LIST_ADD(&handles,
                       which->is_by_value ? mpi_handle_in(words[which->handles]) : mpi_handle_at(places, i));
    int code = pass_on(call, next, words), completed = (int)handles.count;
    if (completed == 0 || (code == 0 && which->flag && !output_at(words, which->flag, 0)))
        return code;
    bool has_indices = code == 0 && which->indices;
    if (has_indices)
        completed = which->index_count ? output_at(words, which->index_count, 0) : 1;
    for (int i = 0; i < completed; i++) {
        size_t index = (size_t)(has_indices ? output_at(words, which->indices, i) : i);
        if (index < handles.count)
            mpi_requests_complete(handles.items[index], places + index * mpi_handle_bytes(), which->frees);
    }
    return code;
}

static int free_type(const mpi_call *call, mpi_function *next, const mpi_word *words)
{
    mpi_forget_types();
    return pass_on(call, next, words);
}

/* The host's accesses to other memory are seen anyway. No call has a buffer beyond its fifth argument. */
static int look_for_device(const mpi_call *call, mpi_function *next, const mpi_word *words)
{
    for (int i = 1; i <= 5; i++)
        if (simulator_find_allocation(words[i].pointer).kind == MEMORY_DEVICE)
            note_unfollowed(call);
    return pass_on(call, next, words);
}

static int intercept(const mpi_call *call, mpi_function *next, const mpi_word *words)
{
    if (is_in_mpi_call)
        return pass_on(call, next, words);
    is_in_mpi_call = true;
    int code = call->follow(call, next, words);
    is_in_mpi_call = false;
    return code;
}

// clang-format off
#define ONE(...) {BUFFER_ONE, __VA_ARGS__}
#define PER_RANK(...) {BUFFER_PER_RANK, __VA_ARGS__}
#define VARYING(...) {BUFFER_VARYING, __VA_ARGS__}

/* The blocking form of a call, and the one that has a request for its last argument. */
#define BOTH(X, blocking, nonblocking, last, ...) \
    X(blocking, transfer, .buffers = {__VA_ARGS__}) X(nonblocking, transfer, .buffers = {__VA_ARGS__}, .request = (last))
#define MESSAGE(X, blocking, nonblocking, side) \
    BOTH(X, blocking, nonblocking, 7, .side = ONE(1, 2, 3, .peer = 4), .communicator = 6) \
    X(blocking##_init, prepare, .buffers = {.side = ONE(1, 2, 3, .peer = 4), .communicator = 6}, .request = 7)
#define FILE_ACCESS(X, name, side) \
    X(name, transfer, .buffers = {.side = ONE(2, 3, 4)}) X(name##_all, transfer, .buffers = {.side = ONE(2, 3, 4)}) \
    X(name##_at, transfer, .buffers = {.side = ONE(3, 4, 5)}) X(name##_at_all, transfer, .buffers = {.side = ONE(3, 4, 5)})
#define REDUCTION(X, blocking, nonblocking) \
    BOTH(X, blocking, nonblocking, 7, .read = ONE(1, 3, 4), .written = ONE(2, 3, 4), .communicator = 6)
#define UNFOLLOWED(X, blocking, nonblocking) X(blocking, look_for_device) X(nonblocking, look_for_device)

/* Each as X(name, the function that follows it, its other members). */
#define MPI_CALLS(X) \
    MESSAGE(X, Send, Isend, read) MESSAGE(X, Ssend, Issend, read) MESSAGE(X, Bsend, Ibsend, read) \
    MESSAGE(X, Rsend, Irsend, read) MESSAGE(X, Recv, Irecv, written) \
    BOTH(X, Mrecv, Imrecv, 5, .written = ONE(1, 2, 3)) \
    BOTH(X, Sendrecv, Isendrecv, 12, .read = ONE(1, 2, 3, .peer = 4), .written = ONE(6, 7, 8, .peer = 9), .communicator = 11) \
    BOTH(X, Sendrecv_replace, Isendrecv_replace, 9, .read = ONE(1, 2, 3, .peer = 4), .written = ONE(1, 2, 3, .peer = 6), .communicator = 8) \
    BOTH(X, Bcast, Ibcast, 6, .read = ONE(1, 2, 3, .used = ON_ROOT), .written = ONE(1, 2, 3, .used = ON_OTHER_RANKS), .root = 4, .communicator = 5) \
    BOTH(X, Reduce, Ireduce, 8, .read = ONE(1, 3, 4), .written = ONE(2, 3, 4, .used = ON_ROOT), .root = 6, .communicator = 7) \
    REDUCTION(X, Allreduce, Iallreduce) REDUCTION(X, Scan, Iscan) REDUCTION(X, Exscan, Iexscan) \
    BOTH(X, Reduce_scatter_block, Ireduce_scatter_block, 7, .read = PER_RANK(1, 3, 4), .written = ONE(2, 3, 4), .communicator = 6) \
    BOTH(X, Gather, Igather, 9, .read = ONE(1, 2, 3), .written = PER_RANK(4, 5, 6, .used = ON_ROOT), .root = 7, .communicator = 8) \
    BOTH(X, Gatherv, Igatherv, 10, .read = ONE(1, 2, 3), .written = VARYING(4, 5, 7, .used = ON_ROOT), .root = 8, .communicator = 9) \
    BOTH(X, Scatter, Iscatter, 9, .read = PER_RANK(1, 2, 3, .used = ON_ROOT), .written = ONE(4, 5, 6), .root = 7, .communicator = 8) \
    BOTH(X, Scatterv, Iscatterv, 10, .read = VARYING(1, 2, 4, .used = ON_ROOT), .written = ONE(5, 6, 7), .root = 8, .communicator = 9) \
    BOTH(X, Allgather, Iallgather, 8, .read = ONE(1, 2, 3), .written = PER_RANK(4, 5, 6), .communicator = 7) \
    BOTH(X, Allgatherv, Iallgatherv, 9, .read = ONE(1, 2, 3), .written = VARYING(4, 5, 7), .communicator = 8) \
    BOTH(X, Alltoall, Ialltoall, 8, .read = PER_RANK(1, 2, 3), .written = PER_RANK(4, 5, 6), .communicator = 7) \
    BOTH(X, Alltoallv, Ialltoallv, 10, .read = VARYING(1, 2, 4), .written = VARYING(5, 6, 8), .communicator = 9) \
    FILE_ACCESS(X, File_write, read) FILE_ACCESS(X, File_read, written) \
    X(Start, start, .requests = {.handles = 1}) X(Startall, start, .requests = {.count = 1, .handles = 2}) \
    X(Wait, complete, .requests = {.handles = 1}) X(Test, complete, .requests = {.handles = 1, .flag = 2}) \
    X(Waitall, complete, .requests = {.count = 1, .handles = 2}) \
    X(Testall, complete, .requests = {.count = 1, .handles = 2, .flag = 3}) \
    X(Waitany, complete, .requests = {.count = 1, .handles = 2, .indices = 3}) \
    X(Testany, complete, .requests = {.count = 1, .handles = 2, .indices = 3, .flag = 4}) \
    X(Waitsome, complete, .requests = {.count = 1, .handles = 2, .index_count = 3, .indices = 4}) \
    X(Testsome, complete, .requests = {.count = 1, .handles = 2, .index_count = 3, .indices = 4}) \
    X(Request_get_status, complete, .requests = {.handles = 1, .flag = 2, .is_by_value = true}) \
    X(Request_free, complete, .requests = {.handles = 1, .frees = true}) \
    X(Type_free, free_type) X(Barrier, pass_on) X(Probe, pass_on) X(Iprobe, pass_on) X(Finalize, pass_on) \
    UNFOLLOWED(X, Alltoallw, Ialltoallw) UNFOLLOWED(X, Reduce_scatter, Ireduce_scatter) \
    UNFOLLOWED(X, Neighbor_allgather, Ineighbor_allgather) UNFOLLOWED(X, Neighbor_allgatherv, Ineighbor_allgatherv) \
    UNFOLLOWED(X, Neighbor_alltoall, Ineighbor_alltoall) UNFOLLOWED(X, Neighbor_alltoallv, Ineighbor_alltoallv) \
    UNFOLLOWED(X, Neighbor_alltoallw, Ineighbor_alltoallw) UNFOLLOWED(X, Put, Rput) UNFOLLOWED(X, Get, Rget) \
    UNFOLLOWED(X, Accumulate, Raccumulate) UNFOLLOWED(X, Get_accumulate, Rget_accumulate) \
    X(Win_create, look_for_device) X(Win_attach, look_for_device) X(Pack, look_for_device) X(Unpack, look_for_device) \
    X(Reduce_local, look_for_device) X(File_iwrite, look_for_device) X(File_iread, look_for_device) \
    X(File_iwrite_at, look_for_device) X(File_iread_at, look_for_device)

#define DEFINE_WRAPPER(symbol, call) \
    static mpi_function *next_##symbol; \
    static int wrap_##symbol(mpi_word a, mpi_word b, mpi_word c, mpi_word d, mpi_word e, mpi_word f, mpi_word g, \
                             mpi_word h, mpi_word i, mpi_word j, mpi_word k, mpi_word l) \
    { \
        return intercept(&(call), next_##symbol, (mpi_word[MAX_ARGUMENTS + 1]){{0}, a, b, c, d, e, f, g, h, i, j, k, l}); \
    }
#define DEFINE_CALL(call, ...) \
    static const mpi_call call_##call = {.name = "PMPI_" #call, .follow = __VA_ARGS__}; \
    DEFINE_WRAPPER(MPI_##call, call_##call) DEFINE_WRAPPER(PMPI_##call, call_##call)
MPI_CALLS(DEFINE_CALL)

#define ROW(symbol) {#symbol, (any_function *)wrap_##symbol, &next_##symbol},
#define ROWS(call, ...) ROW(MPI_##call) ROW(PMPI_##call)
// clang-format on

/* A call that the library lacks is left alone. */
void mpi_calls_start(void)
{
    static const struct {
        const char *symbol;
        any_function *wrapper;
        mpi_function **next;
    } rows[] = {MPI_CALLS(ROWS)};
    import_wrapper found[COUNT_OF(rows) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(rows); i++)
        if ((*rows[i].next = __extension__(mpi_function *) dlsym(RTLD_DEFAULT, rows[i].symbol)))
            found[count++] = (import_wrapper){.symbol = rows[i].symbol, .wrapper = rows[i].wrapper};
    if (mpi_buffers_start())
        imports_redirect(found);
}
