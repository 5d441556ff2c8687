/* Ferry: an array runtime for simulations that accounts for its own time and transfers. */
#ifndef FERRY_FERRY_H
#define FERRY_FERRY_H

#include <ferry/array.h>
#include <ferry/assertion.h>
#include <ferry/checkpoint.h>
#include <ferry/complex.h>
#include <ferry/context.h>
#include <ferry/dense.h>
#include <ferry/dlpack.h>
#include <ferry/dump.h>
#include <ferry/elementwise.h>
#include <ferry/fft.h>
#include <ferry/graph.h>
#include <ferry/indexing.h>
#include <ferry/kernel.h>
#include <ferry/memory.h>
#include <ferry/mirror.h>
#include <ferry/particles.h>
#include <ferry/poisson.h>
#include <ferry/profiler.h>
#include <ferry/random.h>
#include <ferry/reduction.h>
#include <ferry/solver.h>
#include <ferry/sparse.h>
#include <ferry/stopwatch.h>
#include <ferry/timing.h>
#include <ferry/view.h>

#endif
