/* The list of verdicts on waits. */
#include "profile/ledger/wait_verdict.h"

#include "base/number.h"

#include <string.h>

const char *const wait_use_names[WAIT_USES] = {[WAIT_IS_NEEDLESS] = "needless",
                                               [WAIT_IS_UNCHECKED] = "unchecked",
                                               [WAIT_SERVES_TIMER] = "timer",
                                               [WAIT_IS_NEEDED] = "needed"};

static bool is_before(const ferry_site *a, const ferry_site *b)
{
    int by_file = strcmp(a->file, b->file);
    return by_file < 0 || (by_file == 0 && a->line < b->line);
}

static size_t place_of(const wait_verdicts *list, const ferry_site *site)
{
    return PARTITION_POINT(i, 0, list->count, is_before(list->items[i].site, site));
}

const wait_verdict *wait_verdict_at(const wait_verdicts *list, const ferry_site *site)
{
    size_t place = place_of(list, site);
    return place < list->count && !is_before(site, list->items[place].site) ? &list->items[place] : NULL;
}

bool wait_verdicts_add(wait_verdicts *list, const wait_verdict *added)
{
    size_t place = place_of(list, added->site);
    if (!wait_verdict_at(list, added->site)) {
        if (!LIST_RESERVE(list, list->count + 1))
            return false;
        memmove(&list->items[place + 1], &list->items[place], (list->count++ - place) * sizeof *added);
        list->items[place] = (wait_verdict){.site = added->site, .why = ""};
    }
    wait_verdict *kept = &list->items[place];
    kept->count += min_of(added->count, UINT64_MAX - kept->count);
    if (added->use > kept->use) {
        kept->use = added->use;
        kept->why = string_intern(added->why);
    }
    return true;
}
