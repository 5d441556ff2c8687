/* Tests the limits in docs/reference/limits.md: a size at the limit works, and one just past it fails. */
#include "support/profiles.h"

static char *repeated(char letter, size_t count)
{
    return memset(scratch(count + 1), letter, count);
}

TEST("a region's name may have 4,096 bytes and a tag 256, and both are saved whole")
{
    const char *name = repeated('n', 4096), *tag = repeated('t', 256);
    OK(ferry_enable_tags(tag));
    {
        FERRY_REGION(name, tag);
    }
    OK(ferry_profile_save("long.json"));
    CONTAINS(SUCCEEDS("ferry report --csv long.json").out, format("\"%s\",\"%s\",1,", name, tag));
    EQUAL(ferry_region_register(repeated('n', 4097), "app"), 0);
    CONTAINS(ferry_last_error(), "longer than 4096 bytes");
    EQUAL(ferry_region_register("short", repeated('t', 257)), 0);
    CONTAINS(ferry_last_error(), "longer than 256 bytes");
}

SCENARIO(registers_every_region)
{
    ferry_region last = 0;
    char name[16];
    for (ferry_region region = 1; region != 0; last = region ? region : last) {
        (void)snprintf(name, sizeof name, "%d", last);
        region = ferry_region_register(name, "app");
    }
    printf("%d: %s\n", last, ferry_last_error());
    ferry_region_begin(last);
    ferry_region_begin(0);
    OK(ferry_region_end(0));
    OK(ferry_region_end(last));
}

TEST("past 1,048,575 regions a handle is inert, and the last real one still counts")
{
    SKIP_UNLESS(on_backend("host"), "it needs no device, and runs once");
    outcome result = SUCCEEDS("ferry run --save all.json -- $SELF registers_every_region");
    CONTAINS(result.out, "1048575: there are already 1048575 regions");
    CONTAINS(result.err,
             "Regions are missing, because they could not be registered. The first: there are already");
    EQUAL(calls_of(load_json("all.json"), "1048574"), 1);
}

TEST("an array has up to 8 dimensions and 2^60 bytes")
{
    ferry_array *refused;
    EQUAL(ferry_array_size(zeros(FERRY_U8, SHAPE(2, 2, 2, 2, 2, 2, 2, 2))), 256);
    FAILS(FERRY_ERR_ARGUMENT, "0 to 8 dimensions",
          ferry_zeros(&refused, ctx, FERRY_U8, SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1)));
    EQUAL(ferry_zeros(&refused, ctx, FERRY_U8, SHAPE(INT64_C(1) << 60)), FERRY_ERR_MEMORY);
    EQUAL(ferry_zeros(&refused, ctx, FERRY_U8, SHAPE((INT64_C(1) << 60) + 1)), FERRY_ERR_ARGUMENT);
}

static ferry_status read_matrix(const char *comment, const char *sizes)
{
    write_file("a.mtx",
               format("%%%%MatrixMarket matrix coordinate real general\n%s\n%s\n1 1 5\n", comment, sizes));
    ferry_csr *matrix;
    ferry_status status = ferry_csr_read(&matrix, ctx, FERRY_F64, "a.mtx");
    ferry_csr_free(matrix);
    return status;
}

TEST("a matrix file has lines of up to 1 MiB, and cannot promise rows that it does not fill")
{
    OK(read_matrix(repeated('%', 1 << 20), "1 2147483647 1"));
    FAILS(FERRY_ERR_FORMAT, "a.mtx:2: the line is longer",
          read_matrix(repeated('%', (1 << 20) + 1), "1 1 1"));
    FAILS(FERRY_ERR_FORMAT, "2147483647", read_matrix("", "1 2147483648 1"));
    FAILS(FERRY_ERR_FORMAT, "a.mtx:3: ", read_matrix("", "16777217 1 1"));
}

TEST("a budget has up to 32 lines for a region")
{
    for (int lines = 32; lines <= 33; lines++) {
        outcome result =
            shell("{ printf 'ferry-budget 1\\nregion step\\n'; seq %d | sed 's/^/allow any each /'; } "
                  ">many.budget; ferry run --backend sim --budget many.budget -- $BUILD/examples/relax",
                  lines);
        EQUAL(result.status, lines == 32 ? 0 : 2);
        CONTAINS(result.err, lines == 32 ? "holds" : "many.budget:35: a section has at most 32");
    }
}

TEST("a profile of more than 1 GiB or 2^24 ranks is refused")
{
    CONTAINS(shell("truncate -s 1073741825 large.json; ferry report large.json").err, "is larger than 1");
    write_profile("job.json", "\"rank\": 16777215, \"ranks\": 16777216", NO_ROWS, NO_ROWS);
    SUCCEEDS("ferry report job.json");
    write_profile("job.json", "\"rank\": 0, \"ranks\": 16777217", NO_ROWS, NO_ROWS);
    CONTAINS(shell("ferry report job.json").err, "at most 16777216 ranks");
}

SCENARIO(dumps_long_names)
{
    open_context();
    ferry_array *x = zeros(FERRY_F64, SHAPE(1));
    OK(ferry_dump(repeated('d', 64), 0, x));
    FAILS(FERRY_ERR_ARGUMENT, "1 to 64 bytes", ferry_dump(repeated('d', 65), 0, x));
}

TEST("a dump's name has up to 64 bytes")
{
    EQUAL(shell("ferry run --dump long -- $SELF dumps_long_names").status, 3);
    EQUAL(occurrences(SUCCEEDS("ls long").out, ".npy\n"), 1);
}

SCENARIO(opens_every_context)
{
    open_context();
    static ferry_context *streams[4096];
    size_t count = 0;
    while (count < COUNT_OF(streams) && ferry_open_stream(&streams[count], ctx) == FERRY_OK)
        count++;
    printf("%zu more: %s\n", count, ferry_last_error());
    while (count > 0)
        ferry_close(streams[--count]);
    OK(ferry_sync(another_stream()));
}

TEST("a GPU has up to 4,096 contexts, and takes new ones once they close")
{
    SKIP_UNLESS(on_backend("cuda"), "only a GPU has this limit");
    CONTAINS(SUCCEEDS("$SELF opens_every_context").out, "4095 more: cuda:0 has 4096 contexts open");
}
