/*
 * What the values of a dataset, a column or a field mean, beyond their type in memory. A meaning is
 * a plain value, which is copied freely. All zeros says that nothing more is known.
 *
 * Missing values are kept among the others, so code that only moves rows need not know of them.
 * If has_missing is set, then a missing float is NaN, a missing text is empty, and a missing
 * integer is missing_integer, which no real value of the column equals.
 */
#pragma once

#include "base/type.h"
#include "io/meaning/attribute_list.h"

/* What a type in memory stands for. Writers store the values as this again. */
enum hslab_logical {
    HSLAB_PLAIN,
    HSLAB_BOOL, /* int8, holding 0 or 1 */
    HSLAB_ENUM, /* integers that have names */
    HSLAB_HALF  /* float32, holding values that float16 has */
};

struct hslab_enumeration {
    size_t count;
    const char **names;
    int64_t *values;
};

/* What a column is to the algorithms on particles, whatever its file calls it. */
enum hslab_role { HSLAB_NO_ROLE, HSLAB_POSITION, HSLAB_VELOCITY, HSLAB_MASS, HSLAB_ID };

/* "position", "velocity", "mass" or "id", as files and info spell it. NULL for no role. */
const char *hslab_role_name(enum hslab_role role);

/* An object in an input file. */
struct hslab_origin {
    struct hslab_file *file; /* NULL if there is no such object */
    const char *path;
};

struct hslab_meaning {
    enum hslab_logical logical;
    const struct hslab_enumeration *enumeration; /* for HSLAB_ENUM */

    bool has_missing;
    uint64_t missing_integer; /* as hslab_load_integer() gives it */

    const char *unit; /* of the values as they are, as the file spells it, or NULL */
    double to_cgs;    /* the factor that gives physical cgs values, or 0 if none is recorded */

    const char *quantity; /* such as "D_l", where the name and unit leave it open; or NULL */

    enum hslab_role role;
    size_t role_axis; /* for a position or velocity that has a column for each axis */

    struct hslab_attributes attributes; /* that it has in an HDF5 file, and keeps in an output */
    struct hslab_origin origin;
};

/* The meaning of the same values when they are converted to float64, with NaN where missing. */
struct hslab_meaning hslab_meaning_as_doubles(struct hslab_meaning meaning);

/*
 * The meaning of other float64 values of the same quantity, such as sums, means or differences. It
 * has only the unit, the quantity, the factor to cgs and has_missing.
 */
struct hslab_meaning hslab_meaning_same_unit(struct hslab_meaning meaning);

/* Whether values of a type are integers, of which some may stand for missing ones. */
static inline bool hslab_is_masked_integer(const struct hslab_meaning *meaning,
                                           struct hslab_type type)
{
    return meaning->has_missing && hslab_is_integer(type);
}

/* Whether one value of a type is missing. */
bool hslab_is_missing(const struct hslab_meaning *meaning, struct hslab_type type,
                      const void *value);

/* Store a missing value of a type. The meaning must have has_missing set. */
void hslab_store_missing(const struct hslab_meaning *meaning, struct hslab_type type, void *value);

/* The usual missing_integer for a type: its least value if it is signed, else its greatest. */
uint64_t hslab_usual_missing_integer(struct hslab_type type);

/* Convert n numbers of a type to doubles, with NaN where missing. The arrays may not overlap. */
void hslab_load_doubles(double *out, const struct hslab_meaning *meaning, struct hslab_type type,
                        const void *values, size_t n);

/* meaning->logical, or HSLAB_PLAIN if the values have been given a type that cannot stand for it.
 */
enum hslab_logical hslab_logical_type(struct hslab_type type, const struct hslab_meaning *meaning);
