/* The arguments of a Fourier transform. The call's type is the signal's: real or complex. */
#ifndef KERNELS_COMMON_FFT_H
#define KERNELS_COMMON_FFT_H

#include "common/element.h"

enum { MAX_FFT_AXES = 3 };

/** The arrays are packed, do not overlap, and are aligned as a complex element is long. Neither direction
 * scales. The inverse transform to a real signal may overwrite its input. */
typedef struct {
    int axes;
    int64_t shape[MAX_FFT_AXES]; /* of the signal; zeros after `axes` */
    int64_t batch;
    bool is_inverse;
    void *out, *in;
} fft_call;

/** The length of the spectrum's last axis, where the signal's is `length`. */
BODY int64_t spectrum_length(ferry_dtype signal_type, int64_t length)
{
    return is_complex(signal_type) ? length : length / 2 + 1;
}

#endif
