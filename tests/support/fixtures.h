/* Test helpers for arrays, counters, saved profiles, files and shell commands. What they create is released
 * when the test ends. */
#ifndef TESTS_SUPPORT_FIXTURES_H
#define TESTS_SUPPORT_FIXTURES_H

#include "support/values.h"

#include <jansson.h>

#define SHAPE(...) (int)COUNT_OF(((int64_t[]){__VA_ARGS__})), ((int64_t[]){__VA_ARGS__})
#define VECTOR(dtype, ...) \
    array_of(dtype, SHAPE(COUNT_OF(((double[]){__VA_ARGS__}))), (double[]){__VA_ARGS__})
#define VALUES(array, ...) \
    expect_values(__FILE__, __LINE__, array, COUNT_OF(((double[]){__VA_ARGS__})), (double[]){__VA_ARGS__})

ferry_array *kept(ferry_array *array);
ferry_array *zeros(ferry_dtype dtype, int ndim, const int64_t *shape);
ferry_array *array_of(ferry_dtype dtype, int ndim, const int64_t *shape, const double *values);
double *random_reals(int64_t count);
void *bytes_in(const ferry_array *array);
double *values_of(const ferry_array *array);
double item_of(const ferry_array *array);
void expect_values(const char *file, int line, const ferry_array *array, size_t count,
                   const double *expected);

/** Another stream of the test's context, or a context on a named backend. */
ferry_context *another_stream(void);
ferry_context *context_on(const char *backend);

uint64_t allocations(void);

enum { ALL_KINDS = 31, ALL_COPIES = ALL_KINDS & ~FERRY_WAIT };
ferry_counter *counter(void);
ferry_transfer_row row_at(const ferry_counter *counted, size_t index);
/** The text that ferry_counter_report or ferry_profile_print writes. */
char *report_of(const ferry_counter *counted);
char *profile_text(ferry_output output);

json_t *parse_json(const char *text);
json_t *load_json(const char *path);
json_t *profile_now(void);
/** The row whose path, joined by "/", is `path`, or NULL. */
json_t *region_row(json_t *profile, const char *path);
/** The first transfer row of this kind whose path, joined by "/", is `path`, or NULL. */
json_t *transfer_row(json_t *profile, const char *kind, const char *path);
/** The number of the first line of `file` that matches the grep pattern `part`. `file` is relative to the top
 *  of the source tree. */
int line_with(const char *file, const char *part);
bool is_built(const char *program);
double number_in(json_t *object, const char *key);
const char *string_in(json_t *object, const char *key);
/** The call count of the region at `path`, or 0 if the profile has no such row. */
double calls_of(json_t *profile, const char *path);

void write_file(const char *path, const char *contents);
char *read_file(const char *path);

typedef struct {
    int status; /* the exit status, or 128 plus the number of the signal that ended the command */
    char *out, *err;
} outcome;

/** Run a shell command, in which `ferry` is the built command and $SELF this program. */
outcome shell(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
#define SUCCEEDS(...) succeeded(__FILE__, __LINE__, shell(__VA_ARGS__))
outcome succeeded(const char *file, int line, outcome result);

/** Build name.c, in the test's folder, against this build of Ferry. `flags` may name another language. */
void build_program(const char *name, const char *flags, const char *source);

bool has_nvrtc(void);

int occurrences(const char *text, const char *part);
size_t widest_line(const char *text);

double seconds(void);
/** Stay busy for at least this long. */
void spin(double duration);

#endif
