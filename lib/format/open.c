#include "format/open.h"

#include "format/join/as_mesh.h"
#include "format/join/open.h"
#include "format/parts/links.h"
#include "format/parts/parts.h"
#include "format/recognise.h"
#include "format/whole.h"
#include "mesh/rows.h"
#include "mesh/select/selection.h"
#include "mesh/view.h"
#include "par/collective.h"
#include "pipe/standard_input.h"
#include "table/view.h"

static const char *const kind_phrases[HSLAB_KINDS] = {
    [HSLAB_MESH] = "a mesh",     [HSLAB_TABLE] = "a table", [HSLAB_SKY] = "sky data",
    [HSLAB_SPECTRA] = "spectra", [HSLAB_EVENTS] = "events",
};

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
    if (kind == HSLAB_TABLE && kinds == (HSLAB_READS(HSLAB_SKY) | HSLAB_READS(HSLAB_MESH)))
        hint = "; to deposit particles on a grid, give --size";
    return hslab_fail(err, "%s: holds %s, but this tool reads %s%s", name, kind_phrases[kind],
                      phrase_for_kinds(kinds), hint);
}

/*
 * Pack the format of the first source of a wanted kind, and the file's history. It need not be the
 * first source of all, since a file with no rows does not show what it would hold.
 */
static enum hslab_status pack_first_format(const struct hslab_manifest *manifest, unsigned kinds,
                                           struct hslab_packer *packer, struct hslab_error *err)
{
    enum hslab_kind first_kind = HSLAB_KINDS;
    HSLAB_ASSUME(manifest->source_count > 0 && kinds > 0 && kinds <= HSLAB_READS_ANY);
    for (size_t i = 0; i < manifest->source_count; i++) {
        const struct hslab_format *format;
        struct hslab_names history;
        if (hslab_recognise_source(packer->pool, &format, &history, manifest, i, kinds, err))
            return HSLAB_FAILED;
        if (kinds & HSLAB_READS(format->kind)) {
            hslab_pack_format(packer, format);
            hslab_pack_names(packer, history);
            return HSLAB_OK;
        }
        if (i == 0)
            first_kind = format->kind;
        hslab_file_unmap_if_many(manifest->sources[i].file);
    }
    return refuse_kind(manifest->sources[0].name, first_kind, kinds, err);
}

/*
 * Rank 0 chooses the format of the input. Further sources are checked against it later, by the
 * ranks that examine them. A manifest that has no history yet starts with the file's. Collective.
 */
static enum hslab_status choose_format(struct hslab_pool *pool, const struct hslab_world *world,
                                       struct hslab_manifest *manifest, unsigned kinds,
                                       const struct hslab_format **format, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_packer packer = {.pool = &local};
    enum hslab_status status = HSLAB_OK;
    if (world->rank == 0)
        status = pack_first_format(manifest, kinds, &packer, err);
    struct hslab_unpacker chosen;
    if (hslab_pack_gather(&local, world, status, &packer, &chosen, err))
        return HSLAB_FAILED;

    *format = hslab_unpack_format(&chosen);
    if (manifest->format && strcmp(manifest->format, (*format)->name) != 0)
        status = hslab_dependencies_forget_links(pool, manifest, err);
    manifest->kind = (*format)->kind;
    manifest->format = (*format)->name;
    if (status == HSLAB_OK && manifest->history.count == 0)
        status = hslab_unpack_names(pool, &chosen, &manifest->history, err);
    return hslab_agree(world, status, err);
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

    const bool selects = hslab_view_has(view, "define") || hslab_view_has(view, "where");
    if (format->kind == HSLAB_SKY && selects)
        return hslab_fail(
            err, "%s: to use --define or --where on a map here, pipe it through hslab save", name);

    const bool has_rows = format->kind != HSLAB_SKY;
    const char *option = hslab_view_mesh_option(view, has_rows);
    if (option)
        return hslab_fail(err, "%s: holds %s; --%s is for meshes, such as FILE:/DATASET", name,
                          kind_phrases[format->kind], option);
    return HSLAB_OK;
}

