/* Particle migration. A partition moves the leaving rows behind the staying rows, and they are sent from
 * there: for each shift the row count, then each array's rows. Arriving rows are held in the migration's
 * buffers until they are appended. */
#include "array/mpi/common.h"

#include "base/hash_map.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARRAYS = 64 };

typedef struct {
    ferry_array *arrivals; /* the receive buffer; it grows, and keeps the rows' type and shape */
    size_t row_bytes;
    staged_array sent, received;
} column;

struct ferry_mpi_migration {
    channel links;
    int array_count;
    column columns[MAX_ARRAYS];
    ferry_array *offsets;
    int64_t first[MAX_SHIFTS + 2]; /* the offsets, on the host: shift k's rows start at first[k + 1] */
    int64_t leaving[MAX_SHIFTS], arriving[MAX_SHIFTS], arrived;
    int count_messages; /* how many of the channel's first requests receive `arriving` */
    enum { IDLE, SENDING, HOLDING } state;
};

static ferry_status make_rows(ferry_site site, ferry_array **out, const ferry_array *like, int64_t rows)
{
    int64_t shape[MAX_DIMENSIONS];
    memcpy(shape, ferry_array_shape(like), (size_t)ferry_array_ndim(like) * sizeof *shape);
    shape[0] = rows;
    return ferry_zeros_at(site, out, ferry_array_context(like), ferry_array_dtype(like),
                          ferry_array_ndim(like), shape);
}

static uint64_t hash_of_row(const ferry_array *array)
{
    uint64_t hash = hash_mix(HASH_SEED, ferry_array_dtype(array));
    for (int d = 1; d < ferry_array_ndim(array); d++)
        hash = hash_mix(hash, (uint64_t)ferry_array_shape(array)[d]);
    return hash;
}

static ferry_status make_columns(ferry_site site, ferry_mpi_migration *migration, ferry_array *const *like,
                                 int array_count, int shift_count)
{
    REQUIRE(like && array_count >= 1 && array_count <= MAX_ARRAYS, "a migration moves 1 to %d arrays, not %d",
            MAX_ARRAYS, array_count);
    for (int k = 0; k < array_count; k++, migration->array_count++) {
        REQUIRE(like[k] && ferry_array_ndim(like[k]) > 0, "array %d is NULL, or has no rows", k);
        TRY(make_rows(site, &migration->columns[k].arrivals, like[k], 1));
        migration->columns[k].row_bytes = ferry_array_bytes(migration->columns[k].arrivals);
    }
    return ferry_zeros_at(site, &migration->offsets, ferry_array_context(like[0]), FERRY_I64, 1,
                          (int64_t[]){shift_count >= 0 && shift_count <= MAX_SHIFTS ? shift_count + 2 : 0});
}

static ferry_status check_rows(const ferry_mpi_migration *migration)
{
    uint64_t hash = HASH_SEED;
    bool are_same;
    for (int k = 0; k < migration->array_count; k++)
        hash = hash_mix(hash, hash_of_row(migration->columns[k].arrivals));
    TRY(all_ranks_equal(&are_same, hash, migration->links.comm));
    REQUIRE(are_same, "the ranks differ in the number of arrays, their types or the shapes of their rows");
    return FERRY_OK;
}

ferry_status ferry_mpi_migration_create_at(ferry_site site, ferry_mpi_migration **out, MPI_Comm comm,
                                           const ferry_mpi_shift *shifts, int shift_count,
                                           ferry_array *const *like, int array_count)
{
    TRY(require_mpi());
    REQUIRE(out, "the place for the migration is NULL");
    *out = calloc(1, sizeof **out);
    REQUIRE_MEMORY(*out);
    ferry_status status = channel_open(
        &(*out)->links, make_columns(site, *out, like, array_count, shift_count), comm, shifts, shift_count);
    if (status == FERRY_OK)
        status = check_rows(*out);
    if (status != FERRY_OK) {
        ferry_mpi_migration_free(*out);
        *out = NULL;
    }
    return status;
}

