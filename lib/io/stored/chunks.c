#include "io/stored/chunks.h"

#include "io/stored/cache.h"
#include "io/stored/filters.h"
#include "par/threads.h"

#define MOST_LOCATED_CHUNKS 32
#define LARGEST_PLAIN_CHUNK (4 * HSLAB_MIB) /* of larger ones, HDF5 reads only the part needed */
#define MOST_QUEUED_PARTS 1024
#define BYTES_WORTH_A_SEARCH 256 /* HDF5 copies so many in the time that it passes over a chunk */
#define LEAST_HDF5_CACHE (4 * HSLAB_MIB)

/* The memory that one thread decodes with. */
struct room {
    struct hslab_buffer elements, spare;
};

/* The reader of a chunked dataset. Its chunks are numbered in C order. */
struct chunks {
    size_t across[HSLAB_MAX_RANK]; /* the number of chunks along each axis */
    size_t count;
    size_t bytes; /* of one that is decoded */
    struct hslab_filters filters;
    struct hslab_encoded_chunk *located; /* NULL, or by chunk: its place in the mapping, or zeros */
    struct hslab_shelf *shelf;
    struct hslab_pool *pool;
    struct room *rooms;            /* by thread; NULL until threads first decode */
    const struct hslab_file *home; /* the file that has the chunks */
    bool has_addresses;            /* HDF5 can say where they are in its mapping */
};

/* The part of a fetch that is in one chunk. */
struct part {
    size_t number;                  /* of the chunk */
    struct hslab_hyperslab chunk;   /* its elements that are inside the dataset */
    struct hslab_hyperslab wanted;  /* counted from the chunk's corner */
    struct hslab_hyperslab results; /* where those go in the result of the fetch */
};

/* The parts of a fetch that are waiting for threads to decode them. */
struct queue {
    struct hslab_stored *stored;
    const struct hslab_fetch *fetch;
    void *out;
    struct hslab_pool *pool; /* for chunks that HDF5 has copied from the file */
    size_t count;
    struct queued_part {
        struct part part;
        struct hslab_encoded_chunk chunk;
        bool done;
    } * items;
};

/* Ask HDF5 where a chunk is in the mapping. It finds that by going through all the chunks. */
static struct hslab_encoded_chunk find_chunk(const struct hslab_stored *stored, const size_t *start)
{
    const struct chunks *chunks = stored->reader;
    hsize_t corner[HSLAB_MAX_RANK];
    for (size_t axis = 0; axis < stored->rank; axis++)
        corner[axis] = start[axis];
    unsigned skipped = 0;
    haddr_t address;
    hsize_t size;
    if (H5Dget_chunk_info_by_coord(stored->id, corner, &skipped, &address, &size) < 0 ||
        size == 0 || hslab_saturating_sum(address, size) > chunks->home->size)
        return (struct hslab_encoded_chunk){0};
    return (struct hslab_encoded_chunk){
        .data = chunks->home->data + address, .size = size, .skipped = skipped};
}

/*
 * Have HDF5 give a chunk as it is stored: in pool or, if it needs no decoding and out is not NULL,
 * in out. chunk->data stays NULL if the file has no such chunk.
 */
static enum hslab_status load_encoded(struct hslab_pool *pool, struct hslab_encoded_chunk *chunk,
                                      struct hslab_stored *stored, const struct part *part,
                                      char *out, struct hslab_error *err)
{
    if (hslab_stored_reopen(stored, err))
        return HSLAB_FAILED;
    hsize_t corner[HSLAB_MAX_RANK];
    for (size_t axis = 0; axis < stored->rank; axis++)
        corner[axis] = part->chunk.start[axis];
    hsize_t size = 0;
    if (H5Dget_chunk_storage_size(stored->id, corner, &size) < 0 || size == 0)
        return HSLAB_OK;

    const struct chunks *chunks = stored->reader;
    const bool is_plain = chunks->filters.count == 0 && size == chunks->bytes;
    char *data = out;
    if ((!is_plain || !out) && HSLAB_BULK(pool, data, size, err))
        return HSLAB_FAILED;
    chunk->size = size;
#if H5_VERSION_GE(2, 0, 0)
    const herr_t outcome =
        H5Dread_chunk2(stored->id, H5P_DEFAULT, corner, &chunk->skipped, data, &chunk->size);
#else
    const herr_t outcome = H5Dread_chunk(stored->id, H5P_DEFAULT, corner, &chunk->skipped, data);
#endif
    if (outcome >= 0)
        chunk->data = data;
    return HSLAB_OK;
}

