#include "table/ordered/quantile.h"

#include <math.h>

struct hslab_quantile_place hslab_quantile_place(const struct hslab_aggregate *aggregate, size_t n)
{
    const double place = (double)(n - 1) * aggregate->fraction;
    const size_t below = hslab_min((size_t)place, n - 1);
    const double fraction = place - (double)below;
    const size_t above = fraction > 0 ? hslab_min(below + 1, n - 1) : below;
    return (struct hslab_quantile_place){.below = below, .above = above, .fraction = fraction};
}

/* Where doubles serve, these are numpy's own steps, so that the last bit is the same too. */
double hslab_quantile_value(const struct hslab_aggregate *aggregate, long double below,
                            long double above, double fraction)
{
    const double low = (double)below;
    const double high = (double)above;
    if (below == above)
        return low;
    if (isinf(low) || isinf(high))
        return low + high;

    const bool overflows = isinf(low + high) || isinf(high - low);
    if (overflows || low != below || high != above)
        return (double)(below + (above - below) * fraction);
    if (aggregate->statistic == HSLAB_MEDIAN)
        return (low + high) / 2;
    if (fraction < 0.5)
        return low + (high - low) * fraction;
    return high - (high - low) * (1 - fraction);
}
