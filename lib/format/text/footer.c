#include "format/text/footer.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/number.h"

#define MOST_ROUNDING 0.05  /* of a column's magnitudes, that rounding for display can explain */
#define LEAST_ROUNDING 1e-9 /* the same for arithmetic, which is always allowed */
#define SHOWN_BYTES 40      /* of a label, in a message */

/* The last row of the body. */
struct last_row {
    size_t line;
    struct hslab_record record;   /* whose base is the start of the line */
    struct hslab_text_cell label; /* the cell that calls it a total; its length is 0 if none does */
    bool plain_label;             /* that cell says nothing else */
};

/* The numbers in a column, above the last row. */
struct tally {
    size_t count;
    double sum, magnitudes;
};

/* The length of the word for a total that a cell starts with, or 0. */
static size_t total_word_length(struct hslab_text_cell cell)
{
    static const char *const words[] = {"total",  "totals", "grand total",   "subtotal",
                                        "sum",    "sums",   "all",           "overall",
                                        "totale", "totaal", "somme",         "suma",
                                        "summe",  "gesamt", "gesamtergebnis"};
    for (size_t i = 0; i < HSLAB_LENGTH(words); i++) {
        const size_t length = strlen(words[i]);
        if (length > cell.length || strncasecmp(cell.text, words[i], length) != 0)
            continue;
        if (length == cell.length || !isalpha((unsigned char)cell.text[length]))
            return length;
    }
    return 0;
}

static void find_label(struct last_row *last)
{
    for (size_t c = 0; c < last->record.room; c++) {
        const struct hslab_text_cell cell =
            hslab_cell_at(last->record.base, last->record.places[c]);
        const size_t length = total_word_length(cell);
        if (length == 0)
            continue;
        last->label = cell;
        last->plain_label = length + (cell.text[cell.length - 1] == ':' ? 1 : 0) == cell.length;
        return;
    }
}

static bool cell_number(const struct hslab_surveyed_text *text, struct hslab_text_cell cell,
                        double *value)
{
    return cell.length > 0 &&
           hslab_parse_decimal(cell.text, cell.length, text->decimal_mark, value) &&
           isfinite(*value);
}

/* Add up each column's numbers above the last row. record has room for a row. */
static void tally_columns(const struct hslab_surveyed_text *text, const struct last_row *last,
                          struct hslab_record *record, struct tally *tallies)
{
    const struct hslab_text_layout *layout = &text->layout;
    const struct hslab_mark *marks = text->survey.marks;
    for (size_t m = 0; m < text->survey.mark_count; m++) {
        struct hslab_scanner scanner = hslab_scan_from(layout, marks[m]);
        const char *limit = layout->file->data + marks[m + 1].offset;
        while (scanner.at < limit && scanner.at < last->record.base) {
            record->base = scanner.at;
            if (hslab_scan_row(layout, &scanner, record) != HSLAB_LINE_OF_CELLS)
                continue;
            for (size_t c = 0; c < layout->width; c++) {
                double value;
                if (!cell_number(text, hslab_cell_at(record->base, record->places[c]), &value))
                    continue;
                tallies[c].count++;
                tallies[c].sum += value;
                tallies[c].magnitudes += fabs(value);
            }
        }
        hslab_text_drop_pages(layout, marks[m].offset, marks[m + 1].offset);
    }
}

/* The value of a 1 in the last digit of a number, such as 0.01 for 2.50 and 100 for 1.2e3. */
static double last_digit_unit(struct hslab_text_cell cell, char decimal_mark)
{
    double unit = 1;
    bool in_fraction = false;
    for (size_t i = 0; i < cell.length; i++) {
        double exponent;
        if (isalpha((unsigned char)cell.text[i]) &&
            hslab_parse_decimal(cell.text + i + 1, cell.length - i - 1, '.', &exponent))
            return unit * pow(10, exponent);
        if (in_fraction)
            unit /= 10;
        if (cell.text[i] == decimal_mark)
            in_fraction = true;
    }
    return unit;
}

/* A spreadsheet adds up its exact values, but saves each as it is shown. */
static bool is_sum(const struct hslab_surveyed_text *text, struct hslab_text_cell cell,
                   struct tally tally)
{
    double total;
    if (tally.magnitudes == 0 || !cell_number(text, cell, &total))
        return false;
    const double shown = last_digit_unit(cell, text->decimal_mark) * (double)(tally.count + 1) / 2;
    const double allowed = fmin(shown, MOST_ROUNDING * tally.magnitudes);
    return fabs(total - tally.sum) <= fmax(allowed, LEAST_ROUNDING * tally.magnitudes);
}

