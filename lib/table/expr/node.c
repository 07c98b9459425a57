#include "table/expr/node.h"

#include <math.h>

#define MOST_NODES 4096
#define MOST_ROWS 0x1p50 /* so that their numbers can be held as doubles */

struct hslab_node *hslab_node_add(struct hslab_table *table, struct hslab_node node,
                                  struct hslab_error *err)
{
    if (!table->graph && HSLAB_NEW(table->pool, table->graph, 1, err))
        return NULL;
    table->graph->nodes++;
    if (table->graph->nodes > MOST_NODES) {
        hslab_error_set(err, HSLAB_FAULT, "expressions can have %d terms in all", MOST_NODES);
        return NULL;
    }

    node.rows.pool = table->pool;
    if (node.code == HSLAB_COLUMN_NODE)
        table->graph->longest_text = hslab_max(table->graph->longest_text, node.text_bytes);

    struct hslab_node *added;
    if (HSLAB_NEW(table->pool, added, 1, err))
        return NULL;
    *added = node;
    return added;
}

struct hslab_node *hslab_node_real(struct hslab_table *table, double value, struct hslab_error *err)
{
    return hslab_node_add(table, (struct hslab_node){.code = HSLAB_CONSTANT_NODE, .real = value},
                          err);
}

struct hslab_node *hslab_node_integer(struct hslab_table *table, __int128_t value,
                                      struct hslab_error *err)
{
    const double real = (double)value;
    const struct hslab_node node = {
        .code = HSLAB_CONSTANT_NODE,
        .real = real,
        .whole = value,
        .integer = true,
        .wide = fabs(real) >= HSLAB_FIRST_INEXACT,
        .low = real,
        .high = real,
    };
    return hslab_node_add(table, node, err);
}

struct hslab_node *hslab_node_text(struct hslab_table *table, const char *text,
                                   struct hslab_error *err)
{
    const struct hslab_node node = {
        .code = HSLAB_CONSTANT_NODE, .text = text, .text_bytes = strlen(text) + 1};
    return hslab_node_add(table, node, err);
}

struct hslab_node *hslab_node_column(struct hslab_table *table, const struct hslab_column *column,
                                     struct hslab_error *err)
{
    if (column->expression)
        return column->expression;
    if (column->components != 1 && hslab_table_need_number(table, column, err))
        return NULL;

    const struct hslab_type type = column->type;
    struct hslab_node node = {.code = HSLAB_COLUMN_NODE, .column = *column};
    if (type.kind == HSLAB_STRING)
        node.text_bytes = type.size; /* a missing text is empty, and compares as such */
    else
        node.masked = column->meaning.has_missing;

    if (hslab_is_integer(type)) {
        const int bits = (int)(8 * type.size);
        const bool is_signed = type.kind == HSLAB_INT;
        node.truth = column->meaning.logical == HSLAB_BOOL;
        node.integer = true;
        node.wide = bits == 64;
        node.high = ldexp(1, is_signed ? bits - 1 : bits);
        node.low = is_signed ? -node.high : 0;
    }
    if (column->numbers_rows) {
        node.wide = false;
        node.low = 0;
        node.high = MOST_ROWS;
    }
    return hslab_node_add(table, node, err);
}

enum hslab_status hslab_node_need_number(const struct hslab_table *table,
                                         const struct hslab_node *node, struct hslab_error *err)
{
    if (node->text)
        return hslab_misuse(err, "'%s' is text; a field's name is quoted as `%s`", node->text,
                            node->text);
    if (node->text_bytes)
        return hslab_table_need_number(table, &node->column, err);
    return HSLAB_OK;
}

/* The same number, held as a wide integer or as a double. */
static struct hslab_node *convert(struct hslab_table *table, struct hslab_node *node, bool wide,
                                  struct hslab_error *err)
{
    if (node->wide == wide)
        return node;
    const struct hslab_node conversion = {
        .code = HSLAB_CONVERT, .in = {node}, .wide = wide, .masked = node->masked};
    return hslab_node_add(table, conversion, err);
}

struct hslab_node *hslab_node_as_wide(struct hslab_table *table, struct hslab_node *node,
                                      struct hslab_error *err)
{
    return convert(table, node, true, err);
}

struct hslab_node *hslab_node_as_double(struct hslab_table *table, struct hslab_node *node,
                                        struct hslab_error *err)
{
    if (!node)
        return NULL;
    if (hslab_node_need_number(table, node, err))
        return NULL;
    return convert(table, node, false, err);
}
