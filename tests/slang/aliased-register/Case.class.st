"
A variable that an initialiser points at stays a global, though the loop asks for it in a local.
"
Class {
	#name : 'Case',
	#superclass : 'Checks',
	#instVars : [ 'pc', 'accumulator', 'alias' ],
	#classVars : [ 'Table' ]
}

Case class >> initialize [
	Table := #( add double )
]

Case class >> declareCVarsIn: generator [
	generator var: #alias declareC: 'sqInt *alias = &accumulator'
]

Case >> add [
	accumulator := accumulator + 5.
	pc := pc + 1
]

Case >> double [
	alias at: 0 put: (alias at: 0) * 2.
	pc := pc + 1
]

Case >> interpret [
	<localizedVariable: #pc>
	<localizedVariable: #accumulator>
	[ pc < 2 ] whileTrue: [ self dispatchOn: pc in: Table ].
	^ accumulator
]

Case >> run [
	self see: self interpret is: 10
]
