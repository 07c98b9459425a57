/*
 * Bins along several keys. The combinations of their bins are numbered with the last key changing
 * fastest, and the number after them all stands for a row that is in no bin.
 */
#pragma once

#include "table/reduce/bins.h"
#include "table/scan.h"

struct hslab_binning {
    struct hslab_bins *bins; /* for each key */
    size_t key_count;
    size_t count; /* of the combinations */
};

/* Parse a comma-separated LO:HI:N[:log] for each of a table's keys, within memory bytes. */
HSLAB_NODISCARD enum hslab_status hslab_binning_parse(struct hslab_pool *pool,
                                                      struct hslab_binning *binning,
                                                      const char *text,
                                                      const struct hslab_table *table,
                                                      const struct hslab_key *key, size_t memory,
                                                      struct hslab_error *err);

/* Set out[i] to the combination of each row of a scan's batch. rows is working memory. */
HSLAB_NODISCARD enum hslab_status hslab_binning_find(const struct hslab_binning *binning,
                                                     const struct hslab_key *key,
                                                     const struct hslab_scan *scan,
                                                     struct hslab_rows *rows, uint32_t *out,
                                                     struct hslab_error *err);

/*
 * Write a column's values for n combinations from first on. Each key has HSLAB_BIN_COLUMNS columns,
 * whose values take 8 bytes.
 */
void hslab_binning_read(const struct hslab_binning *binning, size_t column, size_t first, size_t n,
                        void *out);
