/* The source-to-source translation of preprocessed CUDA into C++ for the host's compiler.
 *
 * It works on tokens, with matched brackets, and builds no syntax tree: declaration.c finds just the extent
 * and the name of a declaration. A step never inserts or removes a token. It attaches text before, after or
 * in place of one (edit.h), so indices stay valid for later steps, and the output keeps every token's file
 * and line. The steps, which edit.h declares, are in rewrite_pass below. */
#include "rewrite/rewrite.h"

#include "rewrite/edit.h"

static bool is_nvcc_pragma(const token *directive)
{
    static const char *const starts[] = {"#pragma unroll", "#pragma nounroll",           "#pragma nv_",
                                         "#pragma diag_",  "#pragma hd_warning_disable", "#pragma push",
                                         "#pragma pop"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (token_starts_with(directive, starts[i]))
            return true;
    return false;
}

/* Whether an attribute can stand at this word, as it cannot in the head of a lambda or after parameters. */
static bool is_before_name(const token_list *tokens, size_t word)
{
    while (token_at(tokens, word)->kind == TOKEN_WORD)
        word--;
    return !token_is_among(token_at(tokens, word), ") ]");
}

/* The C++ library writes __noinline__ too, inside attributes. In device code it keeps a product from being
 * fused with the caller's sum. */
static void remove_cuda_words(rewriter *in)
{
    for (size_t i = 0; i < in->tokens.count; i++) {
        const token *each = &in->tokens.items[i];
        bool is_noinline =
            token_is(each, "__noinline__") && !token_is_among(token_at(&in->tokens, i - 1), "( , :: [");
        bool is_cudas = each->kind == TOKEN_DIRECTIVE ? is_nvcc_pragma(each) : space_of(each) || is_noinline;
        if (is_noinline && in->is_device_pass && !each->replacement && is_before_name(&in->tokens, i))
            edit(in, i, EDIT_REPLACE, "__attribute__((noinline))");
        else if (is_cudas && !each->replacement)
            erase(in, i);
    }
}

/* nvcc forgives a missing `typename`. `A<T>::B` is a type if a name follows it, and also if it begins a
 * template's declaration and `&` or `*` follows. */
static void add_typenames(rewriter *in)
{
    const token_list *tokens = &in->tokens;
    for (size_t i = 2; i < tokens->count; i++) {
        const token *member = &tokens->items[i], *next = token_at(tokens, i + 1);
        if (member->is_system || member->kind != TOKEN_WORD || !token_is(member - 1, "::") ||
            !token_is(member - 2, ">") || token_is_among(member, "operator template") ||
            token_is_among(next, "and or xor not_eq final __attribute__"))
            continue;
        size_t first = find_postfix_start(tokens, i + 1);
        const token *before = token_at(tokens, first - 1);
        bool begins_template = token_is(before, ">") && token_is_among(next, "& *") &&
                               token_is(token_at(tokens, find_postfix_start(tokens, first)), "template");
        if ((next->kind == TOKEN_WORD || begins_template) &&
            !token_is_among(before, "typename struct class union enum"))
            edit(in, first, EDIT_BEFORE, "typename");
    }
}

/* What driver/instrument.c chooses its flags by. */
static void survey(rewritten_source *out, const token_list *tokens)
{
    for (size_t i = 0; i < tokens->count; i++) {
        const token *each = &tokens->items[i];
        out->has_kernels |= space_of(each) == SPACE_GLOBAL;
        if (space_of(each) == SPACE_DEVICE)
            out->has_device_destructor |=
                token_is(token_at(tokens, find_in_statement(tokens, i, "~ (")), "~");
    }
}

/* The steps that erase a function's body come after those that may edit inside it. */
static ferry_status rewrite_pass(rewritten_source *out, rewriter *in, const text *preprocessed)
{
    add_typenames(in);
    rewrite_variables(in, &out->variables);
    rewrite_switches(in);
    if (in->is_device_pass) {
        rewrite_operators(in);
        rewrite_device_code(in);
    }
    rewrite_lambdas(in);
    rewrite_launches(in);
    rewrite_device_functions(in, &out->device_words);
    rewrite_kernels(in);
    if (in->is_device_pass)
        rewrite_lockstep(in);
    remove_cuda_words(in);
    /* The first marker names the file in the debugging information. */
    text *result = in->is_device_pass ? &out->device : &out->host;
    const char *start = text_string(preprocessed);
    if (*start == '#')
        text_add_bytes(result, start, strcspn(start, "\n"));
    tokens_write(result, &in->tokens);
    REQUIRE_MEMORY(!in->failed && !result->failed);
    return FERRY_OK;
}

ferry_status cuda_rewrite(rewritten_source *out, const cuda_source *source)
{
    SCOPED(list_free)
    rewriter host = {.is_relocatable = source->is_relocatable, .is_for_clang = source->is_for_clang};
    SCOPED(list_free) rewriter device = host;
    device.is_device_pass = true;
    device.flushes_denormals = source->flushes_denormals;
    TRY(tokens_read(&host.tokens, source->host));
    TRY(tokens_read(&device.tokens, source->device));
    TRY(check_captures(&host.tokens, &device.tokens));
    survey(out, &device.tokens);
    TRY(rewrite_pass(out, &device, source->device));
    return rewrite_pass(out, &host, source->host);
}

void rewritten_source_free(rewritten_source *gone)
{
    text_free(&gone->host);
    text_free(&gone->device);
    list_free(&gone->variables);
    list_free(&gone->device_words);
}
