#include "table/reduce/binning.h"

#include "kernel/move.h"

#define MOST_COMBINATIONS ((size_t)1 << 28)

enum hslab_status hslab_binning_parse(struct hslab_pool *pool, struct hslab_binning *binning,
                                      const char *text, const struct hslab_table *table,
                                      const struct hslab_key *key, size_t memory,
                                      struct hslab_error *err)
{
    *binning = (struct hslab_binning){.key_count = key->count, .count = 1};
    struct hslab_names parts = {0};
    if (hslab_names_split(pool, &parts, text, ',', err) ||
        HSLAB_NEW(pool, binning->bins, parts.count, err))
        return HSLAB_FAILED;
    if (parts.count != key->count)
        return hslab_misuse(err, "--by has %zu keys, but --bins %s has %zu", key->count, text,
                            parts.count);

    for (size_t k = 0; k < key->count; k++) {
        if (hslab_table_need_number(table, &key->columns[k], err) ||
            hslab_bins_parse(pool, &binning->bins[k], parts.items[k], &key->columns[k],
                             memory / key->count, err))
            return HSLAB_FAILED;
        binning->count = hslab_saturating_product(binning->count, binning->bins[k].count);
    }
    if (binning->count > MOST_COMBINATIONS)
        return hslab_misuse(err, "--bins %s makes more than %zu bins", text, MOST_COMBINATIONS);
    return HSLAB_OK;
}

/* Find the bins of a batch along one key. */
static enum hslab_status find_along(const struct hslab_bins *bins,
                                    const struct hslab_column *column,
                                    const struct hslab_scan *scan, struct hslab_rows *rows,
                                    uint32_t *out, struct hslab_error *err)
{
    if (hslab_scan_read(scan, column, !bins->whole, rows, err))
        return HSLAB_FAILED;
    hslab_bins_find(bins, out, rows->values, scan->count);
    return HSLAB_OK;
}

/* After each key, the number of combinations so far stands for a row that is in no bin. */
enum hslab_status hslab_binning_find(const struct hslab_binning *binning,
                                     const struct hslab_key *key, const struct hslab_scan *scan,
                                     struct hslab_rows *rows, uint32_t *out,
                                     struct hslab_error *err)
{
    if (find_along(&binning->bins[0], &key->columns[0], scan, rows, out, err))
        return HSLAB_FAILED;

    size_t combinations = binning->bins[0].count;
    for (size_t k = 1; k < binning->key_count; k++) {
        const size_t count = binning->bins[k].count;
        uint32_t bins[HSLAB_BATCH];
        if (find_along(&binning->bins[k], &key->columns[k], scan, rows, bins, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < scan->count; i++) {
            const bool outside = out[i] == combinations || bins[i] == count;
            out[i] = (uint32_t)(outside ? combinations * count : out[i] * count + bins[i]);
        }
        combinations *= count;
    }
    return HSLAB_OK;
}

void hslab_binning_read(const struct hslab_binning *binning, size_t column, size_t first, size_t n,
                        void *out)
{
    const size_t k = column / HSLAB_BIN_COLUMNS;
    const struct hslab_bins *bins = &binning->bins[k];
    size_t repeats = 1; /* consecutive combinations that have the same bin of this key */
    for (size_t later = k + 1; later < binning->key_count; later++)
        repeats *= binning->bins[later].count;

    /* The values of one period are worked out, and the others copied from those. */
    const size_t period = repeats * bins->count;
    uint64_t *values = out;
    size_t done = 0;
    while (done < hslab_min(n, period)) {
        const size_t row = first + done;
        const size_t count = hslab_min(repeats - row % repeats, n - done);
        uint64_t value;
        hslab_bins_value(bins, row / repeats % bins->count, column % HSLAB_BIN_COLUMNS, &value);
        hslab_copy_strided(values + done, sizeof value, &value, 0, count, sizeof value);
        done += count;
    }
    for (; done < n; done++)
        values[done] = values[done - period];
}
