/*
 * The rows are partitioned by voxel into buckets that fit in memory, and each bucket is thinned
 * alone. A bucket's rows keep their order, so its sums do not depend on the ranks or the memory.
 */
#include "table/reduce/voxel.h"

#include "table/hold.h"
#include "table/overlay.h"
#include "table/region.h"
#include "table/sort/partition.h"

/* It lasts as long as the result. */
struct thinning {
    struct hslab_table result;
    enum hslab_pick pick;
    bool *averaged;                 /* by column: whether a voxel gets the mean of its rows */
    struct hslab_ordering ordering; /* which has the grid of voxels */
    struct hslab_partition partition;
    struct hslab_positions positions; /* in the partition's table */
    size_t next_row;                  /* of the result, for this rank's next voxel */
};

/* The voxels of one bucket. The arrays are by voxel, in the order of the result. */
struct voxels {
    struct hslab_keyset keys;
    size_t *counts;    /* of points so far */
    double *distances; /* squared, from the centre to the point that is picked so far */
    void **columns;    /* for each column, the picked values or the sums */
    size_t *
        *missing; /* for each column whose sums can lack values, how many each lacks; else NULL */
};

/* Consecutive rows of a bucket. The arrays are by row. */
struct batch {
    size_t first;
    size_t n;
    uint64_t *key_words;
    double *points;
    uint32_t voxels[HSLAB_BATCH];
    bool picked[HSLAB_BATCH]; /* whether the row is its voxel's best so far */
    struct hslab_rows rows;
};

static double squared_distance_to_centre(const struct hslab_ordering *grid, const double *point)
{
    double square = 0;
    for (size_t axis = 0; axis < grid->positions.dimensions; axis++) {
        const double index = floor((point[axis] - grid->origin[axis]) / grid->width);
        const double centre = grid->origin[axis] + (index + 0.5) * grid->width;
        square += (point[axis] - centre) * (point[axis] - centre);
    }
    return square;
}

/* Find and count the voxels of a batch's rows, and mark the rows that are picked. */
static enum hslab_status pick_rows(struct thinning *thinning, struct voxels *voxels,
                                   struct batch *batch, struct hslab_error *err)
{
    const size_t n = batch->n;
    if (hslab_partition_keys(&thinning->partition, batch->first, n, batch->key_words, err) ||
        hslab_keyset_number(&voxels->keys, batch->voxels, batch->key_words, n, err))
        return HSLAB_FAILED;

    if (thinning->pick != HSLAB_NEAREST) {
        for (size_t i = 0; i < n; i++) {
            const size_t voxel = batch->voxels[i];
            batch->picked[i] = voxels->counts[voxel] == 0;
            voxels->counts[voxel]++;
        }
        return HSLAB_OK;
    }

