#include "io/hdf5/h5.h"

#include <limits.h>
#include <stdio.h>

#if !H5_VERSION_GE(1, 12, 0)
#define H5Treclaim H5Dvlen_reclaim
#endif

#define CAUSE_LENGTH 256

static char written[PATH_MAX] = "an HDF5 file";

/* A close that fails leaves HDF5 with a dangling object, on which later ones can crash. */
static bool broken;

/* A failed system call comes as a dump of its arguments, with strerror's text among them. */
#define SYSTEM_MARK "error message = '"
#define FILE_MARK "filename = '"

static herr_t note_transfer(unsigned depth, const H5E_error2_t *entry, void *context)
{
    (void)depth, (void)context;
    const char *cause = entry->desc ? strstr(entry->desc, SYSTEM_MARK) : NULL;
    struct hslab_error fault;
    if (!cause || entry->maj_num != H5E_IO)
        return 0;
    const char *name = strstr(entry->desc, FILE_MARK),
               *end = strstr(entry->desc, "', file descriptor");
    name = name && end > name ? name + strlen(FILE_MARK) : NULL;
    cause += strlen(SYSTEM_MARK);
    broken |= entry->min_num != H5E_READERROR;
    if (!name || entry->min_num != H5E_READERROR)
        hslab_error_set(&fault, HSLAB_FAULT, "%s: %.*s", written, (int)strcspn(cause, "'"), cause);
    else
        hslab_error_set(&fault, HSLAB_FAULT, "%.*s: %.*s", (int)(end - name), name,
                        (int)strcspn(cause, "'"), cause);
    hslab_fault_note(&fault);
    return 0;
}

static herr_t on_failure(hid_t stack, void *context)
{
    return H5Ewalk2(stack, H5E_WALK_UPWARD, note_transfer, context);
}

void hslab_h5_start(void)
{
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, on_failure, NULL);
}

void hslab_h5_writing(const char *name)
{
    snprintf(written, sizeof written, "%s", name);
}

static herr_t take_innermost(unsigned depth, const H5E_error2_t *entry, void *cause)
{

    if (depth || !entry->desc)
        return 0;
    const char *system = strstr(entry->desc, SYSTEM_MARK);
    const char *text = system ? system + strlen(SYSTEM_MARK) : entry->desc;
    if (entry->min_num == H5E_TRUNCATED)
        text = "the HDF5 file is truncated";
    snprintf(cause, CAUSE_LENGTH, "%.*s", (int)strcspn(text, system ? "'" : "\n"), text);
    return 0;
}

void hslab_h5_error(struct hslab_error *err, const char *where, const char *object)
{
    char cause[CAUSE_LENGTH] = "HDF5 cannot use it";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, cause);
    hslab_error_set(err, HSLAB_FAULT, "%s%s%s: %s", where, object ? ":" : "", object ? object : "",
                    cause);
}

void hslab_h5_close(const hid_t *id)
{
    if (*id > 0 && !broken)
        H5Idec_ref(*id);
}

hid_t hslab_h5_type(struct hslab_type type)
{
    if (type.kind == HSLAB_FLOAT)
        return H5Tcopy(type.size == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE);
    if (type.kind == HSLAB_STRING) {
        const hid_t string = H5Tcopy(H5T_C_S1);
        H5Tset_size(string, type.size);
        H5Tset_strpad(string, H5T_STR_NULLPAD);
        H5Tset_cset(string, H5T_CSET_UTF8);
        return string;
    }
    const hid_t integers[][4] = {
        [HSLAB_INT] = {H5T_NATIVE_INT8, H5T_NATIVE_INT16, H5T_NATIVE_INT32, H5T_NATIVE_INT64},
        [HSLAB_UINT] = {H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64},
    };
    return H5Tcopy(integers[type.kind][__builtin_ctzl(type.size)]);
}

H5I_type_t hslab_h5_object_type(hid_t location, const char *path)
{
    HSLAB_H5 object = H5Oopen(location, path, H5P_DEFAULT);
    return object < 0 ? H5I_BADID : H5Iget_type(object);
}

struct listing {
    struct hslab_pool *pool;
    struct hslab_names *names;
    struct hslab_error *err;
};

