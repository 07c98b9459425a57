#!/usr/bin/env bats
# The parsers under libFuzzer. FUZZ_RUNS sets the length of the long run. What it finds becomes a seed.

# bats file_tags=sanitize

load helpers

fuzz() {
    [ -x "$BUILD/fuzz" ] || skip "only a build with clang's sanitizers has the fuzzer"
    "$BUILD/fuzz" -timeout=20 -malloc_limit_mb=1024 "$@"
}

@test "the fuzzer's seeds are valid, so that it starts deep inside each parser" {
    FUZZ_VERDICTS=1 fuzz "$ROOT"/test/fuzz/seeds/* >verdicts
    prints opened sort -u verdicts
}

@test "a short seeded run finds nothing" {
    mkdir corpus
    fuzz -seed=1 -runs=5000 -verbosity=0 corpus "$ROOT"/test/fuzz/seeds
}

@test "a long seeded run finds nothing" {
    needs_long_check
    mkdir corpus
    fuzz -seed=2 -runs="${FUZZ_RUNS:-200000}" -verbosity=0 corpus "$ROOT"/test/fuzz/seeds
}
