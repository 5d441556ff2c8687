/* Checking a port: one run dumps named arrays at each step, and a later one, on any backend, compares with
 * them. */
#ifndef FERRY_DUMP_H
#define FERRY_DUMP_H

#include <ferry/array.h>

/** Do nothing, unless dumping or comparing is on. Then download the array's live rows, which no guard,
 * counter or budget sees, and write them as FOLDER/name.step.npy, or compare them with that file.
 * FERRY_ERR_MISMATCH names the first and the worst element that differ; the run's first mismatch is also
 * printed. A name has up to 64 bytes, and a step is not negative. Within a step, a name belongs to one
 * thread of one process. */
#define ferry_dump(...) ferry_dump_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_dump_at(ferry_site site, const char *name, int64_t step,
                                     const ferry_array *array);

/** Floats agree if |value - dumped| <= atol + rtol |dumped|, or both are NaN. Integers must be equal. */
typedef struct {
    size_t size;         /**< sizeof(ferry_dump_options) */
    const char *dump;    /**< the folder to write to, or NULL; %p and %r as in ferry_profile_save */
    const char *compare; /**< the folder to compare with, or NULL */
    double rtol, atol;
} ferry_dump_options;

/** Replace the settings --dump, --compare, --rtol and --atol. NULL turns both off. The program then judges
 * each ferry_dump's status itself. An earlier run's files stay in the folder, but take no part in a
 * comparison. */
FERRY_API ferry_status ferry_configure_dumps(const ferry_dump_options *options);

#endif
