/* The dumps' part in start-up and exit. */
#ifndef LOOP_DUMP_H
#define LOOP_DUMP_H

#include "base/text.h"

/** Read the settings. */
void dumps_start(void);

/** Add a line on what was compared or dumped, if either was asked for. */
void describe_dumps(text *out);

#endif
