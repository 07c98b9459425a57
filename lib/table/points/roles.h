/*
 * Which columns of a table hold its positions, velocities, masses and ids. They are those whose
 * meaning has the role or, if none has, those with the names that are usual for it.
 */
#pragma once

#include "table/table.h"

/* The name of one column, which may be a vector, or of a column for each axis. */
struct hslab_role_names {
    const char *items[3];
    size_t count; /* 0 if the table has no such columns */
};

struct hslab_role_names hslab_role_names(const struct hslab_table *table, enum hslab_role role);

/*
 * Find the column of masses or of ids. given is the name that the user gave, or NULL. If there is
 * no such column, column->name is set to NULL.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_find_role(const struct hslab_table *table,
                                                        enum hslab_role role, const char *given,
                                                        struct hslab_column *column,
                                                        struct hslab_error *err);

/* Give a role to the named columns, in order of axis, and take it from all the others. */
void hslab_table_assign_role(struct hslab_table *table, enum hslab_role role,
                             struct hslab_role_names names);
