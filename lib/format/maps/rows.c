#include "format/maps/rows.h"

#include <math.h>

#include "format/fits/cells.h"
#include "format/fits/table.h"
#include "format/healpix/map_read.h"
#include "kernel/kernel.h"
#include "table/expr/evaluate.h"
#include "table/schema/merge_facts.h"

/* For all the gzipped files and the indices of partial maps. The rest go into scratch files. */
#define MOST_IN_MEMORY (256 * HSLAB_MIB)

#define CONVERTED 2048 /* values at a time */

enum content { VALUES, PIXEL, LONGITUDE, LATITUDE };

/* One of the operands. */
struct operand {
    struct hslab_stored_map stored;
    struct hslab_map map; /* loaded when it is first read */
    size_t first_column;
};

/* Where the values of one of the table's columns come from. */
struct origin {
    enum content content;
    struct operand *operand;
    size_t component;
    struct hslab_column column; /* as it was described */
};

struct reader {
    struct operand *operands;
    size_t operand_count;
    struct origin *origins; /* by column */
    size_t nside;
    char coordinates;
};

static void read_positions(size_t nside, enum content content, size_t first, size_t n, double *out)
{
    for (size_t done = 0; done < n;) {
        const struct hslab_sky_ring ring = hslab_ring_of_pixel(nside, first + done);
        const double latitude = hslab_ring_latitude(&ring);
        const size_t j = first + done - ring.first;
        const size_t count = hslab_min(n - done, ring.pixels - j);
        for (size_t i = 0; i < count; i++)
            out[done + i] = content == LATITUDE ? latitude : hslab_pixel_longitude(&ring, j + i);
        done += count;
    }
}

/* Convert doubles back to the integers that they were read from. */
static enum hslab_status store_integers(const struct origin *origin, const double *values, size_t n,
                                        char *out, struct hslab_error *err)
{
    const struct hslab_column *column = &origin->column;
    for (size_t i = 0; i < n; i++) {
        if (fabs(values[i]) >= 0x1p53)
            return hslab_fail(err, "%s: column '%s' has integers beyond 2^53, too large for a map",
                              origin->operand->map.name, column->name);
        uint64_t bits = column->meaning.missing_integer;
        if (!isnan(values[i]))
            bits = (uint64_t)(int64_t)values[i];
        memcpy(out + i * column->type.size, &bits, column->type.size); /* the low bytes */
    }
    return HSLAB_OK;
}

