#include "format/lines/sample.h"

#include "pipe/file_type.h"

#define MOST_LINES 64
#define LEAST_LINES 4        /* that are sampled, however long they are */
#define MOST_BYTES HSLAB_MIB /* in the lines of a sample */

static void count_cell(struct hslab_sampled_line *line, size_t c)
{
    const enum hslab_cell_kind kind = hslab_cell_kind(line->cells[c].text, line->cells[c].length);
    if (kind == HSLAB_CELL_EMPTY)
        return;
    line->used = c + 1;
    line->filled++;
    if (hslab_kind_in(kind, HSLAB_VALUE_CELLS))
        line->numbers++;
    if (hslab_kind_in(kind, HSLAB_WORD_CELLS))
        line->words++;
}

enum hslab_status hslab_sample_line(struct hslab_pool *pool, struct hslab_sampled_line *line,
                                    struct hslab_scanner start, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    *line = (struct hslab_sampled_line){.start = start, .after = start};
    struct hslab_record record = {.base = start.at};
    line->kind = hslab_scan_line(&line->after, &record);
    if (line->kind != HSLAB_LINE_OF_CELLS)
        return HSLAB_OK;

    /* That counted the cells. Now there is room for them. */
    line->count = record.count;
    record.room = record.count;
    if (HSLAB_NEW(&local, record.places, line->count, err) ||
        HSLAB_NEW(pool, line->cells, line->count, err))
        return HSLAB_FAILED;
    hslab_scan_line(&start, &record);
    for (size_t c = 0; c < line->count; c++) {
        line->cells[c] = hslab_cell_at(record.base, record.places[c]);
        count_cell(line, c);
    }
    return HSLAB_OK;
}

static bool belongs_in_sample(const struct hslab_sampled_line *line)
{
    if (line->kind == HSLAB_LINE_OF_CELLS)
        return line->filled > 0 || line->cells[0].quoted;
    return line->kind != HSLAB_LINE_BLANK && line->kind != HSLAB_LINE_COMMENT;
}

/* On a tie, the usual width is that of the earlier line. */
static void find_usual_width(struct hslab_sample *sample)
{
    const struct hslab_sampled_line *lines = sample->lines;
    for (size_t i = 0; i < sample->count; i++) {
        size_t votes = 0;
        size_t needed = 0;
        for (size_t j = 0; j < sample->count; j++) {
            if (lines[j].count != lines[i].count)
                continue;
            votes++;
            needed = hslab_max(needed, lines[j].used);
        }
        if (votes > sample->fitting && lines[i].count > 0) {
            sample->fitting = votes;
            sample->usual_width = lines[i].count;
            sample->needed = needed;
        }
    }
}

static enum hslab_status sample_with(struct hslab_pool *pool, struct hslab_sample *sample,
                                     struct hslab_scanner scanner, char separator,
                                     struct hslab_error *err)
{
    scanner.separator = separator;
    *sample = (struct hslab_sample){.separator = separator};
    if (HSLAB_NEW(pool, sample->lines, MOST_LINES, err))
        return HSLAB_FAILED;

    size_t bytes = 0;
    while (scanner.at < scanner.end && sample->count < MOST_LINES) {
        struct hslab_sampled_line *line = &sample->lines[sample->count];
        if (hslab_sample_line(pool, line, scanner, err))
            return HSLAB_FAILED;
        scanner = line->after;
        if (!belongs_in_sample(line))
            continue;

        sample->count++;
        sample->words += line->words;
        bytes += (size_t)(line->after.at - line->start.at);
        if (bytes > MOST_BYTES && sample->count >= LEAST_LINES)
            break;
    }
    find_usual_width(sample);
    return HSLAB_OK;
}

/* Whether a sample's separator cuts at least half of its lines. */
static bool cuts_most_lines(const struct hslab_sample *sample)
{
    size_t cut = 0;
    for (size_t i = 0; i < sample->count; i++)
        if (sample->lines[i].count > 1)
            cut++;
    return cut > 0 && 2 * cut >= sample->count;
}

/* A better separator gives more lines the same width, or else leaves fewer cells as words. */
static bool is_better(const struct hslab_sample *a, const struct hslab_sample *b)
{
    if (a->fitting != b->fitting)
        return a->fitting > b->fitting;
    return a->words < b->words;
}

/* Choose among tab, semicolon, bar and comma. best->separator is NUL if none will do. */
static enum hslab_status choose_delimiter(struct hslab_pool *pool, struct hslab_sample *best,
                                          struct hslab_scanner start, const char *name,
                                          struct hslab_error *err)
{
    *best = (struct hslab_sample){0};
    char rival = '\0'; /* another that is as good */
    for (const char *separator = "\t;|,"; *separator; separator++) {
        struct hslab_sample sample;
        if (sample_with(pool, &sample, start, *separator, err))
            return HSLAB_FAILED;
        if (!cuts_most_lines(&sample))
            continue;
        if (is_better(&sample, best)) {
            *best = sample;
            rival = '\0';
        } else if (!is_better(best, &sample)) {
            rival = *separator;
        }
    }
    if (rival && best->separator != '\t')
        return hslab_fail(err, "%s: either '%c' or '%c' could separate its cells; give --separator",
                          name, best->separator, rival);
    return HSLAB_OK;
}

/* Text has spaces for other reasons too, so blanks must be better in one way and worse in none. */
static bool blanks_are_better(const struct hslab_sample *blanks,
                              const struct hslab_sample *delimited)
{
    if (delimited->separator == '\t' && delimited->fitting == delimited->count)
        return false;
    if (blanks->usual_width <= 1 || blanks->words > delimited->words)
        return false;
    return is_better(blanks, delimited);
}

enum hslab_status hslab_sample_take(struct hslab_pool *pool, struct hslab_sample *sample,
                                    struct hslab_scanner start, const char *name,
                                    struct hslab_error *err)
{
    if (start.separator)
        return sample_with(pool, sample, start, start.separator, err);

    struct hslab_sample blanks;
    if (choose_delimiter(pool, sample, start, name, err) ||
        sample_with(pool, &blanks, start, ' ', err))
        return HSLAB_FAILED;
    if (sample->separator) {
        if (blanks_are_better(&blanks, sample))
            *sample = blanks;
        return HSLAB_OK;
    }

    /* A single column shows no separator. In a CSV or TSV file its cells may have spaces. */
    const bool one_column = blanks.count > 0 && blanks.lines[0].count == 1;
    if (one_column && hslab_file_type_of(name) == HSLAB_TO_CSV)
        return sample_with(pool, sample, start, ',', err);
    if (one_column && hslab_file_type_of(name) == HSLAB_TO_TSV)
        return sample_with(pool, sample, start, '\t', err);
    *sample = blanks;
    return HSLAB_OK;
}
