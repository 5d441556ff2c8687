/* Profiling regions: named stretches of a program, timed when their tag is on and nearly free when it is off.
 * They are process-wide and need no context. Define FERRY_DISABLE_REGIONS to compile yours away. */
#ifndef FERRY_REGION_H
#define FERRY_REGION_H

#include <ferry/status.h>

/** A registered name and tag. 0 is the inert handle: beginning and ending it does nothing. */
typedef int32_t ferry_region;

/** One name and tag always give one handle. Both are copied. A name is any text of 1 to 4096 bytes.
 *  A tag is a dotted path such as "app.fields", without commas or stars.
 *  A failed registration gives the inert handle and sets ferry_last_error.
 *  Call it as ferry_region_register(name, tag); reports give the line that first registered a region. */
FERRY_API ferry_region ferry_region_register_at(ferry_site site, const char *name, const char *tag);

/** Replace the selection of tags, from any thread at any time. In "app, ferry, -ferry.copy" a tag covers
 *  those below it, "*" covers all, "-" excludes, later entries win, and blanks and empty entries are
 *  ignored. "" turns all off. A region is timed if its tag was on when it began. */
FERRY_API ferry_status ferry_enable_tags(const char *selection);

/** Like ferry_enable_tags, but ferry_pop_tags brings the present selection back. Pushes nest. */
FERRY_API ferry_status ferry_push_tags(const char *selection);
FERRY_API ferry_status ferry_pop_tags(void);

/** Switches that apply to every region that is on. */
enum {
    FERRY_SYNC_BEGIN = 1,  /**< wait for the devices before the region's clock starts */
    FERRY_SYNC_END = 2,    /**< wait for them before it stops: the region then includes its device work */
    FERRY_NAME_SHAPES = 4, /**< add each operation's types and shapes to its region's and NVTX range's name */
};
/** Replace the switches. The waits slow a program down, and are not in the ledger. */
FERRY_API ferry_status ferry_set_region_flags(unsigned flags);

/** Called for each region that is on, including Ferry's built-in regions, on the thread that begins or ends
 * it. The strings last until exit. Regions that a callback begins or ends cause no further callbacks. */
typedef void ferry_region_callback(const char *name, const char *tag, void *user);

/** Hand the regions to the program's profiler, or with two NULLs stop that. A region that is open still ends
 * with the callbacks that saw it begin, unless they have been replaced by others. */
FERRY_API ferry_status ferry_set_region_callbacks(ferry_region_callback *begin, ferry_region_callback *end,
                                                  void *user);

/** ferry_region_begin and ferry_region_end as exported functions, for languages that cannot inline C. */
FERRY_API void ferry_region_begin_call(ferry_region region);
FERRY_API ferry_status ferry_region_end_call(ferry_region region);

/** End this thread's innermost region, whichever it is: for a binding whose ranges are pushed and popped. */
FERRY_API ferry_status ferry_region_pop(void);

#ifndef FERRY_DISABLE_REGIONS

/* What the inline code touches, and so a fixed part of the ABI. A region that is off is only pushed and
 * popped. The library sets high bits in the entries that need more than that, so that ending such a region
 * calls the library.
 *
 * `top` points at the innermost entry, or at the 0 after it if that lies before `limit`. It moves only when
 * the depth of nesting does, so that regions which follow each other do not wait for each other's stores. */
typedef struct {
    uint64_t *top;
    uint64_t *limit;
    const uint8_t *is_off; /* by handle */
} ferry_region_stack_;
FERRY_API __thread ferry_region_stack_ ferry_open_regions_ __attribute__((tls_model("initial-exec")));
#define FERRY_REGION_LIMIT_ (1U << 20)

#define ferry_region_register(...) ferry_region_register_at(FERRY_SITE, __VA_ARGS__)

/** Open a region on this thread. */
static inline void ferry_region_begin(ferry_region region)
{
    uint64_t *top = ferry_open_regions_.top;
    uint32_t handle = (uint32_t)region;
    bool has_room = *top == 0;
    if (__builtin_expect(!has_room, 0) && top + 1 < ferry_open_regions_.limit) {
        ferry_open_regions_.top = ++top;
        has_room = true;
    }
    if (__builtin_expect(has_room && handle < FERRY_REGION_LIMIT_ &&
                             __atomic_load_n(&ferry_open_regions_.is_off[handle], __ATOMIC_RELAXED),
                         1))
        *top = handle;
    else
        ferry_region_begin_call(region);
}

/** Close this thread's innermost region. If `region` is not the innermost, the result is
 *  FERRY_ERR_NESTING, naming both: if it is open further out, it is closed with all inside it;
 *  if it is not open on this thread, nothing changes. */
static inline ferry_status ferry_region_end(ferry_region region)
{
    uint64_t *top = ferry_open_regions_.top;
    if (__builtin_expect(*top != (uint32_t)region, 0)) {
        if (*top != 0 || top[-1] != (uint32_t)region)
            return ferry_region_end_call(region);
        ferry_open_regions_.top = --top;
    }
    *top = 0;
    return FERRY_OK;
}

/** A declaration that opens a region until its block ends, also by break, return or an exception.
 *  With string literals the handle is looked up once; with other strings, each time. */
#define FERRY_REGION(name, tag)                                                                             \
    FERRY_SCOPED_(ferry_region_leave_, const ferry_region) = __extension__({                                \
        static ferry_region ferry_cache_;                                                                   \
        ferry_region_enter_(FERRY_SITE,                                                                     \
                            __builtin_constant_p(name) && __builtin_constant_p(tag) ? &ferry_cache_ : NULL, \
                            name, tag);                                                                     \
    })

static inline ferry_region ferry_region_enter_(ferry_site site, ferry_region *cache, const char *name,
                                               const char *tag)
{
    ferry_region region = cache ? __atomic_load_n(cache, __ATOMIC_ACQUIRE) : 0;
    if (__builtin_expect(region == 0, 0)) {
        region = ferry_region_register_at(site, name, tag);
        if (cache)
            __atomic_store_n(cache, region, __ATOMIC_RELEASE);
    }
    ferry_region_begin(region);
    return region;
}

static inline void ferry_region_leave_(const ferry_region *region)
{
    (void)ferry_region_end(*region);
}

#else

static inline ferry_status ferry_region_disabled_(void)
{
    return FERRY_OK;
}
#define ferry_region_register(name, tag) ((void)sizeof(name), (void)sizeof(tag), (ferry_region)0)
#define ferry_region_begin(region) ((void)(region))
#define ferry_region_end(region) ((void)(region), ferry_region_disabled_())
#define FERRY_REGION(name, tag) enum { FERRY_JOIN_(ferry_scope_, __COUNTER__) = sizeof(name) + sizeof(tag) }

#endif

#endif
