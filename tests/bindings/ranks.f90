! A halo exchange and a distributed solve from Fortran.
program ranks
  use, intrinsic :: iso_c_binding
  use mpi
  use ferry
  use ferry_mpi
  implicit none
  type(ferry_context) :: ctx
  type(ferry_array) :: sent, received
  type(ferry_mpi_exchange) :: exchange
  type(ferry_csr) :: matrix
  type(ferry_solver) :: solver
  type(ferry_solver_options) :: options
  type(ferry_solver_result) :: outcome
  real(c_double) :: value
  integer :: rank, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call ferry_mpi_open(ctx, MPI_COMM_WORLD)
  call ferry_from_host(sent, ctx, [10d0 + rank])
  call ferry_zeros(received, ctx, FERRY_F64, [1])
  call ferry_mpi_exchange_create(exchange, MPI_COMM_WORLD, [ferry_mpi_shift(1 - rank, 1 - rank, sent, received)], FERRY_MPI_HALO_REPLACE)
  call ferry_mpi_exchange_begin(exchange)
  call ferry_mpi_exchange_end(exchange)
  call ferry_mpi_exchange_free(exchange)
  call ferry_item(value, received)
  if (nint(value) /= 11 - rank) error stop 'the halo'

  ! Each rank has one of two different eigenvalues, so only a solve over both takes two iterations.
  call ferry_csr_create(matrix, ctx, 1, [1, 2], [1], [2d0 + rank])
  call ferry_mpi_distribute(options, MPI_COMM_WORLD)
  call ferry_solver_create(solver, matrix, options)
  call ferry_solve(received, solver, sent)
  call ferry_solver_get_result(outcome, solver)
  if (outcome%iterations /= 2) error stop 'the solve'
  call ferry_solver_free(solver)
  call ferry_csr_free(matrix)
  call ferry_release(sent)
  call ferry_release(received)
  call ferry_close(ctx)
  print '(a)', 'Fortran with MPI passed'
  call MPI_Finalize(error)
end program
