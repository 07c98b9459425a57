#include "mesh/splat/footprint.h"

#include <math.h>

/* The units in the whole mass. Entries are whole numbers of units, so their sums are exact. */
#define UNITS 0x1p50
#define NOISE 2.0 /* the units that rounding can leave in a pixel that has no share */
#define MOST_COLUMNS ((size_t)64) /* that are painted together */

void hslab_footprint_finish(struct hslab_footprint *footprint)
{
    const size_t cells = footprint->cells;
    for (size_t i = 1; i <= cells; i++) {
        double in_row = 0;
        for (size_t j = 1; j <= cells; j++) {
            in_row += rint(fmax(footprint->below[i][j], 0) * UNITS);
            footprint->below[i][j] = footprint->below[i - 1][j] + in_row;
        }
    }
    footprint->total = footprint->below[cells][cells];
}

/* Where the edge of a pixel is in the table: a fraction of the way through a cell. */
struct edge {
    size_t cell;
    double fraction;
};

/* One side of a spot's rectangle. */
struct side {
    double low, high; /* in pixels */
    double cells_per_pixel;
    int64_t cells;
};

static struct side measure_side(double place, double reach, size_t cells)
{
    const double cells_per_pixel = reach > 1e-100 ? (double)(int64_t)cells / (2 * reach) : 0;
    return (struct side){place - reach, place + reach, cells_per_pixel, (int64_t)cells};
}

static inline struct edge find_edge(const struct side *side, size_t pixel)
{
    const double x = (double)(int64_t)pixel;
    if (x <= side->low)
        return (struct edge){.cell = 0, .fraction = 0};
    const double cells = (x - side->low) * side->cells_per_pixel;
    if (x >= side->high || cells >= (double)side->cells)
        return (struct edge){.cell = (size_t)side->cells - 1, .fraction = 1};
    const int64_t cell = (int64_t)cells;
    return (struct edge){.cell = (size_t)cell, .fraction = cells - (double)cell};
}

/* Set masses[j] to the mass below an edge between rows, and between the edges j and j + 1. */
static inline void find_masses(const struct hslab_footprint *footprint, struct edge row,
                               const struct edge *columns, size_t count, double *masses)
{
    const double *lower = footprint->below[row.cell];
    const double *upper = footprint->below[row.cell + 1];
    double previous = 0;
    for (size_t j = 0; j <= count; j++) {
        const size_t cell = columns[j].cell;
        const double left = lower[cell] + row.fraction * (upper[cell] - lower[cell]);
        const double right = lower[cell + 1] + row.fraction * (upper[cell + 1] - lower[cell + 1]);
        const double corner = left + columns[j].fraction * (right - left);
        if (j > 0)
            masses[j - 1] = corner - previous;
        previous = corner;
    }
}

static void paint_columns(const struct hslab_footprint *footprint, const struct hslab_spot *spot,
                          const struct side *sides, struct hslab_range rows, size_t first,
                          size_t count, const struct hslab_strip *strip)
{
    struct edge columns[MOST_COLUMNS + 1];
    for (size_t j = 0; j <= count; j++)
        columns[j] = find_edge(&sides[1], first + j);

    const double per_unit = 1 / footprint->total;
    double masses[2][MOST_COLUMNS];
    double *before = masses[0];
    double *after = masses[1];
    find_masses(footprint, find_edge(&sides[0], rows.begin), columns, count, before);
    for (size_t row = rows.begin; row < rows.end; row++) {
        find_masses(footprint, find_edge(&sides[0], row + 1), columns, count, after);
        for (size_t j = 0; j < count; j++) {
            const double units = after[j] - before[j];
            hslab_strip_add(strip, row, first + j, spot, units > NOISE ? units * per_unit : 0);
        }
        double *spare = before;
        before = after;
        after = spare;
    }
}

void hslab_footprint_paint(const struct hslab_footprint *footprint, const struct hslab_spot *spot,
                           const double *reach, const struct hslab_strip *strip)
{
    const struct hslab_range all_columns = {.end = strip->width};
    const struct hslab_range rows = hslab_pixels_reached(spot->place[0], reach[0], strip->rows);
    const struct hslab_range columns = hslab_pixels_reached(spot->place[1], reach[1], all_columns);
    const struct side sides[] = {measure_side(spot->place[0], reach[0], footprint->cells),
                                 measure_side(spot->place[1], reach[1], footprint->cells)};
    for (size_t first = columns.begin; first < columns.end; first += MOST_COLUMNS) {
        const size_t count = hslab_min(columns.end - first, MOST_COLUMNS);
        paint_columns(footprint, spot, sides, rows, first, count, strip);
    }
}
