/* Channels: nonblocking sends and receives along a list of shifts, on a duplicate communicator. Halo
 * exchanges and particle migrations are built on them. */
#include "array/mpi/common.h"

#include "base/hash_map.h"

#include <stdlib.h>
#include <string.h>

static ferry_status read_shifts(channel *out, const ferry_mpi_shift *shifts, int shift_count)
{
    int size;
    MPI(Comm_size, out->comm, &size);
    REQUIRE(shift_count >= 0 && shift_count <= MAX_SHIFTS && (shifts || shift_count == 0),
            "there must be 0 to %d shifts, not %d", MAX_SHIFTS, shift_count);
    out->shifts = calloc((size_t)shift_count + 1, sizeof *out->shifts);
    REQUIRE_MEMORY(out->shifts);
    for (int i = 0; i < shift_count; i++) {
        int ends[] = {out->shifts[i].destination = shifts[i].destination,
                      out->shifts[i].source = shifts[i].source};
        for (size_t k = 0; k < COUNT_OF(ends); k++)
            REQUIRE(ends[k] == MPI_PROC_NULL || (ends[k] >= 0 && ends[k] < size),
                    "shift %d names rank %d, but there are %d", i, ends[k], size);
    }
    out->shift_count = shift_count;
    return FERRY_OK;
}

static uint64_t hash_of_link(int from, int to)
{
    return from == MPI_PROC_NULL || to == MPI_PROC_NULL
               ? 0
               : hash_mix(hash_mix(HASH_SEED, (uint64_t)from), (uint64_t)to) | 1;
}

/* Check that each shift's destination names this rank as its source. A test message would hang if it were
 * unmatched. Instead, hashes of the (sender, receiver) pairs as both ends see them must XOR to zero over all
 * ranks. */
static ferry_status check_links(const channel *open)
{
    bool are_as_many;
    TRY(all_ranks_equal(&are_as_many, (uint64_t)open->shift_count, open->comm));
    REQUIRE(are_as_many, "the ranks have different numbers of shifts; this one has %d", open->shift_count);
    uint64_t balance[MAX_SHIFTS];
    for (int i = 0; i < open->shift_count; i++)
        balance[i] = hash_of_link(open->rank, open->shifts[i].destination) ^
                     hash_of_link(open->shifts[i].source, open->rank);
    MPI(Allreduce, MPI_IN_PLACE, balance, open->shift_count, MPI_UINT64_T, MPI_BXOR, open->comm);
    for (int i = 0; i < open->shift_count; i++)
        REQUIRE(balance[i] == 0, "in shift %d, some rank's destination does not name that rank as its source",
                i);
    return FERRY_OK;
}

ferry_status channel_open(channel *out, ferry_status local, MPI_Comm comm, const ferry_mpi_shift *shifts,
                          int shift_count)
{
    *out = (channel){.comm = MPI_COMM_NULL};
    REQUIRE(comm != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
    MPI(Comm_dup, comm, &out->comm);
    MPI(Comm_rank, out->comm, &out->rank);
    TRY(all_reduce_status(local == FERRY_OK ? read_shifts(out, shifts, shift_count) : local, out->comm));
    return check_links(out);
}

void channel_close(channel *open)
{
    int has_ended = 0;
    (void)MPI_Finalized(&has_ended);
    if (open->comm != MPI_COMM_NULL && !has_ended)
        (void)MPI_Comm_free(&open->comm);
    free(open->shifts);
    free(open->requests.items);
}

static ferry_status next_request(MPI_Request **out, channel *open)
{
    REQUIRE_MEMORY(LIST_ADD(&open->requests, MPI_REQUEST_NULL));
    *out = &open->requests.items[open->requests.count - 1];
    return FERRY_OK;
}

ferry_status channel_send(channel *open, int shift, const void *data, size_t bytes)
{
    int destination = open->shifts[shift].destination;
    for (size_t done = 0; done < bytes && destination != MPI_PROC_NULL; done += MAX_PIECE_BYTES) {
        MPI_Request *request;
        TRY(next_request(&request, open));
        MPI(Isend, (const char *)data + done, piece_at(done, bytes), MPI_BYTE, destination, shift, open->comm,
            request);
        comm_count_message((uint64_t)piece_at(done, bytes));
    }
    return FERRY_OK;
}

ferry_status channel_receive(channel *open, int shift, void *data, size_t bytes)
{
    int source = open->shifts[shift].source;
    for (size_t done = 0; done < bytes && source != MPI_PROC_NULL; done += MAX_PIECE_BYTES) {
        MPI_Request *request;
        TRY(next_request(&request, open));
        MPI(Irecv, (char *)data + done, piece_at(done, bytes), MPI_BYTE, source, shift, open->comm, request);
    }
    return FERRY_OK;
}

ferry_status channel_wait(ferry_site site, channel *open, int count)
{
    COMM_REGION(site, "wait");
    for (int i = 0; i < (count < 0 ? (int)open->requests.count : count); i++)
        MPI(Wait, &open->requests.items[i], MPI_STATUS_IGNORE);
    if (count < 0)
        open->requests.count = 0;
    return FERRY_OK;
}
