/*
 * The nodes and weights come from Gaussian elimination with complete pivoting, on a table that has
 * a row for each pair and a column for each of a sample of waves. Every step makes one more pair a
 * node. The steps end when the nodes give all the waves on all the other pairs.
 */
#include "sky/transform/zone.h"

#include <math.h>

#include "kernel/kernel.h"

#define PAIRS HSLAB_ZONE_PAIRS
#define TOLERANCE 5e-14 /* of the interpolation of a wave whose amplitude is 1 */
#define EDGE_NODES 28   /* about how many nodes a zone needs beyond two for each wavelength */
#define MOST_NODES (PAIRS * 13 / 16)
#define SPARE_FREQUENCIES 32 /* beyond those that the shortest wave needs */

/*
 * Rows and columns are swapped as the steps go, so that the nodes come first. In the row of any
 * other pair, the first columns are its weights for the nodes so far, and the rest are the errors
 * that those weights leave in the waves.
 */
struct table {
    size_t nodes, columns;
    size_t pairs[PAIRS]; /* by row */
    double *rows[PAIRS];
};

struct pivot {
    size_t row;
    double size;
};

static long double latitude(double z_squared)
{
    return asinl(sqrtl(z_squared));
}

/*
 * Fill the table with cosines and sines. Their frequencies are Chebyshev's points, so that a wave
 * of any frequency between them is interpolated about as well.
 */
static void sample_waves(struct table *table, const double *z_squared, size_t top)
{
    const long double middle = (latitude(z_squared[0]) + latitude(z_squared[PAIRS - 1])) / 2;
    long double turns_per_frequency[PAIRS];
    for (size_t i = 0; i < PAIRS; i++)
        turns_per_frequency[i] = (latitude(z_squared[i]) - middle) / (2 * M_PIl);

    for (size_t j = 0; j < table->columns; j += 2) {
        const double frequency = (double)top * cos(M_PI / 2 * (double)j / (double)table->columns);
        for (size_t i = 0; i < PAIRS; i++) {
            /* Whole turns are dropped first, since a large angle would lose digits as a double. */
            const long double turns = frequency * turns_per_frequency[i];
            const double angle = 2 * M_PI * (double)(turns - rint((double)turns));
            table->rows[i][j] = cos(angle);
            table->rows[i][j + 1] = sin(angle);
        }
    }
}

/* The row that has the largest error. */
static struct pivot find_pivot(const struct table *table)
{
    struct pivot pivot = {.row = table->nodes};
    for (size_t i = table->nodes; i < PAIRS; i++) {
        double low = 0;
        double high = 0;
        hslab_kernels->extremes(&low, &high, table->rows[i] + table->nodes,
                                table->columns - table->nodes);
        const double size = high > -low ? high : -low;
        if (size > pivot.size)
            pivot = (struct pivot){.row = i, .size = size};
    }
    return pivot;
}

static void subtract_multiple(double *restrict row, double factor, const double *restrict other,
                              size_t n)
{
    for (size_t first = 0; first < n; first += HSLAB_LANES) {
        for (size_t j = 0; j < HSLAB_LANES; j++)
            row[first + j] -= factor * other[first + j];
    }
}

/* Make the pivot's pair the next node. */
static void add_node(struct table *table, struct pivot pivot)
{
    const size_t next = table->nodes;
    double *node = table->rows[pivot.row];
    const size_t pair = table->pairs[pivot.row];
    table->rows[pivot.row] = table->rows[next];
    table->pairs[pivot.row] = table->pairs[next];
    table->rows[next] = node;
    table->pairs[next] = pair;
    table->nodes++;

    size_t column = next;
    while (fabs(node[column]) != pivot.size)
        column++;
    for (size_t i = table->nodes; i < PAIRS; i++) {
        double *row = table->rows[i];
        const double weight = row[column] / node[column];
        subtract_multiple(row, weight, node, table->columns);
        /* That column now has no error, so it makes way for the column of the new weight. */
        row[column] = row[next];
        row[next] = weight;
    }
}

