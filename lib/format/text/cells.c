#include "format/text/cells.h"

#include <stdio.h>

#include "base/number.h"
#include "format/text/scan.h"

#define LONGEST_NUMBER 128

bool hslab_cell_number(const char *cell, char decimal_mark, double *value)
{
    if (decimal_mark == '.')
        return hslab_parse_real(cell, value);

    char with_point[LONGEST_NUMBER];
    if (strchr(cell, '.') || strlen(cell) >= sizeof with_point)
        return false;
    snprintf(with_point, sizeof with_point, "%s", cell);
    char *mark = strchr(with_point, decimal_mark);
    if (mark)
        *mark = '.';
    return hslab_parse_real(with_point, value);
}

static bool is_number(const char *cell)
{
    double value;
    return hslab_cell_number(cell, '.', &value) || hslab_cell_number(cell, ',', &value);
}

/* The commonest number of cells among the leading records; on a tie, the later record's. */
static size_t usual_width(const struct hslab_text_records *records)
{
    const size_t sampled = hslab_min(records->count, HSLAB_SAMPLED_LINES);
    size_t width = 0;
    size_t most_votes = 0;
    for (size_t i = 0; i < sampled; i++) {
        size_t votes = 0;
        for (size_t j = 0; j < sampled; j++)
            if (records->items[j].count == records->items[i].count)
                votes++;
        if (votes >= most_votes) {
            most_votes = votes;
            width = records->items[i].count;
        }
    }
    return width;
}

/* A header has no numbers, or has a word where the next record has a number. next may be NULL. */
static bool is_header(const struct hslab_text_record *record, const struct hslab_text_record *next)
{
    bool has_number = false;
    for (size_t c = 0; c < record->count; c++) {
        const char *cell = record->cells[c];
        if (is_number(cell))
            has_number = true;
        else if (*cell != '\0' && next && c < next->count && is_number(next->cells[c]))
            return true;
    }
    return !has_number;
}

/* A title above a table has another width than the table, or has text in its first cell only. */
static bool could_be_title(const struct hslab_text_record *record, size_t width)
{
    if (record->count != width)
        return true;
    return width > 1 && record->filled == 1 && *record->cells[0] != '\0';
}

/* The index of the header record, or records->count if there is none. Titles may precede it. */
static size_t find_header_record(const struct hslab_text_records *records, size_t width)
{
    const size_t last = records->count - 1;
    size_t i = 0;
    while (i < last && could_be_title(&records->items[i], width))
        i++;
    const struct hslab_text_record *next = i < last ? &records->items[i + 1] : NULL;
    if (records->items[i].count == width && is_header(&records->items[i], next))
        return i;
    return records->count;
}

/*
 * numpy.savetxt writes its header as a comment, separated however its caller liked. Set *header to
 * the cells of the comment if it can be read as a header, and otherwise leave it.
 */
static enum hslab_status find_header_in_comment(struct hslab_pool *pool, char ***header,
                                                const char *comment, char separator, size_t width,
                                                struct hslab_error *err)
{
    const char separators[] = {',', separator, ' '};
    for (size_t i = 0; i < HSLAB_LENGTH(separators); i++) {
        char *copy; /* scanning changes the text */
        if (HSLAB_FORMAT(pool, copy, err, "%s", comment))
            return HSLAB_FAILED;
        struct hslab_text_records line;
        struct hslab_error ignored;
        if (hslab_text_scan(pool, &line, copy, separators[i], "a comment", &ignored))
            continue;
        if (line.count > 0 && line.items[0].count == width && is_header(&line.items[0], NULL)) {
            *header = line.items[0].cells;
            break;
        }
    }
    return HSLAB_OK;
}

/* Make the records from first on the rows of the table. Each must have the given width. */
static enum hslab_status take_rows(struct hslab_pool *pool, struct hslab_cells *table,
                                   const struct hslab_text_records *records, size_t first,
                                   size_t width, const char *file, struct hslab_error *err)
{
    table->rows = records->count - first;
    if (HSLAB_NEW(pool, table->cells, table->rows, err) ||
        HSLAB_NEW(pool, table->lines, table->rows, err))
        return HSLAB_FAILED;
    for (size_t row = 0; row < table->rows; row++) {
        const struct hslab_text_record *record = &records->items[first + row];
        if (record->count != width)
            return hslab_fail(err,
                              "%s: line %zu: expected %zu values, as on other lines, but found %zu",
                              file, record->line, width, record->count);
        table->cells[row] = record->cells;
        table->lines[row] = record->line;
    }
    return HSLAB_OK;
}

static bool is_empty_column(const struct hslab_cells *table, char **header, size_t column)
{
    if (header && *header[column] != '\0')
        return false;
    for (size_t row = 0; row < table->rows; row++)
        if (*table->cells[row][column] != '\0')
            return false;
    return true;
}

/* header may be NULL. A column without a name in it is named after its position. */
static enum hslab_status name_columns(struct hslab_pool *pool, struct hslab_cells *table,
                                      char **header, size_t width, const char *file,
                                      struct hslab_error *err)
{
    /* Spreadsheets end lines with separators for columns that only look used. */
    while (width > 1 && is_empty_column(table, header, width - 1))
        width--;

    for (size_t c = 0; c < width; c++) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, "column%zu", c + 1);
        const char *name = numbered;
        if (header && *header[c] != '\0')
            name = header[c];
        if (HSLAB_INDEX_OF(name, table->names.items, c) < c)
            return hslab_fail(err, "%s: the header has '%s' twice", file, name);
        if (hslab_names_add(pool, &table->names, name, err))
            return HSLAB_FAILED;
    }
    table->named = header != NULL;
    return HSLAB_OK;
}

enum hslab_status hslab_cells_read(struct hslab_pool *pool, struct hslab_cells *cells,
                                   const struct hslab_file *file, struct hslab_error *err)
{
    char *text;
    if (hslab_file_text(pool, &text, file, err))
        return HSLAB_FAILED;
    hslab_text_unify_line_ends(text);
    const char separator = hslab_text_choose_separator(text);
    struct hslab_text_records records;
    if (hslab_text_scan(pool, &records, text, separator, file->name, err))
        return HSLAB_FAILED;
    if (records.count == 0)
        return hslab_fail(err, "%s: has neither a header nor rows", file->name);

    const size_t width = usual_width(&records);
    const size_t header_index = find_header_record(&records, width);
    const char *comment = records.items[0].comment;
    char **header = NULL;
    size_t first_row = 0;
    if (header_index < records.count) {
        header = records.items[header_index].cells;
        first_row = header_index + 1;
    } else if (comment) {
        if (find_header_in_comment(pool, &header, comment, separator, width, err))
            return HSLAB_FAILED;
    }

    *cells = (struct hslab_cells){.separator = separator};
    return take_rows(pool, cells, &records, first_row, width, file->name, err) ||
           name_columns(pool, cells, header, width, file->name, err);
}
