/* Building the graph of nodes, and working out the type of each node's values. */
#include "table/expr/node.h"

#include <math.h>

#define MOST_NODES 4096
#define FIRST_INEXACT 0x1p53 /* from here up, a double does not hold every integer */

/* Copy a node into the table's graph. */
static struct hslab_node *add_node(struct hslab_table *table, struct hslab_node node,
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
    for (size_t i = 0; i < HSLAB_MOST_ARGUMENTS; i++)
        if (node.in[i] && node.in[i]->masked)
            node.masked = true;

    struct hslab_node *added;
    if (HSLAB_NEW(table->pool, added, 1, err))
        return NULL;
    *added = node;
    return added;
}

struct hslab_node *hslab_node_real(struct hslab_table *table, double value, struct hslab_error *err)
{
    return add_node(table, (struct hslab_node){.code = HSLAB_CONSTANT_NODE, .real = value}, err);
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
        .wide = fabs(real) >= FIRST_INEXACT,
        .low = real,
        .high = real,
    };
    return add_node(table, node, err);
}

struct hslab_node *hslab_node_text(struct hslab_table *table, const char *text,
                                   struct hslab_error *err)
{
    const struct hslab_node node = {
        .code = HSLAB_CONSTANT_NODE, .text = text, .text_bytes = strlen(text) + 1};
    return add_node(table, node, err);
}

struct hslab_node *hslab_node_column(struct hslab_table *table, const struct hslab_column *column,
                                     struct hslab_error *err)
{
    if (column->expression)
        return column->expression;
    if (column->components != 1 && hslab_table_need_number(table, column, err))
        return NULL;

    const struct hslab_type type = column->type;
    struct hslab_node node = {
        .code = HSLAB_COLUMN_NODE, .column = *column, .masked = column->meaning.has_missing};
    if (type.kind == HSLAB_STRING)
        node.text_bytes = type.size;

