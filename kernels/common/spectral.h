/* The kernels around the two transforms of a direct Poisson solve, which lib/array/solver/spectral.c
 * explains.
 *
 * Along a periodic axis, the Fourier modes are the operator's eigenvectors. Between Neumann walls, the
 * cosines of the discrete cosine transform (DCT-II) are. Makhoul's method (IEEE Trans. ASSP 28, 1980) finds
 * those by a Fourier transform of the same length. It "folds" the axis, which is a permutation with the even
 * cells first and the odd ones after them backwards. After the transform, a twiddle factor combines the modes
 * k and n - k, each other's "mirrors", into two cosines. Changing the sign of the odd cells turns the sines
 * of Dirichlet walls (DST-II) into those cosines, in reverse order. */

/* Along a periodic axis, the Fourier modes are the operator's eigenvectors. Between Neumann walls, the
 * cosines are. Makhoul's method (IEEE Trans. ASSP 28, 1980) finds those by a Fourier transform of the same
 * length: it folds the axis, with the even cells first and the odd ones after them backwards, and then mixes
 * the modes k and n - k. Changing the sign of the odd cells turns the sines of Dirichlet walls into those
 * cosines. */
#ifndef KERNELS_COMMON_SPECTRAL_H
#define KERNELS_COMMON_SPECTRAL_H

#include "common/complex.h"
#include "common/fault.h"
#include "common/grid.h"

#include <ferry/poisson.h>

/* The loops here have a few rounds, and their arrays belong in registers. */
#if defined(__CUDA_ARCH__)
#define UNROLLED_FOR _Pragma("unroll") for
#elif defined(__CUDACC__)
#define UNROLLED_FOR for
#else
#define UNROLLED_FOR _Pragma("GCC unroll 8") for
#endif

/** For each k from 0 to n / 2 along an axis. */
typedef struct {
    double eigenvalues[2]; /* of the modes k and n - k */
    double cosine, sine;   /* of pi k / 2n */
} mode_pair;

typedef struct {
    int cells;
    ferry_boundary sides;
    const mode_pair *modes;
} spectral_axis;

/** Move each cell to its place in the folded grid, or back. An item is two cells along the last axis. */
typedef struct {
    extent size;
    spectral_axis axes[GRID_AXES];
    bool unfolds;
    void *out;
    const void *in;
} fold_call;

BODY int folded_place(const spectral_axis *axis, int cell)
{
    if (axis->sides == FERRY_PERIODIC)
        return cell;
    return cell & 1 ? axis->cells - 1 - (cell >> 1) : cell >> 1;
}

BODY double folded_sign(const spectral_axis *axis, int cell)
{
    return axis->sides == FERRY_DIRICHLET ? 1 - 2 * (cell & 1) : 1;
}

BODY void fold_item(ferry_dtype type, const fold_call *call, fault_sink faults, int64_t item)
{
    (void)faults;
    const spectral_axis *axes = call->axes;
    grid_cell pair = cell_at((unsigned)item, (unsigned)axes[1].cells, ((unsigned)axes[2].cells + 1) / 2);
    int i = pair.at[0], j = pair.at[1], row = (i * axes[1].cells + j) * axes[2].cells;
    int folded_row = (folded_place(&axes[0], i) * axes[1].cells + folded_place(&axes[1], j)) * axes[2].cells;
    UNROLLED_FOR(int odd = 0; odd < 2; odd++) {
        int k = 2 * pair.at[2] + odd, plain = row + k, folded = folded_row + folded_place(&axes[2], k);
        double sign = folded_sign(&axes[0], i) * folded_sign(&axes[1], j) * folded_sign(&axes[2], odd);
        if (k < axes[2].cells)
            store_real(type, call->out, call->unfolds ? plain : folded,
                       sign * load_real(type, call->in, call->unfolds ? folded : plain));
    }
}

/** Divide the spectrum of a real grid by the eigenvalues. Without walls, an item is an element. With them, it
 * is the modes (+-i, +-j, +-k), for i, j and k up to half of their axes. */
typedef struct {
    extent size;
    spectral_axis axes[GRID_AXES];
    double shift, points; /* c, and the number of cells, by which the two transforms scale */
    void *spectrum;
} divide_call;
typedef divide_call periodic_call, walled_call;

BODY ferry_c128 load_mode(ferry_dtype type, const void *spectrum, int64_t i)
{
    return ferry_complex(load_real(type, spectrum, 2 * i), load_real(type, spectrum, 2 * i + 1));
}

BODY void store_mode(ferry_dtype type, void *spectrum, int64_t i, ferry_c128 value)
{
    store_real(type, spectrum, 2 * i, ferry_re(value));
    store_real(type, spectrum, 2 * i + 1, ferry_im(value));
}