static enum hslab_status decode_chunk(struct hslab_stored *stored, const struct part *part,
                                      char *out, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct chunks *chunks = stored->reader;
    struct hslab_encoded_chunk chunk = {0};
    if (chunks->located)
        chunk = chunks->located[part->number];
    if (!chunk.data && !chunks->filters.need_hdf5) {
        if (load_encoded(&local, &chunk, stored, part, out, err))
            return HSLAB_FAILED;
    }

    size_t size = 0;
    if (chunk.data &&
        hslab_filters_undo(&chunks->filters, chunk, out, chunks->bytes, NULL, &size, err))
        return HSLAB_FAILED;
    if (size == chunks->bytes)
        return HSLAB_OK;
    if (size != 0) /* HDF5 would not notice, and would read past its end */
        return hslab_fail(err, "%s:%s: a chunk is damaged: it has %zu bytes, not %zu",
                          stored->file->name, stored->path, size, chunks->bytes);

    /* HDF5 fills a chunk that is absent, or leaves it alone, and reports one that is damaged. */
    hslab_pool_release(&local);
    memset(out, 0, chunks->bytes);
    const struct hslab_fetch whole = {.slab = part->chunk};
    return hslab_read_into_corner(stored, &whole, stored->chunk, out, err);
}

/* The elements of a chunk that is in the mapping, with no filters to undo, or NULL. */
static const char *find_plain_chunk(const struct chunks *chunks, size_t number)
{
    if (!chunks->located || chunks->filters.count > 0)
        return NULL;
    const struct hslab_encoded_chunk *chunk = &chunks->located[number];
    return chunk->size == chunks->bytes ? chunk->data : NULL;
}

/* Whether a part takes the last elements of its chunk that a fetch with its steps can take. */
static bool finishes_chunk(const struct part *part, size_t rank)
{
    const struct hslab_hyperslab *wanted = &part->wanted;
    for (size_t axis = 0; axis < rank; axis++)
        if (wanted->start[axis] + wanted->count[axis] * wanted->step[axis] <
            part->chunk.count[axis])
            return false;
    return true;
}

/* Copy a part's elements from their decoded chunk. */
static void copy_part(const struct hslab_stored *stored, const struct hslab_fetch *fetch,
                      const struct part *part, const char *elements, const struct hslab_strided *to)
{
    const struct hslab_strided from = hslab_find_slab(
        elements + fetch->offset, stored->rank, stored->chunk, stored->element_size, &part->wanted);
    hslab_copy_box(to, &from, stored->rank, part->wanted.count, fetch->size);
}

/* Whether a part is all of its chunk, and goes into the result as it is. */
static bool fits_whole(const struct hslab_stored *stored, const struct hslab_fetch *fetch,
                       const struct part *part, const struct hslab_strided *to)
{
    const struct chunks *chunks = stored->reader;
    return hslab_slab_size(&part->wanted, stored->rank) * fetch->size == chunks->bytes &&
           hslab_is_gapless(to, stored->rank, part->wanted.count, fetch->size);
}

