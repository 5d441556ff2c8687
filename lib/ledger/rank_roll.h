/* Whether any rank of a job used a device. Each rank has a verdict of its own, and one that leaves the
 * devices to the others passes. A job in which they all do so must not. */
#ifndef LEDGER_RANK_ROLL_H
#define LEDGER_RANK_ROLL_H

#include <stdbool.h>

/** Say whether this rank used a device. False for the last rank to say so, if none did. No rank waits for
 * another. It is always true for a job on several machines, whose ranks share no temporary folder. */
bool rank_roll_sign(const char *check, bool used_device);

#endif
