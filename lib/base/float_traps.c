/* Saving and restoring the floating-point environment. The functions are not inline, so that the compiler
 * keeps the arithmetic between them. */
#include "base/float_traps.h"

#ifdef __x86_64__
#include <xmmintrin.h>

/* feholdexcept would also save the x87 unit, which Ferry does not use and which is slow for small kernels. */
float_environment float_traps_hold(void)
{
    float_environment saved = _mm_getcsr();
    _mm_setcsr(saved | _MM_MASK_MASK);
    return saved;
}

void float_traps_restore(const float_environment *saved)
{
    _mm_setcsr(*saved);
}

#else

float_environment float_traps_hold(void)
{
    float_environment saved;
    (void)feholdexcept(&saved);
    return saved;
}

void float_traps_restore(const float_environment *saved)
{
    (void)fesetenv(saved);
}

#endif
