#include "io/hdf5/reference.h"

#include <stdio.h>
#include <stdlib.h>

#define LONGEST_PATH 4096

/* Print " BEGIN:END" along axis 0 for each block or point that a dataspace selects. */
static enum hslab_status print_rows(struct hslab_pool *pool, FILE *out, hid_t space,
                                    struct hslab_error *err)
{
    const H5S_sel_type kind = H5Sget_select_type(space);
    if (kind == H5S_SEL_ALL) {
        hsize_t shape[H5S_MAX_RANK] = {1};
        if (H5Sget_simple_extent_dims(space, shape, NULL) >= 0)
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
        fprintf(out, " %zu:%zu", (size_t)first_corner[0], (size_t)last_corner[0] + 1);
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

    char path[LONGEST_PATH] = "";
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

bool hslab_reference_next(const char **text, struct hslab_range *rows)
{
    if (**text != ' ')
        return false;
    char *end;
    rows->begin = strtoull(*text, &end, 10);
    if (*end != ':')
        return false;
    rows->end = strtoull(end + 1, &end, 10);
    *text = end;
    return true;
}
