/*
 * What one operand holds: variables, each over some of the file's dimensions. This is NetCDF's
 * model. An array of plain HDF5, .npy or raw binary fits it too, with dimensions called dim_0,
 * dim_1 and so on. A description has coordinates but no other values, and holds no file open.
 */
#pragma once

#include "array/axis.h"
#include "format/cf.h"
#include "pipe/sources.h"
#include "table/table.h"

struct hslab_variable {
    struct hslab_column column; /* its name, and the type and meaning of its unpacked values */
    const char *path;           /* in its file; NULL if the file is one bare array */
    enum hslab_convention convention;

    /* By axis, as it is stored. */
    size_t rank;
    size_t dimensions[HSLAB_MAX_RANK]; /* places in the file's list */
    size_t chunk[HSLAB_MAX_RANK];      /* or zeros */
    bool reversed;                     /* users count its axes from the last, as in Fortran */

    bool named;     /* the command names it in an option */
    bool auxiliary; /* it gives coordinates or bounds for others */
};

struct hslab_variables {
    const struct hslab_source *source;
    bool is_one;    /* the operand names one variable, and not a file or a group */
    bool has_names; /* the file names its dimensions */

    struct hslab_axis *dimensions;
    size_t dimension_count;
    struct hslab_variable *items;
    size_t count;

    /* These are set by hslab_choose_variables(); see choose.h. */
    size_t leader;              /* the variable whose axes suit the command best */
    struct hslab_axis *scalars; /* the leader's coordinates that have no axis */
    size_t scalar_count;
    const char *others; /* the names of the variables that were left out, or NULL */

    struct hslab_facts facts;
};

/* Append a variable that has the name, type and attributes of a dataset, and give it. */
HSLAB_NODISCARD enum hslab_status hslab_add_variable(
    struct hslab_pool *pool, struct hslab_variables *variables, const char *name,
    const struct hslab_dataset *dataset, struct hslab_variable **added, struct hslab_error *err);

/* Append a dimension with no coordinates, and give its place. */
HSLAB_NODISCARD enum hslab_status hslab_add_dimension(struct hslab_pool *pool,
                                                      struct hslab_variables *variables,
                                                      const char *name, size_t length,
                                                      size_t *place, struct hslab_error *err);

/* Give the place of the dimension dim_AXIS of some length, after adding it if it is new. */
HSLAB_NODISCARD enum hslab_status hslab_unnamed_dimension(struct hslab_pool *pool,
                                                          struct hslab_variables *variables,
                                                          size_t axis, size_t length, size_t *place,
                                                          struct hslab_error *err);

/* The stored axis of a variable that has the dimension of some name, or the variable's rank. */
size_t hslab_variable_axis(const struct hslab_variables *variables,
                           const struct hslab_variable *variable, const char *name);

/* Whether a variable has the coordinates of a dimension: its only one, whose name it has. */
bool hslab_is_coordinate_variable(const struct hslab_variables *variables,
                                  const struct hslab_variable *variable);

/* Whether variable a, of one file, has every dimension that b, of another, has. */
bool hslab_has_dimensions_of(const struct hslab_variables *a_file, const struct hslab_variable *a,
                             const struct hslab_variables *b_file, const struct hslab_variable *b);

/* List a variable's dimensions, in the order in which users count them. */
void hslab_variable_axes(const struct hslab_variables *variables,
                         const struct hslab_variable *variable, struct hslab_axis *axes);
