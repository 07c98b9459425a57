/* A table's lists of columns: building them, finding columns by name, and choosing among them. */
#include "table/table.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/number.h"
#include "kernel/radix.h"

struct hslab_column hslab_column(const char *name, struct hslab_type type, size_t components)
{
    return (struct hslab_column){.name = name,
                                 .type = type,
                                 .rank = components == 1 ? 1 : 2,
                                 .shape = {0, components},
                                 .components = components};
}

struct hslab_column hslab_column_plain(const struct hslab_column *column)
{
    struct hslab_column plain = *column;
    plain.expression = NULL;
    plain.component = 0;
    plain.stored_components = 0;
    plain.derived = false;
    plain.numbers_rows = false;
    return plain;
}

struct hslab_column hslab_column_component(const struct hslab_column *column, size_t i)
{
    struct hslab_column part = *column;
    if (column->components > 1) {
        part.component = i;
        part.stored_components = column->components;
    }
    part.components = 1;
    part.rank = 1;
    return part;
}

enum hslab_status hslab_table_new(struct hslab_pool *pool, struct hslab_table **table,
                                  const char *name, size_t rows, const struct hslab_column *columns,
                                  size_t count, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *table, 1, err))
        return HSLAB_FAILED;
    **table = (struct hslab_table){.pool = pool, .name = name, .rows = rows};

    for (size_t c = 0; c < count; c++)
        if (hslab_table_add(*table, hslab_column_plain(&columns[c]), err))
            return HSLAB_FAILED;
    return hslab_table_choose(*table, NULL, err);
}

