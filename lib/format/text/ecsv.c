#include "format/text/ecsv.h"

#include <math.h>
#include <stdlib.h>
#include <yaml.h>

#include "base/number.h"

#define SIGNATURE "# %ECSV"

bool hslab_file_is_ecsv(const struct hslab_file *file)
{
    const struct hslab_scanner scanner = hslab_scan_file(file);
    const size_t length = strlen(SIGNATURE);
    return (size_t)(scanner.end - scanner.at) > length &&
           memcmp(scanner.at, SIGNATURE, length) == 0;
}

/*
 * Copy the leading comments to out, unless it is NULL, each without its "# ". The first line, and
 * any that starts with ##, is left blank. Returns the bytes.
 */
static size_t copy_yaml(unsigned char *out, const struct hslab_file *file)
{
    struct hslab_scanner scanner = hslab_scan_file(file);
    size_t bytes = 0;
    while (scanner.at < scanner.end && strchr("#\r\n", *scanner.at)) {
        const char *begin = scanner.at;
        const size_t length = (size_t)(hslab_skip_line(&scanner) - begin);
        const size_t kept = bytes > 0 && length > 2 && begin[1] == ' ' ? length - 2 : 0;
        if (out) {
            memcpy(out + bytes, begin + length - kept, kept);
            out[bytes + kept] = '\n';
        }
        bytes += kept + 1;
    }
    return bytes;
}

static void delete_parser(void *parser)
{
    yaml_parser_delete(parser);
}

static void delete_document(void *document)
{
    yaml_document_delete(document);
}

static enum hslab_status load_document(struct hslab_pool *pool, yaml_document_t **document,
                                       const struct hslab_file *file, const char *name,
                                       struct hslab_error *err)
{
    const size_t bytes = copy_yaml(NULL, file);
    unsigned char *yaml;
    yaml_parser_t *parser;
    if (HSLAB_NEW(pool, yaml, bytes, err) || HSLAB_NEW(pool, parser, 1, err) ||
        HSLAB_NEW(pool, *document, 1, err))
        return HSLAB_FAILED;
    copy_yaml(yaml, file);
    if (!yaml_parser_initialize(parser))
        return hslab_fail(err, "out of memory");
    if (hslab_defer(pool, delete_parser, parser, err))
        return HSLAB_FAILED;

    yaml_parser_set_input_string(parser, yaml, bytes);
    if (!yaml_parser_load(parser, *document))
        return hslab_fail(err, "%s: line %zu: its ECSV header is damaged: %s", name,
                          parser->problem_mark.line + 1,
                          parser->problem ? parser->problem : "out of memory");
    return hslab_defer(pool, delete_document, *document, err);
}

/* The text of a node, which may be NULL, or NULL if it is no scalar. */
static const char *text_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

/* The value for a key in a node, which may be NULL, or NULL if there is none. */
static yaml_node_t *look_up(yaml_document_t *document, const yaml_node_t *node, const char *key)
{
    if (!node || node->type != YAML_MAPPING_NODE)
        return NULL;
    const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
    for (; pair < node->data.mapping.pairs.top; pair++) {
        const char *text = text_of(yaml_document_get_node(document, pair->key));
        if (text && strcmp(text, key) == 0)
            return yaml_document_get_node(document, pair->value);
    }
    return NULL;
}

/* Give a column the type that has a name. It stays text if hslab has no such numbers. */
static void set_type(struct hslab_column *column, const char *name)
{
    bool swapped;
    struct hslab_type type;
    struct hslab_error unknown;
    if (strcmp(name, "bool") == 0) {
        column->type = HSLAB_TYPE(HSLAB_INT, 1);
        column->meaning.logical = HSLAB_BOOL;
    } else if (strcmp(name, "float16") == 0) {
        column->type = HSLAB_F32;
        column->meaning.logical = HSLAB_HALF;
    } else if (hslab_type_parse(name, &type, &swapped, &unknown) == HSLAB_OK) {
        column->type = type;
    }
}

