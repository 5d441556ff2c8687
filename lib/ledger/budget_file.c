/* Reading and writing the ferry-budget format, and merging allowances. */
#include "ledger/budget_file.h"

#include "base/ascii.h"
#include "base/line_reader.h"
#include "base/path_pattern.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1 };

const char *const mpi_kind_names[] = {[MPI_IS_STAGED] = "staged", [MPI_IS_CUDA_AWARE] = "cuda-aware"};

ferry_status budget_path(text *out, const char *pattern, bool is_read)
{
    if (!is_read || access(pattern, F_OK) != 0)
        return path_expand(out, pattern);
    text_add(out, "%s", pattern);
    REQUIRE_MEMORY(!out->failed);
    return FERRY_OK;
}

void budget_free(budget *limits)
{
    for (size_t i = 0; i < limits->regions.count; i++)
        free(limits->regions.items[i]->allowances.items);
    HASH_MAP_FREE(&limits->regions);
    *limits = (budget){0};
}

static bool has_name(const void *region, const void *name)
{
    return strcmp(((const budget_region *)region)->name, name) == 0;
}

budget_region *budget_find(const budget *limits, const char *name)
{
    return HASH_MAP_FIND(&limits->regions, hash_string(0, name), has_name, name);
}

ferry_status budget_add(budget_region **out, budget *limits, const char *name)
{
    if ((*out = budget_find(limits, name)))
        return FERRY_OK;
    *out = HASH_MAP_ADD(&limits->regions, hash_string(0, name), strlen(name) + 1);
    REQUIRE_MEMORY(*out);
    stpcpy((*out)->name, name);
    (*out)->index = limits->regions.count - 1;
    return FERRY_OK;
}

