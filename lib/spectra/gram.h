/* TRANSITIONAL */
#pragma once

#include "spectra/pairs/gram.h"
