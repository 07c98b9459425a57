#include "cli/print/cells.h"

#include <string.h>

void hslab_put_json_string(FILE *out, const char *text, size_t length)
{
    fputc('"', out);
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)text[i];
        if (byte < ' ')
            fprintf(out, "\\u%04x", byte);
        else if (byte == '"' || byte == '\\')
            fprintf(out, "\\%c", byte);
        else
            fputc(byte, out);
    }
    fputc('"', out);
}

static bool needs_quotes(const char *text, size_t length, bool alone)
{
    if (length == 0)
        return alone; /* an empty line would be skipped */
    if (text[0] == '#' || text[0] == ' ' || text[length - 1] == ' ')
        return true;
    const char *special = alone ? "\t\n\r\" ,;|" : "\t\n\r\"";
    for (size_t i = 0; i < length; i++)
        if (strchr(special, text[i]))
            return true;
    return false;
}

void hslab_put_tsv_string(FILE *out, const char *text, size_t length, bool alone)
{
    if (!needs_quotes(text, length, alone)) {
        fwrite(text, 1, length, out);
        return;
    }
    fputc('"', out);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            fputc('"', out);
        fputc(text[i], out);
    }
    fputc('"', out);
}

void hslab_put_number(FILE *out, const char *text, bool json)
{
    const bool is_nan_or_inf = json && strchr(text, 'n');
    fputs_unlocked(is_nan_or_inf ? "null" : text, out);
}

void hslab_put_json_key(FILE *out, const char *name, bool first)
{
    fputc(first ? '{' : ',', out);
    hslab_put_json_string(out, name, strlen(name));
    fputc(':', out);
}
