/* The effects of device code, from its tokens.
 *
 * Memory is watched if it is declared __shared__ or volatile, or if a pointer or a parameter is given the
 * address of such memory. A function's effects belong to its name, which all its overloads share. Both spread
 * through calls, so the functions are read again and again until nothing grows. */
#include "rewrite/effects.h"

#include "rewrite/assembly.h"

#include <limits.h>

enum { VARIABLE_BITS = 21, ALL_VARIABLES = (1 << VARIABLE_BITS) - 1, DYNAMIC_SHARED = 1 };
enum { LOADS = 0, STORES = VARIABLE_BITS, ATOMICS = 2 * VARIABLE_BITS };
enum { MAX_PARAMETERS = 16, MAX_READINGS = 50 };

/** How an expression uses a name. One with none of these is read. */
enum {
    USE_ASSIGNED = 1,       /* name = ... */
    USE_STORED_THROUGH = 2, /* name[i] = ..., *name = ... */
    USE_UPDATED = 4,        /* as by *=, so it is read too */
    USE_ATOMIC = 8,
    USE_DECLARED = 16,
    USE_ADDED_TO = 32, /* sums come out alike in any order, as those of atomics do */
};

/** Bounds on a number of arguments. */
typedef struct {
    int least, most;
} arity;

/** What the calls of a name hand to one of its parameters. */
typedef struct {
    watched_memory memory;
    arity of_calls; /* an overload that cannot take as many arguments is not meant */
} watched_argument;

struct name_facts {
    effects of_call;
    watched_memory memory; /* of a member, or a variable outside functions */
    watched_argument *arguments;
    uint32_t shared_variable;
    bool is_volatile_word, is_shared_word, is_barrier, is_atomic;
    bool is_variable, is_passed; /* somewhere it is declared as one; it is a value, not a call */
    bool may_be_bit_field;
    bool is_declared, is_defined, is_constructor, is_virtual, gives_dynamic_shared;
};

static uint32_t variables_in(access_set accesses, int kind)
{
    return accesses >> kind & ALL_VARIABLES;
}

access_set conflicting_accesses(access_set accesses)
{
    access_set loads = variables_in(accesses, LOADS), stores = variables_in(accesses, STORES),
               atomics = variables_in(accesses, ATOMICS);
    return (stores | atomics) << LOADS | (loads | stores | atomics) << STORES | (loads | stores) << ATOMICS;
}

/* What CUDA's own words mean. */
static void describe_word(name_facts *name, const token *word)
{
    name->is_volatile_word = token_is(word, "volatile");
    name->is_shared_word = space_of(word) == SPACE_SHARED;
    name->is_barrier = token_starts_with(word, "__syncthreads") || token_is_among(word, "__syncwarp sync");
    name->is_atomic = memmem(word->start, word->length, "tomic", strlen("tomic")) != NULL;
    bool is_fence = token_starts_with(word, "__threadfence") || token_is(word, "__nv_atomic_thread_fence");
    name->of_call.converges =
        token_is_among(word, "__activemask coalesced_threads __ballot __any __all __shfl "
                             "__shfl_up __shfl_down __shfl_xor");
    name->of_call.may_stop = name->of_call.converges || is_fence;
    name->of_call.polls =
        is_fence || token_is_among(word, "__ldcg __ldcv __nanosleep __nv_atomic_load __nv_atomic_exchange");
}

static name_facts *facts_of_word(device_program *program, const token *word)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < word->length; i++)
        hash = hash_mix(hash, (unsigned char)word->start[i]);
    name_facts *name = HASH_MAP_FIND(&program->names, hash, NULL, NULL);
    if (!name && (name = HASH_MAP_ADD(&program->names, hash, 0)))
        describe_word(name, word);
    return name;
}

static bool name_words(device_program *program)
{
    const token_list *tokens = program->tokens;
    for (size_t i = 0; i < tokens->count; i++) {
        const token *before = token_at(tokens, i - 1), *next = token_at(tokens, i + 1);
        if (tokens->items[i].kind != TOKEN_WORD)
            continue;
        name_facts *name = program->name_of[i] = facts_of_word(program, &tokens->items[i]);
        if (!name)
            return false;
        name->may_be_bit_field |=
            token_is(next, ":") && (before->kind == TOKEN_WORD || token_is(before, ","));
        program->has_packed_types |= !tokens->items[i].is_system && token_is(before, "(") &&
                                     token_is_among(before + 1, "packed __packed__");
        if (next->length == 1 && strchr(";,)}=[", *next->start)) {
            name->is_variable |= before->kind == TOKEN_WORD || strchr(">*&", *before->start);
            name->is_passed |= before->length == 1 && strchr("&,({=", *before->start);
        }
    }
    return true;
}

static name_facts *name_at(const device_program *program, size_t index)
{
    return index < program->tokens->count ? program->name_of[index] : NULL;
}

