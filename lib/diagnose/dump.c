/* ferry_dump: writing arrays to .npy files (--dump), and comparing them with an earlier run's (--compare). */
#include "diagnose/dump.h"

#include "array/copy.h"
#include "array/npy.h"
#include "base/ascii.h"
#include "base/file.h"
#include "base/hash_map.h"
#include "base/job.h"
#include "base/line_reader.h"
#include "base/path_pattern.h"
#include "base/settings.h"
#include "base/versioned_struct.h"
#include "ledger/entry.h"
#include "ledger/outcome.h"
#include "region/stack.h"

#include <dirent.h>
#include <ferry/dump.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DUMP_NAME_BYTES = 64 };

/** One name in one step, which a program may dump more than once, as in each stage of Runge-Kutta. */
typedef struct {
    const char *name;
    int64_t step;
    uint64_t turn; /* how often it has been passed to ferry_dump, this time included */
} dump_key;

mutex dump_lock = MUTEX_INITIALIZER;
static bool is_on;
static struct {
    text dump, compare; /* absolute folders, or empty */
    comparison tolerances;
    HASH_MAP(dump_key) keys;
    uint64_t dumped, unwritten, compared, failed;
    bool is_from_settings;
} state;

static ferry_status find_folder(text *out, const char *given)
{
    SCOPED_TEXT(pattern);
    if (!given)
        return FERRY_OK;
    REQUIRE(*given, "the folder's name is empty");
    TRY(pattern_check(given));
    pattern_add_absolute(&pattern, given);
    if (has_other_ranks(job_position_get()) && !pattern_has(given, 'r') && !pattern_has(given, 'p'))
        text_add(&pattern, "/%%r");
    REQUIRE_MEMORY(!pattern.failed);
    return path_expand(out, text_string(&pattern));
}

static ferry_status check_apart(const text *dump, const text *compare)
{
    const char *to = text_string(dump), *with = text_string(compare);
    REQUIRE(!*to || (strcmp(to, with) != 0 && !file_is_same(to, with)),
            "dumping into %s would overwrite what is to be compared", to);
    return FERRY_OK;
}

ferry_status ferry_configure_dumps(const ferry_dump_options *given)
{
    ferry_dump_options options;
    comparison tolerances;
    SCOPED_TEXT(dump);
    SCOPED_TEXT(compare);
    TRY(versioned_struct_read(&options, sizeof options, given));
    TRY(comparison_start(&tolerances, options.rtol, options.atol));
    TRY(find_folder(&dump, options.dump));
    TRY(find_folder(&compare, options.compare));
    TRY(check_apart(&dump, &compare));
    LOCKED(&dump_lock);
    text_free(&state.dump);
    text_free(&state.compare);
    HASH_MAP_FREE(&state.keys);
    state = (__typeof__(state)){.dump = dump, .compare = compare, .tolerances = tolerances};
    dump = compare = (text){0};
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
    TRY(outcome_join(CHECK_DUMPS));
    TRY(ferry_configure_dumps(&options));
    state.is_from_settings = true;
    return FERRY_OK;
}

/* Only dumps that the settings asked for decide the exit status. A program that calls ferry_configure_dumps
 * judges the statuses itself. */
static void tell_run(journal_mark mark)
{
    if (state.is_from_settings)
        outcome_mark(mark);
}

static bool same_key(const void *item, const void *key)
{
    const dump_key *a = item, *b = key;
    return a->step == b->step && strcmp(a->name, b->name) == 0;
}

static ferry_status count_turn(dump_key *key)
{
    uint64_t hash = hash_string((uint64_t)key->step, key->name);
    dump_key *known = HASH_MAP_FIND(&state.keys, hash, same_key, key);
    if (!known) {
        known = HASH_MAP_ADD(&state.keys, hash, 0);
        REQUIRE_MEMORY(known);
        *known = (dump_key){.name = string_intern(key->name), .step = key->step};
    }
    key->turn = ++known->turn;
    return FERRY_OK;
}

/* Percent-encodes the name, so that each name has a file of its own directly inside the folder. */
static ferry_status file_of(text *path, const text *folder, dump_key key)
{
    const unsigned char *name = (const unsigned char *)key.name;
    text_clear(path);
    text_add(path, "%s/", text_string(folder));
    for (const unsigned char *c = name; *c; c++)
        text_add(path, ascii_is_alphanumeric(*c) || *c == '_' || (*c == '-' && c != name) ? "%c" : "%%%02X",
                 *c);
    text_add(path, ".%06" PRId64, key.step);
    if (key.turn > 1)
        text_add(path, ".%" PRIu64, key.turn);
    text_add(path, ".npy");
    REQUIRE_MEMORY(!path->failed);
    return FERRY_OK;
}

