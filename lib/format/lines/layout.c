#include "format/lines/layout.h"

#include <stdio.h>

#define END_OF_FILE_MARK '\x1a' /* which DOS programs write */

struct hslab_scanner hslab_scan_file(const struct hslab_file *file)
{
    struct hslab_scanner scanner = {
        .at = file->data,
        .end = file->data + file->size,
        .line = 1,
        .comment = '#',
    };
    const size_t length = strlen(HSLAB_BYTE_ORDER_MARK);
    if (file->size >= length && memcmp(file->data, HSLAB_BYTE_ORDER_MARK, length) == 0)
        scanner.at += length;
    if (scanner.end > scanner.at && scanner.end[-1] == END_OF_FILE_MARK)
        scanner.end--;
    return scanner;
}

static void skip_to_line(struct hslab_scanner *scanner, size_t line)
{
    while (scanner->line < line && scanner->at < scanner->end)
        hslab_skip_line(scanner);
}

/* Excel takes a first line such as sep=; to name the separator. Pass over such a line. */
static void read_separator_line(struct hslab_scanner *scanner)
{
    const char *key = "sep=";
    struct hslab_scanner after = *scanner;
    const size_t length = (size_t)(hslab_skip_line(&after) - scanner->at);
    if (length != strlen(key) + 1 || memcmp(scanner->at, key, strlen(key)) != 0)
        return;
    if (!after.separator && scanner->at[length - 1] != '"')
        after.separator = scanner->at[length - 1];
    *scanner = after;
}

void hslab_trim_empty_lines(struct hslab_scanner *body)
{
    const char *end = body->end;
    for (const char *at = body->end; at > body->at; at--) {
        const char last = at[-1];
        if (last == '\n' || last == '\r') {
            end = at - 1;
        } else if (!hslab_is_blank(last) && last != body->separator) {
            body->end = end;
            return;
        }
    }
    body->end = body->at;
}

/* Rockstar numbers its names from 0, as in mvir(10). Cut those numbers off. */
static void remove_numbering(char **names, size_t count)
{
    if (!hslab_ends_with(names[0], "(0)"))
        return;
    if (count > 1 && strncmp(names[0], names[1], strlen(names[0]) - strlen("0)")) == 0)
        return; /* the components of a vector, such as x(0) and x(1) */
    for (size_t c = 0; c < count; c++) {
        char number[32];
        snprintf(number, sizeof number, "(%zu)", c);
        if (hslab_ends_with(names[c], number))
            names[c][strlen(names[c]) - strlen(number)] = '\0';
    }
}

static enum hslab_status take_names(struct hslab_pool *pool, struct hslab_text_layout *layout,
                                    const struct hslab_header *header, struct hslab_error *err)
{
    const struct hslab_sampled_line *line = &header->line;
    char **names = hslab_alloc(pool, line->count, sizeof(char *), err);
    if (!names)
        return HSLAB_FAILED;
    for (size_t c = 0; c < line->count; c++) {
        if (hslab_cell_is(line->cells[c], HSLAB_CELLS(NOT_TEXT)))
            return hslab_fail_encoding(layout, line->start.line, err);
        names[c] = hslab_cell_string(pool, line->cells[c], err);
        if (!names[c])
            return HSLAB_FAILED;
    }
    if (header->in_comment)
        remove_numbering(names, line->count);

    layout->names = (const char **)names;
    layout->width = line->count;
    layout->least_width = line->used;
    layout->header_line = line->start.line;
    layout->header_in_comment = header->in_comment;
    layout->title_lines = header->title_lines;
    return HSLAB_OK;
}

static bool is_line_number(size_t header)
{
    return header != HSLAB_HEADER_INFERRED && header < HSLAB_HEADER_EXPECTED;
}

