#include "spectra/shells.h"

#include "par/threads.h"

#define MOST_SQUARED_WAVENUMBER 0x1p48

/* A mode just under a whole number goes in the shell above, in case sides differ by rounding. */
#define SHELL_TOLERANCE 1e-14

#define ROUND_BYTES (16 * HSLAB_MIB) /* for planes whose sums wait to be added exactly */
#define TASK_SUMS 64                 /* how many of the exact sums a task adds to */

/* One thread's memory, for the plane of one j. */
struct hslab_shell_workspace {
    struct hslab_complex *planes; /* the modes of each set, and one more plane for interlacing */
    double *sums;                 /* by quantity and shell; they lie in plane_sums */
    double *wavenumbers;          /* by k, along the current row */
    uint32_t *shell_of;           /* the same */
    double *lengths;              /* the same: the wavenumbers in radians per length */
    double *legendre;             /* by multipole, and then by k */
};

/* How many values a plane of modes takes, with the padding of its rows. */
static size_t plane_length(const struct hslab_fourier *fourier)
{
    return fourier->size[0] * fourier->stride;
}

/* How many sums there are for all quantities and shells. */
static size_t sum_count(const struct hslab_shells *shells)
{
    const size_t products = shells->pair_count * (1 + shells->plan.order_count);
    return (HSLAB_SHELL_FIRST_PAIR + products) * shells->count;
}

/* The signed number of waves across the box that an index of a transform stands for. */
static double frequency(size_t index, size_t size)
{
    return 2 * index <= size ? (double)index : (double)index - (double)size;
}

