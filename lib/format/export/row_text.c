/*
 * Rows are printed in rounds. In each, a few batches for every thread are read, and then the
 * threads turn parts of those into text. Meanwhile one of them hands the sink the text of the round
 * before.
 */
#include "format/export/row_text.h"

#include "base/number.h"
#include "par/threads.h"
#include "table/scan.h"

#define ROOM_FOR_A_BATCH (2 * HSLAB_MIB)     /* most of which is never touched */
#define LEAST_SHARED_ROOM (256 * HSLAB_KIB)  /* less work is not worth waking the threads for */
#define LEAST_THREADED_ROOM (32 * HSLAB_MIB) /* a smaller table takes 30 ms alone */
#define BATCHES_FOR_A_THREAD 2
#define PARTS 8       /* of a batch, so that the threads finish together */
#define INDEX_ROOM 24 /* for [i] after a name */

/* The rows of a batch that pass the filter. */
struct hslab_printed_batch {
    size_t count;
    struct hslab_rows *columns; /* by chosen column */
};

/* The lines of a round, with gaps between the parts. */
struct hslab_printed_text {
    char *room;
    struct hslab_span *parts;
    size_t part_count;
};

struct round {
    const struct hslab_row_printer *printer;
    struct hslab_text_sink sink;
    size_t parts; /* of each batch */
    struct hslab_printed_text *text;
    struct hslab_printed_text *finished; /* that the sink has yet to take */
};

static char separator_of(const struct hslab_row_printer *printer)
{
    return printer->style.style == HSLAB_STYLE_TSV ? '\t' : ',';
}

/* Put each component of a column's value in a row, and a separator after each. */
static inline char *put_components(char *out, const struct hslab_row_printer *printer,
                                   const struct hslab_printed_batch *batch, size_t c, size_t row)
{
    const struct hslab_column *column = &printer->table->chosen[c];
    const char *value = (const char *)batch->columns[c].values + row * hslab_column_bytes(column);
    const bool is_plain = hslab_is_plain_number(column->type, &column->meaning, printer->style);
    for (size_t i = 0; i < column->components; i++, value += column->type.size) {
        if (is_plain)
            out += hslab_print_number(out, column->type, value);
        else
            out = hslab_put_value(out, column->type, &column->meaning, value, printer->style);
        *out++ = separator_of(printer);
    }
    return out;
}

