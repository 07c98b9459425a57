/*
 * The public interface of libhslab. Start with hslab_stage(3) or hslab_blocks(3).
 *
 * A function that can fail returns a status, and describes a failure in its last argument. One that
 * takes a pool puts its results there. One that is marked "Collective" must be called by every rank
 * of the world, in the same order, and returns the same status on all of them.
 */
#ifndef HSLAB_H
#define HSLAB_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HSLAB_API __attribute__((visibility("default")))
#define HSLAB_NODISCARD __attribute__((warn_unused_result))
/* Begins the declaration of a public function whose status must be checked. */
#define HSLAB_CHECKED HSLAB_API HSLAB_NODISCARD enum hslab_status

/* Failure is true, so steps chain: return first(err) || second(err). */
enum hslab_status { HSLAB_OK, HSLAB_FAILED };

enum hslab_cause {
    HSLAB_FAULT,      /* bad data, or the system refused */
    HSLAB_USAGE,      /* the arguments are wrong */
    HSLAB_READER_GONE /* a tool's standard output was closed early, as by head */
};

struct hslab_error {
    enum hslab_cause cause;
    char text[2048]; /* one line for the user, with no newline */
};

/* Memory and values: hslab_blocks(3). */

/* Owns the results of the calls that are given it. Zero it to start. */
struct hslab_pool {
    struct hslab_pool_entry *newest;
};

/* Release everything, newest first. The pool is then empty and can be used again. */
HSLAB_API void hslab_pool_release(struct hslab_pool *pool);

/* Allocate count zeroed items of size bytes. NULL means failure, even when count is 0. */
HSLAB_API HSLAB_NODISCARD void *hslab_alloc(struct hslab_pool *pool, size_t count, size_t size,
                                            struct hslab_error *err);

enum hslab_class { HSLAB_INT, HSLAB_UINT, HSLAB_FLOAT, HSLAB_STRING };

/* Integers have 1, 2, 4 or 8 bytes and floats 4 or 8. Strings are padded with NULs to size. */
struct hslab_type {
    enum hslab_class kind;
    size_t size;
};

#ifdef __cplusplus
#define HSLAB_TYPE(kind, size) (hslab_type{kind, size})
#else
#define HSLAB_TYPE(kind, size) ((struct hslab_type){kind, size})
#endif
#define HSLAB_I32 HSLAB_TYPE(HSLAB_INT, 4)
#define HSLAB_I64 HSLAB_TYPE(HSLAB_INT, 8)
#define HSLAB_U64 HSLAB_TYPE(HSLAB_UINT, 8)
#define HSLAB_F32 HSLAB_TYPE(HSLAB_FLOAT, 4)
#define HSLAB_F64 HSLAB_TYPE(HSLAB_FLOAT, 8)
#define HSLAB_RAW(size) HSLAB_TYPE(HSLAB_STRING, size) /* any structure or vector */

/* Where memory is: HSLAB_HOST, which is 0, or HSLAB_DEVICE(n) for OpenMP's device number n. */
typedef unsigned hslab_device;
#define HSLAB_HOST 0U
#define HSLAB_DEVICE(n) ((hslab_device)(n) + 1U)

/* count values of one type. The structure does not own the data. */
struct hslab_array {
    void *data;
    size_t count;
    struct hslab_type type;
    const char *name;    /* or NULL */
    hslab_device device; /* whose memory data points into */
};

/* The indices [begin, end). */
struct hslab_range {
    size_t begin, end;
};

/* Memory on devices: hslab_devices(3). */

/* How many devices this process can use. Always 0 unless hslab was configured --with-offload. */
HSLAB_API size_t hslab_device_count(void);

/* Allocate count items of size bytes, which are not zeroed. NULL means failure. */
HSLAB_API HSLAB_NODISCARD void *hslab_device_alloc(struct hslab_pool *pool, hslab_device device,
                                                   size_t count, size_t size,
                                                   struct hslab_error *err);

/* Copy bytes within a device, between two, or between one and the host. */
HSLAB_CHECKED hslab_device_copy(void *to, hslab_device to_device, const void *from,
                                hslab_device from_device, size_t bytes, struct hslab_error *err);

/* Worlds, blocks and collectives: hslab_blocks(3). */

struct hslab_world;

