#include "mesh/select/selection.h"

#include <stdlib.h>

#include "mesh/select/shape_parse.h"
#include "table/region.h"

#define DEFAULT_BLOCKS_PER_IO_CHUNK 1000

/* The values of --by. */
enum chunking {
    BY_IO,      /* blocks of the same file */
    BY_SPATIAL, /* a chunk for each block */
    BY_ALL      /* one chunk */
};

/* The state of applying a view's steps. */
struct selector {
    struct hslab_mesh *mesh;
    struct hslab_selection *selection;
    enum chunking chunking;
    bool chunking_given; /* by --by, and not by default */
    size_t most_blocks;  /* in a chunk, from --max-blocks; 0 if not given */
    bool numbered;       /* whether the chunks reflect all the steps so far */
};

void hslab_selection_clip(const struct hslab_mesh *mesh, size_t level, struct hslab_box *box)
{
    for (size_t s = 0; s < mesh->selection->shape_count; s++)
        hslab_shape_clip(&mesh->selection->shapes[s], mesh, level, box);
}

/* A box around a block's selected part, in cells of any level. */
static struct hslab_box selected_part(const struct hslab_mesh *mesh,
                                      const struct hslab_block *block, size_t level)
{
    struct hslab_box box = block->box;
    hslab_selection_clip(mesh, block->level, &box);
    for (size_t from = block->level; from < level; from++)
        box = hslab_mesh_finer(mesh, from, &box);
    for (size_t from = block->level; from > level; from--)
        box = hslab_mesh_coarser(mesh, from, &box);
    hslab_selection_clip(mesh, level, &box);
    return box;
}

struct hslab_box hslab_selection_bounds(const struct hslab_mesh *mesh, size_t level)
{
    const struct hslab_selection *selection = mesh->selection;
    struct hslab_box bounds = hslab_mesh_domain(mesh, level);
    hslab_selection_clip(mesh, level, &bounds);
    const bool shapes_decide = !selection->picked && !mesh->partial;
    if (shapes_decide && hslab_box_volume(&bounds) > 0)
        return bounds;

    /* Start from an empty box, whose unused axes are [0, 1) as in every box. */
    bounds = (struct hslab_box){0};
    for (size_t axis = mesh->dimensions; axis < 3; axis++)
        bounds.high[axis] = 1;

    for (size_t i = 0; i < selection->count; i++) {
        const struct hslab_box part =
            selected_part(mesh, &mesh->blocks[selection->blocks[i]], level);
        if (hslab_box_volume(&part) == 0)
            continue;
        bounds = hslab_box_volume(&bounds) == 0 ? part : hslab_box_enclose(&bounds, &part);
    }
    return bounds;
}

/* Move one axis of a box to a span that runs through a periodic wall, if that makes it shorter. */
static void unwrap(struct hslab_box *box, const struct hslab_box *span, int64_t period, size_t axis)
{
    const int64_t length = span->high[axis] - span->low[axis];
    const int64_t start = span->low[axis] - hslab_floor_div(span->low[axis], period) * period;
    if (start + length > period && length < box->high[axis] - box->low[axis]) {
        box->low[axis] = span->low[axis];
        box->high[axis] = span->high[axis];
    }
}

/* Shrink a box of a level to the selection that a partial mesh was saved from, if that is known. */
static void trim_to_saved(struct hslab_box *box, const struct hslab_mesh *mesh, size_t level)
{
    struct hslab_box saved = mesh->selected_box;
    if (hslab_box_volume(&saved) == 0)
        return;
    for (size_t from = 0; from < level; from++)
        saved = hslab_mesh_finer(mesh, from, &saved);

    const struct hslab_box common = hslab_box_intersect(box, &saved);
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const int64_t cells = mesh->levels[level].cells[axis];
        if (saved.low[axis] >= 0 && saved.high[axis] <= cells) {
            box->low[axis] = common.low[axis];
            box->high[axis] = common.high[axis];
        } else if (mesh->periodic[axis]) {
            unwrap(box, &saved, cells, axis);
        }
    }
}

struct hslab_box hslab_selection_unwrapped_bounds(const struct hslab_mesh *mesh, size_t level)
{
    const struct hslab_selection *selection = mesh->selection;
    struct hslab_box bounds = hslab_selection_bounds(mesh, level);
    if (selection->ray || selection->picked || hslab_box_volume(&bounds) == 0)
        return bounds; /* rays and chunks have no periodic images */

