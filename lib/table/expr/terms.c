#include "table/expr/terms.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "table/expr/apply.h"

static const struct builtin {
    const char *name;
    double value;
    bool truth;
} builtins[] = {
    {.name = "pi", .value = M_PI},
    {.name = "inf", .value = INFINITY},
    {.name = "nan", .value = NAN},
    {.name = "true", .value = 1, .truth = true},
    {.name = "True", .value = 1, .truth = true},
    {.name = "false", .value = 0, .truth = true},
    {.name = "False", .value = 0, .truth = true},
};

/* A number is an integer if all of it reads as one, and it fits in 64 bits. */
struct hslab_node *hslab_term_number(struct hslab_table *table, const char *start, const char *end,
                                     double real, struct hslab_error *err)
{
    const bool hexadecimal = start[0] == '0' && tolower((unsigned char)start[1]) == 'x';
    char *integer_end;
    errno = 0;
    const uint64_t integer = strtoull(start, &integer_end, hexadecimal ? 16 : 10);
    if (integer_end == end && errno == 0)
        return hslab_node_integer(table, integer, err);

    /* A long double holds every integer of 64 bits. */
    struct hslab_node node = {.code = HSLAB_CONSTANT_NODE, .real = real};
    const long double precise = strtold(start, NULL);
    if (real >= HSLAB_FIRST_INEXACT && real <= 0x1p64 && precise == floorl(precise))
        node.whole = (__int128_t)precise;
    return hslab_node_add(table, node, err);
}

bool hslab_is_builtin(const char *name)
{
    return HSLAB_INDEX_OF(name, builtins, HSLAB_LENGTH(builtins)) < HSLAB_LENGTH(builtins);
}

struct hslab_node *hslab_term_builtin(struct hslab_table *table, const char *name,
                                      struct hslab_error *err)
{
    const struct builtin *builtin =
        &builtins[HSLAB_INDEX_OF(name, builtins, HSLAB_LENGTH(builtins))];
    if (!builtin->truth)
        return hslab_node_real(table, builtin->value, err);

    struct hslab_node *node = hslab_node_integer(table, (int)builtin->value, err);
    if (node)
        node->truth = true;
    return node;
}

struct hslab_node *hslab_term_constant(struct hslab_table *table, const char *name,
                                       struct hslab_error *err)
{
    const struct hslab_facts *facts = &table->facts;
    if (facts->constant_count == 0) {
        hslab_error_set(err, HSLAB_FAULT, "%s: records no constants, so it has no @%s", table->name,
                        name);
        return NULL;
    }

    const struct hslab_constant *constant = hslab_find_constant(facts, name);
    if (!constant) {
        hslab_name_unknown(err, table->name, "constant", name, facts->constants,
                           facts->constant_count, sizeof *facts->constants);
        return NULL;
    }
    if (constant->conflict) {
        hslab_error_set(err, HSLAB_FAULT, "%s", constant->conflict);
        return NULL;
    }
    return hslab_node_real(table, constant->value, err);
}

struct hslab_node *hslab_term_cgs(struct hslab_table *table, const struct hslab_column *column,
                                  struct hslab_error *err)
{
    if (hslab_table_need_number(table, column, err))
        return NULL;
    if (column->meaning.to_cgs == 0) {
        hslab_error_set(err, HSLAB_FAULT,
                        "%s: records no cgs factor for '%s'; multiply it by one yourself",
                        table->name, column->name);
        return NULL;
    }

    struct hslab_node *values = hslab_node_column(table, column, err);
    if (!values)
        return NULL;
    struct hslab_node *factor = hslab_node_real(table, column->meaning.to_cgs, err);
    struct hslab_node *product = hslab_node_apply(table, "*", values, factor, NULL, err);
    if (product)
        product->in_cgs = true;
    return product;
}