static herr_t list_member(hid_t group, const char *name, const H5L_info_t *info, void *context)
{
    (void)group, (void)info;
    const struct listing *listing = context;
    return hslab_names_add(listing->pool, listing->names, name, listing->err) ? 1 : 0;
}

enum hslab_status hslab_h5_members(struct hslab_pool *pool, struct hslab_names *names, hid_t file,
                                   const char *group, const char *where, struct hslab_error *err)
{
    struct listing listing = {pool, names, err};
    unsigned order = 0;
    *names = (struct hslab_names){0};
    HSLAB_H5 id = H5Gopen2(file, group, H5P_DEFAULT);
    if (id < 0)
        return hslab_fail_h5(err, where, group);
    HSLAB_H5 properties = H5Gget_create_plist(id);
    H5Pget_link_creation_order(properties, &order);
    const herr_t stopped = H5Literate(id, order ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC,
                                      NULL, list_member, &listing);
    if (stopped < 0)
        return hslab_fail_h5(err, where, group);
    return stopped > 0;
}

static hssize_t length_of(hid_t attribute)
{
    HSLAB_H5 space = H5Aget_space(attribute);
    return H5Sget_simple_extent_npoints(space);
}

size_t hslab_h5_numbers(hid_t location, const char *object, const char *name, double *values,
                        size_t capacity)
{
    HSLAB_H5 attribute = H5Aopen_by_name(location, object, name, H5P_DEFAULT, H5P_DEFAULT);
    const hssize_t length = attribute < 0 ? 0 : length_of(attribute);
    if (length <= 0 || (size_t)length > capacity ||
        H5Aread(attribute, H5T_NATIVE_DOUBLE, values) < 0)
        return 0;
    return (size_t)length;
}

enum hslab_status hslab_h5_text(struct hslab_pool *pool, const char **text, hid_t location,
                                const char *object, const char *name, const char *where,
                                struct hslab_error *err)
{
    char *value = NULL;
    *text = NULL;
    if (H5Aexists_by_name(location, object, name, H5P_DEFAULT) == 0)
        return HSLAB_OK;
    HSLAB_H5 attribute = H5Aopen_by_name(location, object, name, H5P_DEFAULT, H5P_DEFAULT);
    if (attribute < 0)
        return hslab_fail_h5(err, where, object);
    HSLAB_H5 type = H5Aget_type(attribute);
    if (H5Tget_class(type) != H5T_STRING || length_of(attribute) != 1)
        return HSLAB_OK;
    if (H5Tis_variable_str(type) <= 0) {
        if (HSLAB_NEW(pool, value, hslab_saturating_sum(H5Tget_size(type), 1), err))
            return HSLAB_FAILED;
        *text = value;
        return H5Aread(attribute, type, value) < 0 ? hslab_fail_h5(err, where, object) : HSLAB_OK;
    }
    if (H5Aread(attribute, type, &value) < 0)
        return hslab_fail_h5(err, where, object);
    *text = hslab_format(pool, err, "%s", value ? value : "");
    H5free_memory(value);
    return HSLAB_CHECK_POINTER(*text);
}

struct copying {
    hid_t to;
    bool unpacked;
    const char *where;
    struct hslab_error *err;
};

static enum hslab_status copy_attribute(const struct copying *c, hid_t from, const char *name)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    HSLAB_H5 source = H5Aopen(from, name, H5P_DEFAULT);
    if (source < 0)
        return hslab_fail_h5(c->err, c->where, NULL);
    HSLAB_H5 stored = H5Aget_type(source);
    HSLAB_H5 type = H5Tcopy(stored);
    HSLAB_H5 space = H5Aget_space(source);
    if (H5Tdetect_class(type, H5T_REFERENCE) > 0)
        return HSLAB_OK;
    void *value = hslab_alloc(&local, (size_t)length_of(source), H5Tget_size(type), c->err);
    if (!value)
        return HSLAB_FAILED;
    if (H5Aread(source, type, value) < 0)
        return hslab_fail_h5(c->err, c->where, NULL);
    HSLAB_H5 copy = H5Acreate2(c->to, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool failed = copy < 0 || H5Awrite(copy, type, value) < 0;
    if (failed)
        hslab_h5_error(c->err, c->where, NULL);
    H5Treclaim(type, space, H5P_DEFAULT, value);
    return failed;
}

