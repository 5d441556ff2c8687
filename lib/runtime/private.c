#include "runtime/private.h"

#include "array/context.h"
#include "base/settings.h"
#include "ledger/budget.h"
#include "profile/region.h"
#include "runtime/watch.h"

/* `sim` plays the MPI that the budget was recorded with, so that CI sees the ledger of production. */
static bool reaches_device(const ferry_context *ctx, bool is_cuda_aware)
{
    static mpi_kind chosen;
    static bool has_read;
    if (!ctx->backend->is_device)
        return true;
    if (!__atomic_load_n(&has_read, __ATOMIC_ACQUIRE)) {
        __atomic_store_n(&chosen, (mpi_kind)(setting_or(SETTING_CUDA_AWARE_MPI, UINT64_MAX) + MPI_IS_STAGED),
                         __ATOMIC_RELAXED);
        __atomic_store_n(&has_read, true, __ATOMIC_RELEASE);
    }
    mpi_kind kind = __atomic_load_n(&chosen, __ATOMIC_RELAXED);
    if (!kind)
        kind = ctx->backend->expose ? budget_in_force()->mpi
               : is_cuda_aware      ? MPI_IS_CUDA_AWARE
                                    : MPI_IS_STAGED;
    budget_note_mpi(kind ? kind : MPI_IS_STAGED);
    return kind == MPI_IS_CUDA_AWARE;
}

static ferry_region begin_region(ferry_site site, built_in_region *region)
{
    ferry_region handle = built_in_handle(region);
    ferry_region_begin(handle);
    region_note_site(handle, site_intern(site));
    return handle;
}

static void count_message(uint64_t bytes)
{
    path_charge(region_timed_path(), SUM_MESSAGES, 1);
    path_charge(region_timed_path(), SUM_MESSAGE_BYTES, bytes);
}

const private_table ferry_private_ = {PACKAGE_VERSION, watch_cuda_starts, watch_nvtx_starts, error_set,
                                      place_open,      array_download,    loan_begin,        loan_end,
                                      reaches_device,  begin_region,      count_message};
