/* Capturing a graph. A graph is a list of commands and of the regions around them, on every backend. The
 * gates add to it here; graph.c finishes it, and replay.c runs it. */
#ifndef DEVICE_QUEUE_CAPTURE_H
#define DEVICE_QUEUE_CAPTURE_H

#include "device/context/storage.h"
#include "device/queue/command.h"
#include "profile/region/thread.h"

typedef struct {
    command item; /* points at the two below */
    kernel_call kernel;
    copy_call copy;
    footprint touches;
} kept_command;

/** A command, or if that is NULL the begin or end of a region. */
typedef struct {
    kept_command *command;
    ferry_region region;
    bool begins;
} graph_step;

typedef struct {
    storage *block;
    bool writes;
    unsigned revision; /* of the block, when it was first used */
} kept_storage;

struct ferry_graph {
    region_recorder recorder; /* first, so that a pointer to the recorder is one to the graph */
    ferry_context *ctx;
    LIST(graph_step) steps;
    HASH_MAP(kept_storage) memory; /* the blocks that its commands use */
    int open_regions;
    size_t command_count;
    bool has_transfers;
    bool incomplete;                /* memory ran out during the capture */
    const ferry_site *timed_region; /* one that began in the capture, and had no way to report that */
    backend_graph *native;          /* the backend's own graph of the commands, if it has graphs */
    bool is_timed; /* the native graph's commands write their timestamps into `times`, a slot each */
    storage *times;
};

/** The graph that this thread is capturing, or NULL. */
static inline const ferry_graph *captured_here(void)
{
    return this_thread ? (const ferry_graph *)this_thread->recorder : NULL;
}

/** Add a copy of the command. */
ferry_status capture_add(ferry_graph *graph, const command *item);
/** Keep a block alive for as long as the graph. */
ferry_status capture_keep(ferry_graph *graph, storage *block, bool writes);

/** Fails if this thread captures on another context, or another thread on this one. */
ferry_status capture_allows_work(const ferry_context *ctx);
/** Fails during any capture that involves this thread or `ctx`. `what` names the call in the message: "a
 * wait". */
ferry_status capture_allows_blocking(const ferry_context *ctx, const char *what);

#endif
