/* In device code, nvcc lets a switch jump past a variable's initialiser, which C++ forbids. So a case that
 * has one gets a scope of its own. If a later case uses its variables, their initialisers become assignments
 * instead:
 *
 *     case 1: int a = f(); break;              case 1: { int a = f(); break; }
 *     case 2: int b = f(); break;              case 2: int b; b = f(); break;
 *     case 3: b = g();                         case 3: b = g();
 */
#include "rewrite/edit.h"
#include "rewrite/statement.h"

/** The statements from one label of a switch to the next. */
typedef struct {
    size_t first, end;
    size_t switch_end;
} case_body;

static bool is_case(const token_list *tokens, const statement *which)
{
    return which->kind == STATEMENT_LABEL && token_is_among(token_at(tokens, which->start), "case default");
}

/* What the statement declares at `first`, if it is a declaration. */
static declarator variable_at(const token_list *tokens, const statement *which, size_t first)
{
    declarator found = declarator_at(tokens, first, which->end - 1, first != which->start);
    found.is_named &= which->kind == STATEMENT_SIMPLE &&
                      !token_is_among(token_at(tokens, which->start), "return goto delete asm static") &&
                      token_at(tokens, which->start)->kind == TOKEN_WORD;
    for (size_t i = first; i < found.name; i++)
        found.is_named &= !token_is_among(&tokens->items[i], ". -> += -= *= /= |= &= ^= %= ? ++ --");
    return found;
}

static bool is_named_in(const token_list *tokens, const token *name, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        if (tokens_are_equal(&tokens->items[i], name) && !token_is_among(&tokens->items[i - 1], ". ->"))
            return true;
    return false;
}

static void split_initialisers(rewriter *in, const case_body *body)
{
    const token_list *tokens = &in->tokens;
    for (statement each = {.end = body->first}; each.end < body->end;) {
        each = statement_at(tokens, each.end);
        declarator only = variable_at(tokens, &each, each.start);
        const token *name = token_at(tokens, only.name);
        if (only.is_named && only.end + 1 == each.end && token_is(name + 1, "="))
            edit(in, only.name, EDIT_AFTER, "; %.*s", (int)name->length, name->start);
    }
}

static void rewrite_case(rewriter *in, const case_body *body)
{
    const token_list *tokens = &in->tokens;
    bool has_initialiser = false, is_used_later = false;
    for (statement each = {.end = body->first}; each.end < body->end;) {
        each = statement_at(tokens, each.end);
        for (size_t first = each.start; first + 1 < each.end;) {
            declarator variable = variable_at(tokens, &each, first);
            if (!variable.is_named)
                break;
            has_initialiser |= find_in_statement(tokens, variable.name, "= ( {") < variable.end;
            is_used_later |= is_named_in(tokens, &tokens->items[variable.name], body->end, body->switch_end);
            first = variable.end + 1;
        }
    }
    if (has_initialiser && is_used_later) {
        split_initialisers(in, body);
    } else if (has_initialiser) {
        edit(in, body->first - 1, EDIT_AFTER, "{");
        edit(in, body->end - 1, EDIT_AFTER, "}");
    }
}

/* Nothing jumps past the last case. */
static void rewrite_switch(rewriter *in, size_t brace)
{
    const token_list *tokens = &in->tokens;
    case_body body = {.first = NO_TOKEN, .switch_end = tokens->items[brace].partner};
    for (size_t i = brace + 1; i < body.switch_end;) {
        statement each = statement_at(tokens, i);
        if (!is_case(tokens, &each)) {
            i = each.end;
            continue;
        }
        body.end = i;
        if (body.first < body.end)
            rewrite_case(in, &body);
        i = body.first = each.body;
    }
}

void rewrite_switches(rewriter *in)
{
    const token_list *tokens = &in->tokens;
    for (size_t i = 0; i < tokens->count; i++) {
        if (!(space_of(&tokens->items[i]) & (SPACE_DEVICE | SPACE_GLOBAL)))
            continue;
        declaration function = function_marked_at(tokens, i);
        if (function.kind != DECLARES_FUNCTION || function.body == NO_TOKEN)
            continue;
        for (i = function.body; i + 1 < function.end; i++)
            if (token_is(&tokens->items[i], "switch") &&
                token_is(token_at(tokens, skip_group(tokens, i + 1)), "{"))
                rewrite_switch(in, skip_group(tokens, i + 1));
    }
}
