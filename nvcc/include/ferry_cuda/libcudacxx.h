/* libcu++, where the system has none. A kernel on sim can use all of the host's C++ library, so cuda::std is
 * that library. assemble-toolkit writes the headers that lead here. */
#pragma once
#pragma GCC system_header

#include "../cuda_runtime.h"
#include "waits.h"

#include <atomic>
#include <utility>

/* clang-format off */
namespace cuda {

namespace std { using namespace ::std; }

template <class T = void> struct minimum { constexpr T operator()(const T &a, const T &b) const { return a < b ? a : b; } };
template <class T = void> struct maximum { constexpr T operator()(const T &a, const T &b) const { return a < b ? b : a; } };
template <> struct minimum<void> { template <class A, class B> constexpr auto operator()(const A &a, const B &b) const { return a < b ? a : b; } };
template <> struct maximum<void> { template <class A, class B> constexpr auto operator()(const A &a, const B &b) const { return a < b ? b : a; } };
template <class Result, class Function> Function proclaim_return_type(Function function) { return function; }
template <class A, class B> constexpr auto ceil_div(A a, B b) { return a / b + (a % b != 0); }

enum thread_scope { thread_scope_system = 0, thread_scope_device = 1, thread_scope_block = 2, thread_scope_thread = 10 };
using ::std::memory_order, ::std::memory_order_relaxed, ::std::memory_order_consume, ::std::memory_order_acquire,
    ::std::memory_order_release, ::std::memory_order_acq_rel, ::std::memory_order_seq_cst;

inline void atomic_thread_fence(memory_order, thread_scope = thread_scope_system) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

#define FERRY_CUDA_ORDER_ memory_order = memory_order_seq_cst
#define FERRY_CUDA_FETCH_(name, Operand, result) \
    __host__ __device__ T fetch_##name(Operand value, FERRY_CUDA_ORDER_) const \
    { T old = load(); while (!compare_exchange_strong(old, result)) {} return old; }
#define FERRY_CUDA_ASSIGN_(sign, name, Operand) T operator sign##=(Operand value) const { return fetch_##name(value) sign value; }

/** The operations on the value that `Holder` has. Each has the strongest order and scope. Those marked __device__ show
 * the rewriter which loops may be waiting for another thread. */
template <class T, class Holder> struct atomic_operations_ : Holder {
    using Holder::Holder;
    using value_type = T;
    using difference_type = ::std::conditional_t<::std::is_pointer<T>::value, ptrdiff_t, T>;
    __host__ __device__ T load(FERRY_CUDA_ORDER_) const { return atomic_read(); }
    void store(T value, FERRY_CUDA_ORDER_) const { __atomic_store(this->place(), &value, __ATOMIC_SEQ_CST); }
    __host__ __device__ T exchange(T value, FERRY_CUDA_ORDER_) const { T old = load(); while (!compare_exchange_strong(old, value)) {} return old; }
    __host__ __device__ bool compare_exchange_strong(T &expected, T value, FERRY_CUDA_ORDER_, FERRY_CUDA_ORDER_) const
    { ferry_cuda_this_block_.stores = 0; return __atomic_compare_exchange(this->place(), &expected, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); }
    __host__ __device__ bool compare_exchange_weak(T &expected, T value, FERRY_CUDA_ORDER_, FERRY_CUDA_ORDER_) const { return compare_exchange_strong(expected, value); }
    FERRY_CUDA_FETCH_(add, difference_type, old + value) FERRY_CUDA_FETCH_(sub, difference_type, old - value)
    FERRY_CUDA_FETCH_(and, T, old & value) FERRY_CUDA_FETCH_(or, T, old | value) FERRY_CUDA_FETCH_(xor, T, old ^ value)
    FERRY_CUDA_FETCH_(min, T, value < old ? value : old) FERRY_CUDA_FETCH_(max, T, old < value ? value : old)
    FERRY_CUDA_ASSIGN_(+, add, difference_type) FERRY_CUDA_ASSIGN_(-, sub, difference_type)
    FERRY_CUDA_ASSIGN_(&, and, T) FERRY_CUDA_ASSIGN_(|, or, T) FERRY_CUDA_ASSIGN_(^, xor, T)
    T operator++() const { return *this += 1; }
    T operator--() const { return *this -= 1; }
    T operator++(int) const { return fetch_add(1); }
    T operator--(int) const { return fetch_sub(1); }
    T operator=(T value) const { return store(value), value; }
    /* No name shows these in a loop, so they always let other threads run. */
    operator T() const { return ferry_cuda_::spin(0), load(); }
    void wait(T old, FERRY_CUDA_ORDER_) const { while (T(*this) == old) {} }
    void notify_one() const {}
    void notify_all() const {}
    bool is_lock_free() const { return true; }

  private:
    T atomic_read() const { T value; __atomic_load(this->place(), &value, __ATOMIC_SEQ_CST); return value; }
};

template <class T> struct own_value_ {
    own_value_() = default;
    constexpr own_value_(T first) : value(first) {}
    own_value_(const own_value_ &) = delete;
    T *place() const { return &value; }
    alignas(sizeof(T)) mutable T value;
};

template <class T> struct other_value_ {
    explicit constexpr other_value_(T &value) : address(&value) {}
    T *place() const { return address; }
    T *address;
};

template <class T, thread_scope = thread_scope_system> struct atomic : atomic_operations_<T, own_value_<T>> {
    using atomic_operations_<T, own_value_<T>>::atomic_operations_, atomic_operations_<T, own_value_<T>>::operator=;
};

template <class T, thread_scope = thread_scope_system> struct atomic_ref : atomic_operations_<T, other_value_<T>> {
    explicit constexpr atomic_ref(T &value) : atomic_operations_<T, other_value_<T>>(value) {}
    using atomic_operations_<T, other_value_<T>>::operator=;
};

namespace std { using ::cuda::atomic, ::cuda::atomic_ref; }

} // namespace cuda
/* clang-format on */
