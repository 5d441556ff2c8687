/* The steps of common/grid.h on CUDA. A thread takes a few cells along the first axis, which share their
 * loads and most of their index arithmetic. In GRID_RESTRICT it takes one coarse cell. */
#include "cuda/launch.cuh"

constexpr int PLANES = 4, RESIDENT = 4;

template <grid_step Step, ferry_dtype Type, bool IsFlat, bool Varies> struct grid_pass {
    grid_call call;

    __host__ __device__ const grid_level &level() const
    {
        return Step == GRID_RESTRICT ? call.coarse : call.level;
    }

    __host__ __device__ unsigned threads() const
    {
        const grid_axis *axes = level().axes;
        return (Step == GRID_RESTRICT ? axes[0].cells : (axes[0].cells + PLANES - 1) / PLANES) *
               axes[1].cells * axes[2].cells;
    }

    __device__ double value_at(grid_form form, grid_cell cell) const
    {
        grid_stencil stencil = stencil_of(form, &call.level, cell);
        return Step == GRID_PROLONG ? grid_prolonged(Type, &call, cell)
                                    : grid_value(Step, form, &call, &stencil, 0);
    }

    /* Whether `count` cells from `first` along an axis have one stencil. */
    __device__ bool are_inner(int axis, int first, int count) const
    {
        return (IsFlat && axis == 1) || (first > 0 && first + count <= call.level.axes[axis].cells - 2);
    }

    /* The value of an inner cell that lies this far from another, along the first two axes. The compiler then
     * sees which weights and loads they share. */
    __device__ double value_at_offset(grid_form form, grid_stencil stencil, int planes, int rows) const
    {
        int stride = grid_stride(&call.level, 0, 0);
        stencil.faces[0][0] = {-stride, 1, stencil.faces[0][0].conductance};
        stencil.faces[0][1] = {stride, 1, stencil.faces[0][1].conductance};
        stencil.index += planes * stride + rows * grid_stride(&call.level, 1, 0);
        stencil.face_index += planes * grid_stride(&call.level, 0, 1) + rows * grid_stride(&call.level, 1, 1);
        return grid_value(Step, form, &call, &stencil, 0);
    }

    /* The sum of the residuals of a coarse cell's children that lie at `k` along the last axis. */
    __device__ double children_at(grid_form form, grid_cell cell, int k) const
    {
        const grid_axis *fine = call.level.axes;
        int i = first_child(&fine[0], cell.at[0]), j = first_child(&fine[1], cell.at[1]);
        double sum = 0;
        if (fine[0].halved && (IsFlat || fine[1].halved) && are_inner(0, i, 2) && are_inner(1, j, 2)) {
            grid_stencil stencil = stencil_of(form, &call.level, cell_of(i, j, k));
#pragma unroll
            for (int child = 0; child < 4; child += IsFlat ? 2 : 1)
                sum += value_at_offset(form, stencil, child / 2, child % 2);
            return sum;
        }
#pragma unroll 1
        for (int a = 0; a < child_count(&fine[0], cell.at[0]); a++)
#pragma unroll 1
            for (int b = 0; b < child_count(&fine[1], cell.at[1]); b++)
                sum += value_at(form, cell_of(i + a, j + b, k));
        return sum;
    }

    /* A second child that does not exist is read as the first, so that the loads of both are in flight at
     * once. */
    __device__ void restrict_to(grid_form form, grid_cell cell) const
    {
        int k = first_child(&call.level.axes[2], cell.at[2]),
            more = child_count(&call.level.axes[2], cell.at[2]) - 1;
        double first = children_at(form, cell, k), second = children_at(form, cell, k + more);
        grid_stencil stencil = stencil_of(form, &call.coarse, cell);
        grid_store_coarse(form, &call, &stencil, 0, more ? first + second : first);
    }

    __device__ void update(grid_form form, grid_cell cell) const
    {
        int first = cell.at[0] * PLANES, planes = call.level.axes[0].cells;
        double values[PLANES];
        if (Step != GRID_PROLONG && are_inner(0, first, PLANES)) {
            grid_stencil stencil = stencil_of(form, &call.level, cell_of(first, cell.at[1], cell.at[2]));
#pragma unroll
            for (int k = 0; k < PLANES; k++)
                values[k] = value_at_offset(form, stencil, k, 0);
        } else {
#pragma unroll
            for (int k = 0; k < PLANES; k++)
                values[k] = value_at(form, cell_of(min(first + k, planes - 1), cell.at[1], cell.at[2]));
        }
#pragma unroll
        for (int k = 0; k < PLANES; k++)
            if (first + k < planes)
                store_real(Type, call.out,
                           cell_index(&call.level, cell_of(first + k, cell.at[1], cell.at[2])), values[k]);
    }

    __device__ void operator()() const
    {
        unsigned thread = block_in_order(call.backwards) * LANES + threadIdx.x;
        if (thread >= threads())
            return;
        grid_form form = {Type, IsFlat, Varies};
        grid_cell cell = cell_at(thread, IsFlat ? 1 : level().axes[1].cells, level().axes[2].cells);
        if constexpr (Step == GRID_RESTRICT)
            restrict_to(form, cell);
        else
            update(form, cell);
    }
};

template <grid_step Step> struct step {
    template <typename Pass> static cudaError_t start(const cuda_queue *queue, const Pass &pass)
    {
        return launch<RESIDENT>(queue, divide_up(pass.threads(), LANES), pass);
    }

    template <ferry_dtype Type> static cudaError_t run(const cuda_queue *queue, const grid_call &call)
    {
        if (call.level.masses)
            return call.level.is_flat ? start(queue, grid_pass<Step, Type, true, true>{call})
                                      : start(queue, grid_pass<Step, Type, false, true>{call});
        return call.level.is_flat ? start(queue, grid_pass<Step, Type, true, false>{call})
                                  : start(queue, grid_pass<Step, Type, false, false>{call});
    }
};

cudaError_t cuda_grid(const cuda_queue *queue, const kernel_call *call)
{
#define STEP_CASE(id, ...) \
    case id: FOR_TYPE(FLOATS, call->type, step<id>::run, queue, call->grid)
    switch (call->grid.step) {
        GRID_STEPS(STEP_CASE)
    }
    return cudaErrorInvalidValue;
}
