#include "events/index/unsorted.h"

#include "kernel/move.h"
#include "par/collective.h"

#define RUNS_PER_WRITE ((size_t)4096)
#define RUNS_PER_READ (2 * RUNS_PER_WRITE)
#define RUNS_PER_PAGE_DROP (64 * RUNS_PER_WRITE) /* limits the mapped input that stays resident */

static const char *const key_names[HSLAB_KEY_PARTS] = {"run", "subrun", "event"};

/* The scratch file belongs to one rank. */
static const struct hslab_world alone = HSLAB_ALONE;

static enum hslab_status load_batch(struct hslab_unsorted_runs *runs, size_t first,
                                    struct hslab_error *err)
{
    const size_t n = hslab_min(runs->count - first, RUNS_PER_READ);
    runs->loaded = (struct hslab_range){.begin = first, .end = first + n};
    return hslab_spill_read(&runs->spill, first * sizeof *runs->batch, runs->batch,
                            n * sizeof *runs->batch, err);
}

static enum hslab_status read_column(struct hslab_table *table, size_t column, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values;
    struct hslab_unsorted_runs *runs = table->reader;
    const size_t width = hslab_column_bytes(&table->columns[column]);
    const size_t offset = hslab_row_bytes(table->columns, column); /* in struct hslab_keyed_run */

    char *out = buffer;
    size_t row = first - table->own.begin;
    const size_t end = row + n;
    while (row < end) {
        const bool is_loaded = row >= runs->loaded.begin && row < runs->loaded.end;
        if (!is_loaded && load_batch(runs, row, err))
            return HSLAB_FAILED;

        const size_t count = hslab_min(end, runs->loaded.end) - row;
        const char *in = (const char *)&runs->batch[row - runs->loaded.begin] + offset;
        hslab_copy_strided(out, width, in, sizeof *runs->batch, count, width);
        out += count * width;
        row += count;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_unsorted_runs_start(struct hslab_pool *pool,
                                            struct hslab_unsorted_runs *runs,
                                            struct hslab_error *err)
{
    *runs = (struct hslab_unsorted_runs){0};
    struct hslab_table *table = &runs->table;
    *table = (struct hslab_table){
        .pool = pool,
        .name = "the index",
        .divided = true,
        .read = read_column,
        .reader = runs,
    };

    for (size_t k = 0; k < HSLAB_KEY_PARTS; k++) {
        if (hslab_table_add(table, hslab_column(key_names[k], HSLAB_I64, 1), err))
            return HSLAB_FAILED;
    }
    const struct hslab_column rows =
        hslab_column("rows", HSLAB_RAW(sizeof(struct hslab_row_run)), 1);
    if (hslab_table_add(table, rows, err) || hslab_table_choose(table, rows.name, err))
        return HSLAB_FAILED;

    if (HSLAB_BULK(pool, runs->batch, RUNS_PER_READ, err))
        return HSLAB_FAILED;
    return hslab_spill_create(pool, &runs->spill, &alone, 0, err);
}

static enum hslab_status write_batch(struct hslab_unsorted_runs *runs, struct hslab_error *err)
{
    const size_t first = runs->written;
    runs->written = runs->count;
    return hslab_shared_write(runs->spill.file, first * sizeof *runs->batch, runs->batch,
                              (runs->count - first) * sizeof *runs->batch, err);
}

enum hslab_status hslab_unsorted_runs_add(struct hslab_unsorted_runs *runs,
                                          const struct hslab_keyed_run *run,
                                          struct hslab_error *err)
{
    runs->batch[runs->count % RUNS_PER_WRITE] = *run;
    runs->count++;
    if (runs->count % RUNS_PER_WRITE != 0)
        return HSLAB_OK;

    if (runs->count % RUNS_PER_PAGE_DROP == 0)
        hslab_files_drop_pages();
    return write_batch(runs, err);
}

enum hslab_status hslab_unsorted_runs_finish(struct hslab_unsorted_runs *runs,
                                             const struct hslab_world *world,
                                             struct hslab_error *err)
{
    const enum hslab_status status = write_batch(runs, err) || hslab_spill_seal(&runs->spill, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    runs->table.own = hslab_rank_range(world, runs->count, &runs->table.rows);
    return HSLAB_OK;
}
