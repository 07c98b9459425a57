/*
 * One HDF5 file of a snapshot or a catalogue. A table is a group of columns. /Header, and in some
 * codes /Parameters, /Config and other groups, have attributes that describe the run.
 */
#pragma once

#include "table/table.h"

/* The header, in hdf5_header.c. id is that of the open file, and path that of a table's group. */

bool hslab_is_hdf5_snapshot(hid_t id, const char *path);

/* Whether the header says that the file was cut out of a snapshot. */
bool hslab_is_cut_out(hid_t id);

/* Whether a path is that of a type of particle or of a catalogue, which may be empty. */
bool hslab_is_usual_group(const char *path);

/* Each of these is the number that the header gives, or 0 if it gives none. */
double hslab_hdf5_snapshot_file_count(hid_t id);
double hslab_hdf5_snapshot_rows(hid_t id, const char *path);  /* in this file */
double hslab_hdf5_snapshot_total(hid_t id, const char *path); /* in all the files */

/* Read up to HSLAB_MOST_PARTICLE_TYPES numbers, or one from text. Returns how many. */
size_t hslab_snapshot_numbers(hid_t id, const char *object, const char *name, double *values);

/* Read an attribute that is one number, or the text of one. Returns false if there is none. */
bool hslab_snapshot_number(hid_t id, const char *object, const char *name, double *value);

/* The same for a setting of the run, in whichever of the describing groups has it. */
bool hslab_snapshot_setting(hid_t id, const char *name, double *value);

/* Add the constants time and redshift, where the file has them. */
HSLAB_NODISCARD enum hslab_status hslab_hdf5_snapshot_time(struct hslab_pool *pool,
                                                           struct hslab_facts *facts, hid_t id,
                                                           struct hslab_error *err);

/* Add those and every other number that describes the whole snapshot. where is for messages. */
HSLAB_NODISCARD enum hslab_status hslab_hdf5_snapshot_constants(struct hslab_pool *pool,
                                                                struct hslab_facts *facts, hid_t id,
                                                                const char *where,
                                                                struct hslab_error *err);

/* The table, in hdf5_table.c. */

/*
 * Fill in a table, which has only its pool and name, from a group. It gets no columns if the file
 * lacks the group. If whole_set is true, a file of a set must have the rows that its header counts.
 */
HSLAB_NODISCARD enum hslab_status hslab_hdf5_snapshot_open(struct hslab_table *table,
                                                           struct hslab_file *file,
                                                           const char *path, bool whole_set,
                                                           struct hslab_error *err);
