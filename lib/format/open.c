#include "format/open.h"

#include "format/parts.h"
#include "format/recognise.h"
#include "mesh/rows.h"
#include "mesh/select/selection.h"
#include "mesh/view.h"
#include "par/collective.h"
#include "table/view.h"

static const char *const kind_phrases[HSLAB_KINDS] = {
    [HSLAB_MESH] = "a mesh",     [HSLAB_TABLE] = "a table", [HSLAB_SKY] = "sky data",
    [HSLAB_SPECTRA] = "spectra", [HSLAB_EVENTS] = "events",
};

/* Also starts the manifest's history with the file's, if the manifest has none yet. */
static enum hslab_status recognise_source(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                          const struct hslab_source *source, unsigned kinds,
                                          const struct hslab_format **format,
                                          struct hslab_error *err)
{
    struct hslab_manifest embedded;
    if (hslab_manifest_embedded(pool, &embedded, source->file, err))
        return HSLAB_FAILED;
    if (manifest->history.count == 0)
        manifest->history = embedded.history;

    struct hslab_evidence evidence = {
        .file = source->file,
        .view = &manifest->view,
        .path = source->path,
        .written = embedded.format ? embedded.format : "",
        .id = H5I_INVALID_HID,
        .object = H5I_BADID,
        .kinds = kinds,
    };
    if (hslab_file_is_hdf5(source->file)) {
        if (hslab_file_hdf5(source->file, &evidence.id, err))
            return HSLAB_FAILED;
        evidence.object = hslab_h5_object_type(evidence.id, source->path ? source->path : "/");
    }
    return hslab_recognise(format, hslab_formats, &evidence, err);
}

static const char *phrase_for_kinds(unsigned kinds)
{
    if (kinds == (HSLAB_READS(HSLAB_SKY) | HSLAB_READS(HSLAB_MESH)))
        return "sky data or a grid";
    if (kinds == (HSLAB_READS(HSLAB_TABLE) | HSLAB_READS(HSLAB_MESH)))
        return "a mesh or a table";
    if (kinds & HSLAB_READS(HSLAB_TABLE))
        return kind_phrases[HSLAB_TABLE];
    return kind_phrases[__builtin_ctz(kinds)];
}

static enum hslab_status refuse_kind(const char *name, enum hslab_kind kind, unsigned kinds,
                                     struct hslab_error *err)
{
    const char *hint = "";
    if (kind == HSLAB_EVENTS && (kinds & HSLAB_READS(HSLAB_TABLE)))
        hint = "; name a product, as in FILE:/PRODUCT";
    if (kind == HSLAB_TABLE && kinds == HSLAB_READS(HSLAB_MESH))
        hint = "; name an array as FILE:/DATASET";
    return hslab_fail(err, "%s: holds %s, but this tool reads %s%s", name, kind_phrases[kind],
                      phrase_for_kinds(kinds), hint);
}

/*
 * The first source of a wanted kind decides. It need not be the first source of all, since a file
 * with no rows does not show what it would hold.
 */
static enum hslab_status choose_format(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                       unsigned kinds, const struct hslab_format **format,
                                       struct hslab_error *err)
{
    enum hslab_kind first_kind = HSLAB_KINDS;
    HSLAB_ASSUME(manifest->source_count > 0 && kinds > 0 && kinds <= HSLAB_READS_ANY);
    for (size_t i = 0; i < manifest->source_count; i++) {
        if (recognise_source(pool, manifest, &manifest->sources[i], kinds, format, err))
            return HSLAB_FAILED;
        if (kinds & HSLAB_READS((*format)->kind))
            return HSLAB_OK;
        if (i == 0)
            first_kind = (*format)->kind;
    }
    return refuse_kind(manifest->sources[0].name, first_kind, kinds, err);
}

/* An option that the reader would ignore is a mistake that the user should hear of. */
static enum hslab_status check_format_options(const struct hslab_view *view,
                                              const struct hslab_format *format, const char *name,
                                              struct hslab_error *err)
{
    for (size_t i = 0; i < view->option_count; i++) {
        const char *given = view->options[i].name;
        if (hslab_option_of_format(format, given))
            continue;
        const struct hslab_format_option *option = hslab_option_of_any_format(given);
        if (!option) /* a later version's selection, which it would be wrong to ignore */
            return hslab_fail(err, "the manifest's view has \"%s\", which this hslab does not know",
                              given);
        if (option->refusal)
            return hslab_fail(err, "%s: %s", name, option->refusal);
    }
    return HSLAB_OK;
}

/* The same for the options that depend on the kind of data, and not on its format. */
static enum hslab_status check_view(const struct hslab_view *view,
                                    const struct hslab_format *format, const char *name,
                                    struct hslab_error *err)
{
    if (format->kind == HSLAB_MESH)
        return HSLAB_OK;
    if (view->ghosts && !format->has_ghost_rows)
        return hslab_fail(err, "%s: has no halo; pipe it through hslab ghost", name);
    if (format->kind == HSLAB_EVENTS && (view->fields || view->step_count > 0))
        return hslab_fail(err, "%s: --%s needs one product, as in FILE:/PRODUCT", name,
                          view->fields ? "fields" : view->steps[0].name);

