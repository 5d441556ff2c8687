/* Remarks that any layer leaves for the report: what went wrong in a run, or could not be seen. */
#ifndef BASE_NOTES_H
#define BASE_NOTES_H

#include "base/lock.h"
#include "base/text.h"

/** Guards the notes. */
extern mutex notes_lock;

/** Add a sentence, unless it is there already. Past the first hundred, they are only counted. */
void note_add(const char *format, ...) __attribute__((format(printf, 1, 2)));

/** Add them to `out`, a line each, escaped for a terminal. */
void describe_notes(text *out);

#endif
