/* Explaining a crash that an access to the sim device's memory caused. */
#ifndef BACKEND_SIM_STRAY_ACCESS_H
#define BACKEND_SIM_STRAY_ACCESS_H

/** Put a SIGSEGV handler in front of the program's, once. Call it under sim_lock. */
void explain_stray_accesses(void);

#endif
