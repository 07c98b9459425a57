/* The header of astropy's ECSV: comments that declare the columns in YAML. */
#pragma once

#include "format/lines/layout.h"
#include "table/table.h"

struct hslab_ecsv {
    char separator;
    struct hslab_column *columns; /* with their names, types, shapes and units */
    size_t count;
};

bool hslab_file_is_ecsv(const struct hslab_file *file);

/* Read the header into the table's pool, and make the numbers in its "meta" constants. */
HSLAB_NODISCARD enum hslab_status hslab_ecsv_read(struct hslab_ecsv *ecsv,
                                                  struct hslab_table *table,
                                                  const struct hslab_file *file,
                                                  struct hslab_error *err);
