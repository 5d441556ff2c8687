/* CUDA's rules for streams: the legacy default stream and the blocking streams of a device wait for each
 * other's earlier work. */
#include "device/hazard/stream_order.h"

#include "base/backends.h"
#include "base/notes.h"

enum { MAX_BRANCHES = 256 };

static struct {
    stream_order legacy;
    vector_clock blocking_streams, all_streams;
} devices[MAX_SIM_DEVICES];

_Thread_local graph_order *launched_graph;

stream_order *stream_order_of_legacy(int device)
{
    devices[device].legacy.device = device;
    return &devices[device].legacy;
}

static bool is_legacy(const stream_order *stream)
{
    return stream == &devices[stream->device].legacy;
}

/* The legacy stream takes in the blocking streams' work, which then comes before all of theirs too. */
static vector_clock *clock_for_work(stream_order *stream)
{
    if (is_legacy(stream)) {
        vector_clock_merge(&stream->clock, &devices[stream->device].blocking_streams);
        devices[stream->device].blocking_streams.count = 0;
    } else if (!stream->is_non_blocking) {
        vector_clock_merge(&stream->clock, &devices[stream->device].legacy.clock);
    }
    return &stream->clock;
}

static void publish(const stream_order *stream)
{
    if (!stream->is_non_blocking && !is_legacy(stream))
        vector_clock_merge(&devices[stream->device].blocking_streams, &stream->clock);
    vector_clock_merge(&devices[stream->device].all_streams, &stream->clock);
}

/* The legacy stream's own clock stays as it is, so that no order of streams comes from a wait. */
void stream_order_add_end(vector_clock *to, const stream_order *stream, int device)
{
    vector_clock_merge(to, stream ? &stream->clock : &devices[device].all_streams);
    if (stream && is_legacy(stream))
        vector_clock_merge(to, &devices[stream->device].blocking_streams);
}

/* One whose latest work comes before the clock. */
static timeline *find_timeline(stream_order *stream, vector_clock *clock, uint64_t number)
{
    for (size_t i = 0; i < stream->timelines.count; i++) {
        timeline *each = stream->timelines.items[i];
        if (each->latest <= each->done || vector_clock_covers(clock, (timeline_point){each, each->latest}))
            return each;
    }
    if (stream->timelines.count < MAX_BRANCHES) {
        timeline *added = timeline_open();
        return added && LIST_ADD(&stream->timelines, added) ? added : NULL;
    }
    note_add("A graph has more than %d parallel branches. Races between some of them are not found.",
             MAX_BRANCHES);
    waits_give_up();
    return stream->timelines.items[number % MAX_BRANCHES];
}

static vector_clock *clock_of_next_work(stream_order *stream)
{
    if (launched_graph && launched_graph->stream == stream && launched_graph->nodes.count > 0)
        return LIST_END(&launched_graph->nodes) - 1;
    return clock_for_work(stream);
}

timeline *stream_order_add(vector_clock *before, stream_order *stream, uint64_t number)
{
    vector_clock *clock = clock_of_next_work(stream);
    timeline *on = find_timeline(stream, clock, number);
    has_lost_order |= !on;
    if (!on)
        return NULL;
    if (before)
        vector_clock_merge(before, clock);
    on->latest = number;
    vector_clock_advance(clock, (timeline_point){on, number});
    vector_clock_advance(&stream->clock, (timeline_point){on, number});
    publish(stream);
    return on;
}

void stream_order_follow(stream_order *stream, stream_order *other)
{
    stream_order_add_end(clock_for_work(stream), other, other->device);
    publish(stream);
}

void stream_order_clear(stream_order *stream)
{
    for (size_t i = 0; i < stream->timelines.count; i++)
        timeline_close(stream->timelines.items[i]);
    list_free(&stream->timelines);
    list_free(&stream->clock);
}

void graph_order_begin(graph_order *out, stream_order *stream, uint64_t first_number)
{
    *out = (graph_order){.stream = stream, .first_number = first_number};
    vector_clock_merge(&out->start, clock_for_work(stream));
}

void graph_order_begin_node(graph_order *graph, const size_t *after, size_t count)
{
    if (!LIST_ADD(&graph->nodes, (vector_clock){0})) {
        has_lost_order = true;
        return;
    }
    vector_clock *clock = LIST_END(&graph->nodes) - 1;
    if (count == 0)
        vector_clock_merge(clock, &graph->start);
    for (size_t i = 0; i < count && after[i] < graph->nodes.count; i++)
        vector_clock_merge(clock, &graph->nodes.items[after[i]]);
}

void graph_order_end(graph_order *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        list_free(&graph->nodes.items[i]);
    list_free(&graph->nodes);
    list_free(&graph->start);
}
