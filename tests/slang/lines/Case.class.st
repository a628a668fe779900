"
Comments reach the C, and under -g so do the Tonel lines, those of a method from another file too.
"
Class { #name : 'Case', #superclass : 'Base' }

Case >> sumOfSquaresTo: last [
	"Answers 1 + 4 + 9 and so on."
	<export: true>
	| sum |
	"It cannot */ end early."
	sum := 0.
	self upTo: last do: [ :each |
		sum := sum + (each * each) "Each is at least 1." ].
	^ sum
]
