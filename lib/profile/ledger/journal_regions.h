/* A process's call trees in a journal. The nodes themselves lie there, so a region's begin and end cost no
 * more than elsewhere, and another process can read them however this one ends. */
#ifndef PROFILE_LEDGER_JOURNAL_REGIONS_H
#define PROFILE_LEDGER_JOURNAL_REGIONS_H

#include "profile/ledger/journal.h"
#include "profile/region/call_tree.h"

typedef struct {
    record_head head;
    record_id owner, parent; /* the records of its process, and of the node around it or 0 */
    bool is_built_in;
    bool is_inherited; /* its first call was open at the fork, and so is the parent process's */
    int line;
    tree_node node;
    region_path figures; /* the mirror of its path */
    node_totals at_reset;
    /* For the process that adopts it. */
    uint64_t inside_ticks;
    const region_path *adopted_path;
    char strings[]; /* the region's name, tag, file and function */
} node_record;

/** A node for tree_node_source, or NULL if there is no room. */
tree_node *journal_add_region(journal *shared, record_id owner, const region_path *path,
                              const tree_node *parent, bool is_inherited);

/* An open call counts until `end`, in ticks. If that is unknown, and 0, it lasted as long as those inside it.
 */

/** Restart the figures from zero. */
void journal_reset_region(node_record *record, uint64_t end, bool is_running);

/** Add the figures to this process's, as those of another thread. Pass the newest records first. */
ferry_status journal_adopt_region(const journal *shared, node_record *record, uint64_t end);

#endif
