/* Managed memory. Each 64 KiB of it is on the host or on the device, and is protected from the other side. An
 * access from there faults, and moves it. A GPU moves pieces of 64 KiB to 2 MiB, so its counts differ. */
#ifndef RUNTIME_MANAGED_H
#define RUNTIME_MANAGED_H

#include "runtime/runtime.h"

bool managed_exists(void);

/** NULL when out of memory. The caller registers it with the device. */
char *managed_allocate(size_t bytes);
void managed_free(void *start);

/** Make managed memory of the pages that hold some __managed__ variables, up to the end of their last piece.
 */
cudaError_t managed_adopt(void *start, size_t bytes);
bool managed_is_variable(const void *address);

/** In managed_variables.c: adopt those of each file that was loaded since the last call. */
cudaError_t managed_variables_prepare(ferry_context *ctx);

/** Around work that may touch managed memory, one at a time. The end runs the work, and records what it
 * moved, or a blind spot if the work waits for the host. A kernel moves what it touches; a copy reaches its
 * memory through managed_open, and moves nothing.
 */
void managed_begin_work(ferry_context *ctx, bool is_kernel);
void managed_open(void *start, size_t bytes);
void managed_end_work(ferry_context *ctx, const call_stack *callers);

/** If these bytes are managed, bring them to one side. */
void managed_prefetch(const void *start, size_t bytes, ferry_kinds direction);

/** The same for a system call of any rank, which cannot fault. False if they are not managed. */
bool managed_open_for_host(const void *start, size_t bytes);

bool managed_take_fault(void *address, void *instruction);

#endif
