#include "format/text/types.h"

#define SHOWN_BYTES 200 /* of a cell, in a message */

static bool has(const struct hslab_census *census, unsigned kinds)
{
    return hslab_census_count(census, kinds) > 0;
}

static bool is_mostly_numbers(const struct hslab_census *census)
{
    const size_t numbers = hslab_census_count(census, HSLAB_NUMBER_CELLS);
    const size_t words = hslab_census_count(census, HSLAB_WORD_CELLS | HSLAB_CELLS(BOOL));
    return numbers > 0 && numbers >= words;
}

char hslab_infer_decimal_mark(const struct hslab_text_layout *layout,
                              const struct hslab_survey *survey)
{
    unsigned found = 0;
    for (size_t c = 0; c < layout->width; c++) {
        if (!is_mostly_numbers(&survey->columns[c]))
            continue;
        for (unsigned kind = 0; kind < HSLAB_CELL_KINDS; kind++)
            if (survey->columns[c].counts[kind] > 0)
                found |= 1U << kind;
    }
    if (found & HSLAB_CELLS(POINT))
        return '.';
    if (found & HSLAB_CELLS(COMMA))
        return ',';

    /* Semicolons are used because commas are taken. Elsewhere 1,234 is no evidence. */
    const bool only_commas = (found & HSLAB_COMMA_CELLS) && !(found & HSLAB_POINT_CELLS);
    return only_commas && layout->body.separator == ';' ? ',' : '.';
}

enum hslab_status hslab_find_row(const struct hslab_surveyed_text *text, size_t row,
                                 struct hslab_record *record, size_t *line, struct hslab_error *err)
{
    const struct hslab_text_layout *layout = &text->layout;
    const struct hslab_mark mark = text->survey.marks[hslab_mark_before(&text->survey, row)];
    struct hslab_scanner scanner = hslab_scan_from(layout, mark);
    size_t next_row = mark.row;
    do {
        record->base = scanner.at;
        *line = scanner.line;
        if (hslab_scan_row(layout, &scanner, record) == HSLAB_LINE_OF_CELLS)
            next_row++;
    } while (next_row <= row && scanner.at < scanner.end);
    if (next_row <= row)
        return hslab_fail(err, "%s: changed while it was being read", layout->name);
    return HSLAB_OK;
}

static enum hslab_status find_cell(const struct hslab_surveyed_text *text, size_t row, size_t c,
                                   struct hslab_text_cell *cell, size_t *line,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_record record = {.room = text->layout.width};
    if (HSLAB_NEW(&local, record.places, record.room, err) ||
        hslab_find_row(text, row, &record, line, err))
        return HSLAB_FAILED;
    *cell = hslab_cell_at(record.base, record.places[c]);
    return HSLAB_OK;
}

/* Put the message about a cell into *message. */
static enum hslab_status describe_cell(struct hslab_pool *pool, const char **message,
                                       const struct hslab_surveyed_text *text, size_t row, size_t c,
                                       const char *column_name, const char *complaint,
                                       struct hslab_error *err)
{
    struct hslab_text_cell cell;
    size_t line;
    if (find_cell(text, row, c, &cell, &line, err))
        return HSLAB_FAILED;
    return HSLAB_FORMAT(pool, *message, err, "%s: line %zu: '%.*s' in column '%s' %s",
                        text->layout.name, line, (int)hslab_min(cell.length, SHOWN_BYTES),
                        cell.text, column_name, complaint);
}

enum hslab_status hslab_fail_cell(const struct hslab_surveyed_text *text, size_t row, size_t c,
                                  const char *column_name, const char *complaint,
                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *message;
    if (describe_cell(&local, &message, text, row, c, column_name, complaint, err))
        return HSLAB_FAILED;
    return hslab_fail(err, "%s", message);
}

static enum hslab_status check_encoding(const struct hslab_surveyed_text *text, size_t c,
                                        struct hslab_error *err)
{
    const size_t row = hslab_census_first(&text->survey.columns[c], HSLAB_CELLS(NOT_TEXT));
    if (row == SIZE_MAX)
        return HSLAB_OK;
    struct hslab_text_cell cell;
    size_t line;
    if (find_cell(text, row, c, &cell, &line, err))
        return HSLAB_FAILED;
    return hslab_fail_encoding(&text->layout, line, err);
}

static void make_text(struct hslab_column *column, const struct hslab_census *census)
{
    column->type = (struct hslab_type){.kind = HSLAB_STRING, .size = hslab_max(census->longest, 1)};
}

static unsigned wrong_mark_cells(const struct hslab_surveyed_text *text)
{
    return text->decimal_mark == ',' ? HSLAB_POINT_CELLS : HSLAB_COMMA_CELLS;
}

/* A word among numbers is probably a typing error. Prepare the message for it. */
static enum hslab_status suspect_stray_cell(struct hslab_pool *pool, struct hslab_column *column,
                                            const struct hslab_surveyed_text *text, size_t c,
                                            unsigned strays, struct hslab_error *err)
{
    const struct hslab_census *census = &text->survey.columns[c];
    const size_t row = hslab_census_first(census, strays);
    const char *complaint = "is not a number";
    if (row == hslab_census_first(census, wrong_mark_cells(text)))
        complaint = text->decimal_mark == ','
                        ? "is not a number with a decimal comma, as others in the file are"
                        : "is not a number, unless --decimal comma is given";
    return describe_cell(pool, &column->suspect, text, row, c, column->name, complaint, err);
}

