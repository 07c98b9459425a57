/* Telling whether bytes are valid UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The bytes in the character that text starts with, or 0 if it is not valid. length is not 0. */
size_t hslab_utf8_length(const char *text, size_t length);

bool hslab_is_utf8(const char *text, size_t length);
