/* Inside device functions: printf, assert, inline PTX and __restrict__. */
#include "rewrite/assembly.h"

/* Replace a call of a function of the C library, written as `name`, `::name` or `std::name`. */
static void redirect(rewriter *in, size_t name, const char *replacement)
{
    const token_list *tokens = &in->tokens;
    const token *before = token_at(tokens, name - 1), *scope = token_at(tokens, name - 2);
    bool is_scoped = token_is(before, "::"), is_standard = is_scoped && token_is(scope, "std");
    if (!token_is(token_at(tokens, name + 1), "(") || token_is_among(before, ". ->") ||
        (is_scoped && !is_standard && scope->kind == TOKEN_WORD && !token_is_among(scope, "return else")))
        return;
    if (is_standard) {
        erase(in, name - 2);
        erase(in, name - 1);
    }
    edit(in, name, EDIT_REPLACE, "%s", replacement);
}

static void rewrite_function(rewriter *in, const declaration *function)
{
    const token_list *tokens = &in->tokens;
    assembly statement;
    for (size_t i = function->first; i < function->end; i++) {
        const token *each = &tokens->items[i];
        if (each->kind != TOKEN_WORD)
            continue;
        /* To the host's compiler, __restrict__ says that a barrier cannot change what the pointer points at.
         */
        if (token_is_among(each, "__restrict__ __restrict") &&
            !token_is_among(token_at(tokens, i + 1), "* &"))
            erase(in, i);
        else if (i < function->body)
            continue;
        else if (assembly_at(tokens, i, &statement))
            rewrite_assembly(in, &statement);
        else if (token_is(each, "printf"))
            redirect(in, i, "ferry_cuda_printf_");
        else if (token_is(each, "__assert_fail"))
            redirect(in, i, "ferry_cuda_assert_fail_");
        else
            rewrite_vector_cast(in, i);
    }
}

/* A macro that tests __CUDA_ARCH__ may put PTX into a host function, which only nvcc's device pass drops. */
static void erase_if_ptx(rewriter *in, size_t index)
{
    assembly statement;
    if (!assembly_at(&in->tokens, index, &statement))
        return;
    SCOPED(ptx_translation_free) ptx_translation translated = {0};
    assembly_translate(&translated, &in->tokens, &statement);
    if (!*translated.refused && translated.code.bytes.count > 0)
        erase_assembly(in, &statement);
}

void rewrite_device_code(rewriter *in)
{
    const token_list *tokens = &in->tokens;
    for (size_t i = 0; i < tokens->count; i++) {
        erase_if_ptx(in, i);
        if (!(space_of(&tokens->items[i]) & ~(unsigned)SPACE_HOST))
            continue;
        declaration found = function_marked_at(tokens, i);
        if (found.kind == DECLARES_FUNCTION && found.body != NO_TOKEN)
            rewrite_function(in, &found);
        i = found.end - 1;
    }
}
