/* Tests transfer counters: which calls make a ledger entry, the entry's call site and region, overlapping
 * counters, and the text and JSON reports. */
#include "support/fixtures.h"

#include <pthread.h>

TEST("one call is one entry, and operations, scalars and empty copies are none")
{
    ferry_array *a = zeros(FERRY_F64, SHAPE(4)), *b = zeros(FERRY_F64, SHAPE(4)),
                *sum = zeros(FERRY_F64, 0, NULL);
    ferry_counter *counted = counter();
    OK(ferry_fill(a, 2));
    OK(ferry_axpy(b, 3, a));
    OK(ferry_sum(sum, b));
    OK(ferry_to_host(NULL, zeros(FERRY_F64, SHAPE(0)), 0));
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    EQUAL(item_of(sum), 24);
    OK(ferry_to_device(a, (double[]){1, 2, 3, 4}, 32));
    OK(ferry_copy(b, a));
    OK(ferry_sync(ctx));
    OK(ferry_sync(ctx));
    static const uint64_t counts[2][5] = {{1, 1, 1, 0, 2}, {0, 0, 0, 3, 0}},
                          bytes[2][5] = {{32, 8, 32, 0, 0}, {0, 0, 0, 72, 0}};
    for (int i = 0; i < 5; i++) {
        EQUAL(ferry_counter_count(counted, 1U << i), counts[on_backend("host")][i]);
        EQUAL(ferry_counter_bytes(counted, 1U << i), bytes[on_backend("host")][i]);
    }
}

enum { TAIL_CALL_LINE = __LINE__ + 3 };
static __attribute__((noinline)) ferry_status upload_last(ferry_array **out)
{
    return ferry_from_host(out, ctx, FERRY_F64, 2, (int64_t[]){1, 2}, (double[]){3, 4});
}

TEST("the site of a tail call with compound literals is the user's line, inside regions that are off")
{
    ferry_counter *counted = counter();
    ferry_array *array;
    FERRY_REGION("step", "app");
    FERRY_REGION("load", "app");
    OK(upload_last(&array));
    VALUES(kept(array), 3, 4);
    ferry_transfer_row row = row_at(counted, 0);
    CHECK(strcmp(row.site.file, __FILE__) == 0 && strcmp(row.site.function, "upload_last") == 0);
    CHECK(row.site.line == TAIL_CALL_LINE && strcmp(row.region, "load") == 0);
    CHECK(row.kind == kind_here(FERRY_TO_DEVICE) && row.reason == FERRY_REASON_USER && row.bytes == 16);
    CONTAINS(report_of(counted), "step/load");
    CONTAINS(report_of(counted), format("counter.c:%d\n", TAIL_CALL_LINE));
}

TEST("a site's strings are copied, so a binding may reuse its buffer")
{
    ferry_array *array = zeros(FERRY_F64, 0, NULL);
    ferry_counter *counted = counter();
    char file[] = "a.py";
    double value;
    for (int i = 0; i < 1000; i++) {
        file[0] = (char)('a' + i % 2);
        OK(ferry_item_at(ferry_site_of(file, "f", 1), &value, array));
    }
    file[0] = 'x';
    EQUAL(ferry_counter_rows(counted), 2);
    CHECK(strcmp(row_at(counted, 0).site.file, "a.py") == 0 && row_at(counted, 1).count == 500);
    FAILS(FERRY_ERR_ARGUMENT, "no row 2", ferry_counter_row(&(ferry_transfer_row){.size = 8}, counted, 2));
}

TEST("the report puts the largest first, and on the host backend points to sim")
{
    ferry_array *small = zeros(FERRY_U8, SHAPE(8)), *large = zeros(FERRY_U8, SHAPE(1536));
    ferry_counter *counted = counter();
    CONTAINS(report_of(counted), "Transfers: none");
    OK(ferry_to_device(small, scratch(8), 8));
    OK(ferry_to_device(large, scratch(1536), 1536));
    const char *report = strstr(report_of(counted), "waited");
    CHECK(strstr(report, "1.50 KiB") < strstr(report, " 8 B") && strstr(report, "1.50 KiB"));
    EQUAL(occurrences(report, "FERRY_BACKEND=sim shows them"), on_backend("host"));
}

static void *download_elsewhere(void *array)
{
    double value;
    return ferry_item(&value, array) == FERRY_OK ? array : NULL;
}

TEST("counters overlap, stop and reset, and one can keep to its thread")
{
    ferry_array *array = zeros(FERRY_F64, 0, NULL);
    ferry_counter *all = counter(), *own;
    item_of(array);
    OK(ferry_count_transfers_with(
        &own, &(ferry_counter_options){sizeof(ferry_counter_options), .this_thread = true}));
    item_of(array);
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, download_elsewhere, array) == 0 &&
          pthread_join(thread, &result) == 0 && result);
    ferry_counter_stop(all);
    item_of(array);
    CHECK(ferry_counter_count(all, ALL_KINDS) == 3 && ferry_counter_count(own, ALL_KINDS) == 2);
    ferry_counter_reset(own);
    CHECK(ferry_counter_count(own, ALL_KINDS) == 0 && ferry_counter_rows(own) == 0);
    item_of(array);
    EQUAL(ferry_counter_bytes(own, ALL_KINDS), 8);
    ferry_counter_free(own);
    FAILS(FERRY_ERR_ARGUMENT, "size field is 0",
          ferry_count_transfers_with(&own, &(ferry_counter_options){0}));
    FAILS(FERRY_ERR_ARGUMENT, "size field is 8",
          ferry_count_transfers_with(&own, &(ferry_counter_options){.size = 8}));
}

TEST("a counter's rows can be written as JSON")
{
    ferry_array *array = zeros(FERRY_I32, 0, NULL);
    ferry_counter *counted = counter();
    FERRY_REGION("as json", "app");
    item_of(array);
    item_of(array);
    FILE *file = fopen("counter.json", "w");
    OK(ferry_counter_json(counted, file));
    CHECK(fclose(file) == 0);
    json_t *row = json_array_get(json_object_get(load_json("counter.json"), "transfers"), 0);
    CHECK(number_in(row, "count") == 2 && number_in(row, "bytes") == 8);
    CONTAINS(string_in(row, "kind"), on_backend("host") ? "host_copy" : "to_host");
    CONTAINS(string_in(row, "function"), "item_of");
    CONTAINS(json_string_value(json_array_get(json_object_get(row, "path"), 0)), "as json");
}
