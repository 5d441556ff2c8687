! Uses each part of the Fortran module, and stops at the first result that is wrong.
#include <ferry/fortran.inc>
module callbacks
  use, intrinsic :: iso_c_binding
  use ferry
  implicit none
contains
  subroutine double_first(data) bind(c)
    type(c_ptr), value :: data
    real(c_double), pointer :: first
    call c_f_pointer(data, first)
    first = 2 * first
  end subroutine

  integer(c_int) function times_four(y, x, user) bind(c)
    type(c_ptr), value :: y, x, user
    integer :: status
    call ferry_binary_scalar(ferry_array(y), FERRY_OP_MULTIPLY, ferry_array(x), 4d0, status)
    times_four = int(status, c_int)
    if (c_associated(user)) times_four = FERRY_ERR_ARGUMENT
  end function

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) error stop what
  end subroutine
end module

program everything
  use callbacks
  implicit none
  type(ferry_context) :: ctx

  call ferry_open(ctx)
  call arrays_and_ledger()
  call particles()
  call solvers()
  call pointers_and_mirrors()
  call kernels()
  call ferry_close(ctx)
  print '(a)', 'Fortran passed'

contains

  subroutine arrays_and_ledger()
    real(c_double) :: grid(2, 3), sums(3), total
    type(ferry_array) :: a, by_column, element, row
    type(ferry_counter) :: counter
    type(ferry_timing) :: timing
    type(ferry_transfer_row) :: first
    character(:), allocatable :: report
    integer :: step, region, status

    grid = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    call ferry_from_host(a, ctx, grid)
    call expect(all(ferry_array_shape(a) == [2, 3]), 'the shape')
    call ferry_zeros(by_column, ctx, FERRY_F64, [3])
    region = ferry_region_register('step', 'app')
    call ferry_count_transfers(counter)
    call ferry_timed_region_begin(timing, ctx, 'loop')
    do step = 1, 5
      call ferry_region_begin(region)
      call ferry_reduce(by_column, FERRY_REDUCE_SUM, a, dim=1)
      call ferry_to_host(sums, by_column, FERRY_HERE) ! planted
      call ferry_region_end(region)
    end do
    call ferry_timed_region_end(timing)
    call expect(all(nint(sums) == nint(sum(grid, dim=1))) .and. timing%elapsed > 0 .and. timing%synced, 'the sums')
    call ferry_counter_row(first, counter, 0)
    call expect(first%count == 5 .and. ferry_counter_bytes(counter, FERRY_KIND_TO_HOST) == 120, 'the counter')
    call ferry_counter_report(counter, report)
    call expect(index(report, 'program.F90:') > 0, 'the report')
    call ferry_counter_free(counter)

    call ferry_select(row, a, 1, 2_c_int64_t)
    call ferry_slice(element, row, 1, 3, 3)
    call ferry_item(total, element) ! unwound
    call expect(nint(total) == nint(grid(2, 3)), 'the section')
    call ferry_dump('grid', step, a)
    call ferry_guard_push(FERRY_KIND_TO_HOST, FERRY_GUARD_FORBID)
    call ferry_item(total, element, status)
    call expect(status == FERRY_ERR_FORBIDDEN .and. index(ferry_last_error(), 'forbids') > 0, 'the guard')
    call ferry_guard_pop()
    call ferry_release(element)
    call ferry_release(row)
    call ferry_release(by_column)
    call ferry_release(a)
  end subroutine

  subroutine particles()
    real(c_float) :: positions(2, 3)
    type(ferry_array) :: keys, x
    positions = reshape([30, 31, 10, 11, 20, 21], [2, 3])
    call ferry_from_host(keys, ctx, [3, 1, 2])
    call ferry_from_host(x, ctx, positions)
    call ferry_sort_by_key(keys, ferry_array(), [x], 2)
    call ferry_to_host(positions(:, 3:1:-1), x)
    call expect(all(nint(positions(2, :)) == [31, 21, 11]), 'the sort')
    call ferry_release(keys)
    call ferry_release(x)
  end subroutine

  subroutine solvers()
    real(c_double) :: solution(2)
    type(ferry_csr) :: matrix
    type(ferry_solver) :: solver
    type(ferry_solver_result) :: outcome
    type(ferry_array) :: x, b
    call ferry_csr_create(matrix, ctx, 2, [1, 3, 5], [1, 2, 1, 2], [4d0, 1d0, 1d0, 3d0])
    call ferry_from_host(b, ctx, [6d0, 7d0])
    call ferry_zeros(x, ctx, FERRY_F64, [2])
    call ferry_solver_create(solver, matrix, ferry_solver_options(rtol=1d-12, jacobi=.true.))
    call ferry_solve(x, solver, b)
    call ferry_solver_get_result(outcome, solver)
    call ferry_to_host(solution, x)
    call expect(all(abs(solution - [1, 2]) < 1d-10) .and. outcome%iterations == 2, 'the solve')
    call ferry_solver_free(solver)
    call ferry_solver_create_matrix_free(solver, c_funloc(times_four), b)
    call ferry_solve(x, solver, b)
    call ferry_to_host(solution, x)
    call expect(all(abs(solution - [1.5d0, 1.75d0]) < 1d-7), 'the matrix-free solve')
    call ferry_solver_free(solver)
    call ferry_csr_free(matrix)
    call ferry_release(x)
    call ferry_release(b)
  end subroutine

  subroutine kernels()
    real(c_double) :: grid(2, 3)
    type(ferry_array) :: u
    integer :: status
    call ferry_zeros(u, ctx, FERRY_F64, [2, 3])
    call ferry_launch('number', ferry_each_element(u), [ferry_arg(u), ferry_arg(2d0), ferry_arg(1)])
    call ferry_to_host(grid, u)
    call expect(all(nint(grid / 2) == reshape([11, 21, 12, 22, 13, 23], [2, 3])), 'the kernel')
    call ferry_launch('number', ferry_each_element(u), [ferry_arg(u), ferry_arg(2d0), ferry_arg(1.5)], status)
    call expect(status == FERRY_ERR_ARGUMENT .and. index(ferry_last_error(), 'first') > 0, 'a wrong argument')
    call ferry_release(u)
  end subroutine

  subroutine pointers_and_mirrors()
    real(c_double), target :: values(2)
    type(c_ptr) :: memory, host
    type(ferry_array) :: wrapped, on_device
    type(ferry_mirror) :: mirror
    values = [5, 6]
    call ferry_malloc(memory, ctx, c_sizeof(values))
    call ferry_memcpy(memory, c_loc(values), c_sizeof(values), ctx)
    call ferry_run_routine(ctx, 'double', c_funloc(double_first), c_null_funptr, memory, 0_c_size_t)
    call ferry_wrap(wrapped, ctx, FERRY_F64, [2_c_int64_t], memory)
    call ferry_mirror_create(mirror, ctx, values)
    call ferry_mirror_device(on_device, mirror, FERRY_READ_WRITE)
    call ferry_axpy(on_device, 1d0, wrapped)
    call ferry_mirror_host(host, mirror, FERRY_READ)
    call expect(all(nint(values) == [15, 12]), 'the mirror')
    call ferry_mirror_free(mirror)
    call ferry_release(wrapped)
    call ferry_free(memory)
  end subroutine
end program
