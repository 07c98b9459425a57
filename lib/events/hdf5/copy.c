/*
 * A file system lets one thread at a time write to a file, so that thread must never be idle. The
 * work goes in rounds. While a thread for each file writes one round, the calling thread reads the
 * next, which costs nothing where the rows are mapped. The others read what any thread can.
 */
#include "events/hdf5/copy.h"

#include "events/hdf5/tasks.h"
#include "par/threads.h"

#define ROUND_BYTES (8 * HSLAB_MIB)          /* for each file, if there are threads */
#define MOST_TASKS 256                       /* of a file in a round */
#define BYTES_PER_PAGE_DROP (16 * HSLAB_MIB) /* limits the mapped input that stays resident */
#define ALIGNMENT ((size_t)64)

/* A task, and where its rows are. */
struct load {
    struct hslab_bundle_task task;
    void *buffer;
    const void *values;
    bool for_any_thread;
};

struct round {
    struct load loads[MOST_TASKS];
    size_t count;
    char *room; /* for the loads' buffers */
};

/* The writing of one bundle. */
struct lane {
    const struct hslab_bundle *bundle;
    struct hslab_range mine;       /* this rank does the tasks that start in these bytes */
    struct hslab_bundle_task task; /* the next one */
    bool has_task;
    struct round rounds[2];
};

/* A load that has been left for any thread to read. */
struct unread {
    const struct hslab_bundle *bundle;
    struct load *load;
};

struct copier {
    struct lane *lanes;
    size_t lane_count;
    size_t threads;
    size_t bytes, bytes_started; /* on this rank, in all the lanes */

    size_t reading, writing; /* which of each lane's rounds; with one thread they are the same */
    struct unread *unread;
    size_t unread_count;
};

static void advance(struct lane *lane)
{
    lane->has_task =
        hslab_next_task(lane->bundle, &lane->task) && lane->task.bytes_before < lane->mine.end;
}

/* A single thread writes each task at once, while the rows are in its cache. */
static size_t round_bytes(const struct copier *copier)
{
    return copier->threads > 1 ? ROUND_BYTES : 1;
}

/* Take a lane's next tasks as the round that is to be read. */
static void plan_round(struct copier *copier, struct lane *lane)
{
    struct round *round = &lane->rounds[copier->reading];
    char *room = round->room;
    size_t bytes = 0;
    round->count = 0;
    while (lane->has_task && bytes < round_bytes(copier) && round->count < MOST_TASKS) {
        struct load *load = &round->loads[round->count++];
        *load = (struct load){.task = lane->task, .buffer = room};
        if (copier->threads > 1 && lane->bundle->items[lane->task.item].for_any_thread) {
            load->for_any_thread = true;
            copier->unread[copier->unread_count++] = (struct unread){lane->bundle, load};
        }
        room += hslab_ceil_div(load->task.bytes, ALIGNMENT) * ALIGNMENT;
        bytes += load->task.bytes;
        advance(lane);
    }
    copier->bytes_started += bytes;
}

/* Read the loads that only the calling thread can. */
static enum hslab_status read_rounds(const struct copier *copier, struct hslab_error *err)
{
    for (size_t i = 0; i < copier->lane_count; i++) {
        struct lane *lane = &copier->lanes[i];
        struct round *round = &lane->rounds[copier->reading];
        for (size_t j = 0; j < round->count; j++) {
            struct load *load = &round->loads[j];
            if (load->for_any_thread)
                continue;
            if (hslab_read_task(lane->bundle, &load->task, load->buffer, &load->values, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status write_round(const struct copier *copier, const struct lane *lane,
                                     struct hslab_error *err)
{
    const struct round *round = &lane->rounds[copier->writing];
    for (size_t i = 0; i < round->count; i++) {
        const struct hslab_bundle_task *task = &round->loads[i].task;
        if (hslab_skeleton_write(lane->bundle->skeleton, task->item, task->rows.begin,
                                 task->rows.end - task->rows.begin, round->loads[i].values, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A task: item 0 reads, the next items each write a lane's round, and the rest each read a load. */
static enum hslab_status write_or_read(void *context, size_t item, size_t thread,
                                       struct hslab_error *err)
{
    (void)thread;
    const struct copier *copier = context;

    /* Under a launcher there is one lane. Writing it may call MPI, and so cannot overlap with HDF5.
     */
    const bool in_turn = copier->lanes[0].bundle->world->transport != NULL;
    if (item == 0 && in_turn)
        return read_rounds(copier, err) || write_round(copier, &copier->lanes[0], err);
    if (item == 0)
        return read_rounds(copier, err);
    if (item <= copier->lane_count)
        return in_turn ? HSLAB_OK : write_round(copier, &copier->lanes[item - 1], err);

    const struct unread *unread = &copier->unread[item - 1 - copier->lane_count];
    struct load *load = unread->load;
    return hslab_read_task(unread->bundle, &load->task, load->buffer, &load->values, err);
}

static enum hslab_status start_lane(struct hslab_pool *pool, struct lane *lane,
                                    const struct hslab_bundle *bundle, struct hslab_error *err)
{
    const struct hslab_bundle_size size = hslab_measure_bundle(bundle);
    lane->bundle = bundle;
    lane->mine = hslab_my_share(bundle->world, size.bytes);
    do {
        advance(lane);
    } while (lane->has_task && lane->task.bytes_before < lane->mine.begin);

    const size_t room =
        hslab_min(size.bytes, ROUND_BYTES + size.largest_task) + MOST_TASKS * ALIGNMENT;
    return HSLAB_BULK(pool, lane->rounds[0].room, room, err) ||
           HSLAB_BULK(pool, lane->rounds[1].room, room, err);
}

static enum hslab_status start_copier(struct hslab_pool *pool, struct copier *copier,
                                      const struct hslab_bundle *bundles, size_t count,
                                      struct hslab_error *err)
{
    *copier = (struct copier){.lane_count = count, .threads = 1};
    if (HSLAB_NEW(pool, copier->lanes, count, err) ||
        HSLAB_NEW(pool, copier->unread, count * MOST_TASKS, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++) {
        struct lane *lane = &copier->lanes[i];
        if (start_lane(pool, lane, &bundles[i], err))
            return HSLAB_FAILED;
        copier->bytes += lane->mine.end - lane->mine.begin;
    }
    if (copier->bytes > ROUND_BYTES)
        copier->threads = hslab_thread_count(bundles[0].world);
    return HSLAB_OK;
}

enum hslab_status hslab_bundles_copy(const struct hslab_bundle *bundles, size_t count,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct copier copier;
    if (start_copier(&local, &copier, bundles, count, err))
        return HSLAB_FAILED;

    size_t last_drop = 0;
    size_t started_before;
    do { /* until a round is empty, and so the one before it has been written */
        started_before = copier.bytes_started;
        copier.writing = copier.reading;
        if (copier.threads > 1)
            copier.reading = 1 - copier.reading;
        copier.unread_count = 0;
        for (size_t i = 0; i < count; i++)
            plan_round(&copier, &copier.lanes[i]);
        const size_t items = 1 + count + copier.unread_count;
        if (hslab_parallel_for(copier.threads, items, write_or_read, &copier, err))
            return HSLAB_FAILED;

        if (started_before >= last_drop + BYTES_PER_PAGE_DROP) {
            hslab_files_drop_pages();
            last_drop = started_before;
        }
        hslab_report_progress(bundles[0].world, "writing", hslab_min(started_before, copier.bytes),
                              copier.bytes);
    } while (copier.bytes_started > started_before);
    return HSLAB_OK;
}