/* A vector has a cell for each component. */
static char *put_separated_row(char *out, const struct hslab_row_printer *printer,
                               const struct hslab_printed_batch *batch, size_t row)
{
    char *start = out;
    size_t cells = 0;
    for (size_t c = 0; c < printer->table->chosen_count; c++) {
        out = put_components(out, printer, batch, c, row);
        cells += printer->table->chosen[c].components;
    }

    /* A line of separators alone, at the end of a file, might not be read as a row. */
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
static char *put_json_row(char *out, const struct hslab_row_printer *printer,
                          const struct hslab_printed_batch *batch, size_t row)
{
    *out++ = '{';
    for (size_t c = 0; c < printer->table->chosen_count; c++) {
        const size_t components = printer->table->chosen[c].components;
        out = mempcpy(out, printer->keys[c].data, printer->keys[c].bytes);
        out = put_components(out, printer, batch, c, row);
        if (components > 0)
            out--; /* over the last comma */
        if (components != 1)
            *out++ = ']';
    }
    *out++ = '}';
    *out++ = '\n';
    return out;
}

static void put_part(const struct round *round, size_t part)
{
    const struct hslab_row_printer *printer = round->printer;
    const size_t b = part / round->parts;
    const struct hslab_printed_batch *batch = &printer->batches[b];
    const struct hslab_range rows = hslab_share(batch->count, part % round->parts, round->parts);
    char *start = round->text->room + (b * printer->batch + rows.begin) * printer->row_room;

    char *out = start;
    for (size_t row = rows.begin; row < rows.end; row++) {
        if (printer->style.style == HSLAB_STYLE_JSON)
            out = put_json_row(out, printer, batch, row);
        else
            out = put_separated_row(out, printer, batch, row);
    }
    round->text->parts[part] = (struct hslab_span){.data = start, .bytes = (size_t)(out - start)};
}

/* Give the sink any text that is waiting for it. */
static enum hslab_status hand_over(struct hslab_printed_text *text, struct hslab_text_sink sink,
                                   struct hslab_error *err)
{
    for (size_t part = 0; part < text->part_count; part++)
        if (sink.put(sink.context, text->parts[part], err))
            return HSLAB_FAILED;
    text->part_count = 0;
    return HSLAB_OK;
}

/* Item 0 is for the sink, which may take longest. The others are the parts. */
static enum hslab_status do_item(void *context, size_t item, size_t thread, struct hslab_error *err)
{
    (void)thread;
    const struct round *round = context;
    if (item == 0)
        return hand_over(round->finished, round->sink, err);
    put_part(round, item - 1);
    return HSLAB_OK;
}

static enum hslab_status read_batch(struct hslab_scan *scan, struct hslab_printed_batch *batch,
                                    struct hslab_error *err)
{
    const struct hslab_table *table = scan->table;
    if (scan->left.begin < scan->left.end && hslab_scan_next(scan, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++)
        if (hslab_scan_read(scan, &table->chosen[c], false, &batch->columns[c], err))
            return HSLAB_FAILED;
    batch->count = scan->count;
    return HSLAB_OK;
}

/* Read at least once, so that an unreadable column is an error even if there are no rows. */
static enum hslab_status run_round(struct round *round, struct hslab_scan *scan,
                                   struct hslab_error *err)
{
    const struct hslab_row_printer *printer = round->printer;
    size_t batches = 0;
    size_t rows = 0;
    do {
        if (read_batch(scan, &printer->batches[batches], err))
            return HSLAB_FAILED;
        rows += scan->count;
        batches++;
    } while (batches < printer->batch_count && scan->left.begin < scan->left.end);

    const size_t threads = rows * printer->row_room >= LEAST_SHARED_ROOM ? printer->threads : 1;
    round->parts = threads > 1 ? PARTS : 1;
    round->text->part_count = batches * round->parts;
    return hslab_parallel_for(threads, 1 + round->text->part_count, do_item, round, err);
}

enum hslab_status hslab_print_rows(struct hslab_row_printer *printer, struct hslab_range range,
                                   struct hslab_text_sink sink, struct hslab_error *err)
{
    struct hslab_scan scan = {.table = printer->table, .left = range, .most_rows = printer->batch};
    struct round round = {
        .printer = printer,
        .sink = sink,
        .text = &printer->texts[0],
        .finished = &printer->texts[1],
    };
    const bool overlap = sink.any_thread && printer->threads > 1;
    do {
        if (run_round(&round, &scan, err))
            return HSLAB_FAILED;
        if (overlap) {
            struct hslab_printed_text *empty = round.finished;
            round.finished = round.text;
            round.text = empty;
        } else if (hand_over(round.text, sink, err)) {
            return HSLAB_FAILED;
        }
    } while (scan.left.begin < scan.left.end);
    return hand_over(round.finished, sink, err);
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

static enum hslab_status make_room(struct hslab_pool *pool, struct hslab_row_printer *printer,
                                   struct hslab_error *err)
{
    const size_t columns = printer->table->chosen_count;
    if (HSLAB_NEW(pool, printer->batches, printer->batch_count, err) ||
        HSLAB_NEW(pool, printer->texts, 2, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < printer->batch_count; b++) {
        if (HSLAB_NEW(pool, printer->batches[b].columns, columns, err))
            return HSLAB_FAILED;
        for (size_t c = 0; c < columns; c++)
            printer->batches[b].columns[c].pool = pool;
    }

    /* A single thread is never ahead of the sink, and so needs only one text. */
    const size_t rows = printer->batch_count * printer->batch;
    const size_t room = hslab_saturating_product(rows, printer->row_room);
    for (size_t t = 0; t < hslab_min(printer->threads, 2); t++) {
        struct hslab_printed_text *text = &printer->texts[t];
        if (HSLAB_BULK(pool, text->room, room, err) ||
            HSLAB_NEW(pool, text->parts, printer->batch_count * PARTS, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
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

    printer->row_room = find_row_room(printer);
    if (hslab_saturating_product(table->rows, printer->row_room) >= LEAST_THREADED_ROOM)
        printer->threads = hslab_thread_count(world);
    printer->batch = hslab_min(hslab_ceil_div(ROOM_FOR_A_BATCH, printer->row_room), HSLAB_BATCH);
    printer->batch = hslab_max(hslab_min(printer->batch, table->rows), 1);
    printer->batch_count = printer->threads > 1 ? BATCHES_FOR_A_THREAD * printer->threads : 1;
    return make_room(pool, printer, err);
}
