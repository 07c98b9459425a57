/* Opening any input: recognising its format, and handing it to that format's reader. */
#pragma once

#include "events/events.h"
#include "mesh/mesh.h"
#include "table/table.h"

/* Sets of kinds. Meshes and spectra can be read as rows too. */
#define HSLAB_READS(kind) (1U << (kind))
#define HSLAB_READS_ROWS \
    (HSLAB_READS(HSLAB_MESH) | HSLAB_READS(HSLAB_TABLE) | HSLAB_READS(HSLAB_SPECTRA))
#define HSLAB_READS_ANY (HSLAB_READS(HSLAB_KINDS) - 1)

/*
 * Sky inputs and whole sets of events are only recognised here. The tools that read them do so with
 * options of their own, and only they load CFITSIO.
 */
struct hslab_input {
    struct hslab_manifest manifest; /* with its sources open */
    struct hslab_mesh *mesh;
    struct hslab_table *table; /* for any kind that can be read as rows */
};

/*
 * Describe operands, each FILE or FILE:/PATH, as a manifest. An operand may be a saved manifest,
 * unless raw says that the files are raw data.
 */
HSLAB_NODISCARD enum hslab_status hslab_input_name(struct hslab_pool *pool,
                                                   struct hslab_manifest *manifest,
                                                   struct hslab_names operands, bool raw,
                                                   struct hslab_error *err);

/* Open input->manifest, which must turn out to be of one of the kinds, and complete it. */
HSLAB_NODISCARD enum hslab_status hslab_input_open(struct hslab_pool *pool,
                                                   struct hslab_input *input, unsigned kinds,
                                                   struct hslab_error *err);