    if (hslab_positions_read(&thinning->positions, batch->first, n, batch->points, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        const size_t voxel = batch->voxels[i];
        const double *point = batch->points + i * thinning->positions.dimensions;
        const double distance = squared_distance_to_centre(&thinning->ordering, point);
        batch->picked[i] = voxels->counts[voxel] == 0 || distance < voxels->distances[voxel];
        if (batch->picked[i])
            voxels->distances[voxel] = distance;
        voxels->counts[voxel]++;
    }
    return HSLAB_OK;
}

/* Add a column's values in a batch to the sums of their voxels, or count them as missing. */
static enum hslab_status add_to_sums(double *sums, size_t *missing, struct hslab_table *table,
                                     const struct hslab_column *column, struct batch *batch,
                                     struct hslab_error *err)
{
    if (hslab_table_read_doubles(table, column, batch->first, batch->n, &batch->rows, err))
        return HSLAB_FAILED;
    const double *values = batch->rows.values;
    const size_t width = column->components;
    for (size_t i = 0; i < batch->n; i++) {
        for (size_t j = 0; j < width; j++) {
            const size_t place = batch->voxels[i] * width + j;
            if (missing && isnan(values[i * width + j]))
                missing[place]++;
            else
                sums[place] += values[i * width + j];
        }
    }
    return HSLAB_OK;
}

/* Copy a column's values in the picked rows of a batch to their voxels. */
static enum hslab_status copy_picked(char *out, struct hslab_table *table,
                                     const struct hslab_column *column, struct batch *batch,
                                     struct hslab_error *err)
{
    if (hslab_table_read(table, column, batch->first, batch->n, &batch->rows, err))
        return HSLAB_FAILED;
    const char *values = batch->rows.values;
    const size_t bytes = hslab_column_bytes(column);
    for (size_t i = 0; i < batch->n; i++) {
        if (batch->picked[i])
            memcpy(out + batch->voxels[i] * bytes, values + i * bytes, bytes);
    }
    return HSLAB_OK;
}

static enum hslab_status add_batch(struct thinning *thinning, struct voxels *voxels,
                                   struct batch *batch, struct hslab_error *err)
{
    if (pick_rows(thinning, voxels, batch, err))
        return HSLAB_FAILED;
    struct hslab_table *table = &thinning->partition.table;
    for (size_t c = 0; c < table->column_count; c++) {
        enum hslab_status status;
        if (thinning->averaged[c])
            status = add_to_sums(voxels->columns[c], voxels->missing[c], table, &table->columns[c],
                                 batch, err);
        else
            status = copy_picked(voxels->columns[c], table, &table->columns[c], batch, err);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* List a bucket's voxels in order, each with no points yet. */
static enum hslab_status start_voxels(struct hslab_pool *pool, struct voxels *voxels,
                                      struct thinning *thinning, size_t bucket,
                                      struct hslab_error *err)
{
    if (hslab_partition_distinct(pool, &voxels->keys, &thinning->partition, bucket, true, err))
        return HSLAB_FAILED;
    const size_t count = voxels->keys.count;
    const size_t column_count = thinning->partition.table.column_count;
    if (HSLAB_NEW(pool, voxels->counts, count, err) ||
        HSLAB_NEW(pool, voxels->distances, count, err) ||
        HSLAB_NEW(pool, voxels->columns, column_count, err) ||
        HSLAB_NEW(pool, voxels->missing, column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < column_count; c++) {
        const struct hslab_column *column = &thinning->result.columns[c];
        char *values;
        if (HSLAB_NEW(pool, values, count * hslab_column_bytes(column), err))
            return HSLAB_FAILED;
        voxels->columns[c] = values;

        const bool can_lack = thinning->averaged[c] && column->meaning.has_missing;
        if (can_lack && HSLAB_NEW(pool, voxels->missing[c], count * column->components, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Turn a column's sums, of width components in each voxel, into means. */
static void divide_by_counts(double *sums, const size_t *missing, size_t width,
                             const struct voxels *voxels)
{
    for (size_t voxel = 0; voxel < voxels->keys.count; voxel++) {
        for (size_t place = voxel * width; place < (voxel + 1) * width; place++) {
            const size_t count = voxels->counts[voxel] - (missing ? missing[place] : 0);
            sums[place] = count > 0 ? sums[place] / (double)count : NAN;
        }
    }
}

/* Put a bucket's finished voxels into the sink, as the next rows of the result. */
static enum hslab_status put_voxels(struct thinning *thinning, struct voxels *voxels,
                                    struct hslab_sink sink, struct hslab_error *err)
{
    const struct hslab_table *table = &thinning->partition.table;
    const size_t first = thinning->next_row;
    const size_t n = voxels->keys.count;
    thinning->next_row += n;
    for (size_t c = 0; c < table->column_count; c++) {
        if (thinning->averaged[c])
            divide_by_counts(voxels->columns[c], voxels->missing[c], table->columns[c].components,
                             voxels);
        if (sink.put(sink.context, c, first, n, voxels->columns[c], err))
            return HSLAB_FAILED;
    }
    const size_t count_column = table->column_count;
    return sink.put(sink.context, count_column, first, n, voxels->counts, err);
}

static enum hslab_status thin_bucket(struct thinning *thinning, size_t bucket,
                                     struct hslab_sink sink, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct voxels voxels;
    struct batch batch = {.rows.pool = &local};
    if (start_voxels(&local, &voxels, thinning, bucket, err) ||
        HSLAB_BULK(&local, batch.key_words, 3 * HSLAB_BATCH, err) ||
        HSLAB_BULK(&local, batch.points, 3 * HSLAB_BATCH, err))
        return HSLAB_FAILED;

    const struct hslab_range rows = hslab_partition_rows(&thinning->partition, bucket);
    const size_t step = hslab_partition_batch_rows(&thinning->partition);
    for (size_t first = rows.begin; first < rows.end; first += step) {
        batch.first = first;
        batch.n = hslab_min(rows.end - first, step);
        if (add_batch(thinning, &voxels, &batch, err))
            return HSLAB_FAILED;
    }
    return put_voxels(thinning, &voxels, sink, err);
}

/* The result's stream(). Collective. */
static enum hslab_status stream_voxels(struct hslab_table *result, struct hslab_sink sink,
                                       struct hslab_error *err)
{
    struct thinning *thinning = result->reader;
    const struct hslab_world *world = thinning->partition.buckets.world;
    const struct hslab_range mine = thinning->partition.buckets.local;
    enum hslab_status status = HSLAB_OK;
    for (size_t bucket = mine.begin; status == HSLAB_OK && bucket < mine.end; bucket++) {
        status = thin_bucket(thinning, bucket, sink, err);
        hslab_report_progress(world, "thinning", bucket - mine.begin, mine.end - mine.begin);
    }
    return hslab_agree(world, status, err);
}

static bool is_position(const struct hslab_positions *positions, const char *name)
{
    if (positions->vector.name)
        return strcmp(name, positions->vector.name) == 0;
    return HSLAB_INDEX_OF(name, positions->axes, positions->dimensions) < positions->dimensions;
}

/* Describe the result, but for its number of rows, and decide which columns are averaged. */
static enum hslab_status describe_result(struct hslab_pool *pool, struct thinning *thinning,
                                         struct hslab_table *table, const char *prefix,
                                         struct hslab_error *err)
{
    /* The overlay is never read. It is here to copy the columns, and to check the new name. */
    const struct hslab_positions *positions = &thinning->ordering.positions;
    struct hslab_overlay overlay;
    if (hslab_positions_include(positions, err) ||
        hslab_overlay_start(&overlay, &HSLAB_ALONE, table, prefix, err) ||
        hslab_overlay_add(&overlay, hslab_column("count", HSLAB_I64, 1), NULL, err))
        return HSLAB_FAILED;

    struct hslab_table *result = &thinning->result;
    *result = (struct hslab_table){
        .pool = pool,
        .name = table->name,
        .stream = stream_voxels,
        .reader = thinning,
    };
    hslab_table_inherit_facts(result, table);
    if (HSLAB_NEW(pool, thinning->averaged, overlay.table.column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < overlay.table.column_count; c++) {
        struct hslab_column column = overlay.table.columns[c];
        const bool has_mean =
            column.type.kind == HSLAB_FLOAT || is_position(positions, column.name);
        if (thinning->pick == HSLAB_CENTROID && has_mean) {
            thinning->averaged[c] = true;
            column.type = HSLAB_F64;
            column.meaning = hslab_meaning_as_doubles(column.meaning);
        }
        if (hslab_table_add(result, column, err))
            return HSLAB_FAILED;
    }
    return hslab_table_choose(result, NULL, err);
}

enum hslab_status hslab_table_voxels(struct hslab_pool *pool, struct hslab_table **result,
                                     const struct hslab_world *world, struct hslab_table *table,
                                     const struct hslab_voxel_params *params, size_t memory,
                                     size_t *left_out, struct hslab_error *err)
{
    if (hslab_table_hold(world, table, err))
        return HSLAB_FAILED;
    if (hslab_table_keep_finite(world, table, params->position, left_out, err))
        return HSLAB_FAILED;

    struct thinning *thinning;
    enum hslab_status status = HSLAB_NEW(pool, thinning, 1, err) ||
                               hslab_ordering_start(&thinning->ordering, table, NULL, false, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    thinning->pick = params->pick;
    if (hslab_ordering_add_voxels(&thinning->ordering, world, params->size, params->origin,
                                  params->position, err))
        return HSLAB_FAILED;
    status = describe_result(pool, thinning, table, params->prefix, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_partition *partition = &thinning->partition;
    const size_t room = hslab_row_bytes(thinning->result.columns, thinning->result.column_count);
    if (hslab_partition_with_room(pool, partition, world, &thinning->ordering, HSLAB_TIES_TOGETHER,
                                  memory, room, err))
        return HSLAB_FAILED;
    if (hslab_partition_count(partition, &thinning->result.rows, &thinning->next_row, err))
        return HSLAB_FAILED;
    *result = &thinning->result;
    partition->table.position_list = table->position_list;
    partition->table.unnamed = table->unnamed;
    status =
        hslab_positions_find(&thinning->positions, &partition->table, params->position, 0, err);
    return hslab_agree(world, status, err);
}
