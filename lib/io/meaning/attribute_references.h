/*
 * Attributes that refer to objects, as those of dimension scales do. A reference means nothing in
 * another file, so a list holds such an attribute as NAME@paths, with a path for each reference.
 * One that refers to regions becomes NAME@regions, with their texts, and stays so.
 */
#pragma once

#include "io/meaning/attribute_io.h"

#define HSLAB_REGIONS_SUFFIX "@regions"

/* Add to a list those attributes of an open object that hold references. */
HSLAB_NODISCARD enum hslab_status hslab_attributes_load_references(struct hslab_pool *pool,
                                                                   struct hslab_attributes *list,
                                                                   hid_t object, const char *where,
                                                                   struct hslab_error *err);

/*
 * The object at a path has been given a list. Turn its attributes NAME@paths into references again,
 * but for those with a path that the file lacks.
 */
HSLAB_NODISCARD enum hslab_status hslab_attributes_restore_references(hid_t file, const char *path,
                                                                      struct hslab_attributes list,
                                                                      const char *where,
                                                                      struct hslab_error *err);
