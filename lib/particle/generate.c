/*
 * Each particle is either spread evenly through the box or a member of a halo. A member's halo is
 * chosen by the square of a uniform number, which gives the halos' sizes a power law. Halos are
 * Gaussian, and all have about the same density.
 *
 * Random numbers are addressed, not drawn in turn: row r has stream 2r, halo h has stream 2h + 1,
 * and each quantity has a fixed place in its stream. So any rank can compute any row.
 */
#include "particle/generate.h"

#include "base/random.h"
#include "table/positions.h"

#define BOX_SIZE 100.0
#define MEAN_MEMBERS 100.0 /* of a halo */
#define OVERDENSITY 300.0  /* of a halo, relative to the mean density */
/* The volume that a Gaussian of unit width in effect fills: (4 pi)^(3/2). */
#define GAUSSIAN_VOLUME 44.5
#define BULK_SPEED 300.0       /* the dispersion of halos and of free particles, along an axis */
#define SPEED_PER_LENGTH 500.0 /* a halo's internal dispersion, over its width */

enum column { COORDINATES, VELOCITIES, IDS };

/* Places in a stream of random numbers. All but the first are followed by those of further axes. */
enum { RANDOM_HALO = 0, RANDOM_POSITION = 1, RANDOM_VELOCITY = 4, RANDOM_SCATTER = 8 };

struct generator {
    struct hslab_table table;
    uint64_t seed;
};

/* One component of a particle's position or velocity. */
static double random_component(uint64_t seed, size_t rows, size_t column, size_t row, size_t axis)
{
    const uint64_t stream = hslab_random(seed, 2 * row);
    const double choice = 2 * hslab_random_uniform(stream, RANDOM_HALO) - 1;

    /* A free particle is its own centre. A member is scattered around the centre of its halo. */
    uint64_t centre_stream = stream;
    double scatter = 0;
    if (choice >= 0) {
        const double halo_count = ceil((double)rows / 2 / MEAN_MEMBERS);
        const double halo = floor(choice * choice * halo_count);
        const double mass_fraction = (sqrt(halo + 1) - sqrt(halo)) / sqrt(halo_count) / 2;
        const double width = cbrt(mass_fraction / (OVERDENSITY * GAUSSIAN_VOLUME)); /* in boxes */
        centre_stream = hslab_random(seed, 2 * (uint64_t)halo + 1);
        scatter =
            hslab_random_normal(stream, RANDOM_SCATTER + 3 * column + axis) * BOX_SIZE * width;
    }

    if (column == VELOCITIES) {
        const double bulk = BULK_SPEED * hslab_random_normal(centre_stream, RANDOM_VELOCITY + axis);
        return bulk + SPEED_PER_LENGTH * scatter;
    }
    const double centre = BOX_SIZE * hslab_random_uniform(centre_stream, RANDOM_POSITION + axis);
    return hslab_wrapped(centre + scatter, BOX_SIZE);
}

/* The table's read(). */
static enum hslab_status read_particles(struct hslab_table *table, size_t index, size_t first,
                                        size_t n, void *buffer, const void **values,
                                        struct hslab_error *err)
{
    (void)err;
    const struct generator *generator = table->reader;
    *values = buffer;
    if (index == IDS) {
        uint64_t *ids = buffer;
        for (size_t i = 0; i < n; i++)
            ids[i] = first + i + 1;
        return HSLAB_OK;
    }

    float *vectors = buffer;
    for (size_t i = 0; i < n; i++) {
        for (size_t axis = 0; axis < 3; axis++)
            vectors[3 * i + axis] =
                (float)random_component(generator->seed, table->rows, index, first + i, axis);
    }
    return HSLAB_OK;
}

static enum hslab_status create_table(struct hslab_pool *pool, struct hslab_table **result,
                                      size_t rows, uint64_t seed, struct hslab_error *err)
{
    struct generator *generator;
    if (HSLAB_NEW(pool, generator, 1, err))
        return HSLAB_FAILED;
    generator->seed = seed;
    generator->table = (struct hslab_table){
        .pool = pool,
        .name = "particles",
        .rows = rows,
        .period = {BOX_SIZE, BOX_SIZE, BOX_SIZE},
        .read = read_particles,
        .reader = generator,
    };

    struct hslab_table *table = &generator->table;
    if (hslab_table_add(table, hslab_column("Coordinates", HSLAB_F32, 3), err) ||
        hslab_table_add(table, hslab_column("Velocities", HSLAB_F32, 3), err) ||
        hslab_table_add(table, hslab_column("ParticleIDs", HSLAB_U64, 1), err))
        return HSLAB_FAILED;
    *result = table;
    return hslab_table_choose(table, NULL, err);
}

enum hslab_status hslab_random_particles(struct hslab_pool *pool, struct hslab_table **result,
                                         const struct hslab_world *world, size_t rows,
                                         uint64_t seed, struct hslab_error *err)
{
    const enum hslab_status status = create_table(pool, result, rows, seed, err);
    return hslab_agree(world, status, err);
}
