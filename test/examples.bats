#!/usr/bin/env bats
# Every example in the README, the manual and --help; see examples/run.py. project.bats has those
# in C. To try one page: PAGE=hslab-sort test/run build -- test/examples.bats

load helpers

# follow PAGE...: run the examples of those pages, or only of the one that $PAGE names.
follow() {
    local page pages=()
    needs_plain_build
    for page; do
        [[ -n ${PAGE:-} && $(basename "${page%.[0-9]}") != "$PAGE" ]] || pages+=("$page")
    done
    [ ${#pages[@]} -gt 0 ] || skip "PAGE names another"

    export -f oracle
    export ROOT DATA HEALPY
    LAUNCHER=$(command -v "${MPIEXEC:-mpiexec}")
    PYTHON=$(command -v "${PYTHON:-/usr/bin/python3}")
    export LAUNCHER PYTHON
    "$PYTHON" -B "$ROOT/test/examples/run.py" "${pages[@]}"
}

@test "the README's examples print what it shows" {
    follow "$ROOT/README"
}

@test "the examples of the tools' pages print what they show" {
    follow "$ROOT"/man/*.1
}

@test "the examples of the tutorial and the recipes print what they show" {
    follow "$ROOT"/man/hslab-{tutorial,recipes}.7
}

@test "the example in each --help runs" {
    local tool
    for tool in "$BUILD"/bin/hslab*; do
        "$tool" --help | sed -n '/^Example:/,/^$/s/^  /    /p' >"${tool##*/}-help"
    done
    follow ./*-help
}

@test "an example that fails, prints something else or leaves a scratch file is caught" {
    PAGE=
    printf '    %s\n' '$ hslab gen table --rows 30 |' '    hslab stats --count' count 3... >right
    printf '    %s\n' '$ hslab gen table --rows 30 | hslab stats --count' count 3 >wrong
    printf '    %s\n' '$ hslab gen table | hslab cat' >silent
    printf '    %s\n' 'for n in 1; do' 'hslab gen nothing' 'true' 'done' >failing
    printf '    %s\n' 'hslab gen table' >untidy
    follow right
    run -1 follow wrong silent failing untidy
    [ "$(grep -c ^FAILED <<<"$output")" = 4 ]
}
