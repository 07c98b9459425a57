#include "format/sky/alm_dataset.h"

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

/* The last l of the run of rows, from first on, that follow one another in memory without a gap. */
static size_t last_adjacent_row(const size_t *rows, size_t first, size_t lmax, size_t mmax)
{
    size_t l = first;
    while (l < lmax && rows[l + 1] == rows[l] + hslab_min(l, mmax) + 1)
        l++;
    return l;
}

enum hslab_status hslab_alm_dataset_write(struct hslab_skeleton *skeleton, size_t dataset,
                                          const struct hslab_coefficients *alm, size_t components,
                                          size_t lmax, size_t mmax, const struct hslab_world *gang,
                                          struct hslab_error *err)
{
    for (size_t c = 0; c < components; c++) {
        const size_t component_start = c * hslab_alm_count(lmax, mmax);
        size_t l = gang->rank;
        while (l <= lmax) {
            /* A rank that holds every l can write many rows at once. */
            const size_t last = gang->size == 1 ? last_adjacent_row(alm->rows, l, lmax, mmax) : l;
            const size_t start = hslab_alm_row_start(l, mmax);
            const size_t n = hslab_alm_row_start(last + 1, mmax) - start;
            if (hslab_skeleton_write_flat(skeleton, dataset, PARTS * (component_start + start),
                                          PARTS * n, alm->components[c] + alm->rows[l], err))
                return HSLAB_FAILED;
            l = last + gang->size;
        }
    }
    hslab_paged_drop(&alm->room);
    return HSLAB_OK;
}
