/*
 * A portion starts at the first line that starts in its share of the bytes. That is only a guess,
 * since the line end before it may be inside quotes. The guess was right if the portion before
 * stopped at the same place. If not, the portion is surveyed again from there.
 */
#include "format/text/survey.h"

#include "base/number.h"
#include "format/lines/usual_kinds.h"
#include "par/collective.h"
#include "par/threads.h"

#define LEAST_SPACING (32 * HSLAB_KIB) /* of marks */
#define MOST_MARKS ((size_t)1 << 18)
#define BYTES_FOR_A_THREAD HSLAB_MIB   /* fewer are not worth starting one for */
#define RESIDENT_BYTES (2 * HSLAB_MIB) /* of the file, that a thread keeps behind it */
#define LARGE_PAGE (2 * HSLAB_MIB)

/* What the ranks tell each other of a portion. */
struct outcome {
    size_t begin, end;          /* offsets in the file */
    size_t rows, lines;         /* that it has, up to any fault */
    enum hslab_line_kind fault; /* HSLAB_LINE_OF_CELLS if there is none */
    size_t fault_cells;
};

/* Its rows and lines are counted from its own start, until all portions are known. */
struct portion {
    size_t limit; /* it has the lines that start before this offset */
    bool done;
    struct hslab_census *columns;
    struct hslab_cell_place *places;
    struct hslab_mark *marks;
    size_t mark_count;
};

struct surveyor {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    const struct hslab_text_layout *layout;
    const struct hslab_type *declared;
    size_t spacing;

    size_t count; /* of this rank's portions, which have a thread each */
    struct portion *portions;
    struct outcome *outcomes;

    struct hslab_range mine; /* their numbers among those of all ranks */
    size_t total;
    struct outcome *all;
};

size_t hslab_census_count(const struct hslab_census *census, unsigned kinds)
{
    size_t count = 0;
    for (size_t k = 0; k < HSLAB_CENSUS_ENTRIES; k++)
        if (kinds >> k & 1)
            count += census->counts[k];
    return count;
}

size_t hslab_census_first(const struct hslab_census *census, unsigned kinds)
{
    size_t first = SIZE_MAX;
    for (size_t k = 0; k < HSLAB_CENSUS_ENTRIES; k++)
        if ((kinds >> k & 1) && census->counts[k] > 0)
            first = hslab_min(first, census->first_rows[k]);
    return first;
}

static inline void note(struct hslab_census *census, size_t entry, size_t row)
{
    if (census->counts[entry] == 0)
        census->first_rows[entry] = row;
    census->counts[entry]++;
}

/* Note how an integer suits a column's declared type, or if that has no size, int64 or uint64. */
static void note_traits(struct hslab_census *census, const char *text, size_t length,
                        struct hslab_type type, size_t row)
{
    const struct hslab_text_cell cell = {.text = text, .length = length};
    bool negative;
    uint64_t magnitude;
    const bool parsed = hslab_parse_integer(cell.text, cell.length, &negative, &magnitude);
    if (type.size == 0) {
        type = negative ? HSLAB_I64 : HSLAB_U64;
        if (negative)
            note(census, HSLAB_TRAIT_NEGATIVE, row);
        else if (parsed && magnitude > INT64_MAX)
            note(census, HSLAB_TRAIT_ABOVE_INT64, row);
        if (census->counts[HSLAB_TRAIT_INEXACT] == 0 && !hslab_double_keeps_digits(cell))
            note(census, HSLAB_TRAIT_INEXACT, row);
    }

    const bool is_signed = type.kind == HSLAB_INT;
    const uint64_t greatest = UINT64_MAX >> (64 - 8 * type.size + (is_signed ? 1 : 0));
    const uint64_t most_negative = is_signed ? greatest + 1 : 0;
    const uint64_t extreme = negative ? most_negative : greatest;
    if (!parsed || magnitude > extreme)
        note(census, HSLAB_TRAIT_OUT_OF_RANGE, row);
    else if (magnitude == extreme && negative == is_signed)
        note(census, HSLAB_TRAIT_RESERVED, row);
}

/* Whether an integer is below 9e18, as most ids are, and so is far from the limits of int64. */
static inline bool is_clearly_int64(struct hslab_text_cell cell)
{
    const size_t most_digits = 19;
    const size_t sign = (cell.text[0] == '-') | (cell.text[0] == '+');
    const size_t digits = cell.length - sign;
    return digits < most_digits || (digits == most_digits && cell.text[sign] < '9');
}

