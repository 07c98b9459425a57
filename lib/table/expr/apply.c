#include "table/expr/apply.h"

#include <math.h>

#include "table/expr/comparison.h"

/* The first argument that a result is made from. That of where() only picks one of the others. */
static size_t first_operand(const struct hslab_node *node)
{
    return node->code == HSLAB_CHOOSE ? 1 : 0;
}

/*
 * The largest magnitude of a result, from those of its operands. It is loose where that is simple.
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
    node->wide = a->wide || b->wide || node->high >= HSLAB_FIRST_INEXACT || !has_kernel;
}

static bool has_integer_operands(const struct hslab_node *node)
{
    for (size_t i = first_operand(node); i < HSLAB_MOST_ARGUMENTS; i++)
        if (node->in[i] && !node->in[i]->integer)
            return false;
    return true;
}

/* Whether a node that has its type can give a missing value. */
static bool can_be_missing(const struct hslab_node *node)
{
    if (node->function->kind == HSLAB_CLASSIFIES)
        return false;
    for (size_t i = first_operand(node); i < HSLAB_MOST_ARGUMENTS; i++)
        if (node->in[i] && node->in[i]->masked)
            return true;

    /* An integer that is divided by 0 has no value. */
    const bool divides = node->code == HSLAB_MODULO || node->code == HSLAB_FLOOR_DIVIDE;
    if (!divides || !node->integer)
        return false;
    const struct hslab_node *divisor = node->in[1];
    HSLAB_ASSUME(divisor);
    return !hslab_is_constant_number(divisor) || divisor->whole == 0;
}

static void set_result_type(struct hslab_node *node)
{
    const enum hslab_function_kind kind = node->function->kind;
    if (kind == HSLAB_COMPARES || kind == HSLAB_TESTS || kind == HSLAB_CLASSIFIES) {
        node->truth = true;
        node->integer = true;
        node->high = 1;
    } else if (kind == HSLAB_KEEPS_INTEGERS && has_integer_operands(node)) {
        node->integer = true;
        bound_integer(node);
    }
    node->masked = can_be_missing(node);
}

/* Make a node's operands wide if the node is, and all its other arguments doubles. */
static enum hslab_status convert_arguments(struct hslab_table *table, struct hslab_node *node,
                                           struct hslab_error *err)
{
    for (size_t i = 0; i < HSLAB_MOST_ARGUMENTS && node->in[i]; i++) {
        if (node->wide && i >= first_operand(node))
            node->in[i] = hslab_node_as_wide(table, node->in[i], err);
        else
            node->in[i] = hslab_node_as_double(table, node->in[i], err);
        if (!node->in[i])
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Whether a node is a comparison or the like, as opposed to a column of bools or a number. */
static bool is_test(const struct hslab_node *node)
{
    return node->truth && node->code != HSLAB_COLUMN_NODE;
}

/* As in numpy, & and | join either two conditions, as && and || do, or the bits of two integers. */
static const struct hslab_function *resolve_bitwise(const struct hslab_function *function,
                                                    const struct hslab_node *a,
                                                    const struct hslab_node *b,
                                                    struct hslab_error *err)
{
    if (a->truth && b->truth)
        return hslab_function_find(function->code == HSLAB_BIT_AND ? "&&" : "||", err);
    if (a->integer && b->integer && !is_test(a) && !is_test(b))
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
    return hslab_node_add(table, node, err);
}

static struct hslab_node *negate_constant(struct hslab_table *table, const struct hslab_node *a,
                                          struct hslab_error *err)
{
    if (a->integer)
        return hslab_node_integer(table, -a->whole, err);
    const struct hslab_node negated = {
        .code = HSLAB_CONSTANT_NODE, .real = -a->real, .whole = -a->whole};
    return hslab_node_add(table, negated, err);
}

/* Whether a to the power b is a constant integer of at most 2^64 in size. If so, set *power. */
static bool is_integer_power(const struct hslab_node *a, const struct hslab_node *b,
                             __int128_t *power)
{
    if (!hslab_is_constant_number(a) || !hslab_is_constant_number(b))
        return false;
    if (!a->integer || !b->integer || b->whole < 0 || b->whole > 64)
        return false;
    if (fabs(pow(a->real, b->real)) > 0x1p64)
        return false;

    *power = 1;
    for (int i = 0; i < b->whole; i++)
        *power *= a->whole;
    return true;
}

static struct hslab_node *apply_unary(struct hslab_table *table,
                                      const struct hslab_function *function, struct hslab_node *a,
                                      struct hslab_error *err)
{
    if (function->kind == HSLAB_ROUNDS && a->integer)
        return a;

    /* A negative number is a constant too, so that a comparison can tell. */
    if (function->code == HSLAB_NEGATE && hslab_is_constant_number(a))
        return negate_constant(table, a, err);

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

    __int128_t power;
    if (function->binary == pow && is_integer_power(a, b, &power))
        return hslab_node_integer(table, power, err);

    struct hslab_node node = {.code = function->code, .function = function, .in = {a, b}};
    if (function->binary == pow && hslab_is_constant_number(b) && b->real == 2) {
        node.code = HSLAB_MULTIPLY; /* squaring is much faster than pow() */
        node.in[1] = a;
    }
    if (function->kind == HSLAB_COMPARES && hslab_prepare_comparison(table, node.in, err))
        return NULL;
    return add_operation(table, node, err);
}

/* What isnan() gives for text, where a missing value is empty. */
static struct hslab_node *is_empty_text(struct hslab_table *table, struct hslab_node *text,
                                        struct hslab_error *err)
{
    const struct hslab_function *equals = hslab_function_find("==", err);
    struct hslab_node *empty = hslab_node_text(table, "", err);
    if (!equals || !empty)
        return NULL;
    return apply_binary(table, equals, text, empty, err);
}

struct hslab_node *hslab_node_apply(struct hslab_table *table, const char *name,
                                    struct hslab_node *a, struct hslab_node *b,
                                    struct hslab_node *c, struct hslab_error *err)
{
    const struct hslab_function *function = hslab_function_find(name, err);
    if (!function || !a)
        return NULL;
    if (a->text_bytes && strcmp(name, "isnan") == 0)
        return is_empty_text(table, a, err);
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
