/* Instantiating, updating and launching graphs. A launch runs the nodes one after another on its stream, so
 * each copy counts at its own line and in the region of the launch. */
#include "runtime/graph_exec.h"

#include "runtime/handle.h"
#include "runtime/stream.h"

typedef LIST(size_t) step_numbers;

/** A node, with the steps that it comes after. A child graph is its nodes between two empty steps. */
typedef struct {
    const work *item;
    step_numbers after;
} step;

typedef LIST(step) step_list;

struct CUgraphExec_st {
    cudaGraph_t graph;   /* its own copy */
    step_list steps;     /* the work of that graph and its children, in order */
    node_list originals; /* by index; only compared, since their graph may be gone */
    device_owner owner;
    unsigned long long flags;
};

/** A node that is being visited, and how many of those before it have been. */
typedef struct {
    cudaGraphNode_t node;
    size_t visited;
} visit;

typedef struct {
    enum { UNSEEN, OPEN, PLACED } state;
    size_t step; /* its last, once it is placed */
} placement;

static const work no_work = {.type = cudaGraphNodeTypeEmpty};

static void free_steps(step_list *steps)
{
    for (size_t i = 0; i < steps->count; i++)
        list_free(&steps->items[i].after);
    list_free(steps);
}

static cudaError_t add_step(step_list *steps, const work *item)
{
    CUDA_REQUIRE(LIST_ADD(steps, (step){.item = item}), cudaErrorMemoryAllocation);
    return cudaSuccess;
}

/* For the latest step. */
static cudaError_t add_edge(step_list *steps, size_t from)
{
    CUDA_REQUIRE(LIST_ADD(&steps->items[steps->count - 1].after, from), cudaErrorMemoryAllocation);
    return cudaSuccess;
}

static cudaError_t add_graph(step_list *steps, cudaGraph_t graph);

// NOLINTBEGIN(misc-no-recursion): as deep as child graphs nest

/* `entry` is the empty step before the node's graph. */
static cudaError_t add_node(step_list *steps, cudaGraphNode_t node, const placement *placed, size_t entry)
{
    bool is_child = node->item.type == cudaGraphNodeTypeGraph;
    size_t own = steps->count;
    CUDA_TRY(add_step(steps, is_child ? &no_work : &node->item));
    if (node->after.count == 0)
        CUDA_TRY(add_edge(steps, entry));
    for (size_t i = 0; i < node->after.count; i++)
        CUDA_TRY(add_edge(steps, placed[node->after.items[i]->index].step));
    if (!is_child)
        return cudaSuccess;
    CUDA_TRY(add_graph(steps, node->item.child));
    CUDA_TRY(add_step(steps, &no_work));
    for (size_t i = own; i + 1 < steps->count; i++)
        CUDA_TRY(add_edge(steps, i));
    return cudaSuccess;
}

/* Depth first, with room for every node in `path` and in `placed`. */
static cudaError_t add_in_order(step_list *steps, cudaGraph_t graph, visit *path, placement *placed)
{
    size_t entry = steps->count - 1;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        size_t depth = placed[i].state == UNSEEN;
        path[0] = (visit){.node = graph->nodes.items[i]};
        while (depth > 0) {
            visit *top = &path[depth - 1];
            // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a graph has no null node
            placed[top->node->index].state = OPEN;
            if (top->visited == top->node->after.count) {
                CUDA_TRY(add_node(steps, top->node, placed, entry));
                placed[top->node->index] = (placement){.state = PLACED, .step = steps->count - 1};
                depth--;
                continue;
            }
            cudaGraphNode_t before = top->node->after.items[top->visited++];
            CUDA_REQUIRE(placed[before->index].state != OPEN, cudaErrorInvalidValue);
            if (placed[before->index].state == UNSEEN)
                path[depth++] = (visit){.node = before};
        }
    }
    return cudaSuccess;
}

/* Its nodes come after the latest step. */
static cudaError_t add_graph(step_list *steps, cudaGraph_t graph)
{
    visit *path = calloc(graph->nodes.count + 1, sizeof *path);
    placement *placed = calloc(graph->nodes.count + 1, sizeof *placed);
    cudaError_t error =
        path && placed ? add_in_order(steps, graph, path, placed) : keep_error(cudaErrorMemoryAllocation);
    free(path);
    free(placed);
    return error;
}

static enum cudaGraphExecUpdateResult compare_graphs(cudaGraphNode_t *differing, cudaGraph_t old,
                                                     cudaGraph_t wanted);

/* Only a single row may change its size. */
static bool can_resize(struct cudaExtent old, struct cudaExtent wanted)
{
    return old.height == wanted.height && old.depth == wanted.depth &&
           (old.width == wanted.width || old.height * old.depth == 1);
}

