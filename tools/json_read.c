/* The saved profile's JSON, checked and turned into a snapshot, a row at a time.
 * docs/reference/profile-format.md describes it. A new list needs a function that reads one row, and a place
 * in `lists`. */
#include "read.h"

#ifdef HAVE_JANSSON

#include "json_stream.h"

#include <inttypes.h>
#include <string.h>

enum { FORMAT_VERSION = 1, MAX_PROFILE_BYTES = 1 << 30 };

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

static ferry_status read_entry(transfer_rows *out, saved_paths *table, const json_t *object, ferry_kinds kind)
{
    const char *reason = string_at(object, "reason");
    ledger_entry row = {.kind = kind,
                        .reason = reason ? reason_named(reason) : FERRY_REASON_USER,
                        .may_block = is_true(object, "may_block"),
                        .pageable = is_true(object, "pageable")};
    REQUIRE_FORMAT(row.kind, "its \"kind\" is not one of %s", KIND_WORDS);
    REQUIRE_FORMAT(row.reason, "its \"reason\" is not one of %s", REASON_WORDS);
    TRY(read_path(&row.path, table, object));
    TRY(read_site(&row.site, object));
    REQUIRE_FORMAT(row.site, "\"file\" is missing");
    TRY(READ_FIGURES(object, {"count", &row.count, REQUIRED}, {"bytes", &row.bytes, REQUIRED},
                     {"waited_ns", &row.waited_ns}));
#define READ_FACT(fact) TRY(READ_FIGURES(object, {#fact, &row.facts.fact}));
    TRANSFER_FACTS(READ_FACT)
    REQUIRE_MEMORY(LIST_ADD(out, row));
    return FERRY_OK;
}

static ferry_kinds kind_of(const json_t *transfer)
{
    return string_at(transfer, "kind") ? kind_named(string_at(transfer, "kind")) : 0;
}

static ferry_status read_allocation(profile_snapshot *out, saved_paths *table, const json_t *object)
{
    return read_entry(&out->transfers.allocations, table, object, KIND_ALLOCATION);
}

static ferry_status read_transfer(profile_snapshot *out, saved_paths *table, const json_t *object)
{
    return read_entry(&out->transfers.rows, table, object, kind_of(object));
}

static ferry_status read_stack(profile_snapshot *out, saved_paths *table, const json_t *object)
{
    const json_t *frames = json_object_get(object, "callers");
    call_stack stack = {0};
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const ferry_site *frame;
        TRY(read_site(&frame, json_array_get(frames, i)));
        REQUIRE_FORMAT(frame, "a caller's \"file\" is missing");
        call_stack_add(&stack, frame, false);
    }
    REQUIRE_FORMAT(stack.count > 0, "it has no list of \"callers\"");
    transfer_rows *stacks = &out->transfers.stacks;
    TRY(read_entry(stacks, table, object, kind_of(object)));
    stacks->items[stacks->count - 1].callers = call_stack_intern(&stack);
    stacks->count -= !stacks->items[stacks->count - 1].callers; /* past MAX_CALL_STACKS */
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

static ferry_status read_error(profile_snapshot *out, saved_paths *table, const json_t *object)
{
    (void)table;
    const char *kind = string_at(object, "kind");
    program_error error = {.kind = 0, .message = string_at(object, "message")};
    while (kind && error.kind < PROGRAM_ERROR_KINDS &&
           strcmp(kind, program_error_kinds[error.kind].name) != 0)
        error.kind++;
    REQUIRE_FORMAT(kind && error.kind < PROGRAM_ERROR_KINDS && error.message,
                   "it needs a known \"kind\" and a \"message\"");
    TRY(read_site(&error.site, object));
    TRY(read_site(&error.other_site, json_object_get(object, "other")));
    program_error *kept = program_errors_add(&out->errors, &error);
    if (kept) { /* "races" may have come first, which has no lines */
        kept->site = error.site;
        kept->other_site = error.other_site;
    }
    return FERRY_OK;
}

