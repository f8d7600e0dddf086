// Package rehearsal runs the many small deliberations of an evaluation, and asks the questions
// that only an evaluation asks.
//
// Work done in [Try] leaves nothing in the run but its calls. A model that never replies
// validly ends that rehearsal alone, with [ErrNoAnswer]. A server that fails ends the evaluation.
package rehearsal