    if (hslab_is_integer(type)) {
        const int bits = (int)(8 * type.size);
        const bool is_signed = type.kind == HSLAB_INT;
        node.integer = true;
        node.wide = bits == 64;
        node.high = ldexp(1, is_signed ? bits - 1 : bits);
        node.low = is_signed ? -node.high : 0;
    }
    return add_node(table, node, err);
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
    const struct hslab_node conversion = {.code = HSLAB_CONVERT, .in = {node}, .wide = wide};
    return add_node(table, conversion, err);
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

/* The first argument that a result is made from. That of where() only picks one of the others. */
static size_t first_operand(const struct hslab_node *node)
{
    return node->code == HSLAB_CHOOSE ? 1 : 0;
}

/* The largest magnitude of a result, from those of its operands. It is loose where that is simple.
 */
static double largest_result(int code, double largest_a, double largest_b)
{
    switch (code) {
    case HSLAB_ADD:
    case HSLAB_SUBTRACT:
    case HSLAB_BIT_OR:
        return largest_a + largest_b;
    case HSLAB_MULTIPLY:
        return fmin(largest_a * largest_b, 0x1p128);
    case HSLAB_MODULO:
        return largest_b;
    default:
        return fmax(largest_a, largest_b);
    }
}

/* Set the bounds of an integer result, and whether it has to be wide. */
static void bound_integer(struct hslab_node *node)
{
    struct hslab_node *const *operands = node->in + first_operand(node);
    const struct hslab_node *a = operands[0];
    const struct hslab_node *b = operands[1] ? operands[1] : a;
    HSLAB_ASSUME(a && b);

    node->high = largest_result(node->code, fmax(-a->low, a->high), fmax(-b->low, b->high));

    const bool negates = node->code == HSLAB_SUBTRACT || node->code == HSLAB_NEGATE;
    const bool can_be_negative = negates || a->low < 0 || b->low < 0;
    node->low = can_be_negative ? -node->high : 0;

    /* Division and the operations on bits exist for integers only in their wide form. */
    const bool has_kernel = node->code < HSLAB_MODULO;
    node->wide = a->wide || b->wide || node->high >= FIRST_INEXACT || !has_kernel;
}

static bool has_integer_operands(const struct hslab_node *node)
{
    for (size_t i = first_operand(node); i < HSLAB_MOST_ARGUMENTS; i++)
        if (node->in[i] && !node->in[i]->integer)
            return false;
    return true;
}

static void set_result_type(struct hslab_node *node)
{
    const enum hslab_function_kind kind = node->function->kind;
    if (kind == HSLAB_COMPARES || kind == HSLAB_TESTS) {
        node->truth = true;
        node->integer = true;
        node->high = 1;
    } else if (kind == HSLAB_KEEPS_INTEGERS && has_integer_operands(node)) {
        node->integer = true;
        bound_integer(node);
    }
}

/* Make a node's operands wide if the node is, and all its other arguments doubles. */
static enum hslab_status convert_arguments(struct hslab_table *table, struct hslab_node *node,
                                           struct hslab_error *err)
{
    for (size_t i = 0; i < HSLAB_MOST_ARGUMENTS && node->in[i]; i++) {
        if (node->wide && i >= first_operand(node))
            node->in[i] = convert(table, node->in[i], true, err);
        else
            node->in[i] = hslab_node_as_double(table, node->in[i], err);
        if (!node->in[i])
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static bool is_constant_number(const struct hslab_node *node)
{
    return node->code == HSLAB_CONSTANT_NODE && !node->text;
}

/* As in numpy, a number that is compared with a float32 column stands for the nearest float32. */
static struct hslab_node *match_precision(struct hslab_table *table, struct hslab_node *node,
                                          const struct hslab_node *other, struct hslab_error *err)
{
    const bool other_is_float32 =
        other->code == HSLAB_COLUMN_NODE && hslab_same_type(other->column.type, HSLAB_F32);
    if (!is_constant_number(node) || !other_is_float32 || isinf((float)node->real))
        return node;
    return hslab_node_real(table, (float)node->real, err);
}

/*
 * The kernels compare only doubles. So a < b, for texts or wide integers, becomes order(a, b) < 0.
 * sides are the two arguments of the comparison.
 */
static enum hslab_status prepare_comparison(struct hslab_table *table, struct hslab_node **sides,
                                            struct hslab_error *err)
{
    for (size_t i = 0; i < 2; i++) {
        sides[i] = match_precision(table, sides[i], sides[1 - i], err);
        if (!sides[i])
            return HSLAB_FAILED;
    }

    const bool left_is_text = sides[0]->text_bytes != 0;
    const bool right_is_text = sides[1]->text_bytes != 0;
    if (left_is_text != right_is_text)
        return HSLAB_OK; /* convert_arguments() will refuse the text */
    if (!left_is_text && !sides[0]->wide && !sides[1]->wide)
        return HSLAB_OK;

    const struct hslab_node order = {.code = HSLAB_ORDER, .in = {sides[0], sides[1]}};
    sides[0] = add_node(table, order, err);
    if (!sides[0])
        return HSLAB_FAILED;
    sides[1] = hslab_node_real(table, 0, err);
    return HSLAB_CHECK_POINTER(sides[1]);
}

/* As in numpy, & and | join either two conditions, as && and || do, or the bits of two integers. */
static const struct hslab_function *resolve_bitwise(const struct hslab_function *function,
                                                    const struct hslab_node *a,
                                                    const struct hslab_node *b,
                                                    struct hslab_error *err)
{
    if (a->truth && b->truth)
        return hslab_function_find(function->code == HSLAB_BIT_AND ? "&&" : "||", err);
    if (a->integer && b->integer && !a->truth && !b->truth)
        return function;
    hslab_error_set(err, HSLAB_USAGE, "%s joins two conditions or two integers; add parentheses",
                    function->name);
    return NULL;
}

/* Give a node that has its function and arguments a type, and add it to the graph. */
static struct hslab_node *add_operation(struct hslab_table *table, struct hslab_node node,
                                        struct hslab_error *err)
{
    set_result_type(&node);
    if (convert_arguments(table, &node, err))
        return NULL;
    return add_node(table, node, err);
}

static struct hslab_node *apply_unary(struct hslab_table *table,
                                      const struct hslab_function *function, struct hslab_node *a,
                                      struct hslab_error *err)
{
    if (function->kind == HSLAB_ROUNDS && a->integer)
        return a;

    /* A negative number is a constant too, so that match_precision() sees it. */
    if (function->code == HSLAB_NEGATE && is_constant_number(a)) {
        if (a->integer)
            return hslab_node_integer(table, -a->whole, err);
        return hslab_node_real(table, -a->real, err);
    }

    const struct hslab_node node = {.code = function->code, .function = function, .in = {a}};
    return add_operation(table, node, err);
}

static struct hslab_node *apply_binary(struct hslab_table *table,
                                       const struct hslab_function *function, struct hslab_node *a,
                                       struct hslab_node *b, struct hslab_error *err)
{
    if (function->code == HSLAB_BIT_AND || function->code == HSLAB_BIT_OR) {
        function = resolve_bitwise(function, a, b, err);
        if (!function)
            return NULL;
    }

    struct hslab_node node = {.code = function->code, .function = function, .in = {a, b}};
    if (function->binary == pow && is_constant_number(b) && b->real == 2) {
        node.code = HSLAB_MULTIPLY; /* squaring is much faster than pow() */
        node.in[1] = a;
    }
    if (function->kind == HSLAB_COMPARES && prepare_comparison(table, node.in, err))
        return NULL;
    return add_operation(table, node, err);
}

struct hslab_node *hslab_node_apply(struct hslab_table *table, const char *name,
                                    struct hslab_node *a, struct hslab_node *b,
                                    struct hslab_node *c, struct hslab_error *err)
{
    const struct hslab_function *function = hslab_function_find(name, err);
    if (!function || !a)
        return NULL;
    if (function->arity == 1)
        return apply_unary(table, function, a, err);

    if (!b)
        return NULL;
    if (function->arity == 2)
        return apply_binary(table, function, a, b, err);

    if (!c)
        return NULL;
    const struct hslab_node node = {.code = function->code, .function = function, .in = {a, b, c}};
    return add_operation(table, node, err);
}
