"
Loops, cases and tests for nil.
"
Class { #name : 'Case', #superclass : 'Checks', #instVars : [ 'last' ], #classVars : [ 'Down', 'Red', 'Green' ] }

Case class >> initialize [
	Down := -2.
	Red := 1.
	Green := Red << 1
]

Case >> counted: n unsigned: none [
	<var: #none type: #usqInt>
	| limit turns |
	1 to: n do: [ :i | self mark: i ].
	n to: 1 do: [ :i | self mark: 9 ].
	n to: n do: [ :i | self mark: i ].
	self see: 0 is: 0 after: 1233.
	n + 2 to: n - 1 by: -1 do: [ :i | self mark: i ].
	self see: 0 is: 0 after: 5432.
	7 to: n by: Down do: [ :i | self mark: i ].
	1 to: 8 by: n do: [ :i | self mark: i ].
	self see: 0 is: 0 after: 753147.
	0 to: none - 1 do: [ :i | self mark: 9 ].
	none + 2 to: 0 by: -1 do: [ :i | self mark: i ].
	self see: 0 is: 0 after: 210.
	none + 3 to: 1 by: -2 do: [ :i | self mark: i ].
	-1 to: none do: [ :i | self mark: i + 5 ].
	self see: 0 is: 0 after: 3145.
	(self mark: 1) to: (self mark: 4) by: (self mark: 2) do: [ :i | self mark: i ].
	self see: 0 is: 0 after: 14213.
	limit := last := n.
	1 to: limit do: [ :i | limit := limit - 1. self mark: i ].
	0 to: last - 1 do: [ :i | last := 0. self mark: i ].
	self see: limit is: 0 after: 123012.
	1 to: 2 do: [ :i | i to: 2 do: [ :j | self mark: i; mark: j ] ].
	self see: 0 is: 0 after: 111222.
	turns := 0.
	16r7FFFFFFE to: 16r7FFFFFFF do: [ :i | turns := turns + 1 ].
	0 to: 1 by: 0.25 do: [ :x | turns := turns + 10 ].
	3 timesRepeat: [ turns := turns + 100 ].
	0 timesRepeat: [ turns := 0 ].
	self see: turns is: 352.
	1 to: 3 do: [ :i | | fresh | fresh := fresh + i. self mark: fresh ].
	self see: 0 is: 0 after: 123
]

Case >> firstSquareOver: limit [
	| n |
	[ n := n + 1. n * n > limit ifTrue: [ ^ n ] ] repeat
]

Case >> open [
	| n |
	[ self mark: 1. n < 2 ] whileTrue: [ self mark: 2. n := n + 1 ].
	self see: n is: 2 after: 12121.
	[ n := n - 1. n = 0 ] whileFalse: [ self mark: n ].
	[ (n := n + 2) < 5 ] whileTrue.
	[ self mark: 3. true ] whileFalse.
	[ self mark: 4. false ] whileTrue: [ self mark: 5 ].
	self see: n is: 6 after: 134.
	self see: (self firstSquareOver: 50) is: 8
]

Case >> name: colour [
	^ colour
		caseOf: {
			[ Red ] -> [ 10 ].
			[ Green ] -> [ self mark: 2. 20 ].
			[ Green + 1 ] -> [ ^ 30 ].
			[ $a ] -> [ ].
			[ -1 ] -> [ colour caseOf: { [ -1 ] -> [ 50 ] } ].
			[ 1 << 40 ] -> [ 60 ] }
		otherwise: [ 70 ]
]

Case >> cases [
	self see: (self name: 1) + (self name: 2) + (self name: 3) is: 60 after: 2.
	self see: (self name: 97) + (self name: -1) + (self name: 1 << 40) + (self name: 0) is: 180.
	0 to: 3 do: [ :i | i caseOf: { [ 1 ] -> [ self mark: 1 ]. [ 2 ] -> [ ] } otherwise: [ self mark: 9 ] ].
	self see: 1 + ((self mark: 2) caseOf: { [ 1 ] -> [ 5 ]. [ 2 ] -> [ 6 ] }) is: 7 after: 9192.
	self see: (Green caseOf: { [ Red ] -> [ self missing ]. [ Green ] -> [ 4 ] }) is: 4
]

Case >> nothing: none something: some [
	self see: (none ifNil: [ 4 ]) * 10 + (some ifNil: [ 4 ]) is: 43.
	self see: (none ifNotNil: [ 4 ]) * 10 + (some ifNotNil: [ 4 ]) is: 4.
	self see: (some ifNil: [ 1 ] ifNotNil: [ :it | it + 1 ]) is: 4.
	self see: (none ifNotNil: [ :it | it + 1 ] ifNil: [ 9 ]) is: 9.
	self see: (none ifNil: [ none ifNil: [ some ] ]) is: 3.
	self see: none isNil * 10 + some notNil is: 11.
	self see: (some ifFalse: [ 1 ]) + (none ifFalse: [ 2 ] ifTrue: [ 4 ]) is: 2.
	self see: (16r100000000 * some and: [ 0.5 ]) is: 1.
	some ifTrue: [ none ifTrue: [ self mark: 1 ] ] ifFalse: [ self mark: 2 ].
	none and: [ self mark: 3 ].
	none or: [ self mark: 4 ].
	self see: 0 is: 0 after: 4
]

Case >> run [
	self counted: 3 unsigned: 0; open; cases; nothing: nil something: 3
]
