#include <math.h>

#include "format/sky/alm_dataset.h"
#include "format/sky/mask_pixels.h"
#include "format/sky/set_table.h"

/* The table of a file that is being read, but for what is by l. */
struct stored_table {
    struct hslab_file *file;
    size_t lmax, mmax;
    size_t rows;
    const void *values[HSLAB_SET_BEAM]; /* NULL for a column that the file lacks */
    size_t sizes[HSLAB_SET_BEAM];       /* of a value */
};

/* Read an attribute that is an lmax or an mmax. */
static enum hslab_status read_limit(struct hslab_file *file, const char *object, const char *name,
                                    size_t most, size_t *limit, struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;

    double value;
    const size_t found = hslab_h5_numbers(id, object, name, &value, 1);
    const bool valid = found > 0 && value >= 0 && value <= (double)most;
    if (!valid)
        return hslab_fail(err, "%s:%s: its %s is damaged", file->name, object, name);
    *limit = (size_t)value;
    return HSLAB_OK;
}

/* The gang of the file's first set will hold all its masks. */
static enum hslab_status add_masks(struct hslab_sky *sky, struct hslab_file *file,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    hid_t id;
    struct hslab_names members;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_members(&local, &members, id, "/masks", file->name, err))
        return HSLAB_FAILED;

    for (size_t k = 0; k < members.count; k++) {
        struct hslab_mask mask = {.stored = {.file = file, .number = k}};
        const char *path;
        if (HSLAB_FORMAT(&local, path, err, HSLAB_MASK_PATH, k) ||
            read_limit(file, path, "lmax", HSLAB_MAX_L, &mask.lmax, err))
            return HSLAB_FAILED;
        if (hslab_mask_pixels_describe(&mask, err) || hslab_sky_add_mask(sky, mask, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Open a column's dataset. *dataset is NULL if it is optional and absent. */
static enum hslab_status open_column(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                     struct hslab_file *file, struct hslab_set_dataset wanted,
                                     struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    *dataset = NULL;
    if (wanted.optional && H5Lexists(id, wanted.path, H5P_DEFAULT) == 0)
        return HSLAB_OK;
    return hslab_dataset_expect(pool, dataset, file, wanted.path, wanted.type, wanted.rank,
                                wanted.shape, err);
}

/* The names say how many rows the other columns must have. */
static enum hslab_status load_columns(struct hslab_pool *pool, struct stored_table *table,
                                      struct hslab_error *err)
{
    table->rows = HSLAB_ANY;
    for (enum hslab_set_column c = HSLAB_SET_NAME; c < HSLAB_SET_BEAM; c++) {
        struct hslab_dataset *dataset;
        if (open_column(pool, &dataset, table->file, hslab_set_dataset(c, table->rows, table->lmax),
                        err))
            return HSLAB_FAILED;
        if (!dataset)
            continue;
        if (hslab_dataset_load(pool, &table->values[c], dataset, err))
            return HSLAB_FAILED;
        table->rows = dataset->shape[0];
        table->sizes[c] = dataset->type.size;
    }
    if (table->rows == 0)
        return hslab_fail(err, "%s: has no sets", table->file->name);
    return HSLAB_OK;
}

/* A copy of one cell of text. NULL on failure. */
static const char *copy_text(struct hslab_pool *pool, const struct stored_table *table,
                             enum hslab_set_column column, size_t row, struct hslab_error *err)
{
    const char *texts = table->values[column];
    if (!texts)
        return "";
    const size_t width = table->sizes[column];
    return hslab_format(pool, err, "%.*s", (int)width, texts + row * width);
}

/* Append the set in one row of the table. */
static enum hslab_status add_set(struct hslab_sky *sky, const struct stored_table *table,
                                 size_t row, struct hslab_error *err)
{
    const size_t *components = table->values[HSLAB_SET_COMPONENTS];
    const size_t *nsides = table->values[HSLAB_SET_NSIDE];
    const char *coordinates = table->values[HSLAB_SET_COORDINATES];
    const size_t *masks = table->values[HSLAB_SET_MASK];
    const size_t *pure_b = table->values[HSLAB_SET_PURE_B];
    HSLAB_ASSUME(components && nsides && coordinates && masks);

    struct hslab_set set = {
        .name = copy_text(sky->pool, table, HSLAB_SET_NAME, row, err),
        .file = table->file->name,
        .group = copy_text(sky->pool, table, HSLAB_SET_GROUP, row, err),
        .form = HSLAB_COEFFICIENTS,
        .components = components[row],
        .nside = nsides[row],
        .lmax = table->lmax,
        .mmax = table->mmax,
        .coordinates = coordinates[row],
        .unit = copy_text(sky->pool, table, HSLAB_SET_UNIT, row, err),
        .pure_b = pure_b && pure_b[row] != 0,
        .stored = {.file = table->file, .number = row},
    };
    if (!set.name || !set.unit || !set.group)
        return HSLAB_FAILED;
    if (set.unit[0] == '\0')
        set.unit = NULL;
    if (set.group[0] == '\0')
        set.group = NULL;

    bool damaged = set.components < 1 || set.components > HSLAB_SKY_COMPONENTS;
    for (size_t part = 0; part < HSLAB_PARTS; part++) {
        set.masks[part] = masks[row * HSLAB_PARTS + part];
        if (set.masks[part] >= sky->mask_count && set.masks[part] < HSLAB_LOST_MASK)
            damaged = true;
    }
    if (damaged)
        return hslab_fail(err, "%s:/sets is damaged", set.file);
    return hslab_sky_add_set(sky, set, err);
}

enum hslab_status hslab_set_table_read(struct hslab_sky *sky, struct hslab_file *file,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct stored_table table = {.file = file};
    if (read_limit(file, "/", "lmax", HSLAB_MAX_L, &table.lmax, err) ||
        read_limit(file, "/", "mmax", table.lmax, &table.mmax, err))
        return HSLAB_FAILED;
    if (add_masks(sky, file, err) || load_columns(&local, &table, err))
        return HSLAB_FAILED;

    for (size_t row = 0; row < table.rows; row++) {
        if (add_set(sky, &table, row, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Copy the rows of some sets in a column that is by l. If the file lacks it, they are NaN. */
static enum hslab_status load_rows(struct hslab_pool *pool, double **values,
                                   enum hslab_set_column column, const struct hslab_set *first,
                                   size_t count, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_stored_place place = first->stored;
    const size_t parts = column == HSLAB_SET_BEAM ? HSLAB_PARTS : 1;
    const size_t total = count * parts * (first->lmax + 1);
    struct hslab_dataset *dataset;
    if (open_column(&local, &dataset, place.file, hslab_set_dataset(column, HSLAB_ANY, first->lmax),
                    err) ||
        HSLAB_BULK(pool, *values, total, err))
        return HSLAB_FAILED;

    if (!dataset) {
        for (size_t i = 0; i < total; i++)
            (*values)[i] = NAN;
        return HSLAB_OK;
    }
    if (dataset->shape[0] < place.number + count)
        return hslab_fail(err, "%s:/sets is damaged", place.file->name);
    return hslab_dataset_rows(dataset, place.number, count, *values, err);
}

enum hslab_status hslab_set_table_load(struct hslab_pool *pool, struct hslab_set *sets,
                                       size_t count, struct hslab_error *err)
{
    double *beams;
    double *mean_powers;
    if (load_rows(pool, &beams, HSLAB_SET_BEAM, sets, count, err) ||
        load_rows(pool, &mean_powers, HSLAB_SET_MEAN_POWER, sets, count, err))
        return HSLAB_FAILED;

    const size_t length = sets[0].lmax + 1;
    for (size_t s = 0; s < count; s++) {
        for (size_t part = 0; part < HSLAB_PARTS; part++)
            sets[s].beams[part] = beams + (s * HSLAB_PARTS + part) * length;
        sets[s].mean_power = mean_powers + s * length;
    }
    return HSLAB_OK;
}
