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

    /* A child that does not exist is read as the one before it, and adds nothing. All loads are then in
     * flight at once. */
    __device__ void restrict_to(grid_form form, grid_cell cell) const
    {
        const grid_axis *fine = call.level.axes;
        double sums[2] = {0, 0};
#pragma unroll
        for (int child = 0; child < 8; child++) {
            const int offset[] = {child / 4, child / 2 % 2, child % 2};
            if (IsFlat && offset[1])
                continue;
            grid_cell at;
            bool exists = true;
#pragma unroll
            for (int d = 0; d < GRID_AXES; d++) {
                exists &= offset[d] < child_count(&fine[d], cell.at[d]);
                at.at[d] =
                    first_child(&fine[d], cell.at[d]) + (offset[d] && child_count(&fine[d], cell.at[d]) > 1);
            }
            double residual = value_at(form, at);
            sums[offset[2]] += exists ? residual : 0;
        }
        grid_stencil stencil = stencil_of(form, &call.coarse, cell);
        grid_store_coarse(form, &call, &stencil, 0, sums[0] + sums[1]);
    }

    __device__ void update(grid_form form, grid_cell cell) const
    {
        int first = cell.at[0] * PLANES, planes = call.level.axes[0].cells;
        double values[PLANES];
#pragma unroll
        for (int k = 0; k < PLANES; k++)
            values[k] = value_at(form, cell_of(min(first + k, planes - 1), cell.at[1], cell.at[2]));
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
