#include "format/snapshot/units.h"

#include <math.h>
#include <stdio.h>

#include "format/snapshot/hdf5.h"
#include "format/snapshot/particles.h"
#include "io/meaning/attribute_io.h"

#define SWIFT_PHYSICAL "Conversion factor to physical CGS (including cosmological corrections)"

/* What each code calls the attributes. */
static const struct {
    const char *factor, *a_power, *h_power;
} spellings[] = {
    {"to_cgs", "a_scaling", "h_scaling"},                               /* AREPO and Gadget-4 */
    {"CGSConversionFactor", "aexp-scale-exponent", "h-scale-exponent"}, /* EAGLE */
    {"Conversion factor to CGS (not including cosmological corrections)", "a-scale exponent",
     "h-scale exponent"},                                              /* SWIFT */
    {"CGS conversion factor", "a-scale exponent", "h-scale exponent"}, /* SWIFT before 2020 */
};

/* The symbols of which a unit is a product. */
enum { GRAM, CENTIMETRE, SECOND, AMPERE, KELVIN, SCALE_FACTOR, HUBBLE, SYMBOL_COUNT };
static const char *const symbols[SYMBOL_COUNT] = {"g", "cm", "s", "A", "K", "a", "h"};

struct unit {
    double factor;
    double powers[SYMBOL_COUNT];
    bool has_dimensions; /* the powers of those before SCALE_FACTOR are known */
    double physical;     /* the whole factor to physical cgs if the file has it, or else 0 */
};

/* Each is NaN if the file does not give it. */
struct cosmology {
    double a, h;
};

static struct cosmology read_cosmology(hid_t id)
{
    double comoving = NAN;
    double time = NAN;
    double redshift = NAN;
    hslab_snapshot_setting(id, "ComovingIntegrationOn", &comoving);
    hslab_snapshot_number(id, "/Header", "Time", &time);
    hslab_snapshot_number(id, "/Header", "Redshift", &redshift);

    /* In Gadget's cosmological runs the time is a. In its others, the redshift is 0. */
    struct cosmology cosmology = {.a = 1 / (1 + redshift), .h = NAN};
    if (comoving == 0)
        cosmology.a = 1;
    else if (comoving == 1 ? !isnan(time) : fabs(time / cosmology.a - 1) < 1e-6)
        cosmology.a = time;
    if (!hslab_snapshot_number(id, "/Header", "Scale-factor", &cosmology.a))
        hslab_snapshot_number(id, "/Header", "ExpansionFactor", &cosmology.a);

    if (!hslab_snapshot_setting(id, "HubbleParam", &cosmology.h))
        hslab_snapshot_setting(id, "h", &cosmology.h);
    if (cosmology.h == 0 && comoving == 0)
        cosmology.h = 1;
    return cosmology;
}

/* Get an attribute that is one number. Returns false, and leaves *value alone, if there is none. */
static bool get_number(struct hslab_attributes attributes, const char *name, double *value)
{
    return hslab_attributes_numbers(attributes, name, value, 1) == 1;
}

/* The dimensions are those that the dataset records, or else those of its role. */
static void read_dimensions(struct unit *unit, struct hslab_attributes attributes,
                            enum hslab_role role)
{
    static const char *const swift_names[] = {"U_M exponent", "U_L exponent", "U_t exponent",
                                              "U_I exponent", "U_T exponent"};
    double *powers = unit->powers;
    double length = role == HSLAB_POSITION ? 1 : 0;
    double velocity = role == HSLAB_VELOCITY ? 1 : 0;
    powers[GRAM] = role == HSLAB_MASS ? 1 : 0;
    unit->has_dimensions = role != HSLAB_NO_ROLE;

    if (get_number(attributes, "length_scaling", &length)) {
        get_number(attributes, "mass_scaling", &powers[GRAM]);
        get_number(attributes, "velocity_scaling", &velocity);
        unit->has_dimensions = true;
    }
    powers[CENTIMETRE] = length + velocity;
    powers[SECOND] = -velocity;

    for (size_t s = 0; s < HSLAB_LENGTH(swift_names); s++) {
        if (!get_number(attributes, swift_names[s], &powers[s]))
            break;
        unit->has_dimensions = true;
    }
}

/* Returns false if a dataset records no factor. */
static bool read_unit(struct unit *unit, struct hslab_attributes attributes, enum hslab_role role)
{
    *unit = (struct unit){0};
    size_t s = 0;
    while (s < HSLAB_LENGTH(spellings) &&
           !get_number(attributes, spellings[s].factor, &unit->factor))
        s++;
    get_number(attributes, SWIFT_PHYSICAL, &unit->physical);
    if (s < HSLAB_LENGTH(spellings)) {
        get_number(attributes, spellings[s].a_power, &unit->powers[SCALE_FACTOR]);
        get_number(attributes, spellings[s].h_power, &unit->powers[HUBBLE]);
    } else if (unit->physical != 0) {
        unit->factor = unit->physical;
    } else {
        return false;
    }
    read_dimensions(unit, attributes, role);

    /* SWIFT stores some values as physical ones, and still gives the power of a that they have. */
    double stored_as_physical = 0;
    get_number(attributes, "Value stored as physical", &stored_as_physical);
    if (stored_as_physical != 0) {
        unit->powers[SCALE_FACTOR] = 0;
        unit->physical = 0;
    }

    if (unit->factor == 0) /* AREPO's mark of a pure number */
        unit->factor = 1;
    return true;
}