/* Apply a subtype such as float64[3,2]. Arrays that vary, as in float64[null], stay text. */
static void set_subtype(struct hslab_column *column, char *subtype, size_t file_size)
{
    struct hslab_column array = *column;
    char *lengths = subtype;
    set_type(&array, strsep(&lengths, "["));
    while (lengths && *lengths != '\0') {
        size_t length;
        if (array.rank == HSLAB_MAX_RANK ||
            !hslab_parse_count(hslab_trim(strsep(&lengths, ",]")), &length))
            return;
        array.shape[array.rank++] = length;
        array.components = hslab_saturating_product(array.components, length);
    }
    if (array.type.kind != HSLAB_STRING && array.components > 0 && array.components < file_size)
        *column = array;
}

static enum hslab_status read_column(struct hslab_column *column, struct hslab_table *table,
                                     yaml_document_t *document, const yaml_node_t *node,
                                     size_t file_size, struct hslab_error *err)
{
    const char *name = text_of(look_up(document, node, "name"));
    const char *type = text_of(look_up(document, node, "datatype"));
    const char *subtype = text_of(look_up(document, node, "subtype"));
    const char *unit = text_of(look_up(document, node, "unit"));
    if (!name || !type)
        return hslab_fail(err, "%s: line %zu: its ECSV header gives a column no name or datatype",
                          table->name, node->start_mark.line + 1);

    *column = hslab_column(NULL, (struct hslab_type){.kind = HSLAB_STRING}, 1);
    set_type(column, type);
    if (subtype && column->type.kind == HSLAB_STRING) {
        char *copy;
        if (HSLAB_FORMAT(table->pool, copy, err, "%s", subtype))
            return HSLAB_FAILED;
        set_subtype(column, copy, file_size);
    }
    if (unit && *unit != '\0' && HSLAB_FORMAT(table->pool, column->meaning.unit, err, "%s", unit))
        return HSLAB_FAILED;
    return HSLAB_FORMAT(table->pool, column->name, err, "%s", name);
}

static enum hslab_status add_constants(struct hslab_table *table, yaml_document_t *document,
                                       const yaml_node_t *node, struct hslab_error *err)
{
    if (!node || node->type != YAML_MAPPING_NODE)
        return HSLAB_OK;
    const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
    for (; pair < node->data.mapping.pairs.top; pair++) {
        const char *name = text_of(yaml_document_get_node(document, pair->key));
        const yaml_node_t *scalar = yaml_document_get_node(document, pair->value);
        double value;
        if (!name || !text_of(scalar) || scalar->data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
            continue;
        if (!hslab_parse_real(text_of(scalar), &value) || !isfinite(value))
            continue;
        if (hslab_add_constant(table->pool, &table->facts, name, value, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* meta is a mapping or, to keep its order, a sequence of them. It may be NULL. */
static enum hslab_status read_meta(struct hslab_table *table, yaml_document_t *document,
                                   const yaml_node_t *meta, struct hslab_error *err)
{
    if (!meta || meta->type != YAML_SEQUENCE_NODE)
        return add_constants(table, document, meta, err);
    const yaml_node_item_t *item = meta->data.sequence.items.start;
    for (; item < meta->data.sequence.items.top; item++)
        if (add_constants(table, document, yaml_document_get_node(document, *item), err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_ecsv_read(struct hslab_ecsv *ecsv, struct hslab_table *table,
                                  const struct hslab_file *file, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    yaml_document_t *document;
    if (load_document(&local, &document, file, table->name, err))
        return HSLAB_FAILED;
    const yaml_node_t *root = yaml_document_get_root_node(document);
    const yaml_node_t *list = look_up(document, root, "datatype");
    if (!list || list->type != YAML_SEQUENCE_NODE)
        return hslab_fail(err, "%s: its ECSV header lists no columns", table->name);

    const char *delimiter = text_of(look_up(document, root, "delimiter"));
    const yaml_node_item_t *items = list->data.sequence.items.start;
    *ecsv = (struct hslab_ecsv){
        .separator = ' ',
        .count = (size_t)(list->data.sequence.items.top - items),
    };
    if (delimiter && *delimiter != '\0')
        ecsv->separator = *delimiter;
    if (HSLAB_NEW(table->pool, ecsv->columns, ecsv->count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < ecsv->count; c++) {
        const yaml_node_t *node = yaml_document_get_node(document, items[c]);
        if (read_column(&ecsv->columns[c], table, document, node, file->size, err))
            return HSLAB_FAILED;
    }
    return read_meta(table, document, look_up(document, root, "meta"), err);
}
