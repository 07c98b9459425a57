/* The table of formats, and finding which of them a file is in. */
#pragma once

#include "format/format.h"

/* Every format in format/list.h, and then NULL. */
extern const struct hslab_format *const hslab_formats[];

/*
 * Ask each of formats, a list that ends with NULL, and give the one that is surest of the file.
 * Fails if none knows the file, or if two are equally sure.
 */
HSLAB_NODISCARD enum hslab_status hslab_recognise(const struct hslab_format **found,
                                                  const struct hslab_format *const *formats,
                                                  const struct hslab_evidence *evidence,
                                                  struct hslab_error *err);

/*
 * Find the format of a manifest's source, for a tool that reads some kinds of data. *history is the
 * history that the file carries.
 */
HSLAB_NODISCARD enum hslab_status hslab_recognise_source(
    struct hslab_pool *pool, const struct hslab_format **found, struct hslab_names *history,
    const struct hslab_manifest *manifest, size_t source, unsigned kinds, struct hslab_error *err);

/*
 * Find the format to read one of the sources in, once format has been chosen for the input as a
 * whole. Tables that are opened part by part can be in different formats; other inputs cannot.
 */
HSLAB_NODISCARD enum hslab_status hslab_recognise_further(const struct hslab_format **found,
                                                          const struct hslab_manifest *manifest,
                                                          size_t source,
                                                          const struct hslab_format *format,
                                                          unsigned kinds, struct hslab_error *err);

/* Tell other ranks of a format; see par/pack.h. */
void hslab_pack_format(struct hslab_packer *packer, const struct hslab_format *format);
const struct hslab_format *hslab_unpack_format(struct hslab_unpacker *unpacker);

/* A format's option of this name, or NULL if it has none. */
const struct hslab_format_option *hslab_option_of_format(const struct hslab_format *format,
                                                         const char *name);

/* The option of this name in whichever format has it, or NULL. */
const struct hslab_format_option *hslab_option_of_any_format(const char *name);