static enum hslab_status read_part(struct hslab_stored *stored, const struct hslab_fetch *fetch,
                                   const struct part *part, void *out, struct hslab_error *err)
{
    const struct chunks *chunks = stored->reader;
    const size_t rank = stored->rank;
    const struct hslab_strided to =
        hslab_find_slab(out, rank, fetch->slab.count, fetch->size, &part->results);
    const char *plain = find_plain_chunk(chunks, part->number);
    if (plain) {
        copy_part(stored, fetch, part, plain, &to);
        return HSLAB_OK;
    }

    char *elements = hslab_shelf_find(chunks->shelf, part->number);
    if (!elements) {
        const bool fits = fits_whole(stored, fetch, part, &to);
        if (hslab_shelf_admit(chunks->shelf, part->number, fits, &elements, err))
            return HSLAB_FAILED;
        if (!elements)
            return decode_chunk(stored, part, to.first, err);
        if (decode_chunk(stored, part, elements, err)) {
            hslab_shelf_discard(chunks->shelf, part->number);
            return HSLAB_FAILED;
        }
    }
    copy_part(stored, fetch, part, elements, &to);
    hslab_shelf_touch(chunks->shelf, part->number, finishes_chunk(part, rank));
    return HSLAB_OK;
}

/* A thread's task. A chunk that is absent, damaged or unusual is left to read_part(). */
static enum hslab_status decode_queued(void *context, size_t item, size_t thread,
                                       struct hslab_error *err)
{
    const struct queue *queue = context;
    const struct hslab_stored *stored = queue->stored;
    const struct hslab_fetch *fetch = queue->fetch;
    const struct chunks *chunks = stored->reader;
    struct queued_part *queued = &queue->items[item];
    if (!queued->chunk.data)
        return HSLAB_OK;

    const struct hslab_strided to = hslab_find_slab(queue->out, stored->rank, fetch->slab.count,
                                                    fetch->size, &queued->part.results);
    if (chunks->filters.count == 0 && queued->chunk.size == chunks->bytes) {
        copy_part(stored, fetch, &queued->part, queued->chunk.data, &to);
        queued->done = true;
        return HSLAB_OK;
    }

    struct room *room = &chunks->rooms[thread];
    const bool fits = fits_whole(stored, fetch, &queued->part, &to);
    if (!fits && hslab_reserve(NULL, &room->elements, chunks->bytes, err))
        return HSLAB_FAILED;
    char *elements = fits ? to.first : room->elements.data;
    size_t size;
    if (hslab_filters_undo(&chunks->filters, queued->chunk, elements, chunks->bytes, &room->spare,
                           &size, err))
        return HSLAB_FAILED;
    queued->done = size == chunks->bytes;
    if (queued->done && !fits)
        copy_part(stored, fetch, &queued->part, elements, &to);
    return HSLAB_OK;
}

/* Each buffer gets a pool of its own now, since threads cannot share one. */
static enum hslab_status make_rooms(struct chunks *chunks, size_t threads, struct hslab_error *err)
{
    struct room *rooms;
    if (HSLAB_NEW(chunks->pool, rooms, threads, err))
        return HSLAB_FAILED;
    for (size_t thread = 0; thread < threads; thread++) {
        rooms[thread].elements.pool = hslab_subpool(chunks->pool, err);
        rooms[thread].spare.pool = hslab_subpool(chunks->pool, err);
        if (!rooms[thread].elements.pool || !rooms[thread].spare.pool)
            return HSLAB_FAILED;
    }
    chunks->rooms = rooms;
    return HSLAB_OK;
}

static enum hslab_status empty_queue(struct queue *queue, struct hslab_error *err)
{
    struct chunks *chunks = queue->stored->reader;
    if (!chunks->rooms && make_rooms(chunks, queue->fetch->threads, err))
        return HSLAB_FAILED;
    if (hslab_parallel_for(queue->fetch->threads, queue->count, decode_queued, queue, err))
        return HSLAB_FAILED;
    hslab_pool_release(queue->pool);
    for (size_t i = 0; i < queue->count; i++) {
        const struct queued_part *queued = &queue->items[i];
        if (!queued->done && read_part(queue->stored, queue->fetch, &queued->part, queue->out, err))
            return HSLAB_FAILED;
    }
    queue->count = 0;
    return HSLAB_OK;
}

