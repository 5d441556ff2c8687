/* ferry_dump: writing arrays to .npy files (--dump), and comparing them with an earlier run's (--compare). */
#include "array/dump.h"

#include "array/copy.h"
#include "array/npy.h"
#include "base/ascii.h"
#include "base/dump_folder.h"
#include "base/file.h"
#include "base/hash_map.h"
#include "base/job.h"
#include "base/path_pattern.h"
#include "base/settings.h"
#include "base/versioned_struct.h"
#include "profile/check/dump_verdict.h"
#include "profile/ledger/check_journals.h"
#include "profile/ledger/entry.h"
#include "profile/region/stack.h"

#include <ferry/dump.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DUMP_NAME_BYTES = 64 };

/** One name in one step, which a program may dump more than once, as in each stage of Runge-Kutta. */
typedef struct {
    const char *name;
    int64_t step;
    uint64_t occurrence; /* how often it has been passed to ferry_dump, this time included */
    pid_t thread;        /* that passed it first */
} dump_key;

/** A folder that the user named, and this process's part of it. */
typedef struct {
    dump_folder own;    /* its path is absolute, or empty if none was named */
    dump_folder around; /* the one that was named, if each rank has a folder inside it */
} folder_pair;

mutex dump_lock = MUTEX_INITIALIZER;
static bool is_on;
static struct {
    folder_pair dump, compare;
    comparison tolerances;
    HASH_MAP(dump_key) keys;
    uint64_t dumped, compared, differing;
    pid_t configured_by;
    bool is_from_settings, has_read_reference, has_failed;
} state;

static void folder_pair_free(folder_pair *folders)
{
    dump_folder_free(&folders->own);
    dump_folder_free(&folders->around);
}

static const char *path_of(const folder_pair *folders)
{
    return text_string(&folders->own.path);
}

static ferry_status find_folders(folder_pair *out, const char *given)
{
    if (!given)
        return FERRY_OK;
    REQUIRE(*given, "the folder's name is empty");
    TRY(pattern_check(given));
    bool is_inside;
    TRY(folder_expand(&out->own.path, &is_inside, given));
    if (is_inside)
        text_add_bytes(&out->around.path, path_of(out), (size_t)(strrchr(path_of(out), '/') - path_of(out)));
    REQUIRE_MEMORY(!out->around.path.failed);
    return FERRY_OK;
}

static ferry_status check_apart(const folder_pair *dump, const folder_pair *compare)
{
    REQUIRE(!*path_of(dump) || !*path_of(compare) || !file_is_same(path_of(dump), path_of(compare)),
            "dumping into %s would overwrite what is to be compared", path_of(dump));
    return FERRY_OK;
}

ferry_status ferry_configure_dumps(const ferry_dump_options *given)
{
    ferry_dump_options options;
    comparison tolerances;
    SCOPED(folder_pair_free) folder_pair dump = {0}, compare = {0};
    TRY(versioned_struct_read(&options, sizeof options, given));
    TRY(comparison_start(&tolerances, options.rtol, options.atol));
    TRY(find_folders(&dump, options.dump));
    TRY(find_folders(&compare, options.compare));
    TRY(check_apart(&dump, &compare));
    LOCKED(&dump_lock);
    folder_pair_free(&state.dump);
    folder_pair_free(&state.compare);
    hash_map_free(&state.keys);
    state = (__typeof__(state)){
        .dump = dump, .compare = compare, .tolerances = tolerances, .configured_by = getpid()};
    dump = compare = (folder_pair){0};
    __atomic_store_n(&is_on, options.dump || options.compare, __ATOMIC_RELAXED);
    return FERRY_OK;
}

static ferry_status read_tolerance(double *out, setting_id id)
{
    REQUIRE(!setting_text(id) || parse_number(out, setting_text(id)) == FERRY_OK, "%s: %s",
            settings[id].variable, ferry_last_error());
    return FERRY_OK;
}

ferry_status dumps_start(void)
{
    ferry_dump_options options = {
        .size = sizeof options, .dump = setting_text(SETTING_DUMP), .compare = setting_text(SETTING_COMPARE)};
    if (!options.dump && !options.compare)
        return FERRY_OK;
    TRY(read_tolerance(&options.rtol, SETTING_RTOL));
    TRY(read_tolerance(&options.atol, SETTING_ATOL));
    TRY(ferry_configure_dumps(&options));
    state.is_from_settings = true;
    if (options.compare)
        journal_add_text(check_journal(CHECK_DUMPS), RECORD_REFERENCE, path_of(&state.compare));
    return FERRY_OK;
}

