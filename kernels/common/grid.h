/* The operator -div(a grad u) + c u on a regular grid, and the steps of multigrid for it. Each step treats
 * every cell alone and writes no array that it reads at another cell, so all backends get the same bits. */

/* A coarse cell joins two fine ones along each halved axis, or one at the end of an odd axis. Its equation is
 * the sum of theirs. So a face's conductance is its area over the distance between the centres on its two
 * sides, both in cells of the finest grid, times a over the square of the finest spacing. */
#ifndef KERNELS_COMMON_GRID_H
#define KERNELS_COMMON_GRID_H

#include "common/element.h"

/** A grid always has three axes. One of two lacks the middle one, and one of one has a first axis of one
 * cell. */
enum { GRID_AXES = 3 };

/** All cells have one width, but the last. */
typedef struct {
    int cells;
    int halved; /* 1 if the next coarser grid joins cells along this axis, else 0 */
    bool wraps; /* the first and the last cell are neighbours */
    double width, last_width;
    /* The conductances for an area of 1 and a = 1: of most faces, of the one before the last cell, and of the
     * two ends. A Neumann side has 0. */
    double inner, before_last, low, high;
} grid_axis;

typedef struct {
    grid_axis axes[GRID_AXES];
    bool is_flat; /* it lacks the middle axis */
    double shift;
    /* NULL if a and c are constant. Otherwise each cell's low face along each axis, at face_index, and c
     * times each cell's volume. */
    void *faces[GRID_AXES], *masses;
} grid_level;

/* X(step, its region, the vectors of the grid that it reads or writes) */
// clang-format off
#define GRID_STEPS(X) \
    X(GRID_APPLY,    "poisson_apply",      2) /* out = A x */ \
    X(GRID_START,    "multigrid_smooth",   2) /* out = weight b / diagonal */ \
    X(GRID_SMOOTH,   "multigrid_smooth",   3) /* out = x + weight (b - A x) / diagonal */ \
    X(GRID_RESTRICT, "multigrid_restrict", 2) /* coarse_b = the sums of b - A x; and out, GRID_START of that */ \
    X(GRID_PROLONG,  "multigrid_prolong",  2) /* out += x, which is coarse */
// clang-format on
#define GRID_STEP_ID(id, ...) id,
typedef enum { GRID_STEPS(GRID_STEP_ID) } grid_step;

typedef struct {
    grid_step step;
    grid_level level, coarse;
    const void *x, *b;
    void *out, *coarse_b;
    double weight;
    bool backwards; /* a GPU traverses the grid from the end; results are unchanged */
} grid_call;

/** What a loop knows when it is compiled. */
typedef struct {
    ferry_dtype type;
    bool is_flat, varies;
    bool is_inner; /* along the last axis, the cell is neither the first nor one of the last two */
} grid_form;

typedef struct {
    int at[GRID_AXES];
} grid_cell;

BODY grid_cell cell_of(int i, int j, int k)
{
    grid_cell cell = {{i, j, k}};
    return cell;
}

BODY int grid_cells(const grid_level *level)
{
    return level->axes[0].cells * level->axes[1].cells * level->axes[2].cells;
}

/** The cell with this row-major index. */
BODY grid_cell cell_at(unsigned index, unsigned rows, unsigned columns)
{
    return cell_of((int)(index / columns / rows), (int)(index / columns % rows), (int)(index % columns));
}

BODY int cell_index(const grid_level *level, grid_cell cell)
{
    return (cell.at[0] * level->axes[1].cells + cell.at[1]) * level->axes[2].cells + cell.at[2];
}

/** The distance between neighbours along an axis, in a grid with `extra` more cells along each. */
BODY int grid_stride(const grid_level *level, int axis, int extra)
{
    int middle = level->is_flat ? 1 : level->axes[1].cells + extra, last = level->axes[2].cells + extra;
    return axis == 2 ? 1 : axis == 1 ? last : middle * last;
}

/** An axis has one face more than it has cells. */
BODY int face_index(const grid_level *level, grid_cell cell)
{
    return cell.at[0] * grid_stride(level, 0, 1) + cell.at[1] * grid_stride(level, 1, 1) + cell.at[2];
}

/** The conductance of face `face`, from 0 to axis->cells, for an area of 1 and a = 1. */
BODY double unit_conductance(const grid_axis *axis, int face)
{
    return face == 0                 ? axis->low
           : face == axis->cells     ? axis->high
           : face == axis->cells - 1 ? axis->before_last
                                     : axis->inner;
}

BODY double cell_width(grid_form form, const grid_level *level, int axis, grid_cell cell)
{
    const grid_axis *along = &level->axes[axis];
    if (axis == 1 && form.is_flat)
        return 1;
    return (axis == 2 && form.is_inner) || cell.at[axis] < along->cells - 1 ? along->width
                                                                            : along->last_width;
}

