#include "format/netcdf/classic.h"

#include "format/native/facts_io.h"
#include "format/netcdf/classic_header.h"

/* The read_context of a record variable. */
struct records {
    struct hslab_dataset first; /* the variable as if it had only its first record */
    size_t stride;              /* in bytes */
};

static enum hslab_status read_records(struct hslab_dataset *dataset,
                                      const struct hslab_hyperslab *slab, void *out,
                                      struct hslab_error *err)
{
    const struct records *records = dataset->read_context;
    struct hslab_dataset record = records->first;
    struct hslab_hyperslab part = *slab;
    part.start[0] = 0;
    part.count[0] = 1;
    size_t bytes = dataset->type.size;
    for (size_t axis = 1; axis < dataset->rank; axis++)
        bytes *= slab->count[axis];

    for (size_t i = 0; i < slab->count[0]; i++) {
        const size_t index = slab->start[0] + i * slab->step[0];
        record.mapped = records->first.mapped + index * records->stride;
        if (hslab_dataset_read_slab(&record, &part, (char *)out + i * bytes, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status make_dataset(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                      struct hslab_file *file,
                                      const struct hslab_classic_header *header,
                                      const struct hslab_classic_variable *variable,
                                      struct hslab_error *err)
{
    const char *unit = hslab_attributes_text(variable->attributes, "units");
    *dataset = (struct hslab_dataset){
        .file = file,
        .type = variable->type,
        .meaning = {.attributes = variable->attributes, .unit = unit && *unit ? unit : NULL},
        .rank = variable->rank,
        .shape = {1},
        .mapped = file->data + hslab_min(variable->begin, file->size),
        .swapped = variable->type.size > 1,
    };
    if (HSLAB_FORMAT(pool, dataset->path, err, "/%s", variable->name))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < variable->rank; axis++)
        dataset->shape[axis] = header->dimensions[variable->dimensions[axis]].length;

    if (dataset->type.kind == HSLAB_STRING && dataset->rank > (variable->is_record ? 1 : 0)) {
        dataset->rank--;
        dataset->type.size = dataset->shape[dataset->rank];
        dataset->shape[dataset->rank] = 1;
    }
    if (!variable->is_record)
        return HSLAB_OK;

    struct records *records;
    if (HSLAB_NEW(pool, records, 1, err))
        return HSLAB_FAILED;
    records->first = *dataset;
    records->first.shape[0] = 1;
    records->stride = header->record_bytes;
    dataset->mapped = NULL;
    dataset->read_slab = read_records;
    dataset->read_context = records;
    return HSLAB_OK;
}

static enum hslab_status find_variable(const struct hslab_classic_header *header,
                                       const struct hslab_file *file, const char *path,
                                       size_t *found, struct hslab_error *err)
{
    *found = HSLAB_INDEX_OF(path + 1, header->variables, header->variable_count);
    if (*found < header->variable_count)
        return HSLAB_OK;
    return hslab_fail_unknown(err, file->name, "variable", path + 1, header->variables,
                              header->variable_count);
}

enum hslab_status hslab_classic_open(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                     struct hslab_file *file, const char *path,
                                     struct hslab_error *err)
{
    struct hslab_classic_header header;
    size_t v;
    if (hslab_classic_header_read(pool, &header, file, path + 1, err) ||
        find_variable(&header, file, path, &v, err))
        return HSLAB_FAILED;
    return HSLAB_NEW(pool, *dataset, 1, err) ||
           make_dataset(pool, *dataset, file, &header, &header.variables[v], err);
}

enum hslab_status hslab_classic_describe(struct hslab_pool *pool, struct hslab_variables *variables,
                                         struct hslab_error *err)
{
    struct hslab_file *file = variables->source->file;
    const char *path = variables->source->path;
    struct hslab_classic_header header;
    size_t place;
    if (hslab_classic_header_read(pool, &header, file, NULL, err))
        return HSLAB_FAILED;
    if (path && find_variable(&header, file, path, &place, err))
        return HSLAB_FAILED;

    variables->has_names = true;
    for (size_t d = 0; d < header.dimension_count; d++) {
        const struct hslab_classic_dimension *dimension = &header.dimensions[d];
        if (hslab_add_dimension(pool, variables, dimension->name, dimension->length, &place, err))
            return HSLAB_FAILED;
    }
    for (size_t v = 0; v < header.variable_count; v++) {
        const struct hslab_classic_variable *stored = &header.variables[v];
        struct hslab_dataset dataset;
        struct hslab_variable *variable;
        if (make_dataset(pool, &dataset, file, &header, stored, err) ||
            hslab_add_variable(pool, variables, stored->name, &dataset, &variable, err))
            return HSLAB_FAILED;
        variable->convention = HSLAB_NETCDF;
        memcpy(variable->dimensions, stored->dimensions, sizeof variable->dimensions);
    }
    return hslab_facts_of_attributes(pool, &variables->facts, header.attributes, err);
}
