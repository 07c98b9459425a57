#include "mesh/stencil/surroundings.h"

#include "mesh/ghost/interpolate.h"
#include "mesh/ghost/walls.h"

#define MOST_POINTS 4 /* that a polynomial is put through */
#define NO_BLOCK SIZE_MAX

/* A box of a level that is being loaded. */
struct loading {
    struct hslab_surroundings *surroundings;
    struct hslab_mesh *mesh;
    const struct hslab_field *field;
    size_t level;
    struct hslab_box box;
    size_t block; /* whose box it is, or NO_BLOCK */

    struct hslab_patch coarse; /* bytes, which are 1 in cells that the level does not have */
    struct hslab_box inside;   /* the cells of the patch that are not beyond a wall */

    /* The same field on the level below, which is loaded only if it is needed. */
    struct hslab_pool *pool;
    struct hslab_surroundings *parents;
    struct hslab_box parent_box;
};

static enum hslab_status load(struct hslab_surroundings *surroundings, struct hslab_pool *pool,
                              size_t level, const struct hslab_box *box, size_t block,
                              struct hslab_error *err);

/* The second derivative of a field on faces is the mean of those on a cell's two faces. */
static size_t width_needed(const struct hslab_surroundings *surroundings)
{
    const struct hslab_field *field = &surroundings->filler->mesh->fields[surroundings->field];
    return surroundings->order == HSLAB_SECOND_DERIVATIVE && field->lower_faces != 0 ? 2 : 1;
}

/* Whether the mesh's ghost cells beyond its walls follow a rule that the user chose. */
static bool keeps_stored_walls(const struct hslab_surroundings *surroundings)
{
    const struct hslab_mesh *mesh = surroundings->filler->mesh;
    return mesh->ghost_width > 0 && !mesh->default_walls &&
           surroundings->walls.boundary == HSLAB_NATURAL;
}

static bool uses_stored_ghosts(const struct hslab_surroundings *surroundings)
{
    const struct hslab_mesh *mesh = surroundings->filler->mesh;
    const bool lacks_neighbours = mesh->partial && mesh->ghost_width > 0;
    return keeps_stored_walls(surroundings) ||
           (lacks_neighbours && surroundings->walls.boundary == HSLAB_NATURAL);
}

enum hslab_status hslab_surroundings_check(const struct hslab_surroundings *surroundings,
                                           struct hslab_error *err)
{
    const struct hslab_mesh *mesh = surroundings->filler->mesh;
    if (!uses_stored_ghosts(surroundings))
        return hslab_mesh_need_whole(mesh, "derivatives need", err);
    if (mesh->ghost_width < width_needed(surroundings))
        return hslab_fail(err, "%s: '%s' is on faces, so its Laplacian needs ghost --width 2",
                          mesh->name, mesh->fields[surroundings->field].name);
    return HSLAB_OK;
}

static double *value_at(const struct loading *loading, const int64_t *cell)
{
    return (double *)hslab_patch_at(&loading->surroundings->patch, cell);
}

static bool is_coarse(const struct loading *loading, const int64_t *cell)
{
    return *hslab_patch_at(&loading->coarse, cell) != 0;
}

/* Where a cell's value sits along an axis. On an even axis, the index does as well and is exact. */
static double place_of(const struct loading *loading, size_t axis, int64_t index)
{
    if (!hslab_axis_is_uneven(&loading->mesh->axis[axis]))
        return (double)index;
    return hslab_value_coordinate(loading->mesh, loading->field, loading->level, axis, index);
}

/* Set a cell from the polynomial through the next count cells, which are inward steps apart. */
static void extrapolate(const struct loading *loading, const int64_t *cell, size_t axis,
                        int64_t inward, int64_t count)
{
    double places[MOST_POINTS + 1] = {0};
    HSLAB_ASSUME(count <= MOST_POINTS);
    for (int64_t k = 0; k <= count; k++)
        places[k] = place_of(loading, axis, cell[axis] + k * inward);

    /* Lagrange's formula, on the differences from the nearest value so that a constant is exact. */
    double *value = value_at(loading, cell);
    const int64_t step =
        inward * loading->surroundings->patch.stride[axis] / (int64_t)sizeof *value;
    double sum = value[step];
    for (int64_t k = 2; k <= count; k++) {
        double above = 1;
        double below = 1;
        for (int64_t other = 1; other <= count; other++) {
            if (other == k)
                continue;
            above *= places[0] - places[other];
            below *= places[k] - places[other];
        }
        sum += above / below * (value[k * step] - value[step]);
    }
    *value = sum;
}

