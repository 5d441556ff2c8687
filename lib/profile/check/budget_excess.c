/* Judging the sections of regions and functions from a run's totals, and describing their excess. */
#include "profile/check/budget_excess.h"

#include "profile/check/balance.h"
#include "profile/ledger/print.h"
#include "profile/ledger/wrappers.h"

#include <inttypes.h>

/** A section's figures over all processes. */
typedef struct {
    uint64_t checked, exceeded, first_exceeded;
    traffic worst[KIND_COUNT];
    balance charged;
} section_totals;

typedef struct {
    const budget *limits;
    LIST(section_totals) sections; /* by index; all are reserved at once */
    uint64_t steps;
} run_totals;

static void run_totals_free(run_totals *run)
{
    for (size_t i = 0; i < run->sections.capacity; i++)
        free(run->sections.items[i].charged.rows.items);
    free(run->sections.items);
}

static section_totals *totals_of(const run_totals *run, const calls_record *record)
{
    const budget_section *section = budget_find(run->limits, record->kind, record->name);
    return section ? &run->sections.items[section->index] : NULL;
}

static ferry_status add_up_calls(run_totals *run, const journal *shared)
{
    REQUIRE_MEMORY(LIST_RESERVE(&run->sections, run->limits->sections.count + 1));
    FOR_RECORDS(calls_record, record, shared, RECORD_CALLS) {
        if (record->kind == SECTION_REGION && strcmp(record->name, budget_step(run->limits)) == 0)
            run->steps += record->begun;
        section_totals *sum = totals_of(run, record);
        if (!sum)
            continue;
        if (record->exceeded && (!sum->exceeded || record->first_exceeded < sum->first_exceeded))
            sum->first_exceeded = record->first_exceeded;
        sum->checked += record->checked;
        sum->exceeded += record->exceeded;
        for (int kind = 0; kind < KIND_COUNT; kind++)
            sum->worst[kind] = traffic_max(sum->worst[kind], record->worst[kind]);
    }
    return FERRY_OK;
}

/* The wrappers are found among the rows of all sections together. */
static ferry_status add_up_rows(run_totals *run, const journal *shared)
{
    SCOPED(ledger_snapshot_free) ledger_snapshot all = {0};
    record_id newest = __atomic_load_n(&shared->newest[RECORD_TRANSFERS], __ATOMIC_ACQUIRE);
    for (const record_head *head = journal_record(shared, newest); head;
         head = journal_record(shared, head->older)) {
        ledger_entry row;
        TRY(journal_read_entry(&row, (const transfer_record *)head));
        REQUIRE_MEMORY(LIST_ADD(&all.rows, row));
    }
    TRY(transfer_rows_skip_wrappers(&all.rows));
    const record_head *head = journal_record(shared, newest);
    for (const ledger_entry *row = all.rows.items; row < LIST_END(&all.rows); row++) {
        const transfer_record *record = (const transfer_record *)head;
        section_totals *sum = totals_of(run, owner_of(shared, record));
        REQUIRE_MEMORY(
            !sum || row->count == 0 ||
            LIST_ADD(&sum->charged.rows, (charged_row){.entry = *row, .pools = record->group.pools}));
        head = journal_record(shared, head->older);
    }
    return FERRY_OK;
}

/* A foreign copy's function comes from the stack, from which a compiler can remove a function. So such copies
 * may change functions: it is no excess if what is over in some is exactly what the others left unused. */
static void excuse_moved_copies(run_totals *run, int kind)
{
    traffic over = {0}, unused = {0};
    for (size_t i = 0; i < run->limits->sections.count; i++) {
        const budget_section *section = run->limits->sections.items[i];
        const section_totals *sum = &run->sections.items[i];
        if (section->kind == SECTION_REGION)
            continue;
        if (sum->charged.own_excess >> kind & 1)
            return;
        over = traffic_plus(over, sum->charged.excess[kind]);
        for (size_t k = 0; k < section->pools.count; k++)
            if (section->pools.items[k].covers.kinds == 1U << kind && !section->pools.items[k].is_unlimited)
                unused = traffic_plus(unused, sum->charged.left[k]);
    }
    if (over.count != unused.count || (over.bytes != unused.bytes && 1U << kind != FERRY_WAIT))
        return;
    for (size_t i = 0; i < run->limits->sections.count; i++)
        if (run->limits->sections.items[i]->kind != SECTION_REGION)
            run->sections.items[i].charged.excess[kind] = (traffic){0};
}

