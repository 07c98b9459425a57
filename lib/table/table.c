#include "table/table.h"

#include <stdlib.h>

#include "base/number.h"
#include "kernel/kernel.h"
#include "kernel/move.h"
#include "kernel/radix.h"
#include "table/expr/expression.h"

struct hslab_column hslab_column(const char *name, struct hslab_type type, size_t components)
{
    return (struct hslab_column){.name = name,
                                 .type = type,
                                 .rank = components == 1 ? 1 : 2,
                                 .shape = {0, components},
                                 .components = components};
}

enum hslab_status hslab_table_add(struct hslab_table *table, struct hslab_column column,
                                  struct hslab_error *err)
{
    if (HSLAB_GROW(table->pool, table->columns, table->column_count, err))
        return HSLAB_FAILED;
    column.index = table->column_count;
    table->columns[table->column_count++] = column;
    return HSLAB_OK;
}

enum hslab_status hslab_table_find_number(const struct hslab_table *table, const char *name,
                                          struct hslab_column *column, struct hslab_error *err)
{
    return hslab_table_find(table, name, column, err) ||
           hslab_table_need_number(table, column, err);
}

enum hslab_status hslab_table_clone(struct hslab_table *copy, const struct hslab_table *table,
                                    struct hslab_error *err)
{
    *copy = *table;
    if (HSLAB_NEW(table->pool, copy->columns, table->column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++)
        copy->columns[c] = table->columns[c];
    return HSLAB_OK;
}

struct hslab_column hslab_column_component(const struct hslab_column *column, size_t i)
{
    struct hslab_column part = *column;
    if (column->components > 1) {
        part.component = i;
        part.stored_components = column->components;
    }
    part.components = part.rank = 1;
    return part;
}

static enum hslab_status check_readable(const struct hslab_table *table,
                                        const struct hslab_column *column, struct hslab_error *err)
{
    if (column->unreadable)
        return hslab_fail(err, "%s: column '%s' %s; leave it out with -f", table->name,
                          column->name, column->unreadable);
    return HSLAB_OK;
}

/* Split NAME[i], returning the length of NAME, or 0 if the name has no such form. */
static size_t split_subscript(const char *name, size_t *i)
{
    const char *bracket = strrchr(name, '[');
    char *end;
    if (!bracket || bracket[1] < '0' || bracket[1] > '9')
        return 0;
    *i = strtoull(bracket + 1, &end, 10);
    return strcmp(end, "]") != 0 ? 0 : (size_t)(bracket - name);
}

enum hslab_status hslab_table_find(const struct hslab_table *table, const char *name,
                                   struct hslab_column *column, struct hslab_error *err)
{
    const size_t found = HSLAB_INDEX_OF(name, table->columns, table->column_count);
    if (found < table->column_count) {
        *column = table->columns[found];
        return check_readable(table, column, err);
    }
    size_t i = 0;
    const size_t length = split_subscript(name, &i);
    for (size_t c = 0; length && c < table->column_count; c++) {
        const struct hslab_column *whole = &table->columns[c];
        if (strncmp(whole->name, name, length) != 0 || whole->name[length])
            continue;
        if (i >= whole->components)
            return hslab_fail(err, "%s: no field '%s': %s has %zu components, counted from 0",
                              table->name, name, whole->name, whole->components);
        *column = hslab_column_component(whole, i);
        column->name = name;
        return check_readable(table, whole, err);
    }
    return hslab_fail_unknown(err, table->name, "field", name, table->columns, table->column_count);
}

enum hslab_status hslab_table_need_number(const struct hslab_table *table,
                                          const struct hslab_column *column,
                                          struct hslab_error *err)
{
    if (column->suspect)
        return hslab_fail(err, "%s", column->suspect);
    if (column->type.kind == HSLAB_STRING)
        return hslab_fail(err, "%s: column '%s' holds text, not numbers", table->name,
                          column->name);
    if (column->components != 1)
        return hslab_fail(err, "%s: column '%s' has %zu components; name one, as in %s[0]",
                          table->name, column->name, column->components, column->name);
    return HSLAB_OK;
}

enum hslab_status hslab_table_choose(struct hslab_table *table, const char *list,
                                     struct hslab_error *err)
{
    struct hslab_names names = {0};
    table->chosen_count = 0;
    if ((list && hslab_names_split(table->pool, &names, list, ',', err)) ||
        HSLAB_NEW(table->pool, table->chosen, list ? names.count : table->column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; !list && c < table->column_count; c++)
        if (!table->columns[c].derived)
            table->chosen[table->chosen_count++] = table->columns[c];
    for (size_t i = 0; i < names.count; i++) {
        if (HSLAB_INDEX_OF(names.items[i], names.items, i) < i)
            return hslab_misuse(err, "field '%s' is named twice", names.items[i]);
        if (hslab_table_find(table, names.items[i], &table->chosen[table->chosen_count++], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

struct hslab_column hslab_column_plain(const struct hslab_column *column)
{
    struct hslab_column plain = *column;
    plain.expression = NULL;
    plain.component = plain.stored_components = 0;
    plain.derived = plain.numbers_rows = false;
    return plain;
}

enum hslab_status hslab_table_include(struct hslab_table *table, const struct hslab_column *column,
                                      struct hslab_error *err)
{
    struct hslab_column *chosen;
    const size_t count = table->chosen_count;
    if (HSLAB_INDEX_OF(column->name, table->chosen, count) < count)
        return HSLAB_OK;
    if (HSLAB_NEW(table->pool, chosen, count + 1, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c <= count; c++)
        chosen[c] = c < count ? table->chosen[c] : *column;
    table->chosen = chosen;
    table->chosen_count++;
    return HSLAB_OK;
}

enum hslab_status hslab_table_number_rows(struct hslab_table *table, const char *prefix,
                                          struct hslab_error *err)
{
    struct hslab_column column = hslab_column(NULL, HSLAB_I64, 1);
    column.numbers_rows = true;
    if (HSLAB_FORMAT(table->pool, column.name, err, "%srow", prefix ? prefix : ""))
        return HSLAB_FAILED;
    if (HSLAB_INDEX_OF(column.name, table->chosen, table->chosen_count) < table->chosen_count)
        return hslab_fail(err, "%s: already has a column '%s'; give a --prefix for the new ones",
                          table->name, column.name);
    return hslab_table_include(table, &column, err);
}

/*
 * Cut :asc or :desc from a name that is not a column's as it stands. Returns whether it descends.
 */
static bool take_direction(const struct hslab_table *table, char *name)
{
    char *colon = strrchr(name, ':');
    if (!colon || (strcmp(colon, ":asc") != 0 && strcmp(colon, ":desc") != 0) ||
        HSLAB_INDEX_OF(name, table->columns, table->column_count) < table->column_count)
        return false;
    *colon = 0;
    return colon[1] == 'd';
}

enum hslab_status hslab_table_key(const struct hslab_table *table, const char *list, bool directed,
                                  struct hslab_key *key, struct hslab_error *err)
{
    struct hslab_names names = {0};
    *key = (struct hslab_key){0};
    if (hslab_names_split(table->pool, &names, list, ',', err) ||
        HSLAB_NEW(table->pool, key->columns, names.count, err) ||
        HSLAB_NEW(table->pool, key->descending, names.count, err))
        return HSLAB_FAILED;
    for (; key->count < names.count; key->count++) {
        struct hslab_column *column = &key->columns[key->count];
        key->descending[key->count] =
            directed && take_direction(table, (char *)names.items[key->count]);
        if (hslab_table_find(table, names.items[key->count], column, err) ||
            ((column->suspect || column->components != 1) &&
             hslab_table_need_number(table, column, err)))
            return HSLAB_FAILED;
        key->words += hslab_key_words(column->type);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_read(struct hslab_table *table, const struct hslab_column *column,
                                   size_t first, size_t n, struct hslab_rows *rows,
                                   struct hslab_error *err)
{
    const size_t size = column->type.size, vector = column->stored_components * size;
    const size_t bytes = hslab_saturating_product(n, vector ? vector : hslab_column_bytes(column));
    /* Where the rows are mapped, the buffer is never touched, and so takes no memory. */
    if (check_readable(table, column, err) || hslab_reserve(rows->pool, &rows->stored, bytes, err))
        return HSLAB_FAILED;
    rows->values = rows->stored.data;
    for (size_t i = 0; column->numbers_rows && i < n; i++)
        ((size_t *)rows->stored.data)[i] = first + i;
    if (n && !column->numbers_rows &&
        (column->expression
             ? hslab_evaluate(table, column, first, n, rows->stored.data, err)
             : table->read(table, column->index, first, n, rows->stored.data, &rows->values, err)))
        return HSLAB_FAILED;
    if (!vector)
        return HSLAB_OK;
    if (hslab_reserve(rows->pool, &rows->picked, n * size, err))
        return HSLAB_FAILED;
    hslab_copy_strided(rows->picked.data, size,
                       (const char *)rows->values + column->component * size, vector, n, size);
    rows->values = rows->picked.data;
    return HSLAB_OK;
}

enum hslab_status hslab_table_read_doubles(struct hslab_table *table,
                                           const struct hslab_column *column, size_t first,
                                           size_t n, struct hslab_rows *rows,
                                           struct hslab_error *err)
{
    const size_t count = n * column->components;
    if (hslab_table_read(table, column, first, n, rows, err))
        return HSLAB_FAILED;
    if (hslab_same_type(column->type, HSLAB_F64))
        return HSLAB_OK;
    if (hslab_reserve(rows->pool, &rows->widened, count * sizeof(double), err))
        return HSLAB_FAILED;
    hslab_kernels->widen(rows->widened.data, rows->values, count, column->type, false);
    rows->values = rows->widened.data;
    return HSLAB_OK;
}
