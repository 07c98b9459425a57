/*
 * A program that writes events with hslab.h alone, for test/append.bats:
 *
 *     append HOW WRITERS EVENTS LAYOUT...
 *
 * It writes LAYOUT.h5 for each layout, with the events that oracles/append.py makes too. HOW is the
 * division of the work (event, sequence or both), or something unusual to do.
 */
#include <hslab.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define MOST_HITS 700
#define SUBRUNS 4

enum { SPILL, HITS, NOTES, EXPOSURE };

static const struct hslab_stage_variable spill[] = {
    {"run", {HSLAB_UINT, 4}},
    {"subrun", {HSLAB_UINT, 1}},
    {"evt", {HSLAB_INT, 8}},
    {"label", {HSLAB_STRING, 6}},
};
static const struct hslab_stage_variable hits[] = {
    {"run", {HSLAB_UINT, 4}}, {"subrun", {HSLAB_INT, 2}},        {"evt", {HSLAB_UINT, 4}},
    {"cell", {HSLAB_INT, 4}}, {"position", {HSLAB_FLOAT, 8}, 3},
};
static const struct hslab_stage_variable notes[] = {{"energy", {HSLAB_FLOAT, 4}, 1, "GeV"}};
static const struct hslab_stage_variable exposure[] = {
    {"run", {HSLAB_UINT, 4}}, {"subrun", {HSLAB_UINT, 4}}, {"pot", {HSLAB_FLOAT, 8}}};

static const struct hslab_events_product products[] = {
    [SPILL] = {"spill", spill, LENGTH(spill), "beam"},
    [HITS] = {"rec.hits", hits, LENGTH(hits)},
    [NOTES] = {"rec.notes", notes, LENGTH(notes)},
    [EXPOSURE] = {"exposure", exposure, LENGTH(exposure), "beam"},
};

static const char *how;
static size_t rank, generators, event_count;

static bool doing(const char *word)
{
    return strcmp(how, word) == 0;
}

static struct hslab_event_id id_of(size_t e)
{
    return (struct hslab_event_id){7, (int64_t)(e % SUBRUNS), (int64_t)e};
}

/* Whether this rank makes sequence 0 or 1 of an event. */
static bool is_mine(size_t e, size_t sequence)
{
    if (doing("sequence"))
        return sequence % generators == rank;
    if (doing("both"))
        return (e / 3 + sequence) % generators == rank;
    return e % generators == rank || (doing("twice") && e == 5 && sequence == 1);
}

static enum hslab_status append_spill(struct hslab_event_writer *writer, size_t e,
                                      struct hslab_error *err)
{
    char label[8] = "";
    snprintf(label, sizeof label, "e%zu", e % 10000);
    const void *values[] = {NULL, NULL, NULL, label};
    return hslab_events_append(writer, id_of(e), SPILL, 1, values, err);
}

/* The hits come in two calls, with another product between them. */
static enum hslab_status append_hits(struct hslab_event_writer *writer, size_t e,
                                     struct hslab_error *err)
{
    const size_t n = e % 50 == 9 ? MOST_HITS : e % 4;
    int32_t cells[MOST_HITS];
    double positions[MOST_HITS][3];
    for (size_t i = 0; i < n; i++) {
        cells[i] = (int32_t)e - (int32_t)i;
        for (size_t axis = 0; axis < 3; axis++)
            positions[i][axis] = (double)(e + i) + 0.25 * (double)axis;
    }
    const void *first[] = {NULL, NULL, NULL, cells, positions};
    const void *rest[] = {NULL, NULL, NULL, &cells[n / 2], positions[n / 2]};
    const void *note[] = {&(float){(float)e / 2}};
    return hslab_events_append(writer, id_of(e), HITS, n / 2, first, err) ||
           hslab_events_append(writer, id_of(e), NOTES, e % 2, note, err) ||
           hslab_events_append(writer, id_of(e), HITS, n - n / 2, rest, err);
}

