/* The part of cuBLAS that ferry-nvcc has: the usual routines of the BLAS in four types, and batched LU. */
#ifndef CUBLAS_V2_H_
#define CUBLAS_V2_H_
#pragma GCC system_header

#include "cuComplex.h"
#include "cuda_runtime.h"
#include "library_types.h"

/* CUDA's header brings these, and programs rely on that. */
#ifdef __cplusplus
#include <cstring>
#endif

typedef struct cublasContext *cublasHandle_t;

/* clang-format off */
#define CUBLAS_API_H_
#define CUBLAS_VER_MAJOR 12
#define CUBLAS_VER_MINOR 9
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 120900

#define FERRY_CUBLAS_STATUSES_(X) \
    X(SUCCESS, 0) X(NOT_INITIALIZED, 1) X(ALLOC_FAILED, 3) X(INVALID_VALUE, 7) X(ARCH_MISMATCH, 8) X(MAPPING_ERROR, 11) \
    X(EXECUTION_FAILED, 13) X(INTERNAL_ERROR, 14) X(NOT_SUPPORTED, 15) X(LICENSE_ERROR, 16)
#define FERRY_CUBLAS_STATUS_(name, number) CUBLAS_STATUS_##name = number,
typedef enum { FERRY_CUBLAS_STATUSES_(FERRY_CUBLAS_STATUS_) } cublasStatus_t;
typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C, CUBLAS_OP_HERMITAN = CUBLAS_OP_C, CUBLAS_OP_CONJG } cublasOperation_t;
typedef enum { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;
typedef enum {
    CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH,
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;

#define FERRY_CUBLAS_ FERRY_CUDA_API_ cublasStatus_t
FERRY_CUDA_API_ const char *cublasGetStatusName(cublasStatus_t status);
FERRY_CUDA_API_ const char *cublasGetStatusString(cublasStatus_t status);
FERRY_CUBLAS_ cublasCreate(cublasHandle_t *out);
FERRY_CUBLAS_ cublasDestroy(cublasHandle_t handle);
FERRY_CUBLAS_ cublasGetVersion(cublasHandle_t handle, int *version);
FERRY_CUBLAS_ cublasSetWorkspace(cublasHandle_t handle, void *start, size_t bytes);
FERRY_CUBLAS_ cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
FERRY_CUBLAS_ cublasGetStream(cublasHandle_t handle, cudaStream_t *stream);
FERRY_CUBLAS_ cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode);
FERRY_CUBLAS_ cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t *mode);
FERRY_CUBLAS_ cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
FERRY_CUBLAS_ cublasGetMathMode(cublasHandle_t handle, cublasMath_t *mode);
FERRY_CUBLAS_ cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode);
FERRY_CUBLAS_ cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t *mode);

#define FERRY_CUBLAS_COPIES_(way) \
    FERRY_CUBLAS_ cublas##way##Vector(int n, int bytes, const void *from, int from_step, void *to, int to_step); \
    FERRY_CUBLAS_ cublas##way##VectorAsync(int n, int bytes, const void *from, int from_step, void *to, int to_step, cudaStream_t stream); \
    FERRY_CUBLAS_ cublas##way##Matrix(int rows, int columns, int bytes, const void *from, int from_lead, void *to, int to_lead); \
    FERRY_CUBLAS_ cublas##way##MatrixAsync(int rows, int columns, int bytes, const void *from, int from_lead, void *to, int to_lead, cudaStream_t stream);
FERRY_CUBLAS_COPIES_(Set)
FERRY_CUBLAS_COPIES_(Get)

/* The routines have the arguments of the BLAS. T is the elements' type, and R that of their real parts. */
#define FERRY_CUBLAS_ROUTINE_(name, ...) FERRY_CUBLAS_ cublas##name(cublasHandle_t, __VA_ARGS__);
#define FERRY_CUBLAS_TRIANGLE_ cublasFillMode_t, cublasOperation_t, cublasDiagType_t
#define FERRY_CUBLAS_GEMM_(T) cublasOperation_t, cublasOperation_t, int, int, int, const T *

