#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

void text_free(text *buffer)
{
    free(buffer->bytes.items);
    *buffer = (text){0};
}

void text_clear(text *buffer)
{
    buffer->bytes.count = 0;
}

const char *text_string(const text *buffer)
{
    return buffer->bytes.count ? buffer->bytes.items : "";
}

static char *extend(text *buffer, size_t length)
{
    if (!LIST_RESERVE(&buffer->bytes, buffer->bytes.count + length + 1)) {
        buffer->failed = true;
        return NULL;
    }
    char *start = buffer->bytes.items + buffer->bytes.count;
    buffer->bytes.count += length;
    start[length] = '\0';
    return start;
}

void text_add_bytes(text *buffer, const char *bytes, size_t length)
{
    char *start = extend(buffer, length);
    if (start && length > 0)
        memcpy(start, bytes, length);
}

void text_add_arguments(text *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *start = length > 0 ? extend(buffer, (size_t)length) : NULL;
    if (start)
        (void)vsnprintf(start, (size_t)length + 1, format, arguments);
}

void text_add(text *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_arguments(buffer, format, arguments);
    va_end(arguments);
}

/* The length of the valid UTF-8 character at `string`, with its code, or 0. */
static size_t decode(uint32_t *code, const char *string)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xC0 || *code > 0xF4)
        return 0;
    size_t length = 2 + (size_t)(*code >= 0xE0) + (size_t)(*code >= 0xF0);
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < smallest[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

/* Characters that move the cursor, start an escape sequence or reorder a line. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* Write the next character as a terminal may show it, and return the bytes of `string` that it took. */
static size_t next_for_terminal(char shown[5], const char *string)
{
    uint32_t code;
    size_t length = decode(&code, string);
    if (length == 0 || is_control(code)) {
        (void)snprintf(shown, 5, "\\x%02X", (unsigned char)*string);
        return 1;
    }
    memcpy(shown, string, length);
    shown[length] = '\0';
    return length;
}

void text_add_terminal(text *buffer, const char *string)
{
    for (char shown[5]; *string;) {
        string += next_for_terminal(shown, string);
        text_add_bytes(buffer, shown, strlen(shown));
    }
}

void escape_for_terminal(char *out, size_t capacity, const char *string)
{
    char *end = out;
    *end = '\0';
    for (char shown[5]; *string && (size_t)(end - out) + sizeof shown <= capacity;) {
        string += next_for_terminal(shown, string);
        end = stpcpy(end, shown);
    }
}

void text_add_json(text *buffer, const char *string)
{
    text_add_bytes(buffer, "\"", 1);
    while (*string) {
        uint32_t code;
        size_t length = decode(&code, string);
        if (length == 0)
            text_add_bytes(buffer, "\\uFFFD", 6);
        else if (code == '"' || code == '\\')
            text_add(buffer, "\\%c", *string);
        else if (is_control(code) || code == '<')
            text_add(buffer, "\\u%04" PRIX32, code);
        else
            text_add_bytes(buffer, string, length);
        string += length ? length : 1;
    }
    text_add_bytes(buffer, "\"", 1);
}

void text_add_csv(text *buffer, const char *string)
{
    char first = string[strspn(string, " ")];
    text_add(buffer, "\"%s", first && strchr("=+-@", first) ? "'" : "");
    for (char shown[5]; *string;) {
        string += next_for_terminal(shown, string);
        text_add(buffer, "%s%s", shown, *shown == '"' ? "\"" : "");
    }
    text_add(buffer, "\"");
}

void text_add_wrapped(text *buffer, int indent, const char *words)
{
    for (size_t width = (size_t)(100 - indent), length; *words; words += length + (words[length] == ' ')) {
        length = strlen(words);
        const char *blank = length > width ? memrchr(words, ' ', width + 1) : NULL;
        length = blank ? (size_t)(blank - words) : length > width ? strcspn(words, " ") : length;
        text_add(buffer, "%*s%.*s\n", indent, "", (int)length, words);
    }
}

void text_add_number(text *buffer, uint64_t value)
{
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    text_add_bytes(buffer, first, (size_t)(digits + sizeof digits - first));
}

ferry_status text_write(const text *buffer, FILE *to)
{
    REQUIRE(to, "the stream is NULL");
    REQUIRE_MEMORY(!buffer->failed);
    size_t length = buffer->bytes.count;
    REQUIRE_OR(FERRY_ERR_IO, fwrite(text_string(buffer), 1, length, to) == length && fflush(to) == 0,
               "cannot write: %s", strerror(errno));
    return FERRY_OK;
}

void print_message(const char *format, ...)
{
    char raw[2048], shown[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    escape_for_terminal(shown, sizeof shown, raw);
    (void)fprintf(stderr, "ferry: %s\n", shown);
}

/* Three significant digits of `amount`, in the largest of the units, `step` apart, that keeps it >= 1. */
static label scaled(uint64_t amount, double step, const char *const *units, size_t unit_count)
{
    double value = (double)amount;
    size_t unit = 0;
    for (; value >= step - 0.5 && unit + 1 < unit_count; unit++)
        value /= step;
    label out;
    uint64_t hundredths = (uint64_t)(value * 100 + 0.5), tenths = (uint64_t)(value * 10 + 0.5);
    if (unit == 0 || tenths >= 1000)
        (void)snprintf(out.string, sizeof out.string, "%.0f %s", value, units[unit]);
    else if (hundredths >= 1000)
        (void)snprintf(out.string, sizeof out.string, "%d.%d %s", (int)tenths / 10, (int)tenths % 10,
                       units[unit]);
    else
        (void)snprintf(out.string, sizeof out.string, "%d.%02d %s", (int)hundredths / 100,
                       (int)hundredths % 100, units[unit]);
    return out;
}

label label_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    return scaled(bytes, 1024, units, COUNT_OF(units));
}

label label_duration(uint64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return scaled(ns, 1000, units, COUNT_OF(units));
}

label label_percent(double share)
{
    label out;
    int tenths = share >= 0 ? (int)((share < 1e6 ? share : 1e6) * 1000 + 0.5) : 0;
    (void)snprintf(out.string, sizeof out.string, "%d.%d%%", tenths / 10, tenths % 10);
    return out;
}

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

char *trim(char *string)
{
    static const char blanks[] = " \t\r\n";
    string += strspn(string, blanks);
    size_t length = strlen(string);
    while (length > 0 && strchr(blanks, string[length - 1]))
        string[--length] = '\0';
    return string;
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
    bool known =
        shift ? !unit[1] || strcasecmp(unit + 1, "iB") == 0 : !*unit || (units && strcasecmp(unit, "B") == 0);
    REQUIRE(known, "\"%s\" is not %s", string, expected);
    REQUIRE(errno == 0 && value <= (UINT64_MAX >> 1) >> shift, "%s is too large", string);
    *out = value << shift;
    return FERRY_OK;
}

size_t edit_distance(const char *a, const char *b)
{
    enum { MAX_LENGTH = 64 };
    size_t row[MAX_LENGTH + 1], columns = strnlen(b, MAX_LENGTH);
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; i < MAX_LENGTH && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= columns; j++) {
            size_t replace = diagonal + (a[i] != b[j - 1]);
            size_t insert = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replace < insert ? replace : insert;
        }
    }
    return row[columns];
}
