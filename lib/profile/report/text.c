/* The profile as text, part by part. */
#include "profile/report/report.h"

#include "base/float_traps.h"
#include "profile/ledger/print.h"
#include "profile/report/findings.h"

#include <inttypes.h>

enum { SUMMARY_FINDINGS = 4, MAX_FINDINGS = 10, INDENT = 5 };

report_style report_style_of(ferry_output output)
{
    static const report_style styles[] = {
        [FERRY_OUTPUT_SUMMARY] = {PART_TREE | PART_KERNELS | PART_TRANSFERS | PART_FINDINGS, BY_SELF, 24, 8,
                                  .folds = true},
        [FERRY_OUTPUT_BRIEF] = {PART_ACTIVITIES | PART_FLAT | PART_TRANSFERS, BY_SELF, 10, 0},
        [FERRY_OUTPUT_DETAILED] = {~0U, BY_SELF, SIZE_MAX, SIZE_MAX, true},
        [FERRY_OUTPUT_NONE] = {0},
    };
    report_style style = styles[output];
    style.more = "--output detailed";
    return style;
}

static void explain_times(text *out, const profile_snapshot *profile)
{
    bool threaded = false;
    for (size_t i = 0; i < profile->regions.count; i++)
        threaded |= profile->regions.items[i].threads > profile->ranks;
    if (threaded)
        text_add(out, "Calls, total and self are sums over threads, so a share can pass 100%%.\n");
    if (profile->ranks > 1)
        text_add(out, "Figures are means over a row's ranks. Min and max are of the total, and the slowest "
                      "is a rank.\n");
    if (has_device_times(profile))
        text_add(out,
                 "Total and self are the host's time; device is that of the work queued inside, on %s.\n",
                 profile->device);
    if (profile->copy_rate)
        text_add(out,
                 "The peak is a large copy there: %" PRIu64 " GB/s. Work that fits a cache can pass it.\n",
                 (profile->copy_rate + 500000000) / 1000000000);
    if (profile->on_device && profile->regions_wait)
        text_add(out, "Times are the host's, and include a wait for the device at the end of each region.\n");
    else if (has_only_cpu_times(profile))
        text_add(out, "Times are the host's. On sim, kernels run inside the next copy or wait: --device-time "
                      "shows them.\n");
    else if (profile->on_device && !has_device_times(profile))
        text_add(
            out,
            "Times are the host's: a kernel's is that of its launch. --device-time adds the device's.\n");
    else if (!has_device_times(profile))
        text_add(out, "Times are the host's.\n");
}

static void print_regions(text *out, const profile_snapshot *profile, const report_style *style)
{
    if (profile->regions.count == 0) {
        text_add(out, "No region ran with its tag on.\n");
        return;
    }
    if (style->parts & PART_TREE)
        print_tree(out, profile, style);
    if ((style->parts & PART_TREE) && (style->parts & PART_FLAT))
        text_add(out, "\n");
    if (style->parts & PART_FLAT)
        print_flat(out, profile, style);
    explain_times(out, profile);
}

static void print_finding(text *out, const finding_list *found, size_t index, const report_style *style)
{
    const finding *one = &found->items[index];
    if (one->level != FINDING_INFO)
        text_add(out, "%s%3zu. ", style->has_colour ? "\033[1;31m" : "", index + 1);
    else
        text_add(out, "%s   - ", style->has_colour ? "\033[1m" : "");
    text_add_terminal(out, label_site(one->site).string);
    text_add(out, "%s%s", one->site ? ": " : "", one->title);
    if (one->level != FINDING_ERROR)
        text_add(out, ": %s%s%s", finding_time_prefix(one), label_duration(one->ns).string,
                 finding_time_suffix(one));
    text_add(out, "%s\n", style->has_colour ? "\033[0m" : "");
    size_t same_fix = 0;
    while (found->items[same_fix].fix != one->fix)
        same_fix++;
    SCOPED_TEXT(evidence);
    text_add_terminal(&evidence, text_string(&one->evidence));
    if (same_fix < index && one->level != FINDING_INFO)
        text_add(&evidence, " The fix is that of %zu.", same_fix + 1);
    text_add_wrapped(out, INDENT, text_string(&evidence));
    if (same_fix == index)
        text_add_wrapped(out, INDENT, one->fix);
}

