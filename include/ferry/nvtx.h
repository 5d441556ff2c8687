/* Bare NVTX ranges, in NVTX's default domain: marks for Nsight that need no tag, never wait and are not
 * in Ferry's own profile. They do nothing when no tool is attached or Ferry was built without NVTX. */
#ifndef FERRY_NVTX_H
#define FERRY_NVTX_H

#include <ferry/status.h>

/** A string that a tool receives once, not at every push. 0 is the inert handle. */
typedef int32_t ferry_nvtx_string;

/** One text, which is copied, always gives one handle. A failure gives 0 and sets ferry_last_error. */
FERRY_API ferry_nvtx_string ferry_nvtx_register_string(const char *text);

/** Open a range on this thread. `color` is 0xAARRGGBB, or 0 to leave the choice to the tool. */
FERRY_API void ferry_nvtx_push(const char *name, uint32_t color);
FERRY_API void ferry_nvtx_push_string(ferry_nvtx_string name, uint32_t color);

/** Close this thread's innermost range. */
FERRY_API void ferry_nvtx_pop(void);

/** FERRY_NVTX_RANGE(name) or FERRY_NVTX_RANGE(name, color): a declaration that opens a range until its
 *  block ends. FERRY_DISABLE_REGIONS compiles it away. */
#define FERRY_NVTX_RANGE(...) FERRY_NVTX_RANGE_(__VA_ARGS__, 0, 0)

#ifdef FERRY_DISABLE_REGIONS
#define FERRY_NVTX_RANGE_(name, color, ...) enum { FERRY_JOIN_(ferry_scope_, __COUNTER__) = sizeof(name) }
#else
#define FERRY_NVTX_RANGE_(name, color, ...) \
    FERRY_SCOPED_(ferry_nvtx_leave_, const int) = (ferry_nvtx_push(name, color), 0)

static inline void ferry_nvtx_leave_(const int *scope)
{
    (void)scope;
    ferry_nvtx_pop();
}
#endif

#endif
