/* nvcc's builtin atomics, which name an order and a scope. Here each has the strongest of both. */
#ifndef FERRY_CUDA_ORDERED_ATOMICS_H
#define FERRY_CUDA_ORDERED_ATOMICS_H
#pragma GCC system_header

#include "atomics.h"
#include "warp.h"

/* clang-format off */
enum { __NV_ATOMIC_RELAXED, __NV_ATOMIC_CONSUME, __NV_ATOMIC_ACQUIRE, __NV_ATOMIC_RELEASE, __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_SEQ_CST };
enum { __NV_THREAD_SCOPE_THREAD, __NV_THREAD_SCOPE_BLOCK, __NV_THREAD_SCOPE_CLUSTER, __NV_THREAD_SCOPE_DEVICE, __NV_THREAD_SCOPE_SYSTEM };

#define FERRY_CUDA_PLAIN_ typename std::remove_cv<T>::type
#define FERRY_CUDA_ORDERED_(name, result) \
    template <class T> FERRY_CUDA_PLAIN_ __nv_atomic_fetch_##name(T *place, FERRY_CUDA_PLAIN_ value, int order, int = 0) \
    { if (order >= __NV_ATOMIC_RELEASE) __atomic_thread_fence(__ATOMIC_RELEASE); return ferry_cuda_::atomic_change((FERRY_CUDA_PLAIN_ *)place, [=](T old) -> FERRY_CUDA_PLAIN_ { return result; }); } \
    template <class T> void __nv_atomic_##name(T *place, FERRY_CUDA_PLAIN_ value, int order, int = 0) { __nv_atomic_fetch_##name(place, value, order); }
FERRY_CUDA_ORDERED_(add, old + value) FERRY_CUDA_ORDERED_(sub, old - value) FERRY_CUDA_ORDERED_(and, old & value)
FERRY_CUDA_ORDERED_(or, old | value) FERRY_CUDA_ORDERED_(xor, old ^ value)
FERRY_CUDA_ORDERED_(min, old < value ? old : value) FERRY_CUDA_ORDERED_(max, old > value ? old : value)

template <class T, class V> void __nv_atomic_load(T *place, V *value, int, int = 0) { __atomic_load(place, value, __ATOMIC_SEQ_CST); }
template <class T, class V> void __nv_atomic_store(T *place, V *value, int, int = 0) { __atomic_store(place, value, __ATOMIC_SEQ_CST); }
template <class T> void __nv_atomic_exchange(T *place, T *value, T *old, int, int = 0) { __atomic_exchange(place, value, old, __ATOMIC_SEQ_CST); }
template <class T> bool __nv_atomic_compare_exchange(T *place, T *expected, T *value, bool, int, int, int = 0)
{ return __atomic_compare_exchange(place, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); }
template <class T> FERRY_CUDA_PLAIN_ __nv_atomic_load_n(T *place, int, int = 0) { FERRY_CUDA_PLAIN_ value; __nv_atomic_load(place, &value, 0); return value; }
template <class T> void __nv_atomic_store_n(T *place, FERRY_CUDA_PLAIN_ value, int, int = 0) { __nv_atomic_store(place, &value, 0); }
template <class T> T __nv_atomic_exchange_n(T *place, FERRY_CUDA_PLAIN_ value, int, int = 0) { T old; __nv_atomic_exchange(place, &value, &old, 0); return old; }
template <class T> bool __nv_atomic_compare_exchange_n(T *place, T *expected, FERRY_CUDA_PLAIN_ value, bool, int, int, int = 0)
{ return __nv_atomic_compare_exchange(place, expected, &value, false, 0, 0); }
inline void __nv_atomic_thread_fence(int, int = 0) { __threadfence(); }
/* clang-format on */

#endif