static void traffic_print(text *out, const char *heading, ferry_kinds kind, traffic figures)
{
    text_add(out, "  %s %s count %" PRIu64, heading, kind_name(kind), figures.count);
    if (kind != FERRY_WAIT)
        text_add(out, " bytes %" PRIu64, figures.bytes);
    text_add(out, "\n");
}

static void describe_kind(text *out, const budget_section *section, const section_totals *sum, int kind)
{
    traffic found = sum->worst[kind];
    bool is_per_call = found.count > 0;
    for (const charged_row *row = sum->charged.rows.items; !is_per_call && row < LIST_END(&sum->charged.rows);
         row++)
        if (row->entry.kind == 1U << kind)
            found = traffic_plus(found, (traffic){.count = row->entry.count, .bytes = row->entry.bytes});
    traffic_print(out, "found: ", 1U << kind, found);
    int lines = 0;
    for (const allowance *line = section->allowances.items; line < LIST_END(&section->allowances); line++)
        if (line->covers.kinds >> kind & 1) {
            text_add(out, lines++ ? "          " : "  budget: ");
            allowance_print(out, line, section->kind);
            text_add(out, "\n");
        }
    if (!lines)
        text_add(out, "  budget: none\n");
    else if (!is_per_call)
        traffic_print(out, "excess:", 1U << kind, sum->charged.excess[kind]);
}

static bool same_line(const void *item, const void *key)
{
    const ledger_entry *a = item, *b = key;
    return a->site == b->site && a->kind == b->kind;
}

/* One row for each line. Its region and its callers are shown where all of its transfers share them. */
static ferry_status describe_lines(text *out, suspect_lines *suspects, const budget_section *section,
                                   const section_totals *sum)
{
    SCOPED(tally_free) tally lines = {0};
    for (const charged_row *row = sum->charged.rows.items; row < LIST_END(&sum->charged.rows); row++) {
        const ledger_entry *entry = &row->entry;
        if (!is_any(sum->charged.excess[__builtin_ctz(entry->kind)]))
            continue;
        uint64_t hash = hash_mix(entry->kind, (uintptr_t)entry->site);
        ledger_entry *line = HASH_MAP_FIND(&lines.rows, hash, same_line, entry);
        if (!line) {
            REQUIRE_MEMORY(line = HASH_MAP_ADD(&lines.rows, hash, 0));
            *line = *entry;
            continue;
        }
        entry_add(line, entry);
        line->path = line->path == entry->path ? line->path : NULL;
        line->callers = line->callers == entry->callers ? line->callers : NULL;
    }
    SCOPED(ledger_snapshot_free) ledger_snapshot sorted = {0};
    TRY(tally_sorted(&sorted.rows, &lines, 1));
    transfer_rows_print(out, &sorted.rows, SIZE_MAX);
    SCOPED_TEXT(where);
    if (section->kind == SECTION_OUTSIDE)
        text_add(&where, "the code outside regions");
    else
        text_add(&where, "the %s \"%s\"", section->kind == SECTION_FUNCTION ? "function" : "region",
                 section->name);
    for (const ledger_entry *row = sorted.rows.items; row < LIST_END(&sorted.rows); row++) {
        transfer_caller_print(out, row);
        REQUIRE_MEMORY(LIST_ADD(
            suspects, (suspect_line){.where = string_intern(text_string(&where)), .transfers = *row}));
    }
    return FERRY_OK;
}

