/* A group of a snapshot's HDF5 file as a table, with its box, roles, units and masses. */
#include <math.h>

#include "format/columns/alias.h"
#include "format/columns/group.h"
#include "format/snapshot/hdf5.h"
#include "format/snapshot/particles.h"
#include "format/snapshot/units.h"
#include "table/points/roles.h"

/* The options of compilation that change one axis of the box. */
static const struct {
    const char *longer;     /* AREPO multiplies the side by this */
    const char *halvings;   /* Gadget-4 halves it so many times */
    const char *reflective; /* AREPO has walls, or lets gas flow out */
} axis_options[3] = {
    {"LONG_X", "LONG_X_BITS", "REFLECTIVE_X"},
    {"LONG_Y", "LONG_Y_BITS", "REFLECTIVE_Y"},
    {"LONG_Z", "LONG_Z_BITS", "REFLECTIVE_Z"},
};

static bool was_compiled_with(hid_t id, const char *option)
{
    return H5Aexists_by_name(id, "/Config", option, H5P_DEFAULT) > 0;
}

enum wrapping { ISOLATED, PERIODIC, UNSTATED };

static enum wrapping read_wrapping(hid_t id, bool has_config)
{
    double periodic;
    if (hslab_snapshot_setting(id, "PeriodicBoundariesOn", &periodic) ||
        hslab_snapshot_setting(id, "InitialConditions:periodic", &periodic))
        return periodic != 0 ? PERIODIC : ISOLATED;
    if (!has_config)
        return UNSTATED;
    if (was_compiled_with(id, "PERIODIC"))
        return PERIODIC;

    /* Gadget-4, which alone has classes of softening, is periodic only if it is compiled so. */
    double unused;
    const bool is_gadget_4 = was_compiled_with(id, "NSOFTCLASSES") ||
                             hslab_snapshot_setting(id, "SofteningComovingClass0", &unused);
    return is_gadget_4 ? ISOLATED : UNSTATED;
}

/* Read an option of compilation that is a number. Returns false if it is set to something else. */
static bool read_option(hid_t id, const char *option, double *value)
{
    return !was_compiled_with(id, option) || hslab_snapshot_number(id, "/Config", option, value);
}

/* Make any use of the box an error, which --box-size settles. */
static enum hslab_status doubt_box(struct hslab_table *table, const char *file_name,
                                   const char *attribute, struct hslab_error *err)
{
    return HSLAB_FORMAT(table->pool, table->box_conflict, err,
                        "%s: its %s does not give the sides of a box", file_name, attribute);
}

static enum hslab_status read_box(struct hslab_table *table, hid_t id, const char *file_name,
                                  struct hslab_error *err)
{
    const bool has_config = H5Lexists(id, "/Config", H5P_DEFAULT) > 0;
    const enum wrapping wrapping = read_wrapping(id, has_config);
    if (wrapping == ISOLATED)
        return HSLAB_OK;
    if (H5Aexists_by_name(id, "/Header", "BoxSize", H5P_DEFAULT) <= 0)
        return HSLAB_OK;

    double sides[HSLAB_MOST_PARTICLE_TYPES] = {0};
    const size_t count = hslab_snapshot_numbers(id, "/Header", "BoxSize", sides);
    if (count == 0 || count > 3)
        return doubt_box(table, file_name, "BoxSize", err);
    for (size_t axis = 0; axis < 3; axis++) {
        double side = count == 1 ? sides[0] : sides[axis];
        if (has_config && count == 1) {
            double longer = 1;
            double halvings = 0;
            if (!read_option(id, axis_options[axis].longer, &longer))
                return doubt_box(table, file_name, axis_options[axis].longer, err);
            if (!read_option(id, axis_options[axis].halvings, &halvings))
                return doubt_box(table, file_name, axis_options[axis].halvings, err);
            side = side * longer / exp2(halvings);
        }
        if (!isfinite(side) || side < 0)
            return hslab_fail(err, "%s: its BoxSize is %g, which is no length", file_name, side);
        if (!has_config || !was_compiled_with(id, axis_options[axis].reflective))
            table->period[axis] = side;
    }
    return wrapping == UNSTATED ? hslab_infer_periodic(table, err) : HSLAB_OK;
}

static enum hslab_status supply_masses(struct hslab_table *table, hid_t id, const char *path,
                                       struct hslab_error *err)
{
    size_t type;
    if (!hslab_parse_particle_type(path, &type))
        return HSLAB_OK;

    /* SWIFT's black holes have another name. A second one lets them be read with other types. */
    if (hslab_table_has(table, "DynamicalMasses") && !hslab_table_has(table, "Masses"))
        return hslab_table_add_alias(table, "Masses", "DynamicalMasses", err);
    if (hslab_role_names(table, HSLAB_MASS).count > 0)
        return HSLAB_OK;

    double masses[HSLAB_MOST_PARTICLE_TYPES];
    const size_t count = hslab_h5_numbers(id, "/Header", "MassTable", masses, HSLAB_LENGTH(masses));
    if (type >= count || masses[type] == 0)
        return HSLAB_OK; /* this type has no fixed mass */

    struct hslab_meaning meaning = {0};
    if (hslab_read_mass_table_unit(table, &meaning, id, err) ||
        hslab_supply_masses(table, "Masses", masses[type], meaning, err))
        return HSLAB_FAILED;
    if (!hslab_table_has(table, "Velocity"))
        return HSLAB_OK;

    /* EAGLE's names are in the singular. This second name lets its types be read together. */
    if (hslab_supply_masses(table, "Mass", masses[type], meaning, err))
        return HSLAB_FAILED;
    table->columns[table->column_count - 1].derived = true;
    return HSLAB_OK;
}

/* The counts in a lone file go stale in cut-outs, but in a set a shortfall means a broken file. */
static enum hslab_status check_rows(const struct hslab_table *table, hid_t id, const char *path,
                                    struct hslab_error *err)
{
    const double promised = hslab_hdf5_snapshot_rows(id, path);
    if ((double)table->rows >= promised || hslab_hdf5_snapshot_file_count(id) <= 1)
        return HSLAB_OK;
    return hslab_fail(err,
                      "%s has %zu rows, but its header counts %.0f, so the snapshot is incomplete; "
                      "--only-named reads the given files as they are",
                      table->name, table->rows, promised);
}

enum hslab_status hslab_hdf5_snapshot_open(struct hslab_table *table, struct hslab_file *file,
                                           const char *path, bool whole_set,
                                           struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;

    /* A file with no rows for a group often lacks it. Only the whole set shows a misspelt name. */
    const bool is_in_set = whole_set && hslab_hdf5_snapshot_file_count(id) > 1;
    const bool has_group = H5Lexists(id, path, H5P_DEFAULT) > 0;
    if (!has_group && !is_in_set && !hslab_is_usual_group(path))
        return hslab_fail_no_object(file, path, err);
    if (has_group) {
        const struct hslab_origin group = {.file = file, .path = path};
        if (hslab_open_group(table, group, HSLAB_SIMULATION, err) ||
            hslab_file_hdf5(file, &id, err))
            return HSLAB_FAILED;
    }
    if (whole_set && check_rows(table, id, path, err))
        return HSLAB_FAILED;
    if (read_box(table, id, file->name, err) ||
        hslab_hdf5_snapshot_time(table->pool, &table->facts, id, err))
        return HSLAB_FAILED;
    if (table->column_count == 0)
        return HSLAB_OK;

    hslab_assign_snapshot_roles(table);
    return hslab_read_snapshot_units(table, id, err) || supply_masses(table, id, path, err);
}