void hslab_table_inherit(struct hslab_table *result, const struct hslab_table *input)
{
    result->facts = input->facts;
    memcpy(result->box_low, input->box_low, sizeof result->box_low);
    memcpy(result->period, input->period, sizeof result->period);
    result->has_ghosts = input->has_ghosts;
    result->ghost_rows = input->ghost_rows;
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

bool hslab_table_has(const struct hslab_table *table, const char *name)
{
    return HSLAB_INDEX_OF(name, table->columns, table->column_count) < table->column_count;
}

static bool is_chosen(const struct hslab_table *table, const char *name)
{
    return HSLAB_INDEX_OF(name, table->chosen, table->chosen_count) < table->chosen_count;
}

enum hslab_status hslab_table_need_readable(const struct hslab_table *table,
                                            const struct hslab_column *column,
                                            struct hslab_error *err)
{
    if (column->unreadable)
        return hslab_fail(err, "%s: column '%s' %s; leave it out with -f", table->name,
                          column->name, column->unreadable);
    return HSLAB_OK;
}

/* If name has the form VECTOR[i] and the table has such a column, return it and set *subscript. */
static const struct hslab_column *find_subscripted(const struct hslab_table *table,
                                                   const char *name, size_t *subscript)
{
    const char *bracket = strrchr(name, '[');
    if (!bracket || bracket == name || !isdigit((unsigned char)bracket[1]))
        return NULL;

    char *end;
    *subscript = strtoull(bracket + 1, &end, 10);
    if (strcmp(end, "]") != 0)
        return NULL;

    const size_t length = (size_t)(bracket - name);
    for (size_t c = 0; c < table->column_count; c++) {
        const struct hslab_column *column = &table->columns[c];
        if (strncmp(column->name, name, length) == 0 && column->name[length] == '\0')
            return column;
    }
    return NULL;
}

enum hslab_status hslab_table_find(const struct hslab_table *table, const char *name,
                                   struct hslab_column *column, struct hslab_error *err)
{
    const size_t found = HSLAB_INDEX_OF(name, table->columns, table->column_count);
    if (found < table->column_count) {
        *column = table->columns[found];
        return hslab_table_need_readable(table, column, err);
    }

    size_t subscript = 0;
    const struct hslab_column *vector = find_subscripted(table, name, &subscript);
    if (!vector)
        return hslab_fail_unknown(err, table->name, "field", name, table->columns,
                                  table->column_count);
    if (subscript >= vector->components)
        return hslab_fail(err, "%s: no field '%s': %s has %zu components, counted from 0",
                          table->name, name, vector->name, vector->components);

    *column = hslab_column_component(vector, subscript);
    column->name = name;
    return hslab_table_need_readable(table, vector, err);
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

enum hslab_status hslab_table_find_number(const struct hslab_table *table, const char *name,
                                          struct hslab_column *column, struct hslab_error *err)
{
    return hslab_table_find(table, name, column, err) ||
           hslab_table_need_number(table, column, err);
}

static enum hslab_status choose_all(struct hslab_table *table, struct hslab_error *err)
{
    if (HSLAB_NEW(table->pool, table->chosen, table->column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++)
        if (!table->columns[c].derived)
            table->chosen[table->chosen_count++] = table->columns[c];
    return HSLAB_OK;
}

enum hslab_status hslab_table_choose(struct hslab_table *table, const char *list,
                                     struct hslab_error *err)
{
    table->chosen_count = 0;
    if (!list)
        return choose_all(table, err);

    struct hslab_names names = {0};
    if (hslab_names_split(table->pool, &names, list, ',', err) ||
        HSLAB_NEW(table->pool, table->chosen, names.count, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < names.count; i++) {
        if (HSLAB_INDEX_OF(names.items[i], names.items, i) < i)
            return hslab_misuse(err, "field '%s' is named twice", names.items[i]);
        if (hslab_table_find(table, names.items[i], &table->chosen[i], err))
            return HSLAB_FAILED;
        table->chosen_count++;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_include(struct hslab_table *table, const struct hslab_column *column,
                                      struct hslab_error *err)
{
    if (is_chosen(table, column->name))
        return HSLAB_OK;

    /* Make a new list, since a clone of the table may share the old one. */
    const size_t count = table->chosen_count;
    struct hslab_column *chosen;
    if (HSLAB_NEW(table->pool, chosen, count + 1, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < count; c++)
        chosen[c] = table->chosen[c];
    chosen[count] = *column;

    table->chosen = chosen;
    table->chosen_count = count + 1;
    return HSLAB_OK;
}

enum hslab_status hslab_table_number_rows(struct hslab_table *table, const char *prefix,
                                          struct hslab_error *err)
{
    const char *name;
    if (HSLAB_FORMAT(table->pool, name, err, "%srow", prefix ? prefix : ""))
        return HSLAB_FAILED;
    if (is_chosen(table, name))
        return hslab_fail(err, "%s: already has a column '%s'; give a --prefix for the new ones",
                          table->name, name);

    struct hslab_column column = hslab_column(name, HSLAB_I64, 1);
    column.numbers_rows = true;
    return hslab_table_include(table, &column, err);
}

/*
 * Cut :asc or :desc from the end of a name, unless a column really has the whole name. Returns
 * whether :desc was cut.
 */
static bool cut_direction(const struct hslab_table *table, char *name)
{
    char *colon = strrchr(name, ':');
    if (!colon || hslab_table_has(table, name))
        return false;

    const bool descending = strcmp(colon, ":desc") == 0;
    if (descending || strcmp(colon, ":asc") == 0)
        *colon = '\0';
    return descending;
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

    for (size_t k = 0; k < names.count; k++) {
        struct hslab_column *column = &key->columns[k];
        if (directed)
            key->descending[k] = cut_direction(table, (char *)names.items[k]);
        if (hslab_table_find(table, names.items[k], column, err))
            return HSLAB_FAILED;

        /* Text can be a key, but not a vector, nor text that was probably meant as numbers. */
        const bool unusable = column->suspect || column->components != 1;
        if (unusable && hslab_table_need_number(table, column, err))
            return HSLAB_FAILED;

        key->words += hslab_key_words(column->type);
        key->count++;
    }
    return HSLAB_OK;
}
