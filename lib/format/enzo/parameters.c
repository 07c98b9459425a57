#include "format/enzo/parameters.h"

#include <math.h>

#include "base/number.h"
#include "format/enzo/lines.h"
#include "format/enzo/units.h"
#include "mesh/space/system.h"

#define PERIODIC_FACE 3 /* Enzo's number for the boundary condition */
#define FACTOR_KEY "#DataCGSConversionFactor["
#define LABEL_KEY "DataLabel["

/* The constants of Enzo's comoving units, in cgs. */
#define MEGAPARSEC 3.085678e24
#define CRITICAL_DENSITY 1.8788e-29 /* for h = 1 */
#define COMOVING_TIME 2.519445e17   /* 1 / sqrt(4 pi G CRITICAL_DENSITY) */

enum parameter {
    RANK,
    CELLS,
    LEFT_EDGE,
    RIGHT_EDGE,
    BOUNDARY,
    RATIO,
    FIRST_OPTIONAL,
    LENGTH_UNIT = FIRST_OPTIONAL,
    DENSITY_UNIT,
    TIME_UNIT,
    COMOVING,
    HUBBLE,
    OMEGA_MATTER,
    BOX_SIZE,
    INITIAL_REDSHIFT,
    REDSHIFT,
    COORDINATE,
    PARAMETER_COUNT
};

static const struct hslab_enzo_key keys[PARAMETER_COUNT] = {
    [RANK] = {.name = "TopGridRank", .integer = true},
    [CELLS] = {.name = "TopGridDimensions", .integer = true},
    [LEFT_EDGE] = {.name = "DomainLeftEdge"},
    [RIGHT_EDGE] = {.name = "DomainRightEdge"},
    [BOUNDARY] = {.name = "LeftFaceBoundaryCondition", .integer = true},
    [RATIO] = {.name = "RefineBy", .integer = true},
    [LENGTH_UNIT] = {.name = "LengthUnits"},
    [DENSITY_UNIT] = {.name = "DensityUnits"},
    [TIME_UNIT] = {.name = "TimeUnits"},
    [COMOVING] = {.name = "ComovingCoordinates", .integer = true},
    [HUBBLE] = {.name = "CosmologyHubbleConstantNow"},
    [OMEGA_MATTER] = {.name = "CosmologyOmegaMatterNow"},
    [BOX_SIZE] = {.name = "CosmologyComovingBoxSize"},
    [INITIAL_REDSHIFT] = {.name = "CosmologyInitialRedshift"},
    [REDSHIFT] = {.name = "CosmologyCurrentRedshift"},
    [COORDINATE] = {.name = "Coordinate", .integer = true},
};

static double value_or_one(const struct hslab_enzo_numbers *numbers)
{
    return numbers->count > 0 ? numbers->values[0] : 1;
}

/* A comoving run's units follow from its cosmology, as proper ones at the output's redshift. */
static void set_units(double *units, const struct hslab_enzo_numbers *found)
{
    if (found[COMOVING].values[0] == 0) {
        units[HSLAB_LENGTH_UNIT] = value_or_one(&found[LENGTH_UNIT]);
        units[HSLAB_DENSITY_UNIT] = value_or_one(&found[DENSITY_UNIT]);
        units[HSLAB_TIME_UNIT] = value_or_one(&found[TIME_UNIT]);
        return;
    }

    const double h = found[HUBBLE].values[0];
    const double matter = found[OMEGA_MATTER].values[0];
    const double now = 1 + found[REDSHIFT].values[0];
    const double initially = 1 + found[INITIAL_REDSHIFT].values[0];
    units[HSLAB_LENGTH_UNIT] = MEGAPARSEC * found[BOX_SIZE].values[0] / h / now;
    units[HSLAB_DENSITY_UNIT] = CRITICAL_DENSITY * matter * h * h * now * now * now;
    units[HSLAB_TIME_UNIT] = COMOVING_TIME / sqrt(matter) / h / pow(initially, 1.5);
}

/* The constants of a file, which are too many to search one by one as each is added. */
struct constants {
    struct hslab_pool *pool;
    struct hslab_facts *facts;
    struct hslab_name_index names;
};

/* name has to last as long as the pool. As in Enzo, a later line overrides an earlier one. */
static enum hslab_status set_constant(struct constants *constants, const char *name, double value,
                                      struct hslab_error *err)
{
    struct hslab_facts *facts = constants->facts;
    size_t i = hslab_name_index_find(&constants->names, name);
    if (i == HSLAB_NO_NAME) {
        if (hslab_name_index_add(constants->pool, &constants->names, name, err) ||
            HSLAB_GROW(constants->pool, facts->constants, facts->constant_count, err))
            return HSLAB_FAILED;
        i = facts->constant_count++;
    }
    facts->constants[i] = (struct hslab_constant){.name = name, .value = value};
    return HSLAB_OK;
}

/* Parse the first word of *text as a number, and move on to the next. The text stays as it is. */
static bool scan_number(char **text, double *value)
{
    char *end = *text + strcspn(*text, " \t");
    const char after = *end;
    *end = '\0';
    const bool is_number = hslab_parse_real(*text, value) && isfinite(*value);
    *end = after;
    *text = end + strspn(end, " \t");
    return is_number;
}

