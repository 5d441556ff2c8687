/* The part of cuBLAS that ferry-nvcc has: the real routines of level 1, gemv and gemm. */
#ifndef CUBLAS_V2_H_
#define CUBLAS_V2_H_
#pragma GCC system_header

#include "cuComplex.h"
#include "cuda_runtime.h"

typedef struct cublasContext *cublasHandle_t;

/* clang-format off */
#define FERRY_CUBLAS_STATUSES_(X) \
    X(SUCCESS, 0) X(NOT_INITIALIZED, 1) X(ALLOC_FAILED, 3) X(INVALID_VALUE, 7) X(ARCH_MISMATCH, 8) X(MAPPING_ERROR, 11) \
    X(EXECUTION_FAILED, 13) X(INTERNAL_ERROR, 14) X(NOT_SUPPORTED, 15) X(LICENSE_ERROR, 16)
#define FERRY_CUBLAS_STATUS_(name, number) CUBLAS_STATUS_##name = number,
typedef enum { FERRY_CUBLAS_STATUSES_(FERRY_CUBLAS_STATUS_) } cublasStatus_t;
typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C } cublasOperation_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH } cublasMath_t;

#define FERRY_CUBLAS_ FERRY_CUDA_API_ cublasStatus_t
FERRY_CUDA_API_ const char *cublasGetStatusName(cublasStatus_t status);
FERRY_CUDA_API_ const char *cublasGetStatusString(cublasStatus_t status);
FERRY_CUBLAS_ cublasCreate(cublasHandle_t *out);
FERRY_CUBLAS_ cublasDestroy(cublasHandle_t handle);
FERRY_CUBLAS_ cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
FERRY_CUBLAS_ cublasGetStream(cublasHandle_t handle, cudaStream_t *stream);
FERRY_CUBLAS_ cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode);
FERRY_CUBLAS_ cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t *mode);
FERRY_CUBLAS_ cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);

#define FERRY_CUBLAS_COPIES_(way) \
    FERRY_CUBLAS_ cublas##way##Vector(int n, int bytes, const void *from, int from_step, void *to, int to_step); \
    FERRY_CUBLAS_ cublas##way##VectorAsync(int n, int bytes, const void *from, int from_step, void *to, int to_step, cudaStream_t stream); \
    FERRY_CUBLAS_ cublas##way##Matrix(int rows, int columns, int bytes, const void *from, int from_lead, void *to, int to_lead); \
    FERRY_CUBLAS_ cublas##way##MatrixAsync(int rows, int columns, int bytes, const void *from, int from_lead, void *to, int to_lead, cudaStream_t stream);
FERRY_CUBLAS_COPIES_(Set)
FERRY_CUBLAS_COPIES_(Get)

#define FERRY_CUBLAS_ROUTINES_(T, S, s) \
    FERRY_CUBLAS_ cublasI##s##amax(cublasHandle_t handle, int n, const T *x, int incx, int *result); \
    FERRY_CUBLAS_ cublasI##s##amin(cublasHandle_t handle, int n, const T *x, int incx, int *result); \
    FERRY_CUBLAS_ cublas##S##asum(cublasHandle_t handle, int n, const T *x, int incx, T *result); \
    FERRY_CUBLAS_ cublas##S##nrm2(cublasHandle_t handle, int n, const T *x, int incx, T *result); \
    FERRY_CUBLAS_ cublas##S##dot(cublasHandle_t handle, int n, const T *x, int incx, const T *y, int incy, T *result); \
    FERRY_CUBLAS_ cublas##S##axpy(cublasHandle_t handle, int n, const T *alpha, const T *x, int incx, T *y, int incy); \
    FERRY_CUBLAS_ cublas##S##scal(cublasHandle_t handle, int n, const T *alpha, T *x, int incx); \
    FERRY_CUBLAS_ cublas##S##copy(cublasHandle_t handle, int n, const T *x, int incx, T *y, int incy); \
    FERRY_CUBLAS_ cublas##S##swap(cublasHandle_t handle, int n, T *x, int incx, T *y, int incy); \
    FERRY_CUBLAS_ cublas##S##rot(cublasHandle_t handle, int n, T *x, int incx, T *y, int incy, const T *c, const T *sine); \
    FERRY_CUBLAS_ cublas##S##rotm(cublasHandle_t handle, int n, T *x, int incx, T *y, int incy, const T *matrix); \
    FERRY_CUBLAS_ cublas##S##rotg(cublasHandle_t handle, T *a, T *b, T *c, T *sine); \
    FERRY_CUBLAS_ cublas##S##gemv(cublasHandle_t handle, cublasOperation_t op, int m, int n, const T *alpha, const T *a, int lda, \
                                  const T *x, int incx, const T *beta, T *y, int incy); \
    FERRY_CUBLAS_ cublas##S##gemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, \
                                  const T *alpha, const T *a, int lda, const T *b, int ldb, const T *beta, T *c, int ldc);
FERRY_CUBLAS_ROUTINES_(float, S, s)
FERRY_CUBLAS_ROUTINES_(double, D, d)
/* clang-format on */

#endif
