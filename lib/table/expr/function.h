/* The operators and functions that expressions can use. */
#pragma once

#include "base/error.h"
#include "kernel/kernel.h"

#define HSLAB_MOST_ARGUMENTS 3

/*
 * What a node of an expression does. The codes below HSLAB_MODULO are those of enum hslab_operator,
 * for which there are vector kernels.
 */
enum {
    HSLAB_MODULO = HSLAB_PRODUCT_ERROR + 1,
    HSLAB_FLOOR_DIVIDE,
    HSLAB_BIT_AND,
    HSLAB_BIT_OR,
    HSLAB_CALL,    /* call a C function of doubles */
    HSLAB_CONVERT, /* turn a double into a wide integer, or the reverse */
    HSLAB_ORDER,   /* compare texts or wide integers: give a negative, zero, positive or NaN */
    HSLAB_HASH,    /* see hash.h */
    HSLAB_CONSTANT_NODE,
    HSLAB_COLUMN_NODE
};

/* How the type of a function's result follows from its arguments. */
enum hslab_function_kind {
    HSLAB_GIVES_REAL,     /* always a real number */
    HSLAB_KEEPS_INTEGERS, /* an integer if the arguments are, and otherwise real */
    HSLAB_ROUNDS,         /* an integer argument is left as it is; otherwise real */
    HSLAB_COMPARES,       /* true or false, from two numbers or two texts */
    HSLAB_TESTS,          /* true or false, from numbers */
    HSLAB_CLASSIFIES      /* true or false, and never missing, from a number that may be */
};

struct hslab_function {
    const char *name; /* an operator goes by its symbol, except that unary minus is "neg" */
    size_t arity;
    enum hslab_function_kind kind;
    int code;

    /* One of these computes it for doubles, if it has no vector kernel. */
    double (*unary)(double);
    double (*binary)(double, double);
};

/* The function with a name. NULL on failure. */
HSLAB_NODISCARD const struct hslab_function *hslab_function_find(const char *name,
                                                                 struct hslab_error *err);
