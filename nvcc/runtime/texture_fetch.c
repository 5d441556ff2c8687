/* A kernel's fetches from a texture, in the arithmetic that an H100's results show.
 *
 * A coordinate becomes a number of 256ths of a texel. Linear filtering gives the up to eight texels around it
 * whole weights that add up to 256, and takes their weighted sum. Floats first lose the bits that lie
 * far below the largest of their slice, and the sum is rounded to the texture's own precision. */
#include "checks/checks.h"
#include "runtime/block.h"
#include "runtime/texture.h"

#include <float.h>
#include <math.h>

enum { ONE = 256, CORNERS = 8, SLICE_CORNERS = 4, CHANNELS = 4, OUTSIDE = -1 };
enum { GUARD_BITS = 4, SUM_BITS = 38, HALF_DIGITS = 11, HALF_MIN_EXPONENT = -13 };

static float real_of(unsigned bits)
{
    float real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static unsigned bits_of(float real)
{
    unsigned bits;
    memcpy(&bits, &real, sizeof bits);
    return isnan(real) ? INT32_MAX : bits;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    if (value < least)
        return least;
    return value > most ? most : value;
}

static int64_t modulo(int64_t value, int64_t period)
{
    return (value % period + period) % period;
}

/* Texels. */

static bool is_real(const texture *of)
{
    return of->format.f == cudaChannelFormatKindFloat;
}

/* The integer that stands for 1. */
static int largest_integer(const texture *of)
{
    return (int)((1LL << (of->format.x - (of->format.f == cudaChannelFormatKindSigned))) - 1);
}

static float value_of_half(unsigned bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    float size = ldexpf((float)(exponent ? fraction + 1024 : 2 * fraction), exponent - 25);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

/* From a channel of 8 or 16 bits to one of 32. */
static unsigned widen(const texture *of, unsigned narrow)
{
    if (is_real(of))
        return bits_of(value_of_half(narrow));
    unsigned sign = 1U << (of->format.x - 1);
    narrow &= 2 * sign - 1;
    return of->format.f == cudaChannelFormatKindSigned ? (narrow ^ sign) - sign : narrow;
}

static inline unsigned read_channel(const texture *of, const char *texel, size_t i)
{
    if (i >= of->channel_count)
        return 0;
    if (of->format.x == 32)
        return ((const uint32_t *)texel)[i];
    return widen(of, of->format.x == 8 ? ((const uint8_t *)texel)[i] : ((const uint16_t *)texel)[i]);
}

/* It is built in one step, so that it stays in registers. */
static inline ferry_cuda_texel_ read_texel(const texture *of, const char *place)
{
    (void)checks_read(place, of->channel_count * (size_t)of->format.x / CHAR_BIT);
    return (ferry_cuda_texel_){{read_channel(of, place, 0), read_channel(of, place, 1),
                                read_channel(of, place, 2), read_channel(of, place, 3)}};
}

static int digits_of(const texture *of)
{
    return of->format.x == 16 ? HALF_DIGITS : FLT_MANT_DIG;
}

static int exponent_of(double real)
{
    int exponent;
    (void)frexp(real, &exponent);
    return exponent;
}

/* To the precision of the texture's reals, by `round` or `trunc`. */
static float narrow_real(const texture *of, double real, double (*to_whole)(double))
{
    int exponent = exponent_of(real);
    if (digits_of(of) == HALF_DIGITS && exponent < HALF_MIN_EXPONENT)
        exponent = HALF_MIN_EXPONENT;
    double unit = ldexp(1, exponent - digits_of(of));
    return (float)(to_whole(real / unit) * unit);
}

/* The border's colour is stored as a texel is. */
static ferry_cuda_texel_ border_of(const texture *of)
{
    ferry_cuda_texel_ texel = {{0}};
    for (size_t i = 0; i < of->channel_count; i++) {
        float colour = of->modes.borderColor[i], least = of->format.f == cudaChannelFormatKindSigned ? -1 : 0;
        if (is_real(of))
            texel.channels[i] = bits_of(narrow_real(of, colour, trunc));
        else if (of->modes.readMode == cudaReadModeNormalizedFloat)
            texel.channels[i] = (unsigned)lrintf(fminf(fmaxf(colour, least), 1) * (float)largest_integer(of));
        else
            texel.channels[i] = of->format.x == 32 ? bits_of(colour) : widen(of, bits_of(colour));
    }
    return texel;
}

static ferry_cuda_texel_ texel_at(const texture *of, int64_t x, int64_t y, int64_t z)
{
    if (x == OUTSIDE || y == OUTSIDE || z == OUTSIDE)
        return border_of(of);
    return read_texel(of,
                      of->texels + (size_t)(z * of->size[1] + y) * of->pitch + (size_t)x * of->texel_bytes);
}

static unsigned normalised(int64_t integer, int largest)
{
    return bits_of(integer < -largest ? -1 : (float)((double)integer / largest));
}

static ferry_cuda_texel_ in_read_mode(const texture *of, ferry_cuda_texel_ texel)
{
    if (of->modes.readMode != cudaReadModeNormalizedFloat)
        return texel;
    for (int i = 0; i < CHANNELS; i++)
        texel.channels[i] = normalised((int32_t)texel.channels[i], largest_integer(of));
    return texel;
}

/* Coordinates. */

/* Only normalised coordinates repeat. */
static enum cudaTextureAddressMode address_mode(const texture *of, int axis)
{
    enum cudaTextureAddressMode mode = of->modes.addressMode[axis];
    return of->modes.normalizedCoords || mode == cudaAddressModeBorder ? mode : cudaAddressModeClamp;
}

/* A normalised coordinate keeps this many bits of its fraction. */
static int fraction_bits(const texture *of, int axis)
{
    return 21 + (of->size[axis] > 1 << 13) + (of->size[axis] > 1 << 16);
}

/* In texels, and not far outside the texture. */
static double position_of(const texture *of, int axis, float coordinate)
{
    enum cudaTextureAddressMode mode = address_mode(of, axis);
    double size = (double)of->size[axis], position = fabsf(coordinate) >= FLT_MIN ? coordinate : 0;
    if (!of->modes.normalizedCoords)
        return fmin(fmax(position, -2), size + 2);
    if (mode == cudaAddressModeWrap || mode == cudaAddressModeMirror)
        position = isinf(position) ? 0 : fmod(position, 2);
    double scale = 1 << fraction_bits(of, axis);
    return floor(fmin(fmax(position, -2), 2) * scale) / scale * size;
}

static int64_t index_within(const texture *of, int axis, int64_t index)
{
    int64_t size = of->size[axis];
    if (index >= 0 && index < size)
        return index;
    switch (address_mode(of, axis)) {
    case cudaAddressModeWrap: return modulo(index, size);
    case cudaAddressModeMirror:
        index = modulo(index, 2 * size);
        return index < size ? index : 2 * size - 1 - index;
    case cudaAddressModeBorder: return OUTSIDE;
    default: return clamp(index, 0, size - 1);
    }
}

static int64_t nearest_index(const texture *of, int axis, float coordinate)
{
    return index_within(of, axis, (int64_t)floor(position_of(of, axis, coordinate)));
}

/** The two texels whose centres lie around a coordinate. */
typedef struct {
    int64_t index[2];
    int weight; /* of the second */
} neighbours;

static neighbours neighbours_of(const texture *of, int axis, float coordinate)
{
    int64_t fixed = (int64_t)floor((position_of(of, axis, coordinate) - 0.5) * ONE + 0.5);
    int64_t weight = modulo(fixed, ONE), first = (fixed - weight) / ONE;
    neighbours found = {.index = {index_within(of, axis, first), index_within(of, axis, first + 1)},
                        .weight = (int)weight};
    if (address_mode(of, axis) == cudaAddressModeClamp && found.index[0] == found.index[1])
        found.weight = 0;
    return found;
}

/* Filtering. */

static int part_of(int whole, int weight)
{
    return (whole * weight + ONE / 2) / ONE;
}

/* A slice's weight is split along x, and each part along y. The first and the last corner are rounded. */
static void split_weight(int weights[SLICE_CORNERS], int whole, int x, int y)
{
    int right = part_of(whole, x), left = whole - right;
    weights[0] = part_of(left, ONE - y);
    weights[3] = part_of(right, y);
    weights[2] = left - weights[0];
    weights[1] = right - weights[3];
}

typedef struct {
    double sum, largest;
} slice;

static slice sum_of_slice(const texture *of, const unsigned *channel, const int *weights)
{
    double values[SLICE_CORNERS];
    slice made = {.sum = -0.0};
    for (int i = 0; i < SLICE_CORNERS; i++) {
        values[i] = weights[i] ? real_of(channel[i]) : -0.0;
        if (fabs(values[i]) < FLT_MIN)
            values[i] = copysign(0, values[i]);
        if (fabs(values[i]) > made.largest && isfinite(values[i]))
            made.largest = fabs(values[i]);
    }
    double unit = ldexp(1, exponent_of(made.largest) - GUARD_BITS - digits_of(of));
    for (int i = 0; i < SLICE_CORNERS; i++)
        made.sum += trunc(values[i] / unit) * unit * weights[i] / ONE;
    return made;
}

/* Integers are filtered to 16 bits. Those of 8 are widened by repeating their bits, if signed only roughly.
 */
static unsigned filter_integers(const texture *of, const unsigned *channel, const int *weights)
{
    bool is_signed = of->format.f == cudaChannelFormatKindSigned;
    int64_t sum = 0;
    for (int i = 0; i < CORNERS; i++)
        sum += (int64_t)(int32_t)channel[i] * weights[i];
    if (of->format.x == 16)
        sum = (sum + ONE / 2) >> 8;
    else if (is_signed)
        sum += ((sum >> 4) + (sum >> 12) + 4) >> 3;
    else
        sum += (sum + ONE / 2) >> 8;
    return normalised(sum, is_signed ? INT16_MAX : UINT16_MAX);
}

/* Two slices are added in a register whose exponent is a multiple of 4. */
static unsigned filter_reals(const texture *of, const unsigned *channel, const int *weights)
{
    slice front = sum_of_slice(of, channel, weights),
          back = sum_of_slice(of, channel + SLICE_CORNERS, weights + SLICE_CORNERS);
    int exponent = exponent_of(fmax(front.largest, back.largest)) + 2;
    double unit = ldexp(1, exponent - (int)modulo(exponent, 4) - SUM_BITS);
    return bits_of(narrow_real(of, (floor(front.sum / unit) + floor(back.sum / unit)) * unit, round));
}

static ferry_cuda_texel_ filter(const texture *of, neighbours x, neighbours y, neighbours z)
{
    int weights[CORNERS];
    unsigned channels[CHANNELS][CORNERS] = {{0}};
    split_weight(weights, ONE - z.weight, x.weight, y.weight);
    split_weight(weights + SLICE_CORNERS, z.weight, x.weight, y.weight);
    for (int corner = 0; corner < CORNERS; corner++) {
        if (weights[corner] == 0)
            continue;
        ferry_cuda_texel_ texel =
            texel_at(of, x.index[corner & 1], y.index[corner >> 1 & 1], z.index[corner >> 2]);
        for (int i = 0; i < CHANNELS; i++)
            channels[i][corner] = texel.channels[i];
    }
    ferry_cuda_texel_ result = {{0}};
    for (size_t i = 0; i < of->channel_count; i++)
        result.channels[i] = (is_real(of) ? filter_reals : filter_integers)(of, channels[i], weights);
    return result;
}

static _Noreturn void end_at_fetch(cudaTextureObject_t handle, const char *problem)
{
    end_program(block_launch() ? block_launch()->site : simulator_callers(NULL)->frames[0],
                "a kernel fetches from the texture object %llu, which %s.", handle, problem);
}

static bool is_plane(ferry_cuda_texture_shape_ shape)
{
    return shape == FERRY_CUDA_1D_ || shape == FERRY_CUDA_2D_;
}

/* A texture of one dimension is a plane of one row. CUDA defines no other fetch of the wrong shape. */
static const texture *texture_for(cudaTextureObject_t handle, ferry_cuda_texture_shape_ shape)
{
    const texture *found = texture_of(handle);
    if (!found)
        end_at_fetch(handle, "was never created or has been destroyed");
    if (shape != found->shape && !(is_plane(shape) && is_plane(found->shape)))
        end_at_fetch(handle, "has another shape than that fetch is for");
    return found;
}

ferry_cuda_texel_ ferry_cuda_fetch_(cudaTextureObject_t handle, ferry_cuda_texture_shape_ shape, float x,
                                    float y, float z, int index)
{
    const texture *of = texture_for(handle, shape);
    if (shape == FERRY_CUDA_LINEAR_)
        return index < 0 || index >= of->size[0] ? (ferry_cuda_texel_){{0}}
                                                 : in_read_mode(of, texel_at(of, index, 0, 0));
    int64_t layer = clamp((unsigned)index, 0, of->size[2] - 1);
    if (of->modes.filterMode == cudaFilterModeLinear)
        return filter(of, neighbours_of(of, 0, x),
                      shape == FERRY_CUDA_1D_LAYERED_ ? (neighbours){0} : neighbours_of(of, 1, y),
                      shape == FERRY_CUDA_3D_ ? neighbours_of(of, 2, z) : (neighbours){.index = {layer}});
    if (shape == FERRY_CUDA_3D_)
        layer = nearest_index(of, 2, z);
    return in_read_mode(of, texel_at(of, nearest_index(of, 0, x), nearest_index(of, 1, y), layer));
}

ferry_cuda_texel_ ferry_cuda_gather_(cudaTextureObject_t handle, float x, float y, int channel)
{
    static const int columns[] = {0, 1, 1, 0}, rows[] = {1, 1, 0, 0};
    const texture *of = texture_for(handle, FERRY_CUDA_2D_);
    neighbours across = neighbours_of(of, 0, x), down = neighbours_of(of, 1, y);
    ferry_cuda_texel_ result = {{0}};
    for (int i = 0; i < CHANNELS; i++)
        result.channels[i] = texel_at(of, across.index[columns[i]], down.index[rows[i]], 0)
                                 .channels[(unsigned)channel % CHANNELS];
    return in_read_mode(of, result);
}
