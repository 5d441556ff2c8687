/* Which products of halves and bfloat16 are fused with a sum. Each line has a hash of 256 results. */
#include "check.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

enum { COUNT = 256 };

template <class T> __device__ __forceinline__ T product(T a, T b)
{
    return a * b;
}

template <class T> __device__ __noinline__ T product_out_of_line(T a, T b)
{
    return a * b;
}

template <class T, class Formula> __global__ void evaluate(const T *in, T *out, Formula formula)
{
    const T *own = in + 4 * threadIdx.x;
    out[threadIdx.x] = formula(own[0], own[1], own[2], own[3]);
}

template <class T, class Formula> static void show(const char *name, const T *in, Formula formula)
{
    device_array<unsigned char> out(COUNT * sizeof(T));
    evaluate<<<1, COUNT>>>(in, (T *)out.data, formula);
    unsigned hash = 0;
    for (unsigned char each : out.read())
        hash = hash * 1000003 + each;
    printf("  %s: %08x\n", name, hash);
}

#define SHOW(...) show(#__VA_ARGS__, in, [] __device__(T a, T b, T c, T d) -> T { __VA_ARGS__; })

template <class T> void show_operators(const T *in)
{
    SHOW(return a * b + c);
    SHOW(return c - a * b);
    SHOW(return a * b - c * d);
    SHOW(T t = a * b; c += t; return c);
    SHOW(return product(a, b) + c * d);
}

template <class T> void show_functions(const T *in)
{
    SHOW(return -(a * b) + c);
    SHOW(return a * b * d - c);
    SHOW(a *= b; return (a + c) * d + b);
    SHOW(return __hadd(__hmul(a, b), c));
    SHOW(return __hmul_rn(a, b) + c);
    SHOW(return __hadd_rn(a * b, c));
    SHOW(return product_out_of_line(a, b) + c);
}

template <class T, class Pair> static void show_all(const char *name)
{
    device_array<T> in(tabulated<T>(8 * COUNT, [](int i) { return T(1 + i * i % 1009 / 2048.0f); }));
    puts(name);
    show_operators(in.data);
    show_functions(in.data);
    printf("pairs of %s\n", name);
    show_operators((const Pair *)in.data);
}

int main()
{
    show_all<__half, __half2>("half");
    show_all<__nv_bfloat16, __nv_bfloat162>("bfloat16");
    return finish();
}
