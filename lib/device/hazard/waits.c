/* Collecting the sets of lines, and choosing the lines that can go: greedily, the most frequent first.
 * Whole lines are tried before a wrapper's line for single callers. */
#include "device/hazard/waits.h"

#include "base/hash_map.h"
#include "base/text.h"
#include "device/hazard/race_report.h"

enum { MAX_CHOICES = 4096 };

/** One of these lines must stay. */
typedef struct {
    wait_purpose purpose;
    size_t count;
    wait_line *lines[];
} choice;

wait_line implied_waits = {.kind = WAIT_IMPLIED};
static HASH_MAP(wait_line) all_lines;
static HASH_MAP(choice) choices;
static bool has_given_up;

static bool is_same_line(const void *item, const void *key)
{
    const wait_line *a = item, *b = key;
    return a->site == b->site && a->caller == b->caller && a->kind == b->kind;
}

wait_line *wait_line_at(const ferry_site *site, const ferry_site *caller, wait_kind kind)
{
    if (kind == WAIT_IMPLIED)
        return &implied_waits;
    wait_line key = {.site = site, .caller = caller, .kind = kind};
    uint64_t hash = hash_mix(hash_mix(kind, (uintptr_t)site), (uintptr_t)caller);
    wait_line *line = HASH_MAP_FIND(&all_lines, hash, is_same_line, &key);
    if (!line && (line = HASH_MAP_ADD(&all_lines, hash, 0)))
        *line = key;
    return line;
}

void wait_keep(wait_line *line, const wait_purpose *purpose)
{
    if (line && purpose->kind > line->purpose.kind)
        line->purpose = *purpose;
}

static bool is_same_choice(const void *item, const void *key)
{
    const choice *known = item;
    const wait_line_list *lines = key;
    return known->count == lines->count &&
           memcmp(known->lines, lines->items, lines->count * sizeof(wait_line *)) == 0;
}

void waits_keep_one_of(const wait_line_list *lines, const wait_purpose *purpose)
{
    uint64_t hash = 0;
    bool has_others = false, has_kept = false;
    for (size_t i = 0; i < lines->count; i++) {
        hash = hash_mix(hash, (uintptr_t)lines->items[i]);
        has_others |= lines->items[i] != lines->items[0];
        has_kept |= lines->items[i]->purpose.kind != PURPOSE_NONE;
    }
    if (!has_others)
        wait_keep(lines->items[0], purpose);
    if (!has_others || has_kept || HASH_MAP_FIND(&choices, hash, is_same_choice, lines))
        return;
    size_t bytes = lines->count * sizeof(wait_line *);
    choice *added = choices.count < MAX_CHOICES ? HASH_MAP_ADD(&choices, hash, bytes) : NULL;
    if (!added) {
        wait_keep(lines->items[0], purpose);
        return;
    }
    *added = (choice){.purpose = *purpose, .count = lines->count};
    memcpy(added->lines, lines->items, bytes);
}

void waits_give_up(void)
{
    has_given_up = true;
}

/* Why the line cannot go as well as those that have, or NULL if it can. */
static const wait_purpose *purpose_of(const wait_line *line)
{
    static const wait_purpose unknown = {.kind = PURPOSE_UNKNOWN};
    if (line->purpose.kind != PURPOSE_NONE)
        return &line->purpose;
    for (size_t i = 0; i < choices.count; i++) {
        const choice *set = choices.items[i];
        size_t k = 0;
        while (k < set->count && (set->lines[k] == line || set->lines[k]->is_removed))
            k++;
        if (k == set->count)
            return &set->purpose;
    }
    return has_given_up ? &unknown : NULL;
}

