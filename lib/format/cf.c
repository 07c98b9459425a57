#include "format/cf.h"

#include <math.h>
#include <strings.h>

#include "format/cf_values.h"
#include "kernel/kernel.h"

#define DEFAULT_REAL_FILL 9.9692099683868690e+36

/* What NetCDF fills a variable of a numeric type with, unless it has a _FillValue. */
static union hslab_marker default_fill(struct hslab_type type)
{
    if (type.kind == HSLAB_FLOAT)
        return (union hslab_marker){.real = DEFAULT_REAL_FILL};
    const uint64_t extreme = hslab_usual_missing_integer(type);
    const bool is_long = type.size == sizeof(uint64_t);
    if (type.kind == HSLAB_INT)
        return (union hslab_marker){.integer = extreme + (is_long ? 2 : 1)};
    return (union hslab_marker){.integer = extreme - (is_long ? 1 : 0)};
}

static bool says_unsigned(const struct hslab_dataset *dataset)
{
    const char *text = hslab_attributes_text(dataset->meaning.attributes, "_Unsigned");
    return text && strcasecmp(text, "true") == 0;
}

/*
 * Get number i of an attribute as a value of a dataset. Returns false if its type has no such
 * value. Integers that _Unsigned reinterprets have signed attributes, which it reinterprets too.
 */
static bool as_stored(const struct hslab_dataset *dataset, const struct hslab_attribute *attribute,
                      size_t i, union hslab_marker *value)
{
    const struct hslab_type type = dataset->type;
    if (type.kind == HSLAB_FLOAT) {
        /* Writers often give a float32 variable a float64 attribute, such as 1e20. */
        value->real = hslab_attribute_number(attribute, i);
        if (type.size == sizeof(float))
            value->real = (float)value->real;
        return true;
    }
    if (hslab_attribute_integer(attribute, i, type, &value->integer))
        return true;

    uint64_t bits;
    if (type.kind != HSLAB_UINT || !says_unsigned(dataset) ||
        !hslab_attribute_integer(attribute, i, HSLAB_TYPE(HSLAB_INT, type.size), &bits))
        return false;
    value->integer = hslab_load_integer(type, &bits);
    return true;
}

void hslab_store_fill_value(const struct hslab_dataset *dataset, void *value)
{
    const struct hslab_type type = dataset->type;
    memset(value, 0, type.size);
    if (type.kind == HSLAB_STRING)
        return;
    struct hslab_attribute attribute;
    union hslab_marker fill;
    if (!hslab_attributes_find(dataset->meaning.attributes, "_FillValue", &attribute) ||
        attribute.count == 0 || !as_stored(dataset, &attribute, 0, &fill))
        fill = default_fill(type);
    if (type.kind == HSLAB_FLOAT)
        hslab_narrow(value, type, &fill.real, 1);
    else
        memcpy(value, &fill.integer, type.size);
}

