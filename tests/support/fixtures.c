/* Test helpers for arrays, counters, saved profiles, files and shell commands. What they create is released
 * when the test ends. */
#include "support/fixtures.h"

#include <stdarg.h>
#include <sys/wait.h>
#include <time.h>

static void release_array(void *array)
{
    ferry_release(array);
}

ferry_array *kept(ferry_array *array)
{
    return until_end(array, release_array);
}

ferry_array *zeros(ferry_dtype dtype, int ndim, const int64_t *shape)
{
    ferry_array *array;
    OK(ferry_zeros(&array, ctx, dtype, ndim, shape));
    return kept(array);
}

ferry_array *array_of(ferry_dtype dtype, int ndim, const int64_t *shape, const double *values)
{
    int64_t count = 1;
    for (int d = 0; d < ndim; d++)
        count *= shape[d];
    void *data = scratch((size_t)count * bytes_of(dtype));
    for (int64_t i = 0; i < count; i++)
        set_element(dtype, data, i, values[i]);
    ferry_array *array;
    OK(ferry_from_host(&array, ctx, dtype, ndim, shape, data));
    return kept(array);
}

double *random_reals(int64_t count)
{
    double *values = scratch((size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = random_real();
    return values;
}

void *bytes_in(const ferry_array *array)
{
    void *data = scratch(ferry_array_bytes(array));
    OK(ferry_to_host(data, array, ferry_array_bytes(array)));
    return data;
}

double *values_of(const ferry_array *array)
{
    const void *data = bytes_in(array);
    double *values = scratch((size_t)ferry_array_size(array) * sizeof *values);
    for (int64_t i = 0, size = ferry_array_size(array); i < size; i++)
        values[i] = (double)element_at(ferry_array_dtype(array), data, i);
    return values;
}

double item_of(const ferry_array *array)
{
    double value;
    OK(ferry_item(&value, array));
    return value;
}

void expect_values(const char *file, int line, const ferry_array *array, size_t count, const double *expected)
{
    harness_near(file, line, "the size", (double)ferry_array_size(array), (double)count, 0);
    const void *data = bytes_in(array);
    for (size_t i = 0; i < count; i++) {
        exact actual = element_at(ferry_array_dtype(array), data, (int64_t)i);
        if (actual != expected[i])
            harness_near(file, line, format("element %zu", i), actual, expected[i], 0);
    }
}

static void close_context(void *context)
{
    ferry_close(context);
}

ferry_context *another_stream(void)
{
    ferry_context *stream;
    OK(ferry_open_stream(&stream, ctx));
    return until_end(stream, close_context);
}

ferry_context *context_on(const char *backend)
{
    ferry_context *other;
    OK(ferry_open(&other, backend));
    return until_end(other, close_context);
}

uint64_t allocations(void)
{
    ferry_memory_usage usage = {.size = sizeof usage};
    OK(ferry_get_memory_usage(&usage, ctx));
    return usage.allocations;
}

static void free_counter(void *counted)
{
    ferry_counter_free(counted);
}

ferry_counter *counter(void)
{
    ferry_counter *counted;
    OK(ferry_count_transfers(&counted));
    return until_end(counted, free_counter);
}

ferry_transfer_row row_at(const ferry_counter *counted, size_t index)
{
    ferry_transfer_row row = {.size = sizeof row};
    OK(ferry_counter_row(&row, counted, index));
    return row;
}

static FILE *create(const char *path)
{
    FILE *file = fopen(path, "w");
    CHECK(file);
    return file;
}

char *report_of(const ferry_counter *counted)
{
    FILE *file = create("report.txt");
    OK(ferry_counter_report(counted, file));
    CHECK(fclose(file) == 0);
    return read_file("report.txt");
}

char *profile_text(ferry_output output)
{
    FILE *file = create("report.txt");
    OK(ferry_profile_print(file, output));
    CHECK(fclose(file) == 0);
    return read_file("report.txt");
}

static void free_json(void *value)
{
    json_decref(value);
}

json_t *parse_json(const char *text)
{
    json_error_t error;
    json_t *value = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    EXPECT(value, "not JSON (%s): %s", error.text, text);
    return until_end(value, free_json);
}

json_t *load_json(const char *path)
{
    return parse_json(read_file(path));
}

json_t *profile_now(void)
{
    OK(ferry_profile_save("now.json"));
    return load_json("now.json");
}

static bool path_is(json_t *names, const char *path)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if ((i > 0 && *path++ != '/') || strncmp(path, name, strlen(name)) != 0)
            return false;
        path += strlen(name);
    }
    return !*path;
}

