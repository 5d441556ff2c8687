/* The calls of <ferry/mpi.h> that need no exchange or migration object: ferry_mpi_open, staging an array for
 * the program's MPI calls, and the all-reduce. */
#include "array/mpi/common.h"

#include "common/sort.h"

#include <inttypes.h>

static ferry_status gather(void *all, const void *local, size_t bytes, void *machine)
{
    MPI(Allgather, local, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, *(MPI_Comm *)machine);
    return FERRY_OK;
}

static void comm_free(MPI_Comm *comm)
{
    if (*comm != MPI_COMM_NULL)
        (void)MPI_Comm_free(comm);
}

ferry_status ferry_mpi_open(ferry_context **out, const char *name, MPI_Comm comm)
{
    TRY(require_mpi());
    REQUIRE_OUTPUT(out, "context");
    REQUIRE(comm != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
    SCOPED(comm_free) MPI_Comm machine = MPI_COMM_NULL;
    MPI(Comm_split_type, comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    local_ranks ranks = {.gather = gather, .user = &machine};
    MPI(Comm_rank, machine, &ranks.rank);
    MPI(Comm_size, machine, &ranks.count);
    return placement_open(out, name, &ranks);
}

ferry_status ferry_mpi_buffer_begin_at(ferry_site site, ferry_mpi_buffer *out, ferry_array *array,
                                       ferry_mpi_use use)
{
    _Static_assert((int)FERRY_MPI_SEND == STAGING_READS && (int)FERRY_MPI_RECEIVE == STAGING_WRITES,
                   "a use is passed on as it is");
    TRY(require_mpi());
    REQUIRE(out, "the place for the buffer is NULL");
    *out = (ferry_mpi_buffer){0};
    REQUIRE(array, "the array is NULL");
    REQUIRE(use >= FERRY_MPI_SEND && use <= FERRY_MPI_SEND_AND_RECEIVE, "%d is not a ferry_mpi_use",
            (int)use);
    COMM_REGION(site, "buffer_begin");
    staged_array staged;
    TRY(stage_array(site, &staged, array, use));
    *out = (ferry_mpi_buffer){
        .data = staged.data, .count = ferry_array_size(array), .reserved = {staged.handle}};
    return FERRY_OK;
}

ferry_status ferry_mpi_buffer_end_at(ferry_site site, ferry_mpi_buffer *buffer)
{
    REQUIRE(buffer, "the buffer is NULL");
    REQUIRE_OR(FERRY_ERR_NESTING, buffer->reserved[0], "the buffer has not begun, or has already ended");
    COMM_REGION(site, "buffer_end");
    staged_array staged = {.handle = buffer->reserved[0]};
    *buffer = (ferry_mpi_buffer){0};
    return unstage(site, &staged, true);
}

/* MPICH 4.0 compares unsigned integers as signed ones, and Open MPI 4 saturates some sums of bytes, so MPI is
 * given neither. Sums of bytes travel in a wider array. Unsigned integers are compared as signed ones, with
 * the top bit flipped to keep their order. */

static ferry_status widen_bytes(ferry_site site, ferry_array **widened, const ferry_array *array,
                                ferry_reduction reduction)
{
    if (ferry_array_dtype(array) != FERRY_U8 || reduction != FERRY_SUM)
        return FERRY_OK;
    TRY(ferry_zeros_at(site, widened, ferry_array_context(array), FERRY_I32, ferry_array_ndim(array),
                       ferry_array_shape(array)));
    return ferry_convert_at(site, *widened, array);
}

static ferry_status flip_unsigned(ferry_site site, ferry_array *array, ferry_reduction reduction)
{
    ferry_dtype dtype = ferry_array_dtype(array);
    if (reduction == FERRY_SUM || dtype_kind_of(dtype) != DTYPE_UNSIGNED)
        return FERRY_OK;
    return ferry_binary_scalar_at(site, array, FERRY_XOR, array, (double)sign_bit(dtype));
}

static MPI_Datatype mpi_type_of(ferry_dtype dtype, bool adds)
{
    int64_t bytes = element_bytes(dtype);
    if (is_float(dtype))
        return bytes == 4 ? MPI_FLOAT : MPI_DOUBLE;
    if (adds && !is_signed(dtype))
        return bytes == 4 ? MPI_UINT32_T : MPI_UINT64_T;
    return bytes == 1 ? MPI_INT8_T : bytes == 4 ? MPI_INT32_T : MPI_INT64_T;
}

static ferry_status reduce_staged(ferry_site site, char *data, const ferry_array *array,
                                  ferry_reduction reduction, MPI_Comm comm)
{
    bool adds = reduction == FERRY_SUM;
    MPI_Op operation = adds ? MPI_SUM : reduction == FERRY_MIN ? MPI_MIN : MPI_MAX;
    size_t bytes = ferry_array_bytes(array),
           element = (size_t)element_bytes(part_type(ferry_array_dtype(array)));
    comm_count_message(bytes);
    COMM_REGION(site, "wait");
    for (size_t done = 0; done < bytes; done += MAX_PIECE_BYTES)
        MPI(Allreduce, MPI_IN_PLACE, data + done, piece_at(done, bytes) / (int)element,
            mpi_type_of(part_type(ferry_array_dtype(array)), adds), operation, comm);
    return FERRY_OK;
}

/* Collective: check that every rank has staged its array, and that all have the same type, size and
 * reduction, before any rank blocks in the all-reduce. */
static ferry_status check_all(ferry_site site, ferry_status local, const ferry_array *array,
                              ferry_reduction reduction, MPI_Comm comm)
{
    COMM_REGION(site, "wait");
    bool are_same;
    uint64_t form = local == FERRY_OK ? (uint64_t)ferry_array_size(array) << 8 |
                                            ferry_array_dtype(array) << 4 | (1 + reduction - FERRY_SUM)
                                      : 0;
    TRY(all_ranks_equal(&are_same, form, comm));
    if (are_same)
        return local;
    TRY(all_reduce_status(local, comm));
    return FAIL(FERRY_ERR_ARGUMENT,
                "the ranks differ in the type, the size or the reduction; this one has %" PRId64 " elements",
                ferry_array_size(array));
}

/** An array in the form that MPI gets. */
typedef struct {
    ferry_array *widened; /* or NULL */
    bool is_flipped;
    staged_array staged;
} operand;

static ferry_status operand_begin(ferry_site site, operand *out, ferry_array *array,
                                  ferry_reduction reduction)
{
    REQUIRE(array, "the array is NULL");
    REQUIRE(!is_counted(array), "an all-reduce takes no counted view, since the ranks' counts may differ");
    REQUIRE(reduction >= FERRY_SUM && reduction <= FERRY_MAX,
            "an all-reduce takes FERRY_SUM, FERRY_MIN or FERRY_MAX, not %d", (int)reduction);
    REQUIRE(reduction == FERRY_SUM || !is_complex(ferry_array_dtype(array)),
            "complex numbers have no minimum or maximum");
    TRY(widen_bytes(site, &out->widened, array, reduction));
    TRY(flip_unsigned(site, array, reduction));
    out->is_flipped = true;
    return stage_array(site, &out->staged, out->widened ? out->widened : array,
                       STAGING_READS | STAGING_WRITES);
}

/* Undo operand_begin. With `copies_back`, the array gets the result; without, it has its old values again. */
static ferry_status operand_end(ferry_site site, operand *begun, ferry_array *array,
                                ferry_reduction reduction, bool copies_back)
{
    SCOPED_ARRAY(widened);
    widened = begun->widened;
    ferry_status returned = unstage(site, &begun->staged, copies_back);
    if (begun->is_flipped)
        TRY(flip_unsigned(site, array, reduction));
    TRY(returned);
    return widened && copies_back ? ferry_convert_at(site, array, widened) : FERRY_OK;
}

static ferry_status all_reduce(ferry_site site, ferry_array *array, ferry_reduction reduction, MPI_Comm comm,
                               bool checks)
{
    TRY(require_mpi());
    REQUIRE(comm != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
    COMM_REGION(site, "all_reduce");
    operand local = {0};
    ferry_status status = operand_begin(site, &local, array, reduction);
    if (checks)
        status = check_all(site, status, array, reduction, comm);
    if (status == FERRY_OK)
        status =
            reduce_staged(site, local.staged.data, local.widened ? local.widened : array, reduction, comm);
    ferry_status returned = operand_end(site, &local, array, reduction, status == FERRY_OK);
    return status != FERRY_OK ? status : returned;
}

ferry_status ferry_mpi_all_reduce_at(ferry_site site, ferry_array *array, ferry_reduction reduction,
                                     MPI_Comm comm)
{
    return all_reduce(site, array, reduction, comm, true);
}

/* A solver's sums have the same type and size on every rank, so this skips check_all and its latency. */
ferry_status ferry_mpi_reducer(ferry_site site, ferry_array *sums, void *comm)
{
    REQUIRE(comm, "reduce_user is NULL, and must be the address of an MPI_Comm");
    return all_reduce(site, sums, FERRY_SUM, *(MPI_Comm *)comm, false);
}

/* An MPI_Comm is an int or a pointer, and Linux's 64-bit calling conventions pass either in one whole
 * register. */
intptr_t ferry_mpi_handle_(int comm)
{
    return (intptr_t)MPI_Comm_f2c(comm);
}

ferry_status ferry_mpi_fortran_reducer_(ferry_site site, ferry_array *sums, void *comm)
{
    return all_reduce(site, sums, FERRY_SUM, MPI_Comm_f2c((MPI_Fint)(intptr_t)comm), false);
}
