#include "spectra/power.h"

#include "base/number.h"
#include "mesh/computed.h"
#include "spectra/shells.h"

/*
 * The mean of a field is only noise if values of both signs cancel more than this share of each
 * other, and what is left is under so many times the amplitude of the strongest shell's modes.
 */
#define MOST_CANCELLED 0.5
#define LEAST_SIGNIFICANCE 5

#define MOST_BINS ((size_t)1 << 16)

struct analysis {
    struct hslab_pool *pool; /* for working memory, not for the result */
    struct hslab_mesh *mesh;
    struct hslab_power_params params;
    struct hslab_mode_set *sets;
    size_t set_count;
    struct hslab_bins bins;
    struct hslab_shell_plan plan;
    struct hslab_fourier fourier;
    struct hslab_shells shells;
};

static double cell_count(const struct hslab_mesh *mesh)
{
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    return (double)hslab_box_volume(&domain);
}

/* Make the set of a column, together with its shifted partner if it has one that is chosen. */
static enum hslab_status start_set(struct hslab_mode_set *set, struct hslab_mesh *mesh,
                                   const struct hslab_column *column, enum hslab_window window,
                                   struct hslab_error *err)
{
    const char *name = column->name;
    *set = (struct hslab_mode_set){.name = name, .field_count = 1};
    if (hslab_mesh_real_field(mesh, name, &set->fields[0], err) ||
        hslab_find_window(&set->deposit, mesh, column, window, err))
        return HSLAB_FAILED;
    if (set->deposit.reach == 0)
        return HSLAB_OK;

    const struct hslab_table *table = mesh->table;
    const char *partner; /* a field may keep this name, so it is in the mesh's pool */
    if (HSLAB_FORMAT(mesh->pool, partner, err, "%s" HSLAB_SHIFTED, name))
        return HSLAB_FAILED;
    if (HSLAB_INDEX_OF(partner, table->chosen, table->chosen_count) == table->chosen_count)
        return HSLAB_OK;
    set->field_count = 2;
    return hslab_mesh_real_field(mesh, partner, &set->fields[1], err);
}

/* Remove the sets of the fields that are interlaced into another set. */
static void drop_partners(struct analysis *analysis)
{
    struct hslab_mode_set *sets = analysis->sets;
    for (size_t s = 0; s < analysis->set_count; s++) {
        if (sets[s].field_count != 2)
            continue;
        for (size_t t = 0; t < analysis->set_count; t++) {
            if (sets[t].fields[0] == sets[s].fields[1])
                sets[t].field_count = 0;
        }
    }

    size_t kept = 0;
    for (size_t s = 0; s < analysis->set_count; s++) {
        if (sets[s].field_count > 0)
            sets[kept++] = sets[s];
    }
    analysis->set_count = kept;
}

static enum hslab_status list_sets(struct analysis *analysis, struct hslab_error *err)
{
    struct hslab_mesh *mesh = analysis->mesh;
    if (mesh->level_count > 1 || hslab_mesh_is_narrowed(mesh))
        return hslab_fail(
            err, "%s: a power spectrum needs all of one level; pipe it through hslab save --level",
            mesh->name);

    const struct hslab_table *table = mesh->table;
    analysis->set_count = table->chosen_count;
    if (hslab_mesh_choose(mesh, err) ||
        HSLAB_NEW(analysis->pool, analysis->sets, analysis->set_count, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < analysis->set_count; s++) {
        if (start_set(&analysis->sets[s], mesh, &table->chosen[s], analysis->params.window, err))
            return HSLAB_FAILED;
    }
    drop_partners(analysis);
    return HSLAB_OK;
}

static enum hslab_status parse_bins(struct analysis *analysis, struct hslab_error *err)
{
    const char *text = analysis->params.bins;
    if (!text)
        return HSLAB_OK;
    const struct hslab_column key = hslab_column("k", HSLAB_F64, 1);
    if (hslab_bins_parse(analysis->pool, &analysis->bins, text, &key,
                         2 * MOST_BINS * sizeof(double), err))
        return HSLAB_FAILED;
    if (analysis->bins.count > MOST_BINS)
        return hslab_misuse(err, "--bins %s: a spectrum can have at most %zu bins", text,
                            MOST_BINS);
    analysis->plan.bins = &analysis->bins;
    return HSLAB_OK;
}

/* List the orders of the multipoles, ascending and each once, in the result's pool. */
static enum hslab_status parse_multipoles(struct hslab_pool *pool, struct analysis *analysis,
                                          struct hslab_error *err)
{
    const char *text = analysis->params.multipoles;
    if (!text)
        return HSLAB_OK;
    if (analysis->mesh->dimensions != 3)
        return hslab_fail(err, "%s: --multipoles needs three dimensions, not %zu",
                          analysis->mesh->name, analysis->mesh->dimensions);

