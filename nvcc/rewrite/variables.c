/* Variables in CUDA's memory spaces. A block runs on one of the host's threads from start to end, so shared
 * memory is thread-local. A device or constant variable is an ordinary global in each pass: kernels use the
 * device's copy, and the host's copy only gives the address by which the program names it. */
#include "rewrite/edit.h"

#include "base/site.h"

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
    bool is_dynamic = declaration_has(tokens, &variable, "extern");
    if (is_dynamic)
        point_at_dynamic_memory(in, &variable);
    for (size_t i = variable.first; i < variable.end; i = skip_group(tokens, i))
        if (token_is_among(&tokens->items[i], "static extern"))
            erase(in, i);
    edit(in, word, EDIT_REPLACE, "static thread_local %s",
         is_dynamic ? "__attribute__((abi_tag(\"" DYNAMIC_SHARED_TAG "\")))" : "");
    return variable.end > word ? variable.end : word + 1;
}

typedef struct {
    size_t end;       /* its closing brace */
    const char *name; /* empty, or qualified and ending in `::` */
    bool is_c_linkage;
} scope;

/** A walk over the declarations of all namespaces. */
typedef struct {
    rewriter *in;
    LIST(scope) scopes; /* the innermost is last */
    device_variables *found;
} namespace_walk;

static scope innermost(const namespace_walk *walk)
{
    return walk->scopes.count ? walk->scopes.items[walk->scopes.count - 1]
                              : (scope){.end = NO_TOKEN, .name = ""};
}

static void enter_scope(namespace_walk *walk, const declaration *opened)
{
    const token_list *tokens = &walk->in->tokens;
    scope added = innermost(walk);
    SCOPED_TEXT(name);
    text_add(&name, "%s", added.name);
    for (size_t i = opened->first; i < opened->body; i = skip_group(tokens, i)) {
        const token *each = &tokens->items[i];
        if (each->kind == TOKEN_LITERAL)
            added.is_c_linkage = token_is(each, "\"C\"");
        else if (each->kind == TOKEN_WORD && !token_is_among(each, "namespace inline extern __attribute__"))
            text_add(&name, "%.*s::", (int)each->length, each->start);
    }
    added.end = tokens->items[opened->body].partner;
    added.name = string_intern(text_string(&name));
    walk->in->failed |= name.failed || !LIST_ADD(&walk->scopes, added);
}

static void list_declarators(namespace_walk *walk, const declaration *variables, bool is_hidden_from_host)
{
    const token_list *tokens = &walk->in->tokens;
    size_t end = variables->end - 1;
    for (size_t first = variables->first; first < end;) {
        declarator each = declarator_at(tokens, first, end, first != variables->first);
        SCOPED_TEXT(name);
        text_add(&name, "%s", innermost(walk).name);
        for (size_t i = find_postfix_start(tokens, each.name + 1); each.is_named && i <= each.name; i++)
            text_add_bytes(&name, tokens->items[i].start, tokens->items[i].length);
        device_variable added = {.name = string_intern(text_string(&name)),
                                 .is_in_c_linkage = innermost(walk).is_c_linkage,
                                 .is_managed = variables->spaces & SPACE_MANAGED,
                                 .is_hidden_from_host = is_hidden_from_host};
        walk->in->failed |= name.failed || !LIST_ADD(walk->found, added);
        first = each.end + 1;
    }
}

/* Without -rdc, nvcc takes an `extern` variable for a static one. Returns whether it is still extern. */
static bool keep_extern(rewriter *in, const declaration *variable)
{
    size_t keyword = find_in_statement(&in->tokens, variable->first, "extern");
    if (keyword == NO_TOKEN)
        return false;
    if (in->is_relocatable || token_at(&in->tokens, keyword + 1)->kind == TOKEN_LITERAL)
        return true;
    erase(in, keyword);
    return false;
}

/* Without -rdc each file has its own copy of a device variable, even of one that a header defines. `used`
 * tells the compiler that the runtime reads and writes it. */
static void rewrite_global(namespace_walk *walk, const declaration *variable)
{
    rewriter *in = walk->in;
    const token_list *tokens = &in->tokens;
    const token *name = token_at(tokens, variable->name);
    size_t word = variable->first;
    while (!space_of(&tokens->items[word]))
        word++;
    bool is_extern = keep_extern(in, variable);
    if (in->is_device_pass)
        list_declarators(walk, variable,
                         !is_extern && declaration_has(tokens, variable, "extern") &&
                             !declaration_has(tokens, variable, "= {"));
    else if ((variable->spaces & SPACE_MANAGED) && !is_extern &&
             declaration_has(tokens, variable, "inline template"))
        edit(in, variable->end - 1, EDIT_AFTER,
             "static const ::ferry_cuda_::managed_variable ferry_managed_%zu_(%s, %" PRIu32 ");",
             variable->first, name->file, name->line);
    bool keeps_linkage = in->is_relocatable || declaration_has(tokens, variable, "static inline template") ||
                         token_is(token_at(tokens, variable->name - 1), "::") || is_extern;
    bool is_exported = in->is_relocatable && in->is_device_pass && !(variable->spaces & SPACE_MANAGED);
    bool is_instantiation = token_is(&tokens->items[variable->first], "template") &&
                            !token_is(token_at(tokens, variable->first + 1), "<");
    bool is_defined = !is_extern || declaration_has(tokens, variable, "= {");
    if (!is_instantiation)
        edit(in, word, EDIT_REPLACE, "%s %s %s", keeps_linkage ? "" : "static",
             is_defined ? "__attribute__((used))" : "", is_exported ? DEVICE_SYMBOL_MARK : "");
}

void rewrite_variables(rewriter *in, device_variables *found)
{
    const token_list *tokens = &in->tokens;
    for (size_t i = 0; i < tokens->count;)
        i = space_of(&tokens->items[i]) == SPACE_SHARED ? rewrite_shared(in, i) : i + 1;
    namespace_walk walk = {.in = in, .found = found};
    for (size_t i = 0; i < tokens->count;) {
        if (i == innermost(&walk).end) {
            walk.scopes.count--;
            i++;
            continue;
        }
        declaration each = declaration_at(tokens, i, tokens->count);
        if (each.kind == DECLARES_NAMESPACE)
            enter_scope(&walk, &each);
        else if (each.kind != DECLARES_FUNCTION && !(each.spaces & SPACE_SHARED) &&
                 (each.spaces & (SPACE_DEVICE | SPACE_CONSTANT | SPACE_MANAGED)))
            rewrite_global(&walk, &each);
        i = each.kind == DECLARES_NAMESPACE ? each.body + 1 : each.end;
    }
    list_free(&walk.scopes);
}
