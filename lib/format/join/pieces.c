#include "format/join/pieces.h"

#include <malloc.h>
#include <stdlib.h>

#include "array/distinct.h"
#include "format/netcdf/stored.h"
#include "io/stored/strided.h"
#include "table/schema/convert.h"

/* For each field. Small reads go to and fro where two files meet; large ones need only one. */
#define OPEN_PIECES 2

struct open_piece {
    const struct hslab_field_piece *piece; /* NULL if none is open */
    struct hslab_pool *pool;               /* has the file, and all that reading it takes */
    struct hslab_dataset *dataset;
};

struct field_reader {
    struct hslab_field_pieces pieces;
    struct open_piece open[OPEN_PIECES];
    size_t latest;
    size_t checked_copies;
};

struct reader {
    struct field_reader *fields;
    const struct hslab_view *view;
    size_t threads; /* that decode large reads, or 0 if reads are small and chunks are cached */
    struct hslab_buffer stored, copy;
};

bool hslab_array_boxes_meet(struct hslab_array_box *common, const struct hslab_array_box *a,
                            const struct hslab_array_box *b, size_t rank)
{
    for (size_t axis = 0; axis < rank; axis++) {
        const size_t start = hslab_max(a->start[axis], b->start[axis]);
        const size_t end =
            hslab_min(a->start[axis] + a->count[axis], b->start[axis] + b->count[axis]);
        if (start >= end)
            return false;
        common->start[axis] = start;
        common->count[axis] = end - start;
    }
    return true;
}

static enum hslab_status open_piece(struct hslab_ndarray *array, struct field_reader *field,
                                    const struct hslab_field_piece *piece,
                                    struct hslab_dataset **dataset, struct hslab_error *err)
{
    for (size_t i = 0; i < OPEN_PIECES; i++) {
        if (field->open[i].piece != piece)
            continue;
        field->latest = i;
        *dataset = field->open[i].dataset;
        return HSLAB_OK;
    }

    const struct reader *reader = array->reader;
    if (reader->threads == 0)
        field->latest = (field->latest + 1) % OPEN_PIECES;
    struct open_piece *open = &field->open[field->latest];
    open->piece = NULL;
    if (!open->pool)
        open->pool = hslab_subpool(array->pool, err);
    if (!open->pool)
        return HSLAB_FAILED;
    hslab_pool_release(open->pool);
    malloc_trim(0); /* or the heap would grow with each file, in pieces that fit no buffer */

    const struct hslab_file *source = piece->file->source->file;
    struct hslab_variable_request request = {.variables = piece->file,
                                             .variable = piece->variable,
                                             .view = reader->view,
                                             .cuts = piece->cuts,
                                             .threads = reader->threads};
    if (hslab_file_declare(open->pool, &request.file, source->name, &source->stamp, err))
        return HSLAB_FAILED;
    request.file->links_examined = true;
    if (hslab_open_variable(open->pool, &open->dataset, &request, err))
        return HSLAB_FAILED;
    open->piece = piece;
    *dataset = open->dataset;
    return HSLAB_OK;
}

/* Read a box of a piece's dataset, as values of the field. */
static enum hslab_status read_values(struct hslab_ndarray *array, size_t f,
                                     const struct hslab_field_piece *piece,
                                     const struct hslab_array_box *box, size_t cells, void *out,
                                     struct hslab_error *err)
{
    const struct reader *reader = array->reader;
    struct hslab_dataset *dataset;
    if (open_piece(array, &reader->fields[f], piece, &dataset, err) ||
        hslab_dataset_read(dataset, box->start, box->count, out, err))
        return HSLAB_FAILED;
    if (reader->threads > 0)
        hslab_file_drop_pages(dataset->file);

    const struct hslab_column *field = &array->fields[f];
    const struct hslab_column *own = &piece->variable->column;
    uint64_t lost;
    if (hslab_same_encoding(field, own) || hslab_convert_rows(out, field, out, own, cells, &lost))
        return HSLAB_OK;
    return hslab_fail(err, "%s: '%s' has an integer that is lost beside those of the other files",
                      dataset->file->name, own->name);
}

