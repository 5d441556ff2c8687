/* The table of conditions, and their values as text. */
#include "profile/check/condition.h"

#include "base/line_reader.h"

#include <inttypes.h>

/* Before budgets had lines for the device, sim was always one H100. */
const condition conditions[CONDITION_COUNT] = {
    [CONDITION_MPI] = {.name = "mpi",
                       .words = {"staged", "cuda-aware"},
                       .setting = SETTING_CUDA_AWARE_MPI,
                       .must_match = true},
    [CONDITION_LIBRARY_SETUP] = {.name = "library-setup",
                                 .words = {"least", "most"},
                                 .implied = LIBRARY_SETUP_LEAST,
                                 .setting = SETTING_COUNT},
    [CONDITION_CAPABILITY] = {.name = "capability",
                              .is_version = true,
                              .least = CONDITION_VERSION(3, 0),
                              .most = CONDITION_VERSION(99, 9),
                              .implied = CONDITION_VERSION(9, 0),
                              .setting = SETTING_COUNT},
    [CONDITION_MULTIPROCESSORS] = {.name = "multiprocessors",
                                   .least = 1,
                                   .most = 4096,
                                   .implied = 132,
                                   .setting = SETTING_SIM_MULTIPROCESSORS},
    [CONDITION_DEVICES] = {.name = "devices",
                           .least = 1,
                           .most = MAX_SIM_DEVICES,
                           .implied = 1,
                           .setting = SETTING_SIM_DEVICES},
    [CONDITION_THRUST] = {.name = "thrust",
                          .is_version = true,
                          .least = CONDITION_VERSION(1, 0),
                          .most = CONDITION_VERSION(99, 99),
                          .implied = CONDITION_VERSION(3, 0),
                          .setting = SETTING_THRUST_VERSION},
    [CONDITION_PINNED_TRAFFIC] = {.name = "pinned-traffic",
                                  .words = {"seen", "unseen"},
                                  .setting = SETTING_COUNT},
};

condition_id condition_named(const char *word)
{
    condition_id id = 0;
    while (id < CONDITION_COUNT && !word_is(word, conditions[id].name))
        id++;
    return id;
}

label condition_label(condition_id id, uint64_t value)
{
    label out;
    if (conditions[id].words[0])
        (void)snprintf(out.string, sizeof out.string, "%s", conditions[id].words[value > 1]);
    else if (conditions[id].is_version)
        (void)snprintf(out.string, sizeof out.string, "%" PRIu64 ".%" PRIu64, value / 100, value % 100);
    else
        (void)snprintf(out.string, sizeof out.string, "%" PRIu64, value);
    return out;
}

/* 0 if it is not one. */
static uint64_t parse_version(const char *written)
{
    char major[3], minor[3], more;
    if (sscanf(written, "%2[0-9].%2[0-9]%c", major, minor, &more) != 2)
        return 0;
    return CONDITION_VERSION(strtoull(major, NULL, 10), strtoull(minor, NULL, 10));
}

ferry_status condition_parse(uint64_t *out, condition_id id, const char *written)
{
    const condition *row = &conditions[id];
    uint64_t value = 0;
    if (row->words[0]) {
        value = word_is(written, row->words[0]) ? 1 : 2;
        REQUIRE(word_is(written, row->words[value - 1]), "needs %s or %s", row->words[0], row->words[1]);
    } else {
        if (row->is_version)
            value = parse_version(written);
        else if (parse_amount(&value, written, false) != FERRY_OK)
            value = 0;
        REQUIRE(value >= row->least && value <= row->most, "needs a number from %s to %s",
                condition_label(id, row->least).string, condition_label(id, row->most).string);
    }
    *out = value;
    return FERRY_OK;
}

/* A choice's setting has its own words, in the same order. */
ferry_status condition_read_setting(uint64_t *out, condition_id id)
{
    setting_id from = conditions[id].setting;
    if (from == SETTING_COUNT || !setting_text(from))
        return FERRY_OK;
    if (conditions[id].words[0]) {
        TRY(setting_read(out, from));
        ++*out;
        return FERRY_OK;
    }
    REQUIRE(condition_parse(out, id, setting_text(from)) == FERRY_OK, "%s (--%s) %s", settings[from].variable,
            settings[from].flag, ferry_last_error());
    return FERRY_OK;
}
