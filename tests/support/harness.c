/* The test suite's main(): registers and runs the CUnit tests and scenarios, and implements the assertions,
 * per-test clean-up and the random generator. */
#include "support/harness.h"

#include <stdarg.h>
#include <unistd.h>

enum { MAX_TESTS = 2048, MAX_HELD = 1 << 16, EXIT_SKIP = 77 };

static struct {
    const char *file, *name;
    void (*function)(void);
} tests[MAX_TESTS];
static int test_count, skipped;

static struct {
    void *thing;
    void (*release)(void *);
} held[MAX_HELD];
static int held_count;

static bool in_scenario;
static uint64_t random_state;

ferry_context *ctx;

void harness_add(const char *file, const char *name, void (*function)(void))
{
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count].file = file ? strstr(file, "tests/") : NULL;
    tests[test_count].name = name;
    tests[test_count++].function = function;
}

void open_context(void)
{
    FERRY_CHECK(ferry_open(&ctx, NULL));
}

bool on_backend(const char *name)
{
    return strcmp(ferry_backend_name(ctx), name) == 0;
}

bool is_built_with(const char *word)
{
    const char *flags = getenv("CFLAGS");
    return flags && strstr(flags, word);
}

ferry_kinds kind_here(ferry_kinds on_a_device)
{
    return on_backend("host") ? FERRY_HOST_COPY : on_a_device;
}

void harness_skip(const char *why)
{
    printf("skipped (%s); ", why);
    skipped++;
}

void harness_pass(void)
{
    if (!in_scenario)
        CU_PASS("");
}

void harness_fail(const char *file, int line, const char *pattern, ...)
{
    char message[8192];
    va_list arguments;
    va_start(arguments, pattern);
    (void)vsnprintf(message, sizeof message, pattern, arguments);
    va_end(arguments);
    if (!in_scenario)
        CU_assertImplementation(CU_FALSE, (unsigned)line, message, file, "", CU_TRUE);
    (void)fprintf(stderr, "%s:%d: %s\n", file, line, message);
    _exit(99);
}

void harness_near(const char *file, int line, const char *what, exact actual, exact expected, double relative)
{
    if (actual == expected || (isnan(actual) && isnan(expected)) ||
        (isfinite(expected) && fabsl(actual - expected) <= relative * fabsl(expected)))
        harness_pass();
    else
        harness_fail(file, line, "%s is %.21Lg, not %.21Lg (last error: %s)", what, actual, expected,
                     ferry_last_error());
}

void harness_contains(const char *file, int line, const char *text, const char *part, bool wanted)
{
    if (text && (strstr(text, part) != NULL) == wanted)
        harness_pass();
    else
        harness_fail(file, line, "\"%s\" is %s:\n%s", part, wanted ? "missing from" : "in",
                     text ? text : "NULL");
}

void *until_end(void *thing, void (*release)(void *))
{
    if (held_count == MAX_HELD)
        abort();
    held[held_count].thing = thing;
    held[held_count++].release = release;
    return thing;
}

void release_all(void)
{
    while (held_count-- > 0)
        held[held_count].release(held[held_count].thing);
    held_count = 0;
}

void *scratch(size_t bytes)
{
    void *memory = calloc(1, bytes + 1);
    if (!memory)
        abort();
    return until_end(memory, free);
}

char *format(const char *pattern, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, pattern);
    if (vasprintf(&text, pattern, arguments) < 0)
        abort();
    va_end(arguments);
    return until_end(text, free);
}