/* Apply the view to a mesh that its reader has filled in, and make its table show its cells. */
static enum hslab_status finish_mesh(struct hslab_mesh *mesh, const struct hslab_view *view,
                                     struct hslab_error *err)
{
    const bool is_array = mesh->tile[0] != 0;
    if (!is_array) {
        if (view->block || hslab_view_has(view, "index"))
            return hslab_fail(err, "%s: has blocks of its own; --%s is for arrays", mesh->name,
                              view->block ? "block" : "index");
        if (hslab_mesh_apply_view(mesh, view, err))
            return HSLAB_FAILED;
    }
    if (hslab_mesh_add_dates(mesh, view, err) || hslab_mesh_index(mesh, err))
        return HSLAB_FAILED;
    if (hslab_mesh_select(mesh, view, err) || hslab_mesh_as_table(mesh, view->ghosts, err))
        return HSLAB_FAILED;
    hslab_mesh_hide_coordinates(mesh);
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status check_formats(const struct hslab_world *world,
                                       const struct hslab_manifest *manifest,
                                       const struct hslab_format *format, unsigned kinds,
                                       struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(world, manifest->source_count);
    enum hslab_status status = HSLAB_OK;
    for (size_t i = mine.begin; i < mine.end && status == HSLAB_OK; i++) {
        const struct hslab_format *own;
        status = hslab_recognise_further(&own, manifest, i, format, kinds, err);
        hslab_file_unmap_if_many(manifest->sources[i].file);
    }
    return hslab_agree(world, status, err);
}

/* Open the table that an input refers to, and then the input. stamps gets its files. Collective. */
static enum hslab_status open_with_base(const struct hslab_world *world, struct hslab_input *input,
                                        const struct hslab_format *format,
                                        struct hslab_stamps *stamps, struct hslab_error *err)
{
    struct hslab_pool *pool = input->table->pool;
    if (input->is_base)
        return hslab_fail(err, "%s: refers to another table in its turn", input->table->name);
    struct hslab_input *base;
    enum hslab_status status = HSLAB_NEW(pool, base, 1, err) ||
                               format->find_base(pool, &base->manifest, &input->manifest, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    base->is_base = true;
    if (hslab_input_open(pool, world, base, HSLAB_READS(HSLAB_TABLE), err))
        return HSLAB_FAILED;

    status = format->open_over(world, input->table, base->table, &input->manifest, err);
    for (size_t i = 0; i < base->stamps.count && status == HSLAB_OK; i++) {
        const struct hslab_stamped_name *file = &base->stamps.items[i];
        status = hslab_stamps_add(pool, stamps, file->name, file->stamp, err);
    }
    return hslab_agree(world, status, err);
}

/* wanted is the kinds of data that the tool reads, and perhaps HSLAB_READS_ARRAYS. Collective. */
static enum hslab_status call_reader(const struct hslab_world *world, struct hslab_input *input,
                                     const struct hslab_format *format, unsigned wanted,
                                     struct hslab_error *err)
{
    const unsigned kinds = wanted & HSLAB_READS_ANY;
    struct hslab_manifest *manifest = &input->manifest;
    if (format->open_part)
        return hslab_table_open_parts(world, input->table, manifest, format, kinds, &input->stamps,
                                      err);
    if (format->open_shared)
        return format->open_shared(world, input->table, manifest, err);
    if (format->kind == HSLAB_EVENTS)
        return HSLAB_OK; /* the tool loads the sources, and checks them then */

