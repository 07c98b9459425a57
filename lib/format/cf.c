#include "format/cf.h"

#include <math.h>

#include "kernel/kernel.h"

#define BATCH 512 /* values that are unpacked at a time */

/* A stored value that means "missing". */
union marker {
    uint64_t integer; /* as hslab_load_integer() gives it */
    double real;
};

/* The read_context of an unpacked dataset. */
struct packing {
    struct hslab_dataset *packed;
    bool scaled;
    double scale, offset;
    bool has_missing;
    union marker *markers; /* all different, and none NaN */
    size_t marker_count;
};

static bool is_marked_integer(const struct packing *packing, const char *stored)
{
    const uint64_t value = hslab_load_integer(packing->packed->type, stored);
    for (size_t m = 0; m < packing->marker_count; m++)
        if (value == packing->markers[m].integer)
            return true;
    return false;
}

/* The reader of integers that have several markers. The first stands for them all. */
static enum hslab_status read_integers(struct hslab_dataset *dataset, const size_t *start,
                                       const size_t *count, void *out, struct hslab_error *err)
{
    const struct packing *packing = dataset->read_context;
    if (hslab_dataset_read(packing->packed, start, count, out, err))
        return HSLAB_FAILED;

    size_t total = 1;
    for (size_t axis = 0; axis < dataset->rank; axis++)
        total *= count[axis];
    for (size_t i = 0; i < total; i++) {
        char *value = (char *)out + i * dataset->type.size;
        if (is_marked_integer(packing, value))
            hslab_store_missing(&dataset->meaning, dataset->type, value);
    }
    return HSLAB_OK;
}

/* A marker as the double that the stored value becomes. */
static double marker_as_double(union marker marker, struct hslab_type type)
{
    if (type.kind == HSLAB_FLOAT)
        return marker.real;
    return type.kind == HSLAB_INT ? (double)(int64_t)marker.integer : (double)marker.integer;
}

static void unpack_batch(const struct packing *packing, double *values, size_t n)
{
    for (size_t m = 0; m < packing->marker_count; m++) {
        const double missing = marker_as_double(packing->markers[m], packing->packed->type);
        for (size_t i = 0; i < n; i++)
            values[i] = values[i] == missing ? NAN : values[i];
    }
    if (!packing->scaled)
        return;
    for (size_t i = 0; i < n; i++)
        values[i] = values[i] * packing->scale + packing->offset;
}

/* The reader of floats, and of all values that are scaled. */
static enum hslab_status read_floats(struct hslab_dataset *dataset, const size_t *start,
                                     const size_t *count, void *out, struct hslab_error *err)
{
    const struct packing *packing = dataset->read_context;
    const struct hslab_type packed_type = packing->packed->type;
    size_t total = 1;
    for (size_t axis = 0; axis < dataset->rank; axis++)
        total *= count[axis];

    /*
     * The packed values go into the end of out. The wider unpacked ones, written from its start,
     * then overwrite only packed values that have already been used.
     */
    char *packed = (char *)out + total * (dataset->type.size - packed_type.size);
    if (hslab_dataset_read(packing->packed, start, count, packed, err))
        return HSLAB_FAILED;

    for (size_t done = 0; done < total; done += BATCH) {
        const size_t n = hslab_min(total - done, BATCH);
        double values[BATCH];
        hslab_kernels->widen(values, packed + done * packed_type.size, n, packed_type, false);
        unpack_batch(packing, values, n);
        hslab_narrow((char *)out + done * dataset->type.size, dataset->type, values, n);
    }
    return HSLAB_OK;
}

/* Take number i of an attribute as a marker, unless the stored type has no such value. */
static enum hslab_status add_marker(struct hslab_pool *pool, struct packing *packing,
                                    const struct hslab_attribute *attribute, size_t i,
                                    struct hslab_error *err)
{
    const struct hslab_type type = packing->packed->type;
    union marker marker;
    if (hslab_is_integer(type)) {
        if (!hslab_attribute_integer(attribute, i, type, &marker.integer))
            return HSLAB_OK;
    } else {
        /* Writers often give a float32 variable a float64 attribute, such as 1e20. */
        marker.real = hslab_attribute_number(attribute, i);
        if (type.size == sizeof(float))
            marker.real = (float)marker.real;
    }

    packing->has_missing = true;
    if (type.kind == HSLAB_FLOAT && isnan(marker.real))
        return HSLAB_OK;
    for (size_t m = 0; m < packing->marker_count; m++)
        if (packing->markers[m].integer == marker.integer)
            return HSLAB_OK;
    if (HSLAB_GROW(pool, packing->markers, packing->marker_count, err))
        return HSLAB_FAILED;
    packing->markers[packing->marker_count++] = marker;
    return HSLAB_OK;
}

static bool marks_missing(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, "_FillValue") == 0 ||
           strcmp(attribute->name, "missing_value") == 0;
}

