/* The table of settings, and parsing their values from flags and environment variables. */
#include "base/settings.h"

#include "base/ascii.h"
#include "base/path_pattern.h"

#include <stdlib.h>
#include <string.h>

const setting settings[SETTING_COUNT] = {
#define SETTING(name, ...) {"FERRY_" #name, __VA_ARGS__},
#include "base/setting_list.h"
#undef SETTING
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
        if (strlen(value) == length && ascii_same_prefix(choices, value, length)) {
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
            REQUIRE(ascii_same(word, "none"), "\"%s\" is not one of %s", word, choices);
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
    case VALUE_PATTERN: return pattern_check(value);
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
        print_message("%s", ferry_last_error());
    return otherwise;
}
