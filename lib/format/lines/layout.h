/* How a table lies in a text file: its separator, its header and where its rows are. */
#pragma once

#include "format/lines/header.h"
#include "io/file.h"

/* Values of hslab_text_options.header, besides the number of a line. */
#define HSLAB_HEADER_INFERRED ((size_t)0)
#define HSLAB_HEADER_NONE SIZE_MAX
#define HSLAB_HEADER_FIRST (SIZE_MAX - 1)    /* the first line of cells */
#define HSLAB_HEADER_EXPECTED (SIZE_MAX - 2) /* the same, but titles may precede it */

/* Whether totals and lines of separators alone, at the end, are left out of the rows. */
enum hslab_footer { HSLAB_FOOTER_INFERRED, HSLAB_FOOTER_DROPPED, HSLAB_FOOTER_NONE };

/* What is known of a file beforehand. All zeros leaves everything to be inferred. */
struct hslab_text_options {
    size_t header;
    size_t skip; /* lines at the start that are not rows */
    char separator;
    char decimal_mark;
    enum hslab_footer footer;
    bool comment_given;
    char comment; /* NUL if there are no comments */
    bool whole_line_comments;
};

struct hslab_text_layout {
    const struct hslab_file *file;
    const char *name;          /* for messages */
    struct hslab_scanner top;  /* from the first line to the first row */
    struct hslab_scanner body; /* over the rows */

    size_t width;       /* the cells in a row; any further ones have to be empty */
    size_t least_width; /* a row may stop after so many, since the other columns have no name */

    const char **names; /* by column, with "" for no name; NULL if there is no header */
    size_t header_line;
    bool header_in_comment;
    size_t title_lines; /* the last line that was skipped as a title, or 0 */

    bool quotes_mean_text;  /* a number in quotes is text */
    bool comments_in_doubt; /* the first column is text, which might start with # */
};

/* A scanner over the whole of a file, after any byte order mark. */
struct hslab_scanner hslab_scan_file(const struct hslab_file *file);

/* Make a scanner end before any lines of separators alone that are at its end. */
void hslab_trim_empty_lines(struct hslab_scanner *body);

/* Work out the layout from the first lines of a file. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_text_layout_find(
    struct hslab_pool *pool, struct hslab_text_layout *layout, const struct hslab_file *file,
    const char *name, const struct hslab_text_options *options, struct hslab_error *err);

/* The name of a column: the header's, or else one made from its position. NULL on failure. */
HSLAB_NODISCARD const char *hslab_text_column_name(struct hslab_pool *pool,
                                                   const struct hslab_text_layout *layout,
                                                   size_t column, struct hslab_error *err);

/* What hslab_scan_row() does with any line that is not simply a full row. start was before it. */
enum hslab_line_kind hslab_check_unusual_line(const struct hslab_text_layout *layout,
                                              enum hslab_line_kind kind, const char *start,
                                              struct hslab_record *record);

/*
 * Read a line of the body into a record that has room for layout->width cells. For a row, all of
 * those are set.
 */
static inline enum hslab_line_kind hslab_scan_row(const struct hslab_text_layout *layout,
                                                  struct hslab_scanner *scanner,
                                                  struct hslab_record *record)
{
    const char *start = scanner->at;
    const enum hslab_line_kind kind = hslab_scan_line(scanner, record);
    if (kind == HSLAB_LINE_OF_CELLS && record->count == layout->width)
        return kind;
    return hslab_check_unusual_line(layout, kind, start, record);
}

static inline bool hslab_is_fault(enum hslab_line_kind kind)
{
    return kind > HSLAB_LINE_COMMENT;
}

/* Fail with the message for a fault in a line, which had count cells. */
HSLAB_NODISCARD enum hslab_status hslab_fail_line(const struct hslab_text_layout *layout,
                                                  enum hslab_line_kind fault, size_t line,
                                                  size_t count, struct hslab_error *err);

/* Fail, saying that a line is not UTF-8. */
HSLAB_NODISCARD enum hslab_status hslab_fail_encoding(const struct hslab_text_layout *layout,
                                                      size_t line, struct hslab_error *err);
