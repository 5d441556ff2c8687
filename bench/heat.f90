! A step of the heat equation on the host: a kernel that Fortran launches by name, beside plain Fortran under OpenMP.
! It prints rows as bench/measure.h describes.
program heat
  use ferry
  use omp_lib, only: omp_get_wtime
  implicit none
  integer, parameter :: samples = 21
  type(ferry_context) :: ctx

  call ferry_open(ctx, 'host')
  call compare(256, 200)
  call compare(2048, 4)

contains

  subroutine plain_step(n, next, u)
    integer, intent(in) :: n
    real(8), intent(inout) :: next(n, n)
    real(8), intent(in) :: u(n, n)
    integer :: i, j
    !$omp parallel do
    do j = 2, n - 1
      do i = 2, n - 1
        next(i, j) = u(i, j) + 0.1d0 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 4 * u(i, j))
      end do
    end do
  end subroutine

  subroutine kernel_step(next, u)
    type(ferry_array), intent(in) :: next, u
    call ferry_launch('heat', ferry_each_interior(u, 1), [ferry_arg(next), ferry_arg(u), ferry_arg(0.1d0)])
  end subroutine

  subroutine compare(n, pairs)
    integer, intent(in) :: n, pairs
    real(8), allocatable :: u(:, :), next(:, :), result(:, :)
    real(8) :: times(samples, 2), start
    type(ferry_array) :: a, b
    integer :: sample, pair
    allocate (u(n, n), result(n, n))
    call random_number(u)
    next = u
    call ferry_from_host(a, ctx, u)
    call ferry_from_host(b, ctx, u)
    do sample = 1, samples
      start = omp_get_wtime()
      do pair = 1, pairs
        call kernel_step(b, a)
        call kernel_step(a, b)
      end do
      times(sample, 1) = (omp_get_wtime() - start) / (2 * pairs)
      start = omp_get_wtime()
      do pair = 1, pairs
        call plain_step(n, next, u)
        call plain_step(n, u, next)
      end do
      times(sample, 2) = (omp_get_wtime() - start) / (2 * pairs)
    end do
    call ferry_to_host(result, a)
    call print_row(n, '', times(:, 1), sum(result**2))
    call print_row(n, ' by plain Fortran', times(:, 2), sum(u**2))
    call ferry_release(a)
    call ferry_release(b)
  end subroutine

  real(8) function quantile(times, share)
    real(8), intent(in) :: times(:), share
    integer :: i
    quantile = minval(times, mask=[(count(times <= times(i)) >= share * size(times), i=1, size(times))])
  end function

  subroutine print_row(n, peer, times, check)
    integer, intent(in) :: n
    character(*), intent(in) :: peer
    real(8), intent(in) :: times(:), check
    real(8) :: median
    median = quantile(times, 0.5d0)
    print '(a, i0, 2a, 3(a, es20.12))', 'Fortran heat step ', n, '²', peer, char(9), median, char(9), &
      (quantile(times, 0.75d0) - quantile(times, 0.25d0)) / median, char(9), check
  end subroutine
end program
