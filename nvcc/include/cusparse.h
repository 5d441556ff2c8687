/* The part of cuSPARSE that ferry-nvcc has: the products of a sparse matrix with a dense vector or matrix,
 * and the calls that put a matrix in order for them. */
#ifndef CUSPARSE_H_
#define CUSPARSE_H_
#pragma GCC system_header

#include "cuComplex.h"
#include "cuda_runtime.h"
#include "library_types.h"

#include <stdint.h>

/* CUDA's header brings these, and programs rely on that. */
#include <stdio.h>
#ifdef __cplusplus
#include <cstring>
#endif

/* clang-format off */
#define CUSPARSE_VER_MAJOR 12
#define CUSPARSE_VER_MINOR 5
#define CUSPARSE_VER_PATCH 9
#define CUSPARSE_VERSION 12509
#define CUSPARSEAPI

#define FERRY_CUSPARSE_STATUSES_(X) \
    X(SUCCESS) X(NOT_INITIALIZED) X(ALLOC_FAILED) X(INVALID_VALUE) X(ARCH_MISMATCH) X(MAPPING_ERROR) X(EXECUTION_FAILED) \
    X(INTERNAL_ERROR) X(MATRIX_TYPE_NOT_SUPPORTED) X(ZERO_PIVOT) X(NOT_SUPPORTED) X(INSUFFICIENT_RESOURCES)
#define FERRY_CUSPARSE_STATUS_(name) CUSPARSE_STATUS_##name,
typedef enum { FERRY_CUSPARSE_STATUSES_(FERRY_CUSPARSE_STATUS_) } cusparseStatus_t;
typedef enum { CUSPARSE_POINTER_MODE_HOST, CUSPARSE_POINTER_MODE_DEVICE } cusparsePointerMode_t;
typedef enum { CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_TRANSPOSE, CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE } cusparseOperation_t;
typedef enum { CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_INDEX_BASE_ONE } cusparseIndexBase_t;
typedef enum { CUSPARSE_INDEX_16U = 1, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_64I } cusparseIndexType_t;
typedef enum { CUSPARSE_ORDER_COL = 1, CUSPARSE_ORDER_ROW } cusparseOrder_t;
typedef enum { CUSPARSE_FORMAT_CSR = 1, CUSPARSE_FORMAT_CSC, CUSPARSE_FORMAT_COO } cusparseFormat_t;
typedef enum { CUSPARSE_FILL_MODE_LOWER, CUSPARSE_FILL_MODE_UPPER } cusparseFillMode_t;
typedef enum { CUSPARSE_DIAG_TYPE_NON_UNIT, CUSPARSE_DIAG_TYPE_UNIT } cusparseDiagType_t;
typedef enum {
    CUSPARSE_MATRIX_TYPE_GENERAL, CUSPARSE_MATRIX_TYPE_SYMMETRIC, CUSPARSE_MATRIX_TYPE_HERMITIAN, CUSPARSE_MATRIX_TYPE_TRIANGULAR
} cusparseMatrixType_t;
typedef enum {
    CUSPARSE_SPMV_ALG_DEFAULT, CUSPARSE_SPMV_COO_ALG1, CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2, CUSPARSE_SPMV_COO_ALG2
} cusparseSpMVAlg_t;
typedef enum {
    CUSPARSE_SPMM_ALG_DEFAULT, CUSPARSE_SPMM_COO_ALG1, CUSPARSE_SPMM_COO_ALG2, CUSPARSE_SPMM_COO_ALG3, CUSPARSE_SPMM_CSR_ALG1,
    CUSPARSE_SPMM_COO_ALG4, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3 = 12
} cusparseSpMMAlg_t;

