#include "format/netcdf/classic_header.h"

#include "format/netcdf/attribute.h"
#include "kernel/kernel.h"

enum { DIMENSION_TAG = 10, VARIABLE_TAG = 11, ATTRIBUTE_TAG = 12 };

#define ALIGNMENT 4

struct parser {
    struct hslab_pool *pool;
    const struct hslab_file *file;
    struct hslab_classic_header *header;
    const char *only;
    size_t at;
    size_t count_bytes, offset_bytes; /* these depend on the version */
    size_t record_variables, last_record_bytes;
    struct hslab_error *err;
};

bool hslab_is_classic_netcdf(const struct hslab_file *file)
{
    return hslab_file_starts_with(file, "CDF\1") || hslab_file_starts_with(file, "CDF\2") ||
           hslab_file_starts_with(file, "CDF\5");
}

static enum hslab_status damaged(const struct parser *parser)
{
    return hslab_fail(parser->err, "%s: its NetCDF header is damaged or cut short, at byte %zu",
                      parser->file->name, parser->at);
}

/* Give the next bytes, and step past them and their padding. */
static enum hslab_status take(struct parser *parser, size_t bytes, const char **data)
{
    const size_t left = parser->file->size - parser->at;
    if (bytes > left || hslab_round_up(bytes, ALIGNMENT) > left)
        return damaged(parser);
    *data = parser->file->data + parser->at;
    parser->at += hslab_round_up(bytes, ALIGNMENT);
    return HSLAB_OK;
}

static enum hslab_status read_number(struct parser *parser, size_t bytes, size_t *number)
{
    const char *data;
    if (take(parser, bytes, &data))
        return HSLAB_FAILED;
    *number = 0;
    for (size_t i = 0; i < bytes; i++)
        *number = *number << 8 | (unsigned char)data[i];
    return HSLAB_OK;
}

static enum hslab_status read_count(struct parser *parser, size_t *count)
{
    return read_number(parser, parser->count_bytes, count);
}

static enum hslab_status read_name(struct parser *parser, const char **name)
{
    size_t length;
    const char *text;
    if (read_count(parser, &length) || take(parser, length, &text))
        return HSLAB_FAILED;
    if (length == 0 || length > UINT16_MAX || text[0] == '\0')
        return damaged(parser);
    return HSLAB_FORMAT(parser->pool, *name, parser->err, "%.*s", (int)length, text);
}

static enum hslab_status read_type(struct parser *parser, struct hslab_type *type)
{
    static const struct hslab_type types[] = {
        {HSLAB_INT, 1},   {HSLAB_STRING, 1}, {HSLAB_INT, 2},  {HSLAB_INT, 4},
        {HSLAB_FLOAT, 4}, {HSLAB_FLOAT, 8},  {HSLAB_UINT, 1}, {HSLAB_UINT, 2},
        {HSLAB_UINT, 4},  {HSLAB_INT, 8},    {HSLAB_UINT, 8},
    };
    size_t number; /* from 1 */
    if (read_number(parser, 4, &number))
        return HSLAB_FAILED;
    if (number == 0 || number > HSLAB_LENGTH(types))
        return damaged(parser);
    *type = types[number - 1];
    return HSLAB_OK;
}

/* Read what a list starts with: its tag, which an empty list may lack, and its length. */
static enum hslab_status start_list(struct parser *parser, size_t tag, size_t *count)
{
    size_t found;
    if (read_number(parser, 4, &found) || read_count(parser, count))
        return HSLAB_FAILED;
    if (*count > 0 && found != tag)
        return damaged(parser);
    return HSLAB_OK;
}

static enum hslab_status add_attribute(const struct parser *parser, struct hslab_attributes *list,
                                       const char *name, struct hslab_type type, size_t count,
                                       const char *stored)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    char *values = hslab_alloc(&local, count + 1, type.size, parser->err);
    if (!values)
        return HSLAB_FAILED;
    if (type.size == 1)
        memcpy(values, stored, count);
    else
        hslab_kernels->swap(values, stored, count, type.size);
    if (type.kind == HSLAB_STRING)
        return hslab_attributes_add_text(parser->pool, list, name, values, parser->err);
    return hslab_attributes_add(parser->pool, list, name, type, count, values, parser->err);
}

