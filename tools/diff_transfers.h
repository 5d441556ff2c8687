/* The part of `ferry diff` that compares transfers. */
#ifndef TOOLS_DIFF_TRANSFERS_H
#define TOOLS_DIFF_TRANSFERS_H

#include "base/text.h"
#include "profile/ledger/entry.h"

/** Print the transfers that changed, and add the number that got worse to `*worse`. The rows are reordered.
 */
ferry_status compare_transfers(text *out, size_t *worse, transfer_rows *before, transfer_rows *after);

#endif