json_t *region_row(json_t *profile, const char *path)
{
    json_t *rows = json_object_get(profile, "regions");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (path_is(json_object_get(json_array_get(rows, i), "path"), path))
            return json_array_get(rows, i);
    return NULL;
}

json_t *transfer_row(json_t *profile, const char *kind, const char *path)
{
    json_t *rows = json_object_get(profile, "transfers");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (strcmp(string_in(json_array_get(rows, i), "kind"), kind) == 0 &&
            path_is(json_object_get(json_array_get(rows, i), "path"), path))
            return json_array_get(rows, i);
    return NULL;
}

int line_with(const char *file, const char *part)
{
    return (int)strtol(SUCCEEDS("grep -n '%s' \"$SOURCE/%s\"", part, file).out, NULL, 10);
}

bool is_built(const char *program)
{
    return shell("test -x \"$BUILD/%s\"", program).status == 0;
}

double number_in(json_t *object, const char *key)
{
    EXPECT(json_is_number(json_object_get(object, key)), "there is no number \"%s\"", key);
    return json_number_value(json_object_get(object, key));
}

const char *string_in(json_t *object, const char *key)
{
    EXPECT(json_is_string(json_object_get(object, key)), "there is no string \"%s\"", key);
    return json_string_value(json_object_get(object, key));
}

double calls_of(json_t *profile, const char *path)
{
    return region_row(profile, path) ? number_in(region_row(profile, path), "calls") : 0;
}

void write_file(const char *path, const char *contents)
{
    FILE *file = create(path);
    CHECK(fputs(contents, file) >= 0 && fclose(file) == 0);
}

char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    EXPECT(file, "cannot open %s", path);
    CHECK(fseek(file, 0, SEEK_END) == 0);
    size_t size = (size_t)ftell(file);
    char *contents = scratch(size);
    rewind(file);
    CHECK(fread(contents, 1, size, file) == size && fclose(file) == 0);
    return contents;
}

outcome shell(const char *pattern, ...)
{
    char command[4096];
    va_list arguments;
    va_start(arguments, pattern);
    (void)vsnprintf(command, sizeof command, pattern, arguments);
    va_end(arguments);
    (void)remove("err.txt"); /* so that a late message about the previous command stays out of the new one */
    // NOLINTNEXTLINE(cert-env33-c): the commands are the tests' own
    int status =
        system(format("ulimit -c 0; PATH=\"$BUILD:$PATH\"; { %s\n} >out.txt 2>err.txt </dev/null", command));
    return (outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file("out.txt"),
                     read_file("err.txt")};
}

outcome succeeded(const char *file, int line, outcome result)
{
    if (result.status != 0)
        harness_fail(file, line, "the command ended with %d:\n%s%s", result.status, result.out, result.err);
    return result;
}

void build_program(const char *name, const char *flags, const char *source)
{
    write_file(format("%s.c", name), source);
    SUCCEEDS("$CC $CFLAGS -Wall -Wextra -Werror -I\"$SOURCE/include\" %s %s.c -o %s -L\"$BUILD/.libs\" "
             "-Wl,-rpath,\"$BUILD/.libs\" -lferry -lm -lstdc++",
             flags, name, name);
}

bool has_nvrtc(void)
{
    return strstr(SUCCEEDS("ferry info | grep NVRTC").out, ", libnvrtc") != NULL;
}

int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

size_t widest_line(const char *text)
{
    size_t widest = 0;
    for (size_t width; *text; text += width + (text[width] != '\0')) {
        width = strcspn(text, "\n");
        widest = width > widest ? width : widest;
    }
    return widest;
}

double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void spin(double duration)
{
    for (double end = seconds() + duration; seconds() < end;)
        continue;
}
