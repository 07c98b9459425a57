#include "format/healpix/list.h"

#include <strings.h>
#include <unistd.h>

#include "format/text/cells.h"

enum column { MAP, NAME, MASK, BEAM, COLUMNS };

static const char *const column_names[COLUMNS] = {"map", "name", "mask", "beam"};

#define ABSENT SIZE_MAX

struct map_list {
    const char *name;
    struct hslab_cells cells;
    size_t places[COLUMNS]; /* where the file has each column, or ABSENT */
};

/* The column that a heading names, or COLUMNS if it names none. */
static enum column column_named(const char *heading)
{
    for (enum column column = MAP; column < COLUMNS; column++) {
        if (strcasecmp(heading, column_names[column]) == 0)
            return column;
    }
    return COLUMNS;
}

/* A misspelt mask column would silently unmask every map, so unknown columns are refused. */
static enum hslab_status find_columns(struct map_list *list, struct hslab_error *err)
{
    for (size_t c = 0; c < COLUMNS; c++)
        list->places[c] = ABSENT;

    const struct hslab_names headings = list->cells.names;
    for (size_t place = 0; place < headings.count; place++) {
        const enum column column = column_named(headings.items[place]);
        if (column == COLUMNS)
            return hslab_fail(
                err,
                "%s: has a column '%s'; its header needs map and, at most, name, mask and beam",
                list->name, headings.items[place]);
        list->places[column] = place;
    }

    if (list->places[MAP] == ABSENT || list->cells.rows == 0)
        return hslab_fail(err, "%s: lists no map", list->name);
    return HSLAB_OK;
}

/* The text of a cell, or NULL if it gives no value. */
static const char *value_of(const struct map_list *list, size_t row, enum column column)
{
    if (list->places[column] == ABSENT)
        return NULL;
    const char *text = list->cells.cells[row][list->places[column]];
    if (text[0] == '\0' || strcmp(text, "-") == 0)
        return NULL;
    return text;
}

/* If *file is relative and exists in the list's directory, change it to the path of that file. */
static enum hslab_status look_beside_list(struct hslab_pool *pool, const char **file,
                                          const struct map_list *list, struct hslab_error *err)
{
    const char *given = *file;
    if (!given || given[0] == '/')
        return HSLAB_OK;
    const char *beside = hslab_sibling_path(pool, list->name, given, err);
    if (!beside)
        return HSLAB_FAILED;
    if (access(beside, F_OK) == 0)
        *file = beside;
    return HSLAB_OK;
}

static enum hslab_status add_row(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                 const struct map_list *list, size_t row, struct hslab_error *err)
{
    struct hslab_source source = {
        .name = value_of(list, row, MAP),
        .label = value_of(list, row, NAME),
        .mask = value_of(list, row, MASK),
        .beam = value_of(list, row, BEAM),
    };
    if (!source.name)
        return hslab_fail(err, "%s: line %zu: names no map", list->name, list->cells.lines[row]);

    if (look_beside_list(pool, &source.name, list, err) ||
        look_beside_list(pool, &source.mask, list, err) ||
        look_beside_list(pool, &source.beam, list, err))
        return HSLAB_FAILED;
    return hslab_manifest_add_source(pool, manifest, source, err);
}

enum hslab_status hslab_read_map_list(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                      const char *name, struct hslab_error *err)
{
    struct hslab_file *file;
    struct map_list list = {.name = name};
    if (hslab_file_open(pool, &file, name, err) || hslab_cells_read(pool, &list.cells, file, err) ||
        find_columns(&list, err))
        return HSLAB_FAILED;

    /* The list is an input too, which the output must not replace. */
    if (hslab_names_add(pool, &manifest->saved_in, name, err))
        return HSLAB_FAILED;

    for (size_t row = 0; row < list.cells.rows; row++) {
        if (add_row(pool, manifest, &list, row, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
