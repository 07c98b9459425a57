/* Sets: the maps and harmonic coefficients that a tool is given, and what is known about each. */
#pragma once

#include "io/dataset.h"
#include "io/hdf5/skeleton.h"
#include "pipe/manifest.h"
#include "sky/alm.h"

#define HSLAB_FULL_SKY SIZE_MAX

/* Temperature and polarisation can have different masks, beams and pixel windows. */
enum hslab_sky_part { HSLAB_T, HSLAB_P, HSLAB_PARTS };

/* A set of 1, 2 or 3 components is T, or E and B, or all three. */
static inline bool hslab_has_part(size_t components, size_t part)
{
    return part == HSLAB_T ? components != 2 : components > 1;
}

/* Rows of coefficients in memory, of which a rank has at least its own l. */
struct hslab_coefficients {
    const struct hslab_complex *components[3];
    const size_t *rows; /* by l */
};

struct hslab_set {
    const char *name, *file;
    enum hslab_set_form { HSLAB_MAP, HSLAB_FITS_ALM, HSLAB_HDF5_ALM } form;
    size_t components;
    size_t nside;      /* 0 if not known */
    size_t lmax, mmax; /* that it has or, for a map, is given by default */
    char coordinates;  /* G, C or E, or 0 if not known */
    const char *unit;  /* or NULL */

    const char *mask_file, *beam_text; /* as the user gave them, or NULL */
    size_t masks[HSLAB_PARTS];         /* among the sky's, or HSLAB_FULL_SKY */
    const double *beams[HSLAB_PARTS];  /* by l, or NULL for none */

    struct hslab_dataset *stored; /* for HSLAB_HDF5_ALM */
    struct hslab_coefficients alm;
};

/* An effective mask: a mask file's weights, and 0 at a map's bad pixels. Sets share equal ones. */
struct hslab_mask {
    size_t lmax;
    size_t set, part; /* whose gang holds its coefficients; if not stored, where it comes from */
    struct hslab_dataset *stored; /* or NULL if it comes from a map */
    struct hslab_coefficients alm;
};

struct hslab_sky {
    struct hslab_pool *pool;
    const char *fields; /* the columns of maps, or NULL */
    struct hslab_set *sets;
    size_t count;
    struct hslab_mask *masks;
    size_t mask_count;
    size_t lmax, mmax; /* of the results, once settled */
};

/* Describe every set in a manifest's sources, reading as little of them as their format allows. */
HSLAB_NODISCARD enum hslab_status hslab_sky_open(struct hslab_pool *pool, struct hslab_sky *sky,
                                                 const struct hslab_manifest *manifest,
                                                 struct hslab_error *err);

/* The number of coefficients in a whole component. */
static inline size_t hslab_alm_count(size_t lmax, size_t mmax)
{
    return (mmax + 1) * (mmax + 2) / 2 + (lmax - mmax) * (mmax + 1);
}
