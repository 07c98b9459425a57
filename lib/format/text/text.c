/*
 * The reader of tables in text files. cells.c cuts a file into cells. This file gives each column
 * the narrowest type that loses nothing, and converts all the values when the table is opened.
 * table->reader is an array with a pointer to the values of each column. See hslab-formats(5).
 */
#include "format/text/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "format/format.h"
#include "format/text/cells.h"

#define EXAMINED_BYTES 4096 /* the leading bytes that show whether a file is text */
#define DIGITS "0123456789"

/* What the cells of a column hold. A word is a cell that is neither a number nor missing. */
struct column_summary {
    size_t numbers, words;
    size_t first_word_row;
    size_t longest; /* in bytes, and at least 1 */
    bool has_missing;
    bool needs_float; /* a number is not an integer that 64 bits can hold */

    /* About the integers. */
    bool has_negative;
    bool has_above_int64;
    bool has_inexact;     /* float64 would round one */
    bool has_zero_padded; /* such as 007 */
};

static bool is_missing(const char *cell)
{
    static const char *const marks[] = {"", "NA", "N/A", "#N/A", "null"};
    for (size_t i = 0; i < HSLAB_LENGTH(marks); i++)
        if (strcasecmp(cell, marks[i]) == 0)
            return true;
    return false;
}

static const char *skip_sign(const char *cell)
{
    return *cell == '-' || *cell == '+' ? cell + 1 : cell;
}

/* Whether the comma in a number such as 1,234 could separate thousands. */
static bool could_group_thousands(const char *cell)
{
    const char *digits = skip_sign(cell);
    const size_t leading = strspn(digits, DIGITS);
    if (leading < 1 || leading > 3 || digits[0] == '0')
        return false;
    return strlen(digits + leading) == strlen(",000");
}

/* Between semicolons, a comma in a number is a decimal mark. Otherwise 1,234 is no evidence. */
static bool shows_decimal_comma(const char *cell, char separator)
{
    double value;
    if (!strchr(cell, ',') || !hslab_cell_number(cell, ',', &value))
        return false;
    return separator == ';' || !could_group_thousands(cell);
}

static char choose_decimal_mark(const struct hslab_cells *cells)
{
    for (size_t row = 0; row < cells->rows; row++)
        for (size_t column = 0; column < cells->names.count; column++)
            if (shows_decimal_comma(cells->cells[row][column], cells->separator))
                return ',';
    return '.';
}

/* Add a cell that holds a number to the summary. value is that number, rounded to a double. */
static void note_number(struct column_summary *summary, const char *cell, double value)
{
    summary->numbers++;
    const char *digits = skip_sign(cell);
    const bool only_digits = digits[strspn(digits, DIGITS)] == '\0';
    if (!only_digits || strcmp(cell, "-0") == 0) {
        summary->needs_float = true;
        return;
    }

    errno = 0;
    const uint64_t magnitude = strtoull(digits, NULL, 10);
    const bool overflows = errno != 0;
    const bool below_int64 = value < 0 && magnitude - 1 > INT64_MAX;
    if (overflows || below_int64)
        summary->needs_float = true;
    if (value < 0)
        summary->has_negative = true;
    if (value > 0 && magnitude > INT64_MAX)
        summary->has_above_int64 = true;
    if (!overflows && (fabs(value) >= 0x1p64 || (uint64_t)fabs(value) != magnitude))
        summary->has_inexact = true;
    if (digits[0] == '0' && digits[1] != '\0')
        summary->has_zero_padded = true;
}

static struct column_summary summarise_column(const struct hslab_cells *cells, size_t column,
                                              char decimal_mark)
{
    struct column_summary summary = {.longest = 1};
    for (size_t row = 0; row < cells->rows; row++) {
        const char *cell = cells->cells[row][column];
        double value;
        summary.longest = hslab_max(summary.longest, strlen(cell));
        if (is_missing(cell)) {
            summary.has_missing = true;
        } else if (hslab_cell_number(cell, decimal_mark, &value)) {
            note_number(&summary, cell, value);
        } else {
            if (summary.words == 0)
                summary.first_word_row = row;
            summary.words++;
        }
    }
    return summary;
}

/* Identifiers stay text where a number would lose their leading zeros or their last digits. */
static struct hslab_type choose_type(const struct column_summary *summary)
{
    const struct hslab_type text = {.kind = HSLAB_STRING, .size = summary->longest};
    if (summary->words > 0 || (summary->has_missing && summary->numbers == 0))
        return text;
    if (summary->needs_float || summary->numbers == 0)
        return HSLAB_F64;
    if (summary->has_zero_padded)
        return text;
    /* No integer type has a NaN, or spans both int64 and uint64. */
    if (summary->has_missing || (summary->has_negative && summary->has_above_int64))
        return summary->has_inexact ? text : HSLAB_F64;
    return summary->has_above_int64 ? HSLAB_U64 : HSLAB_I64;
}

