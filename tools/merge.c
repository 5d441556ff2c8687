/* `ferry merge`: the traces of a job's ranks as one, on the calendar's clock. Ferry writes a trace with an
 * event to a line, so only one event is in memory at a time. */
#include "command.h"

#include "base/line_reader.h"
#include "report/trace_format.h"

#include <errno.h>
#include <string.h>

static const setting flags[] = {{.flag = "output",
                                 .placeholder = "FILE",
                                 .help = "write there, and not to stdout",
                                 .type = VALUE_PATH,
                                 .letter = 'o'}};

#ifdef HAVE_JANSSON

#include <jansson.h>

/* The event on a line. NULL for the closing bracket, and for a line that a killed run cut short. */
static json_t *parse_event(const char *line)
{
    return json_loads(line + (*line == '['), JSON_DISABLE_EOF_CHECK, NULL);
}

static ferry_status read_epoch(uint64_t *out, const char *path)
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
    *out = strtoull(epoch, NULL, 10);
    return FERRY_OK;
}

/* Process ids and the ids of flow arrows can collide between machines, so both are numbered anew. */
static bool renumber(json_t *item, json_int_t process, uint64_t shift_ns)
{
    json_t *time = json_object_get(item, "ts"), *id = json_object_get(item, "id"),
           *args = json_object_get(item, "args");
    (void)json_integer_set(json_object_get(item, "pid"), process);
    (void)json_integer_set(id, (json_int_t)((uint64_t)json_integer_value(id) + ((uint64_t)process << 32)));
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
    for (char *line;;) {
        TRY(lines_next(&line, &file));
        if (!line)
            return FERRY_OK;
        json_auto_t *item = parse_event(line);
        if (!json_is_object(item))
            continue;
        REQUIRE_MEMORY(renumber(item, process, shift_ns));
        REQUIRE_OR(FERRY_ERR_IO,
                   fputs(process == 1 && file.number == 1 ? "[" : ",\n", to) >= 0 &&
                       json_dumpf(item, to, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS)) ==
                           0,
                   "cannot write: %s", strerror(errno));
    }
}

static ferry_status copy_all(FILE *to, const arguments *given, uint64_t earliest)
{
    for (int i = 0; i < given->operand_count; i++) {
        uint64_t epoch;
        TRY(read_epoch(&epoch, given->operands[i]));
        TRY(copy_events(to, given->operands[i], i + 1, epoch - earliest));
    }
    REQUIRE_OR(FERRY_ERR_IO, fputs("\n]\n", to) >= 0 && fflush(to) == 0, "cannot write: %s", strerror(errno));
    return FERRY_OK;
}

static ferry_status merge(int *status, const arguments *given)
{
    *status = EXIT_SUCCESS;
    REQUIRE(given->operand_count > 0, "name the traces, which `ferry run --trace FILE` writes");
    const char *path = argument_text(given, 0);
    uint64_t earliest = UINT64_MAX;
    for (int i = 0; i < given->operand_count; i++) {
        uint64_t epoch;
        REQUIRE(!path || !file_is_same(path, given->operands[i]), "the output would overwrite the trace %s",
                path);
        TRY(read_epoch(&epoch, given->operands[i]));
        earliest = epoch < earliest ? epoch : earliest;
    }
    REQUIRE_OR(FERRY_ERR_IO, !path || freopen(path, "we", stdout), "cannot write %s: %s", path,
               strerror(errno));
    return copy_all(stdout, given, earliest);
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
    .help = "Join the traces of a job's ranks into one timeline, by their machines' calendar clocks.",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
    .run = merge};
