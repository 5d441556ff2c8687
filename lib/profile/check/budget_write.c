/* Writing a recorded budget so that its diff shows only what changed in the program.
 *
 * Ferry owns the conditions, the headings of loops, and the lines with a call path that nobody has edited.
 * Each of those stays where it was, with its comment, and keeps its very text unless it would now say
 * something else. All other lines are the user's, and are copied. */
#include "profile/check/budget_write.h"

#include "base/line_reader.h"

#include <inttypes.h>

typedef struct {
    text *out;
    size_t *kept_edits;
    const budget *previous;
    bool *is_written; /* by the index of a previous section */
} writer;

static const char *comment_in(const char *line)
{
    for (const char *c = line; (c = strchr(c, '#')); c++)
        if (c > line && (c[-1] == ' ' || c[-1] == '\t')) {
            while (c > line && (c[-1] == ' ' || c[-1] == '\t'))
                c--;
            return c;
        }
    return "";
}

/* End a line that replaces `old`, which may be NULL. */
static void end_line(text *out, const file_line *old)
{
    text_add(out, "%s\n", old ? comment_in(old->text) : "");
}

static void keep_only_comment(text *out, const file_line *old)
{
    const char *comment = comment_in(old->text);
    if (*comment)
        text_add(out, "%.*s%s\n", (int)strspn(old->text, " \t"), old->text, comment + strspn(comment, " \t"));
}

/* Comments and blank lines just before a heading go with it. */
static const budget_section *owner_of_line(const budget *previous, size_t index)
{
    const file_line *lines = previous->lines.items;
    size_t next = index;
    while (next < previous->lines.count && lines[next].role == LINE_COMMENT)
        next++;
    bool is_set_off = false;
    for (size_t i = index + 1; i-- > 0 && lines[i].role == LINE_COMMENT && !is_set_off;)
        is_set_off = !*lines[i].text;
    return is_set_off && next < previous->lines.count && lines[next].role == LINE_HEADING
               ? lines[next].section
               : lines[index].section;
}

/* Settings. */

static bool has_keyword(const file_line *line, const char *keyword)
{
    char start[32], *rest = start;
    (void)snprintf(start, sizeof start, "%s", line->text + strspn(line->text, " \t"));
    return line->role == LINE_SETTING && word_is(next_word(&rest), keyword);
}

typedef struct {
    const char *keyword;
    text value;    /* empty if the new file has no such line */
    bool is_same;  /* as in the previous file */
    bool is_there; /* the previous file has its line */
} setting_line;

enum { SETTING_LINES = CONDITION_COUNT + 2 };

typedef struct {
    setting_line items[SETTING_LINES];
} setting_lines;

static void setting_lines_free(setting_lines *all)
{
    for (int i = 0; i < SETTING_LINES; i++)
        text_free(&all->items[i].value);
}

static void describe_settings(setting_lines *out, const loop_options *options, const uint64_t *of_run,
                              const budget *previous)
{
    for (condition_id id = 0; id < CONDITION_COUNT; id++) {
        out->items[id] =
            (setting_line){.keyword = conditions[id].name, .is_same = of_run[id] == previous->conditions[id]};
        if (of_run[id])
            text_add(&out->items[id].value, "%s", condition_label(id, of_run[id]).string);
    }
    setting_line *step = &out->items[CONDITION_COUNT], *warmup = step + 1;
    *step = (setting_line){.keyword = "step", .is_same = options->step == previous->step};
    if (options->step)
        name_print(&step->value, options->step);
    *warmup = (setting_line){.keyword = "warmup", .is_same = options->warmup_steps == previous->warmup_steps};
    if (options->warmup_steps != DEFAULT_WARMUP_STEPS)
        text_add(&warmup->value, "%" PRIu64, max_of(1, options->warmup_steps));
    for (setting_line *each = out->items; each < out->items + SETTING_LINES; each++)
        for (const file_line *line = previous->lines.items; line < LIST_END(&previous->lines); line++)
            each->is_there |= has_keyword(line, each->keyword);
}

