/* `ferry report`: saved profiles as text, CSV or a page. */
#include "command.h"
#include "read.h"
#include "views.h"

#include "base/output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FLAG_SHOW,
    FLAG_SORT,
    FLAG_FILTER,
    FLAG_TAG,
    FLAG_DEPTH,
    FLAG_TOP,
    FLAG_ALL,
    FLAG_CSV,
    FLAG_HTML,
    FLAG_OUTPUT,
    FLAG_FORCE
};

static const setting flags[] = {
    [FLAG_SHOW] =
        {.flag = "show",
         .heading = "What to show",
         .placeholder = PART_WORDS,
         .help = "the parts to print, between commas; all but the stacks by default, and for CSV the tree",
         .type = VALUE_SET,
         .separator = ','},
    [FLAG_SORT] = {.flag = "sort",
                   .placeholder = ROW_ORDER_WORDS,
                   .help = "the order of regions; by default the tree's is total, and the flat view's self",
                   .type = VALUE_CHOICE},
    [FLAG_FILTER] = {.flag = "filter",
                     .placeholder = "TEXT",
                     .help =
                         "keep the rows with this in their site, their name or that of a region around them",
                     .type = VALUE_TEXT},
    [FLAG_TAG] = {.flag = "tag",
                  .placeholder = "TAGS",
                  .help = "keep the regions of these tags, such as 'app' or '-ferry.alloc'",
                  .type = VALUE_TEXT,
                  .separator = ','},
    [FLAG_DEPTH] = {.flag = "depth",
                    .placeholder = "LEVELS",
                    .help = "keep so many levels of the tree",
                    .type = VALUE_NUMBER},
    [FLAG_TOP] = {.flag = "top",
                  .placeholder = "ROWS",
                  .help = "print at most so many rows of each table",
                  .type = VALUE_NUMBER},
    [FLAG_ALL] = {.flag = "all",
                  .help = "print every row; CSV and HTML always have them all",
                  .type = VALUE_SWITCH},
    [FLAG_CSV] = {.flag = "csv",
                  .heading = "In what form",
                  .help = "print one part as CSV, with figures summed over the ranks",
                  .type = VALUE_SWITCH},
    [FLAG_HTML] = {.flag = "html",
                   .help = "write one self-contained page; on a terminal, into ferry-report.html",
                   .type = VALUE_SWITCH},
    [FLAG_OUTPUT] = {.flag = "output",
                     .placeholder = "FILE",
                     .help = "write there, and not to stdout",
                     .type = VALUE_PATH,
                     .letter = 'o'},
    [FLAG_FORCE] = FORCE_FLAG,
};

static ferry_status choose_style(report_style *style, const arguments *given)
{
    const uint64_t *values = given->parsed;
    REQUIRE(!values[FLAG_CSV] || !values[FLAG_HTML], "choose --csv or --html, not both");
    *style = report_style_of(FERRY_OUTPUT_SUMMARY);
    style->parts = values[FLAG_CSV] ? PART_TREE : style->parts | PART_FLAT;
    if (given->given[FLAG_SHOW])
        style->parts = (unsigned)values[FLAG_SHOW];
    REQUIRE(!values[FLAG_CSV] || __builtin_popcount(style->parts) == 1,
            "a CSV file is one table: choose one with --show");
    REQUIRE(!values[FLAG_CSV] || style->parts != PART_STACKS, "call stacks are no table: leave out --csv");
    if (given->given[FLAG_SORT])
        style->flat_order = (row_order)values[FLAG_SORT];
    if (given->given[FLAG_TOP] || values[FLAG_ALL])
        style->max_regions = style->max_rows = values[FLAG_ALL] ? SIZE_MAX : values[FLAG_TOP];
    style->folds = !given->given[FLAG_TOP] && !values[FLAG_ALL];
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    style->has_colour = !given->given[FLAG_OUTPUT] && isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
                        !(terminal && strcmp(terminal, "dumb") == 0);
    style->has_origin = true;
    style->more = "--all";
    return FERRY_OK;
}

static ferry_status choose_rows(profile_snapshot *out, const profile_snapshot *whole, const arguments *given)
{
    const char *part = argument_text(given, FLAG_FILTER), *tags = argument_text(given, FLAG_TAG);
    int depth = given->given[FLAG_DEPTH] ? (int)min_of(given->parsed[FLAG_DEPTH], INT32_MAX) : INT32_MAX;
    TRY(profile_filter(out, whole, part, tags, depth));
    size_t rows = out->regions.count + out->activities.totals.count + (tags ? 0 : out->transfers.rows.count);
    REQUIRE(rows > 0 || (!part && !tags), "no row passes the filters");
    return FERRY_OK;
}

static ferry_status write_report(const text *out, const arguments *given)
{
    const char *path = argument_text(given, FLAG_OUTPUT);
    if (!path && given->parsed[FLAG_HTML] && isatty(STDOUT_FILENO)) {
        TRY(output_write("ferry-report.html", OUTPUT_REPORT, out));
        print_message("wrote ferry-report.html");
        return FERRY_OK;
    }
    return path ? output_write(path, OUTPUT_REPORT, out) : text_write(out, stdout);
}

static ferry_status report(int *status, const arguments *given)
{
    *status = EXIT_SUCCESS;
    REQUIRE(given->operand_count > 0, "name a profile, which `ferry run --save FILE` writes");
    report_style style;
    TRY(choose_style(&style, given));
    if (given->given[FLAG_OUTPUT])
        TRY(output_check(argument_text(given, FLAG_OUTPUT), OUTPUT_REPORT));
    SCOPED(saved_paths_free) saved_paths table = {0};
    SCOPED(profile_free) profile_snapshot whole = {0}, part = {0};
    TRY(profiles_read(&whole, &table, given->operands, given->operand_count, given->parsed[FLAG_FORCE]));
    profile_snapshot *shown = &whole;
    if (given->given[FLAG_FILTER] || given->given[FLAG_TAG] || given->given[FLAG_DEPTH]) {
        TRY(choose_rows(&part, &whole, given));
        shown = &part;
    }
    if (given->given[FLAG_SORT])
        TRY(region_rows_arrange(&shown->regions, (row_order)given->parsed[FLAG_SORT]));
    SCOPED_TEXT(out);
    if (given->parsed[FLAG_HTML])
        report_html(&out, shown, &whole, given->operands[0]);
    else if (given->parsed[FLAG_CSV])
        report_csv(&out, shown, &whole, &style);
    else
        report_text(&out, shown, &whole, &style);
    return write_report(&out, given);
}

const subcommand report_command = {
    .name = "report",
    .operands = "PROFILE...",
    .summary = "print a saved profile as text, a page or CSV",
    .examples = "ferry report run.json --show flat --top 10\nferry report run.json --html -o run.html\nferry "
                "report run.*.json\n",
    .help = "Print a saved profile, or merge those of a job's ranks, with findings on what to fix.",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
    .run = report};
