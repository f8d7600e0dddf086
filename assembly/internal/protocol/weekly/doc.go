// Package weekly is the weekly assembly: reflection, a triad of packages, the control vote,
// the seat's dissent, the answer and the vote. [Assemble] reads as that list.
//
// It knows only the [Frozen] evidence and the [Cast] that it is given, and leaves its
// recommendation in the clerk's result. The seat never drafts or votes, and never learns who
// wrote what. Order and tallies are code. [Staged] opens single steps to an evaluation.
package weekly
