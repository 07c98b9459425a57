/*
 * The derived columns of a mesh that is curved, or whose axes have tables. Each function is the
 * compute() of a struct hslab_derived, and needs the cursor's tables.
 */
#pragma once

#include "mesh/derived.h"

void hslab_compute_tabled_coordinate(void *out, const struct hslab_cell_run *run, size_t axis);
void hslab_compute_tabled_centre(void *out, const struct hslab_cell_run *run, size_t unused);
void hslab_compute_tabled_widths(void *out, const struct hslab_cell_run *run, size_t unused);
void hslab_compute_tabled_volume(void *out, const struct hslab_cell_run *run, size_t unused);

/* x, y or z in a curved geometry. A cylinder has a z of its own. */
void hslab_compute_cartesian(void *out, const struct hslab_cell_run *run, size_t axis);