/* Make a world from a duplicate of comm or, for MPI_COMM_NULL, of this process alone. Collective.
 */
HSLAB_CHECKED hslab_world_create(struct hslab_pool *pool, const struct hslab_world **world,
                                 MPI_Comm comm, struct hslab_error *err);

/* The same, for an MPI that can read and write the memory of devices. Collective. */
HSLAB_CHECKED hslab_world_create_gpu_aware(struct hslab_pool *pool,
                                           const struct hslab_world **world, MPI_Comm comm,
                                           struct hslab_error *err);

HSLAB_API size_t hslab_world_rank(const struct hslab_world *world);
HSLAB_API size_t hslab_world_size(const struct hslab_world *world);

/* Whether any rank has failed. If so, all get the error of the lowest failed rank. Collective. */
HSLAB_API bool hslab_any_failed(const struct hslab_world *world, bool failed,
                                struct hslab_error *err);

/* Units of work with global ids, consecutive on each rank. A rank may hold any number, or none. */
struct hslab_blocks {
    const struct hslab_world *world;
    size_t count;             /* of the blocks on all ranks together */
    struct hslab_range local; /* this rank's ids */
    const size_t *starts;     /* each rank's first id, then count */

    /* By id, if the blocks are from hslab_blocks_create_on(). NULL if all are on the host. */
    const hslab_device *devices;
};

/* Number the blocks of every rank, this one having local_count. Collective. */
HSLAB_CHECKED hslab_blocks_create(struct hslab_pool *pool, struct hslab_blocks *blocks,
                                  const struct hslab_world *world, size_t local_count,
                                  struct hslab_error *err);

/* The same, with the host or a device for each local block. Collective. */
HSLAB_CHECKED hslab_blocks_create_on(struct hslab_pool *pool, struct hslab_blocks *blocks,
                                     const struct hslab_world *world, size_t local_count,
                                     const hslab_device *devices, struct hslab_error *err);

/* The rank that holds a block. */
HSLAB_API size_t hslab_blocks_rank_of(const struct hslab_blocks *blocks, size_t id);

enum hslab_operation { HSLAB_SUM, HSLAB_MIN, HSLAB_MAX };

/*
 * values has n numbers for each local block. Combine the numbers of all the blocks, in order of id,
 * into n results on every rank. Collective.
 */
HSLAB_CHECKED hslab_blocks_reduce(const struct hslab_blocks *blocks, enum hslab_operation operation,
                                  struct hslab_type type, size_t n, const void *values,
                                  void *results, struct hslab_error *err);

/*
 * Replace the n values of each local block by their sums over the blocks with lower ids. totals,
 * unless it is NULL, gets the n sums over all the blocks. Collective.
 */
HSLAB_CHECKED hslab_blocks_scan(const struct hslab_blocks *blocks, struct hslab_type type, size_t n,
                                void *values, void *totals, struct hslab_error *err);

/*
 * mine has an array for each local block. Point *all at copies of the arrays of all the blocks, in
 * order of id. Collective.
 */
HSLAB_CHECKED hslab_blocks_gather(struct hslab_pool *pool, const struct hslab_blocks *blocks,
                                  const struct hslab_array *mine, const struct hslab_array **all,
                                  struct hslab_error *err);

/* Messages: hslab_blocks(3). */

struct hslab_message {
    size_t source;      /* any id that the sender chooses, usually its block's */
    size_t destination; /* a block */
    struct hslab_array array;
};

struct hslab_messages {
    struct hslab_message *items;
    size_t count;
};

/* Append to a list that started as zeros. */
HSLAB_CHECKED hslab_messages_add(struct hslab_pool *pool, struct hslab_messages *messages,
                                 struct hslab_message message, struct hslab_error *err);

/*
 * Deliver messages to blocks that do not know they are coming. *in is ordered by destination, then
 * source, then sending order. Each array arrives on its destination's device. One that is there
 * already is not copied, so its data must outlive *in. Copies are aligned to 8 bytes. Collective.
 */
HSLAB_CHECKED hslab_exchange(struct hslab_pool *pool, const struct hslab_blocks *blocks,
                             struct hslab_messages out, struct hslab_messages *in,
                             struct hslab_error *err);

/* The messages for one block, among those that hslab_exchange() delivered. */
HSLAB_API struct hslab_messages hslab_messages_for(struct hslab_messages in, size_t block);

