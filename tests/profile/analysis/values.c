/* Tests what the finder takes for a step, on made-up calls. Each expected value is that of the program which
 * the calls spell out. tests/programs/analysis.c has the notation. */
#include "support/fixtures.h"

#define ONLY_ONCE() SKIP_UNLESS(on_backend("sim"), "it runs once, with sim")

static const char *analysed(const char *calls)
{
    return SUCCEEDS("$BUILD/tests/analysis %s", calls).out;
}

TEST("three steps make a loop, and a line has the steps in which it ran")
{
    ONLY_ONCE();
    CONTAINS(analysed("'a1 3'"), "1: 3 of 3,");
    CONTAINS(analysed("'a1 2'"), "steps 0\n1: 2 of 0,");
    CONTAINS(analysed("'a11a 10'"), "1: 10 of 20,");
}

TEST("stages, fields and a solver's iterations lie inside the step")
{
    ONLY_ONCE();
    CONTAINS(analysed("'b1a34a34a34a34 20'"), "steps 20\n1: 20 of 20,");
    CONTAINS(analysed("'b1aaaaaaaaa 12'"), "1: 12 of 12,");
    CONTAINS(analysed("'b3a1a1a1 1' 'b3a1a1a1a1a1a1a1 1' 'b3a1a1a1a1a1 2'"), "1: 4 of 4, 20 iterations");
    CONTAINS(analysed("'3a1a1a1a1a1a1 5' '3a1a1a1a1a1a1a1a1 5'"), "3: 10 of 10,"); /* no kernel of its own */
    CONTAINS(analysed("'b3aaab3aaaaa 2' 'b3aaaa 1'"), "3: 5 of 5,");               /* subcycling */
}

TEST("output and diagnostics do not pass for the step")
{
    ONLY_ONCE();
    CONTAINS(analysed("'aaaaaaaaaa1 10'"), "1: 10 of 100,");
    CONTAINS(analysed("'abcabcabcabcabcd1 10'"), "1: 10 of 50,");
    CONTAINS(analysed("'ad1 1' 'aaad1 9' 'a 1'"), "1: 10 of 29,");
    CONTAINS(analysed("'ababababababd1 4' 'ababd1 1'"), "1: 5 of 26,"); /* once more in the last step */
}

TEST("a loop of the set-up and the first steps' copies are in no time loop, and a second phase is one")
{
    ONLY_ONCE();
    CONTAINS(analysed("'a3 12' 'bc1 20'"), "3: 0 of 0,");
    CONTAINS(analysed("'3 500' 'b1 20'"), "3: 0 of 0,");
    CONTAINS(analysed("'a3 3' 'a 50'"), "3: 0 of 0,");
    CONTAINS(analysed("'ab1 40' 'c2 10'"), "1: 40 of 40, 0 iterations, for copies 0\n2: 10 of 10,");
}

TEST("a run that is too long for its order to be kept has all its steps, and its second phase")
{
    ONLY_ONCE();
    const char *found = analysed("'aaaaaaaaaa1 100000' 'b2 300000'");
    CONTAINS(found, "1: 100000 of 1000000,");
    CONTAINS(found, "2: 300000 of 300000,");
}

TEST("a wait belongs to a copy that it follows three times in four")
{
    ONLY_ONCE();
    CONTAINS(analysed("'a14 9' 'a4 3'"), "4: 12 of 12, 0 iterations, for copies 12\n");
    CONTAINS(analysed("'a14 8' 'a4 4'"), "4: 12 of 12, 0 iterations, for copies 0\n");
}
