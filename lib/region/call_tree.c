/* The slow paths of a thread's call tree: adding a node, summing the tree for a snapshot, and
 * resetting it. */
#include "region/call_tree.h"

#include <stdlib.h>

typedef struct {
    const tree_node *parent;
    ferry_region region;
} node_key;

static bool same_node(const void *item, const void *key)
{
    const tree_node *node = item;
    const node_key *wanted = key;
    return node->parent == wanted->parent && node->path->region->handle == wanted->region;
}

static tree_node *node_at(const call_tree *tree, size_t index)
{
    return &tree->blocks.items[index / NODES_PER_BLOCK][index % NODES_PER_BLOCK];
}

static tree_node *add_node(call_tree *tree, ferry_region region, uint64_t hash)
{
    LOCKED(&region_lock);
    if (tree->node_count == tree->blocks.count * NODES_PER_BLOCK) {
        tree_node *block = malloc(NODES_PER_BLOCK * sizeof *block);
        if (!block || !LIST_ADD(&tree->blocks, block)) {
            free(block);
            return NULL;
        }
    }
    tree_node *node = node_at(tree, tree->node_count);
    *node = (tree_node){.parent = tree->open,
                        .path = path_table_extend(&live_paths, tree->open ? tree->open->path : NULL,
                                                  region_describe(region))};
    if (!node->path || !hash_index_add(&tree->by_parent, hash, node))
        return NULL;
    tree->node_count++;
    return node;
}

tree_node *tree_find(call_tree *tree, ferry_region region)
{
    uint64_t hash = hash_mix(hash_mix(0, (uintptr_t)tree->open), (uint64_t)region);
    tree_node *node = hash_index_find(&tree->by_parent, hash, same_node,
                                      &(node_key){.parent = tree->open, .region = region});
    if (!node)
        node = add_node(tree, region, hash);
    if (LIST_RESERVE(&tree->latest, (size_t)region + 1))
        tree->latest.items[region] = node;
    return node;
}

/* Returns whether the node is open. */
static bool read_node(node_totals *out, const tree_node *node, uint64_t now)
{
    out->calls = __atomic_load_n(&node->calls, __ATOMIC_RELAXED);
    out->ticks = __atomic_load_n(&node->ticks, __ATOMIC_ACQUIRE);
    out->first = out->ticks ? __atomic_load_n(&node->first, __ATOMIC_RELAXED) : 0;
    uint64_t started = __atomic_load_n(&node->started, __ATOMIC_RELAXED),
             ended = out->calls - (started && out->calls);
    out->later =
        (later_calls){.count = ended ? (double)(ended - 1) : 0, .ticks = (double)(out->ticks - out->first)};
    __atomic_load(&node->squares, &out->later.squares, __ATOMIC_RELAXED);
    out->ticks += started && started < now ? now - started : 0;
    return started != 0;
}

bool tree_add_up(totals_by_path *totals, const call_tree *tree)
{
    if (!LIST_RESERVE(totals, live_paths.count))
        return false;
    totals->count = live_paths.count;
    uint64_t now = clock_ticks();
    for (size_t i = 0; i < tree->node_count; i++) {
        const tree_node *node = node_at(tree, i);
        node_totals all, past = i < tree->at_reset.count ? tree->at_reset.items[i] : (node_totals){0};
        bool is_open = read_node(&all, node, now);
        uint64_t calls = all.calls - past.calls, ticks = all.ticks > past.ticks ? all.ticks - past.ticks : 0;
        if (calls == 0)
            continue;
        path_totals *sum = &totals->items[node->path->index];
        if (sum->threads++ == 0 || ticks < sum->min_ticks)
            sum->min_ticks = ticks;
        if (ticks > sum->max_ticks)
            sum->max_ticks = ticks;
        sum->calls += calls;
        sum->ticks += ticks;
        sum->first_ticks += past.ticks ? 0 : all.first;
        sum->later = (later_calls){.count = sum->later.count + all.later.count - past.later.count,
                                   .ticks = sum->later.ticks + all.later.ticks - past.later.ticks,
                                   .squares = sum->later.squares + all.later.squares - past.later.squares};
        sum->unfinished += is_open;
    }
    return true;
}

bool tree_reset(call_tree *tree)
{
    if (!LIST_RESERVE(&tree->at_reset, tree->node_count))
        return false;
    uint64_t now = clock_ticks();
    for (size_t i = 0; i < tree->node_count; i++) {
        node_totals *past = &tree->at_reset.items[i];
        if (read_node(past, node_at(tree, i), now) && past->calls > 0)
            past->calls--;
    }
    tree->at_reset.count = tree->node_count;
    return true;
}

void tree_trace_open(const call_tree *tree)
{
    uint64_t now = clock_ticks();
    for (size_t i = 0; tree->ring && i < tree->node_count; i++) {
        const region_info *region = node_at(tree, i)->path->region;
        uint64_t started = __atomic_load_n(&node_at(tree, i)->started, __ATOMIC_RELAXED);
        if (started && started < now)
            event_add(&(event){.type = EVENT_REGION,
                               .thread = tree->ring->thread,
                               .name = region->name,
                               .category = region->tag,
                               .start = started,
                               .end = now});
    }
}

void tree_free(call_tree *tree)
{
    for (size_t i = 0; i < tree->blocks.count; i++)
        free(tree->blocks.items[i]);
    free(tree->blocks.items);
    free(tree->latest.items);
    free(tree->at_reset.items);
    ring_close(tree->ring);
    hash_index_free(&tree->by_parent, false);
}
