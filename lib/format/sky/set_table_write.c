/* Column c of the table is dataset c of the file. The masks follow, and then their pixels. */
#include "format/sky/alm_dataset.h"
#include "format/sky/mask_pixels.h"
#include "format/sky/set_table.h"

#define WRITE_BYTES (2 * HSLAB_MIB) /* of rows, which are put together and written at a time */

static const char *text_of(const struct hslab_set *set, enum hslab_set_column column)
{
    if (column == HSLAB_SET_NAME)
        return set->name;
    const char *text = column == HSLAB_SET_GROUP ? set->group : set->unit;
    return text ? text : "";
}

/* A column's dataset, with the width of any text filled in. */
static struct hslab_set_dataset dataset_of(const struct hslab_sky *sky,
                                           enum hslab_set_column column)
{
    struct hslab_set_dataset dataset = hslab_set_dataset(column, sky->count, sky->lmax);
    if (dataset.type.size > 0)
        return dataset;
    dataset.type.size = 1;
    for (size_t s = 0; s < sky->count; s++)
        dataset.type.size = hslab_max(dataset.type.size, strlen(text_of(&sky->sets[s], column)));
    return dataset;
}

static enum hslab_status declare_mask(struct hslab_skeleton *skeleton, size_t number, size_t lmax,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *path;
    return HSLAB_FORMAT(&local, path, err, HSLAB_MASK_PATH, number) ||
           hslab_alm_dataset_declare(skeleton, path, 1, lmax, lmax, err) ||
           hslab_skeleton_attribute(skeleton, path, "lmax", HSLAB_I64, 0, &lmax, err);
}

enum hslab_status hslab_set_table_declare(struct hslab_skeleton *skeleton,
                                          const struct hslab_sky *sky, size_t *next,
                                          struct hslab_error *err)
{
    *next = HSLAB_SET_COLUMNS + sky->mask_count;
    if (hslab_skeleton_attribute(skeleton, "/", "lmax", HSLAB_I64, 0, &sky->lmax, err) ||
        hslab_skeleton_attribute(skeleton, "/", "mmax", HSLAB_I64, 0, &sky->mmax, err))
        return HSLAB_FAILED;

    for (enum hslab_set_column c = HSLAB_SET_NAME; c < HSLAB_SET_COLUMNS; c++) {
        const struct hslab_set_dataset dataset = dataset_of(sky, c);
        if (hslab_skeleton_dataset(skeleton, dataset.path, dataset.type, dataset.rank,
                                   dataset.shape, err))
            return HSLAB_FAILED;
    }

    if (hslab_skeleton_group(skeleton, "/masks", err))
        return HSLAB_FAILED;
    for (size_t k = 0; k < sky->mask_count; k++) {
        if (declare_mask(skeleton, k, sky->masks[k].lmax, err))
            return HSLAB_FAILED;
    }
    return hslab_mask_pixels_declare(skeleton, sky, next, err);
}

/* Copy a function of l or, if that is NULL, a constant. */
static void copy_by_l(double *out, const double *values, double otherwise, size_t length)
{
    for (size_t l = 0; l < length; l++)
        out[l] = values ? values[l] : otherwise;
}

/* Fill in the row of one set in a column. */
static void fill_row(void *row, size_t bytes, const struct hslab_set *set,
                     enum hslab_set_column column)
{
    double *by_l = row;
    const size_t length = bytes / sizeof *by_l;
    const size_t pure_b = set->pure_b ? 1 : 0;
    switch (column) {
    case HSLAB_SET_COMPONENTS:
        memcpy(row, &set->components, bytes);
        break;
    case HSLAB_SET_NSIDE:
        memcpy(row, &set->nside, bytes);
        break;
    case HSLAB_SET_COORDINATES:
        memcpy(row, &set->coordinates, bytes);
        break;
    case HSLAB_SET_MASK:
        memcpy(row, set->masks, bytes); /* HSLAB_FULL_SKY is then -1, and HSLAB_LOST_MASK -2 */
        break;
    case HSLAB_SET_PURE_B:
        memcpy(row, &pure_b, bytes);
        break;
    case HSLAB_SET_BEAM:
        copy_by_l(by_l, set->beams[HSLAB_T], 1, length / HSLAB_PARTS);
        copy_by_l(by_l + length / HSLAB_PARTS, set->beams[HSLAB_P], 1, length / HSLAB_PARTS);
        break;
    case HSLAB_SET_MEAN_POWER:
        copy_by_l(by_l, set->mean_power, 0, length);
        break;
    default:
        memset(row, 0, bytes);
        memcpy(row, text_of(set, column), strlen(text_of(set, column)));
    }
}

static enum hslab_status write_column(struct hslab_skeleton *skeleton, const struct hslab_sky *sky,
                                      enum hslab_set_column column, struct hslab_range sets,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_set_dataset dataset = dataset_of(sky, column);
    size_t row_bytes = dataset.type.size;
    for (size_t axis = 1; axis < dataset.rank; axis++)
        row_bytes *= dataset.shape[axis];
    const size_t step = hslab_min(hslab_ceil_div(WRITE_BYTES, row_bytes), sets.end - sets.begin);
    char *rows;
    if (HSLAB_BULK(&local, rows, step * row_bytes, err))
        return HSLAB_FAILED;

    for (size_t first = sets.begin; first < sets.end; first += step) {
        const size_t n = hslab_min(step, sets.end - first);
        for (size_t i = 0; i < n; i++)
            fill_row(rows + i * row_bytes, row_bytes, &sky->sets[first + i], column);
        if (hslab_skeleton_write(skeleton, column, first, n, rows, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_set_table_write(struct hslab_skeleton *skeleton,
                                        const struct hslab_sky *sky, struct hslab_error *err)
{
    const struct hslab_gang *gang = &sky->gang;
    for (size_t k = 0; k < sky->mask_count; k++) {
        const struct hslab_mask *mask = &sky->masks[k];
        if (!hslab_gang_holds(gang, mask->set))
            continue;
        if (hslab_alm_dataset_write(skeleton, HSLAB_SET_COLUMNS + k, &mask->alm, 1, mask->lmax,
                                    mask->lmax, &gang->world, err))
            return HSLAB_FAILED;
    }

    const struct hslab_range all_sets = {.begin = 0, .end = sky->count};
    for (enum hslab_set_column c = HSLAB_SET_NAME; c < HSLAB_SET_COLUMNS; c++) {
        const bool by_l = c >= HSLAB_SET_BEAM;
        const size_t rank = by_l ? gang->world.rank : gang->all->rank;
        if (rank == 0 && write_column(skeleton, sky, c, by_l ? gang->sets : all_sets, err))
            return HSLAB_FAILED;
    }
    return hslab_mask_pixels_write(skeleton, sky, HSLAB_SET_COLUMNS + sky->mask_count, err);
}
