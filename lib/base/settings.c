#include "base/settings.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

const setting settings[SETTING_COUNT] = {
    [SETTING_BACKEND] = {"FERRY_BACKEND", "backend", "NAME",
                         "host, sim, cuda, cuda:N or auto (the default), where the program names none",
                         VALUE_TEXT},
    [SETTING_ENABLE_TAGS] = {"FERRY_ENABLE_TAGS", "enable-tag", "TAGS",
                             "the tags to time, such as 'app,ferry,-ferry.copy'; `ferry run` defaults to '*'",
                             VALUE_TEXT, .separator = ','},
    [SETTING_OUTPUT] = {"FERRY_OUTPUT", "output", "summary|brief|detailed|none",
                        "what is printed to stderr at exit; summary when tags are on", VALUE_CHOICE, 'o'},
    [SETTING_SAVE] = {"FERRY_SAVE", "save", "FILE",
                      "save the profile as JSON at exit; %p is the process id, %r the MPI rank", VALUE_PATH},
    [SETTING_SYNC_BEGIN] = {"FERRY_SYNC_BEGIN", "sync-begin", NULL,
                            "wait for the device when a region that is on begins", VALUE_SWITCH},
    [SETTING_SYNC_END] = {"FERRY_SYNC_END", "sync-end", NULL,
                          "wait for the device when a region that is on ends", VALUE_SWITCH},
    [SETTING_SHAPES] = {"FERRY_SHAPES", "shapes", NULL, "add types and shapes to the names of operations",
                        VALUE_SWITCH},
    [SETTING_GUARD] = {"FERRY_GUARD", "guard", "REGION[=WORD,...]",
                       "forbid copies inside a region. A word is a level (allow, log, forbid), a kind "
                       "(to_device, to_host, device_copy, host_copy, wait), except:REASON or except:SIZE",
                       VALUE_TEXT, .separator = ';'},
    [SETTING_TRAP] = {"FERRY_TRAP", "trap", NULL,
                      "stop in the debugger, by SIGTRAP, where a guard logs or forbids", VALUE_SWITCH},
    [SETTING_BUDGET] = {"FERRY_BUDGET", "budget", "FILE",
                        "hold each region's transfers to a budget; a run that fails it exits with 3",
                        VALUE_PATH},
    [SETTING_WRITE_BUDGET] = {"FERRY_WRITE_BUDGET", "write-budget", "FILE",
                              "record this run's transfers as a budget", VALUE_PATH},
    [SETTING_WARMUP] = {"FERRY_WARMUP", "warmup", "CALLS",
                        "how many first calls of a region a recorded budget may exempt; 1 by default",
                        VALUE_NUMBER},
    [SETTING_FIND_WASTE] = {"FERRY_FIND_WASTE", "find-waste", NULL,
                            "hash what is copied, and report repeated uploads, round trips and tiny copies",
                            VALUE_SWITCH},
    [SETTING_SIM_MEMORY] = {"FERRY_SIM_MEMORY", "sim-memory", "SIZE",
                            "the capacity of the sim device; 16GiB by default", VALUE_SIZE},
};

const char *setting_text(setting_id id)
{
    const char *value = getenv(settings[id].variable);
    return value && *value ? value : NULL;
}

static bool find_choice(uint64_t *index, const char *choices, const char *value)
{
    for (uint64_t i = 0; *choices; i++) {
        size_t length = strcspn(choices, "|");
        if (strlen(value) == length && strncasecmp(choices, value, length) == 0) {
            *index = i;
            return true;
        }
        choices += length + (choices[length] == '|');
    }
    return false;
}

ferry_status setting_parse(uint64_t *out, setting_id id, const char *value)
{
    const setting *row = &settings[id];
    switch (row->type) {
    case VALUE_SWITCH:
        REQUIRE(find_choice(out, "0|1|off|on|no|yes|false|true", value), "\"%s\" is neither 1 nor 0", value);
        *out %= 2;
        return FERRY_OK;
    case VALUE_CHOICE:
        REQUIRE(find_choice(out, row->placeholder, value), "\"%s\" is not one of %s", value,
                row->placeholder);
        return FERRY_OK;
    case VALUE_NUMBER:
    case VALUE_SIZE: return parse_amount(out, value, row->type == VALUE_SIZE);
    case VALUE_PATH: REQUIRE(*value, "the path is empty"); return FERRY_OK;
    default: return FERRY_OK;
    }
}

ferry_status setting_read(uint64_t *out, setting_id id)
{
    const char *value = setting_text(id);
    REQUIRE(!value || setting_parse(out, id, value) == FERRY_OK, "%s: %s", settings[id].variable,
            ferry_last_error());
    return FERRY_OK;
}