/* Set *text to such as "3.08568e+21 cm a h^-1", or to NULL for a pure number. */
static enum hslab_status spell_unit(struct hslab_pool *pool, const char **text,
                                    const struct unit *unit, struct hslab_error *err)
{
    char spelt[256] = ""; /* each term starts with a space, and is under 20 bytes */
    size_t length = 0;
    if (unit->factor != 1)
        length = (size_t)snprintf(spelt, sizeof spelt, " %g%s", unit->factor,
                                  unit->has_dimensions ? "" : " cgs");
    for (size_t s = 0; s < SYMBOL_COUNT; s++) {
        const double power = unit->powers[s];
        if (power == 1)
            length += (size_t)snprintf(spelt + length, sizeof spelt - length, " %s", symbols[s]);
        else if (power != 0)
            length += (size_t)snprintf(spelt + length, sizeof spelt - length, " %s^%g", symbols[s],
                                       power);
    }

    *text = NULL;
    if (length == 0)
        return HSLAB_OK;
    return HSLAB_FORMAT(pool, *text, err, "%s", spelt + 1);
}

static enum hslab_status apply_unit(struct hslab_pool *pool, struct hslab_meaning *meaning,
                                    const struct unit *unit, struct cosmology cosmology,
                                    struct hslab_error *err)
{
    /* A power of 0 gives 1, even of a NaN. */
    double to_cgs = unit->physical;
    if (to_cgs == 0)
        to_cgs = unit->factor * pow(cosmology.a, unit->powers[SCALE_FACTOR]) *
                 pow(cosmology.h, unit->powers[HUBBLE]);
    if (isfinite(to_cgs) && to_cgs > 0)
        meaning->to_cgs = to_cgs;

    if (meaning->unit)
        return HSLAB_OK; /* the file spells it itself */
    return spell_unit(pool, &meaning->unit, unit, err);
}

enum hslab_status hslab_read_snapshot_units(struct hslab_table *table, hid_t id,
                                            struct hslab_error *err)
{
    struct cosmology cosmology = {0};
    bool has_cosmology = false;
    for (size_t c = 0; c < table->column_count; c++) {
        struct hslab_meaning *meaning = &table->columns[c].meaning;
        struct unit unit;
        if (!read_unit(&unit, meaning->attributes, meaning->role))
            continue;
        if (!has_cosmology)
            cosmology = read_cosmology(id);
        has_cosmology = true;
        if (apply_unit(table->pool, meaning, &unit, cosmology, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Give the attributes of the masses that the file stores for some other type, if it has any. */
static enum hslab_status find_stored_masses(struct hslab_pool *pool,
                                            struct hslab_attributes *attributes, hid_t id,
                                            const char *where, struct hslab_error *err)
{
    static const char *const names[] = {"Masses", "Mass"};
    *attributes = (struct hslab_attributes){0};
    for (size_t type = 0; type < HSLAB_MOST_PARTICLE_TYPES; type++) {
        char path[64];
        const size_t length = (size_t)snprintf(path, sizeof path, "/PartType%zu", type);
        if (H5Lexists(id, path, H5P_DEFAULT) <= 0)
            continue;
        for (size_t i = 0; i < HSLAB_LENGTH(names); i++) {
            snprintf(path + length, sizeof path - length, "/%s", names[i]);
            if (H5Lexists(id, path, H5P_DEFAULT) > 0)
                return hslab_attributes_load(pool, attributes, id, path, where, err);
        }
    }
    return HSLAB_OK;
}

/* Read the run's unit of mass. In all these codes, it has the same power of h as that of length. */
static bool read_run_mass_unit(struct unit *unit, const struct hslab_table *table, hid_t id)
{
    const size_t c = hslab_table_index_of(table, "Coordinates");
    struct unit length;
    if (c == table->column_count ||
        !read_unit(&length, table->columns[c].meaning.attributes, HSLAB_POSITION))
        return false;

    *unit = (struct unit){.powers = {[GRAM] = 1, [HUBBLE] = length.powers[HUBBLE]},
                          .has_dimensions = true};
    return hslab_snapshot_setting(id, "UnitMass_in_g", &unit->factor) ||
           hslab_snapshot_setting(id, "Unit mass in cgs (U_M)", &unit->factor);
}

enum hslab_status hslab_read_mass_table_unit(const struct hslab_table *table,
                                             struct hslab_meaning *meaning, hid_t id,
                                             struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_attributes stored;
    if (find_stored_masses(&local, &stored, id, table->name, err))
        return HSLAB_FAILED;
    struct unit unit;
    if (!read_unit(&unit, stored, HSLAB_MASS) && !read_run_mass_unit(&unit, table, id))
        return HSLAB_OK;
    return apply_unit(table->pool, meaning, &unit, read_cosmology(id), err);
}
