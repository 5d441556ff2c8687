/* The saved profile's JSON, checked and turned into a snapshot. docs/profile-format.md describes it. */
#include "read.h"

#ifdef HAVE_JANSSON

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

#define REQUIRE_FORMAT(condition, ...) REQUIRE_OR(FERRY_ERR_FORMAT, condition, __VA_ARGS__)

typedef enum { OPTIONAL, REQUIRED } presence;

/** A key whose value is a whole number. One that is absent or null leaves its place alone. */
typedef struct {
    const char *key;
    uint64_t *place;
    presence needed;
} figure;

static ferry_status read_figures(const json_t *object, const figure *figures, size_t count)
{
    for (const figure *each = figures; each < figures + count; each++) {
        const json_t *value = json_object_get(object, each->key);
        REQUIRE_FORMAT(value || each->needed == OPTIONAL, "\"%s\" is missing", each->key);
        if (!value || json_is_null(value))
            continue;
        double number = json_number_value(value);
        REQUIRE_FORMAT(json_is_number(value) && number >= 0 && number <= 0x1p64,
                       "\"%s\" is not a number from 0 to 2^64", each->key);
        *each->place = number < 0x1p64 ? (uint64_t)number : TOO_LARGE;
    }
    return FERRY_OK;
}

#define READ_FIGURES(object, ...) \
    read_figures(object, (const figure[]){__VA_ARGS__}, COUNT_OF(((const figure[]){__VA_ARGS__})))

static const char *string_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool is_true(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static ferry_status read_path(const region_path **out, saved_paths *table, const json_t *row)
{
    const json_t *names = json_object_get(row, "path");
    REQUIRE_FORMAT(json_is_array(names) && json_array_size(names) <= MAX_NESTING,
                   "\"path\" is not a list of up to %d names", MAX_NESTING);
    *out = NULL;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        REQUIRE_FORMAT(name && *name, "a name in \"path\" is empty, or no string");
        TRY(saved_paths_extend(out, table, name));
    }
    return FERRY_OK;
}

static ferry_status read_site(const ferry_site **out, const json_t *row)
{
    uint64_t line = 0;
    TRY(READ_FIGURES(row, {"line", &line}));
    REQUIRE_FORMAT(line <= INT32_MAX, "\"line\" is too large");
    *out = string_at(row, "file") ? site_intern((ferry_site){.file = string_at(row, "file"),
                                                             .function = string_at(row, "function"),
                                                             .line = (int)line})
                                  : NULL;
    return FERRY_OK;
}

static ferry_status read_region(profile_snapshot *out, saved_paths *table, const json_t *object)
{
    region_row row = {.threads = 1};
    uint64_t deviation = 0;
    TRY(read_path(&row.path, table, object));
    REQUIRE_FORMAT(row.path && string_at(object, "tag"), "its \"%s\" is missing or empty",
                   row.path ? "tag" : "path");
    row.tag = string_intern(string_at(object, "tag"));
    TRY(read_site(&row.site, object));
    TRY(READ_FIGURES(object, {"calls", &row.calls, REQUIRED}, {"total_ns", &row.total_ns, REQUIRED},
                     {"self_ns", &row.self_ns, REQUIRED}, {"threads", &row.threads},
                     {"thread_min_ns", &row.thread_min_ns}, {"thread_max_ns", &row.thread_max_ns},
                     {"unfinished", &row.unfinished}, {"first_call_ns", &row.first_ns},
                     {"call_stddev_ns", &deviation}, {"peak_bytes", &row.peak_bytes}));
    for (int sum = 0; sum < SUM_COUNT; sum++)
        TRY(READ_FIGURES(object, {sum_names[sum], &row.sums[sum]}));
    row.variance = (double)deviation * (double)deviation * (double)row.calls;
    REQUIRE_MEMORY(LIST_ADD(&out->regions, row));
    return FERRY_OK;
}

static ferry_status read_transfer(profile_snapshot *out, saved_paths *table, const json_t *object)
{
    const char *kind = string_at(object, "kind"), *reason = string_at(object, "reason");
    ledger_entry row = {.kind = kind ? kind_named(kind) : 0,
                        .reason = reason ? reason_named(reason) : FERRY_REASON_USER,
                        .may_block = is_true(object, "may_block"),
                        .pageable = is_true(object, "pageable")};
    REQUIRE_FORMAT(row.kind, "its \"kind\" is not one of %s", KIND_WORDS);
    REQUIRE_FORMAT(row.reason, "its \"reason\" is not one of %s", REASON_WORDS);
    TRY(read_path(&row.path, table, object));
    TRY(read_site(&row.site, object));
    REQUIRE_FORMAT(row.site, "\"file\" is missing");
    TRY(READ_FIGURES(object, {"count", &row.count, REQUIRED}, {"bytes", &row.bytes, REQUIRED},
                     {"waited_ns", &row.waited}));
    REQUIRE_MEMORY(LIST_ADD(&out->transfers.rows, row));
    return FERRY_OK;
}

