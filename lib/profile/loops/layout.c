/* Asking the source which of two levels is a loop's body, where their order cannot tell: ten sweeps in each
 * step make the same calls as output in every tenth step.
 *
 * This reads only indentation and each line's first word, which serves for C, C++, Fortran and Python alike.
 */
#include "profile/loops/parts.h"

/** The statements around a line, up to the innermost loop of its function. */
typedef struct {
    bool is_known;
    bool is_conditional;
    size_t loop_line; /* from 1; 0 if there is none */
} surroundings;

static surroundings surroundings_of(source_files *sources, const ferry_site *site)
{
    const source_file *file = site->line > 0 ? source_file_named(sources, site->file) : NULL;
    surroundings found = {.is_known = file && (size_t)site->line <= file->lines.count};
    unsigned indent = UINT16_MAX + 1U;
    for (size_t number = found.is_known ? (size_t)site->line : 0; number > 0 && indent > 0; number--) {
        const source_line *line = &file->lines.items[number - 1];
        if (line->opens == OPENS_NOTHING_ITSELF || line->indent >= indent)
            continue;
        indent = line->indent;
        found.is_conditional |= line->opens == OPENS_CONDITION;
        if (line->opens == OPENS_LOOP) {
            found.loop_line = number;
            break;
        }
    }
    return found;
}

source_layout layout_of(source_files *sources, const call_place *outer, const call_place *inner)
{
    const call_stack *out = outer->entry.callers, *in = inner->entry.callers;
    int shared = call_stacks_share(out, in), outer_top = out->count - 1 - shared,
        inner_top = in->count - 1 - shared;
    if (outer_top < 0 || inner_top < 0 || out->unlisted != in->unlisted ||
        strcmp(out->frames[outer_top]->file, in->frames[inner_top]->file) != 0)
        return LAYOUT_UNKNOWN;
    surroundings of_outer = surroundings_of(sources, out->frames[outer_top]),
                 of_inner = surroundings_of(sources, in->frames[inner_top]);
    bool is_known = of_outer.is_known && of_inner.is_known, is_in_called_loop = false;
    bool is_conditional = of_outer.is_conditional && !of_inner.is_conditional;
    for (int i = 0; i < inner_top; i++) {
        surroundings deeper = surroundings_of(sources, in->frames[i]);
        is_known &= deeper.is_known;
        is_in_called_loop |= deeper.loop_line > 0;
    }
    bool has_own_loop = of_inner.loop_line > of_outer.loop_line;
    if (!is_known)
        return LAYOUT_UNKNOWN;
    if (!has_own_loop && !is_in_called_loop)
        return is_conditional ? LAYOUT_CONDITIONAL : LAYOUT_UNKNOWN;
    /* A function that is called may hide a condition. */
    return !of_outer.is_conditional && (has_own_loop || outer_top == 0) ? LAYOUT_NESTED : LAYOUT_UNKNOWN;
}
