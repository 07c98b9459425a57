/*
 * Each cell is a box, whose value times volume is shared among the pixels by the volume behind each
 * (prism.h). That is slow for the many cells that are only a few pixels wide. All cells of a level
 * look alike, so those take their shares from a table of that shape (footprint.h).
 */
#include "mesh/splat/cells.h"

#include "mesh/space/system.h"
#include "mesh/splat/footprint.h"
#include "mesh/splat/prism.h"
#include "mesh/splat/splat.h"
#include "par/collective.h"
#include "table/scan.h"

#define MOST_TABLE_REACH 8.0 /* in pixels */
#define MOST_USUAL_PIXELS 2048.0

/* The cells of one level. */
struct shape {
    double widths[3];
    double volume;
    double reach[2]; /* as lengths */
    struct hslab_prism prism;
    const struct hslab_footprint *footprint; /* NULL if the cells are large in the image */
};

struct cells {
    struct hslab_pool *pool;
    const struct hslab_mesh *mesh;
    struct hslab_subject subject;
    struct shape shapes[HSLAB_MAX_LEVELS];
    struct hslab_splat_field *fields;
};

/* The brush. A cell's size is its level, and its position is read as its indices. */

static void locate_cell(const void *context, double level, double *point)
{
    const struct cells *cells = context;
    const double *widths = cells->shapes[(int)level].widths;
    for (size_t axis = 0; axis < 3; axis++)
        point[axis] = cells->mesh->left[axis] + (point[axis] + 0.5) * widths[axis];
}

static void reach_of_cell(const void *context, double level, double *lengths)
{
    const struct cells *cells = context;
    memcpy(lengths, cells->shapes[(int)level].reach, 2 * sizeof *lengths);
}

static void paint_cell(const void *context, const struct hslab_spot *spot, const double *reach,
                       const struct hslab_strip *strip)
{
    const struct cells *cells = context;
    const struct shape *shape = &cells->shapes[(int)spot->size];
    struct hslab_spot whole = *spot;
    whole.amounts[0] *= shape->volume;
    whole.amounts[1] *= shape->volume;
    if (shape->footprint)
        hslab_footprint_paint(shape->footprint, &whole, reach, strip);
    else
        hslab_prism_paint(&shape->prism, &whole, strip);
}

static struct shape measure_cells(const struct hslab_mesh *mesh, size_t level,
                                  const struct hslab_sight *sight)
{
    struct shape shape = {.volume = 1};
    for (size_t axis = 0; axis < 3; axis++) {
        shape.widths[axis] = hslab_mesh_width(mesh, level, axis);
        shape.volume *= shape.widths[axis];
        for (size_t side = 0; side < 2; side++)
            shape.reach[side] += fabs(sight->sides[side][axis]) * shape.widths[axis] / 2;
    }
    return shape;
}

static struct hslab_prism make_prism(const struct shape *shape, const struct hslab_sight *sight,
                                     const double *pixels_per_length)
{
    struct hslab_prism prism;
    for (size_t axis = 0; axis < 3; axis++) {
        const double width = shape->widths[axis];
        for (size_t side = 0; side < 2; side++)
            prism.edges[axis][side] = width * sight->sides[side][axis] * pixels_per_length[side];
        prism.edges[axis][2] = width * sight->along[axis];
    }
    return prism;
}

