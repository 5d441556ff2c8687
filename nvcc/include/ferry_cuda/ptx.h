/* What the translation of a program's PTX calls. rewrite/ptx_instructions.c has the instructions. */
#ifndef FERRY_CUDA_PTX_H
#define FERRY_CUDA_PTX_H
#pragma GCC system_header

#include "half_format.h"
#include "spaces.h"
#include "warp.h"

namespace ferry_cuda_
{
namespace ptx
{

/** A register's bits. A narrower value is extended by its sign, or else with zeros. */
typedef unsigned __int128 held;

/* clang-format off */
template <class T> held raw_bits(const T &value)
{
    held all = 0;
    __builtin_memcpy(&all, (const void *)&value, sizeof value < sizeof all ? sizeof value : sizeof all);
    return all;
}
template <class T, FERRY_CUDA_IF_(std::is_integral<T>::value)> held bits(T value) { return value; }
template <class T, FERRY_CUDA_IF_(!std::is_integral<T>::value)> held bits(T value) { return raw_bits(value); }
template <class T> T as(held all) { return same_bits<T>(all); }
template <> inline bool as<bool>(held all) { return (unsigned char)all; }
template <class T> void assign(T &output, held all) { output = as<typename std::remove_cv<T>::type>(all); }

/* The parts of `{a, b}`. */
template <class T> held placed(int index, T value) { return raw_bits(value) << 8 * sizeof value * index; }
template <class T> held element(held all, int index) { return bits(as<T>(all >> 8 * sizeof(T) * index)); }

/* Programs count on a load or a store being whole, up to 16 bytes. An aligned vector's is. */
typedef long long widest __attribute__((vector_size(16)));
template <class T> T load(T *place) { T value; __atomic_load(place, &value, __ATOMIC_ACQUIRE); return value; }
template <class T> void store(T *place, T value) { __atomic_store(place, &value, __ATOMIC_RELEASE); }
inline held load(held *place)
{
    widest value = *(volatile widest *)place;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return same_bits<held>(value);
}
inline void store(held *place, held value)
{
    __atomic_thread_fence(__ATOMIC_RELEASE);
    *(volatile widest *)place = same_bits<widest>(value);
}
template <class T> T compare_and_swap(T *place, T expected, T value) { return __sync_val_compare_and_swap(place, expected, value); }
#ifdef __x86_64__
inline held compare_and_swap(held *place, held expected, held value)
{
    uint64_t low = expected, high = expected >> 64;
    ferry_cuda_announce_atomic_(place, sizeof *place);
    __asm__ __volatile__("lock cmpxchg16b %0" : "+m"(*place), "+a"(low), "+d"(high)
                         : "b"(uint64_t(value)), "c"(uint64_t(value >> 64)) : "memory", "cc");
    return held(high) << 64 | low;
}
#endif
template <class T> T exchange(T *place, T value)
{
    for (;;) {
        T old = ptx::load(place);
        if (ptx::compare_and_swap(place, old, value) == old)
            return old;
    }
}
inline void copy(unsigned char *to, const unsigned char *from, unsigned bytes, unsigned read)
{
    for (unsigned i = 0; i < bytes; i++)
        to[i] = i < read ? from[i] : 0;
}
inline bool is_global(const void *address) { return __isGlobal(address); }
inline bool is_shared(const void *address) { return __isShared(address); }
inline bool is_local(const void *address) { return __isLocal(address); }

inline unsigned multiprocessor()
{ return ((uint64_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) % ferry_cuda_multiprocessors_(); }
inline void barrier_of(unsigned threads, const char *file, int line)
{
    if (threads < block_size())
        ferry_cuda_refuse_(file, line, "the PTX instruction bar.sync for a part of a block");
    __syncthreads();
}

/* The lane that a shuffle reads, or -1. `limits` has the last lane, and above it the bits of a lane's number
 * that tell its segment. */
inline int segment_bits(unsigned limits) { return limits >> 8 & 31; }
inline int bound_lane(unsigned limits) { return (lane() & segment_bits(limits)) | (limits & 31 & ~segment_bits(limits)); }
inline int if_within(int source, unsigned limits) { return source <= bound_lane(limits) ? source : -1; }
inline int source_up(unsigned by, unsigned limits) { return lane() - int(by & 31) >= bound_lane(limits) ? lane() - int(by & 31) : -1; }
inline int source_down(unsigned by, unsigned limits) { return if_within(lane() + (by & 31), limits); }
inline int source_bfly(unsigned by, unsigned limits) { return if_within(lane() ^ (by & 31), limits); }
inline int source_idx(unsigned index, unsigned limits)
{ return if_within((lane() & segment_bits(limits)) | (index & 31 & ~segment_bits(limits)), limits); }
inline unsigned shuffle(unsigned mask, unsigned value, int source) { return ferry_cuda_::shuffle(mask, value, source < 0 ? lane() : source); }

#define FERRY_CUDA_SETP_(name, result) template <class T> bool is_##name(T a, T b) { return result; }
FERRY_CUDA_SETP_(eq, a == b) FERRY_CUDA_SETP_(ne, a < b || a > b) FERRY_CUDA_SETP_(lt, a < b) FERRY_CUDA_SETP_(le, a <= b)
FERRY_CUDA_SETP_(gt, a > b) FERRY_CUDA_SETP_(ge, a >= b) FERRY_CUDA_SETP_(lo, a < b) FERRY_CUDA_SETP_(ls, a <= b)
FERRY_CUDA_SETP_(hi, a > b) FERRY_CUDA_SETP_(hs, a >= b) FERRY_CUDA_SETP_(equ, !(a < b || a > b)) FERRY_CUDA_SETP_(neu, a != b)
FERRY_CUDA_SETP_(ltu, !(a >= b)) FERRY_CUDA_SETP_(leu, !(a > b)) FERRY_CUDA_SETP_(gtu, !(a <= b)) FERRY_CUDA_SETP_(geu, !(a < b))
FERRY_CUDA_SETP_(num, a == a && b == b) FERRY_CUDA_SETP_(nan, a != a || b != b)

template <class T> T rni(T x) { return __builtin_rint(x); }
template <class T> T rzi(T x) { return __builtin_trunc(x); }
template <class T> T rmi(T x) { return __builtin_floor(x); }
template <class T> T rpi(T x) { return __builtin_ceil(x); }
template <class T> T clamp(__int128 n)
{
    const T least = (std::numeric_limits<T>::min)(), most = (std::numeric_limits<T>::max)();
    return n < least ? least : n > most ? most : T(n);
}
template <class Format> struct pair_of {
    static unsigned rounded(float high, float low, round_mode mode) { return unsigned(Format::rounded(high, mode)) << 16 | Format::rounded(low, mode); }
};
typedef half_format f16;
typedef bfloat16_format bf16;
typedef pair_of<f16> f16x2;
typedef pair_of<bf16> bf16x2;

/* A subtraction adds the complement, so its carry is set when it does not borrow. */
inline bool carry() { return *ferry_cuda_carry_(); }
template <class T> T add_with_carry(T a, T b, bool carried, bool sets_carry)
{
    const held sum = raw_bits(a) + raw_bits(b) + carried;
    if (sets_carry)
        *ferry_cuda_carry_() = sum >> 8 * sizeof a;
    return T(sum);
}
template <class T> T product_lo(T a, T b) { return T(held(a) * held(b)); }
template <class T> T product_hi(T a, T b) { return T(held(a) * held(b) >> 8 * sizeof a); }

inline unsigned by_truth_table(unsigned a, unsigned b, unsigned c, unsigned table)
{
    unsigned result = 0;
    for (int row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}
inline held low_bits(unsigned count) { return (held(1) << (count < 64 ? count : 64)) - 1; }
template <class T> T extract_bits(T from, unsigned first, unsigned count)
{
    const held field = held(__int128(from) >> (first < 64 ? first : 64)) & low_bits(count);
    const bool is_negative = std::is_signed<T>::value && field > low_bits(count) / 2;
    return T(is_negative ? field | ~low_bits(count) : field);
}
template <class T> T insert_bits(T field, T into, unsigned first, unsigned count)
{ return first < 64 ? T((into & ~(low_bits(count) << first)) | (field & low_bits(count)) << first) : into; }
/** A selector's highest bit asks for the byte's sign in all of its bits. */
inline unsigned permute_bytes(unsigned low, unsigned high, unsigned selectors)
{
    unsigned result = 0;
    for (int i = 0; i < 4; i++, selectors >>= 4) {
        const signed char byte = (uint64_t(high) << 32 | low) >> 8 * (selectors & 7);
        result |= ((selectors & 8 ? byte >> 7 : byte) & 0xFFU) << 8 * i;
    }
    return result;
}
/* clang-format on */

} // namespace ptx
} // namespace ferry_cuda_

#endif
