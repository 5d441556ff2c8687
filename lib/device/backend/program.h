/* What a GPU backend offers for the calls that a program makes through <ferry/cuda_compat.h>. The questions
 * leave no trace in the program: they open no context, wait for nothing, break no capture and set no error.
 */
#ifndef DEVICE_BACKEND_PROGRAM_H
#define DEVICE_BACKEND_PROGRAM_H

#include "device/backend/backend.h"

#include <ferry/cuda_call.h>

typedef struct program_ops {
    /** The backend's own copy of the CUDA runtime, for a program that links none. */
    ferry_cuda_runtime_ *runtime;
    memory_kind (*locate)(const void *pointer);
    /** Whether the memory is from cudaMallocAsync or cudaMallocFromPoolAsync. */
    bool (*is_from_pool)(const void *pointer);
    /** Whether the call's stream is capturing a graph. */
    bool (*is_captured)(const ferry_cuda_call_ *call);
} program_ops;

#endif