/* The integer type that holds all the numbers of a column and its missing values, or float64. */
static struct hslab_type choose_number_type(const struct hslab_census *census)
{
    if (has(census, HSLAB_REAL_CELLS | HSLAB_TRAIT(OUT_OF_RANGE)))
        return HSLAB_F64;
    if (has(census, HSLAB_MISSING_CELLS) && has(census, HSLAB_TRAIT(RESERVED)))
        return HSLAB_F64;
    if (has(census, HSLAB_CELLS(NAN)) && !has(census, HSLAB_TRAIT(INEXACT)))
        return HSLAB_F64;
    if (!has(census, HSLAB_TRAIT(ABOVE_INT64)))
        return HSLAB_I64;
    return has(census, HSLAB_CELLS(NEGATIVE) | HSLAB_TRAIT(NEGATIVE)) ? HSLAB_F64 : HSLAB_U64;
}

/* Among floats, nan alone is a value, which may show that a calculation went wrong. */
static void set_missing(struct hslab_column *column, const struct hslab_census *census)
{
    const unsigned marks = HSLAB_CELLS(EMPTY) | HSLAB_CELLS(NULL);
    const bool is_float = column->type.kind == HSLAB_FLOAT;
    column->meaning.has_missing = has(census, is_float ? marks : HSLAB_MISSING_CELLS);
    if (column->meaning.has_missing && hslab_is_integer(column->type))
        column->meaning.missing_integer = hslab_usual_missing_integer(column->type);
}

/* Record, for info to show, why a column of integers stays text. */
static enum hslab_status note_kept_as_text(struct hslab_table *table,
                                           const struct hslab_column *column, const char *reason,
                                           struct hslab_error *err)
{
    struct hslab_inference inference = {.name = "kept as text"};
    return HSLAB_FORMAT(table->pool, inference.value, err, "%s, %s", column->name, reason) ||
           hslab_add_inference(table->pool, &table->facts, inference, err);
}

enum hslab_status hslab_infer_type(struct hslab_table *table, struct hslab_column *column,
                                   const struct hslab_surveyed_text *text, size_t c,
                                   struct hslab_error *err)
{
    struct hslab_pool *pool = table->pool;
    const struct hslab_census *census = &text->survey.columns[c];
    if (check_encoding(text, c, err))
        return HSLAB_FAILED;
    make_text(column, census);

    const unsigned strays = HSLAB_WORD_CELLS | HSLAB_CELLS(BOOL) | wrong_mark_cells(text);
    if (!has(census, HSLAB_NUMBER_CELLS | HSLAB_WORD_CELLS)) {
        column->untyped = !has(census, HSLAB_CELLS(BOOL) | HSLAB_CELLS(NAN));
        if (has(census, HSLAB_CELLS(BOOL))) {
            column->type = HSLAB_TYPE(HSLAB_INT, 1);
            column->meaning.logical = HSLAB_BOOL;
        } else if (text->survey.rows == 0 || has(census, HSLAB_CELLS(NULL) | HSLAB_CELLS(NAN))) {
            column->type = HSLAB_F64;
        }
        set_missing(column, census);
        return HSLAB_OK;
    }
    if (has(census, strays))
        return is_mostly_numbers(census) ? suspect_stray_cell(pool, column, text, c, strays, err)
                                         : HSLAB_OK;

    /* Identifiers stay text where a number would lose their leading zeros or their last digits. */
    const bool has_reals = has(census, HSLAB_REAL_CELLS);
    if (has(census, HSLAB_CELLS(PADDED)) && !has_reals)
        return note_kept_as_text(table, column, "for its leading zeros", err);
    const struct hslab_type type = choose_number_type(census);
    if (type.kind != HSLAB_FLOAT || !has(census, HSLAB_TRAIT(INEXACT))) {
        column->type = type;
        set_missing(column, census);
        return HSLAB_OK;
    }
    if (!has_reals)
        return note_kept_as_text(table, column, "since no type of number has all its digits", err);
    const size_t row = hslab_census_first(census, HSLAB_TRAIT(INEXACT));
    return describe_cell(pool, &column->suspect, text, row, c, column->name,
                         "has more digits than float64 keeps, and others there are not integers",
                         err);
}

enum hslab_status hslab_check_type(struct hslab_column *column,
                                   const struct hslab_surveyed_text *text, size_t c,
                                   struct hslab_error *err)
{
    const struct hslab_census *census = &text->survey.columns[c];
    if (check_encoding(text, c, err))
        return HSLAB_FAILED;
    if (column->type.kind == HSLAB_STRING) {
        make_text(column, census);
        column->meaning.has_missing = has(census, HSLAB_CELLS(EMPTY)); /* NA may be Namibia */
        return HSLAB_OK;
    }
    if (column->rank > 1) {
        column->meaning.has_missing = column->type.kind == HSLAB_FLOAT;
        return HSLAB_OK; /* the numbers in its cells are checked as they are read */
    }

    unsigned strays = HSLAB_WORD_CELLS | wrong_mark_cells(text) | HSLAB_TRAIT(OUT_OF_RANGE);
    if (column->type.kind != HSLAB_FLOAT)
        strays |= HSLAB_REAL_CELLS;
    if (column->meaning.logical != HSLAB_BOOL)
        strays |= HSLAB_CELLS(BOOL);
    if (has(census, strays))
        return hslab_fail_cell(text, hslab_census_first(census, strays), c, column->name,
                               "is not of the type that the header declares", err);

    /* If every value of the type may occur, it takes a wider one to mark those that are missing. */
    if (has(census, HSLAB_MISSING_CELLS) && has(census, HSLAB_TRAIT(RESERVED))) {
        if (column->type.size == sizeof(uint64_t))
            return hslab_fail_cell(text, hslab_census_first(census, HSLAB_TRAIT(RESERVED)), c,
                                   column->name, "is the value that marks missing ones", err);
        column->type.size *= 2;
    }
    set_missing(column, census);
    return HSLAB_OK;
}
