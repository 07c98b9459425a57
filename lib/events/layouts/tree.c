#include "events/layouts/tree.h"

#include <inttypes.h>

#include "events/layouts/layout.h"

/* The type of one row of a column. The caller closes it. */
static hid_t member_type(const struct hslab_column *column)
{
    HSLAB_H5 value = hslab_h5_type(column->type);
    if (column->components == 1)
        return H5Tcopy(value);

    hsize_t shape[HSLAB_MAX_RANK];
    for (size_t axis = 1; axis < column->rank; axis++)
        shape[axis - 1] = column->shape[axis];
    return H5Tarray_create2(value, (unsigned)column->rank - 1, shape);
}

hid_t hslab_tree_record_type(const struct hslab_table *table)
{
    const size_t width = hslab_row_bytes(table->columns, table->column_count);
    const hid_t type = H5Tcreate(H5T_COMPOUND, hslab_max(width, 1));

    size_t offset = 0;
    for (size_t c = 0; c < table->column_count; c++) {
        const struct hslab_column *column = &table->columns[c];
        if (column->components == 0)
            continue; /* HDF5 has no empty members */
        HSLAB_H5 member = member_type(column);
        H5Tinsert(type, column->name, offset, member);
        offset += hslab_column_bytes(column);
    }
    return type;
}

const char *hslab_tree_path(struct hslab_pool *pool, const struct hslab_event_key *key,
                            const char *product, struct hslab_error *err)
{
    static const char *const level_names[HSLAB_KEY_PARTS] = {"run", "subrun", "event"};
    const size_t level = hslab_key_level(key);
    const char *group = level == 0 ? "/file" : "";
    for (size_t k = 0; k < level; k++) {
        if (HSLAB_FORMAT(pool, group, err, "%s/%s_%" PRId64, group, level_names[k], key->parts[k]))
            return NULL;
    }

    const char *escaped = hslab_h5_escape(pool, product, err);
    if (!escaped)
        return NULL;
    return hslab_format(pool, err, "%s/%.*s/%s", group, hslab_module_length(product), product,
                        escaped);
}
