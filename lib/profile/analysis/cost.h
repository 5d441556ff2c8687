/* What a row of transfers costs: the time that the run would save without it. */
#ifndef PROFILE_ANALYSIS_COST_H
#define PROFILE_ANALYSIS_COST_H

#include "profile/ledger/entry.h"

/** The model in words, for reports. */
#define COST_MODEL_TEXT "10 us a call, and 25 GB/s (pageable memory 10, managed 5)"

/** Whether the row's cost was measured. If not, it comes from the model. */
bool cost_is_measured(const ledger_snapshot *of, const ledger_entry *row);

/** In a merged profile, the sum over the ranks. */
uint64_t cost_ns(const ledger_snapshot *of, const ledger_entry *row);

/** The rows' indices, the most costly first. The caller frees them. NULL when out of memory. */
size_t *transfer_rows_by_cost(const ledger_snapshot *of);

#endif