/* The second derivative along an axis on the level below, under a cell or as near as was loaded. */
static enum hslab_status parent_curvature(struct loading *loading, const int64_t *cell, size_t axis,
                                          double *curvature, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = loading->mesh;
    if (mesh->partial)
        return hslab_fail(err,
                          "%s: a block is too thin for a Laplacian without the level below; "
                          "select the region in stencil, and not before ghost",
                          mesh->name);
    if (!loading->parents) {
        if (HSLAB_NEW(loading->pool, loading->parents, 1, err))
            return HSLAB_FAILED;
        const struct hslab_surroundings *own = loading->surroundings;
        *loading->parents = (struct hslab_surroundings){
            .filler = own->filler, .field = own->field, .order = own->order, .walls = own->walls};
        loading->parent_box = hslab_mesh_coarser(mesh, loading->level, &loading->box);
        if (load(loading->parents, loading->pool, loading->level - 1, &loading->parent_box,
                 NO_BLOCK, err))
            return HSLAB_FAILED;
    }

    const struct hslab_box *box = &loading->parent_box;
    int64_t parent[3];
    for (size_t a = 0; a < 3; a++) {
        parent[a] = hslab_floor_div(cell[a], hslab_mesh_ratio_along(mesh, loading->level, a));
        parent[a] = parent[a] < box->low[a] ? box->low[a] : parent[a];
        parent[a] = parent[a] >= box->high[a] ? box->high[a] - 1 : parent[a];
    }
    const struct hslab_difference difference = hslab_difference_at(
        mesh, loading->field, loading->level - 1, axis, parent[axis], HSLAB_SECOND_DERIVATIVE);
    const struct hslab_patch *patch = &loading->parents->patch;
    const double *value = (const double *)hslab_patch_at(patch, parent);
    *curvature =
        hslab_apply_difference(difference, value, patch->stride[axis] / (int64_t)sizeof *value);
    return HSLAB_OK;
}

/*
 * A line of fewer than three cells has no second difference of its own. Set a cell so that the next
 * one inward gets that of the level below.
 */
static enum hslab_status borrow_curvature(struct loading *loading, const int64_t *cell, size_t axis,
                                          int64_t inward, struct hslab_error *err)
{
    int64_t next[3] = {cell[0], cell[1], cell[2]};
    next[axis] += inward;
    double curvature;
    if (parent_curvature(loading, next, axis, &curvature, err))
        return HSLAB_FAILED;

    const struct hslab_difference difference = hslab_difference_at(
        loading->mesh, loading->field, loading->level, axis, next[axis], HSLAB_SECOND_DERIVATIVE);
    const double *middle = value_at(loading, next);
    const int64_t step =
        inward * loading->surroundings->patch.stride[axis] / (int64_t)sizeof *middle;
    const double outer_weight = inward > 0 ? difference.below : difference.above;
    const double inner_weight = inward > 0 ? difference.above : difference.below;
    const double rest = curvature - inner_weight * (middle[step] - *middle);
    *value_at(loading, cell) = *middle + rest / outer_weight;
    return HSLAB_OK;
}

/* Replace the value of a coarse cell that lies outside the box along an axis. */
static enum hslab_status replace_cell(struct loading *loading, const int64_t *cell, size_t axis,
                                      struct hslab_error *err)
{
    const struct hslab_box *box = &loading->box;
    const int64_t inward = cell[axis] < box->low[axis] ? 1 : -1;

    /* The good cells reach to the far side of the box, and perhaps one further. */
    int64_t far[3] = {cell[0], cell[1], cell[2]};
    far[axis] = inward > 0 ? box->high[axis] : box->low[axis] - 1;
    int64_t count = (far[axis] - cell[axis]) * inward - 1;
    const bool inside =
        far[axis] >= loading->inside.low[axis] && far[axis] < loading->inside.high[axis];
    if (inside && !is_coarse(loading, far))
        count++;

    const bool second = loading->surroundings->order == HSLAB_SECOND_DERIVATIVE;
    if (second && count < 3)
        return borrow_curvature(loading, cell, axis, inward, err);
    const int64_t most = second ? MOST_POINTS : MOST_POINTS - 1;
    if (count > 1)
        extrapolate(loading, cell, axis, inward, count < most ? count : most);
    return HSLAB_OK;
}

/* Replace the coarse cells in the plane at an index of an axis, as far as the box `done` reaches.
 */
static enum hslab_status replace_plane(struct loading *loading, struct hslab_box done, size_t axis,
                                       int64_t index, struct hslab_error *err)
{
    const size_t *order = loading->mesh->axes;
    done.low[axis] = index;
    done.high[axis] = index + 1;
    int64_t row[3] = {done.low[0], done.low[1], done.low[2]};
    do {
        int64_t cell[3] = {row[0], row[1], row[2]};
        for (; cell[order[2]] < done.high[order[2]]; cell[order[2]]++)
            if (is_coarse(loading, cell) && replace_cell(loading, cell, axis, err))
                return HSLAB_FAILED;
    } while (hslab_next_row(row, &done, order));
    return HSLAB_OK;
}

