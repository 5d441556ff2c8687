/* The system's <mpi.h>, with sim told of each buffer: device memory then works as with a CUDA-aware MPI, and
 * managed memory comes to the host first. */
#ifndef FERRY_CUDA_MPI_H
#define FERRY_CUDA_MPI_H
#pragma GCC system_header

#include_next <mpi.h>

#ifdef __cplusplus

/* Weak, since a program may have this folder on its path and use no CUDA. */
extern "C" __attribute__((weak, visibility("default"))) void ferry_cuda_give_to_mpi_(const void *buffer);

extern "C++" {
namespace ferry_cuda_
{

/* A pointer to anything but a handle may be a buffer. Telling sim of one that is not does no harm. */
template <class T> void give_to_mpi(const T &)
{
}

template <class T> void give_to_mpi(T *pointer)
{
    if (ferry_cuda_give_to_mpi_)
        ferry_cuda_give_to_mpi_((const void *)pointer);
}

template <class... Parameter> struct mpi_call {
    int (*function)(Parameter...);
    int operator()(Parameter... arguments) const
    {
        int each[] = {(give_to_mpi(arguments), 0)...};
        return function(arguments...) + each[0];
    }
};

template <class... Parameter> mpi_call<Parameter...> through_sim(int (*function)(Parameter...))
{
    return {function};
}

} // namespace ferry_cuda_
}

#define FERRY_CUDA_MPI_(name, ...) ferry_cuda_::through_sim(name)(__VA_ARGS__)
#define MPI_Send(...) FERRY_CUDA_MPI_(MPI_Send, __VA_ARGS__)
#define MPI_Ssend(...) FERRY_CUDA_MPI_(MPI_Ssend, __VA_ARGS__)
#define MPI_Rsend(...) FERRY_CUDA_MPI_(MPI_Rsend, __VA_ARGS__)
#define MPI_Bsend(...) FERRY_CUDA_MPI_(MPI_Bsend, __VA_ARGS__)
#define MPI_Isend(...) FERRY_CUDA_MPI_(MPI_Isend, __VA_ARGS__)
#define MPI_Issend(...) FERRY_CUDA_MPI_(MPI_Issend, __VA_ARGS__)
#define MPI_Recv(...) FERRY_CUDA_MPI_(MPI_Recv, __VA_ARGS__)
#define MPI_Irecv(...) FERRY_CUDA_MPI_(MPI_Irecv, __VA_ARGS__)
#define MPI_Send_init(...) FERRY_CUDA_MPI_(MPI_Send_init, __VA_ARGS__)
#define MPI_Recv_init(...) FERRY_CUDA_MPI_(MPI_Recv_init, __VA_ARGS__)
#define MPI_Sendrecv(...) FERRY_CUDA_MPI_(MPI_Sendrecv, __VA_ARGS__)
#define MPI_Sendrecv_replace(...) FERRY_CUDA_MPI_(MPI_Sendrecv_replace, __VA_ARGS__)
#define MPI_Bcast(...) FERRY_CUDA_MPI_(MPI_Bcast, __VA_ARGS__)
#define MPI_Ibcast(...) FERRY_CUDA_MPI_(MPI_Ibcast, __VA_ARGS__)
#define MPI_Reduce(...) FERRY_CUDA_MPI_(MPI_Reduce, __VA_ARGS__)
#define MPI_Allreduce(...) FERRY_CUDA_MPI_(MPI_Allreduce, __VA_ARGS__)
#define MPI_Iallreduce(...) FERRY_CUDA_MPI_(MPI_Iallreduce, __VA_ARGS__)
#define MPI_Scan(...) FERRY_CUDA_MPI_(MPI_Scan, __VA_ARGS__)
#define MPI_Exscan(...) FERRY_CUDA_MPI_(MPI_Exscan, __VA_ARGS__)
#define MPI_Gather(...) FERRY_CUDA_MPI_(MPI_Gather, __VA_ARGS__)
#define MPI_Gatherv(...) FERRY_CUDA_MPI_(MPI_Gatherv, __VA_ARGS__)
#define MPI_Allgather(...) FERRY_CUDA_MPI_(MPI_Allgather, __VA_ARGS__)
#define MPI_Allgatherv(...) FERRY_CUDA_MPI_(MPI_Allgatherv, __VA_ARGS__)
#define MPI_Scatter(...) FERRY_CUDA_MPI_(MPI_Scatter, __VA_ARGS__)
#define MPI_Scatterv(...) FERRY_CUDA_MPI_(MPI_Scatterv, __VA_ARGS__)
#define MPI_Alltoall(...) FERRY_CUDA_MPI_(MPI_Alltoall, __VA_ARGS__)
#define MPI_Alltoallv(...) FERRY_CUDA_MPI_(MPI_Alltoallv, __VA_ARGS__)
#define MPI_Neighbor_alltoall(...) FERRY_CUDA_MPI_(MPI_Neighbor_alltoall, __VA_ARGS__)
#define MPI_Neighbor_alltoallv(...) FERRY_CUDA_MPI_(MPI_Neighbor_alltoallv, __VA_ARGS__)
#define MPI_Put(...) FERRY_CUDA_MPI_(MPI_Put, __VA_ARGS__)
#define MPI_Get(...) FERRY_CUDA_MPI_(MPI_Get, __VA_ARGS__)
#define MPI_Win_create(...) FERRY_CUDA_MPI_(MPI_Win_create, __VA_ARGS__)
#define MPI_File_write_at(...) FERRY_CUDA_MPI_(MPI_File_write_at, __VA_ARGS__)
#define MPI_File_write_at_all(...) FERRY_CUDA_MPI_(MPI_File_write_at_all, __VA_ARGS__)
#define MPI_File_write_all(...) FERRY_CUDA_MPI_(MPI_File_write_all, __VA_ARGS__)
#define MPI_File_read_at(...) FERRY_CUDA_MPI_(MPI_File_read_at, __VA_ARGS__)
#define MPI_File_read_at_all(...) FERRY_CUDA_MPI_(MPI_File_read_at_all, __VA_ARGS__)
#define MPI_File_read_all(...) FERRY_CUDA_MPI_(MPI_File_read_all, __VA_ARGS__)

#endif

#endif
