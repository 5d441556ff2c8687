/* What ferry-nvcc's rewritten source calls: to launch a kernel, to run its threads, and to let others run. */
#ifndef FERRY_CUDA_LAUNCH_H
#define FERRY_CUDA_LAUNCH_H
#pragma GCC system_header

#include "denormals.h"
#include "module.h"
#include "operators.h"
#include "overloads.h"

#include <type_traits>

static const int warpSize = 32;

namespace ferry_cuda_
{

constexpr bool runs_on_device()
{
    return !__builtin_is_constant_evaluated() && ferry_cuda_this_block_.is_running;
}

inline unsigned thread_rank()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

inline unsigned block_size()
{
    return blockDim.x * blockDim.y * blockDim.z;
}

static inline void configure(const ferry_cuda_module_ *module, const char *file, int line,
                             const char *function, dim3 grid, dim3 block, size_t shared_bytes = 0,
                             cudaStream_t stream = 0)
{
    ferry_cuda_configure_(module, file, line, function, grid, block, shared_bytes, stream);
}

/* As on a GPU, each thread gets the bytes of the arguments, and no constructor or destructor runs. */
template <class Body> union bytes_of {
    Body body;
    char unset;
    bytes_of() : unset()
    {
    }
    ~bytes_of()
    {
    }
};

/* The compiler keeps a plain copy in registers, but not one in a union. */
template <class Body>
__attribute__((always_inline)) inline void run_copy(const Body &arguments, std::true_type)
{
    Body own(arguments);
    own();
}

template <class Body>
__attribute__((always_inline)) inline void run_copy(const Body &arguments, std::false_type)
{
    bytes_of<Body> own;
    __builtin_memcpy((void *)&own, (const void *)__builtin_addressof(arguments), sizeof(Body));
    own.body();
}

template <class Body> void run_threads(const void *__restrict closure)
{
    typedef std::integral_constant<bool, std::is_trivially_copy_constructible<Body>::value &&
                                             std::is_trivially_destructible<Body>::value>
        is_plain;
    denormal_mode mode;
    ferry_cuda_this_thread_.outer = nullptr;
    ferry_cuda_this_thread_.step = ferry_cuda_this_thread_.outer_hash = 0;
    for (uint3 row = threadIdx;; row.x = 0) {
        for (unsigned x = row.x; x < blockDim.x; x++) {
            threadIdx.x = x, threadIdx.y = row.y, threadIdx.z = row.z; /* so that none is loaded again */
            ferry_cuda_this_thread_.accesses = 0;
            run_copy(*(const Body *)closure, is_plain());
            if (ferry_cuda_this_block_.runs_singly)
                return;
        }
        if (++row.y < blockDim.y)
            continue;
        row.y = 0;
        if (++row.z == blockDim.z)
            return;
    }
}

/** That of a vector, for a pointer to one; or else 1. Other types may be incomplete. */
constexpr unsigned alignment_behind(...)
{
    return 1;
}

/* clang-format off */
#define FERRY_CUDA_ALIGNMENTS_(name) \
    constexpr unsigned alignment_behind(const volatile name##2 *const *) { return alignof(name##2); } \
    constexpr unsigned alignment_behind(const volatile name##4 *const *) { return alignof(name##4); }
FERRY_CUDA_ALIGNMENTS_(char) FERRY_CUDA_ALIGNMENTS_(uchar) FERRY_CUDA_ALIGNMENTS_(short) FERRY_CUDA_ALIGNMENTS_(ushort)
FERRY_CUDA_ALIGNMENTS_(int) FERRY_CUDA_ALIGNMENTS_(uint) FERRY_CUDA_ALIGNMENTS_(long) FERRY_CUDA_ALIGNMENTS_(ulong)
FERRY_CUDA_ALIGNMENTS_(longlong) FERRY_CUDA_ALIGNMENTS_(ulonglong) FERRY_CUDA_ALIGNMENTS_(float) FERRY_CUDA_ALIGNMENTS_(double)

/** See rewrite/vector_casts.c. */
template <class Pointer> struct aligned {
    /* clang-format on */
    Pointer address;
    template <class From> __attribute__((always_inline)) explicit aligned(From from) : address((Pointer)from)
    {
        constexpr size_t alignment = alignof(typename std::remove_pointer<Pointer>::type);
        if ((uintptr_t)address % alignment != 0)
            ferry_cuda_announce_misaligned_(address, alignment);
    }
    explicit operator Pointer() const
    {
        return address;
    }
};

/** The sizes of a kernel's parameters. If it were exported, dlclose would not unload its library. */
template <class... Parameter> struct __attribute__((visibility("hidden"))) layout {
    static constexpr ferry_cuda_parameter_ of[sizeof...(Parameter) + 1] = {
        {sizeof(Parameter), alignof(Parameter), ::ferry_cuda_::alignment_behind((Parameter *)nullptr)}...};
};
#if __cplusplus < 201703L
template <class... Parameter> constexpr ferry_cuda_parameter_ layout<Parameter...>::of[];
#endif

/** Takes the arguments of __launch_bounds__. */
constexpr unsigned max_threads(unsigned threads, unsigned = 0, unsigned = 0)
{
    return threads;
}

template <class... Argument> void launch(const ferry_cuda_definition_ &kernel, const Argument &...arguments)
{
    void *const addresses[] = {::ferry_cuda_::address_of(arguments)..., nullptr};
    ferry_cuda_launch_(&kernel, addresses);
}

struct dynamic_shared {
    template <class T> operator T *() const
    {
        return (T *)ferry_cuda_dynamic_shared_();
    }
};

struct managed_variable {
    managed_variable(const char *file, int line)
    {
        ferry_cuda_note_managed_variable_(file, line);
    }
};

} // namespace ferry_cuda_

#endif
