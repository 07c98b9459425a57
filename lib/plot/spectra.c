/* Spectra as a panel each, with a curve for each pair of sets. */
#include "spectra/spectra.h"
#include "plot/subjects.h"
#include "table/scan.h"

#define FIRST_MULTIPOLE 2 /* the monopole and dipole would dwarf the rest */

enum { FIRST, SECOND, ELL, AXES };

struct subject {
    struct hslab_figure *figure;
    struct hslab_table *table;
    struct hslab_dataset *names;
    const void *texts;
    double *axes[AXES];
    bool grid; /* P(k), whose k takes the place of ell */
};

static enum hslab_status name_pair(const struct subject *s, size_t row, const char **name,
                                   struct hslab_error *err)
{
    const size_t size = s->names->type.size;
    const char *texts[2];
    for (size_t i = FIRST; i <= SECOND; i++) {
        if (!(s->axes[i][row] >= 0 && s->axes[i][row] < (double)s->names->shape[0]))
            return hslab_fail(err, "%s: a pair has a set with no name", s->table->name);
        texts[i] = (const char *)s->texts + (size_t)s->axes[i][row] * size;
    }
    return texts[0] == texts[1]
               ? HSLAB_FORMAT(s->figure->pool, *name, err, "%.*s", (int)size, *texts)
               : HSLAB_FORMAT(s->figure->pool, *name, err, "%.*s x %.*s", (int)size, texts[0],
                              (int)size, texts[1]);
}

static enum hslab_status add_pairs(const struct subject *s, struct hslab_panel *panel,
                                   const struct hslab_column *column, struct hslab_error *err)
{
    const double *first = s->axes[FIRST], *second = s->axes[SECOND];
    struct hslab_curve *curve = NULL;
    double *values, (*points)[2];
    if (hslab_plot_column(s->figure->pool, &values, s->table, column, 1, err) ||
        HSLAB_BULK(s->figure->pool, points, s->table->rows, err))
        return HSLAB_FAILED;
    for (size_t row = 0; row < s->table->rows; row++) {
        if (!curve || first[row] != first[row - 1] || second[row] != second[row - 1]) {
            if (!(curve = hslab_panel_add(s->figure, panel, err)) ||
                name_pair(s, row, &curve->name, err))
                return HSLAB_FAILED;
            curve->points = points + row;
        }
        points[row][0] = s->axes[ELL][row];
        points[row][1] = s->grid || s->axes[ELL][row] >= FIRST_MULTIPOLE ? values[row] : NAN;
        curve->count++;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_plot_spectra(struct hslab_figure *figure, struct hslab_table *table,
                                     struct hslab_file *file,
                                     const struct hslab_plot_params *params,
                                     struct hslab_error *err)
{
    struct subject s = {figure, table, .grid = !strcmp(table->columns[ELL].name, "k")};
    if (params->x)
        return hslab_plot_table(figure, table, params, err);
    if (hslab_table_apply_filter(&HSLAB_ALONE, table, err) ||
        hslab_dataset_open(figure->pool, &s.names, file, "/names", err))
        return HSLAB_FAILED;
    if (s.names->rank != 1 || s.names->type.kind != HSLAB_STRING)
        return hslab_fail(err, "%s: /names is not a list of names", file->name);
    if (hslab_dataset_load(figure->pool, &s.texts, s.names, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < AXES; i++)
        if (hslab_plot_column(figure->pool, &s.axes[i], table, &table->columns[i], 1, err))
            return HSLAB_FAILED;
    for (const struct hslab_column *c = table->chosen; c < table->chosen + table->chosen_count;
         c++) {
        if (HSLAB_INDEX_OF(c->name, table->columns, AXES) < AXES ||
            (s.grid && !params->named && strcmp(c->name, "P") != 0))
            continue;
        /* Spectra of two different components change sign. */
        const size_t kind = HSLAB_INDEX_OF(c->name, hslab_spectrum_names, HSLAB_SPECTRUM_KINDS);
        const bool mixed = kind < HSLAB_SPECTRUM_KINDS && c->name[0] != c->name[1];
        struct hslab_panel *panel = hslab_figure_add(figure, err);
        if (!panel || add_pairs(&s, panel, c, err))
            return HSLAB_FAILED;
        panel->x = (struct hslab_axis){s.grid ? "k" : "multipole", params->log_x || s.grid};
        panel->y = (struct hslab_axis){c->name, (params->log || s.grid) && !mixed};
    }
    return HSLAB_OK;
}
