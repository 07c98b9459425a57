/* Each plane of modes is binned by itself, and the planes' sums are then added exactly. */
#include "spectra/power.h"

#include "format/native/deposit_note.h"
#include "kernel/exact.h"
#include "mesh/rows.h"
#include "mesh/select/selection.h"
#include "par/threads.h"
#include "spectra/fourier.h"

enum { MODES, K, FIRST_PAIR };                               /* rows of sums */
enum { FIRSTS, SECONDS, KS, COUNTS, POWERS, NOISES, NAMES }; /* datasets */

struct set {
    const char *name;
    struct hslab_deposit_note deposit;
    size_t fields[2], count; /* two if it is interlaced */
    struct hslab_half_done halves[2];
    double *windows[3]; /* by axis and index: 1 over the window */
};

/* One thread's memory. */
struct workspace {
    struct hslab_complex *planes; /* by set, and one more */
    double *sums, *ks;
    uint32_t *bins;
};

struct analysis {
    struct hslab_pool *pool;
    struct hslab_fourier fourier;
    struct set *sets;
    size_t set_count, pairs, bins;
    double longest, volume;          /* of the box */
    double *squares[3];              /* by axis and index: k^2, in units of the fundamental's */
    struct hslab_complex *phases[3]; /* the same: what undoes a shift of half a cell */
    struct workspace *spaces;
    struct hslab_sum *sums; /* by row of sums and bin, then each set's mode 0 */
};

static double frequency(size_t index, size_t size)
{
    return 2 * index <= size ? (double)index : (double)index - (double)size;
}

static enum hslab_status add_set(struct analysis *a, struct hslab_mesh *mesh, const char *name,
                                 struct hslab_error *err)
{
    const struct hslab_table *table = mesh->table;
    struct set *set = &a->sets[a->set_count++];
    const char *shifted;
    *set = (struct set){name, .count = 1};
    if (hslab_mesh_real_field(mesh, name, set->fields, err) ||
        hslab_read_deposit_notes(mesh, err) ||
        HSLAB_FORMAT(a->pool, shifted, err, "%s" HSLAB_SHIFTED, name))
        return HSLAB_FAILED;
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    set->deposit = mesh->fields[*set->fields].deposit;
    if (set->deposit.cells != (double)hslab_box_volume(&domain))
        set->deposit = (struct hslab_deposit_note){.shot_noise = NAN};
    return set->deposit.reach &&
           HSLAB_INDEX_OF(shifted, table->chosen, table->chosen_count) < table->chosen_count &&
           hslab_mesh_real_field(mesh, shifted, &set->fields[set->count++], err);
}

static enum hslab_status list_sets(struct analysis *a, struct hslab_mesh *mesh,
                                   struct hslab_error *err)
{
    const struct hslab_table *table = mesh->table;
    if (mesh->level_count > 1 || hslab_mesh_is_narrowed(mesh))
        return hslab_fail(
            err, "%s: a power spectrum needs all of one level; pipe it through hslab save --level",
            mesh->name);
    if (hslab_mesh_choose(mesh, err) || HSLAB_NEW(a->pool, a->sets, table->chosen_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++)
        if (add_set(a, mesh, table->chosen[c].name, err))
            return HSLAB_FAILED;
    /* A field that has been interlaced with another is no set of its own. */
    const size_t listed = a->set_count;
    a->set_count = 0;
    for (size_t s = 0; s < listed; s++)
        for (size_t t = 0; a->sets[s].count == 2 && t < listed; t++)
            if (a->sets[t].fields[0] == a->sets[s].fields[1])
                a->sets[t].count = 0;
    for (size_t s = 0; s < listed; s++)
        if (a->sets[s].count)
            a->sets[a->set_count++] = a->sets[s];
    a->pairs = a->set_count * (a->set_count + 1) / 2;
    return HSLAB_OK;
}

static enum hslab_status tabulate_axis(struct analysis *a, size_t k, double length,
                                       struct hslab_error *err)
{
    const size_t n = a->fourier.size[k];
    if (HSLAB_NEW(a->pool, a->squares[k], n, err) || HSLAB_NEW(a->pool, a->phases[k], n, err))
        return HSLAB_FAILED;
    for (struct set *set = a->sets; set < a->sets + a->set_count; set++)
        if (HSLAB_NEW(a->pool, set->windows[k], n, err))
            return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        const double angle = M_PI * frequency(i, n) / (double)n;
        a->squares[k][i] = pow(frequency(i, n) * (a->longest / length), 2);
        a->phases[k][i] = (struct hslab_complex){cos(angle), sin(angle)};
        for (struct set *set = a->sets; set < a->sets + a->set_count; set++)
            set->windows[k][i] = i ? pow(angle / sin(angle), (double)set->deposit.reach) : 1;
    }
    return HSLAB_OK;
}

