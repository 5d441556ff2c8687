/* `ferry run`: turn flags into variables, check them, and become the program. */
#include "command.h"

#include "base/backends.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/injection.h"
#include "base/job.h"
#include "base/path_pattern.h"
#include "base/run_events.h"
#include "base/settings.h"
#include "profile/check/guard_rule.h"
#include "profile/check/run_outputs.h"
#include "profile/process/start.h"
#include "profile/region/tags.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ferry_status check_value(setting_id id, const char *value)
{
    SCOPED(selection_free) selection tags = {0};
    uint64_t parsed;
    const backend *named;
    SCOPED(list_free) guard_list guards = {0};
    switch (id) {
    case SETTING_BACKEND: return backend_parse_name(&named, &parsed, value);
    case SETTING_ENABLE_TAGS: return selection_parse(&tags, value);
    case SETTING_GUARD: return guard_rules_parse(&guards, value);
    default: return setting_parse(&parsed, &settings[id], value);
    }
}

/* A script may change its folder before it starts the program. */
static ferry_status make_absolute(setting_id id)
{
    SCOPED_TEXT(absolute);
    pattern_add_absolute(&absolute, setting_text(id));
    REQUIRE_MEMORY(!absolute.failed && setenv(settings[id].variable, text_string(&absolute), 1) == 0);
    return FERRY_OK;
}

/* A flag replaces the variable that was inherited. */
static ferry_status set_variables(const arguments *given)
{
    for (int id = 0; id < SETTING_COUNT; id++) {
        REQUIRE_MEMORY(!given->given[id] || setenv(settings[id].variable, argument_text(given, id), 1) == 0);
        const char *value = setting_text((setting_id)id);
        REQUIRE(!value || check_value((setting_id)id, value) == FERRY_OK, "%s%s: %s",
                given->given[id] ? "--" : "", given->given[id] ? settings[id].flag : settings[id].variable,
                ferry_last_error());
        if (value && settings[id].type == VALUE_PATTERN)
            TRY(make_absolute((setting_id)id));
    }
    return FERRY_OK;
}

/* Whether the program links Ferry is not known here, so the module is always offered, and decides once
 * loaded. */
static void inject(void)
{
    bool is_asked = setting_or(SETTING_FOREIGN, false) || setting_or(SETTING_ACTIVITIES, 0);
    if (injection_request(ferry_version()) != FERRY_OK && is_asked)
        print_message("foreign copies and activities will not be seen: %s", ferry_last_error());
    else if (injection_is_other(CUDA_TOOL_VARIABLE) && is_asked)
        print_message("foreign copies and activities will not be seen: another tool has CUPTI");
}

static ferry_status mark_run(void)
{
    char run[48];
    (void)snprintf(run, sizeof run, "%d-%" PRIx64, (int)getpid(), clock_ns());
    REQUIRE_MEMORY(setenv(RUN_VARIABLE, run, 1) == 0 && unsetenv(OWNER_VARIABLE) == 0 &&
                   setenv(settings[SETTING_ENABLE_TAGS].variable, "*", 0) == 0);
    REQUIRE_MEMORY(has_other_ranks(job_position_get()) || setenv(JOB_VARIABLE, run, 1) == 0);
    return FERRY_OK;
}

const bool ferry_is_the_command_ = true;

static bool is_being_debugged(void)
{
    SCOPED_TEXT(status);
    return file_read(&status, "/proc/self/status", SIZE_MAX) == FERRY_OK &&
           !strstr(text_string(&status), "TracerPid:\t0\n");
}

/* A check that is inherited from an outer `ferry run` is judged by that outer command. A debugger must follow
 * the program, as to where --trap stops it, so there the program judges its guards and outputs itself. */
static bool is_judged_here(const arguments *given, check_id check)
{
    const setting_id *flags = check_descriptions[check].settings;
    if (!check_is_wanted(check) || ((check == CHECK_OUTPUTS || check == CHECK_GUARDS) && is_being_debugged()))
        return false;
    return given->given[flags[0]] || given->given[flags[1]] || !is_supervised(check);
}

static ferry_status run(int *status, const arguments *given)
{
    TRY(set_variables(given));
    REQUIRE(given->operand_count > 0, "name a program to run: ferry run [FLAG...] -- PROGRAM [ARGUMENT...]");
    run_event_send(RUN_REPORTED); /* to an outer `ferry run`, whose part this one takes over */
    TRY(mark_run());
    inject();
    offer_libomp(given->operands);
    bool judges[CHECK_COUNT];
    for (check_id check = 0; check < CHECK_COUNT; check++)
        judges[check] = is_judged_here(given, check);
    TRY(run_outputs_check(true, judges[CHECK_BUDGET]));
    if (judges[CHECK_OUTPUTS] && is_supervised(CHECK_OUTPUTS) && check_join(CHECK_OUTPUTS) == FERRY_OK)
        checks_mark(MARK_REPORTED); /* the same, to one that waits for a profile */
    if (memchr(judges, true, sizeof judges)) {
        *status = supervise(given->operands, judges);
        return FERRY_OK;
    }
    watch_for_report(given->operands[0]);
    *status = exec_program(given->operands);
    return FERRY_OK;
}

const subcommand run_command = {
    .name = "run",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .summary = "run a program: profile it, or check its transfers",
    .help =
        "Run any CUDA program, or one that links Ferry, and report where its time went and which lines moved "
        "data. "
        "It exits as the program does, or with 3 if a check failed or an output was lost. Defaults are in "
        "brackets. Each flag is "
        "also a "
        "variable that works without `ferry run`: --device-time is FERRY_DEVICE_TIME=1, and --enable-tag is "
        "FERRY_ENABLE_TAGS.",
    .examples = "ferry run --device-time --save run.json -- ./simulation\n"
                "ferry run --backend sim --write-budget step.budget -- ./simulation\n"
                "ferry run --backend sim -o none --budget step.budget -- ./simulation\n",
    .flags = settings,
    .flag_count = SETTING_COUNT,
    .ends_in_program = true,
    .run = run};
