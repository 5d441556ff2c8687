/* Reading a budget file. Earlier versions are converted here. Version 2 has sections of functions and of the
 * code outside regions, and none of loops. Version 1 has only regions: its budget is inclusive, and each of
 * its lines is a pool by itself. */
#include "profile/check/budget_reader.h"

#include "base/path_pattern.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ferry_status budget_path(text *out, const char *pattern, bool is_read)
{
    if (!is_read || access(pattern, F_OK) != 0)
        return path_expand(out, pattern);
    text_add(out, "%s", pattern);
    REQUIRE_MEMORY(!out->failed);
    return FERRY_OK;
}

/* A "#" starts a comment at the start of a line or after a blank. */
static char *cut_comment(char *line)
{
    for (char *c = line; (c = strchr(c, '#')); c++)
        if (c == line || c[-1] == ' ' || c[-1] == '\t') {
            *c = '\0';
            break;
        }
    return trim(line);
}

/* A name is the rest of the line, or is quoted, with \" and \\ and \xHH inside. */
static ferry_status read_name(char **name, char *line, const line_reader *file)
{
    *name = line = trim(line);
    if (*line != '"') {
        *name = cut_comment(line);
        return FERRY_OK;
    }
    char *to = line;
    for (line++; *line != '"'; line++) {
        REQUIRE_AT(file, *line, "the name's closing quote is missing");
        if (line[0] == '\\' && line[1] == 'x' && isxdigit((unsigned char)line[2]) &&
            isxdigit((unsigned char)line[3])) {
            *to++ = (char)strtol((char[]){line[2], line[3], '\0'}, NULL, 16);
            line += 3;
        } else {
            line += line[0] == '\\' && (line[1] == '"' || line[1] == '\\');
            *to++ = *line;
        }
    }
    *to = '\0';
    REQUIRE_AT(file, !*cut_comment(line + 1), "there is text after the name's closing quote");
    return FERRY_OK;
}

static ferry_status read_checked_name(char **name, char *line, const char *key, const line_reader *file)
{
    TRY(read_name(name, line, file));
    REQUIRE_AT(file, **name && strlen(*name) <= MAX_NAME_BYTES, "a %s needs a name of 1 to %d bytes", key,
               MAX_NAME_BYTES);
    return FERRY_OK;
}

static ferry_status read_section(budget_reader *in, section_kind kind, char *line)
{
    const char *key = kind == SECTION_FUNCTION ? "function" : "region";
    char *name = line;
    if (kind == SECTION_OUTSIDE)
        REQUIRE_AT(in->file, !*(name = cut_comment(line)), "\"outside\" takes nothing after it");
    else
        TRY(read_checked_name(&name, line, key, in->file));
    REQUIRE_AT(in->file, in->limits->sections.count < MAX_REGIONS, "a budget has at most %d regions",
               MAX_REGIONS);
    TRY(budget_add(&in->section, in->limits, kind, name));
    REQUIRE_AT(in->file, !in->section->line || kind != SECTION_OUTSIDE,
               "\"outside\" is already on line %" PRIu64, in->section->line);
    REQUIRE_AT(in->file, !in->section->line, "the %s \"%.200s\" is already on line %" PRIu64, key, name,
               in->section->line);
    in->section->line = in->file->number;
    return FERRY_OK;
}

/* [N steps [marked] [repeats N to N]] */
static ferry_status read_loop_size(loop_size *size, char *line, const line_reader *file)
{
    bool is_right = true;
    if (budget_has_number(line)) {
        TRY(budget_read_amount(&size->steps, &line, "loop", file));
        is_right = budget_is_step_word(next_word(&line)) && size->steps > 0;
        size->is_marked = budget_skip_word(&line, "marked");
        size->rarest = size->busiest = size->steps;
    }
    if (size->steps && budget_skip_word(&line, "repeats")) {
        TRY(budget_read_amount(&size->rarest, &line, "repeats", file));
        is_right &= budget_skip_word(&line, "to");
        TRY(budget_read_amount(&size->busiest, &line, "to", file));
    }
    REQUIRE_AT(
        file, is_right && !next_word(&line) && (!size->steps || (size->rarest && size->busiest)),
        "write a loop's heading as `loop`, `loop 50 steps` or `loop 50 steps marked repeats 5 to 200`");
    return FERRY_OK;
}

