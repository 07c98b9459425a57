/*
 * The table is wrapped in another that has the values to store, and that one goes to the writer of
 * FITS tables. healpy knows no mark for a bad pixel but a float's, so integers that have bad pixels
 * become floats.
 */
#include "format/maps/save.h"

#include "format/fits/table_write.h"
#include "format/healpix/map_write.h"
#include "format/maps/rows.h"
#include "kernel/kernel.h"
#include "pipe/file_type.h"

struct pixels {
    struct hslab_table *source;
    struct hslab_rows rows;
    double values[HSLAB_BATCH];
};

bool hslab_saves_as_map(const struct hslab_table *table, const char *name)
{
    if (!hslab_is_map_rows(table))
        return false;
    const enum hslab_file_type type = hslab_file_type_of(name);
    return type == HSLAB_TO_FITS || (type == HSLAB_TO_HDF5 && !hslab_promises_hdf5(name));
}

static enum hslab_status read_pixels(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values;
    struct pixels *pixels = table->reader;
    const struct hslab_column *column = &pixels->source->chosen[index];
    const struct hslab_type type = table->columns[index].type;
    if (type.kind != HSLAB_FLOAT) {
        if (hslab_table_read(pixels->source, column, first, n, &pixels->rows, err))
            return HSLAB_FAILED;
        memcpy(buffer, pixels->rows.values, n * type.size);
        return HSLAB_OK;
    }

    for (size_t done = 0; done < n; done += HSLAB_BATCH) {
        const size_t count = hslab_min(n - done, HSLAB_BATCH);
        if (hslab_read_pixels(pixels->source, column, first + done, count, &pixels->rows,
                              pixels->values, err))
            return HSLAB_FAILED;
        hslab_mark_unseen(pixels->values, count);
        hslab_narrow((char *)buffer + done * type.size, type, pixels->values, count);
    }
    return HSLAB_OK;
}

/* Whether a constant describes how the input's pixels were stored. */
static bool describes_layout(const struct hslab_constant *constant)
{
    static const char *const names[] = {"nside", "NSIDE", "ORDER",    "FIRSTPIX", "LASTPIX",
                                        "GRAIN", "NPIX",  "OBS_NPIX", "BAD_DATA"};
    return HSLAB_INDEX_OF(constant->name, names, HSLAB_LENGTH(names)) < HSLAB_LENGTH(names);
}

static enum hslab_status copy_constants(struct hslab_table *table, const struct hslab_facts *facts,
                                        struct hslab_error *err)
{
    for (size_t i = 0; i < facts->constant_count; i++) {
        const struct hslab_constant *constant = &facts->constants[i];
        if (constant->conflict || describes_layout(constant))
            continue;
        if (hslab_add_constant(table->pool, &table->facts, constant->name, constant->value, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Set has_bad, by chosen column, to 1 for integers that have a bad pixel in this rank's share. */
static enum hslab_status find_bad_integers(const struct hslab_world *world,
                                           struct hslab_table *source, size_t *has_bad,
                                           struct hslab_error *err)
{
    const struct hslab_range mine = hslab_table_share(world, source);
    for (size_t c = 0; c < source->chosen_count; c++) {
        const struct hslab_column *column = &source->chosen[c];
        if (hslab_table_need_readable(source, column, err))
            return HSLAB_FAILED;
        if (column->components != 1 || column->type.kind == HSLAB_STRING)
            return hslab_fail(err,
                              "%s: a map holds single numbers, unlike '%s'; save it with --rows",
                              source->name, column->name);
        if (column->type.kind == HSLAB_FLOAT)
            continue;
        if (source->filter)
            has_bad[c] = 1;
        else if (column->meaning.has_missing &&
                 hslab_look_for_missing(source, column, mine, &has_bad[c], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status wrap(struct hslab_pool *pool, struct hslab_table **table,
                              struct hslab_table *source, const size_t *has_bad,
                              struct hslab_error *err)
{
    struct pixels *pixels;
    struct hslab_column *columns;
    if (HSLAB_NEW(pool, pixels, 1, err) || HSLAB_NEW(pool, columns, source->chosen_count, err))
        return HSLAB_FAILED;
    pixels->source = source;
    pixels->rows.pool = pool;

    for (size_t c = 0; c < source->chosen_count; c++) {
        columns[c] = source->chosen[c];
        if (has_bad[c]) {
            columns[c].type = columns[c].type.size < sizeof(float) ? HSLAB_F32 : HSLAB_F64;
            columns[c].meaning = hslab_meaning_same_unit(columns[c].meaning);
        }
        columns[c].meaning.has_missing = false;
    }
    if (hslab_table_new(pool, table, source->name, source->rows, columns, source->chosen_count,
                        err))
        return HSLAB_FAILED;
    (*table)->read = read_pixels;
    (*table)->reader = pixels;
    return copy_constants(*table, &source->facts, err);
}

static enum hslab_status add_keywords(struct hslab_fits_writer *writer, const void *map,
                                      struct hslab_error *err)
{
    return hslab_map_keywords(writer, map, err);
}

/* Collective. */
static enum hslab_status write_map(struct hslab_output *out, void *data, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *source = data;
    size_t *has_bad;
    const enum hslab_status status = HSLAB_NEW(&local, has_bad, source->chosen_count, err) ||
                                     find_bad_integers(out->world, source, has_bad, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    hslab_all_reduce(out->world, has_bad, source->chosen_count, HSLAB_MAX);

    struct hslab_table *table = NULL;
    if (hslab_agree(out->world, wrap(&local, &table, source, has_bad, err), err))
        return HSLAB_FAILED;
    const struct hslab_map map = hslab_map_of_rows(source);
    const struct hslab_fits_extras extras = {
        .kind = HSLAB_SKY,
        .add_keywords = add_keywords,
        .context = &map,
    };
    return hslab_fits_table_write_with(out, table, &extras, err);
}

struct hslab_result hslab_map_rows_result(struct hslab_table *table)
{
    return (struct hslab_result){.write = write_map, .data = table, .content = HSLAB_RESULT_SKY};
}