/* Make a shape's table by painting one cell onto it. */
static enum hslab_status make_footprint(struct cells *cells, struct shape *shape,
                                        struct hslab_error *err)
{
    struct hslab_footprint *footprint;
    if (HSLAB_NEW(cells->pool, footprint, 1, err))
        return HSLAB_FAILED;
    const double middle = (double)HSLAB_FOOTPRINT_CELLS / 2;
    const double scales[] = {middle / shape->reach[0], middle / shape->reach[1]};
    const struct hslab_prism prism = make_prism(shape, &cells->subject.camera.sight, scales);
    const struct hslab_spot spot = {.place = {middle, middle}, .amounts = {1}};
    for (size_t row = 0; row < HSLAB_FOOTPRINT_CELLS; row++) {
        const struct hslab_strip strip = {
            .rows = {row, row + 1},
            .width = HSLAB_FOOTPRINT_CELLS,
            .channels = 1,
            .sums = {&footprint->below[row + 1][1]},
        };
        hslab_prism_paint(&prism, &spot, &strip);
    }
    footprint->cells = HSLAB_FOOTPRINT_CELLS;
    hslab_footprint_finish(footprint);
    shape->footprint = footprint;
    return HSLAB_OK;
}

/* Whether a level's cells have the same proportions as those of the level before. */
static bool refines_evenly(const struct hslab_mesh *mesh, size_t level)
{
    const int64_t *fine = mesh->levels[level].cells;
    const int64_t *coarse = mesh->levels[level - 1].cells;
    const int64_t ratio = fine[0] / coarse[0];
    return fine[1] / coarse[1] == ratio && fine[2] / coarse[2] == ratio;
}

