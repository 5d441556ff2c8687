/* Seeing the host's own accesses to pinned memory that queued work uses, and to a mirror's buffer. Host code
 * is not instrumented, so this is the one place where the checks for hazards need page protection.
 *
 * The pages that hold nothing else are protected, so an access faults at its line. A page that also holds
 * other data must stay accessible to system calls, so its bytes are compared instead, which finds writes but
 * not their line. */
#ifndef DEVICE_BACKEND_SIM_WATCH_H
#define DEVICE_BACKEND_SIM_WATCH_H

#include "device/backend/backend.h"
#include "device/hazard/hazard.h"

/** Guards the watches. The handler of a fault takes it, so no watched byte is touched under it. */
extern mutex watch_lock;

/** An access of the host that a watch forbids. It has no bytes if there was none. */
typedef struct {
    const void *start;
    size_t bytes;
    bool writes;
    const ferry_site *mirror; /* where a side was last asked for; NULL if the watch was for queued work */
} watched_access;

/** Nothing is watched until this is called, at start-up. `on_change` is told of each write that a comparison
 * finds. */
void watch_start(void (*on_change)(watched_access access));

/** Say that system calls on up to so many bytes come through watch_touch first. The pages of an allocation of
 * that size are then all protected. */
void watch_share_pages(size_t up_to_bytes);

/** The bounds of pinned allocations, which have their pages to themselves. */
void watch_add_allocation(void *start, size_t bytes);
void watch_remove_allocation(void *start);

/** End the watches on memory that is about to be freed. */
void watch_forget(const void *start, size_t bytes);

/** The backend's watch_host. No wait ends such a watch. */
void watch_mirror(const host_watch *wanted);

/** Watch the footprint's pinned memory until the host waits for the work. A host function may use the memory
 * of work after it. So if `host_function` is not 0, the watch begins only once the oldest one that has not
 * returned is a later one. */
void watch_work(timeline_point work, const footprint *touched, uint64_t host_function);
void watch_note_host_functions(uint64_t oldest);

/** End the watches of the work for which a wait has begun. Call it while they are suspended. */
void watch_end_awaited(void);

/** Around the device's own accesses, and the profiler's. Calls nest. */
void watch_suspend(void);
void watch_resume(void);

/** Around device work that runs beside the host. The watches go on, and the device's accesses fault too. */
void watch_begin_device_work(void);
void watch_end_device_work(void);

/** Make these bytes accessible to the host. */
watched_access watch_touch(const void *start, size_t bytes, bool writes);

/** For the handler of a fault: true if the instruction can now run again. */
bool watch_take_fault(watched_access *found, const void *address, bool is_device);

/** Whether memory went unwatched, because the process ran out of memory or of mappings. */
bool watch_has_missed(void);

#endif
