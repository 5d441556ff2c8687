/* Whether any rank of a job used a device. Each rank has a verdict of its own, and one that leaves the
 * devices to the others passes. A job in which all those on one machine do so must not. */
#ifndef PROFILE_CHECK_JOB_VOTE_H
#define PROFILE_CHECK_JOB_VOTE_H

#include <stdbool.h>

/** Vote on whether a device was used: say whether this rank used a device. False for the last rank on this
 * machine to say so, if none did, and always if the launcher does not say how many are here. No rank waits
 * for another. */
bool job_vote_device_used(const char *check, bool used_device);

#endif