/* Note the traits of a long integer in a column that has no declared type. */
static inline void note_long_integer(struct hslab_census *census, struct hslab_text_cell cell,
                                     size_t row)
{
    /* Once a column is known to be too exact for float64, such an integer need not be parsed. */
    if (census->counts[HSLAB_TRAIT_INEXACT] == 0 || !is_clearly_int64(cell))
        note_traits(census, cell.text, cell.length, (struct hslab_type){0}, row);
    else if (cell.text[0] == '-')
        note(census, HSLAB_TRAIT_NEGATIVE, row);
}

static void count_row(const struct surveyor *surveyor, struct hslab_census *columns,
                      const struct hslab_record *record, size_t row)
{
    const struct hslab_type *declared = surveyor->declared;
    const bool quotes_mean_text = surveyor->layout->quotes_mean_text && !declared;
    const size_t width = record->room;
    const char *text_end = surveyor->layout->body.end;
    for (size_t c = 0; c < width; c++) {
        const struct hslab_text_cell cell = hslab_cell_at(record->base, record->places[c]);
        const enum hslab_cell_kind kind = cell.quoted && quotes_mean_text
                                              ? hslab_text_kind(cell.text, cell.length)
                                              : hslab_cell_kind_before(cell, text_end);
        struct hslab_census *census = &columns[c];
        note(census, kind, row);
        census->longest = hslab_max(census->longest, cell.length);

        if (declared) {
            if (hslab_is_integer(declared[c]) && hslab_kind_in(kind, HSLAB_INTEGER_CELLS))
                note_traits(census, cell.text, cell.length, declared[c], row);
        } else if (kind == HSLAB_CELL_LONG_INTEGER) {
            note_long_integer(census, cell, row);
        }
    }
}

struct hslab_scanner hslab_scan_from(const struct hslab_text_layout *layout, struct hslab_mark mark)
{
    struct hslab_scanner scanner = layout->body;
    scanner.at = layout->file->data + mark.offset;
    scanner.line = mark.line;
    return scanner;
}

void hslab_text_drop_pages(const struct hslab_text_layout *layout, size_t begin, size_t end)
{
    /* Touching the first byte may have mapped a whole large page, of which some was dropped before.
     */
    if (begin < end)
        hslab_file_drop_range(layout->file, begin - begin % LARGE_PAGE, end);
}

/* Survey a portion from the offset begin. It cannot fail, so any thread may call it. */
static struct outcome survey_portion(const struct surveyor *surveyor, struct portion *portion,
                                     size_t begin)
{
    const struct hslab_text_layout *layout = surveyor->layout;
    struct hslab_scanner scanner = hslab_scan_from(layout, (struct hslab_mark){.offset = begin});
    struct hslab_record record = {.places = portion->places, .room = layout->width};
    struct outcome found = {.begin = begin, .end = begin};
    memset(portion->columns, 0, layout->width * sizeof *portion->columns);
    portion->mark_count = 0;
    size_t next_mark = begin;
    size_t resident = begin;

    while (found.end < portion->limit) {
        if (found.end >= next_mark) {
            portion->marks[portion->mark_count++] =
                (struct hslab_mark){.offset = found.end, .row = found.rows, .line = found.lines};
            next_mark = found.end + surveyor->spacing;
        }
        if (found.end - resident > RESIDENT_BYTES) {
            hslab_text_drop_pages(layout, resident, found.end);
            resident = found.end;
        }

        record.base = scanner.at;
        const enum hslab_line_kind kind = hslab_scan_row(layout, &scanner, &record);
        if (hslab_is_fault(kind)) {
            found.fault = kind;
            found.fault_cells = record.count;
            break;
        }
        if (kind == HSLAB_LINE_OF_CELLS) {
            count_row(surveyor, portion->columns, &record, found.rows);
            found.rows++;
        }
        found.end = (size_t)(scanner.at - layout->file->data);
        found.lines = scanner.line;
    }
    hslab_text_drop_pages(layout, resident, found.end);
    portion->done = true;
    return found;
}

/* The offset of the first line of the body that starts at or after an offset. */
static size_t guess_start(const struct hslab_text_layout *layout, size_t offset)
{
    if (layout->file->data + offset == layout->body.at)
        return offset;
    struct hslab_scanner scanner =
        hslab_scan_from(layout, (struct hslab_mark){.offset = offset - 1});
    hslab_skip_line(&scanner);
    return (size_t)(scanner.at - layout->file->data);
}

