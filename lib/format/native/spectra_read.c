/* A file of spectra as a table, with a row for each pair and multipole, or pair and bin of k. */
#include "format/fits/recognise.h"
#include "spectra/spectra.h"

enum spread { BY_PAIR, BY_BIN, BY_BOTH };

/* All values have 8 bytes. */
struct reader {
    struct hslab_file *file;
    size_t shape[2]; /* pairs and bins; HSLAB_ANY until a dataset shows them */
    struct {
        const uint64_t *values;
        enum spread spread;
    } columns[3 + HSLAB_SPECTRUM_KINDS];
};

static enum hslab_status read_rows(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    (void)err;
    const struct reader *reader = table->reader;
    const enum spread spread = reader->columns[index].spread;
    if (spread == BY_BOTH)
        *values = reader->columns[index].values + first;
    for (size_t row = first; spread != BY_BOTH && row < first + n; row++)
        ((uint64_t *)buffer)[row - first] =
            reader->columns[index]
                .values[spread == BY_BIN ? row % reader->shape[1] : row / reader->shape[1]];
    return HSLAB_OK;
}

static enum hslab_status add(struct hslab_table *table, const char *name, struct hslab_type type,
                             enum spread spread, struct hslab_error *err)
{
    struct reader *reader = table->reader;
    size_t *shape = reader->shape + (spread == BY_BIN);
    struct hslab_dataset *dataset;
    const void *values;
    if (hslab_dataset_expect(table->pool, &dataset, reader->file, name, type,
                             spread == BY_BOTH ? 2 : 1, shape, err) ||
        hslab_dataset_load(table->pool, &values, dataset, err))
        return HSLAB_FAILED;
    shape[0] = dataset->shape[0];
    reader->columns[table->column_count].values = values;
    reader->columns[table->column_count].spread = spread;
    table->rows = hslab_saturating_product(reader->shape[0], reader->shape[1]);
    return hslab_table_add(table, hslab_column(name, type, 1), err);
}

static enum hslab_status start(struct hslab_table *table, const struct hslab_manifest *manifest,
                               struct hslab_error *err)
{
    struct reader *reader;
    if (hslab_sources_single(manifest, err) || HSLAB_NEW(table->pool, reader, 1, err))
        return HSLAB_FAILED;
    *reader = (struct reader){manifest->sources->file, {HSLAB_ANY, HSLAB_ANY}};
    table->reader = reader;
    table->read = read_rows;
    return add(table, "first", HSLAB_I64, BY_PAIR, err) ||
           add(table, "second", HSLAB_I64, BY_PAIR, err);
}

static enum hslab_status open_spectra(struct hslab_table *table, struct hslab_manifest *manifest,
                                      struct hslab_error *err)
{
    struct hslab_file *file = manifest->sources[0].file;
    hid_t id;
    if (start(table, manifest, err) || hslab_file_hdf5(file, &id, err) ||
        add(table, "ell", H5Lexists(id, "edges", H5P_DEFAULT) > 0 ? HSLAB_F64 : HSLAB_I64, BY_BIN,
            err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < HSLAB_SPECTRUM_KINDS; s++)
        if (hslab_file_hdf5(file, &id, err) ||
            (H5Lexists(id, hslab_spectrum_names[s], H5P_DEFAULT) > 0 &&
             add(table, hslab_spectrum_names[s], HSLAB_F64, BY_BOTH, err)))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    return hslab_match_written(evidence, "spectra");
}

const struct hslab_format hslab_spectra_format = {
    .name = "spectra",
    .kind = HSLAB_SPECTRA,
    .recognise = recognise,
    .open_table = open_spectra,
};

static enum hslab_status open_power(struct hslab_table *table, struct hslab_manifest *manifest,
                                    struct hslab_error *err)
{
    return start(table, manifest, err) || add(table, "k", HSLAB_F64, BY_BIN, err) ||
           add(table, "modes", HSLAB_I64, BY_BIN, err) ||
           add(table, "P", HSLAB_F64, BY_BOTH, err) ||
           add(table, "shot_noise", HSLAB_F64, BY_PAIR, err);
}

static enum hslab_match recognise_power(const struct hslab_evidence *evidence)
{
    return hslab_match_written(evidence, "power");
}

const struct hslab_format hslab_power_format = {
    .name = "power",
    .kind = HSLAB_SPECTRA,
    .recognise = recognise_power,
    .open_table = open_power,
};
