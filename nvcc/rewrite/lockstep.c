/* Making a warp's lanes, which run one at a time, act as if they ran in lockstep. The text that is added here
 * calls ferry_cuda/lockstep.h, and goes only into functions that have effects (effects.h).
 *
 * Positions. Such a function keeps a frame with the statement that the thread is at, and the iteration of
 * each loop around it. When lanes stop, the runtime lets those go on whose chain of frames is earliest. So
 * the lanes of different branches and iterations stay apart, and meet again after them.
 *
 * Stops. Stopping at each access to shared memory would be many times slower. So a thread notes the accesses
 * that it has come past, also those in branches that it skipped, and stops only before one that conflicts
 * with them. A barrier clears the notes, so code that has its barriers seldom stops:
 *
 *     if (lane == 0) s = 1;      if (lane == 0) { access(stores s); s = 1; } pass(stores s);
 *     use(s);                    access(loads s); use(s);
 *
 * Names are all that a caller knows of a function, and many share one. So each function notes its own
 * accesses, and a caller notes them only where some lanes may have skipped the call.
 *
 * Stores. Of the lanes that store to one address together, only the lowest does (runtime/lane_stores.c).
 *
 * Spinning. A loop that polls, and whose count is not fixed, lets other threads run once it has gone on for
 * long.
 *
 * Statements get their text after the token before them. This step is the last, so that text is the nearest.
 */
#include "rewrite/edit.h"
#include "rewrite/effects.h"

#include <inttypes.h>

/* Places leave room for the calls of one statement. Loops that nest deeper count no iterations. */
enum { PLACE_STEP = 16, MAX_LOOPS = 16 };

#define CALL "(void)::ferry_cuda_::"
#define ACCESSES "%#" PRIx64 "ULL"

typedef struct {
    rewriter *in;
    const device_program *program;
    const device_function *function;
    uint32_t place;
    int depth;
} instrumenter;

static void instrument_body(instrumenter *at, size_t brace);
static void instrument_statement(instrumenter *at, const statement *which, int loops);

static effects effects_in(const instrumenter *at, size_t first, size_t end)
{
    return effects_of(at->program, at->function, first, end);
}

static uint32_t next_place(instrumenter *at)
{
    return at->place += PLACE_STEP;
}

/* The token after which text goes so as to come before the one at `index`, and before its pragmas. */
static size_t token_before(const instrumenter *at, size_t index)
{
    while (token_at(&at->in->tokens, index - 1)->kind == TOKEN_DIRECTIVE)
        index--;
    return index - 1;
}

/* Before code with these effects. `separator` is `;` or `,`. */
static void mark_arrival(instrumenter *at, size_t first, effects done, int loops, const char *separator)
{
    size_t before = token_before(at, first);
    if (done.own || done.may_stop)
        edit(at->in, before, EDIT_AFTER, CALL "at(ferry_frame_, %d, %" PRIu32 ")%s", loops, next_place(at),
             separator);
    if (done.own)
        edit(at->in, before, EDIT_AFTER, CALL "access(" ACCESSES ", " ACCESSES ")%s", done.own,
             conflicting_accesses(done.own), separator);
}

static void mark_passing(instrumenter *at, size_t after, access_set accesses)
{
    if (accesses)
        edit(at->in, after, EDIT_AFTER, CALL "pass(" ACCESSES ");", accesses);
}

/* Whether what stands before an `=` is being declared, as in `T &x =` or `T (*rows)[4] =`. */
static bool is_declarator(const token_list *tokens, size_t target)
{
    const token *before = token_at(tokens, target - 1);
    if (token_is_among(before, "& && * >") || (before->kind == TOKEN_WORD && ends_operand(before)))
        return true;
    return token_at(tokens, target)->kind == TOKEN_WORD && token_is(token_at(tokens, target + 1), "(") &&
           token_is_among(token_at(tokens, target + 2), "* &");
}

