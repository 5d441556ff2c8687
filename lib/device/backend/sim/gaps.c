/* The sim device's free ranges: a treap in order of address. Each node knows the widest range in its subtree,
 * so one descent finds the first that fits. */
#include "device/backend/sim/gaps.h"

#include "base/hash_map.h"
#include "base/number.h"

typedef struct gap {
    size_t start, end;
    size_t widest;     /* in this subtree */
    uint64_t priority; /* pseudo-random, and no lower than the children's, which keeps the tree shallow */
    struct gap *left, *right;
} gap;

static gap *root;

/* Unused nodes, chained by `right`. There is at most one more gap than there are taken ranges, so each take
 * allocates a node and each return frees one. A return therefore never has to allocate. */
static gap *spares;

static bool add_spare(gap *node)
{
    if (node) {
        node->right = spares;
        spares = node;
    }
    return node != NULL;
}

static gap *take_spare(void)
{
    gap *node = spares;
    spares = node->right;
    return node;
}

static gap *new_gap(size_t start, size_t end)
{
    static uint64_t made;
    gap *node = take_spare();
    *node = (gap){
        .start = start, .end = end, .widest = end - start, .priority = hash_mix(hash_mix(0, ++made), 0)};
    return node;
}

static size_t widest_in(const gap *tree)
{
    return tree ? tree->widest : 0;
}

static gap *updated(gap *node)
{
    size_t below = max_of(widest_in(node->left), widest_in(node->right));
    node->widest = max_of(node->end - node->start, below);
    return node;
}

/* Every gap of `low` lies before every gap of `high`. */
static gap *join(gap *low, gap *high)
{
    if (!low || !high)
        return low ? low : high;
    if (low->priority > high->priority) {
        low->right = join(low->right, high);
        return updated(low);
    }
    high->left = join(low, high->left);
    return updated(high);
}

/* Part the tree into the gaps before `added` and those after it. `added` absorbs those that it touches. */
static void split(gap **low, gap **high, gap *tree, gap *added)
{
    if (!tree) {
        *low = *high = NULL;
    } else if (tree->end < added->start) {
        split(&tree->right, high, tree->right, added);
        *low = updated(tree);
    } else if (tree->start > added->end) {
        split(low, &tree->left, tree->left, added);
        *high = updated(tree);
    } else {
        if (tree->end == added->start)
            added->start = tree->start;
        else
            added->end = tree->end;
        gap *rest = join(tree->left, tree->right);
        add_spare(tree);
        split(low, high, rest, added);
    }
}

static gap *take_first(size_t *start, gap *tree, size_t bytes)
{
    if (widest_in(tree->left) >= bytes) {
        tree->left = take_first(start, tree->left, bytes);
    } else if (tree->end - tree->start < bytes) {
        tree->right = take_first(start, tree->right, bytes);
    } else {
        *start = tree->start;
        tree->start += bytes;
    }
    if (tree->start < tree->end)
        return updated(tree);
    gap *rest = join(tree->left, tree->right);
    add_spare(tree);
    return rest;
}

bool gaps_start(size_t bytes)
{
    free(root); /* from an earlier start of the device, which then failed */
    root = add_spare(malloc(sizeof(gap))) ? new_gap(0, bytes) : NULL;
    return root != NULL;
}

size_t gaps_widest(void)
{
    return widest_in(root);
}

bool gaps_take(size_t *start, size_t bytes)
{
    if (!add_spare(malloc(sizeof(gap))))
        return false;
    root = take_first(start, root, bytes);
    return true;
}

void gaps_return(size_t start, size_t bytes)
{
    gap *low, *high, added = {.start = start, .end = start + bytes};
    split(&low, &high, root, &added);
    root = join(join(low, new_gap(added.start, added.end)), high);
    free(take_spare());
}
