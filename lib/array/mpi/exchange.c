/* Halo exchanges. All that a rank sends is packed into one array, and all that it receives arrives in
 * another, so a staged exchange is one download and one upload. What a rank sends to itself stays on the
 * device. */
#include "array/mpi/common.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SENT, RECEIVED, SIDES };

/** One side of a shift. */
typedef struct {
    ferry_array *view;   /* the program's; NULL for MPI_PROC_NULL */
    ferry_array *packed; /* the view's slice of the side's packed array, in the view's shape */
    int64_t first, size; /* in elements */
} halo;

struct ferry_mpi_exchange {
    channel links;
    ferry_mpi_halo_mode mode;
    halo (*halos)[SIDES];
    const ferry_array *like; /* any of the views, or NULL */
    ferry_array *packed[SIDES];
    int64_t remote[SIDES]; /* how many leading elements of each packed array pass through MPI */
    size_t element_bytes;
    staged_array staged[SIDES];
    bool has_begun;
};

static int peer_of(const ferry_mpi_exchange *exchange, int shift, int side)
{
    return side == SENT ? exchange->links.shifts[shift].destination : exchange->links.shifts[shift].source;
}

static bool is_local(const ferry_mpi_exchange *exchange, int shift)
{
    return peer_of(exchange, shift, SENT) == exchange->links.rank;
}

static ferry_status keep_view(ferry_mpi_exchange *exchange, halo *part, const ferry_array *view, int shift)
{
    REQUIRE(view, "an array of shift %d is NULL", shift);
    REQUIRE(
        !is_counted(view),
        "an array of shift %d is a counted view, but a halo has a fixed size: move particles by a migration",
        shift);
    const ferry_array *like = exchange->like ? exchange->like : view;
    REQUIRE(ferry_array_dtype(view) == ferry_array_dtype(like) &&
                ferry_array_context(view) == ferry_array_context(like),
            "an array of shift %d has another type or context than the first", shift);
    TRY(ferry_reshape(&part->view, view, ferry_array_ndim(view), ferry_array_shape(view)));
    part->size = ferry_array_size(view);
    exchange->like = part->view;
    if (part->size > 0)
        exchange->element_bytes = ferry_array_bytes(view) / (size_t)part->size;
    return FERRY_OK;
}

static ferry_status keep_views(ferry_mpi_exchange *exchange, const ferry_mpi_shift *shifts)
{
    exchange->halos = calloc((size_t)exchange->links.shift_count + 1, sizeof *exchange->halos);
    REQUIRE_MEMORY(exchange->halos);
    for (int i = 0; i < exchange->links.shift_count; i++)
        for (int side = 0; side < SIDES; side++)
            if (peer_of(exchange, i, side) != MPI_PROC_NULL)
                TRY(keep_view(exchange, &exchange->halos[i][side],
                              side == SENT ? shifts[i].send : shifts[i].receive, i));
    return FERRY_OK;
}

/* Compare each shift's size and type with the neighbour's. The loop continues after a mismatch, since the
 * neighbours block until every shift has been exchanged. */
static ferry_status check_sizes(const ferry_mpi_exchange *exchange)
{
    ferry_status status = FERRY_OK;
    int64_t type = exchange->like ? ferry_array_dtype(exchange->like) : 0;
    for (int i = 0; i < exchange->links.shift_count; i++) {
        int64_t ours[] = {exchange->halos[i][SENT].size, type}, expected = exchange->halos[i][RECEIVED].size,
                theirs[] = {expected, type};
        int source = peer_of(exchange, i, RECEIVED);
        MPI(Sendrecv, ours, 2, MPI_INT64_T, peer_of(exchange, i, SENT), i, theirs, 2, MPI_INT64_T, source, i,
            exchange->links.comm, MPI_STATUS_IGNORE);
        if (status == FERRY_OK && (theirs[0] != expected || theirs[1] != type))
            status = FAIL(FERRY_ERR_ARGUMENT,
                          "shift %d receives %" PRId64 " elements, but rank %d sends %" PRId64 "%s", i,
                          expected, source, theirs[0], theirs[1] != type ? " of another type" : "");
    }
    return status;
}

static ferry_status find_place(halo *part, const ferry_array *packed, int64_t first)
{
    SCOPED_ARRAY(slice);
    TRY(ferry_slice(&slice, packed, 0, first, first + part->size, 1));
    return ferry_reshape(&part->packed, slice, ferry_array_ndim(part->view), ferry_array_shape(part->view));
}

/* Allocate one side's packed array and give each halo its slice: first the halos of other ranks, then those
 * that this rank sends to itself. The latter are received straight from the SENT array. */
static ferry_status lay_out(ferry_site site, ferry_mpi_exchange *exchange, int side)
{
    int64_t size = 0;
    for (int local = 0; local <= (side == SENT); local++) {
        for (int i = 0; i < exchange->links.shift_count; i++)
            if (is_local(exchange, i) == local) {
                exchange->halos[i][side].first = size;
                size += exchange->halos[i][side].size;
            }
        exchange->remote[side] = local ? exchange->remote[side] : size;
    }
    TRY(ferry_zeros_at(site, &exchange->packed[side], ferry_array_context(exchange->like),
                       ferry_array_dtype(exchange->like), 1, &size));
    for (int i = 0; i < exchange->links.shift_count; i++) {
        int from = is_local(exchange, i) ? SENT : side;
        if (exchange->halos[i][side].size > 0)
            TRY(find_place(&exchange->halos[i][side], exchange->packed[from],
                           exchange->halos[i][from].first));
    }
    return FERRY_OK;
}

