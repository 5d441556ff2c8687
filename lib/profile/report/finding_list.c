/* Sorting and freeing findings, and the words for their times. */
#include "profile/report/findings.h"

#include <stdlib.h>

static int compare_findings(const void *left, const void *right)
{
    const finding *a = left, *b = right;
    if (a->is_error != b->is_error || a->is_problem != b->is_problem)
        return a->is_error != b->is_error ? b->is_error - a->is_error : b->is_problem - a->is_problem;
    if (a->ns != b->ns)
        return a->ns < b->ns ? 1 : -1;
    int by_file = a->site && b->site ? strcmp(a->site->file, b->site->file) : !a->site - !b->site;
    if (by_file || (a->site && b->site && a->site->line != b->site->line))
        return by_file ? by_file : a->site->line < b->site->line ? -1 : 1;
    int by_title = strcmp(a->title, b->title);
    return by_title ? by_title : strcmp(text_string(&a->evidence), text_string(&b->evidence));
}

void findings_keep_first(finding_list *found, size_t count)
{
    if (found->count > 0)
        qsort(found->items, found->count, sizeof *found->items, compare_findings);
    while (found->count > count)
        text_free(&found->items[--found->count].evidence);
}

size_t findings_problems(const finding_list *found)
{
    size_t count = 0;
    while (count < found->count && found->items[count].is_problem)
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
    return !one->is_problem              ? ""
           : one->basis == TIME_AT_MOST  ? "up to "
           : one->basis == TIME_MEASURED ? "costs "
                                         : "~";
}

const char *finding_time_suffix(const finding *one)
{
    return one->basis == TIME_MODELLED ? " by the model" : "";
}
