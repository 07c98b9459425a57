/* What the encodings of a snapshot have in common: the types of particle, and their columns. */
#pragma once

#include "table/table.h"

#define HSLAB_MOST_PARTICLE_TYPES 16

/* Whether a path is /PartTypeN, or SWIFT's link to it, such as /DMParticles. If so, set *type to N.
 */
bool hslab_parse_particle_type(const char *path, size_t *type);

/* Give roles to the columns that have the names which snapshots and catalogues use. */
void hslab_assign_snapshot_roles(struct hslab_table *table);

/*
 * Particles of equal mass have no column for it, only an entry in the header. Append that column to
 * a table that already has its read().
 */
HSLAB_NODISCARD enum hslab_status hslab_supply_masses(struct hslab_table *table, const char *name,
                                                      double mass, struct hslab_meaning meaning,
                                                      struct hslab_error *err);

/* Record that the box is taken to wrap, for a file that does not say whether it does. */
HSLAB_NODISCARD enum hslab_status hslab_infer_periodic(struct hslab_table *table,
                                                       struct hslab_error *err);
