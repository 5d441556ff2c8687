/* What nvcc does to an extended lambda that a program can notice.
 *
 * One that is also the host's gets a pointer beside its captures. Frameworks choose how to pass a functor by
 * its size, and upload a large one.
 *
 * A program may ask what kind of lambda a type is. A closure's type does not tell that, so in files that ask,
 * the lambda is wrapped in a class that does. */
#include "rewrite/edit.h"

static bool asks_for_kinds(const token_list *tokens)
{
    for (size_t i = 1; i < tokens->count; i++)
        if (token_is(&tokens->items[i], "lambda_kind") && token_is(&tokens->items[i - 1], "::"))
            return true;
    return false;
}

/* The `[` of the lambda that has the word for a space at `word`, before or after its parameters. */
static size_t lambda_start(const token_list *tokens, size_t word)
{
    size_t last = word - 1;
    if (token_is(token_at(tokens, last), ")"))
        last = tokens->items[last].partner - 1;
    return token_is(token_at(tokens, last), "]") ? tokens->items[last].partner : NO_TOKEN;
}

/* A lambda with `[]` stays as it is, since it converts to a function's address. */
static void capture_pointer(rewriter *in, size_t open)
{
    size_t close = in->tokens.items[open].partner;
    if (close == open + 1)
        return;
    edit(in, close, EDIT_REPLACE, ", ferry_cuda_unused_ = static_cast<void *>(nullptr)]");
}

void rewrite_lambdas(rewriter *in)
{
    const token_list *tokens = &in->tokens;
    bool asks = asks_for_kinds(tokens);
    for (size_t i = 0; i < tokens->count; i++) {
        if (!space_of(&tokens->items[i]))
            continue;
        declaration found = function_marked_at(tokens, i);
        if (found.kind != DECLARES_FUNCTION || found.body == NO_TOKEN)
            continue;
        size_t start = marks_lambda(tokens, i) ? lambda_start(tokens, i) : NO_TOKEN;
        bool is_also_hosts = found.spaces & SPACE_HOST;
        bool is_extended = start != NO_TOKEN && found.spaces & SPACE_DEVICE;
        if (is_extended && is_also_hosts)
            capture_pointer(in, start);
        if (is_extended && asks) {
            edit(in, start, EDIT_BEFORE, "::ferry_cuda_::extended<%d, %d>(", is_also_hosts,
                 declaration_has(tokens, &found, "->"));
            edit(in, found.end - 1, EDIT_AFTER, ")");
        }
        if (start != NO_TOKEN || !is_also_hosts) /* lambdas in device code are not extended ones */
            i = found.end - 1;
        while (space_of(token_at(tokens, i + 1)))
            i++;
    }
}
