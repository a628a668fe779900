"
The instruction set of PairMachine. An instruction is one byte, and some are followed by an operand byte.
"
Class {
	#name : 'PairBytecodes',
	#superclass : 'SharedPool',
	#classVars : [
		'PushLocal',
		'StoreLocal',
		'PushInteger',
		'PushNil',
		'Add',
		'Subtract',
		'Multiply',
		'Less',
		'Equal',
		'Cons',
		'Head',
		'Tail',
		'Jump',
		'JumpUnless',
		'Call',
		'Return',
		'Print',
		'Halt'
	],
	#category : 'PairMachine',
	#package : 'PairMachine'
}

{ #category : 'class initialization' }
PairBytecodes class >> initialize [
	"The first two have four forms each, for the locals 0 to 3."

	PushLocal := 0.
	StoreLocal := 4.
	#( PushInteger PushNil Add Subtract Multiply Less Equal Cons Head Tail Jump JumpUnless Call Return Print Halt )
		withIndexDo: [ :name :index | self classPool at: name put: 7 + index ]
]
