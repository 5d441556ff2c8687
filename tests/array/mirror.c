/* Tests that a mirror follows writes which the program did not announce, and that sim finds a stale pointer.
 */
#include "support/fixtures.h"

static void free_mirror(void *mirror)
{
    ferry_mirror_free(mirror);
}

static void free_graph(void *graph)
{
    ferry_graph_free(graph);
}

TEST("a mirror's host side follows a graph's replays, and a graph refuses a stale device side")
{
    ferry_mirror *mirror;
    ferry_array *array;
    ferry_graph *graph;
    double *host;
    OK(ferry_mirror_create(&mirror, ctx, FERRY_F64, SHAPE(1), NULL));
    OK(ferry_mirror_device(&array, until_end(mirror, free_mirror), FERRY_READ));
    OK(ferry_capture_begin(ctx));
    OK(ferry_binary_scalar(array, FERRY_ADD, array, 1));
    OK(ferry_capture_end(&graph, ctx));
    until_end(graph, free_graph);
    for (int step = 1; step <= 3; step++) {
        OK(ferry_replay(graph));
        OK(ferry_mirror_host((void **)&host, mirror, FERRY_READ));
        EQUAL(host[0], step);
    }
    OK(ferry_mirror_host((void **)&host, mirror, FERRY_READ_WRITE));
    const char *place = format("its host side was asked for at %s:%d", __FILE__, __LINE__ - 1);
    host[0] = 10;
    FAILS(FERRY_ERR_ARGUMENT, place, ferry_replay(graph));
    FAILS(FERRY_ERR_ARGUMENT, place, ferry_to_host(&(double){0}, array, sizeof(double)));
    OK(ferry_mirror_device(NULL, mirror, FERRY_READ));
    ferry_counter *counted = counter();
    CHECK(ferry_array_data(array)); /* for reading, so the host's side stays valid */
    OK(ferry_mirror_host(NULL, mirror, FERRY_READ));
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    OK(ferry_replay(graph));
    VALUES(array, 11);
}

/* MISTAKE names what the host does wrong, and BUFFER whose memory it uses. */
SCENARIO(mirror_mistake)
{
    enum { COUNT = 4096 };
    const char *mistake = getenv("MISTAKE"), *buffer = getenv("BUFFER");
    double on_stack[COUNT] = {0};
    volatile double *host = NULL;
    CHECK(mistake && buffer);
    if (strcmp(buffer, "own") != 0)
        host = strcmp(buffer, "stack") == 0 ? on_stack : scratch(sizeof on_stack);
    ferry_mirror *mirror;
    ferry_array *array;
    open_context();
    OK(ferry_mirror_create(&mirror, ctx, FERRY_F64, SHAPE(COUNT), (void *)host));
    for (int step = 0; step < 3; step++) {
        OK(ferry_mirror_host((void **)&host, mirror, FERRY_READ_WRITE));
        host[0] += 1;
        OK(ferry_mirror_device(&array, mirror, FERRY_READ));
        CHECK(host[COUNT / 2] == step);
        if (strcmp(mistake, "write") == 0)
            host[COUNT / 2 + 1] += 1; /* the write */
        OK(ferry_binary_scalar(array, FERRY_ADD, array, 1));
        if (strcmp(mistake, "read") == 0)
            printf("%g\n", host[COUNT / 2]); /* the read */
    }
    ferry_mirror_free(mirror);
}

TEST("sim names the line that uses a mirror's host pointer without asking again, and fails a check on it")
{
    SKIP_UNLESS(on_backend("sim"), "only sim sees the host's accesses");
    const char *file = "tests/array/mirror.c", *buffers[] = {"own", "heap", "stack"};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        const char *run = format("BUFFER=%s ferry run --fail-on-race -- $SELF mirror_mistake", buffers[i]);
        LACKS(SUCCEEDS("MISTAKE=none %s", run).err, "mirror's host");
        outcome written = shell("MISTAKE=write %s", run);
        EQUAL(written.status, 3);
        CONTAINS(written.err, "writes a mirror's host side");
        if (i == 2)
            continue;
        CONTAINS(written.err, format("%s:%d writes", file, line_with(file, "the write")));
        CONTAINS(shell("MISTAKE=read %s", run).err,
                 format("%s:%d uses a mirror's host side", file, line_with(file, "the read")));
    }
}
