/* A file of spectra as a table, with a row for each pair and multipole. */
#include "sky/formats.h"
#include "sky/spectra.h"

enum { FIRST, SECOND, ELL, AXES };

/* All values have 8 bytes. */
struct reader {
    const uint64_t *values[AXES + HSLAB_SPECTRUM_KINDS];
    size_t length;
};

static enum hslab_status read_rows(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    (void)err;
    const struct reader *reader = table->reader;
    if (index >= AXES)
        *values = reader->values[index] + first;
    for (size_t row = first; index < AXES && row < first + n; row++)
        ((uint64_t *)buffer)[row - first] =
            reader->values[index][index == ELL ? row % reader->length : row / reader->length];
    return HSLAB_OK;
}

/* An extent of HSLAB_ANY in shape is filled in. */
static enum hslab_status add(struct hslab_table *table, struct hslab_file *file, const char *name,
                             struct hslab_type type, size_t rank, size_t *shape,
                             struct hslab_error *err)
{
    struct reader *reader = table->reader;
    struct hslab_dataset *dataset;
    const void *values;
    if (hslab_dataset_expect(table->pool, &dataset, file, name, type, rank, shape, err) ||
        hslab_dataset_load(table->pool, &values, dataset, err))
        return HSLAB_FAILED;
    shape[0] = dataset->shape[0];
    reader->values[table->column_count] = values;
    return hslab_table_add(table, hslab_column(name, type, 1), err);
}

static enum hslab_status open_spectra(struct hslab_table *table, struct hslab_manifest *manifest,
                                      struct hslab_error *err)
{
    struct hslab_file *file = manifest->sources[0].file;
    size_t shape[] = {HSLAB_ANY, HSLAB_ANY};
    struct reader *reader;
    hid_t id;
    if (hslab_sources_single(manifest, err) || HSLAB_NEW(table->pool, reader, 1, err) ||
        hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    const bool binned = H5Lexists(id, "edges", H5P_DEFAULT) > 0;
    table->reader = reader;
    table->read = read_rows;
    if (add(table, file, "first", HSLAB_I64, 1, shape, err) ||
        add(table, file, "second", HSLAB_I64, 1, shape, err) ||
        add(table, file, "ell", binned ? HSLAB_F64 : HSLAB_I64, 1, shape + 1, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < HSLAB_SPECTRUM_KINDS; s++)
        if (hslab_file_hdf5(file, &id, err) ||
            (H5Lexists(id, hslab_spectrum_names[s], H5P_DEFAULT) > 0 &&
             add(table, file, hslab_spectrum_names[s], HSLAB_F64, 2, shape, err)))
            return HSLAB_FAILED;
    reader->length = shape[1];
    table->rows = hslab_times(shape[0], shape[1]);
    return HSLAB_OK;
}

static bool recognises(const struct hslab_evidence *evidence)
{
    return !evidence->path && !strcmp(evidence->written, "spectra");
}

const struct hslab_table_reader hslab_spectra_reader = {{"spectra", recognises}, open_spectra};
