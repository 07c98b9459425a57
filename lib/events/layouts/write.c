/*
 * The steps of writing a set, and the choice of each layout's code. The shared and sqlite layouts
 * are here too: both just put each product's columns in the main file, at /MODULE/PRODUCT.
 */
#include "events/layouts/write.h"

#include "events/hdf5/product.h"
#include "events/layouts/write_companions.h"
#include "events/layouts/write_database.h"
#include "events/layouts/write_flat.h"
#include "events/layouts/write_references.h"
#include "events/layouts/write_tree.h"
#include "pipe/scratch.h"

#define DATABASE_NAME HSLAB_COMPANION_PREFIX "index.sqlite"

/* Declare a soft link, in product p's entry in the catalogue, to an object in the main file. */
static enum hslab_status link_from_entry(struct hslab_set_writer *writer, size_t p,
                                         const char *name, const char *target,
                                         struct hslab_error *err)
{
    const char *link;
    if (HSLAB_FORMAT(writer->pool, link, err, "%s/%s", writer->entries[p], name))
        return HSLAB_FAILED;
    return hslab_skeleton_link(writer->main_file.skeleton, link, NULL, target, err);
}

/* Declare product p at /MODULE/PRODUCT. In the shared layout it has its own index there. */
static enum hslab_status declare_in_module(struct hslab_set_writer *writer, size_t p,
                                           struct hslab_error *err)
{
    struct hslab_indexed_product *indexed = &writer->index->products[p];
    const char *name = indexed->product->name;
    const char *escaped_name = hslab_base_name(writer->entries[p]);
    const char *group;
    if (HSLAB_FORMAT(writer->pool, group, err, "/%.*s/%s", hslab_module_length(name), name,
                     escaped_name))
        return HSLAB_FAILED;

    if (writer->params->layout == HSLAB_SHARED) {
        const char *extents;
        if (HSLAB_FORMAT(writer->pool, extents, err, "%s%s/extents", group,
                         hslab_own_index_suffix(indexed)) ||
            hslab_declare_with_references(&writer->main_file, group, indexed,
                                          HSLAB_EXTENTS_IN_DATASETS, err) ||
            link_from_entry(writer, p, "extents", extents, err))
            return HSLAB_FAILED;
    } else if (hslab_declare_product(&writer->main_file, group, indexed, hslab_all_rows(indexed),
                                     HSLAB_AT_OTHER_PATHS, err)) {
        return HSLAB_FAILED;
    }
    return link_from_entry(writer, p, HSLAB_COMPANION_PREFIX "0", group, err);
}

static enum hslab_status declare_modules(struct hslab_set_writer *writer, struct hslab_error *err)
{
    for (size_t p = 0; p < writer->index->product_count; p++) {
        if (declare_in_module(writer, p, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The sqlite layout has the name of the process as a dataset too. Only rank 0 calls this. */
static enum hslab_status write_process_dataset(const struct hslab_set_writer *writer,
                                               struct hslab_error *err)
{
    const hid_t file = hslab_skeleton_file(writer->main_file.skeleton);
    const bool taken_by_module = H5Lexists(file, "process", H5P_DEFAULT) > 0;
    const char *path = taken_by_module ? HSLAB_INDEX_GROUP "/process" : "process";

    HSLAB_H5 type = hslab_h5_type(HSLAB_RAW(hslab_max(strlen(writer->process), 1)));
    HSLAB_H5 space = H5Screate(H5S_SCALAR);
    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_DATASET_CREATE);
    HSLAB_H5 dataset = H5Dcreate2(file, path, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, writer->process) < 0)
        return hslab_fail_h5(err, writer->out->name, "/process");
    return HSLAB_OK;
}

static enum hslab_status declare_sqlite(struct hslab_set_writer *writer, struct hslab_error *err)
{
    const struct hslab_output *out = writer->out;
    if (declare_modules(writer, err))
        return HSLAB_FAILED;
    if (out->world->rank != 0)
        return HSLAB_OK;
    if (write_process_dataset(writer, err))
        return HSLAB_FAILED;

    const char *path;
    const char *relative_path;
    if (HSLAB_FORMAT(writer->pool, path, err, "%s/" DATABASE_NAME, out->companions) ||
        HSLAB_FORMAT(writer->pool, relative_path, err, "%s/" DATABASE_NAME,
                     hslab_base_name(out->companions)))
        return HSLAB_FAILED;
    return hslab_skeleton_text(out->skeleton, "/", "hslab_database", relative_path, err) ||
           hslab_write_event_database(path, writer->index, out->sync, err);
}

/* Declare the rest of the main file, and write any other files. Collective. */
static enum hslab_status write_layout(struct hslab_set_writer *writer, struct hslab_error *err)
{
    enum hslab_status status;
    switch (writer->params->layout) {
    case HSLAB_TREE:
        status = hslab_write_tree(writer, err);
        break;
    case HSLAB_SQLITE:
        status = declare_sqlite(writer, err);
        break;
    case HSLAB_SHARED:
        status = declare_modules(writer, err);
        break;
    case HSLAB_FLAT:
        status = hslab_declare_flat(writer, err);
        break;
    default:
        return hslab_write_companions(writer, err);
    }
    return hslab_agree(writer->out->world, status, err);
}

static bool is_one_file(enum hslab_layout layout)
{
    return layout == HSLAB_TREE || layout == HSLAB_SHARED || layout == HSLAB_FLAT;
}

enum hslab_status hslab_write_events(struct hslab_output *out, const struct hslab_event_set *set,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (!is_one_file(set->params.layout)) {
        if (hslab_output_add_companions(out, err))
            return HSLAB_FAILED;
    }

    struct hslab_set_writer writer = {
        .pool = &local,
        .out = out,
        .index = set->index,
        .params = &set->params,
    };
    const enum hslab_status status = hslab_set_writer_start(&writer, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    if (write_layout(&writer, err))
        return HSLAB_FAILED;
    return hslab_bundles_write(&writer.main_file, 1, err);
}

static enum hslab_status write_result(struct hslab_output *out, void *set, struct hslab_error *err)
{
    return hslab_write_events(out, set, err);
}

struct hslab_result hslab_events_result(struct hslab_event_set *set)
{
    return (struct hslab_result){.write = write_result, .data = set};
}
