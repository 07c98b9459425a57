#include "events/readers/database.h"

#include "events/layouts/database.h"

/*
 * Both queries give the parts of a key and then these columns, in order of row. Their parameters
 * are the lowest key (1 to 3), the highest key (4 to 6) and the product's name (7).
 */
enum { BEGIN_COLUMN = HSLAB_KEY_PARTS, END_COLUMN };
enum { LOW_PARAMETER = 1, HIGH_PARAMETER = 4, PRODUCT_PARAMETER = 7 };

#define SELECT_EXTENTS "SELECT Run, SubRun, Event, \"Begin\", \"End\""
#define PRODUCT_ID "(SELECT ID FROM DP_INFO WHERE Name = ?7)"

static const char query_all[] =
    SELECT_EXTENTS " FROM EXTENTS AS x JOIN EV_INFO AS k ON x.EV_ID = k.ID"
                   " WHERE DP_ID = " PRODUCT_ID " ORDER BY 4";

/* CROSS JOIN makes SQLite find the few keys first, rather than go through the product's extents. */
#define EXTENTS_OF_KEYS(condition)                                                \
    SELECT_EXTENTS " FROM EV_INFO AS k CROSS JOIN EXTENTS AS x ON x.EV_ID = k.ID" \
                   " AND x.DP_ID = " PRODUCT_ID " WHERE " condition
#define EXTENTS_OF_EVENTS_IN_RANGE \
    EXTENTS_OF_KEYS(               \
        "(Run, SubRun, Event) BETWEEN (?1, ?2, ?3) AND (?4, ?5, ?6) AND Event IS NOT NULL")
#define EXTENTS_OF_OTHER_KEYS EXTENTS_OF_KEYS("Event IS NULL")

static const char query_range[] =
    EXTENTS_OF_EVENTS_IN_RANGE " UNION ALL " EXTENTS_OF_OTHER_KEYS " ORDER BY 4";

/* The extent in a query's current row. */
static struct hslab_extent current_extent(sqlite3_stmt *query)
{
    struct hslab_extent extent = {
        .key = HSLAB_FILE_KEY,
        .rows.begin = (size_t)sqlite3_column_int64(query, BEGIN_COLUMN),
        .rows.end = (size_t)sqlite3_column_int64(query, END_COLUMN),
    };
    for (int k = 0; k < HSLAB_KEY_PARTS; k++) {
        if (sqlite3_column_type(query, k) != SQLITE_NULL)
            extent.key.parts[k] = sqlite3_column_int64(query, k);
    }
    return extent;
}

static enum hslab_status open_database(struct hslab_event_source *source, struct hslab_error *err)
{
    if (!source->reader_pool)
        source->reader_pool = hslab_subpool(source->pool, err);
    if (!source->reader_pool)
        return HSLAB_FAILED;
    sqlite3 *database;
    if (hslab_database_open(source->reader_pool, &database, source->database, SQLITE_OPEN_READONLY,
                            err))
        return HSLAB_FAILED;
    source->reader = database;
    return HSLAB_OK;
}

enum hslab_status hslab_visit_database_extents(const struct hslab_events *events,
                                               const struct hslab_product *product,
                                               const struct hslab_part *part,
                                               struct hslab_extent_visitor visitor,
                                               struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (!part->source->reader && open_database(part->source, err))
        return HSLAB_FAILED;
    sqlite3 *database = part->source->reader;
    const char *sql = events->seeking ? query_range : query_all;
    sqlite3_stmt *query;
    if (hslab_database_prepare(&local, &query, database, sql, err))
        return HSLAB_FAILED;
    for (int k = 0; k < HSLAB_KEY_PARTS; k++) {
        sqlite3_bind_int64(query, LOW_PARAMETER + k, events->low.parts[k]);
        sqlite3_bind_int64(query, HIGH_PARAMETER + k, events->high.parts[k]);
    }
    sqlite3_bind_text(query, PRODUCT_PARAMETER, product->name, -1, SQLITE_STATIC);

    for (;;) {
        const int code = sqlite3_step(query);
        if (code == SQLITE_DONE)
            return HSLAB_OK;
        if (code != SQLITE_ROW)
            return hslab_database_fail(database, NULL, err);
        if (visitor.visit(visitor.context, current_extent(query), err))
            return HSLAB_FAILED;
    }
}
