/* Reporting what the checks find in a kernel. */
#ifndef CHECKS_REPORT_H
#define CHECKS_REPORT_H

#include "checks/checker.h"

/** The program's line for an instruction, or else the launch's. With `is_running`, the instruction is this
 * thread's present one or NULL, so its callers can be searched too. */
const ferry_site *line_of_instruction(const checker *in, const void *instruction, bool is_running);
const ferry_site *line_of_site(const checker *in, access_site *site, bool is_running);

/** Such as "reads". */
const char *verb_of(operation which);

/** Add "thread 5", or "thread (5, 2, 0)" where the shape has more than one dimension. */
void add_index(text *out, const char *noun, uint3 index, uint3 shape);

/** Add "the 1.00 KiB allocated at a.cu:7". */
void add_allocation(text *out, const known_allocation *which);

/** Add ", in thread 5 of block 2", unless the kernel stands for a library's. */
void add_running_thread(text *out, const checker *in);

/** `what` goes on from the line, as in "reads ...". `other` is a second line in the kernel, or NULL. */
void report_hazard(const checker *in, program_error_kind kind, const ferry_site *line,
                   const ferry_site *other, const text *what);

#endif