static void convert_cell(char *out, struct hslab_type type, const char *cell, char decimal_mark)
{
    if (type.kind == HSLAB_STRING) {
        strncpy(out, cell, type.size);
    } else if (type.kind == HSLAB_FLOAT) {
        double value;
        if (!hslab_cell_number(cell, decimal_mark, &value))
            value = NAN;
        memcpy(out, &value, sizeof value);
    } else {
        /* strtoull() negates modulo 2^64, which gives the bits of a negative int64. */
        const uint64_t bits = strtoull(cell, NULL, 10);
        memcpy(out, &bits, sizeof bits);
    }
}

static enum hslab_status add_column(struct hslab_table *table, const struct hslab_cells *cells,
                                    size_t index, char decimal_mark, struct hslab_error *err)
{
    const struct column_summary summary = summarise_column(cells, index, decimal_mark);
    const struct hslab_type type = choose_type(&summary);
    struct hslab_column column = hslab_column(NULL, type, 1);
    if (HSLAB_FORMAT(table->pool, column.name, err, "%s", cells->names.items[index]))
        return HSLAB_FAILED;

    char *values = hslab_alloc_bulk(table->pool, cells->rows, type.size, err);
    if (!values)
        return HSLAB_FAILED;
    for (size_t row = 0; row < cells->rows; row++)
        convert_cell(values + row * type.size, type, cells->cells[row][index], decimal_mark);
    char **values_by_column = table->reader;
    values_by_column[index] = values;

    /* A word among numbers is probably a typing error. Prepare the message for it. */
    if (summary.words > 0 && summary.numbers >= summary.words) {
        const size_t row = summary.first_word_row;
        const char *hint =
            decimal_mark == ',' ? " with a decimal comma, as others in the file are" : "";
        if (HSLAB_FORMAT(table->pool, column.suspect, err,
                         "%s: line %zu: '%s' in column '%s' is not a number%s", table->name,
                         cells->lines[row], cells->cells[row][index], column.name, hint))
            return HSLAB_FAILED;
    }
    return hslab_table_add(table, column, err);
}

static enum hslab_status read_column(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)n;
    (void)buffer;
    (void)err;
    char **values_by_column = table->reader;
    *values = values_by_column[index] + first * table->columns[index].type.size;
    return HSLAB_OK;
}

/* Prose can be cut into cells too. A table has numbers, tabs, or a name that claims it is one. */
static bool is_table(const struct hslab_table *table, const struct hslab_cells *cells)
{
    if (cells->separator == '\t')
        return true;
    if (hslab_ends_with(table->name, ".csv") || hslab_ends_with(table->name, ".tsv"))
        return true;
    if (table->rows == 0)
        return false;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type.kind != HSLAB_STRING || table->columns[i].suspect)
            return true;
    return false;
}

static enum hslab_status open_text(struct hslab_table *table,
                                   const struct hslab_part_request *request,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_cells cells;
    if (hslab_cells_read(&local, &cells, request->source->file, err))
        return HSLAB_FAILED;
    table->reader = hslab_alloc(table->pool, cells.names.count, sizeof(char *), err);
    if (!table->reader)
        return HSLAB_FAILED;
    table->rows = cells.rows;
    table->unnamed = !cells.named;
    table->read = read_column;

    const char decimal_mark = choose_decimal_mark(&cells);
    for (size_t i = 0; i < cells.names.count; i++)
        if (add_column(table, &cells, i, decimal_mark, err))
            return HSLAB_FAILED;
    if (!is_table(table, &cells))
        return hslab_fail(err, "%s: not a format that hslab knows: text, but no table of numbers",
                          table->name);
    return HSLAB_OK;
}

enum hslab_status hslab_text_open_file(struct hslab_table *table, struct hslab_file *file,
                                       struct hslab_error *err)
{
    const struct hslab_source source = {.name = file->name, .file = file};
    const struct hslab_part_request request = {
        .source = &source,
        .view = &(struct hslab_view){0},
        .world = &HSLAB_ALONE,
        .part_count = 1,
    };
    return open_text(table, &request, err);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    const struct hslab_file *file = evidence->file;
    for (size_t i = 0; i < hslab_min(file->size, EXAMINED_BYTES); i++) {
        const unsigned char byte = (unsigned char)file->data[i];
        if (byte < ' ' && !isspace(byte))
            return HSLAB_NO_MATCH;
    }
    return file->size > 0 ? HSLAB_MATCH_GENERIC : HSLAB_NO_MATCH;
}

const struct hslab_format hslab_text_format = {
    .name = "text",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .open_part = open_text,
};
