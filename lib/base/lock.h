/* A mutex that is held until the end of a block, and that knows which thread holds it. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

#include "base/error.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t native;
    /* 0 if none. If a signal handler calls exit(), the report must not wait for a lock that the interrupted
     * thread holds. */
    pthread_t holder;
} mutex;

#define MUTEX_INITIALIZER                   \
    {                                       \
        .native = PTHREAD_MUTEX_INITIALIZER \
    }

static inline mutex *mutex_lock(mutex *lock)
{
    pthread_mutex_lock(&lock->native);
    __atomic_store_n(&lock->holder, pthread_self(), __ATOMIC_RELAXED);
    return lock;
}

static inline void mutex_unlock(mutex *const *lock)
{
    __atomic_store_n(&(*lock)->holder, 0, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&(*lock)->native);
}

#define LOCKED(lock) FERRY_SCOPED_(mutex_unlock, mutex *const) = mutex_lock(lock)

#endif