/* Where blocks are: hslab_blocks(3). */

/* A box. An unused axis is 0 at both ends, and a box with a low end above its high one is empty. */
struct hslab_bounds {
    double low[3], high[3];
};

/* The boxes of all the blocks, which every rank can search. */
struct hslab_atlas;

/*
 * Make an atlas from the box of each local block. period has the length of each of three axes, or 0
 * for an axis that does not wrap. It may be NULL if none does. Collective.
 */
HSLAB_CHECKED hslab_atlas_create(struct hslab_pool *pool, struct hslab_atlas **atlas,
                                 const struct hslab_blocks *blocks,
                                 const struct hslab_bounds *boxes, const double *period,
                                 struct hslab_error *err);

struct hslab_neighbour {
    size_t block;
    int image[3]; /* the block is near when moved by this many periods along each axis */
};

struct hslab_neighbours {
    struct hslab_neighbour *items; /* by block, then image */
    size_t count;
};

/*
 * Point *links at a list for each local block: the blocks whose boxes touch its own, or lie within
 * margin of it.
 */
HSLAB_CHECKED hslab_atlas_link(struct hslab_pool *pool, const struct hslab_atlas *atlas,
                               double margin, struct hslab_neighbours **links,
                               struct hslab_error *err);

/* Plans: hslab_plan(3). */

/* Elements that a local block sends to another, or receives from it. */
struct hslab_transfer {
    size_t block, other;   /* the local block, and the block at the other end */
    const size_t *indices; /* of count elements in the local block's arrays */
    size_t count;
};

struct hslab_transfers {
    const struct hslab_transfer *items;
    size_t count;
};

/* A fixed pattern of transfers, which can be run many times, as for the ghost cells of a mesh. */
struct hslab_plan;

/*
 * Make a plan, and check that every send has its receive. The lists are not needed afterwards.
 * Collective.
 */
HSLAB_CHECKED hslab_plan_create(struct hslab_pool *pool, struct hslab_plan **plan,
                                const struct hslab_blocks *blocks, struct hslab_transfers sends,
                                struct hslab_transfers receives, struct hslab_error *err);

/*
 * Carry out the transfers on n arrays of each local block. arrays has the n of the first local
 * block, then those of the next, and so on, each on its block's device. Collective.
 */
HSLAB_CHECKED hslab_plan_run(struct hslab_plan *plan, const struct hslab_array *arrays, size_t n,
                             struct hslab_error *err);

/* Routing: hslab_routing(3). Rows arrive at a block in order of sending rank, then of row. */

struct hslab_routing;

/* Make an empty routing, which reuses its memory from plan to plan. Collective. */
HSLAB_CHECKED hslab_routing_create(struct hslab_pool *pool, struct hslab_routing **routing,
                                   const struct hslab_blocks *blocks, struct hslab_error *err);

/*
 * Plan to send each of n rows to the block that destinations names. A row whose destination is the
 * number of blocks is not sent. destinations must last until the next plan. Collective.
 */
HSLAB_CHECKED hslab_routing_plan(struct hslab_routing *routing, const uint32_t *destinations,
                                 size_t n, struct hslab_error *err);

/*
 * A callback that is given n points in the box of a local block, and sets how strongly the block
 * claims each of them. A strength of 0 is no claim.
 */
typedef void hslab_claim(void *context, size_t block, const double *points, size_t n,
                         uint32_t *strengths);

/*
 * Set destinations[i] to the block that claims point i most strongly, and plan to send n rows
 * there. The lowest block wins a tie, and a row that no block claims is not sent. Collective.
 */
HSLAB_CHECKED hslab_routing_claim(struct hslab_routing *routing, const struct hslab_atlas *atlas,
                                  const double *points, size_t dimensions, size_t n,
                                  hslab_claim *claim, void *context, uint32_t *destinations,
                                  struct hslab_error *err);

/* How many rows come to a local block. */
HSLAB_API size_t hslab_routing_arrivals(const struct hslab_routing *routing, size_t block);

/* Send width bytes for each row, replacing what was sent before. Collective. */
HSLAB_CHECKED hslab_routing_send(struct hslab_routing *routing, const void *rows, size_t width,
                                 struct hslab_error *err);

