/* The part of interface.h through which libferry-cudart takes part in the checks for hazards. In a run
 * without those, its functions do nothing. */
#ifndef DEVICE_SIMULATOR_HAZARDS_H
#define DEVICE_SIMULATOR_HAZARDS_H

#include "device/hazard/footprint.h"

#include <ferry/context.h>

/** The values of SETTING_HAZARD_CHECKS. */
typedef enum { HAZARD_CHECKS_SAMPLED, HAZARD_CHECKS_ALL, HAZARD_CHECKS_OFF } hazard_checks;

bool simulator_checks_hazards(void) PRIVATE_EXPORT(simulator_checks_hazards);

/* Call these three from the `run` of a sim_kernel, on the thread that called that. */

typedef enum {
    FOOTPRINT_UNUSED, /* this run looks for no hazards */
    FOOTPRINT_WANTED, /* a long run may leave it out */
    FOOTPRINT_NEEDED, /* the launch is not ordered with some other work */
} footprint_demand;

footprint_demand simulator_footprint_demand(void) PRIVATE_EXPORT(simulator_footprint_demand);

/** Say what the kernel has touched. This takes over the list. A launch that says nothing is unchecked. */
void simulator_set_footprint(footprint touched) PRIVATE_EXPORT(simulator_set_footprint);

/** The kernel has printed, which a GPU shows at the next wait. */
void simulator_note_output(void) PRIVATE_EXPORT(simulator_note_output);

/** Around the launch of a graph. Each node comes after those listed, which are counted from 0 as they begin.
 */
void simulator_begin_graph(ferry_context *ctx) PRIVATE_EXPORT(simulator_begin_graph);
void simulator_begin_node(const size_t *after, size_t count) PRIVATE_EXPORT(simulator_begin_node);
void simulator_end_graph(void) PRIVATE_EXPORT(simulator_end_graph);

/** The allocation at `start` begins in the order of the stream. */
void simulator_note_allocation(ferry_context *ctx, const void *start)
    PRIVATE_EXPORT(simulator_note_allocation);

/** It is about to end: in the order of the stream, or with NULL at once. */
void simulator_note_free(ferry_context *ctx, const void *start) PRIVATE_EXPORT(simulator_note_free);

/** MPI may touch that memory until the request ends. It is NULL if there is nothing to check. */
void *simulator_begin_request(const footprint *touched) PRIVATE_EXPORT(simulator_begin_request);
void simulator_end_request(void *request) PRIVATE_EXPORT(simulator_end_request);

/** Host code touches managed memory: at the `instruction` of a fault, or with NULL in a system call. */
void simulator_note_host_access(const void *start, size_t bytes, bool writes, void *instruction)
    PRIVATE_EXPORT(simulator_note_host_access);

/** The host is about to be given these bytes of managed memory. True if work that it has not waited for uses
 * some of them. */
bool simulator_allow_host(const void *start, size_t bytes) PRIVATE_EXPORT(simulator_allow_host);

/** In the handler of a fault: call `close` after the instruction, if sim can and has time for that. */
void simulator_single_step(void (*close)(void *page), void *page) PRIVATE_EXPORT(simulator_single_step);

/** The program reads a clock. */
void simulator_note_timer(void) PRIVATE_EXPORT(simulator_note_timer);

/** It does something that sim cannot follow, and that may rely on the waits so far, or on `later_ones` too.
 */
void simulator_keep_waits(bool later_ones) PRIVATE_EXPORT(simulator_keep_waits);

#endif
