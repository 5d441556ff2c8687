/* The kernels around the two transforms of a direct Poisson solve. */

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

/** Move each cell to its place in the folded grid, or back. */
typedef struct {
    extent size;
    spectral_axis axes[GRID_AXES];
    bool unfolds;
    void *out;
    const void *in;
} fold_call;

BODY void fold_item(ferry_dtype type, const fold_call *call, fault_sink faults, int64_t item)
{
    (void)faults;
    grid_cell cell = cell_at((unsigned)item, (unsigned)call->axes[1].cells, (unsigned)call->axes[2].cells);
    int folded = 0;
    bool negates = false;
    for (int d = 0; d < GRID_AXES; d++) {
        int i = cell.at[d], cells = call->axes[d].cells;
        folded = folded * cells + (call->axes[d].sides == FERRY_PERIODIC ? i
                                   : i % 2                               ? cells - 1 - i / 2
                                                                         : i / 2);
        negates ^= call->axes[d].sides == FERRY_DIRICHLET && i % 2;
    }
    double value = load_real(type, call->in, call->unfolds ? folded : item);
    store_real(type, call->out, call->unfolds ? item : folded, negates ? -value : value);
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
    for (int d = 0; d < GRID_AXES; d++) {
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
                      bool undoes)
{
    if (call->axes[axis].sides == FERRY_PERIODIC)
        return;
    const mode_pair *pair = &call->axes[axis].modes[mode.at[axis]];
    ferry_c128 turn = ferry_complex(pair->cosine, -pair->sine);
    int bit = 4 >> axis;
    for (int m = 0; m < MIRRORS; m++) {
        if (m & bit)
            continue;
        ferry_c128 a = modes[m], b = modes[m | bit];
        if (undoes) {
            modes[m] = complex_product(ferry_conj(turn), a - times_i(b));
            modes[m | bit] = complex_product(turn, a + times_i(b));
        } else {
            a = complex_product(turn, a), b = complex_product(ferry_conj(turn), b);
            modes[m] = complex_scaled(a + b, 0.5);
            modes[m | bit] = complex_scaled(times_i(a - b), 0.5);
        }
    }
}

BODY void walled_item(ferry_dtype type, const walled_call *call, fault_sink faults, int64_t item)
{
    (void)faults;
    grid_cell mode =
        cell_at((unsigned)item, (unsigned)call->axes[1].cells / 2 + 1, (unsigned)call->axes[2].cells / 2 + 1);
    ferry_c128 modes[MIRRORS];
    for (int m = 0; m < MIRRORS; m += 2) {
        modes[m] = load_mode(type, call->spectrum, mirror_index(call, mode, m));
        modes[MIRRORS - 1 - m] = ferry_conj(modes[m]); /* since the grid is real */
    }
    for (int d = 0; d < GRID_AXES; d++)
        mix_mirrors(modes, call, mode, d, false);
    for (int m = 0; m < MIRRORS; m++) {
        double laplacian = 0;
        for (int d = 0; d < GRID_AXES; d++)
            laplacian += call->axes[d].modes[mode.at[d]].eigenvalues[m >> (2 - d) & 1];
        modes[m] = divided_mode(call, modes[m], laplacian);
    }
    for (int d = 0; d < GRID_AXES; d++)
        mix_mirrors(modes, call, mode, d, true);
    for (int m = 0; m < MIRRORS; m += 2)
        store_mode(type, call->spectrum, mirror_index(call, mode, m), modes[m]);
}

#endif
