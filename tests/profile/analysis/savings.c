/* Tests the predicted savings against a simulated GPU, in tests/programs/savings.c. */
#include "support/fixtures.h"

TEST("a line's cost is what a simulated GPU saves without it, whatever the timer adds")
{
    SKIP_UNLESS(on_backend("sim"), "it runs once, with sim");
    const char *wrong = SUCCEEDS("$BUILD/tests/savings 1 500 50").out;
    EXPECT(strcmp(wrong, "0 wrong\n") == 0, "%s", wrong);
}

TEST("a run that is too long for the timeline gets its costs from its beginning")
{
    SKIP_UNLESS(on_backend("sim"), "it runs once, with sim");
    const char *wrong = SUCCEEDS("$BUILD/tests/savings 1 1 200000").out;
    EXPECT(strcmp(wrong, "0 wrong\n") == 0, "%s", wrong);
}
