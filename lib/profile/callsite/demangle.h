/* C++ symbols as their source spells them. */
#ifndef PROFILE_CALLSITE_DEMANGLE_H
#define PROFILE_CALLSITE_DEMANGLE_H

#include "base/lock.h"

/** Guards the cache of demangled names. */
extern mutex demangle_lock;

/** The result lasts until exit, unless it is `symbol` itself: one that is not mangled, or cannot be read. */
const char *demangled(const char *symbol);

/** The class that typeid calls so, which lasts until exit. NULL if it is no such name. */
const char *demangled_type(const char *name);

#endif
