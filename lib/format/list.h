/*
 * Every format that hslab reads, as the name of its struct hslab_format. The order does not matter.
 * format/recognise.c includes this list twice: to declare the formats, and to make their table.
 */
HSLAB_FORMAT_ENTRY(hslab_alm_format)
HSLAB_FORMAT_ENTRY(hslab_amrex_format)
HSLAB_FORMAT_ENTRY(hslab_array_format)
HSLAB_FORMAT_ENTRY(hslab_blocks_format)
HSLAB_FORMAT_ENTRY(hslab_columns_format)
HSLAB_FORMAT_ENTRY(hslab_enzo_format)
HSLAB_FORMAT_ENTRY(hslab_enzo_particles_format)
HSLAB_FORMAT_ENTRY(hslab_events_format)
HSLAB_FORMAT_ENTRY(hslab_fits_format)
HSLAB_FORMAT_ENTRY(hslab_fits_table_format)
HSLAB_FORMAT_ENTRY(hslab_matrix_format)
HSLAB_FORMAT_ENTRY(hslab_npy_format)
HSLAB_FORMAT_ENTRY(hslab_npy_records_format)
HSLAB_FORMAT_ENTRY(hslab_power_format)
HSLAB_FORMAT_ENTRY(hslab_product_format)
HSLAB_FORMAT_ENTRY(hslab_raw_format)
HSLAB_FORMAT_ENTRY(hslab_records_format)
HSLAB_FORMAT_ENTRY(hslab_snapshot_format)
HSLAB_FORMAT_ENTRY(hslab_spectra_format)
HSLAB_FORMAT_ENTRY(hslab_text_format)
