#include "particle/groups/link.h"

#include "par/collective.h"
#include "particle/groups/friends.h"
#include "table/points/uncut.h"

/* The square of a linking length between these neither overflows nor underflows. */
#define SHORTEST_LINK 1e-150
#define LONGEST_LINK 1e150

static double mean_spacing(const struct hslab_bounds *box, size_t dimensions, size_t points)
{
    double volume = 1 / (double)points; /* for each point */
    for (size_t axis = 0; axis < dimensions; axis++)
        volume *= box->high[axis] - box->low[axis];
    if (dimensions == 3)
        return cbrt(volume);
    if (dimensions == 2)
        return sqrt(volume);
    return volume;
}

/* If rows were cut before the table was stored, only a periodic box still shows their volume. */
static enum hslab_status count_all_points(size_t *count, const struct hslab_positions *positions,
                                          struct hslab_error *err)
{
    const struct hslab_table *table = positions->table;
    *count = hslab_uncut_rows(table);
    if (*count == table->rows || (*count > 0 && hslab_all_axes_wrap(positions)))
        return HSLAB_OK;
    return hslab_fail(err,
                      "%s: is cut out of a larger set of points, whose mean spacing --fof needs; "
                      "label the whole, or give --link",
                      table->name);
}

enum hslab_status hslab_resolve_link(struct hslab_fof_params *params,
                                     const struct hslab_world *world, struct hslab_table *table,
                                     struct hslab_error *err)
{
    if (!(params->link > 0 && params->link < LONGEST_LINK))
        return hslab_misuse(err, "%s needs a number above 0, not %g",
                            params->relative ? "--fof" : "--link", params->link);
    if (!params->relative)
        return HSLAB_OK;

    struct hslab_positions positions;
    size_t count = 0;
    const enum hslab_status status =
        hslab_positions_find(&positions, table, params->position, 0, err) ||
        count_all_points(&count, &positions, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    struct hslab_bounds box;
    if (hslab_positions_bounds(world, &positions, true, &box, err))
        return HSLAB_FAILED;

    params->link *= mean_spacing(&box, positions.dimensions, hslab_max(count, 1));
    params->relative = false;
    return HSLAB_OK;
}

enum hslab_status hslab_check_link(double link, const struct hslab_world *world,
                                   struct hslab_positions *positions, struct hslab_error *err)
{
    const struct hslab_table *table = positions->table;
    if (!(link > SHORTEST_LINK && link < LONGEST_LINK))
        return hslab_fail(
            err, "%s: its points fill no volume to take a linking length from; give --link",
            table->name);
    struct hslab_bounds box;
    if (hslab_positions_bounds(world, positions, true, &box, err))
        return HSLAB_FAILED;

    for (size_t axis = 0; axis < positions->dimensions; axis++) {
        if (table->period[axis] > 0 && link >= table->period[axis] / 2)
            return hslab_fail(err, "%s: a linking length of %g is half its box, %g, or more",
                              table->name, link, table->period[axis]);
        const double length = box.high[axis] - box.low[axis];
        if (!(length / link < HSLAB_MOST_LINKS))
            return hslab_fail(err,
                              "%s: its points span %g, which is too many linking lengths of %g",
                              table->name, length, link);
    }
    return HSLAB_OK;
}
