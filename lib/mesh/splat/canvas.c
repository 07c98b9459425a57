#include "mesh/splat/canvas.h"

#include "par/threads.h"

#define LEAST_STRIP_SHIFT 1
#define MOST_STRIP_PIXELS ((size_t)1 << 15) /* so that a strip stays in a core's cache */
#define STRIPS_PER_CORE 8
#define MOST_STRIPS ((size_t)1024) /* on a rank, which bounds the memory of the marks */
#define WORD_BITS 64
#define MARKED_TOGETHER ((size_t)32) /* words of spots, in one task */

/* Every rank has to cut the same strips, so this may not depend on its own threads. */
static size_t choose_strip_shift(const struct hslab_splat_canvas *canvas)
{
    const size_t *size = canvas->subject->camera.size;
    const size_t ranks = canvas->world->size;
    const size_t wanted = STRIPS_PER_CORE * (ranks > 1 ? 2 * ranks : canvas->threads);
    size_t shift = LEAST_STRIP_SHIFT;
    while ((size[0] >> shift) >= 2 * wanted && (size[1] << shift) <= MOST_STRIP_PIXELS / 2)
        shift++;
    while ((size[0] >> shift) > MOST_STRIPS * ranks)
        shift++;
    return shift;
}

struct hslab_range hslab_splat_strip_rows(const struct hslab_splat_canvas *canvas, size_t strip)
{
    const size_t end = (strip + 1) << canvas->strip_shift;
    return (struct hslab_range){.begin = strip << canvas->strip_shift,
                                .end = hslab_min(end, canvas->subject->camera.size[0])};
}

enum hslab_status hslab_splat_canvas_start(struct hslab_pool *pool,
                                           struct hslab_splat_canvas *canvas,
                                           const struct hslab_world *world,
                                           const struct hslab_subject *subject,
                                           struct hslab_error *err)
{
    const size_t *size = subject->camera.size;
    *canvas = (struct hslab_splat_canvas){
        .world = world, .subject = subject, .threads = hslab_thread_count(world), .pool = pool};
    canvas->strip_shift = choose_strip_shift(canvas);
    const size_t height = (size_t)1 << canvas->strip_shift;
    canvas->all_strips = hslab_ceil_div(size[0], height);
    canvas->strip_count = hslab_round_robin_count(canvas->all_strips, world->rank, world->size);

    struct hslab_strip strip = {
        .width = size[1],
        .stride = size[1] + HSLAB_STRIP_PADDING,
        .channels = subject->mean ? 2 : 1,
    };
    const size_t pixels = hslab_saturating_product(height, strip.stride);
    const size_t all_sums = hslab_saturating_product(pixels, strip.channels * canvas->strip_count);
    double *sums;
    if (HSLAB_NEW(pool, canvas->strips, canvas->strip_count, err) ||
        HSLAB_BULK(pool, sums, all_sums, err))
        return HSLAB_FAILED;

    for (size_t s = 0; s < canvas->strip_count; s++) {
        strip.rows = hslab_splat_strip_rows(canvas, s * world->size + world->rank);
        for (size_t channel = 0; channel < strip.channels; channel++)
            strip.sums[channel] = sums + (s * strip.channels + channel) * pixels;
        canvas->strips[s] = strip;
    }
    return HSLAB_OK;
}

void hslab_splat_clear(const struct hslab_splat_canvas *canvas)
{
    for (size_t s = 0; s < canvas->strip_count; s++) {
        const struct hslab_strip *strip = &canvas->strips[s];
        const size_t pixels = (strip->rows.end - strip->rows.begin) * strip->stride;
        for (size_t channel = 0; channel < strip->channels; channel++)
            memset(strip->sums[channel], 0, pixels * sizeof(double));
    }
}

/* Along one side, the places of a spot's periodic images that reach into the image. */
struct images {
    double first;
    double step;
    size_t count;
};

static inline struct images find_images(const struct hslab_camera *camera, size_t side,
                                        double place, double reach)
{
    const double pixels = (double)(int64_t)camera->size[side];
    struct images images = {.first = place, .step = camera->repeat_pixels[side]};
    if (images.step == 0) {
        images.count = place + reach >= 0 && place - reach < pixels ? 1 : 0;
        return images;
    }

    while (images.first - images.step + reach >= 0)
        images.first -= images.step;
    for (double next = images.first; next - reach < pixels; next += images.step)
        images.count++;
    return images;
}

static inline void visit_strips(const struct hslab_splat_canvas *canvas,
                                const struct hslab_spot *spot,
                                void (*visit)(void *context, size_t strip), void *context)
{
    const struct hslab_camera *camera = &canvas->subject->camera;
    if (spot->amounts[0] == 0 && spot->amounts[1] == 0)
        return;
    double reach[2];
    hslab_subject_reach(canvas->subject, spot->size, reach);
    if (find_images(camera, 1, spot->place[1], reach[1]).count == 0)
        return;

    const struct hslab_range all_rows = {.end = camera->size[0]};
    const struct images images = find_images(camera, 0, spot->place[0], reach[0]);
    double place = images.first;
    for (size_t i = 0; i < images.count; i++) {
        const struct hslab_range rows = hslab_pixels_reached(place, reach[0], all_rows);
        const size_t shift = canvas->strip_shift;
        for (size_t strip = rows.begin >> shift; strip << shift < rows.end; strip++)
            visit(context, strip);
        place += images.step;
    }
}

