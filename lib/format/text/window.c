/*
 * The reader keeps a window: a range of rows that have been cut into cells. A column's cells are
 * converted only when it is asked for. While rows are read in order, the window reaches ahead of
 * them, far enough to give every thread some work.
 */
#include "format/text/window.h"

#include "format/text/values.h"
#include "par/threads.h"

#define CELLS_FOR_A_THREAD ((size_t)1 << 17)
#define TEXT_FOR_A_THREAD (2 * HSLAB_MIB)
#define LEAST_SHARED_TEXT (256 * HSLAB_KIB) /* less is not worth waking the threads for */
#define LEAST_SHARED_ROWS ((size_t)2048)

/* A window is made this large if the same rows are asked for column after column. */
#define MOST_CELLS ((size_t)1 << 22)
#define MOST_TEXT (256 * HSLAB_MIB)

/* The bytes that the windows of other files may go on holding. */
#define MOST_IDLE_BYTES (32 * HSLAB_MIB)

struct reader {
    const struct hslab_surveyed_text *text;
    struct hslab_column *columns; /* as they were opened */
    size_t threads;

    struct hslab_range window;
    struct hslab_range bytes; /* of the file, which have the window's rows */
    struct hslab_pool *pool;  /* holds what follows, and is released to free it */
    struct hslab_buffer places;
    struct converted {
        struct hslab_buffer values; /* of the whole window */
        bool ready;
    } * converted;

    struct hslab_range request; /* the rows that were last asked for */
    bool revisited;             /* whether rows have been cut up twice for want of room */

    size_t held; /* bytes, roughly, or 0 if it is not in the list */
    struct reader *older;
};

/*
 * The readers that hold a window, newest first. The list is process-wide because memory is: a table
 * may be made of a thousand files, whose readers know nothing of each other.
 */
static struct reader *newest_reader;

static void remove_from_list(struct reader *reader)
{
    struct reader **link = &newest_reader;
    while (*link && *link != reader)
        link = &(*link)->older;
    if (*link)
        *link = reader->older;
    reader->held = 0;
}

static void forget_reader(void *reader)
{
    remove_from_list(reader);
}

static void leave_window(struct reader *reader)
{
    hslab_text_drop_pages(&reader->text->layout, reader->bytes.begin, reader->bytes.end);
    reader->window = (struct hslab_range){0};
    reader->bytes = (struct hslab_range){0};
    for (size_t c = 0; reader->converted && c < reader->text->layout.width; c++)
        reader->converted[c].ready = false;
}

/* Make a reader the newest, and free the windows of the oldest if there are too many. */
static void put_first_in_list(struct reader *reader, size_t held)
{
    remove_from_list(reader);
    reader->held = held;
    reader->older = newest_reader;
    newest_reader = reader;

    size_t idle = 0;
    for (struct reader *other = reader->older; other; other = other->older) {
        const bool too_many = idle > MOST_IDLE_BYTES;
        idle += other->held;
        if (!too_many)
            continue;
        leave_window(other);
        hslab_pool_release(other->pool);
        other->places = (struct hslab_buffer){0};
        other->converted = NULL;
        remove_from_list(other);
    }
}

/* Cut up the rows of the window that follow mark m. Returns false if they are not there. */
static bool cut_stretch(const struct reader *reader, size_t m)
{
    const struct hslab_text_layout *layout = &reader->text->layout;
    const struct hslab_mark *marks = reader->text->survey.marks;
    struct hslab_scanner scanner = hslab_scan_from(layout, marks[m]);
    const char *limit = layout->file->data + marks[m + 1].offset;
    struct hslab_cell_place *places = reader->places.data;
    struct hslab_record record = {
        .base = layout->file->data + reader->bytes.begin,
        .room = layout->width,
    };

    /* The rows before the window go to the place of its first, which then replaces them. */
    const size_t end = hslab_min(marks[m + 1].row, reader->window.end);
    size_t row = marks[m].row;
    while (row < end && scanner.at < limit) {
        const size_t place = hslab_max(row, reader->window.begin) - reader->window.begin;
        record.places = places + place * layout->width;
        if (hslab_scan_row(layout, &scanner, &record) == HSLAB_LINE_OF_CELLS)
            row++;
    }
    return row == end;
}

