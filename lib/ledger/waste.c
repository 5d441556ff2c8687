/* --find-waste: remembering the hashes of recent copies, to report repeated uploads, round trips and tiny
 * copies. */
#include "ledger/waste.h"

#include "base/clock.h"
#include "ledger/state.h"

#include <inttypes.h>
#include <stdlib.h>

#ifdef HAVE_XXHASH
#define XXH_INLINE_ALL
#include <xxhash.h>
#endif

enum { RECENT_COPIES = 1 << 14, TINY_BYTES = 1024, MANY_COPIES = 100 };

/* The rows of `found` keep this in their `reason` field. */
typedef enum { REPEATED_UPLOAD, ROUND_TRIP, TINY_COPIES } waste_kind;

bool finds_waste;

/* By hash. A newer copy takes an older one's place, so memory is fixed, at the cost of a missed finding. */
static struct {
    examined_copy copy;
    const ferry_site *site;
    ferry_kinds kind;
} recent[RECENT_COPIES];

static tally found;
static uint64_t copies, examined; /* between host and device; those for a solver or MPI are not the user's */

ferry_status waste_start(void)
{
#ifdef HAVE_XXHASH
    finds_waste = true;
    return FERRY_OK;
#else
    return FAIL(FERRY_ERR_UNAVAILABLE, "Ferry was built without xxHash (libxxhash-dev)");
#endif
}

content_hash hash_contents(const void *data, size_t bytes)
{
#ifdef HAVE_XXHASH
    XXH128_hash_t hash = XXH3_128bits(data, bytes);
    return (content_hash){.low = hash.low64, .high = hash.high64};
#else
    (void)data, (void)bytes;
    abort(); /* finds_waste is never set */
#endif
}

static bool is_recent(content_hash contents)
{
    content_hash known = recent[contents.low % RECENT_COPIES].copy.contents;
    return known.low == contents.low && known.high == contents.high;
}

bool waste_has_seen(content_hash contents)
{
    LOCKED(&ledger_lock);
    return is_recent(contents);
}

static void add_finding(waste_kind what, const ledger_entry *entry)
{
    ledger_entry row = {.site = entry->site,
                        .kind = entry->kind,
                        .reason = what,
                        .count = 1,
                        .bytes = entry->bytes,
                        .waited = entry->waited};
    (void)tally_add(&found, &row);
}

void waste_count(const ledger_entry *entry)
{
    copies += (entry->kind & (FERRY_TO_DEVICE | FERRY_TO_HOST)) &&
              (entry->reason & (FERRY_REASON_USER | FERRY_REASON_FOREIGN));
}

void waste_examine(const ledger_entry *entry, const examined_copy *copy)
{
    LOCKED(&ledger_lock);
    examined += copy->host != NULL;
    __typeof__(&recent[0]) earlier = &recent[copy->contents.low % RECENT_COPIES];
    if (entry->kind == FERRY_TO_DEVICE && is_recent(copy->contents)) {
        /* An upload that restores an array which a kernel has changed is no waste, and matches no case here.
         */
        bool passed_on = earlier->copy.host == copy->host && copy->device && earlier->copy.device &&
                         (copy->fills_new_memory || earlier->copy.device != copy->device);
        if (earlier->kind == FERRY_TO_HOST && (copy->changed_nothing || passed_on))
            add_finding(ROUND_TRIP, entry);
        else if (copy->changed_nothing || (copy->fills_new_memory && earlier->site == entry->site))
            add_finding(REPEATED_UPLOAD, entry);
    }
    earlier->copy = *copy;
    earlier->site = entry->site;
    earlier->kind = entry->kind;
    if (entry->bytes <= TINY_BYTES)
        add_finding(TINY_COPIES, entry);
}

static int longest_first(const void *left, const void *right)
{
    const ledger_entry *a = left, *b = right;
    return (a->waited < b->waited) - (a->waited > b->waited);
}

static void describe_finding(text *out, const ledger_entry *row)
{
    double ns = (double)row->waited;
    text_add(out, "  ");
    text_add_terminal(out, row->site->file);
    text_add(out, ":%d: %" PRIu64 " %s%s ", row->site->line, row->count,
             row->kind == FERRY_TO_HOST ? "download" : "upload", plural(row->count));
    if (row->reason == TINY_COPIES) {
        text_add(out, "of %s on average\n    One copy of all %s would save up to %s.\n",
                 label_bytes(row->bytes / row->count).string, label_bytes(row->bytes).string,
                 label_duration((uint64_t)(ns - ns / (double)row->count)).string);
        return;
    }
    text_add(out, "%s\n    Keeping them on the device would save %s and %s.\n",
             row->reason == ROUND_TRIP ? "of bytes that had been downloaded, unchanged"
                                       : "of the same bytes as before",
             label_bytes(row->bytes).string, label_duration((uint64_t)ns).string);
}

void describe_waste(text *out)
{
    bool on_device = ledger_saw_device();
    LOCKED(&ledger_lock);
    transfer_rows rows = {0};
    out->failed |= tally_sorted(&rows, &found, clock_tick_ns()) != FERRY_OK;
    if (rows.count > 0)
        qsort(rows.items, rows.count, sizeof *rows.items, longest_first);
    size_t shown = 0;
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.items[i].reason == TINY_COPIES && rows.items[i].count < MANY_COPIES)
            continue;
        text_add(out, "%s", shown++ ? "" : "\nWasted copies, with their times on this device:\n");
        describe_finding(out, &rows.items[i]);
    }
    if (copies > examined)
        text_add(out,
                 "%s%" PRIu64 " of %" PRIu64
                 " copies were not examined: they bypassed Ferry, ran in a graph, or were\n"
                 "asynchronous on a GPU. Compile with -include ferry/cuda_compat.h, and run on sim without "
                 "graphs.\n",
                 shown ? "" : "\nWasted copies: Ferry could not tell.\n", copies - examined, copies);
    else if (!shown)
        text_add(out, on_device
                          ? "\nWasted copies: none found.\n"
                          : "\nWasted copies: the host backend has none. FERRY_BACKEND=sim shows them.\n");
    free(rows.items);
}

void waste_after_fork(void)
{
    tally_free(&found);
    copies = examined = 0;
}
