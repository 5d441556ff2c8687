/* Helpers of the MPI library: the start-up check, error reporting, detecting CUDA-aware MPI, staging arrays,
 * and agreeing on a status or a value across ranks. */
#include "array/mpi/common.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

ferry_status require_mpi(void)
{
    int has_begun = 0, has_ended = 0;
    (void)MPI_Initialized(&has_begun);
    (void)MPI_Finalized(&has_ended);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, has_begun && !has_ended,
               "MPI is not running: this call belongs between MPI_Init and MPI_Finalize");
    return FERRY_OK;
}

ferry_status mpi_failure(int code, const char *call)
{
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length;
    (void)MPI_Error_string(code, cause, &length);
    return FAIL(FERRY_ERR_IO, "%s: %s", call, cause);
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && strcmp(value, "1") == 0;
}

/* Whether MPI is CUDA-aware. Open MPI and MPICH answer a query; Cray's MPICH and MVAPICH, which may lack the
 * query, follow an environment variable. Open MPI 4 reports only how it was built, and has a separate switch
 * that turns CUDA off for a run. */
static bool ask_mpi(void)
{
    int (*query)(void) = __extension__(int (*)(void)) dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    if (!query)
        return is_set("MPICH_GPU_SUPPORT_ENABLED") || is_set("MV2_USE_CUDA");
    const bool *is_switched_on = dlsym(RTLD_DEFAULT, "opal_cuda_support");
    return query() && (!is_switched_on || *is_switched_on);
}

bool is_cuda_aware(void)
{
    static int known; /* the cached answer plus 1, or 0 before the first query */
    int answer = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!answer) {
        answer = 1 + ask_mpi();
        __atomic_store_n(&known, answer, __ATOMIC_RELAXED);
    }
    return answer > 1;
}

ferry_status stage_array(ferry_site site, staged_array *out, const ferry_array *array, unsigned use)
{
    void *data = NULL;
    TRY(staging_begin(site, &out->handle, &data, array, use, is_cuda_aware()));
    out->data = data;
    return FERRY_OK;
}

ferry_status stage_rows(ferry_site site, staged_array *out, const ferry_array *array, int64_t first,
                        int64_t last, unsigned use)
{
    SCOPED_ARRAY(rows);
    TRY(ferry_slice(&rows, array, 0, first, last, 1));
    return stage_array(site, out, rows, use);
}

ferry_status unstage(ferry_site site, staged_array *staged, bool copies_back)
{
    staging_buffer *handle = staged->handle;
    *staged = (staged_array){0};
    return staging_end(site, handle, copies_back);
}

ferry_status all_reduce_status(ferry_status local, MPI_Comm comm)
{
    struct {
        int status;
        char text[900];
    } failure = {.status = local};
    int rank, lowest;
    MPI(Comm_rank, comm, &rank);
    lowest = local == FERRY_OK ? INT_MAX : rank;
    MPI(Allreduce, MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, comm);
    if (lowest == INT_MAX)
        return local;
    (void)snprintf(failure.text, sizeof failure.text, "%s", ferry_last_error());
    MPI(Bcast, &failure, sizeof failure, MPI_BYTE, lowest, comm);
    error_set("on rank %d, %s", lowest, failure.text);
    return local != FERRY_OK ? local : (ferry_status)failure.status;
}

ferry_status all_ranks_equal(bool *out, uint64_t value, MPI_Comm comm)
{
    uint64_t bits[] = {value, ~value};
    MPI(Allreduce, MPI_IN_PLACE, bits, 2, MPI_UINT64_T, MPI_BOR, comm);
    *out = bits[0] == ~bits[1];
    return FERRY_OK;
}
