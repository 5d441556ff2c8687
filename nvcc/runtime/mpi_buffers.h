/* The bytes that a call of MPI touches. The runtime is built without MPI's header, so an argument is a word:
 * it holds a pointer, an int, or a handle, which is a pointer in Open MPI and an int in MPICH and its kin. */
#ifndef RUNTIME_MPI_BUFFERS_H
#define RUNTIME_MPI_BUFFERS_H

#include "runtime/runtime.h"

typedef union {
    void *pointer;
    int number;
    uintptr_t bits;
} mpi_word;

typedef enum {
    BUFFER_NONE,
    BUFFER_ONE,      /* `count` items */
    BUFFER_PER_RANK, /* as many for each rank */
    BUFFER_VARYING,  /* `count` lists each rank's, and the next argument where they begin */
} buffer_shape;

/** The numbers are those of the arguments, from 1. 0 is for none. */
typedef struct {
    buffer_shape shape;
    int start, count, type;
    int peer;
    enum { ON_ALL_RANKS, ON_ROOT, ON_OTHER_RANKS } used;
} buffer_arguments;

typedef struct {
    buffer_arguments read, written;
    int root, communicator;
} call_arguments;

/** False if the library lacks a call that this needs. */
bool mpi_buffers_start(void);

/** Add the call's device, pinned and managed memory. `words` begins with an unused one. */
void mpi_add_buffers(footprint *to, const call_arguments *call, const mpi_word *words);

/** A handle that the program has stored, with the bits beyond it cleared. */
uintptr_t mpi_handle_at(const void *handles, int index);
uintptr_t mpi_handle_in(mpi_word word);
size_t mpi_handle_bytes(void);

/** A datatype is freed, and another may get its handle. */
void mpi_forget_types(void);

#endif