static ferry_status lay_out_both(ferry_site site, ferry_mpi_exchange *exchange)
{
    for (int side = 0; exchange->like && side < SIDES; side++)
        TRY(lay_out(site, exchange, side));
    return FERRY_OK;
}

static ferry_status set_up(ferry_site site, ferry_mpi_exchange *exchange, MPI_Comm comm,
                           const ferry_mpi_shift *shifts, int shift_count)
{
    bool is_mode = exchange->mode == FERRY_MPI_HALO_REPLACE || exchange->mode == FERRY_MPI_HALO_ADD;
    TRY(channel_open(
        &exchange->links,
        is_mode ? FERRY_OK : FAIL(FERRY_ERR_ARGUMENT, "%d is not a ferry_mpi_halo_mode", (int)exchange->mode),
        comm, shifts, shift_count));
    TRY(all_reduce_status(keep_views(exchange, shifts), exchange->links.comm));
    TRY(all_reduce_status(check_sizes(exchange), exchange->links.comm));
    return all_reduce_status(lay_out_both(site, exchange), exchange->links.comm);
}

ferry_status ferry_mpi_exchange_create_at(ferry_site site, ferry_mpi_exchange **out, MPI_Comm comm,
                                          const ferry_mpi_shift *shifts, int shift_count,
                                          ferry_mpi_halo_mode mode)
{
    TRY(require_mpi());
    REQUIRE(out, "the place for the exchange is NULL");
    *out = malloc(sizeof **out);
    REQUIRE_MEMORY(*out);
    **out = (ferry_mpi_exchange){.mode = mode};
    ferry_status status = set_up(site, *out, comm, shifts, shift_count);
    if (status != FERRY_OK) {
        ferry_mpi_exchange_free(*out);
        *out = NULL;
    }
    return status;
}

static ferry_status stage_both(ferry_site site, ferry_mpi_exchange *exchange)
{
    for (int i = 0; i < exchange->links.shift_count; i++)
        if (exchange->halos[i][SENT].packed)
            TRY(ferry_convert_at(site, exchange->halos[i][SENT].packed, exchange->halos[i][SENT].view));
    const unsigned uses[] = {STAGING_READS,
                             STAGING_WRITES | (exchange->remote[SENT] > 0 ? STAGING_AFTER_WAIT : 0)};
    for (int side = 0; side < SIDES; side++)
        if (exchange->remote[side] > 0)
            TRY(stage_rows(site, &exchange->staged[side], exchange->packed[side], 0, exchange->remote[side],
                           uses[side]));
    return FERRY_OK;
}

static ferry_status start_messages(ferry_mpi_exchange *exchange)
{
    for (int side = RECEIVED; side >= SENT; side--)
        for (int i = 0; i < exchange->links.shift_count; i++) {
            const halo *part = &exchange->halos[i][side];
            if (part->size == 0 || is_local(exchange, i))
                continue;
            char *data = exchange->staged[side].data + (size_t)part->first * exchange->element_bytes;
            size_t bytes = (size_t)part->size * exchange->element_bytes;
            TRY(side == SENT ? channel_send(&exchange->links, i, data, bytes)
                             : channel_receive(&exchange->links, i, data, bytes));
        }
    return FERRY_OK;
}

static ferry_status unstage_both(ferry_site site, ferry_mpi_exchange *exchange, bool copies_back)
{
    (void)unstage(site, &exchange->staged[SENT], false);
    return unstage(site, &exchange->staged[RECEIVED], copies_back);
}

ferry_status ferry_mpi_exchange_begin_at(ferry_site site, ferry_mpi_exchange *exchange)
{
    TRY(require_mpi());
    REQUIRE(exchange, "the exchange is NULL");
    REQUIRE_OR(FERRY_ERR_NESTING, !exchange->has_begun, "the exchange has already begun");
    COMM_REGION(site, "exchange_begin");
    ferry_status status = stage_both(site, exchange);
    if (status != FERRY_OK) {
        (void)unstage_both(site, exchange, false);
        return status;
    }
    exchange->has_begun = true;
    return start_messages(exchange);
}

ferry_status ferry_mpi_exchange_end_at(ferry_site site, ferry_mpi_exchange *exchange)
{
    TRY(require_mpi());
    REQUIRE(exchange, "the exchange is NULL");
    REQUIRE_OR(FERRY_ERR_NESTING, exchange->has_begun, "the exchange has not begun");
    COMM_REGION(site, "exchange_end");
    TRY(channel_wait(site, &exchange->links, -1));
    exchange->has_begun = false;
    TRY(unstage_both(site, exchange, true));
    for (int i = 0; i < exchange->links.shift_count; i++) {
        const halo *part = &exchange->halos[i][RECEIVED];
        if (part->packed)
            TRY(exchange->mode == FERRY_MPI_HALO_ADD
                    ? ferry_add_at(site, part->view, part->view, part->packed)
                    : ferry_convert_at(site, part->view, part->packed));
    }
    return FERRY_OK;
}

void ferry_mpi_exchange_free(ferry_mpi_exchange *exchange)
{
    if (!exchange)
        return;
    if (exchange->has_begun && require_mpi() == FERRY_OK) /* MPI may still use the buffers */
        (void)channel_wait(FERRY_SITE, &exchange->links, -1);
    (void)unstage_both(FERRY_SITE, exchange, false);
    for (int side = 0; side < SIDES; side++) {
        for (int i = 0; exchange->halos && i < exchange->links.shift_count; i++) {
            ferry_release(exchange->halos[i][side].view);
            ferry_release(exchange->halos[i][side].packed);
        }
        ferry_release(exchange->packed[side]);
    }
    channel_close(&exchange->links);
    free(exchange->halos);
    free(exchange);
}
