/* Tests the steps that the analysis gives for made-up events. Each expected value is
 * worked out from the method that order.c states. tests/programs/analysis.c has the
 * notation. */
#include "support/fixtures.h"

#define ONLY_ONCE() SKIP_UNLESS(on_backend("sim"), "it runs once, with sim")

static const char *analysed(const char *events)
{
    return SUCCEEDS("$BUILD/tests/analysis %s", events).out;
}

TEST("eight launches make a loop, and a line has the steps in which it ran")
{
    ONLY_ONCE();
    CONTAINS(analysed("'order a1 8'"), "1: 8 of 8,");
    CONTAINS(analysed("'order a1 7'"), "1: 7 of 0,");
    CONTAINS(analysed("'order a11a 10'"), "1: 10 of 20,");
}

TEST("a loop's steps may be of three kinds in turn, but not of four")
{
    ONLY_ONCE();
    /* Only `a` is launched 8 times or more. Of its 11 stretches, 4 are alike, and then 3: 36% and 27%. */
    CONTAINS(analysed("'order a1ba1ca1d 4'"), "1: 12 of 12,");
    CONTAINS(analysed("'order a1ba1ca1da1e 3'"), "1: 12 of 0,");
}

TEST("a loop with less than half the events of the longest is set-up")
{
    ONLY_ONCE();
    /* From its first launch to its last, a loop of n steps has 2n - 1 events: 21 or 19, against 41. */
    CONTAINS(analysed("'order a3 11' 'order b1 21'"), "3: 11 of 11,");
    CONTAINS(analysed("'order a3 10' 'order b1 21'"),
             "3: 1 of 21,"); /* the last one falls in the long loop's first step */
}

TEST("three kernels with one count are a time step around an inner loop, and two are not")
{
    ONLY_ONCE();
    CONTAINS(analysed("'order bcd1aaaaaaaaa 10'"), "1: 10 of 10,");
    CONTAINS(analysed("'order bc1aaaaaaaaa 10'"), " of 90,");
}

TEST("a wait belongs to a copy that it follows three times in four")
{
    ONLY_ONCE();
    CONTAINS(analysed("'order a14 9' 'order a4 3'"), "4: 12 of 12, for copies 12\n");
    CONTAINS(analysed("'order a14 8' 'order a4 4'"), "4: 12 of 12, for copies 0\n");
}
