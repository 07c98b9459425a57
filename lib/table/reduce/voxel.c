/* A bucket's rows are in their first order, so its sums do not depend on ranks or on memory. */
#include "table/reduce/voxel.h"

#include "table/hdf5/write.h"
#include "table/overlay.h"
#include "table/region.h"
#include "table/sort/partition.h"

struct thinning {
    const struct hslab_voxel_params *params;
    struct hslab_ordering ordering;
    struct hslab_partition partition;
    struct hslab_positions positions; /* in the partition */
    struct hslab_overlay result;      /* only describes it */
    bool *averaged;                   /* by column */
    size_t place;                     /* of the next voxel in the output */
};

/* The voxels of one bucket. */
struct voxels {
    struct hslab_keyset set;
    size_t *counts;
    double *distances;
    char **columns;
    struct hslab_rows rows;

    /* For a batch. */
    uint64_t *words;
    double *points;
    uint32_t numbers[HSLAB_BATCH];
    bool picked[HSLAB_BATCH];
};

static double squared_offset(const struct hslab_ordering *o, const double *point)
{
    double sum = 0;
    for (size_t a = 0; a < o->positions.dimensions; a++) {
        const double centre =
            o->origin[a] + (floor((point[a] - o->origin[a]) / o->width) + 0.5) * o->width;
        sum += (point[a] - centre) * (point[a] - centre);
    }
    return sum;
}

static enum hslab_status pick_rows(struct thinning *t, struct voxels *v, size_t first, size_t n,
                                   struct hslab_error *err)
{
    const bool nearest = t->params->pick == HSLAB_NEAREST;
    if (hslab_partition_keys(&t->partition, first, n, v->words, err) ||
        hslab_keyset_number(&v->set, v->numbers, v->words, n, err) ||
        (nearest && hslab_positions_read(&t->positions, first, n, v->points, err)))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        const size_t k = v->numbers[i];
        const double distance =
            nearest ? squared_offset(&t->ordering, v->points + i * t->positions.dimensions) : 0;
        v->picked[i] = !v->counts[k]++ || distance < v->distances[k];
        v->distances[k] = v->picked[i] ? distance : v->distances[k];
    }
    return HSLAB_OK;
}

static enum hslab_status add_column(struct thinning *t, struct voxels *v, size_t c, size_t first,
                                    size_t n, struct hslab_error *err)
{
    struct hslab_table *table = &t->partition.table;
    const struct hslab_column *column = &table->columns[c];
    const size_t bytes = hslab_column_bytes(column), width = column->components;
    if ((t->averaged[c] ? hslab_table_read_doubles : hslab_table_read)(table, column, first, n,
                                                                       &v->rows, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; t->averaged[c] && j < width; j++)
            ((double *)v->columns[c])[v->numbers[i] * width + j] +=
                ((const double *)v->rows.values)[i * width + j];
        if (!t->averaged[c] && v->picked[i])
            memcpy(v->columns[c] + v->numbers[i] * bytes, (const char *)v->rows.values + i * bytes,
                   bytes);
    }
    return HSLAB_OK;
}

static enum hslab_status thin_bucket(struct thinning *t, struct hslab_skeleton *skeleton,
                                     size_t bucket, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range rows = hslab_partition_rows(&t->partition, bucket);
    const struct hslab_column *columns = t->result.table.columns;
    const size_t count = t->partition.table.column_count;
    struct voxels v = {.rows.pool = &local};
    if (hslab_partition_distinct(&local, &v.set, &t->partition, bucket, true, err) ||
        HSLAB_NEW(&local, v.counts, v.set.count, err) ||
        HSLAB_NEW(&local, v.distances, v.set.count, err) ||
        HSLAB_NEW(&local, v.columns, count, err) ||
        HSLAB_BULK(&local, v.words, 3 * HSLAB_BATCH, err) ||
        HSLAB_BULK(&local, v.points, 3 * HSLAB_BATCH, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < count; c++)
        if (HSLAB_NEW(&local, v.columns[c], v.set.count * hslab_column_bytes(&columns[c]), err))
            return HSLAB_FAILED;
    for (size_t first = rows.begin; first < rows.end; first += HSLAB_BATCH) {
        const size_t n = hslab_min(rows.end - first, HSLAB_BATCH);
        if (pick_rows(t, &v, first, n, err))
            return HSLAB_FAILED;
        for (size_t c = 0; c < count; c++)
            if (add_column(t, &v, c, first, n, err))
                return HSLAB_FAILED;
    }
    for (size_t c = 0; c < count; c++) {
        for (size_t i = 0; t->averaged[c] && i < v.set.count * columns[c].components; i++) {
            const size_t voxel = i / columns[c].components;
            ((double *)v.columns[c])[i] /= (double)v.counts[voxel];
        }
        if (hslab_skeleton_write(skeleton, c, t->place, v.set.count, v.columns[c], err))
            return HSLAB_FAILED;
    }
    t->place += v.set.count;
    return hslab_skeleton_write(skeleton, count, t->place - v.set.count, v.set.count, v.counts,
                                err);
}

static enum hslab_status describe(struct thinning *t, struct hslab_table *table,
                                  struct hslab_error *err)
{
    const struct hslab_positions *p = &t->ordering.positions;
    const size_t parts = p->vector.name ? 1 : p->dimensions;
    const struct hslab_column *own = p->vector.name ? &p->vector : p->axes;
    if (hslab_positions_include(p, err) ||
        hslab_overlay_start(&t->result, &HSLAB_ALONE, table, t->params->prefix, err) ||
        HSLAB_NEW(table->pool, t->averaged, table->chosen_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        struct hslab_column *column = &t->result.table.columns[c];
        t->averaged[c] =
            t->params->pick == HSLAB_CENTROID &&
            (column->type.kind == HSLAB_FLOAT || HSLAB_INDEX_OF(column->name, own, parts) < parts);
        column->type = t->averaged[c] ? HSLAB_F64 : column->type;
    }
    return hslab_overlay_add(&t->result, hslab_column("count", HSLAB_I64, 1), NULL, err);
}

static enum hslab_status thin_buckets(struct thinning *t, struct hslab_output *out,
                                      struct hslab_error *err)
{
    const struct hslab_range mine = t->partition.buckets.local;
    if (hslab_positions_find(&t->positions, &t->partition.table, t->params->position, 0, err))
        return HSLAB_FAILED;
    for (size_t b = mine.begin; b < mine.end; b++) {
        if (thin_bucket(t, out->skeleton, b, err))
            return HSLAB_FAILED;
        hslab_report_progress(out->world, "thinning", b - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_voxels(struct hslab_output *out, struct hslab_table *table,
                                     const struct hslab_voxel_params *params, size_t memory,
                                     size_t *outside, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct thinning t = {params};
    return hslab_table_keep_finite(world, table, params->position, outside, err) ||
           hslab_agree(world, hslab_ordering_start(&t.ordering, table, NULL, false, err), err) ||
           hslab_ordering_add_voxels(&t.ordering, world, params->size, params->origin,
                                     params->position, err) ||
           hslab_agree(world, describe(&t, table, err), err) ||
           hslab_partition_create(&local, &t.partition, world, &t.ordering, HSLAB_TIES_TOGETHER,
                                  memory, err) ||
           hslab_partition_count(&t.partition, &t.result.table.rows, &t.place, err) ||
           hslab_table_create(out, &t.result.table, err) ||
           hslab_agree(world, thin_buckets(&t, out, err), err);
}
