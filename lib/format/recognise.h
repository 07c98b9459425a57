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

/* A format's option of this name, or NULL if it has none. */
const struct hslab_format_option *hslab_option_of_format(const struct hslab_format *format,
                                                         const char *name);

/* The option of this name in whichever format has it, or NULL. */
const struct hslab_format_option *hslab_option_of_any_format(const char *name);
