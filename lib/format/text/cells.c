#include "format/text/cells.h"

#include <stdio.h>

#include "base/number.h"

#define SAMPLED_LINES 64 /* those that vote on the separator and on the number of columns */

/* A line that is neither blank nor a comment. Quotes can carry it over several. */
struct record {
    char **cells;
    size_t first, count, filled, line;
    char *comment; /* the last comment line before it, without its # */
};

struct scanner {
    struct hslab_pool *pool;
    const char *name;
    char *at;
    size_t line;
    char separator; /* ' ' stands for any run of spaces and tabs */
    char **cells;
    size_t cell_count;
    struct record *records;
    size_t record_count;
};

bool hslab_cell_number(const char *cell, char decimal_mark, double *value)
{
    char respelled[128];
    if (decimal_mark == '.')
        return hslab_parse_real(cell, value);
    if (strchr(cell, '.') || strlen(cell) >= sizeof respelled)
        return false;
    snprintf(respelled, sizeof respelled, "%s", cell);
    char *mark = strchr(respelled, decimal_mark);
    if (mark)
        *mark = '.';
    return hslab_parse_real(respelled, value);
}

/* A spreadsheet's errors start with # too, and a row that starts with one is still a row. */
static bool is_comment(const char *text)
{
    static const char *const errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!"};
    for (size_t i = 0; *text == '#' && i < HSLAB_LENGTH(errors); i++)
        if (hslab_starts_with(text, errors[i]))
            return false;
    return *text == '#';
}

static bool is_number(const char *cell)
{
    double value;
    return hslab_cell_number(cell, '.', &value) || hslab_cell_number(cell, ',', &value);
}

/* CRLF and a lone CR become LF. */
static void unify_line_ends(char *text)
{
    char *out = text;
    for (; *text; text++)
        if (*text != '\r')
            *out++ = *text;
        else if (text[1] != '\n')
            *out++ = '\n';
    *out = 0;
}

/* The first candidate that at least half of the leading lines have outside quotes. */
static char choose_separator(const char *text)
{
    static const char candidates[] = "\t;|,";
    size_t votes[sizeof candidates] = {0}, lines = 0;
    for (; *text && lines < SAMPLED_LINES; text += *text == '\n') {
        const char *end = text + strcspn(text, "\n");
        bool seen[sizeof candidates] = {0}, quoted = false;
        text += strspn(text, " ");
        if (!is_comment(text) && text + strspn(text, " \t") < end) {
            for (lines++; text < end; text++) {
                const char *candidate = strchr(candidates, *text);
                quoted ^= *text == '"';
                if (candidate && !quoted && !seen[candidate - candidates]) {
                    seen[candidate - candidates] = true;
                    votes[candidate - candidates]++;
                }
            }
        }
        text = end;
    }
    for (size_t i = 0; candidates[i]; i++)
        if (votes[i] && 2 * votes[i] >= lines)
            return candidates[i];
    return ' ';
}

static void skip_space(struct scanner *s)
{
    s->at += strspn(s->at, s->separator == '\t' ? " " : " \t");
}

/* Remove a cell's quotes in place, leaving s->at after the closing one and *end after the text. */
static enum hslab_status unquote(struct scanner *s, char **end, struct hslab_error *err)
{
    const size_t line = s->line;
    for (*end = s->at++; *s->at != '"' || *++s->at == '"'; *(*end)++ = *s->at++) {
        if (!*s->at)
            return hslab_fail(err, "%s: line %zu: a quote is never closed", s->name, line);
        s->line += *s->at == '\n';
    }
    return HSLAB_OK;
}

/* Cut off one cell, and say whether its line goes on. */
static enum hslab_status next_cell(struct scanner *s, char **cell, bool *more,
                                   struct hslab_error *err)
{
    const bool by_space = s->separator == ' ';
    const char stops[] = {'\n', s->separator, by_space ? '\t' : '\n', 0};
    skip_space(s);
    char *end = *cell = s->at;
    if (*s->at == '"') {
        if (unquote(s, &end, err))
            return HSLAB_FAILED;
    } else {
        for (end = s->at += strcspn(s->at, stops); end > *cell && strchr(" \t", end[-1]);)
            end--;
    }
    skip_space(s);
    if (by_space && is_comment(s->at))
        s->at += strcspn(s->at, "\n");
    *more = *s->at && *s->at != '\n';
    if (*more && !by_space && *s->at != s->separator)
        return hslab_fail(err, "%s: line %zu: text follows a closing quote", s->name, s->line);
    s->at += *s->at && !(*more && by_space);
    *end = 0;
    return HSLAB_OK;
}

static enum hslab_status scan_record(struct scanner *s, char *comment, struct hslab_error *err)
{
    struct record record = {.first = s->cell_count, .line = s->line, .comment = comment};
    for (bool more = true; more; record.count++) {
        if (HSLAB_GROW(s->pool, s->cells, s->cell_count, err) ||
            next_cell(s, &s->cells[s->cell_count], &more, err))
            return HSLAB_FAILED;
        record.filled += *s->cells[s->cell_count++] != 0;
    }
    if (!record.filled)
        return HSLAB_OK;
    if (HSLAB_GROW(s->pool, s->records, s->record_count, err))
        return HSLAB_FAILED;
    s->records[s->record_count++] = record;
    return HSLAB_OK;
}

