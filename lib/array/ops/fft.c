/* ferry_fft and ferry_inverse_fft: check the shapes, and give the library arrays that it can take. */
#include "array/ops/fft.h"

#include "array/packing.h"

#include <ferry/fft.h>

ferry_status fft_buffer(operation *op, ferry_array *out, const ferry_array *array, const ferry_array *other)
{
    if ((intptr_t)array->data % element_bytes(complex_type(array->dtype)) != 0)
        return operation_temporary_like(op, out, array->dtype, array);
    return operation_output(op, out, array, &other, other != NULL);
}

ferry_status fft_launch(operation *op, const ferry_array *spectrum, const ferry_array *signal, int axes,
                        bool is_inverse)
{
    fft_call call = {.batch = 1,
                     .is_inverse = is_inverse,
                     .out = is_inverse ? signal->data : spectrum->data,
                     .in = is_inverse ? spectrum->data : signal->data};
    for (int d = 0; d < signal->ndim; d++)
        if (d < signal->ndim - axes)
            call.batch *= signal->shape[d];
        else if (signal->shape[d] > 1 || d == signal->ndim - 1) /* an axis of 1 changes nothing */
            call.shape[call.axes++] = signal->shape[d];
    return operation_launch(op, &(kernel_call){.kernel = KERNEL_FFT, .type = signal->dtype, .fft = call});
}

static ferry_status check_shapes(const operation *op, const ferry_array *spectrum, const ferry_array *signal,
                                 int axes)
{
    OP_REQUIRE(op, !is_integer(signal->dtype), "the signal must be of floats or complex numbers, not %s",
               dtype_name(signal->dtype));
    OP_REQUIRE(op, axes >= 1 && axes <= MAX_FFT_AXES, "it transforms 1 to %d axes, not %d", MAX_FFT_AXES,
               axes);
    OP_REQUIRE(op, axes <= signal->ndim, "the signal, %s, has fewer than %d axes", label_array(signal).string,
               axes);
    for (int d = signal->ndim - axes; d < signal->ndim; d++)
        OP_REQUIRE(op, signal->shape[d] >= 1 && signal->shape[d] <= INT32_MAX,
                   "axis %d of %s must have 1 to %d points", d, label_array(signal).string, INT32_MAX);
    ferry_array wanted = *signal;
    wanted.dtype = complex_type(signal->dtype);
    wanted.shape[wanted.ndim - 1] = spectrum_length(signal->dtype, signal->shape[signal->ndim - 1]);
    OP_REQUIRE(op, spectrum->dtype == wanted.dtype && arrays_same_shape(spectrum, &wanted),
               "the spectrum of %s is %s, not %s", label_array(signal).string, label_array(&wanted).string,
               label_array(spectrum).string);
    return FERRY_OK;
}

ferry_status ferry_fft_at(ferry_site site, ferry_array *spectrum, const ferry_array *signal, int axes)
{
    OPERATION(op, site, "fft");
    TRY(operation_uses(&op, spectrum, USE_WRITE, "the spectrum"));
    TRY(operation_uses(&op, signal, USE_READ, "the signal"));
    TRY(check_shapes(&op, spectrum, signal, axes));
    if (array_size(signal) == 0)
        return FERRY_OK;
    ferry_array in, out;
    TRY(fft_buffer(&op, &in, signal, NULL));
    TRY(operation_pack(&op, &in, signal));
    TRY(fft_buffer(&op, &out, spectrum, &in));
    TRY(fft_launch(&op, &out, &in, axes, false));
    return operation_commit(&op, spectrum, &out);
}

static ferry_status make_hermitian(operation *op, const ferry_array *spectrum, const ferry_array *signal,
                                   int axes)
{
    const int64_t *last = &signal->shape[signal->ndim - 1];
    hermitian_call call = {.size = {.rows = array_size(signal) / *last, .width = 1},
                           .outer = axes > 2 ? last[-2] : 1,
                           .inner = axes > 1 ? last[-1] : 1,
                           .length = *last,
                           .spectrum = spectrum->data};
    return operation_launch(
        op, &(kernel_call){.kernel = KERNEL_HERMITIAN, .type = signal->dtype, .hermitian = call});
}

/* The library may overwrite its input, so it gets a copy. Making that copy also scales it. */
ferry_status ferry_inverse_fft_at(ferry_site site, ferry_array *signal, const ferry_array *spectrum, int axes)
{
    OPERATION(op, site, "inverse_fft");
    TRY(operation_uses(&op, signal, USE_WRITE, "the signal"));
    TRY(operation_uses(&op, spectrum, USE_READ, "the spectrum"));
    TRY(check_shapes(&op, spectrum, signal, axes));
    if (array_size(signal) == 0)
        return FERRY_OK;
    double points = 1;
    for (int d = signal->ndim - axes; d < signal->ndim; d++)
        points *= (double)signal->shape[d];
    ferry_array in, out;
    elementwise_input factors[] = {{spectrum}, {0}};
    TRY(scalar_from_double(&factors[1].value, spectrum->dtype, 1 / points));
    TRY(operation_temporary_like(&op, &in, spectrum->dtype, spectrum));
    TRY(elementwise_launch(&op, FERRY_MULTIPLY, in.dtype, &in, factors, 2));
    if (!is_complex(signal->dtype))
        TRY(make_hermitian(&op, &in, signal, axes));
    TRY(fft_buffer(&op, &out, signal, NULL));
    TRY(fft_launch(&op, &in, &out, axes, true));
    return operation_commit(&op, signal, &out);
}
