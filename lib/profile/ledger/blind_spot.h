/* Blind spots: what Ferry could not see or count in a run. A report lists them and does not call the run
 * clean, and a budget or a guard does not pass. */
#ifndef PROFILE_LEDGER_BLIND_SPOT_H
#define PROFILE_LEDGER_BLIND_SPOT_H

#include "base/text.h"

/** Add a sentence that says what is missing and why, unless it is there already. */
void blind_spot_add(const char *format, ...) PRIVATE_EXPORT(blind_spot_add)
    __attribute__((format(printf, 1, 2)));

/** How often that was called, with new sentences or old. */
uint64_t blind_spot_calls(void) PRIVATE_EXPORT(blind_spot_calls);

/** Add them to `out`, a line each, escaped for a terminal. */
void describe_blind_spots(text *out) PRIVATE_EXPORT(describe_blind_spots);

#endif
