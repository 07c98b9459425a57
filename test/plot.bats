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
    hslab plot t.tsv --title "$text" --label "$text" --script -o '|touch e.gp'
    gnuplot './|touch e.gp'
    only_files t.svg t.tsv '|touch e.gp' '|touch e.png'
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

@test "a sky is Mollweide's, with longitude rising to the left and bad pixels grey" {
    hslab gen sky --nside 256 --lmax 2 -o sky.fits
    hslab plot sky.fits --where 'abs(lat) > 5 || lon < 180' --define 'a=lon' -f a,lat --script -o sky.gp
    hslab plot sky.fits --where 'lon < 180' -f lat --colormap magma_r -o sky.png
    oracle pictures check_sky sky.gp sky.png
}

@test "images show their cells where they are, with no blank rim, and lengths to one scale" {
    hslab gen amr --shape 8,8,8 --levels 4 --periodic xyz -o m.h5
    slice=(hslab plot m.h5 --slice z=0.51 --define 'a=Linear' --script)
    "${slice[@]}" --box 0.08:0.92,0.2:0.55,0:1 -f a -o zoom.gp
    "${slice[@]}" --box -0.25:0.25,0:1,0:1 -f x -o wall.gp
    hslab gen array --shape 80,8 --domain 0:20,0:1 | hslab plot --script --size 900 -o strip.gp
    hslab gen table | hslab group --by x,y --bins 0:1:5,0:0.4:9 | hslab plot --script -o bins.gp
    oracle pictures check_planes
}

@test "a cylinder's plane has its true shape" {
    needs_data
    hslab plot "$DATA"/athena/*.athdf --define 'a=r*sin(phi)' -f a --script -o disc.gp
    oracle pictures check_disc disc.gp
}

@test "labels never overprint or leave the picture, and margins are narrow" {
    hslab gen array --shape 8,8 --domain 1000.001:1000.002,-3e-9:3e-9 -o a.h5
    hslab plot a.h5 --define 'b=value*1e-30' -f value,b --title 'Two panels' -o two.svg
    hslab plot a.h5 --define 'b=value*1e-30' -f value,b --size 500,260 --log -o small.svg
    hslab gen array --shape 90,3 --domain 0:30,0:1 | hslab plot -o strip.svg
    for i in $(seq 40); do echo "the category $i,$((i * i))e7"; done | hslab plot - --size 700,500 -o bars.svg
    hslab plot a.h5 --define 'b=value*1e-30' -f value,b -o two.png
    hslab gen sky --nside 2 | hslab plot -o sky.png
    oracle pictures check_layout two.svg small.svg strip.svg bars.svg two.png sky.png
}

@test "errors are bars and a theory is a line, and the script draws what plot does" {
    printf '%s\n' first,second,ell,TT,sigma_TT,theory_TT,EE 0,0,5,10,1,11,1 0,0,15,20,30,19,2 >cl.csv
    hslab plot cl.csv -f TT --label 'power' --label-x 'l' --script -o cl.gp
    prints '5 11 0\n15 19 0\n5 10 1\n15 20 30' grep '^[0-9]' cl.gp
    grep -q 'data1 .*with lines' cl.gp
    grep -q 'data2 .*with yerrorbars' cl.gp
    grep -qF 'set yrange [-12.4' cl.gp
    grep -qF 'set label "power"' cl.gp
    gnuplot cl.gp
    hslab plot cl.csv -f TT --label 'power' --label-x 'l' -o direct.png
    cmp cl.png direct.png

    hslab plot cl.csv --log --label one --label two -o cl.svg
    prints '>one<\n>two<' grep -oE '>(one|two|sigma_TT|theory_TT)<' cl.svg
    hslab plot cl.csv -x ell -f TT --script | grep 'with yerrorbars'

    misused "--script writes gnuplot's source; end the name in .gp" hslab plot cl.csv --script -o a.png
    misused "--colormap is for images" hslab plot cl.csv --colormap magma
    misused "there is no panel 3" hslab plot cl.csv --label a --label b --label c
    hslab gen array --shape 2,2 -o a.h5
    misused "--colormap is viridis, magma" hslab plot a.h5 --colormap jet
}

@test "a few very faint pixels do not take up a logarithmic scale" {
    hslab gen array --shape 10,10 -o a.h5
    faint=(hslab plot a.h5 --define 'a=pow(10, -30*(x<1 && y<2))' -f a --log --script)
    "${faint[@]}" | grep -E 'set cbrange \[(9\.9+[0-9]*e-07|1(\.0+[0-9]*)?e-06):1\]'
    "${faint[@]}" --range 1e-31: | grep -E 'set cbrange \[1[.0-9]*e-31:1\]'
}

@test "an array's uneven and falling coordinates are its axes, and times are dates" {
    oracle pictures make_climate t.nc
    hslab plot t.nc --sel time=2000-02-30 --script -o map.gp
    oracle pictures check_climate map.gp
    hslab plot t.nc --sel time=2000-02-30 --label-y height --script -o labelled.gp
    oracle pictures check_climate labelled.gp # a label does not choose the variable of its name
    hslab plot t.nc --sel lat=10 --sel lon=90 --script >line.gp
    grep -E '^set xtics \("2000-01" [-0-9.e]+, "2000-03" (60|59\.9999+[0-9]*), "2000-05"' line.gp
    fails "has three dimensions" hslab plot t.nc
}
