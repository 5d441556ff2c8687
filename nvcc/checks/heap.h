/* The memory of malloc and new in device code. */
#ifndef CHECKS_HEAP_H
#define CHECKS_HEAP_H

#include "checks/checker.h"

/** The block that holds the address, or an empty range. */
byte_range heap_find(const void *address);

#endif