/* Only dumps that the settings asked for decide the exit status. A program that calls ferry_configure_dumps
 * judges the statuses itself. */
static void mark_outcome(journal_mark mark)
{
    if (state.is_from_settings)
        checks_mark(mark);
}

static bool same_key(const void *item, const void *key)
{
    const dump_key *a = item, *b = key;
    return a->step == b->step && strcmp(a->name, b->name) == 0;
}

static ferry_status count_occurrence(dump_key *key)
{
    uint64_t hash = hash_string((uint64_t)key->step, key->name);
    dump_key *known = HASH_MAP_FIND(&state.keys, hash, same_key, key);
    if (!known) {
        known = HASH_MAP_ADD(&state.keys, hash, 0);
        REQUIRE_MEMORY(known);
        *known = (dump_key){.name = string_intern(key->name), .step = key->step, .thread = gettid()};
    }
    REQUIRE(known->thread == gettid(),
            "another thread or process has dumped %s at step %" PRId64
            ", and their order may change from run to run: give each its own names",
            key->name, key->step);
    key->occurrence = ++known->occurrence;
    return FERRY_OK;
}

/* Percent-encodes the name, so that each name has a file of its own directly inside the folder. */
static ferry_status file_name_of(text *out, dump_key key)
{
    const unsigned char *name = (const unsigned char *)key.name;
    for (const unsigned char *c = name; *c; c++)
        text_add(out, ascii_is_alphanumeric(*c) || *c == '_' || (*c == '-' && c != name) ? "%c" : "%%%02X",
                 *c);
    text_add(out, ".%06" PRId64, key.step);
    if (key.occurrence > 1)
        text_add(out, ".%" PRIu64, key.occurrence);
    text_add(out, ".npy");
    REQUIRE_MEMORY(!out->failed);
    return FERRY_OK;
}

static ferry_status write_array(const char *path, const void *values)
{
    return npy_write(path, values);
}

/* Before the first dump. The folder around the ranks' gets an index too, which names their job. */
static ferry_status start_dumping(void)
{
    TRY(folder_create(path_of(&state.dump), 0777));
    TRY(check_apart(&state.dump, &state.compare)); /* again, now that the folder exists */
    if (state.dump.around.path.bytes.count == 0)
        return FERRY_OK;
    char run[sizeof(job_name) + 32];
    (void)snprintf(run, sizeof run, "[%s] of %" PRId64 " ranks", job_name_get().string,
                   job_position_get().size);
    return dump_folder_claim(&state.dump.around,
                             &(dump_session){.run = run, .removes_earlier = state.is_from_settings});
}

/* Under --dump, a run is all the processes that share its journal. A program that configures dumps itself may
 * occurrence them off and on again, or start over, which shows in its first dump after that. */
static ferry_status write_values(const char *file, const host_values *values)
{
    char run[sizeof(job_name) + 32];
    const journal *shared = state.is_from_settings ? check_journal(CHECK_DUMPS) : NULL;
    if (shared)
        (void)snprintf(run, sizeof run, "%d-%" PRIx64, (int)shared->judge, shared->created_ns);
    else
        (void)snprintf(run, sizeof run, "[%s]", job_name_get().string);
    dump_session session = {.run = run,
                            .removes_earlier = state.is_from_settings,
                            .may_start_again =
                                !shared && state.dumped == 0 && state.configured_by == getpid()};
    if (state.dumped == 0)
        TRY(start_dumping());
    TRY(dump_folder_add(&state.dump.own, &session, file, write_array, values));
    state.dumped++;
    mark_outcome(MARK_DUMPED);
    return FERRY_OK;
}

static ferry_status read_reference(void)
{
    bool is_inside = state.compare.around.path.bytes.count > 0;
    TRY(dump_folder_read(&state.compare.own));
    if (is_inside)
        TRY(dump_folder_read(&state.compare.around));
    if (has_other_ranks(job_position_get()))
        TRY(dump_folder_check_job(&state.compare.own, is_inside ? &state.compare.around : NULL));
    state.has_read_reference = true;
    return FERRY_OK;
}

static ferry_status find_reference(text *path, const char *file)
{
    if (!state.has_read_reference)
        TRY(read_reference());
    text_add(path, "%s/%s", path_of(&state.compare), file);
    REQUIRE_MEMORY(!path->failed);
    const dump_file *known = dump_folder_find(&state.compare.own, file);
    REQUIRE_OR(FERRY_ERR_IO, !known || !known->is_earlier,
               "%s was there before the last run that dumped into its folder, and is no part of that dump",
               text_string(path));
    return FERRY_OK;
}

