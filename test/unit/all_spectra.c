/* hslab_all_spectra(), through the public interface alone, against a direct sum. */
#include "check.h"

#define LMAX ((size_t)70)
#define MMAX ((size_t)66)
#define FIELDS "TEB"
#define COMPONENTS ((size_t)3)

enum part { REAL, IMAGINARY };

/* Small integers, so that sums are exact in any order. */
static double coefficient(size_t set, size_t field, size_t l, size_t m, enum part part)
{
    const uint64_t bits = hslab_random(hslab_random(set, field), 2 * (l * l + m) + part);
    return (double)(bits % 19) - 9;
}

static size_t field_index(char letter)
{
    return strcspn(FIELDS, (char[]){letter, '\0'});
}

/* The spectrum with a name, such as "TE", of two sets at one l. */
static double expected_spectrum(size_t first, size_t second, const char *name, size_t l)
{
    const size_t a = field_index(name[0]);
    const size_t b = field_index(name[1]);
    double sum = 0;
    for (size_t m = 0; m <= hslab_min(l, MMAX); m++) {
        const double copies = m == 0 ? 1 : 2; /* m and -m */
        for (enum part part = REAL; part <= IMAGINARY; part++)
            sum += copies * coefficient(first, a, l, m, part) * coefficient(second, b, l, m, part);
    }
    return sum / (double)(2 * l + 1);
}

/* Gangs are unequal, and some are empty: they hold 10, 0, 1, 10 ... sets. */
static size_t sets_in_gang(size_t gang)
{
    static const size_t counts[] = {10, 0, 1};
    return counts[gang % HSLAB_LENGTH(counts)];
}

static size_t sets_before_gang(size_t gang)
{
    size_t total = 0;
    for (size_t g = 0; g < gang; g++)
        total += sets_in_gang(g);
    return total;
}

/* Give each m to a random rank of the gang, and list this rank's from the highest down. */
static void choose_orders(struct hslab_spectra_request *request, struct hslab_range gang_ranks,
                          size_t rank)
{
    size_t *m_values = room(MMAX + 1, sizeof *m_values);
    for (size_t i = 0; i <= MMAX; i++) {
        const size_t m = MMAX - i;
        const size_t holder =
            gang_ranks.begin + hslab_random(7, m) % (gang_ranks.end - gang_ranks.begin);
        if (holder == rank)
            m_values[request->m_count++] = m;
    }
    request->m_values = m_values;
}

static void fill_coefficients(struct hslab_spectra_request *request, size_t first_set)
{
    const size_t most = request->sets * COMPONENTS * request->m_count * (LMAX + 1);
    double *next = room(most, 2 * sizeof *next);
    request->alm = next;
    for (size_t set = first_set; set < first_set + request->sets; set++) {
        for (size_t field = 0; field < COMPONENTS; field++) {
            for (size_t i = 0; i < request->m_count; i++) {
                const size_t m = request->m_values[i];
                for (size_t l = m; l <= LMAX; l++) {
                    *next++ = coefficient(set, field, l, m, REAL);
                    *next++ = coefficient(set, field, l, m, IMAGINARY);
                }
            }
        }
    }
}

static struct hslab_spectra_request make_request(size_t gangs, size_t rank, size_t ranks)
{
    size_t gang = 0;
    while (hslab_share(ranks, gang, gangs).end <= rank)
        gang++;

    struct hslab_spectra_request request = {
        .lmax = LMAX,
        .mmax = MMAX,
        .components = COMPONENTS,
        .gangs = gangs,
        .spectra = HSLAB_SPECTRA_ALL,
        .sets = sets_in_gang(gang),
        .memory = gangs % 2 == 1 ? 0 : 100000, /* the default, or little enough for many windows */
    };
    choose_orders(&request, hslab_share(ranks, gang, gangs), rank);
    fill_coefficients(&request, sets_before_gang(gang));
    return request;
}

static void check_values(const struct hslab_spectra_result *result)
{
    for (size_t p = 0; p < result->pairs; p++) {
        for (size_t s = 0; s < result->spectra; s++) {
            const double *cl = result->cl + (p * result->spectra + s) * (LMAX + 1);
            for (size_t l = 0; l <= LMAX; l++) {
                const double expected =
                    expected_spectrum(result->first[p], result->second[p], result->names[s], l);
                CHECK(fabs(cl[l] - expected) <= 4e-16 * fabs(expected));
            }
        }
    }
}

/* Every pair with first <= second is on exactly one rank. Collective. */
static void check_pairs(const struct hslab_spectra_result *result, size_t sets)
{
    int *mine = room(sets * sets, sizeof *mine);
    int *all = room(sets * sets, sizeof *all);
    for (size_t p = 0; p < result->pairs; p++)
        mine[result->first[p] * sets + result->second[p]]++;
    MPI_Allreduce(mine, all, (int)(sets * sets), MPI_INT, MPI_SUM, MPI_COMM_WORLD);

    for (size_t first = 0; first < sets; first++) {
        for (size_t second = 0; second < sets; second++) {
            const int expected = first <= second ? 1 : 0;
            CHECK(all[first * sets + second] == expected);
        }
    }
}

static void test_gangs(size_t gangs, size_t rank, size_t ranks)
{
    struct hslab_spectra_request request = make_request(gangs, rank, ranks);
    struct hslab_spectra_result result;
    CHECK(hslab_all_spectra(MPI_COMM_WORLD, &request, &result, &err) == HSLAB_OK);
    CHECK(result.spectra == 9);
    check_values(&result);
    check_pairs(&result, sets_before_gang(gangs));
    hslab_spectra_result_free(&result);

    /* If one rank leaves out an m, all ranks fail. */
    if (rank == 0)
        request.m_count--;
    CHECK(hslab_all_spectra(MPI_COMM_WORLD, &request, &result, &err) == HSLAB_FAILED);
    CHECK(strstr(err.text, "0 times, not once") != NULL);
    CHECK(result.cl == NULL);
}

int main(void)
{
    int rank, ranks;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (size_t gangs = 1; gangs <= hslab_min((size_t)ranks, 4); gangs++)
        test_gangs(gangs, (size_t)rank, (size_t)ranks);
    hslab_pool_release(&pool);
    MPI_Finalize();
    return 0;
}
