/* The header of a classic NetCDF file, of version 1, 2 or 5. All its numbers are big-endian. */
#pragma once

#include "io/dataset.h"

struct hslab_classic_dimension {
    const char *name;
    size_t length;
    bool is_record; /* its length is the number of records */
};

struct hslab_classic_variable {
    const char *name;
    struct hslab_type type; /* characters are text of one byte */
    size_t rank, dimensions[HSLAB_MAX_RANK];
    struct hslab_attributes attributes;

    size_t begin;   /* where its values start in the file */
    size_t bytes;   /* of its values; for a record variable, of those in one record */
    bool is_record; /* its first dimension counts the records */
};

struct hslab_classic_header {
    struct hslab_classic_dimension *dimensions;
    size_t dimension_count;
    struct hslab_classic_variable *variables; /* but for any with too many dimensions */
    size_t variable_count;
    struct hslab_attributes attributes;
    size_t record_bytes; /* from one record to the next */
};

bool hslab_is_classic_netcdf(const struct hslab_file *file);

/*
 * Parse the header, and check that the file has all the values that it promises. If only is not
 * NULL, the variable of that name is the only thing to get its attributes.
 */
HSLAB_NODISCARD enum hslab_status hslab_classic_header_read(struct hslab_pool *pool,
                                                            struct hslab_classic_header *header,
                                                            const struct hslab_file *file,
                                                            const char *only,
                                                            struct hslab_error *err);
