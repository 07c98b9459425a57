/* TRANSITIONAL: include par/blocks/atlas.h instead. */
#pragma once

#include "par/blocks/atlas.h"
