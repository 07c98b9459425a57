/*
 * Most lines have no quotes. Such a line is cut up 64 bytes at a time, by masks that have a bit for
 * each byte of interest. Any other line, and the end of the text, is read a byte at a time.
 */
#include "format/lines/scan.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define MASK_BYTES 64
#define FETCHED_AHEAD 2048 /* bytes, since the processor itself stops at the end of each page */

static bool is_line_end(char character)
{
    return character == '\n' || character == '\r';
}

/* A spreadsheet's errors start with # too, and a row that starts with one is still a row. */
static bool starts_comment(const struct hslab_scanner *scanner, const char *at)
{
    static const char *const errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!"};
    if (*at != scanner->comment || *at == '\0')
        return false;
    for (size_t i = 0; i < HSLAB_LENGTH(errors); i++) {
        const size_t length = strlen(errors[i]);
        if (length <= (size_t)(scanner->end - at) && memcmp(at, errors[i], length) == 0)
            return false;
    }
    return true;
}

/* Move the scanner past the line end at a place, or to the end of the text if that is the place. */
static inline void finish_line(struct hslab_scanner *scanner, const char *at)
{
    if (scanner->end - at >= 2 && at[0] == '\r' && at[1] == '\n')
        at++;
    scanner->at = at < scanner->end ? at + 1 : at;
    scanner->line++;
}

static const char *find_line_end(const struct hslab_scanner *scanner, const char *at)
{
    while (at < scanner->end && !is_line_end(*at))
        at++;
    return at;
}

const char *hslab_skip_line(struct hslab_scanner *scanner)
{
    const char *end = find_line_end(scanner, scanner->at);
    finish_line(scanner, end);
    return end;
}

/* Pass over spaces, and over tabs unless they separate cells. */
static inline const char *skip_blanks(const struct hslab_scanner *scanner, const char *at)
{
    while (at < scanner->end && (*at == ' ' || (*at == '\t' && scanner->separator != '\t')))
        at++;
    return at;
}

static inline void add_cell(struct hslab_record *record, const char *begin, const char *end)
{
    if (record->count < record->room) {
        record->places[record->count].begin = (uint32_t)(begin - record->base);
        record->places[record->count].end = (uint32_t)(end - record->base);
    } else {
        for (const char *at = begin; at < end && !record->surplus; at++)
            record->surplus = !hslab_is_blank(*at) && *at != '"';
    }
    record->count++;
}

/* A mask with bit i set if block[i] is one of some wanted bytes. */
static inline uint64_t find_bytes(const char *block, const char *wanted, size_t count)
{
    uint64_t mask = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
    for (size_t i = 0; i < MASK_BYTES; i += sizeof(__m128i)) {
        const __m128i bytes = _mm_loadu_si128((const __m128i *)(block + i));
        __m128i equal = _mm_setzero_si128();
#pragma GCC unroll 4
        for (size_t w = 0; w < count; w++)
            equal = _mm_or_si128(equal, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted[w])));
        mask |= (uint64_t)(unsigned)_mm_movemask_epi8(equal) << i;
    }
#else
    for (size_t i = 0; i < MASK_BYTES; i++)
        mask |= (uint64_t)(memchr(wanted, block[i], count) != NULL) << i;
#endif
    return mask;
}

/* The bits below the lowest that is set, or all bits if none is. */
static inline uint64_t bits_before_first(uint64_t mask)
{
    return ~mask & (mask - 1);
}

/*
 * Each of the next two functions cuts up the line that starts at a place, and returns its end. They
 * give up, and return NULL, at a quote or near the end of the text.
 */

static inline const char *split_at_separators(const struct hslab_scanner *scanner, const char *at,
                                              struct hslab_record *record)
{
    const char separator_byte = scanner->separator;
    const char *cell = at;
    for (const char *block = at; scanner->end - block >= MASK_BYTES; block += MASK_BYTES) {
        const uint64_t stops = find_bytes(block, "\n\r\"", 3);
        uint64_t separators = find_bytes(block, &separator_byte, 1) & bits_before_first(stops);
        for (; separators != 0; separators &= separators - 1) {
            const char *separator = block + __builtin_ctzll(separators);
            add_cell(record, cell, separator);
            cell = separator + 1;
        }
        if (stops == 0)
            continue;

        const char *stop = block + __builtin_ctzll(stops);
        add_cell(record, cell, stop);
        return is_line_end(*stop) ? stop : NULL;
    }
    return NULL;
}