    struct hslab_shell_plan *plan = &analysis->plan;
    struct hslab_names items = {0};
    if (hslab_names_split(analysis->pool, &items, text, ',', err) ||
        HSLAB_NEW(pool, plan->orders, items.count, err))
        return HSLAB_FAILED;
    bool asked[HSLAB_MOST_ORDER + 1] = {false};
    for (size_t i = 0; i < items.count; i++) {
        size_t order;
        if (!hslab_parse_count(items.items[i], &order) || order % 2 != 0 ||
            order > HSLAB_MOST_ORDER)
            return hslab_misuse(err,
                                "--multipoles needs even orders up to %d, as in 0,2,4, not '%s'",
                                HSLAB_MOST_ORDER, text);
        asked[order] = true;
    }

    for (size_t order = 0; order <= HSLAB_MOST_ORDER; order++) {
        if (asked[order])
            plan->orders[plan->order_count++] = order;
    }
    plan->axis = analysis->params.axis;
    return HSLAB_OK;
}

static enum hslab_status start_analysis(struct analysis *analysis, const struct hslab_world *world,
                                        size_t memory, struct hslab_error *err)
{
    if (list_sets(analysis, err) ||
        hslab_fourier_start(analysis->pool, &analysis->fourier, world, analysis->mesh, memory, err))
        return HSLAB_FAILED;
    return hslab_shells_start(analysis->pool, &analysis->shells, &analysis->fourier, analysis->sets,
                              analysis->set_count, &analysis->plan, err);
}

/* Collective. */
static enum hslab_status begin_transforms(struct analysis *analysis, struct hslab_error *err)
{
    struct hslab_fourier *fourier = &analysis->fourier;
    for (size_t s = 0; s < analysis->set_count; s++) {
        struct hslab_mode_set *set = &analysis->sets[s];
        for (size_t f = 0; f < set->field_count; f++) {
            if (hslab_fourier_begin(fourier, &set->transforms[f], set->fields[f], err))
                return HSLAB_FAILED;
        }
        /* Summing the modes counts as one step more. */
        hslab_report_progress(fourier->world, "transforming", s + 1, analysis->set_count + 1);
    }
    return HSLAB_OK;
}

/* The greatest mean, in any shell, of a pair's product of modes. */
static double strongest_shell(const struct hslab_shells *shells, size_t pair)
{
    double strongest = 0;
    for (size_t shell = 0; shell < shells->count; shell++) {
        const double modes = hslab_shell_sum(shells, HSLAB_SHELL_MODES, shell);
        const double sum = hslab_shell_sum(shells, HSLAB_SHELL_FIRST_PAIR + pair, shell);
        if (modes > 0)
            strongest = fmax(strongest, sum / modes);
    }
    return strongest;
}

/* own_pair is the pair of the set with itself. */
static bool mean_is_noise(const struct hslab_shells *shells, size_t set, size_t own_pair)
{
    const double total = fabs(hslab_shells_total(shells, set));
    const double sizes = hslab_sum_value(&shells->sets[set].transforms[0].sizes);
    if (total > (1 - MOST_CANCELLED) * sizes)
        return false;
    return total <= LEAST_SIGNIFICANCE * sqrt(strongest_shell(shells, own_pair));
}

/* Fail unless every set is finite, and has a mean to divide by if it needs one. */
static enum hslab_status check_means(const struct analysis *analysis, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = analysis->mesh;
    size_t own_pair = 0;
    for (size_t s = 0; s < analysis->set_count; s++) {
        const char *name = analysis->sets[s].name;
        const double mean = hslab_shells_total(&analysis->shells, s) / cell_count(mesh);
        if (!isfinite(mean))
            return hslab_fail(err,
                              "%s: the mean of %s is %g; replace its missing or infinite values "
                              "with --define",
                              mesh->name, name, mean);
        if (!analysis->params.raw && mean_is_noise(&analysis->shells, s, own_pair))
            return hslab_fail(err,
                              "%s: the mean of %s, %g, is only noise, so it has no contrast; --raw "
                              "takes the field as it is",
                              mesh->name, name, mean);
        own_pair += analysis->set_count - s;
    }
    return HSLAB_OK;
}

/* Keep each of the user's bins, or else each shell that has modes. shell_of gets each bin's shell.
 */
static enum hslab_status list_bins(struct hslab_pool *pool, struct hslab_power *power,
                                   const struct hslab_shells *shells, size_t *shell_of,
                                   struct hslab_error *err)
{
    for (size_t shell = 0; shell < shells->count; shell++) {
        const bool has_modes = hslab_shell_sum(shells, HSLAB_SHELL_MODES, shell) > 0;
        if (shells->plan.bins ? shell < shells->plan.bins->count : has_modes)
            shell_of[power->bin_count++] = shell;
    }
    if (HSLAB_NEW(pool, power->k, power->bin_count, err) ||
        HSLAB_NEW(pool, power->modes, power->bin_count, err))
        return HSLAB_FAILED;