/* Read a list of attributes, or pass over it if list is NULL. */
static enum hslab_status read_attributes(struct parser *parser, struct hslab_attributes *list)
{
    size_t attribute_count;
    if (start_list(parser, ATTRIBUTE_TAG, &attribute_count))
        return HSLAB_FAILED;
    for (size_t i = 0; i < attribute_count; i++) {
        const char *name;
        struct hslab_type type;
        size_t count;
        const char *values;
        if (read_name(parser, &name) || read_type(parser, &type) || read_count(parser, &count))
            return HSLAB_FAILED;
        if (take(parser, hslab_saturating_product(count, type.size), &values))
            return HSLAB_FAILED;
        const bool is_wanted = list && (count > 0 || type.kind == HSLAB_STRING);
        if (is_wanted && add_attribute(parser, list, name, type, count, values))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status read_dimensions(struct parser *parser)
{
    struct hslab_classic_header *header = parser->header;
    size_t count;
    if (start_list(parser, DIMENSION_TAG, &count))
        return HSLAB_FAILED;
    while (header->dimension_count < count) {
        if (HSLAB_GROW(parser->pool, header->dimensions, header->dimension_count, parser->err))
            return HSLAB_FAILED;
        struct hslab_classic_dimension *dimension = &header->dimensions[header->dimension_count++];
        if (read_name(parser, &dimension->name) || read_count(parser, &dimension->length))
            return HSLAB_FAILED;
        dimension->is_record = dimension->length == 0;
    }
    return HSLAB_OK;
}

/* Read a variable's dimensions, and give the number of its values, or of those in a record. */
static enum hslab_status read_shape(struct parser *parser, struct hslab_classic_variable *variable,
                                    size_t *values)
{
    const struct hslab_classic_header *header = parser->header;
    if (read_count(parser, &variable->rank))
        return HSLAB_FAILED;
    *values = 1;
    for (size_t axis = 0; axis < variable->rank; axis++) {
        size_t id;
        if (read_count(parser, &id))
            return HSLAB_FAILED;
        if (id >= header->dimension_count || (axis > 0 && header->dimensions[id].is_record))
            return damaged(parser);
        if (axis < HSLAB_MAX_RANK)
            variable->dimensions[axis] = id;
        if (header->dimensions[id].is_record)
            variable->is_record = true;
        else
            *values = hslab_saturating_product(*values, header->dimensions[id].length);
    }
    return HSLAB_OK;
}

static enum hslab_status read_variable(struct parser *parser)
{
    struct hslab_classic_header *header = parser->header;
    struct hslab_classic_variable variable = {0};
    size_t values;
    if (read_name(parser, &variable.name) || read_shape(parser, &variable, &values))
        return HSLAB_FAILED;
    const bool is_wanted = !parser->only || strcmp(parser->only, variable.name) == 0;
    if (read_attributes(parser, is_wanted ? &variable.attributes : NULL))
        return HSLAB_FAILED;

    size_t recorded_bytes; /* which overflows for a large variable, and so is not used */
    if (read_type(parser, &variable.type) || read_count(parser, &recorded_bytes) ||
        read_number(parser, parser->offset_bytes, &variable.begin))
        return HSLAB_FAILED;
    variable.bytes = hslab_saturating_product(values, variable.type.size);
    if (variable.bytes > PTRDIFF_MAX)
        return damaged(parser);

    if (variable.is_record) {
        const size_t padded = hslab_round_up(variable.bytes, ALIGNMENT);
        header->record_bytes = hslab_saturating_sum(header->record_bytes, padded);
        parser->record_variables++;
        parser->last_record_bytes = variable.bytes;
    }
    if (variable.rank > HSLAB_MAX_RANK)
        return HSLAB_OK;
    if (HSLAB_GROW(parser->pool, header->variables, header->variable_count, parser->err))
        return HSLAB_FAILED;
    header->variables[header->variable_count++] = variable;
    return HSLAB_OK;
}

/* A file that was written as a stream does not say how many records it has. */
static size_t count_streamed_records(const struct parser *parser)
{
    const struct hslab_classic_header *header = parser->header;
    size_t begin = parser->file->size;
    for (size_t v = 0; v < header->variable_count; v++)
        if (header->variables[v].is_record)
            begin = hslab_min(begin, header->variables[v].begin);
    return (parser->file->size - begin) / hslab_max(header->record_bytes, 1);
}

static enum hslab_status check_sizes(const struct parser *parser, size_t records)
{
    const struct hslab_classic_header *header = parser->header;
    for (size_t v = 0; v < header->variable_count; v++) {
        const struct hslab_classic_variable *variable = &header->variables[v];
        if (variable->is_record && records == 0)
            continue;
        if (variable->begin < parser->at)
            return damaged(parser);
        const size_t earlier_records = variable->is_record ? records - 1 : 0;
        size_t end = hslab_saturating_product(earlier_records, header->record_bytes);
        end = hslab_saturating_sum(end, hslab_saturating_sum(variable->begin, variable->bytes));
        if (end > parser->file->size)
            return hslab_fail(parser->err, "%s: is cut short: it has %zu bytes, and '%s' needs %zu",
                              parser->file->name, parser->file->size, variable->name, end);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_classic_header_read(struct hslab_pool *pool,
                                            struct hslab_classic_header *header,
                                            const struct hslab_file *file, const char *only,
                                            struct hslab_error *err)
{
    *header = (struct hslab_classic_header){0};
    const char version = file->data[3];
    struct parser parser = {.pool = pool,
                            .file = file,
                            .header = header,
                            .only = only,
                            .at = 4,
                            .count_bytes = version == 5 ? 8 : 4,
                            .offset_bytes = version == 1 ? 4 : 8,
                            .err = err};
    size_t records;
    size_t variable_count;
    if (read_count(&parser, &records) || read_dimensions(&parser))
        return HSLAB_FAILED;
    if (read_attributes(&parser, only ? NULL : &header->attributes) ||
        start_list(&parser, VARIABLE_TAG, &variable_count))
        return HSLAB_FAILED;
    for (size_t v = 0; v < variable_count; v++)
        if (read_variable(&parser))
            return HSLAB_FAILED;

    if (parser.record_variables == 1)
        header->record_bytes = parser.last_record_bytes; /* a lone one has no padding */
    if (records == (version == 5 ? SIZE_MAX : UINT32_MAX))
        records = count_streamed_records(&parser);
    for (size_t d = 0; d < header->dimension_count; d++)
        if (header->dimensions[d].is_record)
            header->dimensions[d].length = records;
    return check_sizes(&parser, records);
}