/* In `a[i] += a[i + 1]`, all lanes load before any stores. */
static void mark_store(instrumenter *at, size_t sign, size_t end)
{
    const token_list *tokens = &at->in->tokens;
    size_t target = assignment_target(tokens, sign);
    access_set stored = target == NO_TOKEN ? 0 : effects_in(at, target, sign).own;
    if (!stored || is_declarator(tokens, target) || token_is(&tokens->items[sign + 1], "{"))
        return;
    size_t value_end = find_in_statement(tokens, sign, "; ) ] }");
    effects of_value = effects_in(at, sign + 1, value_end < end ? value_end : end);
    bool is_lone_literal =
        tokens->items[sign + 1].kind == TOKEN_LITERAL && token_is(&tokens->items[sign + 2], ",");
    if (!((of_value.own | of_value.trailing) & conflicting_accesses(stored)) || is_lone_literal)
        return;
    size_t offset = NO_TOKEN;
    if (!(of_value.trailing & ~of_value.own))
        offset = offset_of_loads(at->program, at->function, target, value_end < end ? value_end : end);
    const token *step = token_at(tokens, offset);
    edit(at->in, sign, EDIT_AFTER,
         "::ferry_cuda_::before_store{%" PRIu32 ", " ACCESSES ", %.*s %s, {0}} =", next_place(at), stored,
         (int)step->length, step->start, offset == NO_TOKEN ? "false" : "> 0");
}

/* The target of an assignment, `++` or `--`, whose sign is at that index. */
static void mark_target(instrumenter *at, size_t sign)
{
    const token_list *tokens = &at->in->tokens;
    token_range target = target_of(tokens, sign);
    if (!may_store_together(at->program, at->function, target) || is_declarator(tokens, target.first) ||
        tokens->items[target.first].replacement || tokens->items[target.end - 1].replacement)
        return;
    const token *first = &tokens->items[target.first], *last = &tokens->items[target.end - 1];
    edit(at->in, target.first, EDIT_REPLACE, "::ferry_cuda_::lowest_lane(%zu, %.*s%s", sign,
         (int)first->length, first->start, first == last ? ")" : "");
    if (first != last)
        edit(at->in, target.end - 1, EDIT_REPLACE, "%.*s)", (int)last->length, last->start);
}

/* `a < b && c > (d)` looks like the call of a template. */
static bool joins_comparisons(const token_list *tokens, size_t first, size_t end)
{
    return find_in_statement(tokens, first, "? && || & | ^ == !=") < end;
}

/* Lanes can part within an expression, so each call in it gets a place. Other steps' text stays outside. */
static void mark_call(instrumenter *at, size_t close)
{
    const token_list *tokens = &at->in->tokens;
    size_t open = tokens->items[close].partner, first = find_postfix_start(tokens, open);
    const token *start = token_at(tokens, first);
    if (first == open || start->replacement || tokens->items[close].replacement ||
        token_is(token_at(tokens, open - 1), ")") || joins_comparisons(tokens, first, open) ||
        !token_is_among(token_at(tokens, first - 1),
                        "? : && || ( , = += -= |= &= ^= == != ! ~ + - * & | ^ return") ||
        !effects_in(at, first, open + 1).may_stop)
        return;
    edit(at->in, first, EDIT_REPLACE, "(" CALL "at_part(%" PRIu32 "), %.*s", next_place(at),
         (int)start->length, start->start);
    edit(at->in, close, EDIT_REPLACE, "))");
}

/* The lambdas, calls and stores inside an expression or a declaration. A store comes after its value's calls.
 */
static void instrument_parts(instrumenter *at, size_t first, size_t end)
{
    const token_list *tokens = &at->in->tokens;
    bool may_part = has_word(tokens, first, end, "? && ||");
    for (size_t i = first; i < end; i++) {
        size_t body = inner_function_at(tokens, i);
        if (body != NO_TOKEN) {
            instrument_body(at, body);
            i = tokens->items[body].partner;
        } else if (token_is(&tokens->items[i], ")") && may_part) {
            mark_call(at, i);
        }
    }
    for (size_t i = first; i < end; i++) {
        size_t body = inner_function_at(tokens, i);
        if (body != NO_TOKEN) {
            i = tokens->items[body].partner;
        } else {
            mark_store(at, i, end);
            mark_target(at, i);
        }
    }
}

static void instrument_expression(instrumenter *at, size_t first, size_t end, int loops,
                                  const char *separator)
{
    mark_arrival(at, first, effects_in(at, first, end), loops, separator);
    instrument_parts(at, first, end);
}

