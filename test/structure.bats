#!/usr/bin/env bats
# The shape of the library: its layers, its folders, and who may do what. See hslab(7).

load helpers

LAYERS=(base kernel par io pipe table array mesh particle sky spectra events format plot cli)

# A line "CALLER CALLEE" for each source file that uses a function or a variable of another.
calls() {
    local sources
    mapfile -t sources < <(cd "$ROOT" && find lib -name '*.c' -not -path '*/vector/*')
    (cd "$BUILD/obj" && nm -A -g "${sources[@]/%.c/.o}") | awk '
        { sub(/\.o:.*/, ".c", $1) }
        $2 == "U" { used[$1, $3] = 1 }
        $2 != "U" && $3 ~ /^hslab_/ { home[$3] = $1 }
        END {
            for (use in used) {
                split(use, part, SUBSEP)
                if (part[2] in home) print part[1], home[part[2]]
            }
        }' | sort -u
}

@test "each layer includes only those before it" {
    local allowed=base layer
    for layer in "${LAYERS[@]}"; do
        allowed+="|$layer"
        run -1 grep -rP "#include \"(?!($allowed)/|hslab\\.h)" "$ROOT/lib/$layer"
    done
    diff <(basename -a "$ROOT"/lib/*/) <(printf '%s\n' "${LAYERS[@]}" | sort)
}

@test "no file calls a later layer, and no files call each other in a circle" {
    calls >edges
    grep -qx 'lib/cli/main.c lib/cli/job.c' edges
    tsort edges >/dev/null
    awk -F '[/ ]' -v layers="${LAYERS[*]}" '
        BEGIN { for (i = split(layers, names, " "); i > 0; i--) place[names[i]] = i }
        { callee = $0; sub(/.* lib\//, "", callee); sub(/\/.*/, "", callee) }
        place[callee] > place[$2] { print; found = 1 }
        END { exit found }' edges
}

@test "no folder of the library has much more than two dozen files" {
    find "$ROOT/lib" -type f -printf '%h\n' | sort | uniq -c >counts
    [ -s counts ]
    awk '$1 > 26 { print; found = 1 } END { exit found }' counts
}

@test "algorithms and tools return their results, and write no output" {
    cd "$ROOT"
    run -1 grep -rE 'hslab_(output|skeleton)' cmd lib/{table,array,mesh,particle,sky,spectra,events,plot} \
        --exclude-dir=hdf5 --exclude-dir=layouts
}

@test "only lib/par calls MPI, and only lib/cli prints or exits" {
    run -1 grep -rE '\bMPI_[A-Z][a-z_]+\(' "$ROOT/lib" "$ROOT/cmd" --exclude-dir=par
    run -1 grep -rE '\b(printf|puts|perror|exit|_exit|abort)\(|\bstd(out|err)\b' "$ROOT/lib" \
        --include='*.c' --exclude-dir=cli
}
