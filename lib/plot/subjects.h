/* Filling an empty figure from each kind of data. See hslab-plot(1). None of this is collective. */
#pragma once

#include "mesh/mesh.h"
#include "plot/figure.h"

/* An image of a plane of cells, or curves along a line of them. */
HSLAB_NODISCARD enum hslab_status hslab_plot_mesh(struct hslab_figure *figure,
                                                  struct hslab_mesh *mesh,
                                                  const struct hslab_plot_params *params,
                                                  struct hslab_error *err);

/* Columns against one of them, or an image of two-dimensional bins. */
HSLAB_NODISCARD enum hslab_status hslab_plot_table(struct hslab_figure *figure,
                                                   struct hslab_table *table,
                                                   const struct hslab_plot_params *params,
                                                   struct hslab_error *err);

/* Whether a table has the columns of spectra, which may have been through any format. */
bool hslab_are_spectra(const struct hslab_table *table);

/* A panel for each spectrum of such a table, with a curve for each pair. */
HSLAB_NODISCARD enum hslab_status hslab_plot_spectra(struct hslab_figure *figure,
                                                     struct hslab_table *table,
                                                     const struct hslab_plot_params *params,
                                                     struct hslab_error *err);

/* The whole sky, for the rows of a map; see format/maps/rows.h. */
HSLAB_NODISCARD enum hslab_status hslab_plot_sky(struct hslab_figure *figure,
                                                 struct hslab_table *table,
                                                 const struct hslab_plot_params *params,
                                                 struct hslab_error *err);

/* The rest is shared by those, and is in columns.c. */

/* Make *label the name of a column and, if it has one, its unit. */
HSLAB_NODISCARD enum hslab_status hslab_plot_label(struct hslab_pool *pool, const char **label,
                                                   const struct hslab_column *column,
                                                   struct hslab_error *err);

/* Label an axis, whose scale is set, for a column. If that holds times, the axis shows dates. */
HSLAB_NODISCARD enum hslab_status hslab_plot_axis(struct hslab_pool *pool,
                                                  struct hslab_panel_axis *axis,
                                                  const struct hslab_column *column,
                                                  struct hslab_error *err);

/* Read a column of a table that has no filter, as doubles, taking one row in every step. */
HSLAB_NODISCARD enum hslab_status hslab_plot_column(struct hslab_pool *pool, double **values,
                                                    struct hslab_table *table,
                                                    const struct hslab_column *column, size_t step,
                                                    struct hslab_error *err);

/* The same for points, whose errors come from sigma unless it is NULL. x may be NULL for the row.
 */
HSLAB_NODISCARD enum hslab_status hslab_plot_points(struct hslab_pool *pool,
                                                    struct hslab_curve_point **points,
                                                    struct hslab_table *table, const double *x,
                                                    const struct hslab_column *y,
                                                    const struct hslab_column *sigma, size_t step,
                                                    struct hslab_error *err);

/* The columns that go with a column NAME: its errors, sigma_NAME, and its theory, theory_NAME. */
enum hslab_curve_companion { HSLAB_SIGMA, HSLAB_MODEL };

/* One of those, whether or not it is chosen, or NULL if the table has none. */
const struct hslab_column *hslab_find_companion(const struct hslab_table *table,
                                                const struct hslab_column *column,
                                                enum hslab_curve_companion sort);

/* Whether a column is the companion of one of some others. */
bool hslab_is_companion(const struct hslab_column *column, const struct hslab_column *others,
                        size_t count);

/* Whether two units, either of which may be NULL, are known to be of one size. */
bool hslab_units_are_alike(const char *a, const char *b);

/* How many of some columns get an image: each that the user named, or else the first. */
static inline size_t hslab_image_count(size_t columns, const struct hslab_plot_params *params)
{
    return params->named ? columns : hslab_min(columns, 1);
}

/* Append a panel for the image of a column, with only its colour axis set. NULL on failure. */
HSLAB_NODISCARD struct hslab_panel *hslab_add_image(struct hslab_figure *figure,
                                                    const struct hslab_table *table,
                                                    const struct hslab_column *column,
                                                    const struct hslab_plot_params *params,
                                                    struct hslab_error *err);