/* Release 0.2 saved only the message of a race. */
static ferry_status read_race(profile_snapshot *out, saved_paths *table, const json_t *line)
{
    (void)table;
    if (json_is_string(line))
        (void)program_errors_add(
            &out->errors, &(program_error){.kind = PROGRAM_ERROR_RACE, .message = json_string_value(line)});
    return FERRY_OK;
}

static ferry_status read_wait(profile_snapshot *out, saved_paths *table, const json_t *object)
{
    (void)table;
    const char *name = string_at(object, "verdict"), *why = string_at(object, "why");
    wait_verdict verdict = {.why = why ? why : ""};
    while (name && verdict.use < WAIT_USES && strcmp(name, wait_use_names[verdict.use]) != 0)
        verdict.use++;
    TRY(read_site(&verdict.site, object));
    TRY(read_site(&verdict.caller, json_object_get(object, "caller")));
    REQUIRE_FORMAT(name && verdict.use < WAIT_USES && verdict.site,
                   "it needs a known \"verdict\" and a \"file\"");
    TRY(READ_FIGURES(object, {"count", &verdict.count, REQUIRED}));
    REQUIRE_MEMORY(wait_verdicts_add(&out->waits, &verdict));
    return FERRY_OK;
}

/** A list at the top of a profile. One that is not here is skipped. */
typedef struct {
    const char *key;
    ferry_status (*read_row)(profile_snapshot *out, saved_paths *table, const json_t *row);
    presence needed;
    size_t
        lines_offset; /* without `read_row`, the rows are strings: the place of their text in the snapshot */
} known_list;

static const known_list lists[] = {
    {.key = "regions", .read_row = read_region, .needed = REQUIRED},
    {.key = "transfers", .read_row = read_transfer, .needed = REQUIRED},
    {.key = "activities", .read_row = read_activity},
    {.key = "placement", .lines_offset = offsetof(profile_snapshot, placement)},
    {.key = "notes", .lines_offset = offsetof(profile_snapshot, notes)},
    {.key = "unseen", .lines_offset = offsetof(profile_snapshot, unseen)},
    {.key = "errors", .read_row = read_error},
    {.key = "races", .read_row = read_race},
    {.key = "waits", .read_row = read_wait},
    {.key = "allocations", .read_row = read_allocation},
    {.key = "stacks", .read_row = read_stack},
};

typedef struct {
    profile_snapshot *out;
    saved_paths *table;
    json_stream stream;
    json_t *root; /* the profile, with its lists left empty */
    /* A wrong row is reported last: the keys come in any order, and one that follows may show that the file
     * is of another format or version. */
    ferry_status row_status;
    text row_error;
} reader;

static void reader_free(reader *in)
{
    json_stream_close(&in->stream);
    json_decref(in->root);
    text_free(&in->row_error);
}

static ferry_status read_list(reader *in, const char *key)
{
    const known_list *list = NULL;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        list = strcmp(key, lists[i].key) == 0 ? &lists[i] : list;
    REQUIRE_FORMAT(!list || !json_object_get(in->root, key), "it has \"%s\" twice", key);
    for (size_t number = 1;; number++) {
        bool has_row;
        json_auto_t *row = NULL;
        TRY(json_stream_next(&has_row, &in->stream, ']'));
        if (!has_row)
            return FERRY_OK;
        TRY(json_stream_value(&row, &in->stream));
        if (!list || in->row_status != FERRY_OK)
            continue;
        if (list->read_row)
            in->row_status = list->read_row(in->out, in->table, row);
        else if (json_is_string(row))
            text_add_line((text *)((char *)in->out + list->lines_offset), "%s", json_string_value(row));
        if (in->row_status != FERRY_OK)
            text_add(&in->row_error, "in row %zu of \"%s\", %s", number, key, ferry_last_error());
    }
}