static enum hslab_status read_values(const struct reader *reader, const struct origin *origin,
                                     size_t first, size_t n, char *out, struct hslab_error *err)
{
    struct operand *operand = origin->operand;
    const size_t memory = MOST_IN_MEMORY / reader->operand_count;
    if (!operand->map.read_ring && hslab_map_load(&operand->map, &operand->stored, memory, err))
        return HSLAB_FAILED;

    const struct hslab_type type = origin->column.type;
    double values[CONVERTED];
    for (size_t done = 0; done < n; done += CONVERTED) {
        const size_t count = hslab_min(n - done, CONVERTED);
        hslab_map_read_pixels(&operand->map, origin->component, first + done, count, values);
        if (type.kind == HSLAB_FLOAT)
            hslab_narrow(out + done * type.size, type, values, count);
        else if (store_integers(origin, values, count, out + done * type.size, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status read_rows(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    (void)values;
    const struct reader *reader = table->reader;
    const struct origin *origin = &reader->origins[index];
    if (origin->content == VALUES)
        return read_values(reader, origin, first, n, buffer, err);
    if (origin->content != PIXEL) {
        read_positions(reader->nside, origin->content, first, n, buffer);
        return HSLAB_OK;
    }
    int64_t *pixels = buffer;
    for (size_t i = 0; i < n; i++)
        pixels[i] = (int64_t)(first + i);
    return HSLAB_OK;
}

/*
 * Integers that can be bad, or absent from a partial map, need a value to stand for that. Unless
 * they are int64 already, they become signed and twice as wide, so that no real value is taken.
 */
static void allow_for_bad_pixels(struct hslab_column *column,
                                 const struct hslab_stored_component *stored)
{
    const bool states_bad_value = fabs(stored->bad) < 0x1p64;
    if (!stored->pixels && !states_bad_value && !stored->negated)
        return;
    if (column->meaning.logical != HSLAB_BOOL)
        column->type = HSLAB_TYPE(HSLAB_INT, hslab_min(2 * column->type.size, sizeof(int64_t)));
    column->meaning.has_missing = true;
    column->meaning.missing_integer = hslab_usual_missing_integer(column->type);
}

static enum hslab_status add_column(struct hslab_table *table, struct origin origin,
                                    struct hslab_error *err)
{
    struct reader *reader = table->reader;
    if (HSLAB_GROW(table->pool, reader->origins, table->column_count, err))
        return HSLAB_FAILED;
    reader->origins[table->column_count] = origin;
    return hslab_table_add(table, origin.column, err);
}

/* How many operands have a column of this name. */
static size_t count_holders(const struct reader *reader, const char *name)
{
    size_t holders = 0;
    for (size_t i = 0; i < reader->operand_count; i++) {
        const struct hslab_stored_map *map = &reader->operands[i].stored;
        if (HSLAB_INDEX_OF(name, map->components, map->component_count) < map->component_count)
            holders++;
    }
    return holders;
}

/* A name that several operands have gets the operand's number, and any other twin its column's. */
static enum hslab_status name_column(const struct hslab_table *table, struct origin *origin,
                                     struct hslab_error *err)
{
    const struct reader *reader = table->reader;
    const struct hslab_stored_component *stored =
        &origin->operand->stored.components[origin->component];
    const size_t operand_number = (size_t)(origin->operand - reader->operands) + 1;
    const size_t column_number = stored->values->index + 1;

    const char *name = stored->name;
    if (name[0] == '\0' && HSLAB_FORMAT(table->pool, name, err, "column%zu", column_number))
        return HSLAB_FAILED;
    if (count_holders(reader, stored->name) > 1 &&
        HSLAB_FORMAT(table->pool, name, err, "%s_%zu", name, operand_number))
        return HSLAB_FAILED;
    while (hslab_table_has(table, name)) {
        if (HSLAB_FORMAT(table->pool, name, err, "%s_%zu", name, column_number))
            return HSLAB_FAILED;
    }
    origin->column.name = name;
    return HSLAB_OK;
}

static enum hslab_status add_values(struct hslab_table *table, struct operand *operand,
                                    struct hslab_error *err)
{
    operand->first_column = table->column_count;
    for (size_t c = 0; c < operand->stored.component_count; c++) {
        const struct hslab_stored_component *stored = &operand->stored.components[c];
        struct origin origin = {
            .operand = operand,
            .component = c,
            .column = hslab_column(NULL, HSLAB_F64, 1),
        };
        hslab_fits_choose_type(&origin.column, stored->values);
        origin.column.meaning.unit = hslab_known_unit(stored->values);
        if (hslab_is_integer(origin.column.type))
            allow_for_bad_pixels(&origin.column, stored);
        if (name_column(table, &origin, err) || add_column(table, origin, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A column of the file's own keeps its name. */
static enum hslab_status add_derived(struct hslab_table *table, struct hslab_error *err)
{
    static const char *const names[] = {[PIXEL] = "pixel", [LONGITUDE] = "lon", [LATITUDE] = "lat"};
    for (enum content content = PIXEL; content <= LATITUDE; content++) {
        if (hslab_table_has(table, names[content]))
            continue;
        struct origin origin = {
            .content = content,
            .column = hslab_column(names[content], content == PIXEL ? HSLAB_I64 : HSLAB_F64, 1),
        };
        origin.column.derived = true;
        origin.column.meaning.unit = content == PIXEL ? NULL : "deg";
        if (add_column(table, origin, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status open_operand(struct hslab_pool *pool, struct operand *operand,
                                      const struct hslab_source *source, struct hslab_error *err)
{
    struct hslab_fits *fits;
    if (!hslab_file_is_fits(source->file))
        return hslab_fail(err, "%s: is no map, so it cannot be read together with one",
                          source->name);
    if (hslab_fits_open(pool, &fits, source->file, source->path, err) ||
        hslab_describe_map_columns(&operand->stored, fits, NULL, err))
        return HSLAB_FAILED;
    struct hslab_facts *facts = &operand->stored.facts;
    return hslab_add_constant(pool, facts, "nside", (double)operand->stored.nside, err) ||
           hslab_fits_add_constants(pool, facts, fits, err);
}

/* Set the reader's nside and coordinates. What a file does not say agrees with anything. */
static enum hslab_status check_operands(struct reader *reader, struct hslab_error *err)
{
    const struct hslab_stored_map *first = &reader->operands[0].stored;
    const struct hslab_stored_map *oriented = first;
    for (size_t i = 1; i < reader->operand_count; i++) {
        const struct hslab_stored_map *map = &reader->operands[i].stored;
        if (map->nside != first->nside)
            return hslab_fail(err, "%s has nside %zu, but %s has %zu; change one with hslab map",
                              first->fits->name, first->nside, map->fits->name, map->nside);
        if (!oriented->coordinates)
            oriented = map;
        if (map->coordinates && map->coordinates != oriented->coordinates)
            return hslab_fail(err, "%s has coordinates %c, but %s has %c", oriented->fits->name,
                              oriented->coordinates, map->fits->name, map->coordinates);
    }
    reader->nside = first->nside;
    reader->coordinates = oriented->coordinates;
    return HSLAB_OK;
}

static enum hslab_status merge_facts(struct hslab_table *table, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct reader *reader = table->reader;
    struct hslab_named_facts *all;
    if (HSLAB_NEW(&local, all, reader->operand_count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < reader->operand_count; i++) {
        const struct hslab_stored_map *map = &reader->operands[i].stored;
        all[i] = (struct hslab_named_facts){.name = map->fits->name, .facts = &map->facts};
    }
    return hslab_facts_merge(table->pool, &table->facts, all, reader->operand_count, err);
}

enum hslab_status hslab_open_map_rows(struct hslab_table *table, struct hslab_manifest *manifest,
                                      struct hslab_error *err)
{
    struct reader *reader;
    if (HSLAB_NEW(table->pool, reader, 1, err) ||
        HSLAB_NEW(table->pool, reader->operands, manifest->source_count, err))
        return HSLAB_FAILED;
    reader->operand_count = manifest->source_count;
    for (size_t i = 0; i < reader->operand_count; i++) {
        if (open_operand(table->pool, &reader->operands[i], &manifest->sources[i], err))
            return HSLAB_FAILED;
    }
    if (check_operands(reader, err))
        return HSLAB_FAILED;

    table->rows = hslab_pixel_count(reader->nside);
    table->read = read_rows;
    table->reader = reader;
    for (size_t i = 0; i < reader->operand_count; i++) {
        if (add_values(table, &reader->operands[i], err))
            return HSLAB_FAILED;
    }
    return add_derived(table, err) || merge_facts(table, err);
}

bool hslab_is_map_rows(const struct hslab_table *table)
{
    return table->read == read_rows;
}

/* Whether the chosen columns start with all those of an operand. */
static bool starts_with_operand(const struct hslab_table *table, const struct operand *operand)
{
    if (table->chosen_count < operand->stored.component_count)
        return false;
    for (size_t c = 0; c < operand->stored.component_count; c++) {
        if (table->chosen[c].index != operand->first_column + c)
            return false;
    }
    return true;
}

struct hslab_map hslab_map_of_rows(const struct hslab_table *table)
{
    const struct reader *reader = table->reader;
    struct hslab_map map = {
        .name = table->name,
        .nside = reader->nside,
        .components = table->chosen_count,
        .coordinates = reader->coordinates,
    };
    for (size_t i = 0; i < reader->operand_count; i++) {
        const struct operand *operand = &reader->operands[i];
        if (operand->stored.says_polarised && starts_with_operand(table, operand))
            map.says_polarised = true;
    }
    return map;
}

enum hslab_status hslab_read_pixels(struct hslab_table *table, const struct hslab_column *column,
                                    size_t first, size_t n, struct hslab_rows *rows, double *out,
                                    struct hslab_error *err)
{
    if (hslab_table_read_doubles(table, column, first, n, rows, err))
        return HSLAB_FAILED;
    const double *values = rows->values;
    if (!table->filter) {
        memcpy(out, values, n * sizeof *out);
        return HSLAB_OK;
    }

    uint32_t kept[HSLAB_BATCH];
    size_t count;
    if (hslab_filter(table, first, n, kept, &count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++)
        out[i] = NAN;
    for (size_t i = 0; i < count; i++)
        out[kept[i]] = values[kept[i]];
    return HSLAB_OK;
}
