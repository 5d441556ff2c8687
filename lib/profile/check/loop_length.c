/* Measuring a run's loop in the steps that its budget was recorded with.
 *
 * With no region, what a step is can be a matter of opinion: twenty steps of three stages are sixty steps,
 * until a commit adds a kernel between the stages. So a budget also has the least and the most that anything
 * in the loop repeated. In a run that is only longer or shorter, all three figures change in proportion. If
 * they do not, the loop itself has changed, and a figure that has stayed the same shows that the run is as
 * long as before.
 *
 * If both have changed, the launches that came once in each recorded step are asked how often they ran. */
#include "profile/check/run_lines.h"

#include <math.h>

enum { MAX_VOTERS = 31 };

/* A solver's iterations in a step may drift so much over a longer run. */
static const double MAX_DRIFT = 0.25;

/* A path that is less alike is taken for another. */
static const double MIN_LIKENESS = 0.5;

static uint64_t count_of_launch(const run_lines *run, const found_loop *found, const call_path *path)
{
    uint64_t count = 0;
    double best = MIN_LIKENESS;
    for (size_t i = 0; i < found->places.count; i++) {
        const call_place *at = found->places.items[i];
        double likeness =
            at->entry.kind == KIND_LAUNCH ? call_path_likeness(run->paths.items[at->index], path) : 0;
        /* One line may launch several kernels. */
        bool is_better =
            likeness > best || (likeness == best && count > 0 && at->entry.count == found->steps);
        if (is_better && !at->is_shared)
            best = likeness, count = at->entry.count;
    }
    return count;
}

/* The count that more than half of them have, or 0. */
static uint64_t steps_by_launches(const run_lines *run, const found_loop *found, const path_lines *recorded)
{
    uint64_t votes[MAX_VOTERS];
    size_t count = 0;
    for (const path_line *line = recorded->items; line < LIST_END(recorded) && count < MAX_VOTERS; line++)
        if (line->limit.covers.kinds == KIND_LAUNCH && line->limit.period == 1)
            votes[count++] = count_of_launch(run, found, line->path);
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        for (size_t k = 0; k < count; k++)
            same += votes[k] == votes[i];
        if (2 * same > count)
            return votes[i];
    }
    return 0;
}

/* What is rare is off by one at either end, and a short run may lack it. */
static bool rarest_follows(const found_loop *found, loop_size recorded, double ratio)
{
    double expected = ratio * (double)recorded.rarest;
    return fabs((double)found->rarest - expected) <= 1 + ratio || expected < 2;
}

double loop_length(const run_lines *run, const found_loop *found, const budget_section *limits)
{
    loop_size recorded = limits ? limits->size : (loop_size){0};
    if (!recorded.steps || (recorded.is_marked && found->name))
        return (double)found->steps;
    uint64_t voted = steps_by_launches(run, found, &limits->paths);
    double before = (double)recorded.steps, steps = (double)(voted ? voted : found->steps);
    if (found->parent) /* whose length is free */
        return steps;
    double ratio = steps / before, busiest_ratio = (double)found->busiest / (double)recorded.busiest;
    bool busiest_follows = fabs(busiest_ratio / ratio - 1) <= MAX_DRIFT;
    if (steps == before || found->busiest == recorded.busiest)
        return before;
    if (found->rarest == recorded.rarest && ratio < 1 && !rarest_follows(found, recorded, ratio))
        return before;
    if (voted || (busiest_follows && rarest_follows(found, recorded, ratio)))
        return steps;
    if (loop_has_count(found, recorded.steps))
        return before;
    double by_busiest = busiest_ratio * before; /* the recorded step may be a level inside the one found */
    return by_busiest > steps && loop_has_count(found, (uint64_t)llround(by_busiest)) ? by_busiest : steps;
}