    trim_to_saved(&bounds, mesh, level);
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (!mesh->periodic[axis])
            continue;
        for (size_t s = 0; s < selection->shape_count; s++)
            unwrap(&bounds, &selection->shapes[s].spans[level], mesh->levels[level].cells[axis],
                   axis);
    }
    hslab_selection_clip(mesh, level, &bounds);
    return bounds;
}

struct hslab_box hslab_selection_root_bounds(const struct hslab_mesh *mesh)
{
    struct hslab_box all = {0};
    for (size_t level = 0; level < mesh->level_count; level++) {
        struct hslab_box box = hslab_selection_unwrapped_bounds(mesh, level);
        if (hslab_box_volume(&box) == 0)
            continue;
        for (size_t from = level; from > 0; from--)
            box = hslab_mesh_coarser(mesh, from, &box);
        all = hslab_box_volume(&all) == 0 ? box : hslab_box_enclose(&all, &box);
    }
    return all;
}

bool hslab_mesh_is_narrowed(const struct hslab_mesh *mesh)
{
    const struct hslab_selection *selection = mesh->selection;
    if (selection && (selection->shape_count > 0 || selection->picked))
        return true;
    return mesh->table && mesh->table->filter;
}

/* Whether a block is within --max-level, and the shapes may have some of its cells. */
static bool is_touched(const struct hslab_mesh *mesh, const struct hslab_block *block)
{
    if (block->level >= mesh->level_count)
        return false;
    struct hslab_box box = block->box;
    hslab_selection_clip(mesh, block->level, &box);
    return hslab_box_volume(&box) > 0;
}

static void drop_untouched_blocks(const struct hslab_mesh *mesh, struct hslab_selection *selection)
{
    size_t kept = 0;
    for (size_t i = 0; i < selection->count; i++) {
        const size_t block = selection->blocks[i];
        if (is_touched(mesh, &mesh->blocks[block]))
            selection->blocks[kept++] = block;
        else
            selection->chunk_of[block] = HSLAB_NO_CHUNK;
    }
    selection->count = kept;
}

/* Compare the files of two blocks as strcmp() does, if files matter to the chunks; else give 0. */
static int compare_files(const struct selector *selector, size_t a, size_t b)
{
    if (selector->chunking != BY_IO)
        return 0;
    const char *a_file = selector->mesh->blocks[a].file;
    const char *b_file = selector->mesh->blocks[b].file;
    return a_file == b_file ? 0 : strcmp(a_file, b_file);
}

/* For qsort_r(): order blocks by file, and then by number. */
static int compare_blocks(const void *a, const void *b, void *selector)
{
    const size_t first = *(const size_t *)a;
    const size_t second = *(const size_t *)b;
    const int order = compare_files(selector, first, second);
    if (order != 0 || first == second)
        return order;
    return first < second ? -1 : 1;
}

static size_t most_blocks_per_chunk(const struct selector *selector)
{
    if (selector->chunking == BY_SPATIAL)
        return 1;
    if (selector->most_blocks > 0)
        return selector->most_blocks;
    return selector->chunking == BY_IO ? DEFAULT_BLOCKS_PER_IO_CHUNK : SIZE_MAX;
}

/* Drop the blocks that the steps so far leave out, and group the rest into chunks from 0 up. */
static void number_chunks(struct selector *selector)
{
    struct hslab_selection *selection = selector->selection;
    size_t *blocks = selection->blocks;
    drop_untouched_blocks(selector->mesh, selection);

    const bool is_array = selector->mesh->tile[0] != 0;
    if (!is_array) /* an array's blocks are in one file, and so always in order */
        qsort_r(blocks, selection->count, sizeof *blocks, compare_blocks, selector);

    const size_t most = most_blocks_per_chunk(selector);
    size_t chunk = 0;
    size_t size = 0; /* blocks in the chunk so far */
    for (size_t i = 0; i < selection->count; i++) {
        const bool new_file = i > 0 && compare_files(selector, blocks[i - 1], blocks[i]) != 0;
        if (size == most || new_file) {
            chunk++;
            size = 0;
        }
        selection->chunk_of[blocks[i]] = chunk;
        size++;
    }
    selector->numbered = true;
}

