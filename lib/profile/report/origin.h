/* Where a profile or a trace comes from: its job, command, date and machine. */
#ifndef PROFILE_REPORT_ORIGIN_H
#define PROFILE_REPORT_ORIGIN_H

#include "base/job.h"
#include "base/json_writer.h"

/** The strings are escaped for a terminal. What is unknown is empty: files of release 0.1 have none of it. */
typedef struct {
    job_name job;
    char command[1024]; /* with its arguments, quoted as for a shell */
    char started[32];   /* in ISO 8601 */
    char machine[72];
    bool has_other_commands, has_other_machines; /* among the ranks of a merged profile */
} file_origin;

file_origin origin_of_process(void);

/** The calendar time at which Ferry started in this process, in nanoseconds since 1970. */
uint64_t origin_epoch_ns(void);

/** Add what is known as keys of the open object. */
void origin_write(json_writer *json, const file_origin *from);

/** Add the command, the date and the machine in words, without a newline; nothing if they are unknown. */
void origin_print(text *out, const file_origin *from);

#endif