#define FERRY_CUBLAS_ANY_TYPE_(T, R, S, s, Norm) \
    FERRY_CUBLAS_ROUTINE_(I##s##amax, int, const T *, int, int *) \
    FERRY_CUBLAS_ROUTINE_(I##s##amin, int, const T *, int, int *) \
    FERRY_CUBLAS_ROUTINE_(Norm##asum, int, const T *, int, R *) \
    FERRY_CUBLAS_ROUTINE_(Norm##nrm2, int, const T *, int, R *) \
    FERRY_CUBLAS_ROUTINE_(S##axpy, int, const T *, const T *, int, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##scal, int, const T *, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##copy, int, const T *, int, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##swap, int, T *, int, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##gemv, cublasOperation_t, int, int, const T *, const T *, int, const T *, int, const T *, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##gemvBatched, cublasOperation_t, int, int, const T *, const T *const *, int, const T *const *, int, \
                          const T *, T *const *, int, int) \
    FERRY_CUBLAS_ROUTINE_(S##gemvStridedBatched, cublasOperation_t, int, int, const T *, const T *, int, long long, \
                          const T *, int, long long, const T *, T *, int, long long, int) \
    FERRY_CUBLAS_ROUTINE_(S##trmv, FERRY_CUBLAS_TRIANGLE_, int, const T *, int, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##trsv, FERRY_CUBLAS_TRIANGLE_, int, const T *, int, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##gemm, FERRY_CUBLAS_GEMM_(T), const T *, int, const T *, int, const T *, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##gemmBatched, FERRY_CUBLAS_GEMM_(T), const T *const *, int, const T *const *, int, \
                          const T *, T *const *, int, int) \
    FERRY_CUBLAS_ROUTINE_(S##gemmStridedBatched, FERRY_CUBLAS_GEMM_(T), const T *, int, long long, const T *, int, long long, \
                          const T *, T *, int, long long, int) \
    FERRY_CUBLAS_ROUTINE_(S##trsm, cublasSideMode_t, FERRY_CUBLAS_TRIANGLE_, int, int, const T *, const T *, int, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##trsmBatched, cublasSideMode_t, FERRY_CUBLAS_TRIANGLE_, int, int, const T *, const T *const *, int, \
                          T *const *, int, int) \
    FERRY_CUBLAS_ROUTINE_(S##trmm, cublasSideMode_t, FERRY_CUBLAS_TRIANGLE_, int, int, const T *, const T *, int, \
                          const T *, int, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##geam, cublasOperation_t, cublasOperation_t, int, int, const T *, const T *, int, \
                          const T *, const T *, int, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##dgmm, cublasSideMode_t, int, int, const T *, int, const T *, int, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##getrfBatched, int, T *const *, int, int *, int *, int) \
    FERRY_CUBLAS_ROUTINE_(S##getrsBatched, cublasOperation_t, int, int, const T *const *, int, const int *, T *const *, int, int *, int) \
    FERRY_CUBLAS_ROUTINE_(S##getriBatched, int, const T *const *, int, const int *, T *const *, int, int *, int) \
    FERRY_CUBLAS_SYMMETRIC_(T, T, S, sy)
#define FERRY_CUBLAS_SYMMETRIC_(T, Factor, S, sy) \
    FERRY_CUBLAS_ROUTINE_(S##sy##mm, cublasSideMode_t, cublasFillMode_t, int, int, const T *, const T *, int, const T *, int, \
                          const T *, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##sy##rk, cublasFillMode_t, cublasOperation_t, int, int, const Factor *, const T *, int, \
                          const Factor *, T *, int)
#define FERRY_CUBLAS_SELF_ADJOINT_(T, R, S, sy) \
    FERRY_CUBLAS_ROUTINE_(S##sy##mv, cublasFillMode_t, int, const T *, const T *, int, const T *, int, const T *, T *, int) \
    FERRY_CUBLAS_ROUTINE_(S##sy##r, cublasFillMode_t, int, const R *, const T *, int, T *, int)
#define FERRY_CUBLAS_VECTOR_PRODUCTS_(T, S, u) \
    FERRY_CUBLAS_ROUTINE_(S##dot##u, int, const T *, int, const T *, int, T *) \
    FERRY_CUBLAS_ROUTINE_(S##ger##u, int, int, const T *, const T *, int, const T *, int, T *, int)

#define FERRY_CUBLAS_REAL_(T, S, s) \
    FERRY_CUBLAS_ANY_TYPE_(T, T, S, s, S) FERRY_CUBLAS_SELF_ADJOINT_(T, T, S, sy) FERRY_CUBLAS_VECTOR_PRODUCTS_(T, S, ) \
    FERRY_CUBLAS_ROUTINE_(S##rot, int, T *, int, T *, int, const T *, const T *) \
    FERRY_CUBLAS_ROUTINE_(S##rotm, int, T *, int, T *, int, const T *) \
    FERRY_CUBLAS_ROUTINE_(S##rotg, T *, T *, T *, T *)
#define FERRY_CUBLAS_COMPLEX_(T, R, S, s, Norm, r) \
    FERRY_CUBLAS_ANY_TYPE_(T, R, S, s, Norm) FERRY_CUBLAS_SELF_ADJOINT_(T, R, S, he) FERRY_CUBLAS_SYMMETRIC_(T, R, S, he) \
    FERRY_CUBLAS_VECTOR_PRODUCTS_(T, S, u) FERRY_CUBLAS_VECTOR_PRODUCTS_(T, S, c) \
    FERRY_CUBLAS_ROUTINE_(S##r##scal, int, const R *, T *, int)
FERRY_CUBLAS_REAL_(float, S, s)
FERRY_CUBLAS_REAL_(double, D, d)
FERRY_CUBLAS_COMPLEX_(cuComplex, float, C, c, Sc, s)
FERRY_CUBLAS_COMPLEX_(cuDoubleComplex, double, Z, z, Dz, d)
/* clang-format on */

#endif
