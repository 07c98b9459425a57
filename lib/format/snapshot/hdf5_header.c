/* The attributes that describe a snapshot as a whole. */
#include <math.h>

#include "base/number.h"
#include "format/snapshot/hdf5.h"
#include "format/snapshot/particles.h"

#define MOST_VALUES HSLAB_MOST_PARTICLE_TYPES /* of an attribute that gives constants */

/* Where codes keep their settings. If two groups have one name, the earlier counts. */
static const char *const describing_groups[] = {
    "/Header", "/Parameters", "/RuntimePars", "/Cosmology", "/Units", "/Constants", "/Config",
};

/* The attributes of /Header that count the rows of a catalogue's group. */
static const struct {
    const char *path, *in_file, *in_all;
} catalogue_counts[] = {
    {"/Group", "Ngroups_ThisFile", "Ngroups_Total"},
    {"/Subhalo", "Nsubhalos_ThisFile", "Nsubhalos_Total"},
    {"/Subhalo", "Nsubgroups_ThisFile", "Nsubgroups_Total"},
    {"/Groups", "NumGroups_ThisFile", "NumGroups_Total"},
};

static bool has_attribute(hid_t id, const char *object, const char *name)
{
    return H5Lexists(id, object, H5P_DEFAULT) > 0 &&
           H5Aexists_by_name(id, object, name, H5P_DEFAULT) > 0;
}

size_t hslab_snapshot_numbers(hid_t id, const char *object, const char *name, double *values)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t count = hslab_h5_numbers(id, object, name, values, MOST_VALUES);
    if (count > 0)
        return count;

    /* A failed read or allocation is on record, and so stops the job. */
    struct hslab_error ignored;
    const char *text;
    if (hslab_h5_text(&local, &text, id, object, name, name, &ignored) || !text)
        return 0;
    return hslab_parse_real(hslab_trim((char *)text), values) ? 1 : 0;
}

bool hslab_snapshot_number(hid_t id, const char *object, const char *name, double *value)
{
    double values[MOST_VALUES];
    if (H5Aexists_by_name(id, object, name, H5P_DEFAULT) <= 0)
        return false;
    if (hslab_snapshot_numbers(id, object, name, values) != 1)
        return false;
    *value = values[0];
    return true;
}

bool hslab_snapshot_setting(hid_t id, const char *name, double *value)
{
    for (size_t g = 0; g < HSLAB_LENGTH(describing_groups); g++) {
        const char *group = describing_groups[g];
        if (H5Lexists(id, group, H5P_DEFAULT) > 0 && hslab_snapshot_number(id, group, name, value))
            return true;
    }
    return false;
}

double hslab_hdf5_snapshot_file_count(hid_t id)
{
    double count = 0;
    if (!hslab_snapshot_number(id, "/Header", "NumFilesPerSnapshot", &count))
        hslab_snapshot_number(id, "/Header", "NumFiles", &count);
    return count;
}

bool hslab_is_hdf5_snapshot(hid_t id, const char *path)
{
    if (hslab_hdf5_snapshot_file_count(id) >= 1)
        return true;

    /* Cut-outs and initial conditions that scripts wrote often have only a part of the header. */
    size_t type;
    if (!hslab_parse_particle_type(path, &type))
        return false;
    return has_attribute(id, "/Header", "MassTable") || has_attribute(id, "/Header", "BoxSize");
}

bool hslab_is_cut_out(hid_t id)
{
    return has_attribute(id, "/Header", "CutoutID") ||      /* Illustris and TNG */
           has_attribute(id, "/Header", "RegionExtracted"); /* EAGLE */
}

bool hslab_is_usual_group(const char *path)
{
    size_t type;
    if (hslab_parse_particle_type(path, &type))
        return type < HSLAB_MOST_PARTICLE_TYPES;
    const size_t count = HSLAB_LENGTH(catalogue_counts);
    return HSLAB_INDEX_OF(path, catalogue_counts, count) < count;
}

