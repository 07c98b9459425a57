#include "events/layouts/database.h"

/* The system's own words for the latest error, if it came from the system, or else SQLite's. */
static const char *error_text(sqlite3 *database)
{
    const int code = sqlite3_errcode(database);
    if (code == SQLITE_FULL)
        return strerror(ENOSPC);

    int cause = 0;
    if (code == SQLITE_CANTOPEN) {
        cause = sqlite3_system_errno(database);
    } else if (code == SQLITE_IOERR || code == SQLITE_CORRUPT) {
        /* SQLite reports a read that failed with EIO as a corrupt file. */
        cause = sqlite3_system_errno(database);
        sqlite3_file_control(database, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    }
    return cause != 0 ? strerror(cause) : sqlite3_errmsg(database);
}

enum hslab_status hslab_database_fail(sqlite3 *database, const char *path, struct hslab_error *err)
{
    const char *text = error_text(database);
    if (!path)
        path = sqlite3_db_filename(database, "main");
    return hslab_fail(err, "%s: %s", path, text);
}

/* A failed close can mean lost data on a network, and SQLite reports it only in its log. */
static void note_failed_close(void *context, int code, const char *text)
{
    (void)context;
    if (code != SQLITE_IOERR_CLOSE)
        return;
    struct hslab_error fault;
    hslab_error_set(&fault, HSLAB_FAULT, "SQLite: %s: %s", text, strerror(errno));
    hslab_fault_note(&fault);
}

static void close_database(void *database)
{
    sqlite3_close(database);
}

enum hslab_status hslab_database_open(struct hslab_pool *pool, sqlite3 **database, const char *path,
                                      int flags, struct hslab_error *err)
{
    /* Without "./", a relative path that starts with "file:" would be read as a URI. */
    const char *plain_path;
    if (HSLAB_FORMAT(pool, plain_path, err, "%s%s", path[0] == '/' ? "" : "./", path))
        return HSLAB_FAILED;

    /* SQLite refuses this after the first time, which does no harm. */
    sqlite3_config(SQLITE_CONFIG_LOG, note_failed_close, NULL);

    /* Take no locks: a set never changes, and network file systems often lack them. */
    const int code = sqlite3_open_v2(plain_path, database, flags, "unix-none");
    if (hslab_defer(pool, close_database, *database, err))
        return HSLAB_FAILED;
    if (code != SQLITE_OK)
        return hslab_database_fail(*database, path, err);
    return HSLAB_OK;
}

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

enum hslab_status hslab_database_prepare(struct hslab_pool *pool, sqlite3_stmt **statement,
                                         sqlite3 *database, const char *sql,
                                         struct hslab_error *err)
{
    if (sqlite3_prepare_v2(database, sql, -1, statement, NULL) != SQLITE_OK)
        return hslab_database_fail(database, NULL, err);
    return hslab_defer(pool, finalize_statement, *statement, err);
}