static ferry_status check_arrays(const ferry_mpi_migration *migration, ferry_array *const *arrays)
{
    REQUIRE(arrays, "the list of arrays is NULL");
    for (int k = 0; k < migration->array_count; k++) {
        REQUIRE(arrays[k] && ferry_array_ndim(arrays[k]) > 0 &&
                    hash_of_row(arrays[k]) == hash_of_row(migration->columns[k].arrivals),
                "array %d is NULL, or has other rows than when the migration was created", k);
        REQUIRE(!is_counted(arrays[k]), "array %d is a counted view: pass the whole array, beside its count",
                k);
    }
    return FERRY_OK;
}

static ferry_status regroup(ferry_site site, ferry_mpi_migration *migration, const ferry_array *count,
                            ferry_array *const *arrays, const ferry_array *routes)
{
    SCOPED_ARRAY(live_routes);
    TRY(ferry_counted(&live_routes, routes, count));
    TRY(ferry_partition_at(site, migration->offsets, live_routes, arrays, migration->array_count));
    return staging_download(site, migration->first, migration->offsets, is_cuda_aware());
}

/* Stage the leaving rows, except dropped rows (sent to MPI_PROC_NULL) at either end of their range. The
 * download in regroup has already waited for the queue. */
static ferry_status stage_leaving(ferry_site site, int64_t *start, ferry_mpi_migration *migration,
                                  ferry_array *const *arrays)
{
    int64_t end = *start = 0;
    for (int i = 0; i < migration->links.shift_count; i++) {
        bool is_dropped = migration->links.shifts[i].destination == MPI_PROC_NULL;
        migration->leaving[i] = is_dropped ? 0 : migration->first[i + 2] - migration->first[i + 1];
        *start = end == 0 && migration->leaving[i] > 0 ? migration->first[i + 1] : *start;
        end = migration->leaving[i] > 0 ? migration->first[i + 2] : end;
    }
    for (int k = 0; k < migration->array_count && end > 0; k++)
        TRY(stage_rows(site, &migration->columns[k].sent, arrays[k], *start, end,
                       STAGING_READS | STAGING_AFTER_WAIT));
    return FERRY_OK;
}

static ferry_status start_messages(ferry_mpi_migration *migration, int64_t start)
{
    channel *links = &migration->links;
    for (int i = 0; i < links->shift_count; i++) {
        migration->arriving[i] = 0;
        TRY(channel_receive(links, i, &migration->arriving[i], sizeof(int64_t)));
    }
    migration->count_messages = (int)links->requests.count;
    for (int i = 0; i < links->shift_count; i++) {
        TRY(channel_send(links, i, &migration->leaving[i], sizeof(int64_t)));
        for (const column *field = migration->columns;
             field < migration->columns + migration->array_count && migration->leaving[i] > 0; field++)
            TRY(channel_send(links, i,
                             field->sent.data + (size_t)(migration->first[i + 1] - start) * field->row_bytes,
                             (size_t)migration->leaving[i] * field->row_bytes));
    }
    return FERRY_OK;
}

static ferry_status unstage_all(ferry_site site, ferry_mpi_migration *migration, bool copies_back)
{
    ferry_status status = FERRY_OK;
    for (column *field = migration->columns; field < migration->columns + migration->array_count; field++) {
        (void)unstage(site, &field->sent, false);
        ferry_status returned = unstage(site, &field->received, copies_back && status == FERRY_OK);
        status = status != FERRY_OK ? status : returned;
    }
    return status;
}

ferry_status ferry_mpi_migration_begin_at(ferry_site site, ferry_mpi_migration *migration, ferry_array *count,
                                          ferry_array *const *arrays, ferry_array *routes)
{
    TRY(require_mpi());
    REQUIRE(migration, "the migration is NULL");
    REQUIRE_OR(FERRY_ERR_NESTING, migration->state == IDLE, "the migration has already begun");
    TRY(check_arrays(migration, arrays));
    COMM_REGION(site, "migration_begin");
    TRY(regroup(site, migration, count, arrays, routes));
    int64_t start;
    ferry_status status = stage_leaving(site, &start, migration, arrays);
    if (status == FERRY_OK)
        status = ferry_fill_at(site, count, (double)migration->first[1]);
    if (status != FERRY_OK) {
        (void)unstage_all(site, migration, false);
        return status;
    }
    migration->state = SENDING;
    return start_messages(migration, start);
}