static void widen(device_program *program, watched_memory *known, watched_memory more)
{
    program->has_grown |= (more.variables & ~known->variables) || more.is_volatile > known->is_volatile;
    if (!known->variables)
        *known = more;
    known->variables |= more.variables;
    known->is_volatile |= more.is_volatile;
    known->is_pointer &= more.is_pointer;
}

static watched_memory *find_local(const device_function *function, const name_facts *name)
{
    for (size_t i = 0; i < function->locals.count; i++)
        if (function->locals.items[i].name == name)
            return &function->locals.items[i].memory;
    return NULL;
}

/* With no function, the name is watched everywhere. */
static void watch(device_program *program, device_function *function, name_facts *name, watched_memory memory)
{
    if (!name || !memory.variables)
        return;
    if (function && !find_local(function, name) && !LIST_ADD(&function->locals, (watched_name){.name = name}))
        program->failed = true;
    else
        widen(program, function ? find_local(function, name) : &name->memory, memory);
}

/* A `volatile` that declares nothing is in a cast, and stands for the memory that the cast reaches. */
static watched_memory memory_at(const device_program *program, const device_function *function, size_t index)
{
    const name_facts *name = program->name_of[index];
    if (!name || program->use_of[index] & USE_DECLARED)
        return (watched_memory){0};
    if (name->is_volatile_word)
        return (watched_memory){.variables = ALL_VARIABLES, .is_volatile = true};
    const watched_memory *local = find_local(function, name);
    if (local && !token_is_among(token_at(program->tokens, index - 1), ". ->"))
        return *local;
    return name->memory;
}

/* Whether the word is the name in `T (*name)[N]` or `T (&name)[N]`. */
static bool names_rows(const token_list *tokens, size_t name)
{
    const token *type = token_at(tokens, name - 3);
    return token_is(token_at(tokens, name + 1), ")") && token_is(token_at(tokens, name + 2), "[") &&
           token_is_among(token_at(tokens, name - 1), "* &") && token_is(token_at(tokens, name - 2), "(") &&
           (token_is(type, ">") || (type->kind == TOKEN_WORD && ends_operand(type)));
}

/* The index past the words and marks that lead up to a declarator's name, and past that name. */
static size_t skip_to_end_of_name(const token_list *tokens, size_t i, bool *is_pointer)
{
    for (int angles = 0; i < tokens->count; i = skip_group(tokens, i)) {
        const token *each = &tokens->items[i], *before = each - 1;
        angles += token_is(each, "<");
        bool is_in_type = angles > 0 || each->kind == TOKEN_WORD || token_is_among(each, ":: * &") ||
                          (token_is(each, "(") && token_is_among(before, "__attribute__ alignas decltype"));
        if (!is_in_type && names_rows(tokens, i + 2)) {
            *is_pointer = true;
            return i + 3;
        }
        if (!is_in_type || token_is(each, ";"))
            break;
        *is_pointer |= angles == 0 && token_is_among(each, "* &");
        angles -= token_is(each, ">");
    }
    return i;
}

static uint32_t variable_for_shared(device_program *program, name_facts *name, size_t after_name)
{
    if (token_is(token_at(program->tokens, after_name), "[") &&
        token_is(token_at(program->tokens, after_name + 1), "]"))
        return DYNAMIC_SHARED;
    if (!name->shared_variable)
        name->shared_variable = DYNAMIC_SHARED << (1 + program->shared_count++ % (VARIABLE_BITS - 1));
    return name->shared_variable;
}

/* `word` is `__shared__`, `volatile` or a volatile type. A function's own volatile scalars concern no other
 * lane, unless they are shared too. */
static void watch_declared(device_program *program, device_function *function, size_t word)
{
    const token_list *tokens = program->tokens;
    bool is_shared = program->name_of[word]->is_shared_word;
    bool is_volatile = !is_shared, has_list = find_in_statement(tokens, word, ";") != NO_TOKEN;
    for (size_t i = word - 1; name_at(program, i); i--)
        is_shared |= program->name_of[i]->is_shared_word;
    for (size_t i = word; i != NO_TOKEN;) {
        bool is_pointer = false;
        size_t end = skip_to_end_of_name(tokens, i + 1, &is_pointer);
        name_facts *name = name_at(program, end - 1);
        if (!name || end - 1 == i || !token_is_among(token_at(tokens, end), "; , ) = [ {"))
            return;
        for (size_t j = i; j < end; j++)
            is_shared |= program->name_of[j] && program->name_of[j]->is_shared_word;
        program->use_of[word] = program->use_of[end - 1] = USE_DECLARED;
        watched_memory memory = {
            .variables = is_shared ? variable_for_shared(program, name, end) : ALL_VARIABLES,
            .is_volatile = is_volatile,
            .is_pointer = is_pointer && !is_shared && !token_is(&tokens->items[end - 2], "&"),
            .is_array = token_is(&tokens->items[end], "[")};
        if (is_shared || is_pointer || !function || !token_is(&tokens->items[word], "volatile"))
            watch(program, function, name, memory);
        if (function && memory.variables == DYNAMIC_SHARED && function->name)
            function->name->gives_dynamic_shared = true;
        if (function && memory.variables == DYNAMIC_SHARED && function->owner)
            function->owner->gives_dynamic_shared = true;
        i = has_list ? find_in_statement(tokens, end + names_rows(tokens, end - 1), ",") : NO_TOKEN;
    }
}

