#include "cli/events/experiment.h"

#include <sys/resource.h>
#include <time.h>

#include "base/number.h"
#include "cli/events/writer.h"

#define EVENTS_PER_TURN ((size_t)64)

/* One run: a number of sequences, in one layout. */
struct trial {
    const struct hslab_world *world;
    const struct hslab_experiment *experiment;
    size_t sequences;
    enum hslab_layout layout;
    size_t *sequence_of; /* for each product */
    struct hslab_event_writer *writer;
};

/* In microseconds, so that the ranks can combine them. */
struct times {
    uint64_t real, user, system;
};

static uint64_t microseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

static struct times times_since(struct times start)
{
    struct timespec now;
    struct rusage usage;
    clock_gettime(CLOCK_MONOTONIC, &now);
    getrusage(RUSAGE_SELF, &usage);
    return (struct times){
        .real = microseconds((struct timeval){now.tv_sec, now.tv_nsec / 1000}) - start.real,
        .user = microseconds(usage.ru_utime) - start.user,
        .system = microseconds(usage.ru_stime) - start.system,
    };
}

static double seconds(uint64_t time)
{
    return 1e-6 * (double)time;
}

/* Put each product in turn in the sequence that has the fewest bytes so far. */
static enum hslab_status deal_products(struct hslab_pool *pool, struct trial *trial,
                                       struct hslab_error *err)
{
    const struct hslab_event_index *index = trial->experiment->index;
    size_t *bytes;
    if (HSLAB_NEW(pool, bytes, trial->sequences, err) ||
        HSLAB_NEW(pool, trial->sequence_of, index->product_count, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < index->product_count; p++) {
        size_t least = 0;
        for (size_t s = 1; s < trial->sequences; s++)
            if (bytes[s] < bytes[least])
                least = s;
        const struct hslab_table *table = &index->products[p].rows;
        bytes[least] += 1 + table->rows * hslab_row_bytes(table->columns, table->column_count);
        trial->sequence_of[p] = least;
    }
    return HSLAB_OK;
}

static enum hslab_status describe_product(struct hslab_pool *pool,
                                          struct hslab_events_product *product,
                                          const struct hslab_indexed_product *indexed,
                                          size_t sequence, struct hslab_error *err)
{
    const struct hslab_table *table = &indexed->rows;
    struct hslab_stage_variable *columns;
    if (HSLAB_NEW(pool, columns, table->column_count, err) ||
        HSLAB_FORMAT(pool, product->name, err, "product%td", indexed - indexed->index->products) ||
        HSLAB_FORMAT(pool, product->sequence, err, "sequence%zu", sequence))
        return HSLAB_FAILED;

    for (size_t c = 0; c < table->column_count; c++) {
        const struct hslab_column *column = &table->columns[c];
        if (hslab_holds_pointers(hslab_form_special(&indexed->product->form, column->name)))
            return hslab_fail(err, "%s: '%s' has no fixed size; leave it out with --products",
                              table->name, column->name);
        columns[c] = (struct hslab_stage_variable){
            .name = column->name, .type = column->type, .components = column->components};
    }

    /* A group that only has attributes has no rows to append, but a product needs a column. */
    static const struct hslab_stage_variable unused = {"unused", {HSLAB_UINT, 1}};
    product->columns = table->column_count > 0 ? columns : &unused;
    product->column_count = hslab_max(table->column_count, 1);
    return HSLAB_OK;
}

static enum hslab_status define(struct hslab_pool *pool, struct hslab_events_definition *definition,
                                struct trial *trial, struct hslab_error *err)
{
    const struct hslab_experiment *experiment = trial->experiment;
    const struct hslab_event_index *index = experiment->index;
    struct hslab_events_product *products;
    if (deal_products(pool, trial, err) || HSLAB_NEW(pool, products, index->product_count, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < index->product_count; p++)
        if (describe_product(pool, &products[p], &index->products[p], trial->sequence_of[p], err))
            return HSLAB_FAILED;

    /* A key such as event_id[0],event_id[1],event_id[2] is appended as an ordinary column. */
    const char *keys = index->events->key_list;
    *definition = (struct hslab_events_definition){
        .layout = hslab_layout_name(trial->layout),
        .products = products,
        .product_count = index->product_count,
        .writers = trial->sequences,
        .shards = trial->layout == HSLAB_SHARDED ? experiment->shards : 0,
        .compression = experiment->compression,
        .memory = experiment->memory,
        .keys = strchr(keys, '[') ? NULL : keys,
    };
    return HSLAB_OK;
}

/* Some rows of a product, as read from the input. */
struct batch {
    struct hslab_range rows;
    struct hslab_rows *columns;
    const void **values; /* for the call that appends */
};

/* Append an extent of product p. The batch is read anew when need be, up to the row limit. */
static enum hslab_status append_extent(const struct trial *trial, size_t p, struct batch *batch,
                                       struct hslab_extent extent, size_t limit,
                                       struct hslab_error *err)
{
    struct hslab_table *table = &trial->experiment->index->products[p].rows;
    const int64_t *parts = extent.key.parts;
    const struct hslab_event_id id = {parts[0], parts[1], parts[2]};
    size_t row = extent.rows.begin;
    while (row < extent.rows.end) {
        if (row >= batch->rows.end) {
            const size_t row_bytes = hslab_row_bytes(table->columns, table->column_count);
            const size_t n = hslab_min(limit - row, hslab_batch_rows(row_bytes));
            batch->rows = (struct hslab_range){.begin = row, .end = row + n};
            for (size_t c = 0; c < table->column_count; c++)
                if (hslab_table_read(table, &table->columns[c], row, n, &batch->columns[c], err))
                    return HSLAB_FAILED;
        }

        for (size_t c = 0; c < table->column_count; c++) {
            const size_t offset =
                (row - batch->rows.begin) * hslab_column_bytes(&table->columns[c]);
            batch->values[c] = (const char *)batch->columns[c].values + offset;
        }
        const size_t end = hslab_min(extent.rows.end, batch->rows.end);
        if (hslab_events_append(trial->writer, id, p, end - row, batch->values, err))
            return HSLAB_FAILED;
        row = end;
    }
    return HSLAB_OK;
}

/* Append the share of product p that falls to one of its generators. */
static enum hslab_status append_product(const struct trial *trial, size_t p, size_t generator,
                                        size_t generators, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_indexed_product *indexed = &trial->experiment->index->products[p];
    struct batch batch = {0};
    if (HSLAB_NEW(&local, batch.columns, indexed->rows.column_count, err) ||
        HSLAB_NEW(&local, batch.values, indexed->rows.column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < indexed->rows.column_count; c++)
        batch.columns[c].pool = &local;

    const size_t count = indexed->extents.rows;
    const size_t step = generators * EVENTS_PER_TURN;
    for (size_t first = generator * EVENTS_PER_TURN; first < count; first += step) {
        struct hslab_extent extents[EVENTS_PER_TURN];
        const size_t n = hslab_min(count - first, EVENTS_PER_TURN);
        if (hslab_index_read_extents(indexed, first, n, extents, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++)
            if (append_extent(trial, p, &batch, extents[i], extents[n - 1].rows.end, err))
                return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status generate(const struct trial *trial, struct hslab_error *err)
{
    const size_t rank = trial->world->rank;
    const size_t all_generators = trial->world->size - trial->sequences;
    const size_t sequence = rank % trial->sequences;
    const size_t generators = hslab_ceil_div(all_generators - sequence, trial->sequences);
    for (size_t p = 0; p < trial->experiment->index->product_count; p++) {
        if (trial->sequence_of[p] != sequence)
            continue;
        if (append_product(trial, p, rank / trial->sequences, generators, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Run a trial, and add its line to *text. Collective. */
static enum hslab_status run_trial(struct hslab_pool *pool, const char **text, struct trial trial,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = trial.world;
    const size_t generators = world->size - trial.sequences;
    struct hslab_events_definition definition;
    if (hslab_agree(world, define(&local, &definition, &trial, err), err))
        return HSLAB_FAILED;

    const struct times start = times_since((struct times){0});
    if (hslab_event_writer_start(&local, &trial.writer, world, &definition, err))
        return HSLAB_FAILED;
    enum hslab_status status = HSLAB_OK;
    if (world->rank < generators)
        status = generate(&trial, err);
    uint64_t appending = times_since(start).real;
    struct hslab_error failure;
    const enum hslab_status committed =
        hslab_events_commit(trial.writer, status != HSLAB_OK, &failure);
    struct times total = times_since(start);

    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (committed != HSLAB_OK) {
        *err = failure;
        return HSLAB_FAILED;
    }
    hslab_all_reduce(world, &appending, 1, HSLAB_MAX);
    hslab_all_reduce(world, &total.real, 1, HSLAB_MAX);
    hslab_all_reduce(world, &total.user, 1, HSLAB_SUM);
    hslab_all_reduce(world, &total.system, 1, HSLAB_SUM);
    status = HSLAB_FORMAT(pool, *text, err, "%s%s\t%zu\t%zu\t%.3g\t%.3g\t%.3g\t%.3g\n", *text,
                          definition.layout, trial.sequences, generators, seconds(appending),
                          seconds(total.real), seconds(total.user), seconds(total.system));
    return hslab_agree(world, status, err);
}

static enum hslab_status parse_counts(struct hslab_pool *pool, size_t **counts, size_t *n,
                                      const struct hslab_world *world,
                                      const struct hslab_experiment *experiment,
                                      struct hslab_error *err)
{
    struct hslab_names words = {0};
    if (hslab_names_split(pool, &words, experiment->sequence_counts, ',', err) ||
        HSLAB_NEW(pool, *counts, words.count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < words.count; i++) {
        size_t count;
        if (!hslab_parse_count(words.items[i], &count) || count == 0)
            return hslab_misuse(err, "--sequences needs numbers, as in 2,3,4, not '%s'",
                                experiment->sequence_counts);
        if (count > world->size / 2)
            return hslab_misuse(err, "--sequences %zu needs two ranks for each; use mpiexec -n",
                                count);
        if (count > experiment->index->product_count)
            return hslab_fail(err, "--sequences %zu needs as many products, but there are %zu",
                              count, experiment->index->product_count);
        (*counts)[i] = count;
    }
    *n = words.count;
    return HSLAB_OK;
}

enum hslab_status hslab_run_experiment(struct hslab_pool *pool, const char **text,
                                       const struct hslab_world *world,
                                       const struct hslab_experiment *experiment,
                                       struct hslab_error *err)
{
    size_t *counts = NULL;
    size_t n = 0;
    if (hslab_agree(world, parse_counts(pool, &counts, &n, world, experiment, err), err))
        return HSLAB_FAILED;
    const bool is_chosen = experiment->layout != HSLAB_NO_LAYOUT;
    const enum hslab_layout first = is_chosen ? experiment->layout : HSLAB_PER_SEQUENCE;
    const enum hslab_layout last = is_chosen ? experiment->layout : HSLAB_SHARDED;

    *text = "layout\tsequences\tgenerators\tappend_seconds\treal_seconds\tuser_seconds\t"
            "system_seconds\n";
    for (enum hslab_layout layout = first; layout <= last; layout++) {
        for (size_t i = 0; i < n; i++) {
            const struct trial trial = {
                .world = world, .experiment = experiment, .sequences = counts[i], .layout = layout};
            if (run_trial(pool, text, trial, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}
