/* Fusing a product of 16-bit reals with the sum that takes it, as nvcc does unless --fmad=false.
 *
 * A product has the type of any other value, so its type cannot tell a sum where it came from. The optimiser
 * can. Each product leaves its bits and its exact value in a short list. A sum takes that exact value for an
 * operand if the compiler has proved that the operand is those very bits. So, as on a GPU, fusion follows a
 * value through variables and inlined calls, and never depends on the data. */
#ifndef FERRY_CUDA_HALF_FUSION_H
#define FERRY_CUDA_HALF_FUSION_H
#pragma GCC system_header

#include <stdint.h>

#define FERRY_CUDA_FUSING_ __attribute__((always_inline)) inline

#if defined(__CUDA_ARCH__) && defined(__OPTIMIZE__) && !defined(FERRY_CUDA_NO_FMA_)

/* The newest is first. Four do for a * b + c * d of pairs. No pointer reaches it, so no store can hide it. */
static __thread struct {
    uint16_t bits0, bits1, bits2, bits3;
    double exact0, exact1, exact2, exact3;
} ferry_cuda_this_thread_products_;

#define FERRY_CUDA_LIST_ ferry_cuda_this_thread_products_

namespace ferry_cuda_
{

/** Returns the bits, as a value that the compiler takes for no other. */
FERRY_CUDA_FUSING_ uint16_t note_product(uint16_t bits, double exact)
{
    __asm__("" : "+r"(bits));
    FERRY_CUDA_LIST_.bits3 = FERRY_CUDA_LIST_.bits2, FERRY_CUDA_LIST_.exact3 = FERRY_CUDA_LIST_.exact2;
    FERRY_CUDA_LIST_.bits2 = FERRY_CUDA_LIST_.bits1, FERRY_CUDA_LIST_.exact2 = FERRY_CUDA_LIST_.exact1;
    FERRY_CUDA_LIST_.bits1 = FERRY_CUDA_LIST_.bits0, FERRY_CUDA_LIST_.exact1 = FERRY_CUDA_LIST_.exact0;
    FERRY_CUDA_LIST_.bits0 = bits, FERRY_CUDA_LIST_.exact0 = exact;
    return bits;
}

FERRY_CUDA_FUSING_ bool are_provably_same(uint16_t a, uint16_t b)
{
    return __builtin_constant_p(a == b) && a == b;
}

/** If the bits are a product's, set its exact value. */
FERRY_CUDA_FUSING_ bool find_product(uint16_t bits, double &exact)
{
    if (are_provably_same(bits, FERRY_CUDA_LIST_.bits0))
        exact = FERRY_CUDA_LIST_.exact0;
    else if (are_provably_same(bits, FERRY_CUDA_LIST_.bits1))
        exact = FERRY_CUDA_LIST_.exact1;
    else if (are_provably_same(bits, FERRY_CUDA_LIST_.bits2))
        exact = FERRY_CUDA_LIST_.exact2;
    else if (are_provably_same(bits, FERRY_CUDA_LIST_.bits3))
        exact = FERRY_CUDA_LIST_.exact3;
    else
        return false;
    return true;
}

} // namespace ferry_cuda_

#undef FERRY_CUDA_LIST_

#else

namespace ferry_cuda_
{

FERRY_CUDA_FUSING_ uint16_t note_product(uint16_t bits, double)
{
    return bits;
}

FERRY_CUDA_FUSING_ bool find_product(uint16_t, double &)
{
    return false;
}

} // namespace ferry_cuda_

#endif
#endif
