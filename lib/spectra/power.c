#include "spectra/power.h"

#include "mesh/computed.h"
#include "spectra/shells.h"

/*
 * The mean of a field is only noise if values of both signs cancel more than this share of each
 * other, and what is left is under so many times the amplitude of the strongest shell's modes.
 */
#define MOST_CANCELLED 0.5
#define LEAST_SIGNIFICANCE 5

struct analysis {
    struct hslab_pool *pool; /* for working memory, not for the result */
    struct hslab_mesh *mesh;
    struct hslab_power_params params;
    struct hslab_mode_set *sets;
    size_t set_count;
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

static enum hslab_status start_analysis(struct analysis *analysis, const struct hslab_world *world,
                                        size_t memory, struct hslab_error *err)
{
    if (list_sets(analysis, err) ||
        hslab_fourier_start(analysis->pool, &analysis->fourier, world, analysis->mesh, memory, err))
        return HSLAB_FAILED;
    return hslab_shells_start(analysis->pool, &analysis->shells, &analysis->fourier, analysis->sets,
                              analysis->set_count, err);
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

/* Make a bin of each shell that has modes. shell_of gets each bin's shell. */
static enum hslab_status list_bins(struct hslab_pool *pool, struct hslab_power *power,
                                   const struct hslab_shells *shells, size_t *shell_of,
                                   struct hslab_error *err)
{
    for (size_t shell = 0; shell < shells->count; shell++) {
        if (hslab_shell_sum(shells, HSLAB_SHELL_MODES, shell) > 0)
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
        power->k[bin] = wavenumbers / modes * fundamental;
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

/* Append the spectrum of the sets s and t. */
static void add_pair(struct hslab_power *power, const struct analysis *analysis,
                     const size_t *shell_of, size_t s, size_t t)
{
    const struct hslab_shells *shells = &analysis->shells;
    const size_t pair = power->pair_count++;
    power->first[pair] = (int64_t)s;
    power->second[pair] = (int64_t)t;
    power->shot_noise[pair] = s == t ? shot_noise(analysis, s) : 0;

    const double first_divisor = divisor(analysis, s);
    const double second_divisor = divisor(analysis, t);
    double *spectrum = power->power + pair * power->bin_count;
    for (size_t bin = 0; bin < power->bin_count; bin++) {
        const double sum = hslab_shell_sum(shells, HSLAB_SHELL_FIRST_PAIR + pair, shell_of[bin]);
        const double mean = sum / (double)power->modes[bin];
        spectrum[bin] = mean / first_divisor / second_divisor * shells->volume;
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
    enum hslab_status status = start_analysis(&analysis, world, memory - cache_bytes, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    /* A plane crosses many blocks of a file, but slabs that have owners are each needed once. */
    if (!mesh->owners)
        hslab_mesh_allow_cache(mesh, cache_bytes);
    if (begin_transforms(&analysis, err))
        return HSLAB_FAILED;
    hslab_shells_add_modes(&analysis.shells);

    status = check_means(&analysis, err) || make_result(pool, result, &analysis, err);
    return hslab_agree(world, status, err);
}
