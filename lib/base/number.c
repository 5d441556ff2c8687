/* Formatting sizes, durations and shares, and parsing numbers and sizes. */
#include "base/number.h"

#include "base/ascii.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static locale_t plain_locale;

static void create_locale(void)
{
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Returns the thread's locale so far. */
static locale_t use_plain_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_locale);
    return uselocale(plain_locale);
}

/* Halves round up, where printf alone would round them to even. */
static label label_fixed(double value, int decimals, const char *suffix)
{
    label out;
    double scale = pow(10, decimals);
    locale_t before = use_plain_locale();
    (void)snprintf(out.string, sizeof out.string, "%.*f%s", decimals,
                   decimals ? round(value * scale) / scale : value, suffix);
    uselocale(before);
    return out;
}

/* Three significant digits of `amount`, in the largest unit that keeps it at 1 or more. The units are a
 * factor of `step` apart. */
static label scaled(uint64_t amount, double step, const char *const *units, size_t unit_count)
{
    double value = (double)amount;
    size_t unit = 0;
    for (; value >= step - 0.5 && unit + 1 < unit_count; unit++)
        value /= step;
    int decimals = unit == 0 ? 0 : (value < 99.95) + (value < 9.995); /* the limits are those of rounding */
    return label_fixed(value, decimals, units[unit]);
}

label label_bytes(uint64_t bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    return scaled(bytes, 1024, units, COUNT_OF(units));
}

label label_duration(uint64_t ns)
{
    static const char *const units[] = {" ns", " us", " ms", " s"};
    return scaled(ns, 1000, units, COUNT_OF(units));
}

label label_percent(double share)
{
    return label_fixed(isgreaterequal(share, 0) ? 100 * fmin(share, 1e6) : 0, 1, "%");
}

label label_number(double value, int digits)
{
    label out;
    locale_t before = use_plain_locale();
    (void)snprintf(out.string, sizeof out.string, "%.*g", digits < 17 ? digits : 17, value);
    uselocale(before);
    return out;
}

ferry_status parse_number(double *out, const char *string)
{
    char *end;
    locale_t before = use_plain_locale();
    double value = strtod(string, &end);
    uselocale(before);
    REQUIRE(end != string && !*end && isfinite(value) && value >= 0,
            "\"%s\" is not a number such as 0.5 or 1e-9", string);
    *out = value;
    return FERRY_OK;
}

ferry_status parse_amount(uint64_t *out, const char *string, bool units)
{
    static const char prefixes[] = "KMGT";
    const char *expected = units ? "a size such as 4096, 64KiB or 2GiB" : "a whole number";
    REQUIRE(*string >= '0' && *string <= '9', "\"%s\" is not %s", string, expected);
    char *unit;
    errno = 0;
    uint64_t value = strtoull(string, &unit, 10);
    const char *prefix = units && *unit ? strchr(prefixes, *unit & ~0x20) : NULL;
    int shift = prefix && *prefix ? 10 * (int)(prefix - prefixes + 1) : 0;
    bool known = shift ? !unit[1] || ascii_same(unit + 1, "iB") : !*unit || (units && ascii_same(unit, "B"));
    REQUIRE(known, "\"%s\" is not %s", string, expected);
    REQUIRE(errno == 0 && value <= (UINT64_MAX >> 1) >> shift, "%s is too large", string);
    *out = value << shift;
    return FERRY_OK;
}
