/* The forms in which `ferry report` gives a profile, beside text. */
#ifndef TOOLS_VIEWS_H
#define TOOLS_VIEWS_H

#include "profile/report/report.h"

/** One table: PART_TREE, PART_FLAT, PART_KERNELS, PART_TRANSFERS or PART_FINDINGS. */
void report_csv(text *out, const profile_snapshot *shown, const profile_snapshot *whole,
                const report_style *style);

void report_html(text *out, const profile_snapshot *shown, const profile_snapshot *whole, const char *title);

/** Whether `part` is NULL, or in a name on the path or in the site. */
bool has_part(const region_path *path, const ferry_site *site, const char *part);

/** Copy the rows that contain `part`, have one of `tags` and lie above `depth`, with the regions around them.
 */
ferry_status profile_filter(profile_snapshot *out, const profile_snapshot *whole, const char *part,
                            const char *tags, int depth);

#endif
