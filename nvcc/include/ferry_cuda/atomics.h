/* The atomic functions. Blocks run side by side on the host's threads, so these are the host's atomics. */
#ifndef FERRY_CUDA_ATOMICS_H
#define FERRY_CUDA_ATOMICS_H
#pragma GCC system_header

#include "denormals.h"
#include "waits.h"

namespace ferry_cuda_
{

/** Replace `*place` by `change` of it, and return what it was. */
template <class T, class Change> FERRY_CUDA_INLINE_ T atomic_change(T *place, Change change)
{
    T old, changed;
    ferry_cuda_this_block_.stores = 0;
    __atomic_load(place, &old, __ATOMIC_RELAXED);
    do
        changed = change(old);
    while (!__atomic_compare_exchange(place, &old, &changed, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
    return old;
}

template <class T> FERRY_CUDA_INLINE_ T atomic_exchange(T *place, T value)
{
    T old;
    ferry_cuda_this_block_.stores = 0;
    __atomic_exchange(place, &value, &old, __ATOMIC_ACQ_REL);
    return old;
}

/** In global memory, a GPU's atomic addition flushes denormal operands and results. */
inline float atomic_sum(const float *place, float a, float b)
{
    if ((is_denormal(a) || is_denormal(b) || is_denormal(a + b)) && !ferry_cuda_is_shared_(place))
        return flushed(flushed(a) + flushed(b));
    return a + b;
}

} // namespace ferry_cuda_

/* Each is a template with nothing to deduce. So it converts its arguments as a function does, and yields to
 * the program's own function of that name, such as an atomicAdd of doubles from before Pascal. */
/* clang-format off */
#define FERRY_CUDA_SCOPES_(name, T, parameters, ...) \
    template <class = void> FERRY_CUDA_INLINE_ T atomic##name parameters { __VA_ARGS__ } \
    template <class = void> FERRY_CUDA_INLINE_ T atomic##name##_block parameters { __VA_ARGS__ } \
    template <class = void> FERRY_CUDA_INLINE_ T atomic##name##_system parameters { ferry_cuda_this_block_.talks_to_host = true; __VA_ARGS__ }
#define FERRY_CUDA_ATOMIC_(name, T, result) \
    FERRY_CUDA_SCOPES_(name, T, (T *place, T value), return ferry_cuda_::atomic_change(place, [=](T old) -> T { return result; });)
#define FERRY_CUDA_ATOMIC_EXCHANGE_(T) FERRY_CUDA_SCOPES_(Exch, T, (T *place, T value), return ferry_cuda_::atomic_exchange(place, value);)
#define FERRY_CUDA_SWAP_(T) FERRY_CUDA_SCOPES_(CAS, T, (T *place, T expected, T value), ferry_cuda_this_block_.stores = 0; \
    __atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE); return expected;)
#define FERRY_CUDA_ORDERED_ATOMICS_(T) \
    FERRY_CUDA_ATOMIC_(Min, T, old < value ? old : value) FERRY_CUDA_ATOMIC_(Max, T, old > value ? old : value) \
    FERRY_CUDA_ATOMIC_(And, T, old & value) FERRY_CUDA_ATOMIC_(Or, T, old | value) FERRY_CUDA_ATOMIC_(Xor, T, old ^ value)
#define FERRY_CUDA_WHOLE_ATOMICS_(T) \
    FERRY_CUDA_ORDERED_ATOMICS_(T) FERRY_CUDA_SWAP_(T) FERRY_CUDA_ATOMIC_EXCHANGE_(T) \
    FERRY_CUDA_ATOMIC_(Add, T, old + (unsigned long long)value) FERRY_CUDA_ATOMIC_(Sub, T, old - (unsigned long long)value)

FERRY_CUDA_WHOLE_ATOMICS_(int) FERRY_CUDA_WHOLE_ATOMICS_(unsigned) FERRY_CUDA_WHOLE_ATOMICS_(unsigned long long)
FERRY_CUDA_ORDERED_ATOMICS_(long long) FERRY_CUDA_SWAP_(unsigned short)
FERRY_CUDA_ATOMIC_(Add, float, ferry_cuda_::atomic_sum(place, old, value)) FERRY_CUDA_ATOMIC_(Add, double, old + value)
FERRY_CUDA_ATOMIC_EXCHANGE_(float)
FERRY_CUDA_ATOMIC_(Inc, unsigned, old >= value ? 0 : old + 1)
FERRY_CUDA_ATOMIC_(Dec, unsigned, old == 0 || old > value ? value : old - 1)

/* From Hopper on. Each component is added by itself. */
#define FERRY_CUDA_VECTOR_SUMS_(name) \
    template <class = void> float2 name(float2 *place, float2 value) \
    { return {atomicAdd<>(&place->x, value.x), atomicAdd<>(&place->y, value.y)}; } \
    template <class = void> float4 name(float4 *place, float4 value) \
    { return {atomicAdd<>(&place->x, value.x), atomicAdd<>(&place->y, value.y), atomicAdd<>(&place->z, value.z), atomicAdd<>(&place->w, value.w)}; }
FERRY_CUDA_VECTOR_SUMS_(atomicAdd) FERRY_CUDA_VECTOR_SUMS_(atomicAdd_block) FERRY_CUDA_VECTOR_SUMS_(atomicAdd_system)
/* clang-format on */

#endif
