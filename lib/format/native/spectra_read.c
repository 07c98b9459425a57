/*
 * hslab's files of spectra, read as tables. There is a row for each pair and bin, where a bin is a
 * multipole, a band of multipoles or a shell of k. The file stores what belongs to a pair or to a
 * bin only once, and the table repeats it. See hslab-formats(5).
 */
#include "format/format.h"
#include "io/meaning/meaning_io.h"
#include "pipe/manifest.h"
#include "spectra/spectra.h"

/* first, second, ell, unit, two names and every series of every kind; P(k) has fewer. */
#define MOST_COLUMNS (6 + HSLAB_SERIES * HSLAB_SPECTRUM_KINDS)

enum { FIRST_COLUMN, SECOND_COLUMN };

/* The axes of a dataset. */
enum axes { BY_PAIR, BY_BIN, BY_PAIR_AND_BIN };

struct stored_column {
    const char *values;
    size_t size; /* of a value */
    enum axes axes;
    const size_t *sets; /* by pair, for a column whose values are by set; otherwise NULL */
};

struct reader {
    struct hslab_file *file;
    size_t pairs, bins; /* HSLAB_ANY until a dataset shows how many there are */
    size_t sets;
    struct stored_column columns[MOST_COLUMNS];
};

static enum hslab_status read_rows(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    const struct reader *reader = table->reader;
    const struct stored_column *column = &reader->columns[index];
    if (column->axes == BY_PAIR_AND_BIN) {
        *values = column->values + first * column->size;
        return HSLAB_OK;
    }

    char *repeated = buffer;
    for (size_t i = 0; i < n; i++) {
        const size_t row = first + i;
        size_t place = column->axes == BY_BIN ? row % reader->bins : row / reader->bins;
        if (column->sets) {
            place = column->sets[place];
            if (place >= reader->sets)
                return hslab_fail(err, "%s: a pair has a set with no name", table->name);
        }
        memcpy(repeated + i * column->size, column->values + place * column->size, column->size);
    }
    *values = repeated;
    return HSLAB_OK;
}

/* Load a dataset, and add it as a column. Its shape has to agree with the earlier ones. */
static enum hslab_status add_column(struct hslab_table *table, const char *name,
                                    struct hslab_type type, enum axes axes, struct hslab_error *err)
{
    struct reader *reader = table->reader;
    size_t *first_extent = axes == BY_BIN ? &reader->bins : &reader->pairs;
    const size_t shape[] = {*first_extent, reader->bins};
    const size_t rank = axes == BY_PAIR_AND_BIN ? 2 : 1;
    struct hslab_dataset *dataset;
    const void *values;
    if (hslab_dataset_expect(table->pool, &dataset, reader->file, name, type, rank, shape, err) ||
        hslab_dataset_load(table->pool, &values, dataset, err))
        return HSLAB_FAILED;

    *first_extent = dataset->shape[0];
    table->rows = hslab_saturating_product(reader->pairs, reader->bins);
    reader->columns[table->column_count] = (struct stored_column){
        .values = values,
        .size = dataset->type.size,
        .axes = axes,
    };

    struct hslab_column column = hslab_column(name, dataset->type, 1);
    hid_t id;
    return hslab_file_hdf5(reader->file, &id, err) ||
           hslab_meaning_load(table->pool, &column.meaning, id, name, table->name, err) ||
           hslab_table_add(table, column, err);
}

/* Give a table its reader, and the two columns that name the sets of each pair. */
static enum hslab_status start_table(struct hslab_table *table, struct hslab_file *file,
                                     struct hslab_error *err)
{
    struct reader *reader;
    if (HSLAB_NEW(table->pool, reader, 1, err))
        return HSLAB_FAILED;
    *reader = (struct reader){.file = file, .pairs = HSLAB_ANY, .bins = HSLAB_ANY};
    table->reader = reader;
    table->read = read_rows;
    return add_column(table, "first", HSLAB_I64, BY_PAIR, err) ||
           add_column(table, "second", HSLAB_I64, BY_PAIR, err);
}

/* Add the names of each pair's sets. If they are hidden, they are shown only when asked for. */
static enum hslab_status add_names(struct hslab_table *table, bool hidden, struct hslab_error *err)
{
    static const char *const titles[] = {
        [FIRST_COLUMN] = "first_name", [SECOND_COLUMN] = "second_name"};
    struct reader *reader = table->reader;
    const struct hslab_type text = {.kind = HSLAB_STRING};
    const size_t shape[] = {HSLAB_ANY};
    struct hslab_dataset *dataset;
    const void *names;
    if (hslab_dataset_expect(table->pool, &dataset, reader->file, "names", text, 1, shape, err) ||
        hslab_dataset_load(table->pool, &names, dataset, err))
        return HSLAB_FAILED;
    reader->sets = dataset->shape[0];

