/* The dumps' part in start-up and exit. */
#ifndef DIAGNOSE_DUMP_H
#define DIAGNOSE_DUMP_H

#include "base/lock.h"
#include "base/text.h"

/** Held while a file is written or compared; only site_lock is taken under it. */
extern mutex dump_lock;

/** Whether --dump or --compare was asked for and failed, whatever the program did with the status. */
bool dumps_have_failed(void);

/** Read the settings. */
ferry_status dumps_start(void);

/** Add a line on what was compared or dumped, if either was asked for. */
void describe_dumps(text *out);

#endif