static enum hslab_status append_exposures(struct hslab_event_writer *writer,
                                          struct hslab_error *err)
{
    for (size_t s = 0; s < SUBRUNS; s++) {
        const struct hslab_event_id id = {7, (int64_t)s, HSLAB_WHOLE};
        const void *values[] = {NULL, NULL, &(double){1.5 * (double)s}};
        if (is_mine(s, 0) && hslab_events_append(writer, id, EXPOSURE, 1, values, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status do_the_unusual(struct hslab_event_writer *writer, struct hslab_error *err)
{
    const void *values[] = {NULL, NULL, NULL, "label"};
    if (doing("die"))
        raise(SIGKILL);
    if (doing("give-up"))
        return HSLAB_FAILED;
    if (doing("empty-event"))
        return hslab_events_append(writer, (struct hslab_event_id){8, 0, 0}, HITS, 0, NULL, err);

    /* These ignore their failures, which must fail the commit all the same. */
    struct hslab_event_id id = {7, 256, 0};
    if (doing("wrong-level"))
        id = (struct hslab_event_id){7, 1, HSLAB_WHOLE};
    if (doing("wide-key") || doing("wrong-level")) {
        if (hslab_events_append(writer, id, SPILL, 1, values, err) == HSLAB_OK)
            abort();
    }
    return HSLAB_OK;
}

/* The events go backwards, and the subruns are mixed. */
static enum hslab_status generate(struct hslab_event_writer *writer, struct hslab_error *err)
{
    for (size_t left = event_count; left > 0; left--) {
        const size_t e = left - 1;
        if (is_mine(e, 0) && append_spill(writer, e, err))
            return HSLAB_FAILED;
        if (is_mine(e, 1) && append_hits(writer, e, err))
            return HSLAB_FAILED;
    }
    if (event_count > 0 && append_exposures(writer, err))
        return HSLAB_FAILED;
    return rank + 1 == generators ? do_the_unusual(writer, err) : HSLAB_OK;
}

static enum hslab_status write_set(const struct hslab_world *world, const char *layout,
                                   struct hslab_error *err)
{
    char path[64];
    snprintf(path, sizeof path, "%s.h5", layout);
    const struct hslab_stage_variable numbers = {"evt.seq", {HSLAB_INT, 8}};
    const struct hslab_events_product numbered = {"numbered", &numbers, 1};
    struct hslab_events_definition definition = {
        .path = path,
        .layout = layout,
        .products = products,
        .product_count = doing("disagree") && rank == 1 ? 2 : LENGTH(products),
        .writers = hslab_world_size(world) - generators,
        .memory = doing("measure") ? 8 << 20 : 1,
    };
    if (doing("index-name")) {
        definition.products = &numbered;
        definition.product_count = 1;
    }
    struct hslab_pool pool = {0};
    struct hslab_event_writer *writer;
    enum hslab_status status = hslab_events_create(&pool, &writer, world, &definition, err);
    if (status == HSLAB_OK) {
        const bool failed = rank < generators && generate(writer, err);
        status = hslab_events_commit(writer, failed, err);
    }
    hslab_pool_release(&pool);
    return status;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    struct hslab_pool pool = {0};
    struct hslab_error err;
    const struct hslab_world *world;
    if (argc < 5 || hslab_world_create(&pool, &world, MPI_COMM_WORLD, &err))
        return 2;
    how = argv[1];
    rank = hslab_world_rank(world);
    generators = hslab_world_size(world) - strtoul(argv[2], NULL, 10);
    event_count = strtoul(argv[3], NULL, 10);

    enum hslab_status status = HSLAB_OK;
    for (int i = 4; i < argc && status == HSLAB_OK; i++)
        status = write_set(world, argv[i], &err);
    if (status && rank == 0)
        fprintf(stderr, "hslab_events: %s\n", err.text);
    if (doing("measure")) {
        struct rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        printf("%ld\n", usage.ru_maxrss / 1024);
    }
    hslab_pool_release(&pool);
    MPI_Finalize();
    return status ? 1 : 0;
}
