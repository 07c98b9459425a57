#include "events/layouts/set_writer.h"

#define NO_SEQUENCE SIZE_MAX

/* Put product p in the sequence that is named by the first length characters of a text. */
static enum hslab_status put_in_sequence(struct hslab_set_writer *writer, size_t p,
                                         const char *text, int length, struct hslab_error *err)
{
    struct hslab_names *sequences = &writer->sequences;
    const char *name;
    if (HSLAB_FORMAT(writer->pool, name, err, "%.*s", length, text))
        return HSLAB_FAILED;

    writer->sequence_of[p] = HSLAB_INDEX_OF(name, sequences->items, sequences->count);
    if (writer->sequence_of[p] < sequences->count)
        return HSLAB_OK;
    return hslab_names_add(writer->pool, sequences, name, err);
}

/* Apply one --sequence NAME=PRODUCT,... */
static enum hslab_status define_sequence(struct hslab_set_writer *writer, const char *definition,
                                         struct hslab_error *err)
{
    const char *equals = strchr(definition, '=');
    if (!equals || equals == definition || equals[1] == '\0')
        return hslab_misuse(err, "--sequence needs NAME=PRODUCT,..., not '%s'", definition);
    struct hslab_names products = {0};
    if (hslab_names_split(writer->pool, &products, equals + 1, ',', err))
        return HSLAB_FAILED;

    const struct hslab_event_index *index = writer->index;
    for (size_t i = 0; i < products.count; i++) {
        const size_t p = hslab_index_find_product(index, products.items[i]);
        if (p == index->product_count)
            return hslab_fail_unknown(err, "--sequence", "product", products.items[i],
                                      index->events->products, index->events->product_count);
        if (writer->sequence_of[p] != NO_SEQUENCE)
            return hslab_misuse(err, "--sequence: %s is named twice", products.items[i]);
        if (put_in_sequence(writer, p, definition, (int)(equals - definition), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status assign_sequences(struct hslab_set_writer *writer, struct hslab_error *err)
{
    const struct hslab_event_index *index = writer->index;
    if (HSLAB_NEW(writer->pool, writer->sequence_of, index->product_count, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < index->product_count; p++)
        writer->sequence_of[p] = NO_SEQUENCE;

    const struct hslab_names definitions = writer->params->sequences;
    for (size_t i = 0; i < definitions.count; i++) {
        if (define_sequence(writer, definitions.items[i], err))
            return HSLAB_FAILED;
    }

    for (size_t p = 0; p < index->product_count; p++) {
        if (writer->sequence_of[p] != NO_SEQUENCE)
            continue;
        const char *name = index->products[p].product->name;
        if (put_in_sequence(writer, p, name, hslab_module_length(name), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status create_main_file(struct hslab_set_writer *writer, struct hslab_error *err)
{
    const struct hslab_layout_params *params = writer->params;
    struct hslab_output *out = writer->out;
    if (hslab_output_begin(out, HSLAB_EVENTS, hslab_layout_name(params->layout), err))
        return HSLAB_FAILED;

    *hslab_skeleton_style(out->skeleton) = (struct hslab_storage_style){
        .chunked = params->compression > 0 || params->layout == HSLAB_SQLITE,
        .level = (int)params->compression,
        .mpi_io = params->layout == HSLAB_SHARED,
    };
    writer->main_file = (struct hslab_bundle){
        .pool = writer->pool,
        .world = out->world,
        .skeleton = out->skeleton,
        .source_count = writer->index->events->source_count,
    };
    return HSLAB_OK;
}

/* The process is the one that the user names, or else the first that a source records. */
static const char *choose_process(const struct hslab_set_writer *writer)
{
    if (writer->params->process)
        return writer->params->process;
    const char *recorded = hslab_attributes_text(writer->index->attributes, "process");
    return recorded ? recorded : "hslab";
}

/* The root has hslab's own attributes, and then those of the sources' roots. */
static enum hslab_status declare_root(struct hslab_set_writer *writer, struct hslab_error *err)
{
    const struct hslab_event_index *index = writer->index;
    const struct hslab_events *events = index->events;
    struct hslab_skeleton *skeleton = writer->main_file.skeleton;
    if (hslab_skeleton_text(skeleton, "/", "process", writer->process, err) ||
        hslab_skeleton_text(skeleton, "/", "hslab_keys", events->key_list, err) ||
        hslab_skeleton_attribute(skeleton, "/", "hslab_events", HSLAB_I64, 0, &index->keys.rows,
                                 err))
        return HSLAB_FAILED;

    const struct hslab_key_set *origins = &index->kinship.origins;
    if (origins->count > 0 &&
        hslab_skeleton_attribute(skeleton, "/", HSLAB_ORIGINS_ATTRIBUTE, HSLAB_I64,
                                 origins->count * HSLAB_KEY_PARTS, origins->keys, err))
        return HSLAB_FAILED;
    return hslab_skeleton_attributes(skeleton, "/", index->attributes, err);
}

/* Declare product p's entry. Each layout later adds the links from it to the product's data. */
static enum hslab_status declare_entry(struct hslab_set_writer *writer, size_t p,
                                       struct hslab_error *err)
{
    struct hslab_indexed_product *indexed = &writer->index->products[p];
    const char *entry =
        hslab_h5_member_path(writer->pool, HSLAB_CATALOGUE_ENTRIES, indexed->product->name, err);
    if (!entry)
        return HSLAB_FAILED;
    writer->entries[p] = entry;

    struct hslab_skeleton *skeleton = writer->main_file.skeleton;
    if (hslab_skeleton_group(skeleton, entry, err) ||
        hslab_skeleton_attribute(skeleton, entry, "rows", HSLAB_I64, 0, &indexed->rows.rows, err) ||
        hslab_skeleton_text(skeleton, entry, "sequence", hslab_sequence_name(writer, p), err))
        return HSLAB_FAILED;

    /* The other layouts keep the extents beside the product, or in a database. */
    const enum hslab_layout layout = writer->params->layout;
    if (layout == HSLAB_TREE || layout == HSLAB_MASTER || layout == HSLAB_SHARDED)
        return hslab_bundle_add_for_threads(&writer->main_file, entry, &indexed->extents, err);
    return HSLAB_OK;
}

static enum hslab_status declare_catalogue(struct hslab_set_writer *writer, struct hslab_error *err)
{
    struct hslab_event_index *index = writer->index;
    if (hslab_bundle_add_for_threads(&writer->main_file, "/" HSLAB_INDEX_GROUP, &index->keys,
                                     err) ||
        hslab_skeleton_group(writer->main_file.skeleton, HSLAB_CATALOGUE_ENTRIES, err) ||
        HSLAB_NEW(writer->pool, writer->entries, index->product_count, err))
        return HSLAB_FAILED;

    for (size_t p = 0; p < index->product_count; p++) {
        if (declare_entry(writer, p, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_set_writer_start(struct hslab_set_writer *writer, struct hslab_error *err)
{
    if (assign_sequences(writer, err) || create_main_file(writer, err))
        return HSLAB_FAILED;
    writer->process = choose_process(writer);
    if (declare_root(writer, err))
        return HSLAB_FAILED;
    if (writer->params->layout == HSLAB_FLAT)
        return HSLAB_OK;
    return declare_catalogue(writer, err);
}
