/*
 * The reader keeps a window: a range of rows that have been cut into cells. A column's cells are
 * converted only when it is asked for. While rows are read in order, the window reaches ahead of
 * them, far enough to give every thread some work.
 *
 * A request for more rows than a window holds takes several. So that the rows are not cut up again
 * for each column, the columns that will probably be asked for next are converted along the way.
 */
#include "format/text/window.h"

#include "format/text/values.h"
#include "par/threads.h"

#define CELLS_FOR_A_THREAD ((size_t)1 << 17)
#define TEXT_FOR_A_THREAD (2 * HSLAB_MIB)
#define LEAST_SHARED_TEXT (256 * HSLAB_KIB) /* less is not worth waking the threads for */
#define ROWS_IN_A_PART ((size_t)1024)       /* that a thread converts at a time */

#define MOST_TEXT (256 * HSLAB_MIB) /* in a window, so that the places of cells fit in 32 bits */
#define MOST_STOCKED_BYTES (12 * HSLAB_MIB) /* that are converted for a large request */

/* The bytes that the windows of other files may go on holding. */
#define MOST_IDLE_BYTES (16 * HSLAB_MIB)

/* Some values of a column that have been converted. */
struct stock {
    struct hslab_range rows;
    char *values; /* in the next member, or for a large request in the reader's room */
    struct hslab_buffer own_room;
    size_t request; /* the number of the last request in which the column was asked for, or 0 */
    bool filling;
};

struct reader {
    const struct hslab_surveyed_text *text;
    struct hslab_column *columns; /* as they were opened */
    size_t column_count;
    size_t threads;

    struct hslab_range window;
    struct hslab_range bytes; /* of the file, which have the window's rows */
    struct hslab_pool *pool;  /* holds the next three, and is released to free them */
    struct hslab_buffer places;
    struct hslab_buffer room;
    struct stock *stocks; /* by column */

    /* A request is a range of rows, which may be asked for in one column after another. */
    struct hslab_range request;
    size_t request_number;
    size_t request_bytes; /* of a row of the columns that it has been for so far */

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
        other->room = (struct hslab_buffer){0};
        other->stocks = NULL;
        remove_from_list(other);
    }
}

/*
 * Find the cells of the window's rows between marks m and m + 1, which are starts of lines that the
 * survey saved. Returns false if the file no longer has those rows.
 */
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

    /* Rows before the window are cut into slot 0, which the window's first row then overwrites. */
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

static enum hslab_status cut_stretch_of_window(void *context, size_t item, size_t thread,
                                               struct hslab_error *err)
{
    (void)thread;
    const struct reader *reader = context;
    const size_t first = hslab_mark_before(&reader->text->survey, reader->window.begin);
    if (!cut_stretch(reader, first + item))
        return hslab_fail(err, "%s: changed while it was being read", reader->text->layout.name);
    return HSLAB_OK;
}

static enum hslab_status move_window(struct reader *reader, struct hslab_range rows,
                                     struct hslab_error *err)
{
    const struct hslab_text_layout *layout = &reader->text->layout;
    const struct hslab_survey *survey = &reader->text->survey;
    const size_t cells = (rows.end - rows.begin) * layout->width;
    leave_window(reader);
    if (hslab_reserve(reader->pool, &reader->places, cells * sizeof(struct hslab_cell_place), err))
        return HSLAB_FAILED;

    const size_t first = hslab_mark_before(survey, rows.begin);
    const size_t last = hslab_mark_before(survey, rows.end - 1);
    reader->window = rows;
    reader->bytes.begin = survey->marks[first].offset;
    reader->bytes.end = survey->marks[last + 1].offset;
    const size_t text_bytes = reader->bytes.end - reader->bytes.begin;
    size_t held = reader->places.bytes + reader->room.bytes + text_bytes;
    for (size_t c = 0; c < reader->column_count; c++)
        held += reader->stocks[c].own_room.bytes;
    put_first_in_list(reader, held);

    const size_t threads = text_bytes >= LEAST_SHARED_TEXT ? reader->threads : 1;
    const enum hslab_status status =
        hslab_parallel_for(threads, last - first + 1, cut_stretch_of_window, reader, err);
    if (status)
        leave_window(reader);
    return status;
}

