/* The work that waits to run on sim, and what each piece must come after. Items are numbered from 1 as they
 * are added, and 0 stands for none. Call these functions under sim_lock. */
#ifndef DEVICE_BACKEND_SIM_QUEUE_H
#define DEVICE_BACKEND_SIM_QUEUE_H

#include "device/backend/host/host.h"
#include "device/hazard/hazard.h"

typedef enum {
    ITEM_BOOKKEEPING, /* runs under sim_lock, and touches no device memory */
    ITEM_KERNEL,
    ITEM_COPY,
    ITEM_STAGED_COPY, /* owns its source */
    ITEM_HOST_FUNCTION,
} item_type;

/** What an item comes after, beyond the earlier work of its own stream. */
typedef enum {
    AFTER_NOTHING,          /* it is on a non-blocking stream, or on none */
    AFTER_LEGACY_STREAM,    /* it is on a blocking stream */
    AFTER_BLOCKING_STREAMS, /* it is on the legacy default stream */
    AFTER_DEVICE,           /* the work of all streams of its device */
    AFTER_EVERYTHING,
} implied_order;

typedef struct {
    void (*run)(void *data);
    void *data;
    const ferry_site *site;
} host_function;

typedef struct queue_item {
    item_type type;
    union {
        kernel_call kernel;
        copy_call copy;
        host_function function;
        struct {
            void (*run)(const struct queue_item *item); /* or NULL, to only mark a place */
            void *pointer;
            size_t bytes;
        } bookkeeping;
    };
    timestamps *times;
    tracked_work *tracked; /* or NULL */

    /* The queue sets these. */
    uint64_t number, after[3];
    implied_order order;
    int device;
    unsigned stream; /* by stream_id */
    uint64_t unchecked,
        checked_by;                /* it may also come after the items above `checked_by` up to `unchecked` */
    uint64_t host_function_before; /* the latest that it comes after */
    uint64_t since_ns;             /* when it was added, or for a running host function when it started */
    struct queue_item *next, *held_up;

    /* And the scheduler these. */
    bool is_awaited, is_stalled;
} queue_item;

/* These three add a copy of an item, and give NULL when out of memory. */

/** On a stream, and also after the item `other`. */
queue_item *queue_add(backend_stream *stream, const queue_item *item, uint64_t other);

/** On no stream: after nothing, or after everything. */
queue_item *queue_add_alone(const queue_item *item, implied_order order);

/** After all earlier items, and before all later ones. */
queue_item *queue_add_barrier(const queue_item *item);

/** Give an item that finishes when the stream's work so far has. */
ferry_status queue_end_of(uint64_t *number, const backend_stream *stream);

/** The same for all streams of a device. */
ferry_status queue_end_of_device(uint64_t *number, int device);

/** The earliest item that has not been taken and waits for no other, or NULL. */
queue_item *queue_next(void);

/** Take the item that queue_next gave, and after running it, free it. */
void queue_take(queue_item *item);
void queue_finish(queue_item *item);

/** NULL if it has finished. */
queue_item *queue_find(uint64_t number);

/** The latest item, and the earliest that has not finished, which is one more if all have. */
uint64_t queue_latest(void);
uint64_t queue_oldest(void);

/** The earliest host function that has not finished, or UINT64_MAX. */
uint64_t queue_oldest_host_function(void);

/** Whether `later` certainly comes after `item`, which has a lower number. It does not follow events. */
bool queue_is_before(const queue_item *item, const queue_item *later);

#endif
