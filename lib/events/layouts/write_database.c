/* The SQLite file of the sqlite layout. A key's missing parts are NULL there. */
#include "events/layouts/write.h"

#include <sqlite3.h>

static const char schema[] =
    "PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY; BEGIN;"
    "CREATE TABLE DP_INFO (ID INTEGER PRIMARY KEY, Name TEXT, ModuleLabel TEXT, InstanceName TEXT);"
    "CREATE TABLE EV_INFO (ID INTEGER PRIMARY KEY, Run INTEGER, SubRun INTEGER, Event INTEGER);"
    "CREATE TABLE EXTENTS (ID INTEGER PRIMARY KEY, DP_ID INTEGER NOT NULL REFERENCES DP_INFO (ID),"
    " EV_ID INTEGER NOT NULL REFERENCES EV_INFO (ID), \"Begin\" INTEGER NOT NULL, \"End\" INTEGER "
    "NOT NULL);"
    "CREATE INDEX EV_BY_KEY ON EV_INFO (Run, SubRun, Event);"
    "CREATE INDEX EV_ABOVE ON EV_INFO (ID) WHERE Event IS NULL;"
    "CREATE INDEX EXTENTS_BY_PRODUCT ON EXTENTS (DP_ID, EV_ID);";

enum { ADD_PRODUCT, ADD_KEY, FIND_KEY, ADD_EXTENT, STATEMENTS };

static const char *const statements[STATEMENTS] = {
    "INSERT INTO DP_INFO VALUES (?, ?, ?, '')",
    "INSERT INTO EV_INFO VALUES (NULL, ?, ?, ?)",
    "SELECT ID FROM EV_INFO WHERE Run IS ? AND SubRun IS ? AND Event IS ?",
    "INSERT INTO EXTENTS VALUES (NULL, ?, ?, ?, ?)",
};

#define EXTENTS_OF_KEYS                                                                       \
    "SELECT Run, SubRun, Event, \"Begin\", \"End\" FROM EV_INFO AS k CROSS JOIN EXTENTS AS x" \
    " ON x.EV_ID = k.ID AND x.DP_ID = (SELECT ID FROM DP_INFO WHERE Name = ?7) WHERE "

