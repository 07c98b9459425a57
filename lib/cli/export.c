#include "cli/export.h"

#include "format/export/delimited.h"
#include "format/export/npy.h"
#include "format/fits/table_write.h"
#include "format/open.h"
#include "table/scan.h"

#define TYPE(name) (1U << HSLAB_TO_##name)
#define TYPES_OF_ROWS (TYPE(HDF5) | TYPE(FITS) | TYPE(CSV) | TYPE(TSV) | TYPE(NPY))
#define ADVICE_FOR_ROWS ".h5, .fits, .csv, .tsv or .npy"

/* The formats in which each sort of result can be written. Any can have a name that means none. */
static const struct {
    unsigned types;
    const char *noun, *advice;
} contents[] = {
    [HSLAB_RESULT_OTHER] = {TYPE(HDF5), "this result", ".h5"},
    [HSLAB_RESULT_REPORT] = {TYPE(TSV) | TYPE(TEXT), "this report", ".tsv or .txt"},
    [HSLAB_RESULT_MANIFEST] = {TYPE(JSON) | TYPE(TEXT), "a manifest",
                               ".json, or write the data with hslab save"},
    [HSLAB_RESULT_TABLE] = {TYPES_OF_ROWS, "a table", ADVICE_FOR_ROWS},
    [HSLAB_RESULT_MESH] = {TYPE(HDF5) | TYPE(NPY), "a mesh",
                           ".h5 or .npy, or make a table of it with save --rows"},
    [HSLAB_RESULT_ARRAY] = {TYPE(HDF5) | TYPE(NPY), "an array",
                            ".nc, .h5 or .npy, or make a table of it with save --rows"},
    [HSLAB_RESULT_POWER] = {TYPES_OF_ROWS, "spectra", ADVICE_FOR_ROWS},
    [HSLAB_RESULT_SPECTRA] = {TYPES_OF_ROWS, "spectra", ADVICE_FOR_ROWS},
    [HSLAB_RESULT_SKY] = {TYPE(HDF5) | TYPE(FITS), "sky data", ".fits, or .h5 for coefficients"},
};

enum hslab_status hslab_check_data_name(const char *name, struct hslab_error *err)
{
    if (name && strcmp(name, "-") == 0)
        return hslab_misuse(err, "-o takes a file, not -; to print rows, pipe them to hslab cat");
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
    const enum hslab_file_type type = hslab_file_type_of(name);
    const bool promises_nothing = type == HSLAB_TO_HDF5 && !hslab_promises_hdf5(name);
    if (promises_nothing || (contents[content].types & (1U << type)))
        return HSLAB_OK;
    return hslab_fail(err, "%s: hslab cannot write %s as %s; end the name in %s", name,
                      contents[content].noun, hslab_suffix(name), contents[content].advice);
}

static enum hslab_status check_table(const struct hslab_output *out,
                                     const struct hslab_table *table, struct hslab_error *err)
{
    if (table->has_ghosts)
        return hslab_fail(err, "%s: only HDF5 tells ghost rows from others; end the name in .h5",
                          out->name);
    if (out->type == HSLAB_TO_FITS)
        return hslab_fits_table_check(table, out->name, err);
    return HSLAB_OK;
}

static enum hslab_status check_mesh(const struct hslab_output *out, const struct hslab_mesh *mesh,
                                    struct hslab_error *err)
{
    if (!mesh->saves_as_array)
        return hslab_fail(err,
                          "%s: .npy holds one array, and this result is blocks; use save --level "
                          "or save --rows, or end the name in .h5",
                          out->name);
    return hslab_check_npy_array(mesh->chosen_count, out->name, err);
}

/* Fail, before its values are computed, if a format other than HDF5 cannot hold a result. */
static enum hslab_status check_result(const struct hslab_output *out, struct hslab_result result,
                                      struct hslab_error *err)
{
    if (hslab_check_result_name(out->name, result.content, err))
        return HSLAB_FAILED;
    if (result.content == HSLAB_RESULT_TABLE)
        return check_table(out, result.data, err);
    if (result.content == HSLAB_RESULT_MESH)
        return check_mesh(out, result.data, err);
    if (result.content == HSLAB_RESULT_ARRAY) {
        const struct hslab_ndarray *array = result.data;
        return hslab_check_npy_array(array->field_count, out->name, err);
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status export_table(struct hslab_output *out, struct hslab_table *table,
                                      struct hslab_error *err)
{
    if (hslab_table_apply_filter(out->world, table, err))
        return HSLAB_FAILED;
    if (out->type == HSLAB_TO_FITS)
        return hslab_fits_table_write(out, table, err);
    if (out->type == HSLAB_TO_NPY)
        return hslab_write_npy_table(out, table, err);
    if (out->type == HSLAB_TO_CSV)
        return hslab_write_delimited(out, table, HSLAB_STYLE_CSV, err);
    return hslab_write_delimited(out, table, HSLAB_STYLE_TSV, err);
}

/*
 * Most results come in an order of their own, and the other formats are written row by row. So such
 * a result is first written to a scratch file, which keeps it out of memory, and is read back from
 * there. That file is deleted when the job ends. Collective.
 */
static enum hslab_status export_through_file(struct hslab_output *out, struct hslab_result result,
                                             struct hslab_error *err)
{
    const struct hslab_world *world = out->world;
    struct hslab_output *work;
    if (hslab_output_create(out->pool, &work, world, NULL, err))
        return HSLAB_FAILED;
    if (result.write(work, result.data, err))
        return HSLAB_FAILED;
    if (hslab_output_commit(work, err))
        return HSLAB_FAILED;

    struct hslab_input *input;
    if (hslab_agree(world, HSLAB_NEW(out->pool, input, 1, err), err))
        return HSLAB_FAILED;
    input->manifest = work->manifest;
    if (hslab_input_open(out->pool, world, input, HSLAB_READS_ROWS | HSLAB_READS_ARRAYS, err))
        return HSLAB_FAILED;
    if (input->array)
        return hslab_write_npy_cells(out, input->array, err);
    if (input->mesh)
        return hslab_write_npy_array(out, input->mesh, err);
    return export_table(out, input->table, err);
}

enum hslab_status hslab_export(struct hslab_output *out, struct hslab_result result,
                               struct hslab_error *err)
{
    if (out->type == HSLAB_TO_HDF5)
        return result.write(out, result.data, err);
    if (hslab_agree(out->world, check_result(out, result, err), err))
        return HSLAB_FAILED;

    const bool is_of_sky =
        result.content == HSLAB_RESULT_SKY || result.content == HSLAB_RESULT_SPECTRA;
    if (is_of_sky && out->type == HSLAB_TO_FITS)
        return result.write(out, result.data, err);

    struct hslab_table *table = result.content == HSLAB_RESULT_TABLE ? result.data : NULL;
    if (table && !table->stream)
        return export_table(out, table, err);
    return export_through_file(out, result, err);
}
