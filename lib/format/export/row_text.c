#include "format/export/row_text.h"

#include "par/threads.h"
#include "table/scan.h"

#define ROOM_FOR_A_THREAD (2 * HSLAB_MIB)    /* most of which is never touched */
#define LEAST_SHARED_ROOM (256 * HSLAB_KIB)  /* less work is not worth waking the threads for */
#define LEAST_THREADED_ROOM (96 * HSLAB_MIB) /* a smaller table takes a tenth of a second alone */
#define INDEX_ROOM 24                        /* for [i] after a name */

static char separator_of(const struct hslab_row_printer *printer)
{
    return printer->style.style == HSLAB_STYLE_TSV ? '\t' : ',';
}

static const char *values_in_row(const struct hslab_row_printer *printer, size_t c, size_t row)
{
    const char *values = printer->rows[c].values;
    return values + row * hslab_column_bytes(&printer->table->chosen[c]);
}

/* Put each component of a column's value in a row, and a separator after each. */
static char *put_components(char *out, const struct hslab_row_printer *printer, size_t c,
                            size_t row)
{
    const struct hslab_column *column = &printer->table->chosen[c];
    const char *values = values_in_row(printer, c, row);
    for (size_t i = 0; i < column->components; i++) {
        const char *value = values + i * column->type.size;
        out = hslab_put_value(out, column->type, &column->meaning, value, printer->style);
        *out++ = separator_of(printer);
    }
    return out;
}

/* A vector has a cell for each component. */
static char *put_separated_row(char *out, const struct hslab_row_printer *printer, size_t row)
{
    char *start = out;
    size_t cells = 0;
    for (size_t c = 0; c < printer->table->chosen_count; c++) {
        out = put_components(out, printer, c, row);
        cells += printer->table->chosen[c].components;
    }

    /* A line of separators alone, at the end of a file, would not be read as a row. */
    if ((size_t)(out - start) == cells) {
        memmove(start + 2, start, cells);
        start[0] = '"';
        start[1] = '"';
        out += cells > 0 ? 2 : 1;
    }
    out[-1] = '\n';
    return out;
}

/* A vector is an array. */
static char *put_json_row(char *out, const struct hslab_row_printer *printer, size_t row)
{
    *out++ = '{';
    for (size_t c = 0; c < printer->table->chosen_count; c++) {
        const size_t components = printer->table->chosen[c].components;
        out = mempcpy(out, printer->keys[c].data, printer->keys[c].bytes);
        out = put_components(out, printer, c, row);
        if (components > 0)
            out--; /* over the last comma */
        if (components != 1)
            *out++ = ']';
    }
    *out++ = '}';
    *out++ = '\n';
    return out;
}

/* Returns the length of the text. */
static size_t put_range(char *text, const struct hslab_row_printer *printer,
                        struct hslab_range rows)
{
    char *out = text;
    for (size_t row = rows.begin; row < rows.end; row++) {
        if (printer->style.style == HSLAB_STYLE_JSON)
            out = put_json_row(out, printer, row);
        else
            out = put_separated_row(out, printer, row);
    }
    return (size_t)(out - text);
}

/* Put the n rows that have been read. Each thread fills its own room, and the gaps are closed. */
static char *put_rows(char *out, const struct hslab_row_printer *printer, size_t n)
{
    const size_t parts = n * printer->row_room >= LEAST_SHARED_ROOM ? printer->threads : 1;
#pragma omp parallel for num_threads((int)parts) if (parts > 1)
    for (size_t p = 0; p < parts; p++) {
        const struct hslab_range rows = hslab_share(n, p, parts);
        printer->lengths[p] = put_range(out + rows.begin * printer->row_room, printer, rows);
    }

    char *end = out + printer->lengths[0];
    for (size_t p = 1; p < parts; p++) {
        memmove(end, out + hslab_share(n, p, parts).begin * printer->row_room, printer->lengths[p]);
        end += printer->lengths[p];
    }
    return end;
}

enum hslab_status hslab_print_rows(struct hslab_row_printer *printer, struct hslab_range range,
                                   struct hslab_span *text, struct hslab_error *err)
{
    struct hslab_table *table = printer->table;
    struct hslab_scan scan = {.table = table, .left = range};
    char *out = printer->text;

    /* Read at least once, so that an unreadable column is an error even if there are no rows. */
    do {
        if (range.begin < range.end && hslab_scan_next(&scan, err))
            return HSLAB_FAILED;
        for (size_t c = 0; c < table->chosen_count; c++)
            if (hslab_scan_read(&scan, &table->chosen[c], false, &printer->rows[c], err))
                return HSLAB_FAILED;
        out = put_rows(out, printer, scan.count);
    } while (scan.left.begin < scan.left.end);

