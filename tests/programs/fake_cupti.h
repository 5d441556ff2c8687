/* A stand-in for CUPTI and the driver, which a program without a GPU tells what to report. */
#ifndef TESTS_PROGRAMS_FAKE_CUPTI_H
#define TESTS_PROGRAMS_FAKE_CUPTI_H

#include <cupti.h>

#define FAKE __attribute__((visibility("default")))

/** Load the injected module, as the driver does when it starts. */
FAKE void fake_start(void);

/** Make a driver call, with its callbacks. Returns its correlation id. */
FAKE uint32_t fake_call(const char *name, const void *parameters, CUresult result);

/** Queue a record. They are delivered at the next flush, last first. */
FAKE void fake_record(const void *record, size_t bytes);

/** CUPTI's clock. */
FAKE uint64_t fake_now(void);

#endif
