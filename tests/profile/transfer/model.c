/* Tests random sequences of API calls against a simple model, written here, of the ledger, the guards and a
 * host/device mirror. */
#include "support/fixtures.h"

enum { N = 6, BYTES = 8 * N, KINDS = 5, MAX_DEPTH = 4 };

typedef struct {
    uint64_t counts[KINDS], bytes[KINDS];
    ferry_kinds forbidden[MAX_DEPTH + 1];
    int guards;
    bool host_stale, device_stale;
} model;

/* Check the status of a call that makes one transfer of `kind` (none if `kind` is 0), and update the model.
 * Returns whether the guards allowed the call. */
static bool expect(model *m, ferry_status status, ferry_kinds kind, uint64_t bytes)
{
    if (on_backend("host"))
        kind = kind & ALL_COPIES ? FERRY_HOST_COPY : 0;
    EQUAL(status, kind & m->forbidden[m->guards] ? FERRY_ERR_FORBIDDEN : FERRY_OK);
    if (kind && status == FERRY_OK) {
        m->counts[__builtin_ctz(kind)]++;
        m->bytes[__builtin_ctz(kind)] += bytes;
    }
    return status == FERRY_OK;
}

static void change_guards(model *m)
{
    if (m->guards == MAX_DEPTH || (m->guards > 0 && random_below(3))) {
        OK(ferry_guard_pop());
        m->guards--;
        return;
    }
    ferry_kinds kinds = 1 + (ferry_kinds)random_below(ALL_KINDS), before = m->forbidden[m->guards];
    bool forbids = random_below(2);
    OK(ferry_guard_push(kinds, forbids ? FERRY_GUARD_FORBID : FERRY_GUARD_ALLOW));
    m->forbidden[++m->guards] = forbids ? before | kinds : before & ~kinds;
}

static void use_mirror(model *m, ferry_mirror *mirror)
{
    bool on_host = random_below(2), *here = on_host ? &m->host_stale : &m->device_stale;
    ferry_access access = (ferry_access)(1 + random_below(3));
    ferry_kinds kind = on_host ? FERRY_TO_HOST : FERRY_TO_DEVICE;
    ferry_status status =
        on_host ? ferry_mirror_host(NULL, mirror, access) : ferry_mirror_device(NULL, mirror, access);
    if (!expect(m, status, *here && access != FERRY_OVERWRITE ? kind : 0, BYTES))
        return;
    *here = false;
    *(on_host ? &m->device_stale : &m->host_stale) |= access != FERRY_READ;
}

TEST("random sequences of calls write the ledger that a model predicts")
{
    ferry_array *a = zeros(FERRY_F64, SHAPE(N)), *wide = zeros(FERRY_F64, SHAPE(2L * N)),
                *one = zeros(FERRY_F64, 0, NULL), *view;
    OK(ferry_wrap(&view, ctx, FERRY_F64, SHAPE(N), (int64_t[]){2}, ferry_array_data(wide)));
    ferry_array *arrays[] = {a, kept(view)};
    double host[N] = {0};
    void *raw, *pinned;
    ferry_mirror *mirror;
    ferry_graph *graph;
    OK(ferry_malloc(&raw, ctx, BYTES));
    OK(ferry_malloc_pinned(&pinned, ctx, BYTES));
    OK(ferry_mirror_create(&mirror, ctx, FERRY_F64, SHAPE(N), NULL));
    OK(ferry_capture_begin(ctx));
    OK(ferry_copy(a, view));
    OK(ferry_capture_end(&graph, ctx));

    model m = {0};
    ferry_counter *counted = counter();
    for (int step = 0; step < 2000; step++) {
        ferry_array *x = arrays[random_below(2)], *y = arrays[random_below(2)];
        size_t bytes = (size_t)random_below(3) * 8;
        switch (random_below(13)) {
        case 0: expect(&m, ferry_to_host(host, x, BYTES), FERRY_TO_HOST, BYTES); break;
        case 1: expect(&m, ferry_to_device(x, host, BYTES), FERRY_TO_DEVICE, BYTES); break;
        case 2: expect(&m, ferry_copy(x, y), FERRY_DEVICE_COPY, BYTES); break;
        case 3: expect(&m, ferry_item(host, one), FERRY_TO_HOST, 8); break;
        case 4: expect(&m, ferry_sync(ctx), FERRY_WAIT, 0); break;
        case 5: expect(&m, ferry_axpy(x, 0.5, y), 0, 0); break;
        case 6: expect(&m, ferry_memcpy(raw, host, bytes, ctx), bytes ? FERRY_TO_DEVICE : 0, bytes); break;
        case 7:
            expect(&m, ferry_memcpy_async(pinned, raw, bytes, ctx), bytes ? FERRY_TO_HOST : 0, bytes);
            break;
        case 8: expect(&m, ferry_to_host_async(pinned, x, BYTES, ctx), FERRY_TO_HOST, BYTES); break;
        case 9: expect(&m, ferry_memset(raw, step, bytes, ctx), 0, 0); break;
        case 10: expect(&m, ferry_replay(graph), FERRY_DEVICE_COPY, BYTES); break;
        case 11: use_mirror(&m, mirror); break;
        default: change_guards(&m);
        }
        for (int k = 0; k < KINDS; k++)
            EXPECT(ferry_counter_count(counted, 1U << k) == m.counts[k] &&
                       ferry_counter_bytes(counted, 1U << k) == m.bytes[k],
                   "kind %d differs after step %d", 1 << k, step);
    }
    CHECK(ferry_counter_rows(counted) <= 11);
    OK(ferry_guard_push(ALL_KINDS, FERRY_GUARD_ALLOW));
    ferry_graph_free(graph);
    ferry_mirror_free(mirror);
    OK(ferry_free(raw));
    OK(ferry_free(pinned));
}
