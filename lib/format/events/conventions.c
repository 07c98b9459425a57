#include "format/events/conventions.h"

#include "events/readers/special.h"
#include "format/cf.h"

static const char *const conventions[] = {"_FillValue", "missing_value", "scale_factor",
                                          "add_offset"};

static bool has_conventions(const struct hslab_column *column)
{
    for (size_t i = 0; i < HSLAB_LENGTH(conventions); i++)
        if (hslab_attributes_has(column->meaning.attributes, conventions[i]))
            return true;
    return false;
}

/* The reader of a table that has had the conventions applied. */
struct unpacking {
    struct hslab_table stored;
    struct hslab_dataset **datasets; /* for each column whose values change, else NULL */
};

/* A column of a table, as the read_context of a dataset. */
struct stored_column {
    struct hslab_table *table;
    size_t index;
};

/* Only whole rows are asked for. */
static enum hslab_status read_stored(struct hslab_dataset *dataset, const size_t *start,
                                     const size_t *count, void *out, struct hslab_error *err)
{
    const struct stored_column *stored = dataset->read_context;
    struct hslab_table *table = stored->table;
    const void *values = out;
    if (table->read(table, stored->index, start[0], count[0], out, &values, err))
        return HSLAB_FAILED;
    if (values != out)
        memcpy(out, values, count[0] * hslab_column_bytes(&table->columns[stored->index]));
    return HSLAB_OK;
}

static enum hslab_status read_unpacked(struct hslab_table *table, size_t index, size_t first,
                                       size_t n, void *buffer, const void **values,
                                       struct hslab_error *err)
{
    struct unpacking *unpacking = table->reader;
    if (unpacking->datasets[index])
        return hslab_dataset_rows(unpacking->datasets[index], first, n, buffer, err);
    return unpacking->stored.read(&unpacking->stored, index, first, n, buffer, values, err);
}

static enum hslab_status unpack_column(struct hslab_table *table, size_t c, struct hslab_file *file,
                                       struct hslab_error *err)
{
    struct unpacking *unpacking = table->reader;
    struct hslab_column *column = &table->columns[c];
    struct stored_column *context;
    struct hslab_dataset *stored;
    if (HSLAB_NEW(table->pool, context, 1, err) || HSLAB_NEW(table->pool, stored, 1, err))
        return HSLAB_FAILED;
    *context = (struct stored_column){.table = &unpacking->stored, .index = c};
    *stored = (struct hslab_dataset){
        .file = file,
        .path = column->meaning.origin.path,
        .type = column->type,
        .meaning = column->meaning,
        .rank = column->rank,
        .unreadable = column->unreadable,
        .read = read_stored,
        .read_context = context,
    };
    memcpy(stored->shape, column->shape, sizeof stored->shape);
    stored->shape[0] = table->rows;

    struct hslab_dataset *unpacked = stored;
    if (hslab_dataset_unpack(table->pool, &unpacked, HSLAB_GENERAL_HDF5, err))
        return HSLAB_FAILED;
    column->type = unpacked->type;
    column->meaning = unpacked->meaning;
    if (unpacked != stored)
        unpacking->datasets[c] = unpacked;
    return HSLAB_OK;
}

static enum hslab_status unpack_part(const struct hslab_part *part, struct hslab_error *err)
{
    struct hslab_table *table = part->table;
    bool needed = false;
    for (size_t c = 0; c < table->column_count; c++)
        needed = needed || has_conventions(&table->columns[c]);
    if (!needed)
        return HSLAB_OK;

    /* Other parts may share the list of columns, so it is the clone that changes. */
    struct unpacking *unpacking;
    if (HSLAB_NEW(table->pool, unpacking, 1, err))
        return HSLAB_FAILED;
    unpacking->stored = *table;
    unpacking->datasets = hslab_alloc(table->pool, table->column_count, sizeof(void *), err);
    if (!unpacking->datasets || hslab_table_clone(table, &unpacking->stored, err))
        return HSLAB_FAILED;
    table->read = read_unpacked;
    table->reader = unpacking;

    for (size_t c = 0; c < table->column_count; c++)
        if (has_conventions(&table->columns[c]) && unpack_column(table, c, part->source->file, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_events_apply_conventions(struct hslab_events *events,
                                                 struct hslab_error *err)
{
    for (size_t p = 0; p < events->product_count; p++) {
        const struct hslab_product *product = &events->products[p];
        for (size_t i = 0; product->wanted && i < product->part_count; i++)
            if (hslab_pad_special_text(events, &product->parts[i], err) ||
                unpack_part(&product->parts[i], err))
                return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Whether two columns lack an attribute, or have the same numbers in it, of whatever width. */
static bool agree_on(const char *name, const struct hslab_column *a, const struct hslab_column *b)
{
    struct hslab_attribute in_a;
    struct hslab_attribute in_b;
    const bool a_has_it = hslab_attributes_find(a->meaning.attributes, name, &in_a);
    const bool b_has_it = hslab_attributes_find(b->meaning.attributes, name, &in_b);
    if (!a_has_it || !b_has_it)
        return a_has_it == b_has_it;
    return hslab_attribute_equals(&in_a, &in_b);
}

/* Compare the columns of two parts that have rows, and so have chosen them in the same order. */
static enum hslab_status compare_parts(const struct hslab_table *first,
                                       const struct hslab_table *part, size_t column_count,
                                       struct hslab_error *err)
{
    for (size_t c = 0; c < column_count && part->chosen != first->chosen; c++) {
        for (size_t i = 0; i < HSLAB_LENGTH(conventions); i++) {
            if (!agree_on(conventions[i], &first->chosen[c], &part->chosen[c]))
                return hslab_fail(err, "%s: '%s' has another %s than in %s", part->name,
                                  part->chosen[c].name, conventions[i], first->name);
        }
    }
    return HSLAB_OK;
}

static enum hslab_status compare_in_product(const struct hslab_product *product,
                                            struct hslab_error *err)
{
    const struct hslab_table *table = &product->table;
    const struct hslab_table *first = NULL;
    for (size_t i = 0; i < product->part_count; i++) {
        const struct hslab_table *part = product->parts[i].table;
        if (part->rows == 0)
            continue;
        if (!first)
            first = part;
        if (compare_parts(first, part, table->column_count, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_events_compare_conventions(struct hslab_events *events,
                                                   struct hslab_error *err)
{
    for (size_t p = 0; p < events->product_count; p++) {
        struct hslab_product *product = &events->products[p];
        if (product->wanted && product->part_count > 1 && compare_in_product(product, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