static ferry_status write_values(dump_key key, const host_values *values)
{
    SCOPED_TEXT(path);
    TRY(folder_create(text_string(&state.dump), 0777));
    TRY(check_apart(&state.dump, &state.compare)); /* again, now that the folder exists */
    TRY(file_of(&path, &state.dump, key));
    TRY(npy_write(text_string(&path), values));
    state.dumped++;
    return FERRY_OK;
}

/* A later turn without a file of its own is compared with the step's one file, as release 0.1 wrote it. */
static ferry_status find_reference(text *path, dump_key key)
{
    TRY(file_of(path, &state.compare, key));
    if (key.turn == 1 || access(text_string(path), F_OK) == 0)
        return FERRY_OK;
    return file_of(path, &state.compare, (dump_key){.name = key.name, .step = key.step, .turn = 1});
}

static ferry_status compare_with_file(dump_key key, const host_values *values)
{
    const char *name = key.name;
    SCOPED_TEXT(path);
    SCOPED(host_values_free) host_values dumped = {0};
    TRY(find_reference(&path, key));
    TRY(npy_read(&dumped, text_string(&path)));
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

static ferry_status compare(ferry_site site, dump_key key, const host_values *values)
{
    ferry_status status = compare_with_file(key, values);
    if (state.compared++ == 0)
        tell_run(MARK_COMPARED);
    if (status == FERRY_OK)
        return FERRY_OK;
    if (key.turn > 1)
        error_set("%s (dump %" PRIu64 " of that name in the step)", ferry_last_error(), key.turn);
    error_set("at step %" PRId64 ", %s", key.step, ferry_last_error());
    if (has_other_ranks(job_position_get()))
        error_set("on rank %" PRId64 " %s", job_position_get().rank, ferry_last_error());
    if (state.failed++ == 0) {
        print_message("%s: the first difference from the dump: %s", label_site(site_intern(site)).string,
                      ferry_last_error());
        tell_run(MARK_DUMP_FAILED);
    }
    return status;
}

ferry_status ferry_dump_at(ferry_site site, const char *name, int64_t step, const ferry_array *array)
{
    if (!__atomic_load_n(&is_on, __ATOMIC_RELAXED))
        return FERRY_OK;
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
    TRY(count_turn(&key));
    ferry_status status = state.dump.bytes.count > 0 ? write_values(key, &values) : FERRY_OK;
    if (status != FERRY_OK && state.unwritten++ == 0) {
        print_message("%s was not dumped: %s", name, ferry_last_error());
        tell_run(MARK_DUMP_FAILED);
    }
    TRY(status);
    return state.compare.bytes.count > 0 ? compare(site, key, &values) : FERRY_OK;
}

bool dumps_have_failed(void)
{
    LOCKED(&dump_lock);
    bool is_idle =
        state.compare.bytes.count > 0 && !outcome_is_marked(MARK_COMPARED) && !is_supervised(CHECK_DUMPS);
    return state.is_from_settings && (outcome_is_marked(MARK_DUMP_FAILED) || is_idle);
}

static uint64_t arrays_in(const text *folder)
{
    uint64_t count = 0;
    DIR *entries = opendir(text_string(folder));
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        count += word_is(strrchr(entry->d_name, '.'), ".npy");
    if (entries)
        (void)closedir(entries);
    return count;
}

void describe_dumps(text *out)
{
    if (!__atomic_load_n(&is_on, __ATOMIC_RELAXED))
        return;
    LOCKED(&dump_lock);
    SCOPED_TEXT(line);
    if (state.dumped + state.unwritten + state.compared == 0)
        text_add(&line, "nothing was dumped or compared: the program passed no array to ferry_dump");
    else if (state.compared == 0)
        text_add(&line, "dumped %" PRIu64 " array%s into %s", state.dumped, plural(state.dumped),
                 text_string(&state.dump));
    else
        text_add(&line, "%" PRIu64 " of %" PRIu64 " arrays agree with %s", state.compared - state.failed,
                 state.compared, text_string(&state.compare));
    uint64_t there = state.compared ? arrays_in(&state.compare) : 0;
    if (there > state.compared)
        text_add(&line, "; %" PRIu64 " more there went uncompared", there - state.compared);
    text_add(out, "ferry: ");
    text_add_terminal(out, text_string(&line));
    text_add(out, "\n");
}
