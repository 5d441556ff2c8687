/* One thread's call tree. Its size grows with the number of paths, not with run time.
 * Only its thread writes to it; a snapshot reads it under region_lock, which adding a node takes too. */
#ifndef PROFILE_REGION_CALL_TREE_H
#define PROFILE_REGION_CALL_TREE_H

#include "base/clock.h"
#include "profile/region/live_paths.h"
#include "profile/region/trace_buffer.h"

typedef struct tree_node {
    struct tree_node *parent;
    uint64_t calls; /* begun */
    uint64_t ticks; /* of the calls that have ended */
    uint64_t first; /* the ticks of the first call, which warms caches up and so is left out of the spread */
    double squares; /* the sum of the squares of the later calls' ticks */
    uint64_t started; /* 0 unless open; a recursive call has a node of its own */
    const region_path *path;
} tree_node;

enum { NODES_PER_BLOCK = 256 };

/** Sums over a node's finished calls after the first, from which their variance follows. */
typedef struct {
    double count, ticks, squares;
} later_calls;

/** A node's figures, with an open call counted up to now. */
typedef struct {
    uint64_t calls, ticks, first;
    later_calls later;
} node_totals;

typedef struct {
    tree_node *open;            /* the innermost, or NULL */
    LIST(tree_node *) latest;   /* a cache, by region handle: the node at which the region was last entered */
    event_ring *ring;           /* for a trace, or NULL */
    LIST(node_totals) at_reset; /* by node: its figures at the latest reset; under region_lock */
    hash_index by_parent;
    LIST(tree_node *) nodes;
    LIST(tree_node *) blocks; /* the memory of the nodes that are not from tree_node_source */
    size_t used_in_blocks;
} call_tree;

/** If set, it is asked under region_lock for the memory of each new node, which must last until exit. With
 * NULL, the tree uses its own. A hook, since journals lie in a higher layer. */
extern tree_node *(*tree_node_source)(const region_path *path, const tree_node *parent);

/** The node of `region` inside the open one; NULL when out of memory. */
tree_node *tree_find(call_tree *tree, ferry_region region);

/** False when out of memory. */
static inline bool tree_enter(call_tree *tree, ferry_region region)
{
    tree_node *node = (size_t)region < tree->latest.capacity ? tree->latest.items[region] : NULL;
    if (__builtin_expect(!node || node->parent != tree->open, 0)) {
        node = tree_find(tree, region);
        if (!node)
            return false;
    }
    tree->open = node;
    __atomic_store_n(&node->calls, node->calls + 1, __ATOMIC_RELAXED);
    __atomic_store_n(&node->started, clock_ticks(), __ATOMIC_RELAXED);
    return true;
}

static inline void tree_leave(call_tree *tree)
{
    tree_node *node = tree->open;
    uint64_t elapsed = clock_ticks_since(node->started), ticks = node->ticks + elapsed;
    double squares = node->squares + (double)(int64_t)elapsed * (double)(int64_t)elapsed;
    if (__builtin_expect(node->calls == 1, 0))
        __atomic_store_n(&node->first, elapsed, __ATOMIC_RELAXED);
    else
        __atomic_store(&node->squares, &squares, __ATOMIC_RELAXED);
    if (__builtin_expect(tree->ring != NULL, 0))
        ring_add(tree->ring,
                 (region_event){.path = node->path, .start = node->started, .end = node->started + elapsed});
    /* In this order, so that a snapshot taken between the two never counts the call twice. */
    __atomic_store_n(&node->started, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&node->ticks, ticks, __ATOMIC_RELEASE);
    tree->open = node->parent;
}

/** One path's figures, over threads. */
typedef struct {
    uint64_t calls, unfinished, threads;
    uint64_t ticks, min_ticks, max_ticks; /* the sum, minimum and maximum over threads */
    uint64_t first_ticks;
    later_calls later;
} path_totals;

typedef LIST(path_totals) totals_by_path;

/** Returns whether the node is open. */
bool tree_read_node(node_totals *out, const tree_node *node, uint64_t now);

/** Add one thread's figures for a path, less those that it had at the latest reset. */
void path_totals_add(path_totals *sum, node_totals all, node_totals past, bool is_open);

/** Add a thread's tree to `totals`, under region_lock. False when out of memory. */
bool tree_add_up(totals_by_path *totals, const call_tree *tree);

/** Restart the figures from zero. Any thread may call it, under region_lock. An open region counts as a call
 * that began now. */
bool tree_reset(call_tree *tree);

/** In the child of a fork: replace the tree by one of new nodes, in which the open regions have just begun.
 */
void tree_restart(call_tree *tree);

/** Give the trace the regions that are still open, as ending now. */
void tree_trace_open(const call_tree *tree);

void tree_free(call_tree *tree);

#endif
