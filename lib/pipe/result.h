/*
 * What a tool hands to the shared main: data in memory, and the writer for that kind of data. Each
 * writer has a function that makes one, such as hslab_table_result(). The writer is named here, and
 * not looked up by kind, so that a tool links only the writers and libraries that it uses.
 */
#pragma once

#include "par/collective.h"
#include "pipe/output.h"

/* What a result is. That decides in which formats it can be written; see cli/export.h. */
enum hslab_content {
    HSLAB_RESULT_OTHER,  /* such as events, which are always HDF5 */
    HSLAB_RESULT_REPORT, /* lines of text, with tabs between their fields */
    HSLAB_RESULT_MANIFEST,
    HSLAB_RESULT_TABLE, /* data is a struct hslab_table */
    HSLAB_RESULT_MESH,  /* data is a struct hslab_mesh */
    HSLAB_RESULT_ARRAY, /* data is a struct hslab_array */
    HSLAB_RESULT_POWER,
    HSLAB_RESULT_SPECTRA, /* for these last two, write() heeds the name of a FITS file itself */
    HSLAB_RESULT_SKY
};

struct hslab_result {
    /* Write data as the whole of an output, without committing it. Collective. */
    enum hslab_status (*write)(struct hslab_output *out, void *data, struct hslab_error *err);
    void *data;
    enum hslab_content content;
};

/* A file whose content is the bytes that rank 0 holds, such as a picture. */
struct hslab_result hslab_bytes_result(struct hslab_span *bytes);
