/* The SIGSEGV handler through which sim learns of the host's accesses to memory that it has protected. */
#ifndef DEVICE_BACKEND_SIM_STRAY_ACCESS_H
#define DEVICE_BACKEND_SIM_STRAY_ACCESS_H

#include <stdbool.h>

/** Set at start-up. `instruction` touched `address`, and is NULL if unknown. True if the instruction can now
 * run again; otherwise the signal goes on to the program.
 */
extern bool (*stray_access_hook)(void *address, void *instruction);

/** Put the handler in front of the program's, once. */
void stray_access_handle(void);

/** Put it in front again if the program has replaced it, before memory is protected that the program may use.
 */
void stray_access_reclaim(void);

#endif
