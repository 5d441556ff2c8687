/* The copies inside a program's own CUDA graphs. A graph's nodes are read when it is instantiated or updated,
 * and its copies count at each launch. */
#include "observe/cupti/library.h"

#include "base/clock.h"
#include "ledger/blind_spot.h"

#include <stdlib.h>

enum { NODE_TYPE_CONDITIONAL = 13 /* which headers before CUDA 12.3 lack */, MAX_KNOWN_LINES = 1 << 16 };

/** A copy's addresses and size tell which line it came from, also in a clone or a child graph. */
typedef struct {
    uint64_t key;
    const call_stack *callers;
} copy_origin;

typedef struct {
    CUgraphNode node;
    bool is_disabled;
    foreign_transfer transfer;
} graph_copy;

typedef struct {
    uint64_t key; /* its handle, which CUDA may give to a later graph */
    bool exists;
    const char *unseen; /* why its copies may be more, or NULL */
    LIST(graph_copy) copies;
} known_graph;

/* Guards both tables, but not a graph's copies during its launch: CUDA lets no other thread change them then.
 */
static mutex graphs_lock = MUTEX_INITIALIZER;
static HASH_MAP(copy_origin) origins;
static HASH_MAP(known_graph) graphs;

static bool has_key(const void *item, const void *key)
{
    return *(const uint64_t *)item == *(const uint64_t *)key;
}

static uint64_t key_of(const driver_copy *copy)
{
    return hash_mix(hash_mix(copy->bytes, copy->to.address), copy->from.address);
}

void graph_note_copy(const driver_copy *copy, const call_stack *callers)
{
    uint64_t key = key_of(copy);
    LOCKED(&graphs_lock);
    copy_origin *known = HASH_MAP_FIND(&origins, key, has_key, &key);
    if (known || (origins.count < MAX_KNOWN_LINES && (known = HASH_MAP_ADD(&origins, key, 0))))
        *known = (copy_origin){.key = key, .callers = callers};
}

static foreign_transfer transfer_of_box(const CUDA_MEMCPY3D *box)
{
    driver_copy copy = copy_of_box(box);
    foreign_transfer transfer = transfer_of_copy(&copy);
    uint64_t key = key_of(&copy);
    LOCKED(&graphs_lock);
    const copy_origin *known = HASH_MAP_FIND(&origins, key, has_key, &key);
    transfer.callers = known ? known->callers : NULL;
    return transfer;
}

static known_graph *find_graph(CUgraphExec exec, bool adds)
{
    uint64_t key = (uintptr_t)exec;
    LOCKED(&graphs_lock);
    known_graph *known = HASH_MAP_FIND(&graphs, hash_mix(0, key), has_key, &key);
    if (!known && adds && (known = HASH_MAP_ADD(&graphs, hash_mix(0, key), 0)))
        known->key = key;
    return known && (adds || known->exists) ? known : NULL;
}

static bool read_nodes(known_graph *out, CUgraph graph);

// NOLINTBEGIN(misc-no-recursion): as deep as the program's child graphs

static bool read_node(known_graph *out, CUgraphNode node)
{
    CUgraphNodeType type;
    CUgraph child;
    CUDA_MEMCPY3D box;
    if (driver()->GraphNodeGetType(node, &type) != CUDA_SUCCESS)
        return false;
    if ((int)type == NODE_TYPE_CONDITIONAL)
        out->unseen = "has a conditional node, whose body runs as often as the device decides";
    if (type == CU_GRAPH_NODE_TYPE_GRAPH)
        return driver()->GraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS && read_nodes(out, child);
    return type != CU_GRAPH_NODE_TYPE_MEMCPY ||
           (driver()->GraphMemcpyNodeGetParams(node, &box) == CUDA_SUCCESS &&
            LIST_ADD(&out->copies, ((graph_copy){.node = node, .transfer = transfer_of_box(&box)})));
}

static bool read_nodes(known_graph *out, CUgraph graph)
{
    size_t count = 0;
    if (!driver() || driver()->GraphGetNodes(graph, NULL, &count) != CUDA_SUCCESS)
        return false;
    CUgraphNode *nodes = calloc(count + 1, sizeof(CUgraphNode));
    bool is_read = nodes && (count == 0 || driver()->GraphGetNodes(graph, nodes, &count) == CUDA_SUCCESS);
    for (size_t i = 0; is_read && i < count; i++)
        is_read = read_node(out, nodes[i]);
    free(nodes);
    return is_read;
}

// NOLINTEND(misc-no-recursion)

void graph_read(CUgraphExec exec, CUgraph graph)
{
    known_graph *known = find_graph(exec, true);
    if (!known)
        return; /* its launch is then a blind spot */
    known->exists = true;
    known->unseen = NULL;
    known->copies.count = 0;
    if (!read_nodes(known, graph))
        known->unseen = "has nodes that Ferry could not read";
}

static graph_copy *find_copy(CUgraphExec exec, CUgraphNode node)
{
    known_graph *known = find_graph(exec, false);
    for (size_t i = 0; known && i < known->copies.count; i++)
        if (known->copies.items[i].node == node)
            return &known->copies.items[i];
    return NULL;
}

void graph_change_copy(CUgraphExec exec, CUgraphNode node, const CUDA_MEMCPY3D *box)
{
    graph_copy *copy = find_copy(exec, node);
    if (!copy) {
        graph_change_node(node);
        return;
    }
    const call_stack *callers = copy->transfer.callers;
    copy->transfer = transfer_of_box(box);
    copy->transfer.callers = callers;
}

void graph_enable_node(CUgraphExec exec, CUgraphNode node, bool is_enabled)
{
    graph_copy *copy = find_copy(exec, node);
    if (copy)
        copy->is_disabled = !is_enabled;
}

void graph_change_node(CUgraphNode node)
{
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_MEMCPY;
    if (driver())
        (void)driver()->GraphNodeGetType(node, &type);
    if (type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_GRAPH)
        blind_spot_add("The program changes a copy or a child graph in an instantiated CUDA graph. The "
                       "ledger counts that "
                       "graph's copies as they were before.");
}

void graph_forget(CUgraphExec exec)
{
    known_graph *known = find_graph(exec, false);
    if (known) {
        free(known->copies.items);
        *known = (known_graph){.key = known->key};
    }
}

/* A launch into a capture makes a child of the graph being captured. */
void graph_record_launch(CUgraphExec exec, CUstream stream)
{
    const known_graph *known = find_graph(exec, false);
    if ((known && !known->unseen && known->copies.count == 0) || is_capturing(stream))
        return;
    foreign_call call = foreign_call_enter(NULL);
    call.start = clock_ticks();
    if (!known || known->unseen)
        blind_spot_add("The CUDA graph launched at %s %s, so the ledger may lack some of its copies.",
                       label_site(call.callers->frames[0]).string,
                       known ? known->unseen : "was built before Ferry looked");
    for (size_t i = 0; known && i < known->copies.count; i++)
        if (!known->copies.items[i].is_disabled && known->copies.items[i].transfer.bytes > 0)
            foreign_call_record(&call, &known->copies.items[i].transfer);
}
