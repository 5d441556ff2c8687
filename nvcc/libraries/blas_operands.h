/* Telling the hazard checks which elements a cuBLAS routine uses. Each function gives false if the routine
 * must not run, since the device has failed. */
#ifndef LIBRARIES_BLAS_OPERANDS_H
#define LIBRARIES_BLAS_OPERANDS_H

#include "libraries/blas.h"

typedef enum { UNUSED, READ, WRITTEN, UPDATED } operand_use;

bool uses_vector(const blas_call *call, operand vector, int count, operand_use use);

/** With a `trans` of 'T' or 'C', it is stored with its rows and columns exchanged. */
bool uses_matrix(const blas_call *call, operand matrix, char trans, int rows, int columns, operand_use use);

/** The part of a square matrix that the call's `uplo` and `diag` name. */
bool uses_triangle(const blas_call *call, operand matrix, int order, operand_use use);

/** An operand whose factor is 0 is not read. */
operand_use read_unless_zero(const scalar *factor, cudaDataType type);
operand_use updated_unless_zero(const scalar *factor, cudaDataType type);

/** The factors that are on the device, and the lists of a batch. */
bool uses_arguments(const blas_call *all);

#endif
