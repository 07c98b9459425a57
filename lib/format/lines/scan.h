/* Cutting text into lines and cells: separators, quotes, comments and line ends. */
#pragma once

#include "base/names.h"

/* The bytes that a line may have, so that the places of cells fit in 32 bits. */
#define HSLAB_LONGEST_LINE HSLAB_GIB

/* A place in a text, and how to read on from it. It is a plain value, which is copied freely. */
struct hslab_scanner {
    const char *at;           /* the start of the next line */
    const char *end;          /* of the text, which needs no NUL */
    size_t line;              /* the number of the next line */
    char separator;           /* a space stands for any run of spaces and tabs */
    char comment;             /* the character that starts a comment, or NUL if none does */
    bool whole_line_comments; /* otherwise a comment can also end a line that blanks separate */
};

/* Where a cell lies, with any quotes and surrounding space, in bytes from a base. */
struct hslab_cell_place {
    uint32_t begin, end;
};

/* Receives the cells of a line. The caller sets the first three members. */
struct hslab_record {
    const char *base; /* at most 2 GiB before the line */
    struct hslab_cell_place *places;
    size_t room;  /* how many places there are */
    size_t count; /* of the line's cells, which may be more than there is room for */
    bool surplus; /* whether a cell for which there was no room holds anything */
};

enum hslab_line_kind {
    HSLAB_LINE_OF_CELLS, /* a quoted cell can carry it over several lines of the file */
    HSLAB_LINE_BLANK,
    HSLAB_LINE_COMMENT,

    /* The rest are faults. */
    HSLAB_LINE_OPEN_QUOTE,
    HSLAB_LINE_AFTER_QUOTE,
    HSLAB_LINE_TOO_LONG,

    /* Only hslab_scan_row() finds these; see layout.h. */
    HSLAB_LINE_WRONG_WIDTH,
    HSLAB_LINE_DOUBTFUL_COMMENT
};

/* Read the next line. Lines end in LF, CRLF or CR. After a fault, the next line follows. */
enum hslab_line_kind hslab_scan_line(struct hslab_scanner *scanner, struct hslab_record *record);

/* Pass over one line of the file, whatever quotes it has. Returns where its text ends. */
const char *hslab_skip_line(struct hslab_scanner *scanner);

/* The text of a cell, without surrounding space or quotes. Any quotes within are still doubled. */
struct hslab_text_cell {
    const char *text;
    size_t length;
    bool quoted;
};

static inline bool hslab_is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static inline struct hslab_text_cell hslab_cell_at(const char *base, struct hslab_cell_place place)
{
    const char *begin = base + place.begin;
    const char *end = base + place.end;
    while (begin < end && hslab_is_blank(*begin))
        begin++;
    while (begin < end && hslab_is_blank(end[-1]))
        end--;
    const size_t length = (size_t)(end - begin);
    if (length >= 2 && *begin == '"')
        return (struct hslab_text_cell){.text = begin + 1, .length = length - 2, .quoted = true};
    return (struct hslab_text_cell){.text = begin, .length = length};
}

/* Fill size bytes with the text that a cell stands for, and then with NULs. */
void hslab_cell_copy(char *out, size_t size, struct hslab_text_cell cell);

/* That text as a string in a pool. NULL on failure. */
HSLAB_NODISCARD char *hslab_cell_string(struct hslab_pool *pool, struct hslab_text_cell cell,
                                        struct hslab_error *err);