/* Threads may not call HDF5, so each part's chunk is found before it joins the queue. */
static enum hslab_status enqueue(struct queue *queue, const struct part *part,
                                 struct hslab_error *err)
{
    struct hslab_stored *stored = queue->stored;
    const struct chunks *chunks = stored->reader;
    if (queue->count == MOST_QUEUED_PARTS && empty_queue(queue, err))
        return HSLAB_FAILED;
    struct queued_part *queued = &queue->items[queue->count++];
    *queued = (struct queued_part){.part = *part};
    if (chunks->located) {
        queued->chunk = chunks->located[part->number];
        return HSLAB_OK;
    }
    if (!chunks->has_addresses || chunks->count > chunks->bytes / BYTES_WORTH_A_SEARCH)
        return load_encoded(queue->pool, &queued->chunk, stored, part, NULL, err);
    if (hslab_stored_reopen(stored, err))
        return HSLAB_FAILED;
    queued->chunk = find_chunk(stored, part->chunk.start);
    return HSLAB_OK;
}

/*
 * Read from each chunk that a fetch meets along an axis, at once if the queue has no room for
 * items. part is set for the earlier axes.
 */
static enum hslab_status read_along(struct queue *queue, size_t axis, struct part *part,
                                    struct hslab_error *err)
{
    struct hslab_stored *stored = queue->stored;
    const struct hslab_fetch *fetch = queue->fetch;
    if (axis == stored->rank && queue->items)
        return enqueue(queue, part, err);
    if (axis == stored->rank)
        return read_part(stored, fetch, part, queue->out, err);

    const struct chunks *chunks = stored->reader;
    const struct hslab_hyperslab *slab = &fetch->slab;
    const size_t side = stored->chunk[axis];
    const size_t step = slab->step[axis];
    const size_t first_number = part->number * chunks->across[axis];
    size_t done = 0;
    while (done < slab->count[axis]) {
        const size_t index = slab->start[axis] + done * step;
        const size_t inside = index % side;
        const size_t n = hslab_min(slab->count[axis] - done, hslab_ceil_div(side - inside, step));
        part->number = first_number + index / side;
        part->chunk.start[axis] = index - inside;
        part->chunk.step[axis] = 1;
        part->chunk.count[axis] = hslab_min(side, stored->shape[axis] - (index - inside));
        part->wanted.start[axis] = inside;
        part->wanted.step[axis] = step;
        part->wanted.count[axis] = n;
        part->results.start[axis] = done;
        part->results.step[axis] = 1;
        if (read_along(queue, axis + 1, part, err))
            return HSLAB_FAILED;
        done += n;
    }
    return HSLAB_OK;
}

static enum hslab_status read_chunks(struct hslab_stored *stored, const struct hslab_fetch *fetch,
                                     void *out, struct hslab_error *err)
{
    const struct chunks *chunks = stored->reader;
    if (chunks->filters.unknown)
        return hslab_fail(err,
                          "%s:%s: hslab cannot decode its filter, %s; "
                          "rewrite it with h5repack -f GZIP=1",
                          stored->file->name, stored->path, chunks->filters.unknown);

    const bool is_plain = chunks->filters.count == 0 && !chunks->filters.need_hdf5;
    if (is_plain && !chunks->located && chunks->bytes > LARGEST_PLAIN_CHUNK)
        return hslab_read_with_hdf5(stored, fetch, out, err);
    if (fetch->type) {
        /* HDF5's cache has to hold a chunk, which can be twice as large in the file's type. */
        const size_t cache_bytes = hslab_max(2 * chunks->bytes, LEAST_HDF5_CACHE);
        if (stored->cache_bytes != cache_bytes)
            hslab_handle_drop(&stored->id);
        stored->cache_bytes = cache_bytes;
        return hslab_read_with_hdf5(stored, fetch, out, err);
    }

    HSLAB_SCOPED struct hslab_pool local = {0};
    HSLAB_SCOPED struct hslab_pool copies = {0};
    struct part part = {0};
    struct queue queue = {.stored = stored, .fetch = fetch, .out = out, .pool = &copies};
    if (fetch->threads == 0 || chunks->filters.need_hdf5)
        return read_along(&queue, 0, &part, err);
    return HSLAB_BULK(&local, queue.items, MOST_QUEUED_PARTS, err) ||
           read_along(&queue, 0, &part, err) || empty_queue(&queue, err);
}

