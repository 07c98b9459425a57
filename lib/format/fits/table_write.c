#include "format/fits/table_write.h"

#include <strings.h>

#include "format/fits/encode.h"
#include "format/fits/write.h"
#include "kernel/move.h"
#include "par/collective.h"

#define MOST_COLUMNS 999
#define WRITE_BYTES (2 * HSLAB_MIB) /* of rows, which are put together and written at a time */

struct table_writer {
    struct hslab_fits_writer fits;
    struct hslab_table *table;
    const struct hslab_fits_extras *extras;
    size_t has_missing[MOST_COLUMNS];      /* by chosen column: 0 or 1 */
    struct hslab_fits_encoding *encodings; /* likewise */
    size_t row_bytes;
};

static size_t cell_bytes(const struct hslab_fits_encoding *encoding)
{
    return encoding->column->components * encoding->size;
}

enum hslab_status hslab_fits_table_check(const struct hslab_table *table, const char *name,
                                         struct hslab_error *err)
{
    if (table->chosen_count == 0 || table->chosen_count > MOST_COLUMNS)
        return hslab_fail(err, "%s: a FITS table has 1 to %d columns, not %zu; choose some with -f",
                          name, MOST_COLUMNS, table->chosen_count);
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        if (hslab_table_need_readable(table, column, err))
            return HSLAB_FAILED;
        if (!hslab_fits_holds_text(column->name))
            return hslab_fail(err,
                              "%s: FITS needs short names in ASCII, unlike '%s'; rename the "
                              "column with --define and -f",
                              name, column->name);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_look_for_missing(struct hslab_table *table,
                                         const struct hslab_column *column,
                                         struct hslab_range range, size_t *found,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    const size_t step = hslab_batch_rows(hslab_column_bytes(column));
    for (size_t first = range.begin; first < range.end && !*found; first += step) {
        const size_t n = hslab_min(step, range.end - first);
        if (hslab_table_read(table, column, first, n, &rows, err))
            return HSLAB_FAILED;
        const char *values = rows.values;
        for (size_t i = 0; i < n * column->components; i++) {
            if (hslab_is_missing(&column->meaning, column->type, values + i * column->type.size))
                *found = 1;
        }
    }
    return HSLAB_OK;
}

/* Unsigned integers and bools lose their type if any is missing, so find whether any really is. */
static enum hslab_status find_missing(struct table_writer *writer, const struct hslab_world *world,
                                      struct hslab_error *err)
{
    struct hslab_table *table = writer->table;
    const struct hslab_range mine = hslab_table_share(world, table);
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        if (!column->meaning.has_missing)
            continue;
        if (column->type.kind != HSLAB_UINT && column->meaning.logical != HSLAB_BOOL)
            writer->has_missing[c] = 1;
        else if (hslab_look_for_missing(table, column, mine, &writer->has_missing[c], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Add TFORM and, unless a cell is one value or a plain list of numbers, TDIM. */
static enum hslab_status declare_shape(struct hslab_fits_writer *fits, size_t c,
                                       const struct hslab_fits_encoding *encoding,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_column *column = encoding->column;
    const bool is_text = encoding->letter == 'A';
    const size_t repeat = is_text ? cell_bytes(encoding) : column->components;
    const char *form;
    if (HSLAB_FORMAT(&local, form, err, "%zu%c", repeat, encoding->letter) ||
        hslab_fits_column_text(fits, "TFORM", c, form, err))
        return HSLAB_FAILED;

    const bool is_list = column->rank == 2 && column->components > 1 && !is_text;
    if (column->rank == 1 || is_list || column->components == 0)
        return HSLAB_OK;

    /* The fastest axis comes first. For text, that is the one along each string. */
    size_t axis = column->rank - 1;
    const size_t fastest = is_text ? encoding->size : column->shape[axis--];
    const char *axes;
    if (HSLAB_FORMAT(&local, axes, err, "(%zu", fastest))
        return HSLAB_FAILED;
    for (; axis > 0; axis--) {
        if (HSLAB_FORMAT(&local, axes, err, "%s,%zu", axes, column->shape[axis]))
            return HSLAB_FAILED;
    }
    return HSLAB_FORMAT(&local, axes, err, "%s)", axes) ||
           hslab_fits_column_text(fits, "TDIM", c, axes, err);
}

static enum hslab_status add_real(struct hslab_fits_writer *fits, const char *root, size_t index,
                                  double value, struct hslab_error *err)
{
    const struct hslab_keyword key = hslab_fits_numbered(root, index);
    return hslab_fits_real(fits, key.text, value, err);
}

static enum hslab_status declare_meaning(struct hslab_fits_writer *fits, size_t c,
                                         const struct hslab_meaning *meaning,
                                         struct hslab_error *err)
{
    if (hslab_fits_unit(fits, c, meaning->unit, err))
        return HSLAB_FAILED;
    if (meaning->quantity && hslab_fits_column_text(fits, "TQTY", c, meaning->quantity, err))
        return HSLAB_FAILED;
    if (meaning->to_cgs != 0 && add_real(fits, "TCGS", c, meaning->to_cgs, err))
        return HSLAB_FAILED;
    if (meaning->role == HSLAB_NO_ROLE)
        return HSLAB_OK;
    if (meaning->role_axis > 0 && add_real(fits, "TAXIS", c, (double)meaning->role_axis, err))
        return HSLAB_FAILED;
    return hslab_fits_column_text(fits, "TROLE", c, hslab_role_name(meaning->role), err);
}

static enum hslab_status declare_column(struct hslab_fits_writer *fits, size_t c,
                                        const struct hslab_fits_encoding *encoding,
                                        struct hslab_error *err)
{
    const struct hslab_column *column = encoding->column;
    if (hslab_fits_column_text(fits, "TTYPE", c, column->name, err) ||
        declare_shape(fits, c, encoding, err))
        return HSLAB_FAILED;

    const struct hslab_keyword zero = hslab_fits_numbered("TZERO", c);
    if (encoding->zero != 0 && hslab_fits_count(fits, zero.text, encoding->zero, err))
        return HSLAB_FAILED;
    const struct hslab_keyword null = hslab_fits_numbered("TNULL", c);
    if (encoding->has_null && hslab_fits_integer(fits, null.text, encoding->null, err))
        return HSLAB_FAILED;
    return declare_meaning(fits, c, &column->meaning, err);
}

/* Keywords ignore case, so only the first of two constants that differ in nothing else is kept. */
static bool is_repeated(const struct hslab_facts *facts, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (strcasecmp(facts->constants[i].name, facts->constants[index].name) == 0)
            return true;
    }
    return false;
}

static enum hslab_status declare_facts(struct hslab_fits_writer *fits,
                                       const struct hslab_table *table, struct hslab_error *err)
{
    for (size_t axis = 0; axis < HSLAB_LENGTH(table->period); axis++) {
        if (table->period[axis] == 0)
            continue;
        if (add_real(fits, "HSLLOW", axis, table->box_low[axis], err) ||
            add_real(fits, "HSLWRAP", axis, table->period[axis], err))
            return HSLAB_FAILED;
    }

    for (size_t i = 0; i < table->facts.constant_count; i++) {
        const struct hslab_constant *constant = &table->facts.constants[i];
        const char *key = constant->name;
        if (constant->conflict || hslab_fits_is_structural(key) || is_repeated(&table->facts, i))
            continue;
        if (strcmp(key, "time") == 0)
            key = "TIME";
        if (strcmp(key, "redshift") == 0)
            key = "REDSHIFT";
        if (hslab_fits_real(fits, key, constant->value, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status declare(struct hslab_pool *pool, struct table_writer *writer,
                                 struct hslab_output *out, struct hslab_error *err)
{
    const struct hslab_table *table = writer->table;
    if (HSLAB_NEW(pool, writer->encodings, table->chosen_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        writer->encodings[c] = hslab_fits_encoding(&table->chosen[c], writer->has_missing[c] != 0);
        writer->row_bytes += cell_bytes(&writer->encodings[c]);
    }

    struct hslab_fits_writer *fits = &writer->fits;
    if (hslab_fits_begin(fits, out, writer->extras->kind, err) ||
        hslab_fits_start_table(fits, table->chosen_count, writer->row_bytes, table->rows, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        if (declare_column(fits, c, &writer->encodings[c], err))
            return HSLAB_FAILED;
    }
    const struct hslab_fits_extras *extras = writer->extras;
    if (extras->add_keywords && extras->add_keywords(fits, extras->context, err))
        return HSLAB_FAILED;
    return declare_facts(fits, table, err);
}

static enum hslab_status write_share(struct table_writer *writer, const struct hslab_world *world,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *table = writer->table;
    const size_t step = hslab_ceil_div(WRITE_BYTES, hslab_max(writer->row_bytes, 1));
    struct hslab_rows read = {.pool = &local};
    char *cells; /* of one column */
    char *rows;
    if (HSLAB_BULK(&local, cells, step * writer->row_bytes, err) ||
        HSLAB_BULK(&local, rows, step * writer->row_bytes, err))
        return HSLAB_FAILED;

    const struct hslab_range mine = hslab_table_share(world, table);
    for (size_t first = mine.begin; first < mine.end; first += step) {
        const size_t n = hslab_min(step, mine.end - first);
        size_t place = 0;
        for (size_t c = 0; c < table->chosen_count; c++) {
            const struct hslab_fits_encoding *encoding = &writer->encodings[c];
            const struct hslab_column *column = encoding->column;
            if (hslab_table_read(table, column, first, n, &read, err) ||
                hslab_fits_encode(encoding, cells, read.values, n * column->components, err))
                return HSLAB_FAILED;
            const size_t bytes = cell_bytes(encoding);
            hslab_copy_strided(rows + place, writer->row_bytes, cells, bytes, n, bytes);
            place += bytes;
        }
        if (hslab_fits_put(&writer->fits, 0, first, n, rows, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, "writing", first + n - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_fits_table_write_with(struct hslab_output *out, struct hslab_table *table,
                                              const struct hslab_fits_extras *extras,
                                              struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct table_writer writer = {.table = table, .extras = extras};
    const enum hslab_status status =
        hslab_fits_table_check(table, out->name, err) || find_missing(&writer, world, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_all_reduce(world, writer.has_missing, table->chosen_count, HSLAB_MAX);

    if (hslab_agree(world, declare(&local, &writer, out, err), err))
        return HSLAB_FAILED;
    if (hslab_fits_fill(&writer.fits, err))
        return HSLAB_FAILED;
    if (hslab_agree(world, write_share(&writer, world, err), err))
        return HSLAB_FAILED;
    return hslab_fits_close(&writer.fits, err);
}

enum hslab_status hslab_fits_table_write(struct hslab_output *out, struct hslab_table *table,
                                         struct hslab_error *err)
{
    const struct hslab_fits_extras none = {.kind = HSLAB_TABLE};
    return hslab_fits_table_write_with(out, table, &none, err);
}
