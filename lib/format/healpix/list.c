#include "format/healpix/list.h"

#include <strings.h>
#include <unistd.h>

#include "format/text/cells.h"

enum { MAP, NAME, MASK, BEAM, COLUMNS };

static const char *const column_names[COLUMNS] = {"map", "name", "mask", "beam"};

/* A misspelt mask column would silently unmask every map, so no other column is allowed. */
static enum hslab_status find_columns(const struct hslab_cells *cells, const char *list,
                                      size_t *columns, struct hslab_error *err)
{
    for (size_t k = 0; k < COLUMNS; k++)
        columns[k] = SIZE_MAX;
    for (size_t c = 0; c < cells->names.count; c++) {
        size_t k = 0;
        while (k < COLUMNS && strcasecmp(cells->names.items[c], column_names[k]) != 0)
            k++;
        if (k == COLUMNS)
            return hslab_fail(
                err,
                "%s: has a column '%s'; its header needs map and, at most, name, mask and beam",
                list, cells->names.items[c]);
        columns[k] = c;
    }
    if (columns[MAP] == SIZE_MAX || !cells->rows)
        return hslab_fail(err, "%s: lists no map", list);
    return HSLAB_OK;
}

static enum hslab_status resolve(struct hslab_pool *pool, const char **file, const char *list,
                                 struct hslab_error *err)
{
    const char *beside;
    if (!*file || **file == '/')
        return HSLAB_OK;
    if (HSLAB_CHECK_POINTER(beside = hslab_sibling_path(pool, list, *file, err)))
        return HSLAB_FAILED;
    if (!access(beside, F_OK))
        *file = beside;
    return HSLAB_OK;
}

enum hslab_status hslab_read_map_list(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                      const char *name, struct hslab_error *err)
{
    struct hslab_file *file;
    struct hslab_cells cells;
    size_t columns[COLUMNS];
    if (hslab_file_open(pool, &file, name, err) || hslab_cells_read(pool, &cells, file, err) ||
        find_columns(&cells, name, columns, err) ||
        hslab_names_add(pool, &manifest->saved_in, name, err))
        return HSLAB_FAILED;
    for (size_t r = 0; r < cells.rows; r++) {
        const char *values[COLUMNS] = {0};
        for (size_t k = 0; k < COLUMNS; k++)
            if (columns[k] != SIZE_MAX && *cells.cells[r][columns[k]] &&
                strcmp(cells.cells[r][columns[k]], "-") != 0)
                values[k] = cells.cells[r][columns[k]];
        if (!values[MAP])
            return hslab_fail(err, "%s: line %zu: names no map", name, cells.lines[r]);
        if (resolve(pool, &values[MAP], name, err) || resolve(pool, &values[MASK], name, err) ||
            resolve(pool, &values[BEAM], name, err))
            return HSLAB_FAILED;
        const struct hslab_source source = {
            .name = values[MAP], .label = values[NAME], .mask = values[MASK], .beam = values[BEAM]};
        if (hslab_manifest_add_source(pool, manifest, source, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
