#include "events/hdf5/bundle.h"

#include "events/hdf5/compress.h"
#include "events/hdf5/copy.h"
#include "par/collective.h"

enum hslab_status hslab_bundle_add_declared(struct hslab_bundle *bundle, struct hslab_table *table,
                                            const struct hslab_column *column,
                                            struct hslab_range rows, struct hslab_error *err)
{
    if (HSLAB_GROW(bundle->pool, bundle->items, bundle->count, err))
        return HSLAB_FAILED;
    bundle->items[bundle->count++] =
        (struct hslab_bundle_item){.table = table, .column = column, .rows = rows};
    return HSLAB_OK;
}

enum hslab_status hslab_bundle_add_column(struct hslab_bundle *bundle, const char *path,
                                          struct hslab_table *table,
                                          const struct hslab_column *column,
                                          struct hslab_range rows, struct hslab_error *err)
{
    size_t shape[HSLAB_MAX_RANK];
    memcpy(shape, column->shape, sizeof shape);
    shape[0] = rows.end - rows.begin;
    return hslab_table_need_readable(table, column, err) ||
           hslab_skeleton_meaningful(bundle->skeleton, path, column->type, &column->meaning,
                                     column->rank, shape, err) ||
           hslab_bundle_add_declared(bundle, table, column, rows, err);
}

enum hslab_status hslab_bundle_add(struct hslab_bundle *bundle, const char *group,
                                   struct hslab_table *table, struct hslab_error *err)
{
    const struct hslab_range all = {.end = table->rows};
    if (hslab_skeleton_group(bundle->skeleton, group, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const char *path = hslab_h5_member_path(bundle->pool, group, table->chosen[c].name, err);
        if (!path || hslab_bundle_add_column(bundle, path, table, &table->chosen[c], all, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_bundle_add_for_threads(struct hslab_bundle *bundle, const char *group,
                                               struct hslab_table *table, struct hslab_error *err)
{
    const size_t first = bundle->count;
    if (hslab_bundle_add(bundle, group, table, err))
        return HSLAB_FAILED;
    for (size_t i = first; i < bundle->count; i++)
        bundle->items[i].for_any_thread = true;
    return HSLAB_OK;
}

enum hslab_status hslab_bundle_add_step(struct hslab_bundle *bundle, hslab_bundle_writer *write,
                                        void *context, struct hslab_error *err)
{
    if (HSLAB_GROW(bundle->pool, bundle->steps, bundle->step_count, err))
        return HSLAB_FAILED;
    bundle->steps[bundle->step_count++] = (struct hslab_bundle_step){write, context};
    return HSLAB_OK;
}

static enum hslab_status take_steps(const struct hslab_bundle *bundle, struct hslab_error *err)
{
    const hid_t file = hslab_skeleton_file(bundle->skeleton);
    for (size_t s = 0; s < bundle->step_count && file >= 0; s++)
        if (bundle->steps[s].write(bundle->steps[s].context, file, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Steps and chunks go through HDF5, so they come before the filling, which closes its file. */
static enum hslab_status start_filling(const struct hslab_bundle *bundle, struct hslab_error *err)
{
    if (bundle->step_count > 0 && hslab_agree(bundle->world, take_steps(bundle, err), err))
        return HSLAB_FAILED;
    if (hslab_skeleton_style(bundle->skeleton)->chunked && hslab_bundle_compress(bundle, err))
        return HSLAB_FAILED;
    return hslab_skeleton_fill(bundle->skeleton, err);
}

enum hslab_status hslab_bundles_write(const struct hslab_bundle *bundles, size_t count,
                                      struct hslab_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (start_filling(&bundles[i], err))
            return HSLAB_FAILED;
    if (hslab_skeleton_style(bundles[0].skeleton)->chunked)
        return HSLAB_OK;
    return hslab_agree(bundles[0].world, hslab_bundles_copy(bundles, count, err), err);
}
