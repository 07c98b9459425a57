#include "format/text/scan.h"

#define SEPARATORS "\t;|," /* in order of preference */
#define SEPARATOR_COUNT (sizeof SEPARATORS - 1)

struct scanner {
    struct hslab_pool *pool;
    const char *name;
    char separator;
    char *at;     /* the next character to read */
    size_t line;  /* the line that it is on */
    char **cells; /* of all records so far; the array moves as it grows */
    size_t cell_count;
    struct hslab_text_records *records;
};

/* A spreadsheet's errors start with # too, and a row that starts with one is still a row. */
static bool is_comment(const char *text)
{
    static const char *const errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!"};
    if (*text != '#')
        return false;
    for (size_t i = 0; i < HSLAB_LENGTH(errors); i++)
        if (hslab_starts_with(text, errors[i]))
            return false;
    return true;
}

void hslab_text_unify_line_ends(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (in[0] != '\r')
            *out++ = in[0];
        else if (in[1] != '\n')
            *out++ = '\n';
    }
    *out = '\0';
}

/* Whether the text from begin to end has a character outside quotes. */
static bool has_unquoted(const char *begin, const char *end, char wanted)
{
    bool quoted = false;
    for (const char *at = begin; at < end; at++) {
        if (*at == '"')
            quoted = !quoted;
        else if (*at == wanted && !quoted)
            return true;
    }
    return false;
}

char hslab_text_choose_separator(const char *text)
{
    size_t votes[SEPARATOR_COUNT] = {0};
    size_t lines = 0;
    while (*text && lines < HSLAB_SAMPLED_LINES) {
        const char *begin = text + strspn(text, " ");
        const char *end = text + strcspn(text, "\n");
        const bool blank = begin + strspn(begin, " \t") == end;
        if (!blank && !is_comment(begin)) {
            lines++;
            for (size_t i = 0; i < SEPARATOR_COUNT; i++)
                if (has_unquoted(begin, end, SEPARATORS[i]))
                    votes[i]++;
        }
        text = *end == '\n' ? end + 1 : end;
    }

    for (size_t i = 0; i < SEPARATOR_COUNT; i++)
        if (votes[i] > 0 && 2 * votes[i] >= lines)
            return SEPARATORS[i];
    return ' ';
}

static void skip_space(struct scanner *scanner)
{
    const char *space = scanner->separator == '\t' ? " " : " \t";
    scanner->at += strspn(scanner->at, space);
}

/*
 * Read a cell that starts with a quote. Its text is moved up in place of the quotes, and *end is
 * set to the end of that text.
 */
static enum hslab_status read_quoted(struct scanner *scanner, char **end, struct hslab_error *err)
{
    const size_t first_line = scanner->line;
    char *out = scanner->at;
    for (char *in = scanner->at + 1; *in; in++) {
        if (in[0] == '"' && in[1] != '"') {
            scanner->at = in + 1; /* after the closing quote */
            *end = out;
            return HSLAB_OK;
        }
        if (in[0] == '"')
            in++; /* a doubled quote stands for one */
        if (in[0] == '\n')
            scanner->line++;
        *out++ = *in;
    }
    return hslab_fail(err, "%s: line %zu: a quote is never closed", scanner->name, first_line);
}

/* Read a cell without quotes. Returns the end of its text, before any trailing space. */
static char *read_unquoted(struct scanner *scanner)
{
    char stops[] = {'\n', scanner->separator, '\0', '\0'};
    if (scanner->separator == ' ')
        stops[2] = '\t';
    const char *begin = scanner->at;
    scanner->at += strcspn(scanner->at, stops);

    char *end = scanner->at;
    while (end > begin && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    return end;
}

/* Read one cell and the separator or line end after it. *more tells whether the record goes on. */
static enum hslab_status read_cell(struct scanner *scanner, char **cell, bool *more,
                                   struct hslab_error *err)
{
    skip_space(scanner);
    *cell = scanner->at;
    char *end;
    if (*scanner->at != '"')
        end = read_unquoted(scanner);
    else if (read_quoted(scanner, &end, err))
        return HSLAB_FAILED;

    const bool by_space = scanner->separator == ' ';
    skip_space(scanner);
    if (by_space && is_comment(scanner->at))
        scanner->at += strcspn(scanner->at, "\n");

    const char next = *scanner->at;
    *more = next != '\0' && next != '\n';
    if (*more && !by_space) {
        if (next != scanner->separator)
            return hslab_fail(err, "%s: line %zu: text follows a closing quote", scanner->name,
                              scanner->line);
        scanner->at++;
    } else if (next == '\n') {
        scanner->at++;
    }
    *end = '\0'; /* only now, since this may overwrite the separator */
    return HSLAB_OK;
}

static enum hslab_status read_record(struct scanner *scanner, char *comment,
                                     struct hslab_error *err)
{
    struct hslab_text_record record = {
        .first_cell = scanner->cell_count,
        .line = scanner->line,
        .comment = comment,
    };
    bool more = true;
    while (more) {
        char *cell;
        if (HSLAB_GROW(scanner->pool, scanner->cells, scanner->cell_count, err) ||
            read_cell(scanner, &cell, &more, err))
            return HSLAB_FAILED;
        scanner->cells[scanner->cell_count++] = cell;
        record.count++;
        if (*cell != '\0')
            record.filled++;
    }
    if (record.filled == 0)
        return HSLAB_OK; /* a blank line, or one of separators alone */

    struct hslab_text_records *records = scanner->records;
    if (HSLAB_GROW(scanner->pool, records->items, records->count, err))
        return HSLAB_FAILED;
    records->items[records->count++] = record;
    return HSLAB_OK;
}

/* Read a comment line. Returns its text after the leading # signs. */
static char *read_comment(struct scanner *scanner)
{
    char *comment = scanner->at + strspn(scanner->at, "#");
    scanner->at += strcspn(scanner->at, "\n");
    if (*scanner->at == '\n') {
        *scanner->at = '\0';
        scanner->at++;
    }
    return comment;
}

enum hslab_status hslab_text_scan(struct hslab_pool *pool, struct hslab_text_records *records,
                                  char *text, char separator, const char *name,
                                  struct hslab_error *err)
{
    *records = (struct hslab_text_records){0};
    struct scanner scanner = {
        .pool = pool,
        .name = name,
        .separator = separator,
        .at = text,
        .line = 1,
        .records = records,
    };
    char *comment = NULL;
    while (*scanner.at) {
        skip_space(&scanner);
        if (is_comment(scanner.at))
            comment = read_comment(&scanner);
        else if (read_record(&scanner, comment, err))
            return HSLAB_FAILED;
        scanner.line++;
    }

    /* The array of cells has stopped moving, so the records can now point into it. */
    for (size_t i = 0; i < records->count; i++)
        records->items[i].cells = scanner.cells + records->items[i].first_cell;
    return HSLAB_OK;
}
