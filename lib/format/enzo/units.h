/* The units of Enzo's fields, which follow from their names and the run's parameters. */
#pragma once

#include "mesh/mesh.h"

/* The name of the constant that holds the factor to cgs which a run records for the field %s. */
#define HSLAB_ENZO_FACTOR "DataCGSConversionFactor[%s]"

/*
 * Set the unit and the factor to cgs of a field or of a column of particles, if they are known.
 * particle_mass is taken as a mass. The mesh has been given its parameters.
 */
HSLAB_NODISCARD enum hslab_status hslab_enzo_give_unit(struct hslab_pool *pool,
                                                       struct hslab_meaning *meaning,
                                                       const char *name,
                                                       const struct hslab_mesh *mesh,
                                                       struct hslab_error *err);

/* A comoving run's unit of velocity is not its length over its time, so have info show it. */
HSLAB_NODISCARD enum hslab_status hslab_enzo_note_velocity_unit(struct hslab_mesh *mesh,
                                                                struct hslab_error *err);
