#include "table/points/uncut.h"

#include "table/points/roles.h"

enum hslab_status hslab_set_uncut_rows(struct hslab_table *table, double rows,
                                       struct hslab_error *err)
{
    return hslab_set_constant(table->pool, &table->facts, HSLAB_UNCUT_ROWS, rows, err);
}

enum hslab_status hslab_record_uncut_rows(struct hslab_table *table, struct hslab_error *err)
{
    if (hslab_find_constant(&table->facts, HSLAB_UNCUT_ROWS))
        return HSLAB_OK;
    const bool has_points = table->period[0] > 0 || table->position_list ||
                            hslab_role_names(table, HSLAB_POSITION).count > 0;
    if (!has_points)
        return HSLAB_OK;
    return hslab_set_uncut_rows(table, (double)table->rows, err);
}

enum hslab_status hslab_forget_uncut_rows(struct hslab_table *table, struct hslab_error *err)
{
    if (!hslab_find_constant(&table->facts, HSLAB_UNCUT_ROWS))
        return HSLAB_OK;
    return hslab_set_uncut_rows(table, 0, err);
}

size_t hslab_uncut_rows(const struct hslab_table *table)
{
    const struct hslab_constant *count = hslab_find_constant(&table->facts, HSLAB_UNCUT_ROWS);
    if (!count)
        return table->rows;
    const bool possible = count->value >= (double)table->rows && count->value < 0x1p63;
    if (count->conflict || !possible)
        return 0;
    return (size_t)count->value;
}
