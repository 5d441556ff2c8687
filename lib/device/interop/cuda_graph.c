/* The tables that lead from a captured copy to its node, and from an instantiated graph to its copies. */
#include "device/interop/cuda_graph.h"

#include "device/context/device.h"
#include "device/interop/cuda_emulate.h"
#include "profile/ledger/blind_spot.h"

/* An item of each table begins with its key, a pointer. CUDA reuses the addresses of destroyed nodes and
 * graphs, and their items are then reused too. */

typedef struct {
    const ferry_site *site;
    bool was_launched;
} capturing_line;

typedef struct {
    const struct CUgraphNode_st *node;
    const void *to, *from; /* with `bytes`, these tell the node from a later one at its address */
    size_t bytes;
    const ferry_site *site;
} captured_copy;

typedef struct {
    const struct CUgraphExec_st *exec;
    bool exists, was_launched;
    LIST(ledger_entry) copies; /* a site is NULL if the line is unknown */
} executable_graph;

/* Guards all of these, but not a graph's `copies` during its launch: CUDA does not allow a graph to be
 * launched while another thread changes it. */
static mutex graphs_lock = MUTEX_INITIALIZER;
static HASH_MAP(capturing_line) lines;
static HASH_MAP(captured_copy) captured;
static HASH_MAP(executable_graph) graphs;
static bool launched_copy_without_line;

static bool has_key(const void *item, const void *key)
{
    return *(const void *const *)item == key;
}

#define FIND(map, key) HASH_MAP_FIND(map, hash_mix(0, (uintptr_t)(key)), has_key, key)
#define FIND_OR_ADD(map, key) \
    (FIND(map, key) ? FIND(map, key) : HASH_MAP_ADD(map, hash_mix(0, (uintptr_t)(key)), 0))

/* At exit, before the report. A clone's copies have no line, so after one of those nothing can be said. */
static void note_lines_never_launched(void)
{
    if (pthread_mutex_trylock(&graphs_lock.native) != 0) /* exit may have interrupted its holder */
        return;
    for (size_t i = 0; !launched_copy_without_line && i < lines.count; i++)
        if (!lines.items[i]->was_launched)
            blind_spot_add(
                "The copy at %s was captured in a CUDA graph that Ferry never saw launched. If a file "
                "without <ferry/cuda_compat.h> launches it, the ledger lacks those copies.",
                label_site(lines.items[i]->site).string);
    pthread_mutex_unlock(&graphs_lock.native);
}

/* Without memory for the tables, the copy still counts, at the line of its graph's launch. */
int cuda_graph_capture_copy(const gpu_call *made)
{
    const ferry_cuda_call_ *call = made->call;
    WITH_ORIGIN(ORIGIN_COMPAT);
    int code = made->runtime(call);
    if (code != CUDA_CODE_SUCCESS || call->bytes == 0 || call->to == call->from)
        return code;
    const struct CUgraphNode_st *node = made->gpu->captured_node(call);
    const ferry_site *site = site_intern(call->site);
    LOCKED(&graphs_lock);
    if (lines.count == 0)
        (void)atexit(note_lines_never_launched);
    capturing_line *line = FIND_OR_ADD(&lines, site);
    if (line)
        line->site = site;
    captured_copy *copy = line && node ? FIND_OR_ADD(&captured, node) : NULL;
    if (copy)
        *copy = (captured_copy){
            .node = node, .to = call->to, .from = call->from, .bytes = call->bytes, .site = site};
    return code;
}

typedef struct {
    graph_reader reader; /* first, so that a pointer to the reader is one to this */
    executable_graph *graph;
} graph_filler;

static void add_copy(graph_reader *reader, const struct CUgraphNode_st *node, const program_copy *copy)
{
    const captured_copy *known = FIND(&captured, node);
    bool has_line =
        known && known->to == copy->to && known->from == copy->from && known->bytes == copy->bytes;
    ledger_entry entry = entry_of_copy(has_line ? known->site : NULL, copy, true);
    if (entry.kind && !LIST_ADD(&((graph_filler *)reader)->graph->copies, entry))
        reader->unseen = "for whose copies the host had no memory";
}

int cuda_graph_built(const gpu_call *made)
{
    struct CUgraphExec_st *exec = made->call->exec;
    WITH_ORIGIN(ORIGIN_FERRY);
    LOCKED(&graphs_lock);
    graph_filler filler = {.reader.add_copy = add_copy, .graph = FIND_OR_ADD(&graphs, exec)};
    if (!filler.graph)
        return CUDA_CODE_SUCCESS; /* its launch is then a blind spot */
    free(filler.graph->copies.items);
    *filler.graph = (executable_graph){.exec = exec, .exists = true};
    made->gpu->read_graph(&filler.reader, exec, made->call->graph);
    if (filler.reader.unseen)
        blind_spot_add("The CUDA graph built at %s is one %s, so the ledger may lack some of its copies.",
                       label_site(site_intern(made->call->site)).string, filler.reader.unseen);
    return CUDA_CODE_SUCCESS;
}

int cuda_graph_node_edited(const gpu_call *made)
{
    if (!made->call->node || made->gpu->node_may_copy(made->call->node))
        blind_spot_add(
            "The call at %s changes a copy or a child graph in an instantiated CUDA graph. The ledger "
            "counts that graph's copies as they were before.",
            label_site(site_intern(made->call->site)).string);
    return CUDA_CODE_SUCCESS;
}

static executable_graph *find_graph(const struct CUgraphExec_st *exec)
{
    LOCKED(&graphs_lock);
    executable_graph *graph = FIND(&graphs, exec);
    return graph && graph->exists ? graph : NULL;
}

static void mark_launched(executable_graph *graph)
{
    LOCKED(&graphs_lock);
    for (size_t i = 0; !graph->was_launched && i < graph->copies.count; i++) {
        capturing_line *line = FIND(&lines, graph->copies.items[i].site);
        if (line)
            line->was_launched = true;
        else
            launched_copy_without_line = true;
    }
    graph->was_launched = true;
}

int cuda_graph_launch(const gpu_call *made)
{
    executable_graph *graph = find_graph(made->call->exec);
    if (graph && made->gpu->is_captured(made->call)) /* it runs as a child of the graph being captured */
        return made->runtime(made->call);
    if (graph) {
        mark_launched(graph);
        return account_launch(made, graph->copies.items, graph->copies.count);
    }
    int code = made->runtime(made->call);
    if (code == CUDA_CODE_SUCCESS)
        blind_spot_add(
            "The CUDA graph launched at %s was instantiated without <ferry/cuda_compat.h>, so the ledger "
            "lacks any copies in it.",
            label_site(site_intern(made->call->site)).string);
    return code;
}

/* The graph is forgotten first: once it is destroyed, another thread may be given its address. */
int cuda_graph_exec_destroy(const gpu_call *made)
{
    executable_graph *graph = find_graph(made->call->exec);
    if (graph) {
        LOCKED(&graphs_lock);
        free(graph->copies.items);
        *graph = (executable_graph){.exec = graph->exec};
    }
    return made->runtime(made->call);
}
