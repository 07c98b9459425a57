#include "table/binning/binning.h"

#include "kernel/move.h"
#include "par/collective.h"
#include "table/binning/survey.h"
#include "table/sort/keys.h"

#define MOST_COMBINATIONS ((size_t)1 << 28)

/* Making the axes. */

/* What hslab_binning_create() works from. */
struct request {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_table *table;
    struct hslab_key key;
    struct hslab_names items; /* one for each key */
    size_t memory;
};

static bool is_unbinned(const struct request *request, size_t k)
{
    return strcmp(request->items.items[k], "-") == 0;
}

/* List the axes, each with just its keys. */
static enum hslab_status list_axes(struct request *request, struct hslab_binning *binning,
                                   const char *by, const char *text, struct hslab_error *err)
{
    struct hslab_key *key = &request->key;
    if (hslab_table_key(request->table, by, false, key, err) ||
        HSLAB_NEW(request->pool, binning->axes, key->count, err))
        return HSLAB_FAILED;
    if (text && hslab_names_split(request->pool, &request->items, text, ',', err))
        return HSLAB_FAILED;
    if (request->items.count != key->count)
        return hslab_misuse(err,
                            "--by has %zu keys, but --bins %s has %zu; - leaves a key unbinned",
                            key->count, text, request->items.count);

    for (size_t k = 0; k < key->count; k++) {
        if (!is_unbinned(request, k) &&
            hslab_table_need_number(request->table, &key->columns[k], err))
            return HSLAB_FAILED;
        const bool continues = k > 0 && is_unbinned(request, k) && is_unbinned(request, k - 1);
        if (!continues)
            binning->axes[binning->axis_count++].keys.begin = k;
        binning->axes[binning->axis_count - 1].keys.end = k + 1;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status make_bins(const struct request *request, struct hslab_binning_axis *axis,
                                   struct hslab_error *err)
{
    struct hslab_pool *pool = request->pool;
    const struct hslab_column *column = &request->key.columns[axis->keys.begin];
    const char *text = request->items.items[axis->keys.begin];
    if (hslab_bins_lack_range(text) &&
        hslab_survey_range(pool, &text, request->world, request->table, column, err))
        return HSLAB_FAILED;

    struct hslab_bins *bins = NULL;
    const size_t memory = request->memory / request->key.count;
    const enum hslab_status status =
        HSLAB_NEW(pool, bins, 1, err) || hslab_bins_parse(pool, bins, text, column, memory, err);
    if (hslab_agree(request->world, status, err))
        return HSLAB_FAILED;
    axis->bins = bins;
    axis->count = bins->count;
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status make_categories(const struct request *request,
                                         struct hslab_binning_axis *axis, struct hslab_error *err)
{
    if (hslab_agree(request->world, HSLAB_NEW(request->pool, axis->categories, 1, err), err))
        return HSLAB_FAILED;
    const struct hslab_key part = hslab_key_part(&request->key, axis->keys);
    struct hslab_keyset *values = axis->categories;
    if (hslab_survey_values(request->pool, values, request->world, request->table, &part, err))
        return HSLAB_FAILED;
    axis->count = values->count;
    return HSLAB_OK;
}

enum hslab_status hslab_binning_create(struct hslab_pool *pool,
                                       const struct hslab_binning **created,
                                       const struct hslab_world *world, struct hslab_table *table,
                                       const char *by, const char *text, size_t memory,
                                       struct hslab_error *err)
{
    *created = NULL;
    if (by && !text)
        return HSLAB_OK;
    struct request request = {.pool = pool, .world = world, .table = table, .memory = memory};
    struct hslab_binning *binning = NULL;
    const enum hslab_status status =
        HSLAB_NEW(pool, binning, 1, err) || list_axes(&request, binning, by, text, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (binning->axis_count == 1 && is_unbinned(&request, 0))
        return HSLAB_OK;

    binning->count = 1;
    for (size_t a = 0; a < binning->axis_count; a++) {
        struct hslab_binning_axis *axis = &binning->axes[a];
        const bool unbinned = is_unbinned(&request, axis->keys.begin);
        if (unbinned ? make_categories(&request, axis, err) : make_bins(&request, axis, err))
            return HSLAB_FAILED;
        binning->count = hslab_saturating_product(binning->count, axis->count);
    }
    if (binning->count > MOST_COMBINATIONS)
        return hslab_misuse(err, "--bins %s makes more than %zu bins", text, MOST_COMBINATIONS);
    *created = binning;
    return HSLAB_OK;
}

/* Using them. */

/* Find the bins of a batch along one axis. */
static enum hslab_status find_along(const struct hslab_binning_axis *axis,
                                    const struct hslab_key *key, const struct hslab_scan *scan,
                                    struct hslab_rows *rows, uint32_t *out, struct hslab_error *err)
{
    const struct hslab_key part = hslab_key_part(key, axis->keys);
    if (axis->bins) {
        if (hslab_scan_read(scan, &part.columns[0], !axis->bins->whole, rows, err))
            return HSLAB_FAILED;
        hslab_bins_find(axis->bins, out, rows->values, scan->count);
        return HSLAB_OK;
    }

    HSLAB_SCOPED struct hslab_pool local = {0};
    uint64_t *words;
    if (HSLAB_BULK(&local, words, scan->count * part.words, err) ||
        hslab_scan_keys(scan, &part, rows, words, err))
        return HSLAB_FAILED;
    if (!hslab_keyset_find(axis->categories, out, words, scan->count))
        return hslab_fail(err, "%s: changed while it was being read", scan->table->name);
    return HSLAB_OK;
}

/* After each axis, the number of combinations so far stands for a row that is in no bin. */
enum hslab_status hslab_binning_find(const struct hslab_binning *binning,
                                     const struct hslab_key *key, const struct hslab_scan *scan,
                                     struct hslab_rows *rows, uint32_t *out,
                                     struct hslab_error *err)
{
    if (binning->axis_count == 0) {
        memset(out, 0, scan->count * sizeof *out);
        return HSLAB_OK;
    }
    if (find_along(&binning->axes[0], key, scan, rows, out, err))
        return HSLAB_FAILED;

    size_t combinations = binning->axes[0].count;
    for (size_t a = 1; a < binning->axis_count; a++) {
        const size_t count = binning->axes[a].count;
        uint32_t bins[HSLAB_BATCH];
        if (find_along(&binning->axes[a], key, scan, rows, bins, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < scan->count; i++) {
            const bool outside = out[i] == combinations || bins[i] == count;
            out[i] = (uint32_t)(outside ? combinations * count : out[i] * count + bins[i]);
        }
        combinations *= count;
    }
    return HSLAB_OK;
}

/* Write the value that one of an axis's columns has for a bin. */
static void put_label(void *out, const struct hslab_binning_axis *axis,
                      const struct hslab_key *part, size_t column, size_t bin)
{
    if (axis->bins)
        hslab_bins_value(axis->bins, bin, column, out);
    else
        hslab_key_column_value(out, axis->categories->keys + bin * part->words, part, column);
}

void hslab_binning_read(const struct hslab_binning *binning, const struct hslab_key *key,
                        size_t column, size_t first, size_t n, void *out)
{
    /* Find the column's axis, and its place among the columns of that axis. */
    size_t a = 0;
    while (column >= hslab_axis_columns(&binning->axes[a])) {
        column -= hslab_axis_columns(&binning->axes[a]);
        a++;
    }
    const struct hslab_binning_axis *axis = &binning->axes[a];
    const struct hslab_key part = hslab_key_part(key, axis->keys);
    const size_t size = axis->bins ? sizeof(uint64_t) : part.columns[column].type.size;

    size_t repeats = 1; /* consecutive combinations that have the same bin along this axis */
    for (size_t later = a + 1; later < binning->axis_count; later++)
        repeats *= binning->axes[later].count;

    /* Work out the values of one pass along the axis. */
    const size_t period = repeats * axis->count;
    const size_t first_pass = hslab_min(n, period);
    char *values = out;
    size_t done = 0;
    while (done < first_pass) {
        const size_t row = first + done;
        const size_t count = hslab_min(repeats - row % repeats, first_pass - done);
        char *value = values + done * size;
        put_label(value, axis, &part, column, row / repeats % axis->count);
        hslab_copy_strided(value + size, size, value, 0, count - 1, size);
        done += count;
    }

    /* The rest repeat them. */
    for (; done < n; done += period)
        memcpy(values + done * size, values, hslab_min(period, n - done) * size);
}
