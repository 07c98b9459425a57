#include "format/lines/header.h"

#include <ctype.h>

#include "base/number.h"

static bool same_text(struct hslab_text_cell a, struct hslab_text_cell b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

/* How many of the sampled cells below line i, in column c, are of some kinds. */
static size_t count_below(const struct hslab_sample *sample, size_t i, size_t c, unsigned kinds)
{
    size_t count = 0;
    for (size_t j = i + 1; j < sample->count; j++)
        if (c < sample->lines[j].count && hslab_cell_is(sample->lines[j].cells[c], kinds))
            count++;
    return count;
}

static bool has_numbers_below(const struct hslab_sample *sample, size_t i, size_t c)
{
    const size_t numbers = count_below(sample, i, c, HSLAB_VALUE_CELLS);
    return numbers > 0 && numbers >= count_below(sample, i, c, HSLAB_WORD_CELLS);
}

/* How the cells of a line compare with those below them. */
struct comparison {
    size_t numbers;
    size_t words_above_numbers;
    size_t numeric_columns;
    bool like_a_row; /* it has a missing value above numbers, or a word that starts with a digit */
};

/* A number in quotes above one without them is a name, such as a year. */
static bool is_quoted_name(const struct hslab_sample *sample, size_t i, size_t c)
{
    if (i + 1 == sample->count || c >= sample->lines[i + 1].count)
        return false;
    const struct hslab_text_cell cell = sample->lines[i].cells[c];
    const struct hslab_text_cell below = sample->lines[i + 1].cells[c];
    if (!cell.quoted || below.quoted)
        return false;
    return cell.length > 0 && !memchr(cell.text, ',', cell.length); /* 0,5 may need its quotes */
}

static struct comparison compare_with_below(const struct hslab_sample *sample, size_t i)
{
    struct comparison found = {0};
    const struct hslab_sampled_line *line = &sample->lines[i];
    for (size_t c = 0; c < line->count; c++) {
        const struct hslab_text_cell cell = line->cells[c];
        const bool above_numbers = has_numbers_below(sample, i, c);
        if (above_numbers)
            found.numeric_columns++;

        if (hslab_cell_is(cell, HSLAB_WORD_CELLS) || is_quoted_name(sample, i, c)) {
            if (above_numbers)
                found.words_above_numbers++;
            else if (!cell.quoted && isdigit((unsigned char)cell.text[0]))
                found.like_a_row = true;
        } else if (hslab_cell_is(cell, HSLAB_VALUE_CELLS)) {
            found.numbers++;
        } else if (above_numbers && (c > 0 || cell.length > 0)) {
            found.like_a_row = true; /* pandas gives its first column no name */
        }
    }
    return found;
}

static bool has_table_width(const struct hslab_sample *sample,
                            const struct hslab_sampled_line *line)
{
    return line->count >= sample->needed && line->used <= sample->usual_width;
}

static bool is_clear_header(const struct hslab_sample *sample, size_t i)
{
    const struct comparison found = compare_with_below(sample, i);
    return found.words_above_numbers > found.numbers;
}

/* A title starts with a word, and has another width than the table or fills only one cell. */
static bool could_be_title(const struct hslab_sample *sample, const struct hslab_sampled_line *line)
{
    if (line->words == 0 || line->words < line->numbers ||
        !hslab_cell_is(line->cells[0], HSLAB_WORD_CELLS))
        return false;
    return !has_table_width(sample, line) || (sample->needed > 1 && line->filled == 1);
}

/* The index of the first line after any titles. Only a header can follow titles. */
static size_t skip_titles(const struct hslab_sample *sample, bool header_expected)
{
    size_t i = 0;
    while (i + 1 < sample->count && could_be_title(sample, &sample->lines[i]))
        i++;
    if (i == 0 || !has_table_width(sample, &sample->lines[i]))
        return 0;
    return header_expected || is_clear_header(sample, i) ? i : 0;
}

/* Whether the cells of the first line, from column c on, are numbers that rise. */
static bool numbers_rise(const struct hslab_sampled_line *line, size_t c, unsigned kinds)
{
    double previous = 0;
    for (size_t i = c; i < line->used; i++) {
        const struct hslab_text_cell cell = line->cells[i];
        const char mark = hslab_cell_is(cell, HSLAB_COMMA_CELLS) ? ',' : '.';
        double value;
        if (!hslab_cell_is(cell, kinds) ||
            !hslab_parse_decimal(cell.text, cell.length, mark, &value))
            return false;
        if (i > c && value <= previous)
            return false;
        previous = value;
    }
    return c < line->used;
}

/* Whether a cell of the first line is empty, or a word that has no digit and does not recur. */
static bool could_be_name(const struct hslab_sample *sample, size_t c)
{
    const struct hslab_text_cell cell = sample->lines[0].cells[c];
    if (!hslab_cell_is(cell, HSLAB_WORD_CELLS))
        return cell.length == 0;
    for (size_t i = 0; i < cell.length; i++)
        if (isdigit((unsigned char)cell.text[i]))
            return false;
    for (size_t j = 1; j < sample->count; j++)
        if (c < sample->lines[j].count && same_text(cell, sample->lines[j].cells[c]))
            return false;
    return true;
}

/* Whether a first line that rises through whole numbers is 0, 1, 2 ..., as pandas names columns. */
static bool counts_from_zero(const struct hslab_sampled_line *line)
{
    const struct hslab_text_cell last = line->cells[line->used - 1];
    bool negative;
    uint64_t value;
    return hslab_parse_integer(last.text, last.length, &negative, &value) &&
           value == line->used - 1;
}

static bool is_year(struct hslab_text_cell cell)
{
    if (cell.length != 4 || !hslab_cell_is(cell, HSLAB_CELLS(INTEGER)))
        return false;
    return memcmp(cell.text, "1800", 4) >= 0 && memcmp(cell.text, "2200", 4) <= 0;
}

static bool has_year_below(const struct hslab_sample *sample, size_t c)
{
    for (size_t j = 1; j < sample->count; j++)
        if (c < sample->lines[j].count && is_year(sample->lines[j].cells[c]))
            return true;
    return false;
}

/* Whether the first line's numbers are years above other numbers, or whole ones above fractions. */
static bool numbers_stand_out(const struct hslab_sample *sample)
{
    const struct hslab_sampled_line *line = &sample->lines[0];
    size_t years = 0;
    size_t above_fractions = 0;
    for (size_t c = 0; c < line->used; c++) {
        const struct hslab_text_cell cell = line->cells[c];
        const bool repeats = c > 0 && same_text(cell, line->cells[c - 1]);
        if (repeats || !hslab_cell_is(cell, HSLAB_CELLS(INTEGER)) ||
            !has_numbers_below(sample, 0, c))
            continue;
        if (is_year(cell) && !has_year_below(sample, c))
            years++;
        if (count_below(sample, 0, c, HSLAB_INTEGER_CELLS) == 0)
            above_fractions++;
    }

    if (years > 0 && years == line->numbers)
        return true;

    /* Programs that separate by blanks seldom write such a header, and often write none. */
    if (above_fractions == 0 || above_fractions < line->numbers || sample->separator == ' ')
        return false;
    return above_fractions > 1 || (line->used == 1 && counts_from_zero(line));
}

/* Whether the numbers in the first line could be names of columns. */
static bool numbers_could_be_names(const struct hslab_sample *sample)
{
    const struct hslab_sampled_line *line = &sample->lines[0];
    if (sample->count == 1)
        return false;
    if (numbers_stand_out(sample))
        return true;

    size_t names = 0;
    while (names < line->used && could_be_name(sample, names))
        names++;
    const bool whole = line->used - names > 1 && numbers_rise(line, names, HSLAB_CELLS(INTEGER));
    if (sample->separator == ' ')
        return names > 0 && whole;
    if (names > 0)
        return numbers_rise(line, names, HSLAB_NUMBER_CELLS);
    return whole && counts_from_zero(line);
}

/* Whether the cells of a comment are distinct names, and not a remark such as "Units: m". */
static bool are_names(const struct hslab_sampled_line *line)
{
    if (line->numbers > 0 || line->words == 0)
        return false;
    for (size_t c = 0; c < line->count; c++) {
        const struct hslab_text_cell cell = line->cells[c];
        if (cell.length == 0)
            continue;
        if (strchr(":=-", cell.text[cell.length - 1]) && !isalnum((unsigned char)cell.text[0]))
            return false; /* an equals sign, or a rule of dashes */
        if (cell.text[cell.length - 1] == ':' || (c > 0 && same_text(cell, line->cells[c - 1])))
            return false;
    }
    return true;
}

/*
 * Cut up the comment at a place. numpy.savetxt separates it however its caller liked, so each
 * separator is tried. *line has no cells if none gives the table's width.
 */
static enum hslab_status split_comment(struct hslab_pool *pool, struct hslab_sampled_line *line,
                                       const struct hslab_sample *sample,
                                       struct hslab_scanner place, struct hslab_error *err)
{
    struct hslab_scanner after = place;
    place.end = hslab_skip_line(&after);
    while (place.at < place.end && hslab_is_blank(*place.at))
        place.at++;
    while (place.at < place.end && *place.at == place.comment)
        place.at++;
    place.comment = '\0';

    const char separators[] = {',', sample->separator, ' '};
    for (size_t i = 0; i < HSLAB_LENGTH(separators); i++) {
        place.separator = separators[i];
        if (hslab_sample_line(pool, line, place, err))
            return HSLAB_FAILED;
        line->after = after;
        const bool is_sentence = line->count == 1 && separators[i] != ' ';
        if (line->count > 0 && !is_sentence && has_table_width(sample, line))
            return HSLAB_OK;
    }
    *line = (struct hslab_sampled_line){0};
    return HSLAB_OK;
}

/* Of the comments above the sample that name each column, take the last, or else the first. */
static enum hslab_status find_in_comments(struct hslab_pool *pool, struct hslab_sampled_line *found,
                                          const struct hslab_sample *sample,
                                          struct hslab_scanner scanner, struct hslab_error *err)
{
    *found = (struct hslab_sampled_line){0};
    struct hslab_sampled_line last = {0};
    while (scanner.at < sample->lines[0].start.at) {
        const struct hslab_scanner place = scanner;
        struct hslab_record record = {.base = scanner.at};
        if (hslab_scan_line(&scanner, &record) != HSLAB_LINE_COMMENT)
            continue;
        if (split_comment(pool, &last, sample, place, err))
            return HSLAB_FAILED;
        if (found->count == 0 && are_names(&last))
            *found = last;
    }
    if (are_names(&last))
        *found = last;
    return HSLAB_OK;
}

static enum hslab_status refuse_doubt(const struct hslab_sampled_line *line, const char *name,
                                      struct hslab_error *err)
{
    return hslab_fail(err,
                      "%s: line %zu could be the header or a row; give --header yes, no or LINE",
                      name, line->start.line);
}

static void take_line(struct hslab_header *header, const struct hslab_sample *sample, size_t i)
{
    header->line = sample->lines[i];
    if (i > 0)
        header->title_lines = sample->lines[i - 1].start.line;
}

/* Take line i as the header, unless the next line has words in place of all its numbers too. */
static enum hslab_status take_header(struct hslab_header *header, const struct hslab_sample *sample,
                                     size_t i, const char *name, struct hslab_error *err)
{
    take_line(header, sample, i);
    if (i + 1 == sample->count || sample->lines[i + 1].count != header->line.count)
        return HSLAB_OK;

    const struct comparison next = compare_with_below(sample, i + 1);
    if (next.numbers > 0 || next.words_above_numbers < 2 ||
        2 * next.words_above_numbers < next.numeric_columns)
        return HSLAB_OK;
    const size_t second = sample->lines[i + 1].start.line;
    return hslab_fail(err,
                      "%s: lines %zu and %zu could both be the header; give --header LINE, "
                      "and --skip %zu",
                      name, header->line.start.line, second, second);
}

enum hslab_status hslab_header_infer(struct hslab_pool *pool, struct hslab_header *header,
                                     const struct hslab_sample *sample, struct hslab_scanner start,
                                     bool expected, const char *name, struct hslab_error *err)
{
    *header = (struct hslab_header){0};
    const size_t first = skip_titles(sample, expected);
    const struct hslab_sampled_line *line = &sample->lines[first];
    if (!has_table_width(sample, line)) {
        if (line->words == 0)
            return HSLAB_OK; /* a damaged row, which is reported with the others */
        return hslab_fail(err,
                          "%s: line %zu has %zu values, but most lines have %zu; if it is a "
                          "title give --skip %zu, or else --separator",
                          name, line->start.line, line->count, sample->usual_width,
                          line->start.line);
    }
    if (expected) {
        take_line(header, sample, first); /* in a list, a column may mix words and numbers */
        return HSLAB_OK;
    }
    if (is_clear_header(sample, first))
        return take_header(header, sample, first, name, err);

    struct hslab_sampled_line comment;
    if (find_in_comments(pool, &comment, sample, start, err))
        return HSLAB_FAILED;
    const struct comparison found = compare_with_below(sample, 0);
    if (found.words_above_numbers > 0)
        return refuse_doubt(line, name, err);
    if (found.numbers == 0 && line->words > 0) {
        /* Nothing but custom makes a line of words above words the header. */
        if (found.like_a_row || (comment.count > 0 && sample->count > 1))
            return refuse_doubt(line, name, err);
        return take_header(header, sample, 0, name, err);
    }

    if (comment.count == 0 && numbers_could_be_names(sample))
        return refuse_doubt(line, name, err);
    header->line = comment;
    header->in_comment = comment.count > 0;
    return HSLAB_OK;
}

enum hslab_status hslab_header_at(struct hslab_pool *pool, struct hslab_header *header,
                                  const struct hslab_sample *sample, struct hslab_scanner place,
                                  const char *name, struct hslab_error *err)
{
    *header = (struct hslab_header){0};
    if (hslab_sample_line(pool, &header->line, place, err))
        return HSLAB_FAILED;
    header->in_comment = header->line.kind == HSLAB_LINE_COMMENT;
    if (header->in_comment && split_comment(pool, &header->line, sample, place, err))
        return HSLAB_FAILED;
    if (header->line.count == 0)
        return hslab_fail(err, "%s: line %zu does not have a name for each column", name,
                          place.line);
    return HSLAB_OK;
}
