/* The host backend: work runs at once, on OpenMP's threads. */
#ifndef DEVICE_BACKEND_HOST_HOST_H
#define DEVICE_BACKEND_HOST_HOST_H

#include "base/list.h"
#include "device/backend/backend.h"

/** sim: the latest copy of each stream that some work comes after. See sim/in_flight.c. */
typedef struct {
    unsigned stream;
    uint64_t number;
} latest_copy;
typedef LIST(latest_copy) copy_clock;

struct backend_stream {
    fault first_fault;
    uint64_t latest_item; /* sim: its number in the device's queue */
    uint64_t reached_ns;  /* sim: for an event, when the work before it had run */
    bool adopted; /* sim: the user's stream, on which others queue too, so a wait runs the whole queue */
    bool aliases; /* sim: adopted, and not the default stream, so it may be another context's stream */
    bool is_non_blocking; /* sim: it is not ordered with the default stream */
    unsigned number;      /* sim: in the order of opening */
    int device;           /* sim */
    copy_clock clock;
};

/** sim: every adopted stream counts as the legacy default stream of its device. */
static inline unsigned stream_id(const backend_stream *stream)
{
    return stream->adopted ? (unsigned)stream->device : stream->number + MAX_SIM_DEVICES;
}

ferry_status one_device(int *count);
/** Run a kernel, or without one a copy, now. sim often shares a CI's cores with other jobs, so it spares
 * threads. */
void host_execute_for_sim(const kernel_call *kernel, const copy_call *copy, timestamps *times);
ferry_status host_open_stream(backend_stream **out, int device, void *const *adopted);
void *host_native_stream(backend_stream *stream);
fault *host_fault_slot(backend_stream *stream);
ferry_status host_prepare_kernel(size_t *workspace_bytes, backend_stream *stream, const kernel_call *call);

#endif
