#include "plot/plane.h"

#include "mesh/geometry.h"
#include "mesh/project/project.h"

#define MOST_PIXELS ((size_t)2048) /* along a side; more cells are averaged */
#define BENT_PIXELS 1200.0         /* along the longer side of a bent image */

static struct hslab_panel_axis *axis_of(struct hslab_panel *panel, size_t side)
{
    return side == 0 ? &panel->x : &panel->y;
}

/* Give a box, on each coarser level, all the cells that overlap those it has on the finest. */
static void widen_box(struct hslab_shape *shape, const struct hslab_mesh *mesh)
{
    const size_t finest = mesh->level_count - 1;
    if (hslab_box_volume(&shape->spans[finest]) == 0)
        return;
    for (size_t level = finest; level > 0; level--)
        shape->spans[level - 1] = hslab_mesh_coarser(mesh, level, &shape->spans[level]);
}

/*
 * A box selects the cells whose centres it holds, which would leave a blank rim where coarse cells
 * only overlap it. So add those cells, and their blocks, to the mesh's selection.
 */
static enum hslab_status widen_selection(struct hslab_mesh *mesh, struct hslab_error *err)
{
    struct hslab_selection *selection = mesh->selection;
    for (size_t s = 0; s < selection->shape_count; s++) {
        if (selection->shapes[s].kind == HSLAB_BOX)
            widen_box(&selection->shapes[s], mesh);
    }
    if (selection->picked)
        return HSLAB_OK; /* the user has chosen the blocks */

    if (HSLAB_BULK(mesh->pool, selection->blocks, mesh->block_count, err))
        return HSLAB_FAILED;
    selection->count = 0;
    for (size_t b = 0; b < mesh->block_count; b++) {
        struct hslab_block block = mesh->blocks[b];
        if (block.level >= mesh->level_count)
            continue;
        hslab_selection_clip(mesh, block.level, &block.box);
        if (hslab_box_volume(&block.box) > 0)
            selection->blocks[selection->count++] = b;
    }
    return HSLAB_OK;
}

/* Even cells of the finest level get a pixel each, if they are not too many. */
static size_t pixels_along(const struct hslab_mesh *mesh, size_t axis)
{
    if (hslab_axis_is_uneven(&mesh->axis[axis]))
        return MOST_PIXELS;
    const struct hslab_box box = hslab_selection_unwrapped_bounds(mesh, mesh->level_count - 1);
    return hslab_min(hslab_box_extent(&box, axis), MOST_PIXELS);
}

/* By side, the least range of a panel's pixels that has all those that are not blank. */
static void find_painted(const struct hslab_panel *panel, struct hslab_range *painted)
{
    painted[0] = painted[1] = (struct hslab_range){.begin = SIZE_MAX};
    for (size_t i = 0; i < panel->size[0] * panel->size[1]; i++) {
        if (isnan(panel->pixels[i]))
            continue;
        const size_t place[] = {i / panel->size[1], i % panel->size[1]};
        for (size_t side = 0; side < 2; side++) {
            painted[side].begin = hslab_min(painted[side].begin, place[side]);
            painted[side].end = hslab_max(painted[side].end, place[side] + 1);
        }
    }
}

static void crop_blank_edges(struct hslab_panel *panel)
{
    struct hslab_range kept[2];
    find_painted(panel, kept);
    if (kept[0].end == 0)
        return;
    size_t count = 0;
    for (size_t i = kept[0].begin; i < kept[0].end; i++) {
        for (size_t j = kept[1].begin; j < kept[1].end; j++)
            panel->pixels[count++] = panel->pixels[i * panel->size[1] + j];
    }
    for (size_t side = 0; side < 2; side++) {
        struct hslab_panel_axis *ends = axis_of(panel, side);
        const double width = (ends->high - ends->low) / (double)panel->size[side];
        ends->low += (double)kept[side].begin * width;
        ends->high -= (double)(panel->size[side] - kept[side].end) * width;
        panel->size[side] = kept[side].end - kept[side].begin;
    }
}

/* Whether the cells may fill little of their box, as where a slice cuts the edge of a sphere. */
static bool has_loose_box(const struct hslab_mesh *mesh)
{
    bool loose = mesh->partial;
    for (size_t s = 0; s < mesh->selection->shape_count; s++)
        loose |= mesh->selection->shapes[s].kind == HSLAB_SPHERE;
    return loose;
}

