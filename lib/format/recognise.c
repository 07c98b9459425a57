#include "format/recognise.h"

#include "pipe/file_type.h"

#define HSLAB_FORMAT_ENTRY(name) extern const struct hslab_format name;
#include "format/list.h"
#undef HSLAB_FORMAT_ENTRY

#define HSLAB_FORMAT_ENTRY(name) &(name),
const struct hslab_format *const hslab_formats[] = {
#include "format/list.h"
    NULL,
};
#undef HSLAB_FORMAT_ENTRY

/* Files that people take for tables, and that hslab does not read. */
static const struct {
    const char *magic, *description;
} foreign_files[] = {
    {"\xff\xfe", "is UTF-16; save it as UTF-8"},
    {"\xfe\xff", "is UTF-16; save it as UTF-8"},
    {"\x1f\x8b", "is compressed with gzip; unpack it, or pipe text from zcat to the operand -"},
    {"BZh", "is compressed with bzip2; unpack it, or pipe text from bzcat to the operand -"},
    {"\3757zXZ", "is compressed with xz; unpack it, or pipe text from xzcat to the operand -"},
    {"\x28\xb5\x2f\xfd",
     "is compressed with zstd; unpack it, or pipe text from zstdcat to the operand -"},
    {"PK\3\4",
     "is a zip archive, such as an Excel workbook or an .npz; save it as CSV, or unpack it"},
    {"\xd0\xcf\x11\xe0", "is an Excel workbook, or another Office file; save it as CSV"},
    {"PAR1", "is Parquet, which hslab does not read; convert it to HDF5 or CSV"},
    {"ARROW1", "is Arrow or Feather, which hslab does not read; convert it to HDF5 or CSV"},
};

/* What is wrong with a file that no format reads, or NULL if that is not known. */
static const char *describe_foreign_file(const struct hslab_file *file)
{
    for (size_t i = 0; i < HSLAB_LENGTH(foreign_files); i++)
        if (hslab_file_starts_with(file, foreign_files[i].magic))
            return foreign_files[i].description;
    const enum hslab_file_type type = hslab_file_type_of(file->name);
    if (type == HSLAB_TO_CSV || type == HSLAB_TO_TSV)
        return "has NULs or control characters; save it as plain UTF-8 text";
    return NULL;
}

static enum hslab_status refuse_unknown_file(const struct hslab_evidence *evidence,
                                             struct hslab_error *err)
{
    struct hslab_file *file = evidence->file;
    if (evidence->path)
        return hslab_fail_no_object(file, evidence->path, err);
    if (file->size == 0)
        return hslab_fail(err, "%s: is empty", file->name);
    const char *description = describe_foreign_file(file);
    if (description)
        return hslab_fail(err, "%s: %s", file->name, description);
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
    if (!*found) {
        const enum hslab_status status = refuse_unknown_file(evidence, err);
        HSLAB_ASSUME(status != HSLAB_OK);
        return status;
    }
    if (rival)
        return hslab_fail(err, "%s: could be read as %s or as %s, and hslab cannot tell which",
                          evidence->file->name, (*found)->name, rival->name);
    return HSLAB_OK;
}

enum hslab_status hslab_recognise_source(struct hslab_pool *pool, const struct hslab_format **found,
                                         struct hslab_names *history,
                                         const struct hslab_manifest *manifest, size_t source,
                                         unsigned kinds, struct hslab_error *err)
{
    struct hslab_file *file = manifest->sources[source].file;
    const char *path = manifest->sources[source].path;
    struct hslab_manifest embedded;
    if (hslab_file_map(file, err) || hslab_manifest_embedded(pool, &embedded, file, err))
        return HSLAB_FAILED;
    *history = embedded.history;

    struct hslab_evidence evidence = {
        .file = file,
        .view = &manifest->view,
        .path = path,
        .written = embedded.format ? embedded.format : "",
        .id = H5I_INVALID_HID,
        .object = H5I_BADID,
        .kinds = kinds,
    };
    if (hslab_file_is_hdf5(file)) {
        if (hslab_file_hdf5(file, &evidence.id, err))
            return HSLAB_FAILED;
        evidence.object = hslab_h5_object_type(evidence.id, path ? path : "/");
    }
    return hslab_recognise(found, hslab_formats, &evidence, err);
}

/* Formats with no opener have none to differ in: the tools that read them take any of one kind. */
static bool can_be_read_together(const struct hslab_format *a, const struct hslab_format *b)
{
    if (a->open_part && b->open_part)
        return true;
    if (a->kind != b->kind || a->open_part != b->open_part || a->open_shared != b->open_shared)
        return false;
    return a->open_table == b->open_table && a->open_mesh == b->open_mesh;
}

enum hslab_status hslab_recognise_further(const struct hslab_format **found,
                                          const struct hslab_manifest *manifest, size_t source,
                                          const struct hslab_format *format, unsigned kinds,
                                          struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    *found = format;
    if (manifest->source_count == 1)
        return HSLAB_OK;
    struct hslab_names history;
    if (hslab_recognise_source(&local, found, &history, manifest, source, kinds, err))
        return HSLAB_FAILED;
    if (can_be_read_together(*found, format))
        return HSLAB_OK;

    /* A file with no rows may not show what it would hold, so the reader is left to judge it. */
    if (!(kinds & HSLAB_READS((*found)->kind))) {
        *found = format;
        return HSLAB_OK;
    }
    return hslab_fail(err, "%s: cannot be read together with %s, whose format is %s, not %s",
                      manifest->sources[source].name, manifest->sources[0].name, format->name,
                      (*found)->name);
}

void hslab_pack_format(struct hslab_packer *packer, const struct hslab_format *format)
{
    size_t place = 0;
    while (hslab_formats[place] != format)
        place++;
    HSLAB_PACK(packer, place);
}

const struct hslab_format *hslab_unpack_format(struct hslab_unpacker *unpacker)
{
    size_t place;
    HSLAB_UNPACK(unpacker, place);
    return hslab_formats[place];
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
