/* Which pass has which function. As under nvcc, a function that is only __device__ has no body in the host's
 * pass. The device's pass keeps every function, since the host's functions instantiate its kernels, and the
 * linker later drops what no kernel reaches. */
#include "rewrite/assembly.h"

#include <inttypes.h>

static bool head_has(const token_list *tokens, const declaration *function, const char *spellings)
{
    declaration whole = *function;
    whole.first = declaration_start(tokens, function->first);
    return declaration_has(tokens, &whole, spellings);
}

/* The host's compiler may check the operands of inline PTX, even if it never emits them. */
static void erase_ptx(rewriter *in, const declaration *function)
{
    assembly statement;
    for (size_t i = function->body; i < function->end; i++)
        if (assembly_at(&in->tokens, i, &statement))
            erase_assembly(in, &statement);
}

/* A body stays if types depend on it: a lambda's captures, a deduced result or a constant expression. An
 * empty one stays too, since a device variable may have such a constructor, and so does one that was declared
 * __host__ before. */
static void leave_out_of_host(rewriter *in, const declaration *function,
                              const declaration_list *declared_for_host)
{
    const token_list *tokens = &in->tokens;
    const token *name = token_at(tokens, function->name);
    if (marks_lambda(tokens, function->first) || function->body + 2 == function->end ||
        head_has(tokens, function, "auto decltype constexpr consteval") ||
        find_declaration_of(tokens, function, declared_for_host)) {
        erase_ptx(in, function);
        return;
    }
    erase_all(in, function->body + 1, function->end - 1);
    edit(in, function->body, EDIT_AFTER, "::ferry_cuda_called_on_host_(%s, %" PRIu32 ");", name->file,
         name->line);
}

/* It has a result after `->`, and no `auto` before its name. */
static bool is_deduction_guide(const token_list *tokens, const declaration *function)
{
    return function->body == NO_TOKEN && function->parameters != NO_TOKEN &&
           token_is(token_at(tokens, skip_group(tokens, function->parameters)), "->") &&
           !head_has(tokens, function, "auto");
}

/* The mark replaces a visibility of the program's own, with which it would conflict. */
static void mark_for_other_files(rewriter *in, const declaration *function)
{
    const token_list *tokens = &in->tokens;
    size_t first = declaration_start(tokens, function->first);
    bool is_instantiation = token_is_among(&tokens->items[first], "template extern") &&
                            head_has(tokens, function, "template") &&
                            !token_is(token_at(tokens, first + 1), "<");
    bool is_runtimes = token_is(token_at(tokens, function->name), "__assertfail");
    if (marks_lambda(tokens, function->first) || is_instantiation || is_runtimes ||
        is_deduction_guide(tokens, function))
        return;
    for (size_t i = first; i < function->name; i++)
        if (token_is_among(&tokens->items[i], "visibility __visibility__") &&
            token_is(&tokens->items[i + 1], "("))
            edit(in, i + 2, EDIT_REPLACE, "\"protected\"");
    edit(in, function->first, EDIT_REPLACE, DEVICE_SYMBOL_MARK);
}

static void collect_words(rewriter *in, const declaration *function, token_list *words)
{
    for (const token *each = &in->tokens.items[function->body]; each < in->tokens.items + function->end;
         each++)
        if (each->kind == TOKEN_WORD && !each->is_system && !token_is_among(each - 1, ". ->"))
            in->failed |= !LIST_ADD(words, *each);
}

void rewrite_device_functions(rewriter *in, token_list *device_words)
{
    const token_list *tokens = &in->tokens;
    SCOPED(list_free) declaration_list declared_for_host = {0};
    for (size_t i = 0; i < tokens->count; i++) {
        if (!(space_of(&tokens->items[i]) & (SPACE_DEVICE | SPACE_GLOBAL)))
            continue;
        declaration function = function_marked_at(tokens, i);
        if (function.kind != DECLARES_FUNCTION)
            continue;
        bool is_kernel = function.spaces & SPACE_GLOBAL;
        if (in->is_device_pass && in->is_relocatable && !is_kernel)
            mark_for_other_files(in, &function);
        bool is_for_host = head_has(tokens, &function, "__host__");
        if (is_for_host && function.body == NO_TOKEN)
            in->failed |= !LIST_ADD(&declared_for_host, function);
        if (function.body == NO_TOKEN || is_for_host)
            continue;
        if (in->is_device_pass)
            collect_words(in, &function, device_words);
        else if (!is_kernel)
            leave_out_of_host(in, &function, &declared_for_host);
        i = function.end - 1;
    }
}
