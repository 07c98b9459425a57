#include "spectra/pairs/visit.h"

enum hslab_status hslab_visits_create(struct hslab_pool *pool, struct hslab_visits *visits,
                                      const struct hslab_pair_job *job, size_t own_components,
                                      struct hslab_error *err)
{
    *visits = (struct hslab_visits){.pool = pool, .job = job, .own_components = own_components};
    visits->rows = hslab_alloc(pool, job->lmax + 1, sizeof(void *), err);
    if (!visits->rows)
        return HSLAB_FAILED;
    const size_t ranks = job->gang->all->size;
    return HSLAB_NEW(pool, visits->out, ranks, err) || HSLAB_NEW(pool, visits->in, ranks, err);
}

/*
 * Lay out a buffer for this rank's l in a window, with the rows of some components at each l. The
 * l that one rank of the partner gang holds lie together, and become that rank's span. Each l's
 * place is left in visits->rows. The spans start out empty.
 */
static enum hslab_status lay_out(struct hslab_visits *visits, struct hslab_span *spans,
                                 struct hslab_buffer *buffer, size_t partner, size_t components,
                                 struct hslab_range window, struct hslab_error *err)
{
    const struct hslab_pair_job *job = visits->job;
    const struct hslab_world *gang = &job->gang->world;
    const struct hslab_range ranks = hslab_share(job->gang->all->size, partner, job->gang->count);
    const size_t partner_size = ranks.end - ranks.begin;
    struct hslab_span *partner_spans = spans + ranks.begin;
    const size_t first_l = hslab_first_own_l(gang, window.begin);
    const size_t bytes_per_m = components * sizeof(struct hslab_complex);

    size_t total = 0;
    for (size_t l = first_l; l < window.end; l += gang->size) {
        const size_t bytes = hslab_pair_row_length(job, l) * bytes_per_m;
        partner_spans[l % partner_size].bytes += bytes;
        total += bytes;
    }
    if (hslab_reserve(visits->pool, buffer, total, err))
        return HSLAB_FAILED;

    /* Give each span its start. Then empty it, and let it grow back as its rows are placed. */
    char *next = buffer->data;
    for (size_t r = 0; r < partner_size; r++) {
        partner_spans[r].data = next;
        next += partner_spans[r].bytes;
        partner_spans[r].bytes = 0;
    }
    for (size_t l = first_l; l < window.end; l += gang->size) {
        struct hslab_span *span = &partner_spans[l % partner_size];
        struct hslab_complex *start = span->data;
        visits->rows[l] = start + span->bytes / sizeof *start;
        span->bytes += hslab_pair_row_length(job, l) * bytes_per_m;
    }
    return HSLAB_OK;
}

/* Copy the row of l of every component of this gang's sets to out. */
static void pack_rows(struct hslab_complex *out, const struct hslab_pair_job *job, size_t l)
{
    const size_t length = hslab_pair_row_length(job, l);
    for (size_t s = job->gang->sets.begin; s < job->gang->sets.end; s++) {
        const struct hslab_set *set = &job->sets[s];
        for (size_t c = 0; c < set->components; c++) {
            memcpy(out, set->alm.components[c] + set->alm.rows[l], length * sizeof *out);
            out += length;
        }
    }
}

/* Pack what this rank sends, and make room for what it receives. */
static enum hslab_status prepare_exchange(struct hslab_visits *visits,
                                          const struct hslab_gang_step *step,
                                          size_t visitor_components, struct hslab_range window,
                                          struct hslab_error *err)
{
    const struct hslab_gang *gang = visits->job->gang;
    memset(visits->out, 0, gang->all->size * sizeof *visits->out);
    memset(visits->in, 0, gang->all->size * sizeof *visits->in);

    if (step->sends) {
        if (lay_out(visits, visits->out, &visits->sent, step->host, visits->own_components, window,
                    err))
            return HSLAB_FAILED;
        const size_t first_l = hslab_first_own_l(&gang->world, window.begin);
        for (size_t l = first_l; l < window.end; l += gang->world.size)
            pack_rows(visits->rows[l], visits->job, l);
    }

    /* This comes last, so that visits->rows is left pointing at what is received. */
    if (!step->receives)
        return HSLAB_OK;
    return lay_out(visits, visits->in, &visits->received, step->visitor, visitor_components, window,
                   err);
}

enum hslab_status hslab_visits_exchange(struct hslab_visits *visits,
                                        const struct hslab_gang_step *step,
                                        size_t visitor_components, struct hslab_range window,
                                        struct hslab_error *err)
{
    const struct hslab_world *all = visits->job->gang->all;
    const enum hslab_status status =
        prepare_exchange(visits, step, visitor_components, window, err);
    if (hslab_agree(all, status, err))
        return HSLAB_FAILED;
    hslab_exchange_spans(all, visits->out, visits->in);
    return HSLAB_OK;
}
