/* What a copy touches, and how surely it makes the host wait, by "API synchronization behavior" in the manual
 * of CUDA's runtime. */
#include "device/queue/command_facts.h"

#include "device/backend/sim/sim.h"

/* The host's side of a copy that does not block is pinned. Pageable memory is left out: only the calling
 * thread touches it, during the call. */
static void add_side(copy_footprint *to, const copy_call *copy, touched_range side, bool is_on_device)
{
    if (is_on_device && side.memory != MEMORY_MANAGED)
        side.memory = MEMORY_DEVICE;
    else if (!is_on_device && !copy->blocking)
        side.memory = MEMORY_PINNED;
    if (side.memory != MEMORY_PAGEABLE)
        to->sides[to->touches.ranges.count++] = side;
}

static const footprint *footprint_of_copy(copy_footprint *out, const command *item)
{
    const copy_call *copy = item->copy;
    out->touches = (footprint){.ranges.items = out->sides, .is_complete = true};
    add_side(out, copy, (touched_range){copy->from, copy->bytes, ACCESS_READ, item->flags.from},
             copy->direction & (FERRY_TO_HOST | FERRY_DEVICE_COPY));
    add_side(out, copy, (touched_range){copy->to, copy->bytes, ACCESS_WRITE, item->flags.to},
             copy->direction & (FERRY_TO_DEVICE | FERRY_DEVICE_COPY));
    return &out->touches;
}

/* An upload of pageable memory returns once that is staged. On an H100, a kernel on a non-blocking stream
 * then mostly read the old values of 1 MiB, and never those of a small upload. */
static wait_kind wait_of_upload(const command *item)
{
    const transfer_flags *flags = &item->flags;
    if (flags->waits_first && (flags->from == MEMORY_PINNED || flags->to == MEMORY_MANAGED))
        return WAIT_IMPLIED;
    if (flags->waits_first && item->copy->bytes <= MAX_STAGED_BYTES)
        return WAIT_PAGEABLE_COPY;
    return WAIT_NONE;
}

static void describe_copy(command_facts *out, const command *item)
{
    out->is_async_pageable =
        item->entry.may_block && (item->flags.to >= MEMORY_DEVICE || item->flags.from >= MEMORY_DEVICE);
    out->kind = WORK_COPY;
    if (item->copy->direction == FERRY_TO_HOST)
        out->kind = WORK_DOWNLOAD;
    if (out->is_async_pageable)
        out->wait = WAIT_PAGEABLE_COPY;
    if (item->copy->direction == FERRY_TO_DEVICE) {
        out->kind = WORK_UPLOAD;
        out->wait = wait_of_upload(item);
    }
}

/* Whoever asks for a plain wait has said what kind it is. */
command_facts command_facts_of(const command *item, copy_footprint *room)
{
    if (item->entry.reason == REASON_PROFILER)
        return (command_facts){.wait = WAIT_NONE};
    command_facts facts = {.site = item->entry.site, .touches = item->touches};
    if (item->copy)
        describe_copy(&facts, item);
    else if (item->kernel)
        facts.kind = item->is_memset ? WORK_MEMSET : WORK_KERNEL;
    else
        facts.wait = present_command->wait;
    const call_stack *callers = item->entry.callers;
    if (facts.wait == WAIT_EXPLICIT && callers && callers->count > 1 && (callers->may_wrap & 1))
        facts.caller = callers->frames[1];
    if (item->copy && !item->kernel)
        facts.touches = footprint_of_copy(room, item);
    return facts;
}
