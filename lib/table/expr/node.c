/* Building the graph: the functions, and the type of each one's result. */
#include "table/expr/node.h"

#include <math.h>

#define MOST_NODES 4096
#define EXACT 0x1p53

static double modulo(double a, double b)
{
    const double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double floor_divide(double a, double b)
{
    return b == 0 ? a / b : rint((a - modulo(a, b)) / b);
}

static double is_nan(double a)
{
    return isnan(a) != 0;
}

static double is_infinite(double a)
{
    return isinf(a) != 0;
}

static double is_finite(double a)
{
    return isfinite(a) != 0;
}

const struct hslab_function hslab_functions[] = {
    {"+", 2, HSLAB_KEEPS_INTEGERS, HSLAB_ADD},
    {"-", 2, HSLAB_KEEPS_INTEGERS, HSLAB_SUBTRACT},
    {"*", 2, HSLAB_KEEPS_INTEGERS, HSLAB_MULTIPLY},
    {"%", 2, HSLAB_KEEPS_INTEGERS, HSLAB_MODULO, .binary = modulo},
    {"//", 2, HSLAB_KEEPS_INTEGERS, HSLAB_FLOOR_DIVIDE, .binary = floor_divide},
    {"&", 2, HSLAB_KEEPS_INTEGERS, HSLAB_BIT_AND},
    {"|", 2, HSLAB_KEEPS_INTEGERS, HSLAB_BIT_OR},
    {"neg", 1, HSLAB_KEEPS_INTEGERS, HSLAB_NEGATE},
    {"abs", 1, HSLAB_KEEPS_INTEGERS, HSLAB_ABSOLUTE},
    {"min", 2, HSLAB_KEEPS_INTEGERS, HSLAB_SMALLER},
    {"max", 2, HSLAB_KEEPS_INTEGERS, HSLAB_LARGER},
    {"where", 3, HSLAB_KEEPS_INTEGERS, HSLAB_CHOOSE},
    {"<", 2, HSLAB_COMPARES, HSLAB_BELOW},
    {"<=", 2, HSLAB_COMPARES, HSLAB_AT_MOST},
    {"==", 2, HSLAB_COMPARES, HSLAB_EQUAL},
    {"!=", 2, HSLAB_COMPARES, HSLAB_UNEQUAL},
    {"&&", 2, HSLAB_TESTS, HSLAB_BOTH},
    {"||", 2, HSLAB_TESTS, HSLAB_EITHER},
    {"!", 1, HSLAB_TESTS, HSLAB_NOT},
    {"isnan", 1, HSLAB_TESTS, HSLAB_CALL, is_nan},
    {"isinf", 1, HSLAB_TESTS, HSLAB_CALL, is_infinite},
    {"isfinite", 1, HSLAB_TESTS, HSLAB_CALL, is_finite},
    {"floor", 1, HSLAB_ROUNDS, HSLAB_CALL, floor},
    {"ceil", 1, HSLAB_ROUNDS, HSLAB_CALL, ceil},
    {"round", 1, HSLAB_ROUNDS, HSLAB_CALL, rint},
    {"/", 2, HSLAB_GIVES_REAL, HSLAB_DIVIDE},
    {"sqrt", 1, HSLAB_GIVES_REAL, HSLAB_ROOT},
    {"cbrt", 1, HSLAB_GIVES_REAL, HSLAB_CALL, cbrt},
    {"exp", 1, HSLAB_GIVES_REAL, HSLAB_CALL, exp},
    {"log", 1, HSLAB_GIVES_REAL, HSLAB_CALL, log},
    {"log2", 1, HSLAB_GIVES_REAL, HSLAB_CALL, log2},
    {"log10", 1, HSLAB_GIVES_REAL, HSLAB_CALL, log10},
    {"sin", 1, HSLAB_GIVES_REAL, HSLAB_CALL, sin},
    {"cos", 1, HSLAB_GIVES_REAL, HSLAB_CALL, cos},
    {"tan", 1, HSLAB_GIVES_REAL, HSLAB_CALL, tan},
    {"asin", 1, HSLAB_GIVES_REAL, HSLAB_CALL, asin},
    {"acos", 1, HSLAB_GIVES_REAL, HSLAB_CALL, acos},
    {"atan", 1, HSLAB_GIVES_REAL, HSLAB_CALL, atan},
    {"sinh", 1, HSLAB_GIVES_REAL, HSLAB_CALL, sinh},
    {"cosh", 1, HSLAB_GIVES_REAL, HSLAB_CALL, cosh},
    {"tanh", 1, HSLAB_GIVES_REAL, HSLAB_CALL, tanh},
    {"asinh", 1, HSLAB_GIVES_REAL, HSLAB_CALL, asinh},
    {"acosh", 1, HSLAB_GIVES_REAL, HSLAB_CALL, acosh},
    {"atanh", 1, HSLAB_GIVES_REAL, HSLAB_CALL, atanh},
    {"atan2", 2, HSLAB_GIVES_REAL, HSLAB_CALL, .binary = atan2},
    {"hypot", 2, HSLAB_GIVES_REAL, HSLAB_CALL, .binary = hypot},
    {"pow", 2, HSLAB_GIVES_REAL, HSLAB_CALL, .binary = pow},
    {0},
};

static struct hslab_node *add(struct hslab_table *table, struct hslab_node node,
                              struct hslab_error *err)
{
    struct hslab_node *added;
    if ((!table->graph && HSLAB_NEW(table->pool, table->graph, 1, err)) ||
        (++table->graph->nodes > MOST_NODES &&
         hslab_fail(err, "expressions can have %d terms in all", MOST_NODES)) ||
        HSLAB_NEW(table->pool, added, 1, err))
        return NULL;
    node.rows.pool = table->pool;
    for (size_t i = 0; i < 3; i++)
        node.masked |= node.in[i] && node.in[i]->masked;
    *added = node;
    return added;
}

struct hslab_node *hslab_node_real(struct hslab_table *table, double value, struct hslab_error *err)
{
    return add(table, (struct hslab_node){HSLAB_CONSTANT_NODE, .real = value}, err);
}

struct hslab_node *hslab_node_integer(struct hslab_table *table, __int128_t value,
                                      struct hslab_error *err)
{
    const double real = (double)value;
    return add(table,
               (struct hslab_node){HSLAB_CONSTANT_NODE, .real = real, .whole = value,
                                   .integer = true, .wide = fabs(real) >= EXACT, .low = real,
                                   .high = real},
               err);
}

struct hslab_node *hslab_node_text(struct hslab_table *table, const char *text,
                                   struct hslab_error *err)
{
    return add(
        table,
        (struct hslab_node){HSLAB_CONSTANT_NODE, .text = text, .text_bytes = strlen(text) + 1},
        err);
}

struct hslab_node *hslab_node_column(struct hslab_table *table, const struct hslab_column *column,
                                     struct hslab_error *err)
{
    const struct hslab_type type = column->type;
    struct hslab_node node = {HSLAB_COLUMN_NODE, .column = *column,
                              .integer = hslab_is_integer(type), .masked = column->origin.masked};
    if (column->expression)
        return column->expression;
    if (column->components != 1 && hslab_table_need_number(table, column, err))
        return NULL;
    node.text_bytes = type.kind == HSLAB_STRING ? type.size : 0;
    node.wide = node.integer && type.size == 8;
    node.high = node.integer ? ldexp(1, (int)(8 * type.size) - (type.kind == HSLAB_INT)) : 0;
    node.low = type.kind == HSLAB_INT ? -node.high : 0;
    return add(table, node, err);
}

static struct hslab_node *convert(struct hslab_table *table, struct hslab_node *node, bool wide,
                                  struct hslab_error *err)
{
    if (!node || node->wide == wide)
        return node;
    return add(table, (struct hslab_node){HSLAB_CONVERT, .in = {node}, .wide = wide}, err);
}

struct hslab_node *hslab_node_narrow(struct hslab_table *table, struct hslab_node *node,
                                     struct hslab_error *err)
{
    if (node && node->text) {
        hslab_error_set(err, HSLAB_USAGE, "'%s' is text; a field's name is quoted as `%s`",
                        node->text, node->text);
        return NULL;
    }
    if (node && node->text_bytes && hslab_table_need_number(table, &node->column, err))
        return NULL;
    return convert(table, node, false, err);
}

/* Bound an integer result, loosely where that is simpler. */
static void bound(struct hslab_node *node)
{
    const size_t skip = node->code == HSLAB_CHOOSE;
    const struct hslab_node *a = node->in[skip], *b = node->in[skip + 1] ? node->in[skip + 1] : a;
    HSLAB_ASSUME(a && b);
    const double size_a = fmax(-a->low, a->high), size_b = fmax(-b->low, b->high);
    const bool adds =
        node->code == HSLAB_ADD || node->code == HSLAB_SUBTRACT || node->code == HSLAB_BIT_OR;
    const bool negates = node->code == HSLAB_SUBTRACT || node->code == HSLAB_NEGATE;
    node->high = adds                           ? size_a + size_b
                 : node->code == HSLAB_MULTIPLY ? fmin(size_a * size_b, 0x1p128)
                 : node->code == HSLAB_MODULO   ? size_b
                                                : fmax(size_a, size_b);
    node->low = negates || a->low < 0 || b->low < 0 ? -node->high : 0;
    node->wide = a->wide || b->wide || node->high >= EXACT || node->code >= HSLAB_MODULO;
}

/* As in numpy, a number beside a float32 column stands for the nearest float32. */
static struct hslab_node *match_precision(struct hslab_table *table, struct hslab_node *node,
                                          const struct hslab_node *other, struct hslab_error *err)
{
    if (node->code != HSLAB_CONSTANT_NODE || node->text || other->code != HSLAB_COLUMN_NODE ||
        !hslab_same_type(other->column.type, HSLAB_F32) || isinf((float)node->real))
        return node;
    return hslab_node_real(table, (float)node->real, err);
}

/* Leave a comparison with two doubles to compare. */
static bool prepare_comparison(struct hslab_table *table, struct hslab_node **in,
                               struct hslab_error *err)
{
    if (!(in[0] = match_precision(table, in[0], in[1], err)) ||
        !(in[1] = match_precision(table, in[1], in[0], err)))
        return false;
    if (!in[0]->text_bytes != !in[1]->text_bytes ||
        !(in[0]->wide || in[1]->wide || in[0]->text_bytes))
        return true;
    in[0] = add(table, (struct hslab_node){HSLAB_ORDER, .in = {in[0], in[1]}}, err);
    return in[0] && (in[1] = hslab_node_real(table, 0, err));
}

/* & and | join conditions, as in numpy, or else the bits of integers. */
static const char *choose_bitwise(const char *function, const struct hslab_node *a,
                                  const struct hslab_node *b, struct hslab_error *err)
{
    if (a->truth && b->truth)
        return *function == '&' ? "&&" : "||";
    if (a->integer && b->integer && !a->truth && !b->truth)
        return function;
    hslab_error_set(err, HSLAB_USAGE, "%s joins two conditions or two integers; add parentheses",
                    function);
    return NULL;
}

struct hslab_node *hslab_node_apply(struct hslab_table *table, const char *function,
                                    struct hslab_node *a, struct hslab_node *b,
                                    struct hslab_node *c, struct hslab_error *err)
{
    const bool bitwise = !strcmp(function, "&") || !strcmp(function, "|");
    if (!a || (bitwise && (!b || !(function = choose_bitwise(function, a, b, err)))))
        return NULL;
    const struct hslab_function *f = &hslab_functions[HSLAB_INDEX_OF(
        function, hslab_functions, HSLAB_LENGTH(hslab_functions) - 1)];
    struct hslab_node node = {f->code, f, {a, b, c}};
    if ((f->arity > 1 && !b) || (f->arity > 2 && !c))
        return NULL;
    if (f->kind == HSLAB_ROUNDS && a->integer)
        return a;
    if (f->code == HSLAB_NEGATE && a->code == HSLAB_CONSTANT_NODE && !a->text)
        return a->integer ? hslab_node_integer(table, -a->whole, err)
                          : hslab_node_real(table, -a->real, err);
    if (f->binary == pow && b && b->code == HSLAB_CONSTANT_NODE && b->real == 2)
        node = (struct hslab_node){HSLAB_MULTIPLY, f, {a, a}};
    if (f->kind == HSLAB_COMPARES && b && !prepare_comparison(table, node.in, err))
        return NULL;

    const size_t first_value = f->code == HSLAB_CHOOSE;
    node.integer = f->kind == HSLAB_KEEPS_INTEGERS;
    for (size_t i = first_value; i < 3; i++)
        node.integer &= !node.in[i] || node.in[i]->integer;
    if (node.integer)
        bound(&node);
    if (f->kind == HSLAB_COMPARES || f->kind == HSLAB_TESTS)
        node.high = node.truth = node.integer = true;
    for (size_t i = 0; i < 3 && node.in[i]; i++)
        if (!(node.in[i] = node.wide && i >= first_value
                               ? convert(table, node.in[i], true, err)
                               : hslab_node_narrow(table, node.in[i], err)))
            return NULL;
    return add(table, node, err);
}