/* Copy the rows that have come to a local block into rows. */
HSLAB_API void hslab_routing_take(const struct hslab_routing *routing, size_t block, void *rows);

/* Get ready for answers of width bytes. What was sent can still be taken. Collective. */
HSLAB_CHECKED hslab_routing_expect(struct hslab_routing *routing, size_t width,
                                   struct hslab_error *err);

/* Give the answers to all the rows that came to a local block. */
HSLAB_API void hslab_routing_answer(struct hslab_routing *routing, size_t block,
                                    const void *answers);

/*
 * Bring back an answer for each row. A row that was not sent gets *missing, or zeros if missing is
 * NULL. Collective.
 */
HSLAB_API void hslab_routing_reply(struct hslab_routing *routing, void *answers,
                                   const void *missing);

/*
 * Send an array with a value for each row, from the host or a device. Set arrived[i] to what has
 * come to local block number i, on its device. Collective.
 */
HSLAB_CHECKED hslab_routing_send_array(struct hslab_pool *pool, struct hslab_routing *routing,
                                       const struct hslab_array *rows, struct hslab_array *arrived,
                                       struct hslab_error *err);

/*
 * answers[i] has a value for each row that came to local block number i. Bring them back into
 * replies, as hslab_routing_reply() does. Each array may be on the host or a device. Collective.
 */
HSLAB_CHECKED hslab_routing_reply_array(struct hslab_routing *routing,
                                        const struct hslab_array *answers,
                                        const struct hslab_array *replies, const void *missing,
                                        struct hslab_error *err);

/* Sorting: hslab_sort_by_key(3). */

enum hslab_ties {
    HSLAB_TIES_TOGETHER, /* every copy of a key is on one block, for matching */
    HSLAB_TIES_SPREAD    /* equal keys may span blocks, which keeps them balanced */
};

struct hslab_sort;

/*
 * Order the rows of all ranks over the blocks: by the first of key_count arrays, then by the next,
 * then by rank, then by row. Collective.
 */
HSLAB_CHECKED hslab_sort_by_key(struct hslab_pool *pool, struct hslab_sort **sort,
                                const struct hslab_blocks *blocks, const struct hslab_array *keys,
                                size_t key_count, enum hslab_ties ties, struct hslab_error *err);

/* Send an array, with width bytes for each row, to the blocks where the keys went. Collective. */
HSLAB_CHECKED hslab_sort_carry(struct hslab_sort *sort, const void *rows, size_t width,
                               struct hslab_error *err);

struct hslab_sorted {
    const void *data;    /* valid until the next call with this sort */
    size_t first, count; /* the place of the first row in the whole order, and how many */
};

/* A local block's part of the array last carried, in order. */
HSLAB_API struct hslab_sorted hslab_sort_take(struct hslab_sort *sort, size_t block);

/*
 * Carry an array from the host or a device. Set sorted[i] to the part of local block number i, in
 * order and on its device. Collective.
 */
HSLAB_CHECKED hslab_sort_carry_array(struct hslab_pool *pool, struct hslab_sort *sort,
                                     const struct hslab_array *rows, struct hslab_array *sorted,
                                     struct hslab_error *err);

/*
 * answers[i] has a value for each sorted row of local block number i. Bring them back into replies,
 * in the order that this rank's rows had before the sort. Collective.
 */
HSLAB_CHECKED hslab_sort_reply(struct hslab_sort *sort, const struct hslab_array *answers,
                               const struct hslab_array *replies, struct hslab_error *err);

/* A stage of one's own: hslab_stage(3). */

/* One run of a stage. */
struct hslab_stage {
    struct hslab_pool *pool; /* lasts until the output has been written */
    const struct hslab_world *world;
    void *context; /* the definition's */
};

enum hslab_stage_input {
    HSLAB_STAGE_ROWS,   /* anything that has rows, a mesh too */
    HSLAB_STAGE_PIECES, /* a mesh or an array, of even Cartesian cells */
    HSLAB_STAGE_NOTHING
};

/* An option --name VALUE. */
struct hslab_stage_option {
    const char *name, *value, *help;
};

struct hslab_stage_definition {
    const char *name;    /* with which its messages start */
    const char *summary; /* a sentence for --help */
    enum hslab_stage_input input;
    bool writes; /* it adds columns or fields; if not, it prints or keeps its answer */
    const struct hslab_stage_option *options; /* ending with a row of zeros, or NULL */

