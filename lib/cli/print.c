#include "cli/print.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "cli/pipe.h"
#include "par/blocks.h"

#define BATCH_BYTES (256 * HSLAB_KIB) /* of values, on each rank in each round */

static void put_json_string(FILE *out, const char *text, size_t length)
{
    fputc('"', out);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)text[i] < ' ' || text[i] == '"' || text[i] == '\\')
            fprintf(out, (unsigned char)text[i] < ' ' ? "\\u%04x" : "\\%c", text[i]);
        else
            fputc(text[i], out);
    fputc('"', out);
}

/* Quoted as in CSV wherever hslab, or a spreadsheet, would otherwise read back something else. */
static void put_tsv_string(FILE *out, const char *text, size_t length, bool alone)
{
    bool quoted = length ? text[0] == '#' || text[0] == ' ' || text[length - 1] == ' ' : alone;
    for (size_t i = 0; i < length; i++)
        quoted |= strchr(alone ? "\t\n\r\" ,;|" : "\t\n\r\"", text[i]) != NULL;
    if (quoted)
        fputc('"', out);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            fputc('"', out);
        fputc(text[i], out);
    }
    if (quoted)
        fputc('"', out);
}

/* JSON has no NaN and no infinity. */
static void put_number(FILE *out, const char *text, bool json)
{
    fputs_unlocked(json && strchr(text, 'n') ? "null" : text, out);
}

static void put_key(FILE *out, const char *name, size_t place)
{
    fputc(place ? ',' : '{', out);
    put_json_string(out, name, strlen(name));
    fputc(':', out);
}

static void put_row(FILE *out, const struct hslab_table *table, const struct hslab_rows *rows,
                    size_t row, bool json)
{
    const bool alone = table->chosen_count == 1 && table->chosen->components == 1;
    for (size_t c = 0, cells = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        const char *value = (const char *)rows[c].values + row * hslab_column_bytes(column);
        char text[HSLAB_NUMBER_TEXT];
        if (json)
            put_key(out, column->name, c);
        if (json && column->components != 1)
            fputc('[', out);
        for (size_t i = 0; i < column->components; i++, value += column->type.size) {
            if (json ? i : cells++)
                fputc_unlocked(json ? ',' : '\t', out);
            if (column->type.kind != HSLAB_STRING) {
                hslab_print_number(text, column->type, value);
                put_number(out, text, json);
            } else if (json) {
                put_json_string(out, value, strnlen(value, column->type.size));
            } else {
                put_tsv_string(out, value, strnlen(value, column->type.size), alone);
            }
        }
        if (json && column->components != 1)
            fputc(']', out);
    }
    fputs_unlocked(json ? "}\n" : "\n", out);
}

static enum hslab_status put_header(struct hslab_pool *pool, FILE *out,
                                    const struct hslab_table *table, struct hslab_error *err)
{
    for (size_t c = 0, cells = 0; c < table->chosen_count; c++)
        for (size_t i = 0; i < table->chosen[c].components; i++) {
            const char *name = table->chosen[c].name;
            if (table->chosen[c].components > 1 &&
                HSLAB_FORMAT(pool, name, err, "%s[%zu]", name, i))
                return HSLAB_FAILED;
            if (cells++)
                fputc('\t', out);
            put_tsv_string(out, name, strlen(name),
                           table->chosen_count == 1 && table->chosen->components == 1);
        }
    fputc('\n', out);
    return HSLAB_OK;
}

struct printer {
    struct hslab_table *table;
    const struct hslab_print_params *params;
    struct hslab_blocks printing; /* one block, on rank 0 */
    struct hslab_rows *rows;      /* by column */
};

static enum hslab_status put_rows(FILE *out, const struct printer *p, struct hslab_range range,
                                  struct hslab_error *err)
{
    struct hslab_scan scan = {p->table, range};
    do { /* at least once, so that an unreadable column is an error even with no rows */
        if (range.begin < range.end && hslab_scan_next(&scan, err))
            return HSLAB_FAILED;
        for (size_t c = 0; c < p->table->chosen_count; c++)
            if (hslab_scan_read(&scan, &p->table->chosen[c], false, &p->rows[c], err))
                return HSLAB_FAILED;
        for (size_t row = 0; row < scan.count; row++)
            put_row(out, p->table, p->rows, row, p->params->json);
    } while (scan.left.begin < scan.left.end);
    return HSLAB_OK;
}

