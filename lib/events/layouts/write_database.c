#include "events/layouts/write_database.h"

#include "events/layouts/database.h"
#include "events/layouts/layout.h"

/*
 * DP_INFO lists the products, and EV_INFO the keys. The events come first there and in order, so an
 * event's ID is its number plus 1. Keys of subruns, runs and the file are added as they are met.
 */
static const char schema[] =
    "PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY; BEGIN;"
    "CREATE TABLE DP_INFO (ID INTEGER PRIMARY KEY, Name TEXT, ModuleLabel TEXT, InstanceName TEXT);"
    "CREATE TABLE EV_INFO (ID INTEGER PRIMARY KEY, Run INTEGER, SubRun INTEGER, Event INTEGER);"
    "CREATE TABLE EXTENTS (ID INTEGER PRIMARY KEY, DP_ID INTEGER NOT NULL REFERENCES DP_INFO (ID),"
    " EV_ID INTEGER NOT NULL REFERENCES EV_INFO (ID),"
    " \"Begin\" INTEGER NOT NULL, \"End\" INTEGER NOT NULL);"
    "CREATE INDEX EV_BY_KEY ON EV_INFO (Run, SubRun, Event);"
    "CREATE INDEX EV_ABOVE ON EV_INFO (ID) WHERE Event IS NULL;"
    "CREATE INDEX EXTENTS_BY_PRODUCT ON EXTENTS (DP_ID, EV_ID);";

enum { ADD_PRODUCT, ADD_KEY, FIND_KEY, ADD_EXTENT, STATEMENT_COUNT };

static const char *const statement_texts[STATEMENT_COUNT] = {
    [ADD_PRODUCT] = "INSERT INTO DP_INFO VALUES (?, ?, ?, '')",
    [ADD_KEY] = "INSERT INTO EV_INFO VALUES (NULL, ?, ?, ?)",
    [FIND_KEY] = "SELECT ID FROM EV_INFO WHERE Run IS ? AND SubRun IS ? AND Event IS ?",
    [ADD_EXTENT] = "INSERT INTO EXTENTS VALUES (NULL, ?, ?, ?, ?)",
};

#define NO_ID 0 /* IDs start at 1 */

struct writer {
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENT_COUNT];
};

/* Set the first n parameters of a statement. */
static void bind_numbers(sqlite3_stmt *statement, const int64_t *values, int n)
{
    for (int i = 0; i < n; i++) {
        if (values[i] == HSLAB_NO_PART)
            sqlite3_bind_null(statement, i + 1);
        else
            sqlite3_bind_int64(statement, i + 1, values[i]);
    }
}

/* Run an INSERT on n numbers. Returns the ID of the new row, or NO_ID on failure. */
static int64_t insert(sqlite3_stmt *statement, const int64_t *values, int n)
{
    bind_numbers(statement, values, n);
    int64_t id = NO_ID;
    if (sqlite3_step(statement) == SQLITE_DONE)
        id = sqlite3_last_insert_rowid(sqlite3_db_handle(statement));
    sqlite3_reset(statement);
    return id;
}

/* The ID of the key of a subrun, a run or the file, which is added if it is new; or NO_ID. */
static int64_t find_or_add_key(const struct writer *writer, const struct hslab_event_key *key)
{
    sqlite3_stmt *find = writer->statements[FIND_KEY];
    bind_numbers(find, key->parts, HSLAB_KEY_PARTS);
    int64_t id = NO_ID;
    if (sqlite3_step(find) == SQLITE_ROW)
        id = sqlite3_column_int64(find, 0);
    sqlite3_reset(find);

    if (id == NO_ID)
        id = insert(writer->statements[ADD_KEY], key->parts, HSLAB_KEY_PARTS);
    return id;
}

static enum hslab_status add_events(const struct writer *writer, struct hslab_table *keys,
                                    const char *path, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    for (size_t first = 0; first < keys->rows; first += HSLAB_BATCH) {
        const size_t n = hslab_min(keys->rows - first, HSLAB_BATCH);
        if (hslab_table_read(keys, &keys->columns[0], first, n, &rows, err))
            return HSLAB_FAILED;

        const struct hslab_event_key *batch = rows.values;
        for (size_t i = 0; i < n; i++) {
            if (insert(writer->statements[ADD_KEY], batch[i].parts, HSLAB_KEY_PARTS) == NO_ID)
                return hslab_database_fail(writer->database, path, err);
        }
    }
    return HSLAB_OK;
}

/* Add a product and all its extents. */
static enum hslab_status add_product(const struct writer *writer,
                                     const struct hslab_indexed_product *indexed,
                                     int64_t product_id, struct hslab_error *err)
{
    const char *name = indexed->product->name;
    sqlite3_stmt *statement = writer->statements[ADD_PRODUCT];
    sqlite3_bind_text(statement, 2, name, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 3, name, hslab_module_length(name), SQLITE_STATIC);
    if (insert(statement, &product_id, 1) == NO_ID)
        return hslab_database_fail(writer->database, NULL, err);

    struct hslab_extent_cursor extents = {.indexed = indexed};
    struct hslab_event_cursor events = {.index = indexed->index};
    for (size_t i = 0; i < indexed->extents.rows; i++) {
        struct hslab_extent extent;
        int64_t number;
        if (hslab_extent_next(&extents, &extent, err) ||
            hslab_event_number(&events, &extent.key, &number, err))
            return HSLAB_FAILED;

        const int64_t key_id =
            number == HSLAB_NOT_AN_EVENT ? find_or_add_key(writer, &extent.key) : number + 1;
        if (key_id == NO_ID)
            return hslab_database_fail(writer->database, NULL, err);

        const int64_t row[] = {product_id, key_id, (int64_t)extent.rows.begin,
                               (int64_t)extent.rows.end};
        if (insert(writer->statements[ADD_EXTENT], row, HSLAB_LENGTH(row)) == NO_ID)
            return hslab_database_fail(writer->database, NULL, err);
    }
    return HSLAB_OK;
}

static enum hslab_status execute(sqlite3 *database, const char *sql, const char *path,
                                 struct hslab_error *err)
{
    if (sqlite3_exec(database, sql, NULL, NULL, NULL) != SQLITE_OK)
        return hslab_database_fail(database, path, err);
    return HSLAB_OK;
}

enum hslab_status hslab_write_event_database(const char *path, struct hslab_event_index *index,
                                             bool sync, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct writer writer;
    if (hslab_database_open(&local, &writer.database, path,
                            SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, err))
        return HSLAB_FAILED;
    if (!sync && execute(writer.database, "PRAGMA synchronous = OFF", path, err))
        return HSLAB_FAILED;
    if (execute(writer.database, schema, path, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < STATEMENT_COUNT; s++) {
        if (hslab_database_prepare(&local, &writer.statements[s], writer.database,
                                   statement_texts[s], err))
            return HSLAB_FAILED;
    }

    if (add_events(&writer, &index->keys, path, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < index->product_count; p++) {
        if (add_product(&writer, &index->products[p], (int64_t)p + 1, err))
            return HSLAB_FAILED;
    }
    return execute(writer.database, "COMMIT", path, err);
}
