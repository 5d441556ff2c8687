/* `ferry merge`: the traces of a job's ranks as one, on the calendar's clock. It relies on how Ferry writes
 * them, an event to a line, and so needs the memory of one line. */
#include "command.h"

#include "base/file.h"
#include "report/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const setting flags[] = {{NULL, "output", "FILE", "write there, and not to stdout", VALUE_PATH, 'o'}};

static ferry_status read_epoch(uint64_t *out, const char *path)
{
    SCOPED(lines_close) line_reader file = {0};
    char *line;
    TRY(lines_open(&file, path));
    TRY(lines_next(&line, &file));
    bool has_one_event = line && *line && line[strlen(line) - 1] != ']'; /* not all, as after `jq -c` */
    const char *key = has_one_event ? strstr(line, TRACE_EPOCH_KEY) : NULL;
    REQUIRE_OR(FERRY_ERR_FORMAT, key, "%s is not one process's trace as this Ferry writes it%s", path,
               line && strstr(line, "ferry-profile") ? "; `ferry report` merges profiles" : "");
    *out = strtoull(key + strlen(TRACE_EPOCH_KEY), NULL, 10);
    return FERRY_OK;
}

/* Copy up to the end of a key, and return its value; NULL if the line has no such key. A name's own quotes
 * are escaped, so none can pass for a key. */
static char *copy_to_value(text *out, char *rest, const char *key)
{
    char *found = strstr(rest, key);
    if (found)
        text_add_bytes(out, rest, (size_t)(found - rest) + strlen(key));
    return found ? found + strlen(key) : NULL;
}

/* Processes of different machines may share an id, and their arrows do, so both are numbered anew. */
static void rewrite(text *out, char *rest, uint64_t process, uint64_t shift_ns)
{
    char *value = copy_to_value(out, rest, ",\"pid\":");
    if (value) {
        text_add_number(out, process);
        rest = value + strspn(value, "0123456789");
    }
    if ((value = copy_to_value(out, rest, ",\"ts\":"))) {
        uint64_t ns = 1000 * strtoull(value, &rest, 10) + shift_ns;
        ns += *rest == '.' ? strtoull(rest + 1, &rest, 10) : 0;
        text_add(out, "%" PRIu64 ".%03" PRIu64, ns / 1000, ns % 1000);
    }
    if ((value = copy_to_value(out, rest, ",\"id\":")))
        text_add_number(out, strtoull(value, &rest, 10) + (process << 32));
    if ((value = copy_to_value(out, rest, "," TRACE_EPOCH_KEY))) { /* the result is no process's own trace */
        out->bytes.count -= out->failed ? 0 : strlen(TRACE_EPOCH_KEY);
        text_add(out, "\"own_epoch_ns\":\"");
        rest = value;
    }
    text_add(out, "%s", rest);
}

static ferry_status copy_events(FILE *to, const char *path, uint64_t process, uint64_t shift_ns)
{
    SCOPED(lines_close) line_reader file = {0};
    SCOPED_TEXT(out);
    TRY(lines_open(&file, path));
    for (char *line;; text_clear(&out)) {
        TRY(lines_next(&line, &file));
        if (!line)
            return FERRY_OK;
        line += *line == '[';
        size_t length = strlen(line);
        if (length > 0 && line[length - 1] == ',')
            line[--length] = '\0';
        if (*line != '{' || line[length - 1] != '}' ||
            (strstr(line, "\"args\":{") && line[length - 2] != '}'))
            continue; /* the end, or a line that a killed run cut short */
        text_add(&out, process == 1 && file.number == 1 ? "[" : ",\n");
        rewrite(&out, line, process, shift_ns);
        REQUIRE_MEMORY(!out.failed);
        REQUIRE_OR(FERRY_ERR_IO, fputs(text_string(&out), to) >= 0, "cannot write: %s", strerror(errno));
    }
}

static ferry_status copy_all(FILE *to, const arguments *given, uint64_t earliest)
{
    for (int i = 0; i < given->operand_count; i++) {
        uint64_t epoch;
        TRY(read_epoch(&epoch, given->operands[i]));
        TRY(copy_events(to, given->operands[i], (uint64_t)i + 1, epoch - earliest));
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

const subcommand merge_command = {
    "merge",
    "TRACE...",
    "Join the traces of a job's ranks into one timeline, by their machines' calendar clocks.",
    flags,
    COUNT_OF(flags),
    .run = merge};
