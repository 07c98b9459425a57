/* The short form of near's result, read as the whole table. See pairs.h and hslab-formats(5). */
#include "format/format.h"
#include "io/hdf5/attributes.h"
#include "particle/near/referring.h"

static enum hslab_status find_base(struct hslab_pool *pool, struct hslab_manifest *base,
                                   const struct hslab_manifest *manifest, struct hslab_error *err)
{
    struct hslab_file *file = manifest->sources[0].file;
    const size_t one = 1;
    struct hslab_dataset *dataset;
    const void *stored;
    char *text;
    if (hslab_sources_single(manifest, err) || hslab_file_map(file, err))
        return HSLAB_FAILED;
    if (hslab_dataset_expect(pool, &dataset, file, "base", HSLAB_RAW(0), 1, &one, err) ||
        hslab_dataset_load(pool, &stored, dataset, err) ||
        HSLAB_NEW(pool, text, dataset->type.size + 1, err))
        return HSLAB_FAILED;
    memcpy(text, stored, dataset->type.size);
    if (hslab_manifest_parse(pool, base, text, err))
        return hslab_fail_within(err, "%s", file->name);
    return HSLAB_OK;
}

/* Load a dataset with a type and a shape, in which shape[0] may be HSLAB_ANY and is then set. */
static const void *load(struct hslab_pool *pool, struct hslab_file *file, const char *name,
                        struct hslab_type type, size_t rank, size_t *shape, struct hslab_error *err)
{
    struct hslab_dataset *dataset;
    const void *values;
    if (hslab_dataset_expect(pool, &dataset, file, name, type, rank, shape, err) ||
        hslab_dataset_load(pool, &values, dataset, err))
        return NULL;
    shape[0] = dataset->shape[0];
    return values;
}

static enum hslab_status load_arrays(struct hslab_pool *pool, struct hslab_short_pairs *pairs,
                                     struct hslab_type row_type, struct hslab_file *file,
                                     struct hslab_error *err)
{
    pairs->count = HSLAB_ANY;
    pairs->radii = load(pool, file, "radius", HSLAB_F64, 1, &pairs->count, err);
    if (!pairs->radii)
        return HSLAB_FAILED;
    pairs->rows = load(pool, file, "row", row_type, 1, &pairs->count, err);
    if (!pairs->rows)
        return HSLAB_FAILED;

    size_t shape[] = {HSLAB_ANY, sizeof(struct hslab_centre) / sizeof(double)};
    pairs->centres = load(pool, file, "centres", HSLAB_F64, 2, shape, err);
    if (!pairs->centres)
        return HSLAB_FAILED;
    pairs->layout.point_count = shape[0];
    size_t start_count = shape[0] + 1;
    pairs->starts = load(pool, file, "starts", HSLAB_U64, 1, &start_count, err);
    return HSLAB_CHECK_POINTER(pairs->starts);
}

static enum hslab_status load_layout(struct hslab_pool *pool, struct hslab_near_layout *layout,
                                     struct hslab_file *file, struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    double bare;
    layout->bare = hslab_h5_numbers(id, "/", "bare", &bare, 1) == 1 && bare != 0;
    layout->has_radii = hslab_h5_numbers(id, "/", "radius", &layout->radius, 1) == 0;
    return hslab_h5_text(pool, &layout->prefix, id, "/", "prefix", file->name, err);
}

static enum hslab_status open_pairs(const struct hslab_world *world, struct hslab_table *table,
                                    struct hslab_table *base, const struct hslab_manifest *manifest,
                                    struct hslab_error *err)
{
    (void)world;
    struct hslab_file *file = manifest->sources[0].file;
    struct hslab_short_pairs pairs = {0};
    return load_arrays(table->pool, &pairs, hslab_short_row_type(base), file, err) ||
           load_layout(table->pool, &pairs.layout, file, err) ||
           hslab_table_of_short_pairs(table, base, &pairs, err);
}

static enum hslab_match recognise_pairs(const struct hslab_evidence *evidence)
{
    return hslab_match_written(evidence, "pairs");
}

const struct hslab_format hslab_pairs_format = {
    .name = "pairs",
    .kind = HSLAB_TABLE,
    .recognise = recognise_pairs,
    .find_base = find_base,
    .open_over = open_pairs,
};
