#include "particle/near/search.h"

#define BATCH ((size_t)1024)
#define LONGEST 1e150 /* the square of a greater length could overflow */

/* Check the centre of a row, and mark it if it is to find nothing. */
static enum hslab_status check_centre(const struct hslab_search *search,
                                      struct hslab_centre *centre, size_t row,
                                      struct hslab_error *err)
{
    const char *name = search->points.table->name;
    if (centre->radius < 0)
        return hslab_fail(err, "%s: row %zu has a negative radius, %g", name, row, centre->radius);
    if (centre->radius > LONGEST)
        centre->radius = LONGEST;
    if (!hslab_is_finite_point(centre->x, 3)) {
        centre->radius = NAN;
        return HSLAB_OK;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        if (fabs(centre->x[axis]) > LONGEST)
            return hslab_fail(err, "%s: row %zu is at %g, too far out to measure distances from",
                              name, row, centre->x[axis]);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_read_centres(struct hslab_search *search, struct hslab_range rows,
                                     struct hslab_centre *centres, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t dimensions = search->space.dimensions;
    struct hslab_rows radii = {.pool = &local};
    for (size_t first = rows.begin; first < rows.end; first += BATCH) {
        const size_t n = hslab_min(rows.end - first, BATCH);
        double points[3 * BATCH];
        if (hslab_positions_read(&search->points, first, n, points, err))
            return HSLAB_FAILED;
        if (search->radii.name &&
            hslab_table_read_doubles(search->points.table, &search->radii, first, n, &radii, err))
            return HSLAB_FAILED;

        const double *given = radii.values;
        for (size_t i = 0; i < n; i++) {
            struct hslab_centre *centre = &centres[first - rows.begin + i];
            *centre = (struct hslab_centre){.radius = given ? given[i] : search->radius};
            memcpy(centre->x, points + i * dimensions, dimensions * sizeof *points);
            hslab_space_wrap(search->particles.table, &search->space, &centre->x, 1);
            if (check_centre(search, centre, first + i, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status make_room(struct hslab_pool *pool, struct hslab_near_pairs *pairs,
                                   struct hslab_paged *paged, size_t count, struct hslab_error *err)
{
    const size_t bytes = hslab_saturating_product(count, sizeof(size_t));
    if (hslab_paged_create(pool, paged, bytes, pairs->memory_left, err))
        return HSLAB_FAILED;
    if (bytes <= pairs->memory_left)
        pairs->memory_left -= bytes;
    return HSLAB_OK;
}

enum hslab_status hslab_pairs_add_run(struct hslab_pool *pool, struct hslab_near_pairs *pairs,
                                      struct hslab_range places, struct hslab_range points,
                                      struct hslab_error *err)
{
    if (HSLAB_GROW(pool, pairs->runs, pairs->run_count, err))
        return HSLAB_FAILED;
    struct hslab_pair_run *run = &pairs->runs[pairs->run_count++];
    *run = (struct hslab_pair_run){.places = places, .points = points};
    return make_room(pool, pairs, &run->starts, points.end - points.begin + 1, err) ||
           make_room(pool, pairs, &run->rows, places.end - places.begin, err);
}
