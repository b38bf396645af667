// Package dataset turns files into a checked [Table], and results into files.
//
// [Load] reads CSV, TSV, JSON, xlsx, Parquet, Arrow, NPY, NPZ, MAT, ARFF and libsvm, which it
// tells apart by their content. One table gives the same result in every
// format. Whatever was filled, encoded or left out is counted in [Table.Notices],
// and a cell that makes no sense is an error with its row and column. Messages
// count rows from 1. Where a field of [Options] would help, a note or an error
// names it as a [notice.Setting].
//
// [Stream] reads new rows for a saved [Schema] in constant memory. [Write] and
// its relatives replace a file all at once or not at all. The path "-" is
// standard input or output. docs/formats.md has the details and the limits.
package dataset
