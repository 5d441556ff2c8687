/* Describing a command for sim's checks for hazards. */
#ifndef DEVICE_QUEUE_COMMAND_FACTS_H
#define DEVICE_QUEUE_COMMAND_FACTS_H

#include "device/hazard/hazard.h"
#include "device/queue/command.h"

typedef struct {
    footprint touches;
    touched_range sides[2];
} copy_footprint;

/** The facts may point into `room`. */
command_facts command_facts_of(const command *item, copy_footprint *room);

#endif
