/* The program's source files, as far as they can be found. */
#ifndef PROFILE_LOOPS_SOURCE_FILES_H
#define PROFILE_LOOPS_SOURCE_FILES_H

#include "base/hash_map.h"
#include "profile/ledger/journal.h"

typedef struct {
    uint32_t hash; /* of its text, without blanks; 0 for an empty line */
    uint16_t indent;
    enum {
        OPENS_NOTHING_ITSELF, /* it is empty, a comment, a directive, or only a brace */
        OPENS_LOOP,
        OPENS_CONDITION,
        OPENS_OTHER,
    } opens;
} source_line;

typedef struct {
    const char *name; /* as a site has it */
    const char *path; /* interned and absolute; NULL if the file was not found */
    LIST(source_line) lines;
} source_file;

typedef struct {
    const journal *history; /* which has the folders in which compilers ran */
    const char *repository; /* once it has been looked for */
    HASH_MAP(source_file) files;
} source_files;

void source_files_free(source_files *sources);

/** NULL when out of memory. */
const source_file *source_file_named(source_files *sources, const char *name);

/** The user's repository is CI's workspace, or else the git checkout around the working folder, or else that
 * folder. */
bool is_in_repository(source_files *sources, const ferry_site *site);

/** The site with its file's path from the top of the repository, or else with its absolute one if that is
 * known. */
const ferry_site *site_for_user(source_files *sources, const ferry_site *site);

#endif
