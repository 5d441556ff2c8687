/* The list of requests. */
#include "runtime/mpi_requests.h"

typedef struct {
    uintptr_t handle;
    const void *place;
    void *begun; /* NULL while a persistent one is not active */
    bool is_persistent;
    footprint touches; /* of a persistent one */
} request;

static mutex requests_lock = MUTEX_INITIALIZER;
static LIST(request) requests;

static void add(request added)
{
    LOCKED(&requests_lock);
    if (LIST_ADD(&requests, added))
        return;
    simulator_end_request(added.begun);
    footprint_free(&added.touches);
    blind_spot_add("A request of MPI was not checked for races: the process ran out of memory.");
}

void mpi_requests_add(const void *place, void *begun)
{
    add((request){.handle = mpi_handle_at(place, 0), .place = place, .begun = begun});
}

void mpi_requests_add_persistent(const void *place, footprint touches)
{
    add((request){
        .handle = mpi_handle_at(place, 0), .place = place, .is_persistent = true, .touches = touches});
}

bool mpi_has_requests(void)
{
    LOCKED(&requests_lock);
    return requests.count > 0;
}

void mpi_requests_start(uintptr_t handle)
{
    LOCKED(&requests_lock);
    for (request *each = requests.items; each < LIST_END(&requests); each++)
        if (each->handle == handle && each->is_persistent && !each->begun)
            each->begun = simulator_begin_request(&each->touches);
}

/* MPI may give one handle to all the requests that are complete at once. Their places tell those apart,
 * unless the program has moved the handle. */
void mpi_requests_complete(uintptr_t handle, const void *place, bool is_freed)
{
    LOCKED(&requests_lock);
    bool is_in_place = false;
    for (const request *each = requests.items; each < LIST_END(&requests); each++)
        is_in_place |= each->handle == handle && each->place == place;
    for (size_t i = requests.count; i-- > 0;) {
        request *each = &requests.items[i];
        if (each->handle != handle || (is_in_place && each->place != place))
            continue;
        simulator_end_request(each->begun);
        each->begun = NULL;
        if (each->is_persistent && !is_freed)
            continue;
        footprint_free(&each->touches);
        *each = requests.items[--requests.count];
    }
}
