/* `ferry merge`: the traces of a job's ranks as one, on the calendar's clock. Ferry writes a trace with an
 * event to a line, so only one event is in memory at a time. */
#include "command.h"
#include "same_job.h"

#include "base/line_reader.h"
#include "base/output.h"
#include "profile/report/trace_format.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { FLAG_OUTPUT, FLAG_FORCE };

static const setting flags[] = {
    [FLAG_OUTPUT] = {.flag = "output",
                     .placeholder = "FILE",
                     .help = "write there, and not to stdout",
                     .type = VALUE_PATH,
                     .letter = 'o'},
    [FLAG_FORCE] = FORCE_FLAG,
};

#ifdef HAVE_JANSSON

#include <jansson.h>

/* The event on a line. NULL for the closing bracket, and for a line that a killed run cut short. */
static json_t *parse_event(const char *line)
{
    return json_loads(line + (*line == '['), JSON_DISABLE_EOF_CHECK, NULL);
}

/** What a trace's first event says. */
typedef struct {
    uint64_t epoch_ns;
    file_origin source;
} trace_head;

static ferry_status read_head(trace_head *out, const char *path)
{
    SCOPED(lines_close) line_reader file = {0};
    char *line;
    TRY(lines_open(&file, path));
    TRY(lines_next(&line, &file));
    bool has_one_event = line && *line && line[strlen(line) - 1] != ']'; /* not all, as after `jq -c` */
    json_auto_t *head = has_one_event ? parse_event(line) : NULL;
    const char *epoch;
    int version;
    REQUIRE_OR(FERRY_ERR_FORMAT,
               json_unpack(head, "{s:{s:i,s:s}}", "args", TRACE_VERSION_KEY, &version, TRACE_EPOCH_KEY,
                           &epoch) == 0 &&
                   version == 1,
               "%s is not one process's trace as this Ferry writes it%s", path,
               line && strstr(line, "ferry-profile") ? "; `ferry report` merges profiles" : "");
    REQUIRE_OR(FERRY_ERR_FORMAT,
               parse_amount(&out->epoch_ns, epoch, false) == FERRY_OK &&
                   origin_read(&out->source, json_object_get(head, "args")) == FERRY_OK,
               "cannot read %s: %s", path, ferry_last_error());
    return FERRY_OK;
}

/* Process ids and the ids of flow arrows can collide between machines, so both are numbered anew. */
static bool renumber(json_t *item, json_int_t process, uint64_t shift_ns)
{
    json_t *time = json_object_get(item, "ts"), *id = json_object_get(item, "id"),
           *args = json_object_get(item, "args");
    (void)json_integer_set(json_object_get(item, "pid"), process);
    uint64_t new_id = (uint64_t)json_integer_value(id) + ((uint64_t)process << 32);
    (void)json_integer_set(id, (json_int_t)new_id);
    (void)json_real_set(time, json_number_value(time) + (double)shift_ns / 1000);
    if (json_object_del(args, TRACE_VERSION_KEY) != 0) /* the result is no longer one process's trace */
        return true;
    return json_object_set(args, "own_epoch_ns", json_object_get(args, TRACE_EPOCH_KEY)) == 0 &&
           json_object_del(args, TRACE_EPOCH_KEY) == 0;
}

static ferry_status copy_events(FILE *to, const char *path, int process, uint64_t shift_ns)
{
    enum { DIGITS = 15 }; /* microseconds to three decimals, over eleven days */
    SCOPED(lines_close) line_reader file = {0};
    TRY(lines_open(&file, path));
    uint64_t cut_line = 0; /* only the last line of a trace may be no event */
    for (char *line;;) {
        TRY(lines_next(&line, &file));
        if (!line)
            return FERRY_OK;
        json_auto_t *item = parse_event(line);
        if (!json_is_object(item)) {
            cut_line = cut_line || !*line ? cut_line : file.number;
            continue;
        }
        REQUIRE_OR(FERRY_ERR_FORMAT, !cut_line, "%s is damaged: line %" PRIu64 " is not one whole event",
                   path, cut_line);
        REQUIRE_MEMORY(renumber(item, process, shift_ns));
        REQUIRE_OR(FERRY_ERR_IO,
                   fputs(process == 1 && file.number == 1 ? "[" : ",\n", to) >= 0 &&
                       json_dumpf(item, to, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS)) ==
                           0,
                   "cannot write: %s", strerror(errno));
    }
}

typedef struct {
    const arguments *given;
    uint64_t earliest_ns;
} trace_list;

static ferry_status copy_all(FILE *to, const void *list)
{
    const trace_list *traces = list;
    const arguments *given = traces->given;
    for (int i = 0; i < given->operand_count; i++) {
        trace_head head;
        TRY(read_head(&head, given->operands[i]));
        TRY(copy_events(to, given->operands[i], i + 1, head.epoch_ns - traces->earliest_ns));
    }
    REQUIRE_OR(FERRY_ERR_IO, fputs("\n]\n", to) >= 0 && fflush(to) == 0, "cannot write: %s", strerror(errno));
    return FERRY_OK;
}

static ferry_status merge(int *status, const arguments *given)
{
    *status = EXIT_SUCCESS;
    REQUIRE(given->operand_count > 0, "name the traces, which `ferry run --trace FILE` writes");
    const char *path = argument_text(given, FLAG_OUTPUT);
    if (path)
        TRY(output_check(path, OUTPUT_MERGED_TRACE));
    job_files files = {.is_forced = given->parsed[FLAG_FORCE]};
    uint64_t earliest = UINT64_MAX;
    for (int i = 0; i < given->operand_count; i++) {
        trace_head head;
        TRY(read_head(&head, given->operands[i]));
        TRY(job_files_add(&files, given->operands[i], &head.source));
        earliest = min_of(earliest, head.epoch_ns);
    }
    SCOPED_TEXT(warning);
    job_files_describe(&warning, &files);
    (void)text_write(&warning, stderr);
    trace_list traces = {.given = given, .earliest_ns = earliest};
    return path ? file_replace_with(path, copy_all, &traces) : copy_all(stdout, &traces);
}

#else

static ferry_status merge(int *status, const arguments *given)
{
    (void)status, (void)given;
    return FAIL(FERRY_ERR_UNAVAILABLE, "Ferry was built without Jansson (libjansson-dev)");
}

#endif

const subcommand merge_command = {
    .name = "merge",
    .operands = "TRACE...",
    .summary = "join the traces of a job's ranks",
    .examples = "ferry merge run.*.trace -o job.trace\n",
    .help = "Join the traces of a job's ranks into one timeline, by their machines' calendar clocks.",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
    .run = merge};