/* One sum is enough, since a line of totals often has means or shares in its other columns. */
static enum hslab_status find_sum(const struct hslab_surveyed_text *text,
                                  const struct last_row *last, bool *found, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t width = text->layout.width;
    struct hslab_record record = {.room = width};
    struct tally *tallies;
    if (HSLAB_NEW(&local, record.places, width, err) || HSLAB_NEW(&local, tallies, width, err))
        return HSLAB_FAILED;
    tally_columns(text, last, &record, tallies);

    *found = false;
    for (size_t c = 0; c < width && !*found; c++)
        *found = is_sum(text, hslab_cell_at(last->record.base, last->record.places[c]), tallies[c]);
    return HSLAB_OK;
}

/* record has room for a row. */
static enum hslab_status settle_total(struct hslab_surveyed_text *text, enum hslab_footer footer,
                                      struct hslab_record record, bool *moved,
                                      struct hslab_error *err)
{
    if (text->survey.rows < 2)
        return HSLAB_OK;
    struct last_row last = {.record = record};
    if (hslab_find_row(text, text->survey.rows - 1, &last.record, &last.line, err))
        return HSLAB_FAILED;
    find_label(&last);
    if (last.label.length == 0)
        return HSLAB_OK;

    bool is_total = footer == HSLAB_FOOTER_DROPPED && last.plain_label;
    if (!is_total && find_sum(text, &last, &is_total, err))
        return HSLAB_FAILED;
    if (!is_total)
        return HSLAB_OK;
    if (footer == HSLAB_FOOTER_INFERRED)
        return hslab_fail(err,
                          "%s: line %zu, '%.*s', adds up the rows above it; give --footer yes to "
                          "leave it out, or no to read it as a row",
                          text->layout.name, last.line,
                          (int)hslab_min(last.label.length, SHOWN_BYTES), last.label.text);

    text->layout.body.end = last.record.base;
    hslab_trim_empty_lines(&text->layout.body);
    *moved = true;
    return HSLAB_OK;
}

/* The number of the first line after the body that has a row's separators, or 0. */
static size_t find_empty_row(const struct hslab_surveyed_text *text, struct hslab_record record)
{
    const struct hslab_text_layout *layout = &text->layout;
    struct hslab_scanner rest = layout->body;
    rest.at = layout->body.end;
    rest.end = hslab_scan_file(layout->file).end;
    if (layout->body.at < layout->body.end)
        hslab_skip_line(&rest); /* the end of the body's last line */
    rest.line = text->survey.marks[text->survey.mark_count].line;

    while (rest.at < rest.end) {
        const size_t line = rest.line;
        record.base = rest.at;
        if (hslab_scan_row(layout, &rest, &record) == HSLAB_LINE_OF_CELLS)
            return line;
    }
    return 0;
}

static bool shows_spreadsheet(const struct hslab_text_layout *layout)
{
    if (layout->names && layout->least_width < layout->width)
        return true; /* it has columns that only look used, too */
    return hslab_file_starts_with(layout->file, HSLAB_BYTE_ORDER_MARK) ||
           hslab_file_starts_with(layout->file, "sep=");
}

static bool every_column_has_gaps(const struct hslab_surveyed_text *text)
{
    for (size_t c = 0; c < text->layout.width; c++)
        if (text->survey.columns[c].counts[HSLAB_CELL_EMPTY] == 0)
            return false;
    return true;
}

/* pandas writes a row of missing values just as a spreadsheet does one that only looks used. */
static enum hslab_status settle_empty_rows(struct hslab_surveyed_text *text,
                                           struct hslab_record record, bool *moved,
                                           struct hslab_error *err)
{
    struct hslab_text_layout *layout = &text->layout;
    const size_t line = find_empty_row(text, record);
    if (line == 0 || shows_spreadsheet(layout))
        return HSLAB_OK;
    if (!every_column_has_gaps(text))
        return hslab_fail(err,
                          "%s: from line %zu on there are only separators; give --footer yes to "
                          "leave those lines out, or no to read them as rows of missing values",
                          layout->name, line);
    layout->body.end = hslab_scan_file(layout->file).end;
    *moved = true;
    return HSLAB_OK;
}

enum hslab_status hslab_settle_footer(struct hslab_surveyed_text *text,
                                      const struct hslab_text_options *options, bool *moved,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    *moved = false;
    if (options->footer == HSLAB_FOOTER_NONE)
        return HSLAB_OK;
    struct hslab_record record = {.room = text->layout.width};
    if (HSLAB_NEW(&local, record.places, record.room, err) ||
        settle_total(text, options->footer, record, moved, err))
        return HSLAB_FAILED;
    if (options->footer == HSLAB_FOOTER_DROPPED)
        return HSLAB_OK;
    return settle_empty_rows(text, record, moved, err);
}
