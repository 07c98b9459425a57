/*
 * Sums over the Fourier modes of some fields, in spherical shells. Wavenumbers are in units of the
 * fundamental, which is 2 pi over the box's longest side, and shell n has those from n up to n + 1.
 * Or else the shells are the user's bins, and a last one has the modes outside them. A mode and its
 * conjugate count once.
 *
 * Each plane of modes is summed by itself, and the planes' sums are then added exactly. So the bits
 * depend on neither ranks nor threads.
 */
#pragma once

#include "kernel/exact.h"
#include "spectra/fourier.h"
#include "table/binning/bins.h"

/* What a spectrum is taken of: one field, or an interlaced pair of fields. */
struct hslab_mode_set {
    const char *name;
    struct hslab_deposit_note deposit; /* its reach is 0 if there is no window to undo */
    size_t field_count;                /* 2 if it is interlaced, with the shifted field second */
    size_t fields[2];
    struct hslab_partial_transform transforms[2];

    double *inverse_windows[3]; /* private: by axis and index, 1 over the deposit's window */
};

/*
 * What is summed in each shell: the number of modes, their wavenumbers, and then for each pair of
 * sets the real part of one's modes times the other's conjugates. The pairs are in the order
 * (0, 0), (0, 1) ... (1, 1), (1, 2) ... Then come the same products once more for each multipole,
 * times its Legendre polynomial.
 */
enum { HSLAB_SHELL_MODES, HSLAB_SHELL_WAVENUMBERS, HSLAB_SHELL_FIRST_PAIR };

/* How the modes are to be summed. */
struct hslab_shell_plan {
    const struct hslab_bins *bins; /* of k in radians per length, or NULL */
    size_t *orders;                /* of the multipoles, which are even and ascending */
    size_t order_count;
    size_t axis; /* the line of sight, as an axis of the mesh */
};

struct hslab_shells {
    struct hslab_shell_plan plan;
    const struct hslab_fourier *fourier;
    struct hslab_mode_set *sets;
    size_t set_count;
    size_t pair_count;
    size_t count;        /* of shells, some of which may have no modes */
    double longest_side; /* of the box */
    double volume;

    /* Private. The first two are by axis and index. */
    double *squares[3];                       /* the wavenumber squared */
    struct hslab_complex *phases[3];          /* the factor that undoes a shift of half a cell */
    struct hslab_shell_workspace *workspaces; /* by thread */
    struct hslab_sum *sums; /* by quantity and shell, and then the total of each set */
    double *plane_sums;     /* by plane, quantity and shell, until they are added to sums */
    size_t round_planes;    /* how many planes that has room for */
};

/* Get ready to sum the modes of some sets, whose transforms need not have begun. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_shells_start(struct hslab_pool *pool,
                                                     struct hslab_shells *shells,
                                                     const struct hslab_fourier *fourier,
                                                     struct hslab_mode_set *sets, size_t set_count,
                                                     const struct hslab_shell_plan *plan,
                                                     struct hslab_error *err);

/* Finish the sets' transforms and sum them. Every rank gets the sums. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_shells_add_modes(struct hslab_shells *shells,
                                                         struct hslab_error *err);

/* The sum of a quantity in a shell. */
double hslab_shell_sum(const struct hslab_shells *shells, size_t quantity, size_t shell);

/* The sum of a set's values over all cells, which is its mode 0. */
double hslab_shells_total(const struct hslab_shells *shells, size_t set);
