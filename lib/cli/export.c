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
    [HSLAB_RESULT_TABLE] = {TYPES_OF_ROWS, "a table", ADVICE_FOR_ROWS},
    [HSLAB_RESULT_MESH] = {TYPE(HDF5) | TYPE(NPY), "a mesh",
                           ".h5 or .npy, or make a table of it with save --rows"},
    [HSLAB_RESULT_POWER] = {TYPES_OF_ROWS, "spectra", ADVICE_FOR_ROWS},
    [HSLAB_RESULT_SPECTRA] = {TYPES_OF_ROWS, "spectra", ADVICE_FOR_ROWS},
    [HSLAB_RESULT_SKY] = {TYPE(HDF5) | TYPE(FITS), "sky data", ".fits or .h5"},
};

enum hslab_status hslab_check_result_name(const char *name, enum hslab_content content,
                                          struct hslab_error *err)
{
    if (contents[content].types & (1U << hslab_file_type_of(name)))
        return HSLAB_OK;
    return hslab_fail(err, "%s: hslab cannot write %s as %s; end the name in %s", name,
                      contents[content].noun, hslab_suffix(name), contents[content].advice);
}