static enum hslab_status find_header(struct hslab_pool *pool, struct hslab_header *header,
                                     const struct hslab_sample *sample, struct hslab_scanner start,
                                     size_t option, const char *name, struct hslab_error *err)
{
    *header = (struct hslab_header){0};
    if (option == HSLAB_HEADER_NONE)
        return HSLAB_OK;
    if (option == HSLAB_HEADER_FIRST)
        return hslab_header_at(pool, header, sample, sample->lines[0].start, name, err);
    if (is_line_number(option))
        return hslab_header_at(pool, header, sample, start, name, err);
    const bool expected = option == HSLAB_HEADER_EXPECTED;
    return hslab_header_infer(pool, header, sample, start, expected, name, err);
}

/* The first sampled line that is a row, or NULL. */
static const struct hslab_sampled_line *find_first_row(const struct hslab_text_layout *layout,
                                                       const struct hslab_sample *sample)
{
    for (size_t i = 0; i < sample->count; i++)
        if (sample->lines[i].start.at >= layout->body.at)
            return &sample->lines[i];
    return NULL;
}

/*
 * No number needs quotes between tabs, so there they mark text, as they do in what cat prints. That
 * is unless the file's writer quoted every cell, as its first line shows.
 */
static bool quotes_mean_text(const struct hslab_text_layout *layout,
                             const struct hslab_sampled_line *first_line)
{
    const char separator = layout->body.separator;
    if (separator != '\t' && (separator != ' ' || layout->width > 1))
        return false;
    for (size_t c = 0; c < first_line->count; c++)
        if (!first_line->cells[c].quoted && first_line->cells[c].length > 0)
            return true;
    return false;
}

/* Set the body and the width, and how the body is to be read. */
static enum hslab_status find_body(struct hslab_pool *pool, struct hslab_text_layout *layout,
                                   const struct hslab_sample *sample,
                                   const struct hslab_header *header,
                                   const struct hslab_text_options *options,
                                   struct hslab_error *err)
{
    layout->width = sample->usual_width;
    layout->least_width = sample->needed;
    if (header->line.count > 0) {
        layout->body = header->line.after;
        if (take_names(pool, layout, header, err))
            return HSLAB_FAILED;
    }
    skip_to_line(&layout->body, hslab_saturating_sum(options->skip, 1));

    const struct hslab_sampled_line *row = find_first_row(layout, sample);
    layout->top.end = row ? row->start.at : layout->body.at;
    const bool has_plain_header = layout->names && !header->in_comment;
    const struct hslab_sampled_line *first_line = has_plain_header ? &header->line : row;
    layout->quotes_mean_text = first_line && quotes_mean_text(layout, first_line);

    const bool starts_with_number =
        row && row->count > 0 && hslab_cell_is(row->cells[0], HSLAB_VALUE_CELLS);
    layout->comments_in_doubt =
        !options->comment_given && sample->separator != ' ' && !starts_with_number;
    if (options->footer != HSLAB_FOOTER_NONE)
        hslab_trim_empty_lines(&layout->body);
    return HSLAB_OK;
}

enum hslab_status hslab_text_layout_find(struct hslab_pool *pool, struct hslab_text_layout *layout,
                                         const struct hslab_file *file, const char *name,
                                         const struct hslab_text_options *options,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_file_starts_with(file, "\xff\xfe") || hslab_file_starts_with(file, "\xfe\xff"))
        return hslab_fail(err, "%s: is UTF-16; save it as UTF-8", name);
    struct hslab_scanner start = hslab_scan_file(file);
    start.separator = options->separator;
    if (options->comment_given)
        start.comment = options->comment;
    start.whole_line_comments = options->whole_line_comments;
    *layout = (struct hslab_text_layout){.file = file, .name = name, .top = start};

    read_separator_line(&start);
    if (is_line_number(options->header))
        skip_to_line(&start, options->header);
    else
        skip_to_line(&start, hslab_saturating_sum(options->skip, 1));

    struct hslab_sample sample;
    if (hslab_sample_take(&local, &sample, start, name, err))
        return HSLAB_FAILED;
    if (sample.count == 0)
        return hslab_fail(err, "%s: has neither a header nor rows", name);
    const struct hslab_sampled_line *first = &sample.lines[0];
    if (hslab_is_fault(first->kind))
        return hslab_fail_line(layout, first->kind, first->start.line, 0, err);

    start.separator = sample.separator;
    layout->body = start;
    struct hslab_header header;
    return find_header(&local, &header, &sample, start, options->header, name, err) ||
           find_body(pool, layout, &sample, &header, options, err);
}

