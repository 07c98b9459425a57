#include "mesh/computed.h"

#include "table/expr/function.h"
#include "table/expr/node.h"

/* The producer of a field that has a column: read the patch's cells as rows of the table. */
static enum hslab_status fill_from_column(void *context, size_t index, size_t block,
                                          const struct hslab_patch *patch, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_cursor *cursor = context;
    const struct hslab_field *field = &cursor->mesh->fields[index];
    if (hslab_cursor_select(cursor, block, patch->box, 0, err))
        return HSLAB_FAILED;

    struct hslab_table *cells = &cursor->table;
    struct hslab_rows rows = {.pool = &local};
    const bool same_type = hslab_same_type(field->type, field->column->type);
    for (size_t first = 0; first < cells->rows; first += HSLAB_BATCH) {
        const size_t n = hslab_min(cells->rows - first, HSLAB_BATCH);
        const enum hslab_status status =
            same_type ? hslab_table_read(cells, field->column, first, n, &rows, err)
                      : hslab_table_read_doubles(cells, field->column, first, n, &rows, err);
        if (status)
            return HSLAB_FAILED;
        memcpy(patch->data + first * patch->size, rows.values, n * patch->size);
    }
    return HSLAB_OK;
}

struct hslab_producer hslab_column_producer(struct hslab_cursor *cursor)
{
    return (struct hslab_producer){.fill = fill_from_column, .context = cursor};
}

/* A search through an expression for where the columns that it reads sit in a cell. */
struct placement_search {
    const struct hslab_mesh *mesh;
    const void **seen; /* nodes, which can be reached along very many paths */
    size_t seen_count;
    size_t columns;
    unsigned lower_faces; /* that all those columns have, or HSLAB_NO_ONE_PLACE */
    bool reads_unplaced;  /* one of the columns has no one place itself */
};

static void search_placement(struct placement_search *search, const struct hslab_node *node)
{
    for (size_t i = 0; i < search->seen_count; i++) {
        if (search->seen[i] == node)
            return;
    }
    search->seen[search->seen_count++] = node;

    if (node->code == HSLAB_COLUMN_NODE) {
        const struct hslab_mesh *mesh = search->mesh;
        const size_t index = node->column.index;
        const bool is_field = !node->column.numbers_rows && !mesh->derived[index];
        const unsigned faces = is_field ? mesh->fields[index].lower_faces : 0;
        const bool agrees = search->columns == 0 || faces == search->lower_faces;
        search->lower_faces = agrees ? faces : HSLAB_NO_ONE_PLACE;
        search->reads_unplaced |= faces == HSLAB_NO_ONE_PLACE;
        search->columns++;
    }
    for (size_t i = 0; i < HSLAB_MOST_ARGUMENTS && node->in[i]; i++)
        search_placement(search, node->in[i]);
}

/* An expression sits where the columns that it reads do, if they all sit in one place. */
static enum hslab_status place_expression(const struct hslab_mesh *mesh, struct hslab_field *field,
                                          struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct placement_search search = {.mesh = mesh};
    search.seen = hslab_alloc(&local, mesh->table->graph->nodes, sizeof(void *), err);
    if (!search.seen)
        return HSLAB_FAILED;
    search_placement(&search, field->column->expression);
    field->lower_faces = search.lower_faces;
    field->can_be_centred = !search.reads_unplaced;
    return HSLAB_OK;
}

/* Append a field with the values of a column, which must last as long as the mesh. */
static enum hslab_status add_column(struct hslab_mesh *mesh, const char *name,
                                    const struct hslab_column *column, struct hslab_type type,
                                    struct hslab_error *err)
{
    struct hslab_field field = {
        .name = name,
        .type = type,
        .meaning = column->meaning,
        .producer = hslab_column_producer(mesh->cursor),
        .column = column,
    };

    /* A field that only has another name or type is still the same field. */
    if (!column->expression && !mesh->derived[column->index]) {
        field.deposit = mesh->fields[column->index].deposit;
        field.lower_faces = mesh->fields[column->index].lower_faces;
    }
    if (column->expression && place_expression(mesh, &field, err))
        return HSLAB_FAILED;
    return hslab_mesh_append_field(mesh, field, err);
}

enum hslab_status hslab_mesh_choose(struct hslab_mesh *mesh, struct hslab_error *err)
{
    const struct hslab_table *table = mesh->table;
    if (HSLAB_NEW(mesh->pool, mesh->cursor, 1, err) ||
        HSLAB_NEW(mesh->pool, mesh->chosen, table->chosen_count, err))
        return HSLAB_FAILED;
    hslab_cursor_start(mesh->cursor, mesh);

    mesh->chosen_count = table->chosen_count;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        mesh->chosen[c] = HSLAB_INDEX_OF(column->name, mesh->fields, mesh->field_count);
        if (mesh->chosen[c] < mesh->field_count)
            continue;
        /* The field that is appended gets the number that the failed search gave. */
        if (hslab_table_need_number(table, column, err) ||
            add_column(mesh, column->name, column, column->type, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status find_field(struct hslab_mesh *mesh, const char *name, bool as_float64,
                                    size_t *field, struct hslab_error *err)
{
    struct hslab_column *column;
    if (HSLAB_NEW(mesh->pool, column, 1, err) ||
        hslab_table_find_number(mesh->table, name, column, err))
        return HSLAB_FAILED;

    const struct hslab_type type = as_float64 ? HSLAB_F64 : column->type;
    for (size_t f = 0; f < mesh->field_count; f++) {
        if (strcmp(mesh->fields[f].name, name) == 0 &&
            hslab_same_type(mesh->fields[f].type, type)) {
            *field = f;
            return HSLAB_OK;
        }
    }
    *field = mesh->field_count;
    return add_column(mesh, name, column, type, err);
}

enum hslab_status hslab_mesh_find_field(struct hslab_mesh *mesh, const char *name, size_t *field,
                                        struct hslab_error *err)
{
    return find_field(mesh, name, false, field, err);
}

enum hslab_status hslab_mesh_real_field(struct hslab_mesh *mesh, const char *name, size_t *field,
                                        struct hslab_error *err)
{
    return find_field(mesh, name, true, field, err);
}

enum hslab_status hslab_mesh_fill_mask(struct hslab_mesh *mesh, unsigned tests, size_t block,
                                       const struct hslab_patch *mask, struct hslab_error *err)
{
    memset(mask->data, 0, hslab_box_volume(&mask->box));
    if (mesh->selection->chunk_of[block] == HSLAB_NO_CHUNK)
        return HSLAB_OK;
    if (hslab_cursor_select(mesh->cursor, block, mesh->blocks[block].box, tests, err))
        return HSLAB_FAILED;
    hslab_cursor_mark(mesh->cursor, mask);
    return HSLAB_OK;
}

/* The producer of a mask. */
static enum hslab_status fill_from_tests(void *context, size_t field, size_t block,
                                         const struct hslab_patch *patch, struct hslab_error *err)
{
    struct hslab_mesh *mesh = context;
    return hslab_mesh_fill_mask(mesh, mesh->fields[field].tests, block, patch, err);
}

enum hslab_status hslab_mesh_add_mask(struct hslab_mesh *mesh, unsigned tests, size_t *field,
                                      struct hslab_error *err)
{
    const struct hslab_field mask = {
        .name = "",
        .type = HSLAB_MASK_TYPE,
        .producer = {.fill = fill_from_tests, .context = mesh},
        .tests = tests,
    };
    *field = mesh->field_count;
    return hslab_mesh_append_field(mesh, mask, err);
}
