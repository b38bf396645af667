// Package clip2le turns 0/1 labels into label distributions (soft labels).
//
// It is the short way in. Read a table with [dataset.Load], or fill a
// [dataset.Table] yourself, and then:
//
//   - [Enhance] recovers the distributions of its rows.
//   - [Fit] also returns a model for new rows, which [export.Model.Save] writes
//     as one ONNX file. [Load] reads it back, and [Apply] and [ApplyFile] run it.
//   - [Recode] gives CLIP2LE's codes alone.
//   - [Suspects] finds rows whose features contradict their labels.
//
// The names that this reference shows, with the types that they take and return, are the promised API.
// The module's other packages export more, for each other's use, and those names may change.
//
// No function here reads a table's Truth, changes its inputs, or prints. One
// seed gives one result on one machine, whatever GOMAXPROCS is.
//
// The default prior and saved models run on ONNX Runtime, which needs cgo and is
// installed in the user's cache on first use; see package [runtime].
package clip2le
