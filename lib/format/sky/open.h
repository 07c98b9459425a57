/* Opening the input of the sky tools: HEALPix's maps and coefficients, and hslab's coefficients. */
#pragma once

#include "pipe/manifest.h"
#include "sky/reader.h"

/* The reader of every sky that comes from files. */
extern const struct hslab_sky_reader hslab_sky_files;

/*
 * Describe every set in a manifest's sources, reading as little as their formats allow. FITS files
 * are closed again, and are reopened by the ranks that need their data. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_sky_open(struct hslab_pool *pool, struct hslab_sky *sky,
                                                 const struct hslab_manifest *manifest,
                                                 struct hslab_error *err);
