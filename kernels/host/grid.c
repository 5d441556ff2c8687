/* The steps of common/grid.h on the host: a vectorised loop over the inner cells of each row. */
#include "host/kernels.h"

/* The most cells of a row that are taken at once. It is even, so that it splits no coarse cell. */
enum { PIECE = 1024 };

BODY int pieces_of_row(int cells)
{
    return (int)divide_up(cells, PIECE);
}

/* How many cells share the stencil of cell `first` of a row, short of cell `last`. */
BODY int run_length(const grid_level *level, int first, int last)
{
    return first == 0 ? 1 : (int)max64(min64(last, level->axes[2].cells - 2) - first, 1);
}

BODY void update_piece(grid_step step, grid_form form, const grid_call *call, grid_cell start)
{
    const int first = start.at[2] * PIECE, last = (int)min64(first + PIECE, call->level.axes[2].cells);
    for (int k = first, count; k < last; k += count) {
        count = run_length(&call->level, k, last);
        const grid_stencil stencil = stencil_of(form, &call->level, cell_of(start.at[0], start.at[1], k));
        if (step == GRID_PROLONG) {
            for (int further = 0; further < count; further++)
                store_real(form.type, call->out, stencil.index + further,
                           grid_prolonged(form.type, call, cell_of(start.at[0], start.at[1], k + further)));
            continue;
        }
#pragma omp simd
        for (int64_t further = 0; further < count; further++)
            store_real(form.type, call->out, stencil.index + further,
                       grid_value(step, form, call, &stencil, further));
    }
}

// NOLINTBEGIN(clang-analyzer-core.*): it cannot tell that the runs of a piece stay within the sums that were
// cleared
/* Add the residuals of a fine row, from cell `start` to just before cell `last`, to `sums`. */
BODY void add_residuals(double *sums, grid_form form, const grid_call *call, grid_cell start, int last)
{
    for (int k = start.at[2], count; k < last; k += count, sums += count) {
        count = run_length(&call->level, k, last);
        const grid_stencil stencil = stencil_of(form, &call->level, cell_of(start.at[0], start.at[1], k));
#pragma omp simd
        for (int64_t further = 0; further < count; further++)
            sums[further] += grid_value(GRID_RESTRICT, form, call, &stencil, further);
    }
}

BODY void store_coarse(const double *sums, grid_form form, const grid_call *call, grid_cell start, int last)
{
    for (int k = start.at[2], count; k < last; k += count, sums += count) {
        count = run_length(&call->coarse, k, last);
        const grid_stencil stencil = stencil_of(form, &call->coarse, cell_of(start.at[0], start.at[1], k));
#pragma omp simd
        for (int64_t further = 0; further < count; further++)
            grid_store_coarse(form, call, &stencil, further, sums[further]);
    }
}

/* `start` has the coarse row, and the piece of the fine rows. */
BODY void restrict_piece(grid_form form, const grid_call *call, grid_cell start)
{
    const grid_axis *fine = call->level.axes;
    const int first = start.at[2] * PIECE, last = (int)min64(first + PIECE, fine[2].cells);
    double sums[PIECE + 1];
    for (int k = 0; k <= last - first; k++)
        sums[k] = 0;
    for (int a = 0; a < child_count(&fine[0], start.at[0]); a++)
        for (int b = 0; b < child_count(&fine[1], start.at[1]); b++) {
            const int i = first_child(&fine[0], start.at[0]) + a, j = first_child(&fine[1], start.at[1]) + b;
            add_residuals(sums, form, call, cell_of(i, j, first), last);
        }
    const int halved = fine[2].halved, from = first >> halved, to = (last + halved) >> halved;
    for (int k = 0; halved && k < to - from; k++)
        sums[k] = sums[2 * (int64_t)k] + sums[2 * k + 1];
    store_coarse(sums, form, call, cell_of(start.at[0], start.at[1], from), to);
}

// NOLINTEND(clang-analyzer-core.*)

/* The grid whose rows the threads share. */
BODY const grid_level *shared_level(const grid_call *call)
{
    return call->step == GRID_RESTRICT ? &call->coarse : &call->level;
}

BODY void run_pieces(grid_step step, grid_form form, const grid_call *call, range share)
{
    for (int64_t piece = share.first; piece < share.last; piece++) {
        grid_cell start = cell_at((unsigned)piece, (unsigned)shared_level(call)->axes[1].cells,
                                  (unsigned)pieces_of_row(call->level.axes[2].cells));
        if (step == GRID_RESTRICT)
            restrict_piece(form, call, start);
        else
            update_piece(step, form, call, start);
    }
}

BODY void run_form(ferry_dtype type, grid_step step, const grid_call *shared, range share)
{
    const grid_call call = *shared; /* a copy, which no store can change */
    if (step == GRID_PROLONG || (call.level.is_flat && !call.level.masses))
        run_pieces(step, (grid_form){.type = type, .is_flat = true}, &call, share);
    else if (call.level.is_flat)
        run_pieces(step, (grid_form){.type = type, .is_flat = true, .varies = true}, &call, share);
    else if (!call.level.masses)
        run_pieces(step, (grid_form){.type = type}, &call, share);
    else
        run_pieces(step, (grid_form){.type = type, .varies = true}, &call, share);
}

#define DEFINE_SHARE(id, ...)                                               \
    VECTORISED static void share_##id(const kernel_call *call, range share) \
    {                                                                       \
        FOR_TYPE(FLOATS, call->type, run_form, id, &call->grid, share)      \
    }
GRID_STEPS(DEFINE_SHARE)

void host_grid(const kernel_call *call)
{
#define SHARE_ROW(id, ...) [id] = share_##id,
    static host_body *const shares[] = {GRID_STEPS(SHARE_ROW)};
    const grid_call *grid = &call->grid;
    const grid_axis *axes = shared_level(grid)->axes;
    host_for(shares[grid->step], call,
             (int64_t)axes[0].cells * axes[1].cells * pieces_of_row(grid->level.axes[2].cells),
             grid_cells(&grid->level));
}
