/* Reading the lines of a budget's section: its limits, and their call paths. */
#include "profile/check/budget_reader.h"

#include "base/ascii.h"

#include <ctype.h>

/* A size may have a blank before its unit, as reports print it. */
ferry_status budget_read_amount(uint64_t *out, char **line, const char *key, const line_reader *file)
{
    bool is_size = word_is(key, "bytes") || word_is(key, "each");
    const char *word = next_word(line);
    REQUIRE_AT(file, word, "\"%s\" needs a number after it", key);
    const char *unit = *line + strspn(*line, " \t");
    size_t length = strcspn(unit, " \t");
    bool has_unit = is_size && length > 0 && length <= 3 && ascii_lower(unit[length - 1]) == 'b';
    char amount[48];
    (void)snprintf(amount, sizeof amount, "%.40s%.3s", word, has_unit ? next_word(line) : "");
    REQUIRE_AT(file, parse_amount(out, amount, is_size) == FERRY_OK, "%s: %.200s", key, ferry_last_error());
    return FERRY_OK;
}

bool budget_skip_word(char **line, const char *expected)
{
    char *start = *line + strspn(*line, " \t");
    size_t length = strlen(expected);
    if (strcspn(start, " \t") != length || !ascii_same_prefix(start, expected, length))
        return false;
    *line = start + length;
    return true;
}

bool budget_has_number(const char *line)
{
    return isdigit((unsigned char)line[strspn(line, " \t")]);
}

bool budget_is_step_word(const char *word)
{
    return word_is(word, "step") || word_is(word, "steps") || word_is(word, "iteration") ||
           word_is(word, "iterations");
}

/* What follows "in", "per" or "every": in total, per call, every step, or every N steps. */
static ferry_status read_basis(allowance *out, const char *word, char **line, const line_reader *file)
{
    if (word_is(word, "in") || word_is(word, "per")) {
        out->basis = word_is(word, "in") ? IN_TOTAL : PER_CALL;
        REQUIRE_AT(file, word_is(next_word(line), out->basis == IN_TOTAL ? "total" : "call"),
                   "a limit holds `per call`, `in total`, `every step` or `every N steps`");
        return FERRY_OK;
    }
    out->basis = EVERY_PERIOD;
    out->period = 1;
    if (budget_has_number(*line))
        TRY(budget_read_amount(&out->period, line, word, file));
    word = next_word(line);
    REQUIRE_AT(file, out->period > 0 && budget_is_step_word(word),
               "write `every step` or `every N steps`, with N at least 1");
    return FERRY_OK;
}

static ferry_status read_choice(selector *covers, const char *word, char **line, const budget_reader *in)
{
    if (word_is(word, "reason")) {
        word = next_word(line);
        REQUIRE_AT(in->file, word && reason_named(word), "\"reason\" needs one of these after it: %s",
                   REASON_WORDS);
        covers->reasons |= reason_named(word);
        return FERRY_OK;
    }
    for (ferry_kinds kind = KIND_ALLOCATION; !is_charged_by_name(in->section) && kind <= KIND_POLL;
         kind <<= 1)
        if (word_is(word, kind_name(kind))) {
            covers->kinds |= kind;
            return FERRY_OK;
        }
    REQUIRE_AT(in->file, kind_named(word) || word_is(word, "any"),
               "\"%.40s\" is not a kind (%s, any%s), nor count, bytes, each or reason%s", word, KIND_WORDS,
               is_charged_by_name(in->section) ? "" : ", allocation, poll",
               in->version > 1 ? ", in total, every or after" : "");
    covers->kinds |= word_is(word, "any") ? ALL_KINDS : kind_named(word);
    return FERRY_OK;
}

/* A section of loops has one basis, so its lines need not state it. */
static ferry_status settle_basis(allowance *line, bool states_basis, const budget_reader *in)
{
    bool is_loop = in->section->kind != SECTION_OUTSIDE_LOOPS;
    if (!states_basis) {
        line->basis = is_loop ? EVERY_PERIOD : IN_TOTAL;
        line->period = is_loop;
    }
    REQUIRE_AT(in->file, !is_loop || (line->basis == EVERY_PERIOD && line->after == NO_LIMIT),
               "a loop's limit holds `every step` or `every N steps`");
    REQUIRE_AT(in->file, is_loop || line->basis == IN_TOTAL, "outside loops, a limit holds `in total`");
    REQUIRE_AT(in->file, !line->blocks || !(line->covers.kinds & ~(ferry_kinds)FERRY_ALL_COPIES),
               "only a copy can be \"blocking\"");
    return FERRY_OK;
}