static void watch_declarations(device_program *program, device_function *function, size_t first, size_t end)
{
    for (size_t i = first; i < end; i = function ? i + 1 : skip_group(program->tokens, i))
        if (program->name_of[i] &&
            (program->name_of[i]->is_volatile_word || program->name_of[i]->is_shared_word))
            watch_declared(program, function, i);
}

static bool is_unary(const token_list *tokens, size_t index, const char *spelling)
{
    const token *before = token_at(tokens, index - 1);
    bool follows_header =
        token_is(before, ")") && token_is_among(token_at(tokens, before->partner - 1), "if for while");
    return token_is(token_at(tokens, index), spelling) && (!ends_operand(before) || follows_header);
}

/* The first token of the operand that ends before `end`, with its casts and stars. */
static size_t operand_start(const token_list *tokens, size_t end)
{
    size_t first = find_postfix_start(tokens, end - token_is_among(token_at(tokens, end - 1), "++ --"));
    const token *before = token_at(tokens, first - 1);
    if (token_is(before, ")") && is_unary(tokens, before->partner - 1, "*"))
        first = before->partner;
    while (is_unary(tokens, first - 1, "*"))
        first--;
    return first;
}

size_t assignment_target(const token_list *tokens, size_t sign)
{
    const token *mark = &tokens->items[sign], *before = token_at(tokens, sign - 1);
    if (mark->kind != TOKEN_PUNCTUATOR || mark->start[mark->length - 1] != '=' ||
        token_is_among(mark, "== !=") || token_is_among(before, "operator ["))
        return NO_TOKEN;
    if (!token_is_among(mark, "<= >="))
        return operand_start(tokens, sign);
    return *before->start == *mark->start ? operand_start(tokens, sign - 1) : NO_TOKEN; /* <<= and >>= */
}

/* A name with its subscripts and members, that no call or other operator continues. */
static token_range simple_operand_at(const token_list *tokens, size_t first)
{
    size_t end = first + 1;
    while (token_is_among(token_at(tokens, end), "[ . ->"))
        end = token_is(&tokens->items[end], "[") ? skip_group(tokens, end) : end + 2;
    bool is_name = token_at(tokens, first)->kind == TOKEN_WORD;
    if (!is_name || token_is_among(token_at(tokens, end), "( :: ++ -- <"))
        return (token_range){0};
    return (token_range){.first = first, .end = end};
}

token_range target_of(const token_list *tokens, size_t sign)
{
    if (is_unary(tokens, sign, "++") || is_unary(tokens, sign, "--"))
        return simple_operand_at(tokens, sign + 1);
    if (token_is_among(&tokens->items[sign], "++ --"))
        return (token_range){.first = find_postfix_start(tokens, sign), .end = sign};
    size_t first = assignment_target(tokens, sign);
    if (first == NO_TOKEN)
        return (token_range){0};
    return (token_range){.first = first, .end = sign - token_is_among(&tokens->items[sign], "<= >=")};
}

static bool is_thread_index(const token_list *tokens, size_t first, const char *axes)
{
    return token_is(token_at(tokens, first), "threadIdx") &&
           token_is_among(token_at(tokens, first + 2), axes);
}

/* Whether the name is given threadIdx.x and nothing else, in a function that knows no other axis. With no
 * name, only the second is asked. */
static bool tells_lanes_apart(const device_program *program, const device_function *function,
                              const name_facts *name)
{
    const token_list *tokens = program->tokens;
    bool is_given = !name;
    for (size_t i = function->where.body; i < function->where.end; i++) {
        if (is_thread_index(tokens, i, "y z"))
            return false;
        if (!name || program->name_of[i] != name || !(program->use_of[i] & USE_ASSIGNED))
            continue;
        if (!token_is(&tokens->items[i + 1], "=") || !is_thread_index(tokens, i + 2, "x") ||
            !token_is_among(token_at(tokens, i + 5), "; ,"))
            return false;
        is_given = true;
    }
    return is_given;
}

