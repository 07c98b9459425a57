/* What every FLASH file says of its run: lists of parameters and of names. */
#pragma once

#include "format/format.h"

#define HSLAB_FLASH_FIELD_NAMES "/unknown names"
#define HSLAB_FLASH_LEVELS "/refine level"
#define HSLAB_FLASH_PARTICLES "/tracer particles"

struct hslab_flash_run {
    size_t dimensions;
    enum hslab_geometry geometry;
    double left[3], right[3]; /* as the parameters have them, or NaN; angles may be in degrees */
    bool periodic[3];
};

/* Whether a file has an object, and is not of FLASH 2, which format/foreign.c refuses. */
bool hslab_flash_has(const struct hslab_evidence *evidence, const char *path);

/* Whether it is a plotfile or a checkpoint. A particle file may name fields too, but has no blocks.
 */
bool hslab_flash_has_mesh(const struct hslab_evidence *evidence);

/* Read the parameters, and add those that are numbers to facts. Refuses a piece of an output. */
HSLAB_NODISCARD enum hslab_status hslab_flash_read_run(struct hslab_pool *pool,
                                                       struct hslab_flash_run *run,
                                                       struct hslab_facts *facts,
                                                       struct hslab_file *file,
                                                       struct hslab_error *err);

/* A parameter that is a number, or NaN. */
double hslab_flash_number(const struct hslab_facts *facts, const char *name);

/* Append the strings of a dataset, without the blanks that pad them. */
HSLAB_NODISCARD enum hslab_status hslab_flash_read_names(struct hslab_pool *pool,
                                                         struct hslab_names *names,
                                                         struct hslab_file *file, const char *path,
                                                         struct hslab_error *err);
