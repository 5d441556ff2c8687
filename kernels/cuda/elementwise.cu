/* Element-wise functions on CUDA. One-dimensional operands get a specialised kernel for each function and
 * type. All other shapes share two kernels, whose time is dominated by index arithmetic. The one for real
 * numbers needs fewer registers. */
#include "cuda/launch.cuh"

#include <cstring>
#include <cuda/std/complex>

/* Not inlined: each is long, and serves both precisions and both kinds of kernel. */
#define COMPLEX_FROM_LIBRARY(name)                                                           \
    static __device__ __noinline__ ferry_c128 complex_##name(ferry_c128 z)                   \
    {                                                                                        \
        auto result = cuda::std::name(cuda::std::complex<double>(ferry_re(z), ferry_im(z))); \
        return {result.real(), result.imag()};                                               \
    }
COMPLEX_LIBRARY(COMPLEX_FROM_LIBRARY)

template <int Function, ferry_dtype Type> struct formula;

#define DEFINE_FORMULA(dtype, Type, function, input_count, OutType, AType, expression) \
    template <> struct formula<function, dtype> {                                      \
        using T = Type;                                                                \
        using Out = OutType;                                                           \
        using A = AType;                                                               \
        static constexpr int inputs = input_count;                                     \
        static __device__ Out apply(A a, T b, T c, int64_t i)                          \
        {                                                                              \
            return Out(expression);                                                    \
        }                                                                              \
    };
#define DEFINE_FORMULAS(function, name, inputs, types, Out, A, expression) \
    types(DEFINE_FORMULA, function, inputs, Out, A, expression)
ELEMENTWISE_FUNCTIONS(DEFINE_FORMULAS)

template <typename T> __device__ T read(const void *data, uint64_t value, int64_t offset)
{
    T scalar;
    const uint64_t words[] = {value, 0};
    memcpy(&scalar, words, sizeof scalar);
    return data ? static_cast<const T *>(data)[offset] : scalar;
}

struct line_operand {
    void *data;
    int64_t stride_or_value;
};

template <typename Formula> struct elementwise_line {
    using T = typename Formula::T;
    /* Loads in flight per thread, enough to cover the memory's latency. */
    static constexpr int ITEMS = sizeof(T) >= 8 && Formula::inputs > 1 ? 2 : 4;

    extent size;
    line_operand operands[1 + Formula::inputs];

    template <typename Type, int K> __device__ Type input(int64_t i) const
    {
        if constexpr (K <= Formula::inputs)
            return read<Type>(operands[K].data, operands[K].stride_or_value, i * operands[K].stride_or_value);
        else
            return 0;
    }

    __device__ void operator()() const
    {
        int64_t length = live_elements(size), first = int64_t(blockIdx.x) * (ITEMS * LANES) + threadIdx.x;
        typename Formula::A a[ITEMS];
        T b[ITEMS], c[ITEMS];
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (int64_t i = first + k * LANES; i < length) {
                a[k] = input<typename Formula::A, 1>(i);
                b[k] = input<T, 2>(i);
                c[k] = input<T, 3>(i);
            }
        auto *out = static_cast<typename Formula::Out *>(operands[0].data);
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (int64_t i = first + k * LANES; i < length)
                out[i * operands[0].stride_or_value] = Formula::apply(a[k], b[k], c[k], i);
    }
};

template <typename Formula>
static cudaError_t launch_line(const cuda_queue *queue, const elementwise_call &call)
{
    elementwise_line<Formula> body;
    body.size = call.size;
    for (int k = 0; k <= Formula::inputs; k++) {
        const elementwise_operand &operand = call.operands[k];
        body.operands[k] = {operand.data, operand.data ? operand.strides[0] : int64_t(operand.value)};
    }
    return launch(queue, divide_up(call.size.rows * call.size.width, body.ITEMS * LANES), body);
}

#define SWITCH_CASE(dtype, Type, function, action) \
    case function *DTYPE_COUNT + dtype:            \
        return action<formula<function, dtype>>
#define STRIDED_CASE(dtype, Type, function) SWITCH_CASE(dtype, Type, function, apply)(offsets, i);
#define STRIDED_CASES(function, name, inputs, types, ...) types(STRIDED_CASE, function)
#define LINE_CASE(dtype, Type, function) \
    SWITCH_CASE(dtype, Type, function, launch_line)(queue, call->elementwise);
#define LINE_CASES(function, name, inputs, types, ...) types(LINE_CASE, function)

template <bool IsComplex> struct elementwise_strided {
    elementwise_call call;
    int type;

    template <typename Type> __device__ Type input(int k, const int64_t *offsets) const
    {
        return read<Type>(call.operands[k].data, call.operands[k].value, offsets[k]);
    }

    template <typename Formula> __device__ void apply(const int64_t *offsets, int64_t i) const
    {
        using T = typename Formula::T;
        if constexpr (std::is_class_v<T> == IsComplex)
            static_cast<typename Formula::Out *>(call.operands[0].data)[offsets[0]] = Formula::apply(
                input<typename Formula::A>(1, offsets), input<T>(2, offsets), input<T>(3, offsets), i);
    }

    __device__ void operator()() const
    {
        int64_t i = thread_index(), offsets[1 + MAX_INPUTS];
        if (i >= live_elements(call.size))
            return;
        elementwise_locate(offsets, &call, i);
        switch (call.function * DTYPE_COUNT + type) {
            ELEMENTWISE_FUNCTIONS(STRIDED_CASES)
        }
    }
};

cudaError_t cuda_elementwise(const cuda_queue *queue, const kernel_call *call)
{
    int64_t elements = call->elementwise.size.rows * call->elementwise.size.width;
    if (call->elementwise.ndim > 1 && is_complex(call->type))
        return launch_each(queue, elements, elementwise_strided<true>{call->elementwise, call->type});
    if (call->elementwise.ndim > 1)
        return launch_each(queue, elements, elementwise_strided<false>{call->elementwise, call->type});
    switch (call->elementwise.function * DTYPE_COUNT + call->type) {
        ELEMENTWISE_FUNCTIONS(LINE_CASES)
    default: return cudaErrorInvalidValue;
    }
}

cudaError_t cuda_check_code(bool *can_overlap_launches)
{
    cudaFuncAttributes attributes;
    int driver;
    CUDA_TRY(cudaFuncGetAttributes(&attributes,
                                   ferry_kernel<elementwise_line<formula<FUNCTION_FILL, FERRY_F64>>, 1>));
    CUDA_TRY(cudaDriverGetVersion(&driver));
    *can_overlap_launches =
        attributes.ptxVersion >= 90 && min64(driver, CUDART_VERSION) >= 12030; /* 12.3 for graphs */
    return cudaSuccess;
}
