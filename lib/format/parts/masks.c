#include "format/parts/masks.h"

#include "table/read/stored.h"

#define SUFFIX ".mask"
#define NO_MASK SIZE_MAX

struct masked_table {
    struct hslab_table original;
    size_t *masks; /* by column: the index of its mask, or NO_MASK */
    struct hslab_rows values, flags;
};

/* Copy one value that is not masked to a column whose integers may be wider. */
static enum hslab_status copy_value(const struct masked_table *masked,
                                    const struct hslab_column *to, char *out, const char *in,
                                    struct hslab_error *err)
{
    const struct hslab_column *from = &masked->original.columns[to->index];
    if (!hslab_is_integer(from->type) || from->meaning.has_missing) {
        memcpy(out, in, from->type.size);
        return HSLAB_OK;
    }
    const uint64_t bits = hslab_load_integer(from->type, in);
    if (bits == to->meaning.missing_integer)
        return hslab_fail(err,
                          "%s: column '%s' has a mask, and also the value that marks missing ones",
                          masked->original.name, to->name);
    memcpy(out, &bits, to->type.size); /* the low bytes come first */
    return HSLAB_OK;
}

static enum hslab_status read_masked(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    struct masked_table *masked = table->reader;
    struct hslab_table *original = &masked->original;
    const struct hslab_column *to = &table->columns[index];
    struct hslab_column *from = &original->columns[index];
    if (to->type.kind == HSLAB_STRING) { /* its width may have been measured since it was opened */
        from->type = to->type;
        from->unmeasured = to->unmeasured;
    }
    if (masked->masks[index] == NO_MASK)
        return original->read(original, index, first, n, buffer, values, err);

    const struct hslab_column *mask = &original->columns[masked->masks[index]];
    if (hslab_table_read_stored(original, from, first, n, &masked->values, err) ||
        hslab_table_read_stored(original, mask, first, n, &masked->flags, err))
        return HSLAB_FAILED;
    const int8_t *flags = masked->flags.values;
    for (size_t i = 0; i < n * to->components; i++) {
        char *out = (char *)buffer + i * to->type.size;
        const char *in = (const char *)masked->values.values + i * from->type.size;
        if (flags[i] == 1)
            hslab_store_missing(&to->meaning, to->type, out);
        else if (copy_value(masked, to, out, in, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Set *target to the index of the column that another is the mask of, or to NO_MASK. */
static enum hslab_status find_target(const struct hslab_table *table,
                                     const struct hslab_column *mask, size_t *target,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    *target = NO_MASK;
    if (!hslab_ends_with(mask->name, SUFFIX) || mask->unreadable ||
        hslab_logical_type(mask->type, &mask->meaning) != HSLAB_BOOL)
        return HSLAB_OK;

    const char *name;
    const size_t length = strlen(mask->name) - strlen(SUFFIX);
    if (HSLAB_FORMAT(&local, name, err, "%.*s", (int)length, mask->name))
        return HSLAB_FAILED;
    const size_t index = hslab_table_index_of(table, name);
    if (index < table->column_count && table->columns[index].components == mask->components)
        *target = index;
    return HSLAB_OK;
}

static enum hslab_status wrap_reader(struct hslab_table *table, struct hslab_error *err)
{
    struct masked_table *masked;
    if (HSLAB_NEW(table->pool, masked, 1, err) ||
        HSLAB_NEW(table->pool, masked->masks, table->column_count, err) ||
        hslab_table_clone(&masked->original, table, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++)
        masked->masks[c] = NO_MASK;
    masked->values.pool = table->pool;
    masked->flags.pool = table->pool;

    table->piece_end = NULL;
    table->read = read_masked;
    table->reader = masked;
    return HSLAB_OK;
}

static void allow_missing(struct hslab_column *column)
{
    if (column->meaning.has_missing)
        return;
    column->meaning.has_missing = true;
    if (!hslab_is_integer(column->type))
        return;
    if (column->meaning.logical != HSLAB_BOOL)
        column->type.size = hslab_min(2 * column->type.size, sizeof(uint64_t));
    column->meaning.missing_integer = hslab_usual_missing_integer(column->type);
}

enum hslab_status hslab_table_apply_masks(struct hslab_table *table, struct hslab_error *err)
{
    for (size_t c = 0; c < table->column_count; c++) {
        size_t target;
        if (find_target(table, &table->columns[c], &target, err))
            return HSLAB_FAILED;
        if (target == NO_MASK)
            continue;
        if (table->read != read_masked && wrap_reader(table, err))
            return HSLAB_FAILED;
        struct masked_table *masked = table->reader;
        masked->masks[target] = c;
        table->columns[c].derived = true;
        allow_missing(&table->columns[target]);
    }
    return HSLAB_OK;
}