bool uses_only_own_elements(const device_program *program, const device_function *function, size_t first,
                            size_t end)
{
    const token_list *tokens = program->tokens;
    for (size_t i = first; i < end; i++) {
        watched_memory memory = memory_at(program, function, i);
        if (!memory.variables)
            continue;
        size_t open = i + 1;
        if (!memory.is_array || memory.is_pointer || !token_is(token_at(tokens, open), "[") ||
            token_is(&tokens->items[i - 1], "&"))
            return false;
        while (token_is(token_at(tokens, skip_group(tokens, open)), "["))
            open = skip_group(tokens, open);
        size_t length = tokens->items[open].partner - open - 1;
        const name_facts *index = length == 1 ? name_at(program, open + 1) : NULL;
        if (!(index || (length == 3 && is_thread_index(tokens, open + 1, "x"))) ||
            !tells_lanes_apart(program, function, index))
            return false;
    }
    return true;
}

/* The index past `name[index`, if the tokens at `use` spell what those at `target` do. Else NO_TOKEN. */
static size_t skip_same_element(const token_list *tokens, size_t use, size_t target)
{
    for (size_t i = target; i < tokens->items[target + 1].partner; i++)
        if (!tokens_are_equal(token_at(tokens, use++), &tokens->items[i]))
            return NO_TOKEN;
    return use;
}

size_t offset_of_loads(const device_program *program, const device_function *function, size_t target,
                       size_t end)
{
    const token_list *tokens = program->tokens;
    size_t close = token_at(tokens, target + 1)->partner, offset = NO_TOKEN;
    const name_facts *index = close == target + 3 ? name_at(program, target + 2) : NULL;
    if (!token_is(token_at(tokens, target + 1), "[") ||
        !(index || (close == target + 5 && is_thread_index(tokens, target + 2, "x"))) ||
        !tells_lanes_apart(program, function, index))
        return NO_TOKEN;
    for (size_t i = target; i < end; i++) {
        if (!memory_at(program, function, i).variables)
            continue;
        size_t next = skip_same_element(tokens, i, target);
        if (next == NO_TOKEN || token_is_among(token_at(tokens, i - 1), "& . ->"))
            return NO_TOKEN;
        if (token_is(token_at(tokens, next), "+") &&
            (offset == NO_TOKEN || tokens_are_equal(&tokens->items[offset], token_at(tokens, next + 1)))) {
            offset = next + 1;
            next += 2;
        }
        if (!token_is(token_at(tokens, next), "]") || token_is_among(token_at(tokens, next + 1), "[ . ->"))
            return NO_TOKEN;
    }
    return offset;
}

bool may_store_together(const device_program *program, const device_function *function, token_range target)
{
    const token_list *tokens = program->tokens;
    if (target.first >= target.end || token_is_among(&tokens->items[target.first], ". ["))
        return false;
    access_set accesses = effects_of(program, function, target.first, target.end).own;
    if (token_is_among(token_at(tokens, target.first - 1), ". -> ::") || accesses >> STORES == 0)
        return false;
    for (size_t i = target.first; i < target.end;
         i = token_is(&tokens->items[i], "[") ? skip_group(tokens, i) : i + 1) {
        const name_facts *member = token_is_among(&tokens->items[i], ". ->") ? name_at(program, i + 1) : NULL;
        if (member && (member->may_be_bit_field || program->has_packed_types))
            return false;
    }
    return !uses_only_own_elements(program, function, target.first, target.end);
}

/* Subscripts are only read. */
static void mark_use(device_program *program, size_t first, size_t end, unsigned use)
{
    for (size_t i = first; i < end;
         i = token_is(&program->tokens->items[i], "[") ? skip_group(program->tokens, i) : i + 1)
        program->use_of[i] |= (uint8_t)use;
}

static void mark_target(device_program *program, size_t first, size_t end, const token *sign)
{
    unsigned use = first + 1 == end ? USE_ASSIGNED : USE_STORED_THROUGH;
    if (!token_is(sign, "="))
        use |= token_is_among(sign, "+= -= ++ --") ? USE_ADDED_TO : USE_UPDATED;
    mark_use(program, first, end, use);
}

/* The `,` or closing bracket after the argument or initialiser that begins at `first`. */
static size_t item_end(const token_list *tokens, size_t first)
{
    size_t end = find_in_statement(tokens, first, ", ; ) ] }");
    return end == NO_TOKEN ? first : end;
}

/* An asm statement counts as a call of a function that has the effects of its PTX. The word before its
 * parenthesis gets a name of its own for that. */
static void mark_assembly(device_program *program, const assembly *ptx)
{
    SCOPED(ptx_translation_free) ptx_translation translated = {0};
    assembly_translate(&translated, program->tokens, ptx);
    ptx_effects does = translated.effects;
    for (size_t i = 0; i < ptx->operand_count; i++) {
        size_t first = ptx->operands[i] + 1, end = program->tokens->items[first - 1].partner;
        if (i < ptx->output_count)
            mark_use(program, first, end,
                     (first + 1 == end ? USE_ASSIGNED : USE_STORED_THROUGH) | USE_UPDATED);
        else if (does.stored_through >> i & 1)
            mark_use(program, first, end, USE_STORED_THROUGH);
        else if (does.updated_through >> i & 1)
            mark_use(program, first, end, USE_ATOMIC);
    }
    size_t word = ptx->open - 1;
    name_facts *name = program->name_of[word] = HASH_MAP_ADD(&program->names, hash_mix(UINT64_MAX, word), 0);
    program->failed |= !name;
    if (!name)
        return;
    name->is_barrier = does.has_barrier;
    name->of_call = (effects){
        .polls = does.polls, .converges = does.converges, .may_stop = does.converges || does.fences};
    name->memory.variables = does.loads || does.stores || does.updates ? ALL_VARIABLES : 0;
    if (does.stores || (does.loads && does.updates))
        program->use_of[word] = USE_STORED_THROUGH | (does.loads ? USE_UPDATED : 0);
    else if (does.updates)
        program->use_of[word] = USE_ATOMIC;
}