/* Divide this rank's share of the body among its threads. */
static enum hslab_status make_portions(struct surveyor *surveyor, struct hslab_error *err)
{
    const struct hslab_text_layout *layout = surveyor->layout;
    struct hslab_pool *pool = surveyor->pool;
    const size_t body_bytes = (size_t)(layout->body.end - layout->body.at);
    const struct hslab_range share = hslab_my_share(surveyor->world, body_bytes);
    const size_t start = (size_t)(layout->body.at - layout->file->data) + share.begin;
    const size_t bytes = share.end - share.begin;

    surveyor->spacing = hslab_max(body_bytes / MOST_MARKS, LEAST_SPACING);
    surveyor->count = hslab_max(bytes / BYTES_FOR_A_THREAD, 1);
    if (surveyor->count > 1)
        surveyor->count = hslab_min(surveyor->count, hslab_thread_count(surveyor->world));
    if (HSLAB_NEW(pool, surveyor->portions, surveyor->count, err) ||
        HSLAB_NEW(pool, surveyor->outcomes, surveyor->count, err))
        return HSLAB_FAILED;

    for (size_t p = 0; p < surveyor->count; p++) {
        struct portion *portion = &surveyor->portions[p];
        const struct hslab_range own = hslab_share(bytes, p, surveyor->count);
        portion->limit = start + own.end;
        surveyor->outcomes[p].begin = guess_start(layout, start + own.begin);

        /* Bulk memory is aligned, so no two threads write to one line of the cache. */
        const size_t marks = (own.end - own.begin) / surveyor->spacing + 1;
        if (HSLAB_BULK(pool, portion->columns, layout->width + 1, err) ||
            HSLAB_BULK(pool, portion->places, layout->width + 8, err) ||
            HSLAB_BULK(pool, portion->marks, marks, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status survey_unless_done(void *context, size_t p, size_t thread,
                                            struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct surveyor *surveyor = context;
    struct outcome *outcome = &surveyor->outcomes[p];
    if (!surveyor->portions[p].done)
        *outcome = survey_portion(surveyor, &surveyor->portions[p], outcome->begin);
    return HSLAB_OK;
}

/* Survey the portions that are not done, and tell every rank the outcomes of all. Collective. */
static enum hslab_status survey_round(struct surveyor *surveyor, struct hslab_error *err)
{
    const size_t count = surveyor->count;
    const enum hslab_status status =
        hslab_parallel_for(count, count, survey_unless_done, surveyor, err);
    if (hslab_agree(surveyor->world, status, err))
        return HSLAB_FAILED;

    const struct hslab_span mine = {surveyor->outcomes, count * sizeof *surveyor->outcomes};
    struct hslab_span all;
    if (hslab_all_gather(surveyor->pool, surveyor->world, mine, &all, err))
        return HSLAB_FAILED;
    surveyor->all = all.data;
    return HSLAB_OK;
}

/* Go through the portions that are sure to have started right. *settled tells if that is all. */
static enum hslab_status check_portions(const struct surveyor *surveyor, bool *settled,
                                        struct hslab_error *err)
{
    const struct outcome *all = surveyor->all;
    size_t line = surveyor->layout->body.line;
    *settled = false;
    for (size_t p = 0; p < surveyor->total; p++) {
        if (p > 0 && all[p].begin != all[p - 1].end)
            return HSLAB_OK;
        line += all[p].lines;
        if (hslab_is_fault(all[p].fault))
            return hslab_fail_line(surveyor->layout, all[p].fault, line, all[p].fault_cells, err);
    }
    *settled = true;
    return HSLAB_OK;
}

static void correct_guesses(struct surveyor *surveyor)
{
    for (size_t p = hslab_max(surveyor->mine.begin, 1); p < surveyor->mine.end; p++) {
        const struct outcome *before = &surveyor->all[p - 1];
        if (hslab_is_fault(before->fault) || surveyor->all[p].begin == before->end)
            continue;
        surveyor->outcomes[p - surveyor->mine.begin].begin = before->end;
        surveyor->portions[p - surveyor->mine.begin].done = false;
    }
}

/* The place in the file at which portion p starts; for the last and one, that of the end. */
static struct hslab_mark start_of(const struct surveyor *surveyor, size_t p)
{
    struct hslab_mark start = {.offset = surveyor->all[0].begin,
                               .line = surveyor->layout->body.line};
    for (size_t before = 0; before < p; before++) {
        start.offset = surveyor->all[before].end;
        start.row += surveyor->all[before].rows;
        start.line += surveyor->all[before].lines;
    }
    return start;
}

/* Collective. */
static enum hslab_status join_marks(struct hslab_pool *pool, struct hslab_survey *survey,
                                    const struct surveyor *surveyor, struct hslab_error *err)
{
    size_t count = 0;
    for (size_t p = 0; p < surveyor->count; p++)
        count += surveyor->portions[p].mark_count;
    struct hslab_mark *marks;
    if (hslab_agree(surveyor->world, HSLAB_NEW(surveyor->pool, marks, count + 1, err), err))
        return HSLAB_FAILED;

    count = 0;
    for (size_t p = 0; p < surveyor->count; p++) {
        const struct portion *portion = &surveyor->portions[p];
        const struct hslab_mark start = start_of(surveyor, surveyor->mine.begin + p);
        for (size_t m = 0; m < portion->mark_count; m++, count++) {
            marks[count] = portion->marks[m];
            marks[count].row += start.row;
            marks[count].line += start.line;
        }
    }
    if (surveyor->mine.end == surveyor->total)
        marks[count++] = start_of(surveyor, surveyor->total);

    struct hslab_span all;
    const struct hslab_span mine = {marks, count * sizeof *marks};
    if (hslab_all_gather(pool, surveyor->world, mine, &all, err))
        return HSLAB_FAILED;
    survey->marks = all.data;
    survey->mark_count = all.bytes / sizeof *marks - 1;
    survey->rows = survey->marks[survey->mark_count].row;
    return HSLAB_OK;
}

/* Add a portion's census, whose rows start at first_row, to that of the portions before it. */
static void add_census(struct hslab_census *sum, const struct hslab_census *part, size_t first_row)
{
    for (size_t k = 0; k < HSLAB_CENSUS_ENTRIES; k++) {
        if (sum->counts[k] == 0)
            sum->first_rows[k] = part->counts[k] > 0 ? first_row + part->first_rows[k] : SIZE_MAX;
        sum->counts[k] += part->counts[k];
    }
    sum->longest = hslab_max(sum->longest, part->longest);
}

/* Collective. */
static enum hslab_status join_censuses(struct hslab_pool *pool, struct hslab_survey *survey,
                                       const struct surveyor *surveyor, struct hslab_error *err)
{
    const size_t width = surveyor->layout->width;
    struct hslab_census *least, *most;
    const enum hslab_status status = HSLAB_NEW(pool, survey->columns, width, err) ||
                                     HSLAB_NEW(surveyor->pool, least, width, err) ||
                                     HSLAB_NEW(surveyor->pool, most, width, err);
    if (hslab_agree(surveyor->world, status, err))
        return HSLAB_FAILED;
    struct hslab_census *sum = survey->columns;
    for (size_t p = 0; p < surveyor->count; p++) {
        const size_t first_row = start_of(surveyor, surveyor->mine.begin + p).row;
        for (size_t c = 0; c < width; c++)
            add_census(&sum[c], &surveyor->portions[p].columns[c], first_row);
    }

    /* Reduce whole copies in three ways, and take each member from the one that suits it. */
    const size_t words = width * sizeof *sum / sizeof(size_t);
    memcpy(least, sum, width * sizeof *sum);
    memcpy(most, sum, width * sizeof *sum);
    hslab_all_reduce(surveyor->world, sum, words, HSLAB_SUM);
    hslab_all_reduce(surveyor->world, least, words, HSLAB_MIN);
    hslab_all_reduce(surveyor->world, most, words, HSLAB_MAX);
    for (size_t c = 0; c < width; c++) {
        memcpy(sum[c].first_rows, least[c].first_rows, sizeof sum[c].first_rows);
        sum[c].longest = most[c].longest;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_survey_take(struct hslab_pool *pool, struct hslab_survey *survey,
                                    const struct hslab_world *world,
                                    const struct hslab_text_layout *layout,
                                    const struct hslab_type *declared, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct surveyor surveyor = {
        .pool = &local,
        .world = world,
        .layout = layout,
        .declared = declared,
    };
    if (hslab_agree(world, make_portions(&surveyor, err), err))
        return HSLAB_FAILED;
    surveyor.mine = hslab_rank_range(world, surveyor.count, &surveyor.total);

    /* Each round settles at least one more portion, and the first nearly always settles all. */
    bool settled = false;
    while (!settled) {
        if (survey_round(&surveyor, err) || check_portions(&surveyor, &settled, err))
            return HSLAB_FAILED;
        correct_guesses(&surveyor);
    }
    if (join_marks(pool, survey, &surveyor, err))
        return HSLAB_FAILED;
    return join_censuses(pool, survey, &surveyor, err);
}

size_t hslab_mark_before(const struct hslab_survey *survey, size_t row)
{
    size_t low = 0;
    size_t high = survey->mark_count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (survey->marks[middle].row <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}
