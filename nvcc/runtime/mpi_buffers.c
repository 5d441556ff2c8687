/* Counts and datatypes as ranges of bytes. MPI itself tells where a derived type has its gaps: it unpacks a
 * message of ones into zeros. */
#include "runtime/mpi_buffers.h"

#include "base/hash_map.h"

#include <dlfcn.h>

enum { MAX_EXTENT = 1 << 30 };

typedef struct {
    ptrdiff_t offset, bytes;
} type_run;

/** Where the bytes of one item lie. */
typedef struct {
    LIST(type_run) runs; /* empty if that is not known */
    ptrdiff_t extent;
    int bytes;
} type_layout;

static mutex types_lock = MUTEX_INITIALIZER;
static HASH_MAP(type_layout) layouts; /* by handle */
static bool is_open_mpi;

static struct {
    int (*comm_rank)(uintptr_t, int *), (*comm_size)(uintptr_t, int *), (*comm_test_inter)(uintptr_t, int *);
    int (*type_size)(uintptr_t, int *);
    int (*type_get_extent)(uintptr_t, ptrdiff_t *, ptrdiff_t *);
    int (*type_get_true_extent)(uintptr_t, ptrdiff_t *, ptrdiff_t *);
    int (*unpack)(const void *, int, int *, void *, int, uintptr_t, uintptr_t);
} mpi;

#define FIND(member, name) (mpi.member = __extension__(__typeof__(mpi.member)) dlsym(RTLD_DEFAULT, name))

bool mpi_buffers_start(void)
{
    is_open_mpi = dlsym(RTLD_DEFAULT, "ompi_request_null") != NULL;
    return FIND(comm_rank, "PMPI_Comm_rank") && FIND(comm_size, "PMPI_Comm_size") &&
           FIND(comm_test_inter, "PMPI_Comm_test_inter") && FIND(type_size, "PMPI_Type_size") &&
           FIND(type_get_extent, "PMPI_Type_get_extent") &&
           FIND(type_get_true_extent, "PMPI_Type_get_true_extent") && FIND(unpack, "PMPI_Unpack");
}

uintptr_t mpi_handle_at(const void *handles, int index)
{
    return is_open_mpi ? ((const uintptr_t *)handles)[index] : ((const unsigned *)handles)[index];
}

uintptr_t mpi_handle_in(mpi_word word)
{
    return is_open_mpi ? word.bits : (unsigned)word.number;
}

size_t mpi_handle_bytes(void)
{
    return is_open_mpi ? sizeof(uintptr_t) : sizeof(int);
}

static bool is_no_peer(int rank)
{
    return rank == (is_open_mpi ? -2 : -1); /* MPI_PROC_NULL */
}

static void list_runs(type_layout *out, const char *marks, ptrdiff_t lowest, ptrdiff_t span)
{
    for (const char *run = marks, *end = marks + span; (run = memchr(run, 1, (size_t)(end - run)));) {
        const char *gap = memchr(run, 0, (size_t)(end - run));
        type_run found = {.offset = lowest + (run - marks), .bytes = (gap ? gap : end) - run};
        if (!LIST_ADD(&out->runs, found)) {
            list_free(&out->runs);
            return;
        }
        run += found.bytes;
    }
}

static void find_layout(type_layout *out, uintptr_t type, const mpi_word *communicator)
{
    ptrdiff_t bound, lowest, span;
    if (mpi.type_size(type, &out->bytes) || mpi.type_get_extent(type, &bound, &out->extent) ||
        mpi.type_get_true_extent(type, &lowest, &span) || out->bytes <= 0)
        return;
    if (span == out->bytes) {
        (void)LIST_ADD(&out->runs, (type_run){.offset = lowest, .bytes = span});
        return;
    }
    if (!communicator || span > MAX_EXTENT)
        return;
    char *ones = malloc((size_t)out->bytes), *marks = calloc((size_t)span, 1);
    int place = 0;
    if (ones && marks &&
        !mpi.unpack(memset(ones, 1, (size_t)out->bytes), out->bytes, &place, marks - lowest, 1, type,
                    communicator->bits))
        list_runs(out, marks, lowest, span);
    free(ones);
    free(marks);
}

