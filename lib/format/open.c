#include "format/open.h"

#include "format/format.h"
#include "format/healpix/recognise.h"
#include "mesh/rows.h"
#include "mesh/select/selection.h"
#include "mesh/view.h"
#include "table/groups.h"
#include "table/view.h"

/* The first that recognises a file reads it. Each format is the head of its kind's reader. */
static const struct format {
    enum hslab_kind kind;
    const struct hslab_format *format;
} formats[] = {
    {HSLAB_TABLE, &hslab_matrix_reader.format},
    {HSLAB_MESH, &hslab_raw_reader.format},
    {HSLAB_MESH, &hslab_npy_reader.format},
    {HSLAB_MESH, &hslab_blocks_reader.format},
    {HSLAB_TABLE, &hslab_product_reader.format},
    {HSLAB_SPECTRA, &hslab_spectra_reader.format},
    {HSLAB_SPECTRA, &hslab_power_reader.format},
    {HSLAB_SKY, &hslab_fits_format},
    {HSLAB_SKY, &hslab_alm_format},
    {HSLAB_TABLE, &hslab_records_reader.format},
    {HSLAB_MESH, &hslab_array_reader.format},
    {HSLAB_MESH, &hslab_enzo_reader.format},
    {HSLAB_TABLE, &hslab_enzo_particles_reader.format},
    {HSLAB_MESH, &hslab_amrex_reader.format},
    {HSLAB_TABLE, &hslab_snapshot_reader.format},
    {HSLAB_EVENTS, &hslab_events_format},
    {HSLAB_TABLE, &hslab_columns_reader.format},
    {HSLAB_TABLE, &hslab_text_reader.format},
};

static const char *const kind_phrases[HSLAB_KINDS] = {"a mesh", "a table", "sky data", "spectra",
                                                      "events"};

static enum hslab_status refuse_foreign(const struct hslab_source *source, struct hslab_error *err)
{
    struct hslab_file *file = source->file;
    if (source->path)
        return hslab_fail_no_object(file, source->path, err);
    if (!file->size)
        return hslab_fail(err, "%s: is empty", file->name);
    if (hslab_file_starts_with(file, "\xff\xfe") || hslab_file_starts_with(file, "\xfe\xff"))
        return hslab_fail(err, "%s: is UTF-16; save it as UTF-8", file->name);
    return hslab_fail(err, "%s: not a format that hslab knows; raw binary needs --dtype",
                      file->name);
}

static enum hslab_status recognise(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                   const struct hslab_source *source, const struct format **found,
                                   struct hslab_error *err)
{
    struct hslab_evidence evidence = {source->file, &manifest->view, source->path,
                                      "",           H5I_INVALID_HID, H5I_BADID};
    struct hslab_manifest inside;
    if (hslab_manifest_embedded(pool, &inside, source->file, err) ||
        (hslab_file_is_hdf5(source->file) && hslab_file_hdf5(source->file, &evidence.id, err)))
        return HSLAB_FAILED;
    if (evidence.id >= 0)
        evidence.object = hslab_h5_object_type(evidence.id, source->path ? source->path : "/");
    if (inside.format)
        evidence.written = inside.format;
    if (!manifest->history.count)
        manifest->history = inside.history;
    for (*found = formats; *found < formats + HSLAB_LENGTH(formats); ++*found)
        if ((*found)->format->recognises(&evidence))
            return HSLAB_OK;
    return refuse_foreign(source, err);
}

static enum hslab_status refuse_kind(const char *name, enum hslab_kind kind, unsigned kinds,
                                     struct hslab_error *err)
{
    const bool rows = kinds & HSLAB_READS(HSLAB_TABLE);
    const char *hint = rows && kind == HSLAB_EVENTS ? "; name a product, as in FILE:/PRODUCT"
                       : kinds == HSLAB_READS(HSLAB_MESH) && kind == HSLAB_TABLE
                           ? "; name an array as FILE:/DATASET"
                           : "";
    return hslab_fail(err, "%s: holds %s, but this tool reads %s%s", name, kind_phrases[kind],
                      kinds == (HSLAB_READS(HSLAB_SKY) | HSLAB_READS(HSLAB_MESH))
                          ? "sky data or a grid"
                      : kinds == (HSLAB_READS(HSLAB_TABLE) | HSLAB_READS(HSLAB_MESH))
                          ? "a mesh or a table"
                          : kind_phrases[rows ? HSLAB_TABLE : __builtin_ctz(kinds)],
                      hint);
}

/*
 * The first source of a wanted kind decides, since an empty file does not show what it would hold.
 */
static enum hslab_status choose_format(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                       unsigned kinds, const struct format **format,
                                       struct hslab_error *err)
{
    enum hslab_kind first = HSLAB_KINDS;
    HSLAB_ASSUME(manifest->source_count > 0 && kinds > 0 && kinds <= HSLAB_READS_ANY);
    for (size_t i = 0; i < manifest->source_count; i++) {
        if (recognise(pool, manifest, &manifest->sources[i], format, err))
            return HSLAB_FAILED;
        if (kinds & HSLAB_READS((*format)->kind))
            return HSLAB_OK;
        /* Any group of tables may be events, whose keys have names that only the user knows. */
        if (kinds == HSLAB_READS(HSLAB_EVENTS) &&
            (*format)->format == &hslab_columns_reader.format && !manifest->sources[i].path) {
            for (*format = formats; (*format)->kind != HSLAB_EVENTS;)
                ++*format;
            return HSLAB_OK;
        }
        first = i ? first : (*format)->kind;
    }
    return refuse_kind(manifest->sources[0].name, first, kinds, err);
}