/* One entry of an attribute of /Header, or 0. */
static double header_entry(hid_t id, const char *name, size_t index)
{
    double values[MOST_VALUES];
    if (!has_attribute(id, "/Header", name))
        return 0;
    const size_t count = hslab_h5_numbers(id, "/Header", name, values, MOST_VALUES);
    return index < count && isfinite(values[index]) ? values[index] : 0;
}

static double catalogue_count(hid_t id, const char *path, bool in_all)
{
    double count = 0;
    for (size_t i = 0; i < HSLAB_LENGTH(catalogue_counts) && count == 0; i++) {
        const char *name = in_all ? catalogue_counts[i].in_all : catalogue_counts[i].in_file;
        if (strcmp(catalogue_counts[i].path, path) == 0)
            count = header_entry(id, name, 0);
    }
    return count;
}

double hslab_hdf5_snapshot_rows(hid_t id, const char *path)
{
    size_t type;
    if (hslab_parse_particle_type(path, &type))
        return header_entry(id, "NumPart_ThisFile", type);
    return catalogue_count(id, path, false);
}

double hslab_hdf5_snapshot_total(hid_t id, const char *path)
{
    size_t type;
    if (!hslab_parse_particle_type(path, &type))
        return catalogue_count(id, path, true);

    double total = header_entry(id, "NumPart_Total", type);
    if (total < 0)
        total += 0x1p32; /* the low word was stored with a sign */
    if (total >= 0x1p32)
        return total;
    return total + 0x1p32 * header_entry(id, "NumPart_Total_HighWord", type);
}

enum hslab_status hslab_hdf5_snapshot_time(struct hslab_pool *pool, struct hslab_facts *facts,
                                           hid_t id, struct hslab_error *err)
{
    static const char *const names[][2] = {{"time", "Time"}, {"redshift", "Redshift"}};
    for (size_t i = 0; i < HSLAB_LENGTH(names); i++) {
        double value;
        if (!hslab_snapshot_number(id, "/Header", names[i][1], &value) || isnan(value))
            continue;
        if (hslab_add_constant(pool, facts, names[i][0], value, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Whether an attribute describes only the file that has it. The second form is EAGLE's. */
static bool is_about_one_file(const char *name)
{
    return strstr(name, "ThisFile") || hslab_starts_with(name, "Number_of_");
}

/* The arguments of hslab_hdf5_snapshot_constants(), for its callback. */
struct collection {
    struct hslab_pool *pool;
    struct hslab_facts *facts;
    struct hslab_error *err;
};

static herr_t collect_attribute(hid_t group, const char *name, const H5A_info_t *info,
                                void *context)
{
    (void)info;
    const struct collection *collection = context;
    if (is_about_one_file(name))
        return H5_ITER_CONT;
    double values[MOST_VALUES];
    const size_t count = hslab_snapshot_numbers(group, ".", name, values);
    if (hslab_add_constants(collection->pool, collection->facts, name, values, count,
                            collection->err))
        return H5_ITER_STOP;
    return H5_ITER_CONT;
}

enum hslab_status hslab_hdf5_snapshot_constants(struct hslab_pool *pool, struct hslab_facts *facts,
                                                hid_t id, const char *where,
                                                struct hslab_error *err)
{
    if (hslab_hdf5_snapshot_time(pool, facts, id, err))
        return HSLAB_FAILED;

    struct collection collection = {.pool = pool, .facts = facts, .err = err};
    for (size_t g = 0; g < HSLAB_LENGTH(describing_groups); g++) {
        const char *group = describing_groups[g];
        if (H5Lexists(id, group, H5P_DEFAULT) <= 0)
            continue;
        const herr_t outcome = H5Aiterate_by_name(id, group, H5_INDEX_NAME, H5_ITER_INC, NULL,
                                                  collect_attribute, &collection, H5P_DEFAULT);
        if (outcome < 0)
            return hslab_fail_h5(err, where, group);
        if (outcome == H5_ITER_STOP)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