    const bool has_rows = format->kind != HSLAB_SKY;
    const char *option = hslab_view_mesh_option(view, has_rows);
    if (option)
        return hslab_fail(err, "%s: holds %s; --%s is for meshes, such as FILE:/DATASET", name,
                          kind_phrases[format->kind], option);
    return HSLAB_OK;
}

/* Open input->mesh, and make input->table show its selected cells as rows. */
static enum hslab_status open_mesh(struct hslab_pool *pool, struct hslab_input *input,
                                   const struct hslab_format *format, struct hslab_error *err)
{
    const struct hslab_view *view = &input->manifest.view;
    if (HSLAB_NEW(pool, input->mesh, 1, err))
        return HSLAB_FAILED;
    struct hslab_mesh *mesh = input->mesh;
    *mesh = (struct hslab_mesh){.pool = pool, .name = input->table->name, .table = input->table};
    if (format->open_mesh(mesh, &input->manifest, err))
        return HSLAB_FAILED;

    const bool is_array = mesh->tile[0] != 0;
    if (!is_array) {
        if (view->block || hslab_view_has(view, "index"))
            return hslab_fail(err, "%s: has blocks of its own; --%s is for arrays", mesh->name,
                              view->block ? "block" : "index");
        if (hslab_mesh_apply_view(mesh, view, err))
            return HSLAB_FAILED;
    }
    return hslab_mesh_index(mesh, err) || hslab_mesh_select(mesh, view, err) ||
           hslab_mesh_as_table(mesh, view->ghosts, err);
}

/* Collective. */
static enum hslab_status call_reader(struct hslab_pool *pool, const struct hslab_world *world,
                                     struct hslab_input *input, const struct hslab_format *format,
                                     struct hslab_error *err)
{
    if (format->open_part)
        return hslab_table_open_parts(world, input->table, &input->manifest, format, err);

    enum hslab_status status = HSLAB_OK;
    if (format->open_mesh)
        status = open_mesh(pool, input, format, err);
    else if (format->open_table)
        status = format->open_table(input->table, &input->manifest, err);
    return hslab_agree(world, status, err);
}

/* Give each path one spelling: a leading slash, none at the end, and NULL for the root. */
static enum hslab_status normalise_path(struct hslab_pool *pool, struct hslab_source *source,
                                        struct hslab_error *err)
{
    if (!source->path)
        return HSLAB_OK;
    const char *path = source->path + strspn(source->path, "/");
    size_t length = strlen(path);
    while (length > 0 && path[length - 1] == '/')
        length--;
    source->path = NULL;
    if (length == 0)
        return HSLAB_OK;
    return HSLAB_FORMAT(pool, source->path, err, "/%.*s", (int)length, path);
}

/* Find the format, check the options against it, and make an empty table if it has rows. */
static enum hslab_status prepare(struct hslab_pool *pool, struct hslab_input *input, unsigned kinds,
                                 const struct hslab_format **found, struct hslab_error *err)
{
    struct hslab_manifest *manifest = &input->manifest;
    for (size_t i = 0; i < manifest->source_count; i++)
        if (normalise_path(pool, &manifest->sources[i], err))
            return HSLAB_FAILED;

    const struct hslab_format *format;
    if (hslab_sources_open(pool, manifest, err) ||
        choose_format(pool, manifest, kinds, &format, err))
        return HSLAB_FAILED;
    manifest->kind = format->kind;
    manifest->format = format->name;

    /* Messages call the whole input by its first operand. */
    const struct hslab_source *first = &manifest->sources[0];
    const char *name = first->name;
    if (first->path && HSLAB_FORMAT(pool, name, err, "%s:%s", first->name, first->path))
        return HSLAB_FAILED;

    if (check_format_options(&manifest->view, format, name, err) ||
        check_view(&manifest->view, format, name, err))
        return HSLAB_FAILED;
    *found = format;

    if (!format->open_mesh && !format->open_table && !format->open_part)
        return HSLAB_OK;
    if (HSLAB_NEW(pool, input->table, 1, err))
        return HSLAB_FAILED;
    *input->table = (struct hslab_table){.pool = pool, .name = name};
    return HSLAB_OK;
}

enum hslab_status hslab_input_open(struct hslab_pool *pool, const struct hslab_world *world,
                                   struct hslab_input *input, unsigned kinds,
                                   struct hslab_error *err)
{
    const struct hslab_format *format = NULL;
    if (hslab_agree(world, prepare(pool, input, kinds, &format, err), err))
        return HSLAB_FAILED;
    if (call_reader(pool, world, input, format, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    if (input->table) {
        const bool apply_regions = !input->mesh; /* a mesh's selection has applied them */
        status = hslab_table_apply_view(input->table, &input->manifest.view, apply_regions, err);
    }
    if (status == HSLAB_OK)
        status = hslab_dependencies_stamp(pool, &input->manifest, err);
    return hslab_agree(world, status, err);
}
