#include "format/sky/mask_pixels.h"

#include "format/sky/alm_dataset.h"
#include "io/dataset.h"
#include "par/threads.h"
#include "sky/analysis/prepare.h"

#define PIXELS_PATH "/mask_pixels/%zu"
#define MOST_ITERATIONS 1e6
#define WRITE_BYTES (4 * HSLAB_MIB) /* of rings, which are read and written at a time */

enum hslab_status hslab_mask_pixels_describe(struct hslab_mask *mask, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_file *file = mask->stored.file;
    const char *path;
    hid_t id;
    if (HSLAB_FORMAT(&local, path, err, HSLAB_MASK_PATH, mask->stored.number) ||
        hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;

    double nside = 0;
    double iterations = 0;
    hslab_h5_numbers(id, path, "nside", &nside, 1);
    hslab_h5_numbers(id, path, "iterations", &iterations, 1);
    const bool valid = nside >= 0 && nside <= (double)HSLAB_MAX_NSIDE && iterations >= 0 &&
                       iterations <= MOST_ITERATIONS;
    if (!valid)
        return hslab_fail(err, "%s:%s is damaged", file->name, path);
    mask->nside = (size_t)nside;
    mask->iterations = (size_t)iterations;
    return HSLAB_OK;
}

enum hslab_status hslab_mask_pixels_load(struct hslab_pool *pool, struct hslab_mask *mask,
                                         struct hslab_error *err)
{
    if (mask->nside == 0)
        return HSLAB_OK;
    const size_t count = hslab_pixel_count(mask->nside);
    const char *path;
    struct hslab_dataset *dataset;
    const void *values;
    if (HSLAB_FORMAT(pool, path, err, PIXELS_PATH, mask->stored.number) ||
        hslab_dataset_expect(pool, &dataset, mask->stored.file, path, HSLAB_F64, 1, &count, err) ||
        hslab_dataset_load(pool, &values, dataset, err))
        return HSLAB_FAILED;
    mask->pixels = values;
    return HSLAB_OK;
}

static enum hslab_status declare(struct hslab_skeleton *skeleton, const struct hslab_mask *mask,
                                 size_t number, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t count = hslab_pixel_count(mask->nside);
    const char *path;
    if (HSLAB_FORMAT(&local, path, err, PIXELS_PATH, number) ||
        hslab_skeleton_dataset(skeleton, path, HSLAB_F64, 1, &count, err))
        return HSLAB_FAILED;
    return HSLAB_FORMAT(&local, path, err, HSLAB_MASK_PATH, number) ||
           hslab_skeleton_attribute(skeleton, path, "nside", HSLAB_I64, 0, &mask->nside, err) ||
           hslab_skeleton_attribute(skeleton, path, "iterations", HSLAB_I64, 0, &mask->iterations,
                                    err);
}

enum hslab_status hslab_mask_pixels_declare(struct hslab_skeleton *skeleton,
                                            const struct hslab_sky *sky, size_t *count,
                                            struct hslab_error *err)
{
    for (size_t k = 0; k < sky->mask_count; k++) {
        if (sky->masks[k].nside == 0)
            continue;
        if (declare(skeleton, &sky->masks[k], k, err))
            return HSLAB_FAILED;
        (*count)++;
    }
    return HSLAB_OK;
}

/* Consecutive rings of an effective mask. */
struct stretch {
    const struct hslab_mask *mask;
    struct hslab_prepared prepared;
    size_t first_ring;
    double *pixels;
    double *scratch; /* by thread: as a struct hslab_ring has it */
};

static size_t scratch_length(size_t nside)
{
    return 4 * (4 * nside);
}

/* A task: read one ring of a stretch. */
static enum hslab_status read_ring(void *context, size_t item, size_t thread,
                                   struct hslab_error *err)
{
    (void)err;
    const struct stretch *stretch = context;
    const size_t nside = stretch->mask->nside;
    const struct hslab_sky_ring place = hslab_sky_ring(nside, stretch->first_ring + item);
    const struct hslab_ring ring = {
        .pair = place.pair,
        .geometry = hslab_ring_pair(nside, place.pair),
        .scratch = stretch->scratch + thread * scratch_length(nside),
    };
    const struct hslab_ring_values values =
        hslab_prepared_read(&stretch->prepared, &ring, stretch->mask->part, place.side);
    const size_t start = place.first - hslab_ring_start(nside, stretch->first_ring);
    memcpy(stretch->pixels + start, values.weights, place.pixels * sizeof(double));
    return HSLAB_OK;
}

/* Write some rings of a mask that is not stored. */
static enum hslab_status write_from_map(struct hslab_skeleton *skeleton, size_t dataset,
                                        const struct hslab_sky *sky, const struct hslab_mask *mask,
                                        struct hslab_range rings, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t nside = mask->nside;
    const size_t threads = hslab_thread_count(sky->gang.all);
    const size_t step = hslab_min(WRITE_BYTES / (4 * nside * sizeof(double)), 4 * nside);
    struct hslab_open_masks open = {.pool = &local, .memory = sky->spare_memory};
    struct stretch stretch = {.mask = mask};
    if (hslab_prepare(&open, &stretch.prepared, sky, &sky->sets[mask->set], err) ||
        HSLAB_BULK(&local, stretch.pixels, step * 4 * nside, err) ||
        HSLAB_BULK(&local, stretch.scratch, threads * scratch_length(nside), err))
        return HSLAB_FAILED;

    for (size_t ring = rings.begin; ring < rings.end; ring += step) {
        const size_t end = hslab_min(ring + step, rings.end);
        const size_t first = hslab_ring_start(nside, ring);
        stretch.first_ring = ring;
        if (hslab_parallel_for(threads, end - ring, read_ring, &stretch, err) ||
            hslab_skeleton_write(skeleton, dataset, first, hslab_ring_start(nside, end) - first,
                                 stretch.pixels, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status write_share(struct hslab_skeleton *skeleton, size_t dataset,
                                     const struct hslab_sky *sky, const struct hslab_mask *mask,
                                     struct hslab_error *err)
{
    const struct hslab_range rings =
        hslab_my_share(&sky->gang.world, hslab_ring_count(mask->nside));
    if (rings.begin == rings.end)
        return HSLAB_OK;
    if (!mask->stored.file)
        return write_from_map(skeleton, dataset, sky, mask, rings, err);
    const size_t first = hslab_ring_start(mask->nside, rings.begin);
    const size_t count = hslab_ring_start(mask->nside, rings.end) - first;
    return hslab_skeleton_write(skeleton, dataset, first, count, mask->pixels + first, err);
}

enum hslab_status hslab_mask_pixels_write(struct hslab_skeleton *skeleton,
                                          const struct hslab_sky *sky, size_t first,
                                          struct hslab_error *err)
{
    size_t dataset = first;
    for (size_t k = 0; k < sky->mask_count; k++) {
        const struct hslab_mask *mask = &sky->masks[k];
        if (mask->nside == 0)
            continue;
        if (hslab_gang_holds(&sky->gang, mask->set) &&
            write_share(skeleton, dataset, sky, mask, err))
            return HSLAB_FAILED;
        dataset++;
    }
    return HSLAB_OK;
}
