#include "format/enzo/units.h"

#include <fnmatch.h>
#include <stdio.h>

#define PRINTED_PRECISION 1e-5 /* older runs record their factors with six digits */

enum quantity { DENSITY, VELOCITY, ENERGY, MAGNETIC, TEMPERATURE, LENGTH, MASS, TIME, UNKNOWN };

static const char *const cgs_units[] = {
    [DENSITY] = "g cm^-3", [VELOCITY] = "cm s^-1", [ENERGY] = "erg g^-1",
    [MAGNETIC] = "G",      [TEMPERATURE] = "K",    [LENGTH] = "cm",
    [MASS] = "g",          [TIME] = "s",           [UNKNOWN] = "cgs",
};

static const struct {
    const char *pattern;
    enum quantity quantity;
} known_names[] = {
    {"Density", DENSITY},
    {"*_Density", DENSITY},
    {"*Colour", DENSITY},
    {"[xyz]-velocity", VELOCITY},
    {"particle_velocity_[xyz]", VELOCITY},
    {"TotalEnergy", ENERGY},
    {"Total_Energy", ENERGY},
    {"GasEnergy", ENERGY},
    {"Gas_Energy", ENERGY},
    {"B[xyz]", MAGNETIC},
    {"Temperature", TEMPERATURE},
    {"Dust_Temperature", TEMPERATURE},
    {"particle_position_[xyz]", LENGTH},
    {"particle_mass", MASS},
    {"creation_time", TIME},
    {"dynamical_time", TIME},
};

static enum quantity quantity_of(const char *name)
{
    for (size_t i = 0; i < HSLAB_LENGTH(known_names); i++)
        if (fnmatch(known_names[i].pattern, name, 0) == 0)
            return known_names[i].quantity;
    return UNKNOWN;
}

/* The value of a parameter, or 0 if the run lacks it. */
static double parameter(const struct hslab_mesh *mesh, const char *name)
{
    const struct hslab_constant *constant = hslab_find_constant(&mesh->facts, name);
    return constant ? constant->value : 0;
}

/* The factor that the run records for a field, unless the computed one is that with more digits. */
static double prefer_recorded(const struct hslab_mesh *mesh, const char *field, double computed)
{
    char name[256];
    snprintf(name, sizeof name, HSLAB_ENZO_FACTOR, field);
    const double recorded = parameter(mesh, name);
    if (recorded <= 0 || fabs(computed / recorded - 1) < PRINTED_PRECISION)
        return computed;
    return recorded;
}

/* The factor to cgs for a quantity, or 0 if the run gives none. */
static double factor_of(const struct hslab_mesh *mesh, enum quantity quantity)
{
    const bool comoving = parameter(mesh, "ComovingCoordinates") != 0;
    const bool has_units = comoving || parameter(mesh, "LengthUnits") != 0 ||
                           parameter(mesh, "DensityUnits") != 0 ||
                           parameter(mesh, "TimeUnits") != 0;
    const double length = has_units ? mesh->units[HSLAB_LENGTH_UNIT] : 0;
    const double time = has_units ? mesh->units[HSLAB_TIME_UNIT] : 0;
    double density = has_units ? mesh->units[HSLAB_DENSITY_UNIT] : 0;

    /* In a comoving run, the unit of velocity stays what it was at the start. */
    double velocity = has_units ? length / time : 0;
    if (comoving)
        velocity *= (1 + parameter(mesh, "CosmologyCurrentRedshift")) /
                    (1 + parameter(mesh, "CosmologyInitialRedshift"));
    density = prefer_recorded(mesh, "Density", density);
    velocity = prefer_recorded(mesh, "x-velocity", velocity);

    switch (quantity) {
    case DENSITY:
        return density;
    case VELOCITY:
        return velocity;
    case ENERGY:
        return velocity * velocity;
    case MAGNETIC: /* Enzo's solvers differ in how a comoving field scales */
        return comoving ? 0 : sqrt(4 * M_PI * density) * velocity;
    case TEMPERATURE:
        return 1;
    case LENGTH:
        return length;
    case MASS:
        return density * length * length * length;
    case TIME:
        return time;
    default:
        return 0;
    }
}

enum hslab_status hslab_enzo_give_unit(struct hslab_pool *pool, struct hslab_meaning *meaning,
                                       const char *name, const struct hslab_mesh *mesh,
                                       struct hslab_error *err)
{
    const enum quantity quantity = quantity_of(name);
    const double factor = prefer_recorded(mesh, name, factor_of(mesh, quantity));
    if (!(factor > 0 && isfinite(factor)))
        return HSLAB_OK;

    meaning->to_cgs = factor;
    meaning->unit = cgs_units[quantity];
    if (factor == 1)
        return HSLAB_OK;
    return HSLAB_FORMAT(pool, meaning->unit, err, "%g %s", factor, cgs_units[quantity]);
}

enum hslab_status hslab_enzo_note_velocity_unit(struct hslab_mesh *mesh, struct hslab_error *err)
{
    const double factor = factor_of(mesh, VELOCITY);
    if (parameter(mesh, "ComovingCoordinates") == 0 || !(factor > 0 && isfinite(factor)))
        return HSLAB_OK;
    struct hslab_inference unit = {.name = "velocity unit"};
    return HSLAB_FORMAT(mesh->pool, unit.value, err, "%.10g cm/s", factor) ||
           hslab_add_inference(mesh->pool, &mesh->facts, unit, err);
}
