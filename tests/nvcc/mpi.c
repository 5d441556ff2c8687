/* Tests that MPI takes device and managed memory in a program of ferry-nvcc, and says so when it is asked. */
#include "support/cuda_programs.h"

#define PROGRAMS "\"$SOURCE\"/tests/nvcc/programs/"

/* On device memory, each of the first calls starts a run of its own, since each finds that memory another
 * way: by a fault, from the other rank, and in a system call that comes at once or later. */
static void expect_calls_to_work(const char *mpi, const char *fortran_library)
{
    static const char *const first_calls[] = {"packed", "window", "file", "later-file"};
    bool has_fortran = shell("mpif90.%s -c " PROGRAMS "mpi.f90 -o fortran.o", mpi).status == 0;
    const char *others =
        format("persistent alltoall in-place neighbours absolute %s", has_fortran ? "fortran" : "");
    SUCCEEDS(WITHOUT_TOOLKIT "ferry-nvcc -G -ccbin mpicxx.%s " PROGRAMS "mpi.cu %s -o app", mpi,
             has_fortran ? format("fortran.o %s", fortran_library) : "");
    for (size_t i = 0; i < COUNT_OF(first_calls); i++)
        LACKS(SUCCEEDS(TWO_RANKS("%s") "./app device %s %s", mpi, first_calls[i], others).err, "errno");
    LACKS(SUCCEEDS(TWO_RANKS("%s") "./app managed packed window file later-file %s", mpi, others).err,
          "errno");
}

TEST("every kind of call of Open MPI takes device and managed memory, from Fortran too")
{
    NEEDS_FERRY_NVCC();
    NEEDS_MPI("openmpi");
    expect_calls_to_work("openmpi", "-lmpi_mpifh");
}

TEST("so does every kind of call of MPICH")
{
    NEEDS_FERRY_NVCC();
    NEEDS_MPI("mpich");
    expect_calls_to_work("mpich", "-lmpichfort");
}

static const char asking[] =
    "#include <mpi.h>\n"
    "#include <mpi-ext.h>\n"
    "static_assert(MPIX_CUDA_AWARE_SUPPORT, \"\");\n"
    "int main(int count, char **) {\n"
    "    int *x, sum;\n"
    "    MPI_Init(NULL, NULL), cudaMalloc(&x, 4), cudaMemset(x, 0, 4), cudaDeviceSynchronize();\n"
    "    printf(\"aware %d\\n\", MPIX_Query_cuda_support());\n"
    "    if (count > 1) MPI_Allreduce(x, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);\n"
    "    cudaMemcpy(&sum, x, 4, cudaMemcpyDefault);\n"
    "    return MPI_Finalize();\n"
    "}\n";

TEST("MPI is CUDA-aware as the flag or the budget says, and one that is not fails at the line")
{
    NEEDS_FERRY_NVCC();
    NEEDS_MPI("openmpi");
    write_file("app.cu", asking);
    SUCCEEDS(WITHOUT_TOOLKIT "ferry-nvcc -G -ccbin mpicxx.openmpi app.cu -lmpi -o app");
    CONTAINS(
        SUCCEEDS(TWO_RANKS("openmpi") "ferry run --cuda-aware-mpi yes --write-budget yes.budget -- ./app")
            .out,
        "aware 1");
    CONTAINS(SUCCEEDS(TWO_RANKS("openmpi") "ferry run --budget yes.budget -- ./app sends").out, "aware 1");
    CONTAINS(SUCCEEDS(TWO_RANKS("openmpi") "ferry run --write-budget no.budget -- ./app").out, "aware 0");
    outcome crashed = shell(TWO_RANKS("openmpi") "ferry run --budget no.budget -- ./app sends");
    CHECK(crashed.status != 0);
    CONTAINS(crashed.err, "app.cu:8: MPI was given device memory, and is not CUDA-aware");
}