static ferry_status make_room(ferry_site site, ferry_mpi_migration *migration, bool *has_grown)
{
    for (column *field = migration->columns; field < migration->columns + migration->array_count; field++) {
        if (ferry_array_shape(field->arrivals)[0] >= migration->arrived)
            continue;
        ferry_array *larger;
        TRY(make_rows(site, &larger, field->arrivals, 2 * migration->arrived));
        ferry_release(field->arrivals);
        field->arrivals = larger;
        *has_grown = true;
    }
    return FERRY_OK;
}

/* The download in regroup has already waited for the last use of the `arrivals` arrays, so staging them needs
 * a wait only if they were just reallocated. */
static ferry_status receive_rows(ferry_site site, ferry_mpi_migration *migration)
{
    channel *links = &migration->links;
    TRY(channel_wait(site, links, migration->count_messages));
    migration->arrived = 0;
    for (int i = 0; i < links->shift_count; i++)
        migration->arrived += migration->arriving[i];
    bool has_grown = false;
    TRY(make_room(site, migration, &has_grown));
    for (int k = 0; k < migration->array_count && migration->arrived > 0; k++)
        if (!migration->columns[k].received.handle)
            TRY(stage_rows(site, &migration->columns[k].received, migration->columns[k].arrivals, 0,
                           migration->arrived,
                           STAGING_WRITES | (has_grown && k == 0 ? 0 : STAGING_AFTER_WAIT)));
    for (int64_t i = 0, row = 0; i < links->shift_count; row += migration->arriving[i++])
        for (const column *field = migration->columns;
             field < migration->columns + migration->array_count && migration->arriving[i] > 0; field++)
            TRY(channel_receive(links, (int)i, field->received.data + (size_t)row * field->row_bytes,
                                (size_t)migration->arriving[i] * field->row_bytes));
    TRY(channel_wait(site, links, -1));
    migration->state = HOLDING;
    return unstage_all(site, migration, true);
}

static ferry_status append(ferry_site site, const ferry_mpi_migration *migration, ferry_array *count,
                           ferry_array *const *arrays)
{
    ferry_array *arrivals[MAX_ARRAYS] = {0};
    ferry_status status = FERRY_OK;
    for (int k = 0; k < migration->array_count && status == FERRY_OK; k++)
        status = ferry_slice(&arrivals[k], migration->columns[k].arrivals, 0, 0, migration->arrived, 1);
    if (status == FERRY_OK)
        status = ferry_append_at(site, count, arrays, arrivals, migration->array_count);
    for (int k = 0; k < migration->array_count; k++)
        ferry_release(arrivals[k]);
    return status;
}

ferry_status ferry_mpi_migration_end_at(ferry_site site, ferry_mpi_migration *migration, ferry_array *count,
                                        ferry_array *const *arrays)
{
    TRY(require_mpi());
    REQUIRE(migration, "the migration is NULL");
    REQUIRE_OR(FERRY_ERR_NESTING, migration->state != IDLE, "the migration has not begun");
    COMM_REGION(site, "migration_end");
    if (migration->state == SENDING)
        TRY(receive_rows(site, migration));
    TRY(check_arrays(migration, arrays));
    for (int k = 0; k < migration->array_count; k++)
        REQUIRE_OR(FERRY_ERR_MEMORY,
                   migration->first[1] + migration->arrived <= ferry_array_shape(arrays[k])[0],
                   "%" PRId64 " particles stay and %" PRId64 " arrive, but array %d has %" PRId64
                   " rows: call this again with larger arrays",
                   migration->first[1], migration->arrived, k, ferry_array_shape(arrays[k])[0]);
    if (migration->arrived > 0)
        TRY(append(site, migration, count, arrays));
    migration->state = IDLE;
    return FERRY_OK;
}

int64_t ferry_mpi_migration_rows_needed(const ferry_mpi_migration *migration)
{
    return migration && migration->state == HOLDING ? migration->first[1] + migration->arrived : 0;
}

void ferry_mpi_migration_free(ferry_mpi_migration *migration)
{
    if (!migration)
        return;
    if (migration->state == SENDING &&
        require_mpi() == FERRY_OK) /* the neighbours' messages must still be received */
        (void)receive_rows(FERRY_SITE, migration);
    (void)unstage_all(FERRY_SITE, migration, false);
    for (int k = 0; k < MAX_ARRAYS; k++)
        ferry_release(migration->columns[k].arrivals);
    ferry_release(migration->offsets);
    channel_close(&migration->links);
    free(migration);
}
