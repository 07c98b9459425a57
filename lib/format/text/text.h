/* Tables as text. See hslab-formats(5). */
#pragma once

#include "format/format.h"

extern const struct hslab_format hslab_text_format;
