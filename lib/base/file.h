/* Reading text files as people save them, and writing files whole or not at all. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/text.h"

/** A text file, open for reading as UTF-8, past any byte-order mark. All zero is a closed one. */
typedef struct {
    FILE *file;
    text converted; /* what `file` reads, if the file is in UTF-16 */
} text_file;

/** Refuses a file of more than `max_bytes`. Close it also after a failure. */
ferry_status text_file_open(text_file *out, const char *path, size_t max_bytes);
void text_file_close(text_file *opened);

/** Add all of a file's bytes, refusing one of more than `max_bytes`. */
ferry_status file_read(text *out, const char *path, size_t max_bytes);

/** Whether both paths lead to one file. */
bool file_is_same(const char *a, const char *b);

/** Whether a path names a pipe, a device or an open descriptor, which can be appended to but not replaced. */
bool file_is_stream(const char *path);

/** TMPDIR, or else /tmp. */
const char *temporary_folder(void);

/** Create a folder and those above it, with these permissions. */
ferry_status folder_create(const char *path, unsigned mode);

/** Add the working folder and a slash if `path` is relative, so that it still holds after a chdir. */
void text_add_folder_of(text *out, const char *path);

/** Write through a temporary file beside `path`, so that a crash or a full disk leaves the old one. */
ferry_status file_replace(const char *path, const text *contents);

#endif
