/* Finding the program's lines behind a transfer, by unwinding the stack. A call that bypassed Ferry always
 * needs this. Ferry's own calls are passed their line by a macro, and are unwound only for --callers. */
#ifndef PROFILE_CALLSITE_UNWIND_H
#define PROFILE_CALLSITE_UNWIND_H

#include "base/call_stack.h"

/** Guards the caches of frames and stacks, and the modules that dwarf.c has opened. */
extern mutex unwind_lock;

/** Whether Ferry's own calls keep their callers. Set at start-up. */
extern bool keeps_callers;

/** The callers of this thread outside CUDA, Ferry and libraries: the frames that have a line, and then those
 * of Python. With neither, the nearest module and symbol. It has at least one frame. */
call_stack foreign_callers(void) PRIVATE_EXPORT(foreign_callers);

/** The same, interned and never NULL. If the stack has no line, as on a runtime's own thread, the return
 * address `instruction` stands for it, unless that is NULL. */
const call_stack *interned_foreign_callers(const void *instruction) PRIVATE_EXPORT(interned_foreign_callers);

/** A stack, interned and never NULL: past MAX_CALL_STACKS, just its first line. */
const call_stack *interned_callers(const call_stack *stack) PRIVATE_EXPORT(interned_callers);

/** The lines of one instruction, or else its module. Interned, and never NULL. */
const call_stack *callers_at(const void *instruction) PRIVATE_EXPORT(callers_at);

/** Whether the first of those is a class's, for a member that the compiler wrote. */
bool is_in_implicit_member(const void *instruction) PRIVATE_EXPORT(is_in_implicit_member);

/** `callers`, with the line of an OpenMP target directive first. `return_address` is that of the call which
 * launches its kernel, or NULL to change nothing. */
const call_stack *callers_of_target(const call_stack *callers, const void *return_address);

/** foreign_callers in the handler of a fault, beginning at the instruction that faulted. `library` is set to
 * the outermost function without a line on the way to the program, such as MPI_Send, or to NULL. */
call_stack fault_callers(const ferry_site **library, void *instruction) PRIVATE_EXPORT(fault_callers);

/** The interned callers of one of Ferry's own calls, beginning with its `site`. NULL if there is no room. */
const call_stack *callers_of(const ferry_site *site);

#endif
