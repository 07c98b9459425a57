#include "io/hdf5/reference.h"

#include <stdio.h>
#include <stdlib.h>

/* Print " BEGIN:END" for a block, given its first and last corners, and then any other axes. */
static void print_block(FILE *out, size_t rank, const hsize_t *shape, const hsize_t *first,
                        const hsize_t *last)
{
    fprintf(out, " %zu:%zu", (size_t)first[0], (size_t)last[0] + 1);
    bool takes_whole_rows = true;
    for (size_t axis = 1; axis < rank; axis++)
        if (first[axis] != 0 || last[axis] + 1 != shape[axis])
            takes_whole_rows = false;
    for (size_t axis = 1; axis < rank && !takes_whole_rows; axis++)
        fprintf(out, ",%zu:%zu", (size_t)first[axis], (size_t)last[axis] + 1);
}

/* Print each block or point that a dataspace selects. */
static enum hslab_status print_rows(struct hslab_pool *pool, FILE *out, hid_t space,
                                    struct hslab_error *err)
{
    const H5S_sel_type kind = H5Sget_select_type(space);
    hsize_t shape[H5S_MAX_RANK] = {1};
    H5Sget_simple_extent_dims(space, shape, NULL);
    if (kind == H5S_SEL_ALL) {
        fprintf(out, " 0:%zu", (size_t)shape[0]);
        return HSLAB_OK;
    }

    hssize_t count = 0;
    if (kind == H5S_SEL_HYPERSLABS)
        count = H5Sget_select_hyper_nblocks(space);
    else if (kind == H5S_SEL_POINTS)
        count = H5Sget_select_elem_npoints(space);
    if (count <= 0)
        return HSLAB_OK;

    /* HDF5 lists the coordinates of a block's first and last corners, or those of a point. */
    const size_t rank = (size_t)H5Sget_simple_extent_ndims(space);
    const size_t corners = kind == H5S_SEL_HYPERSLABS ? 2 : 1;
    hsize_t *list;
    if (HSLAB_NEW(pool, list, hslab_saturating_product((size_t)count, corners * rank), err))
        return HSLAB_FAILED;
    if (kind == H5S_SEL_HYPERSLABS)
        H5Sget_select_hyper_blocklist(space, 0, (hsize_t)count, list);
    else
        H5Sget_select_elem_pointlist(space, 0, (hsize_t)count, list);

    for (size_t i = 0; i < (size_t)count; i++) {
        const hsize_t *first_corner = list + i * corners * rank;
        const hsize_t *last_corner = first_corner + (corners - 1) * rank;
        print_block(out, rank, shape, first_corner, last_corner);
    }
    return HSLAB_OK;
}

/* The text of a region, which the caller frees, or NULL if memory runs out. */
static char *print_region(struct hslab_pool *pool, const char *path, hid_t space,
                          struct hslab_error *err)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    const bool failed = fputs(path, out) < 0 || print_rows(pool, out, space, err);
    if (fclose(out) != 0 || failed) {
        free(text);
        return NULL;
    }
    return text;
}

char *hslab_reference_text(struct hslab_pool *pool, hid_t file, const void *reference,
                           const char *where, struct hslab_error *err)
{
    static const hdset_reg_ref_t null_reference;
    if (memcmp(reference, &null_reference, sizeof null_reference) == 0)
        return hslab_format(pool, err, "%s", "");

    char path[HSLAB_LONGEST_OBJECT_PATH] = "";
    HSLAB_H5 space = H5Rget_region(file, H5R_DATASET_REGION, reference);
    if (space < 0 || H5Rget_name(file, H5R_DATASET_REGION, reference, path, sizeof path) <= 0) {
        hslab_error_set(err, HSLAB_FAULT, "%s: a region reference leads nowhere", where);
        return NULL;
    }

    char *text = print_region(pool, path, space, err);
    if (!text) {
        hslab_error_set(err, HSLAB_FAULT, "out of memory: cannot describe a region reference");
        return NULL;
    }
    if (hslab_defer(pool, free, text, err))
        return NULL;
    return text;
}

