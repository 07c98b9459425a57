/*
 * Reading the fields of an array from the variables of files. A field is made of pieces: boxes of
 * the array that each come from one variable. A variable may have its axes in another order or
 * backwards, and is repeated along those that it lacks. Only a few files are open at a time.
 */
#pragma once

#include "array/array.h"
#include "format/netcdf/variables.h"

struct hslab_field_piece {
    struct hslab_array_box box; /* not empty */
    const struct hslab_variables *file;
    const struct hslab_variable *variable;

    /* By stored axis: what the piece takes from it, and the array's axis unless it is dropped. */
    struct hslab_cut cuts[HSLAB_MAX_RANK];
    uint8_t axes[HSLAB_MAX_RANK];
};

/* The pieces of one field, which cover the array once. */
struct hslab_field_pieces {
    struct hslab_field_piece *items;
    size_t count;

    /*
     * Other files have these too, as when each year's file has the same mask. All the copies are
     * read, and have to agree.
     */
    struct hslab_field_piece *copies;
    size_t copy_count;
};

/*
 * Make an array, which has its axes and fields, read from a list of pieces for each field. It gets
 * the edges of the chunks of the field lead. If decodes_once is true, reads will be large and
 * follow those edges, so threads decode them and no chunk is kept.
 */
HSLAB_NODISCARD enum hslab_status hslab_array_use_pieces(struct hslab_ndarray *array,
                                                         const struct hslab_field_pieces *pieces,
                                                         size_t lead, const struct hslab_view *view,
                                                         bool decodes_once,
                                                         struct hslab_error *err);

/* Set *common to the cells that two boxes have in common. Returns false if there are none. */
bool hslab_array_boxes_meet(struct hslab_array_box *common, const struct hslab_array_box *a,
                            const struct hslab_array_box *b, size_t rank);
