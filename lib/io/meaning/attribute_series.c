#include "io/meaning/attribute_series.h"

#include "io/hdf5/h5.h"

/* How the values of all the attributes can be given one type. */
enum conversion { AS_THEY_ARE, TO_NUMBERS, TO_TEXT, IMPOSSIBLE };

struct series {
    enum conversion conversion;
    struct hslab_type number_type; /* for TO_NUMBERS */
    bool has_one_shape;
    size_t values; /* in all */
};

static struct series examine(const struct hslab_attribute *namesakes, size_t count)
{
    HSLAB_H5 first_type = hslab_attribute_type(&namesakes[0]);
    HSLAB_H5 first_space = hslab_attribute_space(&namesakes[0]);
    struct series series = {.number_type = namesakes[0].number_type, .has_one_shape = true};
    bool has_one_type = true;
    bool all_numbers = true;
    bool all_text = true;
    for (size_t i = 0; i < count; i++) {
        HSLAB_H5 type = hslab_attribute_type(&namesakes[i]);
        HSLAB_H5 space = hslab_attribute_space(&namesakes[i]);
        has_one_type = has_one_type && H5Tequal(type, first_type) > 0;
        all_numbers = all_numbers && namesakes[i].count > 0;
        all_text = all_text && H5Tget_class(type) == H5T_STRING;
        series.has_one_shape = series.has_one_shape && H5Sextent_equal(space, first_space) > 0;
        series.values += (size_t)H5Sget_simple_extent_npoints(space);

        const enum hslab_class kind = namesakes[i].number_type.kind;
        if (kind == HSLAB_FLOAT || series.number_type.kind == HSLAB_UINT)
            series.number_type.kind = kind;
    }

    series.conversion = IMPOSSIBLE;
    if (has_one_type)
        series.conversion = AS_THEY_ARE;
    else if (all_numbers)
        series.conversion = TO_NUMBERS;
    else if (all_text)
        series.conversion = TO_TEXT;
    return series;
}

/* Append an attribute's values at *out, and advance it. Strings are in pool or in its list. */
static enum hslab_status append_values(struct hslab_pool *pool, const struct series *series,
                                       const struct hslab_attribute *attribute, char **out,
                                       struct hslab_error *err)
{
    HSLAB_H5 type = hslab_attribute_type(attribute);
    const size_t size = H5Tget_size(type);
    void *values;
    size_t count;
    if (hslab_attribute_values(pool, attribute, &values, &count, err))
        return HSLAB_FAILED;
    if (series->conversion == AS_THEY_ARE || H5Tis_variable_str(type) > 0) {
        memcpy(*out, values, count * size);
        *out += count * size;
        return HSLAB_OK;
    }

    for (size_t i = 0; i < count; i++) {
        union {
            const char *text;
            double real;
            uint64_t bits;
        } value;
        if (series->conversion == TO_TEXT) {
            if (HSLAB_FORMAT(pool, value.text, err, "%.*s", (int)size, (char *)values + i * size))
                return HSLAB_FAILED;
        } else if (series->number_type.kind == HSLAB_FLOAT) {
            value.real = hslab_attribute_number(attribute, i);
        } else {
            memcpy(&value, attribute->parts[HSLAB_ATTRIBUTE_NUMBERS] + i * sizeof value,
                   sizeof value);
        }
        memcpy(*out, &value, sizeof value);
        *out += sizeof value;
    }
    return HSLAB_OK;
}

/* These two return what the caller closes. */

static hid_t series_type(const struct series *series, const struct hslab_attribute *first)
{
    if (series->conversion == AS_THEY_ARE)
        return hslab_attribute_type(first);
    if (series->conversion == TO_NUMBERS)
        return hslab_h5_type(series->number_type);
    return hslab_h5_variable_text_type();
}

static hid_t series_space(const struct series *series, const struct hslab_attribute *first,
                          size_t count)
{
    hsize_t shape[H5S_MAX_RANK + 1] = {series->values};
    if (!series->has_one_shape || series->values == 0)
        return H5Screate_simple(1, shape, NULL);
    HSLAB_H5 space = hslab_attribute_space(first);
    shape[0] = count;
    const int rank = H5Sget_simple_extent_dims(space, shape + 1, NULL);
    return H5Screate_simple(rank + 1, shape, NULL);
}

static enum hslab_status put_numbered(struct hslab_pool *pool, struct hslab_attributes *list,
                                      const struct hslab_attribute *attribute, size_t number,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    HSLAB_H5 type = hslab_attribute_type(attribute);
    HSLAB_H5 space = hslab_attribute_space(attribute);
    const char *name;
    void *values;
    size_t count;
    return HSLAB_FORMAT(&local, name, err, "%s#%zu", attribute->name, number) ||
           hslab_attribute_values(&local, attribute, &values, &count, err) ||
           hslab_attributes_put(pool, list, name, type, space, values, err);
}

enum hslab_status hslab_attributes_put_series(struct hslab_pool *pool,
                                              struct hslab_attributes *list,
                                              const struct hslab_attribute *namesakes, size_t count,
                                              struct hslab_error *err)
{
    const struct series series = examine(namesakes, count);
    if (series.conversion == IMPOSSIBLE) {
        for (size_t i = 0; i < count; i++)
            if (put_numbered(pool, list, &namesakes[i], i + 1, err))
                return HSLAB_FAILED;
        return HSLAB_OK;
    }

    HSLAB_SCOPED struct hslab_pool local = {0};
    HSLAB_H5 type = series_type(&series, &namesakes[0]);
    HSLAB_H5 space = series_space(&series, &namesakes[0], count);
    char *values = hslab_alloc(&local, series.values, H5Tget_size(type), err);
    if (!values)
        return HSLAB_FAILED;
    char *out = values;
    for (size_t i = 0; i < count; i++)
        if (append_values(&local, &series, &namesakes[i], &out, err))
            return HSLAB_FAILED;
    return hslab_attributes_put(pool, list, namesakes[0].name, type, space, values, err);
}
