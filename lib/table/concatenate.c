/* Several tables as one. */
#include "table/hdf5/groups.h"

#include "kernel/kernel.h"

struct parts {
    struct hslab_table *const *tables;
    size_t *starts; /* each one's first row, then the total */
    size_t count;
    struct hslab_rows rows;
};

static void convert(char *out, struct hslab_type to, const char *in, struct hslab_type from,
                    size_t n)
{
    if (to.kind == HSLAB_FLOAT) {
        hslab_kernels->widen((double *)out, in, n, from, false);
    } else {
        memset(out, 0, n * to.size);
        for (size_t i = 0; i < n; i++, out += to.size, in += from.size)
            if (to.kind == HSLAB_STRING)
                memcpy(out, in, from.size);
            else
                memcpy(out, &(uint64_t){hslab_load_integer(from, in)}, to.size);
    }
}

static enum hslab_status read_parts(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    struct parts *parts = table->reader;
    const struct hslab_column *column = &table->columns[index];
    for (size_t done = 0, count; done < n; done += count) {
        const size_t p = hslab_find_interval(parts->starts, parts->count, first + done);
        struct hslab_table *part = parts->tables[p];
        count = hslab_min(n - done, parts->starts[p + 1] - (first + done));
        const size_t row = first + done - parts->starts[p];
        char *out = (char *)buffer + done * hslab_column_bytes(column);
        const void *piece = out;
        if (hslab_same_type(column->type, part->chosen[index].type)) {
            if (part->read(part, part->chosen[index].index, row, count, out,
                           count == n ? values : &piece, err))
                return HSLAB_FAILED;
            if (piece != out)
                memcpy(out, piece, count * hslab_column_bytes(column));
            continue;
        }
        if (hslab_table_read(part, &part->chosen[index], row, count, &parts->rows, err))
            return HSLAB_FAILED;
        convert(out, column->type, parts->rows.values, part->chosen[index].type,
                count * column->components);
    }
    return HSLAB_OK;
}

/* Choose a part's columns in the table's order, and widen the table's to hold them. */
static enum hslab_status match(struct hslab_table *table, struct hslab_table *part,
                               const char *model, bool strict, struct hslab_error *err)
{
    for (size_t c = 0; part->column_count > table->column_count && c < part->column_count; c++)
        if (HSLAB_INDEX_OF(part->columns[c].name, table->columns, table->column_count) ==
            table->column_count)
            return hslab_fail(err, "%s: has the column '%s', which %s lacks", part->name,
                              part->columns[c].name, model);
    if (HSLAB_NEW(table->pool, part->chosen, table->column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++) {
        struct hslab_column *column = &table->columns[c], *own = &part->chosen[c];
        if (hslab_table_find(part, column->name, own, err))
            return HSLAB_FAILED;
        const struct hslab_type a = column->type, b = own->type;
        if (own->components != column->components)
            return hslab_fail(err, "%s: '%s' has %zu components, but %zu in %s", part->name,
                              column->name, own->components, column->components, model);
        if (a.kind != b.kind && (strict || a.kind == HSLAB_STRING || b.kind == HSLAB_STRING ||
                                 (hslab_is_integer(a) && hslab_is_integer(b))))
            return own->suspect || column->suspect
                       ? hslab_fail(err, "%s", own->suspect ? own->suspect : column->suspect)
                       : hslab_fail(err, "%s: '%s' is %s, but %s in %s", part->name, column->name,
                                    hslab_type_name(b).text, hslab_type_name(a).text, model);
        column->type = a.kind != b.kind ? HSLAB_F64 : b.size > a.size ? b : a;
        column->origin.masked |= own->origin.masked;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_concatenate(struct hslab_table *table,
                                          struct hslab_table *const *tables, size_t count,
                                          bool strict, struct hslab_error *err)
{
    const struct hslab_table *model =
        *tables; /* the first with rows: the types of others are guesses */
    struct parts *parts;
    if (HSLAB_NEW(table->pool, parts, 1, err) ||
        HSLAB_NEW(table->pool, parts->starts, count + 1, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < count; p++) {
        model = model->rows || !tables[p]->rows ? model : tables[p];
        parts->starts[p + 1] = parts->starts[p] + tables[p]->rows;
    }
    for (size_t c = 0; c < model->column_count; c++)
        if (hslab_table_add(table, model->columns[c], err))
            return HSLAB_FAILED;
    for (size_t p = 0; p < count; p++)
        if (tables[p]->rows && match(table, tables[p], model->name, strict, err))
            return HSLAB_FAILED;
    *parts = (struct parts){tables, parts->starts, count, {table->pool}};
    table->rows = parts->starts[count];
    table->unnamed = model->unnamed;
    table->origin = model->origin;
    table->read = read_parts;
    table->reader = parts;
    return HSLAB_OK;
}