/* Whether HDF5 gives the right places in the mapping for the chunks. */
static bool has_addresses(const struct hslab_stored *stored)
{
    const struct chunks *chunks = stored->reader;
    if (stored->variable || chunks->filters.need_hdf5)
        return false;

    /* Some versions mistake chunks that lie side by side in the newer sorts of index. */
    H5D_chunk_index_t index = H5D_CHUNK_IDX_BTREE;
    if (chunks->count != chunks->across[0] && H5Dget_chunk_index_type(stored->id, &index) < 0)
        return false;
    /* Some leave out a user block. */
    return index == H5D_CHUNK_IDX_BTREE &&
           hslab_file_starts_with(chunks->home, HSLAB_HDF5_SIGNATURE);
}

/* Note where a few chunks are, so that reading them need not open the file and the dataset again.
 */
static enum hslab_status locate_chunks(struct hslab_pool *pool, const struct hslab_stored *stored,
                                       struct hslab_error *err)
{
    struct chunks *chunks = stored->reader;
    if (!chunks->has_addresses || chunks->count > MOST_LOCATED_CHUNKS ||
        chunks->count != chunks->across[0])
        return HSLAB_OK;
    if (HSLAB_NEW(pool, chunks->located, chunks->count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < chunks->count; i++) {
        const size_t corner[HSLAB_MAX_RANK] = {i * stored->chunk[0]};
        chunks->located[i] = find_chunk(stored, corner);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_chunks_open(struct hslab_pool *pool, struct hslab_stored *stored,
                                    hid_t creation, const struct hslab_file *home,
                                    struct hslab_error *err)
{
    hsize_t shape[HSLAB_MAX_RANK] = {0};
    unsigned options = 0;
    if (H5Pget_chunk(creation, HSLAB_MAX_RANK, shape) < 0 ||
        H5Pget_chunk_opts(creation, &options) < 0)
        return hslab_fail_h5(err, stored->file->name, stored->path);

    struct chunks *chunks;
    if (HSLAB_NEW(pool, chunks, 1, err) ||
        hslab_filters_list(pool, &chunks->filters, creation, err))
        return HSLAB_FAILED;
    if (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS)
        chunks->filters.need_hdf5 = true;

    chunks->pool = pool;
    chunks->count = 1;
    chunks->bytes = stored->element_size;
    for (size_t axis = 0; axis < stored->rank; axis++) {
        if (shape[axis] == 0)
            return hslab_fail(err, "%s:%s: its chunks are empty", stored->file->name, stored->path);
        stored->chunk[axis] = shape[axis];
        chunks->across[axis] = hslab_ceil_div(stored->shape[axis], shape[axis]);
        chunks->count = hslab_saturating_product(chunks->count, chunks->across[axis]);
        chunks->bytes = hslab_saturating_product(chunks->bytes, shape[axis]);
    }
    stored->read = read_chunks;
    stored->reader = chunks;
    if (chunks->count == 0)
        return HSLAB_OK; /* nothing will be read */

    chunks->shelf = hslab_shelf_new(pool, chunks->count, chunks->bytes, err);
    if (!chunks->shelf)
        return HSLAB_FAILED;
    chunks->home = home;
    chunks->has_addresses = has_addresses(stored);
    return locate_chunks(pool, stored, err);
}
