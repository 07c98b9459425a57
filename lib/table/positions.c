/* Which columns of a table are its positions. */
#include "table/table.h"

static const char *const spellings[][3] = {
    {"position"},
    {"Coordinates"},
    {"x", "y", "z"},
    {"X", "Y", "Z"},
    {"position[0]", "position[1]", "position[2]"}, /* as cat prints them */
    {"Coordinates[0]", "Coordinates[1]", "Coordinates[2]"},
};

static enum hslab_status take(struct hslab_table *table, const char *const *names, size_t count,
                              size_t dimensions, struct hslab_column *axes, struct hslab_error *err)
{
    struct hslab_column vector;
    HSLAB_ASSUME(count <= 3 || count != dimensions);
    if (count != 1 && count != dimensions)
        return hslab_misuse(err, "--position needs one vector or %zu columns, not %zu", dimensions,
                            count);
    if (hslab_table_find(table, names[0], &vector, err))
        return HSLAB_FAILED;
    if (count == 1 && vector.components != dimensions)
        return hslab_fail(err, "%s: '%s' has %zu components, but positions need %zu", table->name,
                          vector.name, vector.components, dimensions);
    for (size_t a = 0; a < dimensions; a++) {
        axes[a] = hslab_column_component(&vector, a);
        if ((count > 1 && hslab_table_find(table, names[a], &axes[a], err)) ||
            hslab_table_need_number(table, &axes[a], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_positions(struct hslab_table *table, const char *list,
                                        size_t dimensions, struct hslab_column *axes,
                                        struct hslab_error *err)
{
    struct hslab_names names = {0};
    HSLAB_ASSUME(dimensions <= 3);
    if (list)
        return hslab_names_split(table->pool, &names, list, ',', err) ||
               take(table, names.items, names.count, dimensions, axes, err);
    for (size_t a = 0; table->unnamed && a < hslab_min(dimensions, table->chosen_count); a++)
        table->columns[a].name = table->chosen[a].name = spellings[2][a];
    for (size_t s = 0; s < HSLAB_LENGTH(spellings); s++)
        if (HSLAB_INDEX_OF(spellings[s][0], table->columns, table->column_count) <
            table->column_count)
            return take(table, spellings[s], spellings[s][1] ? dimensions : 1, dimensions, axes,
                        err);
    return hslab_fail(err,
                      "%s: no positions among its columns, which start with '%s': call them "
                      "x, y and z, or name them with --position",
                      table->name, table->column_count ? table->columns[0].name : "");
}
