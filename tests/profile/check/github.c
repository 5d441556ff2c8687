/* Tests how a failed budget appears under GitHub Actions: its annotations and its Markdown summary. */
#include "support/fixtures.h"

#define AS_ACTION "GITHUB_ACTIONS=true GITHUB_WORKSPACE=$PWD/repository GITHUB_STEP_SUMMARY=$PWD/summary.md "

SCENARIO(downloads_at_odd_sites)
{
    open_context();
    ferry_array *x = zeros(FERRY_F64, 0, NULL);
    FERRY_REGION("step|<b>100%\n::warning::x", "app");
    double value;
    for (int i = 0; i < 3; i++)
        FERRY_CHECK(ferry_item_at(ferry_site_of("../src/a,b_c.c", "f", 12), &value, x));
    FERRY_CHECK(ferry_item_at(ferry_site_of("/built/elsewhere/src/main.c", "g", 7), &value, x));
}

TEST("each line over the budget is annotated at its path in the repository, and names stay text")
{
    SKIP_UNLESS(!on_backend("host"), "budgets need a device");
    SUCCEEDS(
        "mkdir -p repository/src && touch repository/src/a,b_c.c repository/src/main.c repository/main.c");
    write_file("step.budget", "ferry-budget 2\nregion \"step|<b>100%\\x0A::warning::x\"\n");
    write_file("summary.md", "From an earlier step.\n");
    outcome result =
        shell(AS_ACTION "ferry run -o none --budget step.budget -- $SELF downloads_at_odd_sites");
    EQUAL(result.status, 3);
    CONTAINS(result.err, "\n::error file=src/a%2Cb_c.c,line=12,title=Transfer budget::This line made 3 "
                         "to_host (24 B) in the region "
                         "\"step|<b>100%25%0A::warning::x\", which went over the budget step.budget.\n");
    CONTAINS(result.err, "\n::error file=src/main.c,line=7,");
    EQUAL(occurrences(result.err, "\n::"), 2);
    const char *summary = read_file("summary.md");
    CONTAINS(summary, "From an earlier step.\n\n### The transfer budget step.budget failed\n");
    CONTAINS(summary, "\n| src/a,b\\_c.c\\:12 | `to_host` | 3 | 24 B | the region "
                      "\"step\\|\\<b\\>100%\\\\x0A\\:\\:warning\\:\\:x\" |\n");
    LACKS(shell("GITHUB_ACTIONS= ferry run -o none --budget step.budget -- $SELF downloads_at_odd_sites").err,
          "::error");
}

TEST("a budget that could not be checked is annotated itself, and one that holds adds nothing")
{
    SUCCEEDS("rm -f summary.md && mkdir -p repository");
    write_file("repository/all.budget", "ferry-budget 2\noutside\nallow any\n");
    SUCCEEDS(AS_ACTION "ferry run -o none --backend sim --budget repository/all.budget -- $SELF "
                       "downloads_at_odd_sites && test ! -e summary.md");
    CONTAINS(shell(AS_ACTION "ferry run --budget repository/all.budget -- true").err,
             "::error file=all.budget,title=Transfer budget::ferry: no process of the run loaded Ferry");
    CONTAINS(read_file("summary.md"), "could not be checked\n\n    ferry: no process");
    write_file("none.budget", "ferry-budget 2\noutside\n");
    const char *on_host =
        shell(AS_ACTION
              "ferry run -o none --backend host --budget none.budget -- $SELF downloads_at_odd_sites")
            .err;
    CONTAINS(on_host, "so run with --backend sim\n");
    EQUAL(occurrences(on_host, "::error"), 1);
}
