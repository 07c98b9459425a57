/*
 * The units of a snapshot's columns. TNG, EAGLE, SWIFT and Gadget-4 give each dataset a factor to
 * cgs, and the powers of the scale factor a and of the Hubble parameter h that make it physical.
 */
#pragma once

#include "table/table.h"

/* Set the unit and to_cgs of each column whose dataset records them. The roles come first. */
HSLAB_NODISCARD enum hslab_status hslab_read_snapshot_units(struct hslab_table *table, hid_t id,
                                                            struct hslab_error *err);

/* Set those of the masses in a header's MassTable, if the file shows what they are. */
HSLAB_NODISCARD enum hslab_status hslab_read_mass_table_unit(const struct hslab_table *table,
                                                             struct hslab_meaning *meaning,
                                                             hid_t id, struct hslab_error *err);