static void mark_jump_back(instrumenter *at, size_t jump, int loops)
{
    const token_list *tokens = &at->in->tokens;
    size_t target = jump;
    while (target > at->function->where.body &&
           !(tokens_are_equal(&tokens->items[target], &tokens->items[jump + 1]) &&
             token_is(&tokens->items[target + 1], ":")))
        target--;
    effects done = effects_in(at, target, jump);
    if (target == at->function->where.body || !(done.own || done.may_stop || done.polls))
        return;
    mark_arrival(at, jump, (effects){.may_stop = true}, loops, ";");
    edit(at->in, token_before(at, jump), EDIT_AFTER, CALL "jump_back(ferry_frame_, %d);", done.polls);
}

/* The operands of commas count as statements, if the first shows that this is no declaration. */
static void instrument_simple(instrumenter *at, const statement *which, int loops)
{
    const token_list *tokens = &at->in->tokens;
    size_t first = which->first, sign = find_in_statement(tokens, which->start, "= += -= *= /= &= |= ^= , <");
    bool is_assignment = sign != NO_TOKEN && assignment_target(tokens, sign) == which->start &&
                         !is_declarator(tokens, which->start);
    const char *separator = ";";
    for (size_t comma; is_assignment &&
                       token_is(token_at(tokens, comma = find_in_statement(tokens, first, ", < ?")), ",");) {
        instrument_expression(at, first, comma, loops, separator);
        first = comma + 1;
        separator = ",";
    }
    instrument_expression(at, first, which->end, loops, separator);
    if (token_is(&tokens->items[which->start], "goto"))
        mark_jump_back(at, which->start, loops);
}

/* The statement that a branch or a loop controls gets braces, within which `prologue` comes first. */
static void instrument_controlled(instrumenter *at, size_t first, int loops, const char *prologue)
{
    if (first == NO_TOKEN)
        return;
    statement controlled = statement_at(&at->in->tokens, first);
    edit(at->in, first - 1, EDIT_AFTER, "{ %s", prologue);
    instrument_statement(at, &controlled, loops);
    edit(at->in, controlled.end - 1, EDIT_AFTER, "}");
}

/** A loop's header. Each part ends one token before the next begins, and may be empty. */
typedef struct {
    size_t condition, step, end;
    bool is_over_range;
} loop_header;

static loop_header header_of(const token_list *tokens, const statement *loop)
{
    size_t end = skip_group(tokens, loop->header);
    if (!token_is(&tokens->items[loop->start], "for"))
        return (loop_header){.condition = loop->header + 1, .step = end, .end = end};
    size_t first = find_in_statement(tokens, loop->header + 1, ";");
    size_t second = first == NO_TOKEN ? NO_TOKEN : find_in_statement(tokens, first + 1, ";");
    if (second == NO_TOKEN)
        return (loop_header){.condition = end, .step = end, .end = end, .is_over_range = true};
    return (loop_header){.condition = first + 1, .step = second + 1, .end = end};
}

/* Whether it is like `for (...; i < n; i++)`, with no other way to change `i` or to leave. */
static bool has_fixed_count(const instrumenter *at, const statement *loop, loop_header header)
{
    const token_list *tokens = &at->in->tokens;
    const token *counter = token_at(tokens, header.condition);
    if (has_word(tokens, loop->body, loop->end, "break return goto"))
        return false;
    if (header.is_over_range)
        return true;
    if (counter->kind != TOKEN_WORD || has_word(tokens, header.condition, header.step, "&& ||") ||
        effects_in(at, header.condition, header.end).polls)
        return false;
    bool is_stepped = false;
    for (size_t i = header.step; i < loop->end; i++) {
        const token *each = &tokens->items[i];
        if (!tokens_are_equal(each, counter) ||
            !(token_is_among(each - 1, "++ --") || token_is_among(each + 1, "++ -- = += -= *= /=")))
            continue;
        if (i >= header.end)
            return false;
        is_stepped = true;
    }
    return is_stepped;
}

static bool may_spin(const instrumenter *at, const statement *loop, effects whole)
{
    loop_header header = header_of(&at->in->tokens, loop);
    bool asks_functor =
        at->program->unnamed.polls && effects_in(at, header.condition, header.step).calls_variable;
    return (whole.polls || asks_functor) && !has_fixed_count(at, loop, header);
}

