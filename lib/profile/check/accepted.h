/* The hazards that a budget accepts, by its lines `accept KIND PLACE [PLACE]`. */
#ifndef PROFILE_CHECK_ACCEPTED_H
#define PROFILE_CHECK_ACCEPTED_H

#include "base/line_reader.h"
#include "base/text.h"
#include "profile/ledger/program_error.h"

typedef struct {
    program_error_kind kind;
    const char *places[2]; /* interned patterns for FILE:LINE or FILE:FUNCTION; the second may be NULL */
} accepted_hazard;

typedef LIST(accepted_hazard) accepted_hazards;

/** Read what follows the word `accept`. */
ferry_status accepted_read(accepted_hazards *to, char *line, const line_reader *file);

/** Take the errors that are accepted out of the list, and return their number. */
size_t accepted_remove(program_errors *errors, const accepted_hazards *accepted);

/** Add the line of a verdict that says how to accept this error, if it is a hazard. */
void accepted_suggest(text *out, const program_error *error);

#endif
