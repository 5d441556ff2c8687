/* Variables in CUDA's memory spaces. A block runs on one of the host's threads from start to end, so shared
 * memory is thread-local. Device and constant variables are ordinary globals. */
#include "rewrite/edit.h"

#include <inttypes.h>

/* The declaration's words before `word`, as far back as they are all specifiers. */
static size_t first_specifier(const token_list *tokens, size_t word)
{
    for (;;) {
        const token *before = token_at(tokens, word - 1);
        if (token_is(before, ")") &&
            token_is_among(token_at(tokens, before->partner - 1), "__attribute__ alignas"))
            word = before->partner - 1;
        else if (before->kind == TOKEN_WORD && !token_is_among(before, "else do"))
            word--;
        else
            return word;
    }
}

/* `extern __shared__ T name[];` becomes a pointer to the thread's buffer for dynamic shared memory. */
static void point_at_dynamic_memory(rewriter *in, const declaration *variable)
{
    const token_list *tokens = &in->tokens;
    bool has_array = false;
    for (size_t i = variable->first; i < variable->end; i = skip_group(tokens, i)) {
        const token *each = &tokens->items[i];
        if (each->kind == TOKEN_WORD && token_is(token_at(tokens, i + 1), "[") &&
            token_is(token_at(tokens, i + 2), "]")) {
            edit(in, i, EDIT_REPLACE, "(*const %.*s)", (int)each->length, each->start);
            erase(in, i + 1);
            erase(in, i + 2);
            has_array = true;
        } else if (has_array && token_is_among(each, ", ;")) {
            edit(in, i, EDIT_BEFORE, "= ::ferry_cuda_::dynamic_shared()");
            has_array = false;
        }
    }
}

static size_t rewrite_shared(rewriter *in, size_t word)
{
    const token_list *tokens = &in->tokens;
    declaration variable = declaration_at(tokens, first_specifier(tokens, word), tokens->count);
    if (declaration_has(tokens, &variable, "extern"))
        point_at_dynamic_memory(in, &variable);
    for (size_t i = variable.first; i < variable.end; i = skip_group(tokens, i))
        if (token_is_among(&tokens->items[i], "static extern"))
            erase(in, i);
    edit(in, word, EDIT_REPLACE, "static thread_local");
    return variable.end > word ? variable.end : word + 1;
}

typedef LIST(const token *) name_list;

static bool has_name(const name_list *names, const token *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (tokens_are_equal(names->items[i], name))
            return true;
    return false;
}

/* Without -rdc each file has its own copy of a device variable, even of one that a header defines. */
static void rewrite_global(rewriter *in, const declaration *variable, name_list *external)
{
    const token_list *tokens = &in->tokens;
    const token *name = token_at(tokens, variable->name);
    if (declaration_has(tokens, variable, "extern")) {
        in->failed |= !LIST_ADD(external, name);
        return;
    }
    if (variable->spaces & SPACE_MANAGED)
        edit(in, variable->end - 1, EDIT_AFTER,
             "static const ::ferry_cuda_::managed_variable ferry_managed_%zu_(%s, %" PRIu32 ");",
             variable->first, name->file, name->line);
    if (in->is_relocatable || declaration_has(tokens, variable, "static inline template") ||
        token_is(token_at(tokens, variable->name - 1), "::") || has_name(external, name))
        return;
    size_t word = variable->first;
    while (!space_of(&tokens->items[word]))
        word++;
    edit(in, word, EDIT_REPLACE, "static");
}

void rewrite_variables(rewriter *in)
{
    const token_list *tokens = &in->tokens;
    for (size_t i = 0; i < tokens->count;)
        i = space_of(&tokens->items[i]) == SPACE_SHARED ? rewrite_shared(in, i) : i + 1;
    name_list external = {0};
    for (size_t i = 0; i < tokens->count;) {
        if (token_is(&tokens->items[i], "}")) { /* the end of a namespace */
            i++;
            continue;
        }
        declaration found = declaration_at(tokens, i, tokens->count);
        if (found.kind == DECLARES_OTHER && !(found.spaces & SPACE_SHARED) &&
            (found.spaces & (SPACE_DEVICE | SPACE_CONSTANT | SPACE_MANAGED)))
            rewrite_global(in, &found, &external);
        i = found.kind == DECLARES_NAMESPACE ? found.body + 1 : found.end;
    }
    free(external.items);
}
