/* The extent, name, parameters and body of a declaration, from one scan over its tokens that skips brackets
 * and template arguments.
 *
 * The name is the last word before the first `(`, `=`, `:`, `,`, `{` or `[`, attributes aside. A `(` there
 * makes the declaration a function, unless `*` follows, as in a pointer to one, or a literal. The first `{`
 * of a function, class or namespace opens its body, except in a value or a constructor's initialisers. A
 * function or namespace ends with its body, and anything else at its `;`. */
#include "rewrite/declaration.h"

/* The search for the end of template arguments gives up after so many tokens, so that it stays linear. */
enum { MAX_TEMPLATE_TOKENS = 2000 };

unsigned space_of(const token *word)
{
    static const char *const words[] = {"__host__",     "__device__", "__global__",
                                        "__constant__", "__shared__", "__managed__"};
    for (size_t i = 0; word->start[0] == '_' && i < COUNT_OF(words); i++)
        if (token_is(word, words[i]))
            return 1U << i;
    return 0;
}

size_t find_in_statement(const token_list *tokens, size_t first, const char *spellings)
{
    for (size_t i = first; i < tokens->count; i = skip_group(tokens, i)) {
        if (token_is_among(&tokens->items[i], spellings))
            return i;
        if (token_is_among(&tokens->items[i], "; ) ] }"))
            break;
    }
    return NO_TOKEN;
}

size_t skip_angles(const token_list *tokens, size_t open, size_t limit)
{
    int depth = 0;
    for (size_t i = open, seen = 0;
         i < limit && seen < MAX_TEMPLATE_TOKENS && !token_is(&tokens->items[i], ";");
         i = skip_group(tokens, i), seen++) {
        depth += token_is(&tokens->items[i], "<") && token_at(tokens, i - 1)->kind == TOKEN_WORD;
        if (token_is(&tokens->items[i], ">") && --depth == 0)
            return i + 1;
    }
    return open + 1;
}

static bool is_attribute(const token *word)
{
    return token_is_among(word,
                          "__attribute__ __attribute alignas decltype __decltype __typeof__ typeof noexcept "
                          "throw __asm__ __asm asm requires explicit __launch_bounds__");
}

typedef struct {
    declaration found;
    size_t latest_word;
    bool has_value, has_initialisers; /* an `=` has come; a constructor's `:` has */
} parse;

static void name_by_latest_word(parse *state)
{
    if (state->found.name == NO_TOKEN)
        state->found.name = state->latest_word;
}

/* Each of these takes the token at `i`, and returns the index of the next one to look at. */

static size_t take_word(parse *state, const token_list *tokens, size_t i, size_t limit)
{
    const token *word = &tokens->items[i], *next = token_at(tokens, i + 1);
    declaration *found = &state->found;
    if (state->has_value)
        return i + 1;
    if (is_attribute(word))
        return token_is(next, "(") ? skip_group(tokens, i + 1) : i + 1;
    if (token_is(word, "operator") && found->parameters == NO_TOKEN) {
        size_t parameters = i + 2;
        while (parameters < limit && !token_is_among(&tokens->items[parameters], "( ;"))
            parameters++;
        state->latest_word = i;
        return parameters;
    }
    found->spaces |= space_of(word);
    bool opens_linkage =
        token_is(word, "extern") && next->kind == TOKEN_LITERAL && token_is(token_at(tokens, i + 2), "{");
    if (opens_linkage || token_is(word, "namespace"))
        found->kind = DECLARES_NAMESPACE;
    else if (token_is_among(word, "class struct union") && found->kind == DECLARES_OTHER &&
             !token_is(token_at(tokens, i - 1), "enum"))
        found->kind = DECLARES_CLASS;
    else if (!space_of(word))
        state->latest_word = i;
    return token_is(next, "<") ? skip_angles(tokens, i + 1, limit) : i + 1;
}

static size_t take_punctuator(parse *state, const token_list *tokens, size_t i)
{
    const token *mark = &tokens->items[i], *next = token_at(tokens, i + 1);
    declaration *found = &state->found;
    if (token_is(mark, "(") && found->name == NO_TOKEN && token_is(next, "*")) {
        found->name = mark->partner - 1; /* of a pointer to a function or to an array */
    } else if (token_is(mark, "(") && (next->kind == TOKEN_LITERAL || token_is_among(next, "- true false"))) {
        name_by_latest_word(state); /* a variable's value, or a member's in a constructor */
    } else if (token_is(mark, "(") && found->name == NO_TOKEN && mark->partner > i) {
        name_by_latest_word(state);
        found->kind = DECLARES_FUNCTION;
        found->parameters = i;
    } else if (token_is_among(mark, "= : , {") || (token_is(mark, "[") && !token_is(next, "["))) {
        name_by_latest_word(state);
        state->has_value |= token_is(mark, "=");
        state->has_initialisers |= token_is(mark, ":") && found->kind == DECLARES_FUNCTION;
    }
    return skip_group(tokens, i);
}

