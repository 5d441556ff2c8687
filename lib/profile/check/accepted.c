/* Reading `accept` lines, and matching errors with them. A place is a pattern of the shell's. */
#include "profile/check/accepted.h"

#include <fnmatch.h>

/* After the others, the run lacks some of its work, and so of its transfers. */
static bool is_hazard(program_error_kind kind)
{
    return kind != PROGRAM_ERROR_FAILED_CALL && kind != PROGRAM_ERROR_DEVICE_FAULT;
}

ferry_status accepted_read(accepted_hazards *to, char *line, const line_reader *file)
{
    const char *name = next_word(&line);
    accepted_hazard added = {0};
    REQUIRE_AT(file, name, "\"accept\" needs a kind of hazard and its places, as a failed check prints them");
    while (added.kind < PROGRAM_ERROR_KINDS && !word_is(name, program_error_kinds[added.kind].name))
        added.kind++;
    REQUIRE_AT(file, added.kind < PROGRAM_ERROR_KINDS && is_hazard(added.kind),
               "\"%.40s\" is not a kind of hazard, such as race or stream_race", name);
    size_t count = 0;
    for (const char *place; (place = next_word(&line)); added.places[count++] = string_intern(place)) {
        REQUIRE_AT(file, count < COUNT_OF(added.places), "\"accept\" takes one or two places");
        REQUIRE_AT(file, strchr(place, ':'), "\"%.100s\" is not FILE:LINE or FILE:FUNCTION", place);
    }
    REQUIRE_AT(file, count > 0, "\"accept\" needs a place after the kind: FILE:LINE or FILE:FUNCTION");
    REQUIRE_MEMORY(LIST_ADD(to, added));
    return FERRY_OK;
}

/* The pattern may leave out the first folders of the path. */
static bool matches_end(const char *pattern, const text *place)
{
    const char *rest = text_string(place);
    while (fnmatch(pattern, rest, FNM_NOESCAPE) != 0) {
        if (!(rest = strchr(rest, '/')))
            return false;
        rest++;
    }
    return true;
}

static bool is_at(const ferry_site *site, const char *pattern)
{
    if (!pattern || !site)
        return !pattern;
    SCOPED_TEXT(by_line);
    SCOPED_TEXT(by_function);
    text_add(&by_line, "%s:%d", site->file, site->line);
    text_add(&by_function, "%s:%s", site->file, site->function ? site->function : "");
    return matches_end(pattern, &by_line) || matches_end(pattern, &by_function);
}

static bool is_accepted(const program_error *error, const accepted_hazards *accepted)
{
    for (const accepted_hazard *each = accepted->items; each < LIST_END(accepted); each++)
        if (each->kind == error->kind &&
            ((is_at(error->site, each->places[0]) && is_at(error->other_site, each->places[1])) ||
             (is_at(error->other_site, each->places[0]) && is_at(error->site, each->places[1]))))
            return true;
    return false;
}

/* A kind that has reached its limit may have more errors than the list shows, so none of it is accepted. */
size_t accepted_remove(program_errors *errors, const accepted_hazards *accepted)
{
    size_t of_kind[PROGRAM_ERROR_KINDS] = {0}, before = errors->count, kept = 0;
    for (size_t i = 0; i < before; i++)
        of_kind[errors->items[i].kind]++;
    for (size_t i = 0; i < before; i++)
        if (of_kind[errors->items[i].kind] >= MAX_ERRORS_OF_A_KIND ||
            !is_accepted(&errors->items[i], accepted))
            errors->items[kept++] = errors->items[i];
    errors->count = kept;
    return before - kept;
}

/* A wildcard stands for each byte that would end the word or be special in a pattern. */
static void add_place(text *out, const ferry_site *site)
{
    text_add(out, " ");
    for (const char *c = basename(site->file); *c; c++) {
        bool is_plain = *c > ' ' && *c < '\x7F' && !strchr("*[#", *c);
        text_add(out, "%c", is_plain ? *c : '*');
    }
    text_add(out, ":%d", site->line);
}

void accepted_suggest(text *out, const program_error *error)
{
    if (!is_hazard(error->kind) || !error->site)
        return;
    text_add(out, "ferry:   to accept it, add to the budget: accept %s",
             program_error_kinds[error->kind].name);
    add_place(out, error->site);
    if (error->other_site)
        add_place(out, error->other_site);
    text_add(out, "\n");
}