/* Fill in the tables for axis a of the transform, along which the box has this length. */
static enum hslab_status tabulate_axis(struct hslab_pool *pool, struct hslab_shells *shells,
                                       size_t a, double length, struct hslab_error *err)
{
    const size_t size = shells->fourier->size[a];
    if (HSLAB_NEW(pool, shells->squares[a], size, err) ||
        HSLAB_NEW(pool, shells->phases[a], size, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < shells->set_count; s++) {
        if (HSLAB_NEW(pool, shells->sets[s].inverse_windows[a], size, err))
            return HSLAB_FAILED;
    }

    for (size_t i = 0; i < size; i++) {
        const double angle = M_PI * frequency(i, size) / (double)size; /* across half a cell */
        shells->squares[a][i] = pow(frequency(i, size) * (shells->longest_side / length), 2);
        shells->phases[a][i] = (struct hslab_complex){.re = cos(angle), .im = sin(angle)};
        for (size_t s = 0; s < shells->set_count; s++) {
            struct hslab_mode_set *set = &shells->sets[s];
            const double reach = (double)set->deposit.reach;
            set->inverse_windows[a][i] = i > 0 ? pow(angle / sin(angle), reach) : 1;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status allocate_sums(struct hslab_pool *pool, struct hslab_shells *shells,
                                       struct hslab_error *err)
{
    const struct hslab_fourier *fourier = shells->fourier;
    if (HSLAB_NEW(pool, shells->workspaces, fourier->threads, err) ||
        HSLAB_NEW(pool, shells->sums, sum_count(shells) + shells->set_count, err))
        return HSLAB_FAILED;

    const size_t fitting = ROUND_BYTES / sizeof(double) / sum_count(shells);
    shells->round_planes = hslab_min(hslab_max(fitting, fourier->threads), fourier->size[1]);
    if (HSLAB_BULK(pool, shells->plane_sums, shells->round_planes * sum_count(shells), err))
        return HSLAB_FAILED;

    for (size_t t = 0; t < fourier->threads; t++) {
        struct hslab_shell_workspace *work = &shells->workspaces[t];
        if (HSLAB_BULK(pool, work->planes, (shells->set_count + 1) * plane_length(fourier), err))
            return HSLAB_FAILED;
        if (HSLAB_BULK(pool, work->wavenumbers, fourier->modes, err) ||
            HSLAB_BULK(pool, work->shell_of, fourier->modes, err))
            return HSLAB_FAILED;
        if (HSLAB_BULK(pool, work->lengths, fourier->modes, err) ||
            HSLAB_BULK(pool, work->legendre, shells->plan.order_count * fourier->modes, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_shells_start(struct hslab_pool *pool, struct hslab_shells *shells,
                                     const struct hslab_fourier *fourier,
                                     struct hslab_mode_set *sets, size_t set_count,
                                     const struct hslab_shell_plan *plan, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = fourier->mesh;
    *shells = (struct hslab_shells){
        .plan = *plan,
        .fourier = fourier,
        .sets = sets,
        .set_count = set_count,
        .pair_count = set_count * (set_count + 1) / 2,
        .volume = 1,
    };

    double lengths[3];
    for (size_t a = 0; a < 3; a++) {
        const size_t axis = fourier->axes[a];
        lengths[a] = mesh->right[axis] - mesh->left[axis];
        shells->volume *= lengths[a];
        if (axis < mesh->dimensions)
            shells->longest_side = fmax(shells->longest_side, lengths[a]);
    }

    double largest_square = 0;
    for (size_t a = 0; a < 3; a++) {
        if (tabulate_axis(pool, shells, a, lengths[a], err))
            return HSLAB_FAILED;
        largest_square += shells->squares[a][fourier->size[a] / 2];
    }
    if (plan->bins) {
        shells->count = plan->bins->count + 1;
        return allocate_sums(pool, shells, err);
    }
    if (!(largest_square < MOST_SQUARED_WAVENUMBER))
        return hslab_fail(err,
                          "%s: its sides are too unlike for bins of the fundamental; give --bins",
                          mesh->name);
    shells->count = (size_t)sqrt(largest_square) + 2; /* one more, for SHELL_TOLERANCE */
    return allocate_sums(pool, shells, err);
}

/* Add to the row (i, j) of a set's modes the same row of its shifted field, with the shift undone.
 */
static void add_shifted_row(const struct hslab_shells *shells, size_t i, size_t j,
                            struct hslab_complex *row, const struct hslab_complex *shifted)
{
    const struct hslab_complex row_phase =
        hslab_complex_times(shells->phases[0][i], shells->phases[1][j]);
    for (size_t k = 0; k < shells->fourier->modes; k++) {
        const struct hslab_complex phase = hslab_complex_times(row_phase, shells->phases[2][k]);
        const struct hslab_complex term = hslab_complex_times(shifted[k], phase);
        row[k].re += term.re;
        row[k].im += term.im;
    }
}

/* Put a set's modes for one j in out, interlaced and with the window undone. scratch is a plane. */
static void compute_modes(const struct hslab_shells *shells, const struct hslab_mode_set *set,
                          size_t j, struct hslab_complex *out, struct hslab_complex *scratch)
{
    const struct hslab_fourier *fourier = shells->fourier;
    const bool interlaced = set->field_count == 2;
    hslab_fourier_finish(fourier, &set->transforms[0], j, out);
    if (set->deposit.reach == 0)
        return;
    if (interlaced)
        hslab_fourier_finish(fourier, &set->transforms[1], j, scratch);

    double *const *inverse = set->inverse_windows;
    for (size_t i = 0; i < fourier->size[0]; i++) {
        struct hslab_complex *row = out + i * fourier->stride;
        if (interlaced)
            add_shifted_row(shells, i, j, row, scratch + i * fourier->stride);

        const double row_factor = inverse[0][i] * inverse[1][j] / (double)set->field_count;
        for (size_t k = 0; k < fourier->modes; k++) {
            const double factor = row_factor * inverse[2][k];
            row[k].re *= factor;
            row[k].im *= factor;
        }
    }
}

/*
 * The values of k whose modes count in the row (i, j). Where k is its own negative, which is at 0
 * and at the Nyquist frequency, the conjugate of a mode is stored too, in the row (-i, -j). Only
 * the earlier of those two rows counts them. Mode (0, 0, 0) never counts.
 */
static struct hslab_range counted_modes(const struct hslab_fourier *fourier, size_t i, size_t j)
{
    const size_t *size = fourier->size;
    const bool i_is_own_negative = 2 * i % size[0] == 0;
    const bool later_row = i_is_own_negative ? 2 * j > size[1] : 2 * i > size[0];

    struct hslab_range counted = {.begin = 0, .end = fourier->modes};
    if (later_row || (i == 0 && j == 0))
        counted.begin = 1;
    if (later_row && size[2] % 2 == 0)
        counted.end--;
    return counted;
}

/* Rows i and -i of a plane have the same wavenumbers, and so are summed together. */
struct row_pair {
    size_t start, mirror_start;  /* of the two rows in a plane */
    struct hslab_range counted;  /* the values of k that count in row i */
    struct hslab_range mirrored; /* those that count in row -i too; none if it is the same row */
};

static inline bool is_mirrored(const struct row_pair *rows, size_t k)
{
    return k >= rows->mirrored.begin && k < rows->mirrored.end;
}

/* The real part of a times the conjugate of b. */
static inline double real_product(struct hslab_complex a, struct hslab_complex b)
{
    return a.re * b.re + a.im * b.im;
}

/*
 * Add the products of two sets' modes in a pair of rows to sums, which is by shell. factors, which
 * is by k, may be NULL.
 */
static void add_products(double *sums, const uint32_t *shell_of, const struct row_pair *rows,
                         const struct hslab_complex *first, const struct hslab_complex *second,
                         const double *factors)
{
    for (size_t k = rows->counted.begin; k < rows->counted.end; k++) {
        const size_t own = rows->start + k;
        const size_t mirror = rows->mirror_start + k;
        const double mirror_product =
            is_mirrored(rows, k) ? real_product(first[mirror], second[mirror]) : 0;
        const double product = real_product(first[own], second[own]) + mirror_product;
        sums[shell_of[k]] += factors ? factors[k] * product : product;
    }
}

/* Set the workspace's wavenumbers and shells to those of the row (i, j). */
static void find_shells(const struct hslab_shells *shells, const struct hslab_shell_workspace *work,
                        size_t i, size_t j)
{
    const size_t modes = shells->fourier->modes;
    const double row_square = shells->squares[0][i] + shells->squares[1][j];
    hslab_kernels->distances(work->wavenumbers, shells->squares[2], row_square, 0, modes);
    if (!shells->plan.bins) {
        for (size_t k = 0; k < modes; k++)
            work->shell_of[k] = (uint32_t)(work->wavenumbers[k] * (1 + SHELL_TOLERANCE));
        return;
    }

    const double fundamental = 2 * M_PI / shells->longest_side;
    for (size_t k = 0; k < modes; k++)
        work->lengths[k] = work->wavenumbers[k] * fundamental;
    hslab_bins_find(shells->plan.bins, work->shell_of, work->lengths, modes);
}

/* Work out the multipoles' Legendre polynomials for some modes of the row (i, j). */
static void find_legendre(const struct hslab_shells *shells,
                          const struct hslab_shell_workspace *work, size_t i, size_t j,
                          struct hslab_range counted)
{
    const struct hslab_shell_plan *plan = &shells->plan;
    const struct hslab_fourier *fourier = shells->fourier;
    size_t sight = 0;
    while (fourier->axes[sight] != plan->axis)
        sight++;
    HSLAB_ASSUME(sight < 3);

    for (size_t k = counted.begin; k < counted.end; k++) {
        const size_t index[] = {i, j, k};
        const double mu = sqrt(shells->squares[sight][index[sight]]) / work->wavenumbers[k];

        /* Bonnet's recurrence, from the order 0 up. */
        double previous = 0;
        double current = 1;
        size_t order = 0;
        for (size_t m = 0; m < plan->order_count; m++) {
            for (; order < plan->orders[m]; order++) {
                const double n = (double)order;
                const double next = ((2 * n + 1) * mu * current - n * previous) / (n + 1);
                previous = current;
                current = next;
            }
            work->legendre[m * fourier->modes + k] = current;
        }
    }
}

/* Add a pair of rows to the sums of every pair of sets, which start at sums. */
static void add_pairs(const struct hslab_shells *shells, const struct hslab_shell_workspace *work,
                      const struct row_pair *rows, const double *factors, double *sums)
{
    const size_t length = plane_length(shells->fourier);
    for (size_t s = 0; s < shells->set_count; s++) {
        for (size_t t = s; t < shells->set_count; t++) {
            add_products(sums, work->shell_of, rows, work->planes + s * length,
                         work->planes + t * length, factors);
            sums += shells->count;
        }
    }
}

/* Add the rows i and -i of the plane j to the workspace's sums. */
static void add_rows(const struct hslab_shells *shells, const struct hslab_shell_workspace *work,
                     size_t i, size_t j)
{
    const struct hslab_fourier *fourier = shells->fourier;
    const size_t mirror = (fourier->size[0] - i) % fourier->size[0];
    struct row_pair rows = {
        .start = i * fourier->stride,
        .mirror_start = mirror * fourier->stride,
        .counted = counted_modes(fourier, i, j),
    };
    if (mirror != i)
        rows.mirrored = counted_modes(fourier, mirror, j);

    double *mode_sums = work->sums + HSLAB_SHELL_MODES * shells->count;
    double *wavenumber_sums = work->sums + HSLAB_SHELL_WAVENUMBERS * shells->count;
    find_shells(shells, work, i, j);
    for (size_t k = rows.counted.begin; k < rows.counted.end; k++) {
        const double modes = is_mirrored(&rows, k) ? 2 : 1;
        mode_sums[work->shell_of[k]] += modes;
        wavenumber_sums[work->shell_of[k]] += modes * work->wavenumbers[k];
    }

    double *sums = work->sums + HSLAB_SHELL_FIRST_PAIR * shells->count;
    add_pairs(shells, work, &rows, NULL, sums);
    if (shells->plan.order_count > 0)
        find_legendre(shells, work, i, j, rows.counted);
    for (size_t m = 0; m < shells->plan.order_count; m++) {
        sums += shells->pair_count * shells->count;
        add_pairs(shells, work, &rows, work->legendre + m * fourier->modes, sums);
    }
}

/* Set a workspace's planes and sums to those of the plane j. */
static void sum_plane(const struct hslab_shells *shells, const struct hslab_shell_workspace *work,
                      size_t j)
{
    const size_t length = plane_length(shells->fourier);
    struct hslab_complex *scratch = work->planes + shells->set_count * length;
    for (size_t s = 0; s < shells->set_count; s++)
        compute_modes(shells, &shells->sets[s], j, work->planes + s * length, scratch);

    memset(work->sums, 0, sum_count(shells) * sizeof *work->sums);
    for (size_t i = 0; 2 * i <= shells->fourier->size[0]; i++)
        add_rows(shells, work, i, j);
}

/* The planes whose sums are in plane_sums together. */
struct round {
    struct hslab_shells *shells;
    struct hslab_range planes;
};

/* A task: sum one plane of a round. The plane 0 also has each set's total. */
static enum hslab_status sum_plane_of_round(void *context, size_t item, size_t thread,
                                            struct hslab_error *err)
{
    (void)err;
    const struct round *round = context;
    const struct hslab_shells *shells = round->shells;
    const size_t count = sum_count(shells);
    const size_t j = round->planes.begin + item;
    struct hslab_shell_workspace work = shells->workspaces[thread];
    work.sums = shells->plane_sums + item * count;
    sum_plane(shells, &work, j);
    if (j != 0)
        return HSLAB_OK;

    for (size_t s = 0; s < shells->set_count; s++) {
        const struct hslab_complex *mode_0 = work.planes + s * plane_length(shells->fourier);
        hslab_sum_add(&shells->sums[count + s], &mode_0->re, 1);
    }
    return HSLAB_OK;
}

/* A task: add what the planes of a round have for some of the exact sums. */
static enum hslab_status add_round(void *context, size_t item, size_t thread,
                                   struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct round *round = context;
    const struct hslab_shells *shells = round->shells;
    const size_t count = sum_count(shells);
    const size_t end = hslab_min((item + 1) * TASK_SUMS, count);
    for (size_t p = 0; p < round->planes.end - round->planes.begin; p++) {
        const double *terms = shells->plane_sums + p * count;
        for (size_t n = item * TASK_SUMS; n < end; n++) {
            if (terms[n] != 0)
                hslab_sum_add(&shells->sums[n], &terms[n], 1);
        }
    }
    return HSLAB_OK;
}

static enum hslab_status add_own_planes(struct hslab_shells *shells, struct hslab_error *err)
{
    const struct hslab_fourier *fourier = shells->fourier;
    const size_t tasks = hslab_ceil_div(sum_count(shells), TASK_SUMS);
    struct round round = {.shells = shells};
    for (size_t j = fourier->planes.begin; j < fourier->planes.end; j += shells->round_planes) {
        const size_t count = hslab_min(fourier->planes.end - j, shells->round_planes);
        round.planes = (struct hslab_range){.begin = j, .end = j + count};
        if (hslab_parallel_for(fourier->threads, count, sum_plane_of_round, &round, err) ||
            hslab_parallel_for(fourier->threads, tasks, add_round, &round, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_shells_add_modes(struct hslab_shells *shells, struct hslab_error *err)
{
    const struct hslab_world *world = shells->fourier->world;
    if (hslab_agree(world, add_own_planes(shells, err), err))
        return HSLAB_FAILED;
    const size_t words = (sum_count(shells) + shells->set_count) * HSLAB_SUM_WORDS;
    hslab_all_reduce(world, shells->sums, words, HSLAB_SUM);
    return HSLAB_OK;
}

double hslab_shell_sum(const struct hslab_shells *shells, size_t quantity, size_t shell)
{
    return hslab_sum_value(&shells->sums[quantity * shells->count + shell]);
}

double hslab_shells_total(const struct hslab_shells *shells, size_t set)
{
    return hslab_sum_value(&shells->sums[sum_count(shells) + set]);
}
