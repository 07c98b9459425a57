/*
 * A table is printed in rounds. In each, every rank turns the next batch of rows into text and
 * sends it to rank 0, which prints the batches in order of rank.
 */
#include "cli/print/print.h"

#include <stdlib.h>

#include "base/number.h"
#include "cli/pipe.h"
#include "cli/print/cells.h"
#include "par/blocks.h"
#include "table/scan.h"

#define BATCH_BYTES (256 * HSLAB_KIB) /* of values, on each rank in each round */

struct printer {
    struct hslab_table *table;
    const struct hslab_print_params *params;
    bool one_cell;                   /* whether a row has only one */
    struct hslab_blocks destination; /* a single block, on rank 0, to which all text is sent */
    struct hslab_rows *rows;         /* the values of the current rows, by chosen column */
};

static void put_value(FILE *out, const struct printer *printer, struct hslab_type type,
                      const char *value)
{
    if (type.kind != HSLAB_STRING) {
        char text[HSLAB_NUMBER_TEXT];
        hslab_print_number(text, type, value);
        hslab_put_number(out, text, printer->params->json);
    } else if (printer->params->json) {
        hslab_put_json_string(out, value, strnlen(value, type.size));
    } else {
        hslab_put_tsv_string(out, value, strnlen(value, type.size), printer->one_cell);
    }
}

static const char *values_in_row(const struct printer *printer, size_t c, size_t row)
{
    const char *values = printer->rows[c].values;
    return values + row * hslab_column_bytes(&printer->table->chosen[c]);
}

/* A vector has a cell for each component. */
static void put_tsv_row(FILE *out, const struct printer *printer, size_t row)
{
    bool first = true;
    for (size_t c = 0; c < printer->table->chosen_count; c++) {
        const struct hslab_column *column = &printer->table->chosen[c];
        const char *values = values_in_row(printer, c, row);
        for (size_t i = 0; i < column->components; i++) {
            if (!first)
                fputc_unlocked('\t', out);
            first = false;
            put_value(out, printer, column->type, values + i * column->type.size);
        }
    }
    fputc_unlocked('\n', out);
}

/* A vector is an array. */
static void put_json_row(FILE *out, const struct printer *printer, size_t row)
{
    for (size_t c = 0; c < printer->table->chosen_count; c++) {
        const struct hslab_column *column = &printer->table->chosen[c];
        const char *values = values_in_row(printer, c, row);
        hslab_put_json_key(out, column->name, c == 0);
        if (column->components != 1)
            fputc('[', out);
        for (size_t i = 0; i < column->components; i++) {
            if (i > 0)
                fputc_unlocked(',', out);
            put_value(out, printer, column->type, values + i * column->type.size);
        }
        if (column->components != 1)
            fputc(']', out);
    }
    fputs_unlocked("}\n", out);
}

static enum hslab_status put_header(struct hslab_pool *pool, FILE *out,
                                    const struct printer *printer, struct hslab_error *err)
{
    bool first = true;
    for (size_t c = 0; c < printer->table->chosen_count; c++) {
        const struct hslab_column *column = &printer->table->chosen[c];
        for (size_t i = 0; i < column->components; i++) {
            const char *name = column->name;
            if (column->components > 1 && HSLAB_FORMAT(pool, name, err, "%s[%zu]", name, i))
                return HSLAB_FAILED;
            if (!first)
                fputc('\t', out);
            first = false;
            hslab_put_tsv_string(out, name, strlen(name), printer->one_cell);
        }
    }
    fputc('\n', out);
    return HSLAB_OK;
}

static enum hslab_status put_rows(FILE *out, const struct printer *printer,
                                  struct hslab_range range, struct hslab_error *err)
{
    struct hslab_table *table = printer->table;
    struct hslab_scan scan = {.table = table, .left = range};
    /* Read at least once, so that an unreadable column is an error even if there are no rows. */
    do {
        if (range.begin < range.end && hslab_scan_next(&scan, err))
            return HSLAB_FAILED;
        for (size_t c = 0; c < table->chosen_count; c++)
            if (hslab_scan_read(&scan, &table->chosen[c], false, &printer->rows[c], err))
                return HSLAB_FAILED;
        for (size_t row = 0; row < scan.count; row++) {
            if (printer->params->json)
                put_json_row(out, printer, row);
            else
                put_tsv_row(out, printer, row);
        }
    } while (scan.left.begin < scan.left.end);
    return HSLAB_OK;
}