static bool holds_spinning_loop(const instrumenter *at, size_t first, size_t end)
{
    const token_list *tokens = &at->in->tokens;
    for (size_t i = first; i < end; i++) {
        if (tokens->items[i].kind != TOKEN_WORD || !token_is_among(&tokens->items[i], "for while do goto"))
            continue;
        statement loop = statement_at(tokens, i);
        if (loop.kind != STATEMENT_LOOP
                ? effects_in(at, at->function->where.body, i).polls
                : loop.end != NO_TOKEN && may_spin(at, &loop, effects_in(at, i, loop.end)))
            return true;
    }
    return false;
}

/* A condition that declares a variable can have nothing before it. */
static bool declares(const token_list *tokens, size_t first)
{
    size_t sign = find_in_statement(tokens, first, "= {");
    return sign != NO_TOKEN && assignment_target(tokens, sign) != first;
}

static void instrument_loop(instrumenter *at, const statement *loop, effects whole, int loops)
{
    const token_list *tokens = &at->in->tokens;
    loop_header header = header_of(tokens, loop);
    instrument_parts(at, loop->header + 1, header.condition);
    mark_arrival(at, loop->first, effects_in(at, loop->header, header.condition), loops, ";");
    edit(at->in, token_before(at, loop->first), EDIT_AFTER, CALL "begin_loop(ferry_frame_, %d, %" PRIu32 ");",
         loops, next_place(at));
    bool spins = may_spin(at, loop, whole);
    if (spins)
        edit(at->in, token_before(at, loop->first), EDIT_AFTER, CALL "begin_polling();");
    bool may_skip = has_word(tokens, loop->body, loop->end, "continue");
    char prologue[200];
    (void)snprintf(prologue, sizeof prologue, CALL "iterate(ferry_frame_, %d, %d, " ACCESSES ");", loops,
                   spins, may_skip ? whole.trailing : 0);
    instrument_controlled(at, loop->body, loops + 1, prologue);
    if (header.step < header.end)
        instrument_expression(at, header.step, header.end - 1, loops + 1, ",");
    if (header.condition < header.step && !declares(tokens, header.condition))
        instrument_expression(at, header.condition, header.step - 1, loops + 1, ",");
}

static void instrument_block(instrumenter *at, size_t brace, int loops)
{
    const token_list *tokens = &at->in->tokens;
    for (statement each = statement_at(tokens, brace + 1); each.end <= tokens->items[brace].partner;
         each = statement_at(tokens, each.end))
        instrument_statement(at, &each, loops);
}

static void instrument_by_kind(instrumenter *at, const statement *which, effects whole, int loops)
{
    const token_list *tokens = &at->in->tokens;
    bool hands_on = which->kind == STATEMENT_LOOP && whole.has_conflict &&
                    !uses_only_own_elements(at->program, at->function, which->start, which->end);
    if (which->kind == STATEMENT_SIMPLE) {
        instrument_simple(at, which, loops);
    } else if (which->kind == STATEMENT_BLOCK) {
        instrument_block(at, which->start, loops);
    } else if (which->kind == STATEMENT_LABEL) {
        statement labelled = statement_at(tokens, which->body);
        instrument_statement(at, &labelled, loops);
    } else if (which->kind == STATEMENT_BRANCH) {
        mark_arrival(at, which->first, effects_in(at, which->header, which->body), loops, ";");
        instrument_parts(at, which->header + 1, which->body - 1);
        instrument_controlled(at, which->body, loops, "");
        instrument_controlled(at, which->otherwise, loops, "");
    } else if (loops < MAX_LOOPS &&
               (hands_on || whole.may_stop || holds_spinning_loop(at, which->start, which->end))) {
        instrument_loop(at, which, whole, loops);
    } else { /* no lane stops inside, so the loop keeps its speed */
        mark_arrival(at, which->first, whole, loops, ";");
    }
}

