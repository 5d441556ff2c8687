/* --find-waste: remembering the hashes of recent copies, to report repeated uploads, round trips and tiny
 * copies. */
#include "profile/analysis/waste.h"

#include "profile/ledger/state.h"

#include <inttypes.h>
#include <stdlib.h>

#ifdef HAVE_XXHASH
#define XXH_INLINE_ALL
#include <xxhash.h>
#endif

enum { RECENT_COPIES = 1 << 14, TINY_BYTES = 1024, MANY_COPIES = 100 };

bool finds_waste;

/* By hash. A newer copy takes an older one's place, so memory is fixed, at the cost of a missed finding. */
static struct {
    examined_copy copy;
    const ferry_site *site;
    ferry_kinds kind;
} recent[RECENT_COPIES];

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

static bool is_examined(const ledger_entry *entry)
{
    return (entry->kind & (FERRY_TO_DEVICE | FERRY_TO_HOST)) &&
           (entry->reason & (FERRY_REASON_USER | FERRY_REASON_FOREIGN));
}

void waste_count(const ledger_entry *entry)
{
    copies += is_examined(entry);
}

void waste_examine(ledger_entry *entry, const examined_copy *copy)
{
    LOCKED(&ledger_lock);
    examined += copy->host != NULL;
    __typeof__(&recent[0]) earlier = &recent[copy->contents.low % RECENT_COPIES];
    if (entry->kind == FERRY_TO_DEVICE && is_recent(copy->contents)) {
        /* An upload that restores an array which a kernel has changed is no waste, and matches no case here.
         */
        bool passed_on = earlier->copy.host == copy->host && copy->device && earlier->copy.device &&
                         (copy->fills_new_memory || earlier->copy.device != copy->device);
        bool is_new_memory =
            copy->fills_new_memory || (copy->is_foreign && earlier->copy.device != copy->device);
        if (earlier->kind == FERRY_TO_HOST && (copy->changed_nothing || passed_on))
            entry->facts.returned = 1;
        else if (copy->changed_nothing || (is_new_memory && earlier->site == entry->site))
            entry->facts.repeated = 1;
    }
    earlier->copy = *copy;
    earlier->site = entry->site;
    earlier->kind = entry->kind;
}

static void begin_line(text *out, size_t *shown, const ledger_entry *line, uint64_t count)
{
    text_add(out, "%s  ", (*shown)++ ? "" : "\nWasted copies:\n");
    text_add_terminal(out, label_site(line->site).string);
    text_add(out, ": %" PRIu64 " %s%s ", count, line->kind == FERRY_TO_HOST ? "download" : "upload",
             plural(count));
}

static void describe_line(text *out, size_t *shown, const ledger_entry *line)
{
    const uint64_t wasted[] = {line->facts.repeated, line->facts.returned};
    for (size_t i = 0; i < COUNT_OF(wasted); i++)
        if (wasted[i] > 0) {
            begin_line(out, shown, line, wasted[i]);
            text_add(out, "%s (%s)\n",
                     i ? "of bytes that had been downloaded, unchanged" : "of the same bytes as before",
                     label_bytes(line->bytes / line->count * wasted[i]).string);
        }
    if (is_examined(line) && line->count >= MANY_COPIES && line->bytes / line->count <= TINY_BYTES &&
        !wasted[0] && !wasted[1]) {
        begin_line(out, shown, line, line->count);
        text_add(out, "of %s on average\n", label_bytes(line->bytes / line->count).string);
    }
}

void describe_waste(text *out, const transfer_rows *rows)
{
    bool on_device = ledger_saw_device();
    size_t shown = 0;
    SCOPED(tally_free) tally lines = {0};
    for (const ledger_entry *row = rows->items; row < LIST_END(rows); row++)
        out->failed |= !tally_add(&lines, &(ledger_entry){.site = row->site,
                                                          .kind = row->kind,
                                                          .reason = row->reason,
                                                          .count = row->count,
                                                          .bytes = row->bytes,
                                                          .facts = row->facts});
    for (size_t i = 0; i < lines.rows.count; i++)
        describe_line(out, &shown, lines.rows.items[i]);
    LOCKED(&ledger_lock);
    if (copies > examined)
        text_add(out,
                 "%s%" PRIu64 " of %" PRIu64
                 " copies were not examined: they ran in a graph, were not one run of bytes, or were\n"
                 "asynchronous on a GPU. A run on sim, built by ferry-nvcc, examines the last kind too.\n",
                 shown ? "" : "\nWasted copies: Ferry could not tell.\n", copies - examined, copies);
    else if (!shown)
        text_add(out, on_device
                          ? "\nWasted copies: none found.\n"
                          : "\nWasted copies: the host backend has none. FERRY_BACKEND=sim shows them.\n");
}

void waste_after_fork(void)
{
    copies = examined = 0;
}