static void mark_uses(device_program *program, const declaration *function)
{
    const token_list *tokens = program->tokens;
    assembly ptx;
    for (size_t i = function->body; i + 1 < function->end; i++) {
        const token *each = &tokens->items[i];
        size_t target = assignment_target(tokens, i);
        if (target != NO_TOKEN)
            mark_target(program, target, i, each);
        else if (assembly_at(tokens, i, &ptx))
            mark_assembly(program, &ptx);
        else if (is_unary(tokens, i, "++") || is_unary(tokens, i, "--"))
            mark_target(program, i + 1, i + 2 + token_is_among(token_at(tokens, i + 2), "[ . ->"), each);
        else if (token_is(each, "++") || token_is(each, "--"))
            mark_target(program, find_postfix_start(tokens, i), i, each);
        else if (program->name_of[i] && token_is(each + 1, "(") && program->name_of[i]->is_atomic)
            mark_use(program, i + 2, item_end(tokens, i + 2), USE_ATOMIC);
        else if (token_is(each, "memcpy") || token_is(each, "memset"))
            mark_use(program, i + 2, item_end(tokens, i + 2), USE_STORED_THROUGH);
    }
}

/* The watched memory whose address the expression gives. If it is known to be one, less evidence is needed.
 */
static watched_memory address_in(const device_program *program, const device_function *function, size_t first,
                                 bool is_address)
{
    const token_list *tokens = program->tokens;
    watched_memory found = {.is_pointer = true};
    size_t end = item_end(tokens, first);
    for (size_t i = first; i < end; i = token_is(&tokens->items[i], "[") ? skip_group(tokens, i) : i + 1) {
        const token *next = &tokens->items[i + 1];
        if (!program->name_of[i])
            continue;
        if (is_address && program->name_of[i]->gives_dynamic_shared)
            found.variables |= DYNAMIC_SHARED;
        watched_memory each = memory_at(program, function, i);
        if (!each.variables)
            continue;
        bool decays = (each.is_pointer || each.is_array) && !token_is_among(next, "[ ->") &&
                      !is_unary(tokens, i - 1, "*");
        if (decays || token_is(&tokens->items[i - 1], "&") || (is_address && i == first)) {
            found.variables |= each.variables;
            found.is_volatile |= each.is_volatile;
        }
    }
    return found;
}

/* In `T *name` or `T &name`, the index of that mark. */
static size_t declarator_mark(const token_list *tokens, size_t name)
{
    size_t mark = name - 1;
    while (token_is_among(token_at(tokens, mark), "const volatile __restrict__ __restrict"))
        mark--;
    bool follows_type =
        token_at(tokens, mark - 1)->kind == TOKEN_WORD || token_is_among(token_at(tokens, mark - 1), "> ,");
    return token_is_among(token_at(tokens, mark), "* &") && follows_type &&
                   !token_is_among(token_at(tokens, mark - 1), "else do")
               ? mark
               : NO_TOKEN;
}

/* Whether the expression begins with an address of watched memory, perhaps after a cast. */
static bool is_array_or_address(const device_program *program, const device_function *function, size_t first)
{
    const token_list *tokens = program->tokens;
    if (token_is(token_at(tokens, first), "("))
        first = skip_group(tokens, first);
    return token_is(token_at(tokens, first), "&") ||
           (name_at(program, first) && memory_at(program, function, first).variables);
}

/* `name = value`, where `name` is declared or assigned. A member is then watched in every object. */
static void follow_assignment(device_program *program, device_function *function, size_t name)
{
    const token_list *tokens = program->tokens;
    size_t mark = declarator_mark(tokens, name);
    watched_memory memory = address_in(program, function, name + 2, mark != NO_TOKEN);
    memory.is_pointer = !token_is(token_at(tokens, mark), "&");
    if (token_is_among(token_at(tokens, name - 1), ". ->") &&
        is_array_or_address(program, function, name + 2))
        watch(program, NULL, program->name_of[name], memory);
    if (!memory.variables || token_is_among(token_at(tokens, name - 1), ". ->") ||
        !(program->use_of[name] & (USE_ASSIGNED | USE_DECLARED)))
        return;
    if (mark != NO_TOKEN)
        program->use_of[name] = USE_DECLARED;
    watch(program, function, program->name_of[name], memory);
}

