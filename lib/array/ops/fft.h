/* The launch of a Fourier transform, for the operations that are built on one. */
#ifndef ARRAY_OPS_FFT_H
#define ARRAY_OPS_FFT_H

#include "array/operation.h"

/** operation_output, for an array that a transform reads or writes: it must also be aligned. */
ferry_status fft_buffer(operation *op, ferry_array *out, const ferry_array *array, const ferry_array *other);

/** Launch an unscaled transform between two arrays from fft_buffer. The inverse to a real signal overwrites
 * the spectrum.
 */
ferry_status fft_launch(operation *op, const ferry_array *spectrum, const ferry_array *signal, int axes,
                        bool is_inverse);

#endif