uint64_t random_bits(void)
{
    uint64_t z = random_state += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

int64_t random_below(int64_t limit)
{
    return limit > 0 ? (int64_t)(random_bits() % (uint64_t)limit) : 0;
}

double random_real(void)
{
    return (double)(random_bits() >> 11) * 0x1p-52 - 1;
}

static void set_up(void)
{
    const char *seed = getenv("FERRY_TEST_SEED");
    random_state = seed ? strtoull(seed, NULL, 10) : 2026;
    FERRY_CHECK(ferry_profile_reset()); /* so that no test sees the regions of earlier tests */
    open_context();
}

static void tear_down(void)
{
    while (ferry_guard_pop() == FERRY_OK)
        continue;
    (void)ferry_capture_end(NULL, ctx);
    release_all();
    ferry_close(ctx);
    FERRY_CHECK(ferry_enable_tags(""));
    FERRY_CHECK(ferry_set_region_flags(0));
    FERRY_CHECK(ferry_enable_device_time(false));
    FERRY_CHECK(ferry_configure_dumps(NULL));
}

/* TEST_HALF=even or odd chooses every second test. */
static bool is_in_chosen_half(int number)
{
    const char *half = getenv("TEST_HALF");
    return !half || strcmp(half, number % 2 ? "even" : "odd") != 0;
}

static int run_tests(const char *only)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return EXIT_FAILURE;
    for (int i = 0, number = 0; i < test_count; i++) {
        if (!tests[i].file || (only && !strstr(tests[i].file, only) && !strstr(tests[i].name, only)))
            continue;
        if (!only && !is_in_chosen_half(number++))
            continue;
        CU_pSuite suite = CU_get_suite(tests[i].file);
        if (!suite)
            suite = CU_add_suite_with_setup_and_teardown(tests[i].file, NULL, NULL, set_up, tear_down);
        CU_add_test(suite, tests[i].name, tests[i].function);
    }
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    unsigned ran = CU_get_number_of_tests_run(), failed = CU_get_number_of_tests_failed();
    printf("%s: %u passed, %u failed, %d skipped\n", getenv("FERRY_BACKEND"),
           ran - failed - (unsigned)skipped, failed, skipped);
    CU_cleanup_registry();
    return failed || !ran ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* On a GPU, CUPTI watches the whole suite: a copy or wait that it sees as foreign is one that the ledger
 * missed. */
static ferry_counter *start_audit(void)
{
    const char *backend = getenv("FERRY_BACKEND");
    if (!backend || strcmp(backend, "cuda") != 0)
        return NULL;
    ferry_counter *audit = NULL;
    ferry_reasons own = FERRY_REASON_USER | FERRY_REASON_SOLVER_CHECK | FERRY_REASON_FALLBACK;
    if (ferry_watch_foreign() != FERRY_OK ||
        ferry_count_transfers_with(
            &audit, &(ferry_counter_options){sizeof(ferry_counter_options), .exempt = {own}}) != FERRY_OK)
        printf("SKIPPED the audit: %s\n", ferry_last_error());
    return audit;
}

static bool passes_audit(ferry_counter *audit)
{
    size_t missed = ferry_counter_rows(audit);
    printf("audit: CUPTI saw %zu lines whose copies or waits the ledger missed\n", missed);
    if (missed > 0)
        (void)ferry_counter_report(audit, stdout);
    ferry_counter_free(audit);
    return missed == 0;
}

/* Run the tests in a temporary folder. Their shell commands find programs through $SELF and $BUILD. */
static int run_suite(const char *only)
{
    static char folder[] = "/tmp/ferry-test-XXXXXX";
    char *self = realpath("/proc/self/exe", NULL), *build = realpath(".", NULL);
    if (!self || !build || !mkdtemp(folder) || chdir(folder) != 0)
        abort();
    setenv("SELF", self, 1);
    setenv("BUILD", build, 0);
    setenv("CC", "cc", 0);
    setenv("XDG_CACHE_HOME", folder, 1);
    free(self);
    free(build);
    ferry_counter *audit = start_audit();
    int status = run_tests(only);
    if (audit && !passes_audit(audit))
        status = EXIT_FAILURE;
    return system(format("rm -rf %s", folder)) == 0 ? status : EXIT_FAILURE; // NOLINT(cert-env33-c)
}

/** With no argument, run all tests. With an argument, run the scenario of that name, or else the tests whose
 *  file or name contains the argument. */
int main(int argc, char **argv)
{
    for (int i = 0; argc > 1 && i < test_count; i++)
        if (!tests[i].file && strcmp(tests[i].name, argv[1]) == 0) {
            in_scenario = true;
            tests[i].function();
            release_all();
            ferry_close(ctx);
            return EXIT_SUCCESS;
        }
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    setenv("FERRY_BACKEND", "host", 0);
    if (ferry_open(&ctx, NULL) != FERRY_OK) {
        printf("SKIPPED: %s\n", ferry_last_error());
        return EXIT_SKIP;
    }
    ferry_close(ctx);
    int status = run_suite(argv[1]);
    release_all();
    (void)!freopen("/dev/null", "w", stderr); /* tests turned tags on, which asks for a profile at exit */
    return status;
}
