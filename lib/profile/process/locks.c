/* The order of the library's locks. docs/internals/architecture.md has the rules. */
#include "profile/process/locks.h"

#include "array/dump.h"
#include "array/user_kernel/compile.h"
#include "base/held_signals.h"
#include "base/notes.h"
#include "base/site.h"
#include "device/backend/sim/in_flight.h"
#include "device/backend/sim/sim.h"
#include "device/memory/shared_context.h"
#include "host/fftw.h"
#include "profile/callsite/demangle.h"
#include "profile/callsite/unwind.h"
#include "profile/ledger/state.h"
#include "profile/observe/activity_log.h"
#include "profile/region/trace_buffer.h"

#include <unistd.h>

/* A thread that holds one may take only those after it. */
static const struct {
    mutex *lock;
    bool report_needs_it;
} locks[] = {
    {&compile_lock, false},        {&catalogue_lock, false}, {&dump_lock, true},
    {&shared_context_lock, false}, {&device_lock, true},     {&sim_lock, false},
    {&in_flight_lock, true},       {&observe_lock, true},    {&region_lock, true},
    {&ledger_lock, true},          {&unwind_lock, false},    {&demangle_lock, true},
    {&events_lock, true},          {&notes_lock, true},      {&site_lock, true},
    {&decoder_lock, true},         {&fftw_lock, false},      {&held_signals_lock, false},
};

void lock_all(void)
{
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        mutex_lock(locks[i].lock);
}

void unlock_all(void)
{
    for (size_t i = COUNT_OF(locks); i-- > 0;)
        mutex_unlock(&locks[i].lock);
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
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        if (locks[i].report_needs_it && is_held_by_self(locks[i].lock))
            return true;
    return false;
}
