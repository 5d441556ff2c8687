/* The kernel that fills a grid's faces and masses (see grid.h): from a and c on the finest grid, and from the
 * next finer grid on the others. */
#ifndef KERNELS_COMMON_COEFFICIENTS_H
#define KERNELS_COMMON_COEFFICIENTS_H

#include "common/fault.h"
#include "common/grid.h"

typedef struct {
    extent size; /* an item for each cell */
    grid_level level, fine;
    bool is_finest;
    const void *coefficient, *shifts; /* or NULL */
} coefficients_call;

/* A face between two cells takes the harmonic mean of their a, which keeps the flux continuous where a
 * jumps. */
BODY double finest_face(ferry_dtype type, const coefficients_call *call, int axis, grid_cell cell,
                        bool is_high)
{
    const grid_axis *along = &call->level.axes[axis];
    double unit = unit_conductance(along, cell.at[axis] + is_high);
    if (!call->coefficient)
        return unit;
    grid_cell other = cell;
    other.at[axis] += is_high ? 1 : -1;
    if (other.at[axis] < 0 || other.at[axis] == along->cells)
        other.at[axis] = along->wraps ? along->cells - 1 - cell.at[axis] : cell.at[axis];
    double a = load_real(type, call->coefficient, cell_index(&call->level, cell));
    double b = load_real(type, call->coefficient, cell_index(&call->level, other));
    return a == b ? unit * a : unit * (2 * (a * b) / (a + b));
}

/* The sum over a coarse cell's children of their masses, if `axis` is -1, or else of their faces on one of
 * its own. */
BODY double children_total(ferry_dtype type, const grid_level *fine, int axis, grid_cell cell, bool is_high)
{
    int first[GRID_AXES], last[GRID_AXES];
    for (int d = 0; d < GRID_AXES; d++) {
        first[d] = first_child(&fine->axes[d], cell.at[d]);
        last[d] = first[d] + child_count(&fine->axes[d], cell.at[d]) - 1;
        if (d == axis)
            first[d] = last[d] = is_high ? last[d] + 1 : first[d];
    }
    double sum = 0;
    for (int i = first[0]; i <= last[0]; i++)
        for (int j = first[1]; j <= last[1]; j++)
            for (int k = first[2]; k <= last[2]; k++)
                sum += axis < 0 ? load_real(type, fine->masses, cell_index(fine, cell_of(i, j, k)))
                                : load_real(type, fine->faces[axis], face_index(fine, cell_of(i, j, k)));
    return sum;
}

/* The centres on the two sides of a coarse face are further apart than those of its fine faces. */
BODY double coarse_face(ferry_dtype type, const coefficients_call *call, int axis, grid_cell cell,
                        bool is_high)
{
    const grid_axis *fine = &call->fine.axes[axis];
    int face = cell.at[axis] + is_high;
    double unit = unit_conductance(&call->level.axes[axis], face);
    if (unit == 0)
        return 0;
    return children_total(type, &call->fine, axis, cell, is_high) *
           (unit / unit_conductance(fine, (int)min64(first_child(fine, face), fine->cells)));
}

BODY void store_faces(ferry_dtype type, const coefficients_call *call, int axis, grid_cell cell)
{
    const grid_level *level = &call->level;
    for (int is_high = 0; is_high <= (cell.at[axis] == level->axes[axis].cells - 1); is_high++)
        store_real(type, level->faces[axis], face_index(level, cell) + is_high * grid_stride(level, axis, 1),
                   call->is_finest ? finest_face(type, call, axis, cell, is_high)
                                   : coarse_face(type, call, axis, cell, is_high));
}

BODY void coefficients_item(ferry_dtype type, const coefficients_call *call, fault_sink faults, int64_t item)
{
    (void)faults;
    const grid_level *level = &call->level;
    grid_cell cell = cell_at((unsigned)item, (unsigned)level->axes[1].cells, (unsigned)level->axes[2].cells);
    store_faces(type, call, 0, cell);
    if (!level->is_flat)
        store_faces(type, call, 1, cell);
    store_faces(type, call, 2, cell);
    store_real(type, level->masses, item,
               call->is_finest ? level->shift + (call->shifts ? load_real(type, call->shifts, item) : 0)
                               : children_total(type, &call->fine, -1, cell, 0));
}

#endif
