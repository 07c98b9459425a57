/* Writing a result in the format that the name after -o asks for, or refusing that name. */
#pragma once

#include "pipe/result.h"

/* Fail unless some sort of data can be written under the name, which may be NULL. */
HSLAB_NODISCARD enum hslab_status hslab_check_data_name(const char *name, struct hslab_error *err);

/* Fail unless a result of this sort can be written under the name, which may be NULL. */
HSLAB_NODISCARD enum hslab_status hslab_check_result_name(const char *name,
                                                          enum hslab_content content,
                                                          struct hslab_error *err);

/* Write data as the whole of an output, in its format, without committing it. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_export(struct hslab_output *out, struct hslab_result result,
                                               struct hslab_error *err);
