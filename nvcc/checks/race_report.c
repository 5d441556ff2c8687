/* Judging a launch's conflicts once it has ended, and wording them. */
#include "checks/races.h"
#include "checks/report.h"

/** In place of a kind. */
#define NO_REPORT PROGRAM_ERROR_KINDS

static bool is_guess(const access_site *load, const access_site *other)
{
    return load->precedes_atomic && other->does >= ATOMIC_STORE;
}

/* No line of the program's leads to either access, so its author could not mend the race. */
static bool is_of_framework(const checker *in, access_site *earlier, access_site *later)
{
    (void)line_of_site(in, earlier, false);
    return in->launch->is_by_framework && earlier->has_no_line && later->has_no_line;
}

/* Volatile accesses in a kernel that polls are taken for its flags. Elsewhere they may be a hint to stop
 * early, or lack a barrier. */
static program_error_kind kind_of(const checker *in, const conflict *which)
{
    access_site *earlier = site_of(in, which->earlier), *later = site_of(in, which->later);
    bool are_volatile = which->earlier & which->later & RECORD_VOLATILE;
    if (is_guess(earlier, later) || is_guess(later, earlier) ||
        (are_volatile && in->polls && which->how != IN_LOCKSTEP))
        return NO_REPORT;
    if (which->how == IN_LOCKSTEP && earlier->repeats_value && is_load(later->does))
        return NO_REPORT; /* all lanes have stored one value, so each loads its own */
    if (which->how == IN_LOCKSTEP)
        return PROGRAM_ERROR_LOCKSTEP;
    if (which->how < WITHIN_WARP || (are_volatile && which->how != WITHIN_WARP) ||
        is_of_framework(in, earlier, later))
        return PROGRAM_ERROR_BENIGN_RACE;
    return PROGRAM_ERROR_KERNEL_RACE;
}

static void add_thread(text *out, const checker *in, access_record access, bool names_block)
{
    uint3 shape = in->launch->block;
    unsigned rank = rank_of(access);
    add_index(out, "thread", (uint3){rank % shape.x, rank / shape.x % shape.y, rank / shape.x / shape.y},
              shape);
    if (names_block)
        add_index(out, " of block", block_of(in, access)->index, in->launch->grid);
}

static const char *const causes[] = {
    [IN_LOCKSTEP] = "only their warp's lockstep orders them",
    [UNFENCED] = "a flag or a lock may order them, but it has no fence",
    [SAME_VALUE] = "nothing orders them, though the store changed nothing in this run",
    [WITHIN_WARP] = "they have no __syncwarp between them, and sim's values may not be a GPU's",
    [WITHIN_BLOCK] = "they have no barrier between them",
    [ACROSS_BLOCKS] = "nothing orders the two blocks",
};

/* The load comes first, or else the later line, so that a pair of lines is reported once. */
static void report(const checker *in, const conflict *which, program_error_kind kind)
{
    access_record first = which->later, second = which->earlier;
    const ferry_site *line = line_of_site(in, site_of(in, first), false);
    const ferry_site *other = line_of_site(in, site_of(in, second), false);
    if (is_load(site_of(in, second)->does) ||
        (!is_load(site_of(in, first)->does) && line->line < other->line)) {
        const ferry_site *later = line;
        first = which->earlier, line = other;
        second = which->later, other = later;
    }
    SCOPED_TEXT(what);
    text_add(&what, "%s %s memory that ", verb_of(site_of(in, first)->does),
             which->is_in_shared_memory ? "shared" : "global");
    if (site_of(in, second)->has_no_line)
        text_add(&what, "another thread writes in a library's code");
    else if (other == line)
        text_add(&what, "another thread writes there");
    else
        text_add(&what, "another thread writes at %s", label_site(other).string);
    text_add(&what, ": %s", causes[which->how]);
    if (!in->launch->is_of_library) {
        text_add(&what, ". They are ");
        add_thread(&what, in, first, block_of(in, first) != block_of(in, second));
        text_add(&what, " and ");
        add_thread(&what, in, second, true);
    }
    report_hazard(in, kind, line, other, &what);
}

/* The races come first, the widest of each pair of lines before the others. Their accesses get no milder
 * report besides, and one pair stands for all of a kernel's lockstep. */
void races_report(checker *in)
{
    bool has_lockstep = false;
    for (relation how = ACROSS_BLOCKS; how > ORDERED; how--)
        for (conflict **each = in->conflicts.items; each < LIST_END(&in->conflicts); each++) {
            program_error_kind kind = (*each)->how == how ? kind_of(in, *each) : NO_REPORT;
            if (kind == NO_REPORT)
                continue;
            access_site *earlier = site_of(in, (*each)->earlier), *later = site_of(in, (*each)->later);
            bool is_covered =
                (earlier->has_race && later->has_race) || (kind == PROGRAM_ERROR_LOCKSTEP && has_lockstep);
            if (kind == PROGRAM_ERROR_KERNEL_RACE || !is_covered)
                report(in, *each, kind);
            has_lockstep |= kind == PROGRAM_ERROR_LOCKSTEP;
            earlier->has_conflict = later->has_conflict = true;
            if (kind == PROGRAM_ERROR_KERNEL_RACE)
                earlier->has_race = later->has_race = true;
        }
}