static ferry_status describe_section(text *out, suspect_lines *suspects, const budget_section *section,
                                     const section_totals *sum, uint64_t steps)
{
    if (section->kind == SECTION_OUTSIDE)
        text_add(out, "ferry: the code outside regions");
    else
        text_add(out, "ferry: %s\"", section->kind == SECTION_FUNCTION ? "the function " : "");
    text_add_terminal(out, section->name);
    text_add(out, "%s went over its budget", section->kind == SECTION_OUTSIDE ? "" : "\"");
    if (sum->exceeded)
        text_add(out, " in %" PRIu64 " of %" PRIu64 " checked call%s, first in call %" PRIu64, sum->exceeded,
                 sum->checked, plural(sum->checked), sum->first_exceeded);
    else if (steps)
        text_add(out, " in a run of %" PRIu64 " step%s", steps, plural(steps));
    text_add(out, ":\n");
    for (int kind = 0; kind < KIND_COUNT; kind++)
        if (is_any(sum->charged.excess[kind]))
            describe_kind(out, section, sum, kind);
    return describe_lines(out, suspects, section, sum);
}

void budget_describe_other_conditions(text *out, const budget *limits, const journal *shared, bool must_match)
{
    for (condition_id id = 0; id < CONDITION_COUNT; id++) {
        const condition *row = &conditions[id];
        uint64_t stated = limits->conditions[id], had = condition_of_run(shared, id);
        if (row->must_match != must_match || !stated || !had || stated == had)
            continue;
        text_add(out, "ferry: the budget is for `%s %s`, and this run had `%s %s`", row->name,
                 condition_label(id, stated).string, row->name, condition_label(id, had).string);
        if (!must_match)
            text_add(out, ", which matters if the program asks for that");
        if (row->setting != SETTING_COUNT)
            text_add(out, ": see --%s", settings[row->setting].flag);
        text_add(out, "\n");
    }
}

ferry_status budget_describe_excess(text *report, suspect_lines *suspects, const budget *limits,
                                    const journal *shared)
{
    SCOPED(run_totals_free) run_totals run = {.limits = limits};
    TRY(add_up_calls(&run, shared));
    TRY(add_up_rows(&run, shared));
    for (size_t i = 0; i < limits->sections.count; i++)
        if (is_charged_by_name(limits->sections.items[i]))
            balance_settle(&run.sections.items[i].charged, limits->sections.items[i],
                           run.sections.items[i].checked, run.steps);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        excuse_moved_copies(&run, kind);
    for (size_t i = 0; i < limits->sections.count; i++) {
        bool is_over = false;
        for (int kind = 0; kind < KIND_COUNT; kind++)
            is_over |= is_any(run.sections.items[i].charged.excess[kind]);
        if (is_over)
            TRY(describe_section(report, suspects, limits->sections.items[i], &run.sections.items[i],
                                 run.steps));
    }
    REQUIRE_MEMORY(!report->failed);
    return FERRY_OK;
}

ferry_status budget_describe_unchecked(text *report, const budget *limits, const journal *shared)
{
    SCOPED(run_totals_free) run_totals run = {.limits = limits};
    TRY(add_up_calls(&run, shared));
    bool needs_steps = false;
    for (size_t i = 0; i < limits->sections.count; i++) {
        const budget_section *section = limits->sections.items[i];
        for (const allowance *line = section->allowances.items; line < LIST_END(&section->allowances); line++)
            needs_steps |= line->basis == EVERY_PERIOD && is_charged_by_name(section);
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): add_up_calls reserved one for each section
        if (section->kind == SECTION_REGION && !run.sections.items[i].checked)
            text_add_line(report, "ferry: the region \"%s\", on line %" PRIu64 " of the budget, never ran%s",
                          section->name, section->line, section->warmup ? " past its warm-up" : "");
    }
    if (needs_steps && !run.steps && !budget_find(limits, SECTION_REGION, budget_step(limits)))
        text_add_line(report,
                      "ferry: the budget counts steps, but the region \"%s\" never ran: name yours in a line "
                      "`step NAME`",
                      budget_step(limits));
    REQUIRE_MEMORY(!report->failed);
    return FERRY_OK;
}
