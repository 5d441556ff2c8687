/* The way of every checked access. Its instruction leads to a site, which remembers the span of its previous
 * access, so most need no search for their address. */
#include "checks/access.h"

#include "checks/bounds.h"
#include "checks/turns.h"
#include "checks/unwritten.h"

enum { BYTES_PER_ACCESS = 32 }; /* of a long one, that take as much work as a short one */

static uint64_t key_of(operation does, const void *instruction)
{
    return (uintptr_t)instruction << 3 | does;
}

__attribute__((noinline)) static access_site *add_site(checker *in, operation does, const void *instruction)
{
    access_site *added =
        in->sites.count < MAX_SITES ? HASH_MAP_ADD_NUMBER(&in->sites, key_of(does, instruction)) : NULL;
    if (!added)
        return NULL;
    *added = (access_site){.bits = in->sites.count - 1, .does = does, .instruction = instruction};
    if (does == VOLATILE_LOAD || does == VOLATILE_STORE)
        added->bits |= RECORD_STRONG | RECORD_VOLATILE;
    else if (does == ATOMIC_LOAD || does >= ATOMIC_STORE)
        added->bits |= RECORD_STRONG;
    return added;
}

static inline bool prepare(checker *in, const present_access *access, plane_id plane)
{
    span *shadow = access->shadow;
    unsigned shift = (unsigned)__builtin_ctzll((uintptr_t)access->range.start | access->range.bytes);
    return (shadow->planes[plane] && shift >= shadow->cell_shift) || span_prepare(in, shadow, plane, shift);
}

static inline void record_load(checker *in, const present_access *access)
{
    if (!prepare(in, access, PLANE_LOADS))
        return;
    bool is_written = races_load(in, access);
    if (access->shadow->allocation_written != WRITTEN_ALL)
        unwritten_check(in, access, is_written);
}

static inline void record_store(checker *in, const present_access *access)
{
    operation does = access->site->does;
    if (!prepare(in, access, does >= ATOMIC_STORE ? PLANE_ATOMICS : PLANE_STORES))
        return;
    races_store(in, access);
    in->latest_store = access->range;
    in->latest_store_rank = access->rank;
}

static inline void record(checker *in, access_site *site, byte_range range)
{
    unsigned rank = running_rank();
    present_access access = {
        .site = site,
        .shadow = site->shadow,
        .range = range,
        .rank = rank,
        .record = (uint64_t)in->now << TIME_SHIFT | (uint64_t)rank << RANK_SHIFT | site->bits,
        .oldest = site->shadow->space == SPACE_SHARED ? (uint64_t)in->block.began << TIME_SHIFT : 1};
    if (is_load(site->does))
        record_load(in, &access);
    else
        record_store(in, &access);
}

/* Also in memory that has no shadow, such as the counters of our own barriers. */
static void synchronise(checker *in, operation does)
{
    if (is_load(does) || does == ATOMIC_UPDATE)
        order_strong_load(in, running_rank());
    if (!is_load(does))
        order_strong_store(in);
}

/* A store of many bytes is settled only after all of its spans have been recorded. */
static inline cudaError_t check_spans(checker *in, access_site *site, const char *address, size_t bytes)
{
    for (bool is_settled = is_load(site->does); bytes > 0;) {
        if (!range_holds(site->range, address))
            CUDA_TRY(bounds_locate(in, site, (byte_range){address, bytes}));
        size_t piece = min_of(bytes, (size_t)(site->range.start + site->range.bytes - address));
        if (site->shadow) {
            if (in->has_deferred_work && !is_settled)
                checker_settle(in, running_rank());
            is_settled = true;
            record(in, site, (byte_range){address, piece});
        }
        address += piece;
        bytes -= piece;
    }
    if (site->bits & RECORD_STRONG)
        synchronise(in, site->does);
    return cudaSuccess;
}

/* An access to a lane's stand-in counts as one to the address that it stands for. */
__attribute__((noinline)) static cudaError_t check_beside_joint_store(checker *in, access_site *site,
                                                                      const char *address, size_t bytes)
{
    bool is_joint = address == in->joint_store.stand_in;
    cudaError_t error = check_spans(in, site, is_joint ? in->joint_store.address : address, bytes);
    if (is_joint && !is_load(site->does))
        in->joint_store.stand_in = NULL;
    return error;
}

cudaError_t access_check(checker *in, const char *address, size_t bytes, operation does,
                         const void *instruction)
{
    access_site *site = HASH_MAP_FIND_NUMBER(&in->sites, key_of(does, instruction));
    if (!site)
        site = add_site(in, does, instruction);
    in->allowance -= 1 + (int64_t)(bytes / BYTES_PER_ACCESS);
    if (!site || in->allowance < 0) {
        checker_cut_short(in);
        return cudaSuccess;
    }
    if (in->joint_store.stand_in)
        return check_beside_joint_store(in, site, address, bytes);
    return check_spans(in, site, address, bytes);
}
