/* A quicker hslab_cell_kind() for the inner loop of a survey, where most cells are plain numbers.
 */
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "format/lines/kinds.h"

#define HSLAB_KIND_BYTES 32  /* that are examined at once */
#define HSLAB_SAFE_DIGITS 15 /* that float64 always keeps */

/* A mask with bit i set if text[i] is not a digit, for HSLAB_KIND_BYTES bytes. */
static inline uint32_t hslab_find_non_digits(const char *text)
{
    uint32_t digits = 0;
#ifdef __SSE2__
#pragma GCC unroll 2
    for (size_t i = 0; i < HSLAB_KIND_BYTES; i += sizeof(__m128i)) {
        const __m128i bytes = _mm_loadu_si128((const __m128i *)(text + i));
        const __m128i from_zero = _mm_cmpgt_epi8(bytes, _mm_set1_epi8('0' - 1));
        const __m128i beyond_nine = _mm_cmpgt_epi8(bytes, _mm_set1_epi8('9'));
        digits |= (uint32_t)_mm_movemask_epi8(_mm_andnot_si128(beyond_nine, from_zero)) << i;
    }
#else
    for (size_t i = 0; i < HSLAB_KIND_BYTES; i++)
        digits |= (uint32_t)(text[i] >= '0' && text[i] <= '9') << i;
#endif
    return ~digits;
}

/* The kind of a cell that is count digits, after any sign. */
static inline enum hslab_cell_kind hslab_integer_kind(bool negative, const char *digits,
                                                      size_t count)
{
    if (count > 1 && digits[0] == '0')
        return HSLAB_CELL_PADDED;
    if (count > HSLAB_SAFE_DIGITS)
        return HSLAB_CELL_LONG_INTEGER;
    if (negative && digits[0] == '0')
        return HSLAB_CELL_REAL; /* no integer is -0 */
    return negative ? HSLAB_CELL_NEGATIVE : HSLAB_CELL_INTEGER;
}

/* The same as hslab_cell_kind(), for a cell beyond which the bytes up to end can be read. */
static inline enum hslab_cell_kind hslab_cell_kind_before(struct hslab_text_cell cell,
                                                          const char *end)
{
    if (cell.length < 1 || cell.length >= HSLAB_KIND_BYTES || end - cell.text <= HSLAB_KIND_BYTES)
        return hslab_cell_kind(cell.text, cell.length);

    const bool negative = cell.text[0] == '-';
    const char *digits = cell.text + negative;
    const size_t length = cell.length - negative;
    const uint32_t others = hslab_find_non_digits(digits) & ((1U << length) - 1);
    if (others == 0 && length > 0)
        return hslab_integer_kind(negative, digits, length);

    /* One point after some digits. With three digits after it, it might separate thousands. */
    const bool one_other = others > 1 && (others & (others - 1)) == 0;
    if (one_other) {
        const size_t point = (size_t)__builtin_ctz(others);
        if (digits[point] == '.' && length - point != strlen(".000"))
            return HSLAB_CELL_POINT;
    }
    return hslab_cell_kind(cell.text, cell.length);
}