static herr_t visit_attribute(hid_t from, const char *name, const H5A_info_t *info, void *context)
{
    (void)info;
    const struct copying *c = context;
    static const char *const packing[] = {"scale_factor", "add_offset", "missing_value",
                                          "valid_range",  "valid_min",  "valid_max"};
    const bool stale =
        c->unpacked && HSLAB_INDEX_OF(name, packing, HSLAB_LENGTH(packing)) < HSLAB_LENGTH(packing);
    if (stale || !strcmp(name, "hslab") || hslab_starts_with(name, "hslab_") ||
        H5Aexists(c->to, name) > 0)
        return 0;
    return copy_attribute(c, from, name) ? 1 : 0;
}

enum hslab_status hslab_h5_copy_attributes(hid_t to, hid_t from, bool unpacked, const char *where,
                                           struct hslab_error *err)
{
    struct copying copying = {to, unpacked, where, err};
    const herr_t stopped =
        H5Aiterate2(from, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_attribute, &copying);
    if (stopped < 0)
        return hslab_fail_h5(err, where, NULL);
    return stopped > 0;
}

/* The character that an escape at text stands for, or 0. */
static char escaped_at(const char *text)
{
    if (hslab_starts_with(text, "%2F"))
        return '/';
    if (hslab_starts_with(text, "%2E"))
        return '.';
    return hslab_starts_with(text, "%25") ? '%' : '\0';
}

const char *hslab_h5_escape(struct hslab_pool *pool, const char *name, struct hslab_error *err)
{
    char *escaped;
    if (HSLAB_NEW(pool, escaped, 3 * strlen(name) + 1, err))
        return NULL;
    char *end = escaped;
    for (const char *c = name; *c; c++)
        if (*c == '/' || escaped_at(c) || !strcmp(name, "."))
            end += snprintf(end, 4, "%%%02X", (unsigned char)*c);
        else
            *end++ = *c;
    return escaped;
}

const char *hslab_h5_unescape(struct hslab_pool *pool, const char *name, struct hslab_error *err)
{
    char *plain;
    if (HSLAB_NEW(pool, plain, strlen(name) + 1, err))
        return NULL;
    for (char *end = plain; *name; end++) {
        *end = escaped_at(name);
        if (*end)
            name += 3;
        else
            *end = *name++;
    }
    return plain;
}

const char *hslab_h5_join(struct hslab_pool *pool, const char *group, const char *name,
                          struct hslab_error *err)
{
    return hslab_format(pool, err, "%s%s%s", group, hslab_ends_with(group, "/") ? "" : "/", name);
}

hid_t hslab_h5_creation_properties(hid_t kind)
{
    const hid_t properties = H5Pcreate(kind);
    H5Pset_obj_track_times(properties, false);
    return properties;
}

static herr_t stop_at_once(hid_t object, const char *name, const H5A_info_t *info, void *unused)
{
    (void)object, (void)name, (void)info, (void)unused;
    return 1;
}

bool hslab_h5_has_attributes(hid_t location, const char *path)
{
    return H5Aiterate_by_name(location, path, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, stop_at_once,
                              NULL, H5P_DEFAULT) > 0;
}

bool hslab_h5_transfer(hid_t dataset, hid_t type, size_t first, size_t n, void *data, bool writes)
{
    HSLAB_H5 space = H5Dget_space(dataset);
    HSLAB_H5 memory = H5Screate_simple(1, &(hsize_t){n}, NULL);
    return H5Sselect_hyperslab(space, H5S_SELECT_SET, &(hsize_t){first}, NULL, &(hsize_t){n},
                               NULL) >= 0 &&
           (writes ? H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, data)
                   : H5Dread(dataset, type, memory, space, H5P_DEFAULT, data)) >= 0;
}

const char *hslab_h5_member_path(struct hslab_pool *pool, const char *group, const char *name,
                                 struct hslab_error *err)
{
    const char *escaped = hslab_h5_escape(pool, name, err);
    return escaped ? hslab_h5_join(pool, group, escaped, err) : NULL;
}