static ferry_status check_allowance(const allowance *line, bool states_basis, const budget_reader *in)
{
    bool has_limit = line->limit.count != NO_LIMIT || line->limit.bytes != NO_LIMIT;
    REQUIRE_AT(in->file, line->covers.kinds, "\"allow\" needs a kind: %s or any", KIND_WORDS);
    REQUIRE_AT(in->file, has_limit || !states_basis, "this line needs a limit: `count N`, `bytes B` or both");
    REQUIRE_AT(in->file, line->after == NO_LIMIT || line->basis == EVERY_PERIOD,
               "\"after\" goes with `every step` or `every N steps`");
    REQUIRE_AT(in->file, !has_limit || line->basis != PER_CALL || in->section->kind == SECTION_REGION,
               "only a region has calls: end this line with `in total`, `every step` or `every N steps`");
    return FERRY_OK;
}

/* The member of `line` that a keyword sets, or NULL. */
static uint64_t *figure_named(allowance *line, const char *word, bool has_periods)
{
    static const char *const keywords[] = {"count", "bytes", "each", "after"};
    uint64_t *figures[] = {&line->limit.count, &line->limit.bytes, &line->covers.each, &line->after};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (word_is(word, keywords[i]) && (has_periods || figures[i] != &line->after))
            return figures[i];
    return NULL;
}

/* What follows "from". */
static ferry_status read_path(const budget_reader *in, allowance limit, char *words)
{
    path_line read = {.limit = limit, .line = in->file->number};
    call_path *path = NULL;
    uint32_t checksum;
    REQUIRE_MEMORY(LIST_RESERVE(&in->limits->paths, in->limits->paths.count + 1));
    REQUIRE_AT(in->file, call_path_parse(&path, &checksum, words) == FERRY_OK, "%s", ferry_last_error());
    read.path = in->limits->paths.items[in->limits->paths.count++] = path;
    read.is_edited = limit.covers.kinds != KIND_LAUNCH && checksum != allowance_checksum(&limit);
    REQUIRE_MEMORY(LIST_ADD(&in->section->paths, read));
    return FERRY_OK;
}

/* Cut off the word "from" and what follows it, and return that, or NULL. */
static char *cut_path(char *line)
{
    for (char *word = line; *word; word += strspn(word, " \t")) {
        char *rest = word;
        if (budget_skip_word(&rest, "from")) {
            *word = '\0';
            return rest;
        }
        word += strcspn(word, " \t");
    }
    return NULL;
}

static ferry_status read_figure(allowance *read, uint64_t *figure, char **line, const char *word,
                                const budget_reader *in)
{
    REQUIRE_AT(in->file, *figure == NO_LIMIT, "\"%s\" is on this line twice", word);
    if (!is_charged_by_name(in->section) && (figure == &read->limit.count || figure == &read->limit.bytes))
        *(figure == &read->limit.count ? &read->count_varies : &read->bytes_vary) =
            budget_skip_word(line, "about");
    return budget_read_amount(figure, line, word, in->file);
}

ferry_status budget_read_allowance(const budget_reader *in, char *line)
{
    bool is_of_loops = !is_charged_by_name(in->section);
    char *path = is_of_loops ? cut_path(line) : NULL;
    allowance read = {
        .covers.each = NO_LIMIT, .limit = {.count = NO_LIMIT, .bytes = NO_LIMIT}, .after = NO_LIMIT};
    bool is_new = in->version > 1, states_basis = false;
    for (char *comma = line; (comma = strchr(comma, ','));)
        *comma = isdigit((unsigned char)comma[1]) ? '\'' : ' '; /* 1,000 must not read as 1 */
    for (const char *word; (word = next_word(&line));) {
        uint64_t *figure = figure_named(&read, word, is_new);
        if (figure) {
            TRY(read_figure(&read, figure, &line, word, in));
        } else if (is_of_loops && word_is(word, "blocking")) {
            read.blocks = true;
        } else if (is_new && (word_is(word, "in") || word_is(word, "per") || word_is(word, "every"))) {
            REQUIRE_AT(in->file, !states_basis, "a line says once how often its limit holds");
            states_basis = true;
            TRY(read_basis(&read, word, &line, in->file));
        } else {
            TRY(read_choice(&read.covers, word, &line, in));
        }
    }
    if (is_of_loops)
        TRY(settle_basis(&read, states_basis, in));
    TRY(check_allowance(&read, states_basis, in));
    read.after = read.after == NO_LIMIT ? 0 : read.after;
    read.covers.reasons = read.covers.reasons ? read.covers.reasons : ALL_REASONS;
    if (!is_new)
        read.pool = in->section->pools.count;
    REQUIRE_AT(in->file, budget_allow(in->section, read) == FERRY_OK, "%s", ferry_last_error());
    return path ? read_path(in, read, path) : FERRY_OK;
}

ferry_status budget_read_launch(const budget_reader *in, char *line)
{
    allowance launch = {.covers.kinds = KIND_LAUNCH};
    if (budget_skip_word(&line, "every"))
        TRY(read_basis(&launch, "every", &line, in->file));
    REQUIRE_AT(in->file, in->section && !is_charged_by_name(in->section) && budget_skip_word(&line, "from"),
               "write `launch from` and a call path, below `loop` or `outside loops`");
    return read_path(in, launch, line);
}