static void follow_rows(device_program *program, device_function *function, size_t name)
{
    size_t sign = name + 2;
    while (token_is(token_at(program->tokens, sign), "["))
        sign = skip_group(program->tokens, sign);
    if (!token_is(token_at(program->tokens, sign), "="))
        return;
    program->use_of[name] = USE_DECLARED;
    watch(program, function, program->name_of[name], address_in(program, function, sign + 1, true));
}

/* Of a call's arguments or a function's parameters. A comma after `<` may be a template's, a pack has any
 * length, and an argument with a default may be left out. */
static arity arity_of_list(const token_list *tokens, size_t open)
{
    arity count = {0};
    size_t close = tokens->items[open].partner;
    size_t first_doubt = find_in_statement(tokens, open + 1, "< ... =");
    for (size_t first = open + 1; first < close; count.most++) {
        first = item_end(tokens, first) + 1;
        count.least += first <= first_doubt;
    }
    if (has_word(tokens, open, close, "..."))
        count.most = INT_MAX;
    return count;
}

static void watch_argument(device_program *program, watched_argument *known, watched_memory memory,
                           arity count)
{
    arity *bounds = &known->of_calls;
    if (!known->memory.variables)
        *bounds = count;
    program->has_grown |= count.least < bounds->least || count.most > bounds->most;
    if (count.least < bounds->least)
        bounds->least = count.least;
    if (count.most > bounds->most)
        bounds->most = count.most;
    widen(program, &known->memory, memory);
}

static void follow_arguments(device_program *program, const device_function *function, name_facts *callee,
                             size_t open)
{
    const token_list *tokens = program->tokens;
    size_t first = open + 1;
    for (int i = 0; i < MAX_PARAMETERS && first < tokens->items[open].partner; i++) {
        watched_memory memory = address_in(program, function, first, false);
        if (memory.variables && !callee->arguments)
            program->failed |= !(callee->arguments = calloc(MAX_PARAMETERS, sizeof *callee->arguments));
        if (memory.variables && callee->arguments)
            watch_argument(program, &callee->arguments[i], memory, arity_of_list(tokens, open));
        first = item_end(tokens, first) + 1;
    }
}

static void watch_parameters(device_program *program, device_function *function)
{
    const token_list *tokens = program->tokens;
    size_t open = function->where.parameters, first = open + 1;
    arity taken = arity_of_list(tokens, open);
    if (!function->owner) /* an earlier declaration may have given defaults */
        taken.least = 0;
    for (int i = 0; i < MAX_PARAMETERS && first < tokens->items[open].partner; i++) {
        declarator parameter = declarator_at(tokens, first, tokens->items[open].partner, false);
        const watched_argument *given = &function->name->arguments[i];
        if (parameter.is_named && given->of_calls.least <= taken.most && given->of_calls.most >= taken.least)
            watch(program, function, name_at(program, parameter.name), given->memory);
        first = parameter.end + 1;
    }
}

static void follow_addresses(device_program *program, device_function *function)
{
    const token_list *tokens = program->tokens;
    if (function->name && function->name->arguments)
        watch_parameters(program, function);
    for (size_t i = function->where.body; i + 1 < function->where.end; i++) {
        name_facts *name = program->name_of[i];
        const token *next = &tokens->items[i + 1];
        if (name && token_is(next, "="))
            follow_assignment(program, function, i);
        else if (name && names_rows(tokens, i))
            follow_rows(program, function, i);
        if (!name || !name->is_defined || name->is_atomic)
            continue;
        size_t open = token_is(next, "<") ? find_in_statement(tokens, i, "(") : i + 1;
        if (token_is(token_at(tokens, open), "("))
            follow_arguments(program, function, name, open);
    }
}

static void add_access(effects *sum, watched_memory memory, unsigned use)
{
    access_set variables = memory.variables, accesses = variables << LOADS;
    bool is_stored = use & USE_STORED_THROUGH || (use & USE_ASSIGNED && !memory.is_pointer);
    if (use & USE_ATOMIC || (is_stored && use & USE_ADDED_TO))
        accesses = variables << ATOMICS;
    else if (is_stored)
        accesses = variables << STORES | (use & USE_UPDATED ? variables << LOADS : 0);
    else if (use & USE_ASSIGNED)
        return;
    sum->has_conflict |= (sum->own & conflicting_accesses(accesses)) ||
                         (variables_in(accesses, LOADS) && variables_in(accesses, STORES));
    sum->own |= accesses;
    sum->trailing |= accesses;
    sum->polls |= memory.is_volatile && variables_in(accesses, LOADS);
}

static void add_call(effects *sum, effects callee)
{
    sum->trailing |= callee.trailing;
    sum->unnoted |= callee.unnoted;
    sum->may_stop |= callee.may_stop || callee.own;
    sum->converges |= callee.converges;
    sum->polls |= callee.polls;
}

