/* Calls of the maths libraries with bad operands, and similar ones without. Each line that must be reported
 * ends in a comment with the kind of its error. */
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <cusparse.h>

// clang-format off
template <class T = double> T *unset(size_t count) { T *x; cudaMalloc(&x, count * sizeof(T)); return x; }
template <class T = double> T *zeros(size_t count) { T *x = unset<T>(count); cudaMemset(x, 0, count * sizeof(T)); return x; }

__global__ void use(double *x) { x[threadIdx.x] += 1; }
__global__ void set_row(double *x, int row, int step) { x[row + threadIdx.x * step] = 1; }

int main()
{
    const double one = 1, zero = 0;
    cudaStream_t first, second;
    cudaStreamCreate(&first), cudaStreamCreate(&second);
    cublasHandle_t blas;
    cublasCreate(&blas);
    double *product = unset(16), *square = zeros(16);
    cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, 4, 4, 2, &one, zeros(8), 4, zeros(8), 4, &zero, product, 4), use<<<1, 16>>>(product);
    cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, square, 4, square, 4, &one, unset(16), 4); // unwritten
    cublasDaxpy(blas, 4, &one, square, 1, zeros(6), 2); // out_of_bounds
    cublasDgemv(blas, CUBLAS_OP_T, 4, 2, &one, square, 4, zeros(3), 1, &zero, unset(2), 1); // out_of_bounds
    cublasDtrsv(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, 4, zeros(12), 4, zeros(4), 1);
    cublasSetStream(blas, first), cublasDscal(blas, 4, &one, square, 4);
    set_row<<<1, 4, 0, second>>>(square, 1, 4);
    set_row<<<1, 4, 0, second>>>(square, 0, 4); // stream_race

    cufftHandle plan;
    double *spectrum = unset(10);
    cufftPlan1d(&plan, 8, CUFFT_D2Z, 1);
    cufftExecD2Z(plan, zeros(8), (cufftDoubleComplex *)spectrum), use<<<1, 10>>>(spectrum);
    cufftExecD2Z(plan, zeros(8), (cufftDoubleComplex *)unset(8)); // out_of_bounds

    curandGenerator_t generator;
    double *drawn = unset(8);
    curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10);
    curandGenerateUniformDouble(generator, drawn, 8), use<<<1, 8>>>(drawn);
    curandGenerateUniformDouble(generator, drawn, 9); // out_of_bounds

    cusparseHandle_t sparse;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t x, unset_x, y;
    double *sums = unset(2);
    cusparseCreate(&sparse);
    cusparseCreateCoo(&matrix, 2, 2, 1, zeros<int>(1), zeros<int>(1), zeros(1), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
    cusparseCreateDnVec(&x, 2, zeros(2), CUDA_R_64F), cusparseCreateDnVec(&unset_x, 2, unset(2), CUDA_R_64F), cusparseCreateDnVec(&y, 2, sums, CUDA_R_64F);
    cusparseSpMV(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, x, &zero, y, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, nullptr), use<<<1, 2>>>(sums);
    cusparseSpMV(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, unset_x, &zero, y, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, nullptr); // unwritten
    return cudaDeviceSynchronize();
}
