/* The arguments of a Fourier transform. The call's type is the signal's: real or complex. */
#ifndef KERNELS_COMMON_FFT_H
#define KERNELS_COMMON_FFT_H

#include "common/element.h"
#include "common/fault.h"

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

/** In a real signal's spectrum, the first element along the last axis is the conjugate of the one at the
 * mirrored place on the other axes. So is the last, if the signal's length is even. FFTW, like NumPy, ignores
 * what breaks that rule, and cuFFT does not. So this replaces each such pair by its mean. An item is one line
 * of the last axis.
 */
typedef struct {
    extent size;
    int64_t outer, inner; /* the lengths of the other two transformed axes, or 1 */
    int64_t length;       /* of the signal's last axis */
    void *spectrum;
} hermitian_call;

BODY void make_conjugates(ferry_dtype type, void *spectrum, int64_t one, int64_t other)
{
    double real = load_real(type, spectrum, 2 * one) / 2 + load_real(type, spectrum, 2 * other) / 2;
    double imaginary =
        load_real(type, spectrum, 2 * one + 1) / 2 - load_real(type, spectrum, 2 * other + 1) / 2;
    store_real(type, spectrum, 2 * one, real);
    store_real(type, spectrum, 2 * other, real);
    store_real(type, spectrum, 2 * one + 1, imaginary);
    store_real(type, spectrum, 2 * other + 1, -imaginary);
}

BODY void hermitian_item(ferry_dtype type, const hermitian_call *call, fault_sink faults, int64_t line)
{
    (void)faults;
    int64_t j = line % call->inner, i = line / call->inner % call->outer, width = call->length / 2 + 1;
    int64_t mirrored =
        line + ((call->outer - i) % call->outer - i) * call->inner + (call->inner - j) % call->inner - j;
    if (mirrored < line)
        return;
    make_conjugates(type, call->spectrum, line * width, mirrored * width);
    if (call->length % 2 == 0)
        make_conjugates(type, call->spectrum, line * width + width - 1, mirrored * width + width - 1);
}

#endif
