/* Launches. One pushes its configuration and calls the kernel's stub, so overloads, deduction, default
 * arguments and function pointers work as in any call:
 *
 *     k<<<grid, block>>>(n);    (ferry_cuda_::configure(site, grid, block), k(n));
 *
 * Several files may instantiate one template. The linker keeps one stub, but each file has its own device
 * code and variables. So a launch, and any call that takes such an address, first names its file's module. */
#include "rewrite/edit.h"

#include <inttypes.h>

#define NAME_MODULE "::ferry_cuda_set_calling_module_(&ferry_cuda_this_module_)"

static bool are_three(const token_list *tokens, size_t first, const char *spelling)
{
    return token_is(token_at(tokens, first), spelling) && token_is(token_at(tokens, first + 1), spelling) &&
           token_is(token_at(tokens, first + 2), spelling);
}

/* The first `>` of the `>>>` that is followed by the arguments, or NO_TOKEN. */
static size_t find_configuration_end(const token_list *tokens, size_t first)
{
    size_t i = find_in_statement(tokens, first, ">");
    while (i != NO_TOKEN && !(are_three(tokens, i, ">") && token_is(token_at(tokens, i + 3), "(")))
        i = find_in_statement(tokens, i + 1, ">");
    return i;
}

static void rewrite_launch(rewriter *in, size_t open, size_t close)
{
    const token_list *tokens = &in->tokens;
    size_t callee = find_postfix_start(tokens, open);
    SCOPED_TEXT(configuration);
    add_tokens(&configuration, tokens, open + 3, close);
    in->failed |= configuration.failed;
    const token *at = &tokens->items[callee];
    const char *file = token_is_ours(at) ? "nullptr" : at->file;
    edit(in, callee, EDIT_BEFORE,
         "(::ferry_cuda_::configure(&ferry_cuda_this_module_, %s, %" PRIu32 ", __func__, %s),", file,
         at->line, text_string(&configuration));
    erase_all(in, open, close + 3);
    edit(in, tokens->items[close + 3].partner, EDIT_AFTER, ")");
}

static bool takes_address(const token *word)
{
    return token_starts_with(word, "cuda") &&
           token_is_among(
               word, "cudaLaunchKernel cudaLaunchCooperativeKernel cudaGraphAddKernelNode "
                     "cudaGraphKernelNodeSetParams cudaGraphExecKernelNodeSetParams "
                     "cudaMemcpyToSymbol cudaMemcpyToSymbolAsync cudaMemcpyFromSymbol "
                     "cudaMemcpyFromSymbolAsync cudaGetSymbolAddress "
                     "cudaLaunchKernel_ptsz cudaLaunchCooperativeKernel_ptsz cudaMemcpyToSymbol_ptds "
                     "cudaMemcpyToSymbolAsync_ptsz cudaMemcpyFromSymbol_ptds cudaMemcpyFromSymbolAsync_ptsz");
}

/* A word or a `*` before the name makes it a declaration, and a member is another function. */
static void name_module_in_call(rewriter *in, size_t name)
{
    const token_list *tokens = &in->tokens;
    size_t first = name - token_is(token_at(tokens, name - 1), "::");
    const token *before = token_at(tokens, first - 1), *open = token_at(tokens, name + 1);
    bool follows_word = before->kind == TOKEN_WORD && !token_is_among(before, "return else do");
    if (!token_is(open, "(") || follows_word || token_is_among(before, "* . ->"))
        return;
    edit(in, first, EDIT_BEFORE, "(" NAME_MODULE ",");
    edit(in, open->partner, EDIT_AFTER, ")");
}

/* Our own overloads only pass a call on, and all files share one copy of each. */
void rewrite_launches(rewriter *in)
{
    const token_list *tokens = &in->tokens;
    for (size_t i = 0; i < tokens->count; i++) {
        if (takes_address(&tokens->items[i]) && !token_is_ours(&tokens->items[i]))
            name_module_in_call(in, i);
        if (!are_three(tokens, i, "<") || token_is(token_at(tokens, i - 1), "operator"))
            continue;
        size_t close = find_configuration_end(tokens, i + 3);
        if (close == NO_TOKEN)
            return; /* the compiler names this line */
        rewrite_launch(in, i, close);
        i = close + 2;
    }
}
