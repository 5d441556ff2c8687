/* This needs no wrapper of MPI's calls, so every call works, from any language. MPI just touches the memory
 * that it is given. Managed memory then faults and moves, as it does for any host code. Device memory faults
 * too, and if MPI is on the stack, sim opens that memory for good. MPI's system calls come through
 * system_calls.c. */
#include "runtime/mpi.h"

#include "profile/check/budget_check.h"
#include "profile/process/imports.h"
#include "runtime/managed.h"
#include "runtime/mpi_calls.h"
#include "runtime/peer.h"
#include "runtime/peer_memory.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>

/* With no setting and no line in a budget, MPI says that it is not CUDA-aware, and takes device memory all
 * the same. So a program runs whether it asks or not. */
enum { NOT_CHOSEN };

static uint64_t chosen_kind(void)
{
    return budget_wanted_condition(CONDITION_MPI, NOT_CHOSEN);
}

__attribute__((visibility("default"))) int MPIX_Query_cuda_support(void);

int MPIX_Query_cuda_support(void)
{
    bool is_aware = chosen_kind() == MPI_IS_CUDA_AWARE;
    budget_note_condition(CONDITION_MPI, is_aware ? MPI_IS_CUDA_AWARE : MPI_IS_STAGED);
    return is_aware;
}

bool mpi_is_loaded(void)
{
    return dlsym(RTLD_DEFAULT, "MPI_Init") != NULL;
}

/* The others are what MPI's own threads run. */
static bool is_library_of_mpi(const char *path)
{
    static const char *const prefixes[] = {"libmpi", "libopen-pal.", "libucp.", "libuct.", "libfabric."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(basename(path), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static bool is_inside_mpi(void)
{
    void *frames[64];
    Dl_info found;
    for (int i = backtrace(frames, (int)COUNT_OF(frames)); i-- > 0;)
        if (dladdr(frames[i], &found) && is_library_of_mpi(found.dli_fname))
            return true;
    return false;
}

static bool is_exposed;

static void *expose(void *unused)
{
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    is_exposed = simulator_expose_memory(default_context()) == FERRY_OK;
    budget_note_condition(CONDITION_MPI, MPI_IS_CUDA_AWARE);
    note_add(
        "The program gives device memory to MPI, so sim plays a CUDA-aware one. The copies inside MPI are "
        "not counted, and host code that touches device memory is no longer caught.");
    return unused;
}

/* That runs the queued kernels, for which a signal's handler and its stack are no place. */
static void expose_from_own_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, expose, NULL) == 0)
        pthread_join(thread, NULL);
}

static bool expose_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, expose_from_own_thread);
    return is_exposed;
}

static _Noreturn void refuse(void *instruction, const char *where)
{
    end_program(
        simulator_callers(instruction)->frames[0],
        "MPI was given device memory%s, and is not CUDA-aware, so it would crash on a GPU too. Copy the "
        "values to the host first, or see --cuda-aware-mpi.",
        where);
}

bool mpi_take_device_access(void *instruction)
{
    static _Thread_local bool has_exposed; /* so another fault is beyond the memory in use */
    if (has_exposed || ferry_cuda_this_block_.is_running || !is_inside_mpi())
        return false;
    if (chosen_kind() == MPI_IS_STAGED)
        refuse(instruction, "");
    has_exposed = true;
    if (!is_in_mpi_call)
        simulator_keep_waits(true);
    return expose_once();
}

static peer_answer open_for_other_rank(void *start, size_t bytes)
{
    memory_kind kind = default_context() ? simulator_find_allocation(start).kind : MEMORY_PAGEABLE;
    if (kind == MEMORY_MANAGED) {
        (void)managed_open_for_host(start, bytes);
        return PEER_OPENED;
    }
    if (kind == MEMORY_DEVICE && chosen_kind() == MPI_IS_STAGED)
        return PEER_REFUSES;
    peer_lift_protection();
    return kind == MEMORY_DEVICE && expose_once() ? PEER_OPENED : PEER_CANNOT_OPEN;
}

bool mpi_open_other_rank(pid_t process, const struct iovec *parts, size_t count)
{
    bool has_opened = false;
    for (size_t i = 0; i < count; i++) {
        peer_answer answer = peer_memory_ask(process, parts[i].iov_base, parts[i].iov_len);
        if (answer == PEER_REFUSES)
            refuse(NULL, " by the rank at the other end of this message");
        has_opened |= answer == PEER_OPENED;
    }
    return has_opened;
}

/* MPI's own query may come before ours in the order of the libraries. */
void mpi_start(void)
{
    static const import_wrapper query[] = {
        {.symbol = "MPIX_Query_cuda_support", .wrapper = (any_function *)MPIX_Query_cuda_support}, {0}};
    if (!mpi_is_loaded())
        return;
    peer_memory_serve(open_for_other_rank);
    imports_redirect(query);
    if (simulator_checks_hazards())
        mpi_calls_start();
}