/* An atomic whose result is dropped polls nothing. */
static bool is_whole_statement(const token_list *tokens, size_t name)
{
    return token_is_among(token_at(tokens, find_postfix_start(tokens, name + 1) - 1), "; { } ) else") &&
           token_is(token_at(tokens, skip_group(tokens, name + 1)), ";");
}

/* Whether an address is only handed to one of the program's functions, whose own accesses then count. */
static bool is_handed_on(const device_program *program, size_t use, watched_memory memory)
{
    const token_list *tokens = program->tokens;
    if (!(memory.is_pointer || memory.is_array) || program->use_of[use] ||
        !token_is_among(token_at(tokens, use - 1), "( ,") ||
        !token_is_among(token_at(tokens, use + 1), ", )"))
        return false;
    size_t open = use - 1;
    for (int before = 0; before + 1 < MAX_PARAMETERS && token_is(token_at(tokens, open), ","); before++)
        open -= token_is(token_at(tokens, open - 2), "&") ? 3 : 2;
    const name_facts *callee = token_is(token_at(tokens, open), "(") ? name_at(program, open - 1) : NULL;
    return callee && callee->is_defined && callee->arguments && !callee->is_constructor &&
           (!callee->is_variable || token_is(token_at(tokens, open - 2), "::"));
}

/* As in `Class::member` or `Class<T>::member`, which construct nothing. */
static bool is_qualifier(const token_list *tokens, size_t name)
{
    size_t next = name + 1;
    if (token_is(token_at(tokens, next), "<"))
        next = skip_angles(tokens, next, tokens->count);
    return token_is(token_at(tokens, next), "::");
}

effects effects_of(const device_program *program, const device_function *function, size_t first, size_t end)
{
    const token_list *tokens = program->tokens;
    effects sum = {0};
    for (size_t i = first; i < end; i++) {
        const name_facts *name = program->name_of[i];
        const token *next = token_at(tokens, i + 1);
        bool is_called = token_is(next, "(");
        sum.calls_variable |=
            is_called && (name ? name->is_variable : token_is_among(&tokens->items[i], ") ] }"));
        if (!name)
            continue;
        if (is_called && name->is_barrier)
            sum.trailing = sum.unnoted = 0;
        if (name->is_constructor ? !is_qualifier(tokens, i) : is_called || token_is(next, "<")) {
            add_call(&sum, name->of_call);
            sum.polls |= name->is_atomic && !is_whole_statement(tokens, i);
        }
        watched_memory memory = memory_at(program, function, i);
        if (memory.variables && !is_handed_on(program, i, memory))
            add_access(&sum, memory, program->use_of[i]);
    }
    if (sum.calls_variable && program->unnamed.converges)
        sum.converges = sum.may_stop = true;
    return sum;
}

/* Lanes may skip different calls of an expression that has a condition, or statements inside it. */
access_set accesses_to_note(const device_program *program, const device_function *function, size_t first,
                            size_t end)
{
    effects done = effects_of(program, function, first, end);
    if (done.trailing && has_word(program->tokens, first, end - 1, "? && || and or ;"))
        return done.own | done.trailing;
    return done.own | done.unnoted;
}

bool must_stay_one_statement(const token_list *tokens, const device_function *function)
{
    size_t brace = function->where.body;
    return token_is_among(&tokens->items[brace + 1], "return }") &&
           has_word(tokens, function->scope, brace, "constexpr");
}

/* What a function's callers must note for it: the accesses of code that gets no text, and those of an
 * override that only other lanes may have run. `first` is the token after its parameters. */
static access_set left_to_callers(const device_program *program, const device_function *function,
                                  size_t first, effects whole)
{
    const declaration *where = &function->where;
    if (!whole.trailing || (function->name && function->name->is_virtual))
        return whole.trailing;
    if (must_stay_one_statement(program->tokens, function))
        return whole.trailing & (accesses_to_note(program, function, first, where->body) |
                                 accesses_to_note(program, function, where->body + 1, where->end - 1));
    return whole.trailing & accesses_to_note(program, function, first, where->body);
}

static void add_to_callers(device_program *program, effects *known, effects more)
{
    effects old = *known;
    add_call(known, more);
    program->has_grown |= old.trailing != known->trailing || old.unnoted != known->unnoted ||
                          old.may_stop != known->may_stop || old.converges != known->converges ||
                          old.polls != known->polls;
}

