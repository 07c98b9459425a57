#include "mesh/select/chunks.h"

#include "mesh/cursor.h"
#include "par/collective.h"

/* The table's columns. All but the last hold numbers. */
enum { CHUNK, BLOCKS, CELLS, BYTES, FILE_NAME, COLUMN_COUNT };

/* A row of the table. table->reader is an array of these. */
struct chunk {
    size_t numbers[FILE_NAME]; /* by column */
    const char *file;
};

/* The table's read(). */
static enum hslab_status read_chunks(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values; /* it already points at buffer */
    (void)err;
    const struct chunk *chunks = table->reader;
    if (index == FILE_NAME) {
        const size_t size = table->columns[index].type.size;
        char *names = buffer;
        for (size_t i = 0; i < n; i++)
            strncpy(names + i * size, chunks[first + i].file, size);
    } else {
        size_t *numbers = buffer;
        for (size_t i = 0; i < n; i++)
            numbers[i] = chunks[first + i].numbers[index];
    }
    return HSLAB_OK;
}

static const char *file_of_block(const struct hslab_mesh *mesh, size_t block)
{
    return mesh->blocks[block].file ? mesh->blocks[block].file : mesh->name;
}

/* The bytes that the chosen stored fields take in a block, with its ghost cells. */
static size_t stored_bytes(const struct hslab_mesh *mesh, size_t block)
{
    size_t cell_bytes = 0;
    for (size_t c = 0; c < mesh->table->chosen_count; c++) {
        const struct hslab_column *column = &mesh->table->chosen[c];
        if (column->index < mesh->field_count)
            cell_bytes += column->type.size;
    }
    const struct hslab_box box =
        hslab_box_grow(&mesh->blocks[block].box, mesh->ghost_width, mesh->dimensions);
    return hslab_box_volume(&box) * cell_bytes;
}

/* Add a block to the totals of its chunk. */
static enum hslab_status count_block(struct chunk *chunk, struct hslab_cursor *cursor, size_t block,
                                     struct hslab_error *err)
{
    const struct hslab_mesh *mesh = cursor->mesh;
    unsigned tests = HSLAB_LEAF | HSLAB_IN_SHAPES;
    if (mesh->table->filter)
        tests |= HSLAB_PASSING;
    size_t cells;
    if (hslab_cursor_count(cursor, block, tests, &cells, err))
        return HSLAB_FAILED;

    chunk->numbers[BLOCKS]++;
    chunk->numbers[CELLS] += cells;
    chunk->numbers[BYTES] += stored_bytes(mesh, block);
    if (strcmp(chunk->file, file_of_block(mesh, block)) != 0)
        chunk->file = "*";
    return HSLAB_OK;
}

/* Set the table's rows and reader. The selection lists each chunk's blocks together. */
static enum hslab_status add_rows(struct hslab_table *table, struct hslab_mesh *mesh,
                                  struct hslab_error *err)
{
    const struct hslab_selection *selection = mesh->selection;
    struct hslab_cursor cursor;
    hslab_cursor_start(&cursor, mesh);

    struct chunk *chunks = NULL;
    for (size_t i = 0; i < selection->count; i++) {
        const size_t block = selection->blocks[i];
        const size_t number = selection->chunk_of[block];
        if (!chunks || chunks[table->rows - 1].numbers[CHUNK] != number) {
            if (HSLAB_GROW(mesh->pool, chunks, table->rows, err))
                return HSLAB_FAILED;
            chunks[table->rows++] = (struct chunk){
                .numbers = {[CHUNK] = number},
                .file = file_of_block(mesh, block),
            };
        }
        if (count_block(&chunks[table->rows - 1], &cursor, block, err))
            return HSLAB_FAILED;
    }
    table->reader = chunks;
    return HSLAB_OK;
}

static enum hslab_status add_columns(struct hslab_table *table, const struct hslab_mesh *mesh,
                                     struct hslab_error *err)
{
    static const char *const names[COLUMN_COUNT] = {
        [CHUNK] = "chunk", [BLOCKS] = "blocks",  [CELLS] = "cells",
        [BYTES] = "bytes", [FILE_NAME] = "file",
    };
    struct hslab_type text = {.kind = HSLAB_STRING, .size = 1};
    for (size_t i = 0; i < mesh->selection->count; i++)
        text.size = hslab_max(text.size, strlen(file_of_block(mesh, mesh->selection->blocks[i])));

    for (size_t c = 0; c < COLUMN_COUNT; c++) {
        const struct hslab_type type = c == FILE_NAME ? text : HSLAB_I64;
        if (hslab_table_add(table, hslab_column(names[c], type, 1), err))
            return HSLAB_FAILED;
    }
    return hslab_table_choose(table, NULL, err);
}

enum hslab_status hslab_list_chunks(const struct hslab_world *world, struct hslab_mesh *mesh,
                                    struct hslab_table *table, struct hslab_error *err)
{
    *table = (struct hslab_table){.pool = mesh->pool, .name = mesh->name, .read = read_chunks};
    const enum hslab_status status = add_rows(table, mesh, err) || add_columns(table, mesh, err);
    return hslab_agree(world, status, err);
}
