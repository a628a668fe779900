"
Two runs of blocks are copied at once, and the later repeats a value whose operand the earlier has imported.
"
Class { #name : 'Case', #superclass : 'SlangClass', #instVars : [ 'byte', 'trail' ] }

Case class >> declareCVarsIn: generator [ generator var: #byte type: 'unsigned char' ]

Case >> mark: value [
	trail := trail * 31 + value.
	^ value
]

Case >> one [
	<inline: #always> <returnTypeC: 'short'>
	0 to: ((self mark: byte) bitAnd: 3) do: [ :i | ].
	^ 1
]

Case >> calledOne [
	<inline: false>
	^ self one
]

Case >> mix [
	<inline: false> <var: #factor type: 'short'>
	| first factor count |
	first := self calledOne.
	factor := first negated.
	self one.
	count := 1 caseOf: { [ 0 ] -> [ 1 ]. [ 1 ] -> [ first ] } otherwise: [ 1 ].
	0 to: ((first := 3) bitAnd: 3) do: [ :i |
		byte := (self mark: factor * i) << ((1 min: (2 min: count)) bitAnd: 31) ]
]

Case >> main [
	self one; mix; one.
	self printf: '%d %ld\n' _: byte _: trail asLong.
	^ 0
]