/* The header is part of the first batch, so nothing is printed if that cannot be read. */
static enum hslab_status format_batch(struct hslab_pool *pool, const struct printer *p,
                                      struct hslab_range range, bool first,
                                      struct hslab_message *message, struct hslab_error *err)
{
    char *text;
    FILE *out = open_memstream(&text, &message->array.count);
    if (!out)
        return hslab_fail(err, "out of memory");
    const enum hslab_status status = (first && !p->params->json && !p->params->no_header &&
                                      put_header(pool, out, p->table, err)) ||
                                     put_rows(out, p, range, err);
    const bool short_of_memory = ferror(out) | fclose(out);
    message->array.data = text;
    return hslab_defer(pool, free, text, err) || status ||
           (short_of_memory && hslab_fail(err, "out of memory"));
}

/* Collective. */
static enum hslab_status print_round(const struct printer *p, size_t first, size_t batch,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = p->printing.world;
    const size_t begin = hslab_min(first + world->rank * batch, p->table->rows);
    const struct hslab_range mine = {begin, hslab_min(begin + batch, p->table->rows)};
    struct hslab_message message = {.source = world->rank, .array.type = HSLAB_RAW(1)};
    struct hslab_messages texts;
    if (hslab_agree(world, format_batch(&local, p, mine, !first && !world->rank, &message, err),
                    err) ||
        hslab_exchange(&local, &p->printing, (struct hslab_messages){&message, 1}, &texts, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < texts.count; i++)
        fwrite(texts.items[i].array.data, 1, texts.items[i].array.count, stdout);
    return hslab_agree(world, hslab_flush(err), err);
}

enum hslab_status hslab_print_table(const struct hslab_world *world, struct hslab_table *table,
                                    const struct hslab_print_params *params,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct printer p = {.table = table, .params = params};
    size_t first = 0;
    if (hslab_agree(world, HSLAB_NEW(&local, p.rows, table->chosen_count, err), err) ||
        hslab_blocks_create(&local, &p.printing, world, !world->rank, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++)
        p.rows[c].pool = &local;
    const size_t batch =
        hslab_ceil_div(BATCH_BYTES, 1 + hslab_row_bytes(table->chosen, table->chosen_count));
    do {
        if (print_round(&p, first, batch, err))
            return HSLAB_FAILED;
        first += batch * world->size;
    } while (first < table->rows);
    return HSLAB_OK;
}

/* printf() stops at 64 bits. text has room for any number; the digits end where it does. */
static const char *wide_text(char *text, __int128_t value)
{
    char *digits = text + HSLAB_NUMBER_TEXT - 1;
    *digits = 0;
    __int128_t rest = value;
    do
        *--digits = (char)('0' + abs((int)(rest % 10)));
    while (rest /= 10);
    if (value < 0)
        *--digits = '-';
    return digits;
}

void hslab_print_aggregates(const struct hslab_aggregates *aggregates,
                            const struct hslab_value *values,
                            const struct hslab_print_params *params)
{
    for (size_t a = 0; !params->json && !params->no_header && a < aggregates->count; a++) {
        put_tsv_string(stdout, aggregates->items[a].name, strlen(aggregates->items[a].name), false);
        putchar(a + 1 < aggregates->count ? '\t' : '\n');
    }
    for (size_t a = 0; a < aggregates->count; a++) {
        if (params->json)
            put_key(stdout, aggregates->items[a].name, a);
        else if (a)
            putchar('\t');
        char text[HSLAB_NUMBER_TEXT];
        hslab_print_number(text, HSLAB_F64, &values[a].real);
        put_number(stdout, values[a].integer ? wide_text(text, values[a].whole) : text,
                   params->json);
    }
    puts(params->json ? "}" : "");
}
