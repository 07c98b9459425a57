#include "format/join/open.h"

#include "array/dates.h"
#include "array/rows.h"
#include "array/select.h"
#include "format/columns/group.h"
#include "format/join/as_mesh.h"
#include "format/join/choose.h"
#include "format/join/naming.h"
#include "format/join/survey.h"
#include "par/threads.h"
#include "table/schema/merge_facts.h"

/* The options that only a mesh has a use for. */
#define OPTIONS_OF_SPACE "sphere|point|ray|max-level|max-blocks|chunk|chunks|size|extent"

struct opener {
    struct hslab_pool *pool;
    const char *name;
    const struct hslab_view *view;
    struct hslab_variables *files;
    struct hslab_array_layout layout;
};

static const struct hslab_variable *leader_of(const struct hslab_variables *file)
{
    return &file->items[file->leader];
}

/* Whether the operands have no names for their axes, and --index leaves one to three of those. */
static bool is_plain(const struct opener *opener)
{
    for (size_t f = 0; f < opener->layout.file_count; f++)
        if (opener->files[f].has_names)
            return false;
    const struct hslab_variables *first = &opener->files[0];
    if (first->count == 0 || leader_of(first)->rank <= 3)
        return true;

    const size_t rank = leader_of(first)->rank;
    struct hslab_axis axes[HSLAB_MAX_RANK];
    struct hslab_cut cuts[HSLAB_MAX_RANK];
    struct hslab_error ignored;
    hslab_variable_axes(first, leader_of(first), axes);
    if (hslab_view_has(opener->view, "sel") ||
        hslab_axes_select(cuts, axes, rank, opener->view, true, &ignored))
        return false;
    size_t kept = 0;
    for (size_t axis = 0; axis < rank; axis++)
        kept += cuts[axis].dropped ? 0 : 1;
    return kept <= 3;
}

/* An array with no names for its axes takes the leader's, if it has the leader's shape. */
static void adopt_names(struct hslab_variables *file, const struct hslab_variables *leading)
{
    const struct hslab_variable *own = leader_of(file);
    const struct hslab_variable *leader = leader_of(leading);
    if (file->has_names || own->rank != leader->rank)
        return;
    for (size_t axis = 0; axis < own->rank; axis++)
        if (file->dimensions[own->dimensions[axis]].count !=
            leading->dimensions[leader->dimensions[axis]].count)
            return;
    for (size_t axis = 0; axis < own->rank; axis++)
        file->dimensions[own->dimensions[axis]].name =
            leading->dimensions[leader->dimensions[axis]].name;
}

/*
 * When the command asks for a variable, pass over the files that have other axes and none of the
 * variables that it names, as such variables are passed over within one file.
 */
static void pass_over_files(struct opener *opener)
{
    struct hslab_array_layout *layout = &opener->layout;
    const struct hslab_variables leading = *layout->leading;
    const struct hslab_variable *leader = leader_of(&leading);
    if (!leader->named || !hslab_command_reports(opener->view, leader->column.name))
        return;

    size_t kept = 0;
    for (size_t f = 0; f < layout->file_count; f++) {
        const struct hslab_variables *file = &opener->files[f];
        const struct hslab_variable *own = leader_of(file);
        const bool has_same_axes =
            own->rank == leader->rank && hslab_has_dimensions_of(&leading, leader, file, own);
        if (file->has_names && !own->named && !has_same_axes)
            continue;
        if (file->source == leading.source)
            layout->leading = &opener->files[kept];
        opener->files[kept++] = *file;
    }
    layout->file_count = kept;
}

/* Choose the axes, and align the files along them. */
static enum hslab_status lay_out(struct opener *opener, struct hslab_error *err)
{
    struct hslab_array_layout *layout = &opener->layout;
    for (size_t f = 0; f < layout->file_count; f++) {
        const struct hslab_variables *file = &opener->files[f];
        if (file->count == 0 && file->is_one)
            return hslab_fail(err, "%s:%s is no array of numbers or text", file->source->name,
                              file->source->path);
        if (file->count == 0)
            return hslab_fail(err, "%s: holds no array; name one as FILE:/DATASET",
                              file->source->name);
        if (f == 0 || hslab_leads_better(file, layout->leading, opener->view))
            layout->leading = file;
    }
    for (size_t f = 0; f < layout->file_count; f++)
        adopt_names(&opener->files[f], layout->leading);
    pass_over_files(opener);

