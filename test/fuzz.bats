#!/usr/bin/env bats
# The parsers under libFuzzer. FUZZ_RUNS=10000000 makes it a long run. What it finds becomes a seed.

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
    fuzz -seed=1 -runs="${FUZZ_RUNS:-20000}" -verbosity=0 corpus "$ROOT"/test/fuzz/seeds
}
