/* Tests ferry_empty and the context's pool of idle memory. */
#include "support/fixtures.h"

static ferry_array *empty(int64_t length)
{
    ferry_array *array;
    OK(ferry_empty(&array, ctx, FERRY_F64, 1, &length));
    return array;
}

static uint64_t held_bytes(void)
{
    ferry_memory_usage usage = {.size = sizeof usage};
    OK(ferry_get_memory_usage(&usage, ctx));
    return usage.bytes;
}

TEST("a step with temporaries of many sizes soon allocates nothing, and no two live arrays share memory")
{
    enum { ARRAYS = 40 };
    int64_t lengths[ARRAYS];
    for (int i = 0; i < ARRAYS; i++)
        lengths[i] = 1 + random_below(INT64_C(1) << random_below(15));
    uint64_t before = 0, held = held_bytes();
    for (int step = 0; step < 12; step++) {
        before = allocations();
        ferry_array *live[4] = {0};
        for (int i = 0; i < ARRAYS + 4; i++) {
            if (live[i % 4])
                EQUAL(values_of(live[i % 4])[0], i - 4);
            ferry_release(live[i % 4]);
            if (i < ARRAYS)
                OK(ferry_fill(live[i % 4] = empty(lengths[i]), i));
        }
    }
    EQUAL(allocations(), before);
    CHECK(held_bytes() > held);
    ferry_trim_pool(ctx);
    EQUAL(held_bytes(), held);
}

TEST("memory that a view or a graph holds does not return to the pool")
{
    ferry_array *first = empty(100), *second = empty(100), *view, *total = zeros(FERRY_F64, 0, NULL);
    OK(ferry_fill(first, 1));
    OK(ferry_fill(second, 2));
    OK(ferry_select(&view, first, 0, 7));
    ferry_graph *graph;
    OK(ferry_capture_begin(ctx));
    OK(ferry_sum(total, second));
    OK(ferry_capture_end(&graph, ctx));
    ferry_release(first);
    ferry_release(second);
    OK(ferry_fill(kept(empty(100)), 9));
    ferry_status replayed = ferry_replay(graph);
    ferry_graph_free(graph);
    OK(replayed);
    EQUAL(item_of(kept(view)) + item_of(total), 201);
}
