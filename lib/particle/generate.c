#include "particle/generate.h"

#include "base/random.h"
#include "par/collective.h"
#include "table/hdf5/write.h"
#include "table/positions.h"

#define BOX 100.0
#define MEAN_MEMBERS 100.0

enum { COORDINATES, VELOCITIES, IDS };

/*
 * A member's halo is the square of a uniform number, which gives sizes a power law. Halos are
 * Gaussian, and all have about 300 times the mean density.
 */
static double draw_value(uint64_t seed, size_t rows, size_t column, size_t row, size_t axis)
{
    const uint64_t own = hslab_random(seed, 2 * row);
    const double halos = ceil((double)rows / 2 / MEAN_MEMBERS),
                 u = 2 * hslab_random_uniform(own, 0) - 1;
    const double halo = floor(u * u * halos),
                 share = (sqrt(halo + 1) - sqrt(halo)) / sqrt(halos) / 2;
    const uint64_t home = u < 0 ? own : hslab_random(seed, 2 * (uint64_t)halo + 1);
    const double scatter =
        u < 0 ? 0
              : hslab_random_normal(own, 8 + 3 * column + axis) * BOX * cbrt(share / (300 * 44.5));
    if (column == VELOCITIES)
        return 300 * hslab_random_normal(home, 4 + axis) + 500 * scatter;
    return hslab_wrapped(BOX * hslab_random_uniform(home, 1 + axis) + scatter, BOX);
}

static enum hslab_status draw(struct hslab_table *table, size_t index, size_t first, size_t n,
                              void *buffer, const void **values, struct hslab_error *err)
{
    (void)values, (void)err;
    for (size_t i = 0; index == IDS && i < n; i++)
        ((uint64_t *)buffer)[i] = first + i + 1;
    for (size_t i = 0; index != IDS && i < 3 * n; i++)
        ((float *)buffer)[i] = (float)draw_value(*(const uint64_t *)table->reader, table->rows,
                                                 index, first + i / 3, i % 3);
    return HSLAB_OK;
}

enum hslab_status hslab_generate_particles(struct hslab_output *out, size_t rows, uint64_t seed,
                                           struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table table = {&local,       out->name,      rows, .period = {BOX, BOX, BOX},
                                .read = draw, .reader = &seed};
    return hslab_agree(
               out->world,
               hslab_table_add(&table, hslab_column("Coordinates", HSLAB_F32, 3), err) ||
                   hslab_table_add(&table, hslab_column("Velocities", HSLAB_F32, 3), err) ||
                   hslab_table_add(&table, hslab_column("ParticleIDs", HSLAB_U64, 1), err) ||
                   hslab_table_choose(&table, NULL, err),
               err) ||
           hslab_table_save(out, &table, err);
}
