/* Ferry's profiler alone: regions, counters, guards and profiles. Link it with -lferry-profile. */
#ifndef FERRY_PROFILER_H
#define FERRY_PROFILER_H

#include <ferry/guard.h>
#include <ferry/ledger.h>
#include <ferry/nvtx.h>
#include <ferry/profile.h>
#include <ferry/region.h>
#include <ferry/status.h>

#endif
