/* The options of xspec for periodic grids and particles, and the job that they describe. */
#pragma once

#include "cli/main.h"
#include "particle/deposit/deposit.h"
#include "spectra/power.h"

struct hslab_power_settings {
    struct hslab_power_params power;
    struct hslab_deposit_params deposit; /* its size is 0 if the input is a grid already */
};

#define HSLAB_POWER_DEFAULTS                         \
    {                                                \
        .power.axis = 2, .deposit.scheme = HSLAB_CIC \
    }

#define HSLAB_POWER_OPTION_NAMES "raw|window|bins|multipoles|axis|size|scheme|weight|interlace"

/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof() takes no parentheses around a member */
/* Rows for a table of options. params is a struct hslab_deposit_params in the tool's settings. */
#define HSLAB_DEPOSIT_OPTIONS(params)                                            \
    {"scheme", HSLAB_OPTION_CHOICE, "ngp|cic|tsc", HSLAB_SETTING(params.scheme), \
     "how a particle is spread (cic)"},                                          \
        {"weight", HSLAB_OPTION_TEXT, "COLUMN", HSLAB_SETTING(params.weight),    \
         "what each particle brings, or 1 (its mass)"},                          \
    {                                                                            \
        "interlace", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.interlace),   \
            "add a mesh shifted by half a cell"                                  \
    }

/* Likewise, where grid is a struct hslab_power_settings. */
#define HSLAB_POWER_OPTIONS(grid)                                                                  \
    {"raw", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(grid.power.raw),                                \
     "take a grid as it is, not as a contrast"},                                                   \
        {"window", HSLAB_OPTION_CHOICE, "auto|none|ngp|cic|tsc", HSLAB_SETTING(grid.power.window), \
         "the deposit's window to undo (auto)"},                                                   \
        {"bins", HSLAB_OPTION_TEXT, "LO:HI:N[:log]", HSLAB_SETTING(grid.power.bins),               \
         "bins of k (steps of the fundamental)"},                                                  \
        {"multipoles", HSLAB_OPTION_TEXT, "0,2,4", HSLAB_SETTING(grid.power.multipoles),           \
         "add these multipoles of P(k)"},                                                          \
        {"axis", HSLAB_OPTION_CHOICE, "x|y|z", HSLAB_SETTING(grid.power.axis),                     \
         "their line of sight (z)"},                                                               \
        {"size", HSLAB_OPTION_POSITIVE, "N", HSLAB_SETTING(grid.deposit.size),                     \
         "deposit particles on N cells along each side"},                                          \
        HSLAB_DEPOSIT_OPTIONS(grid.deposit)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The command's choose_reads(): rows with --size, and otherwise the sky or a grid. */
unsigned hslab_power_choose_reads(const struct hslab_request *request);

/* Make the job's result the P(k) of its input, which is a mesh or a table. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_run_power(struct hslab_job *job,
                                                  const struct hslab_power_settings *settings,
                                                  struct hslab_error *err);
