#include "table/expr/expression.h"

#include "table/expr/apply.h"
#include "table/expr/parse.h"

/* The type of a column that holds a node's values. */
static struct hslab_type type_of(const struct hslab_node *node)
{
    if (!node->integer)
        return HSLAB_F64;
    if (node->truth)
        return (struct hslab_type){.kind = HSLAB_INT, .size = 1};
    const bool needs_unsigned = node->low >= 0 && node->high >= 0x1p63;
    return needs_unsigned ? HSLAB_U64 : HSLAB_I64;
}

static struct hslab_meaning meaning_of(const struct hslab_node *node)
{
    struct hslab_meaning meaning = {.has_missing = node->masked};
    if (node->truth)
        meaning.logical = HSLAB_BOOL;
    if (node->masked && node->integer)
        meaning.missing_integer = hslab_usual_missing_integer(type_of(node));
    if (node->in_cgs)
        meaning.to_cgs = 1;
    return meaning;
}

static enum hslab_status add_computed_column(struct hslab_table *table, const char *name,
                                             const char *text, struct hslab_error *err)
{
    struct hslab_node *node = hslab_parse_expression(table, text, err);
    if (!node)
        return HSLAB_FAILED;
    if (hslab_node_need_number(table, node, err))
        return HSLAB_FAILED;

    struct hslab_column column = hslab_column(name, type_of(node), 1);
    column.expression = node;
    column.meaning = meaning_of(node);
    return hslab_table_add(table, column, err);
}

/* Add a second name for a column. It keeps the original's index, and so is read in the same way. */
static enum hslab_status add_alias(struct hslab_table *table, const char *name,
                                   struct hslab_column original, struct hslab_error *err)
{
    original.name = name;
    original.derived = false;
    if (hslab_table_add(table, original, err))
        return HSLAB_FAILED;
    table->columns[table->column_count - 1].index = original.index;
    return HSLAB_OK;
}

static enum hslab_status define(struct hslab_table *table, const char *text,
                                struct hslab_error *err)
{
    const char *expression;
    const char *name = hslab_parse_definition(table->pool, text, &expression, err);
    if (!name)
        return HSLAB_FAILED;
    if (hslab_table_has(table, name))
        return hslab_fail(err, "%s: already has a field '%s'", table->name, name);

    /* A lone name can be of any type and shape, whereas an expression gives one number. */
    struct hslab_column original;
    if (hslab_parse_lone_column(table, expression, &original) && !original.numbers_rows)
        return add_alias(table, name, original, err);
    return add_computed_column(table, name, expression, err);
}

enum hslab_status hslab_table_define(struct hslab_table *table, const char *text,
                                     struct hslab_error *err)
{
    if (define(table, text, err))
        return hslab_fail_within(err, "--define '%.80s'", text);
    return HSLAB_OK;
}

enum hslab_status hslab_table_where(struct hslab_table *table, const char *text,
                                    struct hslab_error *err)
{
    struct hslab_node *condition = hslab_parse_expression(table, text, err);
    condition = hslab_node_as_double(table, condition, err);
    if (table->filter)
        condition = hslab_node_apply(table, "&&", table->filter, condition, NULL, err);
    if (!condition)
        return hslab_fail_within(err, "--where '%.80s'", text);

    table->filter = condition;
    return HSLAB_OK;
}

/* A copy of text with mark before each of the special characters. NULL on failure. */
static char *escape(struct hslab_pool *pool, const char *text, const char *special, char mark,
                    struct hslab_error *err)
{
    char *escaped;
    if (HSLAB_NEW(pool, escaped, 2 * strlen(text) + 1, err))
        return NULL;

    char *out = escaped;
    for (const char *in = text; *in; in++) {
        if (strchr(special, *in))
            *out++ = mark;
        *out++ = *in;
    }
    return escaped;
}

const char *hslab_defined_name(struct hslab_pool *pool, const char *text, struct hslab_error *err)
{
    const char *expression;
    const char *name = hslab_parse_definition(pool, text, &expression, err);
    if (!name) {
        hslab_error_prefix(err, "--define '%.80s'", text);
        return NULL;
    }
    return escape(pool, name, ",\\", '\\', err);
}

const char *hslab_column_quoted(struct hslab_pool *pool, const struct hslab_column *column,
                                bool of_vector, struct hslab_error *err)
{
    const char *name = escape(pool, column->name, "`", '`', err);
    if (!name)
        return NULL;
    if (of_vector)
        return hslab_format(pool, err, "`%s`[%zu]", name, column->component);
    return hslab_format(pool, err, "`%s`", name);
}
