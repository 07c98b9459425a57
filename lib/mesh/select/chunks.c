#include "mesh/select/chunks.h"

#include "mesh/cursor.h"
#include "par/collective.h"

enum { CHUNK, BLOCKS, CELLS, BYTES, FILE_NAME };

struct chunk {
    size_t numbers[FILE_NAME];
    const char *file; /* "*" for several */
};

static enum hslab_status read_chunks(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values, (void)err;
    const struct chunk *chunks = (const struct chunk *)table->reader + first;
    const size_t size = table->columns[index].type.size;
    for (size_t i = 0; i < n; i++)
        if (index == FILE_NAME)
            strncpy((char *)buffer + i * size, chunks[i].file, size);
        else
            ((size_t *)buffer)[i] = chunks[i].numbers[index];
    return HSLAB_OK;
}

static size_t cell_bytes(const struct hslab_mesh *mesh)
{
    size_t bytes = 0;
    for (size_t c = 0; c < mesh->table->chosen_count; c++)
        if (mesh->table->chosen[c].index < mesh->field_count)
            bytes += mesh->table->chosen[c].type.size;
    return bytes;
}

static enum hslab_status list(struct hslab_mesh *mesh, struct hslab_table *table,
                              struct hslab_error *err)
{
    static const char *const names[] = {"chunk", "blocks", "cells", "bytes", "file"};
    const struct hslab_selection *selection = mesh->selection;
    const size_t bytes = cell_bytes(mesh);
    struct hslab_cursor cursor;
    struct chunk *chunks = NULL;
    size_t longest = 1, cells;
    hslab_cursor_start(&cursor, mesh);
    *table = (struct hslab_table){mesh->pool, mesh->name, .read = read_chunks};
    for (size_t i = 0; i < selection->count; i++) {
        const size_t b = selection->blocks[i], number = selection->chunk_of[b];
        const char *file = mesh->blocks[b].file ? mesh->blocks[b].file : mesh->name;
        if (!chunks || chunks[table->rows - 1].numbers[CHUNK] != number) {
            if (HSLAB_GROW(mesh->pool, chunks, table->rows, err))
                return HSLAB_FAILED;
            chunks[table->rows++] = (struct chunk){{number}, file};
        }
        if (hslab_cursor_count(&cursor, b,
                               HSLAB_LEAF | HSLAB_IN_SHAPES |
                                   (mesh->table->filter ? HSLAB_PASSING : 0),
                               &cells, err))
            return HSLAB_FAILED;
        struct chunk *chunk = &chunks[table->rows - 1];
        const struct hslab_box stored =
            hslab_box_grow(&mesh->blocks[b].box, mesh->ghost_width, mesh->dimensions);
        chunk->numbers[BLOCKS]++;
        chunk->numbers[CELLS] += cells;
        chunk->numbers[BYTES] += hslab_box_volume(&stored) * bytes;
        if (strcmp(chunk->file, file) != 0)
            chunk->file = "*";
        longest = hslab_max(longest, strlen(file));
    }
    table->reader = chunks;
    for (size_t c = 0; c < HSLAB_LENGTH(names); c++)
        if (hslab_table_add(table,
                            hslab_column(names[c],
                                         c == FILE_NAME ? (struct hslab_type){HSLAB_STRING, longest}
                                                        : HSLAB_I64,
                                         1),
                            err))
            return HSLAB_FAILED;
    return hslab_table_choose(table, NULL, err);
}

enum hslab_status hslab_list_chunks(const struct hslab_world *world, struct hslab_mesh *mesh,
                                    struct hslab_table *table, struct hslab_error *err)
{
    return hslab_agree(world, list(mesh, table, err), err);
}