    for (size_t c = FIRST_COLUMN; c <= SECOND_COLUMN; c++) {
        reader->columns[table->column_count] = (struct stored_column){
            .values = names,
            .size = dataset->type.size,
            .axes = BY_PAIR,
            .sets = (const void *)reader->columns[c].values,
        };
        struct hslab_column column = hslab_column(titles[c], dataset->type, 1);
        column.derived = hidden;
        if (hslab_table_add(table, column, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status find_dataset(struct hslab_file *file, const char *name, bool *exists,
                                      struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    *exists = H5Lexists(id, name, H5P_DEFAULT) > 0;
    return HSLAB_OK;
}

/* Add the unit of each pair. It is shown only if the spectra as a whole have none, though some do.
 */
static enum hslab_status add_units(struct hslab_table *table, struct hslab_error *err)
{
    const struct reader *reader = table->reader;
    const bool has_common_unit = table->columns[table->column_count - 1].meaning.unit != NULL;
    bool exists;
    if (find_dataset(reader->file, "unit", &exists, err))
        return HSLAB_FAILED;
    if (!exists)
        return HSLAB_OK;
    if (add_column(table, "unit", (struct hslab_type){.kind = HSLAB_STRING}, BY_PAIR, err))
        return HSLAB_FAILED;

    /* Any product of units takes more than one letter. */
    struct hslab_column *column = &table->columns[table->column_count - 1];
    const bool has_any = column->type.size > 1;
    column->derived = has_common_unit || !has_any;
    return HSLAB_OK;
}

/* Unmarked spectra are C_l, unless they are from an older hslab and their command shows D_l. */
static enum hslab_status infer_quantity(const char **quantity, struct hslab_file *file,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_manifest embedded;
    if (hslab_manifest_embedded(&local, &embedded, file, err))
        return HSLAB_FAILED;
    const struct hslab_names history = embedded.history;
    const char *command = history.count > 0 ? history.items[history.count - 1] : "";
    *quantity =
        hslab_spectra_quantity(strstr(command, " --dl ") || hslab_ends_with(command, " --dl"));
    return HSLAB_OK;
}

/* Add a column of spectra, errors or theory, if the file has it. */
static enum hslab_status add_series(struct hslab_table *table, const char *name,
                                    struct hslab_error *err)
{
    const struct reader *reader = table->reader;
    bool exists;
    if (find_dataset(reader->file, name, &exists, err))
        return HSLAB_FAILED;
    if (!exists)
        return HSLAB_OK;
    if (add_column(table, name, HSLAB_F64, BY_PAIR_AND_BIN, err))
        return HSLAB_FAILED;
    struct hslab_meaning *meaning = &table->columns[table->column_count - 1].meaning;
    return meaning->quantity ? HSLAB_OK : infer_quantity(&meaning->quantity, reader->file, err);
}

static enum hslab_status open_spectra(struct hslab_table *table,
                                      const struct hslab_part_request *request,
                                      struct hslab_error *err)
{
    struct hslab_file *file = request->source->file;
    bool has_bands;
    if (start_table(table, file, err) || find_dataset(file, "edges", &has_bands, err))
        return HSLAB_FAILED;
    if (add_column(table, "ell", has_bands ? HSLAB_F64 : HSLAB_I64, BY_BIN, err))
        return HSLAB_FAILED;

    for (size_t series = 0; series < HSLAB_SERIES; series++) {
        for (size_t kind = 0; kind < HSLAB_SPECTRUM_KINDS; kind++) {
            if (add_series(table, hslab_series_names[series][kind], err))
                return HSLAB_FAILED;
        }
    }
    return add_units(table, err) || add_names(table, false, err);
}

static enum hslab_match recognise_spectra(const struct hslab_evidence *evidence)
{
    return hslab_match_written(evidence, "spectra");
}

/* Angular spectra and bandpowers. */
const struct hslab_format hslab_spectra_format = {
    .name = "spectra",
    .kind = HSLAB_SPECTRA,
    .recognise = recognise_spectra,
    .open_part = open_spectra,
};

/* Add those of the multipoles of P(k) that the file has. */
static enum hslab_status add_multipoles(struct hslab_table *table, struct hslab_error *err)
{
    static const char *const names[] = {"P0", "P2", "P4", "P6", "P8", "P10", "P12", "P14", "P16"};
    const struct reader *reader = table->reader;
    for (size_t i = 0; i < HSLAB_LENGTH(names); i++) {
        bool exists;
        if (find_dataset(reader->file, names[i], &exists, err))
            return HSLAB_FAILED;
        if (exists && add_column(table, names[i], HSLAB_F64, BY_PAIR_AND_BIN, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status open_power(struct hslab_table *table,
                                    const struct hslab_part_request *request,
                                    struct hslab_error *err)
{
    if (start_table(table, request->source->file, err))
        return HSLAB_FAILED;
    if (add_column(table, "k", HSLAB_F64, BY_BIN, err) ||
        add_column(table, "modes", HSLAB_I64, BY_BIN, err))
        return HSLAB_FAILED;
    if (add_column(table, "P", HSLAB_F64, BY_PAIR_AND_BIN, err) || add_multipoles(table, err))
        return HSLAB_FAILED;
    return add_column(table, "shot_noise", HSLAB_F64, BY_PAIR, err) || add_names(table, true, err);
}

static enum hslab_match recognise_power(const struct hslab_evidence *evidence)
{
    return hslab_match_written(evidence, "power");
}

/* P(k) of periodic grids. */
const struct hslab_format hslab_power_format = {
    .name = "power",
    .kind = HSLAB_SPECTRA,
    .recognise = recognise_power,
    .open_part = open_power,
};