static void write_setting(text *out, const setting_line *now, const file_line *old)
{
    if (old && now->is_same) {
        text_add(out, "%s\n", old->text);
    } else if (now->value.bytes.count > 0) {
        text_add(out, "%s %s", now->keyword, text_string(&now->value));
        end_line(out, old);
    } else if (old) {
        keep_only_comment(out, old);
    }
}

/* A setting that stood in a section moves here. */
static void write_preamble(const writer *to, const setting_lines *settings_now)
{
    const budget *previous = to->previous;
    if (previous->lines.count == 0)
        text_add(to->out,
                 "ferry-budget %d\n"
                 "# What the program may do in each step. `ferry run --budget` fails a run that does more.\n"
                 "# Only the sums count. The call paths let a failure name the line that is new.\n"
                 "# Recording again keeps your comments, your own lines, and the limits that you edit.\n",
                 BUDGET_VERSION);
    bool has_settings = false;
    for (size_t i = 0; i < previous->lines.count; i++) {
        const file_line *line = &previous->lines.items[i];
        for (const setting_line *each = settings_now->items; each < settings_now->items + SETTING_LINES;
             each++)
            if (has_keyword(line, each->keyword))
                write_setting(to->out, each, line);
        has_settings |= line->role == LINE_SETTING;
        if (line->role != LINE_SETTING && !owner_of_line(previous, i))
            text_add(to->out, "%s\n", line->text);
    }
    for (const setting_line *each = settings_now->items; each < settings_now->items + SETTING_LINES; each++) {
        if (each->is_there || each->value.bytes.count == 0)
            continue;
        text_add(to->out, has_settings ? "" : "\n");
        write_setting(to->out, each, NULL);
        has_settings = true;
    }
}

/* Sections. */

static section_kind kind_of(const run_section *section)
{
    if (!section->loop)
        return SECTION_OUTSIDE_LOOPS;
    return section->loop->parent ? SECTION_INNER_LOOP : SECTION_LOOP;
}

static void write_heading(text *out, const run_section *section, const file_line *old)
{
    const found_loop *found = section->loop;
    if (!found)
        text_add(out, "outside loops");
    else if (found->parent)
        text_add(out, "inner loop %" PRIu64 " iterations", found->steps);
    else
        text_add(out, "loop %" PRIu64 " steps%s", found->steps, found->name ? " marked" : "");
    if (found && !found->parent && (found->rarest != found->steps || found->busiest != found->steps))
        text_add(out, " repeats %" PRIu64 " to %" PRIu64, found->rarest, found->busiest);
    end_line(out, old);
}

static bool is_launch(const path_line *line)
{
    return line->limit.covers.kinds == KIND_LAUNCH;
}

static void write_path_line(text *out, const path_line *line, section_kind kind, const file_line *old)
{
    text_add(out, "    ");
    allowance_print(out, &line->limit, kind);
    text_add(out, " from ");
    call_path_print(out, line->path, is_launch(line) ? CHECKSUM_VALUES : allowance_checksum(&line->limit));
    end_line(out, old);
}

static void write_new_lines(text *out, const line_pairs *pairs, section_kind kind, bool are_launches)
{
    for (const line_pair *pair = pairs->items; pair < LIST_END(pairs); pair++)
        if (!pair->partner && is_launch(pair->line) == are_launches)
            write_path_line(out, pair->line, kind, NULL);
}

/* `now` is the run's line for the same path, or NULL. */
static void update_path_line(const writer *to, const path_line *before, const path_line *now,
                             section_kind kind)
{
    const file_line *old = &to->previous->lines.items[before->line - 1];
    bool is_same = now && call_paths_read_alike(now->path, before->path) &&
                   allowance_checksum(&now->limit) == allowance_checksum(&before->limit);
    *to->kept_edits += before->is_edited;
    if (is_same || before->is_edited)
        text_add(to->out, "%s\n", old->text);
    else if (now)
        write_path_line(to->out, now, kind, old);
    else
        keep_only_comment(to->out, old);
}

static const path_line *line_that_replaces(const line_pairs *pairs, const path_line *before)
{
    for (const line_pair *pair = pairs->items; pair < LIST_END(pairs); pair++)
        if (pair->partner == before)
            return pair->line;
    return NULL;
}

