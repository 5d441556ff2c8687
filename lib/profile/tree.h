/* One thread's call tree. Its size grows with the number of paths, not with run time.
 * Only its thread writes to it; a snapshot reads it under profile_lock, which adding a node takes too. */
#ifndef PROFILE_TREE_H
#define PROFILE_TREE_H

#include "base/clock.h"
#include "base/map.h"
#include "profile/path.h"

typedef struct tree_node {
    struct tree_node *parent;
    uint64_t calls;   /* begun */
    uint64_t ticks;   /* of the calls that have ended */
    uint64_t started; /* 0 unless open; a recursive call has a node of its own */
    const region_path *path;
} tree_node;

enum { NODES_PER_BLOCK = 256 };

typedef struct {
    tree_node *open;          /* the innermost, or NULL */
    LIST(tree_node *) latest; /* by handle: the region's node last time, which is usually its node now */
    map by_parent;
    LIST(tree_node *) blocks;
    size_t node_count;
} call_tree;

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
    uint64_t ticks = node->ticks + clock_ticks_since(node->started);
    /* In this order, so that a snapshot taken between the two never counts the call twice. */
    __atomic_store_n(&node->started, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&node->ticks, ticks, __ATOMIC_RELEASE);
    tree->open = node->parent;
}

/** One path's figures, over threads. */
typedef struct {
    uint64_t calls, unfinished, threads;
    uint64_t ticks, least_ticks, most_ticks; /* the sum, and the least and most of any one thread */
} path_totals;

typedef LIST(path_totals) totals_by_path;

/** Add a thread's tree to `totals`, under profile_lock. False when out of memory. */
bool tree_add_up(totals_by_path *totals, const call_tree *tree);

/** Forget the past. Open regions stay open, as calls that began now. */
void tree_restart(call_tree *tree);

void tree_free(call_tree *tree);

#endif