    struct hslab_axis axes[HSLAB_MAX_RANK];
    layout->rank = leader_of(layout->leading)->rank;
    hslab_variable_axes(layout->leading, leader_of(layout->leading), axes);
    for (size_t axis = 0; axis < layout->rank; axis++)
        if (hslab_align(opener->pool, &layout->axes[axis], layout->files, layout->file_count,
                        axes[axis].name, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static bool is_axis_or_variable(const struct opener *opener, const char *name)
{
    for (size_t f = 0; f < opener->layout.file_count; f++) {
        const struct hslab_variables *file = &opener->files[f];
        if (HSLAB_INDEX_OF(name, file->items, file->count) < file->count ||
            HSLAB_INDEX_OF(name, file->dimensions, file->dimension_count) < file->dimension_count)
            return true;
    }
    return false;
}

/* The name of an option in the view that only a mesh has a use for, or NULL. */
static const char *option_of_space(const struct hslab_view *view)
{
    if (view->block)
        return "block";
    if (view->domain)
        return "domain";
    if (view->periodic)
        return "periodic";
    if (view->center)
        return "center";
    if (view->ghosts)
        return "ghosts";
    if (hslab_view_has(view, "by"))
        return "by";
    return hslab_command_has(view, OPTIONS_OF_SPACE);
}

/* Whether the command uses one of the fields that a mesh derives from the places of its cells. */
static bool uses_field_of_space(const struct opener *opener)
{
    static const char *const names[] = {
        "x",       "y",    "z",     "radius", "fcoords", "fcoords_vertex", "fwidth",
        "icoords", "ires", "level", "block",  "chunk",   "cell_volume",    "cell_mass"};
    for (size_t i = 0; i < HSLAB_LENGTH(names); i++)
        if (hslab_command_uses(opener->view, names[i]) && !is_axis_or_variable(opener, names[i]))
            return true;
    return false;
}

static enum hslab_status select_cells(struct opener *opener, bool in_space, size_t *kept,
                                      struct hslab_error *err)
{
    struct hslab_array_layout *layout = &opener->layout;
    struct hslab_axis axes[HSLAB_MAX_RANK];
    for (size_t axis = 0; axis < layout->rank; axis++)
        axes[axis] = layout->axes[axis].axis;
    if (hslab_axes_select(layout->cuts, axes, layout->rank, opener->view, in_space, err))
        return hslab_fail_within(err, "%s", opener->name);
    *kept = 0;
    for (size_t axis = 0; axis < layout->rank; axis++)
        *kept += layout->cuts[axis].dropped ? 0 : 1;
    return HSLAB_OK;
}

/* Decide whether the array is to become a mesh, and select its cells accordingly. */
static enum hslab_status choose_form(struct opener *opener, unsigned kinds, bool *in_space,
                                     struct hslab_error *err)
{
    size_t kept;
    if (select_cells(opener, true, &kept, err))
        return HSLAB_FAILED;
    const char *option = option_of_space(opener->view);
    const bool reads_rows = kinds & (HSLAB_READS_ARRAYS | HSLAB_READS(HSLAB_SPECTRA));
    if (kept > 3 && (option || !reads_rows))
        return hslab_fail(err,
                          "%s: has %zu axes, but %s%s needs 1 to 3; drop some with --sel or "
                          "--index",
                          opener->name, kept, option ? "--" : "this tool", option ? option : "");

    const bool prefers_space = !(kinds & HSLAB_READS_ARRAYS) || uses_field_of_space(opener);
    *in_space = kept <= 3 && (option || prefers_space);
    return *in_space ? HSLAB_OK : select_cells(opener, false, &kept, err);
}

/* Whether the command uses an axis's coordinates in some way, or the dates that they give. */
static bool uses_axis(const struct hslab_view *view, const struct hslab_axis *axis,
                      bool (*uses)(const struct hslab_view *, const char *))
{
    if (uses(view, axis->name))
        return true;
    return hslab_is_time(&axis->meaning) &&
           (uses(view, "year") || uses(view, "month") || uses(view, "day"));
}

/* Whether the command asks only for coordinates, so that their own axes are the array's. */
static bool wants_only_coordinates(const struct opener *opener)
{
    const struct hslab_array_layout *layout = &opener->layout;
    if (leader_of(layout->leading)->named || layout->leading->is_one ||
        hslab_command_has(opener->view, "count|by|bins|voxel|axis|axes"))
        return false;
    for (size_t axis = 0; axis < layout->rank; axis++)
        if (uses_axis(opener->view, &layout->axes[axis].axis, hslab_command_reports))
            return true;
    return false;
}

static enum hslab_status add_axes(const struct opener *opener, struct hslab_ndarray *array,
                                  bool only_coordinates, struct hslab_error *err)
{
    const struct hslab_array_layout *layout = &opener->layout;
    for (size_t a = 0; a < layout->rank; a++) {
        struct hslab_axis axis = layout->axes[a].axis;
        if (hslab_axis_cut(opener->pool, &axis, &layout->cuts[a], err))
            return HSLAB_FAILED;
        const bool is_unused = only_coordinates && axis.count > 0 &&
                               !uses_axis(opener->view, &axis, hslab_command_uses);
        if (layout->cuts[a].dropped)
            array->dropped[array->dropped_count++] = axis;
        else if (!is_unused)
            array->axes[array->rank++] = axis;
    }
    const struct hslab_array_box whole = hslab_array_whole(array);
    if (hslab_array_box_size(&whole, 0, array->rank) > HSLAB_MAX_VOLUME)
        return hslab_fail(err, "%s: has too many cells", opener->name);
    return HSLAB_OK;
}

/* The coordinates that have no axis are kept as dropped axes are, if all the files agree on them.
 */
static void add_scalars(const struct opener *opener, struct hslab_ndarray *array)
{
    const struct hslab_variables *leading = opener->layout.leading;
    for (size_t s = 0; s < leading->scalar_count; s++) {
        const struct hslab_axis *scalar = &leading->scalars[s];
        bool is_shared = HSLAB_INDEX_OF(scalar->name, opener->layout.axes, opener->layout.rank) ==
                         opener->layout.rank;
        for (size_t f = 0; f < opener->layout.file_count; f++) {
            const struct hslab_variables *file = &opener->files[f];
            const size_t own = HSLAB_INDEX_OF(scalar->name, file->scalars, file->scalar_count);
            if (own == file->scalar_count || !hslab_same_coordinates(&file->scalars[own], scalar))
                is_shared = false;
        }
        if (is_shared && array->dropped_count < HSLAB_MAX_RANK)
            array->dropped[array->dropped_count++] = *scalar;
    }
}

static enum hslab_status merge_facts(const struct opener *opener, struct hslab_ndarray *array,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t count = opener->layout.file_count;
    struct hslab_named_facts *operands;
    if (HSLAB_NEW(&local, operands, count, err))
        return HSLAB_FAILED;
    for (size_t f = 0; f < count; f++) {
        operands[f].name = opener->files[f].source->name;
        operands[f].facts = &opener->files[f].facts;
    }
    if (hslab_facts_merge(opener->pool, &array->facts, operands, count, err))
        return HSLAB_FAILED;

    const char *others = opener->layout.leading->others;
    if (!others)
        return HSLAB_OK;
    const struct hslab_inference left_out = {
        .name = HSLAB_LEFT_OUT, .value = others, .option = "fields"};
    return hslab_add_inference(opener->pool, &array->facts, left_out, err);
}

/* A file with one axis is like a table, whose rows would lose their meaning without that axis. */
static void show_only_axis(const struct opener *opener, const struct hslab_ndarray *array)
{
    const struct hslab_array_layout *layout = &opener->layout;
    if (layout->rank != 1 || array->rank != 1 || !array->axes[0].values)
        return;
    if (layout->leading->source->path || hslab_command_has(opener->view, "axis"))
        return;
    struct hslab_table *table = array->table;
    for (size_t c = array->field_count; c < table->column_count; c++)
        if (strcmp(table->columns[c].name, array->axes[0].name) == 0)
            table->columns[c].derived = false;
}

static enum hslab_status open_joined(struct opener *opener, const struct hslab_world *world,
                                     struct hslab_input *input, unsigned kinds,
                                     struct hslab_error *err)
{
    bool in_space;
    struct hslab_ndarray *array;
    if (lay_out(opener, err) || choose_form(opener, kinds, &in_space, err) ||
        HSLAB_NEW(opener->pool, array, 1, err))
        return HSLAB_FAILED;
    array->pool = opener->pool;
    array->name = opener->name;
    hslab_array_use_threads(array, hslab_thread_count(world));

    bool flipped[HSLAB_MAX_RANK] = {0};
    if (in_space && hslab_make_axes_rise(&opener->layout, opener->view, flipped, err))
        return hslab_fail_within(err, "%s", opener->name);
    const bool only_coordinates = !in_space && wants_only_coordinates(opener);
    if (add_axes(opener, array, only_coordinates, err) || merge_facts(opener, array, err))
        return HSLAB_FAILED;
    add_scalars(opener, array);
    if (!only_coordinates &&
        hslab_join_fields(array, &opener->layout, opener->view, !in_space, err))
        return HSLAB_FAILED;

    if (in_space)
        return hslab_array_as_mesh(input->mesh, array, &opener->layout, flipped, opener->view, err);
    input->mesh = NULL;
    input->array = array;
    if (hslab_array_as_table(array, input->table, err))
        return HSLAB_FAILED;
    show_only_axis(opener, array);
    return HSLAB_OK;
}

enum hslab_status hslab_open_arrays(const struct hslab_world *world, struct hslab_input *input,
                                    const struct hslab_format *format, unsigned kinds, bool *opened,
                                    struct hslab_error *err)
{
    const struct hslab_manifest *manifest = &input->manifest;
    struct opener opener = {.pool = input->table->pool, .name = input->table->name};
    if (hslab_survey_arrays(opener.pool, &opener.files, world, manifest, format,
                            kinds & HSLAB_READS_ANY, err))
        return HSLAB_FAILED;
    opener.layout.files = opener.files;
    opener.layout.file_count = manifest->source_count;

    /* The input may be copied, and the array outlive the original. */
    struct hslab_view *view;
    if (hslab_agree(world, HSLAB_NEW(opener.pool, view, 1, err), err))
        return HSLAB_FAILED;
    *view = manifest->view;
    opener.view = view;

    *opened = !is_plain(&opener);
    if (!*opened)
        return HSLAB_OK;
    return hslab_agree(world, open_joined(&opener, world, input, kinds, err), err);
}
