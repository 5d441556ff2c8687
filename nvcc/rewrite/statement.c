/* The extent and the parts of a statement. Whatever is no block, branch, loop or label ends at its `;`. */
#include "rewrite/statement.h"

static size_t skip_pragmas_and_attributes(const token_list *tokens, size_t i)
{
    while (token_at(tokens, i)->kind == TOKEN_DIRECTIVE ||
           (token_is(token_at(tokens, i), "[") && token_is(token_at(tokens, i + 1), "[")))
        i = skip_group(tokens, i);
    return i;
}

static size_t past(size_t index)
{
    return index == NO_TOKEN ? NO_TOKEN : index + 1;
}

static statement parse(const token_list *tokens, size_t first, int depth);

static void parse_do(statement *found, const token_list *tokens, int depth)
{
    found->kind = STATEMENT_LOOP;
    found->body = found->start + 1;
    size_t keyword = parse(tokens, found->body, depth).end;
    if (!token_is(token_at(tokens, keyword), "while") || !token_is(token_at(tokens, keyword + 1), "("))
        return;
    found->header = keyword + 1;
    found->end = past(find_in_statement(tokens, keyword, ";"));
}

static void parse_with_header(statement *found, const token_list *tokens, int depth)
{
    const token *keyword = &tokens->items[found->start];
    found->kind = token_is_among(keyword, "if switch") ? STATEMENT_BRANCH : STATEMENT_LOOP;
    found->header = found->start + 1 + token_is(token_at(tokens, found->start + 1), "constexpr");
    if (!token_is(token_at(tokens, found->header), "("))
        return;
    found->body = skip_group(tokens, found->header);
    found->end = parse(tokens, found->body, depth).end;
    size_t next = skip_pragmas_and_attributes(tokens, found->end);
    if (token_is(keyword, "if") && token_is(token_at(tokens, next), "else")) {
        found->otherwise = next + 1;
        found->end = parse(tokens, found->otherwise, depth).end;
    }
}

static statement parse(const token_list *tokens, size_t first, int depth)
{
    statement found = {.first = first,
                       .end = NO_TOKEN,
                       .start = skip_pragmas_and_attributes(tokens, first),
                       .header = NO_TOKEN,
                       .body = NO_TOKEN,
                       .otherwise = NO_TOKEN};
    const token *start = token_at(tokens, found.start);
    if (++depth > MAX_NESTING || first >= tokens->count)
        return found;
    if (token_is(start, "{")) {
        found.kind = STATEMENT_BLOCK;
        found.end = start->partner > found.start ? start->partner + 1 : NO_TOKEN;
    } else if (token_is(start, "do")) {
        parse_do(&found, tokens, depth);
    } else if (token_is_among(start, "if switch for while")) {
        parse_with_header(&found, tokens, depth);
    } else if (token_is(start, "case") ||
               (start->kind == TOKEN_WORD && token_is(token_at(tokens, found.start + 1), ":"))) {
        found.kind = STATEMENT_LABEL;
        found.body = past(find_in_statement(tokens, found.start, ":"));
        found.end = parse(tokens, found.body, depth).end;
    } else if (!token_is(start, "try")) {
        found.end = past(find_in_statement(tokens, found.start, ";"));
    }
    return found;
}

statement statement_at(const token_list *tokens, size_t first)
{
    return parse(tokens, first, 0);
}

bool ends_operand(const token *last)
{
    if (last->kind == TOKEN_WORD)
        return !token_is_among(last, "return else do");
    return last->kind == TOKEN_LITERAL || token_is_among(last, ") ]");
}

size_t inner_function_at(const token_list *tokens, size_t index)
{
    const token *first = token_at(tokens, index), *before = token_at(tokens, index - 1);
    size_t body = NO_TOKEN;
    if (space_of(first) == SPACE_DEVICE) {
        declaration found = function_marked_at(tokens, index);
        body = found.kind == DECLARES_FUNCTION ? found.body : NO_TOKEN;
    } else if (token_is(first, "[") && !ends_operand(before) && !token_is_among(before, "> [") &&
               !token_is(token_at(tokens, index + 1), "[")) {
        body = find_in_statement(tokens, index, "{ , = :");
    }
    const token *brace = token_at(tokens, body);
    return token_is(brace, "{") && brace->partner > body ? body : NO_TOKEN;
}

bool has_word(const token_list *tokens, size_t first, size_t end, const char *spellings)
{
    for (size_t i = first; i < end; i++)
        if (token_is_among(&tokens->items[i], spellings))
            return true;
    return false;
}