/* After a branch or a loop. Each lane has run a branch's condition, and the start of a `for`. */
static access_set accesses_passed(const instrumenter *at, const statement *which, effects whole)
{
    const token_list *tokens = &at->in->tokens;
    size_t run_by_all = which->body;
    if (which->kind == STATEMENT_LOOP && token_is(&tokens->items[which->start], "for"))
        run_by_all = header_of(tokens, which).condition;
    else if (which->kind == STATEMENT_LOOP || !whole.trailing)
        return whole.trailing;
    return whole.trailing & (accesses_to_note(at->program, at->function, which->start, run_by_all) |
                             effects_in(at, run_by_all, which->end).trailing);
}

static void instrument_statement(instrumenter *at, const statement *which, int loops)
{
    const token_list *tokens = &at->in->tokens;
    effects whole = effects_in(at, which->start, which->end);
    if (at->depth == MAX_NESTING ||
        !(whole.own || whole.may_stop || has_word(tokens, which->start, which->end, "goto") ||
          holds_spinning_loop(at, which->start, which->end)))
        return;
    at->depth++;
    instrument_by_kind(at, which, whole, loops);
    at->depth--;
    if (which->kind == STATEMENT_SIMPLE && !token_is(&tokens->items[which->start], "return"))
        mark_passing(at, which->end - 1,
                     accesses_to_note(at->program, at->function, which->start, which->end));
    else if (which->kind == STATEMENT_BRANCH || which->kind == STATEMENT_LOOP)
        mark_passing(at, which->end - 1, accesses_passed(at, which, whole));
}

/* What a function notes as it returns: the accesses of its last `return`, or all if lanes may skip some. */
static access_set accesses_at_return(const instrumenter *at, size_t brace, effects whole)
{
    const token_list *tokens = &at->in->tokens;
    size_t close = tokens->items[brace].partner;
    statement last = statement_at(tokens, brace + 1);
    while (last.end < close)
        last = statement_at(tokens, last.end);
    bool ends_with_return = last.end == close && token_is(&tokens->items[last.start], "return");
    if (last.end != close || has_word(tokens, brace, ends_with_return ? last.start : close, "return goto"))
        return whole.trailing;
    return ends_with_return ? whole.trailing & accesses_to_note(at->program, at->function, last.start, close)
                            : 0;
}

/* At least as deep as the loops nest, up to MAX_LOOPS. */
static int loop_depth(const token_list *tokens, size_t first, size_t end)
{
    size_t ends[MAX_LOOPS];
    int depth = 0, deepest = 0;
    for (size_t i = first; i < end && deepest < MAX_LOOPS; i++) {
        if (tokens->items[i].kind != TOKEN_WORD || !token_is_among(&tokens->items[i], "for while do"))
            continue;
        while (depth > 0 && ends[depth - 1] <= i)
            depth--;
        ends[depth++] = statement_at(tokens, i).end;
        if (depth > deepest)
            deepest = depth;
    }
    return deepest;
}

static void instrument_body(instrumenter *at, size_t brace)
{
    const token_list *tokens = &at->in->tokens;
    size_t end = tokens->items[brace].partner;
    effects whole = effects_in(at, brace, end);
    bool may_poll = whole.polls || (whole.calls_variable && at->program->unnamed.polls);
    if (!(whole.own || whole.may_stop || (may_poll && holds_spinning_loop(at, brace, end))) ||
        (brace == at->function->where.body && must_stay_one_statement(tokens, at->function)))
        return;
    int loops = loop_depth(tokens, brace, end);
    edit(at->in, brace, EDIT_AFTER,
         "ferry_cuda_position_ ferry_links_[%d] = {}; "
         "::ferry_cuda_::frame<%d> ferry_frame_ __attribute__((cleanup(ferry_cuda_leave_))) = {}; " CALL
         "enter(ferry_frame_, ferry_links_, " ACCESSES ");",
         loops + 1, loops, accesses_at_return(at, brace, whole));
    instrument_block(at, brace, 0);
}

void rewrite_lockstep(rewriter *in)
{
    SCOPED(device_program_free) device_program program;
    in->failed |= !device_program_read(&program, &in->tokens, in->is_relocatable);
    instrumenter at = {.in = in, .program = &program};
    for (size_t i = 0; !in->failed && i < program.functions.count; i++) {
        at.function = &program.functions.items[i];
        instrument_body(&at, at.function->where.body);
    }
}
