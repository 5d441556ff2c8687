/* Races between the threads of one launch. */
#ifndef CHECKS_RACES_H
#define CHECKS_RACES_H

#include "checks/happens_before.h"
#include "checks/shadow.h"

/** One access, within one span. */
typedef struct {
    access_site *site;
    span *shadow;
    byte_range range;
    unsigned rank;
    access_record record;
    access_record oldest; /* a lower record is none, or that of an earlier block's shared memory */
} present_access;

/** These compare it with the shadow, and enter it there. The first says whether the launch had written any of
 * its bytes. */
bool races_load(checker *in, const present_access *access);
void races_store(checker *in, const present_access *access);

uint64_t hash_of_bytes(const char *start, size_t bytes);

/** The stores so far have been made: judge those with conflicts. */
void races_settle(checker *in);

/** In race_report.c: report the launch's conflicts. */
void races_report(checker *in);

#endif
