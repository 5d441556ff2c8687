/* The slow paths of a thread's call tree: adding a node, summing the tree for a snapshot, and
 * resetting it. */
#include "profile/region/call_tree.h"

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

tree_node *(*tree_node_source)(const region_path *path, const tree_node *parent);

static tree_node *allocate_node(call_tree *tree, const region_path *path)
{
    tree_node *given = tree_node_source ? tree_node_source(path, tree->open) : NULL;
    if (given)
        return given;
    if (tree->used_in_blocks == tree->blocks.count * NODES_PER_BLOCK) {
        tree_node *block = malloc(NODES_PER_BLOCK * sizeof *block);
        if (!block || !LIST_ADD(&tree->blocks, block)) {
            free(block);
            return NULL;
        }
    }
    return &tree->blocks.items[tree->blocks.count - 1][tree->used_in_blocks++ % NODES_PER_BLOCK];
}

static tree_node *add_node(call_tree *tree, ferry_region region, uint64_t hash)
{
    LOCKED(&region_lock);
    const region_path *path =
        path_table_extend(&live_paths, tree->open ? tree->open->path : NULL, region_describe(region));
    if (!path || !LIST_RESERVE(&tree->nodes, tree->nodes.count + 1))
        return NULL;
    tree_node *node = allocate_node(tree, path);
    if (!node)
        return NULL;
    *node = (tree_node){.parent = tree->open, .path = path};
    if (!hash_index_add(&tree->by_parent, hash, node))
        return NULL;
    return tree->nodes.items[tree->nodes.count++] = node;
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

bool tree_read_node(node_totals *out, const tree_node *node, uint64_t now)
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

void path_totals_add(path_totals *sum, node_totals all, node_totals past, bool is_open)
{
    uint64_t ticks = all.ticks > past.ticks ? all.ticks - past.ticks : 0;
    if (sum->threads++ == 0 || ticks < sum->min_ticks)
        sum->min_ticks = ticks;
    if (ticks > sum->max_ticks)
        sum->max_ticks = ticks;
    sum->calls += all.calls - past.calls;
    sum->ticks += ticks;
    sum->first_ticks += past.ticks ? 0 : all.first;
    sum->later = (later_calls){.count = sum->later.count + all.later.count - past.later.count,
                               .ticks = sum->later.ticks + all.later.ticks - past.later.ticks,
                               .squares = sum->later.squares + all.later.squares - past.later.squares};
    sum->unfinished += is_open;
}

bool tree_add_up(totals_by_path *totals, const call_tree *tree)
{
    if (!LIST_RESERVE(totals, live_paths.count))
        return false;
    totals->count = live_paths.count;
    uint64_t now = clock_ticks();
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const tree_node *node = tree->nodes.items[i];
        node_totals all, past = i < tree->at_reset.count ? tree->at_reset.items[i] : (node_totals){0};
        bool is_open = tree_read_node(&all, node, now);
        if (all.calls != past.calls)
            path_totals_add(&totals->items[node->path->index], all, past, is_open);
    }
    return true;
}

bool tree_reset(call_tree *tree)
{
    if (!LIST_RESERVE(&tree->at_reset, tree->nodes.count))
        return false;
    uint64_t now = clock_ticks();
    for (size_t i = 0; i < tree->nodes.count; i++) {
        node_totals *past = &tree->at_reset.items[i];
        if (tree_read_node(past, tree->nodes.items[i], now) && past->calls > 0)
            past->calls--;
    }
    tree->at_reset.count = tree->nodes.count;
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as regions nest, which is limited
static bool enter_again(call_tree *tree, const region_path *path)
{
    if (!path)
        return true;
    ferry_region region = path->region->handle;
    return enter_again(tree, path->parent) && tree_find(tree, region) && tree_enter(tree, region);
}

void tree_restart(call_tree *tree)
{
    call_tree fresh = {0};
    if (!enter_again(&fresh, tree->open ? tree->open->path : NULL)) {
        tree_free(&fresh);
        return;
    }
    tree_free(tree);
    *tree = fresh;
}

void tree_trace_open(const call_tree *tree)
{
    uint64_t now = clock_ticks();
    for (size_t i = 0; tree->ring && i < tree->nodes.count; i++) {
        const region_info *region = tree->nodes.items[i]->path->region;
        uint64_t started = __atomic_load_n(&tree->nodes.items[i]->started, __ATOMIC_RELAXED);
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
    free(tree->nodes.items);
    free(tree->latest.items);
    free(tree->at_reset.items);
    ring_close(tree->ring);
    hash_index_free(&tree->by_parent);
}