static bool opens_body(const parse *state, const token_list *tokens, size_t i)
{
    const token *before = token_at(tokens, i - 1);
    return token_is(&tokens->items[i], "{") && tokens->items[i].partner > i && !state->has_value &&
           state->found.kind != DECLARES_OTHER && state->found.body == NO_TOKEN &&
           !(state->has_initialisers && (before->kind == TOKEN_WORD || token_is(before, ">")));
}

declaration declaration_at(const token_list *tokens, size_t first, size_t limit)
{
    parse state = {.found = {.first = first,
                             .end = first + 1,
                             .name = NO_TOKEN,
                             .parameters = NO_TOKEN,
                             .body = NO_TOKEN},
                   .latest_word = NO_TOKEN};
    declaration *found = &state.found;
    if (tokens->items[first].kind == TOKEN_DIRECTIVE)
        return *found;
    size_t i = first;
    bool is_label = token_is_among(&tokens->items[first], "public protected private");
    while (i < limit && !token_is(&tokens->items[i], is_label ? ":" : ";")) {
        if (opens_body(&state, tokens, i)) {
            found->body = i;
            if (found->kind != DECLARES_CLASS) {
                i = tokens->items[i].partner;
                break;
            }
        }
        i = tokens->items[i].kind == TOKEN_WORD ? take_word(&state, tokens, i, limit)
                                                : take_punctuator(&state, tokens, i);
    }
    name_by_latest_word(&state);
    if (found->body == NO_TOKEN && found->kind != DECLARES_FUNCTION)
        found->kind = DECLARES_OTHER;
    found->end = i < limit ? i + 1 : limit;
    return *found;
}

declaration function_marked_at(const token_list *tokens, size_t word)
{
    declaration found = {.first = word, .name = NO_TOKEN, .parameters = NO_TOKEN, .body = word};
    for (; space_of(token_at(tokens, found.body)); found.body++)
        found.spaces |= space_of(&tokens->items[found.body]);
    if (!token_is(token_at(tokens, found.body), "{"))
        return declaration_at(tokens, word, tokens->count);
    found.kind = DECLARES_FUNCTION; /* a lambda without parameters */
    found.end = skip_group(tokens, found.body);
    return found;
}

bool marks_lambda(const token_list *tokens, size_t word)
{
    while (space_of(token_at(tokens, word - 1)))
        word--;
    const token *before = token_at(tokens, word - 1);
    bool follows_attribute = token_is(token_at(tokens, before->partner + 1), "[");
    return (token_is(before, "]") && !follows_attribute) || function_marked_at(tokens, word).name == NO_TOKEN;
}

size_t declaration_start(const token_list *tokens, size_t word)
{
    for (; word > 0; word--) {
        const token *before = &tokens->items[word - 1];
        if (before->kind == TOKEN_DIRECTIVE || token_is_among(before, "; { } : ( ["))
            break;
        if (before->partner < word - 1)
            word = before->partner + 1;
    }
    return word;
}

/* Words of a declarator that are neither its type nor its name. */
static bool is_specifier(const token *word)
{
    return space_of(word) || token_is_among(word, "const volatile __restrict__ __restrict struct class union "
                                                  "enum typename template static extern inline constexpr");
}

static bool is_builtin_type(const token *word)
{
    return token_is_among(word, "void bool char short int long signed unsigned float double auto __int128 "
                                "wchar_t char8_t char16_t char32_t decltype __decltype __typeof__ typeof");
}

/* Whether the `(` at this index groups a declarator, as in `(*f)(int)` or `(Class::*member)`. */
static bool groups_declarator(const token_list *tokens, size_t open)
{
    size_t i = open + 1;
    while (token_at(tokens, i)->kind == TOKEN_WORD && token_is(token_at(tokens, i + 1), "::"))
        i += 2;
    return token_is_among(token_at(tokens, i), "* &");
}

/* The index past a token, with the template arguments or the attribute's parentheses that it begins. */
static size_t skip_item(const token_list *tokens, size_t i, size_t limit)
{
    const token *each = &tokens->items[i], *next = token_at(tokens, i + 1);
    if (each->kind == TOKEN_WORD && token_is(next, "<"))
        return skip_angles(tokens, i + 1, limit);
    return skip_group(tokens, i + (is_attribute(each) && token_is(next, "(")));
}