enum hslab_status hslab_paint_plane(struct hslab_pool *pool, struct hslab_panel *panel,
                                    struct hslab_mesh *mesh, size_t flat_axis,
                                    const struct hslab_column *column, struct hslab_error *err)
{
    struct hslab_project_params how = {.frame = {flat_axis, .fit = true}, .mean = true};
    const size_t width = pixels_along(mesh, flat_axis == 0 ? 1 : 0);
    const size_t height = pixels_along(mesh, flat_axis == 2 ? 1 : 2);
    struct hslab_projection *projection;
    if (HSLAB_FORMAT(pool, how.frame.size, err, "%zu,%zu", width, height) ||
        HSLAB_NEW(pool, projection, 1, err) || widen_selection(mesh, err))
        return HSLAB_FAILED;
    if (hslab_projection_start(projection, mesh, &how, err))
        return HSLAB_FAILED;

    for (size_t side = 0; side < 2; side++) {
        axis_of(panel, side)->low = projection->frame.image.left[side];
        axis_of(panel, side)->high = projection->frame.image.right[side];
        panel->size[side] = hslab_frame_size(&projection->frame, side);
    }
    const struct hslab_range rows = {0, panel->size[0]};
    if (HSLAB_BULK(pool, panel->pixels, panel->size[0] * panel->size[1], err) ||
        hslab_projection_rows(projection, column, rows, panel->pixels, err))
        return HSLAB_FAILED;
    if (has_loose_box(mesh))
        crop_blank_edges(panel);
    return HSLAB_OK;
}

enum hslab_status hslab_transpose_plane(struct hslab_pool *pool, struct hslab_panel *panel,
                                        struct hslab_error *err)
{
    const struct hslab_panel before = *panel;
    if (HSLAB_BULK(pool, panel->pixels, before.size[0] * before.size[1], err))
        return HSLAB_FAILED;
    panel->x = before.y;
    panel->y = before.x;
    panel->size[0] = before.size[1];
    panel->size[1] = before.size[0];
    for (size_t i = 0; i < before.size[0]; i++) {
        for (size_t j = 0; j < before.size[1]; j++)
            panel->pixels[j * before.size[0] + i] = before.pixels[i * before.size[1] + j];
    }
    return HSLAB_OK;
}

/* Set the ends of bent's axes around the sector that a panel of radii and angles stands for. */
static void frame_sector(struct hslab_panel *bent, const struct hslab_panel *panel, bool from_top)
{
    /* The extremes are at its corners, or where its outer arc crosses an axis. */
    struct hslab_panel_axis *by_cosine = axis_of(bent, from_top ? 1 : 0);
    struct hslab_panel_axis *by_sine = axis_of(bent, from_top ? 0 : 1);
    by_cosine->low = by_sine->low = INFINITY;
    by_cosine->high = by_sine->high = -INFINITY;
    const double first_quarter = floor(panel->y.low / M_PI_2);
    for (int i = 0; i <= 5; i++) {
        const double angle = fmin(fmax((first_quarter + i) * M_PI_2, panel->y.low), panel->y.high);
        const double radii[] = {panel->x.low, panel->x.high};
        for (size_t r = 0; r < HSLAB_LENGTH(radii); r++) {
            by_cosine->low = fmin(by_cosine->low, radii[r] * cos(angle));
            by_cosine->high = fmax(by_cosine->high, radii[r] * cos(angle));
            by_sine->low = fmin(by_sine->low, radii[r] * sin(angle));
            by_sine->high = fmax(by_sine->high, radii[r] * sin(angle));
        }
    }
}

/* The pixel of a panel of radii and angles that holds a point, or NaN if none does. */
static double pixel_at(const struct hslab_panel *panel, double radius, double angle)
{
    const double beyond_first = angle - panel->y.low;
    const double turned = beyond_first - 2 * M_PI * floor(beyond_first / (2 * M_PI));
    const double x = (radius - panel->x.low) / (panel->x.high - panel->x.low);
    const double y = turned / (panel->y.high - panel->y.low);
    if (x < 0 || x >= 1 || y >= 1)
        return NAN;
    const size_t i = (size_t)(x * (double)panel->size[0]);
    const size_t j = (size_t)(y * (double)panel->size[1]);
    return panel->pixels[i * panel->size[1] + j];
}

enum hslab_status hslab_bend_plane(struct hslab_pool *pool, struct hslab_panel *panel,
                                   bool from_top, struct hslab_error *err)
{
    struct hslab_panel bent = *panel;
    frame_sector(&bent, panel, from_top);
    const double lengths[] = {bent.x.high - bent.x.low, bent.y.high - bent.y.low};
    for (size_t side = 0; side < 2; side++)
        bent.size[side] = (size_t)ceil(BENT_PIXELS * lengths[side] / fmax(lengths[0], lengths[1]));
    if (HSLAB_BULK(pool, bent.pixels, bent.size[0] * bent.size[1], err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < bent.size[0]; i++) {
        const double x = bent.x.low + ((double)i + 0.5) * lengths[0] / (double)bent.size[0];
        for (size_t j = 0; j < bent.size[1]; j++) {
            const double y = bent.y.low + ((double)j + 0.5) * lengths[1] / (double)bent.size[1];
            const double angle = from_top ? atan2(x, y) : atan2(y, x);
            bent.pixels[i * bent.size[1] + j] = pixel_at(panel, hypot(x, y), angle);
        }
    }
    *panel = bent;
    return HSLAB_OK;
}
