#include "format/enzo/parameters.h"

#include <math.h>

#include "format/enzo/lines.h"

#define PERIODIC_FACE 3 /* Enzo's number for the boundary condition */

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

/* Fill in found, by enum parameter, and labels. */
static enum hslab_status parse_file(struct hslab_pool *pool, struct hslab_enzo_numbers *found,
                                    struct hslab_names *labels, const struct hslab_file *file,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_enzo_lines lines = {.file = file->name};
    if (hslab_file_text(&local, &lines.rest, file, err))
        return HSLAB_FAILED;

    while (hslab_enzo_next_line(&lines)) {
        enum hslab_status status;
        if (hslab_starts_with(lines.key, "DataLabel[") && lines.values[0] != '\0')
            status = hslab_names_add(pool, labels, lines.values, err);
        else
            status = hslab_enzo_parse_numbers(&lines, keys, found, PARAMETER_COUNT, err);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_enzo_read_parameters(struct hslab_mesh *mesh, int64_t *ratio,
                                             struct hslab_names *labels,
                                             const struct hslab_file *file, struct hslab_error *err)
{
    struct hslab_enzo_numbers found[PARAMETER_COUNT] = {0};
    if (parse_file(mesh->pool, found, labels, file, err))
        return HSLAB_FAILED;

    const size_t dimensions = (size_t)found[RANK].values[0];
    for (size_t k = 0; k < FIRST_OPTIONAL; k++) {
        const bool is_scalar = k == RANK || k == RATIO;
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
    }
    set_units(mesh->units, found);
    *ratio = (int64_t)found[RATIO].values[0];
    return HSLAB_OK;
}