/* C++ has no implicit int, so the name is the first plain word after one that gives the type. */
declarator declarator_at(const token_list *tokens, size_t first, size_t limit, bool has_type)
{
    declarator found = {.name = first, .end = first};
    while (found.end < limit && !token_is(&tokens->items[found.end], ","))
        found.end = skip_item(tokens, found.end, limit);
    while (found.name < found.end) {
        size_t i = found.name;
        const token *each = &tokens->items[i], *next = token_at(tokens, i + 1);
        bool opens_group = token_is(each, "(") && groups_declarator(tokens, i);
        bool opens_attribute = token_is(each, "[") && token_is(next, "[");
        has_type |= token_is(each, "{"); /* of a struct that is defined here */
        if (token_is_among(each, "= ( ) [") && !opens_group && !opens_attribute)
            break;
        if (each->kind == TOKEN_WORD && !is_specifier(each) && !token_is(next, "::")) {
            found.is_named = has_type && !is_builtin_type(each) && !is_attribute(each);
            if (found.is_named)
                break;
            bool is_scope = token_is(token_at(tokens, skip_item(tokens, i, limit)), "::");
            has_type |= is_builtin_type(each) || (!is_attribute(each) && !is_scope);
        }
        found.is_reference |= token_is_among(each, "& &&");
        found.name = opens_group ? i + 1 : skip_item(tokens, i, limit);
    }
    return found;
}

static bool have_same_parameter_types(const token_list *tokens, const declaration *a, const declaration *b)
{
    size_t i = a->parameters + 1, end_a = tokens->items[a->parameters].partner;
    size_t j = b->parameters + 1, end_b = tokens->items[b->parameters].partner;
    while (i < end_a && j < end_b) {
        declarator of_a = declarator_at(tokens, i, end_a, false),
                   of_b = declarator_at(tokens, j, end_b, false);
        if (of_a.name - i != of_b.name - j)
            return false;
        while (i < of_a.name)
            if (!tokens_are_equal(token_at(tokens, i++), token_at(tokens, j++)))
                return false;
        i = of_a.end + 1;
        j = of_b.end + 1;
    }
    return i >= end_a && j >= end_b;
}

const declaration *find_declaration_of(const token_list *tokens, const declaration *function,
                                       const declaration_list *earlier)
{
    for (const declaration *each = earlier->items; each < LIST_END(earlier); each++)
        if (tokens_are_equal(token_at(tokens, each->name), token_at(tokens, function->name)) &&
            have_same_parameter_types(tokens, each, function))
            return each;
    return NULL;
}

bool declaration_has(const token_list *tokens, const declaration *which, const char *spellings)
{
    for (size_t i = which->first; i < which->end && i != which->body; i = skip_group(tokens, i))
        if (token_is_among(&tokens->items[i], spellings))
            return true;
    return false;
}

static bool is_name(const token *word)
{
    return word->kind == TOKEN_WORD &&
           !token_is_among(word, "if else do for while switch return constexpr const static inline typedef "
                                 "typename struct class union enum using friend virtual extern volatile");
}

/* The index of the `<` that the `>` at `close` closes, or NO_TOKEN. */
static size_t find_opening_angle(const token_list *tokens, size_t close)
{
    int depth = 0;
    for (size_t i = close, seen = 0; i < tokens->count && seen < MAX_TEMPLATE_TOKENS; i--, seen++) {
        const token *each = &tokens->items[i];
        depth += token_is(each, ">") - token_is(each, "<");
        if (depth == 0)
            return i;
        if (each->partner > i || token_is(each, ";"))
            break;
        i = each->partner < i ? each->partner : i;
    }
    return NO_TOKEN;
}

size_t find_postfix_start(const token_list *tokens, size_t end)
{
    for (size_t first = end;;) {
        const token *last = token_at(tokens, first - 1);
        if (is_name(last)) {
            first -= token_is(token_at(tokens, first - 2), "template") ? 2 : 1;
            if (!token_is_among(token_at(tokens, first - 1), ":: . ->"))
                return first;
            first--;
            continue;
        }
        size_t open = token_is_among(last, ") ]") ? last->partner : NO_TOKEN;
        if (token_is(last, ">"))
            open = find_opening_angle(tokens, first - 1);
        if (open == NO_TOKEN || token_is_among(token_at(tokens, open - 1), "if for while switch constexpr"))
            return first;
        first = open;
    }
}
