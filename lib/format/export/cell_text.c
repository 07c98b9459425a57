#include "format/export/cell_text.h"

#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/utf8.h"
#include "format/lines/kinds.h"

#define ESCAPE_LENGTH 6 /* as in \u001f */

size_t hslab_string_room(size_t length, enum hslab_text_style style)
{
    const size_t growth = style == HSLAB_STYLE_JSON ? ESCAPE_LENGTH : 2;
    return growth * length + sizeof "null";
}

/* JSON has to be UTF-8, so any other byte is taken as Latin-1. */
static char *put_json_string(char *out, const char *text, size_t length)
{
    *out++ = '"';
    for (size_t i = 0; i < length;) {
        const unsigned char byte = (unsigned char)text[i];
        const size_t bytes = byte < ' ' ? 0 : hslab_utf8_length(text + i, length - i);
        if (bytes == 0) {
            out += snprintf(out, ESCAPE_LENGTH + 1, "\\u%04x", byte);
            i++;
            continue;
        }
        if (byte == '"' || byte == '\\')
            *out++ = '\\';
        out = mempcpy(out, text + i, bytes);
        i += bytes;
    }
    *out++ = '"';
    return out;
}

/* Whether text would be read as a number, a bool or a missing value that is written otherwise. */
static bool would_be_respelled(struct hslab_text_cell cell)
{
    const enum hslab_cell_kind kind = hslab_cell_kind(cell.text, cell.length);
    if (!hslab_kind_in(kind, HSLAB_INTEGER_CELLS))
        return !hslab_kind_in(kind, HSLAB_WORD_CELLS);
    if (cell.text[0] == '+')
        return true;
    bool negative;
    uint64_t magnitude;
    if (hslab_parse_integer(cell.text, cell.length, &negative, &magnitude))
        return false;
    return hslab_double_keeps_digits(cell);
}

static bool needs_quotes(const char *text, size_t length, struct hslab_cell_style style)
{
    const struct hslab_text_cell cell = {.text = text, .length = length};
    if (length == 0)
        return style.alone; /* an empty line would be skipped */
    if (text[0] == '#' || text[0] == ' ' || text[length - 1] == ' ')
        return true;

    const char *special = "\t\n\r\"";
    if (style.alone)
        special = "\t\n\r\",;| ";
    else if (style.style == HSLAB_STYLE_CSV)
        special = "\t\n\r\",;|";
    for (const char *character = special; *character; character++)
        if (memchr(text, *character, length))
            return true;
    return style.is_name ? !hslab_cell_is(cell, HSLAB_WORD_CELLS) : would_be_respelled(cell);
}

char *hslab_put_string(char *out, const char *text, size_t length, struct hslab_cell_style style)
{
    if (style.style == HSLAB_STYLE_JSON)
        return put_json_string(out, text, length);
    if (!needs_quotes(text, length, style))
        return mempcpy(out, text, length);

    *out++ = '"';
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            *out++ = '"';
        *out++ = text[i];
    }
    *out++ = '"';
    return out;
}

size_t hslab_value_room(struct hslab_type type, const struct hslab_meaning *meaning,
                        enum hslab_text_style style)
{
    if (type.kind == HSLAB_STRING)
        return hslab_string_room(type.size, style);
    size_t room = HSLAB_NUMBER_TEXT;
    if (hslab_logical_type(type, meaning) != HSLAB_ENUM)
        return room;
    for (size_t i = 0; i < meaning->enumeration->count; i++)
        room = hslab_max(room, hslab_string_room(strlen(meaning->enumeration->names[i]), style));
    return room;
}

static char *put_word(char *out, const char *word)
{
    return mempcpy(out, word, strlen(word));
}

/* JSON has no infinity, but its readers take a number that is too large for one. */
static char *put_real(char *out, struct hslab_type type, const struct hslab_meaning *meaning,
                      const void *value, bool json)
{
    const bool single = type.size == sizeof(float);
    const double real = single ? *(const float *)value : *(const double *)value;
    if (json && isnan(real))
        return put_word(out, "null");
    if (json && isinf(real))
        return put_word(out, real > 0 ? "1e999" : "-1e999");
    if (single && meaning->logical == HSLAB_HALF)
        return out + hslab_print_half(out, (float)real);
    return out + hslab_print_number(out, type, value);
}

static char *put_integer(char *out, struct hslab_type type, const struct hslab_meaning *meaning,
                         const void *value, struct hslab_cell_style style)
{
    if (meaning->logical == HSLAB_PLAIN)
        return out + hslab_print_number(out, type, value);

    const enum hslab_logical logical = hslab_logical_type(type, meaning);
    const int64_t integer = (int64_t)hslab_load_integer(type, value);
    if (logical == HSLAB_BOOL)
        return put_word(out, integer != 0 ? "true" : "false");
    for (size_t i = 0; logical == HSLAB_ENUM && i < meaning->enumeration->count; i++) {
        const char *name = meaning->enumeration->names[i];
        if (meaning->enumeration->values[i] == integer)
            return hslab_put_string(out, name, strlen(name), style);
    }
    return out + hslab_print_number(out, type, value); /* a value that has no name */
}

char *hslab_put_value(char *out, struct hslab_type type, const struct hslab_meaning *meaning,
                      const void *value, struct hslab_cell_style style)
{
    const bool json = style.style == HSLAB_STYLE_JSON;
    if (meaning->has_missing && hslab_is_missing(meaning, type, value)) {
        if (json)
            return put_word(out, "null");
        if (!style.in_file && type.kind != HSLAB_STRING)
            return put_word(out, "nan");
        return hslab_put_string(out, "", 0, style);
    }
    if (type.kind == HSLAB_FLOAT)
        return put_real(out, type, meaning, value, json);
    if (type.kind != HSLAB_STRING)
        return put_integer(out, type, meaning, value, style);
    return hslab_put_string(out, value, strnlen(value, type.size), style);
}
