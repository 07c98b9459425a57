/* Tables as text: giving each column of cells a type and values. See hslab-formats(5). */
#include "format/text/text.h"

#include "format/each.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "format/text/cells.h"

#define EXAMINED 4096 /* leading bytes that show whether a file is text */

/* What a column's cells could be. */
struct census {
    size_t numbers, words, longest;
    size_t first_word; /* a row */
    bool fractional, missing, negative, above_int64, inexact, zero_padded;
};

static bool is_missing(const char *cell)
{
    static const char *const marks[] = {"", "NA", "N/A", "#N/A", "null"};
    for (size_t i = 0; i < HSLAB_LENGTH(marks); i++)
        if (!strcasecmp(cell, marks[i]))
            return true;
    return false;
}

static bool could_group_thousands(const char *cell)
{
    cell += *cell == '-' || *cell == '+';
    const size_t head = strspn(cell, "0123456789");
    return head >= 1 && head <= 3 && *cell != '0' && strlen(cell + head) == strlen(",000");
}

/* Semicolons imply decimal commas. With other separators, 1,234 alone is no evidence of them. */
static char choose_decimal_mark(const struct hslab_cells *t)
{
    double value;
    for (size_t r = 0; r < t->rows; r++)
        for (size_t c = 0; c < t->names.count; c++) {
            const char *cell = t->cells[r][c];
            if (strchr(cell, ',') && hslab_cell_number(cell, ',', &value) &&
                (t->separator == ';' || !could_group_thousands(cell)))
                return ',';
        }
    return '.';
}

static void count_number(struct census *census, const char *cell, double value)
{
    const char *digits = cell + (*cell == '-' || *cell == '+');
    census->numbers++;
    if (digits[strspn(digits, "0123456789")] || !strcmp(cell, "-0")) {
        census->fractional = true;
        return;
    }
    errno = 0;
    const uint64_t size = strtoull(digits, NULL, 10);
    census->fractional |= errno || (value < 0 && size - 1 > INT64_MAX);
    census->negative |= value < 0;
    census->above_int64 |= value > 0 && size > INT64_MAX;
    census->inexact |= !errno && (fabs(value) >= 0x1p64 || (uint64_t)fabs(value) != size);
    census->zero_padded |= digits[0] == '0' && digits[1];
}

static struct census take_census(const struct hslab_cells *t, size_t c, char mark)
{
    struct census census = {.longest = 1};
    for (size_t r = 0; r < t->rows; r++) {
        const char *cell = t->cells[r][c];
        double value;
        census.longest = hslab_max(census.longest, strlen(cell));
        if (is_missing(cell))
            census.missing = true;
        else if (hslab_cell_number(cell, mark, &value))
            count_number(&census, cell, value);
        else if (!census.words++)
            census.first_word = r;
    }
    return census;
}

/* Identifiers stay text where a number would lose their leading zeros or their last digits. */
static struct hslab_type choose_type(const struct census *census)
{
    const struct hslab_type text = {HSLAB_STRING, census->longest};
    if (census->words || (census->missing && !census->numbers))
        return text;
    if (census->fractional || !census->numbers)
        return HSLAB_F64;
    if (census->zero_padded)
        return text;
    if (census->missing || (census->negative && census->above_int64))
        return census->inexact ? text : HSLAB_F64;
    return census->above_int64 ? HSLAB_U64 : HSLAB_I64;
}

static void convert(char *values, struct hslab_type type, const struct hslab_cells *t, size_t c,
                    char mark)
{
    for (size_t r = 0; r < t->rows; r++, values += type.size) {
        const char *cell = t->cells[r][c];
        double value;
        if (type.kind == HSLAB_STRING)
            strncpy(values, cell, type.size);
        else if (type.kind == HSLAB_FLOAT)
            memcpy(values, hslab_cell_number(cell, mark, &value) ? &value : &(double){NAN},
                   type.size);
        else /* strtoull negates modulo 2^64, which gives an int64's bits */
            memcpy(values, &(uint64_t){strtoull(cell, NULL, 10)}, type.size);
    }
}

static enum hslab_status add_column(struct hslab_table *table, const struct hslab_cells *t,
                                    size_t c, char mark, struct hslab_error *err)
{
    const struct census census = take_census(t, c, mark);
    struct hslab_column column = hslab_column(NULL, choose_type(&census), 1);
    char **values = table->reader;
    if (HSLAB_FORMAT(table->pool, column.name, err, "%s", t->names.items[c]) ||
        HSLAB_CHECK_POINTER(values[c] =
                                hslab_alloc_bulk(table->pool, t->rows, column.type.size, err)))
        return HSLAB_FAILED;
    convert(values[c], column.type, t, c, mark);
    if (census.words && census.numbers >= census.words &&
        HSLAB_FORMAT(table->pool, column.suspect, err,
                     "%s: line %zu: '%s' in column '%s' is not a number%s", table->name,
                     t->lines[census.first_word], t->cells[census.first_word][c], column.name,
                     mark == ',' ? " with a decimal comma, as others in the file are" : ""))
        return HSLAB_FAILED;
    return hslab_table_add(table, column, err);
}

static enum hslab_status read_text(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    (void)n, (void)buffer, (void)err;
    *values = ((char **)table->reader)[index] + first * table->columns[index].type.size;
    return HSLAB_OK;
}

/* Prose can be cut into cells too. A table has numbers, tabs, or a name that claims it is one. */
static bool is_table(const struct hslab_table *table, const struct hslab_cells *cells)
{
    bool evident = cells->separator == '\t' || hslab_ends_with(table->name, ".csv") ||
                   hslab_ends_with(table->name, ".tsv");
    for (size_t c = 0; c < table->column_count; c++)
        evident |= table->rows &&
                   (table->columns[c].type.kind != HSLAB_STRING || table->columns[c].suspect);
    return evident;
}

static enum hslab_status open_text(struct hslab_table *table, struct hslab_manifest *manifest,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_cells cells;
    if (hslab_cells_read(&local, &cells, manifest->sources[0].file, err) ||
        HSLAB_CHECK_POINTER(table->reader =
                                hslab_alloc(table->pool, cells.names.count, sizeof(char *), err)))
        return HSLAB_FAILED;
    const char mark = choose_decimal_mark(&cells);
    table->rows = cells.rows;
    table->unnamed = !cells.named;
    table->read = read_text;
    for (size_t c = 0; c < cells.names.count; c++)
        if (add_column(table, &cells, c, mark, err))
            return HSLAB_FAILED;
    if (!is_table(table, &cells))
        return hslab_fail(err, "%s: not a format that hslab knows: text, but no table of numbers",
                          table->name);
    return HSLAB_OK;
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    const struct hslab_file *file = evidence->file;
    for (size_t i = 0; i < hslab_min(file->size, EXAMINED); i++) {
        const unsigned char byte = (unsigned char)file->data[i];
        if (byte < ' ' && !isspace(byte))
            return HSLAB_NO_MATCH;
    }
    return file->size > 0 ? HSLAB_MATCH_GENERIC : HSLAB_NO_MATCH;
}

static enum hslab_status open_all(struct hslab_table *table, struct hslab_manifest *manifest,
                                  struct hslab_error *err)
{
    return hslab_table_open_each(table, manifest, open_text, err);
}

const struct hslab_format hslab_text_format = {
    .name = "text",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .open_table = open_all,
};