/* Read the cells of part, which are in a piece, to their places in out, which covers a box. */
static enum hslab_status read_piece(struct hslab_ndarray *array, size_t f,
                                    const struct hslab_field_piece *piece,
                                    const struct hslab_array_box *part,
                                    const struct hslab_array_box *box, void *out,
                                    struct hslab_error *err)
{
    struct reader *reader = array->reader;
    const size_t rank = array->rank;
    const size_t size = array->fields[f].type.size;
    struct hslab_hyperslab place = hslab_whole_slab(rank, part->count);
    for (size_t axis = 0; axis < rank; axis++)
        place.start[axis] = part->start[axis] - box->start[axis];
    const struct hslab_strided to = hslab_find_slab(out, rank, box->count, size, &place);

    /* The dataset has the stored axes that are not dropped, or else one of length 1. */
    struct hslab_array_box stored = {.count = {1}};
    size_t stored_rank = 0;
    size_t axes[HSLAB_MAX_RANK];
    for (size_t own = 0; own < piece->variable->rank; own++) {
        if (piece->cuts[own].dropped)
            continue;
        const size_t axis = piece->axes[own];
        stored.start[stored_rank] = part->start[axis] - piece->box.start[axis];
        stored.count[stored_rank] = part->count[axis];
        axes[stored_rank++] = axis;
    }
    struct hslab_strided from = {0};
    size_t cells = 1;
    for (size_t own = stored_rank; own-- > 0;) {
        from.strides[axes[own]] = cells * size;
        cells *= stored.count[own];
    }

    if (hslab_is_gapless(&from, rank, part->count, size) &&
        hslab_is_gapless(&to, rank, part->count, size))
        return read_values(array, f, piece, &stored, cells, to.first, err);
    if (hslab_reserve(array->pool, &reader->stored, cells * size, err) ||
        read_values(array, f, piece, &stored, cells, reader->stored.data, err))
        return HSLAB_FAILED;
    from.first = reader->stored.data;
    hslab_copy_box(&to, &from, rank, part->count, size);
    return HSLAB_OK;
}

/* The piece that a copy is of. */
static const struct hslab_field_piece *original_of(const struct hslab_field_pieces *pieces,
                                                   const struct hslab_field_piece *copy)
{
    size_t p = 0;
    while (p + 1 < pieces->count &&
           memcmp(&pieces->items[p].box, &copy->box, sizeof copy->box) != 0)
        p++;
    return &pieces->items[p];
}

/* Fail unless a copy has the values of its original. */
static enum hslab_status check_copy(struct hslab_ndarray *array, size_t f,
                                    const struct hslab_field_piece *copy, struct hslab_error *err)
{
    struct reader *reader = array->reader;
    const struct hslab_field_piece *original = original_of(&reader->fields[f].pieces, copy);
    struct hslab_array_box box = {0};
    for (size_t axis = 0; axis < array->rank; axis++)
        box.count[axis] = 1;
    memcpy(box.start, copy->box.start, sizeof box.start);
    for (size_t own = 0; own < copy->variable->rank; own++)
        if (!copy->cuts[own].dropped)
            box.count[copy->axes[own]] = copy->cuts[own].count;

    const size_t bytes = hslab_array_box_size(&box, 0, array->rank) * array->fields[f].type.size;
    if (hslab_reserve(array->pool, &reader->copy, 2 * bytes, err))
        return HSLAB_FAILED;
    char *values = reader->copy.data;
    if (read_piece(array, f, original, &box, &box, values, err) ||
        read_piece(array, f, copy, &box, &box, values + bytes, err))
        return HSLAB_FAILED;
    if (memcmp(values, values + bytes, bytes) == 0)
        return HSLAB_OK;
    return hslab_fail(err, "%s and %s have different values of '%s' at the same coordinates",
                      original->file->source->name, copy->file->source->name,
                      array->fields[f].name);
}

