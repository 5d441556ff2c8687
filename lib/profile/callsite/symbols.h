/* What a module's table of symbols says of code that has no debugging information. */
#ifndef PROFILE_CALLSITE_SYMBOLS_H
#define PROFILE_CALLSITE_SYMBOLS_H

#include "profile/callsite/scopes.h"

/** The source file of the function at this address, or "a.c or b.c" where the symbols leave several.
 * Interned. NULL if they name none. Call under unwind_lock. */
const char *source_file_without_lines(Dwfl_Module *module, Dwarf_Addr address, const char *symbol);

#endif
