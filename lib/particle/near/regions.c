#include "particle/near/regions.h"

#define SAMPLES ((size_t)256) /* from each rank */
#define BATCH ((size_t)1024)
#define MOST_SENT ((size_t)1 << 18) /* particles that leave a rank in one round */

/* The particles that leave this rank in one round. */
struct departures {
    struct hslab_tree_particle *particles;
    uint32_t *destinations;
    size_t count;
    size_t most;
};

/* Append those of n rows, which are at most BATCH, that have finite positions. */
static enum hslab_status read_particles(struct hslab_search *search, size_t first, size_t n,
                                        struct hslab_tree_particle *particles, size_t *count,
                                        struct hslab_error *err)
{
    const size_t dimensions = search->space.dimensions;
    double points[3 * BATCH];
    if (hslab_positions_read(&search->particles, first, n, points, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        struct hslab_tree_particle particle = {.row = first + i};
        memcpy(particle.x, points + i * dimensions, dimensions * sizeof *points);
        hslab_space_wrap(search->particles.table, &search->space, &particle.x, 1);
        if (hslab_is_finite_point(particle.x, 3))
            particles[(*count)++] = particle;
    }
    return HSLAB_OK;
}

/* Choose the boxes from a sample of the particles. Collective. */
static enum hslab_status cut_space(struct hslab_pool *pool, struct hslab_regions *regions,
                                   struct hslab_search *search, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = search->world;
    const struct hslab_range rows = hslab_table_share(world, search->particles.table);
    const size_t wanted = world->size > 1 ? hslab_min(rows.end - rows.begin, SAMPLES) : 0;
    struct hslab_tree_particle particles[SAMPLES];
    size_t count = 0;
    enum hslab_status status = HSLAB_OK;
    for (size_t s = 0; s < wanted && status == HSLAB_OK; s++) {
        const size_t row = rows.begin + hslab_share(rows.end - rows.begin, s, wanted).begin;
        status = read_particles(search, row, 1, particles, &count, err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    double samples[SAMPLES][3];
    for (size_t s = 0; s < count; s++)
        memcpy(samples[s], particles[s].x, sizeof *samples);
    const struct hslab_span mine = {.data = samples, .bytes = count * sizeof *samples};
    struct hslab_span all;
    if (hslab_all_gather(&local, world, mine, &all, err))
        return HSLAB_FAILED;
    status = hslab_cut_space(pool, &regions->cuts, all.data, all.bytes / sizeof *samples,
                             world->size, 0, err);
    return hslab_agree(world, status, err);
}

/* Read the next round of the rows that are left, and find their blocks. */
static enum hslab_status read_round(struct departures *departures,
                                    const struct hslab_regions *regions,
                                    struct hslab_search *search, struct hslab_range *left,
                                    struct hslab_error *err)
{
    const size_t end = hslab_min(left->begin + departures->most, left->end);
    departures->count = 0;
    while (left->begin < end) {
        const size_t n = hslab_min(end - left->begin, BATCH);
        if (read_particles(search, left->begin, n, departures->particles, &departures->count, err))
            return HSLAB_FAILED;
        left->begin += n;
    }
    for (size_t i = 0; i < departures->count; i++)
        departures->destinations[i] = hslab_region_of(regions, departures->particles[i].x);
    return HSLAB_OK;
}

/* Add up how many of this rank's particles each block has. */
static enum hslab_status count_departures(size_t *counts, struct departures *departures,
                                          const struct hslab_regions *regions,
                                          struct hslab_search *search, struct hslab_error *err)
{
    struct hslab_range left = hslab_table_share(search->world, search->particles.table);
    while (left.begin < left.end) {
        if (read_round(departures, regions, search, &left, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < departures->count; i++)
            counts[departures->destinations[i]]++;
    }
    return HSLAB_OK;
}

/* Make room for the particles that will come to this rank. Collective. */
static enum hslab_status make_room(struct hslab_pool *pool, struct hslab_regions *regions,
                                   struct departures *departures, struct hslab_search *search,
                                   struct hslab_error *err)
{
    const struct hslab_world *world = search->world;
    size_t *counts;
    enum hslab_status status = HSLAB_NEW(pool, counts, world->size, err) ||
                               count_departures(counts, departures, regions, search, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_all_reduce(world, counts, world->size, HSLAB_SUM);
    for (size_t rank = 0; rank < world->size; rank++)
        regions->particle_count += counts[rank];

    const size_t bytes = counts[world->rank] * sizeof(struct hslab_tree_particle);
    status = hslab_paged_create(pool, &regions->tree.particles, bytes, search->memory / 4, err);
    return hslab_agree(world, status, err);
}

/* Collective. */
static enum hslab_status send_particles(struct hslab_regions *regions,
                                        struct departures *departures, struct hslab_search *search,
                                        struct hslab_error *err)
{
    const struct hslab_world *world = search->world;
    struct hslab_tree *tree = &regions->tree;
    struct hslab_tree_particle *arrived = tree->particles.data;
    struct hslab_range left = hslab_table_share(world, search->particles.table);
    while (hslab_on_any_rank(world, left.begin < left.end)) {
        if (hslab_agree(world, read_round(departures, regions, search, &left, err), err))
            return HSLAB_FAILED;
        if (hslab_routing_plan(regions->routing, departures->destinations, departures->count, err))
            return HSLAB_FAILED;
        if (hslab_routing_send(regions->routing, departures->particles, sizeof *arrived, err))
            return HSLAB_FAILED;
        hslab_routing_take(regions->routing, world->rank, arrived + tree->count);
        tree->count += hslab_routing_arrivals(regions->routing, world->rank);
        hslab_paged_drop(&tree->particles);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_regions_create(struct hslab_pool *pool, struct hslab_regions *regions,
                                       struct hslab_search *search, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = search->world;
    *regions = (struct hslab_regions){.tree.space = search->space};
    if (hslab_blocks_create(pool, &regions->blocks, world, 1, err))
        return HSLAB_FAILED;
    if (hslab_routing_create(pool, &regions->routing, &regions->blocks, err))
        return HSLAB_FAILED;
    if (cut_space(pool, regions, search, err))
        return HSLAB_FAILED;

    /* At worst, all the particles of a round go to one rank. */
    const size_t fitting = search->memory / 16 / (world->size * sizeof(struct hslab_tree_particle));
    struct departures departures = {.most = hslab_min(hslab_max(fitting, BATCH), MOST_SENT)};
    enum hslab_status status = HSLAB_BULK(&local, departures.particles, departures.most, err) ||
                               HSLAB_BULK(&local, departures.destinations, departures.most, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (make_room(pool, regions, &departures, search, err))
        return HSLAB_FAILED;
    if (send_particles(regions, &departures, search, err))
        return HSLAB_FAILED;

    status = hslab_tree_build(pool, &regions->tree, search->threads, search->memory / 8, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    struct hslab_bounds box = hslab_tree_bounds(&regions->tree);
    struct hslab_span boxes;
    if (hslab_all_gather(pool, world, (struct hslab_span){&box, sizeof box}, &boxes, err))
        return HSLAB_FAILED;
    regions->boxes = boxes.data;
    return HSLAB_OK;
}
