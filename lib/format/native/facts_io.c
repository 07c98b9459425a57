#include "format/native/facts_io.h"

#include <math.h>

#include "io/meaning/attribute_io.h"

#define NAMES "hslab_constant_names"
#define VALUES "hslab_constant_values" /* NaN for a constant on which the inputs disagreed */
#define MOST_NUMBERS 16                /* in an attribute that gives constants */

/* Whether an attribute has a name that the root of hslab's tables or meshes uses for itself. */
static bool is_reserved(const struct hslab_attribute *attribute)
{
    static const char *const names[] = {"box_size",     "box_low",  "ghost_rows", "domain_left",
                                        "domain_right", "periodic", "axes",       "cgs_units",
                                        "halo",         "order"};
    return HSLAB_INDEX_OF(attribute->name, names, HSLAB_LENGTH(names)) < HSLAB_LENGTH(names);
}

/* Whether hslab, NetCDF or PyTables wrote an attribute to say how its own file is laid out. */
static bool describes_layout(const struct hslab_attribute *attribute)
{
    static const char *const names[] = {"_NCProperties", "_nc3_strict", "CLASS", "NROWS",
                                        "PYTABLES_FORMAT_VERSION"};
    return hslab_is_own_attribute(attribute) || hslab_starts_with(attribute->name, "FIELD_") ||
           HSLAB_INDEX_OF(attribute->name, names, HSLAB_LENGTH(names)) < HSLAB_LENGTH(names);
}

/* Append the constants that hslab listed in a root's attributes, to facts that have none yet. */
static enum hslab_status add_listed_constants(struct hslab_pool *pool, struct hslab_facts *facts,
                                              struct hslab_attributes root, const char *file_name,
                                              struct hslab_error *err)
{
    struct hslab_attribute names, values;
    if (!hslab_attributes_find(root, NAMES, &names) ||
        !hslab_attributes_find(root, VALUES, &values))
        return HSLAB_OK;

    for (size_t i = 0; i < values.count; i++) {
        const size_t width = names.head.bytes[HSLAB_ATTRIBUTE_VALUES] / values.count;
        const char *name = names.parts[HSLAB_ATTRIBUTE_VALUES] + i * width;
        struct hslab_constant constant = {.value = hslab_attribute_number(&values, i)};
        if (HSLAB_FORMAT(pool, constant.name, err, "%.*s", (int)width, name))
            return HSLAB_FAILED;
        if (isnan(constant.value) &&
            HSLAB_FORMAT(pool, constant.conflict, err,
                         "@%s is not the same in the files that %s was made from", constant.name,
                         file_name))
            return HSLAB_FAILED;

        if (HSLAB_GROW(pool, facts->constants, facts->constant_count, err))
            return HSLAB_FAILED;
        facts->constants[facts->constant_count++] = constant;
    }
    return HSLAB_OK;
}

static enum hslab_status add_attribute_constants(struct hslab_pool *pool, struct hslab_facts *facts,
                                                 struct hslab_attributes list,
                                                 struct hslab_error *err)
{
    struct hslab_attribute attribute = {0};
    while (hslab_attributes_next(list, &attribute)) {
        if (attribute.count > MOST_NUMBERS)
            continue;
        double values[MOST_NUMBERS];
        for (size_t i = 0; i < attribute.count; i++) {
            values[i] = hslab_attribute_number(&attribute, i);
            if (hslab_is_integer(attribute.number_type) && fabs(values[i]) >= 0x1p53)
                values[i] = NAN; /* it may have been rounded, so it is left out */
        }
        if (hslab_add_constants(pool, facts, attribute.name, values, attribute.count, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Give a constant that a file spells with a capital the name that it has in every format too. */
static enum hslab_status add_alias(struct hslab_pool *pool, struct hslab_facts *facts,
                                   const char *spelt, const char *usual, struct hslab_error *err)
{
    const struct hslab_constant *constant = hslab_find_constant(facts, spelt);
    if (!constant || constant->conflict)
        return HSLAB_OK;
    return hslab_add_constant(pool, facts, usual, constant->value, err);
}

enum hslab_status hslab_read_facts(struct hslab_pool *pool, struct hslab_facts *facts,
                                   struct hslab_origin object, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *file_name = object.file->name;
    struct hslab_attributes root;
    hid_t id;
    if (hslab_file_hdf5(object.file, &id, err) ||
        hslab_attributes_load(&local, &root, id, "/", file_name, err))
        return HSLAB_FAILED;

    if (hslab_attributes_has(root, "hslab")) {
        if (add_listed_constants(pool, facts, root, file_name, err) ||
            hslab_attributes_remove(&local, &root, is_reserved, err))
            return HSLAB_FAILED;
    }
    if (hslab_attributes_remove(&local, &root, describes_layout, err))
        return HSLAB_FAILED;

    struct hslab_attributes own = root;
    if (strcmp(object.path, "/") != 0) {
        if (hslab_attributes_load(&local, &own, id, object.path, file_name, err) ||
            hslab_attributes_remove(&local, &own, describes_layout, err) ||
            add_attribute_constants(pool, facts, own, err))
            return HSLAB_FAILED;
    }
    if (hslab_attributes_unite(pool, &facts->attributes, own, err) ||
        add_attribute_constants(pool, facts, root, err))
        return HSLAB_FAILED;
    return add_alias(pool, facts, "Time", "time", err) ||
           add_alias(pool, facts, "Redshift", "redshift", err);
}

enum hslab_status hslab_read_group_facts(struct hslab_pool *pool, struct hslab_facts *facts,
                                         struct hslab_file *file, const char *path,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_origin group = {.file = file, .path = "/"};
    const int length = path ? (int)(hslab_base_name(path) - path) : 0;
    if (length > 0 && HSLAB_FORMAT(&local, group.path, err, "%.*s", length, path))
        return HSLAB_FAILED;
    return hslab_read_facts(pool, facts, group, err);
}

enum hslab_status hslab_facts_of_attributes(struct hslab_pool *pool, struct hslab_facts *facts,
                                            struct hslab_attributes list, struct hslab_error *err)
{
    facts->attributes = list;
    return hslab_attributes_remove(pool, &facts->attributes, describes_layout, err) ||
           add_attribute_constants(pool, facts, facts->attributes, err);
}

static enum hslab_status declare_constants(struct hslab_skeleton *skeleton,
                                           const struct hslab_facts *facts, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t count = facts->constant_count;
    size_t width = 1;
    for (size_t i = 0; i < count; i++)
        width = hslab_max(width, strlen(facts->constants[i].name));

    char *names;
    double *values;
    if (HSLAB_NEW(&local, names, count * width, err) || HSLAB_NEW(&local, values, count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++) {
        const struct hslab_constant *constant = &facts->constants[i];
        memcpy(names + i * width, constant->name, strlen(constant->name));
        values[i] = constant->conflict ? NAN : constant->value;
    }

    const struct hslab_type text = HSLAB_TYPE(HSLAB_STRING, width);
    return hslab_skeleton_attribute(skeleton, "/", NAMES, text, count, names, err) ||
           hslab_skeleton_attribute(skeleton, "/", VALUES, HSLAB_F64, count, values, err);
}

enum hslab_status hslab_declare_facts(struct hslab_skeleton *skeleton,
                                      const struct hslab_facts *facts, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (facts->constant_count > 0 && declare_constants(skeleton, facts, err))
        return HSLAB_FAILED;

    struct hslab_attributes carried = facts->attributes;
    return hslab_attributes_remove(&local, &carried, is_reserved, err) ||
           hslab_skeleton_attributes(skeleton, "/", carried, err);
}