/* Parse the A and B of A:B, either of which may be left out. Returns whether they are valid. */
static bool parse_range(const char *begin, const char *end, struct hslab_range *range)
{
    *range = (struct hslab_range){.begin = 0, .end = SIZE_MAX};
    if (begin[0] != '\0' && !hslab_parse_count(begin, &range->begin))
        return false;
    return end[0] == '\0' || hslab_parse_count(end, &range->end);
}

static enum hslab_status need_chunk(const struct hslab_selection *selection, size_t chunk,
                                    struct hslab_error *err)
{
    if (selection->count == 0)
        return hslab_fail(err, "has no chunk %zu: nothing is selected", chunk);
    const size_t first = selection->chunk_of[selection->blocks[0]];
    const size_t last = selection->chunk_of[selection->blocks[selection->count - 1]];
    if (chunk < first || chunk > last)
        return hslab_fail(err, "has no chunk %zu, only %zu to %zu", chunk, first, last);
    return HSLAB_OK;
}

/* Drop the blocks of all other chunks. Those that stay keep their numbers. */
static void keep_chunks(struct hslab_selection *selection, struct hslab_range chunks)
{
    size_t kept = 0;
    for (size_t i = 0; i < selection->count; i++) {
        const size_t block = selection->blocks[i];
        const size_t chunk = selection->chunk_of[block];
        if (chunk >= chunks.begin && chunk < chunks.end)
            selection->blocks[kept++] = block;
        else
            selection->chunk_of[block] = HSLAB_NO_CHUNK;
    }
    if (kept < selection->count)
        selection->picked = true;
    selection->count = kept;
}

/* Apply --chunk K, where chunk K must exist, or --chunk A:B, which may be empty. */
static enum hslab_status pick_chunks(struct selector *selector, const char *text,
                                     struct hslab_error *err)
{
    struct hslab_names parts = {0};
    if (hslab_names_split(selector->mesh->pool, &parts, text, ':', err))
        return HSLAB_FAILED;

    struct hslab_range chunks = {0};
    bool valid = false;
    if (parts.count == 1)
        valid = hslab_parse_count(parts.items[0], &chunks.begin);
    else if (parts.count == 2)
        valid = parse_range(parts.items[0], parts.items[1], &chunks);
    if (!valid)
        return hslab_misuse(err, "--chunk needs K or A:B, counting from 0, not '%s'", text);

    if (!selector->numbered)
        number_chunks(selector);
    if (parts.count == 1) {
        if (need_chunk(selector->selection, chunks.begin, err))
            return HSLAB_FAILED;
        chunks.end = chunks.begin + 1;
    }
    keep_chunks(selector->selection, chunks);
    return HSLAB_OK;
}

/* Apply --by. */
static enum hslab_status set_chunking(struct selector *selector, const char *text,
                                      struct hslab_error *err)
{
    static const char *const names[] = {[BY_IO] = "io", [BY_SPATIAL] = "spatial", [BY_ALL] = "all"};
    const size_t index = HSLAB_INDEX_OF(text, names, HSLAB_LENGTH(names));
    if (index == HSLAB_LENGTH(names))
        return hslab_misuse(err, "--by needs io, spatial or all, not '%s'", text);
    selector->chunking = (enum chunking)index;
    selector->chunking_given = true;
    selector->numbered = false;
    return HSLAB_OK;
}

/* Apply --max-blocks. */
static enum hslab_status limit_chunk_size(struct selector *selector, const char *text,
                                          struct hslab_error *err)
{
    if (!hslab_parse_count(text, &selector->most_blocks) || selector->most_blocks == 0)
        return hslab_misuse(err, "--max-blocks needs a whole number from 1 up, not '%s'", text);
    if (!selector->chunking_given)
        selector->chunking = BY_IO; /* an array's default would ignore the limit */
    selector->numbered = false;
    return HSLAB_OK;
}

/* Apply --max-level. */
static enum hslab_status limit_levels(struct selector *selector, const char *text,
                                      struct hslab_error *err)
{
    size_t level;
    if (!hslab_parse_count(text, &level))
        return hslab_misuse(err, "--max-level needs a whole number, not '%s'", text);
    selector->numbered = false;
    return hslab_mesh_limit_levels(selector->mesh, level, err);
}