/* Add the numbers that start a line's values: one as the constant KEY, or several as KEY[i]. */
static enum hslab_status add_numbers(struct constants *constants, const char *key, char *text,
                                     struct hslab_error *err)
{
    double value, next;
    if (!scan_number(&text, &value))
        return HSLAB_OK;
    bool has_next = scan_number(&text, &next);
    if (!has_next)
        return set_constant(constants, key, value, err);

    for (size_t i = 0;; i++) {
        const char *name;
        if (HSLAB_FORMAT(constants->pool, name, err, "%s[%zu]", key, i) ||
            set_constant(constants, name, value, err))
            return HSLAB_FAILED;
        if (!has_next)
            return HSLAB_OK;
        value = next;
        has_next = scan_number(&text, &next);
    }
}

/* Add a line's constants. label is the latest line that named a field. */
static enum hslab_status add_line(struct constants *constants, const struct hslab_enzo_lines *line,
                                  const struct hslab_enzo_lines *label, struct hslab_error *err)
{
    if (line->key[0] != '#')
        return add_numbers(constants, line->key, line->values, err);

    /* A field's factor to cgs is a comment after its label, with the same number. */
    if (!label->key || !hslab_starts_with(line->key, FACTOR_KEY) ||
        strcmp(line->key + strlen(FACTOR_KEY), label->key + strlen(LABEL_KEY)) != 0)
        return HSLAB_OK;
    const char *name;
    return HSLAB_FORMAT(constants->pool, name, err, HSLAB_ENZO_FACTOR, label->values) ||
           add_numbers(constants, name, line->values, err);
}

/* Fill in found, by enum parameter, labels, and the mesh's constants. */
static enum hslab_status parse_file(struct hslab_mesh *mesh, struct hslab_enzo_numbers *found,
                                    struct hslab_names *labels, const struct hslab_file *file,
                                    struct hslab_error *err)
{
    struct constants constants = {.pool = mesh->pool, .facts = &mesh->facts};
    struct hslab_enzo_lines lines = {.file = file->name};
    struct hslab_enzo_lines label = {0};
    if (hslab_file_text(mesh->pool, &lines.rest, file, err))
        return HSLAB_FAILED;

    while (hslab_enzo_next_line(&lines)) {
        enum hslab_status status;
        if (hslab_starts_with(lines.key, LABEL_KEY) && lines.values[0] != '\0') {
            label = lines;
            status = hslab_names_add(mesh->pool, labels, lines.values, err);
        } else {
            status = add_line(&constants, &lines, &label, err) ||
                     hslab_enzo_parse_numbers(&lines, keys, found, PARAMETER_COUNT, err);
        }
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Add the constants that have one name in every format. */
static enum hslab_status add_usual_constants(struct hslab_mesh *mesh,
                                             const struct hslab_enzo_numbers *found,
                                             struct hslab_error *err)
{
    const struct hslab_constant *time = hslab_find_constant(&mesh->facts, "InitialTime");
    if (time && hslab_add_constant(mesh->pool, &mesh->facts, "time", time->value, err))
        return HSLAB_FAILED;
    if (found[COMOVING].values[0] == 0 || found[REDSHIFT].count == 0)
        return HSLAB_OK;
    return hslab_add_constant(mesh->pool, &mesh->facts, "redshift", found[REDSHIFT].values[0], err);
}

static enum hslab_status set_geometry(struct hslab_mesh *mesh, double coordinate, const char *file,
                                      struct hslab_error *err)
{
    if (coordinate > 2)
        return hslab_fail(err, "%s: Coordinate = %g is no geometry that hslab knows", file,
                          coordinate);
    if (coordinate > 0)
        hslab_mesh_set_geometry(mesh, coordinate == 1 ? HSLAB_SPHERICAL : HSLAB_CYLINDRICAL);
    return HSLAB_OK;
}

enum hslab_status hslab_enzo_read_parameters(struct hslab_mesh *mesh, int64_t *ratios,
                                             struct hslab_names *labels,
                                             const struct hslab_file *file, struct hslab_error *err)
{
    struct hslab_enzo_numbers found[PARAMETER_COUNT] = {0};
    if (parse_file(mesh, found, labels, file, err) || add_usual_constants(mesh, found, err))
        return HSLAB_FAILED;

    const size_t dimensions = (size_t)found[RANK].values[0];
    for (size_t k = 0; k < FIRST_OPTIONAL; k++) {
        const bool is_scalar = k == RANK || (k == RATIO && found[k].count == 1);
        const size_t needed = is_scalar ? 1 : hslab_min(dimensions, 3);
        if (found[k].count < needed)
            return hslab_fail(err, "%s: %s is missing or incomplete", file->name, keys[k].name);
    }

    size_t cells[3];
    for (size_t axis = 0; axis < 3; axis++)
        cells[axis] = (size_t)found[CELLS].values[axis];
    const bool x_fastest = true;
    if (hslab_mesh_start(mesh, dimensions, cells, x_fastest, err))
        return HSLAB_FAILED;

    for (size_t axis = 0; axis < dimensions; axis++) {
        mesh->left[axis] = found[LEFT_EDGE].values[axis];
        mesh->right[axis] = found[RIGHT_EDGE].values[axis];
        mesh->periodic[axis] = found[BOUNDARY].values[axis] == PERIODIC_FACE;
        ratios[axis] = (int64_t)found[RATIO].values[found[RATIO].count == 1 ? 0 : axis];
    }
    set_units(mesh->units, found);
    return set_geometry(mesh, found[COORDINATE].values[0], file->name, err) ||
           hslab_enzo_note_velocity_unit(mesh, err);
}
