"
Rare combinations, on which the back ends could easily part.
"
Class { #name : 'Case', #superclass : 'Checks', #instVars : [ 'table', 'first', 'second' ], #classVars : [ 'Step', 'Handlers' ] }

Case class >> ancilliaryClasses [
	^ { Cell }
]

Case class >> initialize [
	Step := -0.5.
	Handlers := #( inner leaf )
]

Case class >> declareCVarsIn: generator [
	generator var: #table declareC: 'sqInt table[4]'
]

Case >> at: index pair: aBlock [
	table + index at: 0 put: aBlock value; at: 1 put: index + 10.
	^ 5
]

Case >> cell: digit [
	<var: #cell type: #Cell>
	| cell |
	cell count: (self mark: digit).
	^ cell
]

Case >> add: n to: cell [
	^ n + cell count
]

Case >> cascades [
	self at: 0 pair: [ self at: 2 pair: [ 7 ] ].
	self see: (table at: 0) is: 5; see: (table at: 1) is: 10; see: (table at: 2) is: 7; see: (table at: 3) is: 12.
	self see: ((self cell: 1) count: 3; count) is: 3 after: 1.
	self see: (self add: (self mark: 1) to: (self cell: 2)) is: 3 after: 12
]

Case >> bitFields [
	<var: #cell type: #Cell>
	| cell |
	cell small: (self hide: -2) asFloat; wide: -1; half: -1.
	self see: cell small is: -2; see: cell wide + 1 is: 1 << 40; see: cell half + 1 is: 1 << 32
]

Case >> constants [
	<var: #one type: #usqInt>
	| one difference turns |
	self see: (-1 asUnsignedInteger caseOf: { [ -1 ] -> [ 1 ] } otherwise: [ 2 ]) is: 1.
	one := self hide: 1.
	difference := one - (self sizeof: Cell).
	self see: difference // 1000 is: 0.
	2 to: 1 by: Step do: [ :each | turns := turns + 1 ].
	2 to: 1 by: 0.5 negated do: [ :each | turns := turns + 10 ].
	self see: turns is: 33
]

Case >> inner [
	"It is copied for two variables, each copy from the other."
	<expandCases>
	<inline: #never>
	first := 1.
	self dispatchOn: second in: Handlers.
	trail = 0 ifTrue: [ self dispatchOn: first in: Handlers ]
]

Case >> leaf [
	<expandCases>
	self mark: 4
]

Case >> dispatches [
	<var: #key declareC: 'static int key = 1'>
	| key |
	second := 1.
	self dispatchOn: first in: Handlers.
	self dispatchOn: key in: Handlers.
	self see: first is: 1 after: 44
]

Case >> run [
	self cascades; bitFields; constants; dispatches
]
