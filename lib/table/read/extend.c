#include "table/read/extend.h"

struct extended {
    struct hslab_table *input;
    struct hslab_extension extension;
    struct hslab_rows rows;
};

/* Fill out with at most a batch of a column's rows. */
static enum hslab_status copy_batch(struct extended *extended, size_t index, size_t first, size_t n,
                                    void *out, struct hslab_error *err)
{
    const struct hslab_extension *extension = &extended->extension;
    if (index >= extension->shown_count)
        return extension->compute(extension->context, index - extension->shown_count, first, n, out,
                                  err);

    const struct hslab_column *column = &extension->shown[index];
    if (hslab_table_read(extended->input, column, first, n, &extended->rows, err))
        return HSLAB_FAILED;
    memcpy(out, extended->rows.values, n * hslab_column_bytes(column));
    return HSLAB_OK;
}

static bool is_stored_as_it_is(const struct hslab_column *column)
{
    return !column->expression && !column->stored_components && !column->numbers_rows;
}

static enum hslab_status read_extended(struct hslab_table *table, size_t index, size_t first,
                                       size_t n, void *buffer, const void **values,
                                       struct hslab_error *err)
{
    struct extended *extended = table->reader;
    struct hslab_table *input = extended->input;
    const struct hslab_column *shown = extended->extension.shown;
    if (index < extended->extension.shown_count && is_stored_as_it_is(&shown[index]))
        return input->read(input, shown[index].index, first, n, buffer, values, err);

    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    const size_t step = hslab_batch_rows(bytes);
    for (size_t done = 0; done < n; done += step) {
        char *out = (char *)buffer + done * bytes;
        if (copy_batch(extended, index, first + done, hslab_min(n - done, step), out, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_extend(struct hslab_pool *pool, struct hslab_table **result,
                                     struct hslab_table *input,
                                     const struct hslab_extension *extension,
                                     struct hslab_error *err)
{
    struct extended *extended;
    struct hslab_column *shown;
    if (HSLAB_NEW(pool, extended, 1, err) || HSLAB_NEW(pool, shown, extension->shown_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < extension->shown_count; c++)
        shown[c] = extension->shown[c];
    *extended = (struct extended){.input = input, .extension = *extension, .rows.pool = pool};
    extended->extension.shown = shown;

    if (hslab_table_new(pool, result, input->name, input->rows, shown, extension->shown_count, err))
        return HSLAB_FAILED;
    struct hslab_table *table = *result;
    for (size_t c = 0; c < extension->added_count; c++)
        if (hslab_table_add(table, hslab_column_plain(&extension->added[c]), err))
            return HSLAB_FAILED;

    hslab_table_inherit_facts(table, input);
    table->divided = input->divided;
    table->own = input->own;
    table->read = read_extended;
    table->reader = extended;
    return hslab_table_choose(table, NULL, err);
}
