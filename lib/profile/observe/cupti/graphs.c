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

typedef struct {
    CUgraphNode node; /* of the graph that was instantiated; NULL if that is not known */
    bool is_disabled;
    foreign_transfer transfer;
} graph_copy;

typedef struct {
    bool exists;
    const char *why_incomplete; /* why its copies may be more, or NULL */
    uint64_t shape;             /* a hash of its nodes' types and its edges, by their positions */
    bool has_unread_edges;
    LIST(graph_copy) copies;
} known_graph;

/* Guards both tables, but not a graph's copies during its launch: CUDA lets no other thread change them then.
 */
static mutex graphs_lock = MUTEX_INITIALIZER;
/* A copy's addresses and size tell which line it came from, also in a clone or a child graph. */
static HASH_MAP(const call_stack *) origins;
static HASH_MAP(known_graph) graphs; /* by handle, which CUDA may give to a later graph */

static uint64_t key_of(const driver_copy *copy)
{
    return hash_mix(hash_mix(copy->bytes, copy->to.address), copy->from.address);
}

void graph_note_copy(const driver_copy *copy, const call_stack *callers)
{
    uint64_t key = key_of(copy);
    LOCKED(&graphs_lock);
    const call_stack **known = HASH_MAP_FIND_NUMBER(&origins, key);
    if (known || (origins.count < MAX_KNOWN_LINES && (known = HASH_MAP_ADD_NUMBER(&origins, key))))
        *known = callers;
}

static foreign_transfer transfer_of_box(const CUDA_MEMCPY3D *box)
{
    driver_copy copy = copy_of_box(box);
    foreign_transfer transfer = transfer_of_copy(&copy);
    LOCKED(&graphs_lock);
    const call_stack **known = HASH_MAP_FIND_NUMBER(&origins, key_of(&copy));
    transfer.callers = known ? *known : NULL;
    return transfer;
}

static known_graph *find_graph(CUgraphExec exec, bool adds)
{
    LOCKED(&graphs_lock);
    known_graph *known = HASH_MAP_FIND_NUMBER(&graphs, exec);
    if (!known && adds)
        known = HASH_MAP_ADD_NUMBER(&graphs, exec);
    return known && (adds || known->exists) ? known : NULL;
}

static bool add_edges_to_shape(known_graph *out, CUgraph graph, const CUgraphNode *nodes, size_t node_count)
{
    size_t count = 0;
    if (!driver()->GraphEdges || driver()->GraphEdges(graph, NULL, NULL, &count) != CUDA_SUCCESS)
        return false;
    CUgraphNode *ends = calloc(2 * count + 1, sizeof(CUgraphNode));
    bool is_read =
        ends && (count == 0 || driver()->GraphEdges(graph, ends, ends + count, &count) == CUDA_SUCCESS);
    HASH_MAP(size_t) positions = {0}; /* by the node's handle */
    for (size_t i = 0; is_read && i < node_count; i++) {
        size_t *added = HASH_MAP_ADD_NUMBER(&positions, nodes[i]);
        is_read = added != NULL;
        if (added)
            *added = i;
    }
    for (size_t i = 0; is_read && i < 2 * count; i++) {
        const size_t *end = HASH_MAP_FIND_NUMBER(&positions, ends[i]);
        out->shape = hash_mix(out->shape, end ? *end : node_count);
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

static known_graph read_graph(CUgraph graph)
{
    known_graph read = {.exists = true};
    if (!read_nodes(&read, graph))
        read.why_incomplete = "has nodes that Ferry could not read";
    return read;
}

/* Under the lock, as find_graph reads it. */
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
    known_graph read = read_graph(graph);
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
    known_graph read = read_graph(graph);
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
        replace_graph(known, (known_graph){0});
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
        if (!known->copies.items[i].is_disabled && known->copies.items[i].transfer.bytes > 0) {
            foreign_transfer copy = known->copies.items[i].transfer;
            copy.is_in_graph = true;
            foreign_call_record(&call, &copy);
        }
}
