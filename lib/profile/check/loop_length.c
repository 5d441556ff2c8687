/* Measuring a run's loop in the steps that its budget was recorded with.
 *
 * With no region, what a step is can be a matter of opinion: twenty steps of three stages are sixty steps,
 * until a commit adds a kernel between the stages. So a budget also has the least and the most that anything
 * in the loop repeated. In a run that is only longer or shorter, all three figures change in proportion. If
 * they do not, the loop itself has changed, and a figure that has stayed the same shows that the run is as
 * long as before. */
#include "profile/check/run_lines.h"

#include <math.h>

/* A solver's iterations in a step may drift so much over a longer run. */
static const double MAX_DRIFT = 0.25;

double loop_length(const found_loop *found, loop_size recorded)
{
    double steps = (double)found->steps, before = (double)recorded.steps;
    if (!recorded.steps || found->steps == recorded.steps || (recorded.is_marked && found->name))
        return steps;
    double ratio = steps / before, busiest_ratio = (double)found->busiest / (double)recorded.busiest;
    /* What is rare is off by one at either end, and a short run may lack it. */
    bool rarest_follows = fabs((double)found->rarest - ratio * (double)recorded.rarest) <= 1 + ratio ||
                          ratio * (double)recorded.rarest < 2;
    if (rarest_follows && fabs(busiest_ratio / ratio - 1) <= MAX_DRIFT && found->busiest != recorded.busiest)
        return steps;
    if (found->busiest == recorded.busiest || loop_has_count(found, recorded.steps) ||
        (found->rarest == recorded.rarest && !rarest_follows && ratio < 1))
        return before;
    /* The length and the loop have both changed. The recorded step may be a level inside the one found. */
    double by_busiest = busiest_ratio * before;
    return by_busiest > steps && loop_has_count(found, (uint64_t)llround(by_busiest)) ? by_busiest : steps;
}
