#include "format/join/fields.h"

#include <stdlib.h>

#include "array/dates.h"
#include "format/join/naming.h"
#include "table/schema/merge_column.h"

#define MOST_PIECES ((size_t)1 << 20)

/* A variable, in one of the files. */
struct use {
    size_t file;
    const struct hslab_variable *variable;
};

/* The variables that have one name. */
struct group {
    const char *name;
    struct use *uses;
    size_t count;
};

struct joiner {
    struct hslab_pool *local;
    struct hslab_ndarray *array;
    const struct hslab_array_layout *layout;
    const struct hslab_view *view;
    struct hslab_field_pieces *pieces; /* by field */
};

/*
 * Find what a selection takes from a run: the cut of the file's indices, and the place of the first
 * among the selected ones. The cut may be empty.
 */
static struct hslab_cut cut_run(const struct hslab_cut *selection,
                                const struct hslab_aligned_run *run, size_t *start)
{
    /* These are distances from the first selected place, in the selection's direction. */
    const int64_t first = (int64_t)selection->first;
    const int64_t low = (int64_t)run->place;
    const int64_t high = low + (int64_t)run->count - 1;
    const int64_t near = selection->step > 0 ? low - first : first - high;
    const int64_t far = near + (int64_t)run->count - 1;

    const size_t step = (size_t)labs(selection->step);
    *start = near > 0 ? hslab_ceil_div((size_t)near, step) : 0;
    const size_t end = far < 0 ? 0 : hslab_min((size_t)far / step + 1, selection->count);
    if (*start >= end)
        return (struct hslab_cut){0};

    const int64_t along = (int64_t)hslab_cut_index(selection, *start) - low;
    return (struct hslab_cut){.first = (size_t)((int64_t)run->stored + along * run->step),
                              .count = end - *start,
                              .step = end - *start > 1 ? selection->step * run->step : 1,
                              .dropped = selection->dropped};
}

/* Add the pieces that a variable has from a stored axis on. The earlier axes are set in *piece. */
static enum hslab_status add_pieces(const struct joiner *joiner, struct hslab_field_pieces *pieces,
                                    struct use use, struct hslab_field_piece *piece, size_t own,
                                    struct hslab_error *err)
{
    const struct hslab_array_layout *layout = joiner->layout;
    if (own == use.variable->rank) {
        if (pieces->count == MOST_PIECES)
            return hslab_fail(err, "%s: its coordinates are too far out of order to align",
                              piece->file->source->name);
        if (HSLAB_GROW(joiner->array->pool, pieces->items, pieces->count, err))
            return HSLAB_FAILED;
        pieces->items[pieces->count++] = *piece;
        return HSLAB_OK;
    }