static enum hslab_status prepare(struct analysis *a, const struct hslab_mesh *mesh,
                                 struct hslab_error *err)
{
    const struct hslab_fourier *f = &a->fourier;
    double lengths[3], square = 0;
    a->volume = 1;
    for (size_t k = 0; k < 3; k++) {
        lengths[k] = mesh->right[f->axes[k]] - mesh->left[f->axes[k]];
        a->longest = f->axes[k] < mesh->dimensions ? fmax(a->longest, lengths[k]) : a->longest;
        a->volume *= lengths[k];
    }
    for (size_t k = 0; k < 3; k++) {
        if (tabulate_axis(a, k, lengths[k], err))
            return HSLAB_FAILED;
        square += a->squares[k][f->size[k] / 2];
    }
    if (!(square < 0x1p48))
        return hslab_fail(err, "%s: its sides are too unlike for bins of the fundamental",
                          mesh->name);
    a->bins = (size_t)sqrt(square) + 2;
    if (HSLAB_NEW(a->pool, a->spaces, f->threads, err) ||
        HSLAB_NEW(a->pool, a->sums, (FIRST_PAIR + a->pairs) * a->bins + a->set_count, err))
        return HSLAB_FAILED;
    for (struct workspace *w = a->spaces; w < a->spaces + f->threads; w++)
        if (HSLAB_BULK(a->pool, w->planes, (a->set_count + 1) * f->size[0] * f->stride, err) ||
            HSLAB_NEW(a->pool, w->sums, (FIRST_PAIR + a->pairs) * a->bins, err) ||
            HSLAB_BULK(a->pool, w->ks, f->modes, err) ||
            HSLAB_BULK(a->pool, w->bins, f->modes, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* A set's modes in a plane, interlaced and with the window undone. */
static void make_modes(const struct analysis *a, const struct set *set, size_t j,
                       struct hslab_complex *out, struct hslab_complex *spare)
{
    const struct hslab_fourier *f = &a->fourier;
    hslab_fourier_finish(f, &set->halves[0], j, out);
    if (set->count > 1)
        hslab_fourier_finish(f, &set->halves[1], j, spare);
    for (size_t i = 0; set->deposit.reach && i < f->size[0];
         i++, out += f->stride, spare += f->stride) {
        const double factor = set->windows[0][i] * set->windows[1][j] / (double)set->count;
        const struct hslab_complex phase = hslab_complex_times(a->phases[0][i], a->phases[1][j]);
        for (size_t k = 0; set->count > 1 && k < f->modes; k++) {
            const struct hslab_complex other =
                hslab_complex_times(spare[k], hslab_complex_times(phase, a->phases[2][k]));
            out[k] = (struct hslab_complex){out[k].re + other.re, out[k].im + other.im};
        }
        for (size_t k = 0; k < f->modes; k++)
            out[k] = (struct hslab_complex){out[k].re * (factor * set->windows[2][k]),
                                            out[k].im * (factor * set->windows[2][k])};
    }
}

/*
 * Where the fastest index is its own negative, a mode's conjugate is there too. One of them counts.
 */
static struct hslab_range counted(const struct hslab_fourier *f, size_t i, size_t j)
{
    const bool twin = 2 * i % f->size[0] ? 2 * i > f->size[0] : 2 * j > f->size[1];
    return (struct hslab_range){twin || (!i && !j), f->modes - (twin && f->size[2] % 2 == 0)};
}

/* Rows i and -i have the same wavenumbers, so they are binned together. */
static void bin_rows(const struct analysis *a, const struct workspace *w, size_t i, size_t j)
{
    const struct hslab_fourier *f = &a->fourier;
    const size_t plane = f->size[0] * f->stride, mirror = (f->size[0] - i) % f->size[0];
    const struct hslab_range own = counted(f, i, j),
                             other = mirror != i ? counted(f, mirror, j) : (struct hslab_range){0};
    hslab_kernels->distances(w->ks, a->squares[2], a->squares[0][i] + a->squares[1][j], 0,
                             f->modes);
    for (size_t k = own.begin; k < own.end; k++) {
        const double count = k >= other.begin && k < other.end ? 2 : 1;
        w->bins[k] =
            (uint32_t)(w->ks[k] * (1 + 1e-14)); /* sides that differ by rounding are equal */
        w->sums[MODES * a->bins + w->bins[k]] += count;
        w->sums[K * a->bins + w->bins[k]] += count * w->ks[k];
    }
    double *sums = w->sums + FIRST_PAIR * a->bins;
    for (size_t s = 0; s < a->set_count; s++)
        for (size_t t = s; t < a->set_count; t++, sums += a->bins) {
            const struct hslab_complex *p = w->planes + s * plane, *q = w->planes + t * plane;
            for (size_t k = own.begin, m = i * f->stride + k, n = mirror * f->stride + k;
                 k < own.end; k++, m++, n++)
                sums[w->bins[k]] +=
                    p[m].re * q[m].re + p[m].im * q[m].im +
                    (k >= other.begin && k < other.end ? p[n].re * q[n].re + p[n].im * q[n].im : 0);
        }
}

static void bin_planes(struct analysis *a)
{
    const struct hslab_fourier *f = &a->fourier;
    const size_t plane = f->size[0] * f->stride, count = (FIRST_PAIR + a->pairs) * a->bins;
#pragma omp parallel for num_threads((int)f->threads) schedule(dynamic)
    for (size_t j = f->planes.begin; j < f->planes.end; j++) {
        const struct workspace *w = &a->spaces[hslab_thread()];
        for (size_t s = 0; s < a->set_count; s++)
            make_modes(a, &a->sets[s], j, w->planes + s * plane, w->planes + a->set_count * plane);
        memset(w->sums, 0, count * sizeof *w->sums);
        for (size_t i = 0; 2 * i <= f->size[0]; i++)
            bin_rows(a, w, i, j);
#pragma omp critical
        for (size_t k = 0; k < count + (j ? 0 : a->set_count); k++)
            if (k >= count || w->sums[k] != 0)
                hslab_sum_add(&a->sums[k],
                              k < count ? &w->sums[k] : &w->planes[(k - count) * plane].re, 1);
    }
}

static double total_of(const struct analysis *a, size_t set)
{
    return hslab_sum_value(&a->sums[(FIRST_PAIR + a->pairs) * a->bins + set]);
}

static enum hslab_status check_means(const struct analysis *a, const struct hslab_mesh *mesh,
                                     struct hslab_error *err)
{
    const size_t *n = a->fourier.size;
    for (size_t s = 0; s < a->set_count; s++) {
        const double mean = total_of(a, s) / (double)(n[0] * n[1] * n[2]);
        if (!(isfinite(mean) && fabs(mean) > 1e-7 * a->sets[s].halves->magnitude))
            return hslab_fail(err,
                              "%s: the mean of %s is %g, so it has no contrast; if it is one "
                              "already, --define 1 plus it",
                              mesh->name, a->sets[s].name, mean);
    }
    return HSLAB_OK;
}

static enum hslab_status declare(const struct analysis *a, struct hslab_output *out, size_t bins,
                                 size_t longest, struct hslab_error *err)
{
    const size_t shape[] = {a->pairs, bins};
    if (hslab_output_begin(out, HSLAB_SPECTRA, "power", err))
        return HSLAB_FAILED;
    struct hslab_skeleton *s = out->skeleton;
    return hslab_skeleton_dataset(s, "/first", HSLAB_I64, 1, shape, err) ||
           hslab_skeleton_dataset(s, "/second", HSLAB_I64, 1, shape, err) ||
           hslab_skeleton_dataset(s, "/k", HSLAB_F64, 1, &bins, err) ||
           hslab_skeleton_dataset(s, "/modes", HSLAB_I64, 1, &bins, err) ||
           hslab_skeleton_dataset(s, "/P", HSLAB_F64, 2, shape, err) ||
           hslab_skeleton_dataset(s, "/shot_noise", HSLAB_F64, 1, shape, err) ||
           hslab_skeleton_dataset(s, "/names", HSLAB_RAW(longest), 1, &a->set_count, err);
}

static enum hslab_status write_pair(const struct analysis *a, struct hslab_skeleton *skeleton,
                                    size_t pair, const size_t *sets, size_t bins,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const double noise = sets[0] == sets[1] ? a->sets[*sets].deposit.shot_noise : 0;
    double *powers, *ks;
    int64_t *counts;
    if (HSLAB_NEW(&local, powers, bins, err) || HSLAB_NEW(&local, ks, bins, err) ||
        HSLAB_NEW(&local, counts, bins, err))
        return HSLAB_FAILED;
    for (size_t bin = 0, i = 0; i < bins; bin++) {
        const double modes = hslab_sum_value(&a->sums[MODES * a->bins + bin]);
        counts[i] = (int64_t)modes;
        ks[i] = hslab_sum_value(&a->sums[K * a->bins + bin]) / modes * (2 * M_PI / a->longest);
        powers[i] = hslab_sum_value(&a->sums[(FIRST_PAIR + pair) * a->bins + bin]) / modes /
                    total_of(a, sets[0]) / total_of(a, sets[1]) * a->volume;
        i += modes > 0;
    }
    return hslab_skeleton_write(skeleton, FIRSTS, pair, 1, &sets[0], err) ||
           hslab_skeleton_write(skeleton, SECONDS, pair, 1, &sets[1], err) ||
           hslab_skeleton_write(skeleton, POWERS, pair, 1, powers, err) ||
           hslab_skeleton_write(skeleton, NOISES, pair, 1, &noise, err) ||
           (!pair && (hslab_skeleton_write(skeleton, KS, 0, bins, ks, err) ||
                      hslab_skeleton_write(skeleton, COUNTS, 0, bins, counts, err)));
}

static enum hslab_status write_pairs(const struct analysis *a, struct hslab_skeleton *skeleton,
                                     size_t bins, size_t longest, struct hslab_error *err)
{
    char *name;
    if (HSLAB_NEW(a->pool, name, longest + 1, err))
        return HSLAB_FAILED;
    for (size_t s = 0, pair = 0; s < a->set_count; s++) {
        if (hslab_skeleton_write(skeleton, NAMES, s, 1, strncpy(name, a->sets[s].name, longest),
                                 err))
            return HSLAB_FAILED;
        for (size_t t = s; t < a->set_count; t++)
            if (write_pair(a, skeleton, pair++, (size_t[]){s, t}, bins, err))
                return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_power_spectra(struct hslab_output *out, struct hslab_mesh *mesh,
                                      size_t memory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct analysis a = {&local};
    size_t bins = 0, longest = 1;
    if (hslab_agree(world,
                    list_sets(&a, mesh, err) ||
                        hslab_fourier_start(&local, &a.fourier, world, mesh, err) ||
                        prepare(&a, mesh, err),
                    err))
        return HSLAB_FAILED;
    hslab_mesh_allow_cache(mesh, memory / 4);
    for (struct set *set = a.sets; set < a.sets + a.set_count; set++) {
        longest = hslab_max(longest, strlen(set->name));
        for (size_t k = 0; k < set->count; k++)
            if (hslab_fourier_begin(&a.fourier, &set->halves[k], set->fields[k], err))
                return HSLAB_FAILED;
        hslab_report_progress(world, "transforming", (size_t)(set - a.sets) + 1, a.set_count + 1);
    }
    bin_planes(&a);
    hslab_all_reduce(world, a.sums,
                     ((FIRST_PAIR + a.pairs) * a.bins + a.set_count) * HSLAB_SUM_WORDS, HSLAB_SUM);
    for (size_t bin = 0; bin < a.bins; bin++)
        bins += hslab_sum_value(&a.sums[MODES * a.bins + bin]) > 0;
    return hslab_agree(world, check_means(&a, mesh, err) || declare(&a, out, bins, longest, err),
                       err) ||
           hslab_skeleton_fill(out->skeleton, err) ||
           hslab_agree(world, !world->rank && write_pairs(&a, out->skeleton, bins, longest, err),
                       err);
}
