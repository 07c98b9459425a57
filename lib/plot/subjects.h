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

/* A panel for each spectrum, with a curve for each pair. */
HSLAB_NODISCARD enum hslab_status hslab_plot_spectra(struct hslab_figure *figure,
                                                     struct hslab_table *table,
                                                     struct hslab_file *file,
                                                     const struct hslab_plot_params *params,
                                                     struct hslab_error *err);

/* Make *label the name of a column and, if it has one, its unit. */
HSLAB_NODISCARD enum hslab_status hslab_plot_label(struct hslab_pool *pool, const char **label,
                                                   const struct hslab_column *column,
                                                   struct hslab_error *err);

/* Read a column of a table that has no filter, as doubles, taking one row in every step. */
HSLAB_NODISCARD enum hslab_status hslab_plot_column(struct hslab_pool *pool, double **values,
                                                    struct hslab_table *table,
                                                    const struct hslab_column *column, size_t step,
                                                    struct hslab_error *err);
