/* Members are packed one by one, since the padding of a structure could make equal ones differ. */
#include "table/schema/pack.h"

/* An origin that a link has led into another file is packed with the name of that file. */
static void pack_origin(struct hslab_packer *packer, struct hslab_origin origin,
                        const struct hslab_file *file)
{
    const bool in_own_file = origin.file == file;
    HSLAB_PACK(packer, in_own_file);
    hslab_pack_text(packer, origin.file && !in_own_file ? origin.file->name : NULL);
    hslab_pack_text(packer, origin.path);
}

static enum hslab_status unpack_origin(struct hslab_pool *pool, struct hslab_unpacker *unpacker,
                                       struct hslab_origin *origin, struct hslab_file *file,
                                       struct hslab_error *err)
{
    bool in_own_file;
    HSLAB_UNPACK(unpacker, in_own_file);
    const char *other_file = hslab_unpack_text(unpacker);
    origin->path = hslab_unpack_text(unpacker);
    origin->file = in_own_file ? file : NULL;
    if (!other_file)
        return HSLAB_OK;
    return hslab_file_declare(pool, &origin->file, other_file, NULL, err);
}

void hslab_pack_attributes(struct hslab_packer *packer, struct hslab_attributes attributes)
{
    HSLAB_PACK(packer, attributes.bytes);
    hslab_pack(packer, attributes.data, attributes.bytes);
}

struct hslab_attributes hslab_unpack_attributes(struct hslab_unpacker *unpacker)
{
    struct hslab_attributes attributes = {0};
    HSLAB_UNPACK(unpacker, attributes.bytes);
    if (attributes.bytes > 0)
        attributes.data = unpacker->next;
    unpacker->next += attributes.bytes;
    return attributes;
}

static void pack_enumeration(struct hslab_packer *packer,
                             const struct hslab_enumeration *enumeration)
{
    const bool present = enumeration != NULL;
    HSLAB_PACK(packer, present);
    if (!present)
        return;
    HSLAB_PACK(packer, enumeration->count);
    for (size_t i = 0; i < enumeration->count; i++) {
        hslab_pack_text(packer, enumeration->names[i]);
        HSLAB_PACK(packer, enumeration->values[i]);
    }
}

static enum hslab_status unpack_enumeration(struct hslab_pool *pool,
                                            struct hslab_unpacker *unpacker,
                                            struct hslab_meaning *meaning, struct hslab_error *err)
{
    bool present;
    HSLAB_UNPACK(unpacker, present);
    if (!present)
        return HSLAB_OK;

    size_t count;
    HSLAB_UNPACK(unpacker, count);
    struct hslab_enumeration *enumeration;
    if (HSLAB_NEW(pool, enumeration, 1, err) || HSLAB_NEW(pool, enumeration->names, count, err) ||
        HSLAB_NEW(pool, enumeration->values, count, err))
        return HSLAB_FAILED;
    enumeration->count = count;
    for (size_t i = 0; i < count; i++) {
        enumeration->names[i] = hslab_unpack_text(unpacker);
        HSLAB_UNPACK(unpacker, enumeration->values[i]);
    }
    meaning->enumeration = enumeration;
    return HSLAB_OK;
}

static void pack_meaning(struct hslab_packer *packer, const struct hslab_meaning *meaning,
                         const struct hslab_file *file)
{
    HSLAB_PACK(packer, meaning->logical);
    HSLAB_PACK(packer, meaning->has_missing);
    HSLAB_PACK(packer, meaning->missing_integer);
    hslab_pack_text(packer, meaning->unit);
    hslab_pack_text(packer, meaning->quantity);
    HSLAB_PACK(packer, meaning->to_cgs);
    HSLAB_PACK(packer, meaning->role);
    HSLAB_PACK(packer, meaning->role_axis);
    hslab_pack_attributes(packer, meaning->attributes);
    pack_enumeration(packer, meaning->enumeration);
    pack_origin(packer, meaning->origin, file);
}

static enum hslab_status unpack_meaning(struct hslab_pool *pool, struct hslab_unpacker *unpacker,
                                        struct hslab_meaning *meaning, struct hslab_file *file,
                                        struct hslab_error *err)
{
    HSLAB_UNPACK(unpacker, meaning->logical);
    HSLAB_UNPACK(unpacker, meaning->has_missing);
    HSLAB_UNPACK(unpacker, meaning->missing_integer);
    meaning->unit = hslab_unpack_text(unpacker);
    meaning->quantity = hslab_unpack_text(unpacker);
    HSLAB_UNPACK(unpacker, meaning->to_cgs);
    HSLAB_UNPACK(unpacker, meaning->role);
    HSLAB_UNPACK(unpacker, meaning->role_axis);
    meaning->attributes = hslab_unpack_attributes(unpacker);
    return unpack_enumeration(pool, unpacker, meaning, err) ||
           unpack_origin(pool, unpacker, &meaning->origin, file, err);
}

static void pack_column(struct hslab_packer *packer, const struct hslab_column *column,
                        const struct hslab_file *file)
{
    hslab_pack_text(packer, column->name);
    HSLAB_PACK(packer, column->type.kind);
    HSLAB_PACK(packer, column->type.size);
    HSLAB_PACK(packer, column->rank);
    for (size_t axis = 1; axis < hslab_min(column->rank, HSLAB_MAX_RANK); axis++)
        HSLAB_PACK(packer, column->shape[axis]);
    HSLAB_PACK(packer, column->components);
    HSLAB_PACK(packer, column->derived);
    HSLAB_PACK(packer, column->references);
    HSLAB_PACK(packer, column->numbers_rows);
    HSLAB_PACK(packer, column->nested);
    HSLAB_PACK(packer, column->untyped);
    hslab_pack_text(packer, column->unreadable);
    hslab_pack_text(packer, column->conflict);
    hslab_pack_text(packer, column->suspect);
    HSLAB_PACK(packer, column->component);
    HSLAB_PACK(packer, column->stored_components);
    pack_meaning(packer, &column->meaning, file);
}

