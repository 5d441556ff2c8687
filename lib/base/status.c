/* How FERRY_CHECK ends a program. */
#include "base/site.h"
#include "base/text.h"

#include <string.h>

void ferry_exit_at(ferry_site site)
{
    site_label where = label_site(site_intern(site));
    size_t length = strlen(where.string);
    const char *error = ferry_last_error();
    bool names_site = strncmp(error, where.string, length) == 0 && strncmp(error + length, ": ", 2) == 0;
    print_message("%s: %s", where.string, names_site ? error + length + 2 : error);
    exit(EXIT_FAILURE);
}
