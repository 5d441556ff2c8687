/* The list of the process's parts, and taking all their locks in order. */
#include "profile/process/parts.h"

#include <unistd.h>

static mutex parts_list_lock = MUTEX_INITIALIZER; /* keeps a dlopen from adding a part during a fork */
static const process_part *latest;

void parts_add(process_part *part)
{
    LOCKED(&parts_list_lock);
    part->earlier = latest;
    __atomic_store_n(&latest, part, __ATOMIC_RELEASE);
}

const process_part *parts_latest(void)
{
    return __atomic_load_n(&latest, __ATOMIC_ACQUIRE);
}

void parts_lock(void)
{
    mutex_lock(&parts_list_lock);
    for (const process_part *part = latest; part; part = part->earlier)
        for (const part_lock *each = part->locks; each->lock; each++)
            mutex_lock(each->lock);
}

void parts_unlock(void)
{
    for (const process_part *part = latest; part; part = part->earlier)
        for (const part_lock *each = part->locks; each->lock; each++)
            mutex_unlock(&each->lock);
    mutex_unlock(&(mutex *){&parts_list_lock});
}

/* The holder is noted just after a mutex is taken. One that stays taken without a holder is this thread's:
 * the signal came between the two steps. */
static bool is_held_by_self(mutex *lock)
{
    enum { PATIENCE_MS = 1000 };
    for (int waited = 0; waited < PATIENCE_MS; waited++, usleep(1000)) {
        pthread_t holder = __atomic_load_n(&lock->holder, __ATOMIC_RELAXED);
        if (holder)
            return pthread_equal(holder, pthread_self());
        if (pthread_mutex_trylock(&lock->native) == 0)
            return pthread_mutex_unlock(&lock->native) != 0;
    }
    return true;
}

bool holds_report_lock(void)
{
    for (const process_part *part = parts_latest(); part; part = part->earlier)
        for (const part_lock *each = part->locks; each->lock; each++)
            if (each->report_needs_it && is_held_by_self(each->lock))
                return true;
    return false;
}
