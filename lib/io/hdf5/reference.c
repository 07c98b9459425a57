#include "io/hdf5/reference.h"

#include <stdio.h>
#include <stdlib.h>

static enum hslab_status print_rows(struct hslab_pool *pool, FILE *out, hid_t space,
                                    struct hslab_error *err)
{
    const H5S_sel_type kind = H5Sget_select_type(space);
    const size_t rank = (size_t)H5Sget_simple_extent_ndims(space),
                 corners = kind == H5S_SEL_HYPERSLABS ? 2 : 1;
    const hssize_t count = kind == H5S_SEL_HYPERSLABS ? H5Sget_select_hyper_nblocks(space)
                           : kind == H5S_SEL_POINTS   ? H5Sget_select_elem_npoints(space)
                                                      : 0;
    hsize_t shape[H5S_MAX_RANK] = {1}, *list;
    if (kind == H5S_SEL_ALL && H5Sget_simple_extent_dims(space, shape, NULL) >= 0)
        fprintf(out, " 0:%zu", (size_t)*shape);
    if (count <= 0)
        return HSLAB_OK;
    if (HSLAB_NEW(pool, list, hslab_saturating_product((size_t)count, corners * rank), err))
        return HSLAB_FAILED;
    (corners == 2 ? H5Sget_select_hyper_blocklist
                  : H5Sget_select_elem_pointlist)(space, 0, (hsize_t)count, list);
    for (size_t i = 0; i < (size_t)count; i++)
        fprintf(out, " %zu:%zu", (size_t)list[i * corners * rank],
                (size_t)list[((i + 1) * corners - 1) * rank] + 1);
    return HSLAB_OK;
}

char *hslab_reference_text(struct hslab_pool *pool, hid_t file, const void *reference,
                           const char *where, struct hslab_error *err)
{
    static const hdset_reg_ref_t none;
    char name[4096] = "", *text = NULL;
    size_t length;
    if (!memcmp(reference, &none, sizeof none))
        return hslab_format(pool, err, "%s", "");
    HSLAB_H5 space = H5Rget_region(file, H5R_DATASET_REGION, reference);
    if (space < 0 || H5Rget_name(file, H5R_DATASET_REGION, reference, name, sizeof name) <= 0) {
        hslab_error_set(err, HSLAB_FAULT, "%s: a region reference leads nowhere", where);
        return NULL;
    }
    FILE *out = open_memstream(&text, &length);
    const bool failed = !out || fputs(name, out) < 0 || print_rows(pool, out, space, err);
    if ((out && fclose(out)) || failed) {
        hslab_error_set(err, HSLAB_FAULT, "out of memory: cannot describe a region reference");
        free(text);
        return NULL;
    }
    return hslab_defer(pool, free, text, err) ? NULL : text;
}

bool hslab_reference_next(const char **text, struct hslab_range *rows)
{
    char *end;
    if (**text != ' ')
        return false;
    rows->begin = strtoull(*text, &end, 10);
    if (*end != ':')
        return false;
    rows->end = strtoull(end + 1, &end, 10);
    *text = end;
    return true;
}