static ferry_status compare_with_file(const char *name, const char *file, const host_values *values)
{
    SCOPED_TEXT(path);
    SCOPED(host_values_free) host_values dumped = {0};
    TRY(find_reference(&path, file));
    TRY(npy_read(&dumped, text_string(&path), &values->layout));
    bool same_type = values->layout.dtype == dumped.layout.dtype ||
                     (!is_integer(values->layout.dtype) &&
                      dtype_kind_of(values->layout.dtype) == dtype_kind_of(dumped.layout.dtype));
    REQUIRE_OR(FERRY_ERR_MISMATCH, same_type && arrays_same_shape(&values->layout, &dumped.layout),
               "%s is %s, but was dumped as %s", name, label_array(&values->layout).string,
               label_array(&dumped.layout).string);
    comparison found = state.tolerances;
    compare_values(&found, name, values, &dumped);
    SCOPED_TEXT(what);
    comparison_print(&what, &found);
    REQUIRE_OR(FERRY_ERR_MISMATCH, found.differing == 0, "%s", text_string(&what));
    return FERRY_OK;
}

static ferry_status compare(ferry_site site, dump_key key, const char *file, const host_values *values)
{
    ferry_status status = compare_with_file(key.name, file, values);
    state.compared++;
    if (state.is_from_settings)
        dumps_note_compared(check_journal(CHECK_DUMPS), path_of(&state.compare), file);
    if (status == FERRY_OK)
        return FERRY_OK;
    if (key.occurrence > 1)
        error_set("%s (dump %" PRIu64 " of that name in the step)", ferry_last_error(), key.occurrence);
    error_set("at step %" PRId64 ", %s", key.step, ferry_last_error());
    if (has_other_ranks(job_position_get()))
        error_set("on rank %" PRId64 " %s", job_position_get().rank, ferry_last_error());
    if (state.differing++ == 0)
        print_message("%s: the first difference from the dump: %s", label_site(site_intern(site)).string,
                      ferry_last_error());
    state.has_failed = true;
    return status;
}

static ferry_status dump(ferry_site site, const char *name, int64_t step, const ferry_array *array)
{
    REQUIRE(array, "the array is NULL");
    REQUIRE(name && *name && strlen(name) <= MAX_DUMP_NAME_BYTES, "a dump needs a name of 1 to %d bytes",
            MAX_DUMP_NAME_BYTES);
    REQUIRE(step >= 0, "the step is %" PRId64, step);
    static built_in_region region = {.name = "ferry.sync.dump", .tag = "ferry.sync"};
    IN_REGION(built_in_handle(&region));
    ferry_array live = array_uncounted(array);
    if (array->count)
        TRY(array_live_rows(&live.shape[0], site, REASON_PROFILER, array));
    SCOPED(host_values_free) host_values values = {0};
    TRY(host_values_take(&values, site, &live));
    LOCKED(&dump_lock);
    dump_key key = {.name = name, .step = step};
    TRY(count_occurrence(&key));
    SCOPED_TEXT(file);
    TRY(file_name_of(&file, key));
    if (*path_of(&state.dump))
        TRY(write_values(text_string(&file), &values));
    return *path_of(&state.compare) ? compare(site, key, text_string(&file), &values) : FERRY_OK;
}

ferry_status ferry_dump_at(ferry_site site, const char *name, int64_t step, const ferry_array *array)
{
    if (!__atomic_load_n(&is_on, __ATOMIC_RELAXED))
        return FERRY_OK;
    ferry_status status = dump(site, name, step, array);
    if (status == FERRY_OK)
        return FERRY_OK;
    LOCKED(&dump_lock);
    if (!state.has_failed)
        print_message("%s: a dump failed: %s", label_site(site_intern(site)).string, ferry_last_error());
    state.has_failed = true;
    mark_outcome(MARK_DUMP_FAILED);
    return status;
}

void describe_dumps(text *out)
{
    if (!__atomic_load_n(&is_on, __ATOMIC_RELAXED))
        return;
    LOCKED(&dump_lock);
    SCOPED_TEXT(line);
    if (state.dumped + state.compared == 0 && !state.has_failed)
        text_add(&line, "nothing was dumped or compared: the program passed no array to ferry_dump");
    else if (!*path_of(&state.compare))
        text_add(&line, "dumped %" PRIu64 " array%s into %s", state.dumped, plural(state.dumped),
                 path_of(&state.dump));
    else
        text_add(&line, "%" PRIu64 " of %" PRIu64 " arrays agree with %s", state.compared - state.differing,
                 state.compared, path_of(&state.compare));
    text_add_line(out, "ferry: %s", text_string(&line));
}
