/* cuFFT's arithmetic. The host's transforms take packed arrays that do not overlap. So the whole input is
 * packed first, which also makes a transform in place safe, and the output is unpacked at the end. */
#include "libraries/fft.h"

#include "checks/checks.h"

#include "host/fftw.h"

static ferry_dtype signal_type(cufftType type)
{
    if (fft_is_real(type))
        return fft_is_double(type) ? FERRY_F64 : FERRY_F32;
    return fft_is_double(type) ? FERRY_C128 : FERRY_C64;
}

static void end_if_failed(const char *failure)
{
    if (failure)
        end_program(simulator_callers(NULL)->frames[0], "cuFFT cannot run on sim: %s.", failure);
}

void fft_require(cufftType type)
{
    end_if_failed(fftw_load_for(signal_type(type)));
}

/** The input or the output: its elements, and the steps between them, for the batch and three axes. */
typedef struct {
    char *start;
    size_t element_bytes, packed_bytes;
    int64_t counts[1 + MAX_RANK], steps[1 + MAX_RANK];
} strided_array;

/* With no layout, a real array's rows are padded to the spectrum's if the transform is in place. */
static strided_array describe(const fft_work *work, void *start, const fft_layout *layout, bool is_spectrum)
{
    const fft_shape *shape = &work->shape;
    ferry_dtype type = signal_type(shape->type);
    strided_array array = {.start = start, .counts = {shape->batch, 1, 1, 1}};
    array.element_bytes = (size_t)element_bytes(is_spectrum ? complex_type(type) : type);
    int64_t step = shape->has_layouts ? layout->stride : 1;
    for (int axis = shape->rank - 1, place = MAX_RANK; axis >= 0; axis--, place--) {
        int64_t count = shape->lengths[axis], room = count;
        if (place == MAX_RANK && is_spectrum)
            count = room = spectrum_length(type, count);
        else if (place == MAX_RANK && fft_is_real(shape->type) && work->in == work->out)
            room = 2 * spectrum_length(type, count);
        array.counts[place] = count;
        array.steps[place] = step;
        step *= shape->has_layouts ? layout->embed[axis] : room;
    }
    array.steps[0] = shape->has_layouts ? layout->distance : step;
    array.packed_bytes = array.element_bytes;
    for (int place = 0; place <= MAX_RANK; place++)
        array.packed_bytes *= (size_t)array.counts[place];
    return array;
}

/* False if the device has failed. */
static bool copy_packed(const strided_array *array, char *packed, bool packs)
{
    const int64_t *counts = array->counts, *steps = array->steps;
    int64_t run = steps[3] == 1 ? counts[3] : 1;
    size_t bytes = (size_t)run * array->element_bytes;
    for (int64_t row = 0; row < counts[0] * counts[1] * counts[2]; row++) {
        int64_t first = row / counts[2] / counts[1] * steps[0] + row / counts[2] % counts[1] * steps[1] +
                        row % counts[2] * steps[2];
        for (int64_t i = 0; i < counts[3]; i += run, packed += bytes) {
            char *place = array->start + (size_t)(first + i * steps[3]) * array->element_bytes;
            if (!(packs ? checks_read(place, bytes) : checks_write(place, bytes)))
                return false;
            memcpy(packs ? packed : place, packs ? place : packed, bytes);
        }
    }
    return true;
}

void fft_run(void *arguments)
{
    const fft_work *work = arguments;
    const fft_shape *shape = &work->shape;
    bool is_inverse = work->direction == CUFFT_INVERSE;
    if (fft_is_real(shape->type))
        is_inverse = shape->type == CUFFT_C2R || shape->type == CUFFT_Z2D;
    strided_array in = describe(work, work->in, &shape->in, is_inverse);
    strided_array out = describe(work, work->out, &shape->out, !is_inverse);
    fft_call call = {.axes = shape->rank,
                     .batch = shape->batch,
                     .is_inverse = is_inverse,
                     .in = malloc(in.packed_bytes),
                     .out = malloc(out.packed_bytes)};
    if (!call.in || !call.out)
        end_if_failed("out of memory for a transform");
    memcpy(call.shape, shape->lengths, sizeof call.shape);
    if (copy_packed(&in, call.in, true)) {
        end_if_failed(host_fft_alone(signal_type(shape->type), &call));
        (void)copy_packed(&out, call.out, false);
    }
    free(call.in);
    free(call.out);
}
