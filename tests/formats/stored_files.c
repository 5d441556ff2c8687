/* Tests that the files which each release wrote still open. Each folder tests/samples/RELEASE has the files
 * of tests/samples/program.c, so the expected values follow from that program's source. */
#include "support/fixtures.h"

static const char *const releases[] = {"0.1", "0.2"};

static const char *sample(const char *release, const char *name)
{
    return format("%s/tests/samples/%s/%s", getenv("SOURCE"), release, name);
}

static void build_sample_program(const char *name, const char *flags)
{
    build_program(name, flags, read_file(format("%s/tests/samples/program.c", getenv("SOURCE"))));
}

TEST("each release's profile gives its regions, times, transfers and finding")
{
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        const char *path = sample(releases[i], "profile.json");
        json_t *stored = load_json(path), *step = region_row(stored, "step");
        const char *regions = SUCCEEDS("ferry report --csv '%s'", path).out;
        EQUAL(occurrences(regions, "\n"), 1 + json_array_size(json_object_get(stored, "regions")));
        CONTAINS(regions, format("\"step\",\"app\",10,%.0f,%.0f,%.0f,", number_in(step, "total_ns"),
                                 number_in(step, "self_ns"), number_in(step, "device_ns")));
        const char *transfers = SUCCEEDS("ferry report --csv --show transfers '%s'", path).out;
        EQUAL(occurrences(transfers, "\n"), 3);
        CONTAINS(transfers, "\"step\",to_host,user,10,80,");
        CONTAINS(transfers, "\"\",to_device,user,1,48,");
        CONTAINS(SUCCEEDS("ferry report '%s'", path).out, "program.c:19: A download in every step");
    }
}

TEST("each release's budget holds for its program, and fails one more download")
{
    SKIP_UNLESS(!on_backend("host"), "a budget needs a device");
    build_sample_program("program", "");
    build_sample_program("worse", "-DEXTRA_DOWNLOAD");
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        const char *path = sample(releases[i], "step.budget");
        CONTAINS(SUCCEEDS("ferry run -o none --budget '%s' -- ./program", path).err, "holds");
        outcome worse = shell("ferry run -o none --budget '%s' -- ./worse", path);
        EQUAL(worse.status, 3);
        CONTAINS(worse.err, "worse.c:21");
    }
}

TEST("each release's trace merges with every event, at its time")
{
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        const char *path = sample(releases[i], "run.trace");
        SUCCEEDS("ferry merge '%s' -o merged.trace", path);
        json_t *stored = load_json(path), *merged = load_json("merged.trace");
        EQUAL(json_array_size(merged), json_array_size(stored));
        int steps = 0;
        for (size_t k = 0; k < json_array_size(stored); k++) {
            json_t *before = json_array_get(stored, k), *after = json_array_get(merged, k);
            CHECK(strcmp(string_in(after, "name"), string_in(before, "name")) == 0);
            if (strcmp(string_in(before, "ph"), "X") != 0)
                continue;
            EQUAL(number_in(after, "ts"), number_in(before, "ts"));
            EQUAL(number_in(after, "dur"), number_in(before, "dur"));
            steps += strcmp(string_in(after, "name"), "step") == 0;
        }
        EQUAL(steps, 10);
    }
}

TEST("each release's dump loads with its values, and a run of its program agrees with it")
{
    build_sample_program("program", "");
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        ferry_array *field;
        OK(ferry_load(&field, ctx, sample(releases[i], "dump/field.000010.npy")));
        VALUES(kept(field), 10.5, 9, 12, 13, 14, 1e10 + 10);
        CONTAINS(SUCCEEDS("ferry run -o none --compare '%s' -- ./program", sample(releases[i], "dump")).err,
                 "1 of 1 array");
    }
}

TEST("a checkpoint of release 0.2 fills an array of its type and shape")
{
    ferry_array *field = zeros(FERRY_F64, SHAPE(2, 3));
    OK(ferry_load_into(field, sample("0.2", "checkpoint.npy")));
    VALUES(field, 10.5, 9, 12, 13, 14, 1e10 + 10);
}
