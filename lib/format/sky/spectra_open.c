#include "format/sky/spectra_open.h"

#include "format/sky/reader.h"
#include "format/sky/set_table.h"
#include "io/meaning/attribute_io.h"

#define AXIS_COLUMN 2 /* ell or k, after the two sets of the pair */

struct stored_spectra {
    struct hslab_spectra spectra;
    struct hslab_sky sky;
    struct hslab_pairs pairs;
    struct hslab_table *table; /* has a row for each pair, then l */
    struct hslab_rows rows;    /* the spectrum that was read last */
};

static enum hslab_status read_spectrum(const struct hslab_spectra *spectra, struct hslab_pair pair,
                                       enum hslab_spectrum kind, const double **values,
                                       struct hslab_error *err)
{
    struct stored_spectra *stored = spectra->state;
    const size_t first_row = hslab_pair_number(&stored->pairs, pair) * spectra->length;
    struct hslab_column column;
    if (hslab_table_find(stored->table, hslab_spectrum_names[kind], &column, err) ||
        hslab_table_read(stored->table, &column, first_row, spectra->length, &stored->rows, err))
        return HSLAB_FAILED;
    *values = stored->rows.values;
    return HSLAB_OK;
}

/* Fail unless a table has every l of every pair in the list. */
static enum hslab_status check_complete(const struct hslab_table *table,
                                        const struct stored_spectra *stored,
                                        struct hslab_error *err)
{
    struct hslab_column ell;
    if (hslab_table_find(table, "ell", &ell, err))
        return HSLAB_FAILED;
    if (ell.type.kind == HSLAB_FLOAT)
        return hslab_fail(err, "%s: holds bandpowers already", table->name);
    if (table->filter || table->selects_rows)
        return hslab_fail(err, "%s: decoupling needs every pair and multipole; select afterwards",
                          table->name);
    if (table->rows != stored->pairs.count * (stored->sky.lmax + 1))
        return hslab_fail(err, "%s: its spectra do not fit its sets", table->name);
    return HSLAB_OK;
}

/* A file that does not say which pairs it has, has all. */
static enum hslab_status list_pairs(struct hslab_pool *pool, struct stored_spectra *stored,
                                    struct hslab_file *file, struct hslab_error *err)
{
    hid_t id;
    struct hslab_attributes attributes;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_attributes_load(pool, &attributes, id, "/first", file->name, err))
        return HSLAB_FAILED;

    const char *name = hslab_attributes_text(attributes, "pairs");
    const size_t choice =
        name ? HSLAB_INDEX_OF(name, hslab_pair_choice_names, HSLAB_PAIR_CHOICES) : HSLAB_PAIRS_ALL;
    if (choice == HSLAB_PAIR_CHOICES)
        return hslab_fail(err, "%s: its list of pairs is damaged", file->name);
    return hslab_pairs_create(pool, &stored->pairs, (enum hslab_pair_choice)choice,
                              stored->sky.sets, stored->sky.count, err);
}

static struct hslab_spectrum_list kinds_in(const struct hslab_table *table)
{
    struct hslab_spectrum_list kinds = {0};
    for (enum hslab_spectrum kind = HSLAB_TT; kind < HSLAB_SPECTRUM_KINDS; kind++) {
        const size_t column =
            HSLAB_INDEX_OF(hslab_spectrum_names[kind], table->columns, table->column_count);
        if (column < table->column_count)
            kinds.items[kinds.count++] = kind;
    }
    return kinds;
}

enum hslab_status hslab_pseudo_spectra_open(struct hslab_pool *pool, struct hslab_spectra **spectra,
                                            struct hslab_file *file, struct hslab_table *table,
                                            struct hslab_error *err)
{
    if (strcmp(table->columns[AXIS_COLUMN].name, "k") == 0)
        return hslab_fail(err, "%s: holds P(k), but bandpowers are of the sky", table->name);

    struct stored_spectra *stored;
    if (HSLAB_NEW(pool, stored, 1, err))
        return HSLAB_FAILED;
    stored->table = table;
    stored->rows.pool = pool;

    struct hslab_sky *sky = &stored->sky;
    *sky = (struct hslab_sky){.pool = pool, .reader = &hslab_sky_files};
    if (hslab_set_table_read(sky, file, err) ||
        hslab_set_table_load(pool, sky->sets, sky->count, err))
        return HSLAB_FAILED;
    sky->lmax = sky->sets[0].lmax; /* all the sets of a file have the same limits */
    sky->mmax = sky->sets[0].mmax;
    if (list_pairs(pool, stored, file, err) || check_complete(table, stored, err))
        return HSLAB_FAILED;

    stored->spectra = (struct hslab_spectra){
        .name = table->name,
        .sky = sky,
        .pairs = &stored->pairs,
        .kinds = kinds_in(table),
        .length = sky->lmax + 1,
        .read = read_spectrum,
        .state = stored,
    };
    *spectra = &stored->spectra;
    return HSLAB_OK;
}
