/* CUnit tests that register themselves, and run on the backend that FERRY_BACKEND names. */
#ifndef TESTS_SUPPORT_HARNESS_H
#define TESTS_SUPPORT_HARNESS_H

#include <CUnit/Basic.h>
#include <ferry/ferry.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/** Holds every value of every element type exactly, which a double does not. */
typedef long double exact;
_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any 64-bit integer");

/** TEST("a sentence about behaviour") { ... } */
#define TEST(sentence) TEST_NAMED(FERRY_JOIN_(test_, __LINE__), __FILE__, sentence)

/** SCENARIO(name) { ... }: code that runs in a separate process, which a test starts as "$SELF name". */
#define SCENARIO(name) TEST_NAMED(scenario_##name, NULL, #name)

#define TEST_NAMED(function, file, name)                                       \
    static void function(void);                                                \
    __attribute__((constructor)) static void FERRY_JOIN_(add_, function)(void) \
    {                                                                          \
        harness_add(file, name, function);                                     \
    }                                                                          \
    static void function(void)

void harness_add(const char *file, const char *name, void (*function)(void));

/** The context that is opened before each test and closed after it. A scenario calls open_context itself. */
extern ferry_context *ctx;
void open_context(void);

bool on_backend(const char *name);
/** Whether the build's CFLAGS have this word in them. */
bool is_built_with(const char *word);
/** The kind that the ledger gives a copy on this backend. */
ferry_kinds kind_here(ferry_kinds on_a_device);

/** Say that a test does not apply here, and why. */
#define SKIP_UNLESS(condition, why) \
    do {                            \
        if (!(condition)) {         \
            harness_skip(why);      \
            return;                 \
        }                           \
    } while (0)
void harness_skip(const char *why);

/** Assertions that end the test, and print the values. */
#define EXPECT(condition, ...) ((condition) ? harness_pass() : harness_fail(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK(...) EXPECT((__VA_ARGS__), "%s", #__VA_ARGS__)
#define OK(...) EXPECT((__VA_ARGS__) == FERRY_OK, "%s: %s", #__VA_ARGS__, ferry_last_error())
#define EQUAL(actual, expected) \
    harness_near(__FILE__, __LINE__, #actual, (exact)(actual), (exact)(expected), 0)
#define NEAR(actual, expected, relative) harness_near(__FILE__, __LINE__, #actual, actual, expected, relative)
#define CONTAINS(text, part) harness_contains(__FILE__, __LINE__, text, part, true)
#define LACKS(text, part) harness_contains(__FILE__, __LINE__, text, part, false)
/** The call returns `status`, and the error's text contains `part`. */
#define FAILS(status, part, ...) (EQUAL((__VA_ARGS__), status), CONTAINS(ferry_last_error(), part))

void harness_pass(void);
_Noreturn void harness_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void harness_near(const char *file, int line, const char *what, exact actual, exact expected,
                  double relative);
void harness_contains(const char *file, int line, const char *text, const char *part, bool wanted);

/** Call `release(thing)` when the test ends, however it ends. Returns `thing`. */
void *until_end(void *thing, void (*release)(void *));
/** Release everything registered with until_end now, for example between the rounds of a property test. */
void release_all(void);

/** Zeroed memory, and formatted text, that last until the test ends. */
void *scratch(size_t bytes);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/** Pseudo-random numbers, reset before each test to a fixed seed, or to FERRY_TEST_SEED. */
uint64_t random_bits(void);
int64_t random_below(int64_t limit);
double random_real(void); /* in [-1, 1) */

#endif
