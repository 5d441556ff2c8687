/* Barriers, fences, and a warp's shuffles, votes and reductions. */
#ifndef FERRY_CUDA_WARP_H
#define FERRY_CUDA_WARP_H
#pragma GCC system_header

#include "launch.h"
#include "lockstep.h"

/* clang-format off */
FERRY_CUDA_INLINE_ void __syncthreads() { ferry_cuda_::barrier(false); }
FERRY_CUDA_INLINE_ int __syncthreads_count(int vote) { return ferry_cuda_::barrier(vote) & 0xFFFF; }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) > 0; }
inline int __syncthreads_and(int vote) { return !__syncthreads_or(!vote); }
FERRY_CUDA_INLINE_ void __threadfence_block() { __atomic_thread_fence(__ATOMIC_ACQ_REL), ferry_cuda_::lockstep(); }
FERRY_CUDA_INLINE_ void __threadfence() { __atomic_thread_fence(__ATOMIC_ACQ_REL), ferry_cuda_::lockstep(); }
inline void __threadfence_system() { ferry_cuda_this_block_.talks_to_host = true, __threadfence(); }
inline void __nanosleep(unsigned ns) { ferry_cuda_::sleep(ns); }
inline void __trap() { ferry_cuda_trap_(); }
inline void __brkpt() { ferry_cuda_trap_(); }

inline unsigned __ballot_sync(unsigned mask, int vote) { return ferry_cuda_::warp_function(FERRY_CUDA_BALLOT_, mask, vote != 0, 0); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return !__any_sync(mask, !vote); }
inline int __uni_sync(unsigned mask, int vote) { return __all_sync(mask, vote) | __all_sync(mask, !vote); }
inline unsigned __activemask() { return __ballot_sync(0, 1); }
FERRY_CUDA_INLINE_ void __syncwarp(unsigned mask = ~0U) { ferry_cuda_::sync_warp(mask); }
inline unsigned __ballot(int vote) { return __ballot_sync(0, vote); }
inline int __any(int vote) { return __any_sync(0, vote); }
inline int __all(int vote) { return __all_sync(0, vote); }
/* clang-format on */

namespace ferry_cuda_
{

inline int lane()
{
    return thread_rank() % warpSize;
}

/** A value of any size, from another lane. */
template <class T> T shuffle(unsigned mask, T value, int source)
{
    for (size_t done = 0; done < sizeof value; done += sizeof(uint64_t)) {
        size_t bytes = sizeof value - done < sizeof(uint64_t) ? sizeof value - done : sizeof(uint64_t);
        uint64_t word = 0;
        __builtin_memcpy(&word, (char *)&value + done, bytes);
        word = warp_function(FERRY_CUDA_SHUFFLE_, mask, word, source);
        __builtin_memcpy((char *)&value + done, &word, bytes);
    }
    return value;
}

/* A warp is cut into parts of `width` lanes. Each of these gives the lane to read, or the own one if that is
 * outside. */

inline int lane_at(int index, int width)
{
    return (lane() & -width) | (index & (width - 1));
}

inline int lane_below(unsigned delta, int width)
{
    return unsigned(lane() & (width - 1)) >= delta % warpSize ? lane() - delta % warpSize : lane();
}

inline int lane_above(unsigned delta, int width)
{
    return (lane() & (width - 1)) + delta % warpSize < unsigned(width) ? lane() + delta % warpSize : lane();
}

inline int lane_across(int bits, int width)
{
    int other = (lane() ^ bits) & (warpSize - 1);
    return other <= (lane() | (width - 1)) ? other : lane();
}

/** Combine the values of the lanes of `mask` that are running, lowest first. Every lane gets the result. */
template <class T, class Combine> T reduce_lanes(unsigned mask, T value, Combine combine)
{
    unsigned lanes = __ballot_sync(mask, 1);
    T result = shuffle(mask, value, __builtin_ctz(lanes));
    while (lanes &= lanes - 1)
        result = combine(result, shuffle(mask, value, __builtin_ctz(lanes)));
    return result;
}

} // namespace ferry_cuda_

/* Overloads and not templates, so that small types are promoted as in CUDA. The forms without a mask are from
 * before Volta. */
/* clang-format off */
#define FERRY_CUDA_SHUFFLES_(T) \
    inline T __shfl_sync(unsigned mask, T value, int index, int width = warpSize) \
    { return ferry_cuda_::shuffle(mask, value, ferry_cuda_::lane_at(index, width)); } \
    inline T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) \
    { return ferry_cuda_::shuffle(mask, value, ferry_cuda_::lane_below(delta, width)); } \
    inline T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) \
    { return ferry_cuda_::shuffle(mask, value, ferry_cuda_::lane_above(delta, width)); } \
    inline T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) \
    { return ferry_cuda_::shuffle(mask, value, ferry_cuda_::lane_across(bits, width)); } \
    inline unsigned __match_any_sync(unsigned mask, T value) \
    { uint64_t word = 0; __builtin_memcpy(&word, &value, sizeof value); return ferry_cuda_::warp_function(FERRY_CUDA_MATCH_, mask, word, 0); } \
    inline unsigned __match_all_sync(unsigned mask, T value, int *are_equal) \
    { unsigned same = __match_any_sync(mask, value); *are_equal = same == __ballot_sync(mask, 1); return *are_equal ? same : 0; }
FERRY_CUDA_SHUFFLES_(int) FERRY_CUDA_SHUFFLES_(unsigned) FERRY_CUDA_SHUFFLES_(long) FERRY_CUDA_SHUFFLES_(unsigned long)
FERRY_CUDA_SHUFFLES_(long long) FERRY_CUDA_SHUFFLES_(unsigned long long) FERRY_CUDA_SHUFFLES_(float)
FERRY_CUDA_SHUFFLES_(double)

template <class T> T __shfl(T value, int index, int width = warpSize) { return __shfl_sync(0, value, index, width); }
template <class T> T __shfl_up(T value, unsigned delta, int width = warpSize) { return __shfl_up_sync(0, value, delta, width); }
template <class T> T __shfl_down(T value, unsigned delta, int width = warpSize) { return __shfl_down_sync(0, value, delta, width); }
template <class T> T __shfl_xor(T value, int bits, int width = warpSize) { return __shfl_xor_sync(0, value, bits, width); }

#define FERRY_CUDA_REDUCE_(name, T, result) \
    inline T __reduce_##name##_sync(unsigned mask, T value) \
    { return ferry_cuda_::reduce_lanes(mask, value, [](T a, T b) -> T { return result; }); }
FERRY_CUDA_REDUCE_(add, int, unsigned(a) + b) FERRY_CUDA_REDUCE_(add, unsigned, a + b)
FERRY_CUDA_REDUCE_(min, int, a < b ? a : b) FERRY_CUDA_REDUCE_(min, unsigned, a < b ? a : b)
FERRY_CUDA_REDUCE_(max, int, a > b ? a : b) FERRY_CUDA_REDUCE_(max, unsigned, a > b ? a : b)
FERRY_CUDA_REDUCE_(and, unsigned, a & b) FERRY_CUDA_REDUCE_(or, unsigned, a | b) FERRY_CUDA_REDUCE_(xor, unsigned, a ^ b)
/* clang-format on */

#endif