const char *hslab_text_column_name(struct hslab_pool *pool, const struct hslab_text_layout *layout,
                                   size_t column, struct hslab_error *err)
{
    if (layout->names && layout->names[column][0] != '\0')
        return layout->names[column];
    return hslab_format(pool, err, "column%zu", column + 1);
}

static bool has_cell_of_kinds(const struct hslab_record *record, unsigned kinds)
{
    for (size_t c = 0; c < hslab_min(record->count, record->room); c++)
        if (hslab_cell_is(hslab_cell_at(record->base, record->places[c]), kinds))
            return true;
    return false;
}

/* Whether a comment has a row's cells, and either no space after its # or a number among them. */
static bool could_be_row(const struct hslab_text_layout *layout, const char *start,
                         struct hslab_record *record)
{
    struct hslab_scanner scanner = layout->body;
    scanner.at = start;
    const char *end = hslab_skip_line(&scanner);
    scanner = (struct hslab_scanner){.at = start, .end = end, .separator = scanner.separator};
    if (hslab_scan_line(&scanner, record) != HSLAB_LINE_OF_CELLS)
        return false;
    if (record->count < layout->least_width || record->surplus)
        return false;
    const struct hslab_text_cell first = hslab_cell_at(record->base, record->places[0]);
    if (first.length > 1 && !hslab_is_blank(first.text[1]) && first.text[1] != '#')
        return true;
    return has_cell_of_kinds(record, HSLAB_NUMBER_CELLS);
}

enum hslab_line_kind hslab_check_unusual_line(const struct hslab_text_layout *layout,
                                              enum hslab_line_kind kind, const char *start,
                                              struct hslab_record *record)
{
    if (kind == HSLAB_LINE_COMMENT && layout->comments_in_doubt &&
        could_be_row(layout, start, record))
        return HSLAB_LINE_DOUBTFUL_COMMENT;
    if (kind != HSLAB_LINE_OF_CELLS)
        return kind;

    if (record->surplus)
        return HSLAB_LINE_WRONG_WIDTH;
    if (record->count < layout->least_width) {
        const bool has_content = has_cell_of_kinds(record, ~HSLAB_CELLS(EMPTY));
        return has_content ? HSLAB_LINE_WRONG_WIDTH : HSLAB_LINE_BLANK;
    }
    for (size_t c = record->count; c < layout->width; c++)
        record->places[c] = (struct hslab_cell_place){0};
    return HSLAB_LINE_OF_CELLS;
}

enum hslab_status hslab_fail_line(const struct hslab_text_layout *layout,
                                  enum hslab_line_kind fault, size_t line, size_t count,
                                  struct hslab_error *err)
{
    const char *name = layout->name;
    if (fault == HSLAB_LINE_WRONG_WIDTH)
        return hslab_fail(err,
                          "%s: line %zu: expected %zu values, as on other lines, but found %zu",
                          name, line, layout->width, count);
    if (fault == HSLAB_LINE_DOUBTFUL_COMMENT)
        return hslab_fail(err,
                          "%s: line %zu could be a comment or a row; give --comment '#' or none",
                          name, line);
    if (fault == HSLAB_LINE_OPEN_QUOTE)
        return hslab_fail(err, "%s: line %zu: a quote is never closed", name, line);
    if (fault == HSLAB_LINE_AFTER_QUOTE)
        return hslab_fail(err, "%s: line %zu: text follows a closing quote", name, line);
    return hslab_fail(err, "%s: line %zu: is longer than 1 GiB", name, line);
}

enum hslab_status hslab_fail_encoding(const struct hslab_text_layout *layout, size_t line,
                                      struct hslab_error *err)
{
    return hslab_fail(err,
                      "%s: line %zu: is not UTF-8 text; convert it, as with iconv -f latin1 -t "
                      "utf8",
                      layout->name, line);
}
