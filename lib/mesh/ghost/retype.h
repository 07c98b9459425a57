/*
 * Fields in a wider type, for results that have values which the field's own type lacks. Each
 * function may append a computed field of the same name to the mesh, and then sets *field to it.
 */
#pragma once

#include "mesh/mesh.h"

/* Give a field as float64. Reading it fails on an integer that would be rounded. */
HSLAB_NODISCARD enum hslab_status hslab_field_as_doubles(struct hslab_mesh *mesh, size_t *field,
                                                         struct hslab_error *err);

/*
 * Give a field in a type that can hold a missing value. Plain integers of up to 32 bits become
 * float64, in which every program knows NaN. Other integers stay integers.
 */
HSLAB_NODISCARD enum hslab_status hslab_field_with_missing(struct hslab_mesh *mesh, size_t *field,
                                                           struct hslab_error *err);

/* Convert n of a field's values to doubles, with NaN for any that are missing. */
void hslab_field_load(const struct hslab_field *field, const void *values, size_t n, double *out);

/* The reverse. A value is rounded to the nearest that the field's type has. */
void hslab_field_store(const struct hslab_field *field, const double *values, size_t n, void *out);

/* Whether a field's type has a value, other than as the mark of a missing one. */
bool hslab_field_holds(const struct hslab_field *field, double value);
