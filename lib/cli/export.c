#include "cli/export.h"

#define TYPE(name) (1U << HSLAB_TO_##name)
#define TYPES_OF_ROWS (TYPE(HDF5) | TYPE(FITS) | TYPE(CSV) | TYPE(TSV) | TYPE(NPY))
#define ADVICE_FOR_ROWS ".h5, .fits, .csv, .tsv or .npy"

/* The formats in which each sort of result can be written. */
static const struct {
    unsigned types;
    const char *noun, *advice;
} contents[] = {
    [HSLAB_RESULT_OTHER] = {TYPE(HDF5), "this result", ".h5"},
    [HSLAB_RESULT_REPORT] = {TYPE(HDF5) | TYPE(TSV) | TYPE(TEXT), "this report", ".tsv or .txt"},
    [HSLAB_RESULT_MANIFEST] = {TYPE(HDF5) | TYPE(JSON) | TYPE(TEXT), "a manifest",
                               ".json, or write the data with hslab save"},
    [HSLAB_RESULT_TABLE] = {TYPES_OF_ROWS, "a table", ADVICE_FOR_ROWS},
    [HSLAB_RESULT_MESH] = {TYPE(HDF5) | TYPE(NPY), "a mesh",
                           ".h5 or .npy, or make a table of it with save --rows"},
    [HSLAB_RESULT_POWER] = {TYPES_OF_ROWS, "spectra", ADVICE_FOR_ROWS},
    [HSLAB_RESULT_SPECTRA] = {TYPES_OF_ROWS, "spectra", ADVICE_FOR_ROWS},
    [HSLAB_RESULT_SKY] = {TYPE(HDF5) | TYPE(FITS), "sky data", ".fits or .h5"},
};

enum hslab_status hslab_check_data_name(const char *name, struct hslab_error *err)
{
    const enum hslab_file_type type = hslab_file_type_of(name);
    if (TYPES_OF_ROWS & (1U << type))
        return HSLAB_OK;
    if (type == HSLAB_TO_COMPRESSED)
        return hslab_fail(err, "%s: hslab writes no gzip or other archive; leave out %s", name,
                          hslab_suffix(name));
    if (type == HSLAB_TO_PICTURE)
        return hslab_fail(err, "%s: only hslab plot draws pictures; pipe the result to it", name);
    return hslab_fail(err, "%s: hslab cannot write data as %s; end the name in " ADVICE_FOR_ROWS,
                      name, hslab_suffix(name));
}

enum hslab_status hslab_check_result_name(const char *name, enum hslab_content content,
                                          struct hslab_error *err)
{
    if (contents[content].types & (1U << hslab_file_type_of(name)))
        return HSLAB_OK;
    return hslab_fail(err, "%s: hslab cannot write %s as %s; end the name in %s", name,
                      contents[content].noun, hslab_suffix(name), contents[content].advice);
}