/* How many rows a window that starts at a row can hold. At least one. */
static size_t window_capacity(const struct reader *reader, size_t row)
{
    const struct hslab_survey *survey = &reader->text->survey;
    const size_t cells = reader->threads * CELLS_FOR_A_THREAD;
    const size_t bytes = hslab_min(reader->threads * TEXT_FOR_A_THREAD, MOST_TEXT);
    const size_t most = hslab_max(cells / reader->text->layout.width, 1);
    const size_t first = hslab_mark_before(survey, row);
    size_t next = first + 1;
    while (next < survey->mark_count && survey->marks[next].row - row < most &&
           survey->marks[next + 1].offset - survey->marks[first].offset <= bytes)
        next++;
    return hslab_min(survey->marks[next].row - row, most);
}

/* The window to move to for some rows that fit in one. */
static struct hslab_range choose_window(const struct reader *reader, struct hslab_range rows)
{
    if (rows.begin != reader->window.end)
        return rows;

    /* Reach further each time, by whole requests, so that the next ones fit as well. */
    const size_t n = rows.end - rows.begin;
    HSLAB_ASSUME(n > 0);
    const size_t doubled = 2 * (reader->window.end - reader->window.begin);
    const size_t reach = hslab_min(doubled, window_capacity(reader, rows.begin));
    rows.end = rows.begin + hslab_max(reach / n, 1) * n;
    return rows;
}

/* Some rows of the window, in one column, on their way to out. */
struct conversion {
    const struct reader *reader;
    size_t c;
    struct hslab_range rows;
    char *out;
};

static enum hslab_status convert_part(void *context, size_t part, size_t thread,
                                      struct hslab_error *err)
{
    (void)thread;
    const struct conversion *conversion = context;
    const struct reader *reader = conversion->reader;
    const struct hslab_column *column = &reader->columns[conversion->c];
    const struct hslab_column_cells cells = {
        .base = reader->text->layout.file->data + reader->bytes.begin,
        .places = (const struct hslab_cell_place *)reader->places.data + conversion->c,
        .stride = reader->text->layout.width,
        .decimal_mark = reader->text->decimal_mark,
    };
    const size_t done = part * ROWS_IN_A_PART;
    const size_t begin = conversion->rows.begin + done;
    const size_t end = hslab_min(begin + ROWS_IN_A_PART, conversion->rows.end);
    const struct hslab_range in_window = {begin - reader->window.begin, end - reader->window.begin};
    char *out = conversion->out + done * hslab_column_bytes(column);

    const size_t bad_row = hslab_convert_cells(out, column, &cells, in_window);
    if (bad_row == SIZE_MAX)
        return HSLAB_OK;
    return hslab_fail_cell(reader->text, reader->window.begin + bad_row, conversion->c,
                           column->name, "is not a full array of the type that the header declares",
                           err);
}

/* Convert some rows of the window. */
static enum hslab_status convert(const struct reader *reader, size_t c, struct hslab_range rows,
                                 char *out, struct hslab_error *err)
{
    struct conversion conversion = {.reader = reader, .c = c, .rows = rows, .out = out};
    const size_t parts = hslab_ceil_div(rows.end - rows.begin, ROWS_IN_A_PART);
    return hslab_parallel_for(reader->threads, parts, convert_part, &conversion, err);
}

