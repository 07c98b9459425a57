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