    const double fundamental = 2 * M_PI / shells->longest_side;
    for (size_t bin = 0; bin < power->bin_count; bin++) {
        const double modes = hslab_shell_sum(shells, HSLAB_SHELL_MODES, shell_of[bin]);
        const double wavenumbers = hslab_shell_sum(shells, HSLAB_SHELL_WAVENUMBERS, shell_of[bin]);
        power->modes[bin] = (int64_t)modes;
        power->k[bin] = modes > 0 ? wavenumbers / modes * fundamental : NAN;
    }
    return HSLAB_OK;
}

/* What a set's modes are divided by: its total for a contrast, or else the number of cells. */
static double divisor(const struct analysis *analysis, size_t set)
{
    if (analysis->params.raw)
        return cell_count(analysis->mesh);
    return hslab_shells_total(&analysis->shells, set);
}

static double shot_noise(const struct analysis *analysis, size_t set)
{
    const struct hslab_deposit_note *note = &analysis->sets[set].deposit;
    return analysis->params.raw ? note->squares / analysis->shells.volume : note->shot_noise;
}

/* Set each bin of a spectrum to the mean of a quantity, for the sets s and t. */
static void average(double *spectrum, const struct hslab_power *power,
                    const struct analysis *analysis, const size_t *shell_of, size_t quantity,
                    size_t s, size_t t)
{
    const struct hslab_shells *shells = &analysis->shells;
    const double first_divisor = divisor(analysis, s);
    const double second_divisor = divisor(analysis, t);
    for (size_t bin = 0; bin < power->bin_count; bin++) {
        const double sum = hslab_shell_sum(shells, quantity, shell_of[bin]);
        const double mean = power->modes[bin] > 0 ? sum / (double)power->modes[bin] : NAN;
        spectrum[bin] = mean / first_divisor / second_divisor * shells->volume;
    }
}

/* Append the spectrum of the sets s and t, and its multipoles. */
static void add_pair(struct hslab_power *power, const struct analysis *analysis,
                     const size_t *shell_of, size_t s, size_t t)
{
    const struct hslab_shells *shells = &analysis->shells;
    const size_t pair = power->pair_count++;
    power->first[pair] = (int64_t)s;
    power->second[pair] = (int64_t)t;
    power->shot_noise[pair] = s == t ? shot_noise(analysis, s) : 0;

    size_t quantity = HSLAB_SHELL_FIRST_PAIR + pair;
    average(power->power + pair * power->bin_count, power, analysis, shell_of, quantity, s, t);
    for (size_t m = 0; m < power->order_count; m++) {
        double *multipole = power->multipoles + (m * shells->pair_count + pair) * power->bin_count;
        quantity += shells->pair_count;
        average(multipole, power, analysis, shell_of, quantity, s, t);
        for (size_t bin = 0; bin < power->bin_count; bin++)
            multipole[bin] *= (double)(2 * power->orders[m] + 1);
    }
}

static enum hslab_status make_result(struct hslab_pool *pool, struct hslab_power **result,
                                     const struct analysis *analysis, struct hslab_error *err)
{
    const struct hslab_shells *shells = &analysis->shells;
    const size_t pairs = shells->pair_count;
    struct hslab_power *power;
    size_t *shell_of;
    if (HSLAB_NEW(pool, power, 1, err) || HSLAB_NEW(analysis->pool, shell_of, shells->count, err) ||
        list_bins(pool, power, shells, shell_of, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(pool, power->names, analysis->set_count, err) ||
        HSLAB_NEW(pool, power->first, pairs, err) || HSLAB_NEW(pool, power->second, pairs, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(pool, power->shot_noise, pairs, err) ||
        HSLAB_NEW(pool, power->power, pairs * power->bin_count, err))
        return HSLAB_FAILED;

    power->orders = analysis->plan.orders;
    power->order_count = analysis->plan.order_count;
    if (HSLAB_NEW(pool, power->multipoles, power->order_count * pairs * power->bin_count, err))
        return HSLAB_FAILED;

    power->set_count = analysis->set_count;
    for (size_t s = 0; s < power->set_count; s++) {
        power->names[s] = analysis->sets[s].name;
        for (size_t t = s; t < power->set_count; t++)
            add_pair(power, analysis, shell_of, s, t);
    }
    *result = power;
    return HSLAB_OK;
}

enum hslab_status hslab_measure_power(struct hslab_pool *pool, struct hslab_power **result,
                                      const struct hslab_world *world, struct hslab_mesh *mesh,
                                      const struct hslab_power_params *params, size_t memory,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t cache_bytes = memory / 4;
    struct analysis analysis = {.pool = &local, .mesh = mesh, .params = *params};
    enum hslab_status status = parse_bins(&analysis, err) ||
                               parse_multipoles(pool, &analysis, err) ||
                               start_analysis(&analysis, world, memory - cache_bytes, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    /* A plane crosses many blocks of a file, but slabs that have owners are each needed once. */
    if (!mesh->owners)
        hslab_mesh_allow_cache(mesh, cache_bytes);
    if (begin_transforms(&analysis, err))
        return HSLAB_FAILED;
    if (hslab_shells_add_modes(&analysis.shells, err))
        return HSLAB_FAILED;

    status = check_means(&analysis, err) || make_result(pool, result, &analysis, err);
    return hslab_agree(world, status, err);
}
