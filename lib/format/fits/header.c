#include "format/fits/header.h"

#include <stdio.h>
#include <strings.h>

#include "base/number.h"

#define LONG_KEY_PREFIX "HIERARCH "

static struct hslab_keyword trimmed(const char *text, size_t length)
{
    struct hslab_keyword copy = {0};
    memcpy(copy.text, text, length);
    const char *start = hslab_trim(copy.text);
    memmove(copy.text, start, strlen(start) + 1);
    return copy;
}

/* The text from just after an opening quote up to the closing one. */
static struct hslab_keyword unquoted(const char *in)
{
    char text[HSLAB_FITS_CARD];
    size_t length = 0;
    for (; *in; in++) {
        if (in[0] == '\'' && in[1] != '\'')
            break; /* the closing quote */
        if (in[0] == '\'')
            in++; /* a doubled quote */
        text[length++] = *in;
    }
    return trimmed(text, length);
}

struct hslab_card hslab_fits_card(const struct hslab_fits_header *header, size_t index)
{
    char line[HSLAB_FITS_CARD + 1] = "";
    memcpy(line, header->cards + index * HSLAB_FITS_CARD, HSLAB_FITS_CARD);

    const char *key = line;
    const char *equals = line + HSLAB_FITS_KEY;
    if (hslab_starts_with(line, LONG_KEY_PREFIX)) {
        key += strlen(LONG_KEY_PREFIX);
        equals = strchr(key, '=');
    }
    const bool is_remark =
        hslab_starts_with(line, "COMMENT ") || hslab_starts_with(line, "HISTORY ");
    if (is_remark || !equals || *equals != '=')
        return (struct hslab_card){0};

    const char *value = equals + 1 + strspn(equals + 1, " ");
    const bool quoted = *value == '\'';
    return (struct hslab_card){
        .key = trimmed(key, (size_t)(equals - key)),
        .value = quoted ? unquoted(value + 1) : trimmed(value, strcspn(value, "/")),
        .quoted = quoted,
    };
}

struct hslab_keyword hslab_fits_value(const struct hslab_fits_header *header, const char *key)
{
    char padded[HSLAB_FITS_KEY + 1];
    snprintf(padded, sizeof padded, "%-8.8s", key);
    for (size_t i = 0; i < header->count; i++) {
        if (strncasecmp(header->cards + i * HSLAB_FITS_CARD, padded, HSLAB_FITS_KEY) == 0)
            return hslab_fits_card(header, i).value;
    }
    return (struct hslab_keyword){0};
}

struct hslab_keyword hslab_fits_numbered(const char *root, size_t index)
{
    struct hslab_keyword key;
    snprintf(key.text, sizeof key.text, "%s%zu", root, index + 1);
    return key;
}

struct hslab_keyword hslab_fits_numbered_value(const struct hslab_fits_header *header,
                                               const char *root, size_t index)
{
    const struct hslab_keyword key = hslab_fits_numbered(root, index);
    return hslab_fits_value(header, key.text);
}

bool hslab_fits_count_of(const struct hslab_fits_header *header, const char *key, size_t *count)
{
    const struct hslab_keyword value = hslab_fits_value(header, key);
    const size_t sign = value.text[0] == '+' ? 1 : 0;
    return hslab_parse_count(value.text + sign, count);
}

bool hslab_fits_is_structural(const char *key)
{
    /* Each may have a number after it. The last five are hslab's own. */
    static const char *const roots[] = {
        "SIMPLE",   "XTENSION", "BITPIX",  "NAXIS",   "EXTEND",  "PCOUNT",   "GCOUNT",   "GROUPS",
        "TFIELDS",  "THEAP",    "TTYPE",   "TFORM",   "TBCOL",   "TUNIT",    "TDIM",     "TDISP",
        "TNULL",    "TSCAL",    "TZERO",   "BSCALE",  "BZERO",   "BLANK",    "EXTNAME",  "EXTVER",
        "EXTLEVEL", "CHECKSUM", "DATASUM", "COMMENT", "HISTORY", "CONTINUE", "HIERARCH", "END",
        "TROLE",    "TQTY",     "TAXIS",   "TCGS",    "HSLLOW",  "HSLWRAP",
    };
    for (size_t i = 0; i < HSLAB_LENGTH(roots); i++) {
        const size_t length = strlen(roots[i]);
        if (strncasecmp(key, roots[i], length) != 0)
            continue;
        const char *rest = key + length;
        if (rest[strspn(rest, "0123456789")] == '\0')
            return true;
    }
    return false;
}
