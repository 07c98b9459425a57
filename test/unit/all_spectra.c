/* hslab_all_spectra(), through the public interface alone. */
#include "check.h"

#define LMAX ((size_t)70)
#define MMAX ((size_t)66)

/* Small integers, so that sums are exact in any order. */
static double coefficient(size_t set, size_t field, size_t l, size_t m, size_t imaginary)
{
    return (double)(hslab_random(hslab_random(set, field), 2 * (l * l + m) + imaginary) % 19) - 9;
}

static double spectrum(size_t first, size_t second, const char *name, size_t l)
{
    static const char fields[] = "TEB";
    const size_t a = (size_t)(strchr(fields, name[0]) - fields),
                 b = (size_t)(strchr(fields, name[1]) - fields);
    double sum = 0;
    for (size_t m = 0; m <= hslab_min(l, MMAX); m++)
        for (size_t i = 0; i < 2; i++)
            sum += (m ? 2 : 1) * coefficient(first, a, l, m, i) * coefficient(second, b, l, m, i);
    return sum / (double)(2 * l + 1);
}

/* Gangs hold 10, 0, 1, 10 ... sets, and each m goes to a random rank of its gang, highest first. */
static size_t fill_request(struct hslab_spectra_request *r, size_t rank, size_t ranks)
{
    static const size_t set_counts[] = {10, 0, 1};
    size_t *m_values = room(MMAX + 1, sizeof *m_values), first_set = 0, total = 0;
    struct hslab_range gang = {0, 1};
    for (size_t g = 0; g < r->gangs; total += set_counts[g++ % 3])
        if (hslab_share(ranks, g, r->gangs).begin <= rank) {
            gang = hslab_share(ranks, g, r->gangs);
            first_set = total;
            r->sets = set_counts[g % 3];
        }
    for (size_t m = MMAX + 1; m--;)
        if (gang.begin + hslab_random(7, m) % (gang.end - gang.begin) == rank)
            m_values[r->m_count++] = m;
    double *alm = room(r->sets * 3 * r->m_count * (LMAX + 1), 2 * sizeof *alm);
    r->alm = alm;
    r->m_values = m_values;
    for (size_t k = 0; k < 3 * r->sets; k++)
        for (size_t i = 0; i < r->m_count; i++)
            for (size_t n = 2 * m_values[i]; n < 2 * (LMAX + 1); n++)
                *alm++ = coefficient(first_set + k / 3, k % 3, n / 2, m_values[i], n % 2);
    return total;
}

static void test_gangs(size_t gangs, size_t rank, size_t ranks)
{
    struct hslab_spectra_request request = {
        LMAX, MMAX, 3, gangs, HSLAB_SPECTRA_ALL, .memory = gangs % 2 ? 0 : 100000};
    struct hslab_spectra_result result;
    const size_t sets = fill_request(&request, rank, ranks);
    int *mine = room(sets * sets, sizeof *mine), *all = room(sets * sets, sizeof *all);
    CHECK(!hslab_all_spectra(MPI_COMM_WORLD, &request, &result, &err) && result.spectra == 9);
    const double *cl = result.cl;
    for (size_t p = 0; p < result.pairs; p++) {
        mine[result.first[p] * sets + result.second[p]]++;
        for (size_t s = 0; s < result.spectra; s++)
            for (size_t l = 0; l <= LMAX; l++) {
                const double expected =
                    spectrum(result.first[p], result.second[p], result.names[s], l);
                CHECK(fabs(*cl++ - expected) <= 4e-16 * fabs(expected));
            }
    }
    hslab_spectra_result_free(&result);
    MPI_Allreduce(mine, all, (int)(sets * sets), MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (size_t i = 0; i < sets * sets; i++)
        CHECK(all[i] == (i / sets <= i % sets));

    request.m_count -= !rank;
    CHECK(hslab_all_spectra(MPI_COMM_WORLD, &request, &result, &err) &&
          strstr(err.text, "0 times, not once") && !result.cl);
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