    bool opened = false;
    if (format->has_axes ? hslab_open_arrays(world, input, format, wanted, &opened, err)
                         : check_formats(world, manifest, format, kinds, err))
        return HSLAB_FAILED;
    const bool has_reader = format->open_mesh || format->open_table;
    if (!opened && has_reader &&
        hslab_open_whole(world, input->mesh, input->table, manifest, format, err))
        return HSLAB_FAILED;
    if (!input->mesh)
        return HSLAB_OK;
    return hslab_agree(world, finish_mesh(input->mesh, &manifest->view, err), err);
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

/* Stamp the sources, and list the stamps while they still say which rank took them. Collective. */
static enum hslab_status stamp_sources(struct hslab_pool *pool, const struct hslab_world *world,
                                       struct hslab_manifest *manifest, struct hslab_stamps *stamps,
                                       struct hslab_error *err)
{
    if (hslab_sources_stamp(pool, world, manifest, err))
        return HSLAB_FAILED;
    enum hslab_status status = HSLAB_OK;
    for (size_t i = 0; i < manifest->source_count && status == HSLAB_OK; i++) {
        struct hslab_source *source = &manifest->sources[i];
        status = normalise_path(pool, source, err) ||
                 hslab_stamps_add(pool, stamps, source->name, source->file->stamp, err);
    }
    if (status == HSLAB_OK)
        status = hslab_stamps_expect(pool, stamps, err);
    return hslab_agree(world, status, err);
}

/* Check the options against the format, and make an empty table and mesh if it has them. */
static enum hslab_status prepare(struct hslab_pool *pool, struct hslab_input *input,
                                 const struct hslab_format *format, struct hslab_error *err)
{
    /* Messages call the whole input by its first operand. */
    const struct hslab_manifest *manifest = &input->manifest;
    const char *name = hslab_source_title(pool, &manifest->sources[0], err);
    if (!name)
        return HSLAB_FAILED;
    if (check_format_options(&manifest->view, format, name, err) ||
        check_view(&manifest->view, format, name, err))
        return HSLAB_FAILED;

    const bool opens_rows =
        format->open_table || format->open_part || format->open_shared || format->open_over;
    if (!format->open_mesh && !opens_rows)
        return HSLAB_OK;
    if (HSLAB_NEW(pool, input->table, 1, err))
        return HSLAB_FAILED;
    *input->table = (struct hslab_table){.pool = pool, .name = name};

    if (!format->open_mesh)
        return HSLAB_OK;
    if (HSLAB_NEW(pool, input->mesh, 1, err))
        return HSLAB_FAILED;
    *input->mesh = (struct hslab_mesh){.pool = pool, .name = name, .table = input->table};
    return HSLAB_OK;
}

/* Stamp the further files that the reader has found, and add the sources' stamps. Collective. */
static enum hslab_status stamp_dependencies(struct hslab_pool *pool,
                                            const struct hslab_world *world,
                                            struct hslab_input *input,
                                            const struct hslab_stamps *sources,
                                            struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_manifest *manifest = &input->manifest;
    struct hslab_names linked;
    if (hslab_gather_links(&local, world, manifest->sources, manifest->source_count, &linked, err))
        return HSLAB_FAILED;
    if (hslab_dependencies_stamp(pool, world, manifest, linked, &input->stamps, err))
        return HSLAB_FAILED;

    enum hslab_status status = hslab_stamps_expect(pool, &input->stamps, err);
    for (size_t i = 0; i < sources->count && status == HSLAB_OK; i++) {
        const struct hslab_stamped_name *source = &sources->items[i];
        status = hslab_stamps_add(pool, &input->stamps, source->name, source->stamp, err);
    }
    return hslab_agree(world, status, err);
}

/* Collective. */
static enum hslab_status open_input(struct hslab_pool *pool, const struct hslab_world *world,
                                    struct hslab_input *input, unsigned kinds,
                                    struct hslab_error *err)
{
    struct hslab_stamps source_stamps = {0};
    if (stamp_sources(pool, world, &input->manifest, &source_stamps, err))
        return HSLAB_FAILED;
    const struct hslab_format *format;
    if (choose_format(pool, world, &input->manifest, kinds & HSLAB_READS_ANY, &format, err))
        return HSLAB_FAILED;
    if (hslab_agree(world, prepare(pool, input, format, err), err))
        return HSLAB_FAILED;
    if (format->open_over ? open_with_base(world, input, format, &source_stamps, err)
                          : call_reader(world, input, format, kinds, err))
        return HSLAB_FAILED;

    const struct hslab_view *view = &input->manifest.view;
    const bool apply_regions = !input->mesh && !input->array; /* those have applied them */
    if (input->table && hslab_table_use_view(world, input->table, view, apply_regions, err))
        return HSLAB_FAILED;
    return stamp_dependencies(pool, world, input, &source_stamps, err);
}

enum hslab_status hslab_input_open(struct hslab_pool *pool, const struct hslab_world *world,
                                   struct hslab_input *input, unsigned kinds,
                                   struct hslab_error *err)
{
    if (open_input(pool, world, input, kinds, err) == HSLAB_OK)
        return HSLAB_OK;
    for (size_t i = 0; i < input->manifest.source_count; i++)
        hslab_call_it_standard_input(err, input->manifest.sources[i].name);
    return HSLAB_FAILED;
}

enum hslab_status hslab_input_watch(struct hslab_pool *pool, const struct hslab_world *world,
                                    struct hslab_input *input, struct hslab_names names,
                                    struct hslab_error *err)
{
    const struct hslab_manifest *manifest = &input->manifest;
    struct hslab_names linked;
    if (hslab_gather_links(pool, world, manifest->sources, manifest->source_count, &linked, err))
        return HSLAB_FAILED;
    if (hslab_stamp_files(pool, world, names.items, names.count, &input->stamps, err))
        return HSLAB_FAILED;
    if (hslab_stamp_files(pool, world, linked.items, linked.count, &input->stamps, err))
        return HSLAB_FAILED;
    return hslab_agree(world, hslab_stamps_expect(pool, &input->stamps, err), err);
}

enum hslab_status hslab_input_check(const struct hslab_world *world,
                                    const struct hslab_input *input, struct hslab_error *err)
{
    hslab_barrier(world); /* no rank is still reading */
    return hslab_agree(world, hslab_stamps_recheck(&input->stamps, err), err);
}
