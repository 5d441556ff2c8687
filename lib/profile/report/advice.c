/* What a user can do about a line that copies, waits or allocates in the loop. That depends on who makes the
 * call, and why. */
#include "profile/report/transfer_line.h"

enum { PARTIAL_SUMS_BYTES = 16 << 10 };

static bool is_job(const profile_snapshot *profile)
{
    return profile->ranks > 1 || has_other_ranks(profile->place);
}

static uint64_t key_of_copy(ferry_kinds kind, uint64_t bytes)
{
    return hash_mix(hash_mix(0, kind), bytes);
}

void advice_prepare(search *in)
{
    const transfer_rows *rows = &in->profile->transfers.rows;
    for (const ledger_entry *row = rows->items; is_job(in->profile) && row < LIST_END(rows); row++) {
        uint64_t key = key_of_copy(row->kind, row->bytes / max_of(row->count, 1));
        if (row->count >= LOOP_STEPS && !HASH_MAP_FIND_NUMBER(&in->repeated_copies, key))
            in->failed |= !HASH_MAP_ADD_NUMBER(&in->repeated_copies, key);
    }
}

/* A halo that passes through the host goes down and comes up in pieces of one size. */
static bool may_be_halo(const search *in, const line *at)
{
    ferry_kinds opposite = at->sum.kind ^ (FERRY_TO_DEVICE | FERRY_TO_HOST);
    return at->kokkos == KOKKOS_NONE && bytes_of_each(at) > sizeof(double) &&
           HASH_MAP_FIND_NUMBER(&in->repeated_copies, key_of_copy(opposite, bytes_of_each(at)));
}

static const char *advice_for_wait(const search *in, const line *at)
{
    if (at->kokkos == KOKKOS_REDUCTION)
        return "Kokkos waits because the result goes to the host. Reduce into a View in device memory, for "
               "the next kernel to read. If the host needs the value, ask less often, or combine several "
               "reductions into one.";
    if (at->kokkos == KOKKOS_LAUNCH)
        return "Kokkos waits in a launch before it reuses the memory for a large functor or for scratch "
               "space. Capture fewer Views, and keep the scratch size constant.";
    const wait_verdict *verdict = verdict_on_wait(in, &at->sum);
    if (verdict && verdict->use == WAIT_IS_NEEDED)
        return "Keep it. To lose less time, queue other work before it, or wait only for the stream or the "
               "event that is needed.";
    if (verdict && verdict->use == WAIT_IS_UNCHECKED)
        return "Keep it until you know that nothing relies on it. If sampling left that launch out, "
               "--hazard-checks all tells.";
    if (is_job(in->profile))
        return "Keep it if MPI, the host or another stream goes on to use the device's results, and then "
               "wait only for the stream that produces them. If it only serves an error check or a timer, "
               "leave it out of production builds.";
    return "Keep it if the host or another stream goes on to use the device's results. If it only serves an "
           "error check or a timer, leave it out of production builds.";
}

static const char *advice_for_upload(const line *at)
{
    if (at->kokkos != KOKKOS_NONE)
        return "Kokkos uploads a functor that is too large for a kernel's arguments. Capture only the Views "
               "that the kernel uses, and not an object that holds them all.";
    if (bytes_of_each(at) <= TINY_BYTES)
        return "Pass the values as a kernel's arguments, or compute them on the device.";
    return "Keep the data on the device, and upload only what the host has changed.";
}

static const char *advice_for_download(const search *in, const line *at)
{
    if (at->kokkos == KOKKOS_REDUCTION)
        return advice_for_wait(in, at);
    if (bytes_of_each(at) > PARTIAL_SUMS_BYTES)
        return "Do the host's work on these data in a kernel, or download them only in the steps that need "
               "them.";
    if (is_job(in->profile))
        return "If it feeds a reduction over the ranks, as for a time step or a norm, combine a step's "
               "values into one download and one reduction, or do both less often. If it is only recorded, "
               "collect it on the device and download it after the loop.";
    return "If it steers the loop, as a time step or a convergence test does, let the kernels read it on the "
           "device, or test less often. If it is only recorded, collect it on the device and download it "
           "after the loop.";
}

static const char *advice_for_allocation(const line *at)
{
    if (at->sum.reason != FERRY_REASON_FOREIGN)
        return "Allocate once before the loop, and reuse the array.";
    return "Allocate once before the loop, or from a pool with cudaMallocAsync: cudaFree waits for the whole "
           "device. If it is a library's temporary, as in Thrust, give the library a caching allocator or a "
           "workspace.";
}

const char *advice_for(const search *in, const line *at)
{
    if (at->sum.kind == KIND_ALLOCATION)
        return advice_for_allocation(at);
    if (at->sum.reason == FERRY_REASON_MPI && in->profile->has_aware_mpi)
        return "MPI needs a message's size on the host, so each migration downloads its counts. Migrate less "
               "often, with a margin of cells around each rank's own.";
    if (at->sum.reason == FERRY_REASON_MPI)
        return "With a CUDA-aware MPI, messages need not pass through the host.";
    if (at->sum.reason == FERRY_REASON_PINNED)
        return "This kernel uses pinned host memory, across the bus: keep what it uses again on the device.";
    if (at->sum.reason == FERRY_REASON_MANAGED)
        return "Managed memory follows whoever touches it: keep the host's accesses out of the loop.";
    if (at->sum.reason == FERRY_REASON_FALLBACK)
        return "Give this host-only kernel a CUDA half, or move it into a section of kernels.";
    if (at->sum.kind == FERRY_WAIT)
        return advice_for_wait(in, at);
    if (may_be_halo(in, at))
        return "If these are messages, pack them in a kernel, and give the device's buffers to a CUDA-aware "
               "MPI. Without one, copy them through pinned memory on a stream of their own, beside the work "
               "on the interior.";
    return at->sum.kind == FERRY_TO_DEVICE ? advice_for_upload(at) : advice_for_download(in, at);
}
