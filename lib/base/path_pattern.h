/* The names of a process's output files: patterns in which %p is the process id and %r the MPI rank. */
#ifndef BASE_PATH_PATTERN_H
#define BASE_PATH_PATTERN_H

#include "base/text.h"

/** Replace %p, %r and %% in a path. In a job of several ranks, one without %p or %r gets the rank before its
 *  extension, unless it is a device. */
ferry_status path_expand(text *out, const char *pattern);

/** The same for a folder, as an absolute path. A rank gets a folder inside it, and `*is_inside` then says so.
 */
ferry_status folder_expand(text *out, bool *is_inside, const char *pattern);

/** Refuse any other %letter, such as Slurm's %j, which Ferry would not replace. */
ferry_status pattern_check(const char *pattern);

/** Put a number before the extension: run.json becomes run.1234.json. */
void path_add_number(text *path, int64_t number);

/** Whether a pattern has %p or %r, for the letter 'p' or 'r'. */
bool pattern_has(const char *pattern, char letter);

/** Add `pattern` as an absolute path, so that it names the same file after a chdir. */
void pattern_add_absolute(text *out, const char *pattern);

#endif
