// Package kernels is the language that an optimizer's step is written in.
//
// A step is ordinary Go on the symbolic [Value]s of a [Step]: scalars, vectors with a number for each weight, and the
// objective's derivatives. It is called once, and [Compile] records what it does as a program that any backend can run.
// That program holds the network's passes, the optimizer's arithmetic and the stopping rule alike, so a backend knows
// none of them by name. [Method], [Recipe], [Options] and [Step.Internals] serve myriad's own packages.
package kernels