static enum hslab_status read_markers(struct hslab_pool *pool, struct packing *packing,
                                      struct hslab_error *err)
{
    struct hslab_attribute attribute = {0};
    while (hslab_attributes_next(packing->packed->meaning.attributes, &attribute)) {
        if (!marks_missing(&attribute))
            continue;
        for (size_t i = 0; i < attribute.count; i++)
            if (add_marker(pool, packing, &attribute, i, err))
                return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* NetCDF's library has marked its files since version 4.4. Older ones show it in other ways. */
static enum hslab_status is_netcdf_variable(const struct hslab_dataset *dataset, bool *is_netcdf,
                                            struct hslab_error *err)
{
    hid_t file;
    if (hslab_file_hdf5(dataset->file, &file, err))
        return HSLAB_FAILED;
    const struct hslab_attributes own = dataset->meaning.attributes;
    *is_netcdf = hslab_attributes_has(own, "_Netcdf4Coordinates") ||
                 hslab_attributes_has(own, "_Netcdf4Dimid") ||
                 H5Aexists(file, "_NCProperties") > 0 || H5Aexists(file, "_nc3_strict") > 0 ||
                 H5Aexists(file, "Conventions") > 0;
    return HSLAB_OK;
}

/* Leave *value as it is if the dataset lacks the attribute. */
static enum hslab_status read_one_number(const struct hslab_dataset *dataset, const char *name,
                                         double *value, struct hslab_error *err)
{
    const struct hslab_attributes list = dataset->meaning.attributes;
    if (hslab_attributes_has(list, name) && hslab_attributes_numbers(list, name, value, 1) == 0)
        return hslab_fail(err, "%s:%s: its %s is not one number", dataset->file->name,
                          dataset->path, name);
    return HSLAB_OK;
}

static enum hslab_status read_scale(struct packing *packing, struct hslab_error *err)
{
    const struct hslab_dataset *packed = packing->packed;
    const struct hslab_attributes list = packed->meaning.attributes;
    if (!hslab_attributes_has(list, "scale_factor") && !hslab_attributes_has(list, "add_offset"))
        return HSLAB_OK;

    packing->scaled = hslab_is_integer(packed->type);
    if (!packing->scaled && is_netcdf_variable(packed, &packing->scaled, err))
        return HSLAB_FAILED;
    if (!packing->scaled)
        return HSLAB_OK;
    return read_one_number(packed, "scale_factor", &packing->scale, err) ||
           read_one_number(packed, "add_offset", &packing->offset, err);
}

static bool gives_scale(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, "scale_factor") == 0 ||
           strcmp(attribute->name, "add_offset") == 0;
}

static bool describes_packed_values(const struct hslab_attribute *attribute)
{
    static const char *const names[] = {"valid_range", "valid_min", "valid_max", "_Unsigned"};
    return gives_scale(attribute) || marks_missing(attribute) ||
           HSLAB_INDEX_OF(attribute->name, names, HSLAB_LENGTH(names)) < HSLAB_LENGTH(names);
}

/* NetCDF's numbers for a variable's dimensions hold only in its own file. */
static bool holds_dimension_ids(const struct hslab_attribute *attribute)
{
    return hslab_starts_with(attribute->name, "_Netcdf4");
}

/* Change a meaning to that of the unpacked values, without the attributes that have been used. */
static enum hslab_status unpack_meaning(struct hslab_pool *pool, struct hslab_meaning *meaning,
                                        const struct packing *packing, struct hslab_error *err)
{
    if (hslab_attributes_remove(pool, &meaning->attributes, holds_dimension_ids, err))
        return HSLAB_FAILED;
    if (packing->scaled) {
        *meaning = hslab_meaning_as_doubles(*meaning);
        meaning->has_missing = true;
        return hslab_attributes_remove(pool, &meaning->attributes, describes_packed_values, err);
    }

    /* Drop scale_factor and add_offset, or a reader of our output would unpack these integers. */
    const bool is_integer = hslab_is_integer(packing->packed->type);
    if (is_integer && hslab_attributes_remove(pool, &meaning->attributes, gives_scale, err))
        return HSLAB_FAILED;
    if (!packing->has_missing)
        return HSLAB_OK;

    meaning->has_missing = true;
    if (is_integer && packing->markers)
        meaning->missing_integer = packing->markers[0].integer;
    return hslab_attributes_remove(pool, &meaning->attributes, marks_missing, err);
}

/* Replace *dataset by one that reads from it, and changes the values. */
static enum hslab_status derive(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                const struct packing *found, struct hslab_error *err)
{
    const struct hslab_dataset *packed = *dataset;
    struct packing *packing;
    if (HSLAB_NEW(pool, packing, 1, err) || HSLAB_NEW(pool, *dataset, 1, err))
        return HSLAB_FAILED;
    *packing = *found;

    struct hslab_dataset *unpacked = *dataset;
    *unpacked = *packed;
    if (found->scaled)
        unpacked->type = HSLAB_F64;
    unpacked->mapped = NULL;
    unpacked->read = hslab_is_integer(unpacked->type) ? read_integers : read_floats;
    unpacked->read_context = packing;
    return HSLAB_OK;
}

enum hslab_status hslab_dataset_unpack(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                       enum hslab_convention convention, struct hslab_error *err)
{
    struct hslab_dataset *packed = *dataset;
    if (packed->unreadable)
        return HSLAB_OK;
    if (packed->type.kind == HSLAB_STRING) {
        const char *fill = hslab_attributes_text(packed->meaning.attributes, "_FillValue");
        packed->meaning.has_missing = fill && *fill == '\0';
        return HSLAB_OK;
    }

    struct packing packing = {.packed = packed, .scale = 1};
    if (read_markers(pool, &packing, err))
        return HSLAB_FAILED;
    if (convention == HSLAB_GENERAL_HDF5 && read_scale(&packing, err))
        return HSLAB_FAILED;

    /* A meaning has one missing integer, or NaN for floats. Other markers must be rewritten. */
    const size_t markers_kept = hslab_is_integer(packed->type) ? 1 : 0;
    const bool values_change = packing.scaled || packing.marker_count > markers_kept;
    if (values_change && derive(pool, dataset, &packing, err))
        return HSLAB_FAILED;
    return unpack_meaning(pool, &(*dataset)->meaning, &packing, err);
}