static enum hslab_status move_window(struct reader *reader, struct hslab_range rows,
                                     struct hslab_error *err)
{
    const struct hslab_text_layout *layout = &reader->text->layout;
    const struct hslab_survey *survey = &reader->text->survey;
    const size_t cells = (rows.end - rows.begin) * layout->width;
    leave_window(reader);
    if (!reader->converted && HSLAB_NEW(reader->pool, reader->converted, layout->width, err))
        return HSLAB_FAILED;
    if (hslab_reserve(reader->pool, &reader->places, cells * sizeof(struct hslab_cell_place), err))
        return HSLAB_FAILED;

    const size_t first = hslab_mark_before(survey, rows.begin);
    const size_t last = hslab_mark_before(survey, rows.end - 1);
    reader->window = rows;
    reader->bytes.begin = survey->marks[first].offset;
    reader->bytes.end = survey->marks[last + 1].offset;
    const size_t text_bytes = reader->bytes.end - reader->bytes.begin;
    put_first_in_list(reader, reader->places.bytes + text_bytes);

    bool found = true;
#pragma omp parallel for num_threads((int)reader->threads) schedule(static) reduction(&& : found) \
    if (text_bytes >= LEAST_SHARED_TEXT)
    for (size_t m = first; m <= last; m++)
        found = cut_stretch(reader, m) && found;
    if (found)
        return HSLAB_OK;
    leave_window(reader);
    return hslab_fail(err, "%s: changed while it was being read", layout->name);
}

/* How many rows from one on have at most so many cells and about so much text. At least one. */
static size_t rows_within(const struct reader *reader, size_t row, size_t cells, size_t bytes)
{
    const struct hslab_survey *survey = &reader->text->survey;
    const size_t most = hslab_max(cells / reader->text->layout.width, 1);
    const size_t first = hslab_mark_before(survey, row);
    size_t next = first + 1;
    while (next < survey->mark_count && survey->marks[next].row - row < most &&
           survey->marks[next + 1].offset - survey->marks[first].offset <= bytes)
        next++;
    return hslab_min(survey->marks[next].row - row, most);
}

/* The window to move to for some wanted rows. It starts with them, but may not have them all. */
static struct hslab_range choose_window(const struct reader *reader, struct hslab_range wanted)
{
    const size_t n = wanted.end - wanted.begin;
    const size_t cells = reader->threads * CELLS_FOR_A_THREAD;
    const size_t bytes = hslab_min(reader->threads * TEXT_FOR_A_THREAD, MOST_TEXT);
    const size_t usual = rows_within(reader, wanted.begin, cells, bytes);

    size_t rows = hslab_min(n, usual);
    if (n > usual && reader->revisited) {
        rows = hslab_min(n, rows_within(reader, wanted.begin, MOST_CELLS, MOST_TEXT));
        rows = hslab_max(rows, usual);
    } else if (n < usual && wanted.begin == reader->window.end) {
        /* Reach further each time, by whole requests, so that the next ones fit as well. */
        const size_t doubled = 2 * (reader->window.end - reader->window.begin);
        rows = hslab_max(hslab_min(doubled, usual) / n, 1) * n;
    }
    return (struct hslab_range){.begin = wanted.begin, .end = wanted.begin + rows};
}