static enum hslab_status unpack_column(struct hslab_unpacker *unpacker, struct hslab_table *table,
                                       struct hslab_file *file, struct hslab_error *err)
{
    struct hslab_column column = {.name = hslab_unpack_text(unpacker)};
    HSLAB_UNPACK(unpacker, column.type.kind);
    HSLAB_UNPACK(unpacker, column.type.size);
    HSLAB_UNPACK(unpacker, column.rank);
    for (size_t axis = 1; axis < hslab_min(column.rank, HSLAB_MAX_RANK); axis++)
        HSLAB_UNPACK(unpacker, column.shape[axis]);
    HSLAB_UNPACK(unpacker, column.components);
    HSLAB_UNPACK(unpacker, column.derived);
    HSLAB_UNPACK(unpacker, column.references);
    HSLAB_UNPACK(unpacker, column.numbers_rows);
    HSLAB_UNPACK(unpacker, column.nested);
    HSLAB_UNPACK(unpacker, column.untyped);
    column.unreadable = hslab_unpack_text(unpacker);
    column.conflict = hslab_unpack_text(unpacker);
    column.suspect = hslab_unpack_text(unpacker);
    HSLAB_UNPACK(unpacker, column.component);
    HSLAB_UNPACK(unpacker, column.stored_components);
    return unpack_meaning(table->pool, unpacker, &column.meaning, file, err) ||
           hslab_table_add(table, column, err);
}

void hslab_pack_schema(struct hslab_packer *packer, const struct hslab_table *table,
                       const struct hslab_file *file)
{
    HSLAB_PACK(packer, table->unnamed);
    HSLAB_PACK(packer, table->records);
    HSLAB_PACK(packer, table->box_low);
    HSLAB_PACK(packer, table->period);
    hslab_pack_text(packer, table->box_conflict);
    hslab_pack_text(packer, table->position_list);
    HSLAB_PACK(packer, table->has_ghosts);
    HSLAB_PACK(packer, table->ghost_rows);

    HSLAB_PACK(packer, table->column_count);
    for (size_t c = 0; c < table->column_count; c++)
        pack_column(packer, &table->columns[c], file);
    pack_origin(packer, table->origin, file);
}

enum hslab_status hslab_unpack_schema(struct hslab_unpacker *unpacker, struct hslab_table *table,
                                      struct hslab_file *file, struct hslab_error *err)
{
    HSLAB_UNPACK(unpacker, table->unnamed);
    HSLAB_UNPACK(unpacker, table->records);
    HSLAB_UNPACK(unpacker, table->box_low);
    HSLAB_UNPACK(unpacker, table->period);
    table->box_conflict = hslab_unpack_text(unpacker);
    table->position_list = hslab_unpack_text(unpacker);
    HSLAB_UNPACK(unpacker, table->has_ghosts);
    HSLAB_UNPACK(unpacker, table->ghost_rows);

    size_t count;
    HSLAB_UNPACK(unpacker, count);
    for (size_t c = 0; c < count; c++)
        if (unpack_column(unpacker, table, file, err))
            return HSLAB_FAILED;
    return unpack_origin(table->pool, unpacker, &table->origin, file, err);
}

void hslab_pack_facts(struct hslab_packer *packer, const struct hslab_facts *facts)
{
    HSLAB_PACK(packer, facts->constant_count);
    HSLAB_PACK(packer, facts->inference_count);
    hslab_pack_attributes(packer, facts->attributes);
    hslab_pack_text(packer, facts->mixed_times);
    for (size_t i = 0; i < facts->constant_count; i++) {
        hslab_pack_text(packer, facts->constants[i].name);
        HSLAB_PACK(packer, facts->constants[i].value);
        hslab_pack_text(packer, facts->constants[i].conflict);
    }
    for (size_t i = 0; i < facts->inference_count; i++) {
        hslab_pack_text(packer, facts->inferences[i].name);
        hslab_pack_text(packer, facts->inferences[i].value);
        hslab_pack_text(packer, facts->inferences[i].option);
    }
}

enum hslab_status hslab_unpack_facts(struct hslab_pool *pool, struct hslab_unpacker *unpacker,
                                     struct hslab_facts *facts, struct hslab_error *err)
{
    size_t constant_count;
    size_t inference_count;
    HSLAB_UNPACK(unpacker, constant_count);
    HSLAB_UNPACK(unpacker, inference_count);
    *facts = (struct hslab_facts){.attributes = hslab_unpack_attributes(unpacker)};
    facts->mixed_times = hslab_unpack_text(unpacker);

    while (facts->constant_count < constant_count) {
        if (HSLAB_GROW(pool, facts->constants, facts->constant_count, err))
            return HSLAB_FAILED;
        struct hslab_constant *constant = &facts->constants[facts->constant_count++];
        constant->name = hslab_unpack_text(unpacker);
        HSLAB_UNPACK(unpacker, constant->value);
        constant->conflict = hslab_unpack_text(unpacker);
    }
    while (facts->inference_count < inference_count) {
        if (HSLAB_GROW(pool, facts->inferences, facts->inference_count, err))
            return HSLAB_FAILED;
        struct hslab_inference *inference = &facts->inferences[facts->inference_count++];
        inference->name = hslab_unpack_text(unpacker);
        inference->value = hslab_unpack_text(unpacker);
        inference->option = hslab_unpack_text(unpacker);
    }
    return HSLAB_OK;
}
