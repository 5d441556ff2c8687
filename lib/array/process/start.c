/* The arrays as a part of the process: their start-up, their locks, and what they add to a profile. */
#include "profile/process/start.h"
#include "array/dump.h"
#include "array/placement/placement.h"
#include "array/user_kernel/compile.h"
#include "profile/region/registry.h"

static ferry_status start(bool reports_errors)
{
    (void)reports_errors;
    return dumps_start();
}

static void describe(profile_snapshot *profile)
{
    describe_placement(&profile->placement);
}

static const part_lock locks[] = {{&compile_lock, false}, {&catalogue_lock, false}, {&dump_lock, true}, {0}};

static process_part arrays = {
    .locks = locks, .start = start, .describe = describe, .conclude = describe_dumps};

__attribute__((constructor)) static void join_process(void)
{
    /* The other regions are registered on first use. These make their tags known to a selection. */
    region_register_built_in("ferry.kernel.add", "ferry.kernel");
    region_register_built_in("ferry.solver.cg", "ferry.solver");
    region_register_built_in("ferry.compile", "ferry.compile");
    region_register_built_in("ferry.comm.wait", "ferry.comm");
    process_join(&arrays);
}
