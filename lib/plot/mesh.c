/* Meshes as images and curves. */
#include <stdlib.h>
#include <strings.h>

#include "mesh/geometry.h"
#include "mesh/select/selection.h"
#include "mesh/space/system.h"
#include "plot/plane.h"
#include "plot/subjects.h"

/* Axes that only count cells are to one scale up to this aspect. */
#define THINNEST_FOR_INDICES 5.0

/* Label a panel's axis for one of the mesh's. */
static enum hslab_status label_axis(struct hslab_pool *pool, struct hslab_panel_axis *shown,
                                    const struct hslab_mesh *mesh, size_t axis,
                                    struct hslab_error *err)
{
    struct hslab_column column = {.name = mesh->axis[axis].name,
                                  .meaning = mesh->axis[axis].meaning};
    if (!column.name && HSLAB_FORMAT(pool, column.name, err, "%c", hslab_mesh_label(mesh, axis)))
        return HSLAB_FAILED;
    return hslab_plot_axis(pool, shown, &column, err);
}

/* Whether an axis of an array with coordinates is one that people expect to run across. */
static bool runs_across(const struct hslab_mesh_axis *axis)
{
    const char *name = axis->name ? axis->name : "x";
    const char *unit = axis->meaning.unit ? axis->meaning.unit : "";
    return strcasecmp(name, "x") == 0 || strncasecmp(name, "lon", strlen("lon")) == 0 ||
           hslab_ends_with(unit, "east");
}

/* The first axis runs across, except that an array with coordinates is shown as xarray shows it. */
static bool is_transposed(const struct hslab_mesh *mesh, const size_t *across)
{
    if (mesh->geometry != HSLAB_CARTESIAN)
        return mesh->geometry == HSLAB_SPHERICAL && across[0] == 1; /* phi goes across */
    const struct hslab_mesh_axis *first = &mesh->axis[across[0]];
    return (first->centres || mesh->axis[across[1]].centres) && !runs_across(first);
}

static bool counts_cells(const struct hslab_mesh *mesh, size_t axis)
{
    const double length = mesh->right[axis] - mesh->left[axis];
    return mesh->level_count == 1 && length == (double)mesh->levels[0].cells[axis];
}

/* Whether two axes measure the same thing, and so should be to one scale. */
static bool are_alike(const struct hslab_mesh *mesh, const size_t *across, double aspect)
{
    if (mesh->geometry == HSLAB_RELATIVISTIC)
        return false;
    if (mesh->geometry != HSLAB_CARTESIAN)
        return hslab_axis_is_angle(mesh, across[0]) == hslab_axis_is_angle(mesh, across[1]);

    const struct hslab_mesh_axis *x = &mesh->axis[across[0]];
    const struct hslab_mesh_axis *y = &mesh->axis[across[1]];
    if (x->meaning.unit || y->meaning.unit)
        return hslab_units_are_alike(x->meaning.unit, y->meaning.unit);
    const bool may_be_anything = x->centres || y->centres ||
                                 (counts_cells(mesh, across[0]) && counts_cells(mesh, across[1]));
    return !may_be_anything || fmax(aspect, 1 / aspect) <= THINNEST_FOR_INDICES;
}

/* A plane of a radius and an angle is drawn in its true shape. */
static enum hslab_status bend(struct hslab_pool *pool, struct hslab_panel *panel,
                              const struct hslab_mesh *mesh, const size_t *across,
                              struct hslab_error *err)
{
    const char *radius = hslab_mesh_axis_name(mesh, across[0]);
    const char *angle = hslab_mesh_axis_name(mesh, across[1]);
    const bool from_top = mesh->geometry == HSLAB_SPHERICAL && across[1] == 1;
    panel->square = true;
    return hslab_bend_plane(pool, panel, from_top, err) ||
           HSLAB_FORMAT(pool, panel->x.label, err, "%s %s %s", radius, from_top ? "sin" : "cos",
                        angle) ||
           HSLAB_FORMAT(pool, panel->y.label, err, "%s %s %s", radius, from_top ? "cos" : "sin",
                        angle);
}

static enum hslab_status draw_plane(struct hslab_figure *figure, struct hslab_mesh *mesh,
                                    size_t flat_axis, const struct hslab_plot_params *params,
                                    struct hslab_error *err)
{
    const size_t across[] = {flat_axis == 0 ? 1 : 0, flat_axis == 2 ? 1 : 2};
    const bool is_sector = across[0] == 0 && hslab_axis_is_angle(mesh, across[1]);

    const struct hslab_table *cells = mesh->table;
    for (size_t c = 0; c < hslab_image_count(cells->chosen_count, params); c++) {
        const struct hslab_column *field = &cells->chosen[c];
        struct hslab_panel *panel = hslab_add_image(figure, cells, field, params, err);
        if (!panel || hslab_paint_plane(figure->pool, panel, mesh, flat_axis, field, err))
            return HSLAB_FAILED;
        if (label_axis(figure->pool, &panel->x, mesh, across[0], err) ||
            label_axis(figure->pool, &panel->y, mesh, across[1], err))
            return HSLAB_FAILED;
        panel->square = are_alike(mesh, across, hslab_panel_aspect(panel));
        if (is_sector && bend(figure->pool, panel, mesh, across, err))
            return HSLAB_FAILED;
        if (is_transposed(mesh, across) && hslab_transpose_plane(figure->pool, panel, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Draw the fields along a ray, or along the one axis on which the selection has several cells. */
static enum hslab_status draw_line(struct hslab_figure *figure, struct hslab_mesh *mesh,
                                   size_t axis, struct hslab_plot_params params,
                                   struct hslab_error *err)
{
    params.x = mesh->selection->ray ? "tcoords" : hslab_mesh_axis_name(mesh, axis);
    if (hslab_plot_table(figure, mesh->table, &params, err))
        return HSLAB_FAILED;

    /* The rows came block by block, so put them in order along the line. */
    struct hslab_panel *panel = &figure->panels[0];
    for (size_t c = 0; c < panel->curve_count; c++) {
        struct hslab_curve *curve = &panel->curves[c];
        qsort(curve->points, curve->count, sizeof *curve->points, hslab_compare_doubles);
        if (curve->style == HSLAB_POINTS)
            curve->style = HSLAB_LINE;
    }
    panel->square = false;
    if (mesh->selection->ray || mesh->axis[axis].name)
        return HSLAB_OK;
    return label_axis(figure->pool, &panel->x, mesh, axis, err);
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
