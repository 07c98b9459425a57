#include "format/export/npy_header.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/utf8.h"

#define MAGIC "\223NUMPY"
#define ALIGNMENT 64 /* of the values */

size_t hslab_npy_value_size(const struct hslab_column *column)
{
    const bool is_half = hslab_logical_type(column->type, &column->meaning) == HSLAB_HALF;
    return is_half ? sizeof(uint16_t) : column->type.size;
}

static void put_type(FILE *out, const struct hslab_column *column)
{
    static const char letters[] = {
        [HSLAB_INT] = 'i', [HSLAB_UINT] = 'u', [HSLAB_FLOAT] = 'f', [HSLAB_STRING] = 'S'};
    const size_t size = hslab_npy_value_size(column);
    const bool has_order = size > 1 && column->type.kind != HSLAB_STRING;
    const bool is_bool = hslab_logical_type(column->type, &column->meaning) == HSLAB_BOOL;
    fprintf(out, "'%c%c%zu'", has_order ? '<' : '|', is_bool ? 'b' : letters[column->type.kind],
            size);
}

static void put_tuple(FILE *out, const size_t *numbers, size_t count)
{
    fputc('(', out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, i == 0 ? "%zu" : ", %zu", numbers[i]);
    fputs(count == 1 ? ",)" : ")", out);
}

/* As a string of Python's. */
static void put_name(FILE *out, const char *name)
{
    const bool is_utf8 = hslab_is_utf8(name, strlen(name));
    fputc('\'', out);
    for (const char *at = name; *at; at++) {
        const unsigned char byte = (unsigned char)*at;
        if (byte < ' ' || byte == '\'' || byte == '\\' || (byte >= 0x80 && !is_utf8))
            fprintf(out, "\\x%02x", byte);
        else
            fputc(byte, out);
    }
    fputc('\'', out);
}

static void put_record_type(FILE *out, const struct hslab_column *columns, size_t count)
{
    fputc('[', out);
    for (size_t c = 0; c < count; c++) {
        fputs(c == 0 ? "(" : ", (", out);
        put_name(out, columns[c].name);
        fputs(", ", out);
        put_type(out, &columns[c]);
        if (columns[c].rank > 1) {
            fputs(", ", out);
            put_tuple(out, columns[c].shape + 1, columns[c].rank - 1);
        }
        fputc(')', out);
    }
    fputc(']', out);
}

/* The oldest version that can hold a dictionary: 2 allows a long one, and 3 allows UTF-8. */
static char choose_version(const char *dictionary, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)dictionary[i] >= 0x80)
            return 3;
    return length + ALIGNMENT > UINT16_MAX ? 2 : 1;
}

/* Put the magic, version and length before the dictionary, and spaces and a line end after it. */
static enum hslab_status frame(struct hslab_pool *pool, struct hslab_span *header,
                               const char *dictionary, size_t length, struct hslab_error *err)
{
    const char version[] = {choose_version(dictionary, length), 0};
    const size_t length_bytes = version[0] == 1 ? 2 : 4;
    const size_t start = strlen(MAGIC) + sizeof version + length_bytes;
    const size_t bytes = hslab_round_up(start + length + 1, ALIGNMENT);
    const size_t padded_length = bytes - start;
    char *text;
    if (HSLAB_NEW(pool, text, bytes, err))
        return HSLAB_FAILED;

    memset(text, ' ', bytes - 1);
    char *out = mempcpy(text, MAGIC, strlen(MAGIC));
    out = mempcpy(out, version, sizeof version);
    out = mempcpy(out, &padded_length, length_bytes);
    memcpy(out, dictionary, length);
    text[bytes - 1] = '\n';
    *header = (struct hslab_span){.data = text, .bytes = bytes};
    return HSLAB_OK;
}

enum hslab_status hslab_npy_header(struct hslab_pool *pool, struct hslab_span *header,
                                   const struct hslab_column *columns, size_t count, bool records,
                                   const size_t *shape, size_t rank, struct hslab_error *err)
{
    char *dictionary = NULL;
    size_t length;
    FILE *out = open_memstream(&dictionary, &length);
    if (!out)
        return hslab_fail(err, "out of memory");
    fputs("{'descr': ", out);
    if (records)
        put_record_type(out, columns, count);
    else
        put_type(out, &columns[0]);
    fputs(", 'fortran_order': False, 'shape': ", out);
    put_tuple(out, shape, rank);
    fputs(", }", out);

    const bool write_failed = ferror(out);
    const bool close_failed = fclose(out) != 0;
    if (hslab_defer(pool, free, dictionary, err))
        return HSLAB_FAILED;
    if (write_failed || close_failed || !dictionary)
        return hslab_fail(err, "out of memory");
    return frame(pool, header, dictionary, length, err);
}
