/* Checking the alignment of vectors under clang, whose sanitizer skips the loads and stores of whole structs.
 * A pointer is checked where it is cast to a vector's and used at once. A cast alone is no error, since a
 * test of the address may follow.
 *
 *     *(float2 *)p                          *(float2 *)(aligned<float2 *>)p
 *     reinterpret_cast<float2 *>(p)[i]      ((float2 *)(aligned<float2 *>)(p))[i]
 */
#include "rewrite/edit.h"
#include "rewrite/statement.h"

static bool is_aligned_vector(const token *word)
{
    return word->kind == TOKEN_WORD && strchr("24", word->start[word->length - 1]) &&
           is_among(word->start, word->length - 1,
                    "char uchar short ushort int uint long ulong longlong ulonglong float double half __half "
                    "__nv_bfloat16");
}

/* Nothing multiplies a pointer, so a star before one takes its value. */
static bool follows_star(const token_list *tokens, size_t first)
{
    return token_is(token_at(tokens, first - 1), "*") && !token_is(token_at(tokens, first - 2), "&");
}

static bool begins_arguments(const token_list *tokens, size_t open)
{
    const token *before = token_at(tokens, open - 1);
    return before->kind == TOKEN_WORD ? ends_operand(before) : token_is(before, ">");
}

/* For an operand that is whole between these tokens. */
static bool is_dereferenced(const token_list *tokens, size_t first, size_t last)
{
    if (token_is_among(token_at(tokens, last + 1), "[ ->"))
        return !token_is(token_at(tokens, first - 1), "&");
    return follows_star(tokens, first);
}

/* The type lies between `open` and `close`. */
static void check_cast(rewriter *in, size_t open, size_t close)
{
    const token_list *tokens = &in->tokens;
    const token *before = token_at(tokens, open - 1);
    SCOPED_TEXT(type);
    add_tokens(&type, tokens, open + 1, close);
    if (token_is(before, "reinterpret_cast")) {
        size_t last = token_at(tokens, close + 1)->partner;
        if (!is_dereferenced(tokens, open - 1, last))
            return;
        edit(in, open - 1, EDIT_REPLACE, "((%s)(::ferry_cuda_::aligned", text_string(&type));
        edit(in, close, EDIT_REPLACE, ">)");
        edit(in, last, EDIT_AFTER, ")");
    } else if (token_is(&tokens->items[open], "(") &&
               (follows_star(tokens, open) || (token_is(before, "(") && !begins_arguments(tokens, open - 1) &&
                                               is_dereferenced(tokens, open - 1, before->partner)))) {
        edit(in, close, EDIT_AFTER, "(::ferry_cuda_::aligned<%s>)", text_string(&type));
    }
    in->failed |= type.failed;
}

void rewrite_vector_cast(rewriter *in, size_t word)
{
    const token_list *tokens = &in->tokens;
    if (!in->is_for_clang || !is_aligned_vector(&tokens->items[word]))
        return;
    size_t open = word - 1, star = word + 1;
    while (token_is_among(token_at(tokens, open), "const volatile"))
        open--;
    while (token_is_among(token_at(tokens, star), "const volatile"))
        star++;
    if (token_is(token_at(tokens, star), "*") && token_is_among(token_at(tokens, open), "( <") &&
        token_is_among(token_at(tokens, star + 1), ") >"))
        check_cast(in, open, star + 1);
}
