/* The copies inside a program's own CUDA graphs. A graph's nodes are read when it is instantiated or updated,
 * and its copies count at each launch.
 *
 * An update changes only what the nodes do. They stay enabled or disabled, and later calls still name them by
 * the nodes of the first graph. CUDA pairs the old nodes with the new by their edges. Where both graphs list
 * their nodes and edges in one order, as two runs of the same code do, that is by their positions. Otherwise
 * Ferry does not know which copy a node stands for, and says so if that matters. */
#include "profile/observe/cupti/library.h"

#include "base/clock.h"
#include "profile/callsite/unwind.h"
#include "profile/ledger/blind_spot.h"

#include <stdlib.h>

/* Headers before CUDA 12.3 and 12.0 lack the first two. */
enum { NODE_TYPE_CONDITIONAL = 13, FLAG_DEVICE_LAUNCH = 4, MAX_KNOWN_LINES = 1 << 16 };

/** A copy's addresses and size tell which line it came from, also in a clone or a child graph. */
typedef struct {
    uint64_t key;
    const call_stack *callers;
} copy_origin;

typedef struct {
    CUgraphNode node; /* of the graph that was instantiated; NULL if that is not known */
    bool is_disabled;
    foreign_transfer transfer;
} graph_copy;

typedef struct {
    uint64_t key; /* its handle, which CUDA may give to a later graph */
    bool exists;
    const char *why_incomplete; /* why its copies may be more, or NULL */
    uint64_t shape;             /* a hash of its nodes' types and its edges, by their positions */
    bool has_unread_edges;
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

typedef struct {
    uint64_t key; /* the node's handle */
    size_t position;
} node_position;

static bool add_edges_to_shape(known_graph *out, CUgraph graph, const CUgraphNode *nodes, size_t node_count)
{
    size_t count = 0;
    if (!driver()->GraphEdges || driver()->GraphEdges(graph, NULL, NULL, &count) != CUDA_SUCCESS)
        return false;
    CUgraphNode *ends = calloc(2 * count + 1, sizeof(CUgraphNode));
    bool is_read =
        ends && (count == 0 || driver()->GraphEdges(graph, ends, ends + count, &count) == CUDA_SUCCESS);
    HASH_MAP(node_position) positions = {0};
    for (size_t i = 0; is_read && i < node_count; i++) {
        node_position *added = HASH_MAP_ADD(&positions, hash_mix(0, (uintptr_t)nodes[i]), 0);
        is_read = added != NULL;
        if (added)
            *added = (node_position){.key = (uintptr_t)nodes[i], .position = i};
    }
    for (size_t i = 0; is_read && i < 2 * count; i++) {
        uint64_t key = (uintptr_t)ends[i];
        const node_position *end = HASH_MAP_FIND(&positions, hash_mix(0, key), has_key, &key);
        out->shape = hash_mix(out->shape, end ? end->position : node_count);
    }
    hash_map_free(&positions);
    free(ends);
    return is_read;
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
    out->shape = hash_mix(out->shape, (uint64_t)type + 1);
    if ((int)type == NODE_TYPE_CONDITIONAL)
        out->why_incomplete = "has a conditional node, whose body runs as often as the device decides";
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
    size_t copies_before = out->copies.count;
    for (size_t i = 0; is_read && i < count; i++)
        is_read = read_node(out, nodes[i]);
    if (is_read && out->copies.count > copies_before + 1) /* a single copy can be paired in only one way */
        out->has_unread_edges |= !add_edges_to_shape(out, graph, nodes, count);
    free(nodes);
    return is_read;
}

// NOLINTEND(misc-no-recursion)

static known_graph read_graph(const known_graph *place, CUgraph graph)
{
    known_graph read = {.key = place->key, .exists = true};
    if (!read_nodes(&read, graph))
        read.why_incomplete = "has nodes that Ferry could not read";
    return read;
}

/* Other threads read the key meanwhile, to find their own graphs. */
static void replace_graph(known_graph *place, known_graph with)
{
    LOCKED(&graphs_lock);
    free(place->copies.items);
    *place = with;
}

void graph_instantiate(CUgraphExec exec, CUgraph graph, uint64_t flags)
{
    known_graph *known = find_graph(exec, true);
    if (!known)
        return; /* its launch is then a blind spot */
    known_graph read = read_graph(known, graph);
    if ((flags & FLAG_DEVICE_LAUNCH) && read.copies.count > 0)
        blind_spot_add(
            "The CUDA graph built at %s has copies, and kernels may launch it out of the host's sight.",
            label_site(interned_foreign_callers(NULL)->frames[0]).string);
    replace_graph(known, read);
}

void graph_update(CUgraphExec exec, CUgraph graph)
{
    known_graph *known = find_graph(exec, false);
    if (!known)
        return; /* it may have disabled nodes, so its launch is a blind spot */
    known_graph read = read_graph(known, graph);
    bool are_paired = read.copies.count == known->copies.count &&
                      (read.copies.count == 1 || (read.shape == known->shape && !read.has_unread_edges));
    for (size_t i = 0; i < read.copies.count; i++) {
        read.copies.items[i].node = are_paired ? known->copies.items[i].node : NULL;
        read.copies.items[i].is_disabled = are_paired && known->copies.items[i].is_disabled;
    }
    for (size_t i = 0; !are_paired && i < known->copies.count; i++)
        if (known->copies.items[i].is_disabled)
            read.why_incomplete =
                "has a disabled copy, and was updated from a graph that was built in another order";
    if (!read.why_incomplete)
        read.why_incomplete = known->why_incomplete;
    replace_graph(known, read);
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
    else
        graph_change_node(node);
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
    if (known)
        replace_graph(known, (known_graph){.key = known->key});
}

/* A launch into a capture makes a child of the graph being captured. */
void graph_record_launch(CUgraphExec exec, CUstream stream)
{
    const known_graph *known = find_graph(exec, false);
    if ((known && !known->why_incomplete && known->copies.count == 0) || is_capturing(stream))
        return;
    foreign_call call = foreign_call_enter(NULL);
    call.scope.start_ticks = clock_ticks();
    if (!known || known->why_incomplete)
        blind_spot_add("The CUDA graph launched at %s %s, so the ledger's count of its copies may be wrong.",
                       label_site(call.callers->frames[0]).string,
                       known ? known->why_incomplete : "was built before Ferry looked");
    for (size_t i = 0; known && i < known->copies.count; i++)
        if (!known->copies.items[i].is_disabled && known->copies.items[i].transfer.bytes > 0)
            foreign_call_record(&call, &known->copies.items[i].transfer);
}