static enum cudaGraphExecUpdateResult compare_nodes(cudaGraphNode_t old, cudaGraphNode_t wanted)
{
    const work *before = &old->item, *after = &wanted->item;
    cudaGraphNode_t in_child;
    if (old->after.count != wanted->after.count)
        return cudaGraphExecUpdateErrorTopologyChanged;
    for (size_t i = 0; i < old->after.count; i++)
        if (old->after.items[i]->index != wanted->after.items[i]->index)
            return cudaGraphExecUpdateErrorTopologyChanged;
    if (before->type != after->type)
        return cudaGraphExecUpdateErrorNodeTypeChanged;
    if (before->type == cudaGraphNodeTypeGraph)
        return compare_graphs(&in_child, before->child, after->child);
    if ((before->type == cudaGraphNodeTypeMemcpy && !can_resize(before->copy.extent, after->copy.extent)) ||
        (before->type == cudaGraphNodeTypeMemset && !can_resize(before->set.extent, after->set.extent)))
        return cudaGraphExecUpdateErrorParametersChanged;
    return cudaGraphExecUpdateSuccess;
}

/* Nodes are paired in the order in which they were added. */
static enum cudaGraphExecUpdateResult compare_graphs(cudaGraphNode_t *differing, cudaGraph_t old,
                                                     cudaGraph_t wanted)
{
    *differing = NULL;
    if (old->nodes.count != wanted->nodes.count)
        return cudaGraphExecUpdateErrorTopologyChanged;
    for (size_t i = 0; i < old->nodes.count; i++) {
        enum cudaGraphExecUpdateResult result = compare_nodes(old->nodes.items[i], wanted->nodes.items[i]);
        if (result != cudaGraphExecUpdateSuccess) {
            *differing = wanted->nodes.items[i];
            return result;
        }
    }
    return cudaGraphExecUpdateSuccess;
}

// NOLINTEND(misc-no-recursion)

static cudaError_t check_exec(cudaGraphExec_t exec)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(handle_exists(HANDLE_GRAPH_EXEC, exec), cudaErrorInvalidValue);
    return cudaSuccess;
}

/* Give it a copy of the graph in place of the one that it has, if any. */
static cudaError_t take_copy(cudaGraphExec_t exec, cudaGraph_t graph)
{
    cudaGraph_t copy;
    step_list steps = {0};
    CUDA_TRY(graph_copy(&copy, graph));
    cudaError_t error = add_step(&steps, &no_work);
    if (error == cudaSuccess)
        error = add_graph(&steps, copy);
    if (error != cudaSuccess) {
        free_steps(&steps);
        graph_free(copy);
        return error;
    }
    if (exec->graph)
        graph_free(exec->graph);
    free_steps(&exec->steps);
    exec->graph = copy;
    exec->steps = steps;
    return cudaSuccess;
}

static cudaError_t instantiate(cudaGraphExec_t exec, cudaGraph_t graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        CUDA_REQUIRE(LIST_ADD(&exec->originals, graph->nodes.items[i]), cudaErrorMemoryAllocation);
    return take_copy(exec, graph);
}

static void free_exec(cudaGraphExec_t exec)
{
    if (exec->graph)
        graph_free(exec->graph);
    free_steps(&exec->steps);
    free(exec->originals.items);
    handle_free(HANDLE_GRAPH_EXEC, exec);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec)
{
    CUDA_TRY(check_exec(exec));
    CUDA_TRY(capture_check_unsafe_call());
    free_exec(exec);
    return cudaSuccess;
}

static bool is_instantiated(cudaGraph_t graph)
{
    return handle_exists(HANDLE_GRAPH_EXEC, graph->exec) && graph->exec->originals.count > 0 &&
           graph->exec->originals.items[0] == graph->nodes.items[0];
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *out, cudaGraph_t graph, unsigned long long flags)
{
    const unsigned long long known =
        cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUseNodePriority;
    CUDA_TRY(device_ready());
    CUDA_TRY(graph_check(graph));
    CUDA_REQUIRE(device_owner_exists(graph->owner), cudaErrorContextIsDestroyed);
    CUDA_REQUIRE(out && !(flags & ~known), cudaErrorInvalidValue);
    CUDA_TRY(capture_check_unsafe_call());
    CUDA_REQUIRE(!graph->has_memory_nodes || !is_instantiated(graph), cudaErrorNotSupported);
    cudaGraphExec_t exec = handle_allocate(HANDLE_GRAPH_EXEC, sizeof *exec);
    CUDA_REQUIRE(exec, cudaErrorMemoryAllocation);
    exec->owner = device_current_owner();
    exec->flags = flags;
    cudaError_t error = instantiate(exec, graph);
    if (error == cudaSuccess)
        *out = graph->exec = exec;
    else
        free_exec(exec);
    return error;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *out, cudaGraph_t graph, unsigned long long flags)
{
    return cudaGraphInstantiateWithFlags(out, graph, flags);
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long *flags)
{
    CUDA_TRY(check_exec(exec));
    CUDA_REQUIRE(flags, cudaErrorInvalidValue);
    *flags = exec->flags;
    return cudaSuccess;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo *result)
{
    cudaGraphExecUpdateResultInfo found = {0};
    CUDA_TRY(check_exec(exec));
    CUDA_TRY(graph_check(graph));
    found.result = compare_graphs(&found.errorNode, exec->graph, graph);
    if (result)
        *result = found;
    CUDA_REQUIRE(found.result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    return take_copy(exec, graph);
}

cudaError_t graph_exec_replace(cudaGraphExec_t exec, cudaGraphNode_t original, const work *item)
{
    CUDA_TRY(check_exec(exec));
    CUDA_REQUIRE(original && original->index < exec->originals.count &&
                     exec->originals.items[original->index] == original,
                 cudaErrorInvalidValue);
    work *old = &exec->graph->nodes.items[original->index]->item, copy;
    CUDA_REQUIRE(old->type == item->type, cudaErrorInvalidValue);
    CUDA_TRY(work_copy(&copy, item));
    work_free(old);
    *old = copy;
    return cudaSuccess;
}

cudaError_t cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t stream)
{
    ferry_context *ctx;
    CUDA_TRY(check_exec(exec));
    return stream_context(&ctx, stream);
}

