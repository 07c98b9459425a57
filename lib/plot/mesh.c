/* Meshes as images and curves. */
#include <stdlib.h>

#include "mesh/project/project.h"
#include "plot/subjects.h"

#define MOST_PIXELS 2048 /* along a side; more cells are averaged */

/* Give a panel the size, the extent and the axes' names of a projection's image. */
static enum hslab_status frame_panel(struct hslab_figure *figure, struct hslab_panel *panel,
                                     const struct hslab_frame *frame, struct hslab_error *err)
{
    const struct hslab_mesh *image = &frame->image;
    struct hslab_axis *const axes[] = {&panel->x, &panel->y};
    for (size_t side = 0; side < 2; side++) {
        axes[side]->low = image->left[side];
        axes[side]->high = image->right[side];
        panel->size[side] = hslab_frame_size(frame, side);
        if (HSLAB_FORMAT(figure->pool, axes[side]->label, err, "%c", image->labels[side]))
            return HSLAB_FAILED;
    }
    const double aspect = (panel->x.high - panel->x.low) / (panel->y.high - panel->y.low);
    panel->square = aspect >= 0.2 && aspect <= 5; /* a thinner strip would not show */
    return HSLAB_OK;
}

/* Add a panel for each field that the user named, or else for the first field. */
static enum hslab_status draw_plane(struct hslab_figure *figure, struct hslab_mesh *mesh,
                                    size_t flat_axis, const struct hslab_plot_params *params,
                                    struct hslab_error *err)
{
    if (params->log_x)
        return hslab_misuse(err, "--log-x is for curves, but %s makes an image", mesh->name);

    const struct hslab_project_params how = {{flat_axis, .fit = true, .most = MOST_PIXELS},
                                             .mean = true};
    struct hslab_projection projection;
    if (hslab_projection_start(&projection, mesh, &how, err))
        return HSLAB_FAILED;

    const struct hslab_table *cells = mesh->table;
    const size_t panels = params->named ? cells->chosen_count : hslab_min(cells->chosen_count, 1);
    for (size_t c = 0; c < panels; c++) {
        const struct hslab_column *field = &cells->chosen[c];
        struct hslab_panel *panel = hslab_figure_add(figure, err);
        if (!panel)
            return HSLAB_FAILED;
        panel->colour.log = params->log;
        if (hslab_plot_label(figure->pool, &panel->colour.label, field, err) ||
            frame_panel(figure, panel, &projection.frame, err) ||
            hslab_table_need_number(cells, field, err))
            return HSLAB_FAILED;

        const struct hslab_range rows = {0, panel->size[0]};
        if (HSLAB_BULK(figure->pool, panel->pixels, panel->size[0] * panel->size[1], err) ||
            hslab_projection_rows(&projection, field, rows, panel->pixels, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Draw the fields along a ray, or along the one axis on which the selection has several cells. */
static enum hslab_status draw_line(struct hslab_figure *figure, struct hslab_mesh *mesh,
                                   size_t axis, struct hslab_plot_params params,
                                   struct hslab_error *err)
{
    static const char *const coordinates[] = {"x", "y", "z"};
    params.x = mesh->selection->ray ? "tcoords" : coordinates[axis];
    if (hslab_plot_table(figure, mesh->table, &params, err))
        return HSLAB_FAILED;

    /* The rows came block by block, so put them in order along the line. */
    struct hslab_panel *panel = &figure->panels[0];
    for (size_t c = 0; c < panel->curve_count; c++) {
        struct hslab_curve *curve = &panel->curves[c];
        qsort(curve->points, curve->count, sizeof *curve->points, hslab_compare_doubles);
        curve->style = HSLAB_LINE;
    }
    if (mesh->selection->ray)
        return HSLAB_OK;
    return HSLAB_FORMAT(figure->pool, panel->x.label, err, "%c", hslab_mesh_label(mesh, axis));
}

enum hslab_status hslab_plot_mesh(struct hslab_figure *figure, struct hslab_mesh *mesh,
                                  const struct hslab_plot_params *params, struct hslab_error *err)
{
    if (params->x)
        return hslab_plot_table(figure, mesh->table, params, err);

    const struct hslab_box box = hslab_selection_bounds(mesh, mesh->level_count - 1);
    size_t long_axes = 0;
    size_t long_axis = 0;
    size_t flat_axis = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        if (hslab_box_extent(&box, axis) > 1) {
            long_axes++;
            long_axis = axis;
        } else {
            flat_axis = axis;
        }
    }

    if (long_axes < 2 || mesh->selection->ray)
        return draw_line(figure, mesh, long_axis, *params, err);
    if (long_axes == 2)
        return draw_plane(figure, mesh, flat_axis, params, err);
    return hslab_fail(err,
                      "%s: has three dimensions; take a --slice, or pipe it through hslab project",
                      mesh->name);
}
