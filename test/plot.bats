#!/usr/bin/env bats
# Pictures.

load helpers

@test "an image has x to the right and y upwards" {
    printf '\0\3\1\4' >a.bin
    hslab plot a.bin --dtype u1 --shape 2,2 -o a.png
    oracle arrays check_picture a.png
    hslab plot a.bin --dtype u1 --shape 2,2 --size 40,12 | grep -o '|.*|' | tr -s '.=#@-' | uniq | prints '|#@|\n|.-|' cat
}

@test "each format is what its name says, and nothing else is left or printed" {
    for name in a.png a.svg a.PDF; do
        hslab gen amr | hslab project -f Density | ranks 2 hslab plot --log -o "$name" >printed
        [ ! -s printed ]
    done
    only_files a.PDF a.png a.svg printed
    prints '\x89PNG<?xm%PDF' head -qc 4 a.png a.svg a.PDF
}

@test "names and titles are drawn as typed, and never run" {
    # shellcheck disable=SC2016 # these are the point
    local text='`touch a` @b $c_1^2 "; system("touch d"); \ 5%s'
    printf '%s\t%s\n' name "$text" "$text" 1 other 2 >t.tsv
    hslab plot t.tsv --title "$text" -o t.svg
    grep -v '<title>' t.svg | prints 3 grep -cF "$text"
    only_files t.svg t.tsv
}

@test "profiles, phase diagrams, rays and spectra are labelled with what they show" {
    labels() { hslab plot "${@:2}" -o out.svg && for word in $1; do grep -qF ">$word<" out.svg || return; done; }
    hslab gen amr -o m.h5
    hslab group m.h5 --by radius --bins 0.001:1:8:log --mean Density,Linear | labels 'radius mean_Density mean_Linear' --log
    hslab group m.h5 --by Density,Linear --bins 1:100:8:log,0:7:8 | labels 'Density Linear count'
    labels 'tcoords Linear' m.h5 --ray 0,0,0:1,.9,.8 -f Linear
    labels 'x z Density Linear' m.h5 --slice y=0.5 -f Density,Linear
    hslab project m.h5 --axis x | labels 'y z Density'
    hslab gen sky --nside 8 --seed 1 -o a.fits && hslab gen sky --nside 8 --seed 2 -o b.fits
    hslab xspec a.fits b.fits | labels 'multipole TT BE a.fits b.fits' --log --log-x
}

@test "what cannot be drawn is an error that says why" {
    hslab gen amr --shape 4,4,4 -o m.h5
    fails "take a --slice, or pipe it through hslab project" hslab plot m.h5 -o a.png
    fails "no positive values" hslab plot m.h5 --slice z=.5 --define 'a=-x' -f a --log -o a.png
    fails "has no rows to draw" hslab plot m.h5 --slice z=7 -o a.png
    misused "a.jpg: a picture's name ends in" hslab plot m.h5 --slice z=.5 -o a.jpg
    fails "cannot run gnuplot" env PATH="$BUILD/bin" hslab plot m.h5 --slice z=.5 -o a.png
}

@test "a defined column is drawn the same after a selection as when it is saved" {
    hslab gen table --rows 20000 -o t.h5
    view=(t.h5 --define 'c=x*2' --where 'c > 1 && y < 0.5' -f 'x,c')
    hslab plot "${view[@]}" >direct
    hslab save "${view[@]}" | hslab plot | cmp - direct
}

@test "a limit on the size of files never gives half a picture" {
    hslab gen table --rows 10 -o t.h5
    for name in a.png a.svg a.pdf; do
        fails "File size limit" bash -c "ulimit -f 4; hslab plot t.h5 -o $name"
    done
}