/* An option that the reader would ignore is a mistake that the user should hear of. */
static enum hslab_status check_view(const struct hslab_manifest *manifest,
                                    const struct hslab_format *format, const char *name,
                                    struct hslab_error *err)
{
    const struct hslab_view *view = &manifest->view;
    const bool matrix = format == &hslab_matrix_reader.format;
    if ((view->dtype || view->shape || view->offset || view->order) &&
        format != &hslab_raw_reader.format && !(matrix && view->dtype && !manifest->sources->path))
        return hslab_fail(
            err, "%s: describes itself; --dtype, --shape, --offset and --order are for raw binary",
            name);
    if (view->ghosts && manifest->kind != HSLAB_MESH && format != &hslab_columns_reader.format)
        return hslab_fail(err, "%s: has no halo; pipe it through hslab ghost", name);
    if (view->columns && !matrix)
        return hslab_fail(err, "%s: --columns needs an array, such as FILE:/DATASET", name);
    if (view->events && format != &hslab_product_reader.format)
        return hslab_fail(err, "%s: --events needs a product of an event file, as in FILE:/PRODUCT",
                          name);
    if ((view->fields || view->step_count) && manifest->kind == HSLAB_EVENTS)
        return hslab_fail(err, "%s: --%s needs one product, as in FILE:/PRODUCT", name,
                          view->fields ? "fields" : view->steps->name);
    const char *option = manifest->kind == HSLAB_MESH
                             ? NULL
                             : hslab_view_mesh_option(view, manifest->kind != HSLAB_SKY);
    if (option)
        return hslab_fail(err, "%s: holds %s; --%s is for meshes, such as FILE:/DATASET", name,
                          kind_phrases[manifest->kind], option);
    return HSLAB_OK;
}

static enum hslab_status open_mesh(struct hslab_pool *pool, struct hslab_input *input,
                                   const struct hslab_mesh_reader *reader, struct hslab_error *err)
{
    const struct hslab_view *view = &input->manifest.view;
    if (HSLAB_NEW(pool, input->mesh, 1, err))
        return HSLAB_FAILED;
    struct hslab_mesh *mesh = input->mesh;
    *mesh = (struct hslab_mesh){pool, input->table->name, .table = input->table};
    if (reader->open(mesh, &input->manifest, err))
        return HSLAB_FAILED;
    if (!mesh->tile[0] && (view->block || hslab_view_has(view, "index")))
        return hslab_fail(err, "%s: has blocks of its own; --%s is for arrays", mesh->name,
                          view->block ? "block" : "index");
    return (!mesh->tile[0] && hslab_mesh_apply_view(mesh, view, err)) ||
           hslab_mesh_index(mesh, err) || hslab_mesh_select(mesh, view, err) ||
           hslab_mesh_as_table(mesh, view->ghosts, err);
}

static enum hslab_status call_reader(struct hslab_pool *pool, struct hslab_input *input,
                                     const struct hslab_format *format, const char *name,
                                     struct hslab_error *err)
{
    struct hslab_manifest *manifest = &input->manifest;
    if (manifest->kind == HSLAB_SKY || manifest->kind == HSLAB_EVENTS)
        return HSLAB_OK;
    if (HSLAB_NEW(pool, input->table, 1, err))
        return HSLAB_FAILED;
    input->table->pool = pool;
    input->table->name = name;
    return (manifest->kind == HSLAB_MESH
                ? open_mesh(pool, input, (const struct hslab_mesh_reader *)format, err)
                : ((const struct hslab_table_reader *)format)->open(input->table, manifest, err)) ||
           hslab_view_rows(input->table, &manifest->view, !input->mesh, err);
}

/* One spelling for each path: a leading slash, and none at the end. */
static enum hslab_status tidy_path(struct hslab_pool *pool, struct hslab_source *source,
                                   struct hslab_error *err)
{
    const char *path = source->path + strspn(source->path, "/");
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    source->path = NULL;
    return length && HSLAB_FORMAT(pool, source->path, err, "/%.*s", (int)length, path);
}

enum hslab_status hslab_input_open(struct hslab_pool *pool, struct hslab_input *input,
                                   unsigned kinds, struct hslab_error *err)
{
    struct hslab_manifest *manifest = &input->manifest;
    const struct format *format;
    const char *name;
    for (size_t i = 0; i < manifest->source_count; i++)
        if (manifest->sources[i].path && tidy_path(pool, &manifest->sources[i], err))
            return HSLAB_FAILED;
    if (hslab_sources_open(pool, manifest, err) ||
        choose_format(pool, manifest, kinds, &format, err))
        return HSLAB_FAILED;
    const struct hslab_source *first = manifest->sources;
    manifest->kind = format->kind;
    manifest->format = format->format->name;
    return HSLAB_FORMAT(pool, name, err, "%s%s%s", first->name, first->path ? ":" : "",
                        first->path ? first->path : "") ||
           check_view(manifest, format->format, name, err) ||
           call_reader(pool, input, format->format, name, err) ||
           hslab_dependencies_stamp(pool, manifest, err);
}