static void print_findings(text *out, const profile_snapshot *profile, const report_style *style)
{
    SCOPED(findings_free) finding_list found = {0};
    out->failed |= findings_find(&found, profile) != FERRY_OK;
    size_t problems = findings_problems(&found), max_rows = style->folds ? SUMMARY_FINDINGS : MAX_FINDINGS;
    if (style->max_rows == SIZE_MAX)
        max_rows = SIZE_MAX;
    const char *doubt = problems ? NULL : findings_doubt(profile);
    SCOPED_TEXT(step);
    findings_describe_step(&step, profile);
    text_add(out, "\n");
    if (step.bytes.count > 0)
        text_add_line(out, "%s", text_string(&step));
    if (problems)
        text_add(out, "Findings, most time lost first:\n");
    else
        text_add(out, "Findings: %s.\n", doubt ? "Ferry could not tell" : "no problem found");
    text_add_wrapped(out, 2, doubt ? doubt : "");
    for (size_t i = 0; i < found.count && i < max_rows; i++)
        print_finding(out, &found, i, style);
    if (found.count > max_rows)
        text_add(out, "  ... and %zu more, which `%s` lists\n", found.count - max_rows, style->more);
}

void report_text(text *out, const profile_snapshot *shown, const profile_snapshot *whole,
                 const report_style *style)
{
    HOLD_FLOAT_TRAPS();
    if (!style->parts)
        return;
    if (style->has_origin && *whole->source.started) {
        origin_print(out, &whole->source);
        text_add(out, "\n");
    }
    text_add(out, "\n%sFerry profile", style->has_colour ? "\033[1m" : "");
    if (shown->ranks > 1)
        text_add(out, " of %" PRIu64 " ranks", shown->ranks);
    else if (has_other_ranks(shown->place))
        text_add(out, " of rank %" PRId64, shown->place.rank);
    if (shown->wall_ns)
        text_add(out, ": %s of wall time", label_duration(shown->wall_ns / shown->ranks).string);
    text_add(out, "%s\n", style->has_colour ? "\033[0m" : "");
    bool transfers_lead = (style->parts & PART_TRANSFERS) && has_only_cpu_times(shown);
    if (transfers_lead)
        print_transfers(out, shown, style);
    if (style->parts & PART_ACTIVITIES)
        print_activities(out, shown, style);
    if (style->parts & (PART_TREE | PART_FLAT)) {
        text_add(out, "%s", transfers_lead ? "\n" : "");
        print_regions(out, shown, style);
    }
    text_add(out, "%s%s%s", text_string(&whole->placement), text_string(&whole->notes),
             text_string(&whole->unseen));
    if (shown->ranks == 1 && has_other_ranks(shown->place))
        text_add(out, "For all ranks, run with --save run.%%r.json, and then `ferry report run.*.json`.\n");
    if (style->parts & PART_KERNELS)
        print_activity_totals(out, shown, style);
    if ((style->parts & PART_TRANSFERS) && !transfers_lead)
        print_transfers(out, shown, style);
    if ((style->parts & PART_STACKS) && shown->transfers.stacks.count > 0) {
        text_add(out, "\n");
        transfer_stacks_print(out, &shown->transfers.stacks,
                              style->max_rows ? style->max_rows : style->max_regions);
    } else if (style->parts == PART_STACKS) {
        text_add(out, "No transfer has a call stack: compile with -g, and run with --callers.\n");
    }
    if (style->parts & PART_FINDINGS)
        print_findings(out, whole, style);
}
