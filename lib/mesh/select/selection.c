#include "mesh/select/selection.h"

#include <stdlib.h>

#include "table/region.h"

#define USUAL_MOST_BLOCKS 1000

enum by { BY_IO, BY_SPATIAL, BY_ALL };

struct selecting {
    struct hslab_mesh *mesh;
    struct hslab_selection *selection;
    enum by by;
    bool by_given, numbered;
    size_t most_blocks;
};

void hslab_selection_clip(const struct hslab_mesh *mesh, size_t level, struct hslab_box *box)
{
    for (size_t s = 0; s < mesh->selection->shape_count; s++)
        hslab_shape_clip(&mesh->selection->shapes[s], mesh, level, box);
}

struct hslab_box hslab_selection_bounds(const struct hslab_mesh *mesh, size_t level)
{
    struct hslab_box all = hslab_mesh_domain(mesh, level);
    hslab_selection_clip(mesh, level, &all);
    if (!mesh->selection->picked && !mesh->partial && hslab_box_volume(&all))
        return all;
    all = (struct hslab_box){.high = {0, mesh->dimensions < 2, mesh->dimensions < 3}};
    for (size_t i = 0; i < mesh->selection->count; i++) {
        struct hslab_block b = mesh->blocks[mesh->selection->blocks[i]];
        hslab_selection_clip(mesh, b.level, &b.box);
        while (b.level != level)
            b.box = b.level < level ? hslab_mesh_finer(mesh, b.level++, &b.box)
                                    : hslab_mesh_coarser(mesh, b.level--, &b.box);
        hslab_selection_clip(mesh, level, &b.box);
        if (hslab_box_volume(&b.box))
            all = hslab_box_volume(&all) ? hslab_box_enclose(&all, &b.box) : b.box;
    }
    return all;
}

bool hslab_mesh_is_narrowed(const struct hslab_mesh *mesh)
{
    return (mesh->selection && (mesh->selection->shape_count || mesh->selection->picked)) ||
           (mesh->table && mesh->table->filter);
}

static int compare_files(const struct hslab_block *a, const struct hslab_block *b)
{
    return a->file == b->file ? 0 : strcmp(a->file, b->file);
}

static int by_place(const void *a, const void *b, void *context)
{
    const struct selecting *s = context;
    const size_t i = *(const size_t *)a, j = *(const size_t *)b;
    const int order = s->by == BY_IO ? compare_files(&s->mesh->blocks[i], &s->mesh->blocks[j]) : 0;
    return order ? order : (i > j) - (i < j);
}

/* Drop the blocks that the selection misses, and number the chunks of the rest from 0. */
static void number_chunks(struct selecting *s)
{
    const struct hslab_mesh *mesh = s->mesh;
    struct hslab_selection *selection = s->selection;
    size_t *blocks = selection->blocks, count = 0;
    for (size_t i = 0; i < selection->count; i++) {
        struct hslab_block block = mesh->blocks[blocks[i]];
        selection->chunk_of[blocks[i]] = HSLAB_NO_CHUNK;
        if (block.level < mesh->level_count)
            hslab_selection_clip(mesh, block.level, &block.box);
        if (block.level < mesh->level_count && hslab_box_volume(&block.box))
            blocks[count++] = blocks[i];
    }
    selection->count = count;
    if (!mesh->tile[0]) /* an array's blocks are in one file, and so always in order */
        qsort_r(blocks, count, sizeof *blocks, by_place, s);
    const size_t most = s->by == BY_SPATIAL ? 1
                        : s->most_blocks    ? s->most_blocks
                        : s->by == BY_IO    ? USUAL_MOST_BLOCKS
                                            : SIZE_MAX;
    for (size_t i = 0, chunk = 0, size = 0; i < count; i++, size++) {
        if (i && (size == most || (s->by == BY_IO && compare_files(&mesh->blocks[blocks[i - 1]],
                                                                   &mesh->blocks[blocks[i]])))) {
            chunk++;
            size = 0;
        }
        selection->chunk_of[blocks[i]] = chunk;
    }
    s->numbered = true;
}

