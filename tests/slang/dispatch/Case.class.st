"
The interpreter's loop means the same with its cases inlined, shared and expanded, and its registers in locals.
"
Class {
	#name : 'Case',
	#superclass : 'Checks',
	#instVars : [ 'code', 'pc', 'accumulator', 'current', 'hook', 'nested' ],
	#classVars : [ 'Table', 'Operations' ]
}

Case class >> initialize [
	Table := #( digit digit digit double viaCall viaPointer skipIfOdd skip skipThenMark reenter order stop ).
	Operations := #( add:to: add:to: subtract:from: )
]

Case class >> declareCVarsIn: generator [
	generator
		var: #code type: #'unsigned char' array: #( 1 2 3 4 5 6 0 6 3 7 0 8 0 10 9 11 2 11 );
		var: #hook declareC: 'sqInt (*hook)(void)'
]

Case >> fetch [
	current := code at: pc.
	pc := pc + 1
]

Case >> digit [
	<expandCases>
	self fetch.
	accumulator := accumulator * 3 + current
]

Case >> double [
	| unset |
	unset := unset + 2.
	accumulator := accumulator * unset.
	self fetch
]

Case >> bump [
	<inline: #never>
	^ accumulator := accumulator + 1
]

Case >> reachesBump [
	<inline: #never>
	^ self bump
]

Case >> viaCall [
	accumulator := accumulator + self reachesBump + accumulator.
	self fetch
]

Case >> viaPointer [
	self perform: hook.
	self fetch
]

Case >> skipOne [
	<sharedCodeInCase: #skip>
	pc := pc + 1.
	self fetch
]

Case >> skip [
	self skipOne
]

Case >> skipIfOdd [
	(accumulator anyMask: 1) ifTrue: [ accumulator := accumulator + 1. ^ self skipOne ].
	self fetch
]

Case >> skipThenMark [
	self skipOne.
	self mark: 1
]

Case >> reenter [
	| saved |
	saved := pc.
	pc := 16.
	nested := self interpret.
	pc := saved.
	self fetch
]

Case >> order [
	(accumulator > 0 and: [ self bump > 0 ]) ifTrue: [ self mark: 2 ].
	[ self bump \\ 4 = 0 ] whileFalse: [ self mark: 3 ].
	self fetch
]

Case >> stop [
	self error: 'the loop stops first'
]

Case >> add: a to: b [
	^ b + a
]

Case >> subtract: a from: b [
	^ b - a
]

Case >> interpret [
	<localizedVariable: #pc>
	<localizedVariable: #accumulator>
	self fetch.
	[ current = 11 ifTrue: [ ^ accumulator ]. self dispatchOn: current in: Table ] repeat
]

Case >> run [
	hook := #bump.
	self see: self interpret is: 218 after: 1233.
	self see: nested + pc is: 234.
	self see: (self dispatchOn: (self mark: 2) in: Operations with: (self mark: 3) with: (self mark: 8)) is: 5 after: 238.
	self see: (self dispatchOn: (self hide: 1) in: Operations with: 3 with: 8) is: 11
]