/* This one also gives up at what may be a comment. The line does not start with a blank. */
static inline const char *split_at_blanks(const struct hslab_scanner *scanner, const char *at,
                                          struct hslab_record *record)
{
    const char stop_bytes[] = {'\n', '\r', '"', scanner->comment};
    const char *cell = at; /* the start of the current cell, or NULL between cells */
    for (const char *block = at; scanner->end - block >= MASK_BYTES; block += MASK_BYTES) {
        const uint64_t stops = find_bytes(block, stop_bytes, sizeof stop_bytes);
        const uint64_t blanks = find_bytes(block, " \t", 2);
        const uint64_t after_blanks = blanks << 1 | (cell ? 0 : 1);
        uint64_t edges = (blanks ^ after_blanks) & bits_before_first(stops);
        for (; edges != 0; edges &= edges - 1) {
            const char *edge = block + __builtin_ctzll(edges);
            if (cell)
                add_cell(record, cell, edge);
            cell = cell ? NULL : edge;
        }
        if (stops == 0)
            continue;

        const char *stop = block + __builtin_ctzll(stops);
        if (cell)
            add_cell(record, cell, stop);
        return is_line_end(*stop) ? stop : NULL;
    }
    return NULL;
}

/* Find the end of a cell that starts with a quote, counting its lines. NULL if it has none. */
static const char *pass_quoted(struct hslab_scanner *scanner, const char *opening)
{
    size_t lines = 0;
    for (const char *at = opening + 1; at < scanner->end; at++) {
        if (*at == '\r' || (*at == '\n' && at[-1] != '\r'))
            lines++;
        if (*at != '"')
            continue;
        at++;
        if (at < scanner->end && *at == '"')
            continue; /* a doubled quote stands for one */
        scanner->line += lines;
        return at;
    }
    return NULL;
}

static bool ends_cell(const struct hslab_scanner *scanner, const char *at)
{
    if (at == scanner->end || is_line_end(*at) || *at == scanner->separator)
        return true;
    return scanner->separator == ' ' && *at == '\t';
}

/* Cut up any line, a byte at a time. *at goes from its first cell to its end, or to a fault. */
static enum hslab_line_kind split_bytewise(struct hslab_scanner *scanner, const char **at,
                                           struct hslab_record *record)
{
    const bool by_blanks = scanner->separator == ' ';
    for (;;) {
        const char *begin = *at;
        const char *end = begin;
        if (begin < scanner->end && *begin == '"') {
            end = pass_quoted(scanner, begin);
            if (!end)
                return HSLAB_LINE_OPEN_QUOTE;
            *at = by_blanks ? end : skip_blanks(scanner, end);
            if (!ends_cell(scanner, *at))
                return HSLAB_LINE_AFTER_QUOTE;
        } else {
            while (!ends_cell(scanner, end))
                end++;
            *at = end;
        }
        add_cell(record, begin, end);

        *at = skip_blanks(scanner, *at);
        if (*at == scanner->end || is_line_end(**at))
            return HSLAB_LINE_OF_CELLS;
        if (!by_blanks)
            *at = skip_blanks(scanner, *at + 1);
        else if (!scanner->whole_line_comments && starts_comment(scanner, *at))
            return HSLAB_LINE_OF_CELLS;
    }
}

enum hslab_line_kind hslab_scan_line(struct hslab_scanner *scanner, struct hslab_record *record)
{
    if (scanner->end - scanner->at > FETCHED_AHEAD + MASK_BYTES) {
        __builtin_prefetch(scanner->at + FETCHED_AHEAD);
        __builtin_prefetch(scanner->at + FETCHED_AHEAD + MASK_BYTES);
    }
    record->count = 0;
    record->surplus = false;
    const char *start = skip_blanks(scanner, scanner->at);
    if (start == scanner->end || is_line_end(*start)) {
        finish_line(scanner, start);
        return HSLAB_LINE_BLANK;
    }
    if (starts_comment(scanner, start)) {
        hslab_skip_line(scanner);
        return HSLAB_LINE_COMMENT;
    }

    enum hslab_line_kind kind = HSLAB_LINE_OF_CELLS;
    struct hslab_record cells = *record; /* a copy, which the compiler can keep in registers */
    const char *end = scanner->separator == ' ' ? split_at_blanks(scanner, start, &cells)
                                                : split_at_separators(scanner, start, &cells);
    if (end) {
        record->count = cells.count;
        record->surplus = cells.surplus;
    } else {
        const char *at = start;
        kind = split_bytewise(scanner, &at, record);
        end = find_line_end(scanner, at);
    }
    if ((size_t)(end - scanner->at) > HSLAB_LONGEST_LINE)
        kind = HSLAB_LINE_TOO_LONG;
    finish_line(scanner, end);
    return kind;
}

void hslab_cell_copy(char *out, size_t size, struct hslab_text_cell cell)
{
    size_t length = 0;
    if (cell.quoted) {
        for (size_t i = 0; i < cell.length && length < size; i++) {
            out[length++] = cell.text[i];
            if (cell.text[i] == '"')
                i++; /* a doubled quote */
        }
    } else {
        length = hslab_min(cell.length, size);
        memcpy(out, cell.text, length);
    }
    memset(out + length, 0, size - length);
}

char *hslab_cell_string(struct hslab_pool *pool, struct hslab_text_cell cell,
                        struct hslab_error *err)
{
    char *string;
    if (HSLAB_NEW(pool, string, cell.length + 1, err))
        return NULL;
    hslab_cell_copy(string, cell.length + 1, cell);
    return string;
}
