#include "format/recognise.h"

#define HSLAB_FORMAT_ENTRY(name) extern const struct hslab_format name;
#include "format/list.h"
#undef HSLAB_FORMAT_ENTRY

#define HSLAB_FORMAT_ENTRY(name) &(name),
const struct hslab_format *const hslab_formats[] = {
#include "format/list.h"
    NULL,
};
#undef HSLAB_FORMAT_ENTRY

static enum hslab_status refuse_unknown_file(const struct hslab_evidence *evidence,
                                             struct hslab_error *err)
{
    struct hslab_file *file = evidence->file;
    if (evidence->path)
        return hslab_fail_no_object(file, evidence->path, err);
    if (file->size == 0)
        return hslab_fail(err, "%s: is empty", file->name);
    if (hslab_file_starts_with(file, "\xff\xfe") || hslab_file_starts_with(file, "\xfe\xff"))
        return hslab_fail(err, "%s: is UTF-16; save it as UTF-8", file->name);
    return hslab_fail(err, "%s: not a format that hslab knows; raw binary needs --dtype",
                      file->name);
}

enum hslab_status hslab_recognise(const struct hslab_format **found,
                                  const struct hslab_format *const *formats,
                                  const struct hslab_evidence *evidence, struct hslab_error *err)
{
    enum hslab_match best = HSLAB_NO_MATCH;
    const struct hslab_format *rival = NULL; /* another format that is as sure as *found */
    *found = NULL;
    for (size_t f = 0; formats[f]; f++) {
        const enum hslab_match match = formats[f]->recognise(evidence);
        if (match > best) {
            best = match;
            *found = formats[f];
            rival = NULL;
        } else if (match == best) {
            rival = formats[f];
        }
    }
    if (!*found)
        return refuse_unknown_file(evidence, err);
    if (rival)
        return hslab_fail(err, "%s: could be read as %s or as %s, and hslab cannot tell which",
                          evidence->file->name, (*found)->name, rival->name);
    return HSLAB_OK;
}

const struct hslab_format_option *hslab_option_of_format(const struct hslab_format *format,
                                                         const char *name)
{
    if (!format->options)
        return NULL;
    for (size_t i = 0; format->options[i]; i++)
        if (strcmp(format->options[i]->name, name) == 0)
            return format->options[i];
    return NULL;
}

const struct hslab_format_option *hslab_option_of_any_format(const char *name)
{
    for (size_t f = 0; hslab_formats[f]; f++) {
        const struct hslab_format_option *option = hslab_option_of_format(hslab_formats[f], name);
        if (option)
            return option;
    }
    return NULL;
}