    /* Called on every rank, once the input is open. */
    enum hslab_status (*run)(struct hslab_stage *stage, struct hslab_error *err);
    void *context;
};

/* Be a tool, in place of all of main(), and return the exit status. It starts MPI if launched. */
HSLAB_API int hslab_stage_main(const struct hslab_stage_definition *definition, int argc,
                               char **argv);

/* Run a stage on a command line, inside a program that has a world of its own. Collective. */
HSLAB_CHECKED hslab_stage_run(const struct hslab_stage_definition *definition,
                              const struct hslab_world *world, int argc, char **argv,
                              struct hslab_error *err);

/* The value of one of the definition's options, or NULL if it was not given. */
HSLAB_API const char *hslab_stage_option(const struct hslab_stage *stage, const char *name);

/* A column of a table, or a field of a mesh. */
struct hslab_stage_variable {
    const char *name;
    struct hslab_type type;
    size_t components;    /* values in each row; 0 is taken for 1 */
    const char *unit;     /* or NULL */
    const void *missing;  /* the value that stands for a missing one, or NULL if none does */
    unsigned lower_faces; /* bit a is set if a field sits on its cells' lower faces along axis a */
};

struct hslab_stage_variables {
    const struct hslab_stage_variable *items;
    size_t count;
};

/* The input as rows: those that its selection leaves. */
struct hslab_stage_rows {
    size_t count;            /* on all ranks together */
    struct hslab_range mine; /* this rank's share */
    struct hslab_stage_variables columns;
    double box_low[3], period[3]; /* positions wrap along each axis whose period is not 0 */
};

/* Collective. */
HSLAB_CHECKED hslab_stage_get_rows(struct hslab_stage *stage, struct hslab_stage_rows *rows,
                                   struct hslab_error *err);

/* Fill an array with a column's values, from row first on, in its own type or as HSLAB_F64. */
HSLAB_CHECKED hslab_stage_read_column(struct hslab_stage *stage, const char *name, size_t first,
                                      const struct hslab_array *values, struct hslab_error *err);

/* Make the output a new table, with so many rows on this rank, not the input's rows. Collective. */
HSLAB_CHECKED hslab_stage_new_table(struct hslab_stage *stage, size_t rows,
                                    struct hslab_error *err);

/* Add a column to the output, and set *values to room for this rank's rows of it. Collective. */
HSLAB_CHECKED hslab_stage_add_column(struct hslab_stage *stage,
                                     const struct hslab_stage_variable *column,
                                     struct hslab_array *values, struct hslab_error *err);

/* A box of cells of one level. An axis that the mesh lacks has one cell. */
struct hslab_stage_piece {
    size_t level;
    int64_t low[3];             /* the index of its first cell, among all those of the level */
    size_t cells[3];            /* along each axis, without ghosts */
    struct hslab_bounds bounds; /* of those cells; bounds.low is the piece's origin */
    double width[3];            /* of a cell */

    /* Cell (i, j, k) is value first + i * steps[0] + j * steps[1] + k * steps[2] of an array. */
    size_t count; /* of values, with the ghosts, whose indices go below 0 and beyond cells[] */
    ptrdiff_t first, steps[3];
};

/* The input as pieces: the blocks that its selection touches. */
struct hslab_stage_pieces {
    struct hslab_blocks blocks;            /* a block for each piece */
    const struct hslab_stage_piece *items; /* this rank's, in order of id */
    size_t dimensions;
    struct hslab_bounds domain;
    double period[3]; /* 0 for an axis that does not wrap */
    struct hslab_stage_variables fields;
};

/* Share out the pieces, each with so many layers of ghost cells. Call it once. Collective. */
HSLAB_CHECKED hslab_stage_get_pieces(struct hslab_stage *stage, size_t ghosts,
                                     struct hslab_stage_pieces *pieces, struct hslab_error *err);

/* Set *values to a field of a piece and its ghosts, in pool, in its own type or as HSLAB_F64. */
HSLAB_CHECKED hslab_stage_read_field(struct hslab_pool *pool, struct hslab_stage *stage,
                                     const char *name, size_t block, struct hslab_type type,
                                     struct hslab_array *values, struct hslab_error *err);