static ferry_status read_loop(budget_reader *in, bool is_inner, char *line)
{
    line = cut_comment(line);
    REQUIRE_AT(in->file, !is_inner || (budget_skip_word(&line, "loop") && in->loop),
               "write `inner loop`, below the `loop` that it is in");
    REQUIRE_AT(in->file, in->limits->sections.count < MAX_REGIONS, "a budget has at most %d sections",
               MAX_REGIONS);
    TRY(budget_add_loop(&in->section, in->limits, is_inner ? in->loop : NULL));
    in->loop = is_inner ? in->loop : in->section;
    in->section->line = in->file->number;
    return read_loop_size(&in->section->size, line, in->file);
}

static ferry_status read_outside_loops(budget_reader *in, char *line)
{
    REQUIRE_AT(in->file, budget_skip_word(&line, "loops") && !*cut_comment(line), "write `outside loops`");
    TRY(budget_add(&in->section, in->limits, SECTION_OUTSIDE_LOOPS, ""));
    REQUIRE_AT(in->file, !in->section->line, "\"outside loops\" is already on line %" PRIu64,
               in->section->line);
    in->section->line = in->file->number;
    return FERRY_OK;
}

static ferry_status read_version(budget_reader *in, const char *word, char *line)
{
    REQUIRE_AT(in->file, word_is(word, "ferry-budget"),
               "this is not a budget, which starts with \"ferry-budget %d\"", BUDGET_VERSION);
    TRY(budget_read_amount(&in->version, &line, word, in->file));
    REQUIRE_AT(in->file, in->version >= 1 && in->version <= BUDGET_VERSION,
               "the budget is of version %" PRIu64 ", and this Ferry reads versions 1 to %d", in->version,
               BUDGET_VERSION);
    in->limits->is_inclusive = in->version == 1;
    return FERRY_OK;
}

static ferry_status read_condition(const budget_reader *in, condition_id id, const char *written)
{
    uint64_t *value = &in->limits->conditions[id];
    REQUIRE_AT(in->file, !*value, "there is already a line for \"%s\"", conditions[id].name);
    REQUIRE_AT(in->file, condition_parse(value, id, written) == FERRY_OK, "\"%s\" %s after it",
               conditions[id].name, ferry_last_error());
    return FERRY_OK;
}

static ferry_status read_step(const budget_reader *in, char *line)
{
    char *name;
    REQUIRE_AT(in->file, !in->limits->step, "there is already a \"step\" line");
    TRY(read_checked_name(&name, line, "step", in->file));
    in->limits->step = string_intern(name);
    return FERRY_OK;
}

static ferry_status read_tolerance(const budget_reader *in, char *line)
{
    char *sign = strchr(line, '%');
    double percent;
    REQUIRE_AT(in->file, sign && !sign[1], "write a tolerance as a percentage, such as `tolerance 10%%`");
    *sign = '\0';
    REQUIRE_AT(in->file, parse_number(&percent, trim(line)) == FERRY_OK, "tolerance: %.200s",
               ferry_last_error());
    *(in->section ? &in->section->tolerance : &in->limits->tolerance) = percent / 100;
    return FERRY_OK;
}

static ferry_status read_warmup(const budget_reader *in, char *line)
{
    REQUIRE_AT(in->file, !in->section || in->section->kind == SECTION_REGION,
               "only a region has calls to warm up");
    TRY(budget_read_amount(in->section ? &in->section->warmup : &in->limits->warmup_steps, &line, "warmup",
                           in->file));
    REQUIRE_AT(in->file, !next_word(&line), "\"warmup\" takes one number");
    return FERRY_OK;
}

