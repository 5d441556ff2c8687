/* Kernels often copy the padding of a struct or of a row, which is no mistake. So a load counts only if none
 * of its bytes were written, and its instruction does more than copy. To tell, a few of each instruction's
 * values are probed: a copy stores the same bytes within its thread's next stores. Unwritten memory mostly
 * holds zeros, which arithmetic may leave as they are, so values that are written and not zero are probed
 * too.
 *
 * An allocation of which nothing was written has no padding, so every load from it counts. */
#include "checks/unwritten.h"

#include "checks/report.h"

enum { PROBES_OF_EACH_KIND = 4, STORES_PER_PROBE = 16, WIDEST_SEARCHED_STORE = 64 };

static void begin_probe(checker *in, const present_access *load, bool is_unwritten)
{
    access_site *site = load->site;
    if (site->uses_values || site->probe.stores_left ||
        site->probes_made[is_unwritten] == PROBES_OF_EACH_KIND)
        return;
    value_probe probe = {.bytes = min_of(load->range.bytes, sizeof probe.value),
                         .rank = load->rank,
                         .stores_left = STORES_PER_PROBE};
    memcpy(&probe.value, load->range.start, probe.bytes);
    if ((probe.value == 0 && !is_unwritten) || !LIST_ADD(&in->probing, site))
        return;
    site->probe = probe;
    site->probes_made[is_unwritten]++;
    in->has_deferred_work = true;
}

void unwritten_check(checker *in, const present_access *load, bool is_written)
{
    const span *shadow = load->shadow;
    access_site *site = load->site;
    bool is_unwritten =
        !is_written && (shadow->written == WRITTEN_NONE ||
                        (shadow->written == WRITTEN_SOME && !site->unwritten_address &&
                         allocations_written(load->range.start, load->range.bytes) == WRITTEN_NONE));
    if (site->does == ATOMIC_LOAD || !site->instruction)
        site->uses_values = true;
    else if (site->does != BULK_LOAD)
        begin_probe(in, load, is_unwritten);
    if (!is_unwritten)
        return;
    site->reads_new_allocation |= shadow->space == SPACE_GLOBAL &&
                                  shadow->allocation_written == WRITTEN_NONE && !shadow->planes[PLANE_STORES];
    if (site->unwritten_address)
        return;
    site->unwritten_address = load->range.start;
    site->is_in_shared_memory = shadow->space == SPACE_SHARED;
    (void)line_of_site(in, site, true);
}

void unwritten_settle(checker *in, unsigned rank)
{
    size_t kept = 0, searched = min_of(in->latest_store.bytes, WIDEST_SEARCHED_STORE);
    for (access_site **each = in->probing.items; each < LIST_END(&in->probing); each++) {
        value_probe *probe = &(*each)->probe;
        if (in->latest_store_rank == probe->rank && searched > 0 &&
            memmem(in->latest_store.start, searched, &probe->value, probe->bytes)) {
            probe->stores_left = 0;
        } else if (rank != probe->rank || --probe->stores_left == 0) {
            probe->stores_left = 0;
            (*each)->uses_values = true;
        } else {
            in->probing.items[kept++] = *each;
        }
    }
    in->probing.count = kept;
}

/* A load that races may only have come too early. */
void unwritten_report(checker *in)
{
    for (access_site **each = in->sites.items; each < LIST_END(&in->sites); each++) {
        const access_site *site = *each;
        if (!site->unwritten_address || site->has_conflict ||
            (in->has_paused && !site->is_in_shared_memory) ||
            !(site->uses_values || site->reads_new_allocation))
            continue;
        SCOPED_TEXT(what);
        known_allocation holder = allocations_find(site->unwritten_address, in->launch->allocation_time);
        if (site->is_in_shared_memory) {
            text_add(&what, "reads shared memory that its block has not written");
        } else {
            text_add(&what, "reads memory that nothing has written, at byte %td of ",
                     site->unwritten_address - holder.start);
            add_allocation(&what, &holder);
        }
        report_hazard(in, PROGRAM_ERROR_UNWRITTEN, site->line, NULL, &what);
    }
}
