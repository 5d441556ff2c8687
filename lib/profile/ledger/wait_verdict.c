/* The list of verdicts on waits. */
#include "profile/ledger/wait_verdict.h"

#include "base/number.h"

#include <string.h>

const char *const wait_use_names[WAIT_USES] = {[WAIT_IS_NEEDLESS] = "needless",
                                               [WAIT_IS_UNCHECKED] = "unchecked",
                                               [WAIT_SERVES_TIMER] = "timer",
                                               [WAIT_IS_NEEDED] = "needed"};

static int compare_lines(const ferry_site *a, const ferry_site *b)
{
    if (!a || !b)
        return (a != NULL) - (b != NULL);
    ORDER_BY(strcmp(a->file, b->file), 0);
    ORDER_BY(a->line, b->line);
    return 0;
}

static int compare(const wait_verdict *known, const ferry_site *site, const ferry_site *caller)
{
    int by_site = compare_lines(known->site, site);
    return by_site ? by_site : compare_lines(known->caller, caller);
}

static size_t place_of(const wait_verdicts *list, const ferry_site *site, const ferry_site *caller)
{
    return PARTITION_POINT(i, 0, list->count, compare(&list->items[i], site, caller) < 0);
}

bool wait_verdicts_share_line(const wait_verdict *a, const wait_verdict *b)
{
    return compare_lines(a->site, b->site) == 0;
}

const wait_verdict *wait_verdict_at(const wait_verdicts *list, const ferry_site *site,
                                    const ferry_site *caller)
{
    size_t place = place_of(list, site, caller);
    return place < list->count && compare(&list->items[place], site, caller) == 0 ? &list->items[place]
                                                                                  : NULL;
}

bool wait_verdicts_add(wait_verdicts *list, const wait_verdict *added)
{
    size_t place = place_of(list, added->site, added->caller);
    if (!wait_verdict_at(list, added->site, added->caller)) {
        if (!LIST_RESERVE(list, list->count + 1))
            return false;
        memmove(&list->items[place + 1], &list->items[place], (list->count++ - place) * sizeof *added);
        list->items[place] = (wait_verdict){.site = added->site, .caller = added->caller, .why = ""};
    }
    wait_verdict *kept = &list->items[place];
    kept->count += min_of(added->count, UINT64_MAX - kept->count);
    if (added->use > kept->use) {
        kept->use = added->use;
        kept->why = string_intern(added->why);
    }
    return true;
}
