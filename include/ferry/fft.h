/* Fourier transforms, through cuFFT on a GPU and FFTW on the host. Each is queued, and writes no ledger
 * entry. */

/* A transform runs along the last `axes` axes, 1 to 3 of any length. The axes before them are a batch. The
 * spectrum is complex, in the signal's precision. It has the shape of a complex signal. Of a real signal's
 * last axis of n it has n / 2 + 1 elements, as the others are their conjugates. Signs, order and scaling are
 * NumPy's.
 *
 * The first transform of a type and shape makes a plan, which later ones reuse. The input keeps its values,
 * and may be the output. */
#ifndef FERRY_FFT_H
#define FERRY_FFT_H

#include <ferry/array.h>

/** spectrum[k] = the sum of signal[j] exp(-2 pi i j k / n) */
#define ferry_fft(...) ferry_fft_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_fft_at(ferry_site site, ferry_array *spectrum, const ferry_array *signal,
                                    int axes);

/** Undo ferry_fft, which includes dividing by the number of points. As in NumPy, what no real signal's
 * spectrum has is ignored for one, such as an imaginary part in the constant term. */
#define ferry_inverse_fft(...) ferry_inverse_fft_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_inverse_fft_at(ferry_site site, ferry_array *signal, const ferry_array *spectrum,
                                            int axes);

#endif