static enum hslab_status add_shape(struct selector *selector, struct hslab_step step,
                                   struct hslab_error *err)
{
    struct hslab_selection *selection = selector->selection;
    if (HSLAB_GROW(selector->mesh->pool, selection->shapes, selection->shape_count, err) ||
        hslab_shape_parse(&selection->shapes[selection->shape_count], selector->mesh, step, err))
        return HSLAB_FAILED;
    selection->shape_count++;
    selector->numbered = false;
    return HSLAB_OK;
}

static enum hslab_status apply_step(struct selector *selector, struct hslab_step step,
                                    struct hslab_error *err)
{
    if (strcmp(step.name, "chunk") == 0)
        return pick_chunks(selector, step.value, err);
    if (strcmp(step.name, "by") == 0)
        return set_chunking(selector, step.value, err);
    if (strcmp(step.name, "max-blocks") == 0)
        return limit_chunk_size(selector, step.value, err);
    if (strcmp(step.name, "max-level") == 0)
        return limit_levels(selector, step.value, err);
    const bool is_array = selector->mesh->tile[0] != 0;
    if (is_array && strcmp(step.name, "sel") == 0)
        return HSLAB_OK; /* the reader has cut the array */
    if (hslab_is_shape_name(step.name))
        return add_shape(selector, step, err);
    return HSLAB_OK; /* the step is for the reader, or for the mesh's table */
}

/* The centre is that of --center, or else of the last sphere, or else of the domain, at r = 0. */
static enum hslab_status choose_centre(const struct hslab_mesh *mesh, const char *text,
                                       struct hslab_error *err)
{
    struct hslab_selection *selection = mesh->selection;
    for (size_t axis = 0; axis < 3; axis++)
        selection->centre[axis] = mesh->left[axis] / 2 + mesh->right[axis] / 2;
    if (mesh->geometry != HSLAB_CARTESIAN)
        selection->centre[0] = 0;
    for (size_t s = 0; s < selection->shape_count; s++)
        if (selection->shapes[s].kind == HSLAB_SPHERE)
            memcpy(selection->centre, selection->shapes[s].centre, sizeof selection->centre);

    if (!text)
        return HSLAB_OK;
    if (hslab_parse_coordinates("--center", text, selection->centre, mesh->dimensions, false, err))
        return HSLAB_FAILED;
    const char *fault = hslab_distance_fault(mesh, selection->centre);
    if (fault)
        return hslab_fail(err, "--center %s %s", text, fault);
    return HSLAB_OK;
}

/* Narrow mesh->selection, which starts with every block. */
static enum hslab_status apply_view(struct hslab_mesh *mesh, const struct hslab_view *view,
                                    struct hslab_error *err)
{
    struct hslab_selection *selection = mesh->selection;
    const bool is_array = mesh->tile[0] != 0;
    struct selector selector = {
        .mesh = mesh,
        .selection = selection,
        .chunking = is_array ? BY_SPATIAL : BY_IO,
    };
    for (size_t i = 0; i < view->step_count; i++)
        if (apply_step(&selector, view->steps[i], err))
            return HSLAB_FAILED;
    if (!selector.numbered)
        number_chunks(&selector);

    for (size_t s = 0; s < selection->shape_count; s++)
        if (selection->shapes[s].kind == HSLAB_RAY)
            selection->ray = &selection->shapes[s];
    return choose_centre(mesh, view->center, err);
}

enum hslab_status hslab_mesh_select(struct hslab_mesh *mesh, const struct hslab_view *view,
                                    struct hslab_error *err)
{
    struct hslab_selection *selection;
    if (HSLAB_NEW(mesh->pool, selection, 1, err) ||
        HSLAB_BULK(mesh->pool, selection->blocks, mesh->block_count, err) ||
        HSLAB_BULK(mesh->pool, selection->chunk_of, mesh->block_count, err))
        return HSLAB_FAILED;
    for (size_t block = 0; block < mesh->block_count; block++)
        selection->blocks[block] = block;
    selection->count = mesh->block_count;
    mesh->selection = selection;

    if (apply_view(mesh, view, err)) {
        if (err->cause != HSLAB_USAGE) /* a malformed option is wrong for any mesh */
            hslab_error_prefix(err, "%s", mesh->name);
        return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
