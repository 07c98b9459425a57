/* Meshes as images and curves. */
#include <stdlib.h>

#include "mesh/project/project.h"
#include "plot/subjects.h"

#define MOST_PIXELS 2048 /* along a side; more cells are averaged */

static enum hslab_status draw_plane(struct hslab_figure *figure, struct hslab_mesh *mesh,
                                    size_t axis, const struct hslab_plot_params *params,
                                    struct hslab_error *err)
{
    const struct hslab_project_params how = {{axis, .fit = true, .most = MOST_PIXELS},
                                             .mean = true};
    const struct hslab_table *table = mesh->table;
    struct hslab_projection projection;
    if (params->log_x)
        return hslab_misuse(err, "--log-x is for curves, but %s makes an image", mesh->name);
    if (hslab_projection_start(&projection, mesh, &how, err))
        return HSLAB_FAILED;
    const struct hslab_mesh *image = &projection.frame.image;
    for (size_t c = 0; c < hslab_min(table->chosen_count, params->named ? SIZE_MAX : 1); c++) {
        struct hslab_panel *panel = hslab_figure_add(figure, err);
        if (!panel)
            return HSLAB_FAILED;
        for (size_t side = 0; side < 2; side++) {
            struct hslab_axis *edge = side ? &panel->y : &panel->x;
            *edge = (struct hslab_axis){.low = image->left[side], .high = image->right[side]};
            panel->size[side] = hslab_frame_size(&projection.frame, side);
            if (HSLAB_FORMAT(figure->pool, edge->label, err, "%c", image->labels[side]))
                return HSLAB_FAILED;
        }
        const double aspect = (panel->x.high - panel->x.low) / (panel->y.high - panel->y.low);
        panel->square = aspect >= 0.2 && aspect <= 5; /* a thinner strip would not show */
        panel->colour = (struct hslab_axis){table->chosen[c].name, params->log};
        if (hslab_table_need_number(table, &table->chosen[c], err) ||
            HSLAB_BULK(figure->pool, panel->pixels, panel->size[0] * panel->size[1], err) ||
            hslab_projection_rows(&projection, &table->chosen[c],
                                  (struct hslab_range){0, panel->size[0]}, panel->pixels, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status draw_line(struct hslab_figure *figure, struct hslab_mesh *mesh,
                                   size_t axis, struct hslab_plot_params params,
                                   struct hslab_error *err)
{
    static const char *const names[] = {"x", "y", "z"};
    params.x = mesh->selection->ray ? "tcoords" : names[axis];
    if (hslab_plot_table(figure, mesh->table, &params, err))
        return HSLAB_FAILED;
    struct hslab_panel *panel = figure->panels;
    for (struct hslab_curve *c = panel->curves; c < panel->curves + panel->curve_count; c++) {
        qsort(c->points, c->count, sizeof *c->points,
              hslab_compare_doubles); /* rows come block by block */
        c->style = HSLAB_LINE;
    }
    return !mesh->selection->ray &&
           HSLAB_FORMAT(figure->pool, panel->x.label, err, "%c", hslab_mesh_label(mesh, axis));
}

enum hslab_status hslab_plot_mesh(struct hslab_figure *figure, struct hslab_mesh *mesh,
                                  const struct hslab_plot_params *params, struct hslab_error *err)
{
    const struct hslab_box box = hslab_selection_bounds(mesh, mesh->level_count - 1);
    size_t thick = 0, long_axis = 0, flat_axis = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        thick += hslab_box_extent(&box, axis) > 1 ? 1 : 0;
        *(hslab_box_extent(&box, axis) > 1 ? &long_axis : &flat_axis) = axis;
    }
    if (params->x)
        return hslab_plot_table(figure, mesh->table, params, err);
    if (thick < 2 || mesh->selection->ray)
        return draw_line(figure, mesh, long_axis, *params, err);
    if (thick == 2)
        return draw_plane(figure, mesh, flat_axis, params, err);
    return hslab_fail(err,
                      "%s: has three dimensions; take a --slice, or pipe it through hslab project",
                      mesh->name);
}