/** The conductance of a cell's low face, or its high one. */
BODY double conductance(grid_form form, const grid_level *level, int axis, grid_cell cell, bool is_high)
{
    if (form.varies)
        return load_real(form.type, level->faces[axis],
                         face_index(level, cell) + is_high * grid_stride(level, axis, 1));
    double area =
        cell_width(form, level, axis == 0 ? 1 : 0, cell) * cell_width(form, level, axis == 2 ? 1 : 2, cell);
    return area * (axis == 2 && form.is_inner
                       ? level->axes[2].inner
                       : unit_conductance(&level->axes[axis], cell.at[axis] + is_high));
}

typedef struct {
    double product, diagonal; /* of one row of A */
} grid_row;

/* Add the flow through one face. Beyond a wall, u is 0. */
BODY void add_face(grid_row *row, grid_form form, const grid_level *level, const void *x, grid_cell cell,
                   int axis, bool is_high)
{
    const grid_axis *along = &level->axes[axis];
    bool is_end = !(axis == 2 && form.is_inner) && cell.at[axis] == (is_high ? along->cells - 1 : 0);
    int here = cell_index(level, cell), steps = !is_end ? 1 : along->wraps ? 1 - along->cells : 0;
    double beyond = load_real(form.type, x, here + (is_high ? steps : -steps) * grid_stride(level, axis, 0));
    double face = conductance(form, level, axis, cell, is_high);
    row->product += face * (load_real(form.type, x, here) - (is_end && !along->wraps ? 0.0 : 1.0) * beyond);
    row->diagonal += face;
}

/** A cell's row of A x. If only the diagonal is used, the compiler drops the loads from `x`. */
BODY grid_row row_of_cell(grid_form form, const grid_level *level, const void *x, grid_cell cell)
{
    int here = cell_index(level, cell);
    double mass = form.varies
                      ? load_real(form.type, level->masses, here)
                      : level->shift * (cell_width(form, level, 0, cell) * cell_width(form, level, 1, cell) *
                                        cell_width(form, level, 2, cell));
    grid_row row = {mass * load_real(form.type, x, here), mass};
    add_face(&row, form, level, x, cell, 0, 0);
    add_face(&row, form, level, x, cell, 0, 1);
    if (!form.is_flat) {
        add_face(&row, form, level, x, cell, 1, 0);
        add_face(&row, form, level, x, cell, 1, 1);
    }
    add_face(&row, form, level, x, cell, 2, 0);
    add_face(&row, form, level, x, cell, 2, 1);
    return row;
}

/** weight / diagonal. The diagonal is 0 in the one cell of a singular operator's coarsest grid. */
BODY double relaxation(double weight, grid_row row)
{
    return (row.diagonal != 0 ? weight : 0) / (row.diagonal != 0 ? row.diagonal : 1);
}

BODY grid_cell coarse_cell(const grid_level *level, grid_cell cell)
{
    return cell_of(cell.at[0] >> level->axes[0].halved, cell.at[1] >> level->axes[1].halved,
                   cell.at[2] >> level->axes[2].halved);
}

/** What a step gives for one cell of the fine grid. For GRID_RESTRICT, that is its residual. */
BODY double grid_value(grid_step step, grid_form form, const grid_call *call, grid_cell cell)
{
    const grid_level *level = &call->level;
    int here = cell_index(level, cell);
    if (step == GRID_PROLONG)
        return load_real(form.type, call->out, here) +
               load_real(form.type, call->x, cell_index(&call->coarse, coarse_cell(level, cell)));
    grid_row row = row_of_cell(form, level, step == GRID_START ? call->b : call->x, cell);
    if (step == GRID_APPLY)
        return row.product;
    double b = load_real(form.type, call->b, here);
    if (step == GRID_START)
        return relaxation(call->weight, row) * b;
    if (step == GRID_RESTRICT)
        return b - row.product;
    return load_real(form.type, call->x, here) + relaxation(call->weight, row) * (b - row.product);
}

/** The first of the fine cells that a coarse cell joins along an axis, and how many they are. */
BODY int first_child(const grid_axis *fine, int coarse)
{
    return coarse << fine->halved;
}

BODY int child_count(const grid_axis *fine, int coarse)
{
    return fine->halved && first_child(fine, coarse) + 1 < fine->cells ? 2 : 1;
}

/** End GRID_RESTRICT for a coarse cell. Its children's residuals are added along the first two axes in
 * row-major order, and then the two sums along the last. */
BODY void grid_store_coarse(grid_form form, const grid_call *call, grid_cell cell, double sum)
{
    int here = cell_index(&call->coarse, cell);
    double b = store_real(form.type, call->coarse_b, here, sum);
    store_real(form.type, call->out, here,
               relaxation(call->weight, row_of_cell(form, &call->coarse, call->coarse_b, cell)) * b);
}

#endif
