/* Call sites, each kept once and for good with its strings copied, so a pointer to one is its identity. */
#ifndef LEDGER_SITE_H
#define LEDGER_SITE_H

#include <ferry/status.h>

/** Never NULL: when out of memory, the site is an unknown one. */
const ferry_site *site_intern(ferry_site site);

#endif
