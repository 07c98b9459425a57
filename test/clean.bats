#!/usr/bin/env bats
# hslab clean.

load helpers

@test "clean removes what is older than a day, or than the age given" {
    hslab gen table >/dev/null
    old=$(echo ./hslab-scratch-*)
    touch -d '25 hours ago' "$old"
    hslab gen events | hslab h5layout convert --to sharded --writers 2 >/dev/null
    hslab gen sky --nside 2 >/dev/null
    touch -d '2 hours ago' .hslab-partial-0123456789abcdef
    prints "$old" hslab clean --dry-run
    prints "$old" ranks 2 hslab clean
    prints '' hslab clean --older-than 3h
    prints ./.hslab-partial-0123456789abcdef hslab clean --older-than 90m
    [ "$(hslab clean --older-than 0 | wc -l)" = 3 ]
    only_files
    misused "--older-than needs a time with a unit" hslab clean --older-than 7
    fails "absent: No such file or directory" hslab clean absent
}

@test "clean never takes a user's files, whatever they are called" {
    local token=0123456789abcdef
    mkdir work
    echo mine >"work/hslab-scratch-$token"
    echo mine >work/.hslab-partial-notes
    ln -s .hslab-partial-notes work/.hslab-partial-1123456789abcdef
    hslab gen table -o work/hslab-scratch-2123456789abcdef
    HSLAB_SCRATCH=work hslab gen table | jq -r '.sources[0].file' | xargs -I {} mv {} work/hslab-scratch-3123456789abcdef
    hslab gen events | hslab h5layout convert --to sharded -o work/run.h5
    mv work/run.h5 work/renamed.h5
    before=$(find work | sort)
    prints '' hslab clean --older-than 0 work
    HSLAB_SCRATCH=work prints '' hslab clean --older-than 0
    [ "$(find work | sort)" = "$before" ]
}

@test "an unfinished set goes when none of it has changed, but for what a user has put there" {
    local token=0123456789abcdef
    mkdir "run.h5.$token"
    touch "run.h5.$token"/{shard-0.h5,notes}
    touch -d '2 days ago' ".hslab-partial-$token" "run.h5.$token"
    prints '' hslab clean
    touch -d '2 days ago' "run.h5.$token/shard-0.h5"
    hslab clean
    prints "./run.h5.$token/notes" find . -type f
}

@test "clean spares a running job's input and unfinished output, and takes them once it is killed" {
    hslab gen array --shape 32,32,32 | hslab stencil --diffuse 0.1 --steps 100000000 -q -o out.h5 &
    for _ in {1..3000}; do
        ! compgen -G 'hslab-scratch-*' || ! compgen -G '.hslab-partial-*' || break
        sleep 0.01
    done
    sleep 0.2
    local spared
    spared=$(hslab clean --older-than 0)
    kill -KILL $!
    wait $! || true
    [ -z "$spared" ]
    [ "$(hslab clean --older-than 0 | wc -l)" = 2 ]
    only_files
}

@test "clean spares what a saved manifest names, wherever that is" {
    mkdir ../saved
    hslab gen table --rows 1 | hslab chunk -o ../saved/1.json >/dev/null
    hslab gen table --rows 2 >../saved/2.json
    ranks 2 hslab gen table --rows 3 >../saved/3.json
    seq 4 | hslab chunk - -o ../saved/4.json >/dev/null
    hslab gen events | hslab h5layout convert --to sharded >../saved/events
    hslab gen table --rows 5 | hslab chunk --keep -o ../saved/5.json >/dev/null
    hslab gen table --rows 6 | tee copy >/dev/null
    prints '' hslab clean --older-than 0

    for n in 1 2 3 4 5; do prints "$n" hslab stats "../saved/$n.json" --count --no-header; done
    hslab h5layout verify ../saved/events
    rm copy
    [ "$(hslab clean --older-than 0 | wc -l)" = 1 ]
}
