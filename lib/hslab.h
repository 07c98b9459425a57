/* The public interface of libhslab. See hslab_all_spectra(3). */
#ifndef HSLAB_H
#define HSLAB_H

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HSLAB_API __attribute__((visibility("default")))
#define HSLAB_NODISCARD __attribute__((warn_unused_result))

/* Failure is true, so steps chain: return first(err) || second(err). */
enum hslab_status { HSLAB_OK, HSLAB_FAILED };

enum hslab_cause {
    HSLAB_FAULT,      /* bad data, or the system refused */
    HSLAB_USAGE,      /* the arguments are wrong */
    HSLAB_READER_GONE /* a tool's standard output was closed early, as by head */
};

struct hslab_error {
    enum hslab_cause cause;
    char text[2048]; /* one line */
};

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
    size_t memory;     /* bytes for visiting sets, or 0 for the default */
};

/* The pairs that one rank is left with. */
struct hslab_spectra_result {
    size_t pairs, spectra;
    const char *names[9]; /* of the spectra */
    size_t *first, *second;
    double *cl; /* by pair, spectrum, and l from 0 to lmax */
};

/* Compute the spectra of every pair of sets, each on one rank. Collective over comm. */
HSLAB_API HSLAB_NODISCARD enum hslab_status hslab_all_spectra(
    MPI_Comm comm, const struct hslab_spectra_request *request, struct hslab_spectra_result *result,
    struct hslab_error *err);

/* Release a result's arrays. After a failure there are none, and this is harmless. */
HSLAB_API void hslab_spectra_result_free(struct hslab_spectra_result *result);

#ifdef __cplusplus
}
#endif

#endif
