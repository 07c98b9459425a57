#include "format/text/cells.h"

#include "base/number.h"
#include "format/lines/layout.h"

bool hslab_cell_number(const char *cell, char decimal_mark, double *value)
{
    return hslab_parse_decimal(cell, strlen(cell), decimal_mark, value);
}

/* Add a row unless all its cells are empty, and raise *used to the cells that it uses. */
static enum hslab_status add_row(struct hslab_pool *pool, struct hslab_cells *cells,
                                 const struct hslab_record *record, size_t line, size_t *used,
                                 struct hslab_error *err)
{
    char **row = hslab_alloc(pool, record->room, sizeof(char *), err);
    if (!row)
        return HSLAB_FAILED;
    size_t filled = 0;
    for (size_t c = 0; c < record->room; c++) {
        row[c] = hslab_cell_string(pool, hslab_cell_at(record->base, record->places[c]), err);
        if (!row[c])
            return HSLAB_FAILED;
        if (row[c][0] != '\0')
            filled = c + 1;
    }
    if (filled == 0)
        return HSLAB_OK;

    *used = hslab_max(*used, filled);
    if (HSLAB_GROW(pool, cells->cells, cells->rows, err) ||
        HSLAB_GROW(pool, cells->lines, cells->rows, err))
        return HSLAB_FAILED;
    cells->cells[cells->rows] = row;
    cells->lines[cells->rows] = line;
    cells->rows++;
    return HSLAB_OK;
}

static enum hslab_status name_columns(struct hslab_pool *pool, struct hslab_names *names,
                                      const struct hslab_text_layout *layout, size_t count,
                                      struct hslab_error *err)
{
    for (size_t c = 0; c < count; c++) {
        const char *name = hslab_text_column_name(pool, layout, c, err);
        if (!name)
            return HSLAB_FAILED;
        if (HSLAB_INDEX_OF(name, names->items, c) < c)
            return hslab_fail(err, "%s: the header has '%s' twice", layout->name, name);
        if (hslab_names_add(pool, names, name, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_cells_read(struct hslab_pool *pool, struct hslab_cells *cells,
                                   const struct hslab_file *file, struct hslab_error *err)
{
    const struct hslab_text_options options = {
        .header = HSLAB_HEADER_EXPECTED,
        .comment_given = true,
        .comment = '#',
    };
    struct hslab_text_layout layout;
    if (hslab_text_layout_find(pool, &layout, file, file->name, &options, err))
        return HSLAB_FAILED;
    struct hslab_record record = {.room = layout.width};
    if (HSLAB_NEW(pool, record.places, layout.width, err))
        return HSLAB_FAILED;

    *cells = (struct hslab_cells){0};
    size_t used = layout.least_width;
    struct hslab_scanner scanner = layout.body;
    while (scanner.at < scanner.end) {
        const size_t line = scanner.line;
        record.base = scanner.at;
        const enum hslab_line_kind kind = hslab_scan_row(&layout, &scanner, &record);
        if (hslab_is_fault(kind))
            return hslab_fail_line(&layout, kind, line, record.count, err);
        if (kind == HSLAB_LINE_OF_CELLS && add_row(pool, cells, &record, line, &used, err))
            return HSLAB_FAILED;
    }
    return name_columns(pool, &cells->names, &layout, used, err);
}
