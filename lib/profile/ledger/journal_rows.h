/* Ledger rows in a journal, with their paths and callers written out as text. */
#ifndef PROFILE_LEDGER_JOURNAL_ROWS_H
#define PROFILE_LEDGER_JOURNAL_ROWS_H

#include "profile/ledger/entry.h"
#include "profile/ledger/journal.h"

/** What keeps apart rows that the ledger would add up. */
typedef struct {
    record_id owner; /* the record of the budget's section, or of the forked process */
    uint32_t pools;  /* a bit for each of that section's pools that the transfers may draw on */
} row_group;

typedef struct {
    record_head head;
    row_group group;
    ferry_kinds kind;
    ferry_reasons reason;
    bool may_block, pageable;
    uint64_t count, bytes, waited_ns;
    int depth, frames;
    uint64_t may_wrap;
    int lines[MAX_CALLERS];
    char strings[]; /* the path's names, outermost first; then the file and function of each frame */
} transfer_record;

typedef struct {
    ledger_entry key;
    row_group group;
    transfer_record *record;
} written_row;

/** The rows that this process has written. All zero is empty. */
typedef HASH_MAP(written_row) written_rows;

/** Add an entry to its row. NULL, with MARK_INCOMPLETE, if there is no room. */
transfer_record *journal_add_entry(journal *shared, written_rows *rows, const ledger_entry *entry,
                                   row_group group);

/** A row as an entry, with `waited_ns`. Its path lasts until exit. One thread at a time. */
ferry_status journal_read_entry(ledger_entry *out, const transfer_record *record);

#endif