static enum hslab_status scan(struct scanner *s, struct hslab_error *err)
{
    char *comment = NULL;
    for (s->line = 1; *s->at; s->line++) {
        skip_space(s);
        if (!is_comment(s->at)) {
            if (scan_record(s, comment, err))
                return HSLAB_FAILED;
            continue;
        }
        comment = s->at + strspn(s->at, "#");
        s->at += strcspn(s->at, "\n");
        if (*s->at)
            *s->at++ = 0;
    }
    for (size_t r = 0; r < s->record_count; r++)
        s->records[r].cells = s->cells + s->records[r].first;
    return HSLAB_OK;
}

/* The commonest number of cells among the leading records; on a tie, the later record's. */
static size_t usual_width(const struct scanner *s)
{
    const size_t n = hslab_min(s->record_count, SAMPLED_LINES);
    size_t width = 0, best = 0;
    for (size_t i = 0; i < n; i++) {
        size_t votes = 0;
        for (size_t j = 0; j < n; j++)
            votes += s->records[j].count == s->records[i].count;
        if (votes >= best) {
            best = votes;
            width = s->records[i].count;
        }
    }
    return width;
}

/* A header has no numbers, or has words where the next record has numbers. */
static bool is_header(const struct record *record, const struct record *next)
{
    bool any_number = false, differs = false;
    for (size_t c = 0; c < record->count; c++) {
        const bool number = is_number(record->cells[c]);
        any_number |= number;
        differs |=
            !number && *record->cells[c] && next && c < next->count && is_number(next->cells[c]);
    }
    return !any_number || differs;
}

/* numpy.savetxt writes its header as a comment, separated however its caller liked. */
static enum hslab_status header_in_comment(const struct scanner *s, const char *comment,
                                           size_t width, char ***header, struct hslab_error *err)
{
    const char separators[] = {',', s->separator, ' '};
    for (size_t i = 0; comment && !*header && i < sizeof separators; i++) {
        struct scanner line = {.pool = s->pool, .name = s->name, .separator = separators[i]};
        struct hslab_error not_a_header;
        if (HSLAB_FORMAT(s->pool, line.at, err, "%s", comment))
            return HSLAB_FAILED;
        if (!scan(&line, &not_a_header) && line.record_count && line.records[0].count == width &&
            is_header(&line.records[0], NULL))
            *header = line.records[0].cells;
    }
    return HSLAB_OK;
}

/* Find the header, if any, and the first record of data. Titles can only precede a header. */
static enum hslab_status find_header(const struct scanner *s, size_t width, char ***header,
                                     size_t *first, struct hslab_error *err)
{
    const struct record *records = s->records, *end = records + s->record_count, *r = records;
    while (r + 1 < end && (r->count != width || (width > 1 && r->filled == 1 && *r->cells[0])))
        r++;
    *header = NULL;
    *first = 0;
    if (!is_header(r, r + 1 < end ? r + 1 : NULL) || r->count != width)
        return header_in_comment(s, records->comment, width, header, err);
    *header = r->cells;
    *first = (size_t)(r + 1 - records);
    return HSLAB_OK;
}

static enum hslab_status name_columns(struct hslab_pool *pool, struct hslab_cells *table,
                                      char **header, size_t width, const char *file,
                                      struct hslab_error *err)
{
    /* Spreadsheets end lines with separators for columns that only look used. */
    for (bool unused = true; unused && width > 1; width -= unused) {
        unused = !header || !*header[width - 1];
        for (size_t r = 0; unused && r < table->rows; r++)
            unused = !*table->cells[r][width - 1];
    }
    for (size_t c = 0; c < width; c++) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, "column%zu", c + 1);
        const char *name = header && *header[c] ? header[c] : numbered;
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
    struct scanner s = {.pool = pool, .name = file->name};
    char **header;
    size_t first;
    if (hslab_file_text(pool, &s.at, file, err))
        return HSLAB_FAILED;
    unify_line_ends(s.at);
    s.separator = choose_separator(s.at);
    if (scan(&s, err))
        return HSLAB_FAILED;
    if (!s.record_count)
        return hslab_fail(err, "%s: has neither a header nor rows", file->name);
    const size_t width = usual_width(&s);
    if (find_header(&s, width, &header, &first, err))
        return HSLAB_FAILED;
    *cells = (struct hslab_cells){.separator = s.separator, .rows = s.record_count - first};
    if (HSLAB_NEW(pool, cells->cells, cells->rows, err) ||
        HSLAB_NEW(pool, cells->lines, cells->rows, err))
        return HSLAB_FAILED;
    for (size_t r = 0; r < cells->rows; r++) {
        const struct record *record = &s.records[first + r];
        if (record->count != width)
            return hslab_fail(err,
                              "%s: line %zu: expected %zu values, as on other lines, but found %zu",
                              file->name, record->line, width, record->count);
        cells->cells[r] = record->cells;
        cells->lines[r] = record->line;
    }
    return name_columns(pool, cells, header, width, file->name, err);
}
