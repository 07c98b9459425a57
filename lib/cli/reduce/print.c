#include "cli/reduce/print.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "format/export/cell_text.h"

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

/* If there is no memory, the fault is on record, and so fails the job; see base/error.h. */
static void print_string(const char *text, struct hslab_cell_style style)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_error recorded;
    char *room;
    if (HSLAB_NEW(&local, room, hslab_string_room(strlen(text), style.style), &recorded))
        return;
    const char *end = hslab_put_string(room, text, strlen(text), style);
    fwrite(room, 1, (size_t)(end - room), stdout);
}

static void print_value(const struct hslab_value *value, struct hslab_cell_style style)
{
    char room[HSLAB_NUMBER_TEXT];
    if (value->label) {
        print_string(value->label, style);
    } else if (value->truth) {
        fputs(value->whole != 0 ? "true" : "false", stdout);
    } else if (value->integer) {
        fputs(wide_integer_text(room, value->whole), stdout);
    } else {
        const struct hslab_meaning plain = {0};
        const char *end = hslab_put_value(room, HSLAB_F64, &plain, &value->real, style);
        fwrite(room, 1, (size_t)(end - room), stdout);
    }
}

static void print_header(const struct hslab_aggregates *aggregates,
                         const struct hslab_print_params *params)
{
    const struct hslab_cell_style style = {HSLAB_STYLE_TSV};
    if (params->json || params->no_header)
        return;
    for (size_t a = 0; a < aggregates->count; a++) {
        print_string(aggregates->items[a].name, style);
        putchar(a + 1 < aggregates->count ? '\t' : '\n');
    }
}

/* The components of a vector make one array. */
static void print_json(const struct hslab_stats_row *row)
{
    const struct hslab_cell_style style = {HSLAB_STYLE_JSON};
    for (size_t a = 0; a < row->aggregates.count; a++) {
        const struct hslab_aggregate *aggregate = &row->aggregates.items[a];
        const struct hslab_column *vector = aggregate->vector;
        putchar(a == 0 ? '{' : ',');
        if (aggregate->component == 0) {
            print_string(vector ? vector->name : aggregate->name, style);
            fputs(vector ? ":[" : ":", stdout);
        }
        print_value(&row->values[a], style);
        if (vector && aggregate->component + 1 == vector->components)
            putchar(']');
    }
    puts("}");
}

static void print_values(const struct hslab_stats_row *row, const struct hslab_print_params *params)
{
    if (params->json) {
        print_json(row);
        return;
    }
    for (size_t a = 0; a < row->aggregates.count; a++) {
        print_value(&row->values[a], (struct hslab_cell_style){HSLAB_STYLE_TSV});
        putchar(a + 1 < row->aggregates.count ? '\t' : '\n');
    }
}

void hslab_print_stats(const struct hslab_stats_row *row, const struct hslab_print_params *params)
{
    print_header(&row->aggregates, params);
    print_values(row, params);
}

/* A row for each operand. */

void hslab_pack_stats(struct hslab_packer *packer, const struct hslab_stats_row *row)
{
    HSLAB_PACK(packer, row->aggregates.count);
    for (size_t a = 0; a < row->aggregates.count; a++) {
        const struct hslab_aggregate *aggregate = &row->aggregates.items[a];
        hslab_pack_text(packer, aggregate->name);
        hslab_pack_text(packer, aggregate->vector ? aggregate->vector->name : NULL);
        if (aggregate->vector) {
            HSLAB_PACK(packer, aggregate->vector->components);
            HSLAB_PACK(packer, aggregate->component);
        }

        const struct hslab_value *value = &row->values[a];
        HSLAB_PACK(packer, value->integer);
        HSLAB_PACK(packer, value->whole);
        HSLAB_PACK(packer, value->real);
        HSLAB_PACK(packer, value->truth);
        hslab_pack_text(packer, value->label);
    }
}

/* Unpack what printing needs of one aggregate. */
static enum hslab_status unpack_aggregate(struct hslab_pool *pool, struct hslab_unpacker *unpacker,
                                          struct hslab_aggregate *aggregate,
                                          struct hslab_value *value, struct hslab_error *err)
{
    aggregate->name = hslab_unpack_text(unpacker);
    const char *vector_name = hslab_unpack_text(unpacker);
    if (vector_name) {
        struct hslab_column *vector;
        if (HSLAB_NEW(pool, vector, 1, err))
            return HSLAB_FAILED;
        vector->name = vector_name;
        HSLAB_UNPACK(unpacker, vector->components);
        HSLAB_UNPACK(unpacker, aggregate->component);
        aggregate->vector = vector;
    }

    HSLAB_UNPACK(unpacker, value->integer);
    HSLAB_UNPACK(unpacker, value->whole);
    HSLAB_UNPACK(unpacker, value->real);
    HSLAB_UNPACK(unpacker, value->truth);
    value->label = hslab_unpack_text(unpacker);
    return HSLAB_OK;
}

/* Unpack the row of the next operand, and put its file and perhaps its time first. */
static enum hslab_status unpack_row(struct hslab_pool *pool, struct hslab_each *each,
                                    const struct hslab_operand *operand,
                                    struct hslab_stats_row *row, struct hslab_error *err)
{
    const size_t label_count = each->has_times ? 2 : 1;
    size_t count;
    HSLAB_UNPACK(&each->packed, count);
    count += label_count;
    struct hslab_aggregate *items;
    if (HSLAB_NEW(pool, items, count, err) || HSLAB_NEW(pool, row->values, count, err))
        return HSLAB_FAILED;
    row->aggregates = (struct hslab_aggregates){.items = items, .count = count};

    items[0].name = "file";
    row->values[0].label = operand->title;
    if (each->has_times) {
        items[1].name = "time";
        row->values[1].real = operand->time;
    }
    for (size_t a = label_count; a < count; a++)
        if (unpack_aggregate(pool, &each->packed, &items[a], &row->values[a], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static bool have_same_names(const struct hslab_aggregates *a, const struct hslab_aggregates *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (strcmp(a->items[i].name, b->items[i].name) != 0)
            return false;
    return true;
}

enum hslab_status hslab_print_each_stats(struct hslab_each *each,
                                         const struct hslab_print_params *params,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_stats_row *rows;
    if (HSLAB_NEW(&local, rows, each->count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < each->count; i++) {
        if (unpack_row(&local, each, &each->operands[i], &rows[i], err))
            return HSLAB_FAILED;
        if (!params->json && !have_same_names(&rows[0].aggregates, &rows[i].aggregates))
            return hslab_fail(err,
                              "%s and %s have different columns; name some with -f, or give --json",
                              each->operands[0].title, each->operands[i].title);
    }

    print_header(&rows[0].aggregates, params);
    for (size_t i = 0; i < each->count; i++)
        print_values(&rows[i], params);
    return HSLAB_OK;
}
