/* What the rewriter's steps share: the tokens of one pass, which they edit, and the steps themselves. */
#ifndef REWRITE_EDIT_H
#define REWRITE_EDIT_H

#include "rewrite/declaration.h"
#include "rewrite/rewrite.h"

typedef struct {
    token_list tokens; /* first, so that list_free ends a rewriter */
    bool is_device_pass, is_relocatable, is_for_clang;
    bool flushes_denormals;
    bool failed; /* out of memory */
} rewriter;

/** With -rdc, this marks the symbols that belong to device code, whether a file defines or only uses them. */
#define DEVICE_SYMBOL_MARK "__attribute__((visibility(\"protected\")))"

typedef enum { EDIT_BEFORE, EDIT_REPLACE, EDIT_AFTER } edit_place;

/** Text before a token goes outside what is there already, and so does text after it. */
void edit(rewriter *in, size_t index, edit_place place, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

static inline void erase(rewriter *in, size_t index)
{
    edit(in, index, EDIT_REPLACE, "%s", "");
}

/** Erase these tokens together with the text that earlier steps attached to them. */
void erase_all(rewriter *in, size_t first, size_t end);

/** Add the tokens' spellings as they were read, on one line. */
void add_tokens(text *out, const token_list *tokens, size_t first, size_t end);

/** In kernels.c: the definitions of kernels. */
void rewrite_kernels(rewriter *in);

/** In launches.c: `<<<...>>>`, and the calls that take the address of a kernel or a device variable. */
void rewrite_launches(rewriter *in);

/** In variables.c: __shared__, __device__, __constant__ and __managed__ variables. The device's pass adds
 * those that are not __shared__ to `found`. */
void rewrite_variables(rewriter *in, device_variables *found);

/** In device_functions.c: which pass has which function. The device's pass adds to `device_words`. */
void rewrite_device_functions(rewriter *in, token_list *device_words);

/** In lambdas.c: extended lambdas, if the program asks for their kinds. */
void rewrite_lambdas(rewriter *in);

/** In switches.c: cases that jump past an initialiser. */
void rewrite_switches(rewriter *in);

/** In device_code.c, for the device's pass: what means something else inside a device function. */
void rewrite_device_code(rewriter *in);

/** In lockstep.c, last in the device's pass: where a thread waits for its warp, or lets others run. */
void rewrite_lockstep(rewriter *in);

/** In operators.c, for the device's pass: casts, shifts and negations that are to give a GPU's results. */
void rewrite_operators(rewriter *in);

/** In captures.c: refuse a device lambda that captures other variables in one pass than in the other. */
ferry_status check_captures(const token_list *host, const token_list *device);

/** In device code, for each word: it may be the type of a cast. */
void rewrite_vector_cast(rewriter *in, size_t word);

#endif
