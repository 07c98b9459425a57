#include "particle/groups/surroundings.h"

#include <math.h>

#include "particle/near/near.h"
#include "table/points/roles.h"

/* The value of a constant, or 0 if the table lacks it or its operands disagree on it. */
static double constant_or_0(const struct hslab_table *table, const char *name)
{
    const struct hslab_constant *constant = hslab_find_constant(&table->facts, name);
    return constant && !constant->conflict && constant->value > 0 ? constant->value : 0;
}

/* Find a column that near adds. If the table has no such column, column->name stays NULL. */
static enum hslab_status find_added(struct hslab_column *column, struct hslab_table *table,
                                    const char *prefix, const char *stem, struct hslab_error *err)
{
    const char *name;
    if (HSLAB_FORMAT(table->pool, name, err, "%s%s", prefix ? prefix : "", stem))
        return HSLAB_FAILED;

    /* Any table with positions has a derived radius, which is not from the points. */
    const size_t c = hslab_table_index_of(table, name);
    if (c == table->column_count || table->columns[c].derived)
        return HSLAB_OK;
    return hslab_table_find_number(table, name, column, err);
}

static enum hslab_status find_masses(struct hslab_point_surroundings *surroundings,
                                     const char *given, struct hslab_error *err)
{
    const struct hslab_table *table = surroundings->table;
    if (given && strcmp(given, "1") == 0)
        return HSLAB_OK;
    if (hslab_table_find_role(table, HSLAB_MASS, given, &surroundings->mass, err))
        return HSLAB_FAILED;
    if (!surroundings->mass.name && constant_or_0(table, HSLAB_MASSES_LEFT_OUT) > 0)
        return hslab_fail(err,
                          "%s: hslab near passed on no masses; name them in its -f and in --mass, "
                          "or count the members with --mass 1",
                          table->name);
    return HSLAB_OK;
}

static size_t count_dimensions(const struct hslab_table *table)
{
    const double stated = constant_or_0(table, HSLAB_SEARCH_DIMENSIONS);
    if (stated == 1 || stated == 2 || stated == 3)
        return (size_t)stated;
    const size_t offset = hslab_table_index_of(table, "offset");
    if (offset < table->column_count && table->columns[offset].components == 2)
        return 2;
    return 3;
}

enum hslab_status hslab_find_surroundings(struct hslab_point_surroundings *surroundings,
                                          struct hslab_table *table, const char *mass,
                                          const char *prefix, struct hslab_error *err)
{
    *surroundings = (struct hslab_point_surroundings){
        .table = table,
        .common_reach = constant_or_0(table, HSLAB_SEARCH_RADIUS),
        .greatest_reach = INFINITY,
        .point_count = (size_t)fmin(constant_or_0(table, HSLAB_SEARCH_POINTS), 0x1p62),
        .dimensions = count_dimensions(table),
        .is_cut = constant_or_0(table, HSLAB_SEARCH_PAIRS) > (double)table->rows,
    };
    if (find_added(&surroundings->point, table, prefix, "point", err) ||
        find_added(&surroundings->radius, table, prefix, "radius", err) ||
        find_added(&surroundings->reach, table, prefix, HSLAB_SEARCH_RADIUS, err))
        return HSLAB_FAILED;
    if (!surroundings->point.name || !surroundings->radius.name)
        return hslab_fail(err,
                          "%s: --overdensity needs the columns point and radius; pipe it through "
                          "hslab near, or repeat that tool's --prefix",
                          table->name);
    if (!hslab_is_integer(surroundings->point.type))
        return hslab_fail(err, "%s: '%s' is %s, but points are numbered by integers", table->name,
                          surroundings->point.name, hslab_type_name(surroundings->point.type).text);

    if (hslab_table_need_box(table, err))
        return HSLAB_FAILED;
    HSLAB_ASSUME(surroundings->dimensions <= 3);
    for (size_t axis = 0; axis < surroundings->dimensions; axis++) {
        if (table->period[axis] > 0)
            surroundings->greatest_reach =
                fmin(surroundings->greatest_reach, table->period[axis] / 2);
    }
    return find_masses(surroundings, mass, err);
}

/* Read the point of a row. Rows are asked for in order. */
static enum hslab_status point_of(struct hslab_point_cursor *cursor, size_t row, int64_t *point,
                                  struct hslab_error *err)
{
    struct hslab_table *table = cursor->surroundings->table;
    const struct hslab_column *column = &cursor->surroundings->point;
    if (row >= cursor->held.end) {
        cursor->held = (struct hslab_range){row, hslab_min(row + HSLAB_BATCH, table->rows)};
        if (hslab_table_read(table, column, row, cursor->held.end - row, &cursor->read, err))
            return HSLAB_FAILED;
    }

    const char *stored =
        (const char *)cursor->read.values + (row - cursor->held.begin) * column->type.size;
    *point = (int64_t)hslab_load_integer(column->type, stored);
    const bool missing =
        column->meaning.has_missing && hslab_is_missing(&column->meaning, column->type, stored);
    if (*point < 0 || missing)
        return hslab_fail(err, "%s: row %zu has no point; leave it out with --where", table->name,
                          row);
    return HSLAB_OK;
}

enum hslab_status hslab_next_point(struct hslab_point_cursor *cursor, size_t limit,
                                   struct hslab_point_rows *found, struct hslab_error *err)
{
    found->rows.begin = cursor->end;
    if (point_of(cursor, cursor->end, &found->point, err))
        return HSLAB_FAILED;

    for (cursor->end++; cursor->end < limit; cursor->end++) {
        int64_t point;
        if (point_of(cursor, cursor->end, &point, err))
            return HSLAB_FAILED;
        if (point > found->point)
            break;
        if (point < found->point)
            return hslab_fail(err,
                              "%s: is not in order of point; pipe it through hslab sort --key %s",
                              cursor->surroundings->table->name, cursor->surroundings->point.name);
    }
    found->rows.end = cursor->end;
    return HSLAB_OK;
}