static void read_function(device_program *program, device_function *function)
{
    const token_list *tokens = program->tokens;
    const declaration *where = &function->where;
    follow_addresses(program, function);
    size_t first = where->parameters == NO_TOKEN ? where->body : skip_group(tokens, where->parameters);
    effects own = effects_of(program, function, first, where->end);
    own.unnoted = left_to_callers(program, function, first, own);
    bool is_kernel = where->spaces & SPACE_GLOBAL;
    if (function->name && !is_kernel)
        add_to_callers(program, &function->name->of_call, own);
    if (!is_kernel && (!function->name || (function->name->is_passed && !function->name->is_constructor)))
        add_to_callers(program, &program->unnamed, own);
    for (size_t i = where->body; (own.own || own.may_stop || own.polls) && i < where->end; i++) {
        size_t body = inner_function_at(tokens, i);
        if (body == NO_TOKEN)
            continue;
        effects inner = effects_of(program, function, body, skip_group(tokens, body));
        inner.unnoted = 0;
        add_to_callers(program, &program->unnamed, inner);
        if (token_is(&tokens->items[i - 1], "=") && program->name_of[i - 2])
            add_to_callers(program, &program->name_of[i - 2]->of_call, inner);
    }
}

static void add_function(device_program *program, device_function function)
{
    name_facts *name = function.name;
    bool has_body = function.where.body != NO_TOKEN;
    if (name) {
        name->is_declared = true;
        name->is_defined |= has_body;
        name->is_constructor |= name == function.owner;
        name->is_virtual |= declaration_has(program->tokens, &function.where, "virtual override");
    }
    if (has_body)
        program->failed |= !LIST_ADD(&program->functions, function);
}

/* Extended lambdas and local classes, in a host function or an initialiser. */
static void find_inner_functions(device_program *program, const declaration *outer)
{
    for (size_t i = outer->first; i < outer->end; i++) {
        if (space_of(&program->tokens->items[i]) != SPACE_DEVICE ||
            inner_function_at(program->tokens, i) == NO_TOKEN)
            continue;
        declaration inner = function_marked_at(program->tokens, i);
        add_function(program, (device_function){.where = inner, .scope = outer->first});
        i = inner.end - 1;
    }
}

static void find_variables(device_program *program, const declaration *found, bool is_member)
{
    const token_list *tokens = program->tokens;
    name_facts *name = name_at(program, found->name);
    if (declaration_has(tokens, found, "typedef using")) {
        if (name && !is_member && declaration_has(tokens, found, "volatile") &&
            !declaration_has(tokens, found, "template"))
            name->is_volatile_word = true;
    } else if (is_member || found->spaces) {
        watch_declarations(program, NULL, found->first, found->end);
    }
}

static void find_functions(device_program *program, size_t first, size_t end, name_facts *owner, int depth)
{
    const token_list *tokens = program->tokens;
    for (declaration found; first < end && depth < MAX_NESTING; first = found.end) {
        found = declaration_at(tokens, first, end);
        name_facts *name = name_at(program, found.name);
        if (found.kind == DECLARES_CLASS || found.kind == DECLARES_NAMESPACE) {
            find_functions(program, found.body + 1, tokens->items[found.body].partner,
                           found.kind == DECLARES_CLASS ? name : NULL, depth + 1);
        } else if (found.kind == DECLARES_FUNCTION && found.spaces & (SPACE_DEVICE | SPACE_GLOBAL)) {
            if (token_is(token_at(tokens, found.name), "operator"))
                name = NULL;
            add_function(program,
                         (device_function){.where = found, .scope = first, .name = name, .owner = owner});
        } else {
            if (found.kind == DECLARES_OTHER)
                find_variables(program, &found, owner != NULL);
            find_inner_functions(program, &found);
        }
    }
}

bool device_program_read(device_program *program, const token_list *tokens, bool is_relocatable)
{
    *program = (device_program){.tokens = tokens,
                                .name_of = calloc(tokens->count + 1, sizeof(name_facts *)),
                                .use_of = calloc(tokens->count + 1, sizeof(uint8_t))};
    if (!program->name_of || !program->use_of || !name_words(program))
        return false;
    find_functions(program, 0, tokens->count, NULL, 0);
    /* A function in another file may do anything. */
    for (size_t i = 0; is_relocatable && i < program->names.count; i++)
        if (program->names.items[i]->is_declared && !program->names.items[i]->is_defined)
            program->names.items[i]->of_call = (effects){.may_stop = true, .converges = true};
    for (device_function *each = program->functions.items; each < LIST_END(&program->functions); each++) {
        mark_uses(program, &each->where);
        watch_declarations(program, each, each->scope, each->where.end);
    }
    program->has_grown = true;
    for (int readings = 0; program->has_grown && readings < MAX_READINGS; readings++) {
        program->has_grown = false;
        for (size_t i = 0; i < program->functions.count; i++)
            read_function(program, &program->functions.items[i]);
    }
    return !program->failed;
}

void device_program_free(device_program *program)
{
    for (size_t i = 0; i < program->functions.count; i++)
        free(program->functions.items[i].locals.items);
    for (size_t i = 0; i < program->names.count; i++)
        free(program->names.items[i]->arguments);
    free(program->functions.items);
    hash_map_free(&program->names);
    free((void *)program->name_of);
    free(program->use_of);
}
