/*
 * Bins along several axes. An axis is one binned key, or some neighbouring keys that are not
 * binned, which have a bin for each of their distinct values. The combinations of the axes' bins
 * are numbered with the last axis changing fastest, and the number after them all stands for a row
 * that is in no bin. With no axes there is one combination, which has every row.
 */
#pragma once

#include "table/binning/bins.h"
#include "table/scan.h"
#include "table/sort/keyset.h"

struct hslab_binning_axis {
    struct hslab_range keys; /* their places among all the keys */
    size_t count;            /* of its bins */

    /* One of these is NULL. */
    const struct hslab_bins *bins;
    struct hslab_keyset *categories; /* all the distinct values, numbered in ascending order */
};

struct hslab_binning {
    struct hslab_binning_axis *axes;
    size_t axis_count;
    size_t count; /* of the combinations */
};

/*
 * Set *binning to what a comma-separated text says for the keys in the list by, or to NULL if it
 * bins none of them. Each item is "-", N[:log], or one that hslab_bins_parse() takes. The first two
 * need a pass over the rows that pass the table's filter. If by is NULL there are no axes. The
 * edges take at most memory bytes. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_binning_create(struct hslab_pool *pool,
                                                       const struct hslab_binning **binning,
                                                       const struct hslab_world *world,
                                                       struct hslab_table *table, const char *by,
                                                       const char *text, size_t memory,
                                                       struct hslab_error *err);

/* Set out[i] to the combination of each row of a scan's batch. rows is working memory. */
HSLAB_NODISCARD enum hslab_status hslab_binning_find(const struct hslab_binning *binning,
                                                     const struct hslab_key *key,
                                                     const struct hslab_scan *scan,
                                                     struct hslab_rows *rows, uint32_t *out,
                                                     struct hslab_error *err);

/* The columns that stand for an axis in a table: HSLAB_BIN_COLUMNS, or else one for each key. */
static inline size_t hslab_axis_columns(const struct hslab_binning_axis *axis)
{
    return axis->bins ? HSLAB_BIN_COLUMNS : axis->keys.end - axis->keys.begin;
}

/* Write the values that one of all those columns has for n combinations from first on. */
void hslab_binning_read(const struct hslab_binning *binning, const struct hslab_key *key,
                        size_t column, size_t first, size_t n, void *out);
