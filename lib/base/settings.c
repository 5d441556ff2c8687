#include "base/settings.h"

#include "base/module.h"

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
    [SETTING_TRACE] = {"FERRY_TRACE", "trace", "FILE",
                       "write a timeline for Perfetto, with device times; %p and %r as above", VALUE_PATH},
    [SETTING_TRACE_LIMIT] = {"FERRY_TRACE_LIMIT", "trace-limit", "SIZE",
                             "where a trace stops growing; 512MiB by default", VALUE_SIZE},
    [SETTING_DEVICE_TIME] = {"FERRY_DEVICE_TIME", "device-time", NULL,
                             "time every kernel and copy on the device, without waiting for it",
                             VALUE_SWITCH},
    [SETTING_FOREIGN] =
        {"FERRY_FOREIGN", "foreign", NULL,
         "count the CUDA copies and waits that bypass Ferry; on for a program that does not link it",
         VALUE_SWITCH},
    [SETTING_ACTIVITIES] = {"FERRY_ACTIVITIES", "activities",
                            "kernel|memcpy|memset|runtime|driver|sync|marker",
                            "what CUPTI collects, between commas, or none; the first three for a program "
                            "that does not link Ferry",
                            VALUE_SET, 'a', ','},
    [SETTING_PROFILE] =
        {"FERRY_PROFILE", "profile", "from_start|range",
         "record everything, or only between ferry_profile_start and _stop, or cudaProfilerStart and Stop",
         VALUE_CHOICE, 'p'},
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
    [SETTING_STOPWATCH] = {"FERRY_STOPWATCH", "stopwatch", NULL, "turn the program's stopwatches on",
                           VALUE_SWITCH},
    [SETTING_DUMP] = {"FERRY_DUMP", "dump", "FOLDER",
                      "write the arrays that the program passes to ferry_dump there; %p and %r as above",
                      VALUE_PATH},
    [SETTING_COMPARE] = {"FERRY_COMPARE", "compare", "FOLDER", "compare those arrays with an earlier dump",
                         VALUE_PATH},
    [SETTING_RTOL] = {"FERRY_RTOL", "rtol", "NUMBER",
                      "the relative tolerance of that comparison; 0 by default", VALUE_REAL},
    [SETTING_ATOL] = {"FERRY_ATOL", "atol", "NUMBER", "its absolute tolerance; 0 by default", VALUE_REAL},
    [SETTING_CUDA_AWARE_MPI] =
        {"FERRY_CUDA_AWARE_MPI", "cuda-aware-mpi", "no|yes",
         "whether MPI takes device memory; by default cuda asks MPI, and sim plays one that does not",
         VALUE_CHOICE},
    [SETTING_CACHE] =
        {"FERRY_CACHE", "cache", "FOLDER",
         "where compiled kernels are kept, or 'off'; by default ferry/ in XDG_CACHE_HOME or ~/.cache",
         VALUE_PATH},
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

static ferry_status parse_set(uint64_t *out, const char *choices, const char *value)
{
    uint64_t set = 0, index;
    for (size_t length; *(value += strspn(value, ", ")); value += length) {
        char word[32];
        length = strcspn(value, ", ");
        (void)snprintf(word, sizeof word, "%.*s", (int)length, value);
        if (find_choice(&index, choices, word))
            set |= UINT64_C(1) << index;
        else
            REQUIRE(strcasecmp(word, "none") == 0, "\"%s\" is not one of %s", word, choices);
    }
    *out = set;
    return FERRY_OK;
}

ferry_status setting_parse(uint64_t *out, const setting *row, const char *value)
{
    double real;
    switch (row->type) {
    case VALUE_SWITCH:
        REQUIRE(find_choice(out, "0|1|off|on|no|yes|false|true", value), "\"%s\" is neither 1 nor 0", value);
        *out %= 2;
        return FERRY_OK;
    case VALUE_CHOICE:
        REQUIRE(find_choice(out, row->placeholder, value), "\"%s\" is not one of %s", value,
                row->placeholder);
        return FERRY_OK;
    case VALUE_SET: return parse_set(out, row->placeholder, value);
    case VALUE_REAL: return parse_number(&real, value);
    case VALUE_NUMBER:
    case VALUE_SIZE: return parse_amount(out, value, row->type == VALUE_SIZE);
    case VALUE_PATH: REQUIRE(*value, "the path is empty"); return FERRY_OK;
    default: return FERRY_OK;
    }
}

ferry_status setting_read(uint64_t *out, setting_id id)
{
    const char *value = setting_text(id);
    REQUIRE(!value || setting_parse(out, &settings[id], value) == FERRY_OK, "%s: %s", settings[id].variable,
            ferry_last_error());
    return FERRY_OK;
}

uint64_t setting_or(setting_id id, uint64_t otherwise)
{
    if (setting_read(&otherwise, id) != FERRY_OK)
        complain("%s", ferry_last_error());
    return otherwise;
}

bool tool_is_ferry(const char *variable)
{
    const char *path = getenv(variable), *name = path ? strrchr(path, '/') : NULL;
    return name && strcmp(name + 1, INJECTED_MODULE) == 0;
}

bool tool_is_other(const char *variable)
{
    const char *path = getenv(variable);
    return path && *path && !tool_is_ferry(variable);
}

ferry_status tool_inject(const void *inside)
{
    SCOPED_TEXT(path);
    TRY(module_path(&path, inside, INJECTED_MODULE));
    char *absolute = realpath(text_string(&path), NULL);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, absolute, "%s is missing: it needs a build with CUPTI",
               INJECTED_MODULE);
    bool set = (tool_is_other(CUDA_TOOL_VARIABLE) || setenv(CUDA_TOOL_VARIABLE, absolute, 1) == 0) &&
               (tool_is_other(NVTX_TOOL_VARIABLE) || setenv(NVTX_TOOL_VARIABLE, absolute, 1) == 0);
    free(absolute);
    REQUIRE_MEMORY(set);
    return FERRY_OK;
}