/* A launch cannot allocate what is still allocated, or free what is not. */
static cudaError_t launch_memory_nodes(cudaGraphExec_t exec)
{
    for (size_t i = 0; exec->graph->has_memory_nodes && i < exec->steps.count; i++) {
        const work *item = exec->steps.items[i].item;
        if (item->type == cudaGraphNodeTypeMemAlloc)
            CUDA_REQUIRE(!graph_memory_set_allocated(item->memory, true) ||
                             exec->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch,
                         cudaErrorInvalidValue);
        if (item->type == cudaGraphNodeTypeMemFree)
            CUDA_REQUIRE(graph_memory_set_allocated(item->memory, false), cudaErrorInvalidValue);
    }
    return cudaSuccess;
}

static bool is_copy_of(const work *item, bool from_pageable, bool to_pageable)
{
    return item->type == cudaGraphNodeTypeMemcpy &&
           (item->copy.from.kind == MEMORY_PAGEABLE) == from_pageable &&
           (item->copy.to.kind == MEMORY_PAGEABLE) == to_pageable;
}

/* A launch waits for a copy into pageable memory. Returns the index past the next such step. */
static size_t end_of_asynchronous_steps(const step_list *steps, size_t first)
{
    while (first + 1 < steps->count && !is_copy_of(steps->items[first].item, false, true) &&
           !is_copy_of(steps->items[first].item, true, true))
        first++;
    return first + 1;
}

/* CUDA reads the source of a pageable upload during the launch, so before an earlier host node has run. Ours
 * starts that node at once, so the sources after it are set aside first. */
static cudaError_t run_steps(ferry_context *ctx, const step *steps, size_t count)
{
    SCOPED_TEXT(sources);
    size_t first_host_node = 0, offset = 0;
    while (first_host_node < count && steps[first_host_node].item->type != cudaGraphNodeTypeHost)
        first_host_node++;
    for (size_t i = first_host_node; i < count; i++)
        if (is_copy_of(steps[i].item, true, false))
            text_add_bytes(&sources, steps[i].item->copy.from.start,
                           box_reach(&steps[i].item->copy.from, steps[i].item->copy.extent));
    CUDA_REQUIRE(!sources.failed, cudaErrorMemoryAllocation);
    for (size_t i = 0; i < count; i++) {
        work item = *steps[i].item;
        if (i > first_host_node && is_copy_of(&item, true, false)) {
            item.copy.from.start = sources.bytes.items + offset;
            offset += box_reach(&item.copy.from, item.copy.extent);
        }
        simulator_begin_node(steps[i].after.items, steps[i].after.count);
        CUDA_TRY(work_run(ctx, &item));
    }
    return cudaSuccess;
}

static cudaError_t launch_graph(cudaGraphExec_t exec, cudaStream_t stream)
{
    ferry_context *ctx;
    CUDA_TRY(check_exec(exec));
    CUDA_REQUIRE(device_owner_exists(exec->owner), cudaErrorContextIsDestroyed);
    CUDA_TRY(stream_context(&ctx, stream));
    CUDA_TRY(launch_memory_nodes(exec));
    cudaError_t error = cudaSuccess;
    simulator_begin_graph(ctx);
    for (size_t first = 0, end; error == cudaSuccess && first < exec->steps.count; first = end) {
        end = end_of_asynchronous_steps(&exec->steps, first);
        error = run_steps(ctx, exec->steps.items + first, end - first);
    }
    simulator_end_graph();
    return error;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream)
{
    return report_if_refused(launch_graph(exec, stream), "launch", NULL);
}
