#include "io/meaning/meaning_io.h"

#include <math.h>

#include "base/half.h"
#include "io/hdf5/h5.h"

static hid_t half_type(void)
{
    const hid_t half = H5Tcopy(H5T_IEEE_F32LE);
    H5Tset_fields(half, 15, 10, 5, 0, 10); /* the places and sizes of sign, exponent and mantissa */
    H5Tset_precision(half, 16);
    H5Tset_size(half, sizeof(uint16_t));
    H5Tset_ebias(half, 15);
    return half;
}

static hid_t bool_type(void)
{
    const hid_t type = H5Tenum_create(H5T_NATIVE_INT8);
    H5Tenum_insert(type, "FALSE", &(int8_t){0});
    H5Tenum_insert(type, "TRUE", &(int8_t){1});
    return type;
}

static hid_t enumeration_type(struct hslab_type type, const struct hslab_enumeration *enumeration)
{
    HSLAB_H5 base = hslab_h5_type(type);
    const hid_t named = H5Tenum_create(base);
    for (size_t i = 0; i < enumeration->count; i++) /* a value's low bytes come first */
        H5Tenum_insert(named, enumeration->names[i], &enumeration->values[i]);
    return named;
}

/* h5py would read a missing bool as true. So bools that can be missing are stored as integers. */
static bool is_masked_bool(struct hslab_type type, const struct hslab_meaning *meaning)
{
    return meaning->has_missing && hslab_logical_type(type, meaning) == HSLAB_BOOL;
}

hid_t hslab_stored_type(struct hslab_type type, const struct hslab_meaning *meaning)
{
    const enum hslab_logical logical = hslab_logical_type(type, meaning);
    if (logical == HSLAB_HALF)
        return half_type();
    if (logical == HSLAB_BOOL && !is_masked_bool(type, meaning))
        return bool_type();
    if (logical == HSLAB_ENUM && meaning->enumeration->count > 0)
        return enumeration_type(type, meaning->enumeration);
    return hslab_h5_type(type);
}

/* The functions that attach return false on failure. */

static bool attach_missing(hid_t dataset, struct hslab_type type,
                           const struct hslab_meaning *meaning)
{
    if (type.kind == HSLAB_STRING)
        return hslab_attach_text(dataset, "_FillValue", "");
    if (is_masked_bool(type, meaning) && !hslab_attach_text(dataset, "hslab_type", "bool"))
        return false;

    uint64_t value = HSLAB_HALF_NAN;
    if (hslab_logical_type(type, meaning) != HSLAB_HALF)
        hslab_store_missing(meaning, type, &value);
    HSLAB_H5 stored = H5Dget_type(dataset);
    return hslab_attach(dataset, "_FillValue", stored, 0, &value);
}

static bool attach_role(hid_t dataset, const struct hslab_meaning *meaning)
{
    if (!hslab_attach_text(dataset, "hslab_role", hslab_role_name(meaning->role)))
        return false;
    if (meaning->role_axis == 0)
        return true;
    const uint64_t axis = meaning->role_axis;
    return hslab_attach(dataset, "hslab_role_axis", H5T_NATIVE_UINT64, 0, &axis);
}

/* The unit that a list of attributes gives, or NULL. */
static const char *find_unit(struct hslab_attributes list)
{
    static const char *const names[] = {"units", "unit", "Units", "Unit", "UNITS"};
    for (size_t i = 0; i < HSLAB_LENGTH(names); i++) {
        const char *unit = hslab_attributes_text(list, names[i]);
        if (unit && *unit && strcmp(unit, "none") != 0)
            return unit;
    }
    return NULL;
}

/* An attribute that is carried along keeps its own name and type, if it gives the right unit. */
static bool attach_unit(hid_t dataset, const struct hslab_meaning *meaning)
{
    const char *carried = find_unit(meaning->attributes);
    if (carried && strcmp(carried, meaning->unit) == 0)
        return true;
    return hslab_attach_text(dataset, "units", meaning->unit);
}

static bool attach_meaning(hid_t dataset, struct hslab_type type,
                           const struct hslab_meaning *meaning)
{
    if (meaning->has_missing && !attach_missing(dataset, type, meaning))
        return false;
    if (meaning->unit && !attach_unit(dataset, meaning))
        return false;
    if (meaning->quantity && !hslab_attach_text(dataset, "hslab_quantity", meaning->quantity))
        return false;
    if (meaning->role != HSLAB_NO_ROLE && !attach_role(dataset, meaning))
        return false;
    if (meaning->to_cgs == 0)
        return true;
    return hslab_attach(dataset, "hslab_to_cgs", H5T_NATIVE_DOUBLE, 0, &meaning->to_cgs);
}

enum hslab_status hslab_meaning_store(hid_t dataset, struct hslab_type type,
                                      const struct hslab_meaning *meaning, const char *where,
                                      struct hslab_error *err)
{
    if (!attach_meaning(dataset, type, meaning))
        return hslab_fail_h5(err, where, NULL);
    return hslab_attributes_store(dataset, meaning->attributes, where, err);
}

static void read_role(struct hslab_meaning *meaning)
{
    const char *name = hslab_attributes_text(meaning->attributes, "hslab_role");
    for (enum hslab_role role = HSLAB_POSITION; name && role <= HSLAB_ID; role++)
        if (strcmp(name, hslab_role_name(role)) == 0)
            meaning->role = role;

    double axis = 0;
    hslab_attributes_numbers(meaning->attributes, "hslab_role_axis", &axis, 1);
    if (axis >= 0 && axis < 3)
        meaning->role_axis = (size_t)axis;
    else
        meaning->role = HSLAB_NO_ROLE;
}

enum hslab_status hslab_meaning_load(struct hslab_pool *pool, struct hslab_meaning *meaning,
                                     hid_t location, const char *path, const char *where,
                                     struct hslab_error *err)
{
    if (hslab_attributes_load(pool, &meaning->attributes, location, path, where, err))
        return HSLAB_FAILED;
    meaning->unit = find_unit(meaning->attributes);
    meaning->quantity = hslab_attributes_text(meaning->attributes, "hslab_quantity");
    read_role(meaning);

    double to_cgs = 0;
    hslab_attributes_numbers(meaning->attributes, "hslab_to_cgs", &to_cgs, 1);
    if (isfinite(to_cgs))
        meaning->to_cgs = to_cgs;

    const char *type = hslab_attributes_text(meaning->attributes, "hslab_type");
    if (type && strcmp(type, "bool") == 0)
        meaning->logical = HSLAB_BOOL;
    return hslab_attributes_remove(pool, &meaning->attributes, hslab_is_own_attribute, err);
}
