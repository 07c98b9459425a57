/*
 * The input of the sky tools. A set is one observation of the sky: a map, or its harmonic
 * coefficients, with its mask and beam. A sky is a list of sets.
 *
 * An opened sky only describes its sets. Bulk data comes through its reader (sky/reader.h), when
 * the gang that needs it asks. hslab_sky_harmonics() returns an analysed sky, in which every set
 * has its coefficients, on the gang that holds it.
 */
#pragma once

#include "pipe/paged.h"
#include "sky/alm.h"
#include "sky/gang.h"
#include "sky/map.h"
#include "table/schema/facts.h"

/* In place of the number of a mask: nothing is masked; or the set's file did not keep its mask. */
#define HSLAB_FULL_SKY SIZE_MAX
#define HSLAB_LOST_MASK (SIZE_MAX - 1)

struct hslab_file;

/* The parts of a set, temperature and polarisation, can have different masks and beams. */
enum hslab_sky_part { HSLAB_T, HSLAB_P, HSLAB_PARTS };

/* Whether a set with that many components has a part: 1 is T, 2 is E and B, and 3 is all. */
static inline bool hslab_has_part(size_t components, enum hslab_sky_part part)
{
    return part == HSLAB_T ? components != 2 : components > 1;
}

/* Coefficients in memory: a_lm is components[c][rows[l] + m]. A rank has at least its own l. */
struct hslab_coefficients {
    const struct hslab_complex *components[HSLAB_SKY_COMPONENTS];
    const size_t *rows;
    struct hslab_paged room; /* that holds them; zeros if they are used where they lie in a file */
};

/* Which set or mask of one of hslab's own files. The file is NULL for one that is not stored so. */
struct hslab_stored_place {
    struct hslab_file *file;
    size_t number;
};

/* What a set's file holds. */
enum hslab_set_form { HSLAB_MAP, HSLAB_COEFFICIENTS };

struct hslab_set {
    const char *name;  /* as results show it */
    const char *file;  /* FILE or FILE:/PATH */
    const char *group; /* that a list of maps put it in, or NULL */
    enum hslab_set_form form;
    size_t components;
    size_t nside;              /* or 0 if not known */
    size_t lmax, mmax;         /* of the file's coefficients; for a map, the defaults */
    char coordinates;          /* G, C or E, or 0 if not known */
    const char *unit;          /* or NULL if not known */
    size_t masks[HSLAB_PARTS]; /* indices into the sky's masks, or one of the two values above */
    bool beam_lost;            /* it had a beam, which its file did not keep */
    bool pure_b;               /* its B is purified; see analysis/pure.h */
    struct hslab_stored_place stored;
    struct hslab_facts facts; /* has what was inferred, for info to show */

    /* As the user gave them, or NULL. */
    const char *fields; /* the columns of a map */
    const char *mask_files[HSLAB_PARTS];
    const char *beam_text; /* a width or a file */

    /* The rest is set in an analysed sky, on the gang that holds the set. */
    struct hslab_coefficients alm;
    const double *beams[HSLAB_PARTS]; /* by l, or NULL for none; NaN if the beam was lost */

    /*
     * By l: how much of the set's own TT is due to the mean of its masked map. It is NULL or 0 if
     * there is no mask, or the user said what to remove, and NaN if the set's file does not say.
     */
    const double *mean_power;
};

/*
 * An effective mask: the weights of a mask file, but 0 at a map's bad pixels. Sets whose effective
 * masks are equal share one. Its coefficients have one component, and every m.
 */
struct hslab_mask {
    size_t lmax;
    size_t iterations;        /* of the analysis that gave its coefficients */
    size_t set;               /* the first set that uses it, whose gang holds its coefficients */
    enum hslab_sky_part part; /* the part of that set's map that it comes from, if not stored */
    struct hslab_stored_place stored;
    struct hslab_coefficients alm;

    /* Errors need products of masks, which only their pixels give. */
    size_t nside;         /* or 0 if the pixels are not kept */
    const double *pixels; /* in RING order; a stored mask has them once it is loaded */
};

struct hslab_sky {
    struct hslab_pool *pool;
    const struct hslab_sky_reader *reader;
    struct hslab_set *sets;
    size_t count;
    struct hslab_mask *masks;
    size_t mask_count;

    /* These are set in an analysed sky, and in the sky of a struct hslab_spectra. */
    size_t lmax, mmax;      /* of every set's coefficients */
    struct hslab_gang gang; /* says whose coefficients this rank has */
    size_t spare_memory;    /* for further coefficients; those beyond it go into scratch files */
};

/* Append a set or a mask. Pointers to the earlier ones may become invalid. */
HSLAB_NODISCARD enum hslab_status hslab_sky_add_set(struct hslab_sky *sky, struct hslab_set set,
                                                    struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_sky_add_mask(struct hslab_sky *sky, struct hslab_mask mask,
                                                     struct hslab_error *err);

/* Make room in the sky's pool for count components in a layout, and give them to fill. */
HSLAB_NODISCARD enum hslab_status hslab_sky_make_room(
    struct hslab_sky *sky, struct hslab_coefficients *alm, struct hslab_complex **components,
    size_t count, const struct hslab_alm_layout *layout, struct hslab_error *err);

/* The highest lmax of any of a sky's masks, or 0 if it has none. */
size_t hslab_highest_mask_l(const struct hslab_sky *sky);

/* Copy a sky and its lists of sets and masks. Names, beams and coefficients are shared. */
HSLAB_NODISCARD enum hslab_status hslab_sky_copy(struct hslab_pool *pool, struct hslab_sky **copy,
                                                 const struct hslab_sky *sky,
                                                 struct hslab_error *err);
