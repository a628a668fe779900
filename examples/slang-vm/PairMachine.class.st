"
A stack machine for integers and lists. A call takes one argument, which is the callee's local 0.
"
Class {
	#name : 'PairMachine',
	#superclass : 'PairHeap',
	#instVars : [
		'program',
		'stack',
		'calls',
		'depth',
		'instructionPointer',
		'stackPointer',
		'framePointer',
		'currentBytecode',
		'isRunning'
	],
	#classVars : [
		'BytecodeTable',
		'MostCalls'
	],
	#pools : [
		'PairBytecodes'
	],
	#category : 'PairMachine',
	#package : 'PairMachine'
}

{ #category : 'translation' }
PairMachine class >> declareCVarsIn: generator [

	generator
		var: #program type: #'const unsigned char' array: PairAssembler demonstration;
		var: #stack declareC: 'sqInt stack[MostCalls * 8]';
		var: #calls declareC: 'void *calls[MostCalls * 2]';
		var: #instructionPointer type: #'const unsigned char *';
		var: #stackPointer type: #'sqInt *';
		var: #framePointer type: #'sqInt *'
]

{ #category : 'translation' }
PairMachine class >> initializeWithOptions: options [

	super initializeWithOptions: options.
	MostCalls := 64.
	BytecodeTable := Array new: 256 withAll: #unknownBytecode.
	PairBytecodes classPool keysAndValuesDo: [ :name :first |
		| last |
		last := first < PushInteger ifTrue: [ first + 3 ] ifFalse: [ first ].
		first to: last do: [ :byte |
			BytecodeTable at: byte + 1 put: (name first asLowercase asString, name allButFirst, 'Bytecode') asSymbol ] ]
]

{ #category : 'running' }
PairMachine >> main [

	self openSpace.
	instructionPointer := program.
	stackPointer := framePointer := stack.
	self interpret.
	self printf: '%d collections\n' _: (self cCoerce: collections to: #int).
	self free: space.
	^ 0
]

{ #category : 'running' }
PairMachine >> interpret [

	<localizedVariable: #instructionPointer>
	<localizedVariable: #stackPointer>
	<localizedVariable: #framePointer>
	<localizedVariable: #isRunning>
	isRunning := true.
	self fetchNextBytecode.
	[ isRunning ] whileTrue: [ self dispatchOn: currentBytecode in: BytecodeTable ]
]

{ #category : 'running' }
PairMachine >> nextByte [

	instructionPointer := instructionPointer + 1.
	^ (instructionPointer at: -1) asInteger
]

{ #category : 'running' }
PairMachine >> fetchNextBytecode [

	currentBytecode := self nextByte
]

{ #category : 'stack' }
PairMachine >> push: value [

	stackPointer at: 0 put: value.
	stackPointer := stackPointer + 1
]

{ #category : 'stack' }
PairMachine >> pop [

	stackPointer := stackPointer - 1.
	^ stackPointer at: 0
]

{ #category : 'stack' }
PairMachine >> popInteger [

	| value |
	value := self pop.
	(self isIntegerObject: value) ifFalse: [ self error: 'not an integer' ].
	^ self integerValueOf: value
]

{ #category : 'stack' }
PairMachine >> combineIntegersWith: aBlock [

	| right |
	right := self popInteger.
	self push: (self integerObjectOf: (aBlock value: self popInteger value: right)).
	self fetchNextBytecode
]

{ #category : 'collection' }
PairMachine >> replaceRootsWith: aBlock [

	0 to: stackPointer - stack - 1 do: [ :i | stack at: i put: (aBlock value: (stack at: i)) ]
]

{ #category : 'printing' }
PairMachine >> print: value [

	<returnTypeC: #void>
	| rest |
	value ifNil: [ ^ self printf: '()' ].
	(self isIntegerObject: value) ifTrue: [
		^ self printf: '%lld' _: (self cCoerce: (self integerValueOf: value) to: #'long long') ].
	rest := value.
	[ self isPair: rest ] whileTrue: [
		self putchar: (rest = value ifTrue: [ $( ] ifFalse: [ $  ]).
		self print: (self pairAt: rest) head.
		rest := (self pairAt: rest) tail ].
	self putchar: $)
]

{ #category : 'bytecodes' }
PairMachine >> pushLocalBytecode [

	<expandCases>
	self push: (framePointer at: currentBytecode - PushLocal).
	self fetchNextBytecode
]

{ #category : 'bytecodes' }
PairMachine >> storeLocalBytecode [

	<expandCases>
	framePointer at: currentBytecode - StoreLocal put: self pop.
	self fetchNextBytecode
]

{ #category : 'bytecodes' }
PairMachine >> pushIntegerBytecode [

	self push: (self integerObjectOf: self nextByte).
	self fetchNextBytecode
]

{ #category : 'bytecodes' }
PairMachine >> pushNilBytecode [

	self push: nil.
	self fetchNextBytecode
]

{ #category : 'bytecodes' }
PairMachine >> addBytecode [

	self combineIntegersWith: [ :left :right | left + right ]
]

{ #category : 'bytecodes' }
PairMachine >> subtractBytecode [

	self combineIntegersWith: [ :left :right | left - right ]
]

{ #category : 'bytecodes' }
PairMachine >> multiplyBytecode [

	self combineIntegersWith: [ :left :right | left * right ]
]

{ #category : 'bytecodes' }
PairMachine >> lessBytecode [

	self combineIntegersWith: [ :left :right | left < right ]
]

{ #category : 'bytecodes' }
PairMachine >> equalBytecode [

	self push: (self integerObjectOf: self pop = self pop).
	self fetchNextBytecode
]

{ #category : 'bytecodes' }
PairMachine >> consBytecode [

	| pair |
	"The operands stay on the stack until now, where the collector finds them."
	pair := self allocate.
	pair tail: self pop; head: self pop.
	self push: pair asInteger.
	self fetchNextBytecode
]

{ #category : 'bytecodes' }
PairMachine >> headBytecode [

	self push: (self pairAt: self pop) head.
	self fetchNextBytecode
]

{ #category : 'bytecodes' }
PairMachine >> tailBytecode [

	self push: (self pairAt: self pop) tail.
	self fetchNextBytecode
]

{ #category : 'bytecodes' }
PairMachine >> jumpBytecode [

	self takeJump
]

{ #category : 'bytecodes' }
PairMachine >> jumpUnlessBytecode [

	self popInteger = 0 ifTrue: [ ^ self takeJump ].
	self nextByte.
	self fetchNextBytecode
]

{ #category : 'bytecodes' }
PairMachine >> callBytecode [

	depth = MostCalls ifTrue: [ self error: 'too many calls' ].
	calls at: depth * 2 put: (self cCoerce: instructionPointer + 1 to: #'void *').
	calls at: depth * 2 + 1 put: framePointer.
	depth := depth + 1.
	framePointer := stackPointer - 1.
	self takeJump
]

{ #category : 'bytecodes' }
PairMachine >> takeJump [

	<sharedCodeInCase: #jumpBytecode>
	instructionPointer := program + self nextByte.
	self fetchNextBytecode
]

{ #category : 'bytecodes' }
PairMachine >> returnBytecode [

	framePointer at: 0 put: self pop.
	stackPointer := framePointer + 1.
	depth := depth - 1.
	instructionPointer := calls at: depth * 2.
	framePointer := calls at: depth * 2 + 1.
	self fetchNextBytecode
]

{ #category : 'bytecodes' }
PairMachine >> printBytecode [

	self print: self pop.
	self puts: ''.
	self fetchNextBytecode
]

{ #category : 'bytecodes' }
PairMachine >> haltBytecode [

	isRunning := false
]

{ #category : 'bytecodes' }
PairMachine >> unknownBytecode [

	self error: 'unknown bytecode'
]