static ferry_status read_activity(profile_snapshot *out, saved_paths *table, const json_t *object)
{
    (void)table;
    const char *kind = string_at(object, "kind");
    activity_total total = {.kind = ACTIVITY_KERNEL};
    while (kind && total.kind < ACTIVITY_KINDS && strcmp(kind, activity_kind_names[total.kind]) != 0)
        total.kind++;
    REQUIRE_FORMAT(kind && total.kind < ACTIVITY_KINDS && string_at(object, "name"),
                   "it needs a known \"kind\" and a \"name\"");
    total.name = string_intern(string_at(object, "name"));
    TRY(READ_FIGURES(object, {"count", &total.count, REQUIRED}, {"total_ns", &total.total_ns, REQUIRED},
                     {"min_ns", &total.min_ns}, {"max_ns", &total.max_ns}));
    REQUIRE_MEMORY(LIST_ADD(&out->activities.totals, total));
    return FERRY_OK;
}

static ferry_status read_rows(profile_snapshot *out, saved_paths *table, const json_t *root, const char *key,
                              presence needed,
                              ferry_status (*read_row)(profile_snapshot *, saved_paths *, const json_t *))
{
    const json_t *rows = json_object_get(root, key);
    REQUIRE_FORMAT(json_is_array(rows) || (!rows && needed == OPTIONAL), "it has no list of \"%s\"", key);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        ferry_status status = read_row(out, table, json_array_get(rows, i));
        REQUIRE_OR(status, status == FERRY_OK, "in row %zu of \"%s\", %s", i + 1, key, ferry_last_error());
    }
    return FERRY_OK;
}

static void read_lines(text *out, const json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (json_is_string(json_array_get(lines, i))) {
            text_add_terminal(out, json_string_value(json_array_get(lines, i)));
            text_add(out, "\n");
        }
}

static ferry_status read_root(profile_snapshot *out, saved_paths *table, const json_t *root)
{
    const char *format = string_at(root, "format"), *device = string_at(root, "device");
    REQUIRE_FORMAT(format && strcmp(format, "ferry-profile") == 0, "it is not a Ferry profile%s",
                   json_is_array(root) ? "; a trace opens in ui.perfetto.dev" : "");
    uint64_t version = 0, rank = UINT64_MAX, ranks = 0;
    TRY(READ_FIGURES(root, {"version", &version, REQUIRED}));
    REQUIRE_FORMAT(version == FORMAT_VERSION,
                   "it is a profile of version %" PRIu64 ", and this Ferry reads version %d", version,
                   FORMAT_VERSION);
    TRY(READ_FIGURES(root, {"wall_ns", &out->wall_ns}, {"rank", &rank}, {"ranks", &ranks},
                     {"peak_bytes_per_second", &out->copy_rate}));
    TRY(READ_FIGURES(json_object_get(root, "events"), {"kept", &out->events.kept},
                     {"dropped", &out->events.dropped}));
    REQUIRE_FORMAT(ranks <= INT32_MAX && (rank <= INT32_MAX || rank == UINT64_MAX),
                   "its \"rank\" or \"ranks\" is too large");
    if (rank != UINT64_MAX)
        out->place = (job_position){.rank = (int64_t)rank, .size = ranks ? (int64_t)ranks : -1};
    escape_for_terminal(out->device, sizeof out->device, device ? device : "");
    out->on_device = is_true(root, "on_device");
    out->regions_wait = is_true(root, "regions_wait");
    read_lines(&out->placement, json_object_get(root, "placement"));
    read_lines(&out->notes, json_object_get(root, "notes"));
    TRY(read_rows(out, table, root, "regions", REQUIRED, read_region));
    TRY(read_rows(out, table, root, "transfers", REQUIRED, read_transfer));
    return read_rows(out, table, root, "activities", OPTIONAL, read_activity);
}

ferry_status profile_parse(profile_snapshot *out, saved_paths *table, const char *json, size_t length)
{
    *out = (profile_snapshot){.ranks = 1};
    while (length > 0 && json[length - 1] == '\x1A') /* the end-of-file mark of old editors */
        length--;
    json_error_t error;
    json_t *root = json_loadb(json, length, JSON_DECODE_INT_AS_REAL, &error); /* its integers end at 2^63 */
    REQUIRE_FORMAT(root, "it is damaged, or not JSON: line %d: %s", error.line, error.text);
    ferry_status status = read_root(out, table, root);
    json_decref(root);
    return status;
}

#else

ferry_status profile_parse(profile_snapshot *out, saved_paths *table, const char *json, size_t length)
{
    (void)out, (void)table, (void)json, (void)length;
    return FAIL(FERRY_ERR_UNAVAILABLE, "Ferry was built without Jansson (libjansson-dev)");
}

#endif