/* The array's read(). */
static enum hslab_status read_field(struct hslab_ndarray *array, size_t f,
                                    const struct hslab_array_box *box, void *out,
                                    struct hslab_error *err)
{
    const struct reader *reader = array->reader;
    struct field_reader *field = &reader->fields[f];
    if (array->fields[f].conflict)
        return hslab_fail(err, "%s", array->fields[f].conflict);
    for (; field->checked_copies < field->pieces.copy_count; field->checked_copies++)
        if (check_copy(array, f, &field->pieces.copies[field->checked_copies], err))
            return HSLAB_FAILED;

    for (size_t p = 0; p < field->pieces.count; p++) {
        const struct hslab_field_piece *piece = &field->pieces.items[p];
        struct hslab_array_box part = {0};
        if (!hslab_array_boxes_meet(&part, &piece->box, box, array->rank))
            continue;
        if (read_piece(array, f, piece, &part, box, out, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Append the indices of the array at which a piece's chunks start, along one of its stored axes. */
static enum hslab_status list_edges(struct hslab_pool *pool, size_t **starts, size_t *count,
                                    const struct hslab_field_piece *piece, size_t own,
                                    struct hslab_error *err)
{
    const struct hslab_cut *cut = &piece->cuts[own];
    const size_t side = hslab_max(piece->variable->chunk[own], 1);
    size_t i = 0;
    while (i < cut->count) {
        if (HSLAB_GROW(pool, *starts, *count, err))
            return HSLAB_FAILED;
        (*starts)[(*count)++] = piece->box.start[piece->axes[own]] + i;
        const size_t inside = hslab_cut_index(cut, i) % side;
        const size_t left = cut->step < 0 ? inside + 1 : side - inside;
        i += hslab_ceil_div(left, (size_t)labs(cut->step));
    }
    return HSLAB_OK;
}

static enum hslab_status find_edges(struct hslab_ndarray *array, size_t axis,
                                    const struct hslab_field_pieces *pieces,
                                    struct hslab_error *err)
{
    size_t *starts = NULL;
    size_t count = 0;
    size_t covered = 0; /* the pieces so far have given edges up to here */
    for (size_t p = 0; p < pieces->count; p++) {
        const struct hslab_field_piece *piece = &pieces->items[p];
        if (piece->variable->chunk[0] == 0)
            return HSLAB_OK; /* where one file has no chunks, the others' are not heeded */
        if (piece->box.start[axis] == 0 && piece->box.count[axis] == covered)
            continue;
        if (piece->box.start[axis] == 0)
            covered = piece->box.count[axis];
        for (size_t own = 0; own < piece->variable->rank; own++) {
            if (piece->cuts[own].dropped || piece->axes[own] != axis)
                continue;
            if (list_edges(array->pool, &starts, &count, piece, own, err))
                return HSLAB_FAILED;
        }
    }
    if (count == 0)
        return HSLAB_OK;

    const size_t kept = hslab_sort_distinct(starts, count, HSLAB_U64);
    if (starts[0] == 0)
        array->edges[axis] = (struct hslab_edges){.starts = starts, .count = kept};
    return HSLAB_OK;
}

enum hslab_status hslab_array_use_pieces(struct hslab_ndarray *array,
                                         const struct hslab_field_pieces *pieces, size_t lead,
                                         const struct hslab_view *view, bool decodes_once,
                                         struct hslab_error *err)
{
    struct reader *reader;
    if (HSLAB_NEW(array->pool, reader, 1, err) ||
        HSLAB_NEW(array->pool, reader->fields, array->field_count, err))
        return HSLAB_FAILED;
    for (size_t f = 0; f < array->field_count; f++)
        reader->fields[f].pieces = pieces[f];
    reader->view = view;
    reader->threads = decodes_once ? array->threads : 0;
    array->read = read_field;
    array->reader = reader;

    for (size_t axis = 0; axis < array->rank && lead < array->field_count; axis++)
        if (find_edges(array, axis, &pieces[lead], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