    *text = (struct hslab_span){.data = printer->text, .bytes = (size_t)(out - printer->text)};
    return HSLAB_OK;
}

static enum hslab_status make_header(struct hslab_pool *pool, struct hslab_row_printer *printer,
                                     struct hslab_error *err)
{
    const struct hslab_table *table = printer->table;
    size_t room = 1;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const size_t length = strlen(table->chosen[c].name) + INDEX_ROOM;
        const size_t name_room = hslab_string_room(length, printer->style.style);
        room = hslab_saturating_sum(
            room, hslab_saturating_product(table->chosen[c].components, name_room));
    }
    char *header;
    if (HSLAB_NEW(pool, header, room, err))
        return HSLAB_FAILED;

    struct hslab_cell_style style = printer->style;
    style.is_name = true;
    char *out = header;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        for (size_t i = 0; i < column->components; i++) {
            HSLAB_SCOPED struct hslab_pool local = {0};
            const char *name = column->name;
            if (column->components > 1 && HSLAB_FORMAT(&local, name, err, "%s[%zu]", name, i))
                return HSLAB_FAILED;
            if (c > 0 || i > 0)
                *out++ = separator_of(printer);
            out = hslab_put_string(out, name, strlen(name), style);
        }
    }
    *out++ = '\n';
    printer->header = (struct hslab_span){.data = header, .bytes = (size_t)(out - header)};
    return HSLAB_OK;
}

static enum hslab_status make_keys(struct hslab_pool *pool, struct hslab_row_printer *printer,
                                   struct hslab_error *err)
{
    const struct hslab_table *table = printer->table;
    if (HSLAB_NEW(pool, printer->keys, table->chosen_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        const size_t length = strlen(column->name);
        char *key;
        if (HSLAB_NEW(pool, key, hslab_string_room(length, HSLAB_STYLE_JSON) + strlen(",:["), err))
            return HSLAB_FAILED;
        char *out = key;
        if (c > 0)
            *out++ = ',';
        out = hslab_put_string(out, column->name, length, printer->style);
        *out++ = ':';
        if (column->components != 1)
            *out++ = '[';
        printer->keys[c] = (struct hslab_span){.data = key, .bytes = (size_t)(out - key)};
    }
    return HSLAB_OK;
}

static size_t find_row_room(const struct hslab_row_printer *printer)
{
    size_t room = strlen("{}\n");
    for (size_t c = 0; c < printer->table->chosen_count; c++) {
        const struct hslab_column *column = &printer->table->chosen[c];
        const size_t each = hslab_value_room(column->type, &column->meaning, printer->style.style);
        room = hslab_saturating_sum(room, hslab_saturating_product(column->components, each + 1));
        if (printer->keys)
            room = hslab_saturating_sum(room, printer->keys[c].bytes + 1);
    }
    return room;
}

enum hslab_status hslab_row_printer_start(struct hslab_pool *pool,
                                          struct hslab_row_printer *printer,
                                          const struct hslab_world *world,
                                          struct hslab_table *table, enum hslab_text_style style,
                                          struct hslab_error *err)
{
    *printer = (struct hslab_row_printer){
        .table = table,
        .style.style = style,
        .style.alone = table->chosen_count == 1 && table->chosen[0].components == 1,
        .threads = 1,
    };
    for (size_t c = 0; c < table->chosen_count; c++)
        if (hslab_table_need_readable(table, &table->chosen[c], err))
            return HSLAB_FAILED;
    if (style == HSLAB_STYLE_JSON ? make_keys(pool, printer, err) : make_header(pool, printer, err))
        return HSLAB_FAILED;

    /* The batch is the same on every rank, whatever threads each has. */
    printer->row_room = find_row_room(printer);
    const size_t rows_for_a_thread = hslab_ceil_div(ROOM_FOR_A_THREAD, printer->row_room);
    if (hslab_saturating_product(table->rows, printer->row_room) >= LEAST_THREADED_ROOM)
        printer->threads = hslab_thread_count(world);
    printer->batch = rows_for_a_thread * (world->size == 1 ? printer->threads : 1);
    printer->batch = hslab_max(hslab_min(printer->batch, table->rows), 1);

    const size_t room = hslab_saturating_product(printer->batch, printer->row_room);
    if (HSLAB_BULK(pool, printer->text, room, err) ||
        HSLAB_NEW(pool, printer->lengths, printer->threads, err) ||
        HSLAB_NEW(pool, printer->rows, table->chosen_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++)
        printer->rows[c].pool = pool;
    return HSLAB_OK;
}