ferry_status budget_widen(budget_region *region, allowance wanted)
{
    for (size_t i = 0; i < region->allowances.count; i++) {
        allowance *line = &region->allowances.items[i];
        if (line->kinds == wanted.kinds && line->reasons == wanted.reasons && line->each == wanted.each) {
            line->count = line->count > wanted.count ? line->count : wanted.count;
            line->bytes = line->bytes > wanted.bytes ? line->bytes : wanted.bytes;
            return FERRY_OK;
        }
    }
    REQUIRE_MEMORY(LIST_ADD(&region->allowances, wanted));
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

static ferry_status read_region(budget_region **region, budget *limits, char *line, const line_reader *file)
{
    char *name;
    TRY(read_name(&name, line, file));
    REQUIRE_AT(file, *name && strlen(name) <= MAX_NAME_BYTES, "a region needs a name of 1 to %d bytes",
               MAX_NAME_BYTES);
    REQUIRE_AT(file, limits->regions.count < MAX_REGIONS, "a budget has at most %d regions", MAX_REGIONS);
    TRY(budget_add(region, limits, name));
    REQUIRE_AT(file, !(*region)->line, "the region \"%.200s\" is already on line %" PRIu64, name,
               (*region)->line);
    (*region)->line = file->number;
    return FERRY_OK;
}

/* A size may have a blank before its unit, as reports print it. */
static ferry_status read_amount(uint64_t *out, char **line, const char *key, const line_reader *file)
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

static ferry_status read_allowance(budget_region *region, char *line, const line_reader *file)
{
    allowance read = {.kinds = 0, .reasons = 0, .each = NO_LIMIT, .count = NO_LIMIT, .bytes = NO_LIMIT};
    for (char *comma = line; (comma = strchr(comma, ','));)
        *comma = isdigit((unsigned char)comma[1]) ? '\'' : ' '; /* 1,000 must not read as 1 */
    for (const char *word; (word = next_word(&line));) {
        uint64_t *amount = word_is(word, "count")   ? &read.count
                           : word_is(word, "bytes") ? &read.bytes
                                                    : &read.each;
        if (amount != &read.each || word_is(word, "each")) {
            REQUIRE_AT(file, *amount == NO_LIMIT, "\"%s\" is on this line twice", word);
            TRY(read_amount(amount, &line, word, file));
        } else if (word_is(word, "reason")) {
            word = next_word(&line);
            REQUIRE_AT(file, word && reason_named(word), "\"reason\" needs one of these after it: %s",
                       REASON_WORDS);
            read.reasons |= reason_named(word);
        } else {
            REQUIRE_AT(file, kind_named(word) || word_is(word, "any"),
                       "\"%.40s\" is not a kind (%s, any), nor count, bytes, each or reason", word,
                       KIND_WORDS);
            read.kinds |= word_is(word, "any") ? ALL_KINDS : kind_named(word);
        }
    }
    REQUIRE_AT(file, read.kinds, "\"allow\" needs a kind: %s or any", KIND_WORDS);
    REQUIRE_AT(file, region->allowances.count < MAX_ALLOWANCES, "a region has at most %d allow lines",
               MAX_ALLOWANCES);
    read.reasons = read.reasons ? read.reasons : ALL_REASONS;
    REQUIRE_MEMORY(LIST_ADD(&region->allowances, read));
    return FERRY_OK;
}

static ferry_status read_version(const char *word, char *line, const line_reader *file)
{
    uint64_t version;
    REQUIRE_AT(file, word_is(word, "ferry-budget"),
               "this is not a budget, which starts with \"ferry-budget %d\"", FORMAT_VERSION);
    TRY(read_amount(&version, &line, word, file));
    REQUIRE_AT(file, version == FORMAT_VERSION,
               "the budget is of version %" PRIu64 ", and this Ferry reads version %d", version,
               FORMAT_VERSION);
    return FERRY_OK;
}

static ferry_status read_mpi(budget *limits, const char *word, const line_reader *file)
{
    REQUIRE_AT(file, !limits->mpi, "there is already an \"mpi\" line");
    limits->mpi = word_is(word, mpi_kind_names[MPI_IS_STAGED]) ? MPI_IS_STAGED : MPI_IS_CUDA_AWARE;
    REQUIRE_AT(file, word_is(word, mpi_kind_names[limits->mpi]),
               "\"mpi\" needs staged or cuda-aware after it");
    return FERRY_OK;
}

static ferry_status read_statement(budget_region **region, budget *limits, const char *word, char *line,
                                   const line_reader *file)
{
    if (word_is(word, "region"))
        return read_region(region, limits, line, file);
    if (word_is(word, "mpi"))
        return read_mpi(limits, cut_comment(line), file);
    REQUIRE_AT(file, word_is(word, "allow") || word_is(word, "warmup"),
               "\"%.40s\" is not region, warmup or allow, nor mpi", word);
    REQUIRE_AT(file, *region, "\"%s\" needs a region line before it", word);
    line = cut_comment(line);
    if (word_is(word, "allow"))
        return read_allowance(*region, line, file);
    TRY(read_amount(&(*region)->warmup, &line, word, file));
    REQUIRE_AT(file, !next_word(&line), "\"warmup\" takes one number");
    return FERRY_OK;
}

ferry_status budget_read(budget *limits, const char *path)
{
    SCOPED(lines_close) line_reader file = {0};
    TRY(lines_open(&file, path));
    budget_region *region = NULL;
    for (bool started = false;;) {
        char *line;
        TRY(lines_next(&line, &file));
        if (!line)
            break;
        if (!*line || *line == '#' || *line == '\x1A')
            continue;
        const char *word = next_word(&line);
        TRY(started ? read_statement(&region, limits, word, line, &file) : read_version(word, line, &file));
        started = true;
    }
    REQUIRE_OR(FERRY_ERR_FORMAT, region, "%s has no region in it, so it would check nothing", path);
    return FERRY_OK;
}

void allowance_print(text *out, const allowance *line)
{
    text_add(out, line->kinds == ALL_KINDS ? "allow any" : "allow");
    for (ferry_kinds kind = 1; line->kinds != ALL_KINDS && kind <= line->kinds; kind <<= 1)
        if (line->kinds & kind)
            text_add(out, " %s", kind_name(kind));
    for (ferry_reasons reason = 1; line->reasons != ALL_REASONS && reason <= line->reasons; reason <<= 1)
        if (line->reasons & reason)
            text_add(out, " reason %s", reason_name(reason));
    const uint64_t amounts[] = {line->each, line->count, line->bytes};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        if (amounts[i] != NO_LIMIT)
            text_add(out, " %s %" PRIu64, (const char *[]){"each", "count", "bytes"}[i], amounts[i]);
}

static void name_print(text *out, const char *name)
{
    SCOPED_TEXT(escaped);
    for (const char *c = name; *c; c++)
        if (strncmp(c, "\xC2\xA0", 2) == 0) /* a no-break space, which would be read as a blank */
            text_add(&escaped, "\\xC2\\x%X", (unsigned char)*++c);
        else
            text_add(&escaped, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    SCOPED_TEXT(shown);
    text_add_terminal(&shown, text_string(&escaped));
    bool plain = strcmp(text_string(&shown), name) == 0 && !strchr(name, '#') && *name != ' ' &&
                 name[strlen(name) - 1] != ' ';
    text_add(out, plain ? "%s" : "\"%s\"", text_string(&shown));
    out->failed |= escaped.failed || shown.failed;
}

ferry_status budget_write(const budget *limits, const char *path)
{
    SCOPED_TEXT(out);
    text_add(
        &out,
        "ferry-budget %d\n"
        "# The transfers that one call of each region may make, those of the regions inside it included.\n"
        "# Anything else fails `ferry run --budget`. A region that is not listed is not checked.\n"
        "#   warmup CALLS\n"
        "#   allow KIND... [reason REASON] [each BYTES] [count N] [bytes BYTES]\n",
        FORMAT_VERSION);
    if (limits->mpi)
        text_add(&out, "\nmpi %s\n", mpi_kind_names[limits->mpi]);
    for (size_t i = 0; i < limits->regions.count; i++) {
        const budget_region *region = limits->regions.items[i];
        text_add(&out, "\nregion ");
        name_print(&out, region->name);
        if (region->warmup)
            text_add(&out, "\n    warmup %" PRIu64, region->warmup);
        for (size_t k = 0; k < region->allowances.count; k++) {
            text_add(&out, "\n    ");
            allowance_print(&out, &region->allowances.items[k]);
        }
        text_add(&out, "\n");
    }
    return file_replace(path, &out);
}
