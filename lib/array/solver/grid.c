/* Laying out a Poisson solver's grids, and launching kernels on them. */
#include "array/solver/grid.h"

#include "array/packing.h"
#include "device/queue/submit.h"

#define STEP_ROW(id, name, vector_count) [id] = {.region = KERNEL_REGION(name), .vectors = (vector_count)},
static struct {
    built_in_region region;
    unsigned vectors;
} steps[] = {GRID_STEPS(STEP_ROW)};

/* Fill in the conductances of an axis whose cells and widths are set. */
static void set_conductances(grid_axis *along, const ferry_solver *solver, int axis)
{
    const ferry_poisson *equation = &solver->poisson->equation;
    int given = user_axis(solver->layout.ndim, axis);
    if (given < 0)
        return;
    double unit = 1 / (equation->spacing[given] * equation->spacing[given]);
    along->wraps = equation->low[given] == FERRY_PERIODIC;
    along->inner = unit / along->width;
    along->before_last = unit / ((along->width + along->last_width) / 2);
    if (along->wraps) {
        along->low = along->high = along->cells > 1 ? along->before_last : 0;
        return;
    }
    double first_width = along->cells > 1 ? along->width : along->last_width;
    along->low = equation->low[given] == FERRY_DIRICHLET ? unit / (first_width / 2) : 0;
    along->high = equation->high[given] == FERRY_DIRICHLET ? unit / (along->last_width / 2) : 0;
}

grid_level grid_finest(const ferry_solver *solver)
{
    grid_level level = {.is_flat = solver->layout.ndim < GRID_AXES};
    for (int axis = 0; axis < GRID_AXES; axis++) {
        int given = user_axis(solver->layout.ndim, axis);
        level.axes[axis] = (grid_axis){
            .cells = given < 0 ? 1 : (int)solver->layout.shape[given], .width = 1, .last_width = 1};
        set_conductances(&level.axes[axis], solver, axis);
    }
    return level;
}

grid_level grid_coarser(const ferry_solver *solver, const grid_level *fine)
{
    grid_level level = {.is_flat = fine->is_flat};
    for (int axis = 0; axis < GRID_AXES; axis++) {
        const grid_axis *from = &fine->axes[axis];
        bool joins_last = from->halved && from->cells % 2 == 0;
        level.axes[axis] = (grid_axis){.cells = (from->cells + from->halved) >> from->halved,
                                       .width = from->width * (1 + from->halved),
                                       .last_width = from->last_width + (joins_last ? from->width : 0)};
        set_conductances(&level.axes[axis], solver, axis);
    }
    return level;
}

ferry_status grid_add(ferry_solver *solver, grid_level level, unsigned vectors)
{
    struct poisson *poisson = solver->poisson;
    REQUIRE_MEMORY(LIST_ADD(&poisson->grids, (grid){.level = level}));
    grid *added = LIST_END(&poisson->grids) - 1;
    unsigned needed = vectors;
    if (poisson->coefficient ||
        poisson->shifts) /* the faces of each axis that the grid has, and the masses */
        needed |= 1 << 0 | !level.is_flat << 1 | 1 << 2 | 1 << GRID_MASSES;
    for (int which = 0; which < GRID_ARRAY_COUNT; which++) {
        if (!(needed >> which & 1))
            continue;
        int64_t length = which < GRID_AXES ? (level.axes[0].cells + (int64_t)1) * grid_stride(&level, 0, 1)
                                           : grid_cells(&level);
        TRY(array_allocate(solver->site, &added->arrays[which], solver->ctx, solver->layout.dtype, 1,
                           &length));
        if (which < GRID_AXES)
            added->level.faces[which] = added->arrays[which]->data;
        if (which == GRID_MASSES)
            added->level.masses = added->arrays[which]->data;
    }
    return FERRY_OK;
}

static ferry_status use_grid(const operation *op, const grid *used)
{
    for (int which = 0; which < GRID_ARRAY_COUNT; which++)
        if (used->arrays[which])
            TRY(submit_use(used->arrays[which]->block, op->ctx, true));
    return FERRY_OK;
}

static ferry_status read_cells(operation *op, const void **data, const ferry_array *given, const char *role)
{
    ferry_array packed;
    if (!given)
        return FERRY_OK;
    TRY(operation_uses(op, given, USE_READ, role));
    TRY(operation_input(op, &packed, given));
    *data = packed.data;
    return FERRY_OK;
}

static ferry_status compute_coefficients(const ferry_solver *solver, const grid *wanted, const grid *fine)
{
    OPERATION(op, solver->site, "multigrid_coefficients");
    TRY(operation_uses(&op, wanted->arrays[GRID_MASSES], USE_WRITE, "the grid"));
    TRY(use_grid(&op, wanted));
    coefficients_call call = {
        .size = {.rows = grid_cells(&wanted->level), .width = 1}, .level = wanted->level, .is_finest = !fine};
    if (fine) {
        TRY(use_grid(&op, fine));
        call.fine = fine->level;
    } else {
        TRY(read_cells(&op, &call.coefficient, solver->poisson->coefficient, "the coefficient"));
        TRY(read_cells(&op, &call.shifts, solver->poisson->shifts, "the shifts"));
    }
    return operation_launch(
        &op,
        &(kernel_call){.kernel = KERNEL_COEFFICIENTS, .type = solver->layout.dtype, .coefficients = call});
}

ferry_status grid_update_all(ferry_solver *solver)
{
    grid *grids = solver->poisson->grids.items;
    for (size_t i = 0; i < solver->poisson->grids.count; i++) {
        grids[i].level.shift = solver->poisson->equation.shift;
        if (grids[i].level.masses)
            TRY(compute_coefficients(solver, &grids[i], i > 0 ? &grids[i - 1] : NULL));
    }
    return FERRY_OK;
}

ferry_status grid_run(ferry_solver *solver, grid_step step, size_t index, grid_operands with)
{
    OPERATION_IN(op, solver->site, &steps[step].region);
    const grid *fine = &solver->poisson->grids.items[index];
    TRY(operation_uses(&op, with.out, USE_WRITE, "the output"));
    TRY(use_grid(&op, fine));
    if (with.x)
        TRY(operation_uses(&op, with.x, USE_READ, "the input"));
    if (with.b)
        TRY(operation_uses(&op, with.b, USE_READ, "the input"));
    unsigned coefficients = fine->level.masses && step != GRID_PROLONG ? 4 - fine->level.is_flat : 0;
    op.bytes = (uint64_t)(steps[step].vectors + coefficients) *
               (uint64_t)(grid_cells(&fine->level) * element_bytes(solver->layout.dtype));
    grid_call call = {.step = step,
                      .level = fine->level,
                      .x = with.x ? with.x->data : NULL,
                      .b = with.b ? with.b->data : NULL,
                      .out = with.out->data,
                      .weight = with.weight,
                      .backwards = solver->went_backwards ^= true};
    if (step == GRID_RESTRICT || step == GRID_PROLONG) {
        TRY(use_grid(&op, &fine[1]));
        call.coarse = fine[1].level;
        call.coarse_b = fine[1].arrays[GRID_B]->data;
    }
    return operation_launch(
        &op, &(kernel_call){.kernel = KERNEL_GRID, .type = solver->layout.dtype, .grid = call});
}
