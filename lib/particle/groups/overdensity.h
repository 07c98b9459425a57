/* Spherical overdensities: the mass and radius of the sphere around a point that has some density.
 */
#pragma once

#include "par/collective.h"
#include "table/table.h"

struct hslab_overdensity_params {
    const char *density; /* a number, or an expression of the table's constants */
    const char *mass;    /* a column, "1", or NULL for the masses if there are any */
    const char *prefix;  /* that the columns of hslab_near() were given, or NULL */
};

/*
 * Give a row for each point of a table that hslab_near() has made. hslab-halos(1) defines the
 * columns. Any rank has to be able to read any row. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_overdensity(struct hslab_pool *pool,
                                                    struct hslab_table **result,
                                                    const struct hslab_world *world,
                                                    struct hslab_table *table,
                                                    const struct hslab_overdensity_params *params,
                                                    struct hslab_error *err);
