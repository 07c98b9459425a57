/* A table's lists of columns: building them, finding columns by name, and choosing among them. */
#include "table/table.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/number.h"
#include "kernel/radix.h"

#define LONGEST_VECTOR_NAME 4095
#define FEWEST_INDEXED 16 /* among fewer columns, a name is found as quickly with no index */

/* A list of chosen columns that has room for more, so that including one does not copy them all. */
struct hslab_inclusions {
    struct hslab_column *columns;
    size_t capacity;
    struct hslab_name_index names;
};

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

        const enum hslab_role role = column->meaning.role;
        if (role == HSLAB_POSITION || role == HSLAB_VELOCITY)
            part.meaning.role_axis = i;
        else
            part.meaning.role = HSLAB_NO_ROLE;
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

void hslab_table_inherit_facts(struct hslab_table *result, const struct hslab_table *input)
{
    result->facts = input->facts;
    memcpy(result->box_low, input->box_low, sizeof result->box_low);
    memcpy(result->period, input->period, sizeof result->period);
    result->box_conflict = input->box_conflict;
}

void hslab_table_inherit(struct hslab_table *result, const struct hslab_table *input)
{
    hslab_table_inherit_facts(result, input);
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
    if (table->column_count < FEWEST_INDEXED)
        return HSLAB_OK;

    struct hslab_name_index *names = &table->column_names;
    while (names->count < table->column_count)
        if (hslab_name_index_add(table->pool, names, table->columns[names->count].name, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

void hslab_table_rename(struct hslab_table *table, size_t index, const char *name)
{
    struct hslab_column *column = &table->columns[index];
    for (size_t c = 0; c < table->chosen_count; c++)
        if (strcmp(table->chosen[c].name, column->name) == 0)
            table->chosen[c].name = name;
    column->name = name;
    table->column_names = (struct hslab_name_index){0};
    table->inclusions = NULL;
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

void hslab_table_select_rows(struct hslab_table *table, size_t rows, hslab_row_reader *read,
                             void *reader)
{
    for (size_t c = 0; c < table->column_count; c++)
        table->columns[c].expression = NULL;
    for (size_t c = 0; c < table->chosen_count; c++)
        table->chosen[c].expression = NULL;

    if (table->numbered_read == table->read)
        table->numbered_read = read;
    table->selects_rows = true;
    table->rows = rows;
    table->piece_end = NULL;
    table->read = read;
    table->reader = reader;
}

struct hslab_column hslab_table_column_at(const struct hslab_table *table, size_t index)
{
    if (index != HSLAB_ROW_INDEX)
        return table->columns[index];
    struct hslab_column column = hslab_column("row", HSLAB_I64, 1);
    column.numbers_rows = true;
    column.index = HSLAB_ROW_INDEX;
    return column;
}

size_t hslab_table_index_of(const struct hslab_table *table, const char *name)
{
    if (table->column_names.count != table->column_count)
        return HSLAB_INDEX_OF(name, table->columns, table->column_count);
    return hslab_min(hslab_name_index_find(&table->column_names, name), table->column_count);
}

bool hslab_table_has(const struct hslab_table *table, const char *name)
{
    return hslab_table_index_of(table, name) < table->column_count;
}

enum hslab_status hslab_table_need_readable(const struct hslab_table *table,
                                            const struct hslab_column *column,
                                            struct hslab_error *err)
{
    if (column->conflict && column->suspect)
        return hslab_fail(err, "%s", column->suspect); /* a stray value is the cause */
    if (column->conflict)
        return hslab_fail(err, "%s; leave it out with -f", column->conflict);
    if (column->unreadable && column->derived) /* it is read only if it was asked for */
        return hslab_fail(err, "%s: column '%s' %s", table->name, column->name, column->unreadable);
    if (column->unreadable)
        return hslab_fail(err, "%s: column '%s' %s; leave it out with -f", table->name,
                          column->name, column->unreadable);
    return HSLAB_OK;
}

enum hslab_status hslab_table_need_box(const struct hslab_table *table, struct hslab_error *err)
{
    if (table->box_conflict)
        return hslab_fail(err, "%s; give --box-size", table->box_conflict);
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

    char stem[LONGEST_VECTOR_NAME + 1] = "";
    const size_t length = (size_t)(bracket - name);
    if (length > LONGEST_VECTOR_NAME)
        return NULL;
    memcpy(stem, name, length);
    const size_t c = hslab_table_index_of(table, stem);
    return c < table->column_count ? &table->columns[c] : NULL;
}

enum hslab_status hslab_table_find(const struct hslab_table *table, const char *name,
                                   struct hslab_column *column, struct hslab_error *err)
{
    const size_t found = hslab_table_index_of(table, name);
    if (found < table->column_count) {
        *column = table->columns[found];
        if (column->conflict && !column->suspect) /* it was asked for, so -f is no remedy */
            return hslab_fail(err, "%s", column->conflict);
        return hslab_table_need_readable(table, column, err);
    }

    /* In a mesh, only expressions have "row": any other column has to be one of its fields. */
    if (table->numbered_read && !table->piece_end && strcmp(name, "row") == 0) {
        *column = hslab_table_column_at(table, HSLAB_ROW_INDEX);
        return HSLAB_OK;
    }

    size_t subscript = 0;
    const struct hslab_column *vector = find_subscripted(table, name, &subscript);
    if (!vector)
        return hslab_fail_unknown(err, table->name, "field", name, table->columns,
                                  table->column_count);
    if (vector->conflict)
        return hslab_table_need_readable(table, vector, err);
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
    if (column->conflict)
        return hslab_table_need_readable(table, column, err);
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

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_name_index earlier = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (hslab_name_index_find(&earlier, names.items[i]) != HSLAB_NO_NAME)
            return hslab_misuse(err, "field '%s' is named twice", names.items[i]);
        if (hslab_name_index_add(&local, &earlier, names.items[i], err) ||
            hslab_table_find(table, names.items[i], &table->chosen[i], err))
            return HSLAB_FAILED;
        table->chosen_count++;
    }
    return HSLAB_OK;
}

/* Whether the chosen columns are still those that the last inclusion left, with room for more. */
static bool can_include_in_place(const struct hslab_table *table)
{
    const struct hslab_inclusions *list = table->inclusions;
    return list && list->columns == table->chosen && list->names.count == table->chosen_count &&
           table->chosen_count < list->capacity;
}

/* Move the chosen columns to a new list, since a clone of the table may share the old one. */
static enum hslab_status start_inclusions(struct hslab_table *table, struct hslab_error *err)
{
    struct hslab_inclusions *list;
    if (HSLAB_NEW(table->pool, list, 1, err))
        return HSLAB_FAILED;
    list->capacity = 2 * table->chosen_count + 1;
    if (HSLAB_NEW(table->pool, list->columns, list->capacity, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        list->columns[c] = table->chosen[c];
        if (hslab_name_index_add(table->pool, &list->names, table->chosen[c].name, err))
            return HSLAB_FAILED;
    }
    table->inclusions = list;
    table->chosen = list->columns;
    return HSLAB_OK;
}

enum hslab_status hslab_table_include(struct hslab_table *table, const struct hslab_column *column,
                                      struct hslab_error *err)
{
    if (!can_include_in_place(table) && start_inclusions(table, err))
        return HSLAB_FAILED;
    struct hslab_name_index *names = &table->inclusions->names;
    if (hslab_name_index_find(names, column->name) != HSLAB_NO_NAME)
        return HSLAB_OK;

    if (hslab_name_index_add(table->pool, names, column->name, err))
        return HSLAB_FAILED;
    table->chosen[table->chosen_count++] = *column;
    return HSLAB_OK;
}

enum hslab_status hslab_table_number_rows(struct hslab_table *table, const char *prefix,
                                          struct hslab_error *err)
{
    const char *name;
    if (HSLAB_FORMAT(table->pool, name, err, "%srow", prefix ? prefix : ""))
        return HSLAB_FAILED;
    if (HSLAB_INDEX_OF(name, table->chosen, table->chosen_count) < table->chosen_count)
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

enum hslab_status hslab_table_find_key(const struct hslab_table *table, const char *name,
                                       struct hslab_column *column, struct hslab_error *err)
{
    if (hslab_table_find(table, name, column, err))
        return HSLAB_FAILED;

    /* Text can be a key, but not a vector, nor text that was probably meant as numbers. */
    if (column->suspect || column->components != 1)
        return hslab_table_need_number(table, column, err);
    return HSLAB_OK;
}

enum hslab_status hslab_table_key(const struct hslab_table *table, const char *list, bool directed,
                                  struct hslab_key *key, struct hslab_error *err)
{
    struct hslab_names names = {0};
    *key = (struct hslab_key){0};
    if (!list)
        return HSLAB_OK;
    if (hslab_names_split(table->pool, &names, list, ',', err) ||
        HSLAB_NEW(table->pool, key->columns, names.count, err) ||
        HSLAB_NEW(table->pool, key->descending, names.count, err))
        return HSLAB_FAILED;

    for (size_t k = 0; k < names.count; k++) {
        struct hslab_column *column = &key->columns[k];
        if (directed)
            key->descending[k] = cut_direction(table, (char *)names.items[k]);
        if (hslab_table_find_key(table, names.items[k], column, err))
            return HSLAB_FAILED;
        key->words += hslab_key_words(column->type);
        key->count++;
    }
    return HSLAB_OK;
}