#define FERRY_CUSPARSE_ FERRY_CUDA_API_ cusparseStatus_t
typedef struct cusparseContext *cusparseHandle_t;
FERRY_CUDA_API_ const char *cusparseGetErrorName(cusparseStatus_t status);
FERRY_CUDA_API_ const char *cusparseGetErrorString(cusparseStatus_t status);
FERRY_CUSPARSE_ cusparseCreate(cusparseHandle_t *out);
FERRY_CUSPARSE_ cusparseDestroy(cusparseHandle_t handle);
FERRY_CUSPARSE_ cusparseGetVersion(cusparseHandle_t handle, int *version);
FERRY_CUSPARSE_ cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream);
FERRY_CUSPARSE_ cusparseGetStream(cusparseHandle_t handle, cudaStream_t *stream);
FERRY_CUSPARSE_ cusparseSetPointerMode(cusparseHandle_t handle, cusparsePointerMode_t mode);
FERRY_CUSPARSE_ cusparseGetPointerMode(cusparseHandle_t handle, cusparsePointerMode_t *mode);

/* The descriptors of the generic interface. */
#define FERRY_CUSPARSE_DESCRIPTOR_(Kind) \
    typedef struct cusparse##Kind##Descr *cusparse##Kind##Descr_t; \
    typedef const struct cusparse##Kind##Descr *cusparseConst##Kind##Descr_t; \
    FERRY_CUSPARSE_ cusparseDestroy##Kind(cusparseConst##Kind##Descr_t descriptor); \
    FERRY_CUSPARSE_ cusparse##Kind##SetValues(cusparse##Kind##Descr_t descriptor, void *values); \
    FERRY_CUSPARSE_ cusparse##Kind##GetValues(cusparse##Kind##Descr_t descriptor, void **values);
FERRY_CUSPARSE_DESCRIPTOR_(SpMat)
FERRY_CUSPARSE_DESCRIPTOR_(SpVec)
FERRY_CUSPARSE_DESCRIPTOR_(DnMat)
FERRY_CUSPARSE_DESCRIPTOR_(DnVec)

#define FERRY_CUSPARSE_MATRIX_(Const, Array, first, second) \
    cusparse##Const##SpMatDescr_t *out, int64_t rows, int64_t columns, int64_t count, Array first, Array second, Array values
#define FERRY_CUSPARSE_TYPES_ cusparseIndexType_t index_type, cusparseIndexBase_t base, cudaDataType type
#define FERRY_CUSPARSE_CREATORS_(Const, Array) \
    FERRY_CUSPARSE_ cusparseCreate##Const##Csr(FERRY_CUSPARSE_MATRIX_(Const, Array, offsets, indices), cusparseIndexType_t offset_type, FERRY_CUSPARSE_TYPES_); \
    FERRY_CUSPARSE_ cusparseCreate##Const##Csc(FERRY_CUSPARSE_MATRIX_(Const, Array, offsets, indices), cusparseIndexType_t offset_type, FERRY_CUSPARSE_TYPES_); \
    FERRY_CUSPARSE_ cusparseCreate##Const##Coo(FERRY_CUSPARSE_MATRIX_(Const, Array, row_indices, indices), FERRY_CUSPARSE_TYPES_); \
    FERRY_CUSPARSE_ cusparseCreate##Const##SpVec(cusparse##Const##SpVecDescr_t *out, int64_t length, int64_t count, Array indices, \
                                                 Array values, FERRY_CUSPARSE_TYPES_); \
    FERRY_CUSPARSE_ cusparseCreate##Const##DnVec(cusparse##Const##DnVecDescr_t *out, int64_t length, Array values, cudaDataType type); \
    FERRY_CUSPARSE_ cusparseCreate##Const##DnMat(cusparse##Const##DnMatDescr_t *out, int64_t rows, int64_t columns, int64_t lead, \
                                                 Array values, cudaDataType type, cusparseOrder_t order);
FERRY_CUSPARSE_CREATORS_(, void *)
FERRY_CUSPARSE_CREATORS_(Const, const void *)
FERRY_CUSPARSE_ cusparseCsrSetPointers(cusparseSpMatDescr_t matrix, void *offsets, void *indices, void *values);
FERRY_CUSPARSE_ cusparseCscSetPointers(cusparseSpMatDescr_t matrix, void *offsets, void *indices, void *values);
FERRY_CUSPARSE_ cusparseCooSetPointers(cusparseSpMatDescr_t matrix, void *row_indices, void *indices, void *values);
FERRY_CUSPARSE_ cusparseSpMatGetSize(cusparseConstSpMatDescr_t matrix, int64_t *rows, int64_t *columns, int64_t *count);

