/* Finding the parts of a C++ statement, and the functions inside one, from its tokens alone. */
#ifndef REWRITE_STATEMENT_H
#define REWRITE_STATEMENT_H

#include "rewrite/declaration.h"

/** Statements and scopes that nest deeper are left as they are. */
enum { MAX_NESTING = 300 };

/** Its members are indices of tokens, or NO_TOKEN. */
typedef struct {
    enum { STATEMENT_SIMPLE, STATEMENT_BLOCK, STATEMENT_LABEL, STATEMENT_BRANCH, STATEMENT_LOOP } kind;
    size_t first, end; /* `end` is NO_TOKEN if the statement is not understood */
    size_t start;      /* past its pragmas and attributes */
    size_t header;     /* the opening parenthesis of a branch or loop */
    size_t body;       /* the statement that it controls or labels */
    size_t otherwise;  /* the statement after `else` */
} statement;

statement statement_at(const token_list *tokens, size_t first);

/** If a lambda or a local class's function begins at this index, the opening brace of its body. */
size_t inner_function_at(const token_list *tokens, size_t index);

/** Whether the token can end an operand, so that a `*`, `&`, `[` or `++` after it applies to that. */
bool ends_operand(const token *last);

/** Whether one of these spellings is among the tokens from `first` to before `end`. */
bool has_word(const token_list *tokens, size_t first, size_t end, const char *spellings);

#endif