/* Returns false if too many nodes are needed. */
static bool choose_nodes(struct table *table)
{
    while (table->nodes <= MOST_NODES && table->nodes < table->columns) {
        const struct pivot pivot = find_pivot(table);
        if (pivot.size < TOLERANCE && table->nodes % HSLAB_LANES == 0)
            return true;
        if (pivot.size == 0)
            return false;
        add_node(table, pivot);
    }
    return false;
}

/* List the rows of the table in the zone's order: the nodes, then the others, each ascending. */
static void sort_rows(size_t *sorted, const struct table *table)
{
    size_t row_of_pair[PAIRS];
    for (size_t row = 0; row < PAIRS; row++)
        row_of_pair[table->pairs[row]] = row;
    size_t next_node = 0;
    size_t next_other = table->nodes;
    for (size_t pair = 0; pair < PAIRS; pair++) {
        const size_t row = row_of_pair[pair];
        if (row < table->nodes)
            sorted[next_node++] = row;
        else
            sorted[next_other++] = row;
    }
}

static enum hslab_status keep_weights(struct hslab_pool *pool, struct hslab_zone *zone,
                                      const struct table *table, const double *z_squared,
                                      struct hslab_error *err)
{
    const size_t nodes = table->nodes;
    const size_t others = PAIRS - nodes;
    if (HSLAB_BULK(pool, zone->by_other, others * nodes, err) ||
        HSLAB_BULK(pool, zone->by_node, nodes * others, err))
        return HSLAB_FAILED;

    size_t sorted[PAIRS];
    sort_rows(sorted, table);
    zone->nodes = nodes;
    for (size_t i = 0; i < PAIRS; i++) {
        zone->pairs[i] = table->pairs[sorted[i]];
        zone->z_squared[i] = z_squared[zone->pairs[i]];
    }
    for (size_t i = 0; i < others; i++) {
        for (size_t j = 0; j < nodes; j++) {
            const double weight = table->rows[sorted[nodes + i]][sorted[j]];
            zone->by_other[i * nodes + j] = weight;
            zone->by_node[j * others + i] = weight;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_zone_create(struct hslab_pool *pool, struct hslab_zone *zone,
                                    const double *z_squared, size_t top, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    zone->nodes = 0;
    const double width = (double)(latitude(z_squared[0]) - latitude(z_squared[PAIRS - 1]));
    const double radians = (double)top * width; /* of the shortest wave, across the zone */
    const size_t likely_nodes = (size_t)(radians / M_PI) + EDGE_NODES;
    /* The interpolation costs as much for each node as the pairs that it saves do for two l. */
    if (likely_nodes > MOST_NODES || 4 * likely_nodes > top)
        return HSLAB_OK;

    const size_t frequencies = (size_t)(radians / 4) + SPARE_FREQUENCIES;
    struct table table = {.columns = hslab_round_up(2 * frequencies, HSLAB_LANES)};
    double *values;
    if (HSLAB_BULK(&local, values, PAIRS * table.columns, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < PAIRS; i++) {
        table.pairs[i] = i;
        table.rows[i] = values + i * table.columns;
    }

    sample_waves(&table, z_squared, top);
    if (!choose_nodes(&table))
        return HSLAB_OK;
    return keep_weights(pool, zone, &table, z_squared, err);
}

/* Add weights times depth rows of from to rows of to. */
static void add_product(double *to, size_t rows, const double *weights, const double *from,
                        size_t depth, size_t columns)
{
    const struct hslab_matrix_product product = {
        .rows = rows,
        .columns = columns,
        .depth = depth,
        .a = weights,
        .a_row = depth,
        .a_depth = 1,
        .b = from,
        .b_depth = columns,
        .c = to,
        .c_row = columns,
    };
    hslab_kernels->multiply(&product);
}

void hslab_zone_to_nodes(const struct hslab_zone *zone, double *phases, size_t columns)
{
    const double *others = phases + zone->nodes * columns;
    add_product(phases, zone->nodes, zone->by_node, others, PAIRS - zone->nodes, columns);
}

void hslab_zone_from_nodes(const struct hslab_zone *zone, double *phases, size_t columns)
{
    double *others = phases + zone->nodes * columns;
    add_product(others, PAIRS - zone->nodes, zone->by_other, phases, zone->nodes, columns);
}
