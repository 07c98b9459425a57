#include "format/sky/alm_dataset.h"

#include "par/stripes.h"

#define PARTS ((size_t)2) /* of a complex number */

enum hslab_status hslab_alm_dataset_load(struct hslab_pool *pool, struct hslab_coefficients *alm,
                                         struct hslab_file *file, const char *path,
                                         size_t components, size_t lmax, size_t mmax,
                                         struct hslab_error *err)
{
    const size_t shape[] = {components, hslab_alm_count(lmax, mmax), PARTS};
    struct hslab_dataset *dataset;
    if (hslab_dataset_expect(pool, &dataset, file, path, HSLAB_F64, HSLAB_LENGTH(shape), shape,
                             err))
        return HSLAB_FAILED;

    struct hslab_alm_layout whole;
    const void *values;
    if (hslab_layout_by_l(pool, &whole, &HSLAB_ALONE, lmax, mmax, err) ||
        hslab_dataset_load(pool, &values, dataset, err))
        return HSLAB_FAILED;

    alm->rows = whole.rows;
    for (size_t c = 0; c < components; c++)
        alm->components[c] = (const struct hslab_complex *)values + c * whole.count;
    return HSLAB_OK;
}

enum hslab_status hslab_alm_dataset_declare(struct hslab_skeleton *skeleton, const char *path,
                                            size_t components, size_t lmax, size_t mmax,
                                            struct hslab_error *err)
{
    const size_t shape[] = {components, hslab_alm_count(lmax, mmax), PARTS};
    return hslab_skeleton_dataset(skeleton, path, HSLAB_F64, HSLAB_LENGTH(shape), shape, err);
}

/* Where one component goes. */
struct target {
    struct hslab_skeleton *skeleton;
    size_t dataset;
    size_t start; /* in coefficients */
};

static enum hslab_status write_coefficients(void *context, size_t first, size_t n,
                                            const void *values, struct hslab_error *err)
{
    const struct target *target = context;
    return hslab_skeleton_write_flat(target->skeleton, target->dataset,
                                     PARTS * (target->start + first), PARTS * n, values, err);
}

/* The last l of the run of rows, from first on, that follow one another in memory without a gap. */
static size_t last_adjacent_row(const size_t *rows, size_t first, size_t lmax, size_t mmax)
{
    size_t l = first;
    while (l < lmax && rows[l + 1] == rows[l] + hslab_min(l, mmax) + 1)
        l++;
    return l;
}

/* Add this rank's rows of one component, within a range of l. */
static enum hslab_status add_rows(struct hslab_stripes *stripes, const struct hslab_complex *values,
                                  const size_t *rows, struct hslab_range degrees, size_t mmax,
                                  struct hslab_error *err)
{
    const struct hslab_world *gang = stripes->world;
    size_t l = hslab_first_own_l(gang, degrees.begin);
    while (l < degrees.end) {
        /* A rank that holds every l can write many rows at once. */
        const size_t last = gang->size == 1 ? last_adjacent_row(rows, l, degrees.end - 1, mmax) : l;
        const size_t start = hslab_alm_row_start(l, mmax);
        const size_t n = hslab_alm_row_start(last + 1, mmax) - start;
        if (hslab_stripes_add(stripes, start, n, values + rows[l], err))
            return HSLAB_FAILED;
        l = last + gang->size;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_alm_dataset_write(struct hslab_skeleton *skeleton, size_t dataset,
                                          const struct hslab_coefficients *alm, size_t components,
                                          size_t lmax, size_t mmax, const struct hslab_world *gang,
                                          struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct target target = {.skeleton = skeleton, .dataset = dataset};
    struct hslab_stripes stripes = {
        .pool = &local,
        .world = gang,
        .item_bytes = sizeof(struct hslab_complex),
        .write = write_coefficients,
        .context = &target,
    };
    const size_t step = hslab_ceil_div(hslab_stripes_round(&stripes), mmax + 1);

    for (size_t c = 0; c < components; c++) {
        target.start = c * hslab_alm_count(lmax, mmax);
        for (size_t l = 0; l <= lmax; l += step) {
            const struct hslab_range degrees = {.begin = l, .end = hslab_min(l + step, lmax + 1)};
            const enum hslab_status status =
                add_rows(&stripes, alm->components[c], alm->rows, degrees, mmax, err);
            if (hslab_stripes_flush(&stripes, status, err))
                return HSLAB_FAILED;
        }
    }
    hslab_paged_drop(&alm->room);
    return HSLAB_OK;
}
