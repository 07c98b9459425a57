/* Opening a file of angular spectra together with its sets, masks and beams, to decouple them. */
#pragma once

#include "spectra/spectra.h"
#include "table/table.h"

/*
 * Make readable spectra from a file and from the table that format/native/spectra_read.c made of
 * it. The file has to hold every l of every pair, and the table must have no filter. Not
 * collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_pseudo_spectra_open(struct hslab_pool *pool,
                                                            struct hslab_spectra **spectra,
                                                            struct hslab_file *file,
                                                            struct hslab_table *table,
                                                            struct hslab_error *err);
