/* Finding where a C++ declaration ends, and what it declares, from its tokens alone. There are no types here,
 * so this is a good guess, and the compiler has the last word. */
#ifndef REWRITE_DECLARATION_H
#define REWRITE_DECLARATION_H

#include "rewrite/tokens.h"

#define NO_TOKEN SIZE_MAX

/** CUDA's words for where a function runs or a variable lives. */
typedef enum {
    SPACE_HOST = 1,
    SPACE_DEVICE = 2,
    SPACE_GLOBAL = 4,
    SPACE_CONSTANT = 8,
    SPACE_SHARED = 16,
    SPACE_MANAGED = 32,
} cuda_space;

/** The space that the token names, or 0. */
unsigned space_of(const token *word);

/** Its members are indices of tokens, or NO_TOKEN. */
typedef struct {
    enum { DECLARES_OTHER, DECLARES_FUNCTION, DECLARES_CLASS, DECLARES_NAMESPACE } kind;
    size_t first, end;
    size_t name;
    size_t parameters; /* the opening parenthesis */
    size_t body;       /* the opening brace */
    unsigned spaces;
} declaration;

/** The declaration that begins at `first` and ends by `limit`. It has at least one token. */
declaration declaration_at(const token_list *tokens, size_t first, size_t limit);

/** The function or lambda that has the word __host__, __device__ or __global__ at `word`. */
declaration function_marked_at(const token_list *tokens, size_t word);

/** Whether the word for a space at this index marks a lambda. */
bool marks_lambda(const token_list *tokens, size_t word);

/** The first token of the declaration in whose head `word` stands. */
size_t declaration_start(const token_list *tokens, size_t word);

/** One of a list of parameters, or of the variables of a declaration. */
typedef struct {
    size_t name; /* or if it has none, the token before which one would stand */
    size_t end;  /* the comma after it, or the limit */
    bool is_named, is_reference;
} declarator;

/** `has_type` says that its type came before `first`, as for the second variable of a declaration. */
declarator declarator_at(const token_list *tokens, size_t first, size_t limit, bool has_type);

typedef LIST(declaration) declaration_list;

/** The first of `earlier` that spells its name and its parameters' types as this function does, or NULL. */
const declaration *find_declaration_of(const token_list *tokens, const declaration *function,
                                       const declaration_list *earlier);

/** Whether one of these spellings is in the declaration, before its body and outside brackets. */
bool declaration_has(const token_list *tokens, const declaration *which, const char *spellings);

/** The index past the `>` that closes the `<` at `open`, or past `open` if that is a comparison. */
size_t skip_angles(const token_list *tokens, size_t open, size_t limit);

/** The index of the next of these spellings outside brackets, from `first` on. NO_TOKEN if a `;` or a closing
 * bracket comes before. */
size_t find_in_statement(const token_list *tokens, size_t first, const char *spellings);

/** The first token of the name or postfix expression that ends before `end`, such as `::ns::k<T>` or
 * `(*table[i])`. */
size_t find_postfix_start(const token_list *tokens, size_t end);

/** The index past a token, or past the brackets that it opens. */
static inline size_t skip_group(const token_list *tokens, size_t index)
{
    size_t partner = token_at(tokens, index)->partner;
    return (partner > index ? partner : index) + 1;
}

#endif
