/* Remarks that any layer leaves for the report: what went wrong in a run, or could not be seen. */
#ifndef BASE_NOTES_H
#define BASE_NOTES_H

#include "base/lock.h"
#include "base/text.h"

/** Guards every note_list. */
extern mutex notes_lock;

/** Distinct sentences, escaped for a terminal. Past the first hundred, they are only counted. */
typedef struct {
    text lines;
    size_t count;
} note_list;

/** Whether the sentence was new, and has been kept. */
bool note_list_add(note_list *list, const char *sentence);
void note_list_print(text *out, const note_list *list);

/** Add a sentence to the report's notes. */
void note_add(const char *format, ...) PRIVATE_EXPORT(note_add) __attribute__((format(printf, 1, 2)));

/** Add them to `out`, a line each, escaped for a terminal. */
void describe_notes(text *out);

#endif