static ferry_status read_statement(budget_reader *in, const char *word, char *line)
{
    static const char *const others[] = {
        [1] = "; newer lines need `ferry-budget 2`",
        [2] = " or another condition, outside, function, step or tolerance; loops need `ferry-budget 3`",
        [3] = " or another condition, loop, inner loop, outside loops, launch, step or tolerance"};
    bool is_new = in->version > 1, has_loops = in->version > 2;
    if (word_is(word, "region"))
        return read_section(in, SECTION_REGION, line);
    if (has_loops && (word_is(word, "loop") || word_is(word, "inner")))
        return read_loop(in, word_is(word, "inner"), line);
    if (has_loops && word_is(word, "outside"))
        return read_outside_loops(in, line);
    if (in->version == 2 && (word_is(word, "function") || word_is(word, "outside")))
        return read_section(in, word_is(word, "outside") ? SECTION_OUTSIDE : SECTION_FUNCTION, line);
    if (is_new && word_is(word, "step"))
        return read_step(in, line);
    line = cut_comment(line);
    if (condition_named(word) != CONDITION_COUNT && (is_new || condition_named(word) == CONDITION_MPI))
        return read_condition(in, condition_named(word), line);
    if (is_new && word_is(word, "tolerance"))
        return read_tolerance(in, line);
    if (has_loops && word_is(word, "launch"))
        return budget_read_launch(in, line);
    REQUIRE_AT(in->file, word_is(word, "allow") || word_is(word, "warmup"),
               "\"%.40s\" is not region, warmup or allow, nor mpi%s", word, others[in->version]);
    REQUIRE_AT(in->file, in->section || (has_loops && word_is(word, "warmup")),
               "\"%s\" needs a %s line before it", word, has_loops ? "loop or region" : "region");
    return word_is(word, "allow") ? budget_read_allowance(in, line) : read_warmup(in, line);
}

/* Say what the line that was just read is, for recording again. */
static void note_role(file_line *kept, const budget_reader *in, const char *word)
{
    const budget_section *section = in->section;
    const path_lines *paths = section ? &section->paths : NULL;
    kept->section = section;
    if (section && section->line == in->file->number)
        kept->role = LINE_HEADING;
    else if (paths && paths->count > 0 && paths->items[paths->count - 1].line == in->file->number)
        kept->role = LINE_PATH;
    else if (word_is(word, "ferry-budget"))
        kept->role = LINE_VERSION;
    else if (condition_named(word) != CONDITION_COUNT || word_is(word, "step") ||
             (!section && word_is(word, "warmup")))
        kept->role = LINE_SETTING;
    else
        kept->role = word_is(word, "allow") || word_is(word, "tolerance") ? LINE_LIMIT : LINE_OTHER;
}

static ferry_status read_line(budget_reader *in, char *line)
{
    REQUIRE_MEMORY(LIST_RESERVE(&in->limits->lines, in->limits->lines.count + 1));
    file_line *kept = &in->limits->lines.items[in->limits->lines.count++];
    *kept =
        (file_line){.text = strdup(*line && *line != '\x1A' ? in->file->line : ""), .section = in->section};
    REQUIRE_MEMORY(kept->text);
    if (!*line || *line == '#' || *line == '\x1A')
        return FERRY_OK;
    const char *word = next_word(&line);
    TRY(in->version ? read_statement(in, word, line) : read_version(in, word, line));
    note_role(kept, in, word);
    return FERRY_OK;
}

ferry_status budget_read(budget *limits, const char *path)
{
    SCOPED(lines_close) line_reader file = {0};
    budget_reader in = {.file = &file, .limits = limits};
    TRY(lines_open(&file, path));
    for (;;) {
        char *line;
        TRY(lines_next(&line, &file));
        if (!line)
            break;
        TRY(read_line(&in, line));
    }
    REQUIRE_OR(FERRY_ERR_FORMAT, in.section, "%s has no %s in it, so it would check nothing", path,
               in.version > 2 ? "section" : "region");
    while (in.version < BUDGET_VERSION && limits->lines.count > 0) /* it is replaced, never updated */
        free(limits->lines.items[--limits->lines.count].text);
    return FERRY_OK;
}
