/*
 * First a constant is read as the other side would hold it: a name as the value that it has in an
 * enumeration, a decimal as the nearest float32. Then sides that are not doubles, which are all
 * that the kernels compare, are replaced: a < b becomes order(a, b) < 0.
 */
#include "table/expr/comparison.h"

#include <strings.h>

#include "table/expr/precision.h"

/* The enumeration of the column that a node reads, or NULL. */
static const struct hslab_enumeration *enumeration_of(const struct hslab_node *node)
{
    if (node->code != HSLAB_COLUMN_NODE || node->column.meaning.logical != HSLAB_ENUM)
        return NULL;
    return node->column.meaning.enumeration;
}

/* The value that a name has in the enumeration of a column. NULL on failure. */
static struct hslab_node *value_of_name(struct hslab_table *table, const char *name,
                                        const struct hslab_column *column, struct hslab_error *err)
{
    const struct hslab_enumeration *enumeration = column->meaning.enumeration;
    const size_t found = HSLAB_INDEX_OF(name, enumeration->names, enumeration->count);
    if (found == enumeration->count) {
        hslab_name_unknown(err, column->name, "value", name, enumeration->names, enumeration->count,
                           sizeof *enumeration->names);
        return NULL;
    }

    const int64_t value = enumeration->values[found];
    if (column->type.kind == HSLAB_UINT)
        return hslab_node_integer(table, (uint64_t)value, err);
    return hslab_node_integer(table, value, err);
}

static struct hslab_node *match_text(struct hslab_table *table, struct hslab_node *text,
                                     const struct hslab_node *other, struct hslab_error *err)
{
    if (enumeration_of(other))
        return value_of_name(table, text->text, &other->column, err);
    if (other->truth && strcasecmp(text->text, "true") == 0)
        return hslab_node_integer(table, 1, err);
    if (other->truth && strcasecmp(text->text, "false") == 0)
        return hslab_node_integer(table, 0, err);
    return text;
}

/* What a node stands for beside the other side of its comparison. NULL on failure. */
static struct hslab_node *match_constant(struct hslab_table *table, struct hslab_node *node,
                                         const struct hslab_node *other, struct hslab_error *err)
{
    if (node->code != HSLAB_CONSTANT_NODE)
        return node;
    if (node->text)
        return match_text(table, node, other, err);
    if (other->wide && !node->integer && node->whole != 0)
        return hslab_node_integer(table, node->whole, err);
    if (other->code == HSLAB_COLUMN_NODE && hslab_has_short_floats(&other->column))
        return hslab_node_real(table, hslab_nearest_value(&other->column, node->real), err);
    return node;
}

/* Whether two enumerations never give one name different values, or one value different names. */
static bool enumerations_agree(const struct hslab_enumeration *a, const struct hslab_enumeration *b)
{
    for (size_t i = 0; i < a->count; i++) {
        for (size_t j = 0; j < b->count; j++) {
            const bool same_name = strcmp(a->names[i], b->names[j]) == 0;
            if (same_name != (a->values[i] == b->values[j]))
                return false;
        }
    }
    return true;
}

enum hslab_status hslab_prepare_comparison(struct hslab_table *table, struct hslab_node **sides,
                                           struct hslab_error *err)
{
    for (size_t i = 0; i < 2; i++) {
        sides[i] = match_constant(table, sides[i], sides[1 - i], err);
        if (!sides[i])
            return HSLAB_FAILED;
    }
    struct hslab_node *left = sides[0];
    struct hslab_node *right = sides[1];

    const struct hslab_enumeration *left_names = enumeration_of(left);
    const struct hslab_enumeration *right_names = enumeration_of(right);
    if (left_names && right_names && !enumerations_agree(left_names, right_names))
        return hslab_fail(err,
                          "'%s' and '%s' number their names differently; compare each with a name",
                          left->column.name, right->column.name);

    const bool left_is_text = left->text_bytes != 0;
    const bool right_is_text = right->text_bytes != 0;
    if (left_is_text != right_is_text)
        return HSLAB_OK; /* the text is refused when it is converted to a double */
    if (!left_is_text && !left->wide && !right->wide)
        return HSLAB_OK;

    const struct hslab_node order = {
        .code = HSLAB_ORDER, .in = {left, right}, .masked = left->masked || right->masked};
    sides[0] = hslab_node_add(table, order, err);
    if (!sides[0])
        return HSLAB_FAILED;
    sides[1] = hslab_node_real(table, 0, err);
    return HSLAB_CHECK_POINTER(sides[1]);
}
