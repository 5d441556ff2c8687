/* What transfer assertions need from the layers above. */
#ifndef DEVICE_DIAGNOSE_ASSERTION_H
#define DEVICE_DIAGNOSE_ASSERTION_H

#include "base/error.h"

/** Set at start-up: has the copies that bypass Ferry counted from now on. */
extern ferry_status (*assertion_watch_foreign)(void);

#endif
