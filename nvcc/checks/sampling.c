/* A checked launch takes many times as long, so a long run is sampled. Work is counted in accesses and
 * not in time, so that the same launches are checked in every run.
 *
 * The first launch of each history is always checked. The others draw on an account, which starts with enough
 * for a short run, and earns a share of all the work that is launched. An empty account saves up for a burst,
 * since a race between two launches is found only if both are checked. Urgent launches, which may overlap
 * other work or use pinned memory, have a richer account of their own. */
#include "checks/sampling.h"

enum { STARTING_CREDIT = 1 << 24, BURST = 1 << 22, MOST_FOR_A_LAUNCH = 1 << 26, WORK_OF_A_LAUNCH = 1 << 10 };
enum { SCANNED_ARGUMENT_BYTES = 1024 };

typedef struct {
    double credit, share;
    bool is_saving;
} account;

/* Under checks_lock. */
static account accounts[2] = {{.credit = STARTING_CREDIT, .share = 1.0 / 256},
                              {.credit = STARTING_CREDIT, .share = 1.0 / 32}}; /* by urgency */
static HASH_MAP(launch_history) histories;

static hazard_checks wanted;

static void read_setting(void)
{
    wanted = (hazard_checks)setting_or(SETTING_HAZARD_CHECKS, HAZARD_CHECKS_SAMPLED);
}

/* A pointer that has become one to the host's or to freed memory changes these counts. */
static void count_pointers(uint64_t counts[2], const kernel_launch *launch)
{
    size_t bytes = min_of(launch->bytes - sizeof *launch, SCANNED_ARGUMENT_BYTES);
    for (size_t offset = 0; offset + sizeof(void *) <= bytes; offset += sizeof(void *)) {
        const void *word;
        memcpy(&word, launch->arguments + offset, sizeof word);
        known_allocation found =
            word ? allocations_find(word, launch->allocation_time) : (known_allocation){0};
        if (found.start)
            counts[found.kind == MEMORY_PINNED]++;
    }
}

static double thread_count(const kernel_launch *launch, double blocks)
{
    return blocks * launch->block.x * launch->block.y * launch->block.z;
}

static double block_count(const kernel_launch *launch)
{
    return (double)launch->grid.x * launch->grid.y * launch->grid.z;
}

/* Traffic to pinned memory is repeated from the history, and mostly follows the grid. */
launch_history *sampling_find_history(const kernel_launch *launch)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_setting);
    if (wanted == HAZARD_CHECKS_OFF || !(launch->serial || launch->instrumented_threads))
        return NULL;
    uint64_t pointers[2] = {0};
    count_pointers(pointers, launch);
    uint64_t key = hash_mix((uintptr_t)launch->site,
                            (uintptr_t)launch->instrumented_threads ^ (uintptr_t)launch->serial);
    key = hash_mix(hash_mix(key, pointers[false]), pointers[true]);
    key = hash_mix(key, launch->needed_alignment);
    if (pointers[true])
        key = hash_mix(key, (uint64_t)block_count(launch));
    LOCKED(&checks_lock);
    launch_history *found = HASH_MAP_FIND_NUMBER(&histories, key);
    if (!found && (found = HASH_MAP_ADD_NUMBER(&histories, key)))
        found->has_pinned_argument = pointers[true] > 0;
    return found;
}

int64_t sampling_allow(const kernel_launch *launch, bool is_urgent)
{
    if (wanted == HAZARD_CHECKS_ALL)
        return INT64_MAX;
    LOCKED(&checks_lock);
    double work =
        WORK_OF_A_LAUNCH + launch->history->work_per_thread * thread_count(launch, block_count(launch));
    for (size_t i = 0; i < COUNT_OF(accounts); i++)
        accounts[i].credit += work * accounts[i].share;
    account *own = &accounts[is_urgent];
    own->is_saving = own->credit <= 0 || (own->is_saving && own->credit < BURST);
    return own->is_saving && launch->history->has_run ? 0 : MOST_FOR_A_LAUNCH;
}

void sampling_charge(const kernel_launch *launch, bool is_urgent, int64_t work, uint64_t blocks_begun)
{
    LOCKED(&checks_lock);
    accounts[is_urgent].credit -= (double)(WORK_OF_A_LAUNCH + work);
    launch->history->has_run = true;
    launch->history->work_per_thread = (double)work / thread_count(launch, (double)max_of(blocks_begun, 1));
}