/* Convert some rows of the window. */
static enum hslab_status convert(const struct reader *reader, size_t c, struct hslab_range rows,
                                 char *out, struct hslab_error *err)
{
    const struct hslab_column *column = &reader->columns[c];
    const struct hslab_column_cells cells = {
        .base = reader->text->layout.file->data + reader->bytes.begin,
        .places = (const struct hslab_cell_place *)reader->places.data + c,
        .stride = reader->text->layout.width,
        .decimal_mark = reader->text->decimal_mark,
    };
    const size_t n = rows.end - rows.begin;
    const size_t first = rows.begin - reader->window.begin;
    const size_t parts = n >= LEAST_SHARED_ROWS ? reader->threads : 1;

    size_t bad_row = SIZE_MAX;
#pragma omp parallel for num_threads((int)parts) reduction(min : bad_row) if (parts > 1)
    for (size_t p = 0; p < parts; p++) {
        const struct hslab_range share = hslab_share(n, p, parts);
        const struct hslab_range own = {first + share.begin, first + share.end};
        char *values = out + share.begin * hslab_column_bytes(column);
        bad_row = hslab_min(bad_row, hslab_convert_cells(values, column, &cells, own));
    }
    if (bad_row == SIZE_MAX)
        return HSLAB_OK;
    return hslab_fail_cell(reader->text, reader->window.begin + bad_row, c, column->name,
                           "is not a full array of the type that the header declares", err);
}

/* Copy out the values of some rows of the window. */
static enum hslab_status fetch(struct reader *reader, size_t c, struct hslab_range rows, char *out,
                               struct hslab_error *err)
{
    /* Only numbers are converted ahead, since text is padded and can take far more room. */
    const size_t bytes = hslab_column_bytes(&reader->columns[c]);
    const size_t n = rows.end - rows.begin;
    const size_t window_rows = reader->window.end - reader->window.begin;
    if (n == window_rows || bytes > sizeof(double))
        return convert(reader, c, rows, out, err);

    struct converted *converted = &reader->converted[c];
    if (!converted->ready) {
        if (hslab_reserve(reader->pool, &converted->values, window_rows * bytes, err) ||
            convert(reader, c, reader->window, converted->values.data, err))
            return HSLAB_FAILED;
        converted->ready = true;
    }
    const char *values = converted->values.data;
    memcpy(out, values + (rows.begin - reader->window.begin) * bytes, n * bytes);
    return HSLAB_OK;
}

static enum hslab_status read_column(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values;
    struct reader *reader = table->reader;
    struct hslab_range wanted = {.begin = first, .end = first + n};
    const bool repeats = first == reader->request.begin && wanted.end == reader->request.end;
    if (repeats && first < reader->window.begin)
        reader->revisited = true;
    reader->request = wanted;

    /* Moving to the first row, rather than past it, spares the next column a move back. */
    bool must_move = first < reader->window.begin || wanted.end > reader->window.end;
    while (wanted.begin < wanted.end) {
        if (must_move && move_window(reader, choose_window(reader, wanted), err))
            return HSLAB_FAILED;
        const struct hslab_range rows = {wanted.begin, hslab_min(wanted.end, reader->window.end)};
        const size_t done = rows.begin - first;
        char *out = (char *)buffer + done * hslab_column_bytes(&reader->columns[index]);
        if (fetch(reader, index, rows, out, err))
            return HSLAB_FAILED;
        wanted.begin = rows.end;
        must_move = true;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_text_attach_reader(struct hslab_table *table,
                                           const struct hslab_surveyed_text *text,
                                           const struct hslab_world *world, struct hslab_error *err)
{
    struct reader *reader;
    if (HSLAB_NEW(table->pool, reader, 1, err) ||
        HSLAB_NEW(table->pool, reader->columns, table->column_count, err))
        return HSLAB_FAILED;
    memcpy(reader->columns, table->columns, table->column_count * sizeof *table->columns);
    reader->text = text;
    reader->threads = text->layout.file->size > TEXT_FOR_A_THREAD ? hslab_thread_count(world) : 1;
    reader->pool = hslab_subpool(table->pool, err);
    if (!reader->pool)
        return HSLAB_FAILED;

    table->rows = text->survey.rows;
    table->read = read_column;
    table->reader = reader;
    return hslab_defer(table->pool, forget_reader, reader, err);
}
