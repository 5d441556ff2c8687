/* ferry_atomic_add(address, value), for kernels: adds to a float, a double or an integer of 32 or 64 bits,
 * and returns the old value. It orders no other access. */
#ifndef FERRY_ATOMIC_H
#define FERRY_ATOMIC_H

#include <stdint.h>

// clang-format off
#define FERRY_ATOMIC_TYPES_(REAL, INTEGER) \
    REAL(float) REAL(double) INTEGER(int32_t) INTEGER(uint32_t) INTEGER(int64_t) INTEGER(uint64_t)
// clang-format on

#ifdef __cplusplus
#define FERRY_ATOMIC_NAME_(type) ferry_atomic_add
#else
#define FERRY_ATOMIC_NAME_(type) ferry_atomic_add_##type##_
#define FERRY_ATOMIC_CASE_(type) , type * : ferry_atomic_add_##type##_
#define ferry_atomic_add(address, value) \
    _Generic((address)FERRY_ATOMIC_TYPES_(FERRY_ATOMIC_CASE_, FERRY_ATOMIC_CASE_))(address, value)
#endif

#ifdef __CUDACC_RTC__
#define FERRY_ATOMIC_REAL_(type)                                              \
    static __device__ inline type ferry_atomic_add(type *address, type value) \
    {                                                                         \
        return atomicAdd(address, value);                                     \
    }
#define FERRY_ATOMIC_INTEGER_(type)                                                             \
    static __device__ inline type ferry_atomic_add(type *address, type value)                   \
    {                                                                                           \
        return sizeof(type) == 4                                                                \
                   ? (type)atomicAdd((unsigned *)address, (unsigned)value)                      \
                   : (type)atomicAdd((unsigned long long *)address, (unsigned long long)value); \
    }
#else
#define FERRY_ATOMIC_REAL_(type)                                                                        \
    __attribute__((unused)) static inline type FERRY_ATOMIC_NAME_(type)(type * address, type value)     \
    {                                                                                                   \
        type old, sum;                                                                                  \
        __atomic_load(address, &old, __ATOMIC_RELAXED);                                                 \
        do                                                                                              \
            sum = old + value;                                                                          \
        while (!__atomic_compare_exchange(address, &old, &sum, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
        return old;                                                                                     \
    }
#define FERRY_ATOMIC_INTEGER_(type)                                                                 \
    __attribute__((unused)) static inline type FERRY_ATOMIC_NAME_(type)(type * address, type value) \
    {                                                                                               \
        return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);                                \
    }
#endif

FERRY_ATOMIC_TYPES_(FERRY_ATOMIC_REAL_, FERRY_ATOMIC_INTEGER_)

#endif
