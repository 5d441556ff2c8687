/* `ferry run`: turn flags into variables, check them, and become the program. */
#include "command.h"

#include "backend/name.h"
#include "base/clock.h"
#include "base/settings.h"
#include "ledger/guard.h"
#include "profile/selection.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The setting that a flag names, and the value attached to it, if any. */
static ferry_status find_flag(setting_id *out, const char **attached, const char *argument)
{
    size_t length = strcspn(argument, "="), best = SIZE_MAX;
    const char *nearest = "";
    for (int id = 0; id < SETTING_COUNT; id++) {
        const setting *row = &settings[id];
        *out = (setting_id)id;
        if (row->letter && argument[1] == row->letter) {
            *attached = argument[2] ? argument + 2 + (argument[2] == '=') : NULL;
            return FERRY_OK;
        }
        if (argument[1] == '-' && length == 2 + strlen(row->flag) &&
            strncmp(argument + 2, row->flag, length - 2) == 0) {
            *attached = argument[length] ? argument + length + 1 : NULL;
            return FERRY_OK;
        }
        size_t distance = edit_distance(argument + strspn(argument, "-"), row->flag);
        if (distance < best) {
            best = distance;
            nearest = row->flag;
        }
    }
    return FAIL(FERRY_ERR_ARGUMENT, "%.*s is not a flag of `ferry run`; the nearest is --%s", (int)length,
                argument, nearest);
}

/* A flag replaces the variable that was inherited; one that repeats adds to its earlier self. */
static ferry_status set_variable(setting_id id, const char *value, bool again)
{
    const setting *row = &settings[id];
    REQUIRE(*value || row->separator, "--%s has an empty value", row->flag);
    SCOPED_TEXT(joined);
    if (again && row->separator)
        text_add(&joined, "%s%c", getenv(row->variable), row->separator);
    text_add(&joined, "%s", value);
    REQUIRE_MEMORY(!joined.failed && setenv(row->variable, text_string(&joined), 1) == 0);
    return FERRY_OK;
}

static ferry_status check_value(setting_id id, const char *value)
{
    SCOPED(selection_free) selection tags = {0};
    uint64_t parsed;
    int backend;
    switch (id) {
    case SETTING_BACKEND: return backend_parse_name(&backend, &parsed, value);
    case SETTING_ENABLE_TAGS: return selection_parse(&tags, value);
    case SETTING_GUARD: return guards_configure(value);
    default: return setting_parse(&parsed, id, value);
    }
}

/* Moves `*arguments` on to the program. */
static ferry_status read_flags(char ***arguments)
{
    bool given[SETTING_COUNT] = {0};
    char **next = *arguments;
    for (; *next && **next == '-' && strcmp(*next, "--") != 0; next++) {
        setting_id id;
        const char *value;
        TRY(find_flag(&id, &value, *next));
        if (!value)
            value = settings[id].type == VALUE_SWITCH ? "1" : *++next;
        REQUIRE(value && strcmp(value, "--") != 0, "--%s needs a value: %s", settings[id].flag,
                settings[id].placeholder);
        TRY(set_variable(id, value, given[id]));
        given[id] = true;
    }
    for (int id = 0; id < SETTING_COUNT; id++) {
        const char *value = setting_text((setting_id)id);
        REQUIRE(!value || check_value((setting_id)id, value) == FERRY_OK, "%s%s: %s", given[id] ? "--" : "",
                given[id] ? settings[id].flag : settings[id].variable, ferry_last_error());
    }
    *arguments = next + (*next && strcmp(*next, "--") == 0);
    REQUIRE(**arguments, "name a program to run: ferry run [FLAG...] -- PROGRAM [ARGUMENT...]");
    return FERRY_OK;
}

static ferry_status mark_run(void)
{
    char run[48];
    (void)snprintf(run, sizeof run, "%d-%" PRIx64, (int)getpid(), clock_ns());
    REQUIRE_MEMORY(setenv(RUN_VARIABLE, run, 1) == 0 && unsetenv(OWNER_VARIABLE) == 0 &&
                   setenv(settings[SETTING_ENABLE_TAGS].variable, "*", 0) == 0);
    return FERRY_OK;
}

int become(char **program)
{
    execvp(*program, program);
    int failure = errno;
    complain("cannot run %s: %s", *program, strerror(failure));
    return failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int command_run(int argc, char **argv)
{
    char **program = argv + 1;
    if (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (read_flags(&program) != FERRY_OK || mark_run() != FERRY_OK) {
        complain("%s", ferry_last_error());
        return EXIT_USAGE;
    }
    return setting_text(SETTING_BUDGET) || setting_text(SETTING_WRITE_BUDGET) ? supervise(program)
                                                                              : become(program);
}
