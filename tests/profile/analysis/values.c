/* Tests the lost times and the steps that the analysis gives for made-up events. Each expected value is
 * worked out from the methods that timeline.c, lines.c and order.c state. tests/programs/analysis.c has the
 * notation. */
#include "support/fixtures.h"

#define ONLY_ONCE() SKIP_UNLESS(on_backend("sim"), "it runs once, with sim")

static const char *analysed(const char *events)
{
    return SUCCEEDS("$BUILD/tests/analysis %s", events).out;
}

/* A kernel ends at 100 us. A download that began at 50 us returns at 130, and the next kernel starts at 140.
 */
#define FIRST_KERNEL "'kernel 0 100000 0' "
#define DOWNLOAD FIRST_KERNEL "'call 1 50000 130000' 'kernel 140000 200000 135000' "

TEST("a blocking copy loses the gap after the kernel that it waited for, less the latency and the timers' "
     "share")
{
    ONLY_ONCE();
    CONTAINS(analysed(DOWNLOAD), "1: lost 39000\n");                                 /* 40 - 1 */
    CONTAINS(analysed("cupti " DOWNLOAD), "1: lost 36500\n");                        /* 40 - 1 - 2.5 */
    CONTAINS(analysed("cupti " DOWNLOAD "'copy 105000 125000'"), "1: lost 34000\n"); /* 40 - 1 - 2 * 2.5 */
    CONTAINS(analysed("ferry " DOWNLOAD), "1: lost 39000\n");                        /* no copy was timed */
    CONTAINS(analysed("ferry " DOWNLOAD "'copy 105000 125000'"), "1: lost 29000\n"); /* 40 - 1 - 10 */
}

TEST("two calls in one gap share it at the start of the second, and Ferry's own time is nobody's")
{
    ONLY_ONCE();
    const char *found = analysed(
        FIRST_KERNEL
        "'call 1 50000 120000 0 2000' 'call 2 130000 190000 3000 4000' 'kernel 192000 200000 191000'");
    CONTAINS(found, "1: lost 25000\n"); /* from 100 to 130, less 2 after it and 3 before the next */
    CONTAINS(found, "2: lost 57000\n"); /* from 130 to 192, less 4 after it and 1 of latency */
}

TEST("a call loses nothing if the device stayed busy, and no more than it took")
{
    ONLY_ONCE();
    CONTAINS(analysed(FIRST_KERNEL "'call 3 10000 30000' 'kernel 101000 200000 40000'"), "3: lost 0\n");
    CONTAINS(analysed(FIRST_KERNEL "'call 3 110000 115000' 'kernel 900000 950000 890000'"), "3: lost 5000\n");
}

TEST("a call is in a gap if it returned at most 20 us before the kernel seems to end")
{
    ONLY_ONCE();
    CONTAINS(analysed(FIRST_KERNEL "'call 1 0 80000' 'kernel 140000 200000 135000'"), "1: lost 39000\n");
    CONTAINS(analysed(FIRST_KERNEL "'call 1 0 79999' 'kernel 140000 200000 135000'"), "1: lost 0\n");
}

TEST("an asynchronous copy loses the gap of the kernel behind it, up to its own time and 5 us")
{
    ONLY_ONCE();
    const char *queued = FIRST_KERNEL "'call 3 10000 11000' 'copy 102000 132000'";
    CONTAINS(analysed(format("%s 'kernel 135000 200000 20000'", queued)),
             "3: lost 32000\n"); /* 135 - 102 - 1 */
    CONTAINS(analysed(format("%s 'kernel 150000 200000 20000'", queued)), "3: lost 35000\n"); /* 30 + 5 */
}

TEST("after the last kernel, a call loses the time for which it ran")
{
    ONLY_ONCE();
    CONTAINS(analysed(FIRST_KERNEL "'call 1 50000 130000'"), "1: lost 30000\n");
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