/* The older descriptor of a matrix's properties. */
typedef struct cusparseMatDescr *cusparseMatDescr_t;
FERRY_CUSPARSE_ cusparseCreateMatDescr(cusparseMatDescr_t *out);
FERRY_CUSPARSE_ cusparseDestroyMatDescr(cusparseMatDescr_t descriptor);
#define FERRY_CUSPARSE_PROPERTIES_(X) \
    X(Type, cusparseMatrixType_t) X(FillMode, cusparseFillMode_t) X(DiagType, cusparseDiagType_t) X(IndexBase, cusparseIndexBase_t)
#define FERRY_CUSPARSE_PROPERTY_(Name, T) \
    FERRY_CUSPARSE_ cusparseSetMat##Name(cusparseMatDescr_t descriptor, T value); \
    FERRY_CUDA_API_ T cusparseGetMat##Name(cusparseMatDescr_t descriptor);
FERRY_CUSPARSE_PROPERTIES_(FERRY_CUSPARSE_PROPERTY_)

#define FERRY_CUSPARSE_PRODUCT_(Dense) \
    const void *alpha, cusparseConstSpMatDescr_t a, cusparseConst##Dense##Descr_t x, const void *beta, cusparse##Dense##Descr_t y, cudaDataType type
#define FERRY_CUSPARSE_SPMV_ cusparseHandle_t handle, cusparseOperation_t op, FERRY_CUSPARSE_PRODUCT_(DnVec), cusparseSpMVAlg_t algorithm
#define FERRY_CUSPARSE_SPMM_ \
    cusparseHandle_t handle, cusparseOperation_t op, cusparseOperation_t op_x, FERRY_CUSPARSE_PRODUCT_(DnMat), cusparseSpMMAlg_t algorithm
FERRY_CUSPARSE_ cusparseSpMV_bufferSize(FERRY_CUSPARSE_SPMV_, size_t *bytes);
FERRY_CUSPARSE_ cusparseSpMV_preprocess(FERRY_CUSPARSE_SPMV_, void *buffer);
FERRY_CUSPARSE_ cusparseSpMV(FERRY_CUSPARSE_SPMV_, void *buffer);
FERRY_CUSPARSE_ cusparseSpMM_bufferSize(FERRY_CUSPARSE_SPMM_, size_t *bytes);
FERRY_CUSPARSE_ cusparseSpMM_preprocess(FERRY_CUSPARSE_SPMM_, void *buffer);
FERRY_CUSPARSE_ cusparseSpMM(FERRY_CUSPARSE_SPMM_, void *buffer);

FERRY_CUSPARSE_ cusparseGather(cusparseHandle_t handle, cusparseConstDnVecDescr_t from, cusparseSpVecDescr_t to);
FERRY_CUSPARSE_ cusparseScatter(cusparseHandle_t handle, cusparseConstSpVecDescr_t from, cusparseDnVecDescr_t to);
FERRY_CUSPARSE_ cusparseCreateIdentityPermutation(cusparseHandle_t handle, int count, int *permutation);
FERRY_CUSPARSE_ cusparseXcoo2csr(cusparseHandle_t handle, const int *row_indices, int count, int rows, int *offsets, cusparseIndexBase_t base);
FERRY_CUSPARSE_ cusparseXcsr2coo(cusparseHandle_t handle, const int *offsets, int count, int rows, int *row_indices, cusparseIndexBase_t base);
FERRY_CUSPARSE_ cusparseXcsrsort_bufferSizeExt(cusparseHandle_t handle, int rows, int columns, int count, const int *offsets,
                                               const int *indices, size_t *bytes);
FERRY_CUSPARSE_ cusparseXcsrsort(cusparseHandle_t handle, int rows, int columns, int count, cusparseMatDescr_t descriptor,
                                 const int *offsets, int *indices, int *permutation, void *buffer);
/* clang-format on */

#endif