void hslab_splat_visit_strips(const struct hslab_splat_canvas *canvas,
                              const struct hslab_spot *spot,
                              void (*visit)(void *context, size_t strip), void *context)
{
    visit_strips(canvas, spot, visit, context);
}

/* The state of hslab_splat_paint(). */
struct painting {
    const struct hslab_splat_canvas *canvas;
    const struct hslab_spot *spots;
    size_t count;
    size_t words;    /* of marks, for each strip */
    uint64_t *marks; /* by strip, then by word */
};

struct marker {
    const struct painting *painting;
    size_t spot;
};

static inline void mark_strip(void *context, size_t strip)
{
    const struct marker *marker = context;
    const struct painting *painting = marker->painting;
    const struct hslab_world *world = painting->canvas->world;
    if (world->size > 1) {
        if (strip % world->size != world->rank)
            return;
        strip /= world->size;
    }
    const uint64_t bit = (uint64_t)1 << (marker->spot % WORD_BITS);
    painting->marks[strip * painting->words + marker->spot / WORD_BITS] |= bit;
}

/* A task: mark the strips that some of the spots reach. */
static enum hslab_status mark_spots(void *context, size_t item, size_t thread,
                                    struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct painting *painting = context;
    const size_t first_word = item * MARKED_TOGETHER;
    for (size_t s = 0; s < painting->canvas->strip_count; s++)
        memset(&painting->marks[s * painting->words + first_word], 0,
               MARKED_TOGETHER * sizeof(uint64_t));

    const size_t end = hslab_min((first_word + MARKED_TOGETHER) * WORD_BITS, painting->count);
    struct marker marker = {.painting = painting};
    for (marker.spot = first_word * WORD_BITS; marker.spot < end; marker.spot++)
        visit_strips(painting->canvas, &painting->spots[marker.spot], mark_strip, &marker);
    return HSLAB_OK;
}

/* Paint one image of a spot, which may miss the strip. */
static inline void paint_image(const struct hslab_brush *brush, const struct hslab_spot *spot,
                               const double *reach, const struct hslab_strip *strip)
{
    const struct hslab_range rows = hslab_pixels_reached(spot->place[0], reach[0], strip->rows);
    if (rows.begin == rows.end)
        return;
    if (reach[0] == 0 && reach[1] == 0)
        hslab_strip_add(strip, rows.begin, (size_t)spot->place[1], spot, 1);
    else
        brush->paint(brush->context, spot, reach, strip);
}

static void paint_spot(const struct hslab_subject *subject, struct hslab_spot spot,
                       const struct hslab_strip *strip)
{
    double reach[2];
    hslab_subject_reach(subject, spot.size, reach);
    const struct images down = find_images(&subject->camera, 0, spot.place[0], reach[0]);
    const struct images across = find_images(&subject->camera, 1, spot.place[1], reach[1]);
    spot.place[0] = down.first;
    for (size_t i = 0; i < down.count; i++) {
        spot.place[1] = across.first;
        for (size_t j = 0; j < across.count; j++) {
            paint_image(&subject->brush, &spot, reach, strip);
            spot.place[1] += across.step;
        }
        spot.place[0] += down.step;
    }
}

/* Copy those of the spots from first on whose bits are set in marks, and return their number. */
static inline size_t copy_marked(struct hslab_spot *out, const struct hslab_spot *spots,
                                 size_t first, uint64_t marks)
{
    size_t count = 0;
    while (marks != 0) {
        out[count++] = spots[first + (size_t)__builtin_ctzll(marks)];
        marks &= marks - 1; /* clears the lowest bit that is set */
    }
    return count;
}

/* A task: paint the spots that are marked for one strip. */
static enum hslab_status paint_strip(void *context, size_t strip, size_t thread,
                                     struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct painting *painting = context;
    const struct hslab_splat_canvas *canvas = painting->canvas;
    const uint64_t *marks = &painting->marks[strip * painting->words];

    /* The spots are far apart in memory. Copying some at a time lets their loads overlap. */
    struct hslab_spot spots[2 * WORD_BITS];
    size_t word = 0;
    while (word < painting->words) {
        size_t count = 0;
        while (word < painting->words && count <= WORD_BITS) {
            count += copy_marked(spots + count, painting->spots, word * WORD_BITS, marks[word]);
            word++;
        }
        for (size_t i = 0; i < count; i++)
            paint_spot(canvas->subject, spots[i], &canvas->strips[strip]);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_splat_paint(struct hslab_splat_canvas *canvas,
                                    const struct hslab_spot *spots, size_t count,
                                    struct hslab_error *err)
{
    if (count == 0 || canvas->strip_count == 0)
        return HSLAB_OK;
    const size_t tasks = hslab_ceil_div(count, MARKED_TOGETHER * WORD_BITS);
    struct painting painting = {
        .canvas = canvas, .spots = spots, .count = count, .words = tasks * MARKED_TOGETHER};
    const size_t bytes = canvas->strip_count * painting.words * sizeof(uint64_t);
    if (hslab_reserve(canvas->pool, &canvas->marks, bytes, err))
        return HSLAB_FAILED;
    painting.marks = canvas->marks.data;
    return hslab_parallel_for(canvas->threads, tasks, mark_spots, &painting, err) ||
           hslab_parallel_for(canvas->threads, canvas->strip_count, paint_strip, &painting, err);
}
