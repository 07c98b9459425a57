/* The attributes of a deposited field, which tell a power spectrum what to correct for. */
#pragma once

#include "mesh/mesh.h"

/*
 * Give the dataset at path the note of a field that has just been deposited. It does nothing for
 * any other field: one that came from a file inherits its note with the rest of its attributes.
 */
HSLAB_NODISCARD enum hslab_status hslab_write_deposit_note(struct hslab_skeleton *skeleton,
                                                           const char *path,
                                                           const struct hslab_field *field,
                                                           struct hslab_error *err);

/* For readers: fill in the note of each field whose dataset has one. */
void hslab_read_deposit_notes(struct hslab_mesh *mesh);