/* A mode in the null space is left out. */
BODY ferry_c128 divided_mode(const divide_call *call, ferry_c128 mode, double laplacian)
{
    double eigenvalue = laplacian + call->shift;
    return complex_scaled(mode, eigenvalue != 0 ? 1 / (eigenvalue * call->points) : 0);
}

BODY void periodic_item(ferry_dtype type, const periodic_call *call, fault_sink faults, int64_t item)
{
    (void)faults;
    grid_cell mode =
        cell_at((unsigned)item, (unsigned)call->axes[1].cells, (unsigned)call->axes[2].cells / 2 + 1);
    double laplacian = 0;
    UNROLLED_FOR(int d = 0; d < GRID_AXES; d++) {
        int k = mode.at[d], mirrored = call->axes[d].cells - k;
        laplacian += call->axes[d].modes[k < mirrored ? k : mirrored].eigenvalues[0];
    }
    store_mode(type, call->spectrum, item,
               divided_mode(call, load_mode(type, call->spectrum, item), laplacian));
}

/* In an item's eight modes, bit 2 - d of the position says that the mode is mirrored along axis d. */
enum { MIRRORS = 8 };

BODY int64_t mirror_index(const walled_call *call, grid_cell mode, int mirror)
{
    int i = mirror & 4 && mode.at[0] ? call->axes[0].cells - mode.at[0] : mode.at[0];
    int j = mirror & 2 && mode.at[1] ? call->axes[1].cells - mode.at[1] : mode.at[1];
    return ((int64_t)i * call->axes[1].cells + j) * (call->axes[2].cells / 2 + 1) + mode.at[2];
}

BODY ferry_c128 times_i(ferry_c128 z)
{
    return ferry_complex(-ferry_im(z), ferry_re(z));
}

/* Turn the Fourier modes k and n - k along an axis into the cosines k and n - k, or back. */
BODY void mix_mirrors(ferry_c128 modes[MIRRORS], const walled_call *call, grid_cell mode, int axis,
                      bool undoes, int absent)
{
    if (call->axes[axis].sides == FERRY_PERIODIC)
        return;
    const mode_pair *pair = &call->axes[axis].modes[mode.at[axis]];
    ferry_c128 twiddle = ferry_complex(pair->cosine, -pair->sine);
    int bit = 4 >> axis;
    UNROLLED_FOR(int m = 0; m < MIRRORS; m++) {
        if (m & (bit | absent))
            continue;
        ferry_c128 a = modes[m], b = modes[m | bit];
        if (undoes) {
            modes[m] = complex_product(ferry_conj(twiddle), a - times_i(b));
            modes[m | bit] = complex_product(twiddle, a + times_i(b));
        } else {
            a = complex_product(twiddle, a), b = complex_product(ferry_conj(twiddle), b);
            modes[m] = complex_scaled(a + b, 0.5);
            modes[m | bit] = complex_scaled(times_i(a - b), 0.5);
        }
    }
}

/* `absent` is the bit of the middle axis if the grid lacks that, and else 0. Modes with that bit are left
 * out. */
BODY void divide_mirrors(ferry_dtype type, const walled_call *call, grid_cell mode, int absent)
{
    ferry_c128 modes[MIRRORS];
    UNROLLED_FOR(int m = 0; m < MIRRORS; m += 2)
        if (!(m & absent)) {
            modes[m] = load_mode(type, call->spectrum, mirror_index(call, mode, m));
            modes[(MIRRORS - 1 - m) & ~absent] = ferry_conj(modes[m]); /* since the grid is real */
        }
    UNROLLED_FOR(int d = 0; d < GRID_AXES; d++)
        if (4 >> d != absent)
            mix_mirrors(modes, call, mode, d, false, absent);
    UNROLLED_FOR(int m = 0; m < MIRRORS; m++)
        if (!(m & absent)) {
            double laplacian = 0;
            UNROLLED_FOR(int d = 0; d < GRID_AXES; d++)
                laplacian += call->axes[d].modes[mode.at[d]].eigenvalues[m >> (2 - d) & 1];
            modes[m] = divided_mode(call, modes[m], laplacian);
        }
    UNROLLED_FOR(int d = 0; d < GRID_AXES; d++)
        if (4 >> d != absent)
            mix_mirrors(modes, call, mode, d, true, absent);
    UNROLLED_FOR(int m = 0; m < MIRRORS; m += 2)
        if (!(m & absent))
            store_mode(type, call->spectrum, mirror_index(call, mode, m), modes[m]);
}

BODY void walled_item(ferry_dtype type, const walled_call *call, fault_sink faults, int64_t item)
{
    (void)faults;
    const spectral_axis *axes = call->axes;
    grid_cell mode =
        cell_at((unsigned)item, (unsigned)axes[1].cells / 2 + 1, (unsigned)axes[2].cells / 2 + 1);
    if (axes[1].cells == 1 && axes[1].sides == FERRY_PERIODIC)
        divide_mirrors(type, call, mode, 2);
    else
        divide_mirrors(type, call, mode, 0);
}

#endif