static enum hslab_status pick(struct selecting *s, const char *text, struct hslab_error *err)
{
    struct hslab_selection *selection = s->selection;
    struct hslab_names ends = {0};
    size_t first = 0, end = SIZE_MAX, count = 0;
    if (hslab_names_split(s->mesh->pool, &ends, text, ':', err))
        return HSLAB_FAILED;
    if (ends.count > 2 ||
        ((ends.count == 1 || *ends.items[0]) && !hslab_parse_count(ends.items[0], &first)) ||
        (ends.count == 2 && *ends.items[1] && !hslab_parse_count(ends.items[1], &end)))
        return hslab_misuse(err, "--chunk needs K or A:B, counting from 0, not '%s'", text);
    if (!s->numbered)
        number_chunks(s);
    const size_t *blocks = selection->blocks, had = selection->count;
    if (ends.count == 1 && !had)
        return hslab_fail(err, "has no chunk %zu: nothing is selected", first);
    if (ends.count == 1 &&
        (first < selection->chunk_of[blocks[0]] || first > selection->chunk_of[blocks[had - 1]]))
        return hslab_fail(err, "has no chunk %zu, only %zu to %zu", first,
                          selection->chunk_of[blocks[0]], selection->chunk_of[blocks[had - 1]]);
    end = ends.count == 1 ? first + 1 : end;
    for (size_t i = 0; i < had; i++)
        if (selection->chunk_of[blocks[i]] >= first && selection->chunk_of[blocks[i]] < end)
            selection->blocks[count++] = blocks[i];
        else
            selection->chunk_of[blocks[i]] = HSLAB_NO_CHUNK;
    selection->count = count;
    selection->picked |= count < had;
    return HSLAB_OK;
}

static enum hslab_status limit_levels(struct hslab_mesh *mesh, const char *text,
                                      struct hslab_error *err)
{
    size_t level;
    if (!hslab_parse_count(text, &level))
        return hslab_misuse(err, "--max-level needs a whole number, not '%s'", text);
    return hslab_mesh_limit_levels(mesh, level, err);
}

static enum hslab_status take_step(struct selecting *s, struct hslab_step step,
                                   struct hslab_error *err)
{
    static const char *const shapes[] = {"sphere", "box", "slice", "point", "ray"};
    static const char *const ways[] = {"io", "spatial", "all"};
    struct hslab_selection *selection = s->selection;
    if (!strcmp(step.name, "chunk"))
        return pick(s, step.value, err);
    if (!strcmp(step.name, "by")) {
        s->by = (enum by)HSLAB_INDEX_OF(step.value, ways, HSLAB_LENGTH(ways));
        s->by_given = true;
        if (s->by > BY_ALL)
            return hslab_misuse(err, "--by needs io, spatial or all, not '%s'", step.value);
    } else if (!strcmp(step.name, "max-blocks")) {
        s->by = s->by_given ? s->by : BY_IO;
        if (!hslab_parse_count(step.value, &s->most_blocks) || !s->most_blocks)
            return hslab_misuse(err, "--max-blocks needs a whole number from 1 up, not '%s'",
                                step.value);
    } else if (!strcmp(step.name, "max-level")) {
        if (limit_levels(s->mesh, step.value, err))
            return HSLAB_FAILED;
    } else if (HSLAB_INDEX_OF(step.name, shapes, HSLAB_LENGTH(shapes)) < HSLAB_LENGTH(shapes)) {
        if (HSLAB_GROW(s->mesh->pool, selection->shapes, selection->shape_count, err) ||
            hslab_shape_parse(&selection->shapes[selection->shape_count], s->mesh, step, err))
            return HSLAB_FAILED;
        selection->shape_count++;
    } else {
        return HSLAB_OK;
    }
    s->numbered = false;
    return HSLAB_OK;
}

static enum hslab_status choose_centre(const struct hslab_mesh *mesh, const char *text,
                                       struct hslab_error *err)
{
    struct hslab_selection *selection = mesh->selection;
    for (size_t axis = 0; axis < 3; axis++)
        selection->centre[axis] = mesh->left[axis] / 2 + mesh->right[axis] / 2;
    for (size_t s = 0; s < selection->shape_count; s++) {
        const struct hslab_shape *shape = &selection->shapes[s];
        if (shape->kind == HSLAB_SPHERE)
            memcpy(selection->centre, shape->centre, sizeof shape->centre);
        if (shape->kind == HSLAB_RAY)
            selection->ray = shape;
    }
    return text && hslab_parse_coordinates("--center", text, selection->centre, mesh->dimensions,
                                           false, err);
}

enum hslab_status hslab_mesh_select(struct hslab_mesh *mesh, const struct hslab_view *view,
                                    struct hslab_error *err)
{
    struct selecting s = {mesh, .by = mesh->tile[0] ? BY_SPATIAL : BY_IO};
    enum hslab_status status = HSLAB_OK;
    if (HSLAB_NEW(mesh->pool, s.selection, 1, err) ||
        HSLAB_BULK(mesh->pool, s.selection->blocks, mesh->block_count, err) ||
        HSLAB_BULK(mesh->pool, s.selection->chunk_of, mesh->block_count, err))
        return HSLAB_FAILED;
    mesh->selection = s.selection;
    for (; s.selection->count < mesh->block_count; s.selection->count++)
        s.selection->blocks[s.selection->count] = s.selection->count;
    for (size_t i = 0; !status && i < view->step_count; i++)
        status = take_step(&s, view->steps[i], err);
    if (status || choose_centre(mesh, view->center, err))
        return err->cause == HSLAB_USAGE ? HSLAB_FAILED : hslab_fail_within(err, "%s", mesh->name);
    if (!s.numbered)
        number_chunks(&s);
    return HSLAB_OK;
}