static void close_database(void *database)
{
    sqlite3_close(database);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static enum hslab_status fail(sqlite3 *database, const char *path, struct hslab_error *err)
{
    const int code = sqlite3_errcode(database);
    int cause = sqlite3_system_errno(database);
    /* It takes a read that fails with EIO for a corrupt file. */
    const bool of_system = code == SQLITE_IOERR || code == SQLITE_CORRUPT;
    if (of_system)
        sqlite3_file_control(database, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    return hslab_fail(err, "%s: %s", path ? path : sqlite3_db_filename(database, "main"),
                      code == SQLITE_FULL                               ? strerror(ENOSPC)
                      : (of_system || code == SQLITE_CANTOPEN) && cause ? strerror(cause)
                                                                        : sqlite3_errmsg(database));
}

/* Only its log tells of a failed close, which on a network can mean lost data. */
static void on_log(void *context, int code, const char *text)
{
    (void)context;
    struct hslab_error fault;
    hslab_error_set(&fault, HSLAB_FAULT, "SQLite: %s: %s", text, strerror(errno));
    if (code == SQLITE_IOERR_CLOSE)
        hslab_fault_note(&fault);
}

/* A relative name that starts with "file:" would be read as a URI. */
static enum hslab_status connect(struct hslab_pool *pool, sqlite3 **database, const char *path,
                                 int flags, struct hslab_error *err)
{
    const char *plain;
    if (HSLAB_FORMAT(pool, plain, err, "%s%s", *path == '/' ? "" : "./", path))
        return HSLAB_FAILED;
    sqlite3_config(SQLITE_CONFIG_LOG, on_log, NULL); /* refused, harmlessly, after the first time */
    /* A set never changes once it is written, and network file systems often have no locks. */
    const int code = sqlite3_open_v2(plain, database, flags, "unix-none");
    return hslab_defer(pool, close_database, *database, err) ||
           (code != SQLITE_OK && fail(*database, path, err));
}

static enum hslab_status prepare(struct hslab_pool *pool, sqlite3 *database,
                                 sqlite3_stmt **statement, const char *text,
                                 struct hslab_error *err)
{
    return (sqlite3_prepare_v2(database, text, -1, statement, NULL) != SQLITE_OK &&
            fail(database, NULL, err)) ||
           hslab_defer(pool, finalize, *statement, err);
}

/* Run a statement on n numbers. Returns its first value, or else the row that it added, or 0. */
static int64_t execute(sqlite3_stmt *statement, const int64_t *values, int n)
{
    for (int i = 0; i < n; i++)
        if (values[i] == HSLAB_NO_PART)
            sqlite3_bind_null(statement, i + 1);
        else
            sqlite3_bind_int64(statement, i + 1, values[i]);
    const int code = sqlite3_step(statement);
    const int64_t result = code == SQLITE_ROW ? sqlite3_column_int64(statement, 0)
                           : code == SQLITE_DONE && !sqlite3_stmt_readonly(statement)
                               ? sqlite3_last_insert_rowid(sqlite3_db_handle(statement))
                               : 0;
    sqlite3_reset(statement);
    return result;
}

static enum hslab_status add_product(sqlite3 *database, sqlite3_stmt **prepared,
                                     const struct hslab_indexed *product, int64_t id,
                                     struct hslab_error *err)
{
    struct hslab_extent_cursor cursor = {product};
    struct hslab_event_cursor events = {product->index};
    const char *name = product->product->name;
    sqlite3_bind_text(prepared[ADD_PRODUCT], 2, name, -1, SQLITE_STATIC);
    sqlite3_bind_text(prepared[ADD_PRODUCT], 3, name, hslab_module_length(name), SQLITE_STATIC);
    if (!execute(prepared[ADD_PRODUCT], &id, 1))
        return fail(database, NULL, err);
    for (size_t i = 0; i < product->extents.rows; i++) {
        struct hslab_extent next;
        int64_t key;
        if (hslab_extent_next(&cursor, &next, err) ||
            hslab_event_place(&events, &next.key, &key, err))
            return HSLAB_FAILED;
        key = key >= 0 ? key + 1 : execute(prepared[FIND_KEY], next.key.parts, HSLAB_KEY_PARTS);
        key = key ? key : execute(prepared[ADD_KEY], next.key.parts, HSLAB_KEY_PARTS);
        if (!key ||
            !execute(prepared[ADD_EXTENT],
                     (int64_t[]){id, key, (int64_t)next.rows.begin, (int64_t)next.rows.end}, 4))
            return fail(database, NULL, err);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_database_write(const char *path, struct hslab_event_index *index, bool sync,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows keys = {.pool = &local};
    sqlite3 *database;
    sqlite3_stmt *prepared[STATEMENTS];
    if (connect(&local, &database, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, err))
        return HSLAB_FAILED;
    if ((!sync && sqlite3_exec(database, "PRAGMA synchronous = OFF", NULL, NULL, NULL)) ||
        sqlite3_exec(database, schema, NULL, NULL, NULL))
        return fail(database, path, err);
    for (size_t s = 0; s < STATEMENTS; s++)
        if (prepare(&local, database, &prepared[s], statements[s], err))
            return HSLAB_FAILED;
    for (size_t i = 0; i < index->keys.rows; i++) {
        if (i % HSLAB_BATCH == 0 &&
            hslab_table_read(&index->keys, index->keys.columns, i,
                             hslab_min(index->keys.rows - i, HSLAB_BATCH), &keys, err))
            return HSLAB_FAILED;
        if (!execute(prepared[ADD_KEY],
                     (const int64_t *)keys.values + i % HSLAB_BATCH * HSLAB_KEY_PARTS,
                     HSLAB_KEY_PARTS))
            return fail(database, path, err);
    }
    for (size_t p = 0; p < index->count; p++)
        if (add_product(database, prepared, &index->products[p], (int64_t)p + 1, err))
            return HSLAB_FAILED;
    return sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) && fail(database, path, err);
}

enum hslab_status hslab_database_open(struct hslab_pool *pool, struct sqlite3 **database,
                                      const char *path, struct hslab_error *err)
{
    return connect(pool, database, path, SQLITE_OPEN_READONLY, err);
}

enum hslab_status hslab_database_visit(const struct hslab_events *events, struct sqlite3 *database,
                                       const char *product, struct hslab_visitor visitor,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    sqlite3_stmt *query;
    int code;
    if (prepare(&local, database, &query,
                events->seeking
                    ? EXTENTS_OF_KEYS "(Run, SubRun, Event) BETWEEN (?1, ?2, ?3) AND (?4, ?5, ?6) "
                                      "AND Event IS NOT NULL UNION ALL " EXTENTS_OF_KEYS
                                      "Event IS NULL ORDER BY 4"
                    : "SELECT Run, SubRun, Event, \"Begin\", \"End\" FROM EXTENTS AS x JOIN "
                      "EV_INFO AS k ON x.EV_ID = k.ID"
                      " WHERE DP_ID = (SELECT ID FROM DP_INFO WHERE Name = ?7) ORDER BY 4",
                err))
        return HSLAB_FAILED;
    for (int k = 0; k < 2 * HSLAB_KEY_PARTS; k++)
        sqlite3_bind_int64(
            query, k + 1,
            (k < HSLAB_KEY_PARTS ? events->low : events->high).parts[k % HSLAB_KEY_PARTS]);
    sqlite3_bind_text(query, 7, product, -1, SQLITE_STATIC);
    while ((code = sqlite3_step(query)) == SQLITE_ROW) {
        struct hslab_extent extent = {.rows = {(size_t)sqlite3_column_int64(query, 3),
                                               (size_t)sqlite3_column_int64(query, 4)}};
        for (int k = 0; k < HSLAB_KEY_PARTS; k++)
            extent.key.parts[k] = sqlite3_column_type(query, k) == SQLITE_NULL
                                      ? HSLAB_NO_PART
                                      : sqlite3_column_int64(query, k);
        if (visitor.visit(visitor.context, extent, err))
            return HSLAB_FAILED;
    }
    return code != SQLITE_DONE && fail(database, NULL, err);
}
