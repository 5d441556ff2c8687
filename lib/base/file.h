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

/** Add the folder that `path` is in, with its slash. */
void path_add_folder(text *out, const char *path);

/** Put into an empty text the name at the end of a path's symbolic links, where there may be no file yet. */
void path_follow_links(text *out, const char *path);

/** The descriptor of this process that a path such as /dev/stdout leads to, or -1. */
int path_descriptor(const char *path);

/** Whether both paths lead to one file, or will once it exists. */
bool file_is_same(const char *a, const char *b);

/** Whether a path names a pipe, a device or an open descriptor, which can be appended to but not replaced. */
bool file_is_stream(const char *path);

/** Open a stream for writing. Returns a descriptor, or -1 with errno set. */
int stream_open(const char *path);

/** TMPDIR, or else /tmp. */
const char *temporary_folder(void);

/** Create a folder and those above it, with these permissions. */
ferry_status folder_create(const char *path, unsigned mode);

/** Add the working folder and a slash if `path` is relative, so that it still holds after a chdir. */
void text_add_folder_of(text *out, const char *path);

/* In file_replace.c. A user's outputs go through base/output.h, which also checks what is replaced. */

/** Replace a file in one step, so that a crash, a signal or a full disk leaves the old one and nothing else.
 * It keeps the permissions, follows symbolic links, and refuses a read-only file. A stream is appended to. */
ferry_status file_replace(const char *path, const text *contents) PRIVATE_EXPORT(file_replace);

/** The same for contents that are too large for memory. */
typedef ferry_status file_writer(FILE *to, const void *data);
ferry_status file_replace_with(const char *path, file_writer *writer, const void *data);

/** Fail as file_replace would fail to begin. It changes no file. */
ferry_status file_check_writable(const char *path) PRIVATE_EXPORT(file_check_writable);

#endif