static enum hslab_status add_marker(struct hslab_pool *pool, struct hslab_packing *packing,
                                    union hslab_marker marker, struct hslab_error *err)
{
    const struct hslab_type type = packing->packed->type;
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

static enum hslab_status read_markers(struct hslab_pool *pool, struct hslab_packing *packing,
                                      struct hslab_error *err)
{
    struct hslab_attribute attribute = {0};
    while (hslab_attributes_next(packing->packed->meaning.attributes, &attribute)) {
        if (!marks_missing(&attribute))
            continue;
        for (size_t i = 0; i < attribute.count; i++) {
            union hslab_marker marker;
            if (!as_stored(packing->packed, &attribute, i, &marker))
                continue;
            if (add_marker(pool, packing, marker, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* NetCDF's numbers for a variable's dimensions hold only in its own file. */
static bool holds_dimension_ids(const struct hslab_attribute *attribute)
{
    return hslab_starts_with(attribute->name, "_Netcdf4");
}

static bool gives_scale(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, "scale_factor") == 0 ||
           strcmp(attribute->name, "add_offset") == 0;
}

/* Whether an attribute has its meaning only in a NetCDF file. */
static bool needs_netcdf(const struct hslab_attribute *attribute)
{
    static const char *const names[] = {"valid_range", "valid_min", "valid_max", "_Unsigned"};
    return HSLAB_INDEX_OF(attribute->name, names, HSLAB_LENGTH(names)) < HSLAB_LENGTH(names);
}

static bool has_attribute(const struct hslab_dataset *dataset, hslab_attribute_test *test)
{
    struct hslab_attribute attribute = {0};
    while (hslab_attributes_next(dataset->meaning.attributes, &attribute))
        if (test(&attribute))
            return true;
    return false;
}

/* NetCDF's library has marked its files since version 4.4. Older ones show it in other ways. */
static enum hslab_status is_in_netcdf_file(const struct hslab_dataset *dataset, bool *is_netcdf,
                                           struct hslab_error *err)
{
    hid_t file;
    if (hslab_file_hdf5(dataset->file, &file, err))
        return HSLAB_FAILED;
    *is_netcdf = H5Aexists(file, "_NCProperties") > 0 || H5Aexists(file, "_nc3_strict") > 0 ||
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

static enum hslab_status read_scale(struct hslab_packing *packing, struct hslab_error *err)
{
    packing->scaled = true;
    return read_one_number(packing->packed, "scale_factor", &packing->scale, err) ||
           read_one_number(packing->packed, "add_offset", &packing->offset, err);
}

/*
 * Narrow a valid range by number i of an attribute. It is in the units of the stored values, but
 * some writers give packed integers a range of floats, in the units of the unpacked ones.
 */
static void narrow_range(struct hslab_packing *packing, const struct hslab_attribute *attribute,
                         size_t i, bool is_low)
{
    const struct hslab_type type = packing->packed->type;
    struct hslab_valid_range *range = &packing->valid;
    double end = hslab_attribute_number(attribute, i);
    union hslab_marker stored;
    if (packing->scaled && hslab_is_integer(type) && attribute->number_type.kind == HSLAB_FLOAT) {
        range = &packing->result;
        end += fabs(packing->scale) * (is_low ? -0.5 : 0.5); /* packing has rounded the values */
    } else if (as_stored(packing->packed, attribute, i, &stored) && type.kind != HSLAB_INT) {
        end = type.kind == HSLAB_FLOAT ? stored.real : (double)stored.integer;
    }
    if (is_low)
        range->low = fmax(range->low, end);
    else
        range->high = fmin(range->high, end);
    packing->has_missing |= type.kind == HSLAB_FLOAT;
}

static void read_valid_range(struct hslab_packing *packing)
{
    const struct hslab_attributes list = packing->packed->meaning.attributes;
    struct hslab_attribute attribute;
    if (hslab_attributes_find(list, "valid_range", &attribute) && attribute.count == 2) {
        narrow_range(packing, &attribute, 0, true);
        narrow_range(packing, &attribute, 1, false);
        return;
    }
    if (hslab_attributes_find(list, "valid_min", &attribute) && attribute.count == 1)
        narrow_range(packing, &attribute, 0, true);
    if (hslab_attributes_find(list, "valid_max", &attribute) && attribute.count == 1)
        narrow_range(packing, &attribute, 0, false);
}

static bool limits_values(const struct hslab_packing *packing)
{
    return isfinite(packing->valid.low) || isfinite(packing->valid.high);
}

/* Integers with a valid range and no marker get one: an end of their type, if that is invalid. */
static enum hslab_status mark_invalid_integers(struct hslab_pool *pool,
                                               struct hslab_packing *packing,
                                               struct hslab_error *err)
{
    const struct hslab_type type = packing->packed->type;
    const uint64_t usual = hslab_usual_missing_integer(type);
    const uint64_t ends[] = {usual, ~usual};
    for (size_t i = 0; i < HSLAB_LENGTH(ends); i++) {
        double end;
        hslab_kernels->widen(&end, &ends[i], 1, type, false);
        const union hslab_marker marker = {.integer = hslab_load_integer(type, &ends[i])};
        if (end < packing->valid.low || end > packing->valid.high)
            return add_marker(pool, packing, marker, err);
    }
    packing->valid = (struct hslab_valid_range){.low = -INFINITY, .high = INFINITY};
    return HSLAB_OK;
}

static bool has_default_fill(const struct hslab_dataset *dataset, enum hslab_convention convention)
{
    if (convention == HSLAB_GENERAL_HDF5 && !has_attribute(dataset, holds_dimension_ids))
        return false;
    if (hslab_attributes_has(dataset->meaning.attributes, "_FillValue") || says_unsigned(dataset))
        return false;
    if (dataset->meaning.logical != HSLAB_PLAIN)
        return false;
    return dataset->type.size > 1 || convention == HSLAB_NETCDF;
}

/* Replace a dataset of signed integers by one that reads the same bits as unsigned. */
static enum hslab_status make_unsigned(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                       struct hslab_error *err)
{
    const struct hslab_dataset *stored = *dataset;
    if (HSLAB_NEW(pool, *dataset, 1, err))
        return HSLAB_FAILED;
    **dataset = *stored;
    (*dataset)->type.kind = HSLAB_UINT;
    return HSLAB_OK;
}

static enum hslab_status read_netcdf_rules(struct hslab_pool *pool, struct hslab_packing *packing,
                                           enum hslab_convention convention,
                                           struct hslab_error *err)
{
    const struct hslab_dataset *packed = packing->packed;
    if (has_default_fill(packed, convention) &&
        add_marker(pool, packing, default_fill(packed->type), err))
        return HSLAB_FAILED;
    read_valid_range(packing);
    if (hslab_is_integer(packed->type) && limits_values(packing) && packing->marker_count == 0)
        return mark_invalid_integers(pool, packing, err);
    return HSLAB_OK;
}

static bool describes_packed_values(const struct hslab_attribute *attribute)
{
    return gives_scale(attribute) || marks_missing(attribute) || needs_netcdf(attribute);
}

/* This tells xarray to decode characters, and makes it fail on the strings that hslab writes. */
static bool names_encoding(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, "_Encoding") == 0;
}

/* These make a dataset a dimension scale, which a copy of its values is not. */
static bool marks_scale(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, "CLASS") == 0 || strcmp(attribute->name, "NAME") == 0;
}

static enum hslab_status forget_dimensions(struct hslab_pool *pool, struct hslab_attributes *list,
                                           struct hslab_error *err)
{
    const char *class = hslab_attributes_text(*list, "CLASS");
    const bool is_scale = class && strcmp(class, "DIMENSION_SCALE") == 0;
    if (is_scale && hslab_attributes_remove(pool, list, marks_scale, err))
        return HSLAB_FAILED;
    return hslab_attributes_remove(pool, list, holds_dimension_ids, err);
}

/* Change a meaning to that of the unpacked values, without the attributes that have been used. */
static enum hslab_status unpack_meaning(struct hslab_pool *pool, struct hslab_meaning *meaning,
                                        const struct hslab_packing *packing,
                                        struct hslab_error *err)
{
    if (forget_dimensions(pool, &meaning->attributes, err))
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
                                const struct hslab_packing *found, struct hslab_error *err)
{
    const struct hslab_dataset *packed = *dataset;
    struct hslab_packing *packing;
    if (HSLAB_NEW(pool, packing, 1, err) || HSLAB_NEW(pool, *dataset, 1, err))
        return HSLAB_FAILED;
    *packing = *found;

    struct hslab_dataset *unpacked = *dataset;
    *unpacked = *packed;
    if (found->scaled)
        unpacked->type = HSLAB_F64;
    unpacked->mapped = NULL;
    unpacked->read = hslab_read_unpacked;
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
        return forget_dimensions(pool, &packed->meaning.attributes, err) ||
               hslab_attributes_remove(pool, &packed->meaning.attributes, names_encoding, err);
    }

    bool is_netcdf = convention == HSLAB_NETCDF || convention == HSLAB_NETCDF_NO_FILL;
    const bool has_scale = convention != HSLAB_SIMULATION && has_attribute(packed, gives_scale);
    if (convention == HSLAB_GENERAL_HDF5) {
        is_netcdf = has_attribute(packed, holds_dimension_ids);
        const bool matters = has_scale || has_attribute(packed, needs_netcdf);
        if (!is_netcdf && matters && is_in_netcdf_file(packed, &is_netcdf, err))
            return HSLAB_FAILED;
    }
    const bool is_unsigned = packed->type.kind == HSLAB_INT && says_unsigned(packed);
    if (is_netcdf && is_unsigned && make_unsigned(pool, dataset, err))
        return HSLAB_FAILED;
    packed = *dataset;

    const struct hslab_valid_range all = {.low = -INFINITY, .high = INFINITY};
    struct hslab_packing packing = {
        .packed = packed, .scale = 1, .valid = all, .result = all, .pool = pool};
    if (read_markers(pool, &packing, err))
        return HSLAB_FAILED;
    if (has_scale && (is_netcdf || hslab_is_integer(packed->type)) && read_scale(&packing, err))
        return HSLAB_FAILED;
    if (is_netcdf && read_netcdf_rules(pool, &packing, convention, err))
        return HSLAB_FAILED;

    /* A meaning has one missing integer, or NaN for floats. Other markers must be rewritten. */
    const size_t markers_kept = hslab_is_integer(packed->type) ? 1 : 0;
    const bool values_change =
        packing.scaled || limits_values(&packing) || packing.marker_count > markers_kept;
    if (values_change && derive(pool, dataset, &packing, err))
        return HSLAB_FAILED;
    struct hslab_meaning *meaning = &(*dataset)->meaning;
    if (is_netcdf && hslab_attributes_remove(pool, &meaning->attributes, needs_netcdf, err))
        return HSLAB_FAILED;
    return unpack_meaning(pool, meaning, &packing, err);
}