static bool covers(struct hslab_range outer, struct hslab_range inner)
{
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

static void copy_from_stock(const struct reader *reader, size_t c, struct hslab_range rows,
                            char *out)
{
    const struct stock *stock = &reader->stocks[c];
    const size_t bytes = hslab_column_bytes(&reader->columns[c]);
    const char *values = stock->values;
    memcpy(out, values + (rows.begin - stock->rows.begin) * bytes, (rows.end - rows.begin) * bytes);
}

/* Read rows that fit in one window. */
static enum hslab_status read_few(struct reader *reader, size_t c, struct hslab_range rows,
                                  char *out, struct hslab_error *err)
{
    if (!covers(reader->window, rows) && move_window(reader, choose_window(reader, rows), err))
        return HSLAB_FAILED;

    /* Only numbers are converted ahead, since text is padded and can take far more room. */
    const size_t bytes = hslab_column_bytes(&reader->columns[c]);
    if (bytes > sizeof(double))
        return convert(reader, c, rows, out, err);

    struct stock *stock = &reader->stocks[c];
    const size_t window_rows = reader->window.end - reader->window.begin;
    stock->rows = (struct hslab_range){0};
    if (hslab_reserve(reader->pool, &stock->own_room, window_rows * bytes, err))
        return HSLAB_FAILED;
    stock->values = stock->own_room.data;
    if (convert(reader, c, reader->window, stock->values, err))
        return HSLAB_FAILED;
    stock->rows = reader->window;
    copy_from_stock(reader, c, rows, out);
    return HSLAB_OK;
}

/*
 * Mark the columns to stock for the current request, which has just missed column c. If the
 * request before was for that column too, they are its others. If not, they are a guess: the next
 * columns, with up to three times the bytes of those that this request has been for.
 */
static enum hslab_status choose_stocks(struct reader *reader, size_t c, bool as_before,
                                       struct hslab_error *err)
{
    const size_t n = reader->request.end - reader->request.begin;
    size_t room = MOST_STOCKED_BYTES / n;
    if (!as_before)
        room = hslab_min(room, 3 * reader->request_bytes);

    size_t taken = 0;
    for (size_t i = 0; i < reader->column_count; i++) {
        const size_t other = (c + i) % reader->column_count;
        struct stock *stock = &reader->stocks[other];
        const size_t bytes = hslab_column_bytes(&reader->columns[other]);
        const bool likely = as_before ? stock->request == reader->request_number - 1
                                      : stock->request != reader->request_number;
        stock->filling = (other == c || likely) && bytes <= room;
        stock->rows = (struct hslab_range){0};
        if (stock->filling) {
            room -= bytes;
            taken += n * bytes;
        }
    }

    if (hslab_reserve(reader->pool, &reader->room, taken, err))
        return HSLAB_FAILED;
    char *next = reader->room.data;
    for (size_t i = 0; i < reader->column_count; i++) {
        reader->stocks[i].values = next;
        if (reader->stocks[i].filling)
            next += n * hslab_column_bytes(&reader->columns[i]);
    }
    return HSLAB_OK;
}

/* Convert the window for every column that is marked, at its place in the current request. */
static void fill_stocks(struct reader *reader)
{
    const size_t done = reader->window.begin - reader->request.begin;
    for (size_t c = 0; c < reader->column_count; c++) {
        struct stock *stock = &reader->stocks[c];
        if (!stock->filling)
            continue;

        /* A fault in a column is left until that column is really asked for. */
        struct hslab_error ignored;
        char *out = stock->values + done * hslab_column_bytes(&reader->columns[c]);
        if (convert(reader, c, reader->window, out, &ignored))
            stock->filling = false;
        else
            stock->rows = (struct hslab_range){reader->request.begin, reader->window.end};
    }
}

/* Read the rows of the current request, which take several windows. */
static enum hslab_status read_many(struct reader *reader, size_t c, char *out,
                                   struct hslab_error *err)
{
    const struct hslab_range rows = reader->request;
    const size_t bytes = hslab_column_bytes(&reader->columns[c]);
    for (size_t row = rows.begin; row < rows.end; row = reader->window.end) {
        const struct hslab_range next = {row,
                                         hslab_min(row + window_capacity(reader, row), rows.end)};
        if (move_window(reader, next, err))
            return HSLAB_FAILED;
        fill_stocks(reader);
        char *values = out + (row - rows.begin) * bytes;
        if (reader->stocks[c].filling)
            copy_from_stock(reader, c, next, values);
        else if (convert(reader, c, next, values, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status read_column(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values;
    struct reader *reader = table->reader;
    if (!reader->stocks && HSLAB_NEW(reader->pool, reader->stocks, reader->column_count, err))
        return HSLAB_FAILED;
    const struct hslab_range rows = {.begin = first, .end = first + n};
    if (rows.begin != reader->request.begin || rows.end != reader->request.end) {
        reader->request = rows;
        reader->request_number++;
        reader->request_bytes = 0;
    }

    struct stock *stock = &reader->stocks[index];
    const size_t last_request = stock->request;
    stock->request = reader->request_number;
    enum hslab_status status = HSLAB_OK;
    if (covers(stock->rows, rows)) {
        copy_from_stock(reader, index, rows, buffer);
    } else if (covers(reader->window, rows) || n <= window_capacity(reader, first)) {
        status = read_few(reader, index, rows, buffer, err);
    } else {
        const bool as_before = last_request > 0 && last_request + 1 == stock->request;
        status =
            choose_stocks(reader, index, as_before, err) || read_many(reader, index, buffer, err);
    }
    if (last_request != stock->request)
        reader->request_bytes += hslab_column_bytes(&reader->columns[index]);
    return status;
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
    reader->column_count = table->column_count;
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
