/* What device code does that other threads can notice: it uses shared or volatile memory, asks which lanes
 * are active, or polls. There are no types here, so names stand for variables and functions, and the answers
 * err on the side of more effects. */
#ifndef REWRITE_EFFECTS_H
#define REWRITE_EFFECTS_H

#include "base/hash_map.h"
#include "rewrite/statement.h"

/** A set of accesses has a bit for each variable's loads, one for its stores and one for its sums and
 * atomics. */
typedef uint64_t access_set;

/** The accesses of other lanes whose order with these matters. */
access_set conflicting_accesses(access_set accesses);

typedef struct {
    access_set own;      /* not those of the functions that it calls */
    access_set trailing; /* after its last barrier, with those of the functions that it calls */
    access_set unnoted;  /* those of `trailing` that the functions which it calls do not note as they run */
    bool has_conflict;   /* between two of its own accesses */
    bool may_stop;       /* it calls something in which a lane may wait for the lanes that come with it */
    bool converges;      /* and the result tells which those were, as with __activemask */
    bool polls;          /* it reads a value that another thread may change at any time */
    bool calls_variable; /* a functor, or a pointer to a function */
} effects;

typedef struct name_facts name_facts;

/** Memory that lanes may hand values through. */
typedef struct {
    uint32_t variables; /* a bit for each that it may be; 0 if it is no such memory */
    bool is_volatile, is_pointer, is_array;
} watched_memory;

typedef struct {
    const name_facts *name;
    watched_memory memory;
} watched_name;

/** A function or extended lambda, with the lambdas inside it. */
typedef struct {
    declaration where;
    size_t scope;      /* where the declarations that it can see begin */
    name_facts *name;  /* NULL if calls need not name it: a lambda or an operator */
    name_facts *owner; /* its class, or NULL */
    LIST(watched_name) locals;
} device_function;

typedef struct {
    const token_list *tokens;
    LIST(device_function) functions;
    effects unnamed; /* of all functions that a variable may stand for */
    /* The rest is effects.c's. */
    HASH_MAP(name_facts) names;
    name_facts **name_of; /* each token, or NULL */
    uint8_t *use_of;      /* each token */
    unsigned shared_count;
    bool has_packed_types;
    bool has_grown, failed;
} device_program;

/** Find the device functions, and what each does. False when out of memory. */
bool device_program_read(device_program *program, const token_list *tokens, bool is_relocatable);
void device_program_free(device_program *program);

/** Of the tokens from `first` to before `end`, in that function. */
effects effects_of(const device_program *program, const device_function *function, size_t first, size_t end);

/** The accesses that a thread must note after it has run these tokens: an expression, or a simple statement.
 */
access_set accesses_to_note(const device_program *program, const device_function *function, size_t first,
                            size_t end);

/** In C++11 a constexpr function can have nothing but its `return`, so it gets no more text. */
bool must_stay_one_statement(const token_list *tokens, const device_function *function);

/** If the token is an assignment's sign, the first token of its target. Else NO_TOKEN. */
size_t assignment_target(const token_list *tokens, size_t sign);

typedef struct {
    size_t first, end;
} token_range;

/** What the token changes, if it is an assignment's sign, `++` or `--`. Else it is empty. */
token_range target_of(const token_list *tokens, size_t sign);

/** Whether all watched memory in these tokens is like `array[threadIdx.x]`, which no other lane has. */
bool uses_only_own_elements(const device_program *program, const device_function *function, size_t first,
                            size_t end);

/** For an assignment like `a[threadIdx.x] = f(a[threadIdx.x], a[threadIdx.x + k])`, which uses no other
 * watched memory: the index of the token `k`. Else NO_TOKEN. */
size_t offset_of_loads(const device_program *program, const device_function *function, size_t target,
                       size_t end);

/** Whether the target is watched memory that several lanes may have, and a reference can be bound to it. */
bool may_store_together(const device_program *program, const device_function *function, token_range target);

#endif
