/* The operator -div(a grad u) + c u on a regular grid, and the steps of multigrid for it. Each step treats
 * every cell alone and writes no array that it reads at another cell, so all backends get the same bits.
 *
 * The discretisation is by cell-centred finite volumes. A cell's row of A u is its "mass", c times its
 * volume, times its u, plus for each face the face's "conductance" (or transmissibility) times the difference
 * of u across it. That gives the usual stencil of 3, 5 or 7 points.
 *
 * A coarse cell joins two fine ones along each halved axis, or one at the end of an odd axis. Its equation is
 * the sum of theirs. So a face's conductance is its area over the distance between the centres on its two
 * sides, both in cells of the finest grid, times a over the square of the finest spacing. */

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
    if (axis == 2)
        return 1;
    return axis == 1 ? last : middle * last;
}

/** An axis has one face more than it has cells. */
BODY int face_index(const grid_level *level, grid_cell cell)
{
    return cell.at[0] * grid_stride(level, 0, 1) + cell.at[1] * grid_stride(level, 1, 1) + cell.at[2];
}

/** The conductance of face `face`, from 0 to axis->cells, for an area of 1 and a = 1. */
BODY double unit_conductance(const grid_axis *axis, int face)
{
    double conductance; /* early returns would make the host's V-cycle slower */
    if (face == 0)
        conductance = axis->low;
    else if (face == axis->cells)
        conductance = axis->high;
    else
        conductance = face == axis->cells - 1 ? axis->before_last : axis->inner;
    return conductance;
}

BODY double cell_width(grid_form form, const grid_level *level, int axis, grid_cell cell)
{
    const grid_axis *along = &level->axes[axis];
    if (axis == 1 && form.is_flat)
        return 1;
    return cell.at[axis] < along->cells - 1 ? along->width : along->last_width;
}

typedef struct {
    int distance;       /* to the cell beyond it; 0 at a wall */
    double open;        /* 1, or 0 at a wall, beyond which u is 0 */
    double conductance; /* if a is constant */
} grid_face;

/** A cell's place and surroundings. They also serve the cells further along its row, unless it or they are
 * the row's first cell or one of its last two. The functions below take that distance as `further`. */
typedef struct {
    int index, face_index;
    grid_face faces[GRID_AXES][2];
    double mass; /* if c is constant */
} grid_stencil;

BODY grid_face face_of(grid_form form, const grid_level *level, grid_cell cell, int axis, bool is_high)
{
    const grid_axis *along = &level->axes[axis];
    bool is_end = cell.at[axis] == (is_high ? along->cells - 1 : 0);
    int steps; /* to the neighbour: round to the other end of a periodic axis, and none at a wall */
    if (!is_end)
        steps = 1;
    else
        steps = along->wraps ? 1 - along->cells : 0;
    double area =
        cell_width(form, level, axis == 0 ? 1 : 0, cell) * cell_width(form, level, axis == 2 ? 1 : 2, cell);
    grid_face face = {(is_high ? steps : -steps) * grid_stride(level, axis, 0),
                      is_end && !along->wraps ? 0.0 : 1.0,
                      area * unit_conductance(along, cell.at[axis] + is_high)};
    return face;
}

BODY grid_stencil stencil_of(grid_form form, const grid_level *level, grid_cell cell)
{
    grid_stencil stencil = {cell_index(level, cell),
                            face_index(level, cell),
                            {{face_of(form, level, cell, 0, false), face_of(form, level, cell, 0, true)},
                             {face_of(form, level, cell, 1, false), face_of(form, level, cell, 1, true)},
                             {face_of(form, level, cell, 2, false), face_of(form, level, cell, 2, true)}},
                            level->shift *
                                (cell_width(form, level, 0, cell) * cell_width(form, level, 1, cell) *
                                 cell_width(form, level, 2, cell))};
    return stencil;
}

typedef struct {
    double product, diagonal; /* of one row of A */
} grid_row;

/* Add the flow through one face. */
BODY grid_row with_face(grid_row row, grid_form form, const grid_level *level, const grid_stencil *stencil,
                        int64_t further, const void *x, int axis, bool is_high)
{
    grid_face face = stencil->faces[axis][is_high];
    if (form.varies)
        face.conductance =
            load_real(form.type, level->faces[axis],
                      stencil->face_index + (is_high ? grid_stride(level, axis, 1) : 0) + further);
    row.product +=
        face.conductance * (load_real(form.type, x, stencil->index + further) -
                            face.open * load_real(form.type, x, stencil->index + face.distance + further));
    row.diagonal += face.conductance;
    return row;
}

/** A cell's row of A x. If only the diagonal is used, the compiler drops the loads from `x`. */
BODY grid_row row_of_cell(grid_form form, const grid_level *level, const grid_stencil *stencil,
                          int64_t further, const void *x)
{
    double mass = form.varies ? load_real(form.type, level->masses, stencil->index + further) : stencil->mass;
    grid_row row = {mass * load_real(form.type, x, stencil->index + further), mass};
    row = with_face(row, form, level, stencil, further, x, 0, false);
    row = with_face(row, form, level, stencil, further, x, 0, true);
    if (!form.is_flat) {
        row = with_face(row, form, level, stencil, further, x, 1, false);
        row = with_face(row, form, level, stencil, further, x, 1, true);
    }
    row = with_face(row, form, level, stencil, further, x, 2, false);
    return with_face(row, form, level, stencil, further, x, 2, true);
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

/** What GRID_PROLONG gives for a cell. */
BODY double grid_prolonged(ferry_dtype type, const grid_call *call, grid_cell cell)
{
    return load_real(type, call->out, cell_index(&call->level, cell)) +
           load_real(type, call->x, cell_index(&call->coarse, coarse_cell(&call->level, cell)));
}

/** What any other step gives for a cell of the fine grid. For GRID_RESTRICT, that is its residual. */
BODY double grid_value(grid_step step, grid_form form, const grid_call *call, const grid_stencil *stencil,
                       int64_t further)
{
    int64_t here = stencil->index + further;
    grid_row row = row_of_cell(form, &call->level, stencil, further, step == GRID_START ? call->b : call->x);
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
BODY void grid_store_coarse(grid_form form, const grid_call *call, const grid_stencil *stencil,
                            int64_t further, double sum)
{
    grid_row row = row_of_cell(form, &call->coarse, stencil, further, call->coarse_b);
    double b = store_real(form.type, call->coarse_b, stencil->index + further, sum);
    store_real(form.type, call->out, stencil->index + further, relaxation(call->weight, row) * b);
}

#endif
