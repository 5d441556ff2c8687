/* Sorting and freeing findings, and the words for their times. */
#include "profile/report/findings.h"

#include <stdlib.h>

static int compare_findings(const void *left, const void *right)
{
    const finding *a = left, *b = right;
    ORDER_BY(a->level, b->level);
    ORDER_BY(b->ns, a->ns);
    ORDER_BY(!a->site, !b->site);
    if (a->site && b->site) {
        int by_file = strcmp(a->site->file, b->site->file);
        ORDER_BY(by_file, 0);
        ORDER_BY(a->site->line, b->site->line);
    }
    int by_title = strcmp(a->title, b->title);
    return by_title ? by_title : strcmp(text_string(&a->evidence), text_string(&b->evidence));
}

void findings_keep_first(finding_list *found, size_t count)
{
    LIST_SORT(found, compare_findings);
    while (found->count > count)
        text_free(&found->items[--found->count].evidence);
}

size_t findings_problems(const finding_list *found)
{
    size_t count = 0;
    while (count < found->count && found->items[count].level != FINDING_INFO)
        count++;
    return count;
}

void findings_free(finding_list *found)
{
    for (size_t i = 0; i < found->count; i++)
        text_free(&found->items[i].evidence);
    free(found->items);
}

const char *finding_time_prefix(const finding *one)
{
    static const char *const words[] = {
        [TIME_AT_MOST] = "up to ", [TIME_MEASURED] = "costs ", [TIME_MODELLED] = "~"};
    return one->level == FINDING_INFO ? "" : words[one->basis];
}

const char *finding_time_suffix(const finding *one)
{
    return one->basis == TIME_MODELLED ? " by the model" : "";
}
