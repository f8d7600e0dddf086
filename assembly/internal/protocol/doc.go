// Package protocol is what every deliberation is built of: journalled steps, and small
// questions to models whose replies code checks. It knows no deliberation itself.
//
// A protocol is a plain function of a [Clerk]. It wraps each step in [Step] and each
// question in [Ask], and both replay from the journal. So resuming a run is calling its
// protocol again, and no finished call is repeated. The names of steps and the keys of
// questions are stored, so changing one strands the runs that stopped short.
//
// The protocols are the packages beneath this one. Package weekly is the assembly and
// package ondemand the other four, and neither imports the other. Package rehearsal runs
// parts of both for an evaluation.
package protocol