char *hslab_object_reference_text(struct hslab_pool *pool, hid_t file, const void *reference,
                                  const char *where, struct hslab_error *err)
{
    hobj_ref_t address;
    memcpy(&address, reference, sizeof address);
    char path[HSLAB_LONGEST_OBJECT_PATH] = "";
    if (address != 0 && H5Rget_name(file, H5R_OBJECT, &address, path, sizeof path) <= 0) {
        hslab_error_set(err, HSLAB_FAULT, "%s: a reference leads nowhere", where);
        return NULL;
    }
    return hslab_format(pool, err, "%s", path);
}

size_t hslab_reference_path_length(const char *text)
{
    /* A path can have spaces, so the blocks are found from the end. */
    size_t length = strlen(text);
    for (;;) {
        size_t start = length;
        while (start > 0 && strchr("0123456789:,", text[start - 1]))
            start--;
        const bool is_block = start > 0 && text[start - 1] == ' ' &&
                              memchr(text + start, ':', length - start) != NULL;
        if (!is_block)
            return length;
        length = start - 1;
    }
}

/* Parse BEGIN:END, after the character at *text, and advance. Returns false if it is not there. */
static bool parse_range(const char **text, struct hslab_range *range)
{
    char *end;
    range->begin = strtoull(*text + 1, &end, 10);
    if (*end != ':')
        return false;
    range->end = strtoull(end + 1, &end, 10);
    *text = end;
    return true;
}

bool hslab_reference_next(const char **text, struct hslab_region_block *block)
{
    if (**text != ' ' || !parse_range(text, &block->rows))
        return false;
    block->other_axes = *text;
    block->other_axes_length = (int)strcspn(*text, " ");
    *text += block->other_axes_length;
    return true;
}

/* A union of blocks is read in ascending order, so any other order needs a list of points. */
static bool is_ascending(const char *blocks)
{
    struct hslab_region_block block;
    size_t previous_end = 0;
    while (hslab_reference_next(&blocks, &block)) {
        if (block.rows.begin < previous_end)
            return false;
        previous_end = block.rows.end;
    }
    return true;
}

static bool select_block(hid_t space, struct hslab_region_block block)
{
    hsize_t start[H5S_MAX_RANK] = {block.rows.begin};
    hsize_t count[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, count, NULL);
    count[0] = block.rows.end - block.rows.begin;
    const char *rest = block.other_axes;
    for (int axis = 1; axis < rank && *rest == ','; axis++) {
        struct hslab_range range;
        if (!parse_range(&rest, &range))
            return false;
        start[axis] = range.begin;
        count[axis] = range.end - range.begin;
    }
    return H5Sselect_hyperslab(space, H5S_SELECT_OR, start, NULL, count, NULL) >= 0;
}

static bool select_points(hid_t space, struct hslab_range rows)
{
    for (hsize_t row = rows.begin; row < rows.end; row++)
        if (H5Sselect_elements(space, H5S_SELECT_APPEND, 1, &row) < 0)
            return false;
    return true;
}

static bool select_region(hid_t space, const char *blocks)
{
    const int rank = H5Sget_simple_extent_ndims(space);
    if (rank == 0)
        return true; /* the whole of a scalar */
    const bool by_points = rank == 1 && !is_ascending(blocks);
    bool selected = H5Sselect_none(space) >= 0;
    struct hslab_region_block block;
    while (selected && hslab_reference_next(&blocks, &block))
        selected = by_points ? select_points(space, block.rows) : select_block(space, block);
    return selected;
}

bool hslab_reference_create(hid_t file, const char *text, void *reference)
{
    hdset_reg_ref_t made = {0};
    if (text && *text) {
        char path[HSLAB_LONGEST_OBJECT_PATH];
        const size_t length = hslab_reference_path_length(text);
        snprintf(path, sizeof path, "%.*s", (int)length, text);
        HSLAB_H5 dataset = H5Dopen2(file, path, H5P_DEFAULT);
        HSLAB_H5 space = H5Dget_space(dataset);
        if (space < 0 || !select_region(space, text + length))
            return false;
        if (H5Rcreate(&made, file, path, H5R_DATASET_REGION, space) < 0)
            return false;
    }
    memcpy(reference, &made, sizeof made);
    return true;
}

bool hslab_object_reference_create(hid_t file, const char *path, void *reference)
{
    hobj_ref_t made = 0;
    if (path && *path && H5Rcreate(&made, file, path, H5R_OBJECT, H5I_INVALID_HID) < 0)
        return false;
    memcpy(reference, &made, sizeof made);
    return true;
}
