"
The receiver, then the arguments, from left to right and once each, whatever C would do with the operator.
"
Class { #name : 'Case', #superclass : 'Checks', #instVars : [ 'count', 'cells' ] }

Case class >> declareCVarsIn: generator [
	generator var: #cells declareC: 'sqInt cells[8]'
]

Case >> bump [
	^ count := count + 1
]

Case >> first: a second: b third: c [
	^ a * 100 + (b * 10) + c
]

Case >> swapped: a and: b [
	<inline: true>
	^ b * 10 + a
]

Case >> twice: a [
	<inline: #always>
	^ a + a
]

Case >> after: a [
	<inline: #always>
	self bump.
	^ a
]

Case >> cellsAfter: digit [
	<returnTypeC: #'sqInt *'>
	self mark: digit.
	^ cells
]

Case >> operators [
	self see: (self mark: 1) - (self mark: 2) is: -1 after: 12.
	self see: ((self mark: 3) min: (self mark: 2)) is: 2 after: 32.
	self see: ((self mark: 3) max: (self mark: 2)) is: 3 after: 32.
	self see: ((self mark: 1) between: (self mark: 2) and: (self mark: 3)) is: 0 after: 123.
	self see: ((self mark: 7) bitClear: (self mark: 2)) is: 5 after: 72.
	self see: ((self mark: 7) allMask: (self mark: 3)) is: 1 after: 73.
	self see: ((self mark: 4) noMask: (self mark: 3)) is: 1 after: 43.
	self see: ((self mark: 8) bitShift: (self mark: 2) negated) is: 2 after: 82.
	self see: ((self mark: 8) signedBitShift: (self mark: 1)) is: 16 after: 81.
	self see: (self mark: 1) << (self mark: 2) is: 4 after: 12.
	self see: ((self mark: 5) ifNil: [ self mark: 6 ]) is: 5 after: 5.
	self see: ((self mark: 5) ifNotNil: [ :it | it * it ]) is: 25 after: 5.
	self see: (self mark: 5) negated abs is: 5 after: 5.
	self see: (self mark: 1) byteSwap32 is: 16r1000000 after: 1.
	self see: ((self mark: 9) truncateTo: 4) is: 8 after: 9.
	self see: (self integerObjectOf: (self mark: 2)) is: 17 after: 2.
	self see: ([ :a :b | b + a + b ] value: (self mark: 1) value: (self mark: 2)) is: 5 after: 12
]

Case >> unneededValues [
	self see: (self mark: 1) * 0 is: 0 after: 1.
	self see: 0 * (self mark: 1) is: 0 after: 1.
	self see: ((self mark: 1) bitAnd: 0) is: 0 after: 1.
	self see: (self mark: 1) \\ 1 is: 0 after: 1.
	self see: (self mark: 1) - (self mark: 1) is: 0 after: 11.
	self see: ((self mark: 1) = 2 ifTrue: [ 4 ] ifFalse: [ 4 ]) is: 4 after: 1.
	self see: ((self mark: 1) > 0 or: [ true ]) is: 1 after: 1.
	self see: ((self mark: 1) caseOf: {} otherwise: [ 3 ]) is: 3 after: 1.
	self see: ([ :unused | 3 ] value: (self mark: 1)) is: 3 after: 1.
	(self mark: 1) < (self mark: 2).
	(self mark: 3) ifNil: [ ].
	(self cellsAfter: 4) at: (self mark: 5).
	self cCoerce: (self mark: 6) to: #short.
	self see: 0 is: 0 after: 123456
]

Case >> variables [
	| x y |
	count := 1.
	self see: count + self bump is: 3.
	self see: self bump + count is: 6.
	self see: (self first: count second: self bump third: count) is: 344.
	self see: (self swapped: count and: self bump) is: 54.
	self see: (self twice: self bump) is: 12.
	self see: (self after: count) is: 6.
	self see: (count min: self bump) is: 7.
	count := count + self bump.
	self see: count is: 17.
	x := self hide: 1.
	self see: x + (x := 5) is: 6.
	self see: (x := 2) * 10 + (x := 3) is: 23.
	self see: x preIncrement * 10 + x preIncrement is: 45.
	y := x := x + 1.
	self see: (self first: x second: (x := y + 1) third: x preDecrement) is: 676.
	self see: (x between: (x := 0) and: 6) is: 1
]

Case >> subscripts [
	| i p |
	<var: #p type: #'sqInt *'>
	self see: ((self cellsAfter: 1) at: (self mark: 2) put: (self mark: 3)) is: 3 after: 123.
	i := self hide: 0.
	cells at: i put: (i := i + 5).
	self see: (cells at: 0) is: 5.
	count := 3.
	cells at: count put: self bump.
	self see: (cells at: 3) is: 4.
	cells at: self bump put: count.
	self see: (cells at: 5) is: 5.
	p := cells.
	p at: 1 put: (p := p + 2) - cells.
	self see: (cells at: 1) is: 2.
	self see: (cells at: 1) + (cells at: 1 put: 7) is: 9.
	self longAt: (self cellsAfter: 1) asInteger put: (self mark: 2).
	self see: (cells at: 0) is: 2 after: 12.
	(self cellsAfter: 4) at: 0 put: 1; at: 1 put: 2.
	self see: (cells at: 0) + (cells at: 1) is: 3 after: 4.
	self see: (p at: 0 put: 8; at: (p := cells) - cells) is: 8
]

Case >> run [
	self operators; unneededValues; variables; subscripts
]
