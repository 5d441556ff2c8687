/* A call path as a budget remembers it: by what survives an edit. That is each function's name, and a
 * fingerprint of the text of its line. It has no files and no line numbers, so moving code changes nothing in
 * a budget. */
#ifndef PROFILE_CHECK_CALL_PATH_H
#define PROFILE_CHECK_CALL_PATH_H

#include "base/call_stack.h"
#include "profile/loops/source_files.h"

enum { CHECKSUM_VALUES = 1 << 20 };

typedef struct {
    const char *function; /* interned, with no blank in it */
    uint16_t text;        /* a hash of the line, or 0 if its file could not be read */
    uint8_t above, below; /* of the lines next to it, which tell equal lines apart */
} path_frame;

typedef struct {
    int count;
    path_frame frames[]; /* outermost first */
} call_path;

/** The caller frees it. NULL when out of memory. */
call_path *call_path_of(const call_stack *stack, source_files *sources);

/** Read and write "main > advance @FINGERPRINT.FINGERPRINT:CHECKSUM". The checksum is CHECKSUM_VALUES if
 * there is none. */
ferry_status call_path_parse(call_path **out, uint32_t *checksum, char *words);
void call_path_print(text *out, const call_path *path, uint32_t checksum);

/** The same for equal paths. */
uint64_t call_path_hash(const call_path *path);

/** Whether they differ at most in the lines next to theirs. */
bool call_paths_read_alike(const call_path *a, const call_path *b);

/** From 0 for paths that share nothing, to 1 for equal ones. */
double call_path_likeness(const call_path *a, const call_path *b);

/** Whether one may be the other after an edit: it has the same functions, or ends in the same text. */
bool call_paths_are_related(const call_path *a, const call_path *b);

#endif
