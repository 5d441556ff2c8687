/* A folder of dumps, and its index, which tells the files of the latest run from those that were there
 * before. */
#ifndef BASE_DUMP_FOLDER_H
#define BASE_DUMP_FOLDER_H

#include "base/hash_map.h"
#include "base/text.h"

#include <sys/types.h>

#define DUMP_INDEX_NAME ".ferry-dump"

typedef struct {
    bool is_earlier;      /* it was there before the latest run */
    uint64_t modified_ns; /* when that run had written it */
    char name[];
} dump_file;

/** All zero but for `path` is one that has not been read. */
typedef struct {
    text path;
    text run, job; /* lines of the index; empty if there is none */
    HASH_MAP(dump_file) files;
    off_t read_bytes; /* of the index */
} dump_folder;

void dump_folder_free(dump_folder *folder);
const dump_file *dump_folder_find(const dump_folder *folder, const char *name);

/** Create the folder, and refuse it if dumps cannot be written there. */
ferry_status dump_folder_prepare(const char *path);

/** For a comparison: read the index, and add the files that it does not know, such as a user's own. A folder
 * that does not exist is empty. */
ferry_status dump_folder_read(dump_folder *folder);

/** Refuse a rank's folder that is of a job of another size, or that is older than the folder `around` it.
 * Both have been read, and `around` may be NULL. */
ferry_status dump_folder_check_job(const dump_folder *folder, const dump_folder *around);

typedef struct {
    const char *run;      /* the same in all processes that share the folder */
    bool removes_earlier; /* the files that the previous run wrote, unless they were changed since */
    bool may_start_again; /* a file that the run has written already then begins a new run */
} dump_session;

/** Make the folder the session's, unless it is already. */
ferry_status dump_folder_claim(dump_folder *folder, const dump_session *session);

/** Claim the folder, have `writer` write the file of this name, and add it to the index. */
typedef ferry_status dump_writer(const char *path, const void *data);
ferry_status dump_folder_add(dump_folder *folder, const dump_session *session, const char *name,
                             dump_writer *writer, const void *data);

#endif