    const char *name = piece->file->dimensions[use.variable->dimensions[own]].name;
    const size_t whole_axis = HSLAB_INDEX_OF(name, layout->axes, layout->rank);
    const size_t axis = HSLAB_INDEX_OF(name, joiner->array->axes, joiner->array->rank);
    const struct hslab_aligned_runs *runs = &layout->axes[whole_axis].runs[use.file];
    for (size_t r = 0; r < runs->count; r++) {
        size_t start;
        piece->cuts[own] = cut_run(&layout->cuts[whole_axis], &runs->items[r], &start);
        if (piece->cuts[own].count == 0)
            continue;
        if (!piece->cuts[own].dropped) {
            piece->axes[own] = (uint8_t)axis;
            piece->box.start[axis] = start;
            piece->box.count[axis] = piece->cuts[own].count;
        }
        if (add_pieces(joiner, pieces, use, piece, own + 1, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The axis along which pieces are best told apart: the one of which the first has the least. */
static size_t sweep_axis(const struct hslab_ndarray *array, const struct hslab_field_piece *first)
{
    size_t best = 0;
    for (size_t axis = 1; axis < array->rank; axis++)
        if (array->axes[axis].count / first->box.count[axis] >
            array->axes[best].count / first->box.count[best])
            best = axis;
    return best;
}

/* For qsort_r(): by their start along an axis, then by box, then in the order of the operands. */
static int compare_pieces(const void *a, const void *b, void *axis)
{
    const struct hslab_field_piece *first = a;
    const struct hslab_field_piece *second = b;
    const size_t first_start = first->box.start[*(size_t *)axis];
    const size_t second_start = second->box.start[*(size_t *)axis];
    if (first_start != second_start)
        return first_start < second_start ? -1 : 1;
    const int order = memcmp(&first->box, &second->box, sizeof first->box);
    if (order != 0 || first->file == second->file)
        return order;
    return first->file < second->file ? -1 : 1;
}

/* Move the sorted pieces that repeat the box of the one before to the list of copies. */
static enum hslab_status set_copies_apart(struct hslab_pool *pool,
                                          struct hslab_field_pieces *pieces,
                                          struct hslab_error *err)
{
    size_t kept = 1;
    for (size_t p = 1; p < pieces->count; p++) {
        const struct hslab_field_piece piece = pieces->items[p];
        if (memcmp(&piece.box, &pieces->items[kept - 1].box, sizeof piece.box) != 0) {
            pieces->items[kept++] = piece;
            continue;
        }
        if (HSLAB_GROW(pool, pieces->copies, pieces->copy_count, err))
            return HSLAB_FAILED;
        pieces->copies[pieces->copy_count++] = piece;
    }
    pieces->count = kept;
    return HSLAB_OK;
}

/* Say where two pieces overlap, by the first axis along which one of them is only a part. */
static enum hslab_status describe_overlap(struct hslab_ndarray *array, struct hslab_column *field,
                                          const struct hslab_field_piece *a,
                                          const struct hslab_field_piece *b,
                                          const struct hslab_array_box *common,
                                          struct hslab_error *err)
{
    const char *place = "the same coordinates";
    for (size_t axis = array->rank; axis-- > 0;) {
        if (common->count[axis] == array->axes[axis].count)
            continue;
        const char *text =
            hslab_coordinate_text(array->pool, &array->axes[axis], common->start[axis], err);
        if (!text || HSLAB_FORMAT(array->pool, place, err, "%s=%s", array->axes[axis].name, text))
            return HSLAB_FAILED;
    }
    return HSLAB_FORMAT(array->pool, field->conflict, err,
                        "%s and %s overlap: both have '%s' at %s", a->file->source->name,
                        b->file->source->name, field->name, place);
}

/* Give a field a conflict if two of its pieces, which are sorted along an axis, overlap. */
static enum hslab_status find_overlap(struct hslab_ndarray *array, struct hslab_column *field,
                                      const struct hslab_field_pieces *pieces, size_t axis,
                                      struct hslab_error *err)
{
    for (size_t p = 0; p < pieces->count; p++) {
        const struct hslab_field_piece *piece = &pieces->items[p];
        const size_t end = piece->box.start[axis] + hslab_max(piece->box.count[axis], 1);
        for (size_t q = p + 1; q < pieces->count && pieces->items[q].box.start[axis] < end; q++) {
            struct hslab_array_box common = {0};
            if (hslab_array_boxes_meet(&common, &piece->box, &pieces->items[q].box, array->rank))
                return describe_overlap(array, field, piece, &pieces->items[q], &common, err);
        }
    }
    return HSLAB_OK;
}

/* Give a conflict to a field that leaves cells uncovered. */
static enum hslab_status describe_gap(const struct joiner *joiner, struct hslab_column *field,
                                      const struct group *group, struct hslab_error *err)
{
    /* Blame an axis along which the field's first file has only a part, and a file that differs. */
    const struct hslab_array_layout *layout = joiner->layout;
    const struct hslab_variables *own = &layout->files[group->uses[0].file];
    const char *axis_name = "";
    const struct hslab_variables *other = own;
    for (size_t axis = 0; axis < layout->rank; axis++) {
        const struct hslab_alignment *alignment = &layout->axes[axis];
        const struct hslab_aligned_runs *runs = &alignment->runs[group->uses[0].file];
        for (size_t f = 0; f < layout->file_count && alignment->joins && runs->count > 0; f++) {
            const struct hslab_aligned_runs *others = &alignment->runs[f];
            const bool differs =
                others->count != runs->count ||
                memcmp(others->items, runs->items, runs->count * sizeof *runs->items) != 0;
            if (others->count > 0 && differs) {
                axis_name = alignment->axis.name;
                other = &layout->files[f];
            }
        }
    }
    return HSLAB_FORMAT(
        joiner->array->pool, field->conflict, err,
        "%s and %s differ in their coordinates of '%s', and no file has '%s' at some "
        "of them; select what they share with --sel",
        own->source->name, other->source->name, axis_name, field->name);
}

/* Whether files may repeat a variable, as they do a mask: it lacks an axis, and any that joins. */
static bool may_repeat(const struct hslab_array_layout *layout, struct use use)
{
    for (size_t axis = 0; axis < layout->rank; axis++) {
        const char *name = layout->axes[axis].axis.name;
        const size_t own = hslab_variable_axis(&layout->files[use.file], use.variable, name);
        if (layout->axes[axis].joins && own < use.variable->rank)
            return false;
    }
    return use.variable->rank < layout->rank;
}

/* Find the pieces of a field, and give it a conflict unless they cover the array once. */
static enum hslab_status place_field(const struct joiner *joiner, struct hslab_column *field,
                                     struct hslab_field_pieces *pieces, const struct group *group,
                                     struct hslab_error *err)
{
    struct hslab_ndarray *array = joiner->array;
    const struct hslab_array_box whole = hslab_array_whole(array);
    size_t uncovered = hslab_array_box_size(&whole, 0, array->rank);
    if (uncovered == 0)
        return HSLAB_OK;
    for (size_t u = 0; u < group->count; u++) {
        const struct use use = group->uses[u];
        struct hslab_field_piece piece = {
            .box = whole, .file = &joiner->layout->files[use.file], .variable = use.variable};
        if (add_pieces(joiner, pieces, use, &piece, 0, err))
            return HSLAB_FAILED;
    }
    if (pieces->count == 0)
        return describe_gap(joiner, field, group, err);

    size_t axis = sweep_axis(array, &pieces->items[0]);
    qsort_r(pieces->items, pieces->count, sizeof *pieces->items, compare_pieces, &axis);
    if (may_repeat(joiner->layout, group->uses[0]) && set_copies_apart(array->pool, pieces, err))
        return HSLAB_FAILED;
    if (find_overlap(array, field, pieces, axis, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < pieces->count; p++)
        uncovered -= hslab_array_box_size(&pieces->items[p].box, 0, array->rank);
    if (field->conflict || uncovered == 0)
        return HSLAB_OK;
    return describe_gap(joiner, field, group, err);
}

static enum hslab_status append_field(struct joiner *joiner, struct hslab_column field,
                                      struct hslab_field_pieces pieces, struct hslab_error *err)
{
    struct hslab_ndarray *array = joiner->array;
    if (HSLAB_GROW(joiner->local, joiner->pieces, array->field_count, err))
        return HSLAB_FAILED;
    joiner->pieces[array->field_count] = pieces;
    return hslab_array_add_field(array, field, err);
}

static enum hslab_status add_field(struct joiner *joiner, const struct group *group,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_part_column *parts;
    if (HSLAB_NEW(&local, parts, group->count, err))
        return HSLAB_FAILED;
    for (size_t u = 0; u < group->count; u++) {
        parts[u].part = joiner->layout->files[group->uses[u].file].source->name;
        parts[u].column = &group->uses[u].variable->column;
    }
    struct hslab_column field;
    struct hslab_field_pieces pieces = {0};
    if (hslab_merge_column(joiner->array->pool, &field, parts, group->count, false, err))
        return HSLAB_FAILED;
    field.name = group->name;
    if (!field.conflict && place_field(joiner, &field, &pieces, group, err))
        return HSLAB_FAILED;
    return append_field(joiner, field, pieces, err);
}

/* Files with the same variable at the same coordinates, as two runs of a model, give a field each.
 */
static enum hslab_status add_field_of_each(struct joiner *joiner, const struct group *group,
                                           struct hslab_error *err)
{
    struct hslab_ndarray *array = joiner->array;
    const struct hslab_variables *files = joiner->layout->files;
    for (size_t u = 0; u < group->count; u++) {
        struct group own = {.uses = &group->uses[u], .count = 1};
        const char *file = hslab_base_name(files[group->uses[u].file].source->name);
        if (HSLAB_FORMAT(array->pool, own.name, err, "%s:%s", file, group->name))
            return HSLAB_FAILED;
        if (HSLAB_INDEX_OF(own.name, array->fields, array->field_count) < array->field_count)
            return hslab_fail(err, "%s: two operands give the field '%s'", array->name, own.name);
        if (add_field(joiner, &own, err))
            return HSLAB_FAILED;
    }

    struct hslab_column plain = hslab_column(group->name, HSLAB_F64, 1);
    plain.derived = true;
    if (HSLAB_FORMAT(array->pool, plain.conflict, err,
                     "%s and %s both have '%s' at the same coordinates; name one as in `%s`",
                     files[group->uses[0].file].source->name,
                     files[group->uses[1].file].source->name, group->name,
                     array->fields[array->field_count - 1].name))
        return HSLAB_FAILED;
    return append_field(joiner, plain, (struct hslab_field_pieces){0}, err);
}

/* Whether repeating a variable along the axes that it lacks would falsify a total. */
static enum hslab_status would_overcount(const struct joiner *joiner,
                                         const struct hslab_variable *variable, bool *overcounts,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_array_layout *layout = joiner->layout;
    struct hslab_names larger = {0};
    for (size_t f = 0; f < layout->file_count; f++) {
        for (size_t v = 0; v < layout->files[f].count; v++) {
            const struct hslab_variable *other = &layout->files[f].items[v];
            const char *name = other->column.name;
            const bool is_listed = HSLAB_INDEX_OF(name, larger.items, larger.count) < larger.count;
            if (!other->named || other->rank < layout->rank || is_listed)
                continue;
            if (hslab_names_add(&local, &larger, name, err))
                return HSLAB_FAILED;
        }
    }
    return hslab_command_overcounts(&local, joiner->view, variable->column.name, &larger,
                                    overcounts, err);
}

/* Fail unless a variable has only axes of the array, and can be repeated along those it lacks. */
static enum hslab_status check_axes(const struct joiner *joiner, struct use use,
                                    struct hslab_error *err)
{
    const struct hslab_array_layout *layout = joiner->layout;
    const struct hslab_variables *file = &layout->files[use.file];
    const struct hslab_variable *leader = &layout->leading->items[layout->leading->leader];
    const char *name = use.variable->column.name;
    const bool fits = hslab_has_dimensions_of(layout->leading, leader, file, use.variable);
    bool is_repeated = false;
    for (size_t axis = 0; axis < layout->rank; axis++) {
        const size_t own = hslab_variable_axis(file, use.variable, layout->axes[axis].axis.name);
        is_repeated |= own == use.variable->rank && layout->cuts[axis].count != 1;
    }
    bool total = false;
    if (fits && is_repeated && would_overcount(joiner, use.variable, &total, err))
        return HSLAB_FAILED;
    if (fits && (!is_repeated || (use.variable->named && !total)))
        return HSLAB_OK;

    struct hslab_axis own[HSLAB_MAX_RANK], others[HSLAB_MAX_RANK];
    hslab_variable_axes(file, use.variable, own);
    hslab_variable_axes(layout->leading, leader, others);
    const char *own_names = hslab_axis_names(joiner->local, own, use.variable->rank, err);
    const char *other_names = hslab_axis_names(joiner->local, others, leader->rank, err);
    if (!own_names || !other_names)
        return HSLAB_FAILED;
    return hslab_fail(err, "%s: '%s' has the axes (%s), and '%s' has (%s); %s", file->source->name,
                      name, own_names, leader->column.name, other_names,
                      total ? "its values would count many times, so ask for it alone"
                            : "read them one at a time");
}

static enum hslab_status group_by_name(const struct joiner *joiner, struct group **groups,
                                       size_t *count, struct hslab_error *err)
{
    const struct hslab_array_layout *layout = joiner->layout;
    struct hslab_name_index names = {0};
    for (size_t f = 0; f < layout->file_count; f++) {
        for (size_t v = 0; v < layout->files[f].count; v++) {
            const struct use use = {.file = f, .variable = &layout->files[f].items[v]};
            const char *name = use.variable->column.name;
            if (check_axes(joiner, use, err))
                return HSLAB_FAILED;
            size_t g = hslab_name_index_find(&names, name);
            if (g == HSLAB_NO_NAME) {
                if (hslab_name_index_add(joiner->local, &names, name, err) ||
                    HSLAB_GROW(joiner->local, *groups, *count, err))
                    return HSLAB_FAILED;
                g = (*count)++;
            }
            HSLAB_ASSUME(*groups);
            struct group *group = &(*groups)[g];
            if (HSLAB_GROW(joiner->local, group->uses, group->count, err))
                return HSLAB_FAILED;
            group->name = name;
            group->uses[group->count++] = use;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_join_fields(struct hslab_ndarray *array,
                                    const struct hslab_array_layout *layout,
                                    const struct hslab_view *view, bool decodes_once,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct joiner joiner = {.local = &local, .array = array, .layout = layout, .view = view};
    struct group *groups = NULL;
    size_t count = 0;
    if (group_by_name(&joiner, &groups, &count, err))
        return HSLAB_FAILED;

    bool joins = false;
    for (size_t axis = 0; axis < layout->rank; axis++)
        joins |= layout->axes[axis].joins;
    const char *leader = layout->leading->items[layout->leading->leader].column.name;
    size_t lead = 0;
    for (size_t g = 0; g < count; g++) {
        const struct group *group = &groups[g];
        if (strcmp(group->name, leader) == 0)
            lead = array->field_count;
        const bool is_one_field = group->count == 1 || joins || may_repeat(layout, group->uses[0]);
        if (is_one_field ? add_field(&joiner, group, err) : add_field_of_each(&joiner, group, err))
            return HSLAB_FAILED;
    }
    return hslab_array_use_pieces(array, joiner.pieces, lead, view, decodes_once, err);
}
