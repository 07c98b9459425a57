#include "pipe/file_type.h"

#include <strings.h>

#include "io/file.h"

/* Every suffix is followed by a space. .nc is HDF5, since NetCDF-4 reads hslab's files. */
static const char *const suffixes[] = {
    [HSLAB_TO_HDF5] = ".h5 .hdf5 .hdf .he5 .nc .nc4 ",
    [HSLAB_TO_FITS] = ".fits .fit .fts ",
    [HSLAB_TO_CSV] = ".csv ",
    [HSLAB_TO_TSV] = ".tsv ",
    [HSLAB_TO_NPY] = ".npy ",
    [HSLAB_TO_JSON] = ".json ",
    [HSLAB_TO_TEXT] = ".txt ",
    [HSLAB_TO_PICTURE] = ".png .svg .pdf ",
    [HSLAB_TO_COMPRESSED] = ".gz .bz2 .xz .zst .zstd .lz4 .lzma .fz .zip .7z .tar .tgz ",
    [HSLAB_TO_FOREIGN] = ".parquet .parq .pq .arrow .feather .ipc .orc .avro "
                         ".xls .xlsx .ods .ecsv .vot .votable .xml .html .md .tex "
                         ".jsonl .ndjson .yaml .yml .toml .sqlite .sqlite3 .db .duckdb "
                         ".npz .pkl .pickle .pt .safetensors .mat .rds .rdata .dta .sav "
                         ".nc3 .cdf .grib .grib2 .grb .grb2 .zarr .h4 .hdf4 "
                         ".root .asdf .bp .silo .xdmf .xmf .nii .mrc .las .laz .ply .stl "
                         ".vtk .vti .vtp .vtr .vts .vtu "
                         ".jpg .jpeg .gif .bmp .tif .tiff .webp .eps .ps .mp4 ",
};

const char *hslab_suffix(const char *name)
{
    const char *dot = strrchr(hslab_base_name(name), '.');
    return dot ? dot : "";
}

static bool is_listed(const char *suffix, const char *list)
{
    while (*list != '\0') {
        const size_t length = strcspn(list, " ");
        if (strlen(suffix) == length && strncasecmp(suffix, list, length) == 0)
            return true;
        list += length + 1;
    }
    return false;
}

enum hslab_file_type hslab_file_type_of(const char *name)
{
    if (!name)
        return HSLAB_TO_HDF5;
    for (size_t type = 0; type < HSLAB_LENGTH(suffixes); type++)
        if (is_listed(hslab_suffix(name), suffixes[type]))
            return (enum hslab_file_type)type;
    return HSLAB_TO_HDF5;
}

bool hslab_promises_netcdf(const char *name)
{
    return name && is_listed(hslab_suffix(name), ".nc .nc4 ");
}

bool hslab_promises_hdf5(const char *name)
{
    return name && is_listed(hslab_suffix(name), suffixes[HSLAB_TO_HDF5]);
}