static wait_use describe_purpose(text *out, const wait_purpose *purpose)
{
    work_name earlier = name_work(&purpose->earlier), later = name_work(&purpose->later);
    switch (purpose->kind) {
    case PURPOSE_CONFLICT:
        text_add(out, "It keeps %s after %s, which uses the same memory.", later.string, earlier.string);
        return WAIT_IS_NEEDED;
    case PURPOSE_HOST_MEMORY:
        text_add(out, "It lets the host use the memory that %s touches.", earlier.string);
        return WAIT_IS_NEEDED;
    case PURPOSE_OUTPUT: text_add(out, "It shows what %s prints.", earlier.string); return WAIT_IS_NEEDED;
    case PURPOSE_TIMER: text_add(out, "A timer or a query follows it."); return WAIT_SERVES_TIMER;
    case PURPOSE_UNCHECKED:
        text_add(out, "Ferry did not see all that %s touches.", earlier.string);
        return WAIT_IS_UNCHECKED;
    default: text_add(out, "Ferry could not follow all that may depend on it."); return WAIT_IS_UNCHECKED;
    }
}

/** Lines that go together or not at all. */
typedef struct {
    wait_line_list lines;
    uint64_t count;
    size_t index;
} candidate;

typedef HASH_MAP(candidate) candidates;

static void candidates_free(candidates *all)
{
    for (size_t i = 0; i < all->count; i++)
        list_free(&all->items[i]->lines);
    hash_map_free(all);
}

static bool add_candidate(candidates *to, uint64_t key, wait_line *line)
{
    candidate *found = HASH_MAP_FIND_NUMBER(to, key);
    if (!found && (found = HASH_MAP_ADD_NUMBER(to, key)))
        found->index = to->count;
    if (!found)
        return false;
    found->count += line->count;
    return LIST_ADD(&found->lines, line);
}

/* Of two that are as frequent, the first goes, so that the host waits as late as it can. */
static int compare_counts(const void *left, const void *right)
{
    const candidate *a = *(candidate *const *)left, *b = *(candidate *const *)right;
    ORDER_BY(b->count, a->count);
    ORDER_BY(a->index, b->index);
    return 0;
}

static void try_removing(const wait_line_list *lines)
{
    size_t removed = 0;
    while (removed < lines->count && !purpose_of(lines->items[removed]))
        lines->items[removed++]->is_removed = true;
    for (size_t i = 0; removed < lines->count && i < removed; i++)
        lines->items[i]->is_removed = false;
}

/* A template's instances share a line. */
static bool remove_lines(bool for_single_callers)
{
    SCOPED(candidates_free) candidates all = {0};
    for (size_t i = 0; i < all_lines.count; i++) {
        wait_line *line = all_lines.items[i];
        if (line->kind != WAIT_EXPLICIT || line->is_removed)
            continue;
        uint64_t key = hash_string((uint64_t)line->site->line, line->site->file);
        if (for_single_callers && line->caller)
            key = hash_string(hash_mix(key, (uint64_t)line->caller->line), line->caller->file);
        if (!add_candidate(&all, key, line))
            return false;
    }
    LIST_SORT(&all, compare_counts);
    for (size_t i = 0; i < all.count; i++)
        try_removing(&all.items[i]->lines);
    return true;
}

/* A line may stay only because another instance of its template must. That one then gives the reason. */
bool waits_judge(wait_verdicts *out)
{
    for (size_t i = 0; i < all_lines.count; i++)
        all_lines.items[i]->is_removed = false;
    bool is_whole = remove_lines(false) && remove_lines(true);
    for (size_t i = 0; is_whole && i < all_lines.count; i++) {
        const wait_line *line = all_lines.items[i];
        if (line->kind != WAIT_EXPLICIT)
            continue;
        SCOPED_TEXT(why);
        wait_verdict verdict = {.site = line->site, .caller = line->caller, .count = line->count};
        if (!line->is_removed) {
            const wait_purpose *purpose = purpose_of(line);
            verdict.use =
                describe_purpose(&why, purpose ? purpose : &(wait_purpose){.kind = PURPOSE_UNKNOWN});
        }
        verdict.why = text_string(&why);
        is_whole = wait_verdicts_add(out, &verdict);
    }
    return is_whole;
}
