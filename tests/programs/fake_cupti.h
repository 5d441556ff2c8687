/* Controls the fake CUPTI library: a test program uses these calls to simulate driver calls and activity
 * records. */
#ifndef TESTS_PROGRAMS_FAKE_CUPTI_H
#define TESTS_PROGRAMS_FAKE_CUPTI_H

#include <cupti.h>

#define FAKE __attribute__((visibility("default")))

/** Load the injected module, as the driver does when it starts. */
FAKE void fake_start(void);

/** Simulate a driver call by running its entry and exit callbacks. Returns its correlation id. */
FAKE uint32_t fake_call(const char *name, const void *parameters, CUresult result);

/** The same for a download that succeeds, as one call that a compiler can turn into a jump. */
FAKE void fake_download(const cuMemcpyDtoH_v2_params *parameters);

/** Simulate the entry or the exit of a call of the runtime. */
FAKE void fake_runtime_call(const char *name, CUpti_ApiCallbackSite site, cudaError_t result);

/** Queue an activity record. The next flush delivers the queued records in reverse order. */
FAKE void fake_record(const void *record, size_t bytes);

/** CUPTI's clock. */
FAKE uint64_t fake_now(void);

#endif
