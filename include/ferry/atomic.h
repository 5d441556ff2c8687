/* Atomic updates of a float, a double or an integer of 32 or 64 bits, for kernels. Each returns the old
 * value, and orders no other access.
 *
 *     ferry_atomic_add(address, value)
 *     ferry_atomic_min(address, value)    stores `value` if it is less; a NaN is neither less nor greater
 *     ferry_atomic_max(address, value)
 *     ferry_atomic_compare_swap(address, expected, value)    stores `value` if the old one has the bits of
 * `expected`
 */
#ifndef FERRY_ATOMIC_H
#define FERRY_ATOMIC_H

#include <stdint.h>
#ifndef __CUDACC_RTC__
#include <string.h>
#endif

// clang-format off
#define FERRY_ATOMIC_TYPES_(REAL, INTEGER, update) \
    REAL(update, float) REAL(update, double) INTEGER(update, int32_t) INTEGER(update, uint32_t) \
    INTEGER(update, int64_t) INTEGER(update, uint64_t)
// clang-format on

#ifdef __cplusplus
#define FERRY_ATOMIC_NAME_(update, type) ferry_atomic_##update
#else
#define FERRY_ATOMIC_NAME_(update, type) ferry_atomic_##update##_##type##_
#define FERRY_ATOMIC_CASE_(update, type) , type * : ferry_atomic_##update##_##type##_
#define FERRY_ATOMIC_CALL_(update, address, ...)                                                    \
    _Generic((address)FERRY_ATOMIC_TYPES_(FERRY_ATOMIC_CASE_, FERRY_ATOMIC_CASE_, update))(address, \
                                                                                           __VA_ARGS__)
#define ferry_atomic_add(address, value) FERRY_ATOMIC_CALL_(add, address, value)
#define ferry_atomic_min(address, value) FERRY_ATOMIC_CALL_(min, address, value)
#define ferry_atomic_max(address, value) FERRY_ATOMIC_CALL_(max, address, value)
#define ferry_atomic_compare_swap(address, expected, value) \
    FERRY_ATOMIC_CALL_(compare_swap, address, expected, value)
#endif

#ifdef __CUDACC_RTC__
#define FERRY_ATOMIC_HEAD_(update, type, ...) \
    static __device__ inline type ferry_atomic_##update(type *address, __VA_ARGS__)
#define FERRY_ATOMIC_ADD_REAL_(update, type)     \
    FERRY_ATOMIC_HEAD_(update, type, type value) \
    {                                            \
        return atomicAdd(address, value);        \
    }
#define FERRY_ATOMIC_ADD_INTEGER_(update, type)                                                 \
    FERRY_ATOMIC_HEAD_(update, type, type value)                                                \
    {                                                                                           \
        return sizeof(type) == 4                                                                \
                   ? (type)atomicAdd((unsigned *)address, (unsigned)value)                      \
                   : (type)atomicAdd((unsigned long long *)address, (unsigned long long)value); \
    }
#define FERRY_ATOMIC_SWAP_(update, type)                                                              \
    FERRY_ATOMIC_HEAD_(update, type, type expected, type value)                                       \
    {                                                                                                 \
        unsigned long long bits = 0, new_bits = 0;                                                    \
        memcpy(&bits, &expected, sizeof(type));                                                       \
        memcpy(&new_bits, &value, sizeof(type));                                                      \
        bits = sizeof(type) == 4 ? atomicCAS((unsigned *)address, (unsigned)bits, (unsigned)new_bits) \
                                 : atomicCAS((unsigned long long *)address, bits, new_bits);          \
        memcpy(&expected, &bits, sizeof(type));                                                       \
        return expected;                                                                              \
    }
#define FERRY_ATOMIC_LOAD_(type, old, address) (old) = *(volatile type *)(address)
#else
#define FERRY_ATOMIC_HEAD_(update, type, ...) \
    __attribute__((unused)) static inline type FERRY_ATOMIC_NAME_(update, type)(type * address, __VA_ARGS__)
#define FERRY_ATOMIC_ADD_REAL_(update, type)                                                            \
    FERRY_ATOMIC_HEAD_(update, type, type value)                                                        \
    {                                                                                                   \
        type old, sum;                                                                                  \
        __atomic_load(address, &old, __ATOMIC_RELAXED);                                                 \
        do                                                                                              \
            sum = old + value;                                                                          \
        while (!__atomic_compare_exchange(address, &old, &sum, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
        return old;                                                                                     \
    }
#define FERRY_ATOMIC_ADD_INTEGER_(update, type)                      \
    FERRY_ATOMIC_HEAD_(update, type, type value)                     \
    {                                                                \
        return __atomic_fetch_add(address, value, __ATOMIC_RELAXED); \
    }
#define FERRY_ATOMIC_SWAP_(update, type)                                                                    \
    FERRY_ATOMIC_HEAD_(update, type, type expected, type value)                                             \
    {                                                                                                       \
        (void)__atomic_compare_exchange(address, &expected, &value, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        return expected;                                                                                    \
    }
#define FERRY_ATOMIC_LOAD_(type, old, address) __atomic_load(address, &(old), __ATOMIC_RELAXED)
#endif

/* Most calls change nothing, and then only read. Bits tell whether the swap took place, since 0 equals -0. */
#define FERRY_ATOMIC_EXTREME_(update, type, beats)                               \
    FERRY_ATOMIC_HEAD_(update, type, type value)                                 \
    {                                                                            \
        type old, found;                                                         \
        FERRY_ATOMIC_LOAD_(type, old, address);                                  \
        while (value beats old) {                                                \
            uint64_t old_bits = 0, found_bits = 0;                               \
            found = FERRY_ATOMIC_NAME_(compare_swap, type)(address, old, value); \
            memcpy(&old_bits, &old, sizeof old);                                 \
            memcpy(&found_bits, &found, sizeof found);                           \
            if (found_bits == old_bits)                                          \
                break;                                                           \
            old = found;                                                         \
        }                                                                        \
        return old;                                                              \
    }
#define FERRY_ATOMIC_MIN_(update, type) FERRY_ATOMIC_EXTREME_(update, type, <)
#define FERRY_ATOMIC_MAX_(update, type) FERRY_ATOMIC_EXTREME_(update, type, >)

FERRY_ATOMIC_TYPES_(FERRY_ATOMIC_ADD_REAL_, FERRY_ATOMIC_ADD_INTEGER_, add)
FERRY_ATOMIC_TYPES_(FERRY_ATOMIC_SWAP_, FERRY_ATOMIC_SWAP_, compare_swap)
FERRY_ATOMIC_TYPES_(FERRY_ATOMIC_MIN_, FERRY_ATOMIC_MIN_, min)
FERRY_ATOMIC_TYPES_(FERRY_ATOMIC_MAX_, FERRY_ATOMIC_MAX_, max)

#endif
