/* Calls of MPI beside kernels, on two ranks. Each case marks its two lines, and an argument mends them all.
 */
// clang-format off
#include <mpi.h>

enum { N = 8 };

__global__ void fill(int *to, int stride = 1) { to[threadIdx.x * stride] = 1; }

int *new_grid()
{
    int *grid;
    cudaMalloc(&grid, N * N * sizeof *grid), cudaMemset(grid, 0, N * N * sizeof *grid), cudaDeviceSynchronize();
    return grid;
}

int main(int count, char **words)
{
    bool is_mended = count > 1;
    int rank, index, *a, *pinned, counts[] = {1, 2}, starts[] = {0, N};
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request requests[2];
    MPI_Datatype column;
    MPI_Init(&count, &words), MPI_Comm_rank(world, &rank);
    MPI_Type_vector(N, 1, N, MPI_INT, &column), MPI_Type_commit(&column);

    a = new_grid();
    fill<<<1, N>>>(a); // collective: first
    if (is_mended)
        cudaDeviceSynchronize(); // protects the reduction
    MPI_Allreduce(a, a + N, N, MPI_INT, MPI_SUM, world); // collective: second

    a = new_grid();
    MPI_Irecv(a, 1, column, 1 - rank, 0, world, &requests[0]); // column: first
    MPI_Isend(a + N - 1, 1, column, 1 - rank, 0, world, &requests[1]);
    fill<<<1, N>>>(a + is_mended, N); // column: second
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), fill<<<1, N * N>>>(a);

    a = new_grid();
    MPI_Send_init(a, N, MPI_INT, 1 - rank, 0, world, &requests[0]);
    MPI_Recv_init(a + N, N, MPI_INT, 1 - rank, 0, world, &requests[1]);
    for (int step = 0; step < 3; step++) {
        MPI_Startall(2, requests); // persistent: first
        for (int i = 0; i < 1 + is_mended; i++)
            MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        fill<<<1, 2 * N>>>(a); // persistent: second
        cudaDeviceSynchronize(), MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);

    a = new_grid();
    fill<<<1, 2>>>(a + N + 1 + is_mended); // varying: first
    MPI_Allgatherv(a + 4 * N, counts[rank], MPI_INT, a, counts, starts, MPI_INT, world); // varying: second
    MPI_Send(a, N * N, MPI_INT, MPI_PROC_NULL, 0, world);

    a = new_grid(), cudaMallocHost(&pinned, 4 * N * sizeof *pinned);
    cudaMemcpyAsync(pinned, a, N * sizeof *a, cudaMemcpyDefault); // staged: first
    if (is_mended)
        cudaStreamSynchronize(0);
    MPI_Sendrecv(pinned, N, MPI_INT, 1 - rank, 0, pinned + N, N, MPI_INT, 1 - rank, 0, world, MPI_STATUS_IGNORE); // staged: second

    a = new_grid();
    if (rank == 1)
        fill<<<1, N>>>(a);
    cudaDeviceSynchronize(); // one rank needs it
    MPI_Bcast(a, N, MPI_INT, 1, world);
    return MPI_Finalize();
}