/* Once the pixels are known, choose how each level's cells are painted. */
static enum hslab_status finish_shapes(struct cells *cells, struct hslab_error *err)
{
    const struct hslab_camera *camera = &cells->subject.camera;
    for (size_t level = 0; level < cells->mesh->level_count; level++) {
        struct shape *shape = &cells->shapes[level];
        shape->prism = make_prism(shape, &camera->sight, camera->pixels_per_length);
        double reach[2];
        hslab_subject_reach(&cells->subject, (double)level, reach);
        if (reach[0] > MOST_TABLE_REACH || reach[1] > MOST_TABLE_REACH)
            continue;

        if (level > 0 && refines_evenly(cells->mesh, level))
            shape->footprint = cells->shapes[level - 1].footprint;
        if (!shape->footprint && make_footprint(cells, shape, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Set low and high to the ends of the image of the domain, whose cells wrap around a centre. */
static void find_outline(const struct cells *cells, const double *centre, double *low, double *high)
{
    const struct hslab_mesh *mesh = cells->mesh;
    const struct hslab_camera *camera = &cells->subject.camera;
    low[0] = low[1] = high[0] = high[1] = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        double ends[] = {mesh->left[axis], mesh->right[axis]};
        if (mesh->periodic[axis] && centre[axis] != ends[0] / 2 + ends[1] / 2) {
            const double half = (camera->period[axis] + cells->shapes[0].widths[axis]) / 2;
            ends[0] = centre[axis] - half;
            ends[1] = centre[axis] + half;
        }
        for (size_t side = 0; side < 2; side++) {
            const double first = camera->sight.sides[side][axis] * (ends[0] - camera->origin[axis]);
            const double last = camera->sight.sides[side][axis] * (ends[1] - camera->origin[axis]);
            low[side] += fmin(first, last);
            high[side] += fmax(first, last);
        }
    }
}

/* By default a pixel is as wide as a cell of the finest selected level that gives not too many. */
static size_t usual_size(const struct cells *cells)
{
    const struct hslab_mesh *mesh = cells->mesh;
    const struct hslab_camera *camera = &cells->subject.camera;
    const double length =
        fmax(camera->right[0] - camera->left[0], camera->right[1] - camera->left[1]);
    size_t level = hslab_finest_selected_level(mesh);
    while (level > 0 && length / cbrt(cells->shapes[level].volume) > MOST_USUAL_PIXELS)
        level--;
    const double pixels = rint(length / cbrt(cells->shapes[level].volume));
    return (size_t)fmax(fmin(pixels, 4 * MOST_USUAL_PIXELS), 1);
}

static enum hslab_status set_camera(struct cells *cells, const struct hslab_frame_params *params,
                                    bool centred, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = cells->mesh;
    const double *centre = mesh->selection->centre;
    struct hslab_camera *camera = &cells->subject.camera;
    for (size_t axis = 0; axis < 3; axis++) {
        camera->period[axis] = mesh->periodic[axis] ? mesh->right[axis] - mesh->left[axis] : 0;
        camera->origin[axis] = centred ? centre[axis] : 0;
    }
    hslab_camera_centre(camera, centre);

    double low[2], high[2];
    find_outline(cells, centre, low, high);
    if (hslab_camera_aim(camera, params->extent, err) || hslab_camera_close(camera, low, high, err))
        return HSLAB_FAILED;
    return hslab_camera_cut(camera, params->size, usual_size(cells), err);
}

static enum hslab_status find_columns(struct cells *cells, const char *weight,
                                      struct hslab_error *err)
{
    struct hslab_subject *subject = &cells->subject;
    struct hslab_table *table = subject->table;
    if (hslab_positions_find(&subject->positions, table, "icoords", 3, err))
        return HSLAB_FAILED;
    if (cells->mesh->level_count > 1) {
        const size_t levels = hslab_table_index_of(table, "ires");
        if (levels == table->column_count || !cells->mesh->derived[levels])
            return hslab_fail(err, "%s: its field 'ires' hides the levels of its cells",
                              table->name);
        subject->sizes = table->columns[levels];
    }
    if (weight && hslab_table_find_number(table, weight, &subject->weights, err))
        return HSLAB_FAILED;

    if (HSLAB_NEW(cells->pool, cells->fields, table->chosen_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        struct hslab_splat_field *field = &cells->fields[c];
        field->column = table->chosen[c];
        field->name = field->column.name;
        if (hslab_table_need_number(table, &field->column, err) ||
            hslab_projected_meaning(cells->pool, cells->mesh, &field->column, subject->mean,
                                    &field->meaning, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status start_cells(struct cells *cells, const struct hslab_project_params *params,
                                     const struct hslab_sight *sight, bool centred,
                                     struct hslab_error *err)
{
    const struct hslab_mesh *mesh = cells->mesh;
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    if (mesh->dimensions < 3)
        return hslab_fail(err, "%s: has %zu dimensions, and a tilted --axis or --up needs 3",
                          mesh->name, mesh->dimensions);
    if (hslab_mesh_allow_traits(mesh, HSLAB_UNEQUAL_RATIOS, "a tilted --axis or --up", err))
        return HSLAB_FAILED;
    if (hslab_box_volume(&domain) == 0)
        return hslab_fail(err, "%s: has no cells to make an image of", mesh->name);

    cells->subject = (struct hslab_subject){
        .table = mesh->table,
        .mean = params->mean || params->weight,
        .brush = {locate_cell, reach_of_cell, paint_cell, cells},
        .camera = {.sight = *sight, .dimensions = 3},
    };
    for (size_t level = 0; level < mesh->level_count; level++)
        cells->shapes[level] = measure_cells(mesh, level, sight);
    return find_columns(cells, params->weight, err) ||
           set_camera(cells, &params->frame, centred, err) || finish_shapes(cells, err);
}

enum hslab_status hslab_project_tilted(struct hslab_pool *pool, struct hslab_mesh **result,
                                       const struct hslab_world *world, struct hslab_mesh *mesh,
                                       const struct hslab_project_params *params,
                                       const struct hslab_sight *sight, bool centred,
                                       struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, mesh->table, err))
        return HSLAB_FAILED;
    struct cells *cells;
    enum hslab_status status = HSLAB_NEW(pool, cells, 1, err);
    if (status == HSLAB_OK) {
        cells->pool = pool;
        cells->mesh = mesh;
        status = start_cells(cells, params, sight, centred, err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    const size_t count = mesh->table->chosen_count;
    if (hslab_splat(pool, result, world, &cells->subject, cells->fields, count, err))
        return HSLAB_FAILED;
    memcpy((*result)->units, mesh->units, sizeof mesh->units);
    return HSLAB_OK;
}