/* Work outward, axis by axis, so that the edges of the patch follow from its finished faces. */
static enum hslab_status replace_coarse_cells(struct loading *loading, struct hslab_error *err)
{
    const struct hslab_box *box = &loading->box;
    const struct hslab_box *inside = &loading->inside;
    struct hslab_box done = *box;
    for (size_t axis = 0; axis < loading->mesh->dimensions; axis++) {
        for (int64_t index = box->low[axis] - 1; index >= inside->low[axis]; index--)
            if (replace_plane(loading, done, axis, index, err))
                return HSLAB_FAILED;
        for (int64_t index = box->high[axis]; index < inside->high[axis]; index++)
            if (replace_plane(loading, done, axis, index, err))
                return HSLAB_FAILED;
        if (loading->field->lower_faces == 0)
            continue; /* only the differences of fields on faces reach the edges */
        done.low[axis] = inside->low[axis];
        done.high[axis] = inside->high[axis];
    }
    return HSLAB_OK;
}

static enum hslab_status copy_stored(struct loading *loading, size_t field,
                                     const struct hslab_patch *patch, struct hslab_error *err)
{
    struct hslab_patch stored;
    if (hslab_mesh_read(loading->mesh, field, loading->block, &stored, err))
        return HSLAB_FAILED;
    hslab_patch_copy(patch, &stored, &patch->box, loading->mesh->axes);
    return HSLAB_OK;
}

/* A partial mesh records its coarse cells, since it may lack the blocks that would tell. */
static enum hslab_status mark_coarse_cells(struct loading *loading, struct hslab_pool *pool,
                                           struct hslab_error *err)
{
    struct hslab_surroundings *surroundings = loading->surroundings;
    const struct hslab_mesh *mesh = loading->mesh;
    if (hslab_patch_reserve(pool, &loading->coarse, &surroundings->marks, &surroundings->patch.box,
                            mesh->axes, 1, err))
        return HSLAB_FAILED;
    const size_t mask = HSLAB_INDEX_OF(HSLAB_INTERPOLATED_MASK, mesh->fields, mesh->field_count);
    if (mesh->partial && mask < mesh->field_count && mesh->fields[mask].type.size == 1)
        return copy_stored(loading, mask, &loading->coarse, err);
    hslab_mark_coarse_cells(surroundings->filler, loading->level, &loading->coarse);
    return HSLAB_OK;
}

static enum hslab_status fill_values(struct loading *loading, bool stored, struct hslab_error *err)
{
    struct hslab_surroundings *surroundings = loading->surroundings;
    const struct hslab_patch *patch = &surroundings->patch;
    if (stored)
        return copy_stored(loading, surroundings->field, patch, err);
    if (loading->block == NO_BLOCK)
        return hslab_fill_patch(surroundings->filler, surroundings->field, loading->level, patch,
                                err);
    return hslab_fill_block(surroundings->filler, surroundings->field, loading->block, patch->data,
                            err);
}

static enum hslab_status load(struct hslab_surroundings *surroundings, struct hslab_pool *pool,
                              size_t level, const struct hslab_box *box, size_t block,
                              struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_ghost_filler *filler = surroundings->filler;
    struct hslab_mesh *mesh = filler->mesh;
    struct loading loading = {
        .surroundings = surroundings,
        .mesh = mesh,
        .field = &mesh->fields[surroundings->field],
        .level = level,
        .box = *box,
        .block = block,
        .pool = &local,
    };

    /* At a wall, extrapolating makes a first derivative the one-sided difference. */
    filler->params = surroundings->walls;
    filler->params.width = width_needed(surroundings);
    filler->params.interpolation = HSLAB_LINEAR;
    if (filler->params.boundary == HSLAB_NATURAL && surroundings->order == HSLAB_FIRST_DERIVATIVE)
        filler->params.boundary = HSLAB_NATURAL_SLOPE;

    const struct hslab_box grown = hslab_box_grow(box, filler->params.width, mesh->dimensions);
    const bool stored = block != NO_BLOCK && uses_stored_ghosts(surroundings);
    if (hslab_patch_reserve(pool, &surroundings->patch, &surroundings->values, &grown, mesh->axes,
                            sizeof(double), err) ||
        fill_values(&loading, stored, err))
        return HSLAB_FAILED;
    if (level == 0 && !stored)
        return HSLAB_OK;

    const bool keeps_walls = stored && keeps_stored_walls(surroundings);
    const struct hslab_box domain = hslab_mesh_domain(mesh, level);
    loading.inside = keeps_walls ? hslab_box_intersect(&grown, &domain)
                                 : hslab_within_walls(filler, level, &grown);
    if (level > 0 &&
        (mark_coarse_cells(&loading, pool, err) || replace_coarse_cells(&loading, err)))
        return HSLAB_FAILED;
    if (!keeps_walls)
        hslab_fill_beyond_walls(mesh, level, &surroundings->patch, loading.field, loading.inside,
                                &filler->params);
    return HSLAB_OK;
}

enum hslab_status hslab_surroundings_of_block(struct hslab_surroundings *surroundings, size_t block,
                                              struct hslab_error *err)
{
    const struct hslab_block *own = &surroundings->filler->mesh->blocks[block];
    return load(surroundings, surroundings->filler->pool, own->level, &own->box, block, err);
}

enum hslab_status hslab_surroundings_of_box(struct hslab_surroundings *surroundings,
                                            const struct hslab_box *box, struct hslab_error *err)
{
    return load(surroundings, surroundings->filler->pool, 0, box, NO_BLOCK, err);
}