/* The same for bytes that are 1 in the cells that count: selected, and under no finer piece. */
HSLAB_CHECKED hslab_stage_read_mask(struct hslab_pool *pool, struct hslab_stage *stage,
                                    size_t block, struct hslab_array *mask,
                                    struct hslab_error *err);

/* Add a field to the output, and point *values at room for each local piece. Collective. */
HSLAB_CHECKED hslab_stage_add_field(struct hslab_stage *stage,
                                    const struct hslab_stage_variable *field,
                                    const struct hslab_array **values, struct hslab_error *err);

/* Writing events: hslab_events(3). */

/* What rows belong to: an event or, if its last parts are HSLAB_WHOLE, a subrun, run or file. */
struct hslab_event_id {
    int64_t run, subrun, event;
};

#define HSLAB_WHOLE INT64_MIN

struct hslab_events_product {
    const char *name;
    const struct hslab_stage_variable *columns;
    size_t column_count;
    const char *sequence; /* or NULL for that of its module */
};

/* It is the same on every rank. What follows product_count may be left as zeros. */
struct hslab_events_definition {
    const char *path;
    const char *layout; /* a name from hslab-layouts(7) */
    const struct hslab_events_product *products;
    size_t product_count;

    size_t writers;      /* how many of the last ranks are writers, which the others feed */
    size_t shards;       /* for the sharded layout */
    size_t compression;  /* deflate's level */
    size_t memory;       /* bytes for each rank */
    const char *keys;    /* the names of the key columns, if not "run,subrun,evt" */
    const char *process; /* the name to record */
};

struct hslab_event_writer;

/* Start a set of events. The definition is not needed afterwards. Collective. */
HSLAB_CHECKED hslab_events_create(struct hslab_pool *pool, struct hslab_event_writer **writer,
                                  const struct hslab_world *world,
                                  const struct hslab_events_definition *definition,
                                  struct hslab_error *err);

/* Add rows to the product with a number. values[c] is copied, and has the rows of column c. */
HSLAB_CHECKED hslab_events_append(struct hslab_event_writer *writer, struct hslab_event_id id,
                                  size_t product, size_t rows, const void *const *values,
                                  struct hslab_error *err);

/*
 * Put the set under its name, unless some rank has failed, in an append or by its own account.
 * Writers call this at once, and do their work in it. Collective.
 */
HSLAB_CHECKED hslab_events_commit(struct hslab_event_writer *writer, bool failed,
                                  struct hslab_error *err);

/* Spectra: hslab_all_spectra(3). */

enum hslab_spectra_choice {
    HSLAB_SPECTRA_SAME, /* TT EE BB */
    HSLAB_SPECTRA_TE,   /* and TE ET */
    HSLAB_SPECTRA_ALL   /* and TB BT EB BE */
};

struct hslab_spectra_request {
    /* The same on every rank. */
    size_t lmax, mmax;
    size_t components; /* of each set: 1 for T, 2 for E and B, 3 for all */
    size_t gangs;      /* of consecutive ranks; the first (ranks mod gangs) have one rank more */
    enum hslab_spectra_choice spectra;

    /* The same within a gang. Sets are numbered through the gangs in order. */
    size_t sets;

    /* This rank's own. Each m from 0 to mmax is on one rank of the gang. */
    size_t m_count;
    const size_t *m_values;
    const double *alm; /* by set, component, m as listed, and l from m to lmax: re, im */
    size_t memory;     /* bytes for other gangs' sets, or 0 for the default */
};

/* The pairs that one rank is left with. */
struct hslab_spectra_result {
    size_t pairs, spectra;
    const char *names[9];   /* of the spectra */
    size_t *first, *second; /* by pair: the numbers of its two sets */
    double *cl;             /* by pair, spectrum, and l from 0 to lmax */
};

/* Compute the spectra of every pair of sets, each on one rank. Collective over comm. */
HSLAB_CHECKED hslab_all_spectra(MPI_Comm comm, const struct hslab_spectra_request *request,
                                struct hslab_spectra_result *result, struct hslab_error *err);

/* Release a result's arrays. After a failure there are none, and this is harmless. */
HSLAB_API void hslab_spectra_result_free(struct hslab_spectra_result *result);

#ifdef __cplusplus
}
#endif

#endif
