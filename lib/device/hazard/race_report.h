/* The words for a race: its two lines, and the wait or the event that would mend it. */
#ifndef DEVICE_HAZARD_RACE_REPORT_H
#define DEVICE_HAZARD_RACE_REPORT_H

#include "device/hazard/footprint.h"
#include "device/hazard/waits.h"

/** "the download at step.cu:38". Not escaped. */
typedef struct {
    char string[sizeof(site_label) + 32];
} work_name;

work_name name_work(const work_label *work);

/** Two pieces of work, in the order of their calls, whose accesses to some byte conflict. */
typedef struct {
    work_label earlier, later;
    access_type earlier_access, later_access;
} conflict;

/** Nothing orders them, or only a wait that is not certain. Each pair of lines is reported once. */
void race_report(const conflict *found, const wait_line *uncertain);

/** An upload reads pageable memory during its call, although a host function before it may not have run. */
void race_report_early_upload(const ferry_site *upload, const ferry_site *host_function);

#endif
