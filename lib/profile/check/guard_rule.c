/* Parsing the value of --guard. */
#include "profile/check/guard_rule.h"

#include "base/ascii.h"
#include "base/text.h"

#include <string.h>

static ferry_status parse_word(guard *rule, const char *word)
{
    static const char *const levels[] = {"allow", "log", "forbid"};
    for (size_t level = 0; level < COUNT_OF(levels); level++)
        if (ascii_same(word, levels[level])) {
            rule->level = (ferry_guard_level)level;
            return FERRY_OK;
        }
    if (!ascii_same_prefix(word, "except:", 7)) {
        REQUIRE(kind_named(word),
                "\"%s\" is not allow, log, forbid, a kind (%s), except:REASON or except:SIZE", word,
                KIND_WORDS);
        rule->kinds |= kind_named(word);
    } else if (reason_named(word + 7)) {
        rule->exempt.reasons |= reason_named(word + 7);
    } else {
        REQUIRE(parse_amount(&rule->exempt.up_to_bytes, word + 7, true) == FERRY_OK,
                "\"%s\" is neither a reason (%s) nor a size", word + 7, REASON_WORDS);
    }
    return FERRY_OK;
}

static ferry_status parse_guard(guard_list *out, char *entry)
{
    char *words = strrchr(entry, '=');
    if (words)
        *words++ = '\0';
    guard rule = {.level = FERRY_GUARD_FORBID, .region = string_intern(trim(entry))};
    REQUIRE(*rule.region, "a guard names no region");
    while (words) {
        const char *word = trim(strsep(&words, ","));
        if (*word)
            TRY(parse_word(&rule, word));
    }
    if (!rule.kinds)
        rule.kinds = FERRY_ALL_COPIES;
    REQUIRE_MEMORY(LIST_ADD(out, rule));
    return FERRY_OK;
}

ferry_status guard_rules_parse(guard_list *out, const char *description)
{
    SCOPED_TEXT(copy);
    text_add(&copy, "%s", description);
    REQUIRE_MEMORY(!copy.failed);
    for (char *rest = copy.bytes.items; rest;) {
        char *entry = trim(strsep(&rest, ";"));
        if (*entry)
            TRY(parse_guard(out, entry));
    }
    return FERRY_OK;
}