/* Make a message of the text of some rows. Its memory is the pool's. */
static enum hslab_status format_batch(struct hslab_pool *pool, struct hslab_message *message,
                                      const struct printer *printer, struct hslab_range range,
                                      bool with_header, struct hslab_error *err)
{
    char *text;
    FILE *out = open_memstream(&text, &message->array.count);
    if (!out)
        return hslab_fail(err, "out of memory");

    enum hslab_status status = HSLAB_OK;
    if (with_header)
        status = put_header(pool, out, printer, err);
    if (status == HSLAB_OK)
        status = put_rows(out, printer, range, err);
    const bool write_failed = ferror(out);
    const bool close_failed = fclose(out) != 0;

    message->array.data = text;
    if (hslab_defer(pool, free, text, err))
        return HSLAB_FAILED;
    if (status)
        return HSLAB_FAILED;
    if (write_failed || close_failed)
        return hslab_fail(err, "out of memory");
    return HSLAB_OK;
}

/* Print a batch of rows for each rank, starting at the row first. Collective. */
static enum hslab_status print_round(const struct printer *printer, size_t first, size_t batch,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = printer->destination.world;
    const size_t rows = printer->table->rows;
    const size_t begin = hslab_min(first + world->rank * batch, rows);
    const struct hslab_range mine = {begin, hslab_min(begin + batch, rows)};

    /* The header is part of the first batch, so nothing is printed if that cannot be read. */
    const bool has_header = !printer->params->json && !printer->params->no_header;
    const bool with_header = has_header && first == 0 && world->rank == 0;
    struct hslab_message message = {.source = world->rank, .array.type = HSLAB_RAW(1)};
    const enum hslab_status status =
        format_batch(&local, &message, printer, mine, with_header, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    const struct hslab_messages sent = {.items = &message, .count = 1};
    struct hslab_messages received;
    if (hslab_exchange(&local, &printer->destination, sent, &received, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < received.count; i++)
        fwrite(received.items[i].array.data, 1, received.items[i].array.count, stdout);
    return hslab_agree(world, hslab_flush(err), err);
}

enum hslab_status hslab_print_table(const struct hslab_world *world, struct hslab_table *table,
                                    const struct hslab_print_params *params,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct printer printer = {
        .table = table,
        .params = params,
        .one_cell = table->chosen_count == 1 && table->chosen[0].components == 1,
    };
    const enum hslab_status status = HSLAB_NEW(&local, printer.rows, table->chosen_count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++)
        printer.rows[c].pool = &local;
    const size_t my_blocks = world->rank == 0 ? 1 : 0;
    if (hslab_blocks_create(&local, &printer.destination, world, my_blocks, err))
        return HSLAB_FAILED;

    const size_t row_bytes = hslab_row_bytes(table->chosen, table->chosen_count);
    const size_t batch = hslab_ceil_div(BATCH_BYTES, row_bytes + 1);
    size_t first = 0;
    do { /* a table with no rows still has a header */
        if (print_round(&printer, first, batch, err))
            return HSLAB_FAILED;
        first += batch * world->size;
    } while (first < table->rows);
    return HSLAB_OK;
}

/* printf() stops at 64 bits. Write the digits at the end of room, and return where they start. */
static const char *wide_integer_text(char room[HSLAB_NUMBER_TEXT], __int128_t value)
{
    char *digits = room + HSLAB_NUMBER_TEXT - 1;
    *digits = '\0';
    __int128_t rest = value;
    do {
        *--digits = (char)('0' + abs((int)(rest % 10)));
        rest /= 10;
    } while (rest != 0);
    if (value < 0)
        *--digits = '-';
    return digits;
}

static void print_aggregate_names(const struct hslab_aggregates *aggregates)
{
    for (size_t a = 0; a < aggregates->count; a++) {
        const char *name = aggregates->items[a].name;
        hslab_put_tsv_string(stdout, name, strlen(name), false);
        putchar(a + 1 < aggregates->count ? '\t' : '\n');
    }
}

void hslab_print_aggregates(const struct hslab_aggregates *aggregates,
                            const struct hslab_value *values,
                            const struct hslab_print_params *params)
{
    if (!params->json && !params->no_header)
        print_aggregate_names(aggregates);

    for (size_t a = 0; a < aggregates->count; a++) {
        if (params->json)
            hslab_put_json_key(stdout, aggregates->items[a].name, a == 0);
        else if (a > 0)
            putchar('\t');

        char room[HSLAB_NUMBER_TEXT];
        const char *text = room;
        if (values[a].integer)
            text = wide_integer_text(room, values[a].whole);
        else
            hslab_print_number(room, HSLAB_F64, &values[a].real);
        hslab_put_number(stdout, text, params->json);
    }
    puts(params->json ? "}" : "");
}
