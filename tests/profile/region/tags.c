/* Tests tag selections, which choose the regions that are timed: matching, exclusion, push and pop, and the
 * hint for a misspelt tag. */
#include "support/fixtures.h"

/* Which of the tags are on, as a string of 0 and 1. */
static char *tags_on(void)
{
    static const char *const tags[] = {"solver", "copy", "copy.up", "copycat", "app.fields.solve"};
    static int round;
    char *answer = scratch(COUNT_OF(tags));
    round++;
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        FERRY_REGION(format("tag %d %zu", round, i), tags[i]);
    }
    json_t *profile = profile_now();
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        answer[i] = region_row(profile, format("tag %d %zu", round, i)) ? '1' : '0';
    return answer;
}

TEST("a selection covers the tags below it, excludes, and lets later entries win")
{
    static const char *const cases[][2] = {{" solver, copy ,,", "11100"},
                                           {"", "00000"},
                                           {"*", "11111"},
                                           {"*,-copy", "10011"},
                                           {"-copy,*", "11111"},
                                           {"app", "00001"},
                                           {"app.field", "00000"},
                                           {"copy.*", "01100"},
                                           {"*, -*, copy.up", "00100"},
                                           {"-solver", "00000"},
                                           {"copy,-copy.up", "01000"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        OK(ferry_enable_tags(cases[i][0]));
        CONTAINS(tags_on(), cases[i][1]);
    }
}

TEST("a bad selection is refused, and the old one stays")
{
    OK(ferry_enable_tags("solver"));
    FAILS(FERRY_ERR_ARGUMENT, "\"co*y\"", ferry_enable_tags("copy,co*y"));
    FAILS(FERRY_ERR_ARGUMENT, "empty", ferry_enable_tags("-"));
    FAILS(FERRY_ERR_ARGUMENT, "NULL", ferry_enable_tags(NULL));
    CONTAINS(tags_on(), "10000");
}

TEST("pushed selections nest, and each pop brings the last one back")
{
    OK(ferry_enable_tags("solver"));
    OK(ferry_push_tags("copy"));
    OK(ferry_push_tags(""));
    CONTAINS(tags_on(), "00000");
    OK(ferry_pop_tags());
    CONTAINS(tags_on(), "01100");
    OK(ferry_pop_tags());
    CONTAINS(tags_on(), "10000");
    FAILS(FERRY_ERR_NESTING, "pushed", ferry_pop_tags());
}

SCENARIO(one_region)
{
    FERRY_REGION("only", "fields");
}

TEST("a tag that matched nothing is named at exit, with the nearest one")
{
    outcome result = SUCCEEDS("ferry run --enable-tag feilds --enable-tag copy,ferry -- $SELF one_region");
    CONTAINS(result.err, "\"feilds\" matched no region; the nearest is \"fields\"");
    CONTAINS(result.err, "\"copy\" matched no region; the nearest is \"ferry.copy\"");
    EQUAL(occurrences(result.err, "matched no"), 2);
}
