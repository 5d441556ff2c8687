/* The conditions of a budget: what a run's transfers depend on besides the program, such as the kind of MPI.
 * Each is an optional line `NAME VALUE`. Recording writes the run's values, and sim imitates them in a check.
 * A new one is a name here and a row of `conditions`. */
#ifndef PROFILE_CHECK_CONDITION_H
#define PROFILE_CHECK_CONDITION_H

#include "base/backends.h"
#include "base/number.h"
#include "base/settings.h"

typedef enum {
    CONDITION_MPI,
    CONDITION_LIBRARY_SETUP,
    CONDITION_CAPABILITY,
    CONDITION_MULTIPROCESSORS,
    CONDITION_DEVICES,
    CONDITION_THRUST,
    CONDITION_PINNED_TRAFFIC,
    CONDITION_COUNT,
} condition_id;

/* A value is a number. 0 stands for none. */

enum { MPI_IS_STAGED = 1, MPI_IS_CUDA_AWARE };
enum { LIBRARY_SETUP_LEAST = 1, LIBRARY_SETUP_MOST };
enum { PINNED_TRAFFIC_SEEN = 1, PINNED_TRAFFIC_UNSEEN };
#define CONDITION_VERSION(major, minor) (100 * (major) + (minor))

/** The value for a THRUST_VERSION. A release's patches copy and wait alike. */
static inline uint64_t condition_of_thrust_version(uint64_t number)
{
    return CONDITION_VERSION(number / 100000, number / 100 % 1000);
}

typedef struct {
    const char *name;
    const char *words[2]; /* if it is a choice: those of the values 1 and 2 */
    uint64_t least, most;
    uint64_t implied;   /* by a budget without the line, or 0 */
    setting_id setting; /* that overrides the budget, or SETTING_COUNT */
    bool is_version;    /* it is written MAJOR.MINOR */
    bool must_match; /* a run with another value cannot be checked; otherwise that only explains an excess */
} condition;

extern const condition conditions[CONDITION_COUNT];

/** CONDITION_COUNT if there is none of that name. */
condition_id condition_named(const char *word);

ferry_status condition_parse(uint64_t *out, condition_id id, const char *written);
label condition_label(condition_id id, uint64_t value);

/** The value that the condition's setting gives. `*out` keeps its value if that is unset. */
ferry_status condition_read_setting(uint64_t *out, condition_id id);

#endif
