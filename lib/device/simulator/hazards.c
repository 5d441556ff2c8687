/* Passing what ferry-nvcc's runtime knows on to the checks for hazards. */
#include "device/backend/sim/sim.h"
#include "device/backend/sim/single_step.h"
#include "device/backend/sim/watch.h"
#include "device/context/context.h"
#include "device/simulator/interface.h"
#include "profile/transfer/call_history.h"

bool simulator_checks_hazards(void)
{
    return checks_hazards;
}

footprint_demand simulator_footprint_demand(void)
{
    if (!running_work)
        return FOOTPRINT_UNUSED;
    return hazard_is_unordered(running_work) ? FOOTPRINT_NEEDED : FOOTPRINT_WANTED;
}

void simulator_set_footprint(footprint touched)
{
    if (running_work) {
        hazard_set_footprint(running_work, &touched);
        watch_work(hazard_point(running_work), &touched, 0);
    }
    footprint_free(&touched);
}

void simulator_note_output(void)
{
    hazard_note_output(running_work);
}

void simulator_begin_graph(ferry_context *ctx)
{
    history_begin_graph();
    LOCKED(&sim_lock);
    hazard_begin_graph(sim_order_of(ctx->stream));
}

void simulator_begin_node(const size_t *after, size_t count)
{
    hazard_begin_node(after, count);
}

void simulator_end_graph(void)
{
    hazard_end_graph();
    history_end_graph();
}

/* Either counts as a write of the whole allocation. */
static void note_lifetime(ferry_context *ctx, const void *start, work_kind kind)
{
    if (!checks_hazards)
        return;
    sim_allocation found = simulator_find_allocation(start);
    touched_range whole = {found.start, found.bytes, ACCESS_WRITE, MEMORY_DEVICE};
    footprint touches = {.ranges = {.items = &whole, .count = 1}, .is_complete = true};
    const ferry_site *site = simulator_callers(NULL)->frames[0];
    if (ctx)
        (void)sim_queue_lifetime(ctx->stream,
                                 &(command_facts){.site = site, .kind = kind, .touches = &touches});
    else
        hazard_end_request(hazard_begin_request(WORK_HOST_FREE, site, &touches, !found.is_from_pool));
}

void simulator_note_allocation(ferry_context *ctx, const void *start)
{
    note_lifetime(ctx, start, WORK_ALLOCATION);
}

void simulator_note_free(ferry_context *ctx, const void *start)
{
    note_lifetime(ctx, start, WORK_FREE);
}

/* MPI's own accesses then neither fault nor fail. */
void *simulator_begin_request(const footprint *touched)
{
    for (const touched_range *each = touched->ranges.items; each < LIST_END(&touched->ranges); each++)
        if (each->memory == MEMORY_PINNED)
            (void)watch_touch(each->start, each->bytes, each->access != ACCESS_READ);
    return hazard_begin_request(WORK_MPI, simulator_callers(NULL)->frames[0], touched, false);
}

void simulator_end_request(void *request)
{
    hazard_end_request(request);
}

void simulator_note_host_access(const void *start, size_t bytes, bool writes, void *instruction)
{
    if (checks_hazards)
        hazard_note_host_access(WORK_HOST_CODE, simulator_callers(instruction)->frames[0], start, bytes,
                                writes);
}

bool simulator_allow_host(const void *start, size_t bytes)
{
    return hazard_allow_host(start, bytes);
}

void simulator_single_step(void (*close)(void *page), void *page)
{
    single_step_ask(close, page);
}

void simulator_note_timer(void)
{
    hazard_note_timer(NULL);
}

void simulator_keep_waits(bool later_ones)
{
    hazard_keep_waits(later_ones);
}
