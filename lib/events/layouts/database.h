/*
 * What the writer and the reader of the sqlite layout's database share: SQLite's calls, with pools
 * and errors. The schema is in write_database.c. The missing parts of a key are NULL in it.
 */
#pragma once

#include <sqlite3.h>

#include "base/pool.h"

/* Open a database until the pool is released. flags are those of sqlite3_open_v2(). */
HSLAB_NODISCARD enum hslab_status hslab_database_open(struct hslab_pool *pool, sqlite3 **database,
                                                      const char *path, int flags,
                                                      struct hslab_error *err);

/* Compile a statement, which lasts until the pool is released. */
HSLAB_NODISCARD enum hslab_status hslab_database_prepare(struct hslab_pool *pool,
                                                         sqlite3_stmt **statement,
                                                         sqlite3 *database, const char *sql,
                                                         struct hslab_error *err);

/* Fail with the database's latest error. If path is NULL, the message has the file's full path. */
HSLAB_NODISCARD enum hslab_status hslab_database_fail(sqlite3 *database, const char *path,
                                                      struct hslab_error *err);