/* New limits go after the last one that was there, and new launches after all. */
static void update_section(const writer *to, const run_section *section, const line_pairs *pairs)
{
    const budget *previous = to->previous;
    const budget_section *before = section->limits;
    uint64_t last_limit = before->line, last_path = before->line;
    for (const path_line *line = before->paths.items; line < LIST_END(&before->paths); line++) {
        last_limit = is_launch(line) ? last_limit : line->line;
        last_path = line->line;
    }
    const path_line *next_path = before->paths.items;
    for (size_t i = 0; i < previous->lines.count; i++) {
        const file_line *line = &previous->lines.items[i];
        if (line->role == LINE_SETTING || owner_of_line(previous, i) != before)
            continue;
        if (line->role == LINE_HEADING) {
            write_heading(to->out, section, line);
        } else if (line->role == LINE_PATH) {
            update_path_line(to, next_path, line_that_replaces(pairs, next_path), kind_of(section));
            next_path++;
        } else {
            text_add(to->out, "%s\n", line->text);
        }
        if (i + 1 == last_limit)
            write_new_lines(to->out, pairs, kind_of(section), false);
        if (i + 1 == last_path)
            write_new_lines(to->out, pairs, kind_of(section), true);
    }
}

static ferry_status write_section(const writer *to, const run_section *section)
{
    SCOPED(list_free) line_pairs pairs = {0};
    SCOPED(list_free) line_pointers old = {0};
    const budget_section *before = section->limits;
    for (const path_line *line = section->lines.items; line < LIST_END(&section->lines); line++)
        REQUIRE_MEMORY(LIST_ADD(&pairs, (line_pair){.line = line}));
    if (!before || to->is_written[before->index]) {
        text_add(to->out, "\n");
        write_heading(to->out, section, NULL);
        write_new_lines(to->out, &pairs, kind_of(section), false);
        write_new_lines(to->out, &pairs, kind_of(section), true);
        return FERRY_OK;
    }
    to->is_written[before->index] = true;
    for (const path_line *line = before->paths.items; line < LIST_END(&before->paths); line++)
        REQUIRE_MEMORY(LIST_ADD(&old, line));
    TRY(lines_match(&pairs, &old));
    update_section(to, section, &pairs);
    return FERRY_OK;
}

/* A region's section is copied. Of a loop that is gone, what the user wrote stays as comments. */
static void write_other_section(const writer *to, const budget_section *section)
{
    const budget *previous = to->previous;
    const path_line *next_path = section->paths.items;
    for (size_t i = 0; i < previous->lines.count; i++) {
        const file_line *line = &previous->lines.items[i];
        if (line->role == LINE_SETTING || owner_of_line(previous, i) != section)
            continue;
        bool is_edited = line->role == LINE_PATH && next_path++->is_edited;
        if (is_charged_by_name(section) || line->role == LINE_OTHER ||
            (line->role == LINE_COMMENT && *line->text))
            text_add(to->out, "%s\n", line->text);
        else if (line->role == LINE_LIMIT || is_edited)
            text_add(to->out, "# In a loop that is gone: %s\n", line->text + strspn(line->text, " \t"));
        else
            keep_only_comment(to->out, line);
    }
}

ferry_status budget_write(text *out, size_t *kept_edits, const run_lines *run,
                          const uint64_t conditions_of_run[CONDITION_COUNT], const budget *previous)
{
    SCOPED(setting_lines_free) setting_lines settings_now = {0};
    SCOPED(list_free) LIST(bool) is_written = {0};
    REQUIRE_MEMORY(LIST_RESERVE(&is_written, previous->sections.count + 1));
    writer to = {.out = out, .kept_edits = kept_edits, .previous = previous, .is_written = is_written.items};
    describe_settings(&settings_now, &run->found.options, conditions_of_run, previous);
    write_preamble(&to, &settings_now);
    for (const run_section *section = run->sections.items; section < LIST_END(&run->sections); section++)
        TRY(write_section(&to, section));
    for (size_t i = 0; i < previous->sections.count; i++)
        if (!is_written.items[i])
            write_other_section(&to, previous->sections.items[i]);
    REQUIRE_MEMORY(!out->failed);
    return FERRY_OK;
}
