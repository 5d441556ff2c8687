/* Reading saved profiles into snapshots. Their paths are kept in `table`, which must outlive them. */
#ifndef TOOLS_READ_H
#define TOOLS_READ_H

#include "profile/region/saved_paths.h"
#include "profile/report/report.h"
#include "same_job.h"

/** Read the profiles of one job, a rank each, and add them up. Only one is in memory at a time. Those of
 * another job are refused, unless `is_forced`. */
ferry_status profiles_read(profile_snapshot *out, saved_paths *table, char *const *paths, int count,
                           bool is_forced);

/** The same for one profile, or with %r for a whole job. */
ferry_status profiles_read_job(profile_snapshot *out, saved_paths *table, char *pattern, bool is_forced);

/** One profile, in json_read.c. Its rows are in the file's order, and `out` is freed by the caller. */
ferry_status profile_parse(profile_snapshot *out, saved_paths *table, const char *path);

#endif
