/* Building CUDA source with ferry-nvcc, where no toolkit can be found, and reading the profile of a run. */
#ifndef TESTS_SUPPORT_CUDA_PROGRAMS_H
#define TESTS_SUPPORT_CUDA_PROGRAMS_H

#include "support/fixtures.h"

/** Such a program runs on sim whatever the backend, so its tests run in that suite alone. */
#define NEEDS_FERRY_NVCC() \
    SKIP_UNLESS(on_backend("sim") && is_built("ferry-nvcc"), "it needs sim and ferry-nvcc")

#define NEEDS_CLANG()                                                                 \
    SKIP_UNLESS(on_backend("sim") && shell("test -x /usr/bin/clang++").status == 0 && \
                    !is_built_with("-fsanitize"),                                     \
                "it needs sim and clang")
/** cuBLAS and cuFFT load these at run time. */
#define NEEDS_BLAS_AND_FFTW()                                                                \
    SKIP_UNLESS(shell("ferry info | grep -q 'install OpenBLAS\\|install FFTW'").status != 0, \
                "it needs a BLAS and FFTW")

/** For an MPI that is named as Debian does, such as "openmpi". */
#define TWO_RANKS(mpi)                                                                               \
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 " \
    "OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 timeout 60 mpiexec." mpi " -n 2 "
#define NEEDS_MPI(mpi)                                                                              \
    SKIP_UNLESS(shell("test -x /usr/bin/mpicxx.%s", mpi).status == 0 && !is_built_with("sanitize"), \
                "it needs that MPI, and no sanitizer")

/** Put before a shell command: no variable leads to a toolkit. */
#define WITHOUT_TOOLKIT \
    "unset CPATH LIBRARY_PATH CUDA_HOME CUDA_PATH CUDACXX; PATH=\"$BUILD:/usr/bin:/bin\"; "

/** The first sanitizer that built Ferry, if any. -Xcompiler would split a list of them at its commas. */
#define SANITIZER_FLAG "$(echo $CFLAGS | grep -o -- '-fsanitize=[a-z]*')"

/** ferry-nvcc, with the compiler and the sanitizer that built Ferry. A short run checks every launch, and so
 * needs no second copy of its kernels. */
#define FERRY_NVCC  \
    WITHOUT_TOOLKIT \
    "ferry-nvcc -Ofc max -ccbin \"$CC\" -Xcompiler \"" SANITIZER_FLAG "\" "

/** Write app.cu, and build ./app from it. */
void build_cuda(const char *flags, const char *source);

/** Call `test` with a command for ferry-nvcc, once for each host compiler that is installed. */
void with_each_compiler(void (*test)(const char *nvcc));

/** Build a program of tests/nvcc/programs for sim or the GPU, and compare its output with a .expected file.
 */
void expect_gpu_output(const char *program, const char *flags, const char *stored);

/** The sum of a column of run.json's transfers of this kind, at one line or with 0 at all. */
double transfer_total(const char *column, const char *kind, int line);

#endif