/* Under types_lock. */
static const type_layout *layout_of(uintptr_t type, const mpi_word *communicator)
{
    type_layout *layout = HASH_MAP_FIND_NUMBER(&layouts, type);
    if (!layout && (layout = HASH_MAP_ADD_NUMBER(&layouts, type)))
        find_layout(layout, type, communicator);
    return layout;
}

void mpi_forget_types(void)
{
    LOCKED(&types_lock);
    for (size_t i = 0; i < layouts.count; i++)
        list_free(&layouts.items[i]->runs);
    hash_map_free(&layouts);
}

/* `buffer` has the start, the access and the kind of memory. */
static void add_items(footprint *to, touched_range buffer, const type_layout *layout, ptrdiff_t first,
                      ptrdiff_t count)
{
    bool is_packed = layout->runs.count == 1 && layout->extent == layout->bytes;
    for (ptrdiff_t i = first; i < first + count; i += is_packed ? count : 1)
        for (const type_run *run = layout->runs.items; run < LIST_END(&layout->runs); run++) {
            touched_range added = buffer;
            added.start += i * layout->extent + run->offset;
            added.bytes = (size_t)(is_packed ? count * run->bytes : run->bytes);
            footprint_add(to, added);
        }
}

/* False for a collective of two groups, which is not followed. */
static bool find_ranks(int *rank, int *ranks, const mpi_word *communicator)
{
    int is_inter;
    return !mpi.comm_test_inter(communicator->bits, &is_inter) && !is_inter &&
           !mpi.comm_rank(communicator->bits, rank) && !mpi.comm_size(communicator->bits, ranks);
}

/* Returns whether all of it is known. MPI_IN_PLACE is no address of the device's, and so adds nothing. */
static bool add_buffer(footprint *to, const call_arguments *call, access_type access, const mpi_word *words)
{
    const buffer_arguments *which = access == ACCESS_READ ? &call->read : &call->written;
    if (which->shape == BUFFER_NONE || (which->peer && is_no_peer(words[which->peer].number)))
        return true;
    touched_range buffer = {.start = words[which->start].pointer, .access = access};
    if ((buffer.memory = simulator_find_allocation(buffer.start).kind) == MEMORY_PAGEABLE)
        return true;
    const mpi_word *communicator = call->communicator ? &words[call->communicator] : NULL,
                   *count = &words[which->count];
    int rank = 0, ranks = 1;
    if ((which->shape != BUFFER_ONE || call->root) &&
        !(communicator && find_ranks(&rank, &ranks, communicator)))
        return false;
    if (which->used != ON_ALL_RANKS && (rank == words[call->root].number) != (which->used == ON_ROOT))
        return true;
    if (which->shape != BUFFER_VARYING && count->number <= 0)
        return true;
    LOCKED(&types_lock);
    const type_layout *layout = layout_of(mpi_handle_in(words[which->type]), communicator);
    if (!layout)
        return false;
    for (int i = 0; which->shape == BUFFER_VARYING && i < ranks; i++)
        add_items(to, buffer, layout, ((const int *)count[1].pointer)[i], ((const int *)count->pointer)[i]);
    if (which->shape != BUFFER_VARYING)
        add_items(to, buffer, layout, 0, (ptrdiff_t)count->number * (which->shape == BUFFER_ONE ? 1 : ranks));
    return layout->runs.count > 0 || layout->bytes == 0;
}

void mpi_add_buffers(footprint *to, const call_arguments *call, const mpi_word *words)
{
    bool is_known = add_buffer(to, call, ACCESS_READ, words);
    is_known &= add_buffer(to, call, ACCESS_WRITE, words);
    to->is_complete &= is_known;
}
