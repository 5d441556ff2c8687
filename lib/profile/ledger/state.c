/* The ledger's lock, its thread numbers, and its record of the backends that were opened. */
#include "profile/ledger/state.h"

#include "profile/ledger/check_journals.h"

mutex ledger_lock = MUTEX_INITIALIZER;
static bool saw_simulator, saw_backend, saw_device, saw_aware_mpi;

uint64_t ledger_thread(void)
{
    static uint64_t threads;
    static _Thread_local uint64_t number;
    return number ? number : (number = ++threads);
}

void ledger_note_backend(bool is_device)
{
    if (!ledger_saw_backend() && !__atomic_exchange_n(&saw_backend, true, __ATOMIC_RELAXED))
        checks_mark(MARK_BACKEND);
    if (is_device && !__atomic_exchange_n(&saw_device, true, __ATOMIC_RELAXED))
        checks_mark(MARK_DEVICE);
}

bool ledger_saw_device(void)
{
    return __atomic_load_n(&saw_device, __ATOMIC_RELAXED);
}

void ledger_note_simulator(void)
{
    __atomic_store_n(&saw_simulator, true, __ATOMIC_RELAXED);
    checks_mark(MARK_SIM);
}

bool ledger_saw_simulator(void)
{
    return __atomic_load_n(&saw_simulator, __ATOMIC_RELAXED);
}

void ledger_note_aware_mpi(void)
{
    __atomic_store_n(&saw_aware_mpi, true, __ATOMIC_RELAXED);
}

bool ledger_saw_aware_mpi(void)
{
    return __atomic_load_n(&saw_aware_mpi, __ATOMIC_RELAXED);
}

bool ledger_saw_backend(void)
{
    return __atomic_load_n(&saw_backend, __ATOMIC_RELAXED);
}
