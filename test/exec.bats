#!/usr/bin/env bats
# Other programs in a pipe.
# shellcheck disable=SC2016 # the commands' own shells expand their arguments

# bats file_tags=sanitize

load helpers

make_table() {
    printf '%s\n' id,x 3,1.5 1,2.5 2,4 >t.csv
}

@test "a script in mid-pipe reads plain HDF5, and all that it writes is passed on" {
    make_table
    cat >script.py <<'END'
import os, sys, h5py
os.chdir("/")
print("working")
with h5py.File(sys.argv[1]) as given, h5py.File(sys.argv[2].removeprefix("--to="), "w-") as made:
    made["squares/x"] = given["x"][:] ** 2
    made["other/id"] = given["id"][:2]
    made["other"].attrs["note"] = "kept"
END
    local script=(-- "${PYTHON:-/usr/bin/python3}" script.py '{in}' '--to={out}')
    hslab sort t.csv -k id | ranks 3 hslab exec "${script[@]}" 2>said |
        prints 'x\n6.25\n16\n2.25' hslab cat --path /squares
    prints working cat said
    only_files t.csv script.py said

    hslab exec t.csv --where 'id > 1' -o out.h5 "${script[@]}"
    prints 'id\n3\n2' hslab cat out.h5:/other
    h5dump -a /other/note out.h5 | grep kept
    hslab info out.h5:/other | grep 'hslab exec t.csv .* script.py'
    hslab exec t.csv -o out.h5 -- cp '{in}' '{out}' # an earlier result is hslab's to replace
    prints 'id\tx\n3\t1.5\n1\t2.5\n2\t4' hslab cat out.h5
}

@test "a mesh stays a mesh, and other formats are converted" {
    hslab gen amr -o m.h5
    diff <(hslab stats m.h5 --sum cell_mass) \
        <(hslab exec m.h5 -- cp '{in}' '{out}' | hslab stats --sum cell_mass)
    make_table
    hslab exec t.csv -- sh -c 'hslab cat "$1" --where "id < 3" >"$2"' - '{in}' '{out}' |
        prints 6.5 hslab stats --sum x --no-header
    ranks 2 hslab exec t.csv -o out.csv -- hslab sort '{in}' -k x:desc -o '{out}' 2>/dev/null
    prints 'id,x\n2,4\n1,2.5\n3,1.5' cat out.csv
    only_files m.h5 t.csv out.csv
}

@test "an array keeps all its axes, and events reach the command as one flat file" {
    hslab gen array --shape 2,3,4 -o a.h5
    hslab exec a.h5 --index :,1:,: -- h5ls -r '{in}' | grep 'Dataset {2, 2, 4}'

    hslab gen events --rows 20 -o events.h5
    hslab h5layout convert --to sharded --writers 2 events.h5 |
        ranks 2 hslab exec -o copy.h5 -- cp '{in}' '{out}'
    hslab h5layout diff copy.h5 events.h5
    h5ls copy.h5/spill | grep 'energy *Dataset {20'
    only_files a.h5 events.h5 copy.h5
}

@test "a file that the command only links to is not changed" {
    make_table
    hslab save t.csv -o mine.h5
    cp mine.h5 before.h5
    for link in -s -L; do
        hslab exec t.csv -- ln "$link" "$PWD/mine.h5" '{out}' | prints 8 hslab stats --sum x --no-header
        cmp mine.h5 before.h5
    done
    only_files t.csv mine.h5 before.h5
}

@test "there is no shell, and a command with no {out} ends the pipe" {
    make_table
    run -0 hslab exec t.csv -- printf '%s|' '$HOME; touch x' '*' '' -o '{in}'
    [[ $output == "\$HOME; touch x|*||-o|$PWD/hslab-scratch-"* ]]
    hslab sort t.csv -k id | prints 8 ranks 2 hslab exec -- hslab stats '{in}' --sum x --no-header
    only_files t.csv
}

@test "a command that fails ends the pipe, and leaves nothing" {
    make_table
    hslab save t.csv -o out.h5
    fails "sh failed, with exit status 3" \
        ranks 2 hslab exec t.csv -o out.h5 -- sh -c 'cp "$1" "$2"; cp "$1" "$2.tmp"; exit 3' - '{in}' '{out}'
    fails "sh: Killed" hslab exec t.csv -- sh -c 'kill -KILL $$' '{in}' '{out}'
    fails "true made no file at {out}" hslab exec t.csv -- true '{in}' '{out}'
    fails "is empty" hslab exec t.csv -- touch '{in}' '{out}'
    fails "sh failed" hslab exec t.csv -- sh -c 'mkdir -p "$1/a"; ln -s "$PWD" "${1%/*}/up"; exit 1' - '{out}'
    fails "cannot run no-such-program" hslab exec t.csv -- no-such-program '{in}'
    misused "give the command after --" hslab exec t.csv
    misused "takes no -o" hslab exec t.csv -o new.h5 -- true '{in}'
    run -1 sh -c 'hslab sort t.csv -k id | hslab exec -- false {in} {out} | hslab cat'
    only_files t.csv out.h5
}

@test "a signal stops the command too, and clean removes what a kill leaves" {
    make_table
    mkfifo "$BATS_TEST_TMPDIR/started"
    local waits=(-- sh -c 'cp "$1" "$2"; echo $$ >"$3"; exec sleep 100' - '{in}' '{out}' "$BATS_TEST_TMPDIR/started")
    hslab exec t.csv -o out.h5 "${waits[@]}" 3>&- &
    read -r child <"$BATS_TEST_TMPDIR/started"
    kill $!
    wait $! || [ $? = 143 ]
    only_files t.csv
    timeout 20 sh -c 'while ps -o stat= -p "$1" | grep -qv Z; do sleep 0.05; done' - "$child"

    hslab exec t.csv -o out.h5 "${waits[@]}" 3>&- &
    read -r child <"$BATS_TEST_TMPDIR/started"
    kill -KILL $! "$child"
    wait $! || true
    hslab clean --older-than 0s
    only_files t.csv
}
