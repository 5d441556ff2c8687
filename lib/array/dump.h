/* What start-up and exit need to know of --dump and --compare. */
#ifndef ARRAY_DUMP_H
#define ARRAY_DUMP_H

#include "base/lock.h"
#include "base/text.h"

/** Guards the dumps' folders, tolerances and counts, and is held while a file is written or compared. */
extern mutex dump_lock;

/** Read the settings. */
ferry_status dumps_start(void);

/** Add a line on what was compared or dumped, if either was asked for. */
void describe_dumps(text *out);

#endif
