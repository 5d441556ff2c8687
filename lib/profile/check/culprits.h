/* The call paths that caused an excess, and telling the user of them. */
#ifndef PROFILE_CHECK_CULPRITS_H
#define PROFILE_CHECK_CULPRITS_H

#include "profile/check/blame.h"

typedef struct {
    const comparison *in;
    const path_line *line;
    const path_line *before; /* the budget's line for the same path, if it has one */
    amount extra;
    ferry_kinds kind;       /* of the extra */
    const ferry_site *site; /* to name */
} culprit;

typedef LIST(culprit) culprit_list;

/** Add a sentence for each site, and its suspect unless `suspects` is NULL. It sorts the list. */
ferry_status culprits_describe(text *out, suspect_lines *suspects, culprit_list *all, source_files *sources,
                               const char *prefix);

#endif
