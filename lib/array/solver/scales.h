/* Queueing the passes of kernels/common/scales.h over a solver's vectors. */
#ifndef ARRAY_SOLVER_SCALES_H
#define ARRAY_SOLVER_SCALES_H

#include "array/solver/solver.h"

/** A pass and its operands, which are packed vectors of the solver's. Those left out are zero. */
typedef struct {
    scales_pass pass;
    const ferry_array *a, *b, *c, *d;
    double factor, floor;
    int probe;
    int64_t distance;
} scales_formula;

/** out = the formula. `out` may be one of its operands. */
#define SCALES_RUN(solver, out, ...) scales_run(solver, out, &(scales_formula){__VA_ARGS__})
ferry_status scales_run(const ferry_solver *solver, const ferry_array *out, const scales_formula *formula);

#endif
