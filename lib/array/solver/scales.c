/* Queueing the passes of kernels/common/scales.h over a solver's vectors. */
#include "array/solver/scales.h"

ferry_status scales_run(const ferry_solver *solver, const ferry_array *out, const scales_formula *formula)
{
    OPERATION(op, solver->site, "solver_scales");
    TRY(operation_uses(&op, out, USE_WRITE, "the output"));
    scales_call call = {.size = {.rows = array_size(out), .width = 1},
                        .pass = formula->pass,
                        .probe = formula->probe,
                        .distance = formula->distance,
                        .factor = formula->factor,
                        .floor = formula->floor,
                        .out = out->data};
    const ferry_array *operands[] = {formula->a, formula->b, formula->c, formula->d};
    const void **pointers[] = {&call.a, &call.b, &call.c, &call.d};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        if (!operands[i])
            continue;
        TRY(operation_uses(&op, operands[i], USE_READ, "an operand"));
        *pointers[i] = operands[i]->data;
    }
    return operation_launch(&op, &(kernel_call){.kernel = KERNEL_SCALES, .type = out->dtype, .scales = call});
}
