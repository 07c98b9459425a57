/* The writer of the power spectra of grids. hslab-formats(5) describes the file. */
#pragma once

#include "pipe/result.h"
#include "spectra/power.h"

struct hslab_result hslab_power_result(struct hslab_power *power);