static ferry_status read_member(reader *in)
{
    json_auto_t *key = NULL, *value = NULL;
    bool is_list;
    TRY(json_stream_key(&key, &in->stream));
    TRY(json_stream_enter(&is_list, &in->stream, '['));
    TRY(is_list ? read_list(in, json_string_value(key)) : json_stream_value(&value, &in->stream));
    REQUIRE_MEMORY(json_object_set_new(in->root, json_string_value(key),
                                       is_list ? json_array() : json_incref(value)) == 0);
    return FERRY_OK;
}

static ferry_status read_members(reader *in)
{
    bool is_list, is_object;
    TRY(json_stream_enter(&is_list, &in->stream, '['));
    REQUIRE_FORMAT(!is_list, "it is not a Ferry profile; a trace opens in ui.perfetto.dev");
    TRY(json_stream_enter(&is_object, &in->stream, '{'));
    if (!is_object)
        return json_stream_value(&in->root, &in->stream);
    REQUIRE_MEMORY(in->root = json_object());
    for (bool has_member;;) {
        TRY(json_stream_next(&has_member, &in->stream, '}'));
        if (!has_member)
            return json_stream_end(&in->stream);
        TRY(read_member(in));
    }
}

static ferry_status read_step(step_summary *out, const json_t *step)
{
    TRY(READ_FIGURES(step, {"count", &out->steps}));
    out->name = string_at(step, "name") ? string_intern(string_at(step, "name")) : NULL;
    return read_site(&out->site, step);
}

static ferry_status read_root(profile_snapshot *out, const json_t *root)
{
    const char *format = string_at(root, "format"), *device = string_at(root, "device");
    REQUIRE_FORMAT(format && strcmp(format, "ferry-profile") == 0, "it is not a Ferry profile");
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
    out->on_sim = is_true(root, "on_sim");
    out->has_aware_mpi = is_true(root, "has_aware_mpi");
    out->transfers.has_steps = is_true(root, "has_steps");
    out->transfers.has_lost_times = is_true(root, "has_lost_times");
    TRY(read_step(&out->transfers.step, json_object_get(root, "step")));
    out->regions_wait = is_true(root, "regions_wait");
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *rows = json_object_get(root, lists[i].key);
        REQUIRE_FORMAT(json_is_array(rows) || ((!rows || json_is_null(rows)) && lists[i].needed == OPTIONAL),
                       "it has no list of \"%s\"", lists[i].key);
    }
    return origin_read(&out->source, root);
}

/* Release 0.2 saved a device fault only as a line of "unseen". */
static void convert_device_fault(profile_snapshot *out)
{
    const char *line = strstr(text_string(&out->unseen), DEVICE_FAULT_TEXT);
    if (!line)
        return;
    SCOPED_TEXT(message);
    text_add_bytes(&message, line, strcspn(line, "\n"));
    program_error fault = {.kind = PROGRAM_ERROR_DEVICE_FAULT, .message = text_string(&message)};
    (void)program_errors_add(&out->errors, &fault);
}

static ferry_status read_profile(reader *in)
{
    TRY(read_members(in));
    TRY(read_root(in->out, in->root));
    REQUIRE_OR(in->row_status, in->row_status == FERRY_OK, "%s", text_string(&in->row_error));
    convert_device_fault(in->out);
    return FERRY_OK;
}

ferry_status profile_parse(profile_snapshot *out, saved_paths *table, const char *path)
{
    *out = (profile_snapshot){.ranks = 1};
    SCOPED(reader_free) reader in = {.out = out, .table = table};
    TRY(json_stream_open(&in.stream, path, MAX_PROFILE_BYTES));
    ferry_status status = read_profile(&in);
    REQUIRE_OR(status, status == FERRY_OK, "cannot read %s: %s", path, ferry_last_error());
    return FERRY_OK;
}

#else

ferry_status profile_parse(profile_snapshot *out, saved_paths *table, const char *path)
{
    (void)out, (void)table, (void)path;
    return FAIL(FERRY_ERR_UNAVAILABLE, "Ferry was built without Jansson (libjansson-dev)");
}

#endif
