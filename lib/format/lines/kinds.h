/* Telling what a cell of text holds, without working out its value. */
#pragma once

#include "format/lines/scan.h"

enum hslab_cell_kind {
    HSLAB_CELL_EMPTY,
    HSLAB_CELL_NULL, /* NA, null and the like */
    HSLAB_CELL_NAN,
    HSLAB_CELL_BOOL,

    HSLAB_CELL_INTEGER,      /* of at most 15 digits, which float64 holds too; not negative */
    HSLAB_CELL_NEGATIVE,     /* the same with a minus */
    HSLAB_CELL_LONG_INTEGER, /* of more digits */
    HSLAB_CELL_PADDED,       /* such as 007 */

    HSLAB_CELL_REAL, /* with no decimal mark, such as 1e5, inf or -0 */
    HSLAB_CELL_POINT,
    HSLAB_CELL_COMMA,
    HSLAB_CELL_POINT_OR_THOUSANDS, /* such as 1.234 */
    HSLAB_CELL_COMMA_OR_THOUSANDS, /* such as 1,234 */

    HSLAB_CELL_WORD,     /* any other text */
    HSLAB_CELL_NOT_TEXT, /* it is not UTF-8, or has a NUL */
    HSLAB_CELL_KINDS
};

/* A set of kinds is a union of these bits. */
#define HSLAB_CELLS(kind) (1U << HSLAB_CELL_##kind)
#define HSLAB_MISSING_CELLS (HSLAB_CELLS(EMPTY) | HSLAB_CELLS(NULL) | HSLAB_CELLS(NAN))
#define HSLAB_INTEGER_CELLS \
    (HSLAB_CELLS(INTEGER) | HSLAB_CELLS(NEGATIVE) | HSLAB_CELLS(LONG_INTEGER) | HSLAB_CELLS(PADDED))
#define HSLAB_POINT_CELLS (HSLAB_CELLS(POINT) | HSLAB_CELLS(POINT_OR_THOUSANDS))
#define HSLAB_COMMA_CELLS (HSLAB_CELLS(COMMA) | HSLAB_CELLS(COMMA_OR_THOUSANDS))
#define HSLAB_REAL_CELLS (HSLAB_CELLS(REAL) | HSLAB_POINT_CELLS | HSLAB_COMMA_CELLS)
#define HSLAB_NUMBER_CELLS (HSLAB_INTEGER_CELLS | HSLAB_REAL_CELLS)
#define HSLAB_WORD_CELLS (HSLAB_CELLS(WORD) | HSLAB_CELLS(NOT_TEXT))

enum hslab_cell_kind hslab_cell_kind(const char *text, size_t length);

/* The kind of a cell that is text, whatever it looks like. */
enum hslab_cell_kind hslab_text_kind(const char *text, size_t length);

static inline bool hslab_kind_in(enum hslab_cell_kind kind, unsigned kinds)
{
    return (kinds >> kind & 1) != 0;
}

static inline bool hslab_cell_is(struct hslab_text_cell cell, unsigned kinds)
{
    return hslab_kind_in(hslab_cell_kind(cell.text, cell.length), kinds);
}

/* Whether the float64 that is nearest to a cell of an integer would give all its digits back. */
bool hslab_double_keeps_digits(struct hslab_text_cell cell);
